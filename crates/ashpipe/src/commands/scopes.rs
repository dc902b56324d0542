//! Naming and measuring stretches of commands.

use std::ffi::CString;
use std::sync::Arc;

use ash::vk;
use ashpipe_reflect::text::Printable;

use crate::error::ensure;
use crate::queue::{Activity, Site};
use crate::{Commands, Meter, Pass, Result};

impl Commands<'_> {
    /// Labels the commands that `record` makes, for debuggers and the validation layer. Without
    /// `VK_EXT_debug_utils`, it only calls `record`.
    ///
    /// A label ends and begins again with each pass within it, as that has its own command buffer.
    ///
    /// # Errors
    ///
    /// It returns the error of `record`, if that fails.
    #[doc(alias = "vkCmdBeginDebugUtilsLabelEXT")]
    pub fn label<T>(
        &mut self,
        name: &str,
        record: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let outer = self.begin_label(name);
        let outcome = record(self);
        self.end_labels(outer);
        outcome
    }

    /// Measures the commands that `record` makes with `meter`, each time that they run, and
    /// [labels](Self::label) them. Such scopes may nest, and may hold any number of passes.
    ///
    /// # Errors
    ///
    /// It returns the error of `record`, if that fails. It can also fail [as any command
    /// can](crate::Commands#errors).
    #[doc(alias("vkCmdWriteTimestamp2", "vkCmdBeginQuery"))]
    pub fn measure<M, T>(
        &mut self,
        meter: &Meter<M>,
        name: &str,
        record: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let scope = self.begin_scope(meter, name)?;
        let outcome = self.label(name, record);
        self.end_scope(scope, outcome)
    }

    /// Returns how many labels were open before it.
    fn begin_label(&mut self, name: &str) -> usize {
        let outer = self.open_labels.len();
        if let Some(functions) = &self.device.gpu().labels {
            // A NUL would end the name early.
            let name = CString::new(name.replace('\0', " ")).unwrap_or_default();
            let label = vk::DebugUtilsLabelEXT::default().label_name(&name);
            // SAFETY: the extension is enabled, and the buffer is recording.
            unsafe { functions.cmd_begin_debug_utils_label(self.buffer, &label) };
            self.open_labels.push(name);
        }
        outer
    }

    /// Ends labels until only `outer` are open.
    pub(super) fn end_labels(&mut self, outer: usize) {
        let Some(functions) = &self.device.gpu().labels else { return };
        for _ in self.open_labels.drain(outer..) {
            // SAFETY: it is open in this buffer.
            unsafe { functions.cmd_end_debug_utils_label(self.buffer) };
        }
    }

    /// Ends the open labels, and begins them again in `next`, which is about to be the buffer.
    /// Vulkan lets a label span buffers, but Mesa 22 crashes after one that does.
    pub(super) fn carry_labels(&self, next: vk::CommandBuffer) {
        let Some(functions) = &self.device.gpu().labels else { return };
        for name in &self.open_labels {
            let label = vk::DebugUtilsLabelEXT::default().label_name(name);
            // SAFETY: both buffers are recording, and as many are ended as are open in this one.
            unsafe {
                functions.cmd_end_debug_utils_label(self.buffer);
                functions.cmd_begin_debug_utils_label(next, &label);
            }
        }
    }

    fn site(&self) -> Site {
        match self.open_pass {
            Some(open) => Site {
                buffer: self.buffer,
                outside: open.lead,
                views: open.view_mask.count_ones().max(1),
            },
            None => Site { buffer: self.buffer, outside: self.buffer, views: 1 },
        }
    }

    fn begin_scope<M>(&mut self, meter: &Meter<M>, name: &str) -> Result<usize> {
        ensure!(
            Arc::ptr_eq(meter.device.gpu(), self.device.gpu()),
            WrongDevice,
            "the meter for `{}` belongs to another device",
            Printable(name)
        );
        let site = self.site();
        // SAFETY: the site is this recording's, and the device has what the meter measures.
        self.device
            .queue()
            .with_room(|| unsafe { self.record.queries.begin(site, &meter.readings, name) })
    }

    /// Ends a scope whose commands had this `outcome`. If both fail, theirs is the error.
    fn end_scope<T>(&mut self, scope: usize, outcome: Result<T>) -> Result<T> {
        let site = self.site();
        // SAFETY: the site is this recording's.
        let ended =
            self.device.queue().with_room(|| unsafe { self.record.queries.end(site, scope) });
        let value = outcome?;
        ended?;
        Ok(value)
    }

    /// Has the open scopes count the next command.
    #[inline]
    pub(super) fn count(&mut self, activity: Activity) -> Result {
        if !self.record.queries.is_counting() {
            return Ok(());
        }
        let site = self.site();
        // SAFETY: the site is this recording's.
        self.device.queue().with_room(|| unsafe { self.record.queries.count(site, activity) })
    }

    /// Ends the running queries, as a pass is about to begin or end.
    pub(super) fn stop_counting(&mut self) {
        // SAFETY: they were begun in this buffer, as this is called before it changes.
        unsafe { self.record.queries.stop(self.buffer) };
    }
}

impl Pass<'_, '_> {
    /// Labels some of the pass's draws, as [`Commands::label`] does.
    ///
    /// # Errors
    ///
    /// It returns the error of `record`, if that fails.
    #[doc(alias = "vkCmdBeginDebugUtilsLabelEXT")]
    pub fn label<T>(
        &mut self,
        name: &str,
        record: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let outer = self.commands.begin_label(name);
        let outcome = record(self);
        self.commands.end_labels(outer);
        outcome
    }

    /// Measures some of the pass's draws, as [`Commands::measure`] does. A tiling GPU interleaves
    /// draws, so there only the time of a whole pass means much.
    ///
    /// # Errors
    ///
    /// It returns the error of `record`, if that fails. It can also fail [as any command
    /// can](crate::Commands#errors).
    pub fn measure<M, T>(
        &mut self,
        meter: &Meter<M>,
        name: &str,
        record: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let scope = self.commands.begin_scope(meter, name)?;
        let outcome = self.label(name, record);
        self.commands.end_scope(scope, outcome)
    }
}

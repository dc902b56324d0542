//! Commands that are recorded once, and submitted many times.

use std::fmt;
use std::sync::Arc;

#[cfg(doc)]
use crate::ErrorCode;
use crate::queue::{Record, Work};
use crate::{Commands, Device, Result, Submission};

/// Commands that can be submitted any number of times, even while they are running. Clones share
/// them, and they hold all that they use.
///
/// Each submission is ordered with the others, as if the commands had been recorded anew. They read
/// what their buffers and images hold by then. Push constants, and data that was bound or written
/// directly, stay as they were recorded.
///
/// # Examples
///
/// ```no_run
/// # use ashpipe::{Buffer, Device, Pipeline};
/// # fn simulate(device: &Device, step: &Pipeline, cells: &Buffer) -> ashpipe::Result {
/// let list = device.record(|cmd| cmd.compute(step).bind("cells", cells).dispatch([64, 1, 1]))?;
/// for _ in 0..1000 {
///     list.submit()?;
/// }
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct CommandList {
    record: Arc<Record>,
    device: Device,
}

impl Device {
    /// Records a [`CommandList`], which can be submitted later and any number of times.
    ///
    /// # Errors
    ///
    /// It returns the error of `record`, if that fails. It can also fail [as the device
    /// can](crate::Device#errors).
    pub fn record(&self, record: impl FnOnce(&mut Commands<'_>) -> Result) -> Result<CommandList> {
        let mut commands = Commands::new(self, true)?;
        record(&mut commands)?;
        let mut record = commands.finish()?;
        record.make_lasting();
        Ok(CommandList { record: record.into(), device: self.clone() })
    }
}

impl CommandList {
    /// Submits the commands without waiting, as [`Device::submit`] does.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::StaleCommandList`] if the commands use a [table](crate::DescriptorTable) that
    /// has changed since they were recorded. It can also fail [as a submission
    /// can](crate::Device::submit).
    #[doc(alias = "vkQueueSubmit2")]
    pub fn submit(&self) -> Result<Submission> {
        let queue = self.device.queue();
        queue.pace()?;
        let mut tables = Vec::new();
        for lease in self.record.tables.values() {
            tables.push(lease.renew()?);
        }
        let serial =
            queue.submit(Work::Again { record: self.record.clone(), _tables: tables }, None)?;
        Ok(Submission::new(&self.device, serial))
    }

    /// Submits the commands, and waits until they are done.
    ///
    /// # Errors
    ///
    /// It fails as [`submit`](Self::submit) does.
    pub fn run(&self) -> Result {
        self.submit()?.wait()
    }
}

impl fmt::Debug for CommandList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CommandList")
            .field("commands", &self.record.command_count)
            .finish_non_exhaustive()
    }
}

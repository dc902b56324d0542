//! Draws whose arguments lie in a buffer.

use ash::vk;
use ashpipe_pipeline::Feature;

use super::{Draw, Source};
#[cfg(doc)]
use crate::ErrorCode;
use crate::commands::dispatch::indirect_range;
use crate::error::about_pipeline;
use crate::{BufferRange, Call, Device, Result};

/// What each draw's arguments are.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Plain,
    Indexed,
    Mesh,
}

impl Form {
    fn stride(self) -> u32 {
        let size = match self {
            Self::Plain => size_of::<vk::DrawIndirectCommand>(),
            Self::Indexed => size_of::<vk::DrawIndexedIndirectCommand>(),
            Self::Mesh => size_of::<vk::DrawMeshTasksIndirectCommandEXT>(),
        };
        size as u32
    }
}

impl<'c, 'd> Call<'c, Draw<'c, '_, 'd>> {
    /// Records `count` draws whose arguments lie packed in a buffer.
    ///
    /// They are `VkDrawMeshTasksIndirectCommandEXT`s for a mesh pipeline,
    /// `VkDrawIndexedIndirectCommand`s if [`indices`](Self::indices) were given, and otherwise
    /// `VkDrawIndirectCommand`s. Their values are trusted.
    ///
    /// # Errors
    ///
    /// - [`ErrorCode::OutOfRange`], [`ErrorCode::MissingUsage`], [`ErrorCode::Misaligned`] or
    ///   [`ErrorCode::TooSmall`] unless `arguments` is within an `INDIRECT_BUFFER`, starts at a
    ///   multiple of 4 and holds `count` commands.
    /// - [`ErrorCode::MissingFeature`] if `count` is over 1 without `multiDrawIndirect`.
    /// - [`ErrorCode::LimitExceeded`] if it is over `maxDrawIndirectCount`.
    ///
    /// It can also fail [as any draw can](crate::Pass::graphics).
    #[doc(alias("vkCmdDrawIndirect", "vkCmdDrawIndexedIndirect", "vkCmdDrawMeshTasksIndirectEXT"))]
    pub fn draw_indirect<'b>(self, arguments: impl Into<BufferRange<'b>>, count: u32) -> Result {
        let arguments = arguments.into();
        let form = self.form();
        let (device, buffer) = self.lead_up_indirect(form, arguments, count, None)?;
        let raw = arguments.buffer.raw();
        let offset = arguments.start;
        let stride = form.stride();
        let meshes = &device.gpu().meshes;
        // SAFETY: all that the draws use is bound and was checked, and their arguments are trusted.
        unsafe {
            match form {
                Form::Plain => device.raw().cmd_draw_indirect(buffer, raw, offset, count, stride),
                Form::Indexed => {
                    device.raw().cmd_draw_indexed_indirect(buffer, raw, offset, count, stride)
                }
                Form::Mesh => {
                    meshes.cmd_draw_mesh_tasks_indirect(buffer, raw, offset, count, stride)
                }
            }
        }
        Ok(())
    }

    /// Records as many indirect draws as the `u32` at the start of `count` says, up to `most`.
    ///
    /// `arguments` is as for [`draw_indirect`](Self::draw_indirect), with room for `most` draws.
    /// The count is trusted too: even beyond `most`, it must be within the device's
    /// `maxDrawIndirectCount`.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::MissingFeature`] without `drawIndirectCount`. It also fails as
    /// [`draw_indirect`](Self::draw_indirect) does for `most` draws, and `count` is checked as
    /// `arguments` is.
    #[doc(alias(
        "vkCmdDrawIndirectCount",
        "vkCmdDrawIndexedIndirectCount",
        "vkCmdDrawMeshTasksIndirectCountEXT"
    ))]
    pub fn draw_indirect_count<'b>(
        self,
        arguments: impl Into<BufferRange<'b>>,
        count: impl Into<BufferRange<'b>>,
        most: u32,
    ) -> Result {
        let arguments = arguments.into();
        let count = count.into();
        let form = self.form();
        let (device, buffer) = self.lead_up_indirect(form, arguments, most, Some(count))?;
        let function = match form {
            Form::Plain => device.raw().fp_v1_2().cmd_draw_indirect_count,
            Form::Indexed => device.raw().fp_v1_2().cmd_draw_indexed_indirect_count,
            Form::Mesh => device.gpu().meshes.fp().cmd_draw_mesh_tasks_indirect_count_ext,
        };
        let raw = arguments.buffer.raw();
        // SAFETY: all that the draws use is bound and was checked, and their arguments are trusted.
        unsafe {
            function(
                buffer,
                raw,
                arguments.start,
                count.buffer.raw(),
                count.start,
                most,
                form.stride(),
            )
        };
        Ok(())
    }

    fn form(&self) -> Form {
        // Only a mesh pipeline has no topology.
        if self.pipeline.graphics().is_some_and(|state| state.topology().is_none()) {
            Form::Mesh
        } else if self.bindings.inputs.indices.is_some() {
            Form::Indexed
        } else {
            Form::Plain
        }
    }

    /// Checks that the device can make up to `most` draws, and records all that comes before them.
    fn lead_up_indirect(
        self,
        form: Form,
        arguments: BufferRange,
        most: u32,
        count: Option<BufferRange>,
    ) -> Result<(&'d Device, vk::CommandBuffer)> {
        let device = self.kind.pass.commands.device;
        let fetched = check_indirect(device, form, arguments, most, count)
            .map_err(|error| about_pipeline(self.pipeline, error))?;
        self.lead_up(Source {
            is_mesh: form == Form::Mesh,
            // The host cannot know how many indices the draws take, so it counts none.
            indices: if form == Form::Indexed { Some(0) } else { None },
            fetched,
            ..Source::default()
        })
    }
}

/// Checks that `device` can make up to `most` draws. Returns the bytes that they read of the
/// `arguments`, and of the `count`.
fn check_indirect<'b>(
    device: &Device,
    form: Form,
    arguments: BufferRange<'b>,
    most: u32,
    mut count: Option<BufferRange<'b>>,
) -> Result<[Option<BufferRange<'b>>; 2]> {
    if let Some(count) = &mut count {
        *count = indirect_range(*count, 1, size_of::<u32>())?;
        device.require(Feature::DRAW_INDIRECT_COUNT, "a count buffer")?;
    }
    let arguments = indirect_range(arguments, most, form.stride() as usize)?;
    if most > 1 {
        device.require(Feature::MULTI_DRAW_INDIRECT, "these indirect draws")?;
    }
    if form == Form::Mesh {
        device.require(Feature::MESH_SHADER, "these indirect draws")?;
    }
    let limits = device.gpu().limits();
    let limit = ("maxDrawIndirectCount", limits.core().max_draw_indirect_count);
    limits.check(most, limit, |count| format!("a draw count of {count}"))?;
    Ok([Some(arguments), count])
}

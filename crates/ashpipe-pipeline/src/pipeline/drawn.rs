//! A pipeline with the values that one draw gives to its dynamic state.

use ash::vk;

use super::Pipeline;
use crate::backend::record;
use crate::error::{BuildErrorKind, Result};
use crate::plan::{Setting, settle};
use crate::profile::Profile;
use crate::state::{GraphicsState, StateValue};

/// Values that have been checked for a pipeline. It is shared with `ashpipe` alone.
#[doc(hidden)]
pub struct DrawnState {
    pipeline: Pipeline,
    values: Vec<StateValue>,
    graphics: GraphicsState,
    settings: Vec<Setting>,
}

impl DrawnState {
    /// Checks `values` for `pipeline`. `profile` is that of the pipeline's device.
    ///
    /// # Errors
    ///
    /// Fails if `pipeline` is not a graphics pipeline, or a value does not suit it or the device.
    pub fn new(pipeline: &Pipeline, values: &[StateValue], profile: &Profile) -> Result<Self> {
        let Some(built) = pipeline.graphics() else {
            return Err(BuildErrorKind::state("only a graphics pipeline has dynamic state").into());
        };
        let (graphics, settings) = settle(pipeline.plan(), built, values, profile)?;
        Ok(Self { pipeline: pipeline.clone(), values: values.to_vec(), graphics, settings })
    }

    /// Whether it was made from these.
    pub fn is_of(&self, pipeline: &Pipeline, values: &[StateValue]) -> bool {
        self.pipeline == *pipeline && self.values == values
    }

    /// The pipeline's state, as if it had been built with the values.
    pub fn graphics(&self) -> &GraphicsState {
        &self.graphics
    }

    /// Sets all the values but strides, which go with their buffers.
    ///
    /// # Safety
    ///
    /// `commands` is recording on the pipeline's device, and has it bound.
    pub unsafe fn record(&self, commands: vk::CommandBuffer) {
        let device = self.pipeline.layout().device().raw();
        for setting in &self.settings {
            // SAFETY: the caller's promise. The pipeline was built with this state dynamic, so the
            // device has the command for it.
            unsafe { record(setting, device, &self.pipeline.program().functions, commands) };
        }
    }
}

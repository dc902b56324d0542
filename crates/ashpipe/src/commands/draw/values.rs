//! The values that a draw gives to its pipeline's dynamic state.

use std::sync::Arc;

use ash::vk::DynamicState as Dynamic;
use ashpipe_pipeline::{DrawnState, GraphicsState, Pipeline, StateValue};

use super::Draw;
use crate::Result;
use crate::commands::bindings::Bindings;
use crate::error::ensure;

/// The dynamic state that a draw sets by itself.
const SET_BY_DRAW: [Dynamic; 4] = [
    Dynamic::VIEWPORT,
    Dynamic::SCISSOR,
    Dynamic::VIEWPORT_WITH_COUNT,
    Dynamic::SCISSOR_WITH_COUNT,
];

/// A recording remembers this many sets of values, so that those need no checking when they recur.
const REMEMBERED: usize = 16;

impl Draw<'_, '_, '_> {
    /// Checks `values` for `pipeline`. Returns `None` if there are none.
    #[inline]
    pub(super) fn drawn_state(
        &mut self,
        pipeline: &Pipeline,
        values: &[StateValue],
    ) -> Result<Option<Arc<DrawnState>>> {
        if values.is_empty() {
            return Ok(None);
        }
        let cmd = &mut *self.pass.commands;
        if let Some(known) = cmd.drawn_states.iter().find(|known| known.is_of(pipeline, values)) {
            return Ok(Some(known.clone()));
        }
        let drawn = Arc::new(DrawnState::new(pipeline, values, cmd.device.context().profile())?);
        cmd.drawn_states.truncate(REMEMBERED - 1);
        cmd.drawn_states.push_front(drawn.clone());
        Ok(Some(drawn))
    }

    /// Checks that `values` leave none of the dynamic state of `built` unset.
    pub(super) fn check_all_set(&self, built: &GraphicsState, values: &[StateValue]) -> Result {
        if self.set_state.is_some() {
            return Ok(());
        }
        let mut unset = Vec::new();
        for &state in built.dynamic_states() {
            if !SET_BY_DRAW.contains(&state) && !values.iter().any(|value| value.settles(state)) {
                unset.push(format!("{state:?}"));
            }
        }
        ensure!(
            unset.is_empty(),
            UnsetDynamicState,
            "the pipeline has dynamic state {}, which the draw leaves unset; give each a value \
             with `.state(..)`",
            unset.join(", ")
        );
        Ok(())
    }

    /// Records the values, unless they are set already.
    ///
    /// # Safety
    ///
    /// `drawn` is of the values in `bindings`, whose inputs have been checked, and its pipeline is bound.
    pub(super) unsafe fn record_values(&mut self, drawn: Arc<DrawnState>, bindings: &Bindings) {
        let cmd = &mut *self.pass.commands;
        for value in &bindings.values {
            if let StateValue::VertexInputBindingStride(strides) = value {
                // SAFETY: the caller's promise.
                unsafe { bindings.inputs.bind_strides(strides, cmd.device.raw(), cmd.buffer) };
            }
        }
        if !cmd.bound.state.as_ref().is_some_and(|set| Arc::ptr_eq(set, &drawn)) {
            // SAFETY: the caller's promise.
            unsafe { drawn.record(cmd.buffer) };
            cmd.bound.state = Some(drawn);
        }
    }
}

//! A draw's viewports and scissors.

use ash::vk::{self, DynamicState as Dynamic};
use ashpipe_pipeline::{Feature, GraphicsState};

use super::Draw;
use crate::Result;
use crate::commands::bindings::Bindings;
use crate::error::ensure;

impl Draw<'_, '_, '_> {
    /// Checks the viewports and scissors that were given. If it `is_repeat`, the pass's last draw
    /// had the same pipeline.
    #[inline]
    pub(super) fn check_viewports(
        &self,
        state: &GraphicsState,
        bindings: &Bindings,
        is_repeat: bool,
    ) -> Result {
        if is_repeat && self.is_plain(bindings) && self.pass.commands.bound.covers_pass {
            return Ok(());
        }
        let count = self.viewport_count(state, bindings);
        // Those that are left out cover the pass.
        let viewports =
            if bindings.viewports.is_empty() { count } else { bindings.viewports.len() };
        let scissors = if bindings.scissors.is_empty() { count } else { bindings.scissors.len() };
        ensure!(
            viewports == count && scissors == count,
            InvalidArgument,
            "the pipeline takes {count} viewports and scissors, but {viewports} and {scissors} \
             were given; call `.viewport(..)` and `.scissor(..)` once for each, or not at all"
        );

        let limits = self.pass.commands.device.gpu().limits().core();
        for viewport in &bindings.viewports {
            ensure!(
                is_valid_viewport(viewport, limits),
                OutOfRange,
                "{viewport:?} is empty, past the device's limits, or has a depth outside 0 to 1"
            );
        }
        for scissor in &bindings.scissors {
            ensure!(
                is_valid_scissor(scissor),
                OutOfRange,
                "the scissor {scissor:?} starts below 0, or overflows"
            );
        }
        Ok(())
    }

    #[inline]
    fn is_plain(&self, bindings: &Bindings) -> bool {
        bindings.viewports.is_empty() && bindings.scissors.is_empty() && self.set_state.is_none()
    }

    pub(super) fn whole_viewport(&self) -> vk::Viewport {
        let vk::Rect2D { offset, extent } = self.pass.frame.area;
        vk::Viewport {
            x: offset.x as f32,
            y: offset.y as f32,
            width: extent.width as f32,
            height: extent.height as f32,
            min_depth: 0.0,
            max_depth: 1.0,
        }
    }

    /// How many viewports the draw must have, and so how many scissors.
    fn viewport_count(&self, state: &GraphicsState, bindings: &Bindings) -> usize {
        // The two counts must be equal, so the draw can choose only if both are dynamic.
        let dynamic = state.dynamic_states();
        let can_choose = dynamic.contains(&Dynamic::VIEWPORT_WITH_COUNT)
            && dynamic.contains(&Dynamic::SCISSOR_WITH_COUNT);
        if !can_choose {
            return state.viewports() as usize;
        }
        let device = self.pass.commands.device;
        if !device.has(Feature::MULTI_VIEWPORT) {
            return 1;
        }
        let most = device.gpu().limits().core().max_viewports as usize;
        bindings.viewports.len().clamp(1, most)
    }

    /// Records the viewports and the scissors, where `state` has them as dynamic.
    ///
    /// # Safety
    ///
    /// `buffer` is recording on `device`, and they have been [checked](Self::check_viewports).
    #[inline]
    pub(super) unsafe fn record_viewports(
        &mut self,
        state: &GraphicsState,
        bindings: &mut Bindings,
        device: &ash::Device,
        buffer: vk::CommandBuffer,
    ) {
        let is_plain = self.is_plain(bindings);
        let was_plain = std::mem::replace(&mut self.pass.commands.bound.covers_pass, is_plain);
        if is_plain && was_plain {
            return;
        }
        let count = self.viewport_count(state, bindings);
        bindings.viewports.resize(count, self.whole_viewport());
        // Vulkan leaves it to the scissors to keep draws within the area.
        let area = self.pass.frame.area;
        for scissor in &mut bindings.scissors {
            *scissor = intersection(*scissor, area);
        }
        bindings.scissors.resize(count, area);

        let dynamic = state.dynamic_states();
        // SAFETY: the caller's promise.
        unsafe {
            if dynamic.contains(&Dynamic::VIEWPORT) {
                device.cmd_set_viewport(buffer, 0, &bindings.viewports);
            } else if dynamic.contains(&Dynamic::VIEWPORT_WITH_COUNT) {
                device.cmd_set_viewport_with_count(buffer, &bindings.viewports);
            }
            if dynamic.contains(&Dynamic::SCISSOR) {
                device.cmd_set_scissor(buffer, 0, &bindings.scissors);
            } else if dynamic.contains(&Dynamic::SCISSOR_WITH_COUNT) {
                device.cmd_set_scissor_with_count(buffer, &bindings.scissors);
            }
        }
    }
}

/// The edges of both fit in an `i32`.
fn intersection(first: vk::Rect2D, second: vk::Rect2D) -> vk::Rect2D {
    let right = |rect: vk::Rect2D| rect.offset.x + rect.extent.width as i32;
    let bottom = |rect: vk::Rect2D| rect.offset.y + rect.extent.height as i32;
    let x = first.offset.x.max(second.offset.x);
    let y = first.offset.y.max(second.offset.y);
    let width = (right(first).min(right(second)) - x).max(0) as u32;
    let height = (bottom(first).min(bottom(second)) - y).max(0) as u32;
    vk::Rect2D { offset: vk::Offset2D { x, y }, extent: vk::Extent2D { width, height } }
}

fn is_valid_viewport(viewport: &vk::Viewport, limits: &vk::PhysicalDeviceLimits) -> bool {
    let vk::Viewport { x, y, width, height, min_depth, max_depth } = *viewport;
    let [low, high] = limits.viewport_bounds_range;
    let [widest, tallest] = limits.max_viewport_dimensions;
    // The height may be negative, which flips the picture.
    width > 0.0
        && width <= widest as f32
        && height.abs() <= tallest as f32
        && [x, x + width, y, y + height].iter().all(|edge| (low..=high).contains(edge))
        && [min_depth, max_depth].iter().all(|depth| (0.0..=1.0).contains(depth))
}

fn is_valid_scissor(scissor: &vk::Rect2D) -> bool {
    let vk::Rect2D { offset, extent } = *scissor;
    // Vulkan asks that the far edges fit in an `i32` too.
    offset.x >= 0
        && offset.y >= 0
        && offset.x.checked_add_unsigned(extent.width).is_some()
        && offset.y.checked_add_unsigned(extent.height).is_some()
}

//! What a draw does to each of its targets. It is shared with `ashpipe` alone.

use ash::vk::{self, DynamicState as Dynamic, ImageAspectFlags as Aspect};

use super::GraphicsState;

/// State that is dynamic counts as doing the most that it could.
#[doc(hidden)]
impl GraphicsState {
    /// Whether it may write colour target number `target`.
    pub fn writes_color(&self, target: usize) -> bool {
        let target = &self.state.output.colors[target];
        !self.state.raster.discards && target.is_written && !target.mask.is_empty()
    }

    /// Whether it may write depth, or stencil.
    pub fn writes_depth_or_stencil(&self) -> bool {
        let dynamic = &self.state.dynamic;
        let tests = &self.state.depth_stencil;
        if tests.tests_depth && (tests.writes_depth || dynamic.has(Dynamic::DEPTH_WRITE_ENABLE)) {
            return true;
        }
        let may_test = tests.tests_stencil || dynamic.has(Dynamic::STENCIL_TEST_ENABLE);
        if !may_test || !self.state.output.has(Aspect::STENCIL) {
            return false;
        }
        let faces = tests.stencil.as_deref().cloned().unwrap_or_default();
        for face in [faces.front, faces.back] {
            let has_mask = face.write_mask != 0 || dynamic.has(Dynamic::STENCIL_WRITE_MASK);
            let has_op = [face.fail, face.pass, face.depth_fail] != [vk::StencilOp::KEEP; 3];
            if has_mask && (has_op || dynamic.has(Dynamic::STENCIL_OP)) {
                return true;
            }
        }
        false
    }

    /// The number of the colour target that is the input attachment with this index.
    pub fn color_of_input(&self, index: Option<u32>) -> Option<usize> {
        match &self.state.extended().local_read.inputs {
            Some(inputs) => inputs.colors.iter().position(|&own| Some(own) == index),
            None => Some(index? as usize),
        }
    }

    /// The aspects of the depth target that are the input attachment with this index, or with none.
    pub fn aspects_of_input(&self, index: Option<u32>) -> Aspect {
        let inputs = self.state.extended().local_read.inputs.as_ref();
        let mut aspects = Aspect::empty();
        if inputs.and_then(|inputs| inputs.depth) == index {
            aspects |= Aspect::DEPTH;
        }
        if inputs.and_then(|inputs| inputs.stencil) == index {
            aspects |= Aspect::STENCIL;
        }
        aspects
    }
}

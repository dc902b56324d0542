//! The state that a fragment stage can have if it reads its targets as tile images.

use ash::vk::DynamicState as Dynamic;
use ashpipe_layout::plain::Float;
use ashpipe_reflect::{Capability, Stage};

use super::{Problems, State, Surroundings};

const COLOR_READS: Capability = Capability::from_raw(4166);
const DEPTH_READS: Capability = Capability::from_raw(4167);
const STENCIL_READS: Capability = Capability::from_raw(4168);

/// 08710 to 08712, and 08732. `state` is normalized.
pub(super) fn check(state: &State, around: &Surroundings, problems: &mut Problems) {
    let reads_depth = around.fragment_declares(DEPTH_READS);
    let reads_stencil = around.fragment_declares(STENCIL_READS);
    if !reads_depth && !reads_stencil && !around.fragment_declares(COLOR_READS) {
        return;
    }
    let mut refuse = |what: &str| {
        problems.push(format!("the fragment stage reads tile images, which rules out {what}"));
    };
    if around.has_render_pass {
        refuse("a render pass");
    }
    if state.multisample.shading.is_some_and(|Float(share)| share != 1.0) {
        refuse("sample shading other than 1");
    }

    let fragment = around.stage(Stage::Fragment);
    if !fragment.is_some_and(|fragment| fragment.modes().early_fragment_tests) {
        return;
    }
    if reads_depth && state.depth_stencil.writes_depth {
        refuse("writing depth in early tests");
    }
    if reads_stencil
        && !state.dynamic.has(Dynamic::STENCIL_WRITE_MASK)
        && let Some(faces) = &state.depth_stencil.stencil
        && (faces.front.write_mask != 0 || faces.back.write_mask != 0)
    {
        refuse("writing stencil in early tests");
    }
}

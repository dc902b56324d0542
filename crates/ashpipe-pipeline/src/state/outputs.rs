//! Checking colour targets against what the fragment shader writes.

use ash::vk::{self, ColorComponentFlags as Mask};
use ashpipe_layout::{FormatInfo, NumericType};
use ashpipe_reflect::EntryPoint;

use super::State;

/// Reports outputs that their targets cannot take, and masks the components that nothing writes,
/// which Vulkan would otherwise leave undefined.
pub(super) fn match_targets(
    state: &mut State,
    fragment: Option<EntryPoint>,
    problems: &mut Vec<String>,
) {
    let has_dynamic_masks = state.is_dynamic(vk::DynamicState::COLOR_WRITE_MASK_EXT);
    let targets = &mut state.output.colors;
    let mut written = smallvec::SmallVec::<[_; 8]>::from_elem(Mask::empty(), targets.len().max(1));
    let mut has_second_source = false;

    for output in fragment.iter().flat_map(EntryPoint::outputs) {
        has_second_source |= output.index() == Some(1);
        for slot in output.slots() {
            let (location, ty) = (slot.location(), slot.ty());
            let subject = || format!("fragment output {output} (location {location}) is {ty}");
            let Some(target) = targets.get(location as usize) else {
                problems.push(format!(
                    "{}, but there is no colour target {location}; add one with \
                     `color_target`, of format UNDEFINED to discard it",
                    subject()
                ));
                break;
            };
            let stored = FormatInfo::of(target.format).map(|info| info.numeric());
            if let Some(stored) =
                stored.filter(|&stored| Some(stored) != NumericType::of(slot.scalar()))
            {
                problems.push(format!(
                    "{}, but its target is {:?}, which is written as {stored}",
                    subject(),
                    target.format
                ));
            }
            if output.index() != Some(1) {
                let components = 1u32.unbounded_shl(slot.components()).wrapping_sub(1);
                written[location as usize] |=
                    Mask::from_raw(components.unbounded_shl(slot.component())) & Mask::RGBA;
            }
        }
    }

    for (location, (target, &written)) in targets.iter_mut().zip(&written).enumerate() {
        if target.format == vk::Format::UNDEFINED {
            continue;
        }
        let subject = || format!("colour target {location} ({:?})", target.format);
        let Some(info) = FormatInfo::of(target.format)
            .filter(|info| info.aspects() == vk::ImageAspectFlags::COLOR)
        else {
            problems.push(format!("{} is not of a colour format", subject()));
            continue;
        };
        if let Some(blend) = target.blend.filter(|_| !written.is_empty()) {
            if blend.is_dual_source() && !has_second_source {
                problems.push(format!(
                    "{} blends with a second source, but no fragment output has index 1",
                    subject()
                ));
            } else if blend.uses_source_alpha() && !written.contains(Mask::A) {
                problems.push(format!(
                    "{} blends by alpha, but the fragment stage writes no alpha there",
                    subject()
                ));
            }
        }
        let stored = match target.format {
            vk::Format::A8_UNORM_KHR => Mask::A,
            _ => Mask::from_raw((1 << info.components()) - 1),
        };
        let kept = target.mask & written & stored;
        target.mask = match kept {
            _ if has_dynamic_masks || kept == stored => Mask::RGBA,
            _ => kept,
        };
    }
    if state.multisample.alpha_to_coverage && !written[0].contains(Mask::A) {
        problems.push(
            "alpha to coverage is on, but the fragment stage writes no alpha at location 0".into(),
        );
    }
}

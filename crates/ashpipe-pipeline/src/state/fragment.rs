//! Checking colour targets against what the fragment shader reads and writes.

use ash::vk::{self, ColorComponentFlags as Mask};
use ashpipe_layout::{FormatInfo, NumericType};
use ashpipe_reflect::{Binding, DescriptorKind, InterfaceVariable, Stage};
use smallvec::SmallVec;

use super::{ColorTarget, Surroundings};

fn outputs<'a>(around: &Surroundings<'a>) -> impl Iterator<Item = InterfaceVariable<'a>> {
    around.stage(Stage::Fragment).into_iter().flat_map(|fragment| fragment.outputs())
}

/// An output of index 1 feeds the blend of the one that shares its location, and no target.
fn is_second_source(output: InterfaceVariable) -> bool {
    output.index() == Some(1)
}

/// The components that the fragment stage writes at each of the first `count` locations.
pub(super) fn written_components(around: &Surroundings, count: usize) -> SmallVec<[Mask; 8]> {
    let mut written = SmallVec::from_elem(Mask::empty(), count);
    for output in outputs(around) {
        if is_second_source(output) {
            continue;
        }
        for slot in output.slots() {
            let Some(mask) = written.get_mut(slot.location() as usize) else { break };
            let components = 1u32.unbounded_shl(slot.components()).wrapping_sub(1);
            *mask |= Mask::from_raw(components.unbounded_shl(slot.component())) & Mask::RGBA;
        }
    }
    written
}

/// The output that is written to colour target `location`.
pub(super) fn output_at<'a>(
    around: &Surroundings<'a>,
    location: usize,
) -> Option<InterfaceVariable<'a>> {
    outputs(around).find(|output| output.slots().any(|slot| slot.location() as usize == location))
}

/// Reports outputs that have no target, or one of another numeric type.
pub(super) fn check_outputs(
    targets: &[ColorTarget],
    around: &Surroundings,
    problems: &mut Vec<String>,
) {
    for output in outputs(around) {
        for slot in output.slots() {
            let location = slot.location();
            let subject =
                || format!("fragment output {output} (location {location}) is {}", slot.ty());
            let Some(target) = targets.get(location as usize) else {
                problems.push(format!(
                    "{}, but there is no colour target {location}; add one with \
                     `color_target`, of format UNDEFINED to discard it",
                    subject()
                ));
                break;
            };
            if let Some(info) = FormatInfo::of(target.format)
                && Some(info.numeric()) != NumericType::of(slot.scalar())
            {
                problems.push(format!(
                    "{}, but its target is {:?}, which is written as {}",
                    subject(),
                    target.format,
                    info.numeric()
                ));
            }
        }
    }
}

/// Reports targets that cannot be drawn to as they are, and masks the components that nothing
/// writes, which Vulkan would otherwise leave undefined.
pub(super) fn match_targets(
    targets: &mut [ColorTarget],
    around: &Surroundings,
    has_dynamic_masks: bool,
    problems: &mut Vec<String>,
) {
    let written = written_components(around, targets.len());
    let has_second_source = outputs(around).any(is_second_source);
    for (location, target) in targets.iter_mut().enumerate() {
        if target.is_gap() {
            continue;
        }
        let written = written[location];
        let subject = || format!("colour target {location} ({:?})", target.format);
        let Some(stored) = stored_components(target.format) else {
            problems.push(format!("{} is not of a colour format", subject()));
            continue;
        };
        if let Some(blend) = target.blend
            && !written.is_empty()
        {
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
        // A mask that keeps all there is stays whole, so that it needs no independent blending.
        target.mask &= written & stored;
        if has_dynamic_masks || target.mask == stored {
            target.mask = Mask::RGBA;
        }
        // Its components share an exponent (09043).
        let is_partial = !target.mask.is_empty() && target.mask != Mask::RGBA;
        if is_partial && target.format == vk::Format::E5B9G9R9_UFLOAT_PACK32 {
            problems.push(format!(
                "colour target {location} ({:?}) can only be written whole",
                target.format
            ));
        }
    }
}

/// `None` unless it is a colour format.
fn stored_components(format: vk::Format) -> Option<Mask> {
    let info = FormatInfo::of(format)?;
    if info.aspects() != vk::ImageAspectFlags::COLOR {
        return None;
    }
    if format == vk::Format::A8_UNORM_KHR {
        return Some(Mask::A);
    }
    Some(Mask::from_raw((1 << info.components()) - 1))
}

fn input_attachments<'a>(around: &Surroundings<'a>) -> impl Iterator<Item = Binding<'a>> {
    let bindings = around.entries.iter().flat_map(|entry| entry.bindings());
    bindings.filter(|binding| binding.kind() == DescriptorKind::InputAttachment)
}

/// With dynamic rendering, input attachment N is colour target N unless a chain maps it otherwise.
pub(super) fn check_input_attachments(
    targets: &[ColorTarget],
    around: &Surroundings,
    problems: &mut Vec<String>,
) {
    if around.has_render_pass || around.has_next {
        return;
    }
    for input in input_attachments(around) {
        let Some(first) = input.input_attachment_index() else { continue };
        // An array takes the indices that follow its own too (09652).
        let index = first.saturating_add(input.count().fixed().unwrap_or(1).saturating_sub(1));
        if index as usize >= targets.len() {
            problems.push(format!(
                "{} is input attachment {index}, which takes a `render_pass` or else a colour \
                 target {index}",
                input.resource()
            ));
        }
    }
}

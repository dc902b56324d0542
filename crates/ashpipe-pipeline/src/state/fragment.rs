//! Checking colour targets against what the fragment shader reads and writes.

use ash::vk::{self, ColorComponentFlags as Mask};
use ashpipe_layout::{FormatInfo, NumericType, Warning, WarningKind};
use ashpipe_reflect::{InterfaceSlot, InterfaceVariable, SourcePosition, SourcePositions, Stage};

use super::{ColorTarget, LocalRead, Problems, State, Surroundings};

fn outputs<'a>(around: &Surroundings<'a>) -> impl Iterator<Item = InterfaceVariable<'a>> {
    around.stage(Stage::Fragment).into_iter().flat_map(|fragment| fragment.outputs())
}

/// An output of index 1 feeds the blend of the one that shares its location, and no target.
fn is_second_source(output: InterfaceVariable) -> bool {
    output.index() == Some(1)
}

/// The components that the fragment stage writes at `location`.
pub(super) fn written_components(around: &Surroundings, location: u32) -> Mask {
    let mut written = Mask::empty();
    for output in outputs(around) {
        if is_second_source(output) {
            continue;
        }
        for slot in output.slots().filter(|slot| slot.location() == location) {
            let components = 1u32.unbounded_shl(slot.components()).wrapping_sub(1);
            written |= Mask::from_raw(components.unbounded_shl(slot.component())) & Mask::RGBA;
        }
    }
    written
}

/// The highest location that the fragment stage writes.
pub(super) fn last_location(around: &Surroundings) -> Option<u32> {
    outputs(around).flat_map(|output| output.slots()).map(|slot| slot.location()).max()
}

/// The output that is written to colour target `location`.
pub(super) fn output_at<'a>(
    around: &Surroundings<'a>,
    location: usize,
) -> Option<InterfaceVariable<'a>> {
    outputs(around).find(|output| output.slots().any(|slot| slot.location() as usize == location))
}

/// Warns of outputs that have no target, or one of another numeric type. `state` is normalized.
pub(super) fn warn_of_outputs(state: &State, around: &Surroundings, warnings: &mut Vec<Warning>) {
    let in_chain = vk::StructureType::RENDERING_ATTACHMENT_LOCATION_INFO_KHR;
    if state.raster.discards || around.chains.pipeline_holds(in_chain) {
        return;
    }
    for output in outputs(around) {
        // One warning for each variable is enough.
        warnings.extend(output.slots().find_map(|slot| output_warning(output, slot, state)));
    }
}

fn output_warning(
    output: InterfaceVariable,
    slot: InterfaceSlot,
    state: &State,
) -> Option<Warning> {
    let location = slot.location();
    let warn = |kind, problem: &str| {
        let message = format!(
            "fragment output {output} (location {location}) is {}, but {problem}",
            slot.ty()
        );
        Some(Warning::new(kind, message, SourcePositions::of([output.position()])))
    };
    // A mapping that leaves a location out discards it.
    let index = state.extended().local_read.target_of(location)?;
    let Some(target) = state.output.colors.get(index) else {
        // A pass with only depth may take its coverage from this output's alpha.
        let may_give_coverage = state.multisample.alpha_to_coverage
            || state.dynamic.has(vk::DynamicState::ALPHA_TO_COVERAGE_ENABLE_EXT);
        if location == 0 && may_give_coverage {
            return None;
        }
        let problem = format!(
            "there is no colour target {location}; add one with `color_target`, of format \
             UNDEFINED if it is meant to be discarded"
        );
        return warn(WarningKind::OutputWithoutTarget, &problem);
    };
    let numeric = FormatInfo::of(target.format)?.numeric();
    if target.mask.is_empty() || Some(numeric) == NumericType::of(slot.scalar()) {
        return None;
    }
    let problem = format!(
        "its target is {:?}, which is written as {numeric}; the values will be undefined",
        target.format
    );
    warn(WarningKind::OutputType, &problem)
}

/// Where the source has the fragment stage's output for a colour target.
fn output_position(
    around: &Surroundings,
    mapping: &LocalRead,
    target: usize,
) -> Option<SourcePosition> {
    output_at(around, mapping.location_of(target)? as usize)?.position()
}

/// Reports targets that cannot be drawn to as they are, and masks the components that nothing
/// writes, which Vulkan would otherwise leave undefined.
pub(super) fn match_targets(
    targets: &mut [ColorTarget],
    mapping: &LocalRead,
    around: &Surroundings,
    has_dynamic_masks: bool,
    problems: &mut Problems,
) {
    let has_second_source = outputs(around).any(is_second_source);
    for (index, target) in targets.iter_mut().enumerate() {
        if target.is_gap() {
            continue;
        }
        let written = match mapping.location_of(index) {
            Some(location) => written_components(around, location),
            None => Mask::empty(),
        };
        let subject = || format!("colour target {index} ({:?})", target.format);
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
                problems.point_at(output_position(around, mapping, index));
            } else if blend.uses_source_alpha() && !written.contains(Mask::A) {
                problems.push(format!(
                    "{} blends by alpha, but the fragment stage writes no alpha there",
                    subject()
                ));
                problems.point_at(output_position(around, mapping, index));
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
                "colour target {index} ({:?}) can only be written whole",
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

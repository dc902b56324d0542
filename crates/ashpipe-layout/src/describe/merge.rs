//! Merging what several entry points use into one layout.

use ash::vk;
use ashpipe_reflect::{Count, DescriptorKind as Kind, EntryPoint, Resource, Stage};

use super::PushRange;
use crate::convert::descriptor_type;
use crate::{BindingDescription, Fault, LayoutDescription, MAX_SETS, stage_flag};

#[derive(Clone, Copy)]
struct Use<'m> {
    stage: Stage,
    resource: Resource<'m>,
}

impl Use<'_> {
    fn number(&self) -> (u32, u32) {
        (self.resource.set(), self.resource.binding())
    }

    fn describe(&self) -> String {
        let Self { stage, resource } = self;
        format!("{resource} is a {} in the {stage} stage", resource.kind())
    }

    /// Why no layout can serve it.
    fn problem(&self) -> Option<String> {
        let Self { stage, resource } = *self;
        if resource.set() >= MAX_SETS {
            Some(format!("is past the limit of {MAX_SETS} sets"))
        } else if resource.dimensions().count() > 1 {
            Some(format!("is {}, but Vulkan allows descriptor arrays one dimension", resource.ty()))
        } else if resource.kind() == Kind::Other {
            Some("needs a kind of descriptor that is newer than Vulkan 1.3.281".into())
        } else if resource.kind() == Kind::InputAttachment && stage != Stage::Fragment {
            Some("is an input attachment, which only a fragment stage can read".into())
        } else {
            None
        }
    }
}

pub(crate) fn merge(entries: &[EntryPoint], faults: &mut Vec<Fault>) -> LayoutDescription {
    let mut layout = LayoutDescription::default();
    let mut uses = smallvec::SmallVec::<[Use; 8]>::new();
    for entry in entries {
        let stage = entry.stage();
        let buffers = entry.bindings().filter_map(|binding| binding.block());
        let blocks = buffers.chain(entry.push_constants()).chain(entry.shader_record());
        let overlaps = blocks.filter_map(|block| block.check_overlap().err());
        let errors = entry.module().check_constants().err().into_iter().chain(overlaps);
        faults.extend(errors.map(|error| Fault::Constants { stage, error }));

        uses.extend(entry.bindings().map(|binding| Use { stage, resource: binding.resource() }));
        if let Some(block) = entry.push_constants() {
            layout.widen_push_constants(PushRange::covering(
                stage_flag(stage),
                block.start()..block.size(),
            ));
        }
    }

    // Sorted down to the names, so that not even the messages depend on the input's order.
    uses.sort_by_key(|used| {
        (used.number(), used.stage, used.resource.name(), used.resource.kind())
    });
    uses.retain(|used| {
        let Some(problem) = used.problem() else { return true };
        faults.push(Fault::Resource {
            stage: used.stage,
            resource: used.resource.to_string(),
            problem,
        });
        false
    });
    for aliases in uses.chunk_by(|a, b| a.number() == b.number()) {
        match merge_aliases(aliases) {
            Ok(binding) => layout.set_mut(aliases[0].number().0).bindings.push(binding),
            Err(fault) => faults.push(fault),
        }
    }
    layout
}

fn merge_aliases(aliases: &[Use]) -> Result<BindingDescription, Fault> {
    let (first, (set, binding)) = (aliases[0], aliases[0].number());
    let (mut kind, mut count) = (first.resource.kind(), Count::Fixed(0));
    let mut stages = vk::ShaderStageFlags::empty();
    for alias in aliases {
        let kinds = [kind, alias.resource.kind()];
        let serves_both = |candidate: &Kind| kinds.iter().all(|&kind| candidate.serves(kind));
        kind =
            [kind, Kind::CombinedImageSampler].into_iter().find(serves_both).ok_or_else(|| {
                Fault::BindingConflict {
                    set,
                    binding,
                    first: first.describe(),
                    second: alias.describe(),
                }
            })?;
        count = count.max(alias.resource.count());
        stages |= stage_flag(alias.stage);
    }
    let ty = descriptor_type(kind).unwrap_or_default();
    Ok(BindingDescription {
        count: count.fixed(),
        ..BindingDescription::new(binding, ty, 0, stages)
    })
}

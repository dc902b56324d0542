//! Merging what several entry points use into one layout.

use ash::vk;
use ashpipe_reflect::{
    Count, DescriptorKind as Kind, EntryPoint, Resource, SourcePositions, Stage,
};
use smallvec::SmallVec;

use super::PushRange;
use super::binding::may_be_mutable;
use crate::convert::descriptor_type;
use crate::{BindingDescription, Fault, LayoutDescription, MAX_SETS, stage_flag};

/// A resource, and one stage that uses it.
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
            Some("needs a kind of descriptor that is newer than ashpipe".into())
        } else if resource.kind() == Kind::InputAttachment && stage != Stage::Fragment {
            Some("is an input attachment, which only a fragment stage can read".into())
        } else {
            None
        }
    }
}

/// The layout that serves `entries` in the first `sets` sets, or with `u32::MAX` in all. Bindings
/// that add to `faults` are left out of it.
/// `is_mutable` tells of a set and binding whether the caller has a mutable binding for it.
pub(crate) fn merge(
    entries: &[EntryPoint],
    sets: u32,
    is_mutable: &dyn Fn(u32, u32) -> bool,
    faults: &mut Vec<Fault>,
) -> LayoutDescription {
    let mut layout = LayoutDescription::default();
    let mut uses = SmallVec::<[Use; 8]>::new();
    for entry in entries {
        // Counts and sizes are only as sound as the constants that they come from.
        check_constants(entry, faults);

        let stage = entry.stage();
        uses.extend(entry.bindings().map(|binding| Use { stage, resource: binding.resource() }));
        if let Some(block) = entry.push_constants() {
            let bytes = block.start()..block.size();
            layout.widen_push_constants(PushRange::covering(stage_flag(stage), bytes));
        }
    }

    if sets != u32::MAX {
        uses.retain(|used| used.resource.set() < sets);
    }

    // Sorted down to the names, so that not even the messages depend on the input's order.
    uses.sort_by_key(|used| {
        (used.number(), used.stage, used.resource.name(), used.resource.kind())
    });
    // These go before merging, or a huge set number would make that many empty sets.
    uses.retain(|used| {
        let Some(problem) = used.problem() else { return true };
        let resource = used.resource.to_string();
        let positions = SourcePositions::of([used.resource.position()]);
        faults.push(Fault::Resource { stage: used.stage, resource, problem, positions });
        false
    });
    for aliases in uses.chunk_by(|a, b| a.number() == b.number()) {
        let (set, binding) = aliases[0].number();
        match merge_aliases(aliases, || is_mutable(set, binding)) {
            // The uses are sorted, so pushing keeps each set's bindings ascending.
            Ok(binding) => layout.set_mut(set).bindings.push(binding),
            Err(fault) => faults.push(fault),
        }
    }
    layout
}

/// Adds what the values of the specialization constants break in `entry`.
fn check_constants(entry: &EntryPoint, faults: &mut Vec<Fault>) {
    let stage = entry.stage();
    if let Err(error) = entry.module().check_constants() {
        faults.push(Fault::Constants { stage, error });
    }

    // Offsets are fixed at compile time, so an array that a constant has grown may run into the
    // next member.
    let buffers = entry.bindings().filter_map(|binding| binding.block());
    for block in buffers.chain(entry.push_constants()).chain(entry.shader_record()) {
        if let Err(error) = block.check_overlap() {
            faults.push(Fault::Constants { stage, error });
        }
    }
}

/// The one binding that serves all of `aliases`, which have the same set and binding number.
fn merge_aliases(
    aliases: &[Use],
    is_mutable: impl Fn() -> bool,
) -> Result<BindingDescription, Fault> {
    let first = aliases[0];
    let (set, binding) = first.number();
    let mut kind = first.resource.kind();
    let mut stranger = None;
    let mut count = Count::Fixed(0);
    let mut stages = vk::ShaderStageFlags::empty();
    for alias in aliases {
        match common_kind(kind, alias.resource.kind()) {
            Some(common) => kind = common,
            None => stranger = stranger.or(Some(alias)),
        }
        // A runtime array compares as longer than any fixed one.
        count = count.max(alias.resource.count());
        stages |= stage_flag(alias.stage);
    }
    let mut merged = BindingDescription::new(binding, plain_type(kind), 0, stages);
    merged.count = count.fixed();
    let Some(stranger) = stranger else { return Ok(merged) };

    // This is how compilers write a heap of descriptors. Any other mix is most likely a mistake.
    let is_heap = aliases.iter().all(|alias| alias.resource.count() == Count::Runtime);
    let types = aliases.iter().map(|alias| plain_type(alias.resource.kind()));
    if !types.clone().all(may_be_mutable) || !(is_heap || is_mutable()) {
        return Err(Fault::BindingConflict {
            set,
            binding,
            first: first.describe(),
            second: stranger.describe(),
            positions: SourcePositions::of([
                first.resource.position(),
                stranger.resource.position(),
            ]),
        });
    }
    // No element can suit every variable, so each must be free to pass some over.
    Ok(merged.with_mutable_types(types).with_flags(vk::DescriptorBindingFlags::PARTIALLY_BOUND))
}

fn plain_type(kind: Kind) -> vk::DescriptorType {
    // Only `Kind::Other` has no type, and `Use::problem` has refused that.
    descriptor_type(kind).unwrap_or_default()
}

/// The kind of descriptor that serves variables of both kinds, if there is one.
fn common_kind(first: Kind, second: Kind) -> Option<Kind> {
    // Vulkan lets a shader see a combined image sampler as a separate image and sampler.
    let combined = Kind::CombinedImageSampler;
    if first == second {
        Some(first)
    } else if combined.serves(first) && combined.serves(second) {
        Some(combined)
    } else {
        None
    }
}

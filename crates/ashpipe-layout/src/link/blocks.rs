//! Warning of stages that take the bytes of one buffer, or of the push constants, for different
//! things. Vulkan asks nothing of them.

mod members;

use ashpipe_reflect::text::Printable;
use ashpipe_reflect::{Block, Count, EntryPoint, SourcePositions, Stage, TypeKind};
use smallvec::SmallVec;

use self::members::{Field, first_disagreement};
use crate::{Warning, WarningKind};

/// One stage's view of some memory.
#[derive(Clone, Copy)]
struct View<'m> {
    /// The set and binding, or `None` for push constants.
    number: Option<(u32, u32)>,
    /// The entry point's place in the pipeline.
    entry: usize,
    stage: Stage,
    block: Block<'m>,
}

/// `entries` are sorted, so that the warnings do not depend on the order in which they were given.
pub(super) fn check(entries: &[EntryPoint], warnings: &mut Vec<Warning>) {
    if entries.len() < 2 {
        return;
    }
    let mut views = SmallVec::<[View; 8]>::new();
    for (index, entry) in entries.iter().enumerate() {
        let view = |number, block| View { number, entry: index, stage: entry.stage(), block };
        for binding in entry.bindings() {
            // Each element of a bindless table may hold another kind of block.
            if binding.count() != Count::Runtime
                && let Some(block) = binding.block()
                && !is_raw(block)
            {
                views.push(view(Some((binding.set(), binding.binding())), block));
            }
        }
        if let Some(block) = entry.push_constants() {
            views.push(view(None, block));
        }
    }
    views.sort_by_key(|view| view.number);
    for shared in views.chunk_by(|a, b| a.number == b.number) {
        // A stage with two views of one buffer shows that it is meant to be read in several ways.
        let has_aliases = shared.windows(2).any(|pair| pair[0].entry == pair[1].entry);
        if shared.len() > 1 && !has_aliases {
            warnings.extend(check_views(shared));
        }
    }
}

/// Whether it is only words to take apart by hand, as a `ByteAddressBuffer` is.
fn is_raw(block: Block) -> bool {
    let mut members = block.members();
    let (Some(only), None) = (members.next(), members.next()) else { return false };
    let TypeKind::Array { element, length: None, .. } = only.unwrapped().ty().kind() else {
        return false;
    };
    matches!(element.kind(), TypeKind::Scalar(_) | TypeKind::Vector { .. })
}

/// Holds each view against the one that starts last before it and against the longest. Comparing
/// all pairs would take quadratic time in a pipeline of many ray-tracing stages.
fn check_views(views: &[View]) -> Option<Warning> {
    let longest = (0..views.len()).max_by_key(|&index| views[index].block.size())?;
    for index in 0..views.len() {
        if index > 0
            && let Some(warning) = check_pair(views[index - 1], views[index])
        {
            return Some(warning);
        }
        if index.abs_diff(longest) > 1
            && let Some(warning) = check_pair(views[index.min(longest)], views[index.max(longest)])
        {
            return Some(warning);
        }
    }
    None
}

fn check_pair(first: View, second: View) -> Option<Warning> {
    let [own, other] = first_disagreement(first.block, second.block)?;
    let (kind, what) = match first.block.resource() {
        Some(resource) => (WarningKind::BlockMembers, resource.to_string()),
        None => (WarningKind::PushConstants, "the push constants".to_owned()),
    };
    let message = format!(
        "the stages disagree about {what}: the {} stage has {}, but the {} stage has {}",
        first.stage,
        describe(&own),
        second.stage,
        describe(&other),
    );
    let positions = SourcePositions::of([
        first.block.member_position(&own.path),
        second.block.member_position(&other.path),
    ]);
    Some(Warning::new(kind, message, positions))
}

fn describe(field: &Field) -> String {
    let member = field.member;
    let mut text =
        format!("`{}` as {} at byte {}", Printable(&field.path), member.ty(), member.offset());
    if let Some(stride) = member.array_stride() {
        text += &format!(" with a stride of {stride}");
    }
    text
}

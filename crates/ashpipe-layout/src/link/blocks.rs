//! Warning of stages that take the bytes of one buffer, or of the push constants, for different
//! things. Vulkan asks nothing of them.

mod members;

use ashpipe_reflect::text::Printable;
use ashpipe_reflect::{Block, Count, EntryPoint, Module, SourcePositions, Stage, TypeKind};
use smallvec::SmallVec;

use self::members::{Comparison, Field};
use crate::{Warning, WarningKind};

/// Structs that share members can unfold exponentially, so only this many members are looked at.
const MAX_STEPS: usize = 1 << 18;

/// Each stage is held against this many before it, which in a graphics pipeline is all. All pairs of
/// many ray-tracing stages would take quadratic time.
const NEIGHBOURS: usize = 7;

/// One stage's view of some memory.
#[derive(Clone, Copy)]
struct View<'m> {
    /// The set and binding, or `None` for push constants.
    number: Option<(u32, u32)>,
    /// The entry point's place in the pipeline.
    entry: usize,
    stage: Stage,
    module: &'m Module,
    block: Block<'m>,
}

/// `entries` are sorted, so that the warnings do not depend on the order in which they were given.
pub(super) fn check(entries: &[EntryPoint], warnings: &mut Vec<Warning>) {
    if entries.len() < 2 {
        return;
    }
    let mut views = SmallVec::<[View; 8]>::new();
    for (index, entry) in entries.iter().enumerate() {
        let view = |number, block| View {
            number,
            entry: index,
            stage: entry.stage(),
            module: entry.module(),
            block,
        };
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
    let mut steps_left = MAX_STEPS;
    for shared in views.chunk_by(|a, b| a.number == b.number) {
        // A stage with two views of one buffer shows that it is meant to be read in several ways.
        let has_aliases = shared.windows(2).any(|pair| pair[0].entry == pair[1].entry);
        if shared.len() > 1 && !has_aliases {
            warnings.extend(check_views(shared, &mut steps_left));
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

/// One warning for each buffer is enough.
fn check_views(views: &[View], steps_left: &mut usize) -> Option<Warning> {
    for (index, &view) in views.iter().enumerate() {
        for &earlier in &views[index.saturating_sub(NEIGHBOURS)..index] {
            if let Some(warning) = check_pair(earlier, view, steps_left) {
                return Some(warning);
            }
        }
    }
    None
}

fn check_pair(first: View, second: View, steps_left: &mut usize) -> Option<Warning> {
    // Push constants that start alike are most often two stages' own, with an offset forgotten.
    let is_buffer = first.number.is_some();
    let shorter_size = first.block.size().min(second.block.size());
    let comparison = Comparison {
        steps_left,
        cut: if is_buffer { Some(shorter_size) } else { None },
        is_one_language: first.module.generator() == second.module.generator()
            && first.module.newest_source_language() == second.module.newest_source_language(),
    };
    let [own, other] = comparison.first_disagreement(first.block, second.block)?;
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
    if let TypeKind::Matrix { .. } = member.ty().kind()
        && let Some(stride) = member.matrix_stride()
    {
        let parts = if member.is_row_major() { "rows" } else { "columns" };
        text += &format!(" in {parts} of {stride} bytes");
    }
    text
}

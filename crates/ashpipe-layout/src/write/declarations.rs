//! Writing by name to bytes that several stages declare, each in its own way.

use ashpipe_reflect::text::Printable;
use ashpipe_reflect::{
    Block, EntryPoint, Member, PathError, SourcePosition, SourcePositions, Stage, TypeKind,
};
use smallvec::SmallVec;

use super::numbers::Numbers;
use crate::{BindError, PipelineKind};

/// A block as one stage declares it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Declaration<'m> {
    pub(super) stage: Stage,
    pub(super) block: Block<'m>,
    start: u64,
    end: u64,
}

impl<'m> Declaration<'m> {
    pub(super) fn new(stage: Stage, block: Block<'m>) -> Self {
        let end = block.members().map(end_of).max().unwrap_or(0);
        Self { stage, block, start: block.start(), end }
    }

    pub(super) fn spans(&self, offset: u64) -> bool {
        (self.start..self.end).contains(&offset)
    }

    fn label(&self, path: &str) -> String {
        format!("`{}` of {} in the {} stage", Printable(path), self.block, self.stage)
    }

    /// The path of the innermost member that has the byte at `offset`.
    pub(super) fn path_at(&self, offset: u64) -> String {
        let mut names = Vec::new();
        let mut members: Vec<_> = self.block.members().enumerate().collect();
        loop {
            // Members need not be declared in order, so this takes the last to start by `offset`.
            let before = members.iter().filter(|(_, member)| member.offset() <= offset);
            let Some(&(position, mut member)) = before.max_by_key(|(_, member)| member.offset())
            else {
                return names.join(".");
            };
            // A stripped module has no names, and paths then go by position.
            let mut name = match member.name() {
                Some(name) => name.to_owned(),
                None => position.to_string(),
            };
            while let Some(stride) = member.array_stride()
                && let Some(index) = (offset - member.offset()).checked_div(stride.into())
                && let Some(element) = member.element(index as u32)
            {
                name += &format!("[{index}]");
                member = element;
            }
            names.push(name);
            members = member.members().enumerate().collect();
        }
    }
}

/// The offset at which `member` ends. A runtime array counts as endless.
fn end_of(member: Member) -> u64 {
    match member.unwrapped().ty().kind() {
        TypeKind::Array { length: None, .. } => u64::MAX,
        _ => member.end(),
    }
}

/// Whether one block is the other, perhaps with more members at its end.
pub(super) fn start_alike(first: Block, second: Block) -> bool {
    for (first, second) in first.members().zip(second.members()) {
        let is_same = first.name() == second.name() && first.size() == second.size();
        if !is_same || !lie_alike(first, second) {
            return false;
        }
    }
    true
}

/// Whether `entries` run together, as opposed to being those of a family of pipelines.
pub(crate) fn are_one_pipeline<'m>(entries: impl Iterator<Item = EntryPoint<'m>>) -> bool {
    let mut stages: Vec<_> = entries.map(|entry| entry.stage()).collect();
    stages.sort_unstable();
    for pair in stages.windows(2) {
        let is_same_kind = PipelineKind::of(pair[0]) == PipelineKind::of(pair[1]);
        // Only a ray-tracing pipeline may have several shaders of one stage.
        let is_repeated = pair[0] == pair[1] && !pair[0].is_ray_tracing();
        if !is_same_kind || is_repeated {
            return false;
        }
    }
    true
}

/// The member at `path`, which may start with the name of the block's variable.
pub(super) fn member<'m>(block: Block<'m>, path: &str) -> Result<Member<'m>, PathError> {
    // The path is tried whole first, since a member may have the same name as the variable.
    let outcome = block.member(path);
    if outcome.is_err()
        && let Some(within) = without_variable(block, path)
    {
        return block.member(within);
    }
    outcome
}

/// The rest of a `path` that starts with the name of the block's variable.
fn without_variable<'p>(block: Block, path: &'p str) -> Option<&'p str> {
    path.strip_prefix(block.name()?)?.strip_prefix('.')
}

/// Where the source declares the [`member`] at `path`, if `block` has one.
fn position(block: Block, path: &str) -> Option<SourcePosition> {
    if block.member(path).is_ok() {
        return block.member_position(path);
    }
    let within = without_variable(block, path)?;
    block.member(within).ok()?;
    block.member_position(within)
}

/// Has a `WrongValue` say where each of `blocks` declares the member at `path`.
#[cold]
pub(super) fn locate<'m>(
    blocks: impl Iterator<Item = Block<'m>>,
    path: &str,
    mut error: BindError,
) -> BindError {
    if let BindError::WrongValue { positions, .. } = &mut error {
        *positions = SourcePositions::of(blocks.map(|block| position(block, path)));
    }
    error
}

/// The refusal to set `path` of `own`, as `other` has another member on the byte at `offset`.
#[cold]
pub(super) fn overwriting(
    own: Declaration,
    path: &str,
    other: Declaration,
    offset: u64,
) -> BindError {
    let other_path = other.path_at(offset);
    let positions = [position(own.block, path), other.block.member_position(&other_path)];
    BindError::Overlap {
        member: own.label(path),
        other: other.label(&other_path),
        offset,
        positions: SourcePositions::of(positions),
    }
}

/// The most telling reason why none of `blocks` has `path`. Only push constants can have no blocks.
#[cold]
pub(super) fn missing<'m>(blocks: impl Iterator<Item = Block<'m>>, path: &str) -> BindError {
    let mut bare_error = None;
    for block in blocks {
        let Err(error) = member(block, path) else { continue };
        // Any other error, such as one that suggests a name, says more about the mistake.
        if !matches!(error, PathError::NoMember { nearest: None, .. }) {
            return error.into();
        }
        bare_error.get_or_insert(error);
    }
    match bare_error {
        Some(error) => error.into(),
        None => BindError::NoPushConstants(Printable(path).to_string()),
    }
}

/// What a path leads to in one declaration.
#[derive(Clone, Copy)]
pub(super) struct Found<'m> {
    /// The declaration's position among all.
    pub(super) index: usize,
    pub(super) member: Member<'m>,
}

impl Found<'_> {
    /// Whether the member has the byte at `offset`. Callers pass no offset before its start.
    pub(super) fn reaches(&self, offset: u64) -> bool {
        offset < end_of(self.member)
    }
}

/// Members that have one path and lie alike, so that one write serves them all.
pub(super) type Group<'m> = SmallVec<[Found<'m>; 2]>;

/// What `path` leads to in each of `declarations` that has it, in one group for each way that it
/// is stored.
pub(super) fn find<'m>(declarations: &[Declaration<'m>], path: &str) -> SmallVec<[Group<'m>; 2]> {
    let mut groups = SmallVec::<[Group; 2]>::new();
    for (index, declaration) in declarations.iter().enumerate() {
        let Ok(member) = member(declaration.block, path) else { continue };
        let found = Found { index, member };
        match groups.iter_mut().find(|group| lie_alike(group[0].member, member)) {
            Some(group) => group.push(found),
            None => groups.push(Group::from_slice(&[found])),
        }
    }
    groups
}

/// Whether what both have is stored alike. One may be the longer array or vector.
fn lie_alike(first: Member, second: Member) -> bool {
    let first = first.unwrapped();
    let second = second.unwrapped();
    if first.offset() != second.offset() || first.array_stride() != second.array_stride() {
        return false;
    }
    match (Numbers::of(first), Numbers::of(second)) {
        (Some(first), Some(second)) => first.lie_like(second),
        (None, None) => match (first.element(0), second.element(0)) {
            (Some(first), Some(second)) => lie_alike(first, second),
            // Structs are not written whole.
            _ => true,
        },
        _ => false,
    }
}

/// The refusal of a `path` that leads to two places.
#[cold]
pub(super) fn disagreement(
    declarations: &[Declaration],
    path: &str,
    sides: [Found; 2],
) -> BindError {
    let positions = sides.map(|side| position(declarations[side.index].block, path));
    BindError::StagesDisagree {
        member: format!("`{}`", Printable(path)),
        first: describe_storage(declarations, sides[0]),
        second: describe_storage(declarations, sides[1]),
        positions: SourcePositions::of(positions),
    }
}

/// Says how and where a member is stored, for a message.
fn describe_storage(declarations: &[Declaration], found: Found) -> String {
    let Declaration { stage, block, .. } = declarations[found.index];
    let member = found.member.unwrapped();
    let mut ty = member.ty().to_string();
    if member.is_row_major() {
        ty.insert_str(0, "row-major ");
    }
    if let Some(stride) = member.array_stride().or(member.matrix_stride()) {
        ty += &format!(" with stride {stride}");
    }
    format!("{ty} at byte {} of {block} in the {stage} stage", member.offset())
}

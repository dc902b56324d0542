//! The bytes of a block, filled in by name.

use ashpipe_reflect::{Block, EntryPoint, Member, Resource, SourcePositions, TypeKind};
use bytemuck::NoUninit;

use super::claims::{Claims, Write};
use super::declarations::{self, Declaration, Found, member};
use super::value::Sink;
use crate::{BindError, MAX_BLOCK_BYTES, Place, ShaderValue};

/// The alignment of a `vec4`. A Rust struct that mirrors a block may be padded to a multiple of it.
pub(super) const STRUCT_ALIGNMENT: u64 = 16;

/// The bytes of a uniform or storage block, filled in by member path with the shader's own offsets
/// and strides.
///
/// It starts as zeros, and grows as elements of a final runtime array are set. A block that comes
/// from [`PipelineLayout::block`](crate::PipelineLayout::block) has the members of every stage that
/// uses it.
///
/// # Examples
///
/// ```
/// use ashpipe_layout::BlockData;
/// # fn f(layout: &ashpipe_layout::PipelineLayout) -> Result<(), ashpipe_layout::BindError> {
///
/// let mut scene = BlockData::new(layout.block("scene")?);
/// scene.set("exposure", 1.5)?.set("lights[2].color", [1.0, 0.9, 0.8])?;
/// let to_upload: &[u8] = scene.bytes();
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct BlockData<'m> {
    block: Block<'m>,
    /// Empty unless several stages use the block.
    declarations: Vec<Declaration<'m>>,
    claims: Claims,
    bytes: Vec<u8>,
}

impl<'m> BlockData<'m> {
    /// Creates zeroed data for `block`, with no elements in a final runtime array.
    pub fn new(block: Block<'m>) -> Self {
        let mut declarations = declarations_of(block);
        // With one stage, or if none uses the block, there is nothing to reconcile.
        if declarations.len() == 1 {
            declarations.clear();
        }
        let mut data = Self { block, declarations, claims: Claims::default(), bytes: Vec::new() };
        // One stage may declare more members than another, and the buffer must serve them all.
        data.bytes = vec![0; data.blocks().map(fixed_size).max().unwrap_or(0)];
        data
    }

    /// Sets the member at a path such as `lights[2].color`.
    ///
    /// # Errors
    ///
    /// - [`BindError::Path`] if `path` leads to no member.
    /// - [`BindError::WrongValue`] if `value` does not fit the member's type, or would end past
    ///   [`MAX_BLOCK_BYTES`].
    /// - [`BindError::StagesDisagree`] if two stages store that member in different places or ways.
    /// - [`BindError::Overlap`] if it would change bytes that were set as another stage's member.
    pub fn set(&mut self, path: &str, value: impl ShaderValue) -> Result<&mut Self, BindError> {
        let outcome = if self.declarations.is_empty() {
            let member = member(self.block, path)?;
            let place = Place::new(Sink::Block(&mut self.bytes), path, member);
            value.write(place).map(|()| self.block)
        } else {
            self.set_for_all_stages(path, &value)
        };
        let block = outcome.map_err(|error| declarations::locate(self.blocks(), path, error))?;
        // A shader counts a runtime array's elements by whole strides.
        if let Some(stride) = runtime_stride(block) {
            let start = fixed_size(block);
            let array_bytes = self.bytes.len() - start;
            self.bytes.resize(start + array_bytes.next_multiple_of(stride), 0);
        }
        Ok(self)
    }

    /// Sets `path` in a block that several stages declare, and returns the declaration that the
    /// value was written through.
    fn set_for_all_stages(
        &mut self,
        path: &str,
        value: &dyn ShaderValue,
    ) -> Result<Block<'m>, BindError> {
        match &declarations::find(&self.declarations, path)[..] {
            [] => Err(declarations::missing(self.blocks(), path)),
            [group] => {
                let taker = self.prepare(group, path, value)?;
                let write = Write { declarations: &self.declarations, group, path };
                self.claims.write(&mut self.bytes, write, taker)?;
                Ok(self.declarations[taker.index].block)
            }
            // Unlike push constants, a buffer's member is not written to several places at once.
            [first, second, ..] => {
                Err(declarations::disagreement(&self.declarations, path, [first[0], second[0]]))
            }
        }
    }

    /// Prepares `value` for the first of `group` that it fits, as their lengths may differ.
    fn prepare(
        &mut self,
        group: &[Found<'m>],
        path: &str,
        value: &dyn ShaderValue,
    ) -> Result<Found<'m>, BindError> {
        let Err(first_error) = self.claims.prepare(group[0], path, value) else {
            return Ok(group[0]);
        };
        for &found in &group[1..] {
            if self.claims.prepare(found, path, value).is_ok() {
                return Ok(found);
            }
        }
        Err(first_error)
    }

    /// Sets the whole block, except a final runtime array, from the bytes of one struct.
    ///
    /// The struct has the block's size, or is padded up to the next multiple of 16 bytes. Where the
    /// stages' blocks differ in size, it may have the size of any.
    ///
    /// # Errors
    ///
    /// Returns [`BindError::WrongSize`] if `value` has any other size.
    pub fn set_all(&mut self, value: &impl NoUninit) -> Result<&mut Self, BindError> {
        let given = bytemuck::bytes_of(value);
        let fitting = self.blocks().filter(|block| is_padded(given.len(), block.size()));
        let Some(size) = fitting.map(fixed_size).max() else {
            return Err(BindError::WrongSize {
                block: self.block.to_string(),
                needed: self.block.size(),
                given: given.len(),
                positions: SourcePositions::of(self.blocks().map(|block| block.position())),
            });
        };
        self.bytes[..size].copy_from_slice(&given[..size]);
        // What was set by name before is overwritten, and can no longer object to a write.
        self.claims.clear();
        Ok(self)
    }

    /// Returns the block's bytes, with zeros where nothing is set.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The block as each stage declares it, or just the one that this was made from.
    fn blocks(&self) -> impl Iterator<Item = Block<'m>> {
        let declared = self.declarations.iter().map(|declaration| declaration.block);
        let own = if self.declarations.is_empty() { Some(self.block) } else { None };
        declared.chain(own)
    }
}

/// The declaration of `block` in each stage that uses it, among the stages that it is linked with.
fn declarations_of(block: Block<'_>) -> Vec<Declaration<'_>> {
    let Some(own) = block.resource() else { return Vec::new() };
    let are_one_pipeline = declarations::are_one_pipeline(block.linked_entries());

    let mut found = Vec::new();
    for entry in block.linked_entries() {
        let Some(counterpart) = counterpart(own, block.ty().name(), entry, are_one_pipeline) else {
            continue;
        };
        let Some(other) = counterpart.block() else { continue };
        // The pipelines of a family may each have a buffer of their own under one name.
        if are_one_pipeline || declarations::start_alike(block, other) {
            found.push(Declaration::new(entry.stage(), other));
        }
    }
    found
}

/// The variable through which `entry` sees the buffer `own`, whose struct is named `own_type`.
fn counterpart<'m>(
    own: Resource,
    own_type: Option<&str>,
    entry: EntryPoint<'m>,
    are_one_pipeline: bool,
) -> Option<Resource<'m>> {
    // Several variables may alias one binding, each with a block of its own.
    let mut aliases: Vec<_> = entry.bindings().map(|binding| binding.resource()).collect();
    aliases.retain(|alias| alias.set() == own.set() && alias.binding() == own.binding());

    if let Some(&alias) = aliases.iter().find(|alias| alias.name() == own.name()) {
        return Some(alias);
    }
    if own_type.is_some()
        && let Some(&alias) = aliases.iter().find(|alias| type_name(alias) == own_type)
    {
        return Some(alias);
    }
    // Under other names it is still the same buffer, unless it is another pipeline's.
    match aliases[..] {
        [only] if are_one_pipeline => Some(only),
        _ => None,
    }
}

fn type_name<'m>(resource: &Resource<'m>) -> Option<&'m str> {
    resource.block()?.ty().name()
}

/// The size of `block` without the elements of a final runtime array.
fn fixed_size(block: Block) -> usize {
    block.size().min(MAX_BLOCK_BYTES) as usize
}

/// The stride of the runtime array that `block` ends with, if it has one.
fn runtime_stride(block: Block) -> Option<usize> {
    let last = block.members().max_by_key(Member::offset)?.unwrapped();
    let TypeKind::Array { length: None, stride, .. } = last.ty().kind() else { return None };
    let stride = stride?;
    // The bytes are rounded up to a multiple of the stride, so an absurd one is ignored.
    if stride == 0 || u64::from(stride) >= MAX_BLOCK_BYTES {
        return None;
    }
    Some(stride as usize)
}

/// Whether `given` bytes are `needed` ones and the padding that a struct's alignment can add.
pub(super) fn is_padded(given: usize, needed: u64) -> bool {
    let given = given as u64;
    given >= needed && given <= needed.next_multiple_of(STRUCT_ALIGNMENT)
}

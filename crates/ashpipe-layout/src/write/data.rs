//! The bytes of a block, filled in by name.

use ashpipe_reflect::{Block, Member, PathError, TypeKind};
use bytemuck::NoUninit;

use crate::{BindError, MAX_BLOCK_BYTES, Place, ShaderValue};

/// The bytes of a uniform or storage block, filled in by member path.
///
/// It starts as zeros, and grows as elements of a final runtime array are set.
#[derive(Clone, Debug)]
pub struct BlockData<'m> {
    block: Block<'m>,
    bytes: Vec<u8>,
}

impl<'m> BlockData<'m> {
    /// Zeros for the fixed part of `block`.
    pub fn new(block: Block<'m>) -> Self {
        Self { block, bytes: vec![0; block.size().min(MAX_BLOCK_BYTES) as usize] }
    }

    /// Sets the member at a path such as `lights[2].color`.
    pub fn set(&mut self, path: &str, value: impl ShaderValue) -> Result<&mut Self, BindError> {
        value.write(Place::new(&mut self.bytes, path, member(self.block, path)?))?;
        // A shader counts a runtime array's elements by whole strides.
        if let Some(stride) = self.runtime_stride() {
            let start = self.block.size().min(MAX_BLOCK_BYTES) as usize;
            self.bytes.resize(start + (self.bytes.len() - start).next_multiple_of(stride), 0);
        }
        Ok(self)
    }

    /// Sets the whole fixed part from a struct of the same size, or with up to 15 bytes of padding.
    pub fn set_all(&mut self, value: &impl NoUninit) -> Result<&mut Self, BindError> {
        let (given, needed) = (bytemuck::bytes_of(value), self.block.size());
        if !is_padded(given.len(), needed) {
            return Err(BindError::WrongSize {
                block: self.block.to_string(),
                needed,
                given: given.len(),
            });
        }
        self.bytes
            .iter_mut()
            .zip(&given[..needed as usize])
            .for_each(|(byte, given)| *byte = *given);
        Ok(self)
    }

    /// The bytes so far.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    fn runtime_stride(&self) -> Option<usize> {
        let last = self.block.members().max_by_key(Member::offset)?.unwrapped();
        let TypeKind::Array { length: None, stride, .. } = last.ty().kind() else { return None };
        stride
            .filter(|&stride| stride > 0 && u64::from(stride) < MAX_BLOCK_BYTES)
            .map(|stride| stride as usize)
    }
}

/// Whether `given` bytes are `needed` ones and the padding that a struct's alignment can add.
pub(super) fn is_padded(given: usize, needed: u64) -> bool {
    given as u64 >= needed && given as u64 <= needed.next_multiple_of(16)
}

/// The member at `path`, which may start with the name of the block's variable.
pub(super) fn member<'m>(block: Block<'m>, path: &str) -> Result<Member<'m>, PathError> {
    block.member(path).or_else(|error| {
        let within = block.name().and_then(|name| path.strip_prefix(name)?.strip_prefix('.'));
        block.member(within.ok_or(error)?)
    })
}

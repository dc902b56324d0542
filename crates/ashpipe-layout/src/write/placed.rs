//! Setting the resources that push data stands for, in a layout for descriptor heaps.

use ash::vk;
use ashpipe_reflect::DescriptorKind as Kind;

use super::buffer::BufferLimits;
use super::push::note_written;
use super::refusal::Cause;
use super::slot::Slot;
use crate::{BindError, Limits, Placement, PushConstants, Selector};

/// What is pushed for a resource: where it goes in push data, and its bytes.
type Pushed = Result<(u32, smallvec::SmallVec<[u8; 8]>), (Cause, String)>;

/// Setters for the resources that are [placed](crate::Overrides::place) in push data. A resource
/// that is declared but not used is ignored.
impl PushConstants {
    /// Sets the heap index of a resource with [`Placement::PushedIndex`]. For a combined image
    /// sampler, it is the index of the image.
    ///
    /// # Errors
    ///
    /// - [`BindError::Undeclared`] or [`BindError::Ambiguous`] if `resource` names no resource, or
    ///   several.
    /// - [`BindError::Unsuited`] if it does not have that placement.
    pub fn set_index<'s>(
        &mut self,
        resource: impl Into<Selector<'s>>,
        index: u32,
    ) -> Result<&mut Self, BindError> {
        self.set_placed(&resource.into(), |slot, _| match slot.layout.placement() {
            Some(Placement::PushedIndex(offset)) => Ok((offset, index.to_ne_bytes()[..].into())),
            _ => Err((Cause::Mismatch, "is not placed by a pushed index".into())),
        })
    }

    /// Sets the sampler's heap index, for a combined image sampler with [`Placement::PushedIndex`].
    ///
    /// # Errors
    ///
    /// - [`BindError::Undeclared`] or [`BindError::Ambiguous`] if `resource` names no resource, or
    ///   several.
    /// - [`BindError::Unsuited`] if it is not a combined image sampler with that placement.
    pub fn set_sampler_index<'s>(
        &mut self,
        resource: impl Into<Selector<'s>>,
        index: u32,
    ) -> Result<&mut Self, BindError> {
        self.set_placed(&resource.into(), |slot, _| match slot.layout.placement() {
            Some(Placement::PushedIndex(offset)) if slot.layout.has_two_indices() => {
                Ok((offset + size_of::<u32>() as u32, index.to_ne_bytes()[..].into()))
            }
            _ => Err((
                Cause::Mismatch,
                "is not a combined image sampler that is placed by a pushed index".into(),
            )),
        })
    }

    /// Sets the device address of a buffer or an acceleration structure with
    /// [`Placement::PushedAddress`]. What the address points to cannot be checked.
    ///
    /// # Errors
    ///
    /// - [`BindError::Undeclared`] or [`BindError::Ambiguous`] if `resource` names no resource, or
    ///   several.
    /// - [`BindError::Unsuited`] if it does not have that placement, or `address` is 0 or
    ///   misaligned.
    pub fn set_address<'s>(
        &mut self,
        resource: impl Into<Selector<'s>>,
        address: vk::DeviceAddress,
    ) -> Result<&mut Self, BindError> {
        self.set_placed(&resource.into(), |slot, limits| {
            let Some(Placement::PushedAddress(offset)) = slot.layout.placement() else {
                return Err((Cause::Mismatch, "is not placed by a pushed address".into()));
            };
            let alignment = match slot.kind {
                Kind::AccelerationStructure => 256,
                kind => BufferLimits::of(kind, limits).alignment,
            };
            if address == 0 || !address.is_multiple_of(alignment) {
                let problem = format!(
                    "is given the address {address:#x}, but needs one that is a multiple of \
                     {alignment} and not 0"
                );
                return Err((Cause::Misaligned, problem));
            }
            Ok((offset, address.to_ne_bytes().into()))
        })
    }

    /// Sets the bytes of a uniform block with [`Placement::PushedData`], such as those of a
    /// [`BlockData`](crate::BlockData). They may be padded up to the next multiple of 16.
    ///
    /// # Errors
    ///
    /// - [`BindError::Undeclared`] or [`BindError::Ambiguous`] if `resource` names no resource, or
    ///   several.
    /// - [`BindError::Unsuited`] if it does not have that placement, or `bytes` has the wrong
    ///   length.
    pub fn set_block<'s>(
        &mut self,
        resource: impl Into<Selector<'s>>,
        bytes: &[u8],
    ) -> Result<&mut Self, BindError> {
        self.set_placed(&resource.into(), |slot, _| {
            let Some(Placement::PushedData(offset)) = slot.layout.placement() else {
                return Err((Cause::Mismatch, "is not placed in push data".into()));
            };
            if !super::data::is_padded(bytes.len(), slot.block_size) {
                let given = bytes.len();
                let problem = format!("takes {} bytes, but is given {given}", slot.block_size);
                return Err((Cause::WrongSize, problem));
            }
            Ok((offset, bytes[..slot.block_size as usize].into()))
        })
    }

    fn set_placed(
        &mut self,
        resource: &Selector,
        pushed: impl FnOnce(&Slot, &Limits) -> Pushed,
    ) -> Result<&mut Self, BindError> {
        let Some(slot) = self.layout.table().find(resource)? else { return Ok(self) };
        let (offset, bytes) = match pushed(slot, self.layout.device().limits()) {
            Ok(pushed) => pushed,
            Err((cause, problem)) => {
                let error = BindError::unsuited(slot.label.clone(), cause, problem);
                return Err(slot.locate(&self.layout, error));
            }
        };
        let start = offset as usize;
        self.bytes[start..][..bytes.len()].copy_from_slice(&bytes);
        note_written(&mut self.written, start as u64..(start + bytes.len()) as u64);
        Ok(self)
    }

    /// Checks that each placed resource that the shaders use is set, by its name or as a member.
    #[inline]
    pub(super) fn check_placed(&self) -> Result<(), BindError> {
        let table = self.layout.table();
        for &index in &table.pushed {
            let slot = &table.slots()[index];
            let Some(bytes) = slot.layout.pushed_bytes() else { continue };
            // A combined image sampler has an index at each end.
            let last = if slot.layout.is_inline() { bytes.start } else { bytes.end - 1 };
            for byte in [bytes.start, last] {
                if !self.written.iter().any(|written| written.contains(&byte.into())) {
                    return Err(BindError::Unbound(slot.label.clone() + &slot.at(&self.layout)));
                }
            }
        }
        Ok(())
    }
}

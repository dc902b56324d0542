//! Checking and ordering the offsets of dynamic buffers.

use super::buffer::BufferLimits;
use super::descriptor::Contents;
use super::refusal::{Caller, Cause};
use super::slot::Slot;
use crate::{BindError, DescriptorWrites, PipelineLayout, Selector};

/// The offset that is added to a dynamic uniform or storage buffer's range when its set is bound.
/// [`DescriptorWrites::dynamic_offsets`] turns a list of these into `pDynamicOffsets`.
///
/// # Examples
///
/// ```
/// use ashpipe_layout::{DescriptorWrites, DynamicOffset};
/// # fn f(writes: &DescriptorWrites) -> Result<(), ashpipe_layout::BindError> {
///
/// let offsets = [DynamicOffset::new("object", 256), DynamicOffset::new("bones", 512).element(1)];
/// let ordered: Vec<u32> = writes.dynamic_offsets(writes.layout(), 0, &offsets)?;
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct DynamicOffset<'a> {
    resource: Selector<'a>,
    element: u32,
    bytes: u32,
}

impl<'a> DynamicOffset<'a> {
    /// Creates an offset of `bytes` for a resource, or for the first element of an array.
    pub fn new(resource: impl Into<Selector<'a>>, bytes: u32) -> Self {
        Self { resource: resource.into(), element: 0, bytes }
    }

    /// Sets the array element that the offset applies to. The default is 0.
    pub fn element(self, element: u32) -> Self {
        Self { element, ..self }
    }
}

impl<T> DescriptorWrites<T> {
    /// Returns the `pDynamicOffsets` to bind `set` with: `offsets`, checked and in Vulkan's order.
    ///
    /// They name resources of `layout`. Those for other sets are ignored, and those not given are
    /// 0.
    ///
    /// # Errors
    ///
    /// - [`BindError::Undeclared`] or [`BindError::Ambiguous`] if an offset names no resource, or
    ///   several.
    /// - [`BindError::Unsuited`] if its binding is not dynamic or has no such element, or if the
    ///   offset is misaligned or moves the range past the end of the buffer.
    /// - [`BindError::Unbound`] if no buffer is bound to that element.
    #[doc(alias = "pDynamicOffsets")]
    #[inline]
    pub fn dynamic_offsets(
        &self,
        layout: &PipelineLayout,
        set: u32,
        offsets: &[DynamicOffset<'_>],
    ) -> Result<Vec<u32>, BindError> {
        let mut ordered = Vec::new();
        self.append_offsets(layout, set, offsets, &mut ordered, Caller::Direct)?;
        Ok(ordered)
    }

    /// Like [`dynamic_offsets`](Self::dynamic_offsets), onto the end of a list.
    #[doc(hidden)]
    #[inline]
    pub fn append_offsets(
        &self,
        layout: &PipelineLayout,
        set: u32,
        offsets: &[DynamicOffset<'_>],
        ordered: &mut Vec<u32>,
        caller: Caller,
    ) -> Result<(), BindError> {
        if offsets.is_empty() && !layout.table().facts(set).has_dynamic {
            return Ok(());
        }
        self.order_offsets(layout, set, offsets, ordered, caller)
    }

    fn order_offsets(
        &self,
        layout: &PipelineLayout,
        set: u32,
        offsets: &[DynamicOffset<'_>],
        ordered: &mut Vec<u32>,
        caller: Caller,
    ) -> Result<(), BindError> {
        let start = ordered.len();
        ordered.resize(start + count_dynamic(layout.table().set(set)), 0);
        for offset in offsets {
            let Some(slot) = layout.table().find(&offset.resource)? else { continue };
            if slot.set != set {
                continue;
            }
            if let Err(error) =
                self.check_offset(layout, slot, offset.element, offset.bytes, caller)
            {
                return Err(slot.locate_bound(layout, offset.element, error));
            }
            let first = slot.first_dynamic.unwrap_or(0);
            ordered[start + (first + offset.element) as usize] = offset.bytes;
        }
        Ok(())
    }

    /// Checks that the buffer that is bound as `element` of `slot` can be moved on by `offset`.
    fn check_offset(
        &self,
        layout: &PipelineLayout,
        slot: &Slot,
        element: u32,
        offset: u32,
        caller: Caller,
    ) -> Result<(), BindError> {
        if !slot.layout.is_dynamic() {
            let problem = "takes no offset: see `Overrides::dynamic`".into();
            return Err(slot.unsuited(element, Cause::NotDynamic, problem));
        }
        // The writes may be for another layout, whose array is longer than this one's.
        let count = slot.layout.descriptors();
        if element >= count {
            let problem = format!("is given a dynamic offset, but the array has {count} elements");
            return Err(slot.unsuited(element, Cause::OutOfRange, problem));
        }
        let BufferLimits { alignment, alignment_name: name, .. } =
            BufferLimits::of(slot.kind, layout.device().limits());
        if !u64::from(offset).is_multiple_of(alignment) {
            let problem = format!(
                "is given dynamic offset {offset}, which is not a multiple of {name}, {alignment}"
            );
            return Err(slot.unsuited(element, Cause::Misaligned, problem));
        }

        let bound = self.in_binding(slot).iter().find(|bound| bound.at.element == element);
        let contents = bound.map(|bound| bound.descriptor.contents());
        let Some(&Contents::Buffer { info, size, .. }) = contents else {
            return Err(slot.unbound(layout, element, caller));
        };
        // The offset moves the whole range, which must still end within the buffer.
        let end = info.offset + info.range + u64::from(offset);
        if end > size {
            let problem = format!(
                "would end at byte {end} with dynamic offset {offset}, but its buffer has {size}"
            );
            return Err(slot.unsuited(element, Cause::OutOfRange, problem));
        }
        Ok(())
    }
}

/// How many dynamic descriptors `slots` have.
fn count_dynamic(slots: &[Slot]) -> usize {
    let dynamic = slots.iter().filter(|slot| slot.layout.is_dynamic());
    dynamic.map(|slot| slot.layout.descriptors() as usize).sum()
}

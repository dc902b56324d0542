//! `pNext` chains of structs that are known only by their `sType` and size.

use std::ffi::c_void;

use ash::vk;

/// Where the members of a struct start, after its `sType` and `pNext`.
pub(super) const HEADER_BYTES: usize = size_of::<vk::BaseOutStructure>();

/// No member of a struct is aligned more than a `u64`, so each struct is a run of those.
#[derive(Default)]
pub(super) struct Chain(Vec<Vec<u64>>);

impl Chain {
    /// Appends a struct with `body` after its header.
    pub(super) fn push(&mut self, s_type: vk::StructureType, body: &[u8]) {
        let mut words = vec![0; (HEADER_BYTES + body.len()).div_ceil(size_of::<u64>())];
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut words);
        bytes[..size_of_val(&s_type)].copy_from_slice(&s_type.as_raw().to_ne_bytes());
        bytes[HEADER_BYTES..][..body.len()].copy_from_slice(body);
        self.0.push(words);
    }

    /// The first struct, or null. It is valid for reads and writes until `self` is next used.
    pub(super) fn head(&mut self) -> *mut c_void {
        let mut next = std::ptr::null_mut();
        for words in self.0.iter_mut().rev() {
            let header = words.as_mut_ptr().cast::<vk::BaseOutStructure>();
            // SAFETY: `push` made room for the header, and the words are aligned for it.
            unsafe { (*header).p_next = next };
            next = header;
        }
        next.cast()
    }

    /// Where each struct starts, in the order in which they were pushed.
    pub(super) fn starts(&self) -> impl Iterator<Item = *const u8> {
        self.0.iter().map(|words| words.as_ptr().cast())
    }
}

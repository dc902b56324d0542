//! Small writes from the host. They are gathered, and go ahead of the next submission's commands.

use std::sync::{Arc, Weak};

use ash::vk::{self, ImageLayout as Layout, PipelineStageFlags2 as Stages};

use super::resources::Resources;
use super::staging::{Staged, Stager, Staging};
use crate::Result;
use crate::memory::{KIB, MIB};
use crate::resource::{Handle, Object, Region, WORD};
use crate::track::Need;

/// A longer write is worth a submission of its own, so that the GPU can start on it.
pub(crate) const LONGEST_GATHERED: u64 = 256 * KIB;

// Past either, what has been gathered is submitted by itself.
const MOST_BYTES: u64 = 4 * MIB;
const MOST_WRITES: usize = 8192;

const WRITE: Need = Need::write(Stages::ALL_TRANSFER);

/// Where a write goes.
#[derive(Clone, Copy)]
pub(crate) enum Destination {
    Buffer {
        offset: u64,
    },
    /// The region's offset in a buffer is left out. `alignment` is what that needs.
    Image {
        region: vk::BufferImageCopy,
        alignment: u64,
    },
}

struct Write {
    /// What has been dropped need not be written, so its memory is not kept waiting.
    object: Weak<Object>,
    source: Staged,
    size: u64,
    destination: Destination,
}

#[derive(Default)]
pub(crate) struct Uploads {
    /// New buffers. Nothing can have been written to one before, so these go first.
    to_zero: Vec<Weak<Object>>,
    writes: Vec<Write>,
    stager: Stager,
    bytes: u64,
}

impl Uploads {
    pub(super) fn is_empty(&self) -> bool {
        self.to_zero.is_empty() && self.writes.is_empty()
    }

    pub(super) fn is_full(&self) -> bool {
        self.bytes >= MOST_BYTES || self.to_zero.len() + self.writes.len() >= MOST_WRITES
    }

    pub(crate) fn zero(&mut self, new_buffer: &Arc<Object>) {
        self.to_zero.push(Arc::downgrade(new_buffer));
    }

    /// `data` is not empty, and has been checked against its destination.
    pub(crate) fn write(
        &mut self,
        staging: &Arc<Staging>,
        object: &Arc<Object>,
        destination: Destination,
        data: &[u8],
    ) -> Result {
        let alignment = match destination {
            Destination::Buffer { .. } => WORD,
            Destination::Image { alignment, .. } => alignment,
        };
        let source = self.stager.put(staging, data, alignment)?;
        let size = data.len() as u64;
        self.bytes += size;
        self.writes.push(Write { object: Arc::downgrade(object), source, size, destination });
        Ok(())
    }

    /// Records them all, with the barriers between them.
    ///
    /// # Safety
    ///
    /// `commands` is recording on `device`, and `resources` is held for as long as it may run.
    pub(super) unsafe fn record(
        &self,
        device: &ash::Device,
        commands: vk::CommandBuffer,
        resources: &mut Resources,
    ) -> Result {
        for object in self.to_zero.iter().filter_map(Weak::upgrade) {
            resources.need_buffer(&object, 0..object.handle.cell_count(), WRITE)?;
            // SAFETY: the caller's promise. A buffer's size is padded to whole words.
            unsafe {
                resources.order(commands);
                device.cmd_fill_buffer(commands, object.raw_buffer(), 0, vk::WHOLE_SIZE, 0);
            }
        }
        for &Write { ref object, source, size, destination } in &self.writes {
            let Some(object) = object.upgrade() else { continue };
            match (destination, object.handle) {
                (Destination::Buffer { offset }, Handle::Buffer { raw, .. }) => {
                    resources.need_buffer(&object, offset..offset + size, WRITE)?;
                    let region =
                        vk::BufferCopy { src_offset: source.offset, dst_offset: offset, size };
                    // SAFETY: the caller's promise, and the range was checked.
                    unsafe {
                        resources.order(commands);
                        device.cmd_copy_buffer(commands, source.buffer, raw, &[region]);
                    }
                }
                (Destination::Image { region, .. }, Handle::Image { raw, .. }) => {
                    let layout = Layout::TRANSFER_DST_OPTIMAL;
                    let part = Region::from(region.image_subresource);
                    resources.need_image(&object, &part, WRITE.in_layout(layout))?;
                    let region = region.buffer_offset(source.offset);
                    // SAFETY: the caller's promise, and the region was checked.
                    unsafe {
                        resources.order(commands);
                        device.cmd_copy_buffer_to_image(
                            commands,
                            source.buffer,
                            raw,
                            layout,
                            &[region],
                        );
                    }
                }
                _ => unreachable!("a write's destination is of its object's kind"),
            }
        }
        Ok(())
    }

    /// Forgets them, as they have been submitted. Returns the memory that they are read from.
    pub(super) fn take_submitted(&mut self) -> Stager {
        std::mem::take(self).stager
    }
}

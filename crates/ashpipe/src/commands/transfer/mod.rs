//! Copies and clears.

mod buffers;
mod images;
mod texels;

use ash::vk::{ImageLayout as Layout, PipelineStageFlags2 as Stages};

use crate::track::Need;

const READ: Need = Need::read(Stages::ALL_TRANSFER);
const WRITE: Need = Need::write(Stages::ALL_TRANSFER);

/// The layouts of an image that is read, and of one that is written.
const SOURCE: Layout = Layout::TRANSFER_SRC_OPTIMAL;
const DESTINATION: Layout = Layout::TRANSFER_DST_OPTIMAL;

//! Copies and clears.

mod buffers;
mod images;

use ash::vk::{ImageLayout as Layout, PipelineStageFlags2 as Stages};

use crate::queue::Need;

const READ: Need = Need { stages: Stages::ALL_TRANSFER, writes: false, layout: Layout::UNDEFINED };
const WRITE: Need = Need { writes: true, ..READ };

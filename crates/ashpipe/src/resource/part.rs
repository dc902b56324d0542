//! The cells that a kept descriptor reaches.

use std::sync::Arc;

use ash::vk;
use ashpipe_layout::Usage;
use ashpipe_reflect::DescriptorKind;

use super::{Held, Object};
use crate::track::Cells;

/// One run of cells behind one descriptor. A kept set has these side by side, so that using it
/// does not chase pointers.
pub(crate) struct Part {
    pub(crate) object: Arc<Object>,
    pub(crate) cells: Cells,
    /// `UNDEFINED` for a buffer.
    pub(crate) layout: vk::ImageLayout,
    /// That of its binding in the set.
    pub(crate) position: u32,
    pub(crate) element: u32,
    pub(crate) kind: DescriptorKind,
}

impl Part {
    /// Adds those of one descriptor to `parts`. It has none if nothing can change what it holds.
    pub(super) fn gather(usage: Usage<Held>, parts: &mut impl Extend<Self>) {
        let Usage { position, element, kind, .. } = usage;
        let mut add = |object: &Arc<Object>, cells, layout| {
            parts.extend([Self { object: object.clone(), cells, layout, position, element, kind }]);
        };
        match usage.owner {
            Held::Buffer { object, bytes } => {
                add(object, bytes.clone(), vk::ImageLayout::UNDEFINED)
            }
            Held::Texels(view) => add(&view.object, view.bytes.clone(), vk::ImageLayout::UNDEFINED),
            Held::Structure(structure) => add(&structure.family, 0..1, vk::ImageLayout::UNDEFINED),
            Held::Image(view) => {
                for cells in view.info.object.cells_of(&view.info.region) {
                    add(&view.info.object, cells, view.info.shader_layout());
                }
            }
            Held::Nothing | Held::Tracked { .. } | Held::Input(_) | Held::Sampler(_) => {}
        }
    }
}

//! The instances of a top level.

use ash::vk::{self, GeometryInstanceFlagsKHR as Flags};

use crate::error::ensure;
use crate::{AccelerationStructure, Result};

/// An instance's custom index and its hit record each have this many bits of a word.
const INDEX_BITS: u32 = 24;

/// An instance of a bottom-level acceleration structure, for a top-level one.
///
/// # Examples
///
/// ```no_run
/// # use ashpipe::{AccelerationStructure, Device, RayInstance};
/// # fn f(device: &Device, tree: &AccelerationStructure) -> ashpipe::Result {
/// let moved = [[1.0, 0.0, 0.0, 5.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];
/// let second = RayInstance::new(tree).transform(moved).custom_index(1);
/// let scene = device.top_level(&[RayInstance::new(tree), second])?;
/// # Ok(()) }
/// ```
#[doc(alias = "VkAccelerationStructureInstanceKHR")]
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct RayInstance<'a> {
    pub(super) structure: &'a AccelerationStructure,
    transform: [[f32; 4]; 3],
    custom_index: u32,
    hit_record: u32,
    mask: u8,
    flags: Flags,
}

impl<'a> RayInstance<'a> {
    /// Creates an instance of `structure` that is not moved, is seen by every ray and uses the
    /// first hit record.
    pub fn new(structure: &'a AccelerationStructure) -> Self {
        let transform = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];
        Self {
            structure,
            transform,
            custom_index: 0,
            hit_record: 0,
            mask: u8::MAX,
            flags: Flags::empty(),
        }
    }

    /// Sets `transform`, as the three rows of an affine matrix, which must be invertible. The
    /// default is the identity.
    #[doc(alias = "VkTransformMatrixKHR")]
    pub fn transform(self, rows: [[f32; 4]; 3]) -> Self {
        Self { transform: rows, ..self }
    }

    /// Sets `instanceCustomIndex`, a 24-bit number that shaders can read. The default is 0.
    #[doc(alias = "instanceCustomIndex")]
    pub fn custom_index(self, custom_index: u32) -> Self {
        Self { custom_index, ..self }
    }

    /// Sets `instanceShaderBindingTableRecordOffset`: where its records start in the table's hit
    /// region. It has 24 bits, and the default is 0.
    #[doc(alias = "instanceShaderBindingTableRecordOffset")]
    pub fn hit_record(self, hit_record: u32) -> Self {
        Self { hit_record, ..self }
    }

    /// Sets `mask`: only rays whose cull mask shares a bit with it see the instance. The default is
    /// `0xFF`.
    pub fn mask(self, mask: u8) -> Self {
        Self { mask, ..self }
    }

    /// Sets `flags`, which turn culling off or around, or make the instance opaque or not. There
    /// are none by default.
    #[doc(alias = "VkGeometryInstanceFlagsKHR")]
    pub fn flags(self, flags: vk::GeometryInstanceFlagsKHR) -> Self {
        Self { flags, ..self }
    }

    /// A `VkAccelerationStructureInstanceKHR`.
    pub(super) fn to_words(self) -> Result<[u32; 16]> {
        let Self { structure, custom_index, hit_record, mask, flags, .. } = self;
        ensure!(
            custom_index.max(hit_record) < 1 << INDEX_BITS,
            OutOfRange,
            "an instance's custom index and hit record must fit in 24 bits"
        );
        ensure!(
            determinant(self.transform).is_normal(),
            InvalidArgument,
            "an instance's transform must be invertible, but is {:?}; hide it with `mask(0)`",
            self.transform
        );
        let forced = Flags::FORCE_OPAQUE | Flags::FORCE_NO_OPAQUE;
        let known = forced | Flags::TRIANGLE_FACING_CULL_DISABLE | Flags::TRIANGLE_FLIP_FACING;
        ensure!(
            known.contains(flags) && !flags.contains(forced),
            InvalidArgument,
            "an instance cannot have the flags {flags:?}: they contradict each other, or are for \
             micromaps"
        );
        let mut words = [0; 16];
        words[..12].copy_from_slice(bytemuck::cast_slice(&self.transform));
        words[12] = custom_index | u32::from(mask) << INDEX_BITS;
        words[13] = hit_record | flags.as_raw() << INDEX_BITS;
        words[14..].copy_from_slice(bytemuck::cast_slice(&[structure.address()]));
        Ok(words)
    }
}

/// The determinant of the linear part of an affine transform.
fn determinant(rows: [[f32; 4]; 3]) -> f64 {
    // In `f32`, the product of three small scales could round to zero.
    let [x, y, z] = rows.map(|row| row.map(f64::from));
    x[0] * (y[1] * z[2] - y[2] * z[1]) - x[1] * (y[0] * z[2] - y[2] * z[0])
        + x[2] * (y[0] * z[1] - y[1] * z[0])
}

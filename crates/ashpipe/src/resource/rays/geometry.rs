//! The triangles and boxes of a bottom level.

use std::panic::{RefUnwindSafe, UnwindSafe};

use ash::vk::{self, GeometryFlagsKHR as Flags};

use crate::BufferRange;

/// Triangles or boxes for a bottom-level [`AccelerationStructure`](crate::AccelerationStructure).
///
/// What the host gives is checked and copied. What a buffer holds is read when the build runs, and
/// is trusted: its indices must lie within its vertices, and each box's corners be in order.
///
/// # Examples
///
/// ```no_run
/// # use ashpipe::{Device, Geometry};
/// # fn f(device: &Device) -> ashpipe::Result {
/// let corners = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
/// let quad = Geometry::indexed_triangles(&corners, &[0, 1, 2, 0, 2, 3]);
/// let leaf = device.bottom_level(&[quad.non_opaque()])?;
/// # Ok(()) }
/// ```
#[doc(alias = "VkAccelerationStructureGeometryKHR")]
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Geometry<'a> {
    pub(super) source: Source<'a>,
    pub(super) flags: Flags,
}

// It only names its buffers, so a panic cannot leave it half changed.
impl UnwindSafe for Geometry<'_> {}
impl RefUnwindSafe for Geometry<'_> {}

#[derive(Clone, Copy, Debug)]
pub(super) enum Source<'a> {
    Triangles { positions: &'a [[f32; 3]], indices: Option<&'a [u32]> },
    Boxes(&'a [[[f32; 3]; 2]]),
    TriangleBuffer { vertices: Vertices<'a>, indices: Option<Indices<'a>> },
    BoxBuffer(BufferRange<'a>),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Vertices<'a> {
    pub(super) range: BufferRange<'a>,
    pub(super) format: vk::Format,
    pub(super) stride: u32,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Indices<'a> {
    pub(super) range: BufferRange<'a>,
    pub(super) ty: vk::IndexType,
}

impl<'a> Geometry<'a> {
    fn new(source: Source<'a>) -> Self {
        Self { source, flags: Flags::OPAQUE }
    }

    /// Creates a geometry with a triangle for every three positions.
    pub fn triangles(positions: &'a [[f32; 3]]) -> Self {
        Self::new(Source::Triangles { positions, indices: None })
    }

    /// Creates a geometry with a triangle for every three indices into `positions`.
    pub fn indexed_triangles(positions: &'a [[f32; 3]], indices: &'a [u32]) -> Self {
        Self::new(Source::Triangles { positions, indices: Some(indices) })
    }

    /// Creates a geometry of axis-aligned boxes for an intersection shader, each given as its
    /// lowest and its highest corner.
    #[doc(alias = "VkAabbPositionsKHR")]
    pub fn boxes(corners: &'a [[[f32; 3]; 2]]) -> Self {
        Self::new(Source::Boxes(corners))
    }

    /// Creates a geometry with a triangle for every three positions in a buffer.
    ///
    /// The positions have `format`. The first is at the start of the range, and one follows every
    /// `stride` bytes to its end.
    pub fn triangle_buffer(
        vertices: impl Into<BufferRange<'a>>,
        format: vk::Format,
        stride: u32,
    ) -> Self {
        let vertices = Vertices { range: vertices.into(), format, stride };
        Self::new(Source::TriangleBuffer { vertices, indices: None })
    }

    /// Creates a geometry with a triangle for every three `indices`, which are `UINT16` or
    /// `UINT32`. The positions are as for [`triangle_buffer`](Self::triangle_buffer).
    pub fn indexed_triangle_buffer(
        vertices: impl Into<BufferRange<'a>>,
        format: vk::Format,
        stride: u32,
        indices: impl Into<BufferRange<'a>>,
        index_type: vk::IndexType,
    ) -> Self {
        let vertices = Vertices { range: vertices.into(), format, stride };
        let indices = Some(Indices { range: indices.into(), ty: index_type });
        Self::new(Source::TriangleBuffer { vertices, indices })
    }

    /// Creates a geometry of boxes, as [`boxes`](Self::boxes) does, whose corners lie packed in a
    /// buffer.
    pub fn box_buffer(corners: impl Into<BufferRange<'a>>) -> Self {
        Self::new(Source::BoxBuffer(corners.into()))
    }

    /// Clears the flag `OPAQUE`, so that any-hit shaders run for this geometry. It is opaque by
    /// default.
    pub fn non_opaque(self) -> Self {
        self.flags(self.flags & !Flags::OPAQUE)
    }

    /// Sets all the geometry's `flags`. The default is `OPAQUE`.
    #[doc(alias = "VkGeometryFlagsKHR")]
    pub fn flags(self, flags: vk::GeometryFlagsKHR) -> Self {
        Self { flags, ..self }
    }
}

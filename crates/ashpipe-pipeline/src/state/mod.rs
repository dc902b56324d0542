//! The fixed-function state of a graphics pipeline, as plain data that compares in full.
//!
//! It is grouped as pipeline libraries divide it. Recordings store these structs by field name, so
//! a field may be added, with a default, but never renamed.

mod blend;
mod dynamic;
mod normalize;
mod outputs;
mod requirements;

use std::sync::Arc;

use ash::vk;
use ashpipe_layout::plain::Float;
#[cfg(feature = "persist")]
use ashpipe_layout::plain::raw;
use ashpipe_layout::{VertexBuffer, VertexLayout};
use smallvec::SmallVec;

pub use blend::{Blend, ColorTarget};

/// Derives what all state needs, and gives each field its default in place.
macro_rules! state {
    ($(
        $(#[$doc:meta])*
        struct $name:ident { $($(#[$field_doc:meta])* $field:ident: $ty:ty $(as $raw:literal)? = $default:expr,)* }
    )*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "persist", derive(serde::Serialize, serde::Deserialize), serde(default))]
        pub(crate) struct $name {$(
            $(#[$field_doc])*
            $(#[cfg_attr(feature = "persist", serde(with = $raw))])?
            pub(crate) $field: $ty,
        )*}

        impl Default for $name {
            #[inline]
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }
    )*};
}

state! {
    struct State {
        assembly: Assembly = Assembly::default(),
        raster: Raster = Raster::default(),
        multisample: Multisample = Multisample::default(),
        tests: Tests = Tests::default(),
        output: Output = Output::default(),
        view_mask: u32 = 0,
        dynamic: Vec<vk::DynamicState> as "raw" = Vec::new(),
    }

    struct Assembly {
        buffers: Vec<VertexBuffer> = Vec::new(),
        /// `None` leaves it to the shaders.
        topology: Option<vk::PrimitiveTopology> as "raw" = None,
        restarts: bool = false,
    }

    struct Raster {
        /// 0 leaves it to the shaders.
        patch_points: u32 = 0,
        viewports: u32 = 1,
        discards: bool = false,
        clamps_depth: bool = false,
        polygon_mode: vk::PolygonMode as "raw" = vk::PolygonMode::FILL,
        cull: vk::CullModeFlags as "raw" = vk::CullModeFlags::NONE,
        front_face: vk::FrontFace as "raw" = vk::FrontFace::COUNTER_CLOCKWISE,
        has_bias: bool = false,
        /// Constant factor, clamp and slope factor.
        bias: [Float; 3] = Default::default(),
        line_width: Float = Float(1.0),
    }

    struct Multisample {
        samples: vk::SampleCountFlags as "raw" = vk::SampleCountFlags::TYPE_1,
        shading: Option<Float> = None,
        mask: u64 = u64::MAX,
        alpha_to_coverage: bool = false,
        alpha_to_one: bool = false,
    }

    /// Depth and stencil tests. They apply only where the target has that aspect.
    struct Tests {
        tests_depth: bool = true,
        writes_depth: bool = true,
        compare: vk::CompareOp as "raw" = vk::CompareOp::LESS,
        tests_bounds: bool = false,
        bounds: [Float; 2] = [Float(0.0), Float(1.0)],
        tests_stencil: bool = false,
        /// Front and back.
        stencil: Option<Box<[Stencil; 2]>> = None,
    }

    struct Stencil {
        fail: vk::StencilOp as "raw" = vk::StencilOp::KEEP,
        pass: vk::StencilOp as "raw" = vk::StencilOp::KEEP,
        depth_fail: vk::StencilOp as "raw" = vk::StencilOp::KEEP,
        compare: vk::CompareOp as "raw" = vk::CompareOp::NEVER,
        compare_mask: u32 = 0,
        write_mask: u32 = 0,
        reference: u32 = 0,
    }

    struct Output {
        colors: SmallVec<[ColorTarget; 1]> = SmallVec::new(),
        depth_format: vk::Format as "raw" = vk::Format::UNDEFINED,
        has_logic_op: bool = false,
        logic_op: vk::LogicOp as "raw" = vk::LogicOp::COPY,
        blend_constants: [Float; 4] = Default::default(),
    }
}

impl From<vk::StencilOpState> for Stencil {
    fn from(raw: vk::StencilOpState) -> Self {
        Self {
            fail: raw.fail_op,
            pass: raw.pass_op,
            depth_fail: raw.depth_fail_op,
            compare: raw.compare_op,
            compare_mask: raw.compare_mask,
            write_mask: raw.write_mask,
            reference: raw.reference,
        }
    }
}

impl Stencil {
    pub(crate) fn raw(&self) -> vk::StencilOpState {
        vk::StencilOpState {
            fail_op: self.fail,
            pass_op: self.pass,
            depth_fail_op: self.depth_fail,
            compare_op: self.compare,
            compare_mask: self.compare_mask,
            write_mask: self.write_mask,
            reference: self.reference,
        }
    }
}

/// The ways in which state can have points drawn, which then need a size.
#[derive(Clone, Copy, Default, Hash)]
pub(crate) struct Points {
    pub(crate) by_topology: bool,
    pub(crate) by_polygon_mode: bool,
}

impl State {
    pub(crate) fn points(&self) -> Points {
        use vk::DynamicState as Dynamic;
        let discards = self.raster.discards && !self.is_dynamic(Dynamic::RASTERIZER_DISCARD_ENABLE);
        let may_be_point = self.raster.polygon_mode == vk::PolygonMode::POINT
            || self.is_dynamic(Dynamic::POLYGON_MODE_EXT);
        Points {
            by_topology: self.assembly.topology == Some(vk::PrimitiveTopology::POINT_LIST),
            by_polygon_mode: may_be_point && !discards,
        }
    }

    pub(crate) fn is_dynamic(&self, state: vk::DynamicState) -> bool {
        self.dynamic.contains(&state)
    }

    /// The depth target's format if it has `aspect`, else `UNDEFINED`.
    pub(crate) fn format_with(&self, aspect: vk::ImageAspectFlags) -> vk::Format {
        let format = self.output.depth_format;
        let has = ashpipe_layout::FormatInfo::of(format)
            .is_some_and(|info| info.aspects().contains(aspect));
        if has { format } else { vk::Format::UNDEFINED }
    }
}

/// The state of a graphics pipeline as the driver was given it: what was left to the shaders is
/// filled in, and what is dynamic or ignored has its default.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GraphicsState {
    pub(crate) state: State,
    pub(crate) vertex: Arc<VertexLayout>,
}

impl GraphicsState {
    /// The vertex buffers and attributes.
    pub fn vertex_layout(&self) -> &VertexLayout {
        &self.vertex
    }

    /// The topology. A mesh pipeline has none.
    pub fn topology(&self) -> Option<vk::PrimitiveTopology> {
        self.state.assembly.topology
    }

    /// The formats of the colour targets.
    pub fn color_formats(&self) -> impl ExactSizeIterator<Item = vk::Format> + Clone {
        self.state.output.colors.iter().map(|target| target.format)
    }

    /// The format of the depth and stencil target, or `UNDEFINED`.
    pub fn depth_format(&self) -> vk::Format {
        self.state.output.depth_format
    }

    /// The samples of each pixel.
    pub fn samples(&self) -> vk::SampleCountFlags {
        self.state.multisample.samples
    }

    /// The views that it renders, or 0 without multiview.
    pub fn view_mask(&self) -> u32 {
        self.state.view_mask
    }

    /// How many viewports and scissors must be set.
    pub fn viewports(&self) -> u32 {
        self.state.raster.viewports
    }

    /// The state that must be set before drawing, viewport and scissor included.
    pub fn dynamic_states(&self) -> &[vk::DynamicState] {
        &self.state.dynamic
    }
}

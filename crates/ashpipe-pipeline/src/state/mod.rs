//! The fixed-function state of a graphics pipeline, as plain data that compares in full.
//!
//! Each block has a file, and up to six things in it:
//!
//! | item | job |
//! | --- | --- |
//! | `DYNAMIC` | its dynamic states, and what each needs of a device |
//! | `normalize` | reports what no device allows, and resets what the driver would ignore |
//! | `warn` | adds what Vulkan allows, but is almost surely a mistake |
//! | `require` | adds the features that it needs |
//! | `audit` | holds it against a device's limits and formats |
//! | `raw` | converts it to Vulkan's struct |
//!
//! A part of a pipeline library takes all of a block or none, so it is keyed by whole blocks.

mod advanced_blend;
mod applying;
mod assembly;
mod blend;
mod chains;
mod clipping;
mod conservative;
mod depth_stencil;
mod dynamic;
mod effects;
mod extended;
mod fragment;
mod lines;
mod local_read;
mod multisample;
mod multiview;
mod numbers;
mod output;
mod problems;
mod raster;
mod sample_locations;
mod shading_rate;
mod tessellation;
mod tiles;
mod value;
mod vertices;

use std::sync::{Arc, OnceLock};

use ash::vk;
use ashpipe_layout::{VertexLayout, Warning};
use ashpipe_reflect::{Capability, EntryPoint, Primitive, Stage};

pub use self::advanced_blend::AdvancedBlend;
pub(crate) use self::assembly::Assembly;
#[cfg(feature = "persist")]
pub(crate) use self::blend::Equation;
pub use self::blend::{Blend, ColorTarget};
pub use self::chains::StateBlock;
pub(crate) use self::chains::{Chains, Next};
pub(crate) use self::clipping::Clipping;
pub(crate) use self::conservative::Conservative;
#[cfg(feature = "persist")]
pub(crate) use self::depth_stencil::Stencil;
pub(crate) use self::depth_stencil::{DepthStencil, StencilFaces};
pub(crate) use self::dynamic::{DEPTH_CLAMP_RANGE, DynamicStates};
pub(crate) use self::extended::Extended;
pub(crate) use self::lines::Lines;
pub(crate) use self::local_read::{InputIndices, LocalRead};
pub(crate) use self::multisample::Multisample;
pub(crate) use self::multiview::Multiview;
pub(crate) use self::output::Output;
use self::problems::Problems;
pub(crate) use self::raster::{DepthBias, Raster};
pub(crate) use self::sample_locations::SampleLocations;
pub(crate) use self::shading_rate::ShadingRate;
pub(crate) use self::tessellation::Tessellation;
pub use self::value::{StateValue, StencilOps};
pub(crate) use self::vertices::Vertices;
use crate::error::Result;
use crate::profile::{Audit, Requirements};

/// The state as a builder was told it, or as a [`GraphicsState`] has normalized it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct State {
    pub(crate) assembly: Assembly,
    pub(crate) tessellation: Tessellation,
    pub(crate) raster: Raster,
    pub(crate) multisample: Multisample,
    pub(crate) depth_stencil: DepthStencil,
    pub(crate) output: Output,
    pub(crate) multiview: Multiview,
    pub(crate) dynamic: DynamicStates,
    /// `None` stands for the defaults.
    pub(crate) extended: Option<Box<Extended>>,
}

/// The rest of the pipeline, as far as its state depends on it.
pub(crate) struct Surroundings<'a> {
    pub(crate) entries: &'a [EntryPoint<'a>],
    pub(crate) chains: &'a Chains,
    /// Whether the state is for shader objects, and so is set as they are bound.
    pub(crate) is_for_objects: bool,
    pub(crate) has_render_pass: bool,
    /// Whether the fragment stage's module declares any, used or not.
    pub(crate) declares_input_attachments: bool,
}

impl<'a> Surroundings<'a> {
    fn stage(&self, stage: Stage) -> Option<EntryPoint<'a>> {
        self.entries.iter().copied().find(|entry| entry.stage() == stage)
    }

    fn has(&self, stage: Stage) -> bool {
        self.stage(stage).is_some()
    }

    /// Whether the caller answers for what ashpipe does not know of `block`. The contract of the
    /// pipeline's own chain covers that too.
    fn vouches_for(&self, block: StateBlock) -> bool {
        self.chains.of(block).is_some() || self.chains.pipeline.is_some()
    }

    fn fragment_declares(&self, capability: Capability) -> bool {
        let Some(fragment) = self.stage(Stage::Fragment) else { return false };
        fragment.module().capabilities().contains(&capability)
    }
}

/// The ways in which state can have points drawn, which then need a size.
#[derive(Clone, Copy, Default, Hash)]
pub(crate) struct Points {
    pub(crate) by_topology: bool,
    pub(crate) by_polygon_mode: bool,
}

impl State {
    pub(crate) fn extended(&self) -> &Extended {
        self.extended.as_deref().unwrap_or(&extended::PLAIN)
    }

    /// Whether filled triangles reach the rasterizer, and not points or lines.
    pub(crate) fn draws_triangles(&self, entries: &[EntryPoint]) -> bool {
        if matches!(self.raster.polygon_mode, vk::PolygonMode::LINE | vk::PolygonMode::POINT) {
            return false;
        }
        // The last stage that has a say decides.
        for entry in entries.iter().rev() {
            let modes = entry.modes();
            match entry.stage() {
                Stage::Geometry | Stage::Mesh => return modes.output == Some(Primitive::Triangles),
                Stage::TessControl | Stage::TessEval
                    if modes.point_mode || modes.input == Some(Primitive::Isolines) =>
                {
                    return false;
                }
                _ => {}
            }
        }
        self.assembly.makes_triangles()
    }

    pub(crate) fn points(&self) -> Points {
        Points {
            by_topology: self.assembly.topology == Some(vk::PrimitiveTopology::POINT_LIST),
            by_polygon_mode: self.raster.may_draw_points(&self.dynamic),
        }
    }
}

/// The state of a graphics pipeline, as the driver was given it.
///
/// [`Pipeline::graphics`](crate::Pipeline::graphics) returns it. What was left to the shaders is
/// filled in, and what is dynamic or ignored has its default.
///
/// # Examples
///
/// ```
/// use ashpipe_pipeline::{Pipeline, vk};
///
/// /// Returns whether `pipeline` draws to just one colour attachment, of `format`.
/// fn draws_to(pipeline: &Pipeline, format: vk::Format) -> bool {
///     pipeline.graphics().is_some_and(|state| {
///         state.color_formats().eq([format]) && state.depth_format() == vk::Format::UNDEFINED
///     })
/// }
/// ```
#[doc(alias = "VkGraphicsPipelineCreateInfo")]
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GraphicsState {
    pub(crate) state: State,
    pub(crate) vertex: Arc<VertexLayout>,
}

impl GraphicsState {
    /// Checks `state` against the shaders, and normalizes it, so that pipelines which the driver
    /// could not tell apart have equal states. `packed` remembers these shaders' default vertex
    /// input.
    pub(crate) fn new(
        mut state: State,
        around: &Surroundings,
        packed: &OnceLock<Arc<VertexLayout>>,
    ) -> Result<Self> {
        let mut problems = Problems::default();
        numbers::check(&state, &mut problems);
        let State {
            assembly,
            tessellation,
            raster,
            multisample,
            depth_stencil,
            output,
            multiview,
            dynamic,
            extended,
        } = &mut state;

        // Every block depends on what is dynamic, and the later ones on whether anything is drawn.
        dynamic.normalize(around, &mut problems);
        let vertex = assembly.take_vertex_layout(around, dynamic, packed)?;
        assembly.normalize(around, dynamic, &mut problems);
        tessellation.normalize(around, dynamic);
        raster.normalize(around, dynamic, &mut problems);
        multisample.normalize(around, dynamic, raster, &mut problems);
        let mut mapping = &LocalRead::PLAIN;
        if let Some(extended) = extended {
            extended.local_read.normalize(output.colors.len(), around, &mut problems);
            mapping = &extended.local_read;
        }
        output.normalize(around, dynamic, raster, mapping, &mut problems);
        depth_stencil.normalize(dynamic, raster, output, &mut problems);
        multiview.check(around, &mut problems);
        if let Some(mut extended) = state.extended.take() {
            extended.normalize(&state, around, &mut problems);
            if *extended != extended::PLAIN {
                state.extended = Some(extended);
            }
        }
        vertices::check_stream(&state, around, &mut problems);
        tiles::check(&state, around, &mut problems);
        // This comes last, so that the count of viewports is kept.
        if around.is_for_objects {
            state.dynamic.give_counts();
        }

        let settled = Self { state, vertex };
        settled.check_doubles(around, &mut problems);
        problems.check()?;
        Ok(settled)
    }

    pub(crate) fn warn(&self, around: &Surroundings, warnings: &mut Vec<Warning>) {
        let state = &self.state;
        fragment::warn_of_outputs(state, around, warnings);
        state.extended().local_read.warn_of_inputs(state.output.colors.len(), around, warnings);
        vertices::warn_of_stream(state, around, warnings);
    }

    pub(crate) fn require(&self, around: &Surroundings, needs: &mut Requirements) {
        assembly::require_for(&self.vertex, &self.state.dynamic, needs);
        self.state.assembly.require(needs);
        self.state.raster.require(around, &self.state.dynamic, needs);
        self.state.multisample.require(needs);
        self.state.depth_stencil.require(needs);
        self.state.output.require(around, &self.state.raster, needs);
        self.state.multiview.require(around, needs);
        self.state.extended().require(&self.state, around, needs);
        self.state.dynamic.require(around, needs);
    }

    pub(crate) fn audit(&self, around: &Surroundings, audit: &mut Audit) {
        assembly::audit(&self.vertex, around, &self.state.dynamic, audit);
        self.state.tessellation.audit(audit);
        self.state.raster.audit(audit);
        self.state.output.audit(around, audit);
        advanced_blend::audit(&self.state.output, audit);
        self.state.extended().audit(audit);
        self.state.multisample.audit(around, &self.state.output, audit);
        self.state.multiview.audit(around, &self.state.raster, &self.state.dynamic, audit);
    }

    /// Returns the vertex bindings and attributes.
    #[doc(alias = "pVertexInputState")]
    pub fn vertex_layout(&self) -> &VertexLayout {
        &self.vertex
    }

    /// Returns the primitive `topology`, or `None` for a mesh pipeline.
    pub fn topology(&self) -> Option<vk::PrimitiveTopology> {
        self.state.assembly.topology
    }

    /// Returns the formats of the colour attachments, in order.
    #[doc(alias = "pColorAttachmentFormats")]
    pub fn color_formats(&self) -> impl ExactSizeIterator<Item = vk::Format> + Clone {
        self.state.output.colors.iter().map(|target| target.format)
    }

    /// Returns the format of the depth and stencil attachment, or `UNDEFINED` if there is none.
    #[doc(alias = "depthAttachmentFormat", alias = "stencilAttachmentFormat")]
    pub fn depth_format(&self) -> vk::Format {
        self.state.output.depth_format
    }

    /// Returns `rasterizationSamples`, the number of samples in each pixel.
    #[doc(alias = "rasterizationSamples")]
    pub fn samples(&self) -> vk::SampleCountFlags {
        self.state.multisample.samples
    }

    /// Returns `viewMask`, the views that the pipeline renders. It is 0 without multiview.
    #[doc(alias = "viewMask")]
    pub fn view_mask(&self) -> u32 {
        self.state.multiview.view_mask
    }

    /// Returns how many viewports and scissors must be set.
    #[doc(alias = "viewportCount", alias = "scissorCount")]
    pub fn viewports(&self) -> u32 {
        self.state.raster.viewports
    }

    /// Returns `provokingVertexMode`: which vertex of a primitive gives its flat inputs.
    #[doc(alias = "provokingVertexMode")]
    pub fn provoking_vertex(&self) -> vk::ProvokingVertexModeEXT {
        self.state.extended().vertices.provoking
    }

    /// Returns whether the pipeline has custom sample locations. A depth attachment must then be
    /// created with `SAMPLE_LOCATIONS_COMPATIBLE_DEPTH_EXT`.
    pub fn has_sample_locations(&self) -> bool {
        !self.state.extended().sample_locations.points.is_empty()
    }

    /// Returns whether a colour attachment has an advanced blend operation. Unless the device's are
    /// coherent, draws that overlap then need a barrier between them.
    pub fn has_advanced_blend(&self) -> bool {
        self.state.output.has_advanced_blend()
    }

    /// Returns whether the pipeline remaps attachment locations or input attachment indices. The
    /// mapping must then be [recorded](crate::Pipeline::map_attachments) too.
    pub fn maps_attachments(&self) -> bool {
        self.state.extended().local_read != LocalRead::PLAIN
    }

    /// Returns the dynamic states that must be set before drawing, viewport and scissor included.
    /// For shader objects, they are those that [binding](crate::Pipeline::bind) does not set.
    #[doc(alias = "pDynamicStates")]
    pub fn dynamic_states(&self) -> &[vk::DynamicState] {
        &self.state.dynamic.states
    }
}

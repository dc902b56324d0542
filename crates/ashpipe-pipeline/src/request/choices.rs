//! The choices about what is made of a plan, beyond its shaders, layout and state.

use ash::vk::{
    PipelineRobustnessBufferBehaviorEXT as Buffers, PipelineRobustnessImageBehaviorEXT as Images,
};

/// Whether [shader objects](crate::PipelineBuilder::shader_objects) are linked or separate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ShaderObjects {
    /// The stages are created together, with `LINK_STAGE`, so that the driver can optimize across
    /// them. They are only used together.
    #[doc(alias = "VK_SHADER_CREATE_LINK_STAGE_BIT_EXT")]
    Linked,
    /// Each stage is created by itself. It is compiled once for all the builders that give it the
    /// same constants and the same layout, such as a
    /// [family layout](crate::Context::family_layout).
    Separate,
}

/// What a pipeline does when it reads or writes out of bounds: the fields of
/// `VkPipelineRobustnessCreateInfo`.
///
/// By default each is `DEVICE_DEFAULT`, so the device's features decide.
///
/// # Examples
///
/// ```
/// use ashpipe_pipeline::vk::PipelineRobustnessBufferBehaviorEXT as Buffers;
/// use ashpipe_pipeline::{PipelineBuilder, Robustness};
///
/// fn check_only_storage_buffers(builder: PipelineBuilder) -> PipelineBuilder {
///     builder.robustness(Robustness::DISABLED.storage_buffers(Buffers::ROBUST_BUFFER_ACCESS))
/// }
/// ```
#[doc(alias = "VkPipelineRobustnessCreateInfoEXT")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct Robustness {
    pub(crate) storage_buffers: Buffers,
    pub(crate) uniform_buffers: Buffers,
    pub(crate) vertex_inputs: Buffers,
    pub(crate) images: Images,
}

impl Robustness {
    /// No access is bounds-checked, whatever the device's features say.
    pub const DISABLED: Self = Self {
        storage_buffers: Buffers::DISABLED,
        uniform_buffers: Buffers::DISABLED,
        vertex_inputs: Buffers::DISABLED,
        images: Images::DISABLED,
    };

    /// Creates a robustness with `DEVICE_DEFAULT` in every field.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets `storageBuffers`, which covers storage texel buffers too. The default is
    /// `DEVICE_DEFAULT`.
    #[doc(alias = "storageBuffers")]
    pub const fn storage_buffers(self, storage_buffers: Buffers) -> Self {
        Self { storage_buffers, ..self }
    }

    /// Sets `uniformBuffers`, which covers uniform texel buffers too. The default is
    /// `DEVICE_DEFAULT`.
    #[doc(alias = "uniformBuffers")]
    pub const fn uniform_buffers(self, uniform_buffers: Buffers) -> Self {
        Self { uniform_buffers, ..self }
    }

    /// Sets `vertexInputs`, which covers vertex attributes. The default is `DEVICE_DEFAULT`.
    #[doc(alias = "vertexInputs")]
    pub const fn vertex_inputs(self, vertex_inputs: Buffers) -> Self {
        Self { vertex_inputs, ..self }
    }

    /// Sets `images`, which covers image accesses. The default is `DEVICE_DEFAULT`.
    pub const fn images(self, images: Images) -> Self {
        Self { images, ..self }
    }
}

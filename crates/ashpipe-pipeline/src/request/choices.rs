//! The choices about what is made of a plan, beyond its shaders, layout and state.

use ash::vk::{
    PipelineRobustnessBufferBehaviorEXT as Buffers, PipelineRobustnessImageBehaviorEXT as Images,
};

/// How [shader objects](crate::PipelineBuilder::shader_objects) are created.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ShaderObjects {
    /// Together, so that the driver can optimize across stages. They are only used together.
    Linked,
    /// Each by itself. A stage is compiled once for all the builders that give it the same
    /// constants and the same layout, such as a [family's](crate::Context::family_layout).
    Separate,
}

/// What a pipeline does when it reads or writes out of bounds: the fields of
/// `VkPipelineRobustnessCreateInfo`. By default each is as the device's features say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct Robustness {
    pub(crate) storage_buffers: Buffers,
    pub(crate) uniform_buffers: Buffers,
    pub(crate) vertex_inputs: Buffers,
    pub(crate) images: Images,
}

impl Robustness {
    /// Nothing is checked, whatever the device's features say.
    pub const DISABLED: Self = Self {
        storage_buffers: Buffers::DISABLED,
        uniform_buffers: Buffers::DISABLED,
        vertex_inputs: Buffers::DISABLED,
        images: Images::DISABLED,
    };

    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets `storageBuffers`, which covers storage texel buffers too.
    pub const fn storage_buffers(self, storage_buffers: Buffers) -> Self {
        Self { storage_buffers, ..self }
    }

    /// Sets `uniformBuffers`, which covers uniform texel buffers too.
    pub const fn uniform_buffers(self, uniform_buffers: Buffers) -> Self {
        Self { uniform_buffers, ..self }
    }

    /// Sets `vertexInputs`.
    pub const fn vertex_inputs(self, vertex_inputs: Buffers) -> Self {
        Self { vertex_inputs, ..self }
    }

    /// Sets `images`.
    pub const fn images(self, images: Images) -> Self {
        Self { images, ..self }
    }
}

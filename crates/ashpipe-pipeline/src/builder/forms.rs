//! The builder's methods for what is made, and for how it is created.

use ash::vk;
use ashpipe_layout::DescriptorModel;

use super::PipelineBuilder;
use crate::request::{Robustness, ShaderObjects};
use crate::state::{Next, StateBlock};

/// The form of the result. Each has the same checks, cache and errors.
impl PipelineBuilder<'_> {
    /// Makes `VkShaderEXT`s in place of a `VkPipeline`; [`Pipeline::bind`](crate::Pipeline::bind)
    /// binds them and sets their state. Builders that differ only in state share their shaders.
    ///
    /// They cannot have ray-tracing stages, a render pass, multiview, sample shading or their own
    /// robustness.
    pub fn shader_objects(mut self, linking: ShaderObjects) -> Self {
        self.options().shader_objects = Some(linking);
        self
    }

    /// Says where descriptors are kept. By default that is in sets, unless a shader indexes the
    /// heaps itself or a given layout is for another model.
    pub fn descriptors(mut self, model: DescriptorModel) -> Self {
        self.options().descriptors = Some(model);
        self
    }

    /// Compiles each group of a ray-tracing pipeline as a cached library, and links those. A
    /// pipeline with one more material then compiles only that.
    ///
    /// A library is shared among pipelines that have the same layout, recursion depth and
    /// [size of payload](Self::ray_payload_size), so give them a [family's](crate::Context::family_layout).
    pub fn ray_libraries(mut self, enabled: bool) -> Self {
        self.options().has_ray_libraries = enabled;
        self
    }

    /// With [`ray_libraries`](Self::ray_libraries), leaves room for payloads and callable data of
    /// this many bytes, for shaders that are still to come. By default it is the largest so far.
    pub fn ray_payload_size(mut self, bytes: u32) -> Self {
        self.options().least_ray_payload = bytes;
        self
    }

    /// Sets what happens out of bounds in this pipeline, in place of what the device's features say.
    pub fn robustness(mut self, robustness: Robustness) -> Self {
        self.options().robustness = robustness;
        self
    }

    /// Has the driver keep the figures for [`Pipeline::executables`](crate::Pipeline::executables),
    /// if it has `pipelineExecutableInfo` enabled. Vulkan has none for shader objects.
    pub fn statistics(mut self, enabled: bool) -> Self {
        self.options().wants_statistics = enabled;
        self
    }

    /// Adds create flags, of 64 bits. Each is checked against the pipeline and the device.
    ///
    /// A flag is refused if it follows from another setting, as those of libraries and descriptor
    /// buffers do, or if it has rules that cannot be checked. For those, see [`flags`](Self::flags).
    pub fn create_flags(mut self, flags: vk::PipelineCreateFlags2KHR) -> Self {
        self.options().checked_flags |= flags;
        self
    }
}

/// The ways out, for what has no safe setter.
///
/// A chain cannot be compared, so a pipeline with any is cached only if each has an `identity`, and
/// is never recorded. ashpipe reads the types of its structs: it leaves out the checks that one
/// bears on, and refuses one that a setter calls for too.
impl<'a> PipelineBuilder<'a> {
    /// Adds create flags, unchecked.
    ///
    /// # Safety
    ///
    /// They are valid for this pipeline and device, and leave it one that can be bound.
    pub unsafe fn flags(mut self, flags: vk::PipelineCreateFlags) -> Self {
        self.options().flags |= flags;
        self
    }

    /// Appends a chain to the `pNext` of the pipeline's create info.
    ///
    /// # Safety
    ///
    /// The chain is valid for this pipeline and device, as is any state from an extension that is
    /// given with it. Any thread may read it until every build from this builder has ended, in the
    /// background too. Chains with the same identity have the same contents.
    pub unsafe fn next(
        mut self,
        chain: &'a impl vk::TaggedStructure,
        identity: Option<u64>,
    ) -> Self {
        // SAFETY: the caller's promise.
        self.handles().foreign.chains.pipeline = Some(unsafe { Next::new(chain, identity) });
        self
    }

    /// Appends a chain to the `pNext` of one block of graphics state.
    ///
    /// # Safety
    ///
    /// As for [`next`](Self::next).
    pub unsafe fn state_next(
        mut self,
        block: StateBlock,
        chain: &'a impl vk::TaggedStructure,
        identity: Option<u64>,
    ) -> Self {
        // SAFETY: the caller's promise.
        self.handles().foreign.chains.set(block, unsafe { Next::new(chain, identity) });
        self
    }

    /// Appends a chain to the `pNext` of each stage, or shader object, of the module that was added
    /// last. Mappings to descriptor heaps in it take the place of the derived ones.
    ///
    /// # Safety
    ///
    /// As for [`next`](Self::next).
    pub unsafe fn stage_next(
        mut self,
        chain: &'a impl vk::TaggedStructure,
        identity: Option<u64>,
    ) -> Self {
        // SAFETY: the caller's promise.
        self.last_module().next = Some(unsafe { Next::new(chain, identity) });
        self
    }
}

//! The builder's methods for what is made, and for how it is created.

use ash::vk;
use ashpipe_layout::DescriptorModel;

use super::PipelineBuilder;
use crate::request::{Robustness, ShaderObjects};
use crate::state::{Next, StateBlock};

/// What is created, and with which flags. Every form has the same checks, cache and errors.
impl PipelineBuilder<'_> {
    /// Makes the build create shader objects (`VkShaderEXT`) in place of the default `VkPipeline`.
    ///
    /// [`Pipeline::bind`](crate::Pipeline::bind) binds them and sets their state. Builders that
    /// differ only in state share their shader objects.
    ///
    /// Shader objects cannot have ray-tracing stages, a render pass, multiview, sample shading,
    /// their own robustness, unchecked [`flags`](Self::flags), or a `pNext` chain other than a
    /// stage's.
    #[doc(alias = "vkCreateShadersEXT", alias = "VkShaderEXT")]
    pub fn shader_objects(mut self, linking: ShaderObjects) -> Self {
        self.options().shader_objects = Some(linking);
        self
    }

    /// Sets whether descriptors are kept in sets, descriptor buffers or descriptor heaps, with the
    /// create flags that follow from that.
    ///
    /// The default is sets, unless a shader indexes the heaps itself or a given layout is for
    /// another model.
    #[doc(alias = "VK_EXT_descriptor_buffer", alias = "VK_EXT_descriptor_heap")]
    pub fn descriptors(mut self, model: DescriptorModel) -> Self {
        self.options().descriptors = Some(model);
        self
    }

    /// Sets whether each shader group of a ray-tracing pipeline is compiled as a cached library,
    /// and linked through `pLibraryInfo`. Off by default.
    ///
    /// A pipeline with one more material then compiles only that group. A library is shared among
    /// pipelines that have the same layout, recursion depth and
    /// [payload size](Self::ray_payload_size), so give them a
    /// [family layout](crate::Context::family_layout).
    #[doc(alias = "pLibraryInfo", alias = "VK_KHR_pipeline_library")]
    pub fn ray_libraries(mut self, enabled: bool) -> Self {
        self.options().has_ray_libraries = enabled;
        self
    }

    /// Sets the least `maxPipelineRayPayloadSize` of [`ray_libraries`](Self::ray_libraries), in
    /// bytes, to leave room for the payloads and callable data of shaders that are still to come.
    ///
    /// The default is the largest size among this pipeline's shaders.
    #[doc(alias = "maxPipelineRayPayloadSize")]
    pub fn ray_payload_size(mut self, bytes: u32) -> Self {
        self.options().least_ray_payload = bytes;
        self
    }

    /// Sets `VkPipelineRobustnessCreateInfo`: what out-of-bounds accesses do in this pipeline. By
    /// default the device's features decide.
    #[doc(alias = "VkPipelineRobustnessCreateInfoEXT")]
    pub fn robustness(mut self, robustness: Robustness) -> Self {
        self.options().robustness = robustness;
        self
    }

    /// Sets the `CAPTURE_STATISTICS` flag, so that the driver keeps the statistics for
    /// [`Pipeline::executables`](crate::Pipeline::executables). Off by default.
    ///
    /// It has no effect unless `pipelineExecutableInfo` is enabled. Vulkan has no statistics for
    /// shader objects.
    #[doc(alias = "VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR")]
    pub fn statistics(mut self, enabled: bool) -> Self {
        self.options().wants_statistics = enabled;
        self
    }

    /// Adds to the pipeline's create `flags`, which may use all 64 bits. By default it has only
    /// those that follow from other settings.
    ///
    /// The build checks each flag against the pipeline and the device. It refuses one that follows
    /// from another setting, as those of libraries and descriptor buffers do, or that has rules
    /// which cannot be checked. For those, see [`flags`](Self::flags).
    #[doc(alias = "VkPipelineCreateFlags2KHR")]
    pub fn create_flags(mut self, flags: vk::PipelineCreateFlags2KHR) -> Self {
        self.options().checked_flags |= flags;
        self
    }
}

/// Raw flags and `pNext` chains, for what has no safe setter.
///
/// A chain cannot be compared, so a pipeline with chains is cached only if each has an `identity`:
/// a number of yours that stands for its contents. Such a pipeline is never saved in a recording.
/// ashpipe reads the `sType` of each struct in a chain. It skips the checks that the struct bears
/// on, and refuses a struct that a setter would add too.
impl<'a> PipelineBuilder<'a> {
    /// Adds to the pipeline's create `flags` without checking them. By default none are added.
    /// Prefer [`create_flags`](Self::create_flags), which is safe.
    ///
    /// # Safety
    ///
    /// The flags are valid for this pipeline and device, and the pipeline that they make can be
    /// bound.
    #[doc(alias = "VkPipelineCreateFlags")]
    pub unsafe fn flags(mut self, flags: vk::PipelineCreateFlags) -> Self {
        self.options().flags |= flags;
        self
    }

    /// Appends a chain to the `pNext` of the pipeline's create info. By default there is none, and
    /// a second call replaces the first.
    ///
    /// `identity` stands for the chain's contents in the cache. With `None`, each build creates a
    /// new pipeline.
    ///
    /// # Safety
    ///
    /// The chain is valid for this pipeline and device, as is any state from an extension that is
    /// given with it. Any thread may read it until every build from this builder has ended, in the
    /// background too. Chains with the same identity have the same contents.
    #[doc(alias = "pNext")]
    pub unsafe fn next(
        mut self,
        chain: &'a impl vk::TaggedStructure,
        identity: Option<u64>,
    ) -> Self {
        // SAFETY: the caller's promise.
        self.handles().foreign.chains.pipeline = Some(unsafe { Next::new(chain, identity) });
        self
    }

    /// Appends a chain to the `pNext` of one `VkPipeline*StateCreateInfo`. By default there is
    /// none, and a second call for the same `block` replaces the first.
    ///
    /// # Safety
    ///
    /// As for [`next`](Self::next).
    #[doc(alias = "pNext")]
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
    /// last. By default there is none, and a second call replaces the first.
    ///
    /// Descriptor heap mappings in the chain take the place of the derived ones.
    ///
    /// # Safety
    ///
    /// As for [`next`](Self::next).
    #[doc(alias = "pNext")]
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

//! The caller's `pNext` chains, of which only the types of their structs are read.

use std::ffi::c_void;
use std::hash::{Hash, Hasher};

use ash::vk;

/// A struct of graphics state that can be given a `pNext` chain with
/// [`state_next`](crate::PipelineBuilder::state_next).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum StateBlock {
    /// The `VkPipelineVertexInputStateCreateInfo` in `pVertexInputState`.
    VertexInput,
    /// The `VkPipelineInputAssemblyStateCreateInfo` in `pInputAssemblyState`.
    InputAssembly,
    /// The `VkPipelineTessellationStateCreateInfo` in `pTessellationState`.
    Tessellation,
    /// The `VkPipelineViewportStateCreateInfo` in `pViewportState`.
    Viewport,
    /// The `VkPipelineRasterizationStateCreateInfo` in `pRasterizationState`.
    Rasterization,
    /// The `VkPipelineMultisampleStateCreateInfo` in `pMultisampleState`.
    Multisample,
    /// The `VkPipelineDepthStencilStateCreateInfo` in `pDepthStencilState`.
    DepthStencil,
    /// The `VkPipelineColorBlendStateCreateInfo` in `pColorBlendState`.
    ColorBlend,
}

const BLOCKS: usize = StateBlock::ColorBlend as usize + 1;

/// One chain of the caller's. It is hashed by its identity, as the heap reuses addresses.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Next {
    head: *const c_void,
    /// The caller's stand-in for its contents. Without one, the pipeline cannot be cached.
    pub(crate) identity: Option<u64>,
}

// SAFETY: the chain is only read, and whoever gave it promised that any thread may do so.
unsafe impl Send for Next {}
// SAFETY: as above.
unsafe impl Sync for Next {}

impl Hash for Next {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity.hash(state);
    }
}

impl Next {
    /// # Safety
    ///
    /// `head` starts a valid chain, which any thread may read until the last build of the request
    /// has ended. A plan is not asked about it after that.
    pub(crate) unsafe fn new(head: &impl vk::TaggedStructure, identity: Option<u64>) -> Self {
        Self { head: std::ptr::from_ref(head).cast(), identity }
    }

    /// What to put in a `pNext`.
    pub(crate) fn pointer(next: Option<Self>) -> *const c_void {
        match next {
            Some(next) => next.head,
            None => std::ptr::null(),
        }
    }

    fn find(self, wanted: vk::StructureType) -> Option<*const c_void> {
        let mut next = self.head;
        // SAFETY: that was promised to `new`, and every struct in a chain starts with this header.
        while let Some(header) = unsafe { next.cast::<vk::BaseInStructure>().as_ref() } {
            if header.s_type == wanted {
                return Some(next);
            }
            next = header.p_next.cast();
        }
        None
    }

    pub(crate) fn holds(self, wanted: vk::StructureType) -> bool {
        self.find(wanted).is_some()
    }
}

/// The chains of the pipeline's create info, and of its blocks of state.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub(crate) struct Chains {
    pub(crate) pipeline: Option<Next>,
    blocks: [Option<Next>; BLOCKS],
}

impl Chains {
    pub(crate) const NONE: Self = Self { pipeline: None, blocks: [None; BLOCKS] };

    pub(crate) fn of(&self, block: StateBlock) -> Option<Next> {
        self.blocks[block as usize]
    }

    pub(crate) fn set(&mut self, block: StateBlock, next: Next) {
        self.blocks[block as usize] = Some(next);
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Next> {
        self.pipeline.iter().chain(self.blocks.iter().flatten())
    }

    /// Whether the chain of the pipeline's own create info holds a struct of this type.
    pub(crate) fn pipeline_holds(&self, wanted: vk::StructureType) -> bool {
        self.pipeline.is_some_and(|next| next.holds(wanted))
    }

    pub(super) fn block_holds(&self, block: StateBlock, wanted: vk::StructureType) -> bool {
        self.of(block).is_some_and(|next| next.holds(wanted))
    }

    /// The 64-bit flags in the pipeline's chain. Vulkan then ignores any others.
    pub(crate) fn flags(&self) -> Option<vk::PipelineCreateFlags2KHR> {
        let found =
            self.pipeline?.find(vk::StructureType::PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR)?;
        // SAFETY: its `sType` says which struct it is.
        Some(unsafe { &*found.cast::<vk::PipelineCreateFlags2CreateInfoKHR>() }.flags)
    }
}

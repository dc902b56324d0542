//! What `--as` chooses.

use ashpipe::{DescriptorModel, Feature, PipelineBuilder, ShaderObjects};

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub(crate) enum Form {
    /// A pipeline with descriptor sets, or with heaps if a shader indexes those itself
    #[default]
    Pipeline,
    /// Linked shader objects
    ShaderObjects,
    /// A pipeline with descriptor buffers
    DescriptorBuffer,
    /// A pipeline with descriptor heaps
    DescriptorHeap,
}

impl Form {
    pub(crate) fn apply(self, builder: PipelineBuilder<'_>) -> PipelineBuilder<'_> {
        match self {
            Self::Pipeline => builder,
            Self::ShaderObjects => builder.shader_objects(ShaderObjects::Linked),
            Self::DescriptorBuffer => builder.descriptors(DescriptorModel::Buffer),
            Self::DescriptorHeap => builder.descriptors(DescriptorModel::Heap),
        }
    }

    pub(crate) fn feature(self) -> Option<Feature> {
        match self {
            Self::Pipeline => None,
            Self::ShaderObjects => Some(Feature::SHADER_OBJECT),
            Self::DescriptorBuffer => Some(Feature::DESCRIPTOR_BUFFER),
            Self::DescriptorHeap => Some(Feature::DESCRIPTOR_HEAP),
        }
    }
}

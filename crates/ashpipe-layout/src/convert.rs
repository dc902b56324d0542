//! Reflection's enumerations as Vulkan's.

use ash::vk::{self, DescriptorType as Type, ShaderStageFlags as Flags};
use ashpipe_reflect::{DescriptorKind as Kind, Stage};

/// In the order of their bits, which is how Vulkan lists them.
const STAGES: [(Stage, Flags); 14] = [
    (Stage::Vertex, Flags::VERTEX),
    (Stage::TessControl, Flags::TESSELLATION_CONTROL),
    (Stage::TessEval, Flags::TESSELLATION_EVALUATION),
    (Stage::Geometry, Flags::GEOMETRY),
    (Stage::Fragment, Flags::FRAGMENT),
    (Stage::Compute, Flags::COMPUTE),
    (Stage::Task, Flags::TASK_EXT),
    (Stage::Mesh, Flags::MESH_EXT),
    (Stage::RayGen, Flags::RAYGEN_KHR),
    (Stage::Intersection, Flags::INTERSECTION_KHR),
    (Stage::AnyHit, Flags::ANY_HIT_KHR),
    (Stage::ClosestHit, Flags::CLOSEST_HIT_KHR),
    (Stage::Miss, Flags::MISS_KHR),
    (Stage::Callable, Flags::CALLABLE_KHR),
];

/// Where two types serve one kind, the plain one comes first.
const KINDS: [(Kind, Type); 13] = [
    (Kind::Sampler, Type::SAMPLER),
    (Kind::CombinedImageSampler, Type::COMBINED_IMAGE_SAMPLER),
    (Kind::SampledImage, Type::SAMPLED_IMAGE),
    (Kind::StorageImage, Type::STORAGE_IMAGE),
    (Kind::UniformTexelBuffer, Type::UNIFORM_TEXEL_BUFFER),
    (Kind::StorageTexelBuffer, Type::STORAGE_TEXEL_BUFFER),
    (Kind::UniformBuffer, Type::UNIFORM_BUFFER),
    (Kind::StorageBuffer, Type::STORAGE_BUFFER),
    (Kind::InputAttachment, Type::INPUT_ATTACHMENT),
    (Kind::AccelerationStructure, Type::ACCELERATION_STRUCTURE_KHR),
    (Kind::UniformBuffer, Type::UNIFORM_BUFFER_DYNAMIC),
    (Kind::StorageBuffer, Type::STORAGE_BUFFER_DYNAMIC),
    (Kind::UniformBuffer, Type::INLINE_UNIFORM_BLOCK),
];

/// Vulkan's flag for a stage.
pub fn stage_flag(stage: Stage) -> vk::ShaderStageFlags {
    STAGES.iter().find(|row| row.0 == stage).map_or(Flags::empty(), |row| row.1)
}

/// The stages in `flags`.
pub fn stages_in(flags: vk::ShaderStageFlags) -> impl Iterator<Item = Stage> + Clone {
    STAGES.iter().filter(move |row| flags.contains(row.1)).map(|row| row.0)
}

pub(crate) fn stage_list(flags: Flags) -> String {
    stages_in(flags).map(Stage::name).collect::<Vec<_>>().join(" + ")
}

pub(crate) fn descriptor_type(kind: Kind) -> Option<Type> {
    KINDS.iter().find(|row| row.0 == kind).map(|row| row.1)
}

pub(crate) fn descriptor_kind(ty: Type) -> Kind {
    KINDS.iter().find(|row| row.1 == ty).map_or(Kind::Other, |row| row.0)
}

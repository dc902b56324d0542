//! Reflection's enumerations as Vulkan's.

use ash::vk::{self, DescriptorType as Type, ShaderStageFlags as Flags};
use ashpipe_reflect::{DescriptorKind as Kind, Stage};

/// [`stages_in`] gives stages in this order, so messages list them in it too.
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

/// `VK_DESCRIPTOR_TYPE_TENSOR_ARM`, which ash lacks.
const TENSOR: Type = Type::from_raw(1_000_460_000);

/// Where several types serve one kind, the plain one comes first, for [`descriptor_type`] to find.
const KINDS: [(Kind, Type); 15] = [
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
    (Kind::Tensor, TENSOR),
    (Kind::Mutable, Type::MUTABLE_EXT),
    (Kind::UniformBuffer, Type::UNIFORM_BUFFER_DYNAMIC),
    (Kind::StorageBuffer, Type::STORAGE_BUFFER_DYNAMIC),
    (Kind::UniformBuffer, Type::INLINE_UNIFORM_BLOCK),
];

/// Returns the `VkShaderStageFlagBits` of a stage.
pub fn stage_flag(stage: Stage) -> vk::ShaderStageFlags {
    for &(known, flag) in &STAGES {
        if known == stage {
            return flag;
        }
    }
    Flags::empty()
}

/// Returns the stages whose bits are set in `flags`.
pub fn stages_in(flags: vk::ShaderStageFlags) -> impl Iterator<Item = Stage> + Clone {
    STAGES.iter().filter(move |&&(_, flag)| flags.contains(flag)).map(|&(stage, _)| stage)
}

/// Whether `flags` has only stages that we know, or is Vulkan's word for all that there may be.
pub(crate) fn are_known_stages(flags: Flags) -> bool {
    let mut unknown = flags;
    for (_, flag) in STAGES {
        unknown &= !flag;
    }
    unknown.is_empty() || flags == Flags::ALL
}

/// The stages in `flags` for a message, such as `vertex + fragment`.
pub(crate) fn stage_list(flags: Flags) -> String {
    stages_in(flags).map(Stage::name).collect::<Vec<_>>().join(" + ")
}

/// The plain type for `kind`: neither dynamic nor inline. `None` for [`Kind::Other`].
pub(crate) fn descriptor_type(kind: Kind) -> Option<Type> {
    for &(known, ty) in &KINDS {
        if known == kind {
            return Some(ty);
        }
    }
    None
}

/// The kind that a shader declares for a descriptor of type `ty`.
pub(crate) fn descriptor_kind(ty: Type) -> Kind {
    for &(kind, known) in &KINDS {
        if known == ty {
            return kind;
        }
    }
    Kind::Other
}

//! SPIR-V's enumerations. The open-ended ones are numbers with names, so that a value newer than
//! our grammar is still carried through.

use std::fmt;

use rspirv::spirv;

macro_rules! open_enum {
    ($(#[$doc:meta])* $name:ident { $($constant:ident = $variant:ident),* $(,)? }) => {
        $(#[$doc])*
        ///
        /// It displays as its name in the SPIR-V grammar, or as its number if it is newer.
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);

        impl $name {
            $(
                #[doc = concat!("SPIR-V's `", stringify!($variant), "`.")]
                pub const $constant: Self = Self(spirv::$name::$variant as u32);
            )*

            /// Creates the value that has this number in SPIR-V, whether or not ashpipe knows it.
            pub const fn from_raw(raw: u32) -> Self {
                Self(raw)
            }

            /// Returns the value's number in SPIR-V.
            pub const fn as_raw(self) -> u32 {
                self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match spirv::$name::from_u32(self.0) {
                    Some(known) => write!(f, "{known:?}"),
                    None => write!(f, "{}", self.0),
                }
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }
    };
}

open_enum! {
    /// A SPIR-V capability that a module declares.
    Capability {
        SHADER = Shader,
        LINKAGE = Linkage,
        GEOMETRY_POINT_SIZE = GeometryPointSize,
        TESSELLATION_POINT_SIZE = TessellationPointSize,
        INTERPOLATION_FUNCTION = InterpolationFunction,
        GROUP_NON_UNIFORM = GroupNonUniform,
        MESH_SHADING_NV = MeshShadingNV,
        INPUT_ATTACHMENT = InputAttachment,
        DESCRIPTOR_HEAP = DescriptorHeapEXT,
        COOPERATIVE_VECTOR_NV = CooperativeVectorNV,
    }
}

open_enum! {
    /// A SPIR-V `BuiltIn`: the meaning of a built-in variable.
    BuiltIn {
        POSITION = Position,
        POINT_SIZE = PointSize,
        CLIP_DISTANCE = ClipDistance,
        CULL_DISTANCE = CullDistance,
        PRIMITIVE_ID = PrimitiveId,
        LAYER = Layer,
        VIEWPORT_INDEX = ViewportIndex,
        FRAG_COORD = FragCoord,
        FRAG_DEPTH = FragDepth,
        SAMPLE_MASK = SampleMask,
        VERTEX_INDEX = VertexIndex,
        INSTANCE_INDEX = InstanceIndex,
        WORKGROUP_SIZE = WorkgroupSize,
        GLOBAL_INVOCATION_ID = GlobalInvocationId,
        SAMPLE_ID = SampleId,
        SAMPLE_POSITION = SamplePosition,
        DRAW_INDEX = DrawIndex,
        PRIMITIVE_SHADING_RATE = PrimitiveShadingRateKHR,
        FULLY_COVERED = FullyCoveredEXT,
        SAMPLER_HEAP = SamplerHeapEXT,
        RESOURCE_HEAP = ResourceHeapEXT,
    }
}

open_enum! {
    /// A SPIR-V storage class: the memory that a variable lives in, or that a pointer points into.
    StorageClass {
        UNIFORM_CONSTANT = UniformConstant,
        INPUT = Input,
        UNIFORM = Uniform,
        OUTPUT = Output,
        WORKGROUP = Workgroup,
        PRIVATE = Private,
        PUSH_CONSTANT = PushConstant,
        IMAGE = Image,
        STORAGE_BUFFER = StorageBuffer,
        SHADER_RECORD_BUFFER = ShaderRecordBufferKHR,
        PHYSICAL_STORAGE_BUFFER = PhysicalStorageBuffer,
        TASK_PAYLOAD = TaskPayloadWorkgroupEXT,
        RAY_PAYLOAD = RayPayloadKHR,
        INCOMING_RAY_PAYLOAD = IncomingRayPayloadKHR,
        CALLABLE_DATA = CallableDataKHR,
        INCOMING_CALLABLE_DATA = IncomingCallableDataKHR,
    }
}

open_enum! {
    /// The texel format that a shader declares for an image.
    ImageFormat { RGBA8 = Rgba8, RGBA32F = Rgba32f, R32F = R32f, R32UI = R32ui, R64UI = R64ui }
}

impl ImageFormat {
    /// Returns the number of components in a texel, or 0 if the format is `Unknown` or newer than
    /// ashpipe.
    pub fn components(self) -> u32 {
        use spirv::ImageFormat::*;
        match spirv::ImageFormat::from_u32(self.0) {
            None | Some(Unknown) => 0,
            Some(R32f | R16f | R16 | R8 | R16Snorm | R8Snorm | R32i | R16i | R8i) => 1,
            Some(R32ui | R16ui | R8ui | R64ui | R64i) => 1,
            Some(Rg32f | Rg16f | Rg16 | Rg8 | Rg16Snorm | Rg8Snorm | Rg32i | Rg16i | Rg8i) => 2,
            Some(Rg32ui | Rg16ui | Rg8ui) => 2,
            Some(R11fG11fB10f) => 3,
            Some(_) => 4,
        }
    }
}

/// A shader stage. Stages sort in the order in which they run.
#[doc(alias = "VkShaderStageFlagBits")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "__serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Stage {
    /// The vertex stage.
    Vertex,
    /// The tessellation control stage, which is HLSL's hull shader.
    TessControl,
    /// The tessellation evaluation stage, which is HLSL's domain shader.
    TessEval,
    /// The geometry stage.
    Geometry,
    /// The task stage, from either `TaskEXT` or `TaskNV`.
    Task,
    /// The mesh stage, from either `MeshEXT` or `MeshNV`.
    Mesh,
    /// The fragment stage.
    Fragment,
    /// The compute stage.
    Compute,
    /// The ray generation stage of a ray-tracing pipeline.
    RayGen,
    /// The intersection stage of a ray-tracing pipeline.
    Intersection,
    /// The any-hit stage of a ray-tracing pipeline.
    AnyHit,
    /// The closest-hit stage of a ray-tracing pipeline.
    ClosestHit,
    /// The miss stage of a ray-tracing pipeline.
    Miss,
    /// The callable stage of a ray-tracing pipeline.
    Callable,
}

impl Stage {
    pub(crate) fn from_model(model: spirv::ExecutionModel) -> Option<Self> {
        use spirv::ExecutionModel as Model;
        Some(match model {
            Model::Vertex => Self::Vertex,
            Model::TessellationControl => Self::TessControl,
            Model::TessellationEvaluation => Self::TessEval,
            Model::Geometry => Self::Geometry,
            Model::Fragment => Self::Fragment,
            Model::GLCompute => Self::Compute,
            Model::TaskNV | Model::TaskEXT => Self::Task,
            Model::MeshNV | Model::MeshEXT => Self::Mesh,
            Model::RayGenerationKHR => Self::RayGen,
            Model::IntersectionKHR => Self::Intersection,
            Model::AnyHitKHR => Self::AnyHit,
            Model::ClosestHitKHR => Self::ClosestHit,
            Model::MissKHR => Self::Miss,
            Model::CallableKHR => Self::Callable,
            Model::Kernel => return None,
        })
    }

    /// Returns the stage's name in snake case, such as `tess_control`. The stage displays as this
    /// too.
    pub fn name(self) -> &'static str {
        match self {
            Self::Vertex => "vertex",
            Self::TessControl => "tess_control",
            Self::TessEval => "tess_eval",
            Self::Geometry => "geometry",
            Self::Task => "task",
            Self::Mesh => "mesh",
            Self::Fragment => "fragment",
            Self::Compute => "compute",
            Self::RayGen => "raygen",
            Self::Intersection => "intersection",
            Self::AnyHit => "any_hit",
            Self::ClosestHit => "closest_hit",
            Self::Miss => "miss",
            Self::Callable => "callable",
        }
    }

    /// Returns whether the stage runs in workgroups, as the compute, task and mesh stages do.
    #[inline]
    pub fn has_workgroups(self) -> bool {
        matches!(self, Self::Compute | Self::Task | Self::Mesh)
    }

    /// Returns whether the stage belongs in a ray-tracing pipeline.
    #[inline]
    pub fn is_ray_tracing(self) -> bool {
        (Self::RayGen..=Self::Callable).contains(&self)
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A part of a module that is newer than ashpipe's SPIR-V grammar, and that reflection skipped.
/// Each variant holds its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Unrecognized {
    /// An instruction. A resource that it refers to counts as read and, if it is writable, as
    /// written.
    Opcode(u32),
    /// A capability. It is still listed in [`Module::capabilities`](crate::Module::capabilities).
    Capability(u32),
    /// A decoration.
    Decoration(u32),
    /// An execution model. Its entry point is left out.
    ExecutionModel(u32),
    /// An execution mode.
    ExecutionMode(u32),
}

impl fmt::Display for Unrecognized {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Opcode(number) => write!(f, "opcode {number}"),
            Self::Capability(number) => write!(f, "capability {number}"),
            Self::Decoration(number) => write!(f, "decoration {number}"),
            Self::ExecutionModel(number) => write!(f, "execution model {number}"),
            Self::ExecutionMode(number) => write!(f, "execution mode {number}"),
        }
    }
}

impl StorageClass {
    /// Whether it is for what a ray or a call carries from one shader to another.
    pub(crate) fn is_ray_payload(self) -> bool {
        matches!(
            self,
            Self::RAY_PAYLOAD
                | Self::INCOMING_RAY_PAYLOAD
                | Self::CALLABLE_DATA
                | Self::INCOMING_CALLABLE_DATA
        )
    }
}

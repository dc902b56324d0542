//! What an entry point needs of a device beyond its module. Five-digit numbers are the ends of valid
//! usage ids.

use ash::nv;
use ash::vk::ShaderFloatControlsIndependence as Independence;
use ashpipe_reflect::{
    Binding, BuiltIn, Capability, DescriptorKind, EntryPoint, ExecutionModes, FloatMode,
    InstructionGroup, Primitive, Stage,
};

use crate::profile::{Enable, Feature as F, Property, Requirement, Requirements};

/// The instructions that a device allows in only some stages, and the property that lists those.
const STAGE_LISTS: [(InstructionGroup, &str, &str); 3] = [
    (
        InstructionGroup::CooperativeMatrix,
        "cooperativeMatrixSupportedStages",
        "cooperative matrices",
    ),
    (
        InstructionGroup::CooperativeVector,
        "cooperativeVectorSupportedStages",
        "cooperative vectors",
    ),
    (InstructionGroup::Tensor, "shaderTensorSupportedStages", "tensors"),
];

impl Requirements {
    pub(crate) fn add_entry_point(&mut self, entry: EntryPoint<'_>) {
        let stage = entry.stage();
        let modes = entry.modes();
        self.add_stage(entry);
        self.add_modes(stage, &modes);
        self.add_built_ins(entry, &modes);
        if entry.executes(InstructionGroup::Subgroup) || modes.subgroup_uniform_control_flow {
            self.add_subgroup_stage(stage, entry.executes(InstructionGroup::Quad));
        }
        for (group, name, reason) in STAGE_LISTS {
            // Each list has to hold the compute stage.
            if stage != Stage::Compute && entry.executes(group) {
                self.need_property(Property::NamedStages { name, stage }, reason);
            }
        }
        if entry.executes(InstructionGroup::Motion) {
            self.need(F::RAY_TRACING_MOTION_BLUR, "tracing rays with motion blur");
        }
        for binding in entry.bindings() {
            self.add_binding(binding, stage);
        }
    }

    fn add_stage(&mut self, entry: EntryPoint<'_>) {
        let is_nv_mesh = entry.module().capabilities().contains(&Capability::MESH_SHADING_NV);
        let (feature, reason) = match entry.stage() {
            Stage::TessControl | Stage::TessEval => (F::TESSELLATION_SHADER, "tessellation"),
            Stage::Geometry => (F::GEOMETRY_SHADER, "the geometry stage"),
            Stage::Task if is_nv_mesh => (F::TASK_SHADER_NV, "the task stage"),
            Stage::Mesh if is_nv_mesh => (F::MESH_SHADER_NV, "the mesh stage"),
            Stage::Task => (F::TASK_SHADER, "the task stage"),
            Stage::Mesh => (F::MESH_SHADER, "the mesh stage"),
            // Shaders for NVIDIA's own extension go into such a pipeline too.
            stage if stage.is_ray_tracing() => (F::RAY_TRACING_PIPELINE, "ray-tracing stages"),
            _ => return,
        };
        self.need(feature, reason);
    }

    /// 06342, 06343 and 06379. Every device has subgroup operations in compute shaders.
    pub(crate) fn add_subgroup_stage(&mut self, stage: Stage, has_quads: bool) {
        if stage == Stage::Compute {
            return;
        }
        self.need_property(Property::SubgroupStage(stage), "subgroup operations");
        if has_quads && stage != Stage::Fragment {
            self.need_property(Property::QuadOperationsInAllStages, "quad operations");
        }
    }

    fn add_modes(&mut self, stage: Stage, modes: &ExecutionModes) {
        for &(mode, bits) in &modes.float_controls {
            self.need_property(Property::FloatControl { mode, bits }, "a float-control mode");
        }
        let denormals = [FloatMode::DenormPreserve, FloatMode::DenormFlushToZero];
        self.add_independence("denormBehaviorIndependence", denormals, modes);
        let roundings = [FloatMode::RoundingModeRTE, FloatMode::RoundingModeRTZ];
        self.add_independence("roundingModeIndependence", roundings, modes);

        if modes.input == Some(Primitive::Isolines) {
            self.need(F::TESSELLATION_ISOLINES, "isolines on a portability device");
        }
        if modes.point_mode {
            self.need(F::TESSELLATION_POINT_MODE, "point mode on a portability device");
        }
        // 10153.
        if stage != Stage::Compute && (modes.quad_derivatives || modes.linear_derivatives) {
            let property = Property::Named("meshAndTaskShaderDerivatives");
            self.need_property(property, "derivatives in a task or mesh stage");
        }
    }

    /// 06289 to 06292: a device may want floats of different widths in the same one of two modes.
    fn add_independence(
        &mut self,
        name: &'static str,
        rivals: [FloatMode; 2],
        modes: &ExecutionModes,
    ) {
        let has = |mode, bits| modes.float_controls.contains(&(mode, bits));
        let differ = |a, b| {
            (has(rivals[0], a) && has(rivals[1], b)) || (has(rivals[1], a) && has(rivals[0], b))
        };
        let least = if differ(16, 64) {
            Independence::ALL
        } else if differ(32, 16) || differ(32, 64) {
            Independence::TYPE_32_ONLY
        } else {
            return;
        };
        let reason = "float-control modes that differ by width";
        self.need_property(Property::FloatIndependence { name, least }, reason);
    }

    fn add_built_ins(&mut self, entry: EntryPoint<'_>, modes: &ExecutionModes) {
        let declares = |built_in| entry.built_ins().any(|found| found.built_in() == built_in);
        match entry.stage() {
            // 07724 and 07726.
            Stage::TessEval | Stage::Geometry if entry.writes(BuiltIn::POINT_SIZE) => {
                let reason = "writing PointSize after the vertex stage";
                self.need(F::SHADER_TESSELLATION_AND_GEOMETRY_POINT_SIZE, reason);
            }
            // 12275.
            Stage::Mesh if declares(BuiltIn::PRIMITIVE_SHADING_RATE) => {
                let reason = "a shading rate from a mesh stage";
                self.need(F::PRIMITIVE_FRAGMENT_SHADING_RATE_MESH_SHADER, reason);
            }
            // 04235.
            Stage::Fragment if modes.post_depth_coverage && declares(BuiltIn::FULLY_COVERED) => {
                let property = Property::Named("conservativeRasterizationPostDepthCoverage");
                self.need_property(property, "FullyCovered with PostDepthCoverage");
            }
            _ => {}
        }
        // 06311.
        if entry.stage() == Stage::Geometry
            && modes.output != Some(Primitive::Points)
            && entry.module().emitted_streams().len() > 1
        {
            let property = Property::Named("transformFeedbackStreamsLinesTriangles");
            self.need_property(property, "several streams of lines or triangles");
        }
    }

    pub(super) fn add_binding(&mut self, binding: Binding<'_>, stage: Stage) {
        use DescriptorKind as Kind;
        let resource = binding.resource();
        let kind = binding.kind();
        if binding.count().fixed().is_none() {
            self.need(F::RUNTIME_DESCRIPTOR_ARRAY, "a runtime array of descriptors");
        }
        // glslang leaves out the capabilities for this.
        if let Some(feature) = dynamic_indexing_feature(kind)
            && binding.is_dynamically_indexed()
        {
            self.need(feature, format!("indexing {resource} with a variable"));
        }
        // What counts is the declaration, whether or not anything is written (06340, 06341).
        if let Some(feature) = stores_feature(stage)
            && matches!(kind, Kind::StorageBuffer | Kind::StorageImage | Kind::StorageTexelBuffer)
            && !binding.is_declared_read_only()
        {
            self.need(
                feature,
                format!("{resource}, which the {stage} stage does not declare read-only"),
            );
        }
        if kind == Kind::AccelerationStructure {
            let any_of =
                [F::ACCELERATION_STRUCTURE.into(), Enable::Extension(nv::ray_tracing::NAME)];
            self.push(Requirement::new("binding an acceleration structure", any_of));
        }
    }
}

fn stores_feature(stage: Stage) -> Option<F> {
    match stage {
        Stage::Vertex | Stage::TessControl | Stage::TessEval | Stage::Geometry => {
            Some(F::VERTEX_PIPELINE_STORES_AND_ATOMICS)
        }
        Stage::Fragment => Some(F::FRAGMENT_STORES_AND_ATOMICS),
        _ => None,
    }
}

pub(super) fn dynamic_indexing_feature(kind: DescriptorKind) -> Option<F> {
    use DescriptorKind as Kind;
    Some(match kind {
        Kind::Sampler | Kind::CombinedImageSampler | Kind::SampledImage => {
            F::SHADER_SAMPLED_IMAGE_ARRAY_DYNAMIC_INDEXING
        }
        Kind::StorageImage => F::SHADER_STORAGE_IMAGE_ARRAY_DYNAMIC_INDEXING,
        Kind::UniformTexelBuffer => F::SHADER_UNIFORM_TEXEL_BUFFER_ARRAY_DYNAMIC_INDEXING,
        Kind::StorageTexelBuffer => F::SHADER_STORAGE_TEXEL_BUFFER_ARRAY_DYNAMIC_INDEXING,
        Kind::UniformBuffer => F::SHADER_UNIFORM_BUFFER_ARRAY_DYNAMIC_INDEXING,
        Kind::StorageBuffer => F::SHADER_STORAGE_BUFFER_ARRAY_DYNAMIC_INDEXING,
        Kind::InputAttachment => F::SHADER_INPUT_ATTACHMENT_ARRAY_DYNAMIC_INDEXING,
        _ => return None,
    })
}

pub(super) fn non_uniform_indexing_feature(kind: DescriptorKind) -> Option<F> {
    use DescriptorKind as Kind;
    Some(match kind {
        Kind::Sampler | Kind::CombinedImageSampler | Kind::SampledImage => {
            F::SHADER_SAMPLED_IMAGE_ARRAY_NON_UNIFORM_INDEXING
        }
        Kind::StorageImage => F::SHADER_STORAGE_IMAGE_ARRAY_NON_UNIFORM_INDEXING,
        Kind::UniformTexelBuffer => F::SHADER_UNIFORM_TEXEL_BUFFER_ARRAY_NON_UNIFORM_INDEXING,
        Kind::StorageTexelBuffer => F::SHADER_STORAGE_TEXEL_BUFFER_ARRAY_NON_UNIFORM_INDEXING,
        Kind::UniformBuffer => F::SHADER_UNIFORM_BUFFER_ARRAY_NON_UNIFORM_INDEXING,
        Kind::StorageBuffer => F::SHADER_STORAGE_BUFFER_ARRAY_NON_UNIFORM_INDEXING,
        Kind::InputAttachment => F::SHADER_INPUT_ATTACHMENT_ARRAY_NON_UNIFORM_INDEXING,
        _ => return None,
    })
}

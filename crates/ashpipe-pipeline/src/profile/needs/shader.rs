//! What an entry point needs of a device. Five-digit numbers are the ends of valid usage ids.

use ash::{khr, nv};
use ashpipe_reflect::{
    AtomicKind, Binding, Capability, DescriptorKind, EntryPoint, Module, Operation, Primitive,
    ScalarType, Stage, StorageClass,
};

use crate::profile::requirement::Declaration;
use crate::profile::tables::{CAPABILITIES, SPIRV_EXTENSIONS, V1_0, V1_1, V1_2, V1_3};
use crate::profile::{Enable, Feature as F, Property, Requirement, Requirements};

const GROUP_NON_UNIFORM_QUAD: Capability = Capability::from_raw(68);
const RAY_TRACING_NV: Capability = Capability::from_raw(5340);
const ATOMIC_FLOAT16_VECTOR_NV: Capability = Capability::from_raw(5404);

/// SPIR-V extensions that add just an execution mode, with no capability to name its feature.
const MODE_EXTENSIONS: &[(&str, F)] = &[
    ("SPV_AMD_shader_early_and_late_fragment_tests", F::SHADER_EARLY_AND_LATE_FRAGMENT_TESTS),
    ("SPV_KHR_maximal_reconvergence", F::SHADER_MAXIMAL_RECONVERGENCE),
    ("SPV_KHR_subgroup_uniform_control_flow", F::SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW),
];

impl Requirements {
    /// What a device needs to run `entry`. Vulkan judges a module as a whole, so this covers the
    /// capabilities, operations and block layouts of its other entry points too.
    ///
    /// ```no_run
    /// use ash::vk;
    /// use ashpipe_pipeline::Requirements;
    ///
    /// let module = ashpipe_reflect::Module::from_bytes(&std::fs::read("cull.comp.spv")?)?;
    /// let mut needs = Requirements::default();
    /// for entry in module.entry_points() {
    ///     needs.merge(&Requirements::of(entry));
    /// }
    /// println!("{needs}\n{:?}", needs.to_enable(vk::API_VERSION_1_2));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn of(entry: EntryPoint<'_>) -> Self {
        let module = entry.module();
        let mut needs = Self::default();
        needs.add_version(module.version());
        for &capability in module.capabilities() {
            needs.add_capability(capability);
        }
        for name in module.extensions() {
            needs.add_extension(name);
        }
        for &operation in module.operations() {
            needs.add_operation(operation, module);
        }
        // The rest is what no capability tells.
        needs.add_block_layouts(module);
        needs.add_stage(entry);
        needs.add_subgroup_stage(entry);
        needs.add_modes(entry);
        for binding in entry.bindings() {
            needs.add_binding(binding, entry.stage());
        }
        needs
    }

    fn add_version(&mut self, (major, minor): (u8, u8)) {
        let spirv_1_4 = Enable::Extension(khr::spirv_1_4::NAME);
        self.push(match (major, minor) {
            (0, _) | (1, 0) => return,
            (1, 1) => Requirement::new("SPIR-V 1.1", [Enable::Version(V1_1)]),
            (1, 2) => Requirement::new("SPIR-V 1.2", [Enable::Version(V1_1)]),
            (1, 3) => Requirement::new("SPIR-V 1.3", [Enable::Version(V1_1)]),
            (1, 4) => Requirement::new("SPIR-V 1.4", [Enable::Version(V1_2), spirv_1_4]),
            (1, 5) => Requirement::new("SPIR-V 1.5", [Enable::Version(V1_2)]),
            (1, 6) => Requirement::new("SPIR-V 1.6", [Enable::Version(V1_3)]),
            _ => Requirement::new(format!("SPIR-V {major}.{minor}"), []),
        });
    }

    fn add_capability(&mut self, capability: Capability) {
        let declaration = Declaration::Capability(capability);
        let found = CAPABILITIES.binary_search_by_key(&capability.as_raw(), |&(number, ..)| number);
        let Ok(index) = found else {
            self.push(Requirement::declared(declaration, format!("capability {capability}"), &[]));
            return;
        };
        let (_, reason, any_of) = CAPABILITIES[index];
        // Every device has what Vulkan 1.0 does.
        if any_of != [Enable::Version(V1_0)] {
            self.push(Requirement::declared(declaration, reason, any_of));
        }
        if capability == Capability::INTERPOLATION_FUNCTION {
            let reason = "interpolation functions on a portability device";
            self.need(F::SHADER_SAMPLE_RATE_INTERPOLATION_FUNCTIONS, reason);
        }
    }

    fn add_extension(&mut self, name: &str) {
        for &(extension, feature) in MODE_EXTENSIONS {
            if extension == name {
                self.need(feature, extension);
            }
        }
        let Ok(index) = SPIRV_EXTENSIONS.binary_search_by_key(&name, |&(known, _)| known) else {
            let declaration = Declaration::Extension(name.to_owned().into());
            self.push(Requirement::declared(declaration, name.to_owned(), &[]));
            return;
        };
        // The table's copy of the name needs no allocation.
        let (name, any_of) = SPIRV_EXTENSIONS[index];
        self.push(Requirement::declared(Declaration::Extension(name.into()), name, any_of));
    }

    fn add_operation(&mut self, operation: Operation, module: &Module) {
        match operation {
            Operation::LocalSizeId => self.need(F::MAINTENANCE4, "execution mode LocalSizeId"),
            Operation::WorkgroupInitializer => {
                self.need(F::SHADER_ZERO_INITIALIZE_WORKGROUP_MEMORY, "initialized shared memory");
            }
            Operation::SubgroupExtendedTypes => self.need(
                F::SHADER_SUBGROUP_EXTENDED_TYPES,
                "subgroup operations on 8-, 16- or 64-bit integers or f16",
            ),
            Operation::SubgroupClock => self.need(F::SHADER_SUBGROUP_CLOCK, "the subgroup's clock"),
            Operation::DeviceClock => self.need(F::SHADER_DEVICE_CLOCK, "the device's clock"),
            // Atomics on vectors look the same here, and their capability names their feature.
            Operation::WideAtomic(_, ScalarType::F16, _)
                if module.capabilities().contains(&ATOMIC_FLOAT16_VECTOR_NV) => {}
            Operation::WideAtomic(kind, ty, class) => {
                if let Some(feature) = atomic_feature(kind, ty, class) {
                    self.need(feature, format!("atomics on {ty} in storage class {class}"));
                }
            }
            _ => {}
        }
    }

    fn add_stage(&mut self, entry: EntryPoint<'_>) {
        let declares = |capability| entry.module().capabilities().contains(&capability);
        let is_nv_mesh = declares(Capability::MESH_SHADING_NV);
        let (feature, reason) = match entry.stage() {
            Stage::TessControl | Stage::TessEval => (F::TESSELLATION_SHADER, "tessellation"),
            Stage::Geometry => (F::GEOMETRY_SHADER, "the geometry stage"),
            Stage::Task if is_nv_mesh => (F::TASK_SHADER_NV, "the task stage"),
            Stage::Mesh if is_nv_mesh => (F::MESH_SHADER_NV, "the mesh stage"),
            Stage::Task => (F::TASK_SHADER, "the task stage"),
            Stage::Mesh => (F::MESH_SHADER, "the mesh stage"),
            stage if stage.is_ray_tracing() && !declares(RAY_TRACING_NV) => {
                (F::RAY_TRACING_PIPELINE, "ray-tracing stages")
            }
            _ => return,
        };
        self.need(feature, reason);
    }

    /// 06342 and 06343. Every device has subgroup operations in compute shaders.
    fn add_subgroup_stage(&mut self, entry: EntryPoint<'_>) {
        let module = entry.module();
        let stage = entry.stage();
        let subgroups = Capability::GROUP_NON_UNIFORM..=GROUP_NON_UNIFORM_QUAD;
        // In a module of several stages, a capability may be there for another of them.
        if stage == Stage::Compute
            || !module.capabilities().iter().any(|capability| subgroups.contains(capability))
            || module.entry_points().any(|other| other.stage() != stage)
        {
            return;
        }
        self.need_property(Property::SubgroupStage(stage), "subgroup operations");
        if stage != Stage::Fragment && module.capabilities().contains(&GROUP_NON_UNIFORM_QUAD) {
            self.need_property(Property::QuadOperationsInAllStages, "quad operations");
        }
    }

    fn add_modes(&mut self, entry: EntryPoint<'_>) {
        let modes = entry.modes();
        for (mode, bits) in modes.float_controls {
            self.need_property(Property::FloatControl { mode, bits }, "a float-control mode");
        }
        if modes.input == Some(Primitive::Isolines) {
            self.need(F::TESSELLATION_ISOLINES, "isolines on a portability device");
        }
        if modes.point_mode {
            self.need(F::TESSELLATION_POINT_MODE, "point mode on a portability device");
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

    fn need_property(&mut self, property: Property, reason: &'static str) {
        self.push(Requirement::new(reason, [Enable::Property(property)]));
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

fn dynamic_indexing_feature(kind: DescriptorKind) -> Option<F> {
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

/// The capabilities for atomics accept the feature of any storage class, but the operation does
/// not (06278, 06279, 06284-06288).
fn atomic_feature(kind: AtomicKind, ty: ScalarType, class: StorageClass) -> Option<F> {
    use AtomicKind::{Basic, FloatAdd, FloatMinMax};
    use ScalarType::{F16, F32, F64, I64, U64};
    #[rustfmt::skip]
    let (buffer, shared, image) = match (ty, kind) {
        (I64 | U64, Basic) => (F::SHADER_BUFFER_INT64_ATOMICS, F::SHADER_SHARED_INT64_ATOMICS, Some(F::SHADER_IMAGE_INT64_ATOMICS)),
        (F16, Basic) => (F::SHADER_BUFFER_FLOAT16_ATOMICS, F::SHADER_SHARED_FLOAT16_ATOMICS, None),
        (F16, FloatAdd) => (F::SHADER_BUFFER_FLOAT16_ATOMIC_ADD, F::SHADER_SHARED_FLOAT16_ATOMIC_ADD, None),
        (F16, FloatMinMax) => (F::SHADER_BUFFER_FLOAT16_ATOMIC_MIN_MAX, F::SHADER_SHARED_FLOAT16_ATOMIC_MIN_MAX, None),
        (F32, Basic) => (F::SHADER_BUFFER_FLOAT32_ATOMICS, F::SHADER_SHARED_FLOAT32_ATOMICS, Some(F::SHADER_IMAGE_FLOAT32_ATOMICS)),
        (F32, FloatAdd) => (F::SHADER_BUFFER_FLOAT32_ATOMIC_ADD, F::SHADER_SHARED_FLOAT32_ATOMIC_ADD, Some(F::SHADER_IMAGE_FLOAT32_ATOMIC_ADD)),
        (F32, FloatMinMax) => (F::SHADER_BUFFER_FLOAT32_ATOMIC_MIN_MAX, F::SHADER_SHARED_FLOAT32_ATOMIC_MIN_MAX, Some(F::SHADER_IMAGE_FLOAT32_ATOMIC_MIN_MAX)),
        (F64, Basic) => (F::SHADER_BUFFER_FLOAT64_ATOMICS, F::SHADER_SHARED_FLOAT64_ATOMICS, None),
        (F64, FloatAdd) => (F::SHADER_BUFFER_FLOAT64_ATOMIC_ADD, F::SHADER_SHARED_FLOAT64_ATOMIC_ADD, None),
        (F64, FloatMinMax) => (F::SHADER_BUFFER_FLOAT64_ATOMIC_MIN_MAX, F::SHADER_SHARED_FLOAT64_ATOMIC_MIN_MAX, None),
        _ => return None,
    };
    match class {
        StorageClass::UNIFORM
        | StorageClass::STORAGE_BUFFER
        | StorageClass::PHYSICAL_STORAGE_BUFFER => Some(buffer),
        StorageClass::WORKGROUP => Some(shared),
        StorageClass::IMAGE => image,
        _ => None,
    }
}

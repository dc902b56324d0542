//! What a shader needs of a device, starting from what its module declares.

use ash::khr;
use ashpipe_reflect::{Capability, EntryPoint, MatrixScope, Module};

use super::remarks::{REMARK_PASSES, is_remark};
use crate::profile::requirement::Declaration;
use crate::profile::tables::{CAPABILITIES, SPIRV_EXTENSIONS, V1_0, V1_1, V1_2, V1_3};
use crate::profile::{Enable, Feature as F, Requirement, Requirements};

/// SPIR-V extensions that add just an execution mode, with no capability to name its feature.
const MODE_EXTENSIONS: &[(&str, F)] = &[
    ("SPV_AMD_shader_early_and_late_fragment_tests", F::SHADER_EARLY_AND_LATE_FRAGMENT_TESTS),
    ("SPV_KHR_maximal_reconvergence", F::SHADER_MAXIMAL_RECONVERGENCE),
    ("SPV_KHR_subgroup_uniform_control_flow", F::SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW),
];

impl Requirements {
    /// Returns what a device needs to run `entry`, with its module unchanged.
    ///
    /// Vulkan judges a module as a whole, so this covers the capabilities, operations and block
    /// layouts of its other entry points too. A [builder](crate::PipelineBuilder::requirements) can
    /// drop those, and needs less.
    ///
    /// # Examples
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
        let mut needs = Self::of_module(entry.module());
        needs.add_entry_point(entry);
        for pass in REMARK_PASSES {
            needs.add_remarks(entry.module(), pass);
        }
        needs
    }

    /// What all its entry points need alike, apart from the extensions that only inform tools.
    pub(crate) fn of_module(module: &Module) -> Self {
        let mut needs = Self::default();
        needs.add_version(module.version());
        for &capability in module.capabilities() {
            needs.add_capability(capability);
        }
        for name in module.extensions().filter(|name| !is_remark(name)) {
            needs.add_extension(name);
        }

        // The rest is what no capability tells.
        for &operation in module.operations() {
            needs.add_operation(operation);
        }
        needs.add_block_layouts(module);
        needs.add_narrow_storage(module);
        needs.add_unsized_uniforms(module);
        if module.cooperative_matrices().any(|matrix| matrix.scope() == MatrixScope::Workgroup) {
            let reason = "cooperative matrices that a workgroup shares";
            needs.need(F::COOPERATIVE_MATRIX_WORKGROUP_SCOPE, reason);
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

    pub(super) fn add_extension(&mut self, name: &str) {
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
}

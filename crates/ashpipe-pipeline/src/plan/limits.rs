//! Checking shaders and state against a device's limits and formats.

use std::collections::BTreeSet;

use ash::vk::{self, FormatFeatureFlags as Features, ImageAspectFlags as Aspect};
use ashpipe_layout::{LayoutDescription, PipelineKind, stage_flag};
use ashpipe_reflect::{
    BuiltIn, BuiltInVariable, EntryPoint, InterfaceVariable, SpecConstant, Stage, Type,
};

use super::{ShaderStage, Stages};
use crate::backend::Driver;
use crate::error::Result;
use crate::rays::Groups;
use crate::{BuildErrorKind, GraphicsState};

impl Driver {
    pub(super) fn check_limits(&self, entries: &[EntryPoint], groups: &Groups) -> Result<()> {
        for &entry in entries {
            if PipelineKind::of(entry.stage()) == PipelineKind::Graphics {
                self.check_interface(entry)?;
                self.check_built_ins(entry)?;
            }
            self.check_modes(entry)?;
        }

        let deepest =
            ("maxRayRecursionDepth", self.abilities.ray_tracing_pipeline().max_ray_recursion_depth);
        Ok(self.limits().check(groups.recursion_depth, deepest, |depth| {
            format!("a recursion depth of {depth}")
        })?)
    }

    pub(super) fn check_graphics(
        &self,
        graphics: &GraphicsState,
        layout: &LayoutDescription,
    ) -> Result<()> {
        self.check_state(graphics)?;
        self.check_formats(graphics)?;
        Ok(self.limits().check_color_targets(layout, graphics.color_formats().len() as u32)?)
    }

    fn check_interface(&self, entry: EntryPoint) -> Result<()> {
        let (core, mesh) = (self.abilities.limits(), self.abilities.mesh_shader());
        let (inputs, outputs) = match entry.stage() {
            Stage::Vertex => {
                (None, Some(("maxVertexOutputComponents", core.max_vertex_output_components)))
            }
            Stage::TessControl => (
                Some((
                    "maxTessellationControlPerVertexInputComponents",
                    core.max_tessellation_control_per_vertex_input_components,
                )),
                Some((
                    "maxTessellationControlPerVertexOutputComponents",
                    core.max_tessellation_control_per_vertex_output_components,
                )),
            ),
            Stage::TessEval => (
                Some((
                    "maxTessellationEvaluationInputComponents",
                    core.max_tessellation_evaluation_input_components,
                )),
                Some((
                    "maxTessellationEvaluationOutputComponents",
                    core.max_tessellation_evaluation_output_components,
                )),
            ),
            Stage::Geometry => (
                Some(("maxGeometryInputComponents", core.max_geometry_input_components)),
                Some(("maxGeometryOutputComponents", core.max_geometry_output_components)),
            ),
            Stage::Mesh => {
                (None, Some(("maxMeshOutputComponents", mesh.max_mesh_output_components)))
            }
            Stage::Fragment => {
                (Some(("maxFragmentInputComponents", core.max_fragment_input_components)), None)
            }
            _ => return Ok(()),
        };
        let check = |variable: InterfaceVariable, side: &str, limit: Option<(&str, u32)>| {
            let end = variable
                .slots()
                .map(|slot| u64::from(slot.location()) + u64::from(slot.locations()))
                .max();
            limit.map_or(Ok(()), |limit| {
                self.limits().check(end.unwrap_or(0) * 4, limit, |components| {
                    format!(
                        "{} {side} {variable}, whose locations end at component {components},",
                        entry.stage()
                    )
                })
            })
        };
        entry.inputs().try_for_each(|input| check(input, "input", inputs))?;
        Ok(entry.outputs().try_for_each(|output| check(output, "output", outputs))?)
    }

    /// glslang declares distances that nothing uses, even for devices that have none, so only the
    /// arrays that are used count.
    fn check_built_ins(&self, entry: EntryPoint) -> Result<()> {
        let core = self.abilities.limits();
        let is_limited = |own: &BuiltInVariable| {
            matches!(
                own.built_in(),
                BuiltIn::CLIP_DISTANCE | BuiltIn::CULL_DISTANCE | BuiltIn::SAMPLE_MASK
            ) && !own.access().is_empty()
        };
        let used: Vec<_> = entry.built_ins().filter(is_limited).collect();
        let sides: BTreeSet<_> = used.iter().map(BuiltInVariable::storage_class).collect();
        for side in sides {
            let length = |built_in| {
                let arrays = used
                    .iter()
                    .filter(|own| (own.built_in(), own.storage_class()) == (built_in, side));
                arrays.map(|array| u64::from(inner_length(array.ty()))).max().unwrap_or(0)
            };
            let (clips, culls) = (length(BuiltIn::CLIP_DISTANCE), length(BuiltIn::CULL_DISTANCE));
            let checks = [
                (clips, "clip distances", "maxClipDistances", core.max_clip_distances),
                (culls, "cull distances", "maxCullDistances", core.max_cull_distances),
                (
                    clips + culls,
                    "clip and cull distances",
                    "maxCombinedClipAndCullDistances",
                    core.max_combined_clip_and_cull_distances,
                ),
                (
                    length(BuiltIn::SAMPLE_MASK),
                    "words of sample mask",
                    "maxSampleMaskWords",
                    core.max_sample_mask_words,
                ),
            ];
            for (count, unit, name, limit) in checks {
                self.limits().check(count, (name, limit), |_| {
                    format!("the {entry}, with {count} {unit},")
                })?;
            }
        }
        Ok(())
    }

    fn check_modes(&self, entry: EntryPoint) -> Result<()> {
        let (core, mesh) = (self.abilities.limits(), self.abilities.mesh_shader());
        let check = |value: Option<u64>, limit: (&str, u32), unit: &str| {
            self.limits().check(value.unwrap_or(0), limit, |value| {
                format!("the {entry}, with {value} {unit},")
            })
        };
        let shared =
            |limit| check(Some(entry.shared_memory_size()), limit, "bytes of shared memory");
        let vertices =
            |limit| check(entry.modes().output_vertices.map(u64::from), limit, "output vertices");
        // The limits of NVIDIA's own mesh shaders are elsewhere, and are left to its driver.
        let has_mesh_limits = mesh.max_mesh_output_vertices > 0;
        match entry.stage() {
            Stage::Compute => {
                shared(("maxComputeSharedMemorySize", core.max_compute_shared_memory_size))?
            }
            Stage::TessControl | Stage::TessEval => {
                vertices(("maxTessellationPatchSize", core.max_tessellation_patch_size))?
            }
            Stage::Geometry => {
                vertices(("maxGeometryOutputVertices", core.max_geometry_output_vertices))?;
                let limit = ("maxGeometryShaderInvocations", core.max_geometry_shader_invocations);
                check(entry.modes().invocations.map(u64::from), limit, "invocations")?;
            }
            Stage::Task if has_mesh_limits => {
                shared(("maxTaskSharedMemorySize", mesh.max_task_shared_memory_size))?;
                check(
                    Some(entry.task_payload_size()),
                    ("maxTaskPayloadSize", mesh.max_task_payload_size),
                    "bytes of payload",
                )?;
            }
            Stage::Mesh if has_mesh_limits => {
                shared(("maxMeshSharedMemorySize", mesh.max_mesh_shared_memory_size))?;
                vertices(("maxMeshOutputVertices", mesh.max_mesh_output_vertices))?;
                let limit = ("maxMeshOutputPrimitives", mesh.max_mesh_output_primitives);
                check(entry.modes().output_primitives.map(u64::from), limit, "output primitives")?;
            }
            _ => {}
        }
        Ok(())
    }

    fn check_state(&self, graphics: &GraphicsState) -> Result<()> {
        let (core, state, vertex) = (self.abilities.limits(), &graphics.state, &graphics.vertex);
        let colors = state.output.colors.len() as u32;
        let dual_source_colors = if graphics.is_dual_source() { colors } else { 0 };
        let stride = vertex.bindings().iter().map(|binding| binding.stride).max().unwrap_or(0);
        let offset =
            vertex.attributes().iter().map(|attribute| attribute.offset).max().unwrap_or(0);
        let locations =
            vertex.attributes().last().map_or(0, |last| last.location.saturating_add(1));
        let views = u32::BITS - state.view_mask.leading_zeros();
        let checks = [
            ("a colour target count", colors, "maxColorAttachments", core.max_color_attachments),
            (
                "a dual-source target count",
                dual_source_colors,
                "maxFragmentDualSrcAttachments",
                core.max_fragment_dual_src_attachments,
            ),
            (
                "a vertex buffer count",
                vertex.bindings().len() as u32,
                "maxVertexInputBindings",
                core.max_vertex_input_bindings,
            ),
            (
                "a vertex location count",
                locations,
                "maxVertexInputAttributes",
                core.max_vertex_input_attributes,
            ),
            (
                "a vertex stride",
                stride,
                "maxVertexInputBindingStride",
                core.max_vertex_input_binding_stride,
            ),
            (
                "an attribute offset",
                offset,
                "maxVertexInputAttributeOffset",
                core.max_vertex_input_attribute_offset,
            ),
            (
                "a patch size",
                state.raster.patch_points,
                "maxTessellationPatchSize",
                core.max_tessellation_patch_size,
            ),
            ("a viewport count", state.raster.viewports, "maxViewports", core.max_viewports),
            (
                "a view count",
                views,
                "maxMultiviewViewCount",
                self.abilities.multiview().max_multiview_view_count,
            ),
        ];
        for (what, value, name, limit) in checks {
            self.limits().check(value, (name, limit), |value| format!("{what} of {value}"))?;
        }
        Ok(())
    }

    fn check_formats(&self, graphics: &GraphicsState) -> Result<()> {
        let (core, state) = (self.abilities.limits(), &graphics.state);
        let mut lacking = Vec::new();
        for attribute in graphics.vertex.attributes() {
            let vk::VertexInputAttributeDescription { format, location, .. } = *attribute;
            if !self.format_properties(format).buffer_features.contains(Features::VERTEX_BUFFER) {
                lacking.push(format!("{format:?} as a vertex format, for location {location}"));
            }
        }
        let alignment =
            self.abilities.portability_subset().min_vertex_input_binding_stride_alignment.max(1);
        for binding in
            graphics.vertex.bindings().iter().filter(|binding| binding.stride % alignment != 0)
        {
            lacking.push(format!(
                "vertex strides such as {} that are not multiples of {alignment}",
                binding.stride
            ));
        }

        let colors = state.output.colors.iter().map(|target| {
            let (needed, role) = match target.blend {
                Some(_) => (Features::COLOR_ATTACHMENT_BLEND, "blended colour"),
                None => (Features::COLOR_ATTACHMENT, "colour"),
            };
            (target.format, needed, role, core.framebuffer_color_sample_counts)
        });
        let tested = [
            (Aspect::DEPTH, "depth", core.framebuffer_depth_sample_counts),
            (Aspect::STENCIL, "stencil", core.framebuffer_stencil_sample_counts),
        ]
        .map(|(aspect, role, counts)| {
            (state.format_with(aspect), Features::DEPTH_STENCIL_ATTACHMENT, role, counts)
        });
        let mut targets =
            colors.chain(tested).filter(|target| target.0 != vk::Format::UNDEFINED).peekable();
        let (samples, count) = (state.multisample.samples, state.multisample.samples.as_raw());
        let untargeted = core.framebuffer_no_attachments_sample_counts;
        if targets.peek().is_none() && !untargeted.contains(samples) {
            lacking
                .push(format!("passes of no targets and {count} samples (it has {untargeted:?})"));
        }
        for (format, needed, role, counts) in targets {
            if !self.format_properties(format).optimal_tiling_features.contains(needed) {
                lacking.push(format!("{format:?} as a {role} target"));
            } else if !counts.contains(samples) {
                lacking.push(format!("{role} targets of {count} samples (it has {counts:?})"));
            }
        }
        if lacking.is_empty() { Ok(()) } else { Err(self.lacking(lacking)) }
    }

    /// Constants can set a workgroup's size, so this is checked for each variant.
    pub(crate) fn check_workgroups(&self, stages: &Stages) -> Result<()> {
        stages.iter().try_for_each(|stage| {
            self.check_workgroup(stage)?;
            self.check_subgroups(stage)
        })
    }

    fn check_workgroup(&self, stage: &ShaderStage) -> Result<()> {
        let (Some(size), entry) = (stage.workgroup_size, stage.entry()) else { return Ok(()) };
        let (core, mesh) = (self.abilities.limits(), self.abilities.mesh_shader());
        let (stage, invocations, sides) = match entry.stage() {
            Stage::Compute => (
                "Compute",
                core.max_compute_work_group_invocations,
                core.max_compute_work_group_size,
            ),
            _ if mesh.max_mesh_work_group_invocations == 0 => return Ok(()),
            Stage::Task => {
                ("Task", mesh.max_task_work_group_invocations, mesh.max_task_work_group_size)
            }
            _ => ("Mesh", mesh.max_mesh_work_group_invocations, mesh.max_mesh_work_group_size),
        };
        let what = |_| describe_workgroup(entry);
        self.limits().check(
            product(size),
            (format_args!("max{stage}WorkGroupInvocations"), invocations),
            what,
        )?;
        for axis in 0..3 {
            self.limits().check(
                size[axis],
                (format_args!("max{stage}WorkGroupSize[{axis}]"), sides[axis]),
                what,
            )?;
        }
        Ok(())
    }

    fn check_subgroups(&self, stage: &ShaderStage) -> Result<()> {
        let (entry, control) = (stage.entry(), self.abilities.subgroup_size_control());
        if let Some(size) = stage.subgroups.size {
            let sizes = control.min_subgroup_size..=control.max_subgroup_size;
            if !control.required_subgroup_size_stages.contains(stage_flag(entry.stage())) {
                return Err(self
                    .lacking(vec![format!("requiredSubgroupSizeStages with {}", entry.stage())]));
            } else if !size.is_power_of_two() {
                return Err(BuildErrorKind::state(format!(
                    "subgroup size {size} is not a power of two"
                ))
                .into());
            } else if !sizes.contains(&size) {
                return Err(self.lacking(vec![format!(
                    "subgroups of size {size} (it has {} to {})",
                    sizes.start(),
                    sizes.end()
                )]));
            }
            let subgroups = entry.workgroup_size().map_or(0, product).div_ceil(size.into());
            self.limits().check(
                subgroups,
                ("maxComputeWorkgroupSubgroups", control.max_compute_workgroup_subgroups),
                |count| {
                    format!("{}, which is {count} subgroups of {size},", describe_workgroup(entry))
                },
            )?;
        }
        if stage.subgroups.are_full {
            // From SPIR-V 1.6 the size may vary, up to the largest.
            let varies = entry.module().version() >= (1, 6);
            let natural = if varies {
                control.max_subgroup_size
            } else {
                self.abilities.subgroup().subgroup_size
            };
            let size = stage.subgroups.size.unwrap_or(natural);
            let problem = match entry.workgroup_size() {
                Some([width, ..]) if width.is_multiple_of(size) => return Ok(()),
                Some(_) => format!(
                    "full subgroups need a width that is a multiple of {size}, not {}",
                    describe_workgroup(entry)
                ),
                None => format!("full subgroups need workgroups, which the {entry} does not have"),
            };
            return Err(BuildErrorKind::state(problem).into());
        }
        Ok(())
    }
}

/// The length of an array of scalars, looking through any array with one for each vertex.
fn inner_length(ty: Type) -> u32 {
    match ty.part(0) {
        Some(inner) if inner.part(0).is_some() => inner_length(inner),
        _ => ty.part_count(),
    }
}

fn product(size: [u32; 3]) -> u64 {
    size.into_iter().map(u64::from).fold(1, u64::saturating_mul)
}

fn describe_workgroup(entry: EntryPoint) -> String {
    let [x, y, z] = entry.workgroup_size().unwrap_or_default();
    let sources: Vec<_> =
        entry.workgroup_size_constants().iter().map(SpecConstant::assignment).collect();
    let sources =
        if sources.is_empty() { String::new() } else { format!(" (from {})", sources.join(", ")) };
    format!("workgroup size {x} x {y} x {z}{sources}")
}

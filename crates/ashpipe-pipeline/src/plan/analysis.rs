//! All that can be found out about a request with no device.

use std::sync::{Arc, OnceLock};

use ash::vk::{self, DescriptorBindingFlags as Flags, DescriptorType as Type};
use ashpipe_layout::{
    LayoutDescription, Linked, PipelineKind, SamplerDescription, SetDescription, VertexLayout, link,
};
use ashpipe_reflect::{BuiltIn, DescriptorKind, EntryPoint, Stage};
use ashpipe_rewrite::depth_bounds_offset;

use super::Stages;
use crate::error::Result;
use crate::request::Request;
use crate::{BuildErrorKind, Enable, Feature, GraphicsState, Requirement, Requirements};

/// What follows from the shaders and the layout, whatever the state.
pub(crate) struct Analysis {
    /// Its layout has the overrides and the depth bounds.
    pub(crate) linked: Linked,
    pub(super) depth_bounds: Option<u32>,
    pub(crate) requirements: Requirements,
}

impl Analysis {
    pub(crate) fn new(request: &Request, stages: &Stages) -> Result<Self> {
        let (entries, options, foreign) = (stages.entries(), request.options(), request.foreign());
        let mut linked = link(&entries)?;
        let mut requirements = Requirements::default();
        for stage in stages.iter() {
            requirements.merge(&stage.shader.requirements(stage.entry()));
            if stage.subgroups.size.is_some() {
                requirements.need(Feature::SUBGROUP_SIZE_CONTROL, "a required subgroup size");
            }
            if stage.subgroups.are_full {
                requirements.need(Feature::COMPUTE_FULL_SUBGROUPS, "full subgroups");
            }
        }
        requirements.add_linked(&linked);

        let is_graphics = linked.kind == PipelineKind::Graphics;
        if is_graphics && foreign.render_pass.is_none() {
            requirements.need(Feature::DYNAMIC_RENDERING, "a pipeline with no render pass");
        }
        let pinned = request.layout.as_deref().map(|layout| layout.description());
        let depth_bounds = (options.clamps_frag_depth && is_graphics).then(|| {
            pinned
                .and_then(LayoutDescription::depth_bounds_offset)
                .unwrap_or_else(|| free_offset(&entries))
        });
        if pinned.is_none() {
            options
                .overrides
                .iter()
                .try_for_each(|overrides| linked.layout.apply(overrides, &entries))?;
            depth_bounds.inspect(|&offset| linked.layout.reserve_depth_bounds(offset));
            requirements.add_layout(&linked.layout);
        }
        Ok(Self { linked, depth_bounds, requirements })
    }
}

/// Checks a request's state against its linked graphics `entries`, and adds what it needs.
pub(crate) fn graphics_state(
    request: &Request,
    entries: &[EntryPoint],
    packed: &OnceLock<Arc<VertexLayout>>,
    requirements: &mut Requirements,
) -> Result<GraphicsState> {
    let (state, foreign) = (request.state.clone().unwrap_or_default(), request.foreign());
    let graphics = GraphicsState::new(state, entries, packed, foreign.next.is_some())?;
    graphics.require(entries, requirements);
    check_multiview(&graphics, entries)?;
    if foreign.render_pass.is_none() {
        check_input_attachments(&graphics, entries, foreign.next.is_some(), requirements)?;
    }
    Ok(graphics)
}

/// Where depth bounds go: after the push constants of every one of `entries`.
pub(crate) fn free_offset(entries: &[EntryPoint]) -> u32 {
    let end = entries.iter().map(|&entry| depth_bounds_offset(entry)).max().unwrap_or(0);
    end.try_into().unwrap_or(u32::MAX)
}

fn check_multiview(graphics: &GraphicsState, entries: &[EntryPoint]) -> Result<()> {
    let has_layer =
        |entry: &&EntryPoint| entry.stage() != Stage::Fragment && entry.writes(BuiltIn::LAYER);
    match entries.iter().filter(|_| graphics.view_mask() != 0).find(has_layer) {
        Some(entry) => {
            Err(BuildErrorKind::state(format!("the {entry} writes Layer, which multiview forbids"))
                .into())
        }
        None => Ok(()),
    }
}

/// With dynamic rendering, input attachment N is colour target N unless a chain maps it otherwise.
fn check_input_attachments(
    graphics: &GraphicsState,
    entries: &[EntryPoint],
    has_next: bool,
    requirements: &mut Requirements,
) -> Result<()> {
    let bindings = entries.iter().flat_map(EntryPoint::bindings);
    for input in bindings.filter(|binding| binding.kind() == DescriptorKind::InputAttachment) {
        requirements
            .need(Feature::DYNAMIC_RENDERING_LOCAL_READ, "input attachments with no render pass");
        if let Some(index) = input
            .input_attachment_index()
            .filter(|&index| !has_next && index as usize >= graphics.color_formats().len())
        {
            let input = input.resource();
            let problem = format!(
                "{input} is input attachment {index}, which takes a `render_pass` or else a colour target {index}"
            );
            return Err(BuildErrorKind::state(problem).into());
        }
    }
    Ok(())
}

impl Requirements {
    /// Adds what linked stages need beyond what each does by itself.
    pub fn add_linked(&mut self, linked: &Linked) {
        if let Some(output) = &linked.longer_output {
            self.need(Feature::MAINTENANCE4, output.clone());
        }
    }

    /// Adds what the descriptor types, flags and immutable samplers of a layout need.
    pub fn add_layout(&mut self, layout: &LayoutDescription) {
        layout.sets().iter().for_each(|set| self.add_set(set));
    }

    pub(crate) fn add_set(&mut self, set: &SetDescription) {
        if set.is_push_descriptor() {
            self.push(Requirement::new(
                "push descriptors",
                [Enable::Extension(ash::khr::push_descriptor::NAME)],
            ));
        }
        for binding in set.bindings() {
            let has = |flag| binding.flags().contains(flag);
            let needs = [
                (
                    binding.ty() == Type::INLINE_UNIFORM_BLOCK,
                    Feature::INLINE_UNIFORM_BLOCK,
                    "an inline uniform block",
                ),
                (
                    binding.ty() == Type::ACCELERATION_STRUCTURE_KHR,
                    Feature::ACCELERATION_STRUCTURE,
                    "an acceleration structure",
                ),
                (
                    has(Flags::PARTIALLY_BOUND),
                    Feature::DESCRIPTOR_BINDING_PARTIALLY_BOUND,
                    "a partially bound array",
                ),
                (
                    has(Flags::VARIABLE_DESCRIPTOR_COUNT),
                    Feature::DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT,
                    "a variable count",
                ),
                (
                    has(Flags::UPDATE_UNUSED_WHILE_PENDING),
                    Feature::DESCRIPTOR_BINDING_UPDATE_UNUSED_WHILE_PENDING,
                    "updates while pending",
                ),
                (has(Flags::UPDATE_AFTER_BIND), late_update(binding.ty()), "updates after bind"),
            ];
            self.need_where(&needs);
            binding.samplers().iter().for_each(|sampler| self.add_sampler(sampler));
        }
    }

    pub(crate) fn add_sampler(&mut self, sampler: &SamplerDescription) {
        let info = sampler.raw();
        if info.anisotropy_enable != 0 {
            self.need(Feature::SAMPLER_ANISOTROPY, "anisotropic filtering");
        }
        if info.mip_lod_bias != 0.0 {
            self.need(Feature::SAMPLER_MIP_LOD_BIAS, "a level-of-detail bias");
        }
        if [info.address_mode_u, info.address_mode_v, info.address_mode_w]
            .contains(&vk::SamplerAddressMode::MIRROR_CLAMP_TO_EDGE)
        {
            let extension = Enable::Extension(ash::khr::sampler_mirror_clamp_to_edge::NAME);
            self.push(Requirement::new(
                "MIRROR_CLAMP_TO_EDGE",
                [Feature::SAMPLER_MIRROR_CLAMP_TO_EDGE.into(), extension],
            ));
        }
    }
}

fn late_update(ty: Type) -> Feature {
    match ty {
        Type::UNIFORM_BUFFER => Feature::DESCRIPTOR_BINDING_UNIFORM_BUFFER_UPDATE_AFTER_BIND,
        Type::STORAGE_BUFFER => Feature::DESCRIPTOR_BINDING_STORAGE_BUFFER_UPDATE_AFTER_BIND,
        Type::STORAGE_IMAGE => Feature::DESCRIPTOR_BINDING_STORAGE_IMAGE_UPDATE_AFTER_BIND,
        Type::UNIFORM_TEXEL_BUFFER => {
            Feature::DESCRIPTOR_BINDING_UNIFORM_TEXEL_BUFFER_UPDATE_AFTER_BIND
        }
        Type::STORAGE_TEXEL_BUFFER => {
            Feature::DESCRIPTOR_BINDING_STORAGE_TEXEL_BUFFER_UPDATE_AFTER_BIND
        }
        Type::INLINE_UNIFORM_BLOCK => {
            Feature::DESCRIPTOR_BINDING_INLINE_UNIFORM_BLOCK_UPDATE_AFTER_BIND
        }
        Type::ACCELERATION_STRUCTURE_KHR => {
            Feature::DESCRIPTOR_BINDING_ACCELERATION_STRUCTURE_UPDATE_AFTER_BIND
        }
        _ => Feature::DESCRIPTOR_BINDING_SAMPLED_IMAGE_UPDATE_AFTER_BIND,
    }
}

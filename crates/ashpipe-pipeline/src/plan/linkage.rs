//! What follows from the shaders and the layout's settings, on any device.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use ash::vk;
use ashpipe_layout::{LayoutDescription, PipelineKind, VertexLayout, Warning, link_with_mutable};
use ashpipe_reflect::{
    Access, Capability, DescriptorKind, EntryPoint, Operation, SourcePositions, Stage,
};
use ashpipe_rewrite::Pass;

use super::isolation::{Isolated, isolate};
use super::layout::{is_given_mutable, place_depth_bounds, wanted_model};
use super::{Groups, ShaderStage, Stages, limits, refusals};
use crate::error::Result;
use crate::profile::{Audit, Feature, Lack, Profile, REMARK_PASSES, Requirements};
use crate::request::Request;

/// Stages that fit together, with their layout.
pub(crate) struct Linkage {
    pub(crate) kind: PipelineKind,
    /// The one that was given, or else the derived one with its overrides and the given sets.
    pub(crate) layout: LayoutDescription,
    /// Whether someone else created the layout, and so has seen to its limits.
    pub(super) is_adopted: bool,
    pub(crate) groups: Groups,
    /// Where the bounds of a depth clamp are among the push constants.
    pub(crate) depth_bounds: Option<u32>,
    pub(super) interpolation_differs: bool,
    pub(super) warnings: Vec<Warning>,
    /// Whether the fragment stage's module declares any, used or not.
    pub(super) declares_input_attachments: bool,
    /// By the position of the stage. Layouts and names still go by the whole module.
    isolated: BTreeMap<usize, Isolated>,
    /// The vertex input of a request that describes none, once one has asked for it.
    pub(super) packed_vertices: OnceLock<Arc<VertexLayout>>,
}

impl Linkage {
    /// Adds to `needs` what the shaders and the layout need of a device. With its `profile`, modules
    /// stay whole where they can.
    pub(super) fn new(
        request: &Request,
        stages: &Stages,
        profile: Option<&Profile>,
        needs: &mut Requirements,
    ) -> Result<Self> {
        let entries = stages.entries();
        let linked =
            link_with_mutable(&entries, |set, binding| is_given_mutable(request, set, binding))?;
        needs.add_linked(&linked);

        let mut linkage = Self {
            kind: linked.kind,
            layout: linked.layout,
            is_adopted: false,
            groups: Groups::default(),
            depth_bounds: None,
            interpolation_differs: linked.interpolation_differs,
            warnings: linked.warnings,
            declares_input_attachments: false,
            isolated: isolate(request, stages, profile)?,
            packed_vertices: OnceLock::new(),
        };
        let mut model = request.options().descriptors;
        for (position, stage) in stages.iter().enumerate() {
            let stage = linkage.as_built(position, stage)?;
            let entry = stage.entry();
            model = wanted_model(model, entry)?;
            refusals::check(entry, request)?;
            refusals::check_chain(&stage)?;
            if stage.shader.can_change_shape() && !request.options().skips_rewrites {
                entry.module().check_overlaps()?;
            }
            require_for(&stage, request, profile, needs);
            linkage.declares_input_attachments |= entry.stage() == Stage::Fragment
                && entry.module().capabilities().contains(&Capability::INPUT_ATTACHMENT);
        }

        let options = request.options();
        if linkage.kind == PipelineKind::RayTracing {
            linkage.groups = Groups::new(stages, &options);
        }
        if linkage.kind == PipelineKind::Graphics && options.clamps_frag_depth {
            linkage.depth_bounds = Some(place_depth_bounds(request, &entries));
        }
        linkage.settle_layout(request, model, &entries, needs)?;
        linkage.require_for_comparisons(&entries, needs);
        Ok(linkage)
    }

    /// The stage at `position`, in the module that the driver is to get.
    pub(super) fn as_built<'s>(
        &self,
        position: usize,
        stage: &'s ShaderStage,
    ) -> Result<Cow<'s, ShaderStage>> {
        match self.isolated.get(&position) {
            Some(Isolated { shader, index }) => Ok(Cow::Owned(stage.moved_to(shader, *index)?)),
            None => Ok(Cow::Borrowed(stage)),
        }
    }

    /// A portability device may take a comparing sampler only as an immutable one (04450).
    fn require_for_comparisons(&self, entries: &[EntryPoint], needs: &mut Requirements) {
        for used in entries.iter().flat_map(EntryPoint::bindings) {
            if used.access().contains(Access::COMPARE)
                && used.kind().serves(DescriptorKind::Sampler)
                && let Some(binding) = self.layout.binding(used.set(), used.binding())
                && !binding.has_immutable_samplers()
            {
                let reason =
                    format!("comparing with {}, unless its sampler is immutable", used.resource());
                needs.need(Feature::MUTABLE_COMPARISON_SAMPLERS, reason);
            }
        }
    }

    /// Holds the shaders and the layout against a device's limits.
    pub(super) fn audit(&self, stages: &Stages, audit: &mut Audit) -> Result<()> {
        self.audit_queues(audit);
        for (position, stage) in stages.iter().enumerate() {
            let stage = self.as_built(position, stage)?;
            limits::audit(stage.entry(), audit);
            audit_scopes(stage.entry(), audit);
        }
        let entries = &stages.entries();
        self.groups.audit(audit);

        // This needs no device, but waits for one: a runtime array's count often comes from a
        // device's limits, and so is still missing when the requirements are asked for.
        self.layout.check(entries)?;
        if !self.is_adopted {
            for error in audit.limits().exceeded_by(&self.layout, entries) {
                let known = audit.count();
                let is_of_push_constants = error.name == "maxPushConstantsSize";
                audit.exceeded(error);
                if is_of_push_constants {
                    audit.point_at(known, || push_constant_positions(entries));
                }
            }
        }
        if let Some(offset) = self.depth_bounds {
            self.layout.check_depth_bounds(offset)?;
        }
        Ok(())
    }

    fn audit_queues(&self, audit: &mut Audit) {
        let wanted = match self.kind {
            PipelineKind::Graphics => vk::QueueFlags::GRAPHICS,
            _ => vk::QueueFlags::COMPUTE,
        };
        if let Some(offered) = audit.profile().answers().queues
            && !offered.contains(wanted)
        {
            let name = format!("a queue for {wanted:?}");
            audit.lack(Lack::property(
                name,
                format!("a {} pipeline", self.kind),
                format!("{offered:?}"),
            ));
        }
    }
}

fn push_constant_positions(entries: &[EntryPoint]) -> SourcePositions {
    SourcePositions::of(entries.iter().map(|entry| entry.push_constants()?.position()))
}

fn require_for(
    stage: &ShaderStage,
    request: &Request,
    profile: Option<&Profile>,
    needs: &mut Requirements,
) {
    let entry = stage.entry();
    needs.merge(&stage.shader.requirements(entry));
    for pass in REMARK_PASSES {
        // Whoever asks what to enable would miss their `printf`.
        let is_wanted = pass == Pass::DropNonSemantic && profile.is_none();
        if is_wanted || request.options().skips_rewrites {
            needs.add_remarks(entry.module(), pass);
        }
    }
    if stage.subgroups.size.is_some() {
        needs.need(Feature::SUBGROUP_SIZE_CONTROL, "a required subgroup size");
    }
    if stage.subgroups.are_full {
        needs.need(Feature::COMPUTE_FULL_SUBGROUPS, "full subgroups");
    }
}

/// Turning the memory model on takes the device's scope away from every shader (06265).
fn audit_scopes(entry: EntryPoint, audit: &mut Audit) {
    if entry.module().operations().contains(&Operation::DeviceScope)
        && audit.profile().is_of_device()
        && audit.profile().abilities().has(Feature::VULKAN_MEMORY_MODEL)
    {
        let mut needs = Requirements::default();
        let reason = format!("the scope of the device in the {entry}, as vulkanMemoryModel is on");
        needs.need(Feature::VULKAN_MEMORY_MODEL_DEVICE_SCOPE, reason);
        audit.require(&needs, Default::default);
    }
}

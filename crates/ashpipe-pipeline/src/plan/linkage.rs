//! What follows from the shaders and the layout's settings, on any device.

use std::sync::{Arc, OnceLock};

use ashpipe_layout::{LayoutDescription, PipelineKind, VertexLayout, link};
use ashpipe_reflect::EntryPoint;
use ashpipe_rewrite::depth_bounds_offset;

use super::{Groups, Stages, limits};
use crate::error::Result;
use crate::profile::{Audit, Feature, Requirements};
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
    /// The vertex input of a request that describes none, once one has asked for it.
    pub(super) packed_vertices: OnceLock<Arc<VertexLayout>>,
}

impl Linkage {
    /// Adds to `needs` what the shaders and the layout need of a device.
    pub(super) fn new(
        request: &Request,
        stages: &Stages,
        needs: &mut Requirements,
    ) -> Result<Self> {
        let entries = stages.entries();
        let linked = link(&entries)?;
        for stage in stages.iter() {
            needs.merge(&stage.shader.requirements(stage.entry()));
            if stage.subgroups.size.is_some() {
                needs.need(Feature::SUBGROUP_SIZE_CONTROL, "a required subgroup size");
            }
            if stage.subgroups.are_full {
                needs.need(Feature::COMPUTE_FULL_SUBGROUPS, "full subgroups");
            }
        }
        needs.add_linked(&linked);

        let mut linkage = Self {
            kind: linked.kind,
            layout: linked.layout,
            is_adopted: false,
            groups: Groups::default(),
            depth_bounds: None,
            interpolation_differs: linked.interpolation_differs,
            packed_vertices: OnceLock::new(),
        };
        let options = request.options();
        if linkage.kind == PipelineKind::RayTracing {
            linkage.groups = Groups::new(stages, &options);
        }
        if linkage.kind == PipelineKind::Graphics && options.clamps_frag_depth {
            linkage.depth_bounds = Some(place_depth_bounds(request, &entries));
        }
        linkage.settle_layout(request, &entries, needs)?;
        Ok(linkage)
    }

    /// An adopted layout adds no needs: its creator had them met, perhaps by means unknown to us.
    fn settle_layout(
        &mut self,
        request: &Request,
        entries: &[EntryPoint],
        needs: &mut Requirements,
    ) -> Result<()> {
        if let Some(given) = &request.layout {
            self.layout = given.description().clone();
            self.is_adopted = given.is_adopted();
            if !self.is_adopted {
                needs.add_layout(&self.layout);
            }
            return Ok(());
        }

        for overrides in &request.options().overrides {
            self.layout.apply(overrides, entries)?;
        }
        if let Some(offset) = self.depth_bounds {
            self.layout.reserve_depth_bounds(offset);
        }
        needs.add_layout(&self.layout);
        for (index, given) in request.given_sets() {
            self.layout.replace_set(*index, given.description().clone())?;
            if !given.is_adopted() {
                needs.add_set(given.description());
            }
        }
        Ok(())
    }

    /// Holds the shaders and the layout against a device's limits.
    pub(super) fn audit(&self, entries: &[EntryPoint], audit: &mut Audit) -> Result<()> {
        for &entry in entries {
            limits::audit(entry, audit);
        }
        self.groups.audit(audit);

        // This needs no device, but waits for one: a runtime array's count often comes from a
        // device's limits, and so is still missing when the requirements are asked for.
        self.layout.check(entries)?;
        if !self.is_adopted {
            for error in audit.limits().exceeded_by(&self.layout, entries) {
                audit.exceeded(error);
            }
        }
        if let Some(offset) = self.depth_bounds {
            self.layout.check_depth_bounds(offset)?;
        }
        Ok(())
    }
}

/// A family's layout has one place for the bounds of all its members.
fn place_depth_bounds(request: &Request, entries: &[EntryPoint]) -> u32 {
    if let Some(given) = &request.layout
        && let Some(offset) = given.description().depth_bounds_offset()
    {
        return offset;
    }
    free_offset(entries)
}

/// Where depth bounds go: after the push constants of every one of `entries`.
pub(crate) fn free_offset(entries: &[EntryPoint]) -> u32 {
    let end = entries.iter().map(|&entry| depth_bounds_offset(entry)).max().unwrap_or(0);
    end.try_into().unwrap_or(u32::MAX)
}

//! Settling a pipeline's layout: the derived one, with all that the caller gave for it.

use ashpipe_layout::DescriptorModel;
use ashpipe_reflect::{Capability, DescriptorKind, EntryPoint};
use ashpipe_rewrite::depth_bounds_offset;

use super::Linkage;
use crate::error::{BuildErrorKind, Result};
use crate::profile::Requirements;
use crate::request::Request;

impl Linkage {
    /// `model` is the one that is [wanted](wanted_model), if any is.
    ///
    /// An adopted layout adds no needs: its creator had them met, perhaps by means unknown to us.
    pub(super) fn settle_layout(
        &mut self,
        request: &Request,
        model: Option<DescriptorModel>,
        entries: &[EntryPoint],
        needs: &mut Requirements,
    ) -> Result<()> {
        match request.whole_layout() {
            Some(given) => {
                self.layout = given.description().clone();
                self.is_adopted = given.is_adopted();
                if !self.is_adopted {
                    needs.add_layout(&self.layout);
                    needs.add_visibility(&self.layout, entries);
                }
            }
            None => self.derive_layout(request, model, entries, needs)?,
        }

        let given = self.layout.model();
        if let Some(wanted) = model
            && wanted != given
        {
            let problem =
                format!("the pipeline is for {wanted}, but is given a layout for {given}");
            return Err(BuildErrorKind::state(problem).into());
        }
        Ok(())
    }

    fn derive_layout(
        &mut self,
        request: &Request,
        model: Option<DescriptorModel>,
        entries: &[EntryPoint],
        needs: &mut Requirements,
    ) -> Result<()> {
        for overrides in &request.options().overrides {
            self.layout.apply(overrides, entries)?;
        }
        if let Some(offset) = self.depth_bounds {
            self.layout.reserve_depth_bounds(offset);
        }
        let start = request.layout_start();
        let own_start = start.filter(|start| !start.is_adopted()).map(|start| start.description());
        let own_sets = request.given_sets().iter().filter(|(_, set)| !set.is_adopted());
        let own_sets = own_sets.map(|(_, set)| set.description());

        // What the derived sets need depends on where they are kept.
        let given_model = match own_start {
            Some(start) => Some(start.model()),
            None => own_sets.clone().next().map(|set| set.model()),
        };
        self.layout.set_model(model.or(given_model).unwrap_or_default());
        for layout in [&self.layout].into_iter().chain(own_start) {
            needs.add_layout(layout);
            needs.add_visibility(layout, entries);
        }
        for set in own_sets {
            needs.add_set(set);
        }

        if let Some(start) = start {
            self.layout.start_with(start.description());
        }
        let sets = request.given_sets().iter().map(|(index, set)| (*index, set.description()));
        Ok(self.layout.replace_sets(sets)?)
    }
}

/// The model that was `asked` for, or else heaps if `entry` indexes them itself.
pub(crate) fn wanted_model(
    asked: Option<DescriptorModel>,
    entry: EntryPoint,
) -> Result<Option<DescriptorModel>> {
    if !entry.module().capabilities().contains(&Capability::DESCRIPTOR_HEAP) {
        return Ok(asked);
    }
    match asked {
        None | Some(DescriptorModel::Heap) => Ok(Some(DescriptorModel::Heap)),
        Some(other) => {
            let problem = format!(
                "the {entry} takes its descriptors from a heap, and so cannot have {other}"
            );
            Err(BuildErrorKind::Form(problem).into())
        }
    }
}

pub(super) fn is_given_mutable(request: &Request, set: u32, binding: u32) -> bool {
    let mut given =
        request.layout.as_ref().and_then(|layout| layout.description().binding(set, binding));
    if request.whole_layout().is_none()
        && let Some((_, own)) = request.given_sets().iter().rfind(|(index, _)| *index == set)
    {
        given = own.description().binding(binding);
    }
    given.is_some_and(|given| given.kind() == DescriptorKind::Mutable)
}

/// A family's layout has one place for the bounds of all its members.
pub(super) fn place_depth_bounds(request: &Request, entries: &[EntryPoint]) -> u32 {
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

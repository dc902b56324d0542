//! Using kept sets and tables, at a cost that does not depend on how much they hold.
//!
//! A set is named by its index among the recording's.

use std::sync::Arc;

use ash::vk::{self, ImageLayout as Layout};
use ashpipe_layout::{DescriptorWrites, PipelineLayout};
use ashpipe_reflect::Access;

use super::Commands;
use super::needs::stages_of;
use crate::Result;
use crate::queue::Resources;
use crate::resource::{Array, Held, KeptSet, Member, Part, Storage};
use crate::track::Need;

/// An entry of a table that the shaders pick by a constant index.
pub(super) struct Picked {
    pub(super) set: u32,
    pub(super) position: u32,
    pub(super) element: u32,
    pub(super) writes: DescriptorWrites<Held>,
}

impl Commands<'_> {
    /// Checks a set for `layout`, and returns the Vulkan set to bind. A table's entries are
    /// declared at once, as another thread may change them, and those that are `picked` are added there.
    #[inline(always)]
    pub(super) fn prepare_kept(
        &mut self,
        kept: usize,
        layout: &PipelineLayout,
        picked: &mut Vec<Picked>,
    ) -> Result<vk::DescriptorSet> {
        let used = &mut self.record.kept_sets.uses[kept];
        if used.checked_for != Some(layout.shaders_serial()) {
            used.set.check_for(layout)?;
            used.checked_for = Some(layout.shaders_serial());
            used.declared_at = None;
        }
        if let Storage::Fixed(set) = &used.set.storage {
            return Ok(set.raw);
        }
        let set = used.set.clone();
        self.use_table(layout, &set, picked)
    }

    fn use_table(
        &mut self,
        layout: &PipelineLayout,
        kept: &Arc<KeptSet>,
        picked: &mut Vec<Picked>,
    ) -> Result<vk::DescriptorSet> {
        let table = kept.table();
        let mut entries = table.lock();
        let raw = entries.lend(self.device, kept, &mut self.record)?;
        for (number, &position) in table.positions.iter().enumerate() {
            // What the shaders pick at run time is theirs to answer for.
            for element in layout.binding_facts(kept.index, position).picked() {
                let Some(entry) = entries.get(number, element) else { continue };
                // It is added first, so that an error can name what the entry holds.
                picked.push(Picked { set: kept.index, position, element, writes: entry.clone() });
                entry.check_part_for(layout, kept.index)?;
            }
        }
        for array in &entries.arrays {
            let Some(number) = table.array_at(array.position) else { continue };
            declare_array(
                &mut self.record.resources,
                layout,
                kept.index,
                array,
                entries.members_of(number),
            )?;
        }
        Ok(raw)
    }

    /// Whether an earlier command has declared all that this one would, with nothing changed since.
    #[inline]
    pub(super) fn is_declared(&self, kept: usize) -> bool {
        self.record.kept_sets.uses[kept].declared_at
            == Some(self.record.resources.tracker.version())
    }

    /// Declares what the shaders of `layout` use of a set, which is bound with these dynamic `offsets`.
    pub(super) fn declare_set(
        &mut self,
        kept: usize,
        layout: &PipelineLayout,
        offsets: &[u32],
    ) -> Result {
        let resources = &mut self.record.resources;
        let used = &mut self.record.kept_sets.uses[kept];
        let KeptSet { index, parts, arrays, members, .. } = &*used.set;
        for part in parts {
            declare_part(resources, layout, *index, part, offsets)?;
        }
        for array in arrays {
            declare_array(resources, layout, *index, array, members)?;
        }
        // Should the command be refused later, the version moves on.
        used.declared_at =
            if offsets.is_empty() { Some(resources.tracker.version()) } else { None };
        Ok(())
    }
}

/// Declares what the shaders do to one part of set number `set`.
#[inline(always)]
fn declare_part(
    resources: &mut Resources,
    layout: &PipelineLayout,
    set: u32,
    part: &Part,
    offsets: &[u32],
) -> Result {
    let facts = layout.binding_facts(set, part.position).of_kind(part.kind);
    let access = facts.access_at(part.element);
    // Even an image that is only asked for its size must be in its descriptor's layout.
    let touches =
        access.intersects(Access::READ | Access::WRITE) || part.layout != Layout::UNDEFINED;
    if facts.stages().is_empty() || !touches {
        return Ok(());
    }
    let offset =
        facts.dynamic_index(part.element).map_or(0, |index| u64::from(offsets[index as usize]));
    let need = Need::new(stages_of(facts.stages()), access.contains(Access::WRITE));
    let resource = resources.index(&part.object)?;
    resources.tracker.need(
        resource,
        part.cells.start + offset..part.cells.end + offset,
        need.in_layout(part.layout),
    );
    Ok(())
}

/// Declares what the shaders do to a large array of set number `set`, whose members are among these.
fn declare_array<'a>(
    resources: &mut Resources,
    layout: &PipelineLayout,
    set: u32,
    array: &Array,
    members: impl IntoIterator<Item = &'a Member>,
) -> Result {
    let facts = layout.binding_facts(set, array.position).of_kind(array.kind);
    if facts.stages().is_empty() {
        return Ok(());
    }
    if !facts.any_access().contains(Access::WRITE) {
        resources.need_group(&array.group, stages_of(facts.stages()));
        return Ok(());
    }
    for Member { part, .. } in members {
        if part.position == array.position && part.kind == array.kind {
            declare_part(resources, layout, set, part, &[])?;
        }
    }
    Ok(())
}

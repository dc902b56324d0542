//! Using kept sets and tables, at a cost that does not depend on how much they hold.

use std::sync::Arc;

use ash::vk;
use ashpipe_layout::{DescriptorWrites, PipelineLayout};
use ashpipe_reflect::{Access, DescriptorKind};

use super::needs::{declare, stages_of};
use crate::queue::{Record, Resources};
use crate::resource::{Array, Held, KeptSet, Storage, Table};
use crate::{Device, Result};

/// The kept set that was last given for some set number.
pub(super) struct Recent {
    pub(super) set: Arc<KeptSet>,
    /// Whether the command that is being recorded was given it.
    pub(super) is_given: bool,
    /// The serial of the shaders that it was last checked for.
    checked_for: Option<u64>,
    /// The tracker's version when its resources were last declared for those.
    declared_at: Option<u64>,
}

impl Recent {
    #[inline]
    pub(super) fn new(set: &Arc<KeptSet>) -> Self {
        Self { set: set.clone(), is_given: true, checked_for: None, declared_at: None }
    }

    /// Checks it for `layout`, and returns the Vulkan set to bind. A table's entries are declared
    /// at once, as another thread may change them.
    #[inline]
    pub(super) fn prepare(
        &mut self,
        device: &Device,
        record: &mut Record,
        layout: &PipelineLayout,
    ) -> Result<vk::DescriptorSet> {
        if self.checked_for != Some(layout.shaders_serial()) {
            self.set.check_for(layout)?;
            record.keep(&self.set);
            self.checked_for = Some(layout.shaders_serial());
            self.declared_at = None;
        }
        match &self.set.storage {
            Storage::Fixed(set) => Ok(set.raw),
            Storage::Table(table) => use_table(device, record, layout, &self.set, table),
        }
    }

    /// Whether the last command has declared all that this one would, with nothing changed since.
    #[inline]
    pub(super) fn is_declared(&self, resources: &Resources) -> bool {
        self.declared_at == Some(resources.tracker.version())
    }

    /// Declares what the shaders of `layout` use of it, which is bound with these dynamic `offsets`.
    #[inline]
    pub(super) fn declare(
        &mut self,
        resources: &mut Resources,
        layout: &PipelineLayout,
        offsets: &[u32],
    ) -> Result {
        // Should the command be refused later, its bindings are dropped, and this mark with them.
        self.declared_at =
            if offsets.is_empty() { Some(resources.tracker.version()) } else { None };
        let KeptSet { index, writes, arrays, .. } = &*self.set;
        if arrays.is_empty() {
            for usage in writes.usages(layout, *index) {
                declare(resources, usage, offsets)?;
            }
            return Ok(());
        }

        for position in 0..layout.sets()[*index as usize].description().bindings().len() as u32 {
            if arrays.iter().all(|array| array.position != position) {
                for usage in writes.usages_at(layout, *index, position) {
                    declare(resources, usage, offsets)?;
                }
            }
        }
        for array in arrays {
            declare_array(resources, layout, *index, array, [writes])?;
        }
        Ok(())
    }
}

fn use_table(
    device: &Device,
    record: &mut Record,
    layout: &PipelineLayout,
    kept: &Arc<KeptSet>,
    table: &Table,
) -> Result<vk::DescriptorSet> {
    let mut entries = table.lock();
    let raw = entries.lend(device, kept, record)?;
    for array in &entries.arrays {
        let Some(number) = table.array_at(array.position) else { continue };
        // What the shaders pick at run time is theirs to answer for.
        for element in
            layout.binding_facts(kept.index, array.position, DescriptorKind::Mutable).picked()
        {
            if let Some(entry) = entries.get(number, element) {
                entry.check_part_for(layout, kept.index)?;
            }
        }
        declare_array(&mut record.resources, layout, kept.index, array, entries.all_of(number))?;
    }
    Ok(raw)
}

/// Declares what the shaders use of a large array in set number `set`, whose descriptors are among
/// `contents`.
fn declare_array<'a>(
    resources: &mut Resources,
    layout: &PipelineLayout,
    set: u32,
    array: &Array,
    contents: impl IntoIterator<Item = &'a DescriptorWrites<Held>>,
) -> Result {
    let facts = layout.binding_facts(set, array.position, array.kind);
    if facts.stages().is_empty() {
        return Ok(());
    }
    if !facts.any_access().contains(Access::WRITE) {
        resources.need_group(&array.group, stages_of(facts.stages()));
        return Ok(());
    }
    for writes in contents {
        for usage in writes.usages_at(layout, set, array.position) {
            if usage.kind == array.kind {
                declare(resources, usage, &[])?;
            }
        }
    }
    Ok(())
}

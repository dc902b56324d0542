//! Shader stages as Vulkan takes them.

use std::ops::Range;

use ash::vk;
use smallvec::SmallVec;

use super::Program;
use super::mappings::mappings;
use super::newer::ShaderDescriptorSetAndBindingMappingInfoEXT as MappingInfo;
use crate::plan::{Plan, ShaderStage};
use crate::state::Next;

/// Each value has this many bytes to itself, so that all are aligned.
const SLOT_BYTES: u32 = size_of::<u64>() as u32;

/// The values of one stage's constants.
#[derive(Default)]
struct Values {
    entries: SmallVec<[vk::SpecializationMapEntry; 4]>,
    data: SmallVec<[u64; 4]>,
}

impl Values {
    fn new(stage: &ShaderStage) -> Self {
        let mut values = Self::default();
        for (constant_id, value) in stage.values() {
            // An entry must have its constant's own size (00776).
            let size = value.ty().size();
            let mut offset = values.data.len() as u32 * SLOT_BYTES;
            if cfg!(target_endian = "big") {
                offset += SLOT_BYTES - size;
            }
            values.entries.push(vk::SpecializationMapEntry {
                constant_id,
                offset,
                size: size as usize,
            });
            values.data.push(value.to_bits());
        }
        values
    }
}

/// The structs that one stage's create info may point to.
struct Extras<'a> {
    values: vk::SpecializationInfo<'a>,
    subgroup_size: vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo<'a>,
    mappings: MappingInfo,
}

/// Calls `then` with the create infos of a `range` of the plan's stages. They point to locals, and
/// so cannot be returned.
pub(super) fn with_infos<R>(
    program: &Program,
    plan: &Plan,
    range: Range<usize>,
    then: impl FnOnce(&[vk::PipelineShaderStageCreateInfo]) -> R,
) -> R {
    let all_values: SmallVec<[_; 2]> = plan.stages[range.clone()].iter().map(Values::new).collect();
    let mappings = mappings(&program.layout);
    let mut all_extras = SmallVec::<[_; 2]>::new();
    for values in &all_values {
        all_extras.push(Extras {
            values: vk::SpecializationInfo::default()
                .map_entries(&values.entries)
                .data(bytemuck::cast_slice(&values.data)),
            subgroup_size: Default::default(),
            mappings: MappingInfo {
                mapping_count: mappings.len() as u32,
                p_mappings: mappings.as_ptr(),
                ..MappingInfo::default()
            },
        });
    }

    let mut infos = SmallVec::<[_; 2]>::new();
    for (index, extras) in range.zip(&mut all_extras) {
        let stage = &program.shape.stages[index];
        let mut info =
            vk::PipelineShaderStageCreateInfo::default().stage(stage.stage).name(&stage.name);
        // Shader objects take the words themselves.
        if let Some(module) = program.modules.get(index) {
            info = info.module(module.raw);
        }
        let callers = plan.stages[index].next;
        info.p_next = Next::pointer(callers);
        if !mappings.is_empty() && !callers.is_some_and(|next| next.holds(extras.mappings.s_type)) {
            info = info.push_next(&mut extras.mappings);
        }
        if extras.values.map_entry_count > 0 {
            info = info.specialization_info(&extras.values);
        }
        if let Some(size) = stage.subgroups.size {
            extras.subgroup_size.required_subgroup_size = size;
            info = info.push_next(&mut extras.subgroup_size);
        }
        if stage.subgroups.are_full {
            info = info.flags(vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS);
        }
        infos.push(info);
    }
    then(&infos)
}

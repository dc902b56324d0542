//! Shader stages as Vulkan takes them.

use ash::vk;
use smallvec::SmallVec;

use crate::plan::{PlannedStage, ShaderStage};

/// What one stage's create info points to.
struct Backing {
    entries: SmallVec<[vk::SpecializationMapEntry; 4]>,
    data: SmallVec<[u64; 4]>,
}

impl Backing {
    /// Each value has 8 bytes to itself, so all are aligned, and its entry has its true size.
    fn new(stage: &ShaderStage) -> Self {
        let entries = stage.values().zip(0..).map(|((constant_id, value), index)| {
            let size = value.ty().size();
            let padding = if cfg!(target_endian = "big") { 8 - size } else { 0 };
            vk::SpecializationMapEntry {
                constant_id,
                offset: index * 8 + padding,
                size: size as usize,
            }
        });
        Self {
            entries: entries.collect(),
            data: stage.values().map(|(_, value)| value.to_bits()).collect(),
        }
    }
}

/// Calls `then` with the create infos of the stages, which `planned` and `stages` list alike.
pub(super) fn with_infos<R>(
    planned: &[PlannedStage],
    stages: &[ShaderStage],
    then: impl FnOnce(&[vk::PipelineShaderStageCreateInfo]) -> R,
) -> R {
    let backings: SmallVec<[_; 2]> = stages.iter().map(Backing::new).collect();
    let extras = backings.iter().zip(planned).map(|(backing, stage)| {
        let values = vk::SpecializationInfo::default()
            .map_entries(&backing.entries)
            .data(bytemuck::cast_slice(&backing.data));
        let size = stage.subgroups.size.unwrap_or(0);
        (
            values,
            vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default()
                .required_subgroup_size(size),
        )
    });
    let mut extras: SmallVec<[_; 2]> = extras.collect();
    let infos = planned.iter().zip(&mut extras).map(|(stage, (values, size))| {
        let mut info = vk::PipelineShaderStageCreateInfo::default()
            .stage(stage.stage)
            .module(stage.module.raw)
            .name(&stage.name);
        if values.map_entry_count > 0 {
            info = info.specialization_info(values);
        }
        if stage.subgroups.size.is_some() {
            info = info.push_next(size);
        }
        if stage.subgroups.are_full {
            info = info.flags(vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS);
        }
        info
    });
    then(&infos.collect::<SmallVec<[_; 2]>>())
}

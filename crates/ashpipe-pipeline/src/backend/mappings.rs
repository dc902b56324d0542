//! Telling the driver where each binding is in the descriptor heaps.

use ash::vk;
use ashpipe_layout::{BindingDescription, HeapBinding, PipelineLayout, Placement};
use ashpipe_reflect::DescriptorKind as Kind;

use super::newer::{
    self, DescriptorMappingSourceConstantOffsetEXT as ConstantOffset,
    DescriptorMappingSourceDataEXT as Data, DescriptorMappingSourcePushIndexEXT as PushIndex,
    DescriptorSetAndBindingMappingEXT as Mapping, ShaderDescriptorSetAndBindingMappingInfoEXT,
};

/// The bits of `VkSpirvResourceTypeFlagsEXT`.
const SAMPLERS: u32 = 1;
const IMAGES_AND_BUFFERS: u32 = 0b1111_1110;
const ACCELERATION_STRUCTURES: u32 = 1 << 8;

const WORD: u32 = size_of::<u32>() as u32;

// SAFETY: the registry has it extend that struct, and it starts with the usual header.
unsafe impl vk::ExtendsPipelineShaderStageCreateInfo
    for ShaderDescriptorSetAndBindingMappingInfoEXT
{
}

/// There are none unless the layout is for heaps.
pub(super) fn mappings(layout: &PipelineLayout) -> Vec<Mapping> {
    let properties = &layout.device().limits().properties().descriptor_heap;
    let mut mappings = Vec::new();
    for (index, set) in (0..).zip(layout.sets()) {
        let Some(table) = set.heap_table() else { continue };
        // The limits were checked, so a set that has a table has a place for its start.
        let table_at = properties.table_push_offset(index).unwrap_or(0);
        for (binding, place) in set.description().bindings().iter().zip(table.bindings()) {
            let blank = Mapping {
                descriptor_set: index,
                first_binding: binding.binding(),
                binding_count: 1,
                ..Mapping::default()
            };
            let source = Source::new(binding, place, table_at);
            if place.stride.resources > 0 {
                let mut resource_mask = IMAGES_AND_BUFFERS;
                if binding.kinds().any(|kind| kind == Kind::AccelerationStructure) {
                    resource_mask |= ACCELERATION_STRUCTURES;
                }
                mappings.push(source.fill(Mapping { resource_mask, ..blank }));
            }
            // A variable that is only a sampler takes its place from the fields for resources.
            if place.stride.samplers > 0 {
                let source = Source { resource: source.sampler, ..source };
                mappings.push(source.fill(Mapping { resource_mask: SAMPLERS, ..blank }));
            }
        }
    }
    mappings
}

/// A descriptor is at `offset + index * index_stride + element * array_stride`, where the index is
/// the word of push data at `index_at`.
#[derive(Clone, Copy)]
struct Formula {
    offset: u32,
    index_at: u32,
    index_stride: u32,
    array_stride: u32,
}

#[derive(Clone, Copy)]
struct Source {
    placement: Option<Placement>,
    resource: Formula,
    sampler: Formula,
}

impl Source {
    fn new(binding: &BindingDescription, place: &HeapBinding, table_at: u32) -> Self {
        let HeapBinding { offset, stride, .. } = *place;
        // The start of a table is pushed in bytes.
        let mut resource = Formula {
            offset: offset.resources,
            index_at: table_at,
            index_stride: 1,
            array_stride: stride.resources,
        };
        let mut sampler = Formula {
            offset: offset.samplers,
            index_at: table_at + WORD,
            index_stride: 1,
            array_stride: stride.samplers,
        };
        if let Some(Placement::PushedIndex(at)) = binding.placement() {
            resource.index_at = at;
            resource.index_stride = stride.resources;
            sampler.index_at =
                if stride.resources > 0 && stride.samplers > 0 { at + WORD } else { at };
            sampler.index_stride = stride.samplers;
        }
        Self { placement: binding.placement(), resource, sampler }
    }

    fn fill(&self, mut mapping: Mapping) -> Mapping {
        let Self { resource, sampler, .. } = *self;
        let data: &mut Data = &mut mapping.source_data;
        match self.placement {
            Some(Placement::Fixed(_)) => {
                mapping.source = newer::DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_CONSTANT_OFFSET_EXT;
                data.constant_offset = ConstantOffset {
                    heap_offset: resource.offset,
                    heap_array_stride: resource.array_stride,
                    sampler_heap_offset: sampler.offset,
                    sampler_heap_array_stride: sampler.array_stride,
                    ..ConstantOffset::default()
                };
            }
            Some(Placement::PushedAddress(offset)) => {
                mapping.source = newer::DESCRIPTOR_MAPPING_SOURCE_PUSH_ADDRESS_EXT;
                data.push_address_offset = offset;
            }
            Some(Placement::PushedData(offset)) => {
                mapping.source = newer::DESCRIPTOR_MAPPING_SOURCE_PUSH_DATA_EXT;
                data.push_data_offset = offset;
            }
            _ => {
                mapping.source = newer::DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_PUSH_INDEX_EXT;
                data.push_index = PushIndex {
                    heap_offset: resource.offset,
                    push_offset: resource.index_at,
                    heap_index_stride: resource.index_stride,
                    heap_array_stride: resource.array_stride,
                    sampler_heap_offset: sampler.offset,
                    sampler_push_offset: sampler.index_at,
                    sampler_heap_index_stride: sampler.index_stride,
                    sampler_heap_array_stride: sampler.array_stride,
                    ..PushIndex::default()
                };
            }
        }
        mapping
    }
}

/// The figures are those of `vulkan_core.h` on a 64-bit machine.
#[test]
#[cfg(target_pointer_width = "64")]
fn the_generated_structs_lie_as_in_c() {
    use std::mem::offset_of;

    assert_eq!(size_of::<ConstantOffset>(), 24);
    assert_eq!(size_of::<PushIndex>(), 48);
    assert_eq!(offset_of!(PushIndex, sampler_heap_offset), 28);
    assert_eq!(size_of::<Data>(), 56);
    assert_eq!(size_of::<Mapping>(), 96);
    assert_eq!(offset_of!(Mapping, source_data), 40);
    assert_eq!(size_of::<ShaderDescriptorSetAndBindingMappingInfoEXT>(), 32);
}

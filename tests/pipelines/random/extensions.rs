//! Drawing forms, places in heaps, and the state that extensions add.

use ashpipe::layout::HeapBytes;
use ashpipe::reflect::EntryPoint;
use ashpipe::{
    AdvancedBlend, DescriptorModel, Overrides, PipelineBuilder, Placement, Robustness, vk,
};
use fastrand::Rng;

use super::options::{pick, sometimes};

pub(super) fn model(rng: &mut Rng) -> DescriptorModel {
    use DescriptorModel::{Buffer, Heap, Sets};
    pick(rng, &[Sets, Sets, Sets, Buffer, Heap])
}

pub(super) fn place(mut overrides: Overrides, entries: &[EntryPoint], rng: &mut Rng) -> Overrides {
    for binding in entries.iter().flat_map(EntryPoint::bindings) {
        let offset = pick(rng, &[0, 4, 64, 128, 160, 252]);
        let placement = match rng.u8(..12) {
            0 => Placement::Fixed(HeapBytes { resources: offset, samplers: offset }),
            1 => Placement::PushedIndex(offset),
            2 => Placement::PushedAddress(offset),
            3 => Placement::PushedData(offset),
            _ => continue,
        };
        overrides = overrides.place((binding.set(), binding.binding()), placement);
    }
    overrides
}

pub(super) fn form<'a>(mut builder: PipelineBuilder<'a>, rng: &mut Rng) -> PipelineBuilder<'a> {
    if sometimes(rng) {
        let flags = vk::PipelineCreateFlags2KHR::from_raw(1 << rng.u32(..44));
        builder = builder.create_flags(flags);
    }
    if sometimes(rng) {
        let buffers = vk::PipelineRobustnessBufferBehaviorEXT::from_raw(rng.i32(0..4));
        let images = vk::PipelineRobustnessImageBehaviorEXT::from_raw(rng.i32(0..4));
        let robustness = Robustness::new().storage_buffers(buffers).vertex_inputs(buffers);
        builder = builder.robustness(robustness.images(images));
    }
    builder.statistics(sometimes(rng)).ray_libraries(rng.bool())
}

pub(super) fn state<'a>(builder: PipelineBuilder<'a>, rng: &mut Rng) -> PipelineBuilder<'a> {
    match rng.u8(..13) {
        0 => {
            let mode = vk::ConservativeRasterizationModeEXT::from_raw(rng.i32(0..3));
            builder.conservative_rasterization(mode, pick(rng, &[0.0, 0.5]))
        }
        1 => builder.line_mode(vk::LineRasterizationModeKHR::from_raw(rng.i32(0..5))),
        2 => builder.line_stipple(pick(rng, &[1, 256, 257]), rng.u16(..)),
        3 => builder.provoking_vertex(vk::ProvokingVertexModeEXT::LAST_VERTEX),
        4 => builder.rasterization_stream(pick(rng, &[1, 4])),
        5 => builder.depth_clip(rng.bool()),
        6 => builder.depth_clip_negative_one_to_one(true),
        7 => builder.tessellation_origin(vk::TessellationDomainOrigin::LOWER_LEFT),
        8 => {
            let samples = pick(rng, &[1, 4, 4, 8]);
            let side = pick(rng, &[1, 1, 2]);
            let locations = vec![[0.25, 0.5]; (samples * side * side) as usize];
            let builder = builder.samples(vk::SampleCountFlags::from_raw(samples));
            builder.sample_locations([side; 2], &locations)
        }
        9 => {
            let combiner = vk::FragmentShadingRateCombinerOpKHR::from_raw(rng.i32(0..5));
            builder.shading_rate([pick(rng, &[1, 2, 4]); 2], [combiner; 2])
        }
        10 => {
            let overlap = vk::BlendOverlapEXT::from_raw(rng.i32(0..3));
            let settings = AdvancedBlend::new().overlap(overlap);
            builder.advanced_blend(settings.target_premultiplied(rng.bool()))
        }
        11 => builder.attachment_locations(&mapping(rng)),
        _ => builder.input_attachment_indices(&mapping(rng), pick(rng, &[None, Some(2)]), None),
    }
}

fn mapping(rng: &mut Rng) -> Vec<Option<u32>> {
    let mut numbers = Vec::new();
    for _ in 0..pick(rng, &[0, 1, 1, 1, 2]) {
        numbers.push(pick(rng, &[None, Some(0), Some(1), Some(8)]));
    }
    numbers
}

//! Drawing constants, overrides and state. Each is mostly sensible, so that many pipelines build.

use ashpipe::layout::NumericType;
use ashpipe::reflect::{EntryPoint, ScalarType};
use ashpipe::vk::{self, DynamicState as Dynamic, Format, ShaderStageFlags as Stages};
use ashpipe::{
    Blend, ColorTarget, DescriptorModel, Overrides, PipelineBuilder, SamplerDescription,
    Specialization, Stage, VertexBuffer,
};
use fastrand::Rng;

use super::extensions;

type Builder<'a> = PipelineBuilder<'a>;

const NUMBERS: [i32; 14] = [-9, 0, 1, 1, 2, 3, 4, 8, 8, 16, 32, 64, 100, 1025];

pub(super) fn sometimes(rng: &mut Rng) -> bool {
    rng.u8(..8) == 0
}

pub(super) fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// What applies to the module that was added last.
pub(super) fn draw_for_stage<'a>(
    mut builder: Builder<'a>,
    entry: EntryPoint,
    rng: &mut Rng,
) -> Builder<'a> {
    let mut values = Specialization::new();
    for constant in entry.module().spec_constants() {
        if rng.u8(..3) == 0 {
            match constant.ty() {
                ScalarType::Bool => values.set(constant.id(), rng.bool()),
                _ => values.set(constant.id(), pick(rng, &NUMBERS)),
            };
        }
    }
    builder = builder.specialize_stage(values);
    if !entry.stage().has_workgroups() {
        return builder;
    }
    if sometimes(rng) {
        let size =
            [pick(rng, &[1, 3, 8, 32, 2048]), pick(rng, &[1, 1, 2, 7]), pick(rng, &[1, 1, 4])];
        builder = builder.workgroup_size(size);
    }
    if sometimes(rng) {
        builder = builder.subgroup_size(pick(rng, &[4, 8, 32]));
    }
    builder.full_subgroups(sometimes(rng))
}

pub(super) fn draw<'a>(
    mut builder: Builder<'a>,
    entries: &[EntryPoint],
    rng: &mut Rng,
) -> Builder<'a> {
    let model = extensions::model(rng);
    let mut overrides = overrides(entries, rng);
    if model == DescriptorModel::Heap {
        overrides = extensions::place(overrides, entries, rng);
    }
    builder = extensions::form(builder.descriptors(model).overrides(overrides), rng);
    let first = entries[0];
    if first.stage().is_ray_tracing() {
        return builder.recursion_depth(pick(rng, &[0, 1, 1, 2, 1000]));
    }
    if first.stage() == Stage::Compute {
        return builder;
    }
    if first.stage() == Stage::Vertex && rng.u8(..4) == 0 {
        builder = builder.vertex_buffer(vertex_buffer(first, rng));
    }
    builder = targets(builder, entries[entries.len() - 1], rng);
    for _ in 0..rng.usize(..5) {
        builder = state(builder, rng);
    }
    for _ in 0..pick(rng, &[0, 0, 1, 2]) {
        builder = extensions::state(builder, rng);
    }
    for _ in 0..pick(rng, &[0, 0, 1, 3]) {
        builder = builder.dynamic(dynamic_state(rng));
    }
    builder.fast_link(rng.u8(..3) == 0)
}

fn overrides(entries: &[EntryPoint], rng: &mut Rng) -> Overrides {
    const STAGES: [Stages; 5] =
        [Stages::ALL, Stages::ALL_GRAPHICS, Stages::COMPUTE, Stages::MESH_EXT, Stages::MISS_KHR];
    let mut overrides = Overrides::new().default_count(pick(rng, &[1, 4, 4, 16, 2000]));
    for binding in entries.iter().flat_map(EntryPoint::bindings) {
        let at = (binding.set(), binding.binding());
        overrides = match rng.u8(..40) {
            0 => overrides.dynamic(at),
            1 => overrides.inline(at),
            2 => overrides.immutable_samplers(at, [sampler(rng)]),
            3 => overrides.count(at, pick(rng, &[0, 2, 40, 5000, 2_000_000])),
            4 => overrides.partially_bound(at),
            5 => overrides.variable_count(at),
            6 => overrides.update_after_bind(at),
            7 => overrides.stages(at, pick(rng, &STAGES)),
            8 => overrides.push_descriptors(binding.set()),
            _ => overrides,
        };
    }
    if sometimes(rng) {
        overrides = overrides.all_stages(pick(rng, &STAGES));
    }
    if sometimes(rng) {
        overrides = overrides.push_constants(pick(rng, &STAGES), 0..pick(rng, &[4, 30, 128, 300]));
    }
    overrides
}

fn sampler(rng: &mut Rng) -> SamplerDescription {
    let linear = SamplerDescription::linear();
    match rng.u8(..7) {
        0 => linear.anisotropy(pick(rng, &[1.0, 16.0, 64.0])),
        1 => linear.compare(vk::CompareOp::LESS),
        2 => linear.address(vk::SamplerAddressMode::from_raw(rng.i32(0..6))),
        3 => linear.unnormalized(),
        4 => linear.level_of_detail(pick(rng, &[1.0, 100.0]), 0.0..=4.0),
        _ => linear,
    }
}

/// Any format at all, now and then.
fn format(usual: &[Format], rng: &mut Rng) -> Format {
    const FROM_EXTENSIONS: [Format; 3] =
        [Format::A8_UNORM_KHR, Format::A1B5G5R5_UNORM_PACK16_KHR, Format::A4R4G4B4_UNORM_PACK16];
    match rng.u8(..16) {
        0 | 1 => Format::from_raw(rng.i32(0..=Format::BC1_RGB_UNORM_BLOCK.as_raw())),
        2 => pick(rng, &FROM_EXTENSIONS),
        _ => pick(rng, usual),
    }
}

fn formats_for(scalar: ScalarType) -> &'static [Format] {
    match NumericType::of(scalar) {
        Some(NumericType::Signed) => &[Format::R32_SINT, Format::R8G8B8A8_SINT],
        Some(NumericType::Unsigned) => &[Format::R32_UINT, Format::R16G16_UINT],
        _ => &[Format::R8G8B8A8_UNORM, Format::R16G16B16A16_SFLOAT, Format::R32G32_SFLOAT],
    }
}

fn vertex_buffer(vertex: EntryPoint, rng: &mut Rng) -> VertexBuffer {
    let mut buffer =
        if rng.bool() { VertexBuffer::per_vertex() } else { VertexBuffer::per_instance() };
    for input in vertex.inputs() {
        buffer = match input.ty().scalar() {
            Some(scalar) if rng.bool() => {
                buffer.attribute_as(input.location(), format(formats_for(scalar), rng))
            }
            _ => buffer.attribute(input.location()),
        };
    }
    if sometimes(rng) {
        buffer = buffer.divisor(pick(rng, &[0, 2, u32::MAX]));
    }
    if sometimes(rng) { buffer.stride(pick(rng, &[0, 3, 64, 5000])) } else { buffer }
}

fn targets<'a>(mut builder: Builder<'a>, last: EntryPoint, rng: &mut Rng) -> Builder<'a> {
    let mut scalars = vec![ScalarType::F32; usize::from(sometimes(rng))];
    if last.stage() == Stage::Fragment {
        for slot in last.outputs().flat_map(|output| output.slots()) {
            let location = slot.location() as usize;
            scalars.resize(scalars.len().max(location + 1), ScalarType::F32);
            scalars[location] = slot.scalar();
        }
    }
    for scalar in scalars {
        let mut target = ColorTarget::new(format(formats_for(scalar), rng));
        if rng.u8(..4) == 0 {
            target = target.blend(blend(rng));
        }
        if sometimes(rng) {
            target = target.write_mask(vk::ColorComponentFlags::from_raw(rng.u32(..16)));
        }
        builder = builder.color_target(target.write_enable(!sometimes(rng)));
    }
    let depths =
        [Format::UNDEFINED, Format::D32_SFLOAT, Format::D24_UNORM_S8_UINT, Format::S8_UINT];
    builder.depth_target(format(&depths, rng))
}

fn blend(rng: &mut Rng) -> Blend {
    if rng.bool() {
        return pick(rng, &[Blend::ALPHA, Blend::ADD, Blend::DUAL_SOURCE]);
    }
    if rng.u8(..4) == 0 {
        let advanced = vk::BlendOp::ZERO_EXT.as_raw()..=vk::BlendOp::BLUE_EXT.as_raw();
        return Blend::advanced(vk::BlendOp::from_raw(rng.i32(advanced)));
    }
    let source = vk::BlendFactor::from_raw(rng.i32(0..20));
    let target = vk::BlendFactor::from_raw(rng.i32(0..20));
    Blend::new(source, vk::BlendOp::from_raw(rng.i32(0..5)), target)
}

fn state<'a>(builder: Builder<'a>, rng: &mut Rng) -> Builder<'a> {
    match rng.u8(..21) {
        0 | 1 => builder.topology(vk::PrimitiveTopology::from_raw(rng.i32(0..12))),
        2 => builder.primitive_restart(true),
        3 => builder.patch_points(pick(rng, &[1, 4, 33])),
        4 => builder.viewports(pick(rng, &[0, 2, 17])),
        5 => builder.rasterizer_discard(true),
        6 => builder.depth_clamp(true),
        7 => builder.polygon_mode(vk::PolygonMode::from_raw(rng.i32(0..3))),
        8 => builder.cull(vk::CullModeFlags::from_raw(rng.u32(..5))),
        9 => builder.depth_bias(1.0, 1.0, pick(rng, &[0.0, 0.5])),
        10 => builder.line_width(pick(rng, &[0.5, 3.0])),
        11 => builder.samples(vk::SampleCountFlags::from_raw(pick(rng, &[2, 3, 4, 4, 8, 64]))),
        12 => builder.sample_shading(pick(rng, &[0.0, 0.5, 2.0])),
        13 => builder.sample_mask(rng.u64(..)).alpha_to_one(rng.bool()),
        14 => builder.alpha_to_coverage(true),
        15 => builder.logic_op(vk::LogicOp::from_raw(rng.i32(0..17))),
        16 => builder.depth_bounds(0.25..=pick(rng, &[0.5, 2.0])),
        17 => builder.stencil(stencil(rng), stencil(rng)),
        18 => builder.clamp_frag_depth(),
        19 => builder.view_mask(pick(rng, &[1, 0b11, 0b1010, 1 << 20])),
        _ => builder.depth_test(vk::CompareOp::from_raw(rng.i32(0..9))).depth_write(rng.bool()),
    }
}

fn stencil(rng: &mut Rng) -> vk::StencilOpState {
    vk::StencilOpState::default()
        .pass_op(vk::StencilOp::from_raw(rng.i32(0..8)))
        .compare_op(vk::CompareOp::from_raw(rng.i32(0..8)))
        .write_mask(rng.u32(..256))
        .reference(rng.u32(..2))
}

/// Each extension numbers its states in a row.
fn dynamic_state(rng: &mut Rng) -> Dynamic {
    let rows = [
        [Dynamic::VIEWPORT, Dynamic::STENCIL_REFERENCE],
        [Dynamic::CULL_MODE, Dynamic::STENCIL_OP],
        [Dynamic::PATCH_CONTROL_POINTS_EXT, Dynamic::PRIMITIVE_RESTART_ENABLE],
        [Dynamic::TESSELLATION_DOMAIN_ORIGIN_EXT, Dynamic::RASTERIZATION_STREAM_EXT],
        [Dynamic::CONSERVATIVE_RASTERIZATION_MODE_EXT, Dynamic::DEPTH_CLIP_NEGATIVE_ONE_TO_ONE_EXT],
        [Dynamic::LINE_STIPPLE_KHR; 2],
        [Dynamic::SAMPLE_LOCATIONS_EXT; 2],
        [Dynamic::VERTEX_INPUT_EXT; 2],
        [Dynamic::COLOR_WRITE_ENABLE_EXT; 2],
    ];
    let [first, last] = pick(rng, &rows);
    Dynamic::from_raw(rng.i32(first.as_raw()..=last.as_raw()))
}

//! Two requests give one pipeline exactly if the driver would see no difference between them.

use std::collections::HashMap;

use ashpipe::vk::{
    BlendFactor, BlendOp, ColorComponentFlags as Mask, CompareOp, CullModeFlags as Cull,
    DynamicState as Dynamic, Format, FrontFace, PrimitiveTopology as Topology,
    SampleCountFlags as Samples, ShaderStageFlags as Stages,
};
use ashpipe::{
    AsSpirv, Blend, ColorTarget, Device, Feature, Overrides, PipelineBuilder, SamplerDescription,
    Shader, Spirv, Stage, VertexBuffer, spec, vk,
};
use devicekit::{Result, Test, shader, test};
use fastrand::Rng;

use crate::common::*;

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(of_compute_pipelines),
        test!(of_graphics_pipelines),
        test!(of_fast_linked_pipelines).needs(Feature::GRAPHICS_PIPELINE_LIBRARY),
        test!(follow_the_words_and_not_the_file),
        test!(take_a_given_layout_as_the_derived_one),
        test!(leave_out_what_discarding_makes_idle),
        test!(know_a_render_pass_by_its_identity),
        test!(know_a_chain_by_its_identity).needs(Feature::GRAPHICS_PIPELINE_LIBRARY),
    ]
}

type Spelling = for<'a> fn(PipelineBuilder<'a>) -> PipelineBuilder<'a>;

/// Settings that the driver tells apart, whatever those of other axes are. Each has the spellings
/// that it cannot tell apart.
type Axis = &'static [&'static [Spelling]];

const SAME: Spelling = |b| b;
const TARGET: ColorTarget = ColorTarget::new(COLOR);
const BY_CONSTANT: Blend = Blend::new(BlendFactor::CONSTANT_COLOR, BlendOp::ADD, BlendFactor::ONE);
const D16: Format = Format::D16_UNORM;

fn both_inputs(buffer: VertexBuffer) -> VertexBuffer {
    buffer.attribute("position").attribute("color")
}

fn stencil(builder: PipelineBuilder<'_>, reference: u32) -> PipelineBuilder<'_> {
    let face = vk::StencilOpState { reference, compare_op: CompareOp::EQUAL, ..Default::default() };
    builder.stencil(face, face)
}

fn with_stencil(builder: PipelineBuilder<'_>) -> PipelineBuilder<'_> {
    builder.depth_target(Format::D32_SFLOAT_S8_UINT)
}

#[rustfmt::skip]
const COMPUTE: &[Axis] = &[
    &[
        &[SAME, |b| b.specialize(spec! { "VALUE" => 1 }), |b| b.specialize(spec! { 0 => 1.0 })],
        &[
            |b| b.specialize(spec! { "VALUE" => 2 }),
            |b| b.specialize(spec! { 0 => 2u64 }),
            |b| b.specialize_stage(spec! { "VALUE" => 2u8 }),
            |b| b.specialize(spec! { "VALUE" => 9 }).specialize(spec! { "VALUE" => 2 }),
        ],
        &[|b| b.specialize(spec! { "VALUE" => u32::MAX })],
    ],
    &[
        &[SAME, |b| b.specialize(spec! { "SCALE" => 1 })],
        &[|b| b.specialize(spec! { "SCALE" => 0.1f32 }), |b| b.specialize(spec! { 1 => 0.1f64 })],
        &[|b| b.specialize(spec! { "SCALE" => 0.0 })],
        &[|b| b.specialize(spec! { "SCALE" => -0.0 })],
    ],
    &[&[SAME, |b| b.specialize(spec! { 2 => true })], &[|b| b.specialize(spec! { 2 => false })]],
    &[
        &[SAME, |b| b.overrides(Overrides::new().stages("result", Stages::COMPUTE))],
        &[|b| b.overrides(Overrides::new().dynamic("result")), |b| b.overrides(Overrides::new().dynamic((0, 0)))],
        &[|b| b.overrides(Overrides::new().count("result", 2))],
    ],
    &[&[SAME], &[|b| b.overrides(Overrides::new().push_constants(Stages::COMPUTE, 0..4))]],
    // SAFETY: any pipeline may have no flags, or that one.
    &[&[SAME, |b| unsafe { b.flags(Default::default()) }], &[|b| unsafe { b.flags(vk::PipelineCreateFlags::DISABLE_OPTIMIZATION) }]],
    &[&[SAME, |b| b.entry_point("main"), |b| b.entry_stage(Stage::Compute)]],
    &[&[SAME, |b| b.name("named"), |b| b.cull(Cull::BACK), |b| b.fast_link(true), |b| b.recursion_depth(2)]],
];

#[rustfmt::skip]
const GRAPHICS: &[Axis] = &[
    &[
        &[SAME, |b| b.topology(Topology::TRIANGLE_LIST)],
        &[|b| b.topology(Topology::TRIANGLE_STRIP)],
        &[|b| b.topology(Topology::TRIANGLE_STRIP).primitive_restart(true)],
        &[|b| b.topology(Topology::LINE_LIST)],
        &[|b| b.dynamic(Dynamic::PRIMITIVE_TOPOLOGY), |b| b.topology(Topology::TRIANGLE_STRIP).dynamic(Dynamic::PRIMITIVE_TOPOLOGY)],
        &[|b| b.topology(Topology::LINE_STRIP).dynamic(Dynamic::PRIMITIVE_TOPOLOGY)],
    ],
    &[
        &[SAME, |b| b.vertex_buffer(both_inputs(VertexBuffer::per_vertex())), |b| b.vertex_buffer(VertexBuffer::per_vertex().attribute(0).attribute(1).stride(20))],
        &[|b| b.vertex_buffer(both_inputs(VertexBuffer::per_vertex().stride(32)))],
        &[|b| b.vertex_buffer(both_inputs(VertexBuffer::per_instance()))],
        &[|b| b.vertex_buffer(VertexBuffer::per_vertex().attribute(1).attribute(0))],
        &[|b| b.vertex_buffer(VertexBuffer::per_vertex().attribute(0).attribute_as(1, COLOR).stride(20))],
        &[|b| b.vertex_buffer(VertexBuffer::per_vertex().attribute(0)).vertex_buffer(VertexBuffer::per_vertex().attribute(1))],
    ],
    &[
        &[SAME, |b| b.cull(Cull::BACK).cull(Cull::NONE)],
        &[|b| b.cull(Cull::BACK)],
        &[|b| b.dynamic(Dynamic::CULL_MODE), |b| b.dynamic(Dynamic::CULL_MODE).cull(Cull::FRONT).dynamic(Dynamic::CULL_MODE)],
    ],
    &[&[SAME, |b| b.front_face(FrontFace::COUNTER_CLOCKWISE)], &[|b| b.front_face(FrontFace::CLOCKWISE)]],
    &[&[SAME, |b| b.polygon_mode(vk::PolygonMode::FILL)], &[|b| b.polygon_mode(vk::PolygonMode::LINE)]],
    &[
        &[SAME, |b| b.line_width(1.0)],
        &[|b| b.line_width(2.0)],
        &[|b| b.dynamic(Dynamic::LINE_WIDTH), |b| b.line_width(3.0).dynamic(Dynamic::LINE_WIDTH)],
    ],
    &[
        &[SAME],
        &[|b| b.depth_bias(1.0, 0.0, 0.0)],
        &[|b| b.depth_bias(0.0, 1.0, 0.0)],
        &[|b| b.depth_bias(0.0, 0.0, 1.0)],
        &[|b| b.depth_bias(1.0, 2.0, 0.0).dynamic(Dynamic::DEPTH_BIAS), |b| b.depth_bias(3.0, 4.0, 0.0).dynamic(Dynamic::DEPTH_BIAS)],
    ],
    &[&[SAME], &[|b| b.depth_clamp(true)]],
    &[&[SAME, |b| b.viewports(1), |b| b.dynamic(Dynamic::VIEWPORT)], &[|b| b.viewports(2)]],
    &[
        &[SAME, |b| b.samples(Samples::TYPE_1), |b| b.sample_mask(1)],
        &[|b| b.samples(Samples::TYPE_4)],
        &[|b| b.samples(Samples::TYPE_4).sample_mask(0x03), |b| b.sample_mask(0xf3).samples(Samples::TYPE_4)],
        &[|b| b.samples(Samples::TYPE_4).sample_shading(0.5)],
        &[|b| b.samples(Samples::TYPE_4).sample_shading(1.0)],
    ],
    &[&[SAME], &[|b| b.alpha_to_coverage(true)], &[|b| b.alpha_to_one(true)]],
    &[
        &[|b| b.color_target(COLOR), |b| b.color_target(TARGET.blend(Blend::REPLACE).write_mask(Mask::RGBA))],
        &[|b| b.color_target(Format::B8G8R8A8_UNORM)],
        &[|b| b.color_target(COLOR).color_target(COLOR)],
        &[|b| b.color_target(TARGET.write_mask(Mask::R))],
        &[|b| b.color_target(TARGET.blend(Blend::ALPHA)), |b| b.color_target(TARGET.blend(Blend::ALPHA)).blend_constants([0.5; 4])],
        &[|b| b.color_target(TARGET.blend(Blend::PREMULTIPLIED))],
        &[|b| b.color_target(TARGET.blend(BY_CONSTANT))],
        &[|b| b.color_target(TARGET.blend(BY_CONSTANT)).blend_constants([0.5; 4])],
        &[|b| b.color_target(COLOR).logic_op(vk::LogicOp::XOR), |b| b.color_target(TARGET.blend(Blend::ADD)).logic_op(vk::LogicOp::XOR)],
        &[|b| b.color_target(COLOR).logic_op(vk::LogicOp::AND)],
    ],
    &[
        &[SAME, |b| b.depth_test(CompareOp::GREATER), |b| b.depth_write(false), |b| stencil(b, 1)],
        &[|b| b.depth_target(D16), |b| b.depth_test(CompareOp::LESS).depth_write(true).depth_target(D16), |b| stencil(b, 1).depth_target(D16)],
        &[|b| b.depth_target(D16).depth_test(CompareOp::GREATER)],
        &[|b| b.depth_target(D16).depth_write(false)],
        &[|b| b.depth_target(D16).depth_test(None), |b| b.depth_target(D16).depth_test(None).depth_write(false)],
        &[with_stencil],
        &[|b| stencil(with_stencil(b), 1)],
        &[|b| stencil(with_stencil(b), 2)],
        &[|b| stencil(with_stencil(b), 1).dynamic(Dynamic::STENCIL_REFERENCE), |b| stencil(with_stencil(b), 2).dynamic(Dynamic::STENCIL_REFERENCE)],
    ],
    &[&[SAME, |b| b.view_mask(0)], &[|b| b.view_mask(0b11)]],
    &[
        &[SAME, |b| b.specialize(spec! { "GAIN" => 1 })],
        &[|b| b.specialize(spec! { "GAIN" => 2.0 }), |b| b.specialize(spec! { 0 => 2 })],
    ],
    &[
        &[SAME, |b| b.overrides(Overrides::new())],
        &[|b| b.overrides(Overrides::new().dynamic("tuning")), |b| b.overrides(Overrides::new().dynamic("Tuning"))],
        &[|b| b.overrides(Overrides::new().all_stages(Stages::VERTEX))],
        &[|b| b.overrides(Overrides::new().immutable_samplers("albedo", [SamplerDescription::linear()]))],
        &[|b| b.overrides(Overrides::new().immutable_samplers("albedo", [SamplerDescription::nearest()]))],
    ],
    &[&[SAME], &[|b| b.clamp_frag_depth()]],
    &[&[SAME, |b| b.name("named"), |b| b.patch_points(4), |b| b.hit_group()]],
];

/// Goes from random settings to each that differs on one axis, and asks for every one several
/// times, spelled and ordered at random. Settings and pipelines must pair off.
fn explore(
    device: &Device,
    shaders: &[&Shader],
    axes: &[Axis],
    finish: Spelling,
    seeds: std::ops::Range<u64>,
) -> Result {
    let mut by_settings = HashMap::new();
    let mut by_pipeline = HashMap::new();
    for seed in seeds {
        let mut rng = Rng::with_seed(seed);
        let start: Vec<_> = axes.iter().map(|axis| rng.usize(..axis.len())).collect();
        let changes = (0..axes.len()).flat_map(|at| (0..axes[at].len()).map(move |to| (at, to)));
        for (axis, setting) in changes.flat_map(|change| [change; 3]) {
            let mut settings = start.clone();
            settings[axis] = setting;
            let mut calls: Vec<_> = (axes.iter().zip(&settings))
                .map(|(axis, &setting)| axis[setting][rng.usize(..axis[setting].len())])
                .collect();
            rng.shuffle(&mut calls);
            let mut modules: Vec<_> = shaders.iter().map(|own| any_form(own, &mut rng)).collect();
            rng.shuffle(&mut modules);

            let builder = PipelineBuilder::from_spirv(device, &modules[0]);
            let builder = modules[1..].iter().fold(builder, PipelineBuilder::stage);
            let builder = finish(calls.into_iter().fold(builder, |builder, call| call(builder)));
            builder.build()?;
            device.context().wait_for_background();
            let pipeline = builder.build()?;

            let known = by_pipeline.entry(pipeline.raw()).or_insert(settings.clone());
            assert_eq!(*known, settings, "seed {seed}: these share a pipeline");
            let known = *by_settings.entry(settings.clone()).or_insert(pipeline.raw());
            assert_eq!(known, pipeline.raw(), "seed {seed}: {settings:?} has two pipelines");
        }
    }
    assert_eq!(device.context().statistics().misses, by_settings.len() as u64);
    Ok(())
}

fn any_form<'a>(shader: &'a Shader, rng: &mut Rng) -> Spirv<'a> {
    match rng.u8(..3) {
        0 => shader.as_spirv(),
        1 => shader.words().as_spirv(),
        _ => bytemuck::cast_slice::<u32, u8>(shader.words()).as_spirv(),
    }
}

fn of_compute_pipelines(device: &Device) -> Result {
    explore(device, &[&STORE], COMPUTE, SAME, 0..12)
}

fn of_graphics_pipelines(device: &Device) -> Result {
    explore(device, &[&VERTEX, &MATERIAL], GRAPHICS, SAME, 0..4)
}

fn of_fast_linked_pipelines(device: &Device) -> Result {
    explore(device, &[&VERTEX, &MATERIAL], GRAPHICS, |builder| builder.fast_link(true), 4..6)
}

fn follow_the_words_and_not_the_file(device: &Device) -> Result {
    let first = PipelineBuilder::from_spirv(device, &*STORE).build()?;
    let copy = Scratch::new()?;
    std::fs::write(&copy, bytemuck::cast_slice(STORE.words()))?;
    let swapped: Vec<_> = STORE.words().iter().map(|word| word.swap_bytes()).collect();
    assert_eq!(PipelineBuilder::from_spirv(device, &Shader::from_file(&copy)?).build()?, first);
    assert_eq!(PipelineBuilder::from_spirv(device, &swapped).build()?, first);
    assert_eq!(store(device, 1).specialize((1, 1.0, true)).build()?, first);

    let other = shader("tests/cache/double.comp");
    let other = PipelineBuilder::from_spirv(device, &other).build()?;
    assert_ne!(other, first);
    assert_eq!(other.layout(), first.layout());
    Ok(())
}

fn take_a_given_layout_as_the_derived_one(device: &Device) -> Result {
    let derived = material(device).build()?;
    let layout = derived.layout();
    assert_eq!(material(device).layout(layout).build()?, derived);
    assert_eq!(material(device).set_layout(1, &layout.sets()[1]).build()?, derived);
    assert_ne!(material(device).set_layout(2, &layout.sets()[1]).build()?, derived);
    assert_ne!(triangle(device).layout(layout).build()?, triangle(device).build()?);
    Ok(())
}

fn leave_out_what_discarding_makes_idle(device: &Device) -> Result {
    let discarding = || PipelineBuilder::from_spirv(device, &*VERTEX).rasterizer_discard(true);
    let plain = discarding().build()?;
    assert_eq!(discarding().cull(Cull::BACK).line_width(2.0).sample_mask(0).build()?, plain);
    assert_ne!(discarding().topology(Topology::LINE_LIST).build()?, plain);
    assert_ne!(PipelineBuilder::from_spirv(device, &*VERTEX).build()?, plain);
    Ok(())
}

fn know_a_render_pass_by_its_identity(device: &Device) -> Result {
    with_render_pass(device, |pass| {
        with_render_pass(device, |twin| {
            let build = |pass, subpass, identity| {
                // SAFETY: both passes suit the pipeline, and are compatible.
                unsafe { triangle(device).render_pass(pass, subpass, identity) }.build()
            };
            assert_ne!(build(pass, 0, None)?, build(pass, 0, None)?);
            assert_eq!(device.context().statistics().pipelines, 0);

            let known = build(pass, 0, Some(0))?;
            assert_eq!(build(twin, 0, Some(0))?, known);
            assert_ne!(build(pass, 1, Some(0))?, known);
            assert_ne!(build(pass, 0, Some(1))?, known);
            assert_ne!(build(pass, 0, None)?, known);
            assert_ne!(triangle(device).build()?, known);
            Ok(())
        })
    })
}

fn know_a_chain_by_its_identity(device: &Device) -> Result {
    let chain = harmless_chain();
    let twin = harmless_chain();
    // SAFETY: the chains are valid and equal, and outlive the builds.
    let chained = |chain, identity| unsafe { triangle(device).next(chain, identity) };
    assert_ne!(chained(&chain, None).build()?, chained(&chain, None).build()?);
    let pending = [(); 2].map(|()| chained(&chain, None).build_in_background());
    assert_ne!(pending[0].wait()?, pending[1].wait()?);
    assert_eq!(device.context().statistics().pipelines, 0);

    let known = chained(&chain, Some(0)).build()?;
    assert_eq!(chained(&twin, Some(0)).build()?, known);
    assert_ne!(chained(&chain, Some(1)).build()?, known);
    assert_ne!(chained(&chain, None).build()?, known);
    assert_ne!(triangle(device).build()?, known);
    Ok(())
}

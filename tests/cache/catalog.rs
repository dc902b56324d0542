//! Requests that between them use every option of the builder that can be recorded.

use std::sync::LazyLock;

use anyhow::Result;
use ashpipe::layout::{BindingDescription, HeapBytes, LayoutDescription, SetDescription};
use ashpipe::reflect::SpecValue;
use ashpipe::vk::{DescriptorType as Type, ShaderStageFlags as Stages};
use ashpipe::{
    AdvancedBlend, Blend, BuildError, ColorTarget, Context, DescriptorModel, Overrides, Pipeline,
    PipelineBuilder, Placement, Robustness, SamplerDescription, Shader, ShaderObjects,
    Specialization, Stage, VertexBuffer, spec, vk,
};
use devicekit::shader;

use crate::common::*;

/// Builds those that the device can, which on a current lavapipe are all.
pub(crate) fn build_all(context: &Context) -> Result<Vec<Pipeline>> {
    let mut results = vec![
        constants(context).build(),
        PipelineBuilder::from_spirv(context, STORE.words()).specialize((7, 2.0, true)).build(),
        subgroups(context).build(),
        constants(context).workgroup_size([3, 2, 1]).build(),
        fixed_functions(context).build(),
        material(context).logic_op(vk::LogicOp::XOR).clamp_frag_depth().rewrites(false).build(),
        triangle(context).depth_target(vk::Format::D16_UNORM).depth_bounds(0.25..=0.5).build(),
        PipelineBuilder::from_spirv(context, &*VERTEX)
            .rasterizer_discard(true)
            .depth_test(None)
            .build(),
    ];
    results.extend(overrides().map(|overrides| material(context).overrides(overrides).build()));
    results.extend(given_layouts(context));
    results.extend(other_stages(context));
    results.extend(extended_state(context).map(|builder| builder.build()));
    results.extend(forms(context).map(|builder| builder.build()));
    results.push(partial_family(context));
    results.retain(|result| !result.as_ref().is_err_and(BuildError::is_device_lacking));
    assert!(results.len() >= 10);
    Ok(results.into_iter().collect::<Result<_, _>>()?)
}

fn constants(context: &Context) -> PipelineBuilder<'_> {
    PipelineBuilder::from_spirv(context, &*STORE)
        .name("constants")
        .entry_point("main")
        .entry_stage(Stage::Compute)
        .specialize(spec! { "VALUE" => 3u32, "SCALE" => SpecValue::Text("1.5".into()) })
        .specialize_stage(spec! { 2 => true })
}

fn subgroups(context: &Context) -> PipelineBuilder<'_> {
    static SAXPY: LazyLock<Shader> = LazyLock::new(|| shader("saxpy.comp"));
    let size = context.abilities().subgroup().subgroup_size;
    let builder = PipelineBuilder::from_spirv(context, &*SAXPY).specialize(spec! { 0 => size });
    builder.subgroup_size(size).full_subgroups(true)
}

fn fixed_functions(context: &Context) -> PipelineBuilder<'_> {
    let face = |reference| vk::StencilOpState {
        fail_op: vk::StencilOp::ZERO,
        pass_op: vk::StencilOp::REPLACE,
        depth_fail_op: vk::StencilOp::INVERT,
        compare_op: vk::CompareOp::EQUAL,
        compare_mask: 0x0f,
        write_mask: 0xf0,
        reference,
    };
    let factor = vk::BlendFactor::CONSTANT_COLOR;
    let op = vk::BlendOp::SUBTRACT;
    let blend = Blend::ALPHA.alpha(factor, op, vk::BlendFactor::DST_ALPHA);
    let positions = VertexBuffer::per_vertex().attribute("position");
    PipelineBuilder::from_spirv(context, &*VERTEX)
        .stage(&*MATERIAL)
        .vertex_buffer(positions)
        .vertex_buffer(VertexBuffer::per_instance().stride(12).attribute_at(1, COLOR, 4))
        .topology(vk::PrimitiveTopology::TRIANGLE_STRIP)
        .primitive_restart(true)
        .viewports(2)
        .depth_clamp(true)
        .polygon_mode(vk::PolygonMode::LINE)
        .cull(vk::CullModeFlags::FRONT)
        .front_face(vk::FrontFace::CLOCKWISE)
        .depth_bias(0.1, 2.0, 3.0)
        .line_width(2.0)
        .samples(vk::SampleCountFlags::TYPE_4)
        .sample_shading(0.5)
        .sample_mask(0b0101)
        .alpha_to_coverage(true)
        .alpha_to_one(true)
        .color_target(ColorTarget::new(COLOR).blend(blend).write_mask(vk::ColorComponentFlags::G))
        .blend_constants([0.1, 0.2, 0.3, 0.4])
        .depth_target(vk::Format::D32_SFLOAT_S8_UINT)
        .depth_test(vk::CompareOp::GREATER)
        .depth_write(false)
        .stencil(face(1), face(2))
        .view_mask(0b11)
        .dynamic(vk::DynamicState::VERTEX_INPUT_BINDING_STRIDE)
}

fn overrides() -> [Overrides; 6] {
    let sampler = SamplerDescription::linear()
        .border(vk::BorderColor::FLOAT_OPAQUE_WHITE)
        .anisotropy(2.0)
        .level_of_detail(0.5, 1.0..=3.0);
    let late = Overrides::new().partially_bound("albedo").variable_count("albedo");
    [
        Overrides::new().dynamic("tuning").stages((0, 0), Stages::VERTEX).count("albedo", 3),
        Overrides::new().inline("tuning").default_count(5).all_stages(Stages::GEOMETRY),
        Overrides::new().immutable_samplers("albedo", [sampler]),
        Overrides::new().push_descriptors(1),
        Overrides::new().push_constants(Stages::VERTEX, 4..16),
        late.update_after_bind("albedo"),
    ]
}

fn given_layouts(context: &Context) -> [Result<Pipeline, BuildError>; 3] {
    let samplers = [
        SamplerDescription::nearest().unnormalized(),
        SamplerDescription::linear().compare(vk::CompareOp::LESS),
    ];
    let set = SetDescription::new([
        BindingDescription::new(0, Type::STORAGE_BUFFER, 1, Stages::COMPUTE),
        BindingDescription::new(4, Type::SAMPLER, 2, Stages::COMPUTE).with_samplers(samplers),
    ]);
    let range = vk::PushConstantRange { stage_flags: Stages::COMPUTE, offset: 8, size: 4 };
    let members = [triangle(context), material(context).clamp_frag_depth()];
    [
        context.set_layout(&set).and_then(|set| store(context, 1).set_layout(0, &set).build()),
        (context.pipeline_layout(&LayoutDescription::new([set], &[range])))
            .and_then(|layout| store(context, 1).layout(&layout).build()),
        (context.family_layout(&members, &Overrides::new()))
            .and_then(|layout| triangle(context).layout(&layout).build()),
    ]
}

fn other_stages(context: &Context) -> [Result<Pipeline, BuildError>; 5] {
    let [vert, tesc, tese, geom, task, rgen, rint, rahit, rchit, rmiss, rcall] = [
        "vert", "tesc", "tese", "geom", "task", "rgen", "rint", "rahit", "rchit", "rmiss", "rcall",
    ]
    .map(|stage| shader(&format!("tests/cache/plain.{stage}")));
    let mesh = shader("tests/cache/corner.mesh");
    let start = |shader, stage| PipelineBuilder::from_spirv(context, shader).entry_stage(stage);
    let tessellated = (start(&vert, Stage::Vertex).patch_points(5))
        .stage(&tesc)
        .entry_stage(Stage::TessControl)
        .stage(&tese)
        .entry_stage(Stage::TessEval)
        .stage(&geom)
        .entry_stage(Stage::Geometry);
    let meshed = (start(&task, Stage::Task).color_target(COLOR))
        .stage(&mesh)
        .entry_stage(Stage::Mesh)
        .stage(&*FRAGMENT)
        .entry_stage(Stage::Fragment);
    let traced = (start(&rgen, Stage::RayGen).recursion_depth(2))
        .hit_group()
        .stage(&rint)
        .entry_stage(Stage::Intersection)
        .stage(&rahit)
        .entry_stage(Stage::AnyHit)
        .hit_group()
        .stage(&rchit)
        .entry_stage(Stage::ClosestHit)
        .stage(&rmiss)
        .entry_stage(Stage::Miss)
        .stage(&rcall)
        .entry_stage(Stage::Callable)
        .hit_group();
    [
        tessellated.build(),
        meshed.build(),
        traced.build(),
        tessellated.tessellation_origin(vk::TessellationDomainOrigin::LOWER_LEFT).build(),
        traced.ray_libraries(true).ray_payload_size(64).build(),
    ]
}

fn extended_state(context: &Context) -> [PipelineBuilder<'_>; 4] {
    let plain = || PipelineBuilder::from_spirv(context, &*VERTEX).stage(&*MATERIAL);
    let darken = ColorTarget::new(COLOR).blend(Blend::advanced(vk::BlendOp::DARKEN_EXT));
    let overestimate = vk::ConservativeRasterizationModeEXT::OVERESTIMATE;
    let combiners =
        [vk::FragmentShadingRateCombinerOpKHR::REPLACE, vk::FragmentShadingRateCombinerOpKHR::MAX];
    [
        plain()
            .color_target(ColorTarget::new(COLOR).write_enable(false))
            .vertex_buffer(VertexBuffer::per_vertex().attribute("position"))
            .vertex_buffer(VertexBuffer::per_instance().attribute(1).divisor(3))
            .topology(vk::PrimitiveTopology::LINE_LIST)
            .line_mode(vk::LineRasterizationModeKHR::BRESENHAM)
            .line_stipple(2, 0x0f0f)
            .provoking_vertex(vk::ProvokingVertexModeEXT::LAST_VERTEX)
            .depth_clip(false)
            .depth_clip_negative_one_to_one(true),
        plain()
            .color_target(darken)
            .advanced_blend(AdvancedBlend::new().source_premultiplied(false))
            .samples(vk::SampleCountFlags::TYPE_4)
            .sample_locations([1, 1], &[[0.25, 0.25], [0.75, 0.25], [0.25, 0.75], [0.75, 0.75]]),
        plain()
            .color_target(COLOR)
            .color_target(COLOR)
            .attachment_locations(&[None, Some(0)])
            .input_attachment_indices(&[Some(1), None], Some(2), Some(3)),
        // With nothing rasterized, these are recorded even by a device that lacks them.
        plain()
            .rasterizer_discard(true)
            .depth_clamp(true)
            .conservative_rasterization(overestimate, 0.5)
            .shading_rate([2, 4], combiners),
    ]
}

fn forms(context: &Context) -> [PipelineBuilder<'_>; 8] {
    let robustness = Robustness::DISABLED
        .storage_buffers(vk::PipelineRobustnessBufferBehaviorEXT::ROBUST_BUFFER_ACCESS);
    let in_heaps =
        |overrides| material(context).descriptors(DescriptorModel::Heap).overrides(overrides);
    let fixed = Placement::Fixed(HeapBytes { resources: 1024, samplers: 256 });
    [
        material(context).shader_objects(ShaderObjects::Linked),
        triangle(context).shader_objects(ShaderObjects::Separate),
        material(context).descriptors(DescriptorModel::Buffer),
        in_heaps(
            Overrides::new().place("albedo", fixed).place("tuning", Placement::PushedData(64)),
        ),
        in_heaps(
            Overrides::new()
                .place("albedo", Placement::PushedIndex(32))
                .place("tuning", Placement::PushedAddress(64)),
        ),
        store(context, 2).robustness(robustness).statistics(true),
        store(context, 3).create_flags(vk::PipelineCreateFlags2KHR::DISPATCH_BASE),
        PipelineBuilder::from_spirv(context, &*STORE).specialize(Specialization::from_words(&[11])),
    ]
}

fn partial_family(context: &Context) -> Result<Pipeline, BuildError> {
    let overrides = Overrides::new().all_stages(Stages::TESSELLATION_CONTROL);
    let members = [material(context).descriptors(DescriptorModel::Buffer)];
    let start = context.partial_family_layout(&members, 1, &overrides)?;
    material(context).extend_layout(&start).build()
}

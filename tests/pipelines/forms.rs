//! Each form gives the values and the pixels that a pipeline with descriptor sets does.

use ashpipe::layout::{Descriptor, DescriptorWrites, HeapBytes, PushConstants};
use ashpipe::vk::{BufferUsageFlags as BufferUsage, ImageUsageFlags as Usage};
use ashpipe::{
    BindingTable, Blend, Buffer, BufferDescription, ColorTarget, DescriptorModel as Model, Device,
    Feature, Geometry, GroupKind, Image, ImageDescription, Overrides, PipelineBuilder, Placement,
    RayInstance, SamplerDescription, ShaderObjects, Target, spec, vk,
};
use devicekit::{Result, Test, assert_error, test};

use crate::engine::{self, AREA, Engine, Mapped, Used, bytes_from, dispatch, whole};
use crate::support::{BLANK, DEPTH, Pixel, RGBA, floats, image, render, stages};

pub(crate) fn tests() -> Vec<Test> {
    let buffers = Feature::DESCRIPTOR_BUFFER;
    let heaps = Feature::DESCRIPTOR_HEAP;
    let objects = Feature::SHADER_OBJECT;
    vec![
        test!(sets_with_a_pipeline),
        test!(sets_with_shader_objects).needs(objects),
        test!(buffers_with_a_pipeline).needs(buffers),
        test!(buffers_with_shader_objects).needs(buffers).needs(objects),
        test!(heaps_with_a_pipeline).needs(heaps),
        test!(heaps_with_shader_objects).needs(heaps).needs(objects),
        test!(each_model_fast_links)
            .needs(buffers)
            .needs(heaps)
            .needs(Feature::GRAPHICS_PIPELINE_LIBRARY),
        test!(each_model_traces_rays)
            .needs(buffers)
            .needs(heaps)
            .needs(Feature::RAY_TRACING_PIPELINE),
        test!(each_model_writes_immutable_samplers).needs(buffers).needs(heaps),
        test!(buffers_take_inline_blocks_and_push_descriptors)
            .needs(Feature::DESCRIPTOR_BUFFER_PUSH_DESCRIPTORS),
        test!(buffers_tell_their_layout_and_check_their_writes).needs(buffers),
        test!(an_adopted_set_for_buffers_takes_the_others_along).needs(buffers),
        test!(the_recorder_names_the_form_that_it_cannot_take)
            .needs(buffers)
            .needs(heaps)
            .needs(objects),
    ]
}

type Finish = for<'a> fn(PipelineBuilder<'a>) -> PipelineBuilder<'a>;

const PIPELINE: &[Finish] = &[|builder| builder];
const OBJECTS: &[Finish] = &[
    |builder| builder.shader_objects(ShaderObjects::Linked),
    |builder| builder.shader_objects(ShaderObjects::Separate),
];

fn sets_with_a_pipeline(device: &Device) -> Result {
    assert_alike(device, Model::Sets, PIPELINE)
}

fn sets_with_shader_objects(device: &Device) -> Result {
    assert_alike(device, Model::Sets, OBJECTS)
}

fn buffers_with_a_pipeline(device: &Device) -> Result {
    assert_alike(device, Model::Buffer, PIPELINE)
}

fn buffers_with_shader_objects(device: &Device) -> Result {
    assert_alike(device, Model::Buffer, OBJECTS)
}

fn heaps_with_a_pipeline(device: &Device) -> Result {
    assert_alike(device, Model::Heap, PIPELINE)
}

fn heaps_with_shader_objects(device: &Device) -> Result {
    assert_alike(device, Model::Heap, OBJECTS)
}

fn assert_alike(device: &Device, model: Model, finishes: &[Finish]) -> Result {
    let scene = Scene::new(device)?;
    for finish in finishes {
        let saxpy = devicekit::shader("saxpy.comp");
        let saxpy = PipelineBuilder::from_spirv(device, &saxpy)
            .specialize(spec! { "GROUP_SIZE" => 4, "BIAS" => 0.5 });
        assert_eq!(run_saxpy(device, finish(saxpy.descriptors(model)))?, [13.5, 26.5, 39.5, 52.5]);
        assert_eq!(
            read_kinds(device, finish(stages(device, &["kinds.comp"]).descriptors(model)))?,
            KINDS
        );
        assert_eq!(
            scene.draw_raw(finish(textured(device).descriptors(model)))?,
            scene.draw_recorded()?
        );
    }
    Ok(())
}

fn each_model_fast_links(device: &Device) -> Result {
    let scene = Scene::new(device)?;
    for model in [Model::Sets, Model::Buffer, Model::Heap] {
        let builder = textured(device).descriptors(model).fast_link(true);
        let links = device.context().statistics().fast_links;
        let quick = scene.draw_raw(builder.clone())?;
        assert_eq!(device.context().statistics().fast_links, links + 1);
        device.context().wait_for_background();
        assert!(!builder.build()?.is_fast_linked());
        assert_eq!(quick, scene.draw_recorded()?);
        assert_eq!(quick, scene.draw_raw(builder)?);
    }
    Ok(())
}

fn run_saxpy(device: &Device, builder: PipelineBuilder) -> Result<Vec<f32>> {
    let pipeline = builder.build()?;
    let x = device.buffer_from(&[1.0f32, 2.0, 3.0, 4.0])?;
    let y = device.buffer_from(&[10.0f32, 20.0, 30.0, 40.0])?;
    let mut writes = DescriptorWrites::new(pipeline.layout());
    writes.bind("x", whole(&x))?.bind("y", whole(&y))?;
    let mut push = PushConstants::new(pipeline.layout());
    push.set("a", 3.0)?;
    let mut engine = Engine::new(device, pipeline.layout().description().model())?;
    dispatch(&mut engine, &pipeline, &writes, &push, Used { buffers: &[&x, &y], images: &[] })?;
    Ok(y.read()?)
}

/// What `kinds.comp` reads.
const KINDS: [u32; 9] = [1064, 10, 21, 1128, 1192, 30, 41, 1257, 1321];

/// Word N holds 1000 + N.
pub(crate) fn numbers(device: &Device) -> Result<Buffer> {
    let usage = BufferUsage::UNIFORM_TEXEL_BUFFER
        | BufferUsage::STORAGE_TEXEL_BUFFER
        | device.buffer(4)?.usage();
    let buffer = device.buffer(BufferDescription::new(4 * 512).usage(usage))?;
    buffer.write(0, &Vec::from_iter(1000..1512u32))?;
    Ok(buffer)
}

/// Two texels: `first`, and the number after it.
pub(crate) fn pair(device: &Device, first: u32) -> Result<Image> {
    let usage = Usage::SAMPLED | Usage::STORAGE | Usage::TRANSFER_DST;
    let image = device.image(ImageDescription::new(vk::Format::R32_UINT, [2, 1]).usage(usage))?;
    image.write(&[first, first + 1])?;
    Ok(image)
}

/// At 1.25, this one gives the first of two texels, and `clamping` the second.
pub(crate) fn repeating() -> SamplerDescription {
    SamplerDescription::nearest().address(vk::SamplerAddressMode::REPEAT)
}

pub(crate) fn clamping() -> SamplerDescription {
    SamplerDescription::nearest().address(vk::SamplerAddressMode::CLAMP_TO_EDGE)
}

fn read_kinds(device: &Device, builder: PipelineBuilder) -> Result<Vec<u32>> {
    let pipeline = builder.build()?;
    let description = pipeline.layout().description();
    let result = device.buffer_from(&[0u32; 9])?;
    let numbers = numbers(device)?;
    let images = [&pair(device, 10)?, &pair(device, 20)?, &pair(device, 30)?, &pair(device, 40)?];
    let mut engine = Engine::new(device, description.model())?;

    let mut block = bytes_from(&numbers, 256);
    if description.binding(0, 2).unwrap().ty() == vk::DescriptorType::INLINE_UNIFORM_BLOCK {
        block = Descriptor::inline(&1064u32.to_ne_bytes());
    }
    let mut writes = DescriptorWrites::new(pipeline.layout());
    writes
        .bind("result", whole(&result))?
        .bind("block", block)?
        .bind_element("combined", 0, engine.image(images[0], Usage::SAMPLED))?
        .bind_element("combined", 1, engine.image(images[1], Usage::SAMPLED))?
        .bind_element("parts", 0, bytes_from(&numbers, 512))?
        .bind_element("parts", 1, bytes_from(&numbers, 768))?
        .bind("separate", engine.image(images[2], Usage::SAMPLED))?
        .bind("stored", engine.image(images[3], Usage::STORAGE))?;
    // Push descriptors take views, in any model.
    let mut viewer = Engine::new(device, Model::Sets)?;
    let maker = if description.sets()[2].is_push_descriptor() { &mut viewer } else { &mut engine };
    writes
        .bind("texels", maker.texels(&numbers, 1024)?)?
        .bind("storedTexels", maker.texels(&numbers, 1280)?)?;
    if !description.binding(2, 1).unwrap().has_immutable_samplers() {
        writes
            .bind_element("combined", 0, engine.sampler(repeating())?)?
            .bind_element("combined", 1, engine.sampler(clamping())?)?
            .bind("nearest", engine.sampler(repeating())?)?;
    }
    let push = PushConstants::new(pipeline.layout());
    dispatch(
        &mut engine,
        &pipeline,
        &writes,
        &push,
        Used { buffers: &[&result, &numbers], images: &images },
    )?;
    Ok(result.read()?)
}

fn each_model_writes_immutable_samplers(device: &Device) -> Result {
    let overrides = Overrides::new()
        .immutable_samplers("combined", [repeating(), clamping()])
        .immutable_samplers("nearest", [repeating()]);
    for model in [Model::Sets, Model::Buffer, Model::Heap] {
        let builder =
            stages(device, &["kinds.comp"]).descriptors(model).overrides(overrides.clone());
        assert_eq!(read_kinds(device, builder)?, KINDS, "{model}");
    }
    Ok(())
}

fn buffers_take_inline_blocks_and_push_descriptors(device: &Device) -> Result {
    // The last is dropped, as descriptor buffers forbid its flag.
    let overrides = Overrides::new().inline("block").push_descriptors(2).update_after_bind("parts");
    let builder = stages(device, &["kinds.comp"]).descriptors(Model::Buffer).overrides(overrides);
    assert_eq!(read_kinds(device, builder.clone())?, KINDS);

    let pipeline = builder.build()?;
    let mut late = pipeline.layout().description().clone();
    late.apply(
        &Overrides::new().update_after_bind("parts"),
        &Vec::from_iter(pipeline.entry_points()),
    )?;
    assert_error(device.context().pipeline_layout(&late), &["late updates"]);
    Ok(())
}

fn textured(device: &Device) -> PipelineBuilder<'_> {
    stages(device, &["textured.vert", "textured.frag"])
        .color_target(ColorTarget::new(RGBA).blend(Blend::ALPHA))
        .depth_target(DEPTH)
}

/// Three half-clear triangles: the second is behind the first, and the third in front.
struct Scene<'d> {
    device: &'d Device,
    vertices: Buffer,
    frame: Buffer,
    texture: Image,
}

const TINT: [f32; 4] = [1.0, 1.0, 0.5, 0.5];

impl<'d> Scene<'d> {
    fn new(device: &'d Device) -> Result<Self> {
        let corners = [
            [[-2.0f32, -2.0, 0.5], [1.5, -2.0, 0.5], [-2.0, 1.5, 0.5]],
            [[-2.0, -2.0, 0.7], [6.0, -2.0, 0.7], [-2.0, 6.0, 0.7]],
            [[-2.0, 0.5, 0.2], [6.0, 0.5, 0.2], [-2.0, 6.0, 0.2]],
        ];
        let texture = device.image(ImageDescription::new(RGBA, [2, 2]))?;
        texture.write(&[[255u8, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [255; 4]])?;
        Ok(Self {
            device,
            vertices: device.buffer_from(&corners)?,
            frame: device.buffer_from(&[0.1f32, 0.0])?,
            texture,
        })
    }

    fn draw_recorded(&self) -> Result<(Vec<Pixel>, Vec<f32>)> {
        let device = self.device;
        let pipeline = textured(device).build()?;
        let sampler = device.sampler(clamping())?;
        let canvas = image(device, RGBA)?;
        let depth = image(device, DEPTH)?;
        render(
            device,
            &[Target::clear(&canvas, floats(BLANK)), Target::clear(&depth, 1.0)],
            |pass| {
                let call = pass
                    .graphics(&pipeline)
                    .bind("frame", &self.frame)
                    .bind("albedo", (&self.texture, &sampler));
                call.push("tint", TINT).vertices(&self.vertices).draw(0..9, 0..1)
            },
        )?;
        let pixels: Vec<Pixel> = canvas.read()?;
        // The first is hidden from the second triangle, and the last has the third blended over it.
        assert!(pixels[0][0].abs_diff(128) <= 1 && pixels[15][1].abs_diff(191) <= 1, "{pixels:?}");
        Ok((pixels, depth.read()?))
    }

    fn draw_raw(&self, builder: PipelineBuilder) -> Result<(Vec<Pixel>, Vec<f32>)> {
        let device = self.device;
        let pipeline = builder.build()?;
        let mut engine = Engine::new(device, pipeline.layout().description().model())?;
        let mut writes = DescriptorWrites::new(pipeline.layout());
        writes
            .bind("frame", whole(&self.frame))?
            .bind("albedo", engine.image(&self.texture, Usage::SAMPLED))?
            .bind("albedo", engine.sampler(clamping())?)?;

        let canvas = image(device, RGBA)?;
        let depth = image(device, DEPTH)?;
        let used = Used { buffers: &[&self.vertices, &self.frame], images: &[&self.texture] };
        engine::draw(device, &[&canvas, &depth], floats(BLANK), used, |commands| {
            // SAFETY: all that the shaders use is bound, and outlives the commands.
            unsafe {
                pipeline.bind_to_area(commands, AREA);
                engine.bind(commands, &pipeline, &writes)?;
                PushConstants::new(pipeline.layout()).set("tint", TINT)?.record(commands)?;
                device.raw().cmd_bind_vertex_buffers(commands, 0, &[self.vertices.raw()], &[0]);
                device.raw().cmd_draw(commands, 9, 1, 0, 0);
            }
            Ok(())
        })?;
        Ok((canvas.read()?, depth.read()?))
    }
}

fn each_model_traces_rays(device: &Device) -> Result {
    let triangle = [[-0.4, -0.4, 1.0], [0.4, -0.4, 1.0], [0.0, 0.4, 1.0]];
    let bottom = device.bottom_level(&[Geometry::triangles(&triangle)])?;
    let scene = device.top_level(&[RayInstance::new(&bottom)])?;
    for model in [Model::Sets, Model::Buffer, Model::Heap] {
        for has_libraries in [false, true] {
            let builder = stages(device, &["trace.rgen", "sky.rmiss", "record.rchit"]);
            let mut builder = builder.descriptors(model).ray_libraries(has_libraries);
            // lavapipe gives no push data to a pipeline for heaps that is made of libraries.
            if model == Model::Heap && has_libraries {
                let at = |resources| Placement::Fixed(HeapBytes { resources, samplers: 0 });
                builder = builder
                    .overrides(Overrides::new().place("scene", at(1024)).place("result", at(2048)));
            }
            let pipeline = builder.build()?;
            let table =
                BindingTable::new(&pipeline)?.records(GroupKind::Hit, [(0, 77u32.to_ne_bytes())]);
            let bytes = table.to_bytes()?;
            let memory = Mapped::new(
                device,
                bytes.len() as u64 + table.alignment(),
                BufferUsage::SHADER_BINDING_TABLE_KHR,
            )?;
            let address = memory.address.next_multiple_of(table.alignment());
            memory.bytes[(address - memory.address) as usize..][..bytes.len()]
                .copy_from_slice(&bytes);
            let regions = table.regions(address, 0).unwrap();

            let result = device.buffer_from(&[0u32; 2])?;
            let mut engine = Engine::new(device, model)?;
            let mut writes = DescriptorWrites::new(pipeline.layout());
            engine::run(device, Used { buffers: &[&result], images: &[] }, |commands| {
                let rays = device.context().device().ray_tracing_pipeline();
                // SAFETY: all that the shaders use is bound, and outlives the commands.
                unsafe {
                    writes
                        .bind("result", whole(&result))?
                        .bind("scene", Descriptor::acceleration_structure(scene.raw()))?;
                    pipeline.bind(commands);
                    engine.bind(commands, &pipeline, &writes)?;
                    rays.cmd_trace_rays(
                        commands,
                        &regions.raygen,
                        &regions.miss,
                        &regions.hit,
                        &regions.callable,
                        2,
                        1,
                        1,
                    );
                }
                Ok(())
            })?;
            assert_eq!(result.read::<u32>()?, [77, 1], "{model}, {has_libraries}");
        }
    }
    Ok(())
}

fn buffers_tell_their_layout_and_check_their_writes(device: &Device) -> Result {
    let saxpy = devicekit::shader("saxpy.comp");
    let builder = PipelineBuilder::from_spirv(device, &saxpy).descriptors(Model::Buffer);
    let pipeline = builder.build()?;
    let layout = pipeline.layout();
    let size = layout.sets()[0].buffer_size().unwrap() as usize;
    assert_eq!(layout.buffer_offset("y")?, layout.sets()[0].buffer_offset(1));
    assert_ne!(layout.buffer_offset("x")?, layout.buffer_offset("y")?);
    assert_error(layout.buffer_offset("z"), &["`z`"]);

    let buffer = device.buffer(16)?;
    let mut bytes = vec![0; size];
    let mut writes = DescriptorWrites::new(layout);
    writes.bind("x", whole(&buffer))?;
    assert_error(writes.write_to_buffer(0, &mut bytes), &["`y`", "not bound"]);
    let info = vk::BufferCreateInfo::default().size(16).usage(BufferUsage::STORAGE_BUFFER);
    // SAFETY: it is refused before its handle is used.
    writes.bind("y", unsafe { Descriptor::buffer(buffer.raw(), &info, 0..16) })?;
    assert_error(writes.write_to_buffer(0, &mut bytes), &["`y`", "SHADER_DEVICE_ADDRESS"]);
    writes.bind("y", whole(&buffer))?;
    assert_error(
        writes.write_to_buffer(0, &mut bytes[1..]),
        &["set 0", &format!("takes {size} bytes")],
    );
    assert_eq!(bytes, vec![0; size], "a refusal writes nothing");
    // SAFETY: it is refused before the set is used.
    assert_error(
        unsafe { writes.update(0, vk::DescriptorSet::null()) },
        &["is for descriptor buffers"],
    );

    assert_error(
        builder.overrides(Overrides::new().dynamic("x")).build(),
        &["`x`", "dynamic offset"],
    );
    Ok(())
}

/// Vulkan allows no layout in which only some sets are for descriptor buffers (08008).
fn an_adopted_set_for_buffers_takes_the_others_along(device: &Device) -> Result {
    let plain = stages(device, &["kinds.comp"]).build()?;
    let bindings = plain.layout().sets()[0].description().raw_bindings();
    let info = vk::DescriptorSetLayoutCreateInfo::default()
        .flags(vk::DescriptorSetLayoutCreateFlags::DESCRIPTOR_BUFFER_EXT)
        .bindings(&bindings);
    // SAFETY: the layout is made from that info, and destroyed after all that is made with it.
    unsafe {
        let raw = device.raw().create_descriptor_set_layout(&info, None)?;
        let adopted = device.context().adopt_set_layout(raw, &info);
        let builder = stages(device, &["kinds.comp"]).set_layout(0, &adopted);
        assert_eq!(read_kinds(device, builder.clone())?, KINDS);
        let mixed = builder.clone().set_layout(2, &plain.layout().sets()[2]);
        assert_error(mixed.build(), &["set 2", "is for descriptor sets", "descriptor buffers"]);
        assert_error(
            builder.descriptors(Model::Sets).build(),
            &["is for descriptor sets", "descriptor buffers"],
        );
        device.context().trim(0);
        device.raw().destroy_descriptor_set_layout(raw, None);
    }
    Ok(())
}

fn the_recorder_names_the_form_that_it_cannot_take(device: &Device) -> Result {
    let builder = || stages(device, &["kinds.comp"]);
    for (builder, form) in [
        (builder().shader_objects(ShaderObjects::Linked), "shader objects"),
        (builder().descriptors(Model::Buffer), "descriptor buffers"),
        (builder().descriptors(Model::Heap), "descriptor heaps"),
    ] {
        let pipeline = builder.build()?;
        assert_error(
            device.run(|cmd| cmd.compute(&pipeline).dispatch([1; 3])),
            &["the recorder takes", form],
        );
        if !pipeline.has_shader_objects() {
            assert_error(device.descriptor_set(pipeline.layout(), 0).build(), &[form]);
        }
    }
    Ok(())
}

//! Draws, to targets of four pixels in a row.

use ashpipe::vk::{self, Format, IndexType, SampleCountFlags};
use ashpipe::{
    Buffer, Call, Device, Draw, Feature, Image, ImageDescription, Pass, Pipeline, PipelineBuilder,
    Target, VertexBuffer,
};
use devicekit::{Result, Test, assert_error, test};

use crate::support::{row, screen, shader};

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(plain_and_instanced),
        test!(indexed),
        test!(indirect)
            .needs(Feature::MULTI_DRAW_INDIRECT)
            .needs(Feature::DRAW_INDIRECT_FIRST_INSTANCE),
        test!(a_buffer_gives_the_count)
            .needs(Feature::MULTI_DRAW_INDIRECT)
            .needs(Feature::DRAW_INDIRECT_COUNT),
        test!(a_count_needs_its_feature)
            .device(|device| device.without(Feature::DRAW_INDIRECT_COUNT)),
        test!(mesh).needs(Feature::MESH_SHADER),
        test!(push_constants_reach_stages_whose_ranges_overlap),
        test!(scissors_and_kept_contents),
        test!(depth_is_tested),
        test!(clamped_depth_follows_the_viewport),
        test!(a_multisampled_target_resolves),
        test!(with_no_targets_and_no_rasterizer).needs(Feature::VERTEX_PIPELINE_STORES_AND_ATOMICS),
        test!(bad_draws_are_refused).unvalidated(),
        test!(bad_targets_are_refused).unvalidated(),
    ]
}

/// Triangle `n` covers pixel `n`, and instance `n` is moved `n` pixels to the right.
struct Scene {
    pipeline: Pipeline,
    positions: Buffer,
    shifts: Buffer,
}

impl Scene {
    fn new(device: &Device) -> Result<Self> {
        Self::with(device, |builder| builder)
    }

    fn with(device: &Device, change: fn(PipelineBuilder) -> PipelineBuilder) -> Result<Self> {
        let vertex = shader("shape.vert");
        let fragment = shader("shape.frag");
        let builder = PipelineBuilder::from_spirv(device, &vertex)
            .stage(&fragment)
            .vertex_buffer(VertexBuffer::per_vertex().attribute("position"))
            .vertex_buffer(VertexBuffer::per_instance().attribute("shift"))
            .color_target(Format::R32_SFLOAT);
        let triangles =
            [-1.0f32, -0.5, 0.0, 0.5].map(|x| [[x, -1.0], [x + 0.5, -1.0], [x + 0.25, 30.0]]);
        Ok(Self {
            pipeline: change(builder).build()?,
            positions: device.buffer_from(&triangles)?,
            shifts: device.buffer_from(&[0.0f32, 0.5, 1.0, 1.5].map(|x| [x, 0.0]))?,
        })
    }

    /// Starts a draw with a shade of 1.
    fn start<'c, 'p, 'd>(&'c self, pass: &'c mut Pass<'p, 'd>) -> Call<'c, Draw<'c, 'p, 'd>> {
        let call = pass.graphics(&self.pipeline).vertices(&self.positions).vertices(&self.shifts);
        call.push_all(&[0.5f32, 0.0, 1.0])
    }
}

fn image(device: &Device, format: Format) -> Result<Image> {
    Ok(device.image(ImageDescription::new(format, [4, 1]))?)
}

/// The pixels after a pass that starts from zeros.
fn drawn(device: &Device, record: impl FnOnce(&mut Pass) -> ashpipe::Result) -> Result<Vec<f32>> {
    let target = image(device, Format::R32_SFLOAT)?;
    device.run(|cmd| cmd.render(&[Target::clear(&target, [0.0; 4])], record))?;
    Ok(target.read()?)
}

fn plain_and_instanced(device: &Device) -> Result {
    let scene = Scene::new(device)?;
    assert_eq!(drawn(device, |_| Ok(()))?, [0.0; 4]);
    assert_eq!(drawn(device, |pass| scene.start(pass).draw(3..9, 0..1))?, [0.0, 1.0, 1.0, 0.0]);
    assert_eq!(drawn(device, |pass| scene.start(pass).draw(0..3, 2..4))?, [0.0, 0.0, 1.0, 1.0]);
    Ok(())
}

fn indexed(device: &Device) -> Result {
    let scene = Scene::new(device)?;
    let short = device.buffer_from(&[0u16, 1, 2, 9, 10, 11])?;
    let long = device.buffer_from(&[0u32, 1, 2, 3, 4, 5])?;
    let ends = drawn(device, |pass| {
        scene.start(pass).indices(&short, IndexType::UINT16).draw_indexed(0..6, 0, 0..1)
    })?;
    let moved = drawn(device, |pass| {
        scene.start(pass).indices(&long, IndexType::UINT32).draw_indexed(3..6, 3, 0..1)
    })?;
    assert_eq!([ends, moved], [[1.0, 0.0, 0.0, 1.0], [0.0, 0.0, 1.0, 0.0]]);
    Ok(())
}

fn indirect(device: &Device) -> Result {
    let scene = Scene::new(device)?;
    let target = image(device, Format::R32_SFLOAT)?;
    let arguments = device.buffer(52)?;
    let indices = device.buffer(12)?;
    device.run(|cmd| {
        cmd.write(&arguments, 0, &[[3u32, 1, 0, 0], [3, 1, 3, 2]])?;
        cmd.write(&arguments, 32, &[3u32, 1, 0, 0, 0])?;
        cmd.write(&indices, 0, &[3u32, 4, 5])?;
        cmd.render(&[Target::clear(&target, [0.0; 4])], |pass| {
            scene.start(pass).draw_indirect(&arguments, 2)?;
            let call = scene.start(pass).push("bias", 2).indices(&indices, IndexType::UINT32);
            call.draw_indirect(arguments.range(32..), 1)
        })
    })?;
    assert_eq!(target.read::<f32>()?, [1.0, 2.0, 0.0, 1.0]);
    Ok(())
}

fn a_buffer_gives_the_count(device: &Device) -> Result {
    let scene = Scene::new(device)?;
    let target = image(device, Format::R32_SFLOAT)?;
    let plain = device.buffer_from(&[0u32, 3, 6, 9].map(|first| [3, 1, first, 0]))?;
    let indexed = device.buffer_from(&[9u32, 6].map(|base| [3, 1, 0, base, 0]))?;
    let indices = device.buffer_from(&[0u16, 1, 2])?;
    let counts = device.buffer(8)?;
    device.run(|cmd| {
        cmd.write(&counts, 0, &[2u32, 7])?;
        cmd.render(&[Target::clear(&target, [0.0; 4])], |pass| {
            scene.start(pass).draw_indirect_count(&plain, &counts, 4)?;
            let call = scene.start(pass).push("bias", 2).indices(&indices, IndexType::UINT16);
            call.draw_indirect_count(&indexed, counts.range(4..), 1)?;

            assert_error(
                scene.start(pass).draw_indirect_count(&plain, &counts, 5),
                &["take 80 bytes, but 64"],
            );
            assert_error(
                scene.start(pass).draw_indirect_count(&plain, counts.range(8..), 4),
                &["take 4 bytes, but 0"],
            );
            assert_error(
                scene.start(pass).draw_indirect_count(&plain, counts.range(2..), 4),
                &["start at byte 2"],
            );
            Ok(())
        })?;
        cmd.fill(&counts, 0)
    })?;
    assert_eq!(target.read::<f32>()?, [1.0, 1.0, 0.0, 2.0]);
    Ok(())
}

fn a_count_needs_its_feature(device: &Device) -> Result {
    let scene = Scene::new(device)?;
    let zeros = device.buffer(16)?;
    let outcome = drawn(device, |pass| scene.start(pass).draw_indirect_count(&zeros, &zeros, 1));
    assert_error(outcome, &["drawIndirectCount"]);
    Ok(())
}

fn mesh(device: &Device) -> Result {
    let pipeline = PipelineBuilder::from_spirv(device, &shader("columns.mesh"))
        .stage(&shader("one.frag"))
        .color_target(Format::R32_SFLOAT)
        .build()?;
    let arguments = device.buffer_from(&[3u32, 1, 1])?;
    assert_eq!(
        drawn(device, |pass| pass.graphics(&pipeline).draw_mesh([2, 1, 1]))?,
        [1.0, 1.0, 0.0, 0.0]
    );
    assert_eq!(
        drawn(device, |pass| pass.graphics(&pipeline).draw_indirect(&arguments, 1))?,
        [1.0, 1.0, 1.0, 0.0]
    );
    assert_eq!(
        drawn(device, |pass| pass.graphics(&pipeline).draw_indirect_count(
            &arguments,
            arguments.range(4..),
            1
        ))?,
        [1.0, 1.0, 1.0, 0.0]
    );
    assert_error(
        drawn(device, |pass| pass.graphics(&pipeline).draw(0..3, 0..1)),
        &["is drawn with `draw_mesh`"],
    );
    assert_error(
        drawn(device, |pass| pass.graphics(&pipeline).draw_mesh([u32::MAX; 3])),
        &["maxMeshWorkGroupTotalCount"],
    );
    Ok(())
}

fn push_constants_reach_stages_whose_ranges_overlap(device: &Device) -> Result {
    let scene = Scene::new(device)?;
    let pixels = drawn(device, |pass| {
        scene.start(pass).push("gain", 3).push("bias", 0.5).draw(0..3, 0..1)?;
        scene.start(pass).push_all(&[0.5f32, 4.0, 0.25]).draw(3..6, 0..1)?;
        scene.start(pass).push("depth", 2).draw(6..9, 0..1)
    })?;
    assert_eq!(pixels, [9.5, 16.25, 0.0, 0.0]);
    Ok(())
}

fn scissors_and_kept_contents(device: &Device) -> Result {
    let scene = Scene::new(device)?;
    let target = row(device, &[5.0; 4])?;
    let middle = vk::Rect2D {
        offset: vk::Offset2D { x: 1, y: 0 },
        extent: vk::Extent2D { width: 2, height: 1 },
    };
    device.run(|cmd| {
        cmd.render(&[Target::keep(&target)], |pass| {
            scene.start(pass).scissor(middle).draw(0..12, 0..1)
        })
    })?;
    assert_eq!(target.read::<f32>()?, [5.0, 1.0, 1.0, 5.0]);
    Ok(())
}

fn depth_is_tested(device: &Device) -> Result {
    let scene = Scene::with(device, |builder| {
        builder.depth_target(Format::D32_SFLOAT_S8_UINT).depth_test(vk::CompareOp::LESS)
    })?;
    let color = image(device, Format::R32_SFLOAT)?;
    let depth = image(device, Format::D32_SFLOAT_S8_UINT)?;
    device.run(|cmd| {
        cmd.render(&[Target::clear(&color, [0.0; 4]), Target::clear(&depth, 1.0)], |pass| {
            scene.start(pass).push("depth", 0.25).draw(0..6, 0..1)
        })?;
        cmd.render(&[Target::keep(&color), Target::keep(&depth)], |pass| {
            scene.start(pass).push("bias", 2).draw(3..9, 0..1)
        })
    })?;
    assert_eq!(color.read::<f32>()?, [1.0, 1.0, 2.0, 0.0]);
    assert_eq!(depth.read::<f32>()?, [0.25, 0.25, 0.5, 1.0]);
    Ok(())
}

fn clamped_depth_follows_the_viewport(device: &Device) -> Result {
    let pipeline = screen(device, "depth.frag")
        .depth_target(Format::D32_SFLOAT)
        .depth_test(vk::CompareOp::ALWAYS)
        .clamp_frag_depth()
        .build()?;
    let depth = image(device, Format::D32_SFLOAT)?;
    device.run(|cmd| {
        cmd.render(&[Target::clear(&depth, 0.0)], |pass| {
            for (x, written) in [(0.0, 0.125), (1.0, 0.5), (2.0, 0.875)] {
                let pixel = vk::Viewport {
                    x,
                    y: 0.0,
                    width: 1.0,
                    height: 1.0,
                    min_depth: 0.75,
                    max_depth: 0.25,
                };
                pass.graphics(&pipeline).viewport(pixel).push("depth", written).draw(0..3, 0..1)?;
            }
            Ok(())
        })
    })?;
    assert_eq!(depth.read::<f32>()?, [0.25, 0.5, 0.75, 0.0]);
    Ok(())
}

fn a_multisampled_target_resolves(device: &Device) -> Result {
    let scene =
        Scene::with(device, |builder| builder.samples(SampleCountFlags::TYPE_4).sample_mask(0b11))?;
    let samples = device.image(
        ImageDescription::new(Format::R32_SFLOAT, [4, 1]).samples(SampleCountFlags::TYPE_4),
    )?;
    let resolved = image(device, Format::R32_SFLOAT)?;
    let target = Target::clear(&samples, [0.0; 4]).resolve(&resolved);
    device.run(|cmd| cmd.render(&[target], |pass| scene.start(pass).draw(3..6, 0..1)))?;
    assert_eq!(resolved.read::<f32>()?, [0.0, 0.5, 0.0, 0.0]);
    Ok(())
}

fn with_no_targets_and_no_rasterizer(device: &Device) -> Result {
    let pipeline = PipelineBuilder::from_spirv(device, &shader("store.vert"))
        .rasterizer_discard(true)
        .build()?;
    let squares = device.buffer(12)?;
    device.run(|cmd| {
        cmd.render_without_targets([1, 1], |pass| {
            pass.graphics(&pipeline).bind("Squares", &squares).draw(0..3, 0..1)
        })
    })?;
    assert_eq!(squares.read::<u32>()?, [0, 1, 4]);
    Ok(())
}

fn bad_draws_are_refused(device: &Device) -> Result {
    let scene = Scene::new(device)?;
    let indices = device.buffer(6)?;
    let wide = Scene::with(device, |builder| {
        builder.dynamic(vk::DynamicState::LINE_WIDTH).polygon_mode(vk::PolygonMode::LINE)
    })?;
    let pixels = drawn(device, |pass| {
        assert_error(
            pass.graphics(&scene.pipeline).draw(0..3, 0..1),
            &["takes 2 vertex buffers, but 0 were given"],
        );
        assert_error(
            scene.start(pass).draw(0..13, 0..1),
            &["13 vertices need 104 bytes for attribute `position` (location 0)"],
        );
        assert_error(
            scene.start(pass).draw(0..3, 0..5),
            &["5 instances need 40 bytes for attribute `shift` (location 1)"],
        );
        assert_error(
            scene.start(pass).draw_indexed(0..3, 0, 0..1),
            &["an indexed draw needs `indices`"],
        );
        assert_error(
            scene.start(pass).indices(&indices, IndexType::UINT32).draw_indexed(0..3, 0, 0..1),
            &["3 UINT32 indices need 12 bytes"],
        );
        assert_error(
            scene.start(pass).draw_indirect(&indices, 1),
            &["take 16 bytes, but 6 were given"],
        );
        assert_error(
            scene.start(pass).viewport(vk::Viewport::default()).draw(0..3, 0..1),
            &["is empty"],
        );
        assert_error(wide.start(pass).draw(0..3, 0..1), &["dynamic state LINE_WIDTH"]);
        Ok(())
    })?;
    assert_eq!(pixels, [0.0; 4]);
    Ok(())
}

fn bad_targets_are_refused(device: &Device) -> Result {
    let scene = Scene::new(device)?;
    let color = image(device, Format::R32_SFLOAT)?;
    let bytes = image(device, Format::R8_UNORM)?;
    let depth = image(device, Format::D16_UNORM)?;
    let plain = ImageDescription::new(Format::R32_SFLOAT, [4, 1]);
    let samples = device.image(plain.clone().samples(SampleCountFlags::TYPE_4))?;
    let levels = device.image(plain.mip_levels(2))?;
    let small = row(device, &[0.0])?;
    let keep = Target::keep;
    for (targets, problem) in [
        (&[][..], "a pass needs an image"),
        (&[keep(&bytes)], "built for the colour targets [R32_SFLOAT], but the pass has [R8_UNORM]"),
        (&[keep(&color), keep(&depth)], "but the pass has D16_UNORM"),
        (&[keep(&color), keep(&small)], "the targets differ in size"),
        (&[keep(&samples)], "draws with 1 samples, but the targets have 4"),
        (&[keep(&levels)], "a target must be one mip level"),
        (&[keep(&color).resolve(&color)], "only a multisampled target resolves"),
        (&[Target::clear(&color, 1.0)], "cannot be cleared to DepthStencil"),
    ] {
        assert_error(
            device.run(|cmd| cmd.render(targets, |pass| scene.start(pass).draw(0..3, 0..1))),
            &[problem],
        );
    }
    assert_error(device.run(|cmd| cmd.render(&[keep(&color); 2], |_| Ok(()))), &["is given twice"]);
    Ok(())
}

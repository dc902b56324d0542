//! Values for dynamic state, which must do what the builder's setters do.

mod cases;

use ashpipe::vk::{
    self, DynamicState as Dynamic, PrimitiveTopology as Topology, SampleCountFlags as Samples,
};
use ashpipe::{
    AdvancedBlend, Blend, Buffer, Clear, ColorTarget, Device, Enable, Feature, ImageDescription,
    Pass, Pipeline, PipelineBuilder, StateValue as V, Target, VertexBuffer,
};
use devicekit::{Result, Test, assert_error, test};

use self::cases::Case;
use crate::support::*;

const DEPTH_STENCIL: vk::Format = vk::Format::D32_SFLOAT_S8_UINT;
const SIDES: [u32; 2] = [8, 8];

pub(crate) fn tests() -> Vec<Test> {
    // Older drivers ignore some of these commands.
    let vulkan_1_4 = Enable::Version(vk::make_api_version(0, 1, 4, 0));
    let blends = Feature::EXTENDED_DYNAMIC_STATE3_COLOR_BLEND_EQUATION;
    vec![
        test!(each_value_does_what_its_setter_does).needs(vulkan_1_4),
        test!(each_state_is_refused_by_name_if_it_is_left_unset).unvalidated(),
        test!(whatever_is_drawn_is_valid).needs(vulkan_1_4),
        test!(values_change_from_draw_to_draw),
        test!(values_and_a_closure_share_the_work),
        test!(bad_values_are_refused)
            .unvalidated()
            .device(|device| device.without(Feature::WIDE_LINES)),
        test!(bad_blends_are_refused).unvalidated().needs(blends),
    ]
}

/// Triangles that face both ways, lie at all depths and beyond, and are of many colours.
struct Scene {
    device: Device,
    vertices: Buffer,
    indices: Buffer,
}

/// The colours, depths and stencil that are left.
type Picture = (Vec<Pixel>, Vec<f32>, Vec<u8>);

impl Scene {
    fn new(device: &Device) -> Result<Self> {
        let mut random = fastrand::Rng::with_seed(1);
        let mut vertices = Vec::new();
        // An index that does not restart must have a vertex too, at any of the strides.
        for _ in 0..2 << 16 {
            let [x, y, z, red, green, blue] = [(); 6].map(|()| random.f32());
            vertices.push([2.0 * x - 1.0, 2.0 * y - 1.0, 1.4 * z - 0.4, red, green, blue, 0.5]);
        }
        let mut indices = Vec::from_iter(0..24u16);
        indices[21] = u16::MAX;
        Ok(Self {
            device: device.clone(),
            vertices: device.buffer_from(&vertices)?,
            indices: device.buffer_from(&indices)?,
        })
    }

    fn builder(&self) -> PipelineBuilder<'_> {
        stages(&self.device, &["flat.vert", "flat.frag"])
    }

    /// The pipeline that `change` makes, with these states dynamic.
    fn pipeline(
        &self,
        change: fn(PipelineBuilder) -> PipelineBuilder,
        dynamic: &[V],
    ) -> ashpipe::Result<Pipeline> {
        let mut builder = change(self.builder());
        for value in dynamic {
            builder = builder.dynamic(value.state());
        }
        // The recorder's depth targets are not made for sample locations.
        if builder.build()?.graphics().is_some_and(|state| !state.has_sample_locations()) {
            builder = builder.depth_target(DEPTH_STENCIL);
        }
        Ok(builder.build()?)
    }

    fn draw(&self, pass: &mut Pass, pipeline: &Pipeline, values: &[V]) -> ashpipe::Result {
        let mut call = pass
            .graphics(pipeline)
            .vertices(&self.vertices)
            .indices(&self.indices, vk::IndexType::UINT16);
        for value in values {
            call = call.state(value.clone());
        }
        call.draw_indexed(0..24, 0, 0..1)
    }

    fn picture(&self, pipeline: &Pipeline, values: &[V]) -> ashpipe::Result<Picture> {
        let state = pipeline.graphics().expect("it draws");
        let mut samples = state.samples();
        for value in values {
            if let V::RasterizationSamples(given) = value {
                samples = *given;
            }
        }
        let image = |format, samples| {
            self.device.image(ImageDescription::new(format, SIDES).samples(samples))
        };
        let drawn = [image(RGBA, samples)?, image(DEPTH_STENCIL, samples)?];
        let mut targets = vec![
            Target::clear(&drawn[0], [0.5, 0.25, 0.75, 1.0]),
            Target::clear(&drawn[1], Clear::DepthStencil(0.5, 3)),
        ];
        let mut read = drawn.clone();
        if samples != Samples::TYPE_1 {
            read = [image(RGBA, Samples::TYPE_1)?, image(DEPTH_STENCIL, Samples::TYPE_1)?];
            targets = vec![targets[0].resolve(&read[0]), targets[1].resolve(&read[1])];
        }
        let has_depth = state.depth_format() == DEPTH_STENCIL;
        targets.truncate(if has_depth { 2 } else { 1 });
        self.device.run(|cmd| cmd.render(&targets, |pass| self.draw(pass, pipeline, values)))?;
        if !has_depth {
            return Ok((read[0].read()?, Vec::new(), Vec::new()));
        }
        Ok((read[0].read()?, read[1].read()?, read[1].stencil()?.read()?))
    }
}

fn is_lacking(error: &ashpipe::Error) -> bool {
    matches!(error, ashpipe::Error::Build(error) if error.is_device_lacking())
}

fn each_value_does_what_its_setter_does(device: &Device) -> Result {
    let scene = Scene::new(device)?;
    let mut lacking = Vec::new();
    let mut wrong = Vec::new();
    for Case { base, fixed, value, other } in cases::all() {
        let values = [value];
        let state = values[0].state();
        let (fixed, dynamic) = match (scene.pipeline(fixed, &[]), scene.pipeline(base, &values)) {
            (Err(error), _) | (_, Err(error)) if is_lacking(&error) => {
                lacking.push(state);
                continue;
            }
            (fixed, dynamic) => (fixed?, dynamic?),
        };
        let expected = scene.picture(&fixed, &[])?;
        if scene.picture(&dynamic, &values)? != expected {
            wrong.push(format!("{state:?} differs from its setter"));
        }
        if other != values[0] && scene.picture(&dynamic, &[other])? == expected {
            wrong.push(format!("{state:?} makes no difference"));
        }
    }
    assert_eq!(wrong, [""; 0]);
    println!("the device lacks {lacking:?}");
    assert!(lacking.len() < 8, "{lacking:?}");
    Ok(())
}

fn each_state_is_refused_by_name_if_it_is_left_unset(device: &Device) -> Result {
    let scene = Scene::new(device)?;
    let mut refused = 0;
    for Case { base, value, .. } in cases::all() {
        let Ok(pipeline) = scene.pipeline(base, std::slice::from_ref(&value)) else { continue };
        assert_error(
            scene.picture(&pipeline, &[]),
            &[&format!("dynamic state {:?}, which the draw leaves unset", value.state())],
        );
        refused += 1;
    }
    assert!(refused >= 20);
    Ok(())
}

/// The layer is the judge of any mix of states and values.
fn whatever_is_drawn_is_valid(device: &Device) -> Result {
    let scene = Scene::new(device)?;
    let cases = cases::all();
    let mut drawn = 0;
    for seed in 0..150 {
        let mut random = fastrand::Rng::with_seed(seed);
        let base = cases[random.usize(..cases.len())].base;
        let mut values = Vec::new();
        for case in &cases {
            let value = if random.bool() { &case.value } else { &case.other };
            if random.u8(..5) == 0 && scene.pipeline(case.base, std::slice::from_ref(value)).is_ok()
            {
                values.push(value.clone());
            }
        }
        random.shuffle(&mut values);
        let Ok(pipeline) = scene.pipeline(base, &values) else { continue };
        drawn += u32::from(scene.picture(&pipeline, &values).is_ok());
        for message in device.messages().take() {
            assert!(!message.is_error, "seed {seed}: {message}\n{values:?}");
        }
    }
    assert!(drawn >= 50, "only {drawn} were drawn");
    Ok(())
}

/// Adds the constant colour to its target.
fn adder(device: &Device) -> PipelineBuilder<'_> {
    let blend = Blend::new(vk::BlendFactor::CONSTANT_COLOR, vk::BlendOp::ADD, vk::BlendFactor::ONE);
    stages(device, &["cover.vert", "white.frag"]).color_target(ColorTarget::new(RGBA).blend(blend))
}

fn values_change_from_draw_to_draw(device: &Device) -> Result {
    let dynamic = adder(device).dynamic(Dynamic::BLEND_CONSTANTS).build()?;
    let fixed = adder(device).blend_constants(floats([0, 1, 0, 0])).build()?;
    let pixels = paint(device, |pass| {
        // There are more values than are remembered, and some come twice in a row.
        for red in (0..20).chain([19, 2, 2]) {
            triangle(pass.graphics(&dynamic).state(V::BlendConstants(floats([red, 0, 0, 0]))))?;
        }
        assert_error(triangle(pass.graphics(&dynamic)), &["BLEND_CONSTANTS"]);
        triangle(pass.graphics(&fixed))?;
        triangle(pass.graphics(&dynamic).state(V::BlendConstants(floats([2, 0, 0, 0]))))
    })?;
    assert_eq!(pixels, [[215, 1, 0, 0]; 16]);
    Ok(())
}

fn values_and_a_closure_share_the_work(device: &Device) -> Result {
    let pipeline =
        adder(device).dynamic(Dynamic::BLEND_CONSTANTS).dynamic(Dynamic::CULL_MODE).build()?;
    let red = V::BlendConstants(floats([5, 0, 0, 0]));
    let pixels = paint(device, |pass| {
        let call = pass.graphics(&pipeline).state(red.clone());
        // SAFETY: it sets the one state that is left.
        triangle(unsafe {
            call.dynamic_state(|device, commands| {
                device.cmd_set_cull_mode(commands, vk::CullModeFlags::NONE)
            })
        })?;
        assert_error(
            triangle(pass.graphics(&pipeline).state(red.clone())),
            &["dynamic state CULL_MODE,"],
        );
        Ok(())
    })?;
    assert_eq!(pixels, [[5, 0, 0, 0]; 16]);
    Ok(())
}

fn bad_values_are_refused(device: &Device) -> Result {
    let scene = Scene::new(device)?;
    let plain: fn(PipelineBuilder) -> PipelineBuilder = |builder| builder.color_target(RGBA);
    for (value, problem) in [
        (V::LineWidth(2.0), "wideLines"),
        (V::PrimitiveTopology(Topology::LINE_LIST), "is not of the class of the pipeline's"),
        (V::CullMode(vk::CullModeFlags::from_raw(9)), "9 is not a cull mode"),
        (V::DepthCompareOp(vk::CompareOp::from_raw(-1)), "-1 is not a comparison"),
        (
            V::VertexInputBindingStride(vec![]),
            "is given 0 values, but the pipeline has 1 vertex buffers",
        ),
        (V::VertexInputBindingStride(vec![12]), "stride of 12, but location 1 ends at byte 28"),
        (V::VertexInputBindingStride(vec![30]), "aligns to 4"),
        (V::VertexInputBindingStride(vec![1 << 20]), "maxVertexInputBindingStride"),
    ] {
        let values = [value];
        assert_error(scene.picture(&scene.pipeline(plain, &values)?, &values), &[problem]);
    }
    let cull = V::CullMode(vk::CullModeFlags::BACK);
    let twice = [cull.clone(), cull];
    assert_error(
        scene.picture(&scene.pipeline(plain, &[])?, &twice[..1]),
        &["CULL_MODE is given a value, but the pipeline was not built with it"],
    );
    assert_error(
        scene.picture(&scene.pipeline(plain, &twice)?, &twice),
        &["an earlier value has set it"],
    );
    Ok(())
}

fn bad_blends_are_refused(device: &Device) -> Result {
    let scene = Scene::new(device)?;
    let blended: fn(PipelineBuilder) -> PipelineBuilder =
        |builder| builder.color_target(ColorTarget::new(RGBA).blend(Blend::ADD));
    let darken = vk::BlendOp::DARKEN_EXT;
    let mut refused = 0;
    for (value, problem) in [
        (
            V::ColorBlendEquation(vec![Blend::ADD; 2]),
            "is given 2 values, but the pipeline has 1 colour targets",
        ),
        (V::ColorBlendEquation(vec![Blend::DUAL_SOURCE]), "no fragment output has index 1"),
        (V::ColorBlendEquation(vec![Blend::advanced(darken)]), "takes no advanced operation"),
        (
            V::ColorBlendAdvanced(vec![vk::BlendOp::ADD], AdvancedBlend::new()),
            "takes only advanced operations",
        ),
        (
            V::VertexInput(vec![VertexBuffer::per_vertex().attribute("position")]),
            "no vertex buffer has an attribute",
        ),
        (V::PatchControlPoints(0), "cannot have 0 control points"),
        (V::SampleLocationsEnable(true), "0 sample locations"),
    ] {
        let values = [value];
        let Ok(pipeline) = scene.pipeline(blended, &values) else { continue };
        assert_error(scene.picture(&pipeline, &values), &[problem]);
        refused += 1;
    }
    assert!(refused >= 3);
    Ok(())
}

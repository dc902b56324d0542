//! The whole text, the code and the variant of the errors that users meet most.

use ashpipe::layout::{DescriptorWrites, PushConstants};
use ashpipe::vk::{self, Format};
use ashpipe::{
    Bind, Binder, BlockData, Buffer, BufferDescription, Call, Device, Dispatch, Error, ErrorCode,
    Feature, Image, ImageDescription, Overrides, Pipeline, PipelineBuilder, SamplerDescription,
    Shader, StateValue, Target,
};
use devicekit::{Result, Test, assert_error, test};

use crate::support::{ALIGNED, compute, compute_with, ones, screen, shader};

const RGBA: Format = Format::R8G8B8A8_UNORM;

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(an_unbound_resource),
        test!(a_misspelt_name),
        test!(a_push_constant_or_a_member_that_is_bound),
        test!(an_unset_push_constant),
        test!(a_push_constant_of_the_wrong_type),
        test!(a_buffer_that_is_too_small),
        test!(a_buffer_without_the_usage),
        test!(an_image_without_the_usage),
        test!(an_srgb_image_as_storage),
        test!(a_resource_of_the_wrong_kind),
        test!(another_color_target),
        test!(a_missing_depth_target),
        test!(a_missing_vertex_buffer),
        test!(a_draw_past_the_vertex_buffer),
        test!(a_write_to_a_read_only_depth_target),
        test!(too_few_texels),
        test!(a_pipeline_with_no_name_goes_by_its_file),
        test!(a_missing_feature).device(|device| device.without(Feature::DRAW_INDIRECT_COUNT)),
        test!(bindings_share_their_codes_with_commands),
        test!(your_own_error_is_left_as_it_is),
        test!(odd_names_change_neither_code_nor_advice),
        test!(a_name_that_picks_nothing_is_not_advised),
        test!(binding_errors_point_at_the_source),
        test!(member_errors_point_at_the_source),
        test!(errors_after_binding_name_what_was_bound),
    ]
}

/// Asserts the `variant`, the `code` and the whole `text` of an error.
#[track_caller]
fn refused<T>(outcome: ashpipe::Result<T>, variant: &str, code: ErrorCode, text: &str) {
    let Err(error) = outcome else { panic!("expected the error: {text}") };
    assert_eq!(error.to_string(), text);
    assert_eq!(error.code(), code);
    let found = match error {
        Error::Bind(_) => "Bind",
        Error::Usage(_) => "Usage",
        Error::Unsupported(_) => "Unsupported",
        _ => "another",
    };
    assert_eq!(found, variant);
}

fn named(device: &Device, file: &str, name: &str) -> Result<Pipeline> {
    Ok(PipelineBuilder::from_spirv(device, &shader(file)).name(name).build()?)
}

fn saxpy(device: &Device) -> Result<Pipeline> {
    let shader = devicekit::shader("saxpy.comp");
    Ok(PipelineBuilder::from_spirv(device, &shader).name("saxpy").build()?)
}

/// It takes one vertex buffer, with a `position` and a `color` in 20 bytes.
fn lighting(device: &Device, depth: Format) -> Result<Pipeline> {
    let vertex = devicekit::shader("triangle.vert");
    let fragment = devicekit::shader("triangle.frag");
    let builder = PipelineBuilder::from_spirv(device, &vertex).stage(&fragment);
    Ok(builder.color_target(RGBA).depth_target(depth).name("lighting").build()?)
}

fn buffer(device: &Device, name: &str, size: u64) -> Result<Buffer> {
    Ok(device.buffer(BufferDescription::new(size).name(name))?)
}

fn describe(name: &str, format: Format) -> ImageDescription {
    ImageDescription::new(format, [4, 4]).name(name)
}

fn dispatch(
    device: &Device,
    pipeline: &Pipeline,
    give: impl for<'c, 'd> FnOnce(Call<'c, Dispatch<'c, 'd>>) -> Call<'c, Dispatch<'c, 'd>>,
) -> ashpipe::Result {
    device.run(|cmd| give(cmd.compute(pipeline)).dispatch([1; 3]))
}

/// Draws one triangle, from `vertices` if there are any.
fn draw(
    device: &Device,
    pipeline: &Pipeline,
    target: &Image,
    vertices: Option<&Buffer>,
) -> ashpipe::Result {
    device.run(|cmd| {
        cmd.render(&[Target::keep(target)], |pass| {
            let mut call = pass.graphics(pipeline);
            if let Some(vertices) = vertices {
                call = call.vertices(vertices);
            }
            call.draw(0..3, 0..1)
        })
    })
}

fn an_unbound_resource(device: &Device) -> Result {
    let x = buffer(device, "input", 16)?;
    refused(
        dispatch(device, &saxpy(device)?, |call| call.bind("x", &x).push("a", 1.0)),
        "Bind",
        ErrorCode::UnboundResource,
        "pipeline `saxpy`: `y` (set 0, binding 1) is not bound; call `.bind(\"y\", ..)`",
    );
    let sum = named(device, "uniforms.comp", "sum")?;
    refused(
        dispatch(device, &sum, |call| call.bind("result", &x).bind("terms", &x)),
        "Bind",
        ErrorCode::UnboundResource,
        "pipeline `sum`: element 1 of `terms` (set 0, binding 1) is not bound; call \
         `.bind_element(\"terms\", 1, ..)`",
    );
    let image = device.image(describe("photo", Format::R32_SFLOAT))?;
    let sample = named(device, "combined.comp", "sample")?;
    refused(
        dispatch(device, &sample, |call| call.bind("result", &x).bind("picture", &image)),
        "Bind",
        ErrorCode::UnboundResource,
        "pipeline `sample`: the sampler of `picture` (set 0, binding 1) is not bound; call \
         `.bind(\"picture\", (&image, &sampler))`",
    );
    Ok(())
}

fn a_misspelt_name(device: &Device) -> Result {
    let input = buffer(device, "input", 16)?;
    let add = named(device, "add.comp", "add")?;
    refused(
        dispatch(device, &add, |call| call.bind("sorce", &input)),
        "Bind",
        ErrorCode::UnknownName,
        "no stage declares a resource named `sorce` in pipeline `add`; did you mean `source`?",
    );
    refused(
        dispatch(device, &add, |call| call.push("amont", 1)),
        "Bind",
        ErrorCode::UnknownName,
        "pipeline `add`: block `Parameters` has no member `amont`; did you mean `amount`?",
    );
    refused(
        dispatch(device, &named(device, "blend.comp", "blend")?, |call| call.push("amount", 1)),
        "Bind",
        ErrorCode::UnknownName,
        "no stage declares push constants, so `amount` cannot be set; leave out `.push(..)` in \
         pipeline `blend`",
    );
    Ok(())
}

fn a_push_constant_or_a_member_that_is_bound(device: &Device) -> Result {
    let x = buffer(device, "input", 16)?;
    refused(
        dispatch(device, &saxpy(device)?, |call| call.bind("a", &x)),
        "Bind",
        ErrorCode::UnknownName,
        "no stage declares a resource named `a` in pipeline `saxpy`; that is among the push \
         constants, which are pushed and not bound",
    );
    refused(
        dispatch(device, &saxpy(device)?, |call| call.bind("values", &x)),
        "Bind",
        ErrorCode::UnknownName,
        "no stage declares a resource named `values` in pipeline `saxpy`; that is a member of `x` \
         (set 0, binding 0), which is bound whole",
    );
    Ok(())
}

fn an_unset_push_constant(device: &Device) -> Result {
    let values = buffer(device, "values", 16)?;
    refused(
        dispatch(device, &saxpy(device)?, |call| call.bind("x", &values).bind("y", &values)),
        "Bind",
        ErrorCode::UnsetPushConstant,
        "push constant `a` of block `Parameters` in pipeline `saxpy` is not set; call \
         `.push(\"a\", ..)`",
    );
    Ok(())
}

fn a_push_constant_of_the_wrong_type(device: &Device) -> Result {
    refused(
        dispatch(device, &saxpy(device)?, |call| call.push("a", [1.0f32, 2.0])),
        "Bind",
        ErrorCode::WrongValue,
        "pipeline `saxpy`: `a` is f32, and cannot be set to 2 values",
    );
    Ok(())
}

fn a_buffer_that_is_too_small(device: &Device) -> Result {
    let small = buffer(device, "weights", 12)?;
    refused(
        dispatch(device, &named(device, "uniforms.comp", "sum")?, |call| {
            call.bind("terms", &small)
        }),
        "Bind",
        ErrorCode::TooSmall,
        "pipeline `sum`: element 0 of `terms` (set 0, binding 1) needs at least 16 bytes, but is \
         given 12 (buffer `weights`)",
    );
    Ok(())
}

fn a_buffer_without_the_usage(device: &Device) -> Result {
    let usage = vk::BufferUsageFlags::UNIFORM_BUFFER;
    let camera = device.buffer(BufferDescription::new(60).usage(usage).name("camera"))?;
    refused(
        dispatch(device, &saxpy(device)?, |call| call.bind("x", &camera)),
        "Bind",
        ErrorCode::MissingUsage,
        "pipeline `saxpy`: `x` (set 0, binding 0) needs STORAGE_BUFFER usage, but is given buffer \
         `camera` with TRANSFER_SRC | TRANSFER_DST | UNIFORM_BUFFER; add it to \
         `BufferDescription::usage`",
    );
    let target = device.image(describe("backbuffer", RGBA))?;
    refused(
        draw(device, &lighting(device, Format::UNDEFINED)?, &target, Some(&camera)),
        "Usage",
        ErrorCode::MissingUsage,
        "pipeline `lighting`: buffer `camera` needs VERTEX_BUFFER usage for this, but has \
         TRANSFER_SRC | TRANSFER_DST | UNIFORM_BUFFER; add it to `BufferDescription::usage` \
         [missing-usage]",
    );
    Ok(())
}

fn an_image_without_the_usage(device: &Device) -> Result {
    let blend = named(device, "blend.comp", "blend")?;
    let sampled = describe("paint", Format::R32_UINT).usage(vk::ImageUsageFlags::SAMPLED);
    let image = device.image(sampled.clone())?;
    refused(
        dispatch(device, &blend, |call| call.bind("canvas", &image)),
        "Bind",
        ErrorCode::MissingUsage,
        "pipeline `blend`: `canvas` (set 0, binding 0) needs STORAGE usage, but is given image \
         `paint` with SAMPLED; describe it with `.storage()`",
    );
    refused(
        image.read::<u32>(),
        "Usage",
        ErrorCode::MissingUsage,
        "image `paint` needs TRANSFER_SRC usage for this, but has SAMPLED; add it to \
         `ImageDescription::usage` [missing-usage]",
    );

    // The advice works.
    let image = device.image(sampled.storage())?;
    let source = buffer(device, "source", 64)?;
    Ok(dispatch(device, &blend, |call| call.bind("canvas", &image).bind("source", &source))?)
}

fn an_srgb_image_as_storage(device: &Device) -> Result {
    let blend = named(device, "blend.comp", "blend")?;
    let srgb = describe("albedo", Format::R8G8B8A8_SRGB).usage(vk::ImageUsageFlags::SAMPLED);
    let plain = device.image(srgb.clone())?;
    refused(
        dispatch(device, &blend, |call| call.bind("canvas", &plain)),
        "Bind",
        ErrorCode::MissingUsage,
        "pipeline `blend`: `canvas` (set 0, binding 0) needs STORAGE usage, but is given image \
         `albedo` with SAMPLED; its format has no such usage, so describe it with `.storage()` and \
         `.view_formats(..)`, and take a view with `.with_format(..)`",
    );
    assert_error(
        device.image(srgb.clone().storage()),
        &["image `albedo`: ", "`.view_formats(..)`", "`.with_format(..)` [unsupported-format]"],
    );

    let viewable = device.image(srgb.storage().view_formats(&[Format::R32_UINT]))?;
    refused(
        dispatch(device, &blend, |call| call.bind("canvas", &viewable)),
        "Bind",
        ErrorCode::MissingUsage,
        "pipeline `blend`: `canvas` (set 0, binding 0) needs STORAGE usage, but is given image \
         `albedo` with SAMPLED; its format has no such usage, so take a view with \
         `.with_format(..)`",
    );

    // The advice works.
    let view = viewable.with_format(Format::R32_UINT)?;
    let source = buffer(device, "source", 64)?;
    Ok(dispatch(device, &blend, |call| call.bind("canvas", &view).bind("source", &source))?)
}

fn a_resource_of_the_wrong_kind(device: &Device) -> Result {
    let unnamed = device.image(ImageDescription::new(RGBA, [8, 2]))?;
    refused(
        dispatch(device, &saxpy(device)?, |call| call.bind("x", &unnamed)),
        "Bind",
        ErrorCode::UnsuitedResource,
        "pipeline `saxpy`: `x` (set 0, binding 0) is STORAGE_BUFFER, but is given an image (an \
         unnamed 8 x 2 R8G8B8A8_UNORM image)",
    );
    Ok(())
}

fn another_color_target(device: &Device) -> Result {
    let target = device.image(describe("backbuffer", Format::B8G8R8A8_UNORM))?;
    refused(
        draw(device, &lighting(device, Format::UNDEFINED)?, &target, None),
        "Usage",
        ErrorCode::TargetMismatch,
        "pipeline `lighting` was built for the colour targets [R8G8B8A8_UNORM], but the pass has \
         [B8G8R8A8_UNORM]: image `backbuffer`; build it with \
         `.color_target(vk::Format::B8G8R8A8_UNORM)` [target-mismatch]",
    );
    Ok(())
}

fn a_missing_depth_target(device: &Device) -> Result {
    let target = device.image(describe("backbuffer", RGBA))?;
    refused(
        draw(device, &lighting(device, Format::D32_SFLOAT)?, &target, None),
        "Usage",
        ErrorCode::TargetMismatch,
        "pipeline `lighting` was built for the depth target D32_SFLOAT, but the pass has none; \
         give `render` a `Target` of that format, or build it without `.depth_target(..)` \
         [target-mismatch]",
    );
    Ok(())
}

fn a_missing_vertex_buffer(device: &Device) -> Result {
    let target = device.image(describe("backbuffer", RGBA))?;
    refused(
        draw(device, &lighting(device, Format::UNDEFINED)?, &target, None),
        "Usage",
        ErrorCode::MissingVertexBuffer,
        "pipeline `lighting` takes 1 vertex buffer, but 0 were given, so nothing feeds attribute \
         `position` (location 0), attribute `color` (location 1); call `.vertices(..)` once for each \
         buffer [missing-vertex-buffer]",
    );
    Ok(())
}

fn a_draw_past_the_vertex_buffer(device: &Device) -> Result {
    let target = device.image(describe("backbuffer", RGBA))?;
    let mesh = buffer(device, "mesh", 56)?;
    refused(
        draw(device, &lighting(device, Format::UNDEFINED)?, &target, Some(&mesh)),
        "Usage",
        ErrorCode::TooSmall,
        "pipeline `lighting`: 3 vertices need 60 bytes for attribute `color` (location 1), but \
         vertex buffer 0 has 56 (buffer `mesh`); draw fewer, or give more to `.vertices(..)` \
         [too-small]",
    );
    Ok(())
}

fn a_write_to_a_read_only_depth_target(device: &Device) -> Result {
    let depth = device.image(describe("depth", Format::D32_SFLOAT))?;
    let builder = screen(device, "depth.frag").depth_target(Format::D32_SFLOAT);
    let fixed = builder.clone().name("fixed").build()?;
    refused(
        device.run(|cmd| {
            cmd.render(&[Target::read_only(&depth)], |pass| {
                pass.graphics(&fixed).push("depth", 0).draw(0..3, 0..1)
            })
        }),
        "Usage",
        ErrorCode::ReadOnlyTarget,
        "pipeline `fixed`: image `depth` is a read-only target, but the pipeline writes depth or \
         stencil; build it with `.depth_write(false)` and stencil operations that keep, or use \
         `Target::keep` [read-only-target]",
    );

    let dynamic = builder.dynamic(vk::DynamicState::DEPTH_WRITE_ENABLE).name("dynamic").build()?;
    let draw_with = |writes| {
        device.run(|cmd| {
            cmd.render(&[Target::read_only(&depth)], |pass| {
                let call = pass.graphics(&dynamic).state(StateValue::DepthWriteEnable(writes));
                call.push("depth", 0).draw(0..3, 0..1)
            })
        })
    };
    refused(
        draw_with(true),
        "Usage",
        ErrorCode::ReadOnlyTarget,
        "pipeline `dynamic`: image `depth` is a read-only target, but the pipeline writes depth \
         or stencil; give the draw `.state(StateValue::DepthWriteEnable(false))` and stencil \
         operations that keep, or use `Target::keep` [read-only-target]",
    );
    // The advice works.
    Ok(draw_with(false)?)
}

fn too_few_texels(device: &Device) -> Result {
    refused(
        device.image_from(describe("albedo", RGBA), &[0u8; 48]),
        "Usage",
        ErrorCode::WrongSize,
        "[4, 4, 1] texels of image `albedo`, as R8G8B8A8_UNORM, take 64 bytes, but 48 were given \
         [wrong-size]",
    );
    Ok(())
}

fn a_pipeline_with_no_name_goes_by_its_file(device: &Device) -> Result {
    let outcome = dispatch(device, &compute(device, "blend.comp")?, |call| call);
    assert_error(outcome, &["pipeline `blend.comp.spv`: `canvas`"]);
    Ok(())
}

fn a_missing_feature(device: &Device) -> Result {
    let pipeline = ones(device).name("culled").build()?;
    let target = device.image(describe("mask", Format::R32_SFLOAT))?;
    let arguments = buffer(device, "arguments", 16)?;
    let outcome = device.run(|cmd| {
        cmd.render(&[Target::keep(&target)], |pass| {
            pass.graphics(&pipeline).draw_indirect_count(&arguments, &arguments, 1)
        })
    });
    assert_eq!(outcome.as_ref().map_err(Error::code), Err(ErrorCode::MissingFeature));
    assert_error(outcome, &["culled: ", "drawIndirectCount", "`DeviceBuilder::feature`"]);
    Ok(())
}

fn bindings_share_their_codes_with_commands(device: &Device) -> Result {
    let code = |outcome: ashpipe::Result| outcome.unwrap_err().code();
    let terms = buffer(device, "terms", ALIGNED)?;
    let pipeline = compute_with(device, "uniforms.comp", Overrides::new().dynamic("terms"))?;
    for (element, bytes, expected) in [
        (0, 0..ALIGNED + 1, ErrorCode::OutOfRange),
        (2, 0..16, ErrorCode::OutOfRange),
        (0, 1..17, ErrorCode::Misaligned),
    ] {
        let range = terms.range(bytes);
        let outcome =
            dispatch(device, &pipeline, |call| call.bind_element("terms", element, range));
        assert_eq!(code(outcome), expected);
    }
    for (resource, bytes, expected) in [
        ("terms", 1, ErrorCode::Misaligned),
        ("terms", 256, ErrorCode::OutOfRange),
        ("result", 0, ErrorCode::InvalidArgument),
    ] {
        let outcome = dispatch(device, &pipeline, |call| {
            let call = call.bind("result", &terms).bind("terms", [terms.range(..16); 2]);
            call.offset(resource, bytes)
        });
        assert_eq!(code(outcome), expected);
    }

    let add = compute(device, "add.comp")?;
    let set = device.descriptor_set(add.layout(), 0).bind("sum", &terms).build()?;
    assert_eq!(code(dispatch(device, &pipeline, |call| call.set(&set))), ErrorCode::WrongSet);
    let writes = DescriptorWrites::<()>::new(pipeline.layout());
    assert_eq!(Error::from(writes.check_complete(3).unwrap_err()).code(), ErrorCode::WrongSet);

    let other = Device::new()?;
    let foreign = other.descriptor_set(compute(&other, "add.comp")?.layout(), 0);
    let foreign = foreign.bind("sum", other.buffer(16)?).build()?;
    assert_eq!(
        code(dispatch(device, &pipeline, |call| call.set(&foreign))),
        ErrorCode::WrongDevice
    );
    Ok(())
}

fn your_own_error_is_left_as_it_is(device: &Device) -> Result {
    struct Unloaded;
    impl Bind for Unloaded {
        fn bind(&self, _: Binder<'_>) -> ashpipe::Result {
            Err(Error::Usage("not loaded".into()))
        }
    }
    let outcome = dispatch(device, &saxpy(device)?, |call| call.bind("x", Unloaded));
    refused(outcome, "Usage", ErrorCode::Usage, "not loaded");
    Ok(())
}

/// A pipeline of `shader`, with each name replaced by another of the same length.
fn renamed(device: &Device, shader: &Shader, names: &[(&str, &str)]) -> Result<Pipeline> {
    let mut words = shader.words().to_vec();
    let bytes: &mut [u8] = ashpipe::bytemuck::cast_slice_mut(&mut words);
    for (old, new) in names {
        let start = bytes.windows(old.len()).position(|window| window == old.as_bytes()).unwrap();
        bytes[start..][..old.len()].copy_from_slice(new.as_bytes());
    }
    let shader = Shader::from_spirv(&words[..])?;
    Ok(PipelineBuilder::from_spirv(device, &shader).name("p`; q").build()?)
}

fn odd_names_change_neither_code_nor_advice(device: &Device) -> Result {
    let add = renamed(device, &shader("add.comp"), &[("source", "a`; \"b"), ("amount", "c`; d`")])?;
    let values = buffer(device, "values", 16)?;
    refused(
        dispatch(device, &add, |call| call.bind("sum", &values).push("c`; d`", 1)),
        "Bind",
        ErrorCode::UnboundResource,
        "pipeline `p`; q`: `a`; \"b` (set 1, binding 0) is not bound; call \
         `.bind(\"a`; \\\"b\", ..)`",
    );
    refused(
        dispatch(device, &add, |call| call),
        "Bind",
        ErrorCode::UnsetPushConstant,
        "push constant `c`; d`` of block `Parameters` in pipeline `p`; q` is not set; call \
         `.push(\"c`; d`\", ..)`",
    );
    let description = BufferDescription::new(16).usage(vk::BufferUsageFlags::UNIFORM_BUFFER);
    let uniform = device.buffer(description.name("something`; else"))?;
    refused(
        dispatch(device, &add, |call| call.bind("a`; \"b", &uniform)),
        "Bind",
        ErrorCode::MissingUsage,
        "pipeline `p`; q`: `a`; \"b` (set 1, binding 0) needs STORAGE_BUFFER usage, but is given \
         buffer `something`; else` with TRANSFER_SRC | TRANSFER_DST | UNIFORM_BUFFER; add it to \
         `BufferDescription::usage`",
    );

    // Outside the recorder there are no such calls, so none is advised.
    let error = DescriptorWrites::<()>::new(add.layout()).check_complete(1).unwrap_err();
    assert_eq!(error.to_string(), "`a`; \"b` (set 1, binding 0) is not bound");
    let error = PushConstants::new(add.layout()).check_complete().unwrap_err();
    assert_eq!(error.to_string(), "push constant `c`; d`` of block `Parameters` is not set");

    // The advice works.
    let source = buffer(device, "source", 16)?;
    Ok(dispatch(device, &add, |call| {
        call.bind("sum", &values).bind("a`; \"b", &source).push("c`; d`", 1)
    })?)
}

fn a_name_that_picks_nothing_is_not_advised(device: &Device) -> Result {
    // The two variables and their blocks get the same names, so only numbers pick one.
    let names = [("x\0\0\0", "y\0\0\0"), ("X\0\0\0", "Y\0\0\0")];
    let twins = renamed(device, &devicekit::shader("saxpy.comp"), &names)?;
    let outcome = dispatch(device, &twins, |call| call.push("a", 1.0));
    assert_error(outcome, &["`y` (set 0, binding 0) is not bound; call `.bind((0, 0), ..)`"]);
    Ok(())
}

/// Both stages have debug information, and they disagree about `camera` and the push constants.
fn sky(device: &Device) -> Result<Pipeline> {
    let vertex = shader("../source/sky.vert");
    let fragment = shader("../source/doubtful.frag");
    let builder = PipelineBuilder::from_spirv(device, &vertex).stage(&fragment);
    Ok(builder.color_target(RGBA).name("sky").build()?)
}

/// Asserts the places of an error's positions, and that its message ends with them.
#[track_caller]
fn located<T>(outcome: std::result::Result<T, impl Into<Error>>, code: ErrorCode, places: &[&str]) {
    let Err(error) = outcome else { panic!("expected an error at {places:?}") };
    let error: Error = error.into();
    assert_eq!(error.code(), code, "{error}");
    let found: Vec<_> = error.positions().iter().map(ToString::to_string).collect();
    assert_eq!(found, places);
    assert!(error.to_string().ends_with(&error.positions().to_string()), "{error}");
}

fn binding_errors_point_at_the_source(device: &Device) -> Result {
    let sky = sky(device)?;
    refused(
        device.descriptor_set(sky.layout(), 0).build(),
        "Bind",
        ErrorCode::UnboundResource,
        "`camera` (set 0, binding 0) at ./camera.h:2 is not bound; call `.bind(\"camera\", ..)`",
    );

    let target = device.image(describe("backbuffer", RGBA))?;
    let usage = vk::BufferUsageFlags::STORAGE_BUFFER;
    let storage = device.buffer(BufferDescription::new(80).usage(usage).name("view"))?;
    let outcome = device.run(|cmd| {
        cmd.render(&[Target::keep(&target)], |pass| {
            pass.graphics(&sky).bind("camera", &storage).draw(0..3, 0..1)
        })
    });
    refused(
        outcome,
        "Bind",
        ErrorCode::MissingUsage,
        "pipeline `sky`: `camera` (set 0, binding 0) needs UNIFORM_BUFFER usage, but is given \
         buffer `view` with TRANSFER_SRC | TRANSFER_DST | STORAGE_BUFFER; add it to \
         `BufferDescription::usage`\n  \
         ./camera.h:2: `camera` (set 0, binding 0) is declared here\n  \
         doubtful.frag:5: `camera` (set 0, binding 0) is declared here",
    );

    let sized = shader("../source/sized.comp");
    let builder = PipelineBuilder::from_spirv(device, &sized);
    let outcome = builder.specialize(ashpipe::spec! { "WORDS" => -1 }).build();
    located(outcome, ErrorCode::BuildFailed, &["sized.comp:4"]);
    Ok(())
}

fn member_errors_point_at_the_source(device: &Device) -> Result {
    let sky = sky(device)?;
    let target = device.image(describe("backbuffer", RGBA))?;
    let mesh = buffer(device, "mesh", 36)?;
    refused(
        draw(device, &sky, &target, Some(&mesh)),
        "Bind",
        ErrorCode::UnsetPushConstant,
        "push constant `model` of block `object` at sky.vert:6 in pipeline `sky` is not set; call \
         `.push(\"model\", ..)`",
    );

    let both = ["sky.vert:6", "doubtful.frag:9"];
    let mut push = PushConstants::new(sky.layout());
    located(push.set("albedo", 1.0), ErrorCode::WrongValue, &["doubtful.frag:9"]);
    located(push.set_all(&0u32), ErrorCode::WrongSize, &both);
    push.set("albedo", [1.0; 4])?;
    located(push.set("model", [[2.0; 4]; 4]), ErrorCode::Overlap, &both);

    let mut camera = BlockData::new(sky.layout().block("camera")?);
    let tints = ["./camera.h:4", "doubtful.frag:6"];
    located(camera.set("camera.tint", [0.0; 4]), ErrorCode::StagesDisagree, &tints);
    located(camera.set_all(&0u32), ErrorCode::WrongSize, &["./camera.h:2", "doubtful.frag:5"]);
    Ok(())
}

fn errors_after_binding_name_what_was_bound(device: &Device) -> Result {
    let result = buffer(device, "result", 16)?;
    let terms = buffer(device, "weights", 16)?;
    let sum = compute_with(device, "uniforms.comp", Overrides::new().dynamic("terms"))?;
    let outcome = dispatch(device, &sum, |call| {
        call.bind("result", &result)
            .bind("terms", [&result, &terms])
            .offset_element("terms", 1, 256)
    });
    assert_error(outcome, &["dynamic offset 256, but its buffer has 16 (buffer `weights`)"]);

    let sample = named(device, "combined.comp", "sample")?;
    let image = device.image(describe("photo", Format::R32_SFLOAT).mip_levels(3))?;
    let sampler = device.sampler(SamplerDescription::nearest().unnormalized())?;
    let problem = "but has 3 mip levels (image `photo`)";
    let outcome = dispatch(device, &sample, |call| {
        call.bind("result", &result).bind("picture", (&image, &sampler))
    });
    assert_error(outcome, &[problem]);
    let set = device.descriptor_set(sample.layout(), 0).bind("result", &result);
    assert_error(set.bind("picture", (&image, &sampler)).build(), &[problem]);
    Ok(())
}

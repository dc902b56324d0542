//! The whole text, the code and the variant of the errors that users meet most.

use ashpipe::vk::{self, Format};
use ashpipe::{
    BufferDescription, Device, Error, ErrorCode, Feature, ImageDescription, Overrides, Pipeline,
    PipelineBuilder, SamplerDescription, StateValue, Target,
};
use devicekit::{Result, Test, assert_error, test};

use super::{RGBA, buffer, describe, dispatch, draw, named, refused, saxpy};
use crate::support::{compute, compute_with, ones, screen};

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
        test!(errors_after_binding_name_what_was_bound),
    ]
}

/// It takes one vertex buffer, with a `position` and a `color` in 20 bytes.
fn lighting(device: &Device, depth: Format) -> Result<Pipeline> {
    let vertex = devicekit::shader("triangle.vert");
    let fragment = devicekit::shader("triangle.frag");
    let builder = PipelineBuilder::from_spirv(device, &vertex).stage(&fragment);
    Ok(builder.color_target(RGBA).depth_target(depth).name("lighting").build()?)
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

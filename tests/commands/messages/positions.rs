//! Where errors point in a shader's source.

use ashpipe::layout::PushConstants;
use ashpipe::{
    BlockData, BufferDescription, Device, Error, ErrorCode, Pipeline, PipelineBuilder, Target, vk,
};
use devicekit::{Result, Test, test};

use super::{RGBA, buffer, describe, draw, refused};
use crate::support::shader;

pub(crate) fn tests() -> Vec<Test> {
    vec![test!(binding_errors_point_at_the_source), test!(member_errors_point_at_the_source)]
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

//! Data by name, where the stages of a pipeline declare the same bytes in different ways.

use ashpipe::layout::PushConstants;
use ashpipe::vk::Format;
use ashpipe::{BlockData, Call, Device, Draw, ImageDescription, Overrides, Pipeline};
use ashpipe::{PipelineBuilder, Target};
use devicekit::{Result, Test, assert_error, test};

use crate::support::shader;

const RGBA: Format = Format::R8G8B8A8_UNORM;
const GREEN: [f32; 4] = [0.0, 1.0, 0.0, 1.0];
const IDENTITY: [[f32; 4]; 4] =
    [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], [0.0, 0.0, 0.0, 1.0]];

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(a_block_has_the_members_of_every_stage),
        test!(a_member_in_two_places_is_refused),
        test!(two_members_on_the_same_bytes_must_agree),
        test!(a_longer_member_does_not_overwrite_what_follows_the_shorter),
        test!(push_members_on_the_same_bytes_must_agree),
        test!(padding_over_another_stages_members_need_not_be_set),
        test!(push_members_on_the_same_bytes_may_change_in_turn),
        test!(a_push_member_that_is_only_partly_covered_is_not_set),
        test!(the_pipelines_of_a_family_push_in_turn),
        test!(the_pipelines_of_a_family_may_mean_different_blocks),
    ]
}

fn pipeline(device: &Device, vertex: &str, fragment: &str) -> Result<Pipeline> {
    let vertex = shader(vertex);
    let fragment = shader(fragment);
    Ok(PipelineBuilder::from_spirv(device, &vertex).stage(&fragment).color_target(RGBA).build()?)
}

fn pixel(
    device: &Device,
    pipeline: &Pipeline,
    give: impl for<'c, 'p, 'd> FnOnce(Call<'c, Draw<'c, 'p, 'd>>) -> Call<'c, Draw<'c, 'p, 'd>>,
) -> Result<[u8; 4]> {
    let image = device.image(ImageDescription::new(RGBA, [1, 1]))?;
    let targets = [Target::clear(&image, [0.0; 4])];
    device
        .run(|cmd| cmd.render(&targets, |pass| give(pass.graphics(pipeline)).draw(0..3, 0..1)))?;
    Ok(image.read()?[0])
}

fn floats(data: &BlockData) -> Vec<f32> {
    bytemuck::pod_collect_to_vec(data.bytes())
}

fn a_block_has_the_members_of_every_stage(device: &Device) -> Result {
    let pipeline = pipeline(device, "camera.vert", "camera.frag")?;
    let block = pipeline.layout().block("longer")?;
    assert_eq!(block.size(), 96);
    let mut data = BlockData::new(block);
    // Either stage's length will do, for a whole struct, a vector or an array.
    data.set_all(&[0.0f32; 16])?.set_all(&[0.0f32; 24])?;
    data.set("light", [1, 2, 3])?.set("light", [1, 2, 3, 4])?.set("weights", [5, 6, 7])?;
    data.set("tint", GREEN)?;
    assert_eq!(floats(&data)[4..8], [1.0, 2.0, 3.0, 4.0]);
    assert_eq!([8, 12, 16].map(|index| floats(&data)[index]), [5.0, 6.0, 7.0]);
    assert_error(data.set("tnit", GREEN), &["did you mean `tint`"]);
    assert_error(data.set("weights[3]", 1), &["index 3 is past the end"]);

    let longer = device.buffer_from(data.bytes())?;
    let zeros = device.buffer(256)?;
    let drawn = pixel(device, &pipeline, |call| {
        call.bind("longer", &longer)
            .bind("swapped", &zeros)
            .bind("mine", &zeros)
            .bind("stored", &zeros)
    });
    assert_eq!(drawn?, [0, 255, 0, 255]);
    Ok(())
}

fn a_member_in_two_places_is_refused(device: &Device) -> Result {
    let pipeline = pipeline(device, "camera.vert", "camera.frag")?;
    let mut swapped = BlockData::new(pipeline.layout().block("Swapped")?);
    assert_error(
        swapped.set("tint", GREEN),
        &[
            "`tint`",
            "byte 16 of block `swapped` in the vertex",
            "byte 0 of block `swapped` in the fragment",
        ],
    );
    assert_eq!(floats(&swapped), [0.0; 8]);

    let mut stored = BlockData::new(pipeline.layout().block((0, 3))?);
    assert_error(stored.set("turn", [[1, 2], [3, 4]]), &["`turn`", "row-major mat2x2<f32>"]);
    assert_error(stored.set("count", 1), &["`count`", "i32 at byte 32", "f32 at byte 32"]);
    stored.set("rest[1]", 2)?;
    assert_eq!(floats(&stored)[16], 2.0);
    Ok(())
}

fn two_members_on_the_same_bytes_must_agree(device: &Device) -> Result {
    let pipeline = pipeline(device, "camera.vert", "camera.frag")?;
    for name in ["mine", "theirs"] {
        let mut data = BlockData::new(pipeline.layout().block(name)?);
        data.set("lamps[0].glow", [1; 4])?.set("lamps[0].glow", GREEN)?.set("shift", GREEN)?;
        assert_error(
            data.set("shift", [0; 4]),
            &[
                "`shift` of block `mine` in the vertex",
                "`lamps[0].glow` of block `theirs` in the fragment",
            ],
        );
        assert_error(data.set("lamps[0].glow", [0; 4]), &["`shift`", "`lamps[0].glow`"]);
        data.set("lamps[1].glow", [2; 4])?;
        assert_eq!(floats(&data), [GREEN, [2.0; 4]].concat());
    }
    Ok(())
}

fn a_longer_member_does_not_overwrite_what_follows_the_shorter(device: &Device) -> Result {
    let pipeline = pipeline(device, "shorter.vert", "longer.frag")?;
    let mut data = BlockData::new(pipeline.layout().block("Lights")?);
    data.set("ambient", [1; 4])?.set("lights", [GREEN; 2])?;
    assert_error(data.set("lights", [GREEN; 3]), &["`lights`", "`ambient`", "byte 34"]);
    assert_eq!(floats(&data), [GREEN, GREEN, [1.0; 4]].concat());

    let mut constants = PushConstants::new(pipeline.layout());
    constants.set("scale", 2)?;
    assert_error(constants.set("tint", GREEN), &["`tint`", "`scale`"]);
    constants.set("tint", [0, 1, 0, 2])?.check_complete()?;
    Ok(())
}

fn push_members_on_the_same_bytes_may_change_in_turn(device: &Device) -> Result {
    let pipeline = pipeline(device, "pushed.vert", "pushed_over.frag")?;
    let mut constants = PushConstants::new(pipeline.layout());
    constants.set("view", IDENTITY)?.set("tint", IDENTITY[0])?.check_complete()?;
    constants.set("tint", GREEN)?;
    assert_error(constants.check_complete(), &["`tint", "would overwrite `view"]);
    constants.set("view", [GREEN; 4])?.check_complete()?;
    Ok(())
}

fn a_push_member_that_is_only_partly_covered_is_not_set(device: &Device) -> Result {
    let pipeline = pipeline(device, "scaled.vert", "pushed_over.frag")?;
    let drawn = pixel(device, &pipeline, |call| call.push("scale", 1));
    assert_error(drawn, &["`tint`", "`scale`", "is not set"]);
    Ok(())
}

fn push_members_on_the_same_bytes_must_agree(device: &Device) -> Result {
    let over = pipeline(device, "pushed.vert", "pushed_over.frag")?;
    let both = ["`view` of block `Placement`", "`tint` of block `Paint`"];
    assert_error(
        pixel(device, &over, |call| call.push("view", IDENTITY).push("tint", GREEN)),
        &both,
    );
    assert_error(
        pixel(device, &over, |call| call.push("tint", GREEN).push("view", IDENTITY)),
        &both,
    );
    assert_error(pixel(device, &over, |call| call.push("view", IDENTITY)), &both);
    assert_error(pixel(device, &over, |call| call.push("tint", GREEN)), &both);
    let equal = pixel(device, &over, |call| call.push("view", IDENTITY).push("tint", IDENTITY[0]));
    assert_eq!(equal?, [255, 0, 0, 0]);
    assert_eq!(pixel(device, &over, |call| call.push_all(&IDENTITY))?, [255, 0, 0, 0]);

    let swapped = pipeline(device, "pushed.vert", "pushed_swapped.frag")?;
    assert_error(
        pixel(device, &swapped, |call| call.push("view", IDENTITY).push("tint", GREEN)),
        &["`view` of block `Paint` in the fragment", "`view` of block `Placement` in the vertex"],
    );
    Ok(())
}

fn padding_over_another_stages_members_need_not_be_set(device: &Device) -> Result {
    let after = pipeline(device, "pushed.vert", "pushed_after.frag")?;
    let drawn = pixel(device, &after, |call| call.push("view", IDENTITY).push("tint", GREEN));
    assert_eq!(drawn?, [0, 255, 0, 255]);

    let far_after = pipeline(device, "scaled.vert", "pushed_after.frag")?;
    let drawn = pixel(device, &far_after, |call| call.push("scale", 1).push("tint", GREEN));
    assert_eq!(drawn?, [0, 255, 0, 255]);

    // Nor need a member that is placed inside another stage's.
    let inside = pipeline(device, "pushed.vert", "pushed_inside.frag")?;
    assert_eq!(pixel(device, &inside, |call| call.push("view", IDENTITY))?, [255; 4]);
    Ok(())
}

fn the_pipelines_of_a_family_push_in_turn(device: &Device) -> Result {
    let shaders = [shader("add.comp"), shader("immutable.comp")];
    let members = shaders.each_ref().map(PipelineBuilder::without_context);
    let layout = device.context().family_layout(&members, &Overrides::new())?;
    let mut constants = PushConstants::new(&layout);
    constants.set("amount", 1)?.check_complete()?;
    assert_eq!(constants.set("at", 0.5)?.bytes(), 0.5f32.to_ne_bytes());
    Ok(())
}

fn the_pipelines_of_a_family_may_mean_different_blocks(device: &Device) -> Result {
    let shaders = [shader("shorter.vert"), shader("longer.frag"), shader("lights.comp")];
    let members = [
        PipelineBuilder::without_context(&shaders[2]),
        PipelineBuilder::without_context(&shaders[0]).stage(&shaders[1]),
    ];
    let layout = device.context().family_layout(&members, &Overrides::new())?;
    let mut data = BlockData::new(layout.block("Lights")?);
    data.set("ambient", GREEN)?;
    assert_eq!(floats(&data), GREEN);
    Ok(())
}

//! Block members and push constants by path, whole structs, and generated ones.

use std::mem::offset_of;

use ashpipe::layout::VertexLayout;
use ashpipe::reflect::Module;
use ashpipe::{BlockData, Device, Feature, PipelineBuilder};
use devicekit::{Result, Test, assert_error, test};

use self::generated::{
    mesh_vert::Vertex,
    round_trip_comp::{Item, Light, State},
};
use crate::support::{compute, evaluate};

mod generated {
    include!("../../crates/ashpipe-reflect/tests/codegen/golden/mesh.rs");
    include!("../../crates/ashpipe-reflect/tests/codegen/golden/round_trip.rs");
}

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(members_are_written_with_each_layouts_strides).needs(Feature::SCALAR_BLOCK_LAYOUT),
        test!(whole_structs_are_written_and_pushed),
        test!(unused_push_constants_are_passed_over),
        test!(generated_structs_round_trip_through_a_shader),
        test!(paths_and_generated_structs_agree),
        test!(generated_vertices_match_the_default_layout),
        test!(bad_members_are_refused).unvalidated(),
        test!(bad_push_constants_are_refused).unvalidated(),
    ]
}

fn round_trip_module() -> Result<Module> {
    Ok(Module::from_bytes(&std::fs::read(testkit::shader_path("tests/codegen/round_trip.comp"))?)?)
}

fn state_data(module: &Module) -> BlockData<'_> {
    BlockData::new(module.blocks().next().expect("the shader has a block"))
}

fn members_are_written_with_each_layouts_strides(device: &Device) -> Result {
    let pipeline = compute(device, "layouts.comp")?;
    let mut buffers = Vec::new();
    for name in ["wide", "plain", "tight", "rows"] {
        let mut data = BlockData::new(pipeline.layout().block(name)?);
        data.set("first", 1)?
            .set("direction", [2.0, 3.0, 4.0])?
            .set("weights", [-1.0, -1.0, 5.0])?
            .set("frame", [[-1, -1, -1], [6, 7, 8]])?
            .set("lights[1].on", true)?
            .set("lights[1].color", [9.0f32, 10.0, 11.0])?;
        buffers.push((name, device.buffer_from(data.bytes())?));
    }
    let seen: [_; 12] = evaluate(device, &pipeline, |call| {
        buffers.iter().fold(call, |call, (name, buffer)| call.bind(*name, buffer))
    })?;
    let expected = [[1.0, 2.0, 3.0, 4.0], [5.0, 6.0, 7.0, 8.0], [1.0, 9.0, 10.0, 11.0]];
    assert_eq!(seen[..], expected.repeat(4));
    Ok(())
}

fn whole_structs_are_written_and_pushed(device: &Device) -> Result {
    let uniforms = compute(device, "uniforms.comp")?;
    let add = compute(device, "add.comp")?;
    let mut term = BlockData::new(uniforms.layout().block("Term")?);
    let term = device.buffer_from(term.set_all(&[1.0f32, 2.0, 3.0, 4.0])?.bytes())?;
    assert_eq!(
        evaluate(device, &uniforms, |call| call.bind("terms", [&term; 2]))?,
        [[11.0, 22.0, 33.0, 44.0]]
    );

    let source = device.buffer_from(&[1u32])?;
    let sum = device.buffer(4)?;
    device.run(|cmd| {
        cmd.compute(&add).bind("sum", &sum).bind("source", &source).push_all(&8u32).dispatch([1; 3])
    })?;
    assert_eq!(sum.read::<u32>()?, [9]);
    Ok(())
}

fn unused_push_constants_are_passed_over(device: &Device) -> Result {
    let term = device.buffer_from(&[1.0f32; 4])?;
    let sum = evaluate(device, &compute(device, "uniforms.comp")?, |call| {
        call.bind("terms", [&term; 2]).push("unused", 1).push_all(&1u32)
    })?;
    assert_eq!(sum, [[11.0; 4]]);
    Ok(())
}

/// Every number is different, and `base` more than with a base of 0.
fn numbered(base: u16) -> (State, [Item; 2]) {
    let mut counter = base;
    let mut next = || {
        counter += 1;
        f32::from(counter)
    };
    let state = State {
        scale: next(),
        direction: [next(), next(), next()],
        count: next() as i32,
        weights: [(); 3].map(|()| next().into()),
        grid: [(); 2].map(|()| [(); 2].map(|()| [next(), next()].into())),
        rotation: [(); 3].map(|()| [next(), next(), next(), 0.0]),
        projection: [(); 2].map(|()| [next(), next(), next(), next()]),
        frames: [(); 2].map(|()| [(); 2].map(|()| [next(), next(), 0.0, 0.0])),
        lights: [(); 2].map(|()| Light {
            position: [next(), next(), next()],
            radius: next(),
            color: [next(), next(), next()],
            ..Light::default()
        }),
        far: [next() as u32, next() as u32],
        ..State::default()
    };
    let items = [(); 2].map(|()| Item {
        velocity: [next(), next(), next()],
        age: next() as u32,
        uv: [next(), next()],
        ..Item::default()
    });
    (state, items)
}

fn generated_structs_round_trip_through_a_shader(device: &Device) -> Result {
    let pipeline =
        PipelineBuilder::from_spirv(device, &devicekit::shader("tests/codegen/round_trip.comp"))
            .build()?;
    let (state, items) = numbered(0);
    let fixed = size_of::<State>() as u64;
    let buffer = device.buffer(fixed + size_of_val(&items) as u64)?;
    buffer.write(0, &[state])?;
    buffer.write(fixed, &items)?;
    device.run(|cmd| cmd.compute(&pipeline).bind("state", &buffer).dispatch_threads([2, 1, 1]))?;
    assert_eq!((buffer.range(..fixed).read()?[0], buffer.range(fixed..).read()?[0]), numbered(1));
    Ok(())
}

fn paths_and_generated_structs_agree(_: &Device) -> Result {
    let module = round_trip_module()?;
    let mut data = state_data(&module);
    data.set("grid[1][0]", [1, 2])?.set("projection", [[1, 2], [3, 4], [5, 6], [7, 8]])?;
    data.set("lights[1].radius", 0.5)?.set("items[1].age", 9)?;

    let mut state = State::default();
    let mut items = [Item::default(); 2];
    state.grid[1][0] = [1.0, 2.0].into();
    state.projection = [[1.0, 3.0, 5.0, 7.0], [2.0, 4.0, 6.0, 8.0]];
    (state.lights[1].radius, items[1].age) = (0.5, 9);
    assert_eq!(data.bytes(), [bytemuck::bytes_of(&state), bytemuck::bytes_of(&items)].concat());
    Ok(())
}

fn generated_vertices_match_the_default_layout(_: &Device) -> Result {
    let module =
        Module::from_bytes(&std::fs::read(testkit::shader_path("tests/codegen/mesh.vert"))?)?;
    let layout = VertexLayout::new(module.entry_points().next().expect("an entry point"), &[])?;
    let offsets: Vec<_> =
        layout.attributes().iter().map(|own| (own.location, own.offset as usize)).collect();
    let transform = offset_of!(Vertex, transform);
    let joints = offset_of!(Vertex, joints);
    let expected = [
        (0, offset_of!(Vertex, position)),
        (1, offset_of!(Vertex, origin)),
        (2, offset_of!(Vertex, fade)),
        (4, transform),
        (5, transform + 8),
        (6, transform + 16),
        (7, joints),
        (8, joints + 4),
        (9, offset_of!(Vertex, front)),
        (10, offset_of!(Vertex, front_2)),
    ];
    assert_eq!(offsets, expected);
    assert_eq!(layout.bindings()[0].stride as usize, size_of::<Vertex>());
    Ok(())
}

fn bad_members_are_refused(_: &Device) -> Result {
    let module = round_trip_module()?;
    let mut data = state_data(&module);
    assert_error(data.set("scael", 1.0), &["has no member `scael`", "did you mean `scale`"]);
    assert_error(data.set("count", 1.5), &["`count` is i32, and cannot be set to 1.5"]);
    assert_error(data.set("far", [-1, 0]), &["`far`", "cannot be set to -1"]);
    assert_error(data.set("direction", [1.0; 4]), &["`direction` is vec3<f32>", "4 values"]);
    assert_error(
        data.set("rotation", [[1.0; 4]; 3]),
        &["`rotation` is mat3x3<f32>, with columns of vec3<f32>", "4 values"],
    );
    assert_error(data.set("weights", 1.0), &["`weights`", "the single value"]);
    assert_error(data.set("lights[2].radius", 1.0), &["index 2 is past the end"]);
    assert_error(data.set("items[4000000000].age", 1), &["past the limit"]);
    assert_error(data.set_all(&[0u32; 4]), &["takes 416 bytes, but 16 were given"]);
    Ok(())
}

fn bad_push_constants_are_refused(device: &Device) -> Result {
    let add = compute(device, "add.comp")?;
    let without = compute(device, "combined.comp")?;
    device.run(|cmd| {
        assert_error(cmd.compute(&add).dispatch([1; 3]), &["push constant `amount`", "is not set"]);
        assert_error(
            cmd.compute(&add).push("amuont", 1).dispatch([1; 3]),
            &["did you mean `amount`"],
        );
        assert_error(
            cmd.compute(&add).push("amount", -1).dispatch([1; 3]),
            &["`amount` is u32, and cannot be set to -1"],
        );
        assert_error(
            cmd.compute(&add).push_all(&0u16).dispatch([1; 3]),
            &["takes 4 bytes, but 2 were given"],
        );
        assert_error(
            cmd.compute(&without).push("amount", 1).dispatch([1; 3]),
            &["no stage declares push constants"],
        );
        Ok(())
    })?;
    Ok(())
}

//! Vertex input, derived and given.

use ash::vk::{Format, VertexInputRate as Rate};
use ashpipe_layout::{LinkError, VertexBuffer, VertexLayout};
use testkit::assert_error;

use crate::entries;

fn layout(name: &str, buffers: &[VertexBuffer]) -> Result<VertexLayout, LinkError> {
    VertexLayout::new(entries(&[name])[0], buffers)
}

/// Location, buffer, format and offset.
fn attributes(layout: &VertexLayout) -> Vec<(u32, u32, Format, u32)> {
    layout.attributes().iter().map(|it| (it.location, it.binding, it.format, it.offset)).collect()
}

fn strides(layout: &VertexLayout) -> Vec<(u32, Rate)> {
    layout.bindings().iter().map(|binding| (binding.stride, binding.input_rate)).collect()
}

fn per_vertex() -> VertexBuffer {
    VertexBuffer::per_vertex()
}

#[test]
fn no_inputs_need_no_buffer() {
    assert_eq!(layout("cover.vert", &[]), Ok(VertexLayout::default()));
}

#[test]
fn inputs_are_packed_by_location_and_aligned() {
    let layout = layout("link/packed.vert", &[]).unwrap();
    assert_eq!(
        attributes(&layout),
        [
            (0, 0, Format::R32G32B32_SFLOAT, 0),
            (1, 0, Format::R64G64B64_SFLOAT, 16),
            (3, 0, Format::R32G32_UINT, 40),
            (5, 0, Format::R32_SINT, 48),
        ]
    );
    assert_eq!(strides(&layout), [(56, Rate::VERTEX)]);
}

#[test]
fn buffers_have_their_own_formats_and_rates() {
    let buffers = [
        per_vertex().attribute_as("color", Format::R8G8B8_UNORM).attribute(0),
        VertexBuffer::per_instance().attribute_at("transform", Format::R16G16_SFLOAT, 8).stride(32),
    ];
    let layout = layout("attributes.vert", &buffers).unwrap();
    assert_eq!(
        attributes(&layout),
        [
            (0, 0, Format::R32G32_SFLOAT, 4),
            (1, 0, Format::R8G8B8_UNORM, 0),
            (2, 1, Format::R16G16_SFLOAT, 8),
            (3, 1, Format::R16G16_SFLOAT, 12),
        ]
    );
    assert_eq!(strides(&layout), [(12, Rate::VERTEX), (32, Rate::INSTANCE)]);
}

#[test]
fn a_location_that_the_shader_lacks_only_takes_room() {
    let buffer = per_vertex().attribute_as(9, Format::R32_UINT).attribute(0).attribute(1);
    let layout = layout("attributes.vert", &[buffer.attribute("transform")]).unwrap();
    assert_eq!(attributes(&layout).len(), 4);
    assert_eq!(attributes(&layout)[0], (0, 0, Format::R32G32_SFLOAT, 4));
}

#[test]
fn every_input_needs_one_attribute() {
    assert_error(
        layout("link/packed.vert", &[per_vertex().attribute(0).attribute("uv").attribute(1)]),
        &[
            "3 faults",
            "is given 2 attributes",
            "`joints` (location 3)",
            "`never_read` (location 5)",
        ],
    );
}

#[test]
fn attributes_must_suit_their_inputs() {
    for (buffer, problem) in [
        (
            per_vertex().attribute_as("joints", Format::R8G8_UNORM),
            "is R8G8_UNORM, which is read as",
        ),
        (per_vertex().attribute_as("joints", Format::R8G8_SINT), "is R8G8_SINT, which is read as"),
        (
            per_vertex().attribute_as("exact", Format::R32G32B32_SFLOAT),
            "only one of them is 64-bit",
        ),
        (per_vertex().attribute_as("uv", Format::R64G64_SFLOAT), "only one of them is 64-bit"),
        (per_vertex().attribute_as("exact", Format::R64G64_SFLOAT), "have no default"),
        (per_vertex().attribute_at("uv", Format::R32G32_SFLOAT, 2), "2 is not a multiple of 4"),
        (per_vertex().attribute_at(0, Format::A2B10G10R10_UNORM_PACK32, 2), "multiple of 4"),
        (per_vertex().attribute("uv").stride(14), "has a stride of 14"),
        (per_vertex().attribute("joint"), "named `joint`; did you mean `joints`?"),
        (per_vertex().attribute(9), "location 9 needs a format"),
    ] {
        assert_error(layout("link/packed.vert", &[buffer]), &[problem]);
    }
}

//! Vertex input reaches the shader, however it is laid out.

use ashpipe::vk::{self, Format};
use ashpipe::{Buffer, Device, VertexBuffer, bytemuck};
use devicekit::{Result, Test, assert_error, test};

use crate::support::*;

/// The upper left quarter of the canvas, as a strip.
const QUARTER: [[f32; 2]; 4] = [[-1.0, -1.0], [0.0, -1.0], [-1.0, 0.0], [0.0, 0.0]];
const IDENTITY: [f32; 4] = [1.0, 0.0, 0.0, 1.0];
const HALF_TURN: [f32; 4] = [-1.0, 0.0, 0.0, -1.0];

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(inputs_are_packed_by_default),
        test!(instances_have_a_buffer_of_their_own),
        test!(offsets_strides_and_locations_can_be_given),
        test!(formats_and_strides_are_checked_against_the_device),
    ]
}

fn builder<'a>(device: &'a Device, buffers: &[VertexBuffer]) -> ashpipe::PipelineBuilder<'a> {
    let strip = painter(device, &["attributes.vert", "shade.frag"])
        .topology(vk::PrimitiveTopology::TRIANGLE_STRIP);
    buffers.iter().cloned().fold(strip, |builder, buffer| builder.vertex_buffer(buffer))
}

/// The colours of the upper left and the lower right quarter. The others must be blank.
fn quarters(
    device: &Device,
    layout: &[VertexBuffer],
    buffers: &[Buffer],
    instances: u32,
) -> Result<[Pixel; 2]> {
    let pipeline = builder(device, layout).build()?;
    let pixels = paint(device, |pass| {
        let call = pass.graphics(&pipeline);
        buffers.iter().fold(call, |call, buffer| call.vertices(buffer)).draw(0..4, 0..instances)
    })?;
    assert_eq!([pixels[6], pixels[9]], [BLANK; 2]);
    Ok([pixels[5], pixels[10]])
}

fn inputs_are_packed_by_default(device: &Device) -> Result {
    let vertices = QUARTER.map(|position| [&position[..], &floats(RED), &HALF_TURN].concat());
    let buffers = [device.buffer_from(&vertices.concat())?];
    assert_eq!(quarters(device, &[], &buffers, 1)?, [BLANK, RED]);
    Ok(())
}

fn instances_have_a_buffer_of_their_own(device: &Device) -> Result {
    let layout = [
        VertexBuffer::per_vertex().attribute("position"),
        VertexBuffer::per_instance().attribute("transform"),
        VertexBuffer::per_instance().attribute_as("color", Format::R8G8B8A8_UNORM),
    ];
    let buffers = [
        device.buffer_from(&QUARTER)?,
        device.buffer_from(&[IDENTITY, HALF_TURN])?,
        device.buffer_from(&[RED, GREEN])?,
    ];
    assert_eq!(quarters(device, &layout, &buffers, 2)?, [RED, GREEN]);
    Ok(())
}

fn offsets_strides_and_locations_can_be_given(device: &Device) -> Result {
    #[derive(Clone, Copy, bytemuck::NoUninit)]
    #[repr(C)]
    struct Vertex {
        color: Pixel,
        transform: [f32; 4],
        position: [i16; 2],
        unread: u32,
    }
    let layout = VertexBuffer::per_vertex()
        .attribute_at(0, Format::R16G16_SNORM, std::mem::offset_of!(Vertex, position) as u32)
        .attribute_at(1, Format::B8G8R8A8_UNORM, 0)
        .attribute("transform")
        .stride(size_of::<Vertex>() as u32);
    let vertices = QUARTER.map(|position| Vertex {
        color: RED,
        transform: IDENTITY,
        position: position.map(|axis| axis as i16 * i16::MAX),
        unread: u32::MAX,
    });
    let blue = [0, 0, 255, 255];
    assert_eq!(quarters(device, &[layout], &[device.buffer_from(&vertices)?], 1)?, [blue, BLANK]);
    Ok(())
}

fn formats_and_strides_are_checked_against_the_device(device: &Device) -> Result {
    let rest = VertexBuffer::per_vertex().attribute("position").attribute("transform");
    let compressed = rest.clone().attribute_as("color", Format::BC1_RGB_UNORM_BLOCK);
    assert_error(
        builder(device, &[compressed]).build(),
        &["BC1_RGB_UNORM_BLOCK as a vertex format, for location 1"],
    );
    assert_error(
        builder(device, &[rest.attribute("color").stride(1 << 20)]).build(),
        &["1048576", "maxVertexInputBindingStride"],
    );
    Ok(())
}

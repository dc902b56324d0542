// Both stages of the sky, which shares its `frame` with the blocks' GLSL.

struct Frame {
    world_to_clip: mat4x4f,
    clip_to_world: mat4x4f,
    sun: vec3f,
    seconds: f32,
}

@group(0) @binding(0) var<uniform> frame: Frame;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) direction: vec3f,
}

fn unproject(clip: vec2f, depth: f32) -> vec3f {
    let world = frame.clip_to_world * vec4f(clip, depth, 1.0);
    return world.xyz / world.w;
}

// One triangle that covers the screen, on the far plane.
@vertex
fn cover(@builtin(vertex_index) index: u32) -> Corner {
    let clip = 4.0 * vec2f(f32(index & 1), f32(index >> 1)) - 1.0;
    return Corner(vec4f(clip, 1.0, 1.0), unproject(clip, 1.0) - unproject(clip, 0.0));
}

@fragment
fn shade(corner: Corner) -> @location(0) vec4f {
    let rise = smoothstep(-0.9, -0.2, normalize(corner.direction).y);
    return vec4f(mix(vec3f(0.95, 0.55, 0.4), vec3f(0.08, 0.16, 0.42), rise), 1.0);
}

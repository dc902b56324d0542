// Edit and save this while the `reload` example runs.

const RIDGES = 6;

// `point` is 0 in the middle of the window, and its y is 1 at the bottom.
@fragment
fn main(@location(0) point: vec2f, @location(1) time: f32) -> @location(0) vec4f {
    let pixel = fwidth(point.y);
    let sky = mix(vec3f(0.2, 0.08, 0.35), vec3f(1.0, 0.5, 0.2), smoothstep(-1.2, 0.0, point.y));
    let sun = smoothstep(-pixel, pixel, 0.3 - distance(point, vec2f(0.45, -0.35)));
    var color = mix(sky, vec3f(1.0, 0.9, 0.6), sun);

    for (var ridge = 1; ridge <= RIDGES; ridge++) {
        let near = f32(ridge) / RIDGES;
        let x = point.x * (3.0 - 1.5 * near) + 0.4 * time * near + 17.0 * near;
        let crest = near - 0.3 + 0.09 * sin(x) + 0.04 * sin(2.3 * x + 9.0 * near);
        let sand = mix(vec3f(0.95, 0.5, 0.38), vec3f(0.14, 0.08, 0.26), near);
        color = mix(color, sand * sand, smoothstep(-pixel, pixel, point.y - crest));
    }
    return vec4f(color, 1.0);
}

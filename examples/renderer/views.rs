//! Where the town is seen from: the camera, and the sun's shadow cascades.

use glam::{Mat4, Vec2, Vec3, Vec3Swizzles, vec3, vec4};

pub(crate) const CASCADES: usize = 3;
pub(crate) const SHADOW_SIDE: u32 = 1024;
pub(crate) const FAR: f32 = 110.0;

/// The distances from the camera at which the cascades begin and end.
const SPLITS: [f32; CASCADES + 1] = [1.0, 28.0, 55.0, FAR];
const FIELD_OF_VIEW: f32 = 0.7;

/// Vulkan's y points down.
const FLIP: Mat4 = Mat4::from_diagonal(vec4(1.0, -1.0, 1.0, 1.0));

pub(crate) struct Views {
    pub(crate) world_to_clip: Mat4,
    /// From a fragment's coordinates and depth.
    pub(crate) pixel_to_world: Mat4,
    pub(crate) world_to_cascade: [Mat4; CASCADES],
    pub(crate) to_sun: Vec3,
    /// The point on the ground about which textures are wanted.
    pub(crate) focus: Vec2,
}

impl Views {
    pub(crate) fn new(size: [u32; 2], seconds: f32) -> Self {
        let [width, height] = size.map(|side| side as f32);
        // The camera flies around the middle of the town.
        let turn = 0.5 + 0.05 * seconds;
        let eye = vec3(30.0, 13.0, 30.0).rotate_y(turn);
        let focus = vec3(30.0, 0.0, -4.0).rotate_y(turn);
        let world_to_eye = Mat4::look_at_rh(eye, focus, Vec3::Y);
        let slice = |near, far| {
            FLIP * Mat4::perspective_rh(FIELD_OF_VIEW, width / height, near, far) * world_to_eye
        };

        let world_to_clip = slice(SPLITS[0], FAR);
        let pixel_to_clip = Mat4::from_translation(vec3(-1.0, -1.0, 0.0))
            * Mat4::from_scale(vec3(2.0 / width, 2.0 / height, 1.0));
        let to_sun = vec3(-0.8, 0.42, 0.45).normalize();
        Self {
            world_to_clip,
            pixel_to_world: world_to_clip.inverse() * pixel_to_clip,
            world_to_cascade: std::array::from_fn(|index| {
                cascade(slice(SPLITS[index], SPLITS[index + 1]).inverse(), to_sun)
            }),
            to_sun,
            focus: focus.xz(),
        }
    }
}

/// The sun's view of a sphere about a slice of the camera's view.
fn cascade(slice_to_world: Mat4, to_sun: Vec3) -> Mat4 {
    let near_corner = slice_to_world.project_point3(vec3(1.0, 1.0, 0.0));
    let far_corner = slice_to_world.project_point3(Vec3::ONE);
    let near_middle = slice_to_world.project_point3(Vec3::ZERO);
    let centre = near_middle.lerp(slice_to_world.project_point3(Vec3::Z), 0.75);
    let radius = centre.distance(near_corner).max(centre.distance(far_corner)).ceil();

    // It moves by whole texels, so that the edges of shadows do not crawl.
    let world_to_sun = Mat4::look_to_rh(Vec3::ZERO, -to_sun, Vec3::Y);
    let texel = 2.0 * radius / SHADOW_SIDE as f32;
    let centre = (world_to_sun.transform_point3(centre) / texel).round() * texel;
    // What casts a shadow may stand well outside the sphere.
    let projection = Mat4::orthographic_rh(-radius, radius, -radius, radius, -radius - FAR, radius);
    FLIP * projection * Mat4::from_translation(-centre) * world_to_sun
}

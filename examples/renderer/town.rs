//! What there is to draw: a town of 10,000 buildings, its ground and its lamps.

use std::f32::consts::TAU;
use std::ops::Range;

use ashpipe::{Buffer, Device, Result};
use glam::{Vec2, Vec3, vec2, vec3};

/// The buildings stand in a square grid.
const SIDE: u32 = 100;
const SPACING: f32 = 2.6;

#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
pub(crate) struct Vertex {
    position: Vec3,
    normal: Vec3,
}

/// Culling reads these from a storage buffer, and drawing as instances.
#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
pub(crate) struct Object {
    pub(crate) place: Vec2,
    radius: f32,
    height: f32,
    first_vertex: u32,
    vertex_count: u32,
}

#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
struct Lamp {
    centre: Vec3,
    reach: f32,
    color: Vec3,
}

pub(crate) struct Town {
    /// The ground, and then the buildings.
    pub(crate) objects: Vec<Object>,
    pub(crate) object_buffer: Buffer,
    /// Those of every mesh.
    pub(crate) vertices: Buffer,
    /// The vertices of the mesh that is a box.
    pub(crate) block: Range<u32>,
    pub(crate) lamps: Buffer,
    pub(crate) lamp_count: u32,
}

impl Town {
    pub(crate) fn new(device: &Device) -> Result<Self> {
        let mut vertices = Vec::new();
        let block = add_mesh(&mut vertices, 4, 1.0);
        let tower = add_mesh(&mut vertices, 8, 1.0);
        let spire = add_mesh(&mut vertices, 4, 0.05);

        let mut random = fastrand::Rng::with_seed(1);
        let mut objects = vec![Object::new(Vec2::ZERO, SIDE as f32 * SPACING, 0.01, &block)];
        let mut lamps = Vec::new();
        for cell in 0..SIDE * SIDE {
            let grid = vec2((cell % SIDE) as f32, (cell / SIDE) as f32);
            let place = SPACING * (grid - SIDE as f32 / 2.0);
            let (mesh, height) = match random.u32(..30) {
                0 => (&tower, 4.0 + 4.0 * random.f32()),
                1..4 => (&spire, 1.5 + 2.0 * random.f32()),
                _ => (&block, 0.6 + 2.0 * random.f32().powi(3)),
            };
            objects.push(Object::new(place, 0.55 + 0.25 * random.f32(), height, mesh));
            if random.u32(..6) == 0 {
                let crossing = place + SPACING / 2.0;
                let color = 14.0 * hue(random.f32()).powf(3.0);
                lamps.push(Lamp { centre: vec3(crossing.x, 0.8, crossing.y), reach: 3.0, color });
            }
        }
        Ok(Self {
            object_buffer: device.buffer_from(&objects)?,
            objects,
            vertices: device.buffer_from(&vertices)?,
            block,
            lamps: device.buffer_from(&lamps)?,
            lamp_count: lamps.len() as u32,
        })
    }

    pub(crate) fn triangle_count(&self) -> u32 {
        self.objects.iter().map(|object| object.vertex_count / 3).sum()
    }
}

impl Object {
    fn new(place: Vec2, radius: f32, height: f32, mesh: &Range<u32>) -> Self {
        Self { place, radius, height, first_vertex: mesh.start, vertex_count: mesh.len() as u32 }
    }
}

/// A bright colour, from 0 to 1 around the colour wheel.
pub(crate) fn hue(turn: f32) -> Vec3 {
    0.5 + 0.5 * (TAU * (turn - vec3(0.0, 1.0, 2.0) / 3.0)).map(f32::cos)
}

/// Adds a closed prism of height 1 that stands on the origin, and narrows to `top`. The sides of
/// its base are 1 from its axis.
fn add_mesh(vertices: &mut Vec<Vertex>, sides: u32, top: f32) -> Range<u32> {
    let first = vertices.len() as u32;
    let step = TAU / sides as f32;
    let corner = |side: u32| Vec3::X.rotate_y(step * (side as f32 + 0.5)) / (step / 2.0).cos();
    for side in 0..sides {
        let low = [corner(side), corner(side + 1)];
        let high = low.map(|corner| top * corner + Vec3::Y);
        let triangles = [
            [low[0], low[1], high[1]],
            [low[0], high[1], high[0]],
            [high[0], high[1], Vec3::Y],
            [low[1], low[0], Vec3::ZERO],
        ];
        for [a, b, c] in triangles {
            let normal = (b - a).cross(c - a).normalize();
            vertices.extend([a, b, c].map(|position| Vertex { position, normal }));
        }
    }
    first..vertices.len() as u32
}

//! Keeps the textures of the nearest buildings in a bindless table. The rest share a grey one.

use ashpipe::{
    Buffer, Commands, DescriptorTable, Device, Image, ImageDescription, Pipeline, Result,
    SamplerDescription, vk,
};
use glam::{Vec2, Vec3, vec3};

use crate::town::{Object, hue};

/// There is room for every building, and for those that frames in flight have not yet let go of.
pub(crate) const CAPACITY: u32 = 16_384;

const LOAD_WITHIN: f32 = 42.0;
/// This is further, so that a building on the border does not come and go.
const EVICT_BEYOND: f32 = 45.0;
const LOADS_PER_FRAME: usize = 128;
const SIDE: u32 = 32;

pub(crate) struct Textures {
    pub(crate) table: DescriptorTable,
    /// Each object's index in the table.
    pub(crate) slot_buffer: Buffer,
    slots: Vec<u32>,
    grey: u32,
    pub(crate) loaded: usize,
    pub(crate) evicted: usize,
    /// How many are wanted, and must wait for a later frame.
    pub(crate) waiting: usize,
}

impl Textures {
    pub(crate) fn new(device: &Device, pipeline: &Pipeline, object_count: usize) -> Result<Self> {
        let sampler = SamplerDescription::linear().address(vk::SamplerAddressMode::REPEAT);
        let set = device.descriptor_set(pipeline.layout(), 0);
        let table = set.bind("smoothly", &device.sampler(sampler)?).build_table()?;
        let grey = ImageDescription::new(vk::Format::R8G8B8A8_SRGB, [1, 1]);
        let grey = table.add("textures", &device.image_from(grey, &[[130u8, 130, 135, 0]])?)?;
        let slots = vec![grey; object_count];
        let slot_buffer = device.buffer_from(&slots)?;
        Ok(Self { table, slot_buffer, slots, grey, loaded: 0, evicted: 0, waiting: 0 })
    }

    pub(crate) fn stream(&mut self, cmd: &mut Commands, objects: &[Object], focus: Vec2) -> Result {
        let mut wanted = Vec::new();
        // The first is the ground, which stays grey.
        for (index, object) in objects.iter().enumerate().skip(1) {
            let distance = object.place.distance(focus);
            let is_loaded = self.slots[index] != self.grey;
            if is_loaded && distance > EVICT_BEYOND {
                // The image lives until the frames that may read it are done.
                self.table.remove("textures", self.slots[index])?;
                self.slots[index] = self.grey;
                self.evicted += 1;
            } else if !is_loaded && distance < LOAD_WITHIN {
                wanted.push((distance, index));
            }
        }
        wanted.sort_by(|a, b| a.0.total_cmp(&b.0));
        self.waiting = wanted.len().saturating_sub(LOADS_PER_FRAME);
        for &(_, index) in wanted.iter().take(LOADS_PER_FRAME) {
            self.slots[index] = self.table.add("textures", &load(cmd, index)?)?;
            self.loaded += 1;
        }
        cmd.write(&self.slot_buffer, 0, &self.slots)
    }
}

/// A building's wall, with 4 x 4 windows. Alpha says where they glow.
fn load(cmd: &mut Commands, building: usize) -> Result<Image> {
    let mut random = fastrand::Rng::with_seed(building as u64);
    let wall = hue(random.f32()).lerp(Vec3::ONE, 0.55) * 0.9;
    let lit_windows = random.u16(..) & random.u16(..);
    let mut texels = Vec::new();
    for y in 0..SIDE {
        for x in 0..SIDE {
            let is_window = (2..6).contains(&(x % 8)) && (3..7).contains(&(y % 8));
            let is_lit = lit_windows >> (y / 8 * 4 + x / 8) & 1 == 1;
            let color = match (is_window, is_lit) {
                (true, true) => vec3(1.0, 0.85, 0.5).extend(1.0),
                (true, false) => vec3(0.15, 0.2, 0.3).extend(0.0),
                (false, _) => wall.extend(0.0),
            };
            texels.push((255.0 * color).as_u8vec4());
        }
    }
    let description = ImageDescription::new(vk::Format::R8G8B8A8_SRGB, [SIDE, SIDE]).mip_levels(4);
    let image = cmd.device().image(description)?;
    cmd.write_image(&image, &texels)?;
    cmd.generate_mip_levels(&image)?;
    Ok(image)
}

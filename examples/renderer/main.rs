//! A deferred renderer: 10,000 buildings that the GPU culls, with shadow cascades, lamps, textures
//! that stream through a bindless table, and an egui overlay of each pass's time.
//!
//! It has no barrier, layout, query pool or fence of its own.

#[path = "../common/mod.rs"]
mod common;
mod geometry;
mod lighting;
mod overlay;
mod painter;
mod streaming;
mod targets;
mod town;
mod views;

use std::time::Duration;

use ashpipe::{
    Commands, Device, Error, Feature, Image, Meter, PipelineStatistics, Reading, Result, vk,
};
use clap::Parser;
use geometry::Geometry;
use lighting::Lighting;
use overlay::{Overlay, Row};
use streaming::Textures;
use targets::Targets;
use town::Town;
use views::Views;

/// Draws a town with a deferred renderer.
#[derive(Parser)]
#[command(name = "renderer")]
struct RendererOptions {
    #[command(flatten)]
    common: common::Options,
    /// Draw every object in every view, to see what culling saves
    #[arg(long)]
    no_culling: bool,
}

struct Renderer {
    town: Town,
    textures: Textures,
    geometry: Geometry,
    lighting: Lighting,
    overlay: Overlay,
    targets: Targets,
    timer: Meter<Duration>,
    counter: Meter<PipelineStatistics>,
    /// These two are of the last frame that the GPU has finished.
    times: Vec<Reading<Duration>>,
    triangles: u64,
}

impl Renderer {
    fn new(device: &Device, format: vk::Format, culls: bool) -> Result<Self> {
        // No call can check this one, as it is the GPU that writes the draws.
        let feature = Feature::DRAW_INDIRECT_FIRST_INSTANCE;
        if !device.context().abilities().has(feature) {
            return Err(Error::other(format!("{} lacks {feature}", device.name())));
        }
        let town = Town::new(device)?;
        let geometry = Geometry::new(device, &town, culls)?;
        Ok(Self {
            textures: Textures::new(device, &geometry.surface, town.objects.len())?,
            town,
            geometry,
            lighting: Lighting::new(device, format)?,
            overlay: Overlay::new(device, format)?,
            targets: Targets::new(device, [1, 1])?,
            timer: device.timer()?,
            counter: device.statistics_counter()?,
            times: Vec::new(),
            triangles: 0,
        })
    }

    /// Takes what has been measured by now, which never waits.
    fn take_readings(&mut self) -> Result {
        for reading in self.timer.take()? {
            self.times.retain(|earlier| earlier.submission == reading.submission);
            self.times.push(reading);
        }
        if let Some(reading) = self.counter.take()?.pop() {
            self.triangles = reading.value.input_assembly_primitives;
        }
        Ok(())
    }

    fn figures(&self) -> Vec<Row> {
        let mut rows = Vec::new();
        for time in &self.times {
            let value = format!("{:.2} ms", 1e3 * time.value.as_secs_f64());
            rows.push(Row { name: time.name.to_string(), value });
        }
        let value = format!("{} of {}", self.triangles, self.town.triangle_count());
        rows.push(Row { name: "triangles".into(), value });
        let value = format!("{} in, {} out", self.textures.loaded, self.textures.evicted);
        rows.push(Row { name: "textures".into(), value });
        rows
    }
}

impl common::Scene for Renderer {
    fn draw(&mut self, cmd: &mut Commands, image: &Image, seconds: f32) -> Result {
        self.take_readings()?;
        let size = image.extent_2d();
        if self.targets.depth.extent_2d() != size {
            self.targets = Targets::new(cmd.device(), size)?;
        }
        let views = &Views::new(size, seconds);

        cmd.measure(&self.timer, "streaming", |cmd| {
            self.textures.stream(cmd, &self.town.objects, views.focus)
        })?;

        let Self { town, textures, geometry, lighting, targets, timer, counter, .. } = &*self;
        cmd.measure(timer, "culling", |cmd| geometry.cull(cmd, town, views))?;
        cmd.measure(timer, "shadows", |cmd| geometry.draw_shadows(cmd, town, textures, views))?;
        cmd.measure(timer, "G-buffer", |cmd| {
            cmd.measure(counter, "objects", |cmd| {
                geometry.draw_surfaces(cmd, town, textures, views, targets)
            })
        })?;
        cmd.measure(timer, "lights", |cmd| {
            lighting.light(cmd, town, views, &geometry.shadows, targets)
        })?;
        cmd.measure(timer, "tone map", |cmd| lighting.tone_map(cmd, &targets.light, image))?;

        let figures = self.figures();
        cmd.measure(&self.timer, "overlay", |cmd| self.overlay.draw(cmd, image, &figures))
    }

    fn is_complete(&self) -> bool {
        self.textures.waiting == 0 && !self.times.is_empty()
    }

    fn report(&self) {
        for Row { name, value } in self.figures() {
            println!("{name}: {value}");
        }
    }
}

fn main() -> anyhow::Result<()> {
    let options = RendererOptions::parse();
    options.common.show(|device, format| Renderer::new(device, format, !options.no_culling))
}

//! The deferred renderer, judged by its picture and by the figures of its overlay.

use std::collections::HashSet;

use anyhow::Context;
use ashpipe::{Device, Feature};
use devicekit::{Result, Test, test};

use crate::example::Example;
use crate::picture::{BLUE, Color, GREEN, Picture, leads};

const SIZE: [usize; 2] = [480, 270];

/// What the shaders should make of the grey ground, and of the haze.
const GROUND_IN_SUN: Color = [142, 124, 115];
const GROUND_IN_SHADOW: Color = [45, 51, 73];
const HAZE: Color = [202, 173, 163];

pub(crate) fn tests() -> Vec<Test> {
    let tests = [test!(it_draws_a_lit_town), test!(culling_changes_nothing_that_is_seen)];
    tests.map(needs_its_features).into()
}

pub(crate) fn needs_its_features(test: Test) -> Test {
    test.needs(Feature::RUNTIME_DESCRIPTOR_ARRAY).needs(Feature::DRAW_INDIRECT_COUNT)
}

struct Frame {
    picture: Picture,
    said: String,
}

impl Frame {
    fn draw(arguments: &[&str]) -> Result<Self> {
        let [width, height] = SIZE.map(|side| side.to_string());
        let common = ["--output", "out.png", "--width", &width, "--height", &height];
        let example = Example::run("renderer", &[&common, arguments].concat())?;
        let picture = Picture::from_png(&example.file("out.png"))?;
        Ok(Self { picture, said: example.said().into() })
    }

    /// The numbers in one row of the overlay.
    fn figures<const N: usize>(&self, name: &str) -> Result<[f64; N]> {
        let row = self.said.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'));
        let words = row.with_context(|| format!("no {name} in:\n{}", self.said))?.split(' ');
        let numbers: Vec<f64> = words.filter_map(|word| word.parse().ok()).collect();
        Ok(numbers[..].try_into()?)
    }

    /// The pixels below the overlay.
    fn near(&self) -> &[Color] {
        &self.picture.pixels[SIZE[0] * 200..]
    }

    fn count_near(&self, holds: impl Fn(Color) -> bool) -> usize {
        self.near().iter().filter(|&&color| holds(color)).count()
    }
}

fn is_about(color: Color, expected: Color) -> bool {
    color.into_iter().zip(expected).all(|(own, expected)| own.abs_diff(expected) <= 2)
}

fn it_draws_a_lit_town(_: &Device) -> Result {
    let frame = Frame::draw(&[])?;
    assert!(is_about(frame.picture.at(0.7, 0.01), HAZE));
    assert!(frame.count_near(|color| is_about(color, GROUND_IN_SUN)) > 200);
    assert!(frame.count_near(|color| is_about(color, GROUND_IN_SHADOW)) > 1500);
    for channel in [GREEN, BLUE] {
        assert!(frame.count_near(|color| leads(color, channel, 100)) > 30, "lamps colour it");
    }
    // A roof in the sun has just one colour, which comes from its building's texture.
    let is_flat = |run: &&[Color]| run.iter().all(|color| *color == run[0]);
    let roofs: HashSet<_> = frame.near().windows(8).filter(is_flat).map(|run| run[0]).collect();
    assert!(roofs.len() > 30, "{} flat colours", roofs.len());

    let panel = frame.picture.line([0.03, 0.085], [0.35, 0.085]);
    assert!(panel.contains(&[27; 3]) && panel.iter().any(|color| color[GREEN] > 150), "{panel:?}");
    let mut total = 0.0;
    for pass in ["streaming", "culling", "shadows", "G-buffer", "lights", "tone map", "overlay"] {
        let [milliseconds] = frame.figures(pass)?;
        total += milliseconds;
    }
    assert!(total > 0.0, "{}", frame.said);
    let [loaded, evicted] = frame.figures("textures")?;
    assert!(loaded > 500.0 && evicted == 0.0, "{}", frame.said);
    Ok(())
}

/// By then the camera has moved on, and textures have given up their slots to others.
fn culling_changes_nothing_that_is_seen(_: &Device) -> Result {
    let culled = Frame::draw(&["--seconds", "30"])?;
    let whole = Frame::draw(&["--seconds", "30", "--no-culling"])?;
    let [_, evicted] = culled.figures("textures")?;
    assert!(evicted > 200.0, "{}", culled.said);

    let [drawn, all] = culled.figures("triangles")?;
    assert!(drawn < all / 4.0, "{}", culled.said);
    assert_eq!(whole.figures("triangles")?, [all, all]);
    // The overlays differ, and so may a pixel where two surfaces meet, as draws come in any order.
    let mut differences = 0;
    for (index, color) in culled.picture.pixels.iter().enumerate() {
        let is_overlay = index % SIZE[0] < 230 && index / SIZE[0] < 220;
        if !is_overlay && *color != whole.picture.pixels[index] {
            differences += 1;
        }
    }
    assert!(differences < 10, "{differences} pixels differ");
    Ok(())
}

//! The examples that draw, judged by their PNG files.

use std::collections::HashSet;

use ashpipe::{Device, Feature};
use devicekit::{Result, Test, test};

use crate::example::Example;
use crate::picture::{BLUE, Color, GREEN, Picture, RED, edges, is_backdrop, leads};

pub(crate) fn tests() -> Vec<Test> {
    let mut tests = vec![
        test!(triangle),
        test!(scene),
        test!(bindless).needs(Feature::RUNTIME_DESCRIPTOR_ARRAY),
        test!(mesh).needs(Feature::MESH_SHADER),
        test!(rays).needs(Feature::RAY_TRACING_PIPELINE),
        test!(reload),
        test!(an_example_fails_only_for_a_feature_that_it_names),
    ];
    // Elsewhere there is always a display.
    tests.extend(cfg!(target_os = "linux").then(|| test!(with_no_display_it_writes_a_file)));
    tests
}

fn draw(name: &str) -> Result<Picture> {
    draw_with(name, &[])
}

fn draw_with(name: &str, arguments: &[&str]) -> Result<Picture> {
    let common = ["--output", "out.png", "--width", "320", "--height", "240"];
    let example = Example::run(name, &[&common, arguments].concat())?;
    let picture = Picture::from_png(&example.file("out.png"))?;
    assert_eq!(picture.size, [320, 240]);
    Ok(picture)
}

fn is_gold([red, green, blue]: Color) -> bool {
    red > green && green > blue && red - blue > 40
}

fn triangle(_: &Device) -> Result {
    assert!(draw("triangle")?.is_the_triangle());
    Ok(())
}

fn scene(_: &Device) -> Result {
    let picture = draw("scene")?;
    assert!(leads(picture.at(0.02, 0.02), BLUE, 20), "the sky is blue above");
    assert!(leads(picture.at(0.02, 0.98), RED, 20), "and glows below");
    // The tower is drawn first, so only the depth test keeps the blocks behind it from covering it.
    let tower = picture.line([0.49, 0.22], [0.49, 0.37]);
    assert!(tower.iter().copied().all(is_gold), "{tower:?}");
    assert!(edges(&tower) >= 6, "its flat side has the texture's lines: {tower:?}");
    for (x, y) in [(0.2, 0.6), (0.8, 0.6), (0.5, 0.8)] {
        let [red, green, _] = picture.at(x, y);
        assert!(green > red, "there is a block at {x}, {y}");
    }
    Ok(())
}

fn bindless(_: &Device) -> Result {
    let picture = draw("bindless")?;
    let on_card = |card: u8, [x, y]: [f32; 2]| {
        picture.at((f32::from(card % 8) + x) / 8.0, (f32::from(card / 8) + y) / 6.0)
    };
    let petals: Vec<_> = (0..48).map(|card| on_card(card, [0.5, 0.3])).collect();
    assert_eq!(petals.iter().collect::<HashSet<_>>().len(), 48, "each has its own texture");
    assert!(
        leads(petals[0], RED, 90) && leads(petals[16], GREEN, 90) && leads(petals[32], BLUE, 90)
    );
    for card in 0..48 {
        assert!(on_card(card, [0.5, 0.5]).iter().all(|&channel| channel > 240), "a white heart");
        assert!(is_backdrop(on_card(card, [0.0, 0.0])), "a gap");
    }
    Ok(())
}

fn mesh(_: &Device) -> Result {
    let picture = draw("mesh")?;
    assert!(is_backdrop(picture.at(0.5, 0.45)), "the knot has a hole in its middle");
    let knot: Vec<_> = picture.pixels.iter().filter(|&&color| !is_backdrop(color)).collect();
    assert!((20..50).contains(&(100 * knot.len() / picture.pixels.len())));
    // Each third of the workgroups has its own range of hues.
    for channel in [RED, GREEN, BLUE] {
        let count = knot.iter().filter(|&&&color| leads(color, channel, 0)).count();
        assert!(count > knot.len() / 4, "channel {channel} leads in {count} of {}", knot.len());
    }
    Ok(())
}

fn rays(_: &Device) -> Result {
    let picture = draw("rays")?;
    assert!(leads(picture.at(0.5, 0.02), BLUE, 10), "rays that miss see the sky");
    assert!(leads(picture.at(0.17, 0.53), RED, 80), "each ball has the material of its record");
    assert!(leads(picture.at(0.8, 0.53), BLUE, 60));
    assert!(is_gold(picture.at(0.6, 0.71)));
    assert!(edges(&picture.line([0.01, 0.92], [0.99, 0.92])) >= 4, "the floor has squares");
    let mirror = picture.line([0.35, 0.45], [0.45, 0.45]);
    assert!(mirror.iter().any(|&color| leads(color, RED, 40)), "the red ball is reflected");
    let shadow = picture.at(0.66, 0.6);
    assert!(shadow.iter().all(|&channel| channel < 120), "{shadow:?} is not in shadow");
    Ok(())
}

fn reload(_: &Device) -> Result {
    let source = testkit::root().join("shaders/gallery/dunes.wgsl");
    let picture = draw_with("reload", &["--shader", &source.to_string_lossy()])?;
    let sun = picture.at(0.67, 0.3);
    let night = picture.at(0.5, 0.98);
    assert!(is_gold(sun) && sun[RED] == 255, "{sun:?}");
    assert!(night.iter().all(|&channel| channel < 90), "{night:?}");
    assert!(edges(&picture.line([0.2, 0.3], [0.2, 0.99])) >= 3, "there are ridges");
    Ok(())
}

fn an_example_fails_only_for_a_feature_that_it_names(device: &Device) -> Result {
    for (name, feature) in [
        ("bindless", Feature::RUNTIME_DESCRIPTOR_ARRAY),
        ("renderer", Feature::RUNTIME_DESCRIPTOR_ARRAY),
        ("mesh", Feature::MESH_SHADER),
        ("rays", Feature::RAY_TRACING_PIPELINE),
    ] {
        let arguments = ["--output", "out.png", "--width", "1", "--height", "1"];
        let mut example = Example::start(name, &arguments, &[])?;
        let is_offered = device.context().abilities().has(feature);
        assert_eq!(example.wait()?, is_offered, "{}", example.said());
        assert_eq!(
            example.said().contains(&feature.to_string()),
            !is_offered,
            "{}",
            example.said()
        );
    }
    Ok(())
}

fn with_no_display_it_writes_a_file(_: &Device) -> Result {
    let example = Example::run("triangle", &[])?;
    testkit::assert_contains(example.said(), &["there is no display", "wrote triangle.png"]);
    assert!(Picture::from_png(&example.file("triangle.png"))?.is_the_triangle());
    Ok(())
}

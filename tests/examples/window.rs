//! The examples in a window, and with them the swapchain.

use ashpipe::{Device, Feature};
use devicekit::{Result, Test, test};
use testkit::shader_path;

use crate::picture::{Picture, RED};
use crate::renderer;
use crate::screen::Screen;

const SIZE: [usize; 2] = [640, 480];

pub(crate) fn tests() -> Vec<Test> {
    let tests = [
        test!(it_closes_after_its_frames),
        test!(traced_rays_are_blitted_to_it).needs(Feature::RAY_TRACING_PIPELINE),
        renderer::needs_its_features(test!(the_renderer_keeps_frames_in_flight)),
        test!(it_follows_a_resize),
        test!(depth_and_samples_follow_a_resize),
        test!(it_comes_back_after_being_hidden),
        test!(a_shader_is_changed_broken_and_repaired),
        test!(a_frame_that_fails_ends_it_cleanly),
    ];
    tests.map(|test| test.needs_program("Xvfb").needs_program("xdotool")).into()
}

/// There are more frames than a swapchain has images, so each semaphore is used again.
fn show_some_frames(name: &str) -> Result {
    let screen = Screen::new()?;
    let mut example = screen.start(name, &["--frames", "12", "--width", "80", "--height", "60"])?;
    example.wait_for("drawing at 80 x 60")?;
    example.wait_for("showed 12 frames")?;
    example.finish()
}

fn it_closes_after_its_frames(_: &Device) -> Result {
    ["triangle", "scene", "reload"].into_iter().try_for_each(show_some_frames)
}

fn traced_rays_are_blitted_to_it(_: &Device) -> Result {
    show_some_frames("rays")
}

fn the_renderer_keeps_frames_in_flight(_: &Device) -> Result {
    show_some_frames("renderer")
}

fn it_follows_a_resize(_: &Device) -> Result {
    let screen = Screen::new()?;
    let mut example = screen.start("triangle", &[])?;
    screen.wait_for("the triangle", SIZE, Picture::is_the_triangle)?;
    for size @ [width, height] in [[300, 200], [790, 590], [200, 500]] {
        screen.command("triangle", &["windowsize", &width.to_string(), &height.to_string()])?;
        example.wait_for(&format!("drawing at {width} x {height}"))?;
        screen.wait_for("the resized triangle", size, Picture::is_the_triangle)?;
    }
    example.stop()
}

fn depth_and_samples_follow_a_resize(_: &Device) -> Result {
    let screen = Screen::new()?;
    let mut example = screen.start("scene", &["--width", "80", "--height", "60"])?;
    let is_filled = |picture: &Picture| !picture.pixels.contains(&[0; 3]);
    screen.wait_for("the scene", [80, 60], is_filled)?;
    screen.command("scene", &["windowsize", "160", "120"])?;
    example.wait_for("drawing at 160 x 120")?;
    screen.wait_for("the larger scene", [160, 120], is_filled)?;
    example.stop()
}

/// Unmapping is what a window manager does to minimize.
fn it_comes_back_after_being_hidden(_: &Device) -> Result {
    let screen = Screen::new()?;
    let example = screen.start("triangle", &[])?;
    screen.wait_for("the triangle", SIZE, Picture::is_the_triangle)?;
    screen.command("triangle", &["windowunmap"])?;
    screen.wait_for("nothing", SIZE, |picture| picture.pixels.iter().all(|&own| own == [0; 3]))?;
    screen.command("triangle", &["windowmap"])?;
    screen.wait_for("the triangle again", SIZE, Picture::is_the_triangle)?;
    example.stop()
}

fn a_shader_is_changed_broken_and_repaired(_: &Device) -> Result {
    let screen = Screen::new()?;
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("live.wgsl");
    let dunes = std::fs::read(testkit::root().join("shaders/gallery/dunes.wgsl"))?;
    let green = "@fragment fn main() -> @location(0) vec4f { return vec4f(0, 1, 0, 1); }";
    let is_dunes = |picture: &Picture| picture.at(0.67, 0.3)[RED] == 255;
    let is_green = |picture: &Picture| picture.pixels.iter().all(|&own| own == [0, 255, 0]);

    std::fs::write(&file, &dunes)?;
    let path = file.to_string_lossy();
    let mut example =
        screen.start("reload", &["--shader", &path, "--width", "80", "--height", "60"])?;
    example.wait_for(&format!("following {path}"))?;
    screen.wait_for("the dunes", [80, 60], is_dunes)?;

    std::fs::write(&file, green)?;
    example.wait_for("reloaded")?;
    screen.wait_for("green", [80, 60], is_green)?;

    std::fs::write(&file, green.replace("vec4f(0", "vec4f(rouge"))?;
    let complaint = example.wait_for("kept the last good shader")?;
    assert!(complaint.contains("live.wgsl"), "{complaint}");
    example.wait_for("`rouge`")?;
    // The new area can only be filled by a frame that is drawn after the failure.
    screen.command("reload", &["windowsize", "160", "120"])?;
    screen.wait_for("more green", [160, 120], is_green)?;

    std::fs::write(&file, &dunes)?;
    example.wait_for("reloaded")?;
    screen.wait_for("the dunes again", [160, 120], is_dunes)?;
    example.stop()
}

/// The shader builds, but the draw is refused, when an image has been acquired already.
fn a_frame_that_fails_ends_it_cleanly(_: &Device) -> Result {
    let screen = Screen::new()?;
    let shader = shader_path("tests/examples/unbound.frag");
    let mut example = screen.start("reload", &["--shader", &shader.to_string_lossy()])?;
    assert!(!example.wait()?);
    assert!(example.said().contains("`palette`"), "{}", example.said());
    Ok(())
}

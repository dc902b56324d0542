//! The examples, run as a user runs them.

mod computing;
mod drawing;
mod example;
mod picture;
mod screen;
mod swapchain;
mod window;

fn main() -> std::process::ExitCode {
    // Here, so that compiling does not count against a test's time limit.
    std::sync::LazyLock::force(&example::BINARIES);
    let tests = [computing::tests(), drawing::tests(), swapchain::tests(), window::tests()];
    devicekit::run(tests.into_iter().flatten())
}

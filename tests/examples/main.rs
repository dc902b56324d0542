//! The examples, run as a user runs them.

mod computing;
mod drawing;
mod example;
mod painting;
mod picture;
mod renderer;
mod screen;
#[cfg(unix)]
mod swapchain;
mod wayland;
mod window;

fn main() -> std::process::ExitCode {
    // Here, so that compiling does not count against a test's time limit.
    std::sync::LazyLock::force(&example::BINARIES);
    let tests = [
        computing::tests(),
        drawing::tests(),
        painting::tests(),
        renderer::tests(),
        #[cfg(unix)]
        swapchain::tests(),
        wayland::tests(),
        window::tests(),
    ];
    devicekit::run(tests.into_iter().flatten())
}

//! The main job from end to end, and the device that it runs on.

mod device;
mod errors;
mod programs;

fn main() -> std::process::ExitCode {
    devicekit::run([programs::tests(), device::tests(), errors::tests()].into_iter().flatten())
}

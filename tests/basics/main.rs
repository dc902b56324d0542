//! The main job from end to end, and the device that it runs on.

mod codes;
mod device;
mod errors;
mod newer;
mod programs;

fn main() -> std::process::ExitCode {
    let suites =
        [programs::tests(), codes::tests(), device::tests(), errors::tests(), newer::tests()];
    devicekit::run(suites.into_iter().flatten())
}

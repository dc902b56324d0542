//! Resources, data and commands.

mod binding;
mod buffers;
mod chains;
mod data;
mod dispatch;
mod draws;
mod images;
mod memory;
mod ordering;
mod raw;
mod rays;
mod refusals;
mod sets;
mod support;

fn main() -> std::process::ExitCode {
    let suites = [
        binding::tests(),
        buffers::tests(),
        chains::tests(),
        data::tests(),
        dispatch::tests(),
        draws::tests(),
        images::tests(),
        memory::tests(),
        ordering::tests(),
        raw::tests(),
        rays::tests(),
        refusals::tests(),
        sets::tests(),
    ];
    devicekit::run(suites.into_iter().flatten())
}

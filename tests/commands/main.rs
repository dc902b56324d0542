//! Resources, data and commands.

mod binding;
mod buffers;
mod chains;
mod data;
mod dispatch;
mod draws;
mod failures;
mod images;
mod memory;
mod ordering;
mod pools;
mod raw;
mod rays;
mod refusals;
mod sets;
mod stages;
mod support;
mod tables;

fn main() -> std::process::ExitCode {
    let suites = [
        binding::tests(),
        buffers::tests(),
        chains::tests(),
        data::tests(),
        dispatch::tests(),
        draws::tests(),
        failures::tests(),
        images::tests(),
        memory::tests(),
        ordering::tests(),
        pools::tests(),
        raw::tests(),
        rays::tests(),
        refusals::tests(),
        sets::tests(),
        stages::tests(),
        tables::tests(),
    ];
    devicekit::run(suites.into_iter().flatten())
}

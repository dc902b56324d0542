//! Resources, data and commands.

mod binding;
mod bindless;
mod buffers;
mod chains;
mod data;
mod dispatch;
mod draws;
mod failures;
mod images;
mod lists;
mod memory;
mod ordering;
mod pools;
mod ranges;
mod raw;
mod rays;
mod refusals;
mod reuse;
mod sets;
mod stages;
mod support;
mod tables;
mod transfers;

fn main() -> std::process::ExitCode {
    let suites = [
        binding::tests(),
        bindless::tests(),
        buffers::tests(),
        chains::tests(),
        data::tests(),
        dispatch::tests(),
        draws::tests(),
        failures::tests(),
        images::tests(),
        lists::tests(),
        memory::tests(),
        ordering::tests(),
        pools::tests(),
        ranges::tests(),
        raw::tests(),
        rays::tests(),
        refusals::tests(),
        reuse::tests(),
        sets::tests(),
        stages::tests(),
        tables::tests(),
        transfers::tests(),
    ];
    devicekit::run(suites.into_iter().flatten())
}

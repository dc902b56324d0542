//! Resources, data and commands.

mod adoption;
mod binding;
mod bindless;
mod buffers;
mod chains;
mod data;
mod dispatch;
mod draws;
mod exchange;
mod failures;
mod images;
mod lists;
mod local_read;
mod measuring;
mod memory;
mod messages;
mod ordering;
mod pools;
mod ranges;
mod raw;
mod rays;
mod rects;
mod refusals;
mod reuse;
mod sets;
mod stages;
mod structures;
mod support;
mod tables;
mod targets;
mod transfers;
mod views;
mod weaker;

fn main() -> std::process::ExitCode {
    let suites = [
        adoption::tests(),
        binding::tests(),
        bindless::tests(),
        buffers::tests(),
        chains::tests(),
        data::tests(),
        dispatch::tests(),
        draws::tests(),
        exchange::tests(),
        failures::tests(),
        images::tests(),
        lists::tests(),
        local_read::tests(),
        measuring::tests(),
        memory::tests(),
        messages::tests(),
        ordering::tests(),
        pools::tests(),
        ranges::tests(),
        raw::tests(),
        rays::tests(),
        rects::tests(),
        refusals::tests(),
        reuse::tests(),
        sets::tests(),
        stages::tests(),
        structures::tests(),
        tables::tests(),
        targets::tests(),
        transfers::tests(),
        views::tests(),
        weaker::tests(),
    ];
    devicekit::run(suites.into_iter().flatten())
}

//! The caches: keys, threads, libraries, files and trimming.

mod cache_file;
mod catalog;
mod common;
mod damage;
mod envelope;
mod hits;
mod keys;
mod libraries;
mod processes;
mod recording;
mod reload;
mod samples;
mod sources;
mod spy;
mod threads;
mod trim;

#[global_allocator]
static ALLOCATOR: testkit::heap::Counting = testkit::heap::Counting;

fn main() -> std::process::ExitCode {
    processes::serve_if_child();
    let tests = [
        keys::tests(),
        hits::tests(),
        threads::tests(),
        libraries::tests(),
        trim::tests(),
        cache_file::tests(),
        processes::tests(),
        recording::tests(),
        damage::tests(),
        samples::tests(),
        reload::tests(),
        sources::tests(),
    ];
    devicekit::run(tests.into_iter().flatten())
}

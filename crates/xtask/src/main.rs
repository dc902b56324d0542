//! Development tasks. What CI runs is what a developer runs.

mod bundle;
mod compat;
mod drivers;
mod install;
mod registry;
mod shaders;
mod tasks;

use std::path::{Path, PathBuf};

use clap::Parser;
use xshell::Shell;

/// Development tasks for ashpipe.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run the compute and triangle examples, installing a software driver if there is no other.
    Demo,
    /// Install what the tests need, then check formatting, lints and docs, and test on each driver.
    Test,
    /// Check that the public API still serves programs written against the last release.
    Compat,
    /// Compile every source under shaders/ whose SPIR-V is stale.
    Shaders {
        /// Compile them all.
        #[arg(long)]
        all: bool,
    },
    /// Regenerate the tables that come from the Vulkan registry.
    Registry {
        /// A clone of KhronosGroup/Vulkan-Docs, with its tags.
        vulkan_docs: PathBuf,
        /// The version to generate from, such as v1.4.360.
        tag: String,
        /// A clone of KhronosGroup/SPIRV-Headers that is at least as new.
        spirv_headers: PathBuf,
    },
    /// Put the test, example and benchmark binaries in target/bundle, to run on another machine.
    Bundle,
    /// Compare ashpipe with raw ash and other libraries.
    Bench {
        /// Run on the current lavapipe, from conda-forge, instead of the system's driver.
        #[arg(long)]
        lavapipe: bool,
        /// Passed on to the benchmarks; see `cargo xtask bench -- --help`.
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(2)
        .expect("xtask is in crates/")
        .to_owned()
}

fn main() -> anyhow::Result<()> {
    let sh = &Shell::new()?;
    sh.change_dir(root());
    match Task::parse() {
        Task::Demo => tasks::demo(sh),
        Task::Test => tasks::test(sh),
        Task::Compat => compat::check(sh),
        Task::Shaders { all } => shaders::compile(sh, all),
        Task::Registry { vulkan_docs, tag, spirv_headers } => {
            registry::generate(sh, &vulkan_docs, &tag, &spirv_headers)
        }
        Task::Bundle => bundle::make(sh),
        Task::Bench { lavapipe, arguments } => tasks::bench(sh, lavapipe, &arguments),
    }
}

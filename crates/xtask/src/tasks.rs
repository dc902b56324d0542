//! The demo, the test run and the benchmarks.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use xshell::{Cmd, Shell, cmd};

use crate::drivers::Driver;
use crate::install;

/// What `ashpipe devices` exits with when there is no loader, driver or usable device.
const NO_DEVICE: i32 = 3;

const TEST_PACKAGES: &[&str] = &[
    "libvulkan1",
    "mesa-vulkan-drivers",
    "vulkan-validationlayers",
    "spirv-tools",
    "xvfb",
    "xdotool",
    "weston",
    // winit opens these at run time.
    "libxkbcommon-x11-0",
    "libxcursor1",
    "libxi6",
];

pub(crate) const PUBLISHED: [&str; 6] = [
    "ashpipe-reflect",
    "ashpipe-rewrite",
    "ashpipe-layout",
    "ashpipe-pipeline",
    "ashpipe",
    "ashpipe-cli",
];

/// The crates that are built on their own, outside the workspace.
const SIDE_CRATES: [&str; 2] = ["crates/bench/Cargo.toml", "crates/fuzz/Cargo.toml"];

pub(crate) fn demo(sh: &Shell) -> Result<()> {
    cmd!(sh, "cargo build --bin ashpipe --example compute --example triangle").run()?;
    let probe = cmd!(sh, "cargo run --quiet --bin ashpipe -- devices").quiet().ignore_status();
    if probe.output()?.status.code() == Some(NO_DEVICE) {
        install::software_driver(sh)?;
    }
    for example in ["compute", "triangle"] {
        cmd!(sh, "cargo run --quiet --example {example}")
            .envs(Driver::system().environment)
            .run()?;
    }
    Ok(())
}

pub(crate) fn test(sh: &Shell) -> Result<()> {
    if !install::apt(sh, TEST_PACKAGES)? {
        eprintln!(
            "There is no apt here. The tests need a Vulkan driver, the validation layer, SPIR-V tools, Xvfb, xdotool and weston."
        );
    }
    let mut drivers = vec![Driver::system()];
    let prefix = install::conda_prefix(sh)?;
    match &prefix {
        Some(prefix) => drivers.push(Driver::current_lavapipe(prefix)?),
        None => eprintln!(
            "micromamba, mamba and conda are not on PATH, so the current lavapipe, the oldest Rust and the checks for Windows and macOS are left out."
        ),
    }
    lint(sh)?;
    check_on_oldest_rust(sh)?;
    check_for_other_systems(sh)?;
    package(sh)?;

    let mut used = Vec::new();
    for driver in drivers {
        eprintln!("\nTesting on {}", driver.name);
        let no_skips = driver.is_complete.then_some(("ASHPIPE_TEST_NO_SKIPS", "1"));
        cmd!(sh, "cargo test --workspace --all-features")
            .envs(driver.environment.clone())
            .envs(no_skips)
            .run()?;
        let devices = cmd!(sh, "cargo run --quiet --all-features --bin ashpipe -- devices")
            .envs(driver.environment);
        used.push(format!("{}:\n{}", driver.name, devices.quiet().read()?));
    }
    if let Some(prefix) = &prefix {
        eprintln!("\nTesting on the current lavapipe, disguised as a discrete GPU");
        cmd!(
            sh,
            "cargo test --workspace --all-features --test commands --test pipelines --test basics"
        )
        .envs(Driver::current_lavapipe(prefix)?.environment)
        .env("ASHPIPE_TEST_DISCRETE", "1")
        .run()?;

        let mixed = Driver::current_lavapipe_under_system_layer(prefix)?;
        eprintln!("\nTesting on {}", mixed.name);
        cmd!(sh, "cargo test --workspace --all-features --test basics")
            .envs(mixed.environment)
            .run()?;
    }
    println!("\nAll tests passed on\n{}", used.join("\n"));
    Ok(())
}

fn lint(sh: &Shell) -> Result<()> {
    cmd!(sh, "cargo fmt --all --check").run()?;
    cmd!(sh, "cargo clippy --workspace --all-targets --all-features -- -D warnings").run()?;
    for manifest in SIDE_CRATES {
        cmd!(sh, "cargo fmt --manifest-path {manifest} --check").run()?;
        cmd!(sh, "cargo clippy --manifest-path {manifest} --target-dir target --all-targets -- -D warnings").run()?;
    }
    for (package, features) in [
        ("ashpipe-reflect", &["", "codegen", "__serde"][..]),
        ("ashpipe-layout", &["", "__serde"]),
        ("ashpipe-pipeline", &["", "persist", "profiles", "reload"]),
        ("ashpipe", &["", "codegen", "persist", "profiles", "reload", "window"]),
    ] {
        for feature in features {
            cmd!(sh, "cargo clippy --package {package} --features={feature} -- -D warnings")
                .run()?;
        }
    }
    cmd!(sh, "cargo doc --workspace --all-features --no-deps")
        .env("RUSTDOCFLAGS", "-D warnings")
        .run()?;
    Ok(())
}

/// Clippy knows when a function arrived, but not a trait's impl or a rule of the language.
fn check_on_oldest_rust(sh: &Shell) -> Result<()> {
    let Some(prefix) = install::oldest_rust(sh)? else { return Ok(()) };
    check_with(sh, &prefix).run()?;
    Ok(())
}

fn check_for_other_systems(sh: &Shell) -> Result<()> {
    let Some(prefix) = install::cross_rust(sh)? else { return Ok(()) };
    for target in install::OTHER_TARGETS {
        check_with(sh, &prefix).args(["--target", target]).env("RUSTFLAGS", "-D warnings").run()?;
    }
    Ok(())
}

/// Type-checks all the code with the Rust that is installed at `prefix`.
fn check_with<'a>(sh: &'a Shell, prefix: &Path) -> Cmd<'a> {
    cmd!(sh, "{prefix}/bin/cargo check --workspace --all-targets --all-features")
        .env("RUSTC", prefix.join("bin/rustc"))
        .env("CARGO_TARGET_DIR", prefix.join("target"))
}

/// Builds each published crate from its package, and checks that an engine's share stays small.
fn package(sh: &Shell) -> Result<()> {
    const MOST_DEPENDENCIES: usize = 20;
    let packages = PUBLISHED.iter().flat_map(|name| ["--package", name]);
    // Cargo unpacks each version once for each target folder, and would build on stale siblings.
    let folder = tempfile::tempdir_in(sh.create_dir("target")?)?;
    let target = folder.path();
    cmd!(sh, "cargo package --quiet --allow-dirty --target-dir {target} {packages...}").run()?;

    let tree = cmd!(
        sh,
        "cargo tree --package ashpipe-pipeline --edges normal,no-proc-macro --prefix none"
    )
    .read()?;
    let names = tree.lines().filter_map(|line| line.split(' ').next());
    let outside: BTreeSet<_> = names.filter(|name| !PUBLISHED.contains(name)).collect();
    ensure!(
        outside.len() <= MOST_DEPENDENCIES,
        "ashpipe-pipeline may bring {MOST_DEPENDENCIES} other crates, not {outside:?}"
    );
    Ok(())
}

pub(crate) fn bench(sh: &Shell, on_lavapipe: bool, arguments: &[String]) -> Result<()> {
    let driver = match on_lavapipe {
        true => Driver::current_lavapipe(
            &install::conda_prefix(sh)?.context("micromamba, mamba or conda must be on PATH")?,
        )?,
        false => Driver::system(),
    };
    let manifest = SIDE_CRATES[0];
    cmd!(
        sh,
        "cargo run --release --manifest-path {manifest} --target-dir target -- {arguments...}"
    )
    .envs(driver.environment)
    // A warm Mesa cache hides compile time, and the benchmarks refuse to run with backtraces.
    .env("MESA_SHADER_CACHE_DISABLE", "true")
    .env_remove("RUST_BACKTRACE")
    .run()?;
    Ok(())
}

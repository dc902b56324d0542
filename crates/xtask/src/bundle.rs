//! Binaries for a machine that has a GPU, and perhaps no Rust.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;
use xshell::{Cmd, Shell, cmd};

const INSTRUCTIONS: &str = "\
Run these from this folder. They need a Vulkan driver, and the tests the validation layer too.

  bin/ashpipe devices    lists the devices; ASHPIPE_DEVICE chooses one
  suites/*               the device tests; those of the window need Xvfb, xdotool and weston
  examples/*             the gallery
  bin/bench              the benchmarks; turn the driver's own shader cache off first, with
                         MESA_SHADER_CACHE_DISABLE=true or __GL_SHADER_DISK_CACHE=0
";

/// What the binaries read, at the same paths as in a checkout.
const DATA: [&str; 2] = ["shaders", "tests/cache/samples"];

pub(crate) fn make(sh: &Shell) -> Result<()> {
    let bundle = crate::root().join("target/bundle");
    sh.remove_path(&bundle)?;
    let builds = [
        (cmd!(sh, "cargo build --package ashpipe-cli"), "bin", "bin"),
        (
            cmd!(sh, "cargo build --manifest-path crates/bench/Cargo.toml --target-dir target"),
            "bin",
            "bin",
        ),
        (cmd!(sh, "cargo build --package ashpipe-examples --examples"), "example", "examples"),
        (cmd!(sh, "cargo build --package ashpipe-examples --tests"), "test", "suites"),
    ];
    for (build, kind, folder) in builds {
        let folder = sh.create_dir(bundle.join(folder))?;
        for (name, binary) in binaries(build, kind)? {
            sh.copy_file(binary, folder.join(name + std::env::consts::EXE_SUFFIX))?;
        }
    }
    DATA.iter().try_for_each(|folder| {
        copy_folder(sh, &crate::root().join(folder), &bundle.join(folder))
    })?;
    sh.write_file(bundle.join("README.txt"), INSTRUCTIONS)?;
    println!("{}\n\n{INSTRUCTIONS}", bundle.display());
    Ok(())
}

/// Runs a cargo build, and returns the name and path of each executable of `kind`.
fn binaries(build: Cmd, kind: &str) -> Result<Vec<(String, PathBuf)>> {
    let output = build.args(["--release", "--message-format=json-render-diagnostics"]).read()?;
    let messages = output.lines().map(serde_json::from_str).collect::<Result<Vec<Value>, _>>()?;
    let artifacts = messages.iter().filter(|message| message["target"]["kind"][0] == kind);
    let binary = |message: &Value| {
        Some((message["target"]["name"].as_str()?.into(), message["executable"].as_str()?.into()))
    };
    Ok(artifacts.filter_map(binary).collect())
}

fn copy_folder(sh: &Shell, from: &Path, to: &Path) -> Result<()> {
    for entry in walkdir::WalkDir::new(from) {
        let entry = entry?;
        let target = to.join(entry.path().strip_prefix(from)?);
        if entry.file_type().is_dir() {
            sh.create_dir(target)?;
        } else {
            sh.copy_file(entry.path(), target)?;
        }
    }
    Ok(())
}

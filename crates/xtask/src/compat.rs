//! The guard on the promise of compatibility.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::install;
use crate::tasks::PUBLISHED;

/// The commit of the last release. Move it on with each release.
const LAST_RELEASE: &str = "caec03a";

pub(crate) fn check(sh: &Shell) -> Result<()> {
    // It reads rustdoc's JSON, so a newer Rust can call for a newer version of it.
    let checker = install::cargo_tool(sh, "cargo-semver-checks", "^0.51", "cargo-semver-checks")?;
    // The command has no library.
    let libraries = PUBLISHED.iter().filter(|&&name| name != "ashpipe-cli");
    let packages = libraries.flat_map(|name| ["--package", name]);
    // Whatever the version numbers say, nothing may break.
    cmd!(sh, "{checker} semver-checks --baseline-rev {LAST_RELEASE} --release-type minor --all-features {packages...}").run()?;
    Ok(())
}

#[test]
fn the_crates_are_pinned_to_each_other() -> Result<()> {
    let sh = Shell::new()?;
    let metadata = cmd!(sh, "cargo metadata --no-deps --format-version 1").quiet().read()?;
    let metadata: serde_json::Value = serde_json::from_str(&metadata)?;
    let is_published =
        |item: &&serde_json::Value| PUBLISHED.iter().any(|name| item["name"] == *name);

    let mut count = 0;
    for package in metadata["packages"].as_array().into_iter().flatten().filter(is_published) {
        for used in package["dependencies"].as_array().into_iter().flatten().filter(is_published) {
            let version = package["version"].as_str().unwrap_or_default();
            assert_eq!(used["req"], format!("={version}"), "in {}", package["name"]);
            count += 1;
        }
    }
    assert!(count >= PUBLISHED.len());
    Ok(())
}

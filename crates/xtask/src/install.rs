//! Installing packages and tools.

use std::path::PathBuf;

use anyhow::{Result, bail};
use xshell::{Shell, cmd};

/// Installs those of the Debian `packages` that are missing. Without apt, returns `false`.
pub(crate) fn apt(sh: &Shell, packages: &[&str]) -> Result<bool> {
    if which::which("apt-get").is_err() {
        return Ok(false);
    }
    let is_installed = |package: &&str| {
        let format = "--showformat=${Status}";
        let status = cmd!(sh, "dpkg-query --show {format} {package}");
        status.quiet().ignore_stderr().read().is_ok_and(|status| status.ends_with(" installed"))
    };
    let missing: Vec<_> =
        packages.iter().copied().filter(|package| !is_installed(package)).collect();
    if !missing.is_empty() {
        let is_root = cmd!(sh, "id -u").quiet().read()? == "0";
        let sudo = (!is_root).then_some("sudo");
        cmd!(sh, "env {sudo...} apt-get update -qq").run()?;
        cmd!(sh, "env {sudo...} env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends {missing...}").run()?;
    }
    Ok(true)
}

/// The prefix that holds the current lavapipe, validation layer and shader tools.
pub(crate) fn conda_prefix(sh: &Shell) -> Result<Option<PathBuf>> {
    const PACKAGES: [&str; 5] =
        ["mesa-lavapipe", "vulkan-validation-layers", "libvulkan-loader", "glslang", "spirv-tools"];
    conda(sh, "vulkan", &PACKAGES)
}

/// The prefix that holds the Rust of the workspace's `rust-version`.
pub(crate) fn oldest_rust(sh: &Shell) -> Result<Option<PathBuf>> {
    const VERSION: &str = env!("CARGO_PKG_RUST_VERSION");
    conda(sh, &format!("rust-{VERSION}"), &[&format!("rust={VERSION}")])
}

/// The targets that are type-checked, as nothing here can run them.
pub(crate) const OTHER_TARGETS: [&str; 2] = ["x86_64-pc-windows-msvc", "aarch64-apple-darwin"];

/// The prefix that holds a Rust with the standard libraries of [`OTHER_TARGETS`].
pub(crate) fn cross_rust(sh: &Shell) -> Result<Option<PathBuf>> {
    // conda-forge does not have every version for every target.
    const VERSION: &str = "1.94.0";
    let [windows, macos] = OTHER_TARGETS.map(|target| format!("rust-std-{target}={VERSION}"));
    conda(sh, &format!("rust-cross-{VERSION}"), &[&format!("rust={VERSION}"), &windows, &macos])
}

/// Makes a debug build of a tool from crates.io under `target/` on first use, and returns its path.
pub(crate) fn cargo_tool(
    sh: &Shell,
    package: &str,
    version: &str,
    binary: &str,
) -> Result<PathBuf> {
    let root = crate::root().join("target/tools");
    let tool = root.join("bin").join(binary).with_extension(std::env::consts::EXE_EXTENSION);
    if !tool.exists() {
        cmd!(sh, "cargo install {package} --version {version} --locked --debug --root {root}")
            .run()?;
    }
    Ok(tool)
}

/// Installs `packages` from conda-forge in `target/{folder}` on first use, and returns that.
/// `None` if there is nothing to install them with.
fn conda(sh: &Shell, folder: &str, packages: &[&str]) -> Result<Option<PathBuf>> {
    let prefix = crate::root().join("target").join(folder);
    let finished = prefix.join(".installed");
    if finished.exists() {
        return Ok(Some(prefix));
    }
    let installer =
        ["micromamba", "mamba", "conda"].into_iter().find_map(|name| which::which(name).ok());
    let Some(installer) = installer.filter(|_| cfg!(target_os = "linux")) else { return Ok(None) };
    sh.remove_path(&prefix)?;
    cmd!(sh, "{installer} create --yes --quiet --prefix {prefix} --override-channels --channel conda-forge {packages...}").run()?;
    sh.write_file(finished, "")?;
    Ok(Some(prefix))
}

/// Installs a Vulkan loader and lavapipe, or says how.
pub(crate) fn software_driver(sh: &Shell) -> Result<()> {
    if !apt(sh, &["libvulkan1", "mesa-vulkan-drivers"])? {
        bail!(
            "no Vulkan driver was found. Install your GPU's driver, or a software one:\n  \
             Fedora: dnf install vulkan-loader mesa-vulkan-drivers\n  \
             Arch: pacman -S vulkan-icd-loader vulkan-swrast\n  \
             macOS: the Vulkan SDK, which brings MoltenVK"
        );
    }
    Ok(())
}

//! The Vulkan drivers that tests and benchmarks run on.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result};

/// A driver, and the environment that selects it.
pub(crate) struct Driver {
    pub(crate) name: &'static str,
    pub(crate) environment: Vec<(&'static str, OsString)>,
    /// The driver has every feature, so no test may be skipped on it.
    pub(crate) is_complete: bool,
}

impl Driver {
    pub(crate) fn system() -> Self {
        // Without this variable, Mesa prints an error each time that it looks for Wayland.
        let is_unset = std::env::var_os("XDG_RUNTIME_DIR").is_none();
        let environment =
            Vec::from_iter(is_unset.then(|| ("XDG_RUNTIME_DIR", std::env::temp_dir().into())));
        Self { name: "the system's driver", environment, is_complete: false }
    }

    pub(crate) fn current_lavapipe(prefix: &Path) -> Result<Self> {
        let manifests = prefix.join("share/vulkan");
        let driver =
            manifests.join("icd.d").read_dir()?.next().context("lavapipe has no manifest")??;
        let path = std::env::var_os("PATH").unwrap_or_default();
        let path = std::iter::once(prefix.join("bin")).chain(std::env::split_paths(&path));
        let mut environment = vec![
            ("VK_DRIVER_FILES", driver.path().into()),
            ("VK_LAYER_PATH", manifests.join("explicit_layer.d").into()),
            ("LD_LIBRARY_PATH", prefix.join("lib").into()),
            ("PATH", std::env::join_paths(path)?),
        ];
        environment.extend(Self::system().environment);
        Ok(Self { name: "the current lavapipe", environment, is_complete: true })
    }

    /// The system's loader and validation layer are likely to be the older.
    pub(crate) fn current_lavapipe_under_system_layer(prefix: &Path) -> Result<Self> {
        let mut environment = Self::current_lavapipe(prefix)?.environment;
        environment.retain(|(name, _)| !matches!(*name, "VK_LAYER_PATH" | "LD_LIBRARY_PATH"));
        let name = "the current lavapipe, under the system's validation layer";
        Ok(Self { name, environment, is_complete: false })
    }
}

//! Opening the Vulkan loader.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// A loader's entry points. It stays open as long as any clone does.
#[derive(Clone)]
pub(super) struct Loader(pub(super) ash::Entry);

impl Loader {
    /// Opens the system's loader.
    pub(super) fn find() -> Result<Self> {
        // SAFETY: the system's Vulkan loader is trusted to be one.
        let error = match unsafe { ash::Entry::load() } {
            Ok(entry) => return Ok(Self(entry)),
            Err(error) => error,
        };
        if cfg!(target_os = "macos") {
            for path in places_on_macos(|name| std::env::var_os(name).map(PathBuf::from)) {
                // SAFETY: as above.
                if let Ok(entry) = unsafe { ash::Entry::load_from(path) } {
                    return Ok(Self(entry));
                }
            }
        }
        Err(Error::NoLoader(error.to_string()))
    }
}

/// Where a loader may be installed on macOS, which searches none of these places by itself.
fn places_on_macos(variable: impl Fn(&str) -> Option<PathBuf>) -> Vec<PathBuf> {
    const LIBRARY: &str = "lib/libvulkan.1.dylib";
    let mut places = Vec::new();
    for name in ["VULKAN_SDK", "HOMEBREW_PREFIX"] {
        // An empty variable would have a library loaded from the working directory.
        if let Some(prefix) = variable(name)
            && prefix.has_root()
        {
            places.push(prefix.join(LIBRARY));
        }
    }
    // The SDK's installer and Homebrew on Intel, Homebrew on Apple silicon, and MacPorts.
    for prefix in ["/usr/local", "/opt/homebrew", "/opt/local"] {
        places.push(Path::new(prefix).join(LIBRARY));
    }
    places
}

impl fmt::Debug for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loader").finish_non_exhaustive()
    }
}

#[test]
fn on_macos_the_sdk_comes_before_the_package_managers() {
    let variable = |name: &str| Some(if name == "VULKAN_SDK" { "/sdk/macOS" } else { "" }.into());
    let expected = [
        "/sdk/macOS/lib/libvulkan.1.dylib",
        "/usr/local/lib/libvulkan.1.dylib",
        "/opt/homebrew/lib/libvulkan.1.dylib",
        "/opt/local/lib/libvulkan.1.dylib",
    ];
    assert_eq!(places_on_macos(variable), expected.map(PathBuf::from));
}

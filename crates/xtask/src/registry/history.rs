//! When each extension was published, which only the registry's earlier versions tell.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

/// The first patch of Vulkan 1.3. Patch numbers go on rising from one version to the next.
const FIRST_PATCH: u32 = 204;

/// The patch that ash was generated from.
pub(super) const ASH_PATCH: u32 = 281;

/// For each extension, the first patch that has it.
pub(super) struct History(HashMap<String, u32>);

impl History {
    pub(super) fn read(sh: &Shell, vulkan_docs: &Path) -> Result<Self> {
        let tags = cmd!(sh, "git -C {vulkan_docs} tag --list v1.*").quiet().read()?;
        let mut patches = HashMap::new();
        for tag in tags.lines() {
            let Some((_, patch)) = tag.rsplit_once('.') else { continue };
            let Ok(patch @ FIRST_PATCH..) = patch.parse::<u32>() else { continue };
            for name in published_extensions(&super::read_registry(sh, vulkan_docs, tag)?) {
                let first = patches.entry(name.to_owned()).or_insert(patch);
                *first = patch.min(*first);
            }
        }
        ensure!(
            patches.values().any(|&patch| patch == FIRST_PATCH),
            "{} lacks the tags from v1.3.{FIRST_PATCH} on",
            vulkan_docs.display()
        );
        Ok(Self(patches))
    }

    /// It is 0 for a version's name.
    pub(super) fn patch_of(&self, provider: &str) -> u32 {
        self.0.get(provider).copied().unwrap_or(0)
    }
}

/// Looks only at the opening tags, as parsing some 150 registries would take minutes.
fn published_extensions(registry: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for rest in registry.split("<extension name=\"").skip(1) {
        let (tag, _) = rest.split_once('>').unwrap_or_default();
        // A number that is only reserved is listed too, as `disabled`.
        if tag.contains("supported=\"vulkan\"") || tag.contains("supported=\"vulkan,") {
            names.extend(tag.split('"').next());
        }
    }
    names
}

#[test]
fn reserved_extensions_are_not_published() {
    let registry = r#"
        <extension name="VK_KHR_one" number="1" supported="vulkan,vulkansc"></extension>
        <extension name="VK_KHR_two" number="2" supported="disabled"></extension>
        <extension name="VK_KHR_three" number="3" supported="vulkansc"></extension>
        <extension name="VK_KHR_four" supported="vulkan" number="4"></extension>"#;
    assert_eq!(published_extensions(registry), ["VK_KHR_one", "VK_KHR_four"]);
}

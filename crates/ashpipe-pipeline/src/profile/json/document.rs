//! The outline of a file: its blocks, and its profiles.

use std::collections::BTreeMap;
use std::sync::Arc;

use ash::vk;
use serde::Deserialize;
use serde_json::error::Category;

use super::block::Block;
use super::{Facts, MAX_PROFILES, ProfileErrorKind};

/// Keys that are not named here, such as `history`, say nothing about devices.
#[derive(Deserialize)]
#[serde(expecting = "an object with `capabilities` and `profiles`")]
struct Document {
    capabilities: BTreeMap<String, Block>,
    profiles: BTreeMap<String, Entry>,
}

/// A profile as its file states it.
#[derive(Clone, Deserialize)]
#[serde(expecting = "a profile, with `api-version` and `capabilities`")]
pub(super) struct Entry {
    #[serde(rename = "api-version")]
    pub(super) version: Version,
    pub(super) capabilities: Vec<Reference>,
    #[serde(default)]
    pub(super) optionals: Vec<Reference>,
    /// The profiles that it builds on.
    #[serde(default, rename = "profiles")]
    pub(super) bases: Vec<String>,
}

#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "expected the name of a block, or a list of such names")]
pub(super) enum Reference {
    Block(String),
    /// A device has at least one of these.
    AnyOf(Vec<String>),
}

impl Reference {
    pub(super) fn names(&self) -> &[String] {
        match self {
            Self::Block(name) => std::slice::from_ref(name),
            Self::AnyOf(names) => names,
        }
    }
}

/// A Vulkan version, which the format writes as `1.3.204`.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Version(pub(super) u32);

impl TryFrom<String> for Version {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        const EXPECTED: &str = "expected a Vulkan version such as \"1.3.204\"";
        let numbers: Result<Vec<u32>, _> = text.split('.').map(str::parse).collect();
        // The ranges are what Vulkan's packed form has room for.
        match numbers.map_err(|_| EXPECTED)?[..] {
            [major @ 1..128, minor @ ..1024] => Ok(Self(vk::make_api_version(0, major, minor, 0))),
            [major @ 1..128, minor @ ..1024, patch @ ..4096] => {
                Ok(Self(vk::make_api_version(0, major, minor, patch)))
            }
            _ => Err(EXPECTED),
        }
    }
}

type Parsed = (BTreeMap<String, Arc<Facts>>, BTreeMap<String, Entry>);

/// The blocks and the profiles, by name. Every block that a profile names is there.
pub(super) fn parse(json: &[u8]) -> Result<Parsed, ProfileErrorKind> {
    // PowerShell saves a program's output as UTF-16, and Notepad adds a byte order mark.
    let (text, _, _) = encoding_rs::UTF_8.decode(json);
    let document: Document =
        serde_json::from_str(&text).map_err(|error| match error.classify() {
            Category::Data => ProfileErrorKind::NotAProfile(error.to_string()),
            _ => ProfileErrorKind::NotJson(error.to_string()),
        })?;
    if document.profiles.is_empty() {
        return Err(ProfileErrorKind::at(&["profiles"], "there is no profile"));
    }
    if document.profiles.len() > MAX_PROFILES {
        return Err(ProfileErrorKind::TooManyProfiles);
    }

    let mut blocks = BTreeMap::new();
    for (name, block) in document.capabilities {
        let facts = block.facts(&name)?;
        blocks.insert(name, Arc::new(facts));
    }
    for (name, entry) in &document.profiles {
        check_references(&entry.capabilities, &blocks, &["profiles", name, "capabilities"])?;
        check_references(&entry.optionals, &blocks, &["profiles", name, "optionals"])?;
    }
    Ok((blocks, document.profiles))
}

fn check_references(
    references: &[Reference],
    blocks: &BTreeMap<String, Arc<Facts>>,
    place: &[&str],
) -> Result<(), ProfileErrorKind> {
    for reference in references {
        if reference.names().is_empty() {
            return Err(ProfileErrorKind::at(place, "a list of alternatives is empty"));
        }
        for name in reference.names() {
            if !blocks.contains_key(name) {
                let cause = format!("there is no block `{name}`, which is named");
                return Err(ProfileErrorKind::at(place, cause));
            }
        }
    }
    Ok(())
}

//! Gathering the blocks of a profile, and of all that it builds on.

use std::collections::BTreeSet;
use std::sync::Arc;

use ash::vk;

use super::document::{Entry, Reference};
use super::{Facts, ProfileError, ProfileErrorKind, ProfileFile};

/// How many blocks and profiles one profile may be made of. The published ones have under 30.
pub(super) const MAX_PARTS: usize = 256;

/// How many extensions its blocks may list between them. A device has about 300.
pub(super) const MAX_EXTENSIONS: usize = 4096;

/// A block that not every device of a profile has.
pub(super) struct Named {
    pub(super) name: String,
    pub(super) facts: Arc<Facts>,
}

/// All that a profile says of every one of its devices.
#[derive(Default)]
pub(super) struct Said {
    pub(super) stated: Facts,
    /// What is stated by profiles for an older Vulkan. That can add to what this version
    /// guarantees, but not take from it.
    pub(super) older: Facts,
    /// Any one of these may be all that a device has. So each can take from a guarantee, but not
    /// add to it.
    pub(super) alternatives: Vec<Arc<Facts>>,
}

#[derive(Default)]
pub(super) struct Gathered {
    pub(super) version: u32,
    pub(super) said: Said,
    pub(super) choices: Vec<Vec<Named>>,
    pub(super) optional: Vec<Named>,
}

pub(super) fn gather(
    file: &ProfileFile,
    name: &str,
    entry: &Entry,
    others: &[ProfileFile],
) -> Result<Gathered, ProfileError> {
    let mut gatherer = Gatherer {
        root: file,
        root_name: name,
        others,
        gathered: Gathered { version: entry.version.0, ..Gathered::default() },
        seen: BTreeSet::from([name.to_owned()]),
        parts: 0,
        extensions: 0,
    };
    gatherer.add_profile(file, name, entry)?;
    Ok(gatherer.gathered)
}

struct Gatherer<'a> {
    root: &'a ProfileFile,
    root_name: &'a str,
    others: &'a [ProfileFile],
    gathered: Gathered,
    /// Two profiles may build on the same one, or even on each other.
    seen: BTreeSet<String>,
    parts: usize,
    extensions: usize,
}

impl Gatherer<'_> {
    fn add_profile(
        &mut self,
        file: &ProfileFile,
        name: &str,
        entry: &Entry,
    ) -> Result<(), ProfileError> {
        // This also bounds the depth of the recursion.
        self.count(1)?;
        let is_older = minor_version(entry.version.0) < minor_version(self.gathered.version);
        for reference in &entry.capabilities {
            let blocks = self.blocks(file, reference)?;
            self.add_any_of(blocks, is_older);
        }
        for reference in &entry.optionals {
            let blocks = self.blocks(file, reference)?;
            self.gathered.optional.extend(blocks);
        }

        for base in &entry.bases {
            if self.seen.insert(base.clone()) {
                self.add_base(file, name, base)?;
            }
        }
        Ok(())
    }

    /// Adds blocks of which every device has at least one.
    fn add_any_of(&mut self, blocks: Vec<Named>, is_older: bool) {
        let mut common = Facts::clone(&blocks[0].facts);
        for block in &blocks[1..] {
            common.keep_common(&block.facts);
        }
        let said = &mut self.gathered.said;
        if is_older {
            said.older.add(&common);
        } else {
            said.stated.add(&common);
        }

        if blocks.len() > 1 {
            if !is_older {
                said.alternatives.extend(blocks.iter().map(|block| block.facts.clone()));
            }
            self.gathered.choices.push(blocks);
        }
    }

    /// Reading the file made sure that they are there, and that there is at least one.
    fn blocks(
        &mut self,
        file: &ProfileFile,
        reference: &Reference,
    ) -> Result<Vec<Named>, ProfileError> {
        self.count(reference.names().len())?;
        let mut blocks = Vec::new();
        for name in reference.names() {
            let facts = file.blocks[name].clone();
            self.extensions += facts.extensions.len();
            if self.extensions > MAX_EXTENSIONS {
                let kind = ProfileErrorKind::TooManyExtensions(self.root_name.into());
                return Err(self.root.error(kind));
            }
            blocks.push(Named { name: name.clone(), facts });
        }
        Ok(blocks)
    }

    /// Adds the profile `base`, which the profile `name` of `file` builds on.
    fn add_base(&mut self, file: &ProfileFile, name: &str, base: &str) -> Result<(), ProfileError> {
        for candidate in [file, self.root].into_iter().chain(self.others) {
            if let Some(entry) = candidate.profiles.get(base) {
                return self.add_profile(candidate, base, entry);
            }
        }
        if let Some(neighbour) = open_beside(file, base)?
            && let Some(entry) = neighbour.profiles.get(base)
        {
            return self.add_profile(&neighbour, base, entry);
        }
        Err(file.error(ProfileErrorKind::MissingBase { profile: name.into(), base: base.into() }))
    }

    fn count(&mut self, parts: usize) -> Result<(), ProfileError> {
        self.parts += parts;
        if self.parts > MAX_PARTS {
            return Err(self.root.error(ProfileErrorKind::TooManyParts(self.root_name.into())));
        }
        Ok(())
    }
}

fn minor_version(version: u32) -> (u32, u32) {
    (vk::api_version_major(version), vk::api_version_minor(version))
}

/// The file beside `file` that is named after `profile`, if there is one.
fn open_beside(file: &ProfileFile, profile: &str) -> Result<Option<ProfileFile>, ProfileError> {
    // The name comes from a file, and must not lead out of the folder.
    let is_plain =
        profile.chars().all(|letter| letter.is_alphanumeric() || "_-. ".contains(letter));
    let path = file.path.with_file_name(format!("{profile}.json"));
    if !file.is_on_disk || !is_plain || !path.is_file() {
        return Ok(None);
    }
    Ok(Some(ProfileFile::open(path)?))
}

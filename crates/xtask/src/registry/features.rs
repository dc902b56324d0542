//! The tables of features, and of the structs that hold them.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;

use anyhow::{Context, Result, ensure};
use roxmltree::Node;

use super::{attribute, child_text, children, rows, version_constant};

const CORE: &str = "VkPhysicalDeviceFeatures";
const CHAIN_HEAD: &str = "VkPhysicalDeviceFeatures2";

struct Struct<'x> {
    name: &'x str,
    members: Vec<&'x str>,
    /// The versions and extensions that define it, the most standard first.
    providers: Vec<&'x str>,
}

impl Struct<'_> {
    /// Whether it gathers all the features of one Vulkan version.
    fn is_summary(&self) -> bool {
        self.name == CORE || self.name.starts_with("VkPhysicalDeviceVulkan1")
    }

    fn vendor(&self) -> &str {
        self.name.rsplit_once("Features").map_or("", |(_, vendor)| vendor)
    }
}

/// Orders vendor tags from the most standard.
fn rank(vendor: &str) -> usize {
    ["", "VERSION", "KHR", "EXT"].iter().take_while(|tag| **tag != vendor).count()
}

pub(super) struct Features<'x> {
    structs: Vec<Struct<'x>>,
    aliases: HashMap<&'x str, &'x str>,
}

impl<'x> Features<'x> {
    pub(super) fn read(registry: Node<'x, '_>) -> Result<Self> {
        let aliases: HashMap<_, _> = rows(registry, "types", "type")
            .filter_map(|ty| ty.attribute("name").zip(ty.attribute("alias")))
            .collect();
        let mut providers = HashMap::<_, BTreeSet<_>>::new();
        for provider in
            children(registry, "feature").chain(rows(registry, "extensions", "extension"))
        {
            for ty in rows(provider, "require", "type") {
                let name = attribute(ty, "name")?;
                let name = aliases.get(name).copied().unwrap_or(name);
                providers.entry(name).or_default().insert(attribute(provider, "name")?);
            }
        }
        let mut structs = Vec::new();
        for ty in rows(registry, "types", "type") {
            let Some(name) = ty.attribute("name") else { continue };
            let mut extends = ty.attribute("structextends").unwrap_or("").split(',');
            let holds_features = name == CORE || extends.any(|base| base == CHAIN_HEAD);
            let (true, Some(providers)) = (holds_features, providers.get(name)) else { continue };
            let mut providers = Vec::from_iter(providers.iter().copied());
            providers.sort_by_key(|name| name.split('_').nth(1).map(rank));
            let mut members = Vec::new();
            for member in children(ty, "member").skip(if name == CORE { 0 } else { 2 }) {
                ensure!(child_text(member, "type") == Some("VkBool32"), "{name} is not all flags");
                members.push(child_text(member, "name").context("a member without a name")?);
            }
            structs.push(Struct { name, members, providers });
        }
        structs.sort_by_key(|row| (!row.is_summary(), row.name));
        Ok(Self { structs, aliases })
    }

    /// A member's name, with its vendor's tag if a more standard struct has one of that name.
    fn name(&self, owner: &Struct, member: &str) -> String {
        let is_outranked = self.structs.iter().any(|other| {
            rank(other.vendor()) < rank(owner.vendor()) && other.members.contains(&member)
        });
        format!("{member}{}", if is_outranked { owner.vendor() } else { "" })
    }

    /// The name of our constant for a member of a struct.
    pub(super) fn constant(&self, owner: &str, member: &str) -> Result<String> {
        let owner = self.aliases.get(owner).copied().unwrap_or(owner);
        let found = self.structs.iter().find(|row| row.name == owner);
        Ok(screaming(&self.name(found.with_context(|| format!("no struct {owner}"))?, member)))
    }

    pub(super) fn names_table(&self) -> Result<String> {
        let names: BTreeSet<_> = (self.structs.iter())
            .flat_map(|row| row.members.iter().map(|member| self.name(row, member)))
            .collect();
        let mut out = String::from("crate::profile::feature::features! {\n");
        for name in names {
            writeln!(out, "    {} = {name:?},", screaming(&name))?;
        }
        Ok(out + "}\n")
    }

    pub(super) fn structs_table(&self) -> Result<String> {
        let mut out = String::from(
            "use ash::vk::*;\n\n\
             use super::{NEVER, V1_0, V1_1, V1_2, V1_3};\n\
             use crate::profile::Feature as F;\n\
             use crate::profile::feature_chain::{FeatureStruct, row};\n\n\
             /// The structs that gather a whole version come before those that they absorbed.\n\
             #[rustfmt::skip]\n\
             pub(crate) static STRUCTS: &[FeatureStruct] = &[\n",
        );
        for row in &self.structs {
            let name = if row.name == CORE { CHAIN_HEAD } else { row.name };
            let core = row.providers.iter().find_map(|name| version_constant(name));
            let extensions: Vec<_> = (row.providers.iter())
                .filter(|name| version_constant(name).is_none())
                .map(|name| format!("c{name:?}"))
                .collect();
            let features: Vec<_> = (row.members.iter())
                .map(|member| format!("F::{}", screaming(&self.name(row, member))))
                .collect();
            writeln!(
                out,
                "    row::<{}>({}, &[{}], &[{}]),",
                name.trim_start_matches("Vk"),
                core.as_deref().unwrap_or("NEVER"),
                extensions.join(", "),
                features.join(", "),
            )?;
        }
        Ok(out + "];\n")
    }
}

/// Breaks words where ash does in its field names: digits belong to the word before them.
fn screaming(name: &str) -> String {
    let mut out = String::new();
    let mut after_lowercase = false;
    let mut letters = name.chars().peekable();
    while let Some(letter) = letters.next() {
        let starts_word = after_lowercase || letters.peek().is_some_and(char::is_ascii_lowercase);
        if letter.is_ascii_uppercase() && starts_word {
            out.push('_');
        }
        out.push(letter.to_ascii_uppercase());
        if !letter.is_ascii_digit() {
            after_lowercase = letter.is_ascii_lowercase();
        }
    }
    out
}

#[test]
fn constants_are_spelled_like_the_fields_of_ash() {
    assert_eq!(screaming("storageBuffer16BitAccess"), "STORAGE_BUFFER16_BIT_ACCESS");
    assert_eq!(screaming("textureCompressionASTC_LDR"), "TEXTURE_COMPRESSION_ASTC_LDR");
    assert_eq!(screaming("shaderSMBuiltins"), "SHADER_SM_BUILTINS");
    assert_eq!(screaming("formatA4R4G4B4"), "FORMAT_A4R4G4B4");
}

//! The tables of features, and of the structs that hold them.

use std::collections::BTreeSet;
use std::fmt::Write;

use anyhow::{Context, Result, ensure};

use super::index::{Index, Struct, rank};
use super::{child_text, screaming};

const CORE: &str = "VkPhysicalDeviceFeatures";
const CHAIN_HEAD: &str = "VkPhysicalDeviceFeatures2";

/// A feature struct, with the names of its flags.
struct Holder<'x, 'i> {
    declared: Struct<'x, 'i>,
    flags: Vec<&'x str>,
}

impl Holder<'_, '_> {
    /// Whether it gathers all the features of one Vulkan version.
    fn is_summary(&self) -> bool {
        self.declared.name == CORE || self.declared.name.starts_with("VkPhysicalDeviceVulkan1")
    }

    /// Of structs with a flag of one name, the lowest here keeps that name. Age comes first, so
    /// that a newer registry never changes what a constant of ours means.
    fn precedence(&self) -> (u32, usize) {
        (self.declared.patch, rank(self.declared.vendor()))
    }
}

pub(super) struct Features<'a, 'x, 'i> {
    index: &'a Index<'x, 'i>,
    holders: Vec<Holder<'x, 'i>>,
}

impl<'a, 'x, 'i> Features<'a, 'x, 'i> {
    pub(super) fn read(index: &'a Index<'x, 'i>) -> Result<Self> {
        let mut structs = index.extending(CHAIN_HEAD)?;
        structs.push(index.structure(CORE)?);
        let mut holders = Vec::new();
        for declared in structs {
            let mut flags = Vec::new();
            for &member in &declared.members {
                let is_flag = child_text(member, "type") == Some("VkBool32");
                ensure!(is_flag, "{} is not all flags", declared.name);
                flags.push(child_text(member, "name").context("a member without a name")?);
            }
            holders.push(Holder { declared, flags });
        }
        holders.sort_by_key(|holder| (!holder.is_summary(), holder.declared.name));
        let features = Self { index, holders };
        features.check_names()?;
        Ok(features)
    }

    /// Only a version's summary may repeat a feature.
    fn check_names(&self) -> Result<()> {
        let mut seen = BTreeSet::new();
        for holder in self.holders.iter().filter(|holder| !holder.is_summary()) {
            for name in self.names_in(holder) {
                ensure!(seen.insert(name.clone()), "two features would be named {name}");
            }
        }
        Ok(())
    }

    /// A flag's name, with its vendor's tag if another struct has a better claim to the name.
    fn name(&self, owner: &Holder, flag: &str) -> String {
        for other in &self.holders {
            if other.precedence() < owner.precedence() && other.flags.contains(&flag) {
                return format!("{flag}{}", owner.declared.vendor());
            }
        }
        flag.to_owned()
    }

    fn names_in(&self, holder: &Holder) -> Vec<String> {
        holder.flags.iter().map(|flag| self.name(holder, flag)).collect()
    }

    /// The name of our constant for a flag of a struct.
    pub(super) fn constant(&self, owner: &str, flag: &str) -> Result<String> {
        let owner = self.index.resolve(owner);
        let found = self.holders.iter().find(|holder| holder.declared.name == owner);
        Ok(screaming(&self.name(found.with_context(|| format!("no struct {owner}"))?, flag)))
    }

    pub(super) fn names_table(&self) -> Result<String> {
        let mut names = BTreeSet::new();
        for holder in &self.holders {
            names.extend(self.names_in(holder));
        }
        let mut out = String::from("crate::profile::feature::features! {\n");
        for name in names {
            writeln!(out, "    {} = {name:?},", screaming(&name))?;
        }
        Ok(out + "}\n")
    }

    pub(super) fn structs_table(&self) -> Result<String> {
        let mut out = String::from(
            "use super::{NEVER, V1_0, V1_1, V1_2, V1_3, V1_4};\n\
             use crate::profile::Feature as F;\n\
             use crate::profile::feature_chain::{FeatureStruct, row};\n\n\
             /// The structs that gather a whole version come before those that they absorbed.\n\
             #[rustfmt::skip]\n\
             pub(crate) static STRUCTS: &[FeatureStruct] = &[\n",
        );
        let head = self.index.structure(CHAIN_HEAD)?;
        for holder in &self.holders {
            let Struct { name, s_type, .. } = holder.declared;
            // The features of Vulkan 1.0 are chained inside the head.
            let s_type = s_type.or(head.s_type).context("no sType")?;
            let mut features = Vec::new();
            for name in self.names_in(holder) {
                features.push(format!("F::{}", screaming(&name)));
            }
            let availability = holder.declared.availability();
            writeln!(out, "    // {name}")?;
            writeln!(out, "    row({s_type}, {availability}, &[{}]),", features.join(", "))?;
        }
        Ok(out + "];\n")
    }
}

//! The tables of what enables each SPIR-V capability and extension.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;

use anyhow::{Context, Result};
use roxmltree::Node;
use serde_json::Value;

use super::features::Features;
use super::{Index, attribute, children, rows, version_constant};

const CAPABILITIES: &str = "\
use ash::vk::SubgroupFeatureFlags as S;
use ashpipe_reflect::FloatMode;

use super::{V1_0, V1_1, V1_2, V1_3, V1_4};
use crate::profile::Enable::{self, Extension, Feature, Property, Version};
use crate::profile::Feature as F;
use crate::profile::Property::{FloatControl, SubgroupOperations};

/// The number, the reason to give, and the alternatives. Ascending by number.
#[rustfmt::skip]
pub(crate) static CAPABILITIES: &[(u32, &str, &[Enable])] = &[
";

const EXTENSIONS: &str = "];

/// The name and the alternatives. Ascending by name.
#[rustfmt::skip]
pub(crate) static SPIRV_EXTENSIONS: &[(&str, &[Enable])] = &[
";

pub(super) fn table(index: &Index, features: &Features, grammar: &str) -> Result<String> {
    let registry = index.registry;
    let grammar: Value = serde_json::from_str(grammar).context("the SPIR-V grammar")?;
    let known = capabilities_in(&grammar).context("the SPIR-V grammar has an unknown form")?;
    // The registry lists aliases of one capability separately.
    let mut capabilities = BTreeMap::new();
    for row in rows(registry, "spirvcapabilities", "spirvcapability") {
        let name = attribute(row, "name")?;
        let Some(&Capability { number, name }) = known.get(name) else {
            eprintln!("leaving out {name}, which is no capability in the SPIR-V grammar");
            continue;
        };
        let (_, any_of) = capabilities.entry(number).or_insert((name, Vec::new()));
        add_alternatives(any_of, row, features)?;
    }

    let mut extensions = BTreeMap::new();
    for row in rows(registry, "spirvextensions", "spirvextension") {
        add_alternatives(extensions.entry(attribute(row, "name")?).or_default(), row, features)?;
    }

    let mut out = String::from(CAPABILITIES);
    for (number, (name, any_of)) in capabilities {
        writeln!(out, "    ({number}, \"capability {name}\", &[{}]),", any_of.join(", "))?;
    }
    out += EXTENSIONS;
    for (name, any_of) in extensions {
        writeln!(out, "    ({name:?}, &[{}]),", any_of.join(", "))?;
    }
    Ok(out + "];\n")
}

struct Capability<'g> {
    number: u64,
    name: &'g str,
}

/// Each capability, by every name that it has.
fn capabilities_in(grammar: &Value) -> Option<HashMap<&str, Capability<'_>>> {
    let kinds = grammar["operand_kinds"].as_array()?;
    let kind = kinds.iter().find(|kind| kind["kind"] == "Capability")?;
    let mut known = HashMap::new();
    for row in kind["enumerants"].as_array()? {
        let number = row["value"].as_u64()?;
        let name = row["enumerant"].as_str()?;
        known.insert(name, Capability { number, name });
        for alias in row["aliases"].as_array().into_iter().flatten() {
            known.insert(alias.as_str()?, Capability { number, name });
        }
    }
    Some(known)
}

fn add_alternatives(any_of: &mut Vec<String>, row: Node, features: &Features) -> Result<()> {
    for enable in children(row, "enable") {
        let enable = alternative(enable, features)?;
        if !any_of.contains(&enable) {
            any_of.push(enable);
        }
    }
    Ok(())
}

fn alternative(enable: Node, features: &Features) -> Result<String> {
    if let Some(version) = enable.attribute("version").and_then(version_constant) {
        return Ok(format!("Version({version})"));
    }
    if let Some(extension) = enable.attribute("extension") {
        return Ok(format!("Extension(c{extension:?})"));
    }
    if let Some(feature) = enable.attribute("feature") {
        let constant = features.constant(attribute(enable, "struct")?, feature)?;
        return Ok(format!("Feature(F::{constant})"));
    }
    if let Some(flag) = attribute(enable, "value")?.strip_prefix("VK_SUBGROUP_FEATURE_") {
        return Ok(format!("Property(SubgroupOperations(S::{}))", flag.replace("_BIT", "")));
    }
    let member = attribute(enable, "member")?;
    let (mode, bits) = (member.strip_prefix("shader").and_then(|rest| rest.split_once("Float")))
        .with_context(|| format!("unknown property {member}"))?;
    Ok(format!("Property(FloatControl {{ mode: FloatMode::{mode}, bits: {bits} }})"))
}

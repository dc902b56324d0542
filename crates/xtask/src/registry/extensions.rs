//! The table of device extensions and what each depends on.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use anyhow::{Context, Result, bail, ensure};
use roxmltree::Node;

use super::{History, Index, attribute, rows, version_constant};

/// The versions that ashpipe runs on. What is core in the first is nobody's dependency.
const VERSIONS: [&str; 4] =
    ["VK_VERSION_1_1", "VK_VERSION_1_2", "VK_VERSION_1_3", "VK_VERSION_1_4"];

struct Extensions<'a, 'x, 'i> {
    by_name: BTreeMap<&'x str, Node<'x, 'i>>,
    history: &'a History,
}

impl Extensions<'_, '_, '_> {
    /// Of two ways to meet a condition the lower is taken: the shorter, or else the older, which
    /// more devices have.
    fn cost(&self, needs: &BTreeSet<&str>) -> (usize, Option<u32>) {
        (needs.len(), needs.iter().map(|name| self.history.patch_of(name)).max())
    }
}

/// The extensions that meet a condition in some version; `None` if none can.
type Needs<'x> = Option<BTreeSet<&'x str>>;

pub(super) fn table(index: &Index, version: &str) -> Result<String> {
    let mut all = Extensions { by_name: BTreeMap::new(), history: &index.history };
    for extension in rows(index.registry, "extensions", "extension") {
        all.by_name.insert(attribute(extension, "name")?, extension);
    }
    let is_device = |name: &&str| all.by_name[name].attribute("type") == Some("device");
    let mut out = format!(
        "use super::{{Extension, NEVER, V1_1, V1_2, V1_3, V1_4, extension as row}};\n\n\
         /// The version of Vulkan that the tables are of.\n\
         pub(crate) const REGISTRY_VERSION: &str = {version:?};\n\n\
         /// Ascending by name.\n\
         #[rustfmt::skip]\n\
         pub(super) static EXTENSIONS: &[Extension] = &[\n",
    );
    for name in all.by_name.keys().copied().filter(is_device) {
        let depends = all.by_name[name].attribute("depends").unwrap_or(VERSIONS[0]);
        let (since, needs) = earliest(depends, &all).with_context(|| name.to_owned())?;
        let needs: Vec<_> =
            needs.into_iter().filter(is_device).map(|name| format!("c{name:?}")).collect();
        let core = all.by_name[name].attribute("promotedto").and_then(version_constant);
        let core = core.as_deref().unwrap_or("NEVER");
        let added = index.history.patch_of(name);
        writeln!(out, "    row(c{name:?}, {added}, {since}, {core}, &[{}]),", needs.join(", "))?;
    }
    Ok(out + "];\n")
}

/// The first version in which `depends` can be met, and the extensions that meet it there.
fn earliest<'x>(depends: &'x str, all: &Extensions) -> Result<(String, BTreeSet<&'x str>)> {
    for version in VERSIONS {
        let mut text = depends;
        let needs = condition(&mut text, version, all)?;
        ensure!(text.is_empty(), "cannot read `{depends}`");
        if let Some(found) = version_constant(version).zip(needs) {
            return Ok(found);
        }
    }
    bail!("no version meets `{depends}`")
}

/// Evaluates names joined by `+` (and) and `,` (or), which the registry reads from left to right.
fn condition<'x>(text: &mut &'x str, version: &str, all: &Extensions) -> Result<Needs<'x>> {
    let mut needs = operand(text, version, all)?;
    loop {
        if let Some(rest) = text.strip_prefix('+') {
            *text = rest;
            needs = needs.zip(operand(text, version, all)?).map(|(left, right)| &left | &right);
        } else if let Some(rest) = text.strip_prefix(',') {
            *text = rest;
            let ways = needs.into_iter().chain(operand(text, version, all)?);
            needs = ways.min_by_key(|way| all.cost(way));
        } else {
            return Ok(needs);
        }
    }
}

fn operand<'x>(text: &mut &'x str, version: &str, all: &Extensions) -> Result<Needs<'x>> {
    if let Some(rest) = text.strip_prefix('(') {
        *text = rest;
        let needs = condition(text, version, all)?;
        *text = text.strip_prefix(')').context("an unclosed parenthesis")?;
        return Ok(needs);
    }
    let name;
    (name, *text) = text.split_at(text.find(['+', ',', ')']).unwrap_or(text.len()));
    if version_constant(name).is_some() {
        return Ok((name <= version).then(BTreeSet::new));
    }
    let extension = all.by_name.get(name).with_context(|| format!("no extension {name}"))?;
    let is_core = extension.attribute("promotedto") == Some(VERSIONS[0]);
    Ok(Some(BTreeSet::from_iter((!is_core).then_some(name))))
}

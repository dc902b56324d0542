//! The table of device extensions and what each depends on.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use anyhow::{Context, Result, bail, ensure};
use roxmltree::Node;

use super::{attribute, rows, version_constant};

/// The versions that ashpipe runs on. What is core in the first is nobody's dependency.
const VERSIONS: [&str; 3] = ["VK_VERSION_1_1", "VK_VERSION_1_2", "VK_VERSION_1_3"];

type Extensions<'x, 'i> = BTreeMap<&'x str, Node<'x, 'i>>;

/// The extensions that meet a condition in some version; `None` if none can.
type Needs<'x> = Option<BTreeSet<&'x str>>;

pub(super) fn table(registry: Node) -> Result<String> {
    let all: Extensions = rows(registry, "extensions", "extension")
        .map(|extension| Ok((attribute(extension, "name")?, extension)))
        .collect::<Result<_>>()?;
    let is_device = |name: &&str| all[name].attribute("type") == Some("device");
    let mut out = String::from(
        "use super::{Extension, NEVER, V1_1, V1_2, V1_3, extension as row};\n\n\
         /// Ascending by name.\n\
         #[rustfmt::skip]\n\
         pub(super) static EXTENSIONS: &[Extension] = &[\n",
    );
    for name in all.keys().copied().filter(is_device) {
        let depends = all[name].attribute("depends").unwrap_or(VERSIONS[0]);
        let (since, needs) = earliest(depends, &all).with_context(|| name.to_owned())?;
        let needs: Vec<_> =
            needs.into_iter().filter(is_device).map(|name| format!("c{name:?}")).collect();
        let core = all[name].attribute("promotedto").and_then(version_constant);
        let core = core.as_deref().unwrap_or("NEVER");
        writeln!(out, "    row(c{name:?}, {since}, {core}, &[{}]),", needs.join(", "))?;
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
            needs = needs.into_iter().chain(operand(text, version, all)?).min_by_key(BTreeSet::len);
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
    let extension = all.get(name).with_context(|| format!("no extension {name}"))?;
    let is_core = extension.attribute("promotedto") == Some(VERSIONS[0]);
    Ok(Some(BTreeSet::from_iter((!is_core).then_some(name))))
}

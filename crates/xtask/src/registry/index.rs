//! The registry's types and enumerants by name.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Context, Result};
use roxmltree::Node;

use super::history::ASH_PATCH;
use super::{History, attribute, child_text, children, rows, version_constant};

pub(super) struct Index<'x, 'i> {
    pub(super) registry: Node<'x, 'i>,
    pub(super) history: History,
    types: BTreeMap<&'x str, Node<'x, 'i>>,
    /// The versions and extensions that define each type.
    providers: HashMap<&'x str, BTreeSet<&'x str>>,
    values: HashMap<&'x str, i32>,
}

/// A struct that some version or extension of Vulkan defines.
pub(super) struct Struct<'x, 'i> {
    pub(super) name: &'x str,
    /// Without `sType` and `pNext`.
    pub(super) members: Vec<Node<'x, 'i>>,
    /// Its `sType`, if it has one.
    pub(super) s_type: Option<i32>,
    /// The versions and extensions that define it, the most standard first.
    providers: Vec<&'x str>,
    /// The first patch that has it, or ash's if that is later.
    pub(super) patch: u32,
}

impl Struct<'_, '_> {
    /// The tag that its name ends with, such as `KHR`, or nothing.
    pub(super) fn vendor(&self) -> &str {
        let stem = self.name.trim_end_matches(|letter: char| letter.is_ascii_uppercase());
        &self.name[stem.len()..]
    }

    /// Where it can be used, as code: the version that has it in core, and a list of extensions.
    pub(super) fn availability(&self) -> String {
        let mut core = String::from("NEVER");
        let mut extensions = Vec::new();
        for provider in &self.providers {
            match version_constant(provider) {
                Some(version) => core = version,
                None => extensions.push(format!("c{provider:?}")),
            }
        }
        format!("{core}, &[{}]", extensions.join(", "))
    }
}

/// Orders vendor tags from the most standard.
pub(super) fn rank(vendor: &str) -> usize {
    ["", "KHR", "EXT"].iter().take_while(|tag| **tag != vendor).count()
}

impl<'x, 'i> Index<'x, 'i> {
    pub(super) fn new(registry: Node<'x, 'i>, history: History) -> Result<Self> {
        let mut index = Self {
            registry,
            history,
            types: BTreeMap::new(),
            providers: HashMap::new(),
            values: HashMap::new(),
        };
        for ty in rows(registry, "types", "type") {
            if let Some(name) = ty.attribute("name").or(child_text(ty, "name")) {
                index.types.insert(name, ty);
            }
        }
        for enumerant in rows(registry, "enums", "enum") {
            index.add_value(enumerant, None)?;
        }
        let versions = children(registry, "feature");
        for provider in versions.chain(rows(registry, "extensions", "extension")) {
            for ty in rows(provider, "require", "type") {
                let name = index.resolve(attribute(ty, "name")?);
                index.providers.entry(name).or_default().insert(attribute(provider, "name")?);
            }
            for enumerant in rows(provider, "require", "enum") {
                index.add_value(enumerant, provider.attribute("number"))?;
            }
        }
        Ok(index)
    }

    /// `extension` is the number of the one that defines it.
    fn add_value(&mut self, enumerant: Node<'x, 'i>, extension: Option<&str>) -> Result<()> {
        let name = attribute(enumerant, "name")?;
        if let Some(offset) = enumerant.attribute("offset") {
            let extension =
                enumerant.attribute("extnumber").or(extension).context(name.to_owned())?;
            // Each extension has a block of 1,000 values.
            let block = 1_000_000_000 + (extension.parse::<i32>()? - 1) * 1_000;
            self.values.insert(name, block + offset.parse::<i32>()?);
        } else if let Some(value) = enumerant.attribute("value")
            && let Ok(value) = value.parse()
        {
            self.values.insert(name, value);
        }
        Ok(())
    }

    /// The value of an enumerant or a constant.
    pub(super) fn value(&self, name: &str) -> Result<i32> {
        self.values.get(name).copied().with_context(|| format!("no value for {name}"))
    }

    /// The type that `name` is an alias of, or `name` itself.
    pub(super) fn resolve<'n>(&self, name: &'n str) -> &'n str
    where
        'x: 'n,
    {
        match self.types.get(name).and_then(|ty| ty.attribute("alias")) {
            Some(target) => target,
            None => name,
        }
    }

    pub(super) fn ty(&self, name: &str) -> Result<Node<'x, 'i>> {
        self.types.get(self.resolve(name)).copied().with_context(|| format!("no type {name}"))
    }

    pub(super) fn structure(&self, name: &str) -> Result<Struct<'x, 'i>> {
        let ty = self.ty(name)?;
        let name = attribute(ty, "name")?;
        let mut members: Vec<_> = children(ty, "member").collect();
        let mut s_type = None;
        if let Some(value) = members[0].attribute("values") {
            s_type = Some(self.value(value)?);
            members.drain(..2);
        }
        let mut providers: Vec<_> =
            self.providers.get(name).into_iter().flatten().copied().collect();
        providers.sort_by_key(|name| name.split('_').nth(1).map(rank));
        // A version takes its structs from extensions, so those tell when one was published.
        let extensions = providers.iter().filter(|name| version_constant(name).is_none());
        let patch = extensions.map(|name| self.history.patch_of(name)).min().unwrap_or(0);
        Ok(Struct { name, members, s_type, providers, patch: patch.max(ASH_PATCH) })
    }

    /// The structs that can be chained to `base`, ascending by name.
    pub(super) fn extending(&self, base: &str) -> Result<Vec<Struct<'x, 'i>>> {
        let mut structs = Vec::new();
        for (name, ty) in &self.types {
            let mut bases = ty.attribute("structextends").unwrap_or("").split(',');
            if bases.any(|own| own == base) && self.providers.contains_key(name) {
                structs.push(self.structure(name)?);
            }
        }
        Ok(structs)
    }
}

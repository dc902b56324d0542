//! Combines the summaries of an entry point's functions into its description.

use std::collections::BTreeSet;

use smallvec::SmallVec;

use super::Result;
use super::flow::Flow;
use super::place::{Link, Place, PlaceUse, Relation, Root, Uses, merge_uses};
use crate::tables::{Flags, Number, SamplerPair, Span, Tables, Target, Use, rows_with};
use crate::text::label;
use crate::{Access, ParseError, ParseErrorKind as Kind, StorageClass, interface};

/// A variable, with the key that decides its place in a list.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Keyed {
    key: u64,
    variable: u32,
}

impl Keyed {
    fn new(major: u32, minor: u32, variable: u32) -> Self {
        Self { key: u64::from(major) << 32 | u64::from(minor), variable }
    }
}

type KeyedList = SmallVec<[Keyed; 16]>;

/// Appends `variables` to `lists` in the order of their keys, each once.
fn append_sorted(lists: &mut Vec<u32>, variables: &mut [Keyed]) -> Span {
    let start = lists.len();
    variables.sort_unstable();
    lists.extend(variables.chunk_by(PartialEq::eq).map(|same| same[0].variable));
    Span::new(start, lists.len())
}

impl Flow<'_> {
    /// Completes row `entry` of the entry points, whose function is `root`.
    pub(super) fn describe_entry_point(&mut self, entry: usize, root: u32) -> Result {
        let summary = self.summaries[root as usize];
        let links = summary.links.of(&self.links);
        // `Holds` sorts after `Samples`, so the last link tells whether there is any.
        let has_only_samples = links.last().is_none_or(|last| last.relation == Relation::Samples);
        // Nearly always, every callee was folded in, and the summary is the whole answer.
        if summary.callees.len() == 0 && has_only_samples && self.tables.initializers.is_empty() {
            self.budget.spend(summary.uses.len() + links.len())?;
            store(self.tables, entry, summary.uses.of(&self.uses), links)?;
        } else {
            let (uses, samples) = self.gather(entry as u32 + 1, root)?;
            store(self.tables, entry, &uses, &samples)?;
        }
        self.tables.entry_points[entry].groups = summary.groups;
        self.list_interface(entry)
    }

    /// The uses and sampler pairs of all that `root` reaches. `visit` marks the summaries that were
    /// seen, so it must differ from call to call, and not be 0.
    fn gather(&mut self, visit: u32, root: u32) -> Result<(Uses, Vec<Link>)> {
        let mut uses = Uses::new();
        let mut links = Vec::new();
        let mut open = vec![root];
        while let Some(function) = open.pop() {
            let summary = &mut self.summaries[function as usize];
            if summary.visited_by == visit {
                continue;
            }
            summary.visited_by = visit;
            self.budget.spend(summary.uses.len() + summary.links.len() + summary.callees.len())?;
            uses.extend_from_slice(summary.uses.of(&self.uses));
            links.extend_from_slice(summary.links.of(&self.links));
            open.extend_from_slice(summary.callees.of(&self.callees));
        }
        if !self.tables.initializers.is_empty() {
            self.follow_initializers(&mut uses, &mut links)?;
        }
        merge_uses(&mut uses, 0);
        links.sort_unstable();
        links.dedup();

        // One function can store what another loads, so only now is it known what a variable holds.
        let samples = links.partition_point(|link| link.relation == Relation::Samples);
        let holds = links.split_off(samples);
        if !holds.is_empty() {
            self.pass_to_held(&mut uses, &holds)?;
            links = self.pair_held(&links, &holds)?;
        }
        Ok((uses, links))
    }

    /// Adds what the used variables start out pointing at, as if it had been stored in them.
    #[cold]
    fn follow_initializers(&mut self, uses: &mut Uses, links: &mut Vec<Link>) -> Result {
        // The list grows as it is read. That ends, as an initializer is declared before its holder.
        let mut next = 0;
        while let Some(&PlaceUse { place: holder, .. }) = uses.get(next) {
            next += 1;
            self.budget.spend(1)?;
            let Root::Variable(variable) = holder.root else { continue };
            for initializer in rows_with(&self.tables.initializers, variable, |row| row.holder) {
                let held = Place::whole(Root::Variable(initializer.held));
                uses.push(PlaceUse { place: held, access: Access::empty() });
                links.push(Link::new(Relation::Holds, holder, held));
            }
        }
        Ok(())
    }

    /// What was done through a private variable was done to whatever may have been stored in it.
    #[cold]
    fn pass_to_held(&mut self, uses: &mut Uses, holds: &[Link]) -> Result {
        // What is held may hold something in turn, so this repeats until nothing changes.
        let mut has_changed = true;
        while has_changed {
            has_changed = false;
            for &Link { first: holder, second: held, .. } in holds {
                let rows = rows_with(uses, holder.root, |row| row.place.root);
                self.budget.spend(rows.len() + 1)?;
                let access: Access = rows.iter().map(|row| row.access).collect();
                if let Ok(row) = uses.binary_search_by_key(&held, |row| row.place) {
                    has_changed |= !uses[row].access.contains(access);
                    uses[row].access |= access;
                }
            }
        }
        Ok(())
    }

    /// `samples`, and the same for whatever may have been stored in their samplers and images.
    #[cold]
    fn pair_held(&mut self, samples: &[Link], holds: &[Link]) -> Result<Vec<Link>> {
        let stores_to = |holder: Place| rows_with(holds, holder.root, |link| link.first.root);
        let mut found = BTreeSet::new();
        let mut open = samples.to_vec();
        while let Some(link) = open.pop() {
            if !found.insert(link) {
                continue;
            }
            let Link { first: sampler, second: image, .. } = link;
            let before = open.len();
            for &Link { second: held, .. } in stores_to(sampler) {
                open.push(Link::new(Relation::Samples, held, image));
            }
            for &Link { second: held, .. } in stores_to(image) {
                open.push(Link::new(Relation::Samples, sampler, held));
            }
            self.budget.spend(open.len() - before)?;
        }
        Ok(found.into_iter().collect())
    }

    /// Lists an entry point's inputs and outputs in the order in which they are reported.
    fn list_interface(&mut self, entry: usize) -> Result {
        let tables = &mut *self.tables;
        let mut inputs = KeyedList::new();
        let mut outputs = KeyedList::new();
        for &index in tables.entry_points[entry].listed.of(&tables.lists) {
            // The index is `NONE` if an unknown instruction declared the variable.
            let Some(variable) = tables.variables.get(index as usize) else { continue };
            let list = match variable.class {
                StorageClass::INPUT => &mut inputs,
                StorageClass::OUTPUT => &mut outputs,
                _ => continue,
            };
            let ty = tables.ty(tables.innermost(variable.ty));
            if variable.built_in().is_some() || ty.flags.contains(Flags::BUILT_IN_BLOCK) {
                continue;
            }
            let members = ty.shape.members().of(&tables.members);
            self.budget.spend(members.len())?;
            let first = interface::first_position(variable, members);
            // Dual-source outputs share a location and a component, and differ only in `Index`.
            let dual_source = variable.notes.get(Number::INDEX).unwrap_or(0);
            let within_location = (first.component << 1) | (dual_source & 1);
            list.push(Keyed::new(first.location, within_location, index));
        }
        let row = &mut tables.entry_points[entry];
        row.inputs = append_sorted(&mut tables.lists, &mut inputs);
        row.outputs = append_sorted(&mut tables.lists, &mut outputs);
        Ok(())
    }
}

/// Records all that an entry point does, given in ascending order, and lists its bindings.
fn store(tables: &mut Tables, entry: usize, uses: &[PlaceUse], samples: &[Link]) -> Result {
    let first_use = tables.uses.len();
    let first_pair = tables.pairs.len();
    let mut bindings = KeyedList::new();
    // Most modules have one entry point, for which this is all the room that is needed.
    if entry == 0 {
        tables.uses = Vec::with_capacity(uses.len());
    }
    for &PlaceUse { place, mut access } in uses {
        let Some(target) = place.target() else { continue };
        let variable = tables.variable(target.variable);
        if let Some(kind) = variable.kind {
            let Some(binding) = variable.notes.get(Number::BINDING) else {
                let name = label(tables.name(variable.notes.name), variable.id);
                let offset = tables.entry_points[entry].offset as usize;
                return Err(ParseError::at(offset, Kind::NoBinding(name)));
            };
            let set = variable.notes.get(Number::SET).unwrap_or(0);
            bindings.push(Keyed::new(set, binding, target.variable));
            access = kind.settle(access, tables.ty(tables.innermost(variable.ty)));
        }
        tables.uses.push(Use { target, access });
    }
    for link in samples {
        if let Some(sampler) = resource_target(tables, link.first)
            && let Some(image) = resource_target(tables, link.second)
        {
            tables.pairs.push(SamplerPair { sampler, image });
        }
    }
    let row = &mut tables.entry_points[entry];
    row.uses = Span::new(first_use, tables.uses.len());
    row.pairs = Span::new(first_pair, tables.pairs.len());
    row.bindings = append_sorted(&mut tables.lists, &mut bindings);
    Ok(())
}

/// `place` as a target, if a descriptor backs it. A handle may also be in a private variable.
fn resource_target(tables: &Tables, place: Place) -> Option<Target> {
    let target = place.target()?;
    if tables.variable(target.variable).is_resource() { Some(target) } else { None }
}

//! Combines the summaries of an entry point's functions into its description.

use std::collections::BTreeSet;

use smallvec::SmallVec;

use super::Result;
use super::flow::{Flow, Link, Place, Relation, Root, merge_uses};
use crate::tables::{Flags, Number, Span, Tables, Target, Use};
use crate::text::label;
use crate::{Access, ParseError, ParseErrorKind as Kind, StorageClass, interface};

type Uses = SmallVec<[(Place, Access); 32]>;

fn target(place: Place) -> Option<Target> {
    match place.root {
        Root::Variable(variable) => Some(Target { variable, part: place.part }),
        _ => None,
    }
}

/// Variables, each behind the two numbers that decide its place in a list.
type Ordered = SmallVec<[(u64, u32); 16]>;

fn key(major: u32, minor: u32) -> u64 {
    u64::from(major) << 32 | u64::from(minor)
}

fn append(lists: &mut Vec<u32>, variables: &mut [(u64, u32)]) -> Span {
    let start = lists.len();
    variables.sort_unstable();
    lists.extend(variables.chunk_by(PartialEq::eq).map(|same| same[0].1));
    Span::new(start, lists.len())
}

impl Flow<'_> {
    /// Completes row `entry` of the entry points, whose function is `root`.
    pub(super) fn describe_entry_point(&mut self, entry: usize, root: u32) -> Result {
        let summary = self.summary(root);
        let links = summary.links.of(&self.links);
        // Nearly always, every callee was folded in.
        if summary.callees.len() == 0 && links.last().is_none_or(|last| last.0 == Relation::Samples)
        {
            self.budget.spend(summary.uses.len() + links.len())?;
            store(self.tables, entry, summary.uses.of(&self.uses), links)?;
        } else {
            let (uses, samples) = self.gather(entry as u32 + 1, root)?;
            store(self.tables, entry, &uses, &samples)?;
        }
        self.list_interface(entry)
    }

    /// The uses and sampler pairs of all that `root` reaches. `visit` is new to every summary.
    fn gather(&mut self, visit: u32, root: u32) -> Result<(Uses, Vec<Link>)> {
        let (mut uses, mut links, mut open) = (Uses::new(), Vec::new(), vec![root]);
        while let Some(function) = open.pop() {
            let summary = &mut self.summaries[function as usize];
            if std::mem::replace(&mut summary.visited_by, visit) != visit {
                self.budget
                    .spend(summary.uses.len() + summary.links.len() + summary.callees.len())?;
                uses.extend_from_slice(summary.uses.of(&self.uses));
                links.extend_from_slice(summary.links.of(&self.links));
                open.extend_from_slice(summary.callees.of(&self.callees));
            }
        }
        merge_uses(&mut uses, 0);
        links.sort_unstable();
        links.dedup();
        let holds = links.split_off(links.partition_point(|link| link.0 == Relation::Samples));
        if !holds.is_empty() {
            self.pass_to_held(&mut uses, &holds)?;
            links = self.pair_held(&links, &holds)?;
        }
        Ok((uses, links))
    }

    /// What was done through a private variable was done to whatever may have been stored in it.
    #[cold]
    fn pass_to_held(&mut self, uses: &mut Uses, holds: &[Link]) -> Result {
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &Link(_, holder, held) in holds {
                let start = uses.partition_point(|row| row.0.root < holder.root);
                let rows = &uses[start..uses.partition_point(|row| row.0.root <= holder.root)];
                self.budget.spend(rows.len() + 1)?;
                let access = rows.iter().fold(Access::empty(), |all, row| all | row.1);
                if let Ok(row) = uses.binary_search_by_key(&held, |row| row.0) {
                    has_changed |= !uses[row].1.contains(access);
                    uses[row].1 |= access;
                }
            }
        }
        Ok(())
    }

    /// `samples`, and the same for whatever may have been stored in their samplers and images.
    #[cold]
    fn pair_held(&mut self, samples: &[Link], holds: &[Link]) -> Result<Vec<Link>> {
        let held_in = |holder: Place| {
            let rest = &holds[holds.partition_point(|link| link.1.root < holder.root)..];
            rest.iter().take_while(move |link| link.1.root == holder.root).map(|link| link.2)
        };
        let (mut found, mut open) = (BTreeSet::new(), samples.to_vec());
        while let Some(link @ Link(relation, sampler, image)) = open.pop() {
            if found.insert(link) {
                let before = open.len();
                open.extend(held_in(sampler).map(|sampler| Link(relation, sampler, image)));
                open.extend(held_in(image).map(|image| Link(relation, sampler, image)));
                self.budget.spend(open.len() - before)?;
            }
        }
        Ok(found.into_iter().collect())
    }

    /// Lists an entry point's inputs and outputs in the order in which they are reported.
    fn list_interface(&mut self, entry: usize) -> Result {
        let tables = &mut *self.tables;
        let (mut inputs, mut outputs) = (Ordered::new(), Ordered::new());
        for &index in tables.entry_points[entry].listed.of(&tables.lists) {
            let Some(variable) = tables.variables.get(index as usize) else { continue };
            let list = match variable.class {
                StorageClass::INPUT => &mut inputs,
                StorageClass::OUTPUT => &mut outputs,
                _ => continue,
            };
            let ty = tables.ty(tables.innermost(variable.ty));
            if variable.built_in().is_none() && !ty.flags.contains(Flags::BUILT_IN_BLOCK) {
                let members = ty.shape.members().of(&tables.members);
                self.budget.spend(members.len())?;
                let (location, component) = interface::first_slot(variable, members);
                let dual_source = variable.notes.get(Number::INDEX).unwrap_or(0);
                list.push((key(location, component << 1 | dual_source & 1), index));
            }
        }
        let row = &mut tables.entry_points[entry];
        row.inputs = append(&mut tables.lists, &mut inputs);
        row.outputs = append(&mut tables.lists, &mut outputs);
        Ok(())
    }
}

/// Records all that an entry point does, given in ascending order, and lists its bindings.
fn store(tables: &mut Tables, entry: usize, uses: &[(Place, Access)], samples: &[Link]) -> Result {
    let (first_use, first_pair) = (tables.uses.len(), tables.pairs.len());
    let mut bindings = Ordered::new();
    if entry == 0 {
        tables.uses = Vec::with_capacity(uses.len());
    }
    for &(place, mut access) in uses {
        let Some(target) = target(place) else { continue };
        let variable = tables.variable(target.variable);
        if let Some(kind) = variable.kind {
            let Some(binding) = variable.notes.get(Number::BINDING) else {
                let name = label(tables.name(variable.notes.name), variable.id);
                let offset = tables.entry_points[entry].offset as usize;
                return Err(ParseError::at(offset, Kind::NoBinding(name)));
            };
            let set = variable.notes.get(Number::SET).unwrap_or(0);
            bindings.push((key(set, binding), target.variable));
            access = kind.settle(access, tables.ty(tables.innermost(variable.ty)));
        }
        tables.uses.push(Use { target, access });
    }
    for &Link(_, sampler, image) in samples {
        let is_resource = |target: &Target| tables.variable(target.variable).is_resource();
        let pair = target(sampler).filter(is_resource).zip(target(image).filter(is_resource));
        tables.pairs.extend(pair);
    }
    let row = &mut tables.entry_points[entry];
    row.uses = Span::new(first_use, tables.uses.len());
    row.pairs = Span::new(first_pair, tables.pairs.len());
    row.bindings = append(&mut tables.lists, &mut bindings);
    Ok(())
}

//! What a function does, in a form that its callers can apply without looking inside it.

use smallvec::SmallVec;

use super::Result;
use super::flow::Flow;
use super::outline::named_functions;
use super::place::{Link, Place, PlaceUse, Relation, Root, merge_uses};
use crate::Access;
use crate::binary::{Instruction, id_positions};
use crate::operations::InstructionGroups;
use crate::tables::Span;

/// A callee with at most this many uses is folded into its caller, so that many entry points over
/// one large call tree do not each walk it.
const FOLDED_USES: usize = 32;

/// Rows of the tables in [`Flow`]. The open ones involve parameters or the return value.
#[derive(Clone, Copy, Default)]
pub(super) struct Summary {
    pub(super) uses: Span,
    pub(super) open_uses: Span,
    pub(super) links: Span,
    pub(super) open_links: Span,
    /// The callees that were not folded in.
    pub(super) callees: Span,
    /// Those of its whole call tree.
    pub(super) groups: InstructionGroups,
    /// Whether the function has been summarized.
    is_done: bool,
    /// The last entry point that reached the function, counted from 1.
    pub(super) visited_by: u32,
}

impl Flow<'_> {
    /// Summarizes a function whose callees are all summarized.
    pub(super) fn summarize(&mut self, function: u32, body: &[u32]) -> Result {
        let first_link = self.links.len();
        let first_callee = self.callees.len();
        self.first_use = self.uses.len();
        self.parameters = 0;
        self.groups = InstructionGroups::default();
        self.body(body)?;

        // Joins are local to the function, so none may be left in its summary.
        let has_sources = !self.sources.is_empty() || !self.later_sources.is_empty();
        if has_sources || self.links.len() > first_link {
            self.resolve_joins(first_link)?;
        }
        if self.callees.len() > first_callee {
            self.fold_callees(first_callee);
        }

        let mut summary = Summary {
            callees: Span::new(first_callee, self.callees.len()),
            groups: self.groups,
            is_done: true,
            ..Summary::default()
        };
        // Merging sorts the uses of globals ahead of those of parameters.
        merge_uses(&mut self.uses, self.first_use);
        let globals = self.uses[self.first_use..].partition_point(|row| row.place.is_global());
        let first_open = self.first_use + globals;
        summary.uses = Span::new(self.first_use, first_open);
        summary.open_uses = Span::new(first_open, self.uses.len());

        if self.links.len() > first_link {
            let mut links = self.links.split_off(first_link);
            links.sort_unstable_by_key(|link| (!link.is_closed(), *link));
            links.dedup();
            let first_open = first_link + links.partition_point(Link::is_closed);
            self.links.append(&mut links);
            summary.links = Span::new(first_link, first_open);
            summary.open_links = Span::new(first_open, self.links.len());
        }
        self.summaries[function as usize] = summary;
        Ok(())
    }

    /// Takes over the uses and links of the small callees from row `first` on, and unlists them.
    fn fold_callees(&mut self, first: usize) {
        let mut callees: SmallVec<[u32; 16]> = self.callees.drain(first..).collect();
        callees.sort_unstable();
        callees.dedup();
        for callee in callees {
            let Summary { uses, links, callees, .. } = self.summaries[callee as usize];
            if callees.len() > 0 || uses.len() + links.len() > FOLDED_USES {
                self.callees.push(callee);
                continue;
            }
            for row in uses.range() {
                let PlaceUse { place, access } = self.uses[row];
                self.record(place, access);
            }
            self.links.extend_from_within(links.range());
        }
    }

    /// Applies the callee's summary to the arguments of a call.
    pub(super) fn call(&mut self, inst: Instruction) -> Result {
        let (&[_, result, callee], arguments) = inst.split()?;
        let callee = super::function(self.ids, callee, inst.offset() as u32)?;
        let summary = self.summaries[callee as usize];
        // What it does to globals is the same at every call, and is added once, later.
        self.callees.push(callee);
        self.groups.insert_all(summary.groups);
        self.budget.spend(summary.open_uses.len() + summary.open_links.len())?;
        // Passing a variable counts as using it, even if the callee ignores it.
        for &argument in arguments {
            self.touch(argument, Access::empty());
        }

        for row in summary.open_uses.range() {
            let PlaceUse { place, access } = self.uses[row];
            if let Some(place) = self.substitute(place, arguments) {
                self.record(place, access);
            }
        }
        // The callee may return any of several places, so the result is a join of them.
        let mut returned = None;
        for row in summary.open_links.range() {
            let link = self.links[row];
            let Some(first) = self.substitute(link.first, arguments) else { continue };
            if link.relation == Relation::Returns {
                let join = match returned {
                    Some(join) => join,
                    None => self.new_join(result, inst)?,
                };
                returned = Some(join);
                self.feed(join, first);
            } else if let Some(second) = self.substitute(link.second, arguments) {
                self.link(Link::new(link.relation, first, second));
            }
        }
        Ok(())
    }

    /// Counts each function among the operands of an extension's instruction as called. What it
    /// does to any parameter may be done to any of the other operands.
    #[cold]
    pub(super) fn call_operands(&mut self, inst: Instruction) -> Result {
        let mut access = Access::empty();
        for callee in named_functions(inst, self.ids) {
            let summary = self.summaries[callee as usize];
            // In an unknown instruction, a literal can look like the id of a caller.
            if !summary.is_done {
                continue;
            }
            self.callees.push(callee);
            self.groups.insert_all(summary.groups);
            self.budget.spend(summary.open_uses.len())?;
            for row in summary.open_uses.of(&self.uses) {
                access |= row.access;
            }
        }
        if !access.is_empty() {
            for position in id_positions(&inst, 2) {
                self.touch(inst.operands()[position], access);
            }
        }
        Ok(())
    }

    /// A callee's `place` as its caller sees it. `None` if the argument refers to no variable.
    #[inline]
    fn substitute(&self, place: Place, arguments: &[u32]) -> Option<Place> {
        let Root::Parameter(index) = place.root else { return Some(place) };
        let argument = self.origin(*arguments.get(index as usize)?)?;
        // If the caller passes a whole array, it is the callee that picks the part.
        let part = if argument.part_level > 0 { place.part } else { argument.place.part };
        Some(Place { root: argument.place.root, part })
    }
}

//! The state of tracing, and recording what is done to each place.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::Result;
use super::joins::{Join, LaterSource, Source};
use super::place::{Link, Origin, Place, PlaceUse, Relation, Root, Uses};
use super::summary::Summary;
use crate::Access;
use crate::binary::{Grammar, Instruction};
use crate::limits::Budget;
use crate::operations::{InstructionGroups, ValueTypes};
use crate::parse::ids::{Ids, Meaning};
use crate::tables::{HeapView, NONE, Part, Tables};

/// How references to variables move through the functions of a module.
pub(super) struct Flow<'a> {
    pub(super) words: &'a [u32],
    pub(super) grammar: &'static Grammar,
    pub(super) ids: &'a mut Ids,
    pub(super) tables: &'a mut Tables,
    pub(super) budget: Budget,
    pub(super) summaries: SmallVec<[Summary; 8]>,
    pub(super) uses: Uses,
    pub(super) links: Vec<Link>,
    pub(super) callees: SmallVec<[u32; 8]>,
    pub(super) origins: SmallVec<[Origin; 24]>,
    /// For each variable, the row of `uses` that last recorded it whole.
    latest_use: SmallVec<[u32; 32]>,
    /// Where the current function's rows of `uses` start.
    pub(super) first_use: usize,
    /// How many parameters the current function has declared so far.
    pub(super) parameters: u32,
    pub(super) joins: SmallVec<[Join; 8]>,
    /// The sources of the current function's joins.
    pub(super) sources: SmallVec<[Source; 8]>,
    pub(super) later_sources: Vec<LaterSource>,
    /// Numbers the searches through joins, so that their marks never need clearing.
    pub(super) searches: u32,
    /// Those of the current function and its callees.
    pub(super) groups: InstructionGroups,
    /// The row of each of the tables' `heap_views`.
    pub(super) heap_views: BTreeMap<HeapView, u32>,
    /// Found when the first instruction needs them.
    pub(super) value_types: Option<ValueTypes>,
}

impl<'a> Flow<'a> {
    #[inline(always)]
    pub(super) fn new(
        words: &'a [u32],
        ids: &'a mut Ids,
        tables: &'a mut Tables,
        functions: usize,
    ) -> Self {
        Self {
            words,
            grammar: Grammar::get(),
            ids,
            budget: Budget::for_words(words.len()),
            summaries: smallvec::smallvec![Summary::default(); functions],
            uses: SmallVec::new(),
            links: Vec::new(),
            callees: SmallVec::new(),
            origins: SmallVec::new(),
            latest_use: smallvec::smallvec![NONE; tables.variables.len()],
            first_use: 0,
            parameters: 0,
            joins: SmallVec::new(),
            sources: SmallVec::new(),
            later_sources: Vec::new(),
            searches: 0,
            groups: InstructionGroups::default(),
            heap_views: BTreeMap::new(),
            value_types: None,
            tables,
        }
    }

    #[inline]
    pub(super) fn origin(&self, id: u32) -> Option<Origin> {
        match self.ids.meaning(id) {
            Meaning::Variable(variable) => Some(Origin {
                place: Place::whole(Root::Variable(variable)),
                part_level: self.tables.ty(self.tables.variable(variable).ty).part_level,
                is_descriptor: false,
            }),
            Meaning::Origin(index) => Some(self.origins[index as usize]),
            _ => None,
        }
    }

    #[inline]
    pub(super) fn define(&mut self, id: u32, origin: Origin, inst: Instruction) -> Result {
        let index = self.origins.len() as u32;
        self.origins.push(origin);
        self.ids.define(id, Meaning::Origin(index), inst)?;
        Ok(())
    }

    /// Records an access through `id`, if that refers to a variable.
    #[inline(always)]
    pub(super) fn touch(&mut self, id: u32, access: Access) {
        match self.ids.meaning(id) {
            Meaning::Variable(variable) => self.record_whole(variable, access),
            Meaning::Origin(index) => self.record(self.origins[index as usize].place, access),
            _ => {}
        }
    }

    #[inline(always)]
    fn record_whole(&mut self, variable: u32, access: Access) {
        let latest = &mut self.latest_use[variable as usize];
        let place = Place::whole(Root::Variable(variable));
        // A repeated access only adds to the variable's row. That row must be this function's, and
        // merging an earlier function's rows may have given it to another place.
        if let Some(row) = self.uses.get_mut(*latest as usize)
            && *latest as usize >= self.first_use
            && row.place == place
        {
            row.access |= access;
        } else {
            *latest = self.uses.len() as u32;
            self.uses.push(PlaceUse { place, access });
        }
    }

    pub(super) fn record(&mut self, place: Place, access: Access) {
        match (place.root, place.part) {
            (Root::Join(join), _) => self.joins[join as usize].access |= access,
            (Root::Variable(variable), Part::Whole) => self.record_whole(variable, access),
            _ => self.uses.push(PlaceUse { place, access }),
        }
    }

    pub(super) fn link(&mut self, link: Link) {
        if link.relation == Relation::Holds
            && let Root::Join(join) = link.first.root
        {
            // A local variable is a join, and what is stored in it is one more of its sources.
            self.feed(join, link.second);
        } else {
            self.links.push(link);
        }
    }
}

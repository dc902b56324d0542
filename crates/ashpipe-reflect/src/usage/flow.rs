//! How references to variables move through one function, and the summary that results.

use smallvec::SmallVec;

use super::Result;
use crate::Access;
use crate::binary::{Grammar, Instruction};
use crate::limits::Budget;
use crate::parse::ids::{Ids, Meaning};
use crate::tables::{Part, Span, Tables};

/// A callee with at most this many uses is folded into its caller, so that many entry points over
/// one large call tree do not each walk it.
const FOLDED_USES: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Root {
    Variable(u32),
    Parameter(u32),
    /// A value with several sources: a select, a phi, a local variable or a sampled image.
    Join(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    pub(super) root: Root,
    pub(super) part: Part,
}

impl Place {
    pub(super) fn whole(root: Root) -> Self {
        Self { root, part: Part::Whole }
    }

    pub(super) fn is_global(self) -> bool {
        matches!(self.root, Root::Variable(_))
    }
}

/// What a value refers to.
#[derive(Clone, Copy, Debug)]
pub(super) struct Origin {
    pub(super) place: Place,
    /// Which of the next access-chain indices picks the part, counted from 1; 0 if none will.
    pub(super) part_level: u8,
    /// The value points at exactly one descriptor, so pointer arithmetic leads to another.
    pub(super) is_descriptor: bool,
}

impl Origin {
    pub(super) fn settled(place: Place) -> Self {
        Self { place, part_level: 0, is_descriptor: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Relation {
    /// The first place is a sampler used on the second.
    Samples,
    /// The first place is a variable in which a reference to the second is stored.
    Holds,
    /// The function returns the place.
    Returns,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Link(pub(super) Relation, pub(super) Place, pub(super) Place);

impl Link {
    /// Whether the link means the same whoever the caller is.
    fn is_closed(&self) -> bool {
        self.0 != Relation::Returns && self.1.is_global() && self.2.is_global()
    }
}

/// Rows of the tables in [`Flow`]. The open ones involve parameters or the return value.
#[derive(Clone, Copy, Default)]
pub(super) struct Summary {
    pub(super) uses: Span,
    pub(super) open_uses: Span,
    pub(super) links: Span,
    pub(super) open_links: Span,
    /// The callees that were not folded in.
    pub(super) callees: Span,
    /// The last entry point that reached the function, counted from 1.
    pub(super) visited_by: u32,
}

#[derive(Clone, Copy, Default)]
struct Join {
    access: Access,
    visited_by: u32,
}

pub(super) struct Flow<'a> {
    pub(super) words: &'a [u32],
    pub(super) grammar: &'static Grammar,
    pub(super) ids: &'a mut Ids,
    pub(super) tables: &'a mut Tables,
    pub(super) budget: Budget,
    pub(super) summaries: SmallVec<[Summary; 8]>,
    pub(super) uses: SmallVec<[(Place, Access); 32]>,
    pub(super) links: Vec<Link>,
    pub(super) callees: SmallVec<[u32; 8]>,
    pub(super) origins: SmallVec<[Origin; 24]>,
    /// For each variable, the row of `uses` that last recorded it whole.
    latest_use: SmallVec<[u32; 32]>,
    /// Where the current function's rows of `uses` start.
    first_use: usize,
    pub(super) parameters: u32,
    joins: SmallVec<[Join; 8]>,
    /// The sources of the current function's joins.
    sources: SmallVec<[(u32, Place); 8]>,
    /// The same, by id: a phi may name a value that comes later.
    pub(super) later_sources: Vec<(u32, u32)>,
    searches: u32,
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
            latest_use: smallvec::smallvec![u32::MAX; tables.variables.len()],
            first_use: 0,
            parameters: 0,
            joins: SmallVec::new(),
            sources: SmallVec::new(),
            later_sources: Vec::new(),
            searches: 0,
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
        self.origins.push(origin);
        self.ids.define(id, Meaning::Origin(self.origins.len() as u32 - 1), inst).map(drop)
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
        // Merging an earlier function's rows may have given this one to another place.
        match self.uses.get_mut(*latest as usize) {
            Some(row) if *latest as usize >= self.first_use && row.0 == place => row.1 |= access,
            _ => {
                *latest = self.uses.len() as u32;
                self.uses.push((place, access));
            }
        }
    }

    pub(super) fn record(&mut self, place: Place, access: Access) {
        match (place.root, place.part) {
            (Root::Join(join), _) => self.joins[join as usize].access |= access,
            (Root::Variable(variable), Part::Whole) => self.record_whole(variable, access),
            _ => self.uses.push((place, access)),
        }
    }

    pub(super) fn new_join(&mut self, id: u32, inst: Instruction) -> Result<u32> {
        let join = self.joins.len() as u32;
        self.joins.push(Join::default());
        self.define(id, Origin::settled(Place::whole(Root::Join(join))), inst)?;
        Ok(join)
    }

    pub(super) fn feed(&mut self, join: u32, source: Place) {
        self.sources.push((join, source));
        self.record(source, Access::empty());
    }

    pub(super) fn link(&mut self, link: Link) {
        match link {
            Link(Relation::Holds, Place { root: Root::Join(join), .. }, held) => {
                self.feed(join, held)
            }
            _ => self.links.push(link),
        }
    }

    /// Applies the callee's summary to the arguments of a call.
    pub(super) fn call(&mut self, inst: Instruction) -> Result {
        let (&[_, result, callee], arguments) = inst.split()?;
        let callee = super::function(self.ids, callee, inst.offset() as u32)?;
        let summary = self.summary(callee);
        self.callees.push(callee);
        self.budget.spend(summary.open_uses.len() + summary.open_links.len())?;
        arguments.iter().for_each(|&argument| self.touch(argument, Access::empty()));

        let substitute = |flow: &Self, place: Place| match place.root {
            Root::Parameter(index) => {
                let argument = flow.origin(*arguments.get(index as usize)?)?;
                let part = if argument.part_level > 0 { place.part } else { argument.place.part };
                Some(Place { part, ..argument.place })
            }
            _ => Some(place),
        };
        for row in summary.open_uses.range() {
            let (place, access) = self.uses[row];
            if let Some(place) = substitute(self, place) {
                self.record(place, access);
            }
        }
        let mut returned = None;
        for row in summary.open_links.range() {
            let Link(relation, first, second) = self.links[row];
            match (relation, substitute(self, first), substitute(self, second)) {
                (Relation::Returns, Some(place), _) => {
                    let join = match returned {
                        Some(join) => join,
                        None => *returned.insert(self.new_join(result, inst)?),
                    };
                    self.feed(join, place);
                }
                (_, Some(first), Some(second)) => self.link(Link(relation, first, second)),
                _ => {}
            }
        }
        Ok(())
    }

    /// Summarizes a function whose callees are all summarized.
    pub(super) fn summarize(&mut self, function: u32, body: &[u32]) -> Result {
        let (first_link, first_callee) = (self.links.len(), self.callees.len());
        self.first_use = self.uses.len();
        self.parameters = 0;
        self.body(body)?;
        if !self.sources.is_empty()
            || !self.later_sources.is_empty()
            || self.links.len() > first_link
        {
            self.resolve_joins(first_link)?;
        }
        if self.callees.len() > first_callee {
            self.fold_callees(first_callee);
        }

        let mut summary =
            Summary { callees: Span::new(first_callee, self.callees.len()), ..Summary::default() };
        merge_uses(&mut self.uses, self.first_use);
        let open =
            self.first_use + self.uses[self.first_use..].partition_point(|row| row.0.is_global());
        summary.uses = Span::new(self.first_use, open);
        summary.open_uses = Span::new(open, self.uses.len());
        if self.links.len() > first_link {
            let mut links = self.links.split_off(first_link);
            links.sort_unstable_by_key(|link| (!link.is_closed(), *link));
            links.dedup();
            let open = first_link + links.partition_point(Link::is_closed);
            self.links.append(&mut links);
            summary.links = Span::new(first_link, open);
            summary.open_links = Span::new(open, self.links.len());
        }
        self.summaries[function as usize] = summary;
        Ok(())
    }

    fn fold_callees(&mut self, first: usize) {
        let mut callees: SmallVec<[u32; 16]> = self.callees.drain(first..).collect();
        callees.sort_unstable();
        callees.dedup();
        for callee in callees {
            let Summary { uses, links, callees, .. } = self.summary(callee);
            if callees.len() > 0 || uses.len() + links.len() > FOLDED_USES {
                self.callees.push(callee);
                continue;
            }
            for row in uses.range() {
                let (place, access) = self.uses[row];
                self.record(place, access);
            }
            self.links.extend_from_within(links.range());
        }
    }

    /// Passes what was done to each join on to its sources, and rewrites links without joins.
    fn resolve_joins(&mut self, first_link: usize) -> Result {
        while let Some((join, id)) = self.later_sources.pop() {
            if let Some(origin) = self.origin(id) {
                self.feed(join, origin.place);
            }
        }
        let mut sources = std::mem::take(&mut self.sources);
        sources.sort_unstable();
        sources.dedup();
        let sources_of = |join: u32| {
            let start = sources.partition_point(|source| source.0 < join);
            sources[start..]
                .iter()
                .take_while(move |source| source.0 == join)
                .map(|source| source.1)
        };

        let mut changed: SmallVec<[u32; 8]> = sources.iter().map(|source| source.0).collect();
        changed.dedup();
        while let Some(join) = changed.pop() {
            let access = self.joins[join as usize].access;
            for source in sources_of(join) {
                if let Root::Join(inner) = source.root
                    && !self.joins[inner as usize].access.contains(access)
                {
                    changed.push(inner);
                }
                self.record(source, access);
            }
        }

        let links: SmallVec<[Link; 4]> = self.links.drain(first_link..).collect();
        for Link(relation, first, second) in links {
            let firsts = self.leaves(first, sources_of)?;
            if relation == Relation::Returns {
                self.links.extend(firsts.iter().map(|&place| Link(relation, place, place)));
                continue;
            }
            let seconds = self.leaves(second, sources_of)?;
            self.budget.spend(firsts.len().saturating_mul(seconds.len()))?;
            for first in firsts {
                self.links.extend(seconds.iter().map(|&second| Link(relation, first, second)));
            }
        }
        Ok(())
    }

    /// The variables and parameters that `place` may be.
    fn leaves<I: Iterator<Item = Place>>(
        &mut self,
        place: Place,
        sources_of: impl Fn(u32) -> I,
    ) -> Result<SmallVec<[Place; 2]>> {
        self.searches += 1;
        let (mut leaves, mut open) =
            (SmallVec::new(), SmallVec::<[Place; 4]>::from_slice(&[place]));
        while let Some(place) = open.pop() {
            self.budget.spend(1)?;
            let Root::Join(join) = place.root else {
                leaves.push(place);
                continue;
            };
            if std::mem::replace(&mut self.joins[join as usize].visited_by, self.searches)
                != self.searches
            {
                open.extend(sources_of(join));
            }
        }
        Ok(leaves)
    }
}

/// Sorts the rows from `first` on, and leaves one for each place.
pub(super) fn merge_uses(uses: &mut SmallVec<[(Place, Access); 32]>, first: usize) {
    let rows = &mut uses[first..];
    rows.sort_unstable_by_key(|row| row.0);
    let mut kept = 0;
    for next in 0..rows.len() {
        let (place, access) = rows[next];
        if kept > 0 && rows[kept - 1].0 == place {
            rows[kept - 1].1 |= access;
        } else {
            rows[kept] = (place, access);
            kept += 1;
        }
    }
    uses.truncate(first + kept);
}

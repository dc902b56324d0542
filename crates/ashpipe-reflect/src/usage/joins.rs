//! Values that may be any of several places. What is done to such a join is collected while its
//! function is read, and passed on to its sources at the end.

use smallvec::SmallVec;

use super::Result;
use super::flow::Flow;
use super::place::{Link, Origin, Place, Relation, Root};
use crate::Access;
use crate::binary::Instruction;

#[derive(Clone, Copy, Default)]
pub(super) struct Join {
    pub(super) access: Access,
    /// The last search that reached it.
    visited_by: u32,
}

/// One of the places that a join may be.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Source {
    join: u32,
    place: Place,
}

/// A source that is known only by its id so far, as a phi may name a value that comes later.
pub(super) struct LaterSource {
    pub(super) join: u32,
    pub(super) id: u32,
}

impl Flow<'_> {
    /// Defines `id` as a join with no sources yet.
    pub(super) fn new_join(&mut self, id: u32, inst: Instruction) -> Result<u32> {
        let join = self.joins.len() as u32;
        self.joins.push(Join::default());
        self.define(id, Origin::settled(Place::whole(Root::Join(join))), inst)?;
        Ok(join)
    }

    /// Adds a source to a join.
    pub(super) fn feed(&mut self, join: u32, place: Place) {
        self.sources.push(Source { join, place });
        // The source counts as used even if nothing is done to the join.
        self.record(place, Access::empty());
    }

    /// Passes what was done to each join on to its sources, and rewrites links without joins.
    pub(super) fn resolve_joins(&mut self, first_link: usize) -> Result {
        // The whole function has been read, so every id in it is defined by now.
        while let Some(LaterSource { join, id }) = self.later_sources.pop() {
            if let Some(origin) = self.origin(id) {
                self.feed(join, origin.place);
            }
        }
        let mut sources = std::mem::take(&mut self.sources);
        sources.sort_unstable();
        sources.dedup();
        self.pass_to_sources(&sources);
        self.expand_links(first_link, &sources)
    }

    #[inline]
    fn pass_to_sources(&mut self, sources: &[Source]) {
        let mut changed: SmallVec<[u32; 8]> = sources.iter().map(|source| source.join).collect();
        changed.dedup();
        // Joins can feed each other in a cycle. This ends because an access only ever gains flags.
        while let Some(join) = changed.pop() {
            let access = self.joins[join as usize].access;
            for source in sources_of(sources, join) {
                if let Root::Join(inner) = source.root
                    && !self.joins[inner as usize].access.contains(access)
                {
                    changed.push(inner);
                }
                self.record(source, access);
            }
        }
    }

    /// Replaces each link from `first_link` on by one for each pair of places that it may be.
    #[inline]
    fn expand_links(&mut self, first_link: usize, sources: &[Source]) -> Result {
        let links: SmallVec<[Link; 4]> = self.links.drain(first_link..).collect();
        for Link { relation, first, second } in links {
            let firsts = self.leaves(first, sources)?;
            if relation == Relation::Returns {
                self.links.extend(firsts.iter().map(|&place| Link::returns(place)));
                continue;
            }
            let seconds = self.leaves(second, sources)?;
            // The number of pairs is quadratic, so it is paid for before any is made.
            self.budget.spend(firsts.len().saturating_mul(seconds.len()))?;
            for first in firsts {
                self.links.extend(seconds.iter().map(|&second| Link::new(relation, first, second)));
            }
        }
        Ok(())
    }

    /// The variables and parameters that `place` may be.
    fn leaves(&mut self, place: Place, sources: &[Source]) -> Result<SmallVec<[Place; 2]>> {
        self.searches += 1;
        let mut leaves = SmallVec::new();
        let mut open = SmallVec::<[Place; 4]>::from_slice(&[place]);
        while let Some(place) = open.pop() {
            self.budget.spend(1)?;
            let Root::Join(join) = place.root else {
                leaves.push(place);
                continue;
            };
            let visited_by = &mut self.joins[join as usize].visited_by;
            if *visited_by != self.searches {
                *visited_by = self.searches;
                open.extend(sources_of(sources, join));
            }
        }
        Ok(leaves)
    }
}

/// The places that feed `join`. `sources` must be sorted.
#[inline]
fn sources_of(sources: &[Source], join: u32) -> impl Iterator<Item = Place> {
    let start = sources.partition_point(|source| source.join < join);
    let own = sources[start..].iter().take_while(move |source| source.join == join);
    own.map(|source| source.place)
}

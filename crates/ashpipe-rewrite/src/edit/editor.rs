//! Gathers edits against unchanging words, and applies them in one sweep.

use std::collections::{BTreeMap, HashMap};

use ashpipe_reflect::binary::{HEADER_WORDS, Instruction};
use ashpipe_reflect::limits::{MAX_ID_BOUND, MAX_MODULE_BYTES};
use rspirv::spirv::Op;

use super::declarations::{self, Key};
use super::{Code, Decode, Section, Source};
use crate::{Change, Reason, Rewritten};

/// Where the header holds the id bound.
const BOUND_WORD: usize = 3;

/// Orders the edits at one offset, where a section may end and an instruction start.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    EndOf(Section),
    Before,
    Instead { until: usize },
}

pub(crate) struct Editor<'s> {
    pub(crate) source: &'s Source<'s>,
    /// The types and constants that can be used again, old and new.
    pub(super) declared: HashMap<Key, u32>,
    section_ends: [usize; Section::COUNT],
    /// By word offset, so in the order in which they are applied.
    edits: BTreeMap<(usize, Place), Code>,
    bound: u32,
    changes: Vec<Change>,
}

impl<'s> Editor<'s> {
    pub(crate) fn new(source: &'s Source<'s>) -> Self {
        let mut section_ends = [HEADER_WORDS; Section::COUNT];
        // A last `OpLine` belongs to the function after it.
        for inst in source.preamble().iter().filter(|inst| !inst.is(Op::Line)) {
            let section = match inst.op() {
                Some(op) => Section::of(op),
                // Reflection, too, takes an unknown instruction for a new kind of declaration.
                None => Section::Globals,
            };
            // The later sections end here too, until an instruction of theirs turns up.
            section_ends[section as usize..].fill(inst.end());
        }
        section_ends[Section::Functions as usize] = source.words.len();
        Self {
            source,
            declared: declarations::reusable(source),
            section_ends,
            edits: BTreeMap::new(),
            bound: source.words[BOUND_WORD],
            changes: Vec::new(),
        }
    }

    pub(crate) fn new_id(&mut self) -> u32 {
        let id = self.bound;
        self.bound += 1;
        id
    }

    pub(crate) fn new_ids<const N: usize>(&mut self) -> [u32; N] {
        std::array::from_fn(|_| self.new_id())
    }

    pub(crate) fn append(&mut self, section: Section) -> &mut Code {
        self.edits.entry((self.section_ends[section as usize], Place::EndOf(section))).or_default()
    }

    pub(crate) fn before(&mut self, inst: &Instruction) -> &mut Code {
        self.edits.entry((inst.offset(), Place::Before)).or_default()
    }

    pub(crate) fn after(&mut self, inst: &Instruction) -> &mut Code {
        self.edits.entry((inst.end(), Place::Before)).or_default()
    }

    /// Takes `inst` out, and returns what goes in its place.
    pub(crate) fn replace(&mut self, inst: &Instruction) -> &mut Code {
        self.edits.entry((inst.offset(), Place::Instead { until: inst.end() })).or_default()
    }

    pub(crate) fn remove(&mut self, inst: &Instruction) {
        self.replace(inst);
    }

    pub(crate) fn report(&mut self, change: Change) {
        self.changes.push(change);
    }

    /// The edited module, or `None` if no change was reported.
    pub(crate) fn finish(self) -> Result<Option<Rewritten<'static>>, Reason> {
        if self.changes.is_empty() {
            return Ok(None);
        }
        if self.bound > MAX_ID_BOUND {
            return Err(Reason::Limit("the number of ids"));
        }
        let old = self.source.words;
        let mut added = 0;
        for code in self.edits.values() {
            added += code.words()?.len();
        }
        let mut words = Vec::with_capacity(old.len() + added);
        // Where the old words that are still to be copied start.
        let mut kept_from = 0;
        for (&(offset, place), code) in &self.edits {
            words.extend_from_slice(&old[kept_from..offset]);
            words.extend_from_slice(code.words()?);
            kept_from = if let Place::Instead { until } = place { until } else { offset };
        }
        words.extend_from_slice(&old[kept_from..]);
        words[BOUND_WORD] = self.bound;
        // The result has to be one that reflection accepts.
        if size_of_val(&words[..]) > MAX_MODULE_BYTES {
            return Err(Reason::Limit("the size of a module"));
        }
        Ok(Some(Rewritten { words: words.into(), changes: self.changes }))
    }
}

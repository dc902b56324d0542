//! The table from an id to what it stands for.

use std::collections::HashMap;

use crate::binary::Instruction;
use crate::{ParseError, ParseErrorKind as Kind};

/// What an id was defined as, with its row in the table for that kind of thing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Meaning {
    /// Not defined yet. Holds the id's latest annotation, counted from 1.
    Undefined(u32),
    /// A type whose values refer to no variable.
    Data(u32),
    /// A type that is or holds a handle or a logical pointer.
    Reference(u32),
    Constant(u32),
    Variable(u32),
    /// A value in a function that refers to a variable.
    Origin(u32),
    Function(u32),
    DecorationGroup(u32),
    GlslInstructions,
    NonSemanticInstructions,
}

impl Meaning {
    const UNSEEN: Self = Self::Undefined(0);

    /// The row of a type.
    #[inline]
    pub(crate) fn ty(self) -> Option<u32> {
        match self {
            Self::Data(ty) | Self::Reference(ty) => Some(ty),
            _ => None,
        }
    }
}

/// Flat for the ids that a module of this size could define densely, and hashed for the rest, so
/// that a large bound costs nothing by itself.
pub(crate) struct Ids {
    dense: Vec<Meaning>,
    sparse: Option<HashMap<u32, Meaning>>,
    bound: u32,
}

impl Ids {
    pub(crate) fn new(bound: u32, words: usize) -> Self {
        // Defining an id takes at least a word, whatever bound the header claims.
        let dense = vec![Meaning::UNSEEN; words.min(bound as usize)];
        Self { dense, sparse: None, bound }
    }

    /// A table for the same ids, none of which is defined.
    pub(crate) fn blank(&self) -> Self {
        Self::new(self.bound, self.dense.len())
    }

    #[inline]
    pub(crate) fn meaning(&self, id: u32) -> Meaning {
        *self.dense.get(id as usize).unwrap_or_else(|| self.sparse_meaning(id))
    }

    #[cold]
    fn sparse_meaning(&self, id: u32) -> &Meaning {
        let Some(sparse) = &self.sparse else { return &Meaning::UNSEEN };
        sparse.get(&id).unwrap_or(&Meaning::UNSEEN)
    }

    #[inline(always)]
    pub(crate) fn slot(&mut self, id: u32, at: Instruction) -> Result<&mut Meaning, ParseError> {
        if (id as usize) < self.dense.len() {
            return Ok(&mut self.dense[id as usize]);
        }
        let bound = self.bound;
        self.sparse_slot(id).ok_or_else(|| at.error(Kind::IdOutOfBounds { id, bound }))
    }

    #[cold]
    fn sparse_slot(&mut self, id: u32) -> Option<&mut Meaning> {
        if id >= self.bound {
            return None;
        }
        let sparse = self.sparse.get_or_insert_default();
        Some(sparse.entry(id).or_insert(Meaning::UNSEEN))
    }

    /// Gives `id` its meaning, and returns its latest annotation.
    #[inline(always)]
    pub(crate) fn define(
        &mut self,
        id: u32,
        meaning: Meaning,
        at: Instruction,
    ) -> Result<u32, ParseError> {
        match std::mem::replace(self.slot(id, at)?, meaning) {
            Meaning::Undefined(annotation) => Ok(annotation),
            _ => Err(at.error(Kind::Redefined(id))),
        }
    }
}

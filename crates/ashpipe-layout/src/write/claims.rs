//! Keeping one stage's member from overwriting another's on the same bytes.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::declarations::{Declaration, Found};
use super::value::{Sink, Stored};
use crate::{BindError, Place, ShaderValue};

/// What a byte was set to, as a member of one declaration.
#[derive(Clone, Copy, Debug)]
struct Claim {
    declaration: usize,
    value: u8,
}

/// A write that is being made: `path` leads to each of `group`.
#[derive(Clone, Copy)]
pub(super) struct Write<'a, 'm> {
    pub(super) declarations: &'a [Declaration<'m>],
    pub(super) group: &'a [Found<'m>],
    pub(super) path: &'a str,
}

impl Write<'_, '_> {
    /// Whether the member is what this declaration has at `offset`.
    fn is_member_of(self, declaration: usize, offset: usize) -> bool {
        self.group.iter().any(|found| found.index == declaration && found.reaches(offset as u64))
    }

    /// Whether some declaration may have another member at `offset`.
    fn is_contested(self, offset: usize) -> bool {
        let mut declarations = self.declarations.iter().enumerate();
        declarations
            .any(|(index, own)| own.spans(offset as u64) && !self.is_member_of(index, offset))
    }
}

/// What was set on the bytes where the stages have different members.
#[derive(Clone, Debug, Default)]
pub(super) struct Claims {
    /// By offset.
    claims: HashMap<usize, SmallVec<[Claim; 2]>>,
    /// The value that is being written. It is kept for its memory.
    numbers: Vec<Stored>,
    /// Whether two members that were both set may be given new values one after the other. The
    /// owner must then call [`check_settled`](Self::check_settled) before it uses the bytes.
    is_checked_later: bool,
}

impl Claims {
    pub(super) fn checked_later() -> Self {
        Self { is_checked_later: true, ..Self::default() }
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        self.claims.clear();
    }

    /// Takes `value` apart as `taker` stores it, for [`write`](Self::write).
    pub(super) fn prepare(
        &mut self,
        taker: Found,
        path: &str,
        value: &dyn ShaderValue,
    ) -> Result<(), BindError> {
        self.numbers.clear();
        value.write(Place::new(Sink::List(&mut self.numbers), path, taker.member))
    }

    /// Writes the value that was prepared for `taker`. After a refusal, nothing has changed.
    pub(super) fn write(
        &mut self,
        bytes: &mut Vec<u8>,
        write: Write,
        taker: Found,
    ) -> Result<(), BindError> {
        for number in &self.numbers {
            for (offset, &value) in (number.offset..).zip(number.bytes()) {
                if let Some(other) = self.objector(write, offset, value) {
                    return Err(BindError::Overlap {
                        member: write.declarations[taker.index].label(write.path),
                        other: write.declarations[other].label_at(offset as u64),
                        offset: offset as u64,
                    });
                }
            }
        }

        for number in &self.numbers {
            number.store_in(bytes);
            for (offset, &value) in (number.offset..).zip(number.bytes()) {
                if !write.is_contested(offset) {
                    continue;
                }
                let claims = self.claims.entry(offset).or_default();
                claims.retain(|claim| !write.is_member_of(claim.declaration, offset));
                for found in write.group.iter().filter(|found| found.reaches(offset as u64)) {
                    claims.push(Claim { declaration: found.index, value });
                }
            }
        }
        Ok(())
    }

    /// A declaration whose own member has set the byte at `offset` to something other than `value`.
    fn objector(&self, write: Write, offset: usize, value: u8) -> Option<usize> {
        let claims = self.claims.get(&offset)?;
        let is_own = |claim: &Claim| write.is_member_of(claim.declaration, offset);
        if self.is_checked_later && claims.iter().any(is_own) {
            return None;
        }
        let other = claims.iter().find(|claim| !is_own(claim) && claim.value != value)?;
        Some(other.declaration)
    }

    /// Checks that members on the same bytes were last given the same values.
    #[inline]
    pub(super) fn check_settled<'m>(
        &self,
        declarations: impl Iterator<Item = Declaration<'m>>,
    ) -> Result<(), BindError> {
        let disputes = self.claims.iter().filter_map(|(&offset, claims)| {
            let latest = claims.last()?;
            let other = claims.iter().find(|claim| claim.value != latest.value)?;
            Some((offset as u64, latest.declaration, other.declaration))
        });
        let Some((offset, latest, other)) = disputes.min() else { return Ok(()) };
        let declarations: Vec<_> = declarations.collect();
        Err(BindError::Overlap {
            member: declarations[latest].label_at(offset),
            other: declarations[other].label_at(offset),
            offset,
        })
    }
}

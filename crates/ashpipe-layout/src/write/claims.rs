//! Keeping one stage's member from overwriting another's on the same bytes.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::declarations::{Declaration, Found, overwriting};
use super::value::{Sink, Stored};
use crate::{BindError, Place, ShaderValue};

/// The value that a byte was given through a member of one declaration.
#[derive(Clone, Copy, Debug)]
struct Claim {
    declaration: usize,
    value: u8,
}

/// A write that is being made. `group` has the member at `path` of each declaration that takes it.
#[derive(Clone, Copy)]
pub(super) struct Write<'a, 'm> {
    pub(super) declarations: &'a [Declaration<'m>],
    pub(super) group: &'a [Found<'m>],
    pub(super) path: &'a str,
}

impl Write<'_, '_> {
    /// Whether the byte at `offset` belongs to the written member in this declaration.
    fn is_member_of(self, declaration: usize, offset: usize) -> bool {
        self.group.iter().any(|found| found.index == declaration && found.reaches(offset as u64))
    }

    /// Whether some declaration may have another member at `offset`.
    fn is_contested(self, offset: usize) -> bool {
        for (index, declaration) in self.declarations.iter().enumerate() {
            if declaration.spans(offset as u64) && !self.is_member_of(index, offset) {
                return true;
            }
        }
        false
    }
}

/// A byte that members of two declarations were last given different values for.
#[derive(Clone, Copy)]
struct Dispute {
    offset: u64,
    /// The declaration whose member was set last.
    latest: usize,
    other: usize,
}

/// What was set on the bytes where the stages have different members.
#[derive(Clone, Debug, Default)]
pub(super) struct Claims {
    /// By offset.
    claims: HashMap<usize, SmallVec<[Claim; 2]>>,
    /// The numbers of the value that is being written. The list is a field so as to be reused.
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

    /// Converts `value` to numbers as the member `taker` stores them, for [`write`](Self::write).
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
        // Every byte is checked before the first is stored.
        self.check_write(write, taker)?;
        self.store(bytes, write);
        Ok(())
    }

    /// Checks that no prepared byte would change what another declaration's member was set to.
    fn check_write(&self, write: Write, taker: Found) -> Result<(), BindError> {
        for number in &self.numbers {
            for (offset, &value) in (number.offset..).zip(number.bytes()) {
                if let Some(other) = self.objector(write, offset, value) {
                    let own = write.declarations[taker.index];
                    let other = write.declarations[other];
                    return Err(overwriting(own, write.path, other, offset as u64));
                }
            }
        }
        Ok(())
    }

    /// Stores the prepared numbers, and notes the member's claim to each contested byte.
    fn store(&mut self, bytes: &mut Vec<u8>, write: Write) {
        for number in &self.numbers {
            number.store_in(bytes);
            for (offset, &value) in (number.offset..).zip(number.bytes()) {
                if !write.is_contested(offset) {
                    continue;
                }
                // The member's earlier claims give way to new ones, which go last.
                let claims = self.claims.entry(offset).or_default();
                claims.retain(|claim| !write.is_member_of(claim.declaration, offset));
                for found in write.group.iter().filter(|found| found.reaches(offset as u64)) {
                    claims.push(Claim { declaration: found.index, value });
                }
            }
        }
    }

    /// A declaration whose own member has set the byte at `offset` to something other than `value`.
    fn objector(&self, write: Write, offset: usize, value: u8) -> Option<usize> {
        let claims = self.claims.get(&offset)?;
        let is_own = |claim: &Claim| write.is_member_of(claim.declaration, offset);
        // Two members that were both set can only change one at a time, so the first change must
        // pass. `check_settled` notices if the second never comes.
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
        let Some(Dispute { offset, latest, other }) = self.first_dispute() else { return Ok(()) };
        let declarations: Vec<_> = declarations.collect();
        let own = declarations[latest];
        Err(overwriting(own, &own.path_at(offset), declarations[other], offset))
    }

    /// The dispute at the lowest offset, so that errors do not depend on the order of the map.
    #[inline]
    fn first_dispute(&self) -> Option<Dispute> {
        let mut first: Option<Dispute> = None;
        for (&offset, claims) in &self.claims {
            let offset = offset as u64;
            let Some(latest) = claims.last() else { continue };
            let Some(other) = claims.iter().find(|claim| claim.value != latest.value) else {
                continue;
            };
            if first.is_none_or(|first| offset < first.offset) {
                first =
                    Some(Dispute { offset, latest: latest.declaration, other: other.declaration });
            }
        }
        first
    }
}

//! Gathering all that is wrong with a pipeline's state, so that one error can list it.

use ashpipe_reflect::{SourcePosition, SourcePositions};

use crate::error::{BuildError, BuildErrorKind, Result};

#[derive(Default)]
pub(super) struct Problems {
    messages: Vec<String>,
    positions: SourcePositions,
}

impl Problems {
    pub(super) fn push(&mut self, message: String) {
        if self.messages.last() != Some(&message) {
            self.messages.push(message);
        }
    }

    /// Adds where the source has the shader's side of a problem.
    pub(super) fn point_at(&mut self, position: Option<SourcePosition>) {
        self.positions.add(position);
    }

    /// Fails if there are any.
    pub(super) fn check(self) -> Result<()> {
        if self.messages.is_empty() {
            return Ok(());
        }
        Err(BuildError::from(BuildErrorKind::State(self.messages)).at(&self.positions))
    }
}

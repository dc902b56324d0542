//! What lets a description be compared and hashed although it holds floats. It is shared with
//! `ashpipe-pipeline`, and is not public API.

use std::hash::{Hash, Hasher};

/// A float that compares by its bits.
#[derive(Clone, Copy, Debug, Default)]
pub struct Float(pub f32);

impl PartialEq for Float {
    fn eq(&self, other: &Self) -> bool {
        self.0.to_bits() == other.0.to_bits()
    }
}

impl Eq for Float {}

impl Hash for Float {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.to_bits().hash(state);
    }
}

//! Cache keys that compare in full.

use std::hash::{Hash, Hasher};

/// Enough for a graphics request, so that looking one up allocates nothing.
const INLINE: usize = 448;

/// The bytes that values feed to a hasher. [`Hash`] keeps them free of ambiguity, so equal bytes
/// mean equal values, and a borrowed request can be looked up among owned ones.
pub(crate) struct Key {
    inline: [u8; INLINE],
    /// Past `INLINE`, all the bytes are in `spilled`.
    length: usize,
    spilled: Vec<u8>,
}

impl Key {
    #[inline]
    pub(crate) fn new() -> Self {
        Self { inline: [0; INLINE], length: 0, spilled: Vec::new() }
    }

    pub(crate) fn of(value: impl Hash) -> Self {
        let mut key = Self::new();
        key.add(value);
        key
    }

    #[inline]
    pub(crate) fn add(&mut self, value: impl Hash) {
        value.hash(self);
    }

    /// Adds what is usually absent, in one byte if it is.
    #[inline]
    pub(crate) fn add_rare(&mut self, value: Option<impl Hash>) {
        self.write_u8(value.is_some().into());
        if let Some(value) = value {
            value.hash(self);
        }
    }

    #[inline]
    pub(crate) fn bytes(&self) -> &[u8] {
        self.inline.get(..self.length).unwrap_or(&self.spilled)
    }

    #[cold]
    fn spill(&mut self, bytes: &[u8]) {
        if self.length <= INLINE {
            self.spilled.extend(&self.inline[..self.length]);
        }
        self.spilled.extend(bytes);
    }
}

impl Hasher for Key {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        let end = self.length + bytes.len();
        match self.inline.get_mut(self.length..end) {
            Some(room) => room.copy_from_slice(bytes),
            None => self.spill(bytes),
        }
        self.length = end;
    }

    /// Enumerations write their variants as `isize`, which would mostly be zeros.
    #[inline]
    fn write_isize(&mut self, variant: isize) {
        match u8::try_from(variant) {
            Ok(small) if small != u8::MAX => self.write_u8(small),
            _ => (u8::MAX, variant as usize).hash(self),
        }
    }

    fn finish(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(self.bytes())
    }
}

#[test]
fn long_keys_keep_every_byte() {
    let bytes: Vec<u8> = (0..3 * INLINE).map(|index| index as u8).collect();
    for step in [1, 7, INLINE, INLINE + 1] {
        let mut key = Key::new();
        for chunk in bytes.chunks(step) {
            key.write(chunk);
        }
        assert_eq!(key.bytes(), bytes);
    }
}

//! Copying a module's strings into the text of its tables.

use super::{Parser, Result};
use crate::ParseErrorKind as Kind;
use crate::binary::Instruction;
use crate::tables::Span;

/// The lowest and the highest bit of every byte.
const LOW_BITS: u128 = u128::from_le_bytes([0x01; 16]);
const HIGH_BITS: u128 = u128::from_le_bytes([0x80; 16]);

impl Parser<'_> {
    /// Copies the string in `words`, which are the last operands of `inst`.
    #[inline(always)]
    pub(super) fn name(&mut self, words: &[u32], inst: Instruction) -> Result<Span> {
        // Most names are short. Copying a fixed 16 bytes, and cutting off what is not theirs,
        // spares a loop whose end could not be predicted.
        let onward = &self.words[inst.end() - words.len()..];
        if let Some(window) = onward.first_chunk::<4>() {
            let bytes: [u8; 16] = bytemuck::cast(window.map(u32::to_le_bytes));
            let length = ascii_length(bytes);
            if length < size_of_val(words) && bytes.get(length) == Some(&0) {
                let start = self.text.len();
                self.text.extend_from_slice(&bytes);
                self.text.truncate(start + length);
                return Ok(Span::new(start, start + length));
            }
        }
        let (name, _) = self.string(words, inst)?;
        Ok(name)
    }

    /// Copies the string at the start of `words`, and returns it with the words after it.
    #[inline(always)]
    pub(super) fn string<'w>(
        &mut self,
        words: &'w [u32],
        inst: Instruction,
    ) -> Result<(Span, &'w [u32])> {
        let start = self.text.len();
        let mut all_bits = 0;
        for (index, &word) in words.iter().enumerate() {
            // SPIR-V packs the first character of each word into its lowest byte.
            self.text.extend_from_slice(&word.to_le_bytes());
            all_bits |= word;
            // The lowest set bit of this marks the first zero byte.
            let zeros = word.wrapping_sub(LOW_BITS as u32) & !word & HIGH_BITS as u32;
            if zeros != 0 {
                let bytes_before_zero = zeros.trailing_zeros() as usize / 8;
                self.text.truncate(start + index * 4 + bytes_before_zero);
                // ASCII, which nearly every name is, needs no check for UTF-8.
                if all_bits & HIGH_BITS as u32 != 0 {
                    self.repair_text(start);
                }
                return Ok((Span::new(start, self.text.len()), &words[index + 1..]));
            }
        }
        Err(inst.error(Kind::UnterminatedString))
    }

    /// Replaces whatever is not UTF-8 from `start` on.
    #[cold]
    fn repair_text(&mut self, start: usize) {
        let raw = self.text.split_off(start);
        self.text.extend_from_slice(String::from_utf8_lossy(&raw).as_bytes());
    }
}

/// How many bytes come before the first that is zero or not ASCII.
#[inline(always)]
fn ascii_length(bytes: [u8; 16]) -> usize {
    let bits = u128::from_le_bytes(bytes);
    // Subtracting 1 sets the high bit of a zero byte, and of no ASCII byte before it.
    let stops = (bits.wrapping_sub(LOW_BITS) | bits) & HIGH_BITS;
    stops.trailing_zeros() as usize / 8
}

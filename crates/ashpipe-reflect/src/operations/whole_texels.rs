//! Sparing a scan the many modules whose only reason for one would be that they write to an image.

use crate::binary::{Grammar, Instruction};
use crate::parse::ids::Ids;
use crate::tables::{Shape, Tables};

/// How many of the earlier offsets the search goes back. The limit keeps its time linear.
const REACH: usize = 8;

/// Whether the texel of an `OpImageWrite` is made just before it, and has four components, which
/// is enough for any format. `earlier` are ascending offsets of instructions, up to its own.
pub(crate) fn writes_whole_texel(
    write: Instruction,
    words: &[u32],
    earlier: &[u32],
    ids: &Ids,
    tables: &Tables,
) -> bool {
    let &[_image, _coordinate, texel, ..] = write.operands() else { return false };
    let Some(&start) = earlier.get(earlier.len().saturating_sub(REACH)) else { return false };
    let grammar = Grammar::get();
    let mut offset = start as usize;
    while offset < write.offset() {
        let Ok(inst) = Instruction::read(words, offset) else { return false };
        if let &[ty, result, ..] = inst.operands()
            && result == texel
            && grammar.has_result_type(inst.opcode())
        {
            let Some(ty) = ids.meaning(ty).ty() else { return false };
            return matches!(tables.ty(ty).shape, Shape::Vector { count: 4, .. });
        }
        offset = inst.end();
    }
    false
}

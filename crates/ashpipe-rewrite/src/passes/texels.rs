//! Pads the texels that are written to an image whose format has more components (07112).

use ashpipe_reflect::{EntryPoint, ImageFormat, Operation};
use rspirv::spirv::Op;

use crate::Change;
use crate::edit::{Decode, Editor, Source};

const MOST_COMPONENTS: u32 = 4;

pub(super) fn is_needed(entry: EntryPoint) -> bool {
    entry.module().operations().contains(&Operation::ShortTexel)
}

/// The rule is for the whole module, and padding changes nothing that was defined.
pub(super) fn apply(editor: &mut Editor) {
    let source = editor.source;
    let mut count = 0;
    for write in source.code().iter().filter(|inst| inst.is(Op::ImageWrite)) {
        let texel = write.operand(2);
        let Some(wanted) = format_components(source, write.operand(0)) else { continue };
        let Some(texel_type) = source.definition(texel).map(|value| value.operand(0)) else {
            continue;
        };
        let mut scalar = texel_type;
        let mut given = 1;
        if let Some(vector) = source.defined_by(Op::TypeVector, texel_type) {
            scalar = vector.operand(1);
            given = vector.operand(2);
        }
        if given >= wanted {
            continue;
        }

        let wide_type = editor.vector_type(scalar, MOST_COMPONENTS);
        let zero = editor.null(scalar);
        let mut parts = vec![texel];
        parts.extend((given..MOST_COMPONENTS).map(|_| zero));
        let padded = editor.new_id();
        editor.before(write).value(Op::CompositeConstruct, wide_type, padded, &parts);
        editor.replace(write).patch(write, [(2, padded)]);
        count += 1;
    }
    if count > 0 {
        editor.report(Change::TexelsPadded { count });
    }
}

fn format_components(source: &Source, image: u32) -> Option<u32> {
    let ty = source.defined_by(Op::TypeImage, source.definition(image)?.operand(0))?;
    Some(ImageFormat::from_raw(ty.operand(7)).components())
}

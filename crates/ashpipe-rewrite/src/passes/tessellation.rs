//! Has a tessellation stage state the modes that it left to the other. A pipeline takes them from
//! either, but a shader object needs its own (08872, 12224 to 12226).

use ashpipe_reflect::{EntryPoint, ExecutionModes, Primitive, Spacing, Stage};
use rspirv::dr::Operand;
use rspirv::spirv::{ExecutionMode, Op};

use crate::Change;
use crate::edit::{Editor, Section};

/// The combined execution modes of a tessellation control shader and an evaluation shader, for
/// [`Pass::Tessellation`](crate::Pass::Tessellation).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TessellationModes {
    domain: Option<Primitive>,
    patch_size: Option<u32>,
    spacing: Spacing,
    is_clockwise: bool,
    makes_points: bool,
}

impl TessellationModes {
    /// Combines the execution modes of the two stages. Where neither states them, the spacing is
    /// equal and the winding is counter-clockwise.
    pub fn of(control: &ExecutionModes, evaluation: &ExecutionModes) -> Self {
        Self {
            domain: evaluation.input.or(control.input),
            patch_size: control.output_vertices.or(evaluation.output_vertices),
            spacing: evaluation.spacing.or(control.spacing).unwrap_or(Spacing::Equal),
            is_clockwise: evaluation.clockwise.or(control.clockwise).unwrap_or(false),
            makes_points: control.point_mode || evaluation.point_mode,
        }
    }

    /// The operands of each `OpExecutionMode` that `entry` lacks, after its function.
    fn missing_from(&self, entry: EntryPoint) -> Vec<Vec<Operand>> {
        let own = entry.modes();
        let mut missing = Vec::new();
        if entry.stage() == Stage::TessControl
            && own.output_vertices.is_none()
            && let Some(size) = self.patch_size
        {
            missing.push(vec![ExecutionMode::OutputVertices.into(), Operand::LiteralBit32(size)]);
        }
        if entry.stage() != Stage::TessEval {
            return missing;
        }

        let mut add = |mode: ExecutionMode| missing.push(vec![mode.into()]);
        if own.input.is_none() {
            match self.domain {
                Some(Primitive::Triangles) => add(ExecutionMode::Triangles),
                Some(Primitive::Quads) => add(ExecutionMode::Quads),
                Some(Primitive::Isolines) => add(ExecutionMode::Isolines),
                _ => {}
            }
        }
        if own.spacing.is_none() {
            match self.spacing {
                Spacing::FractionalEven => add(ExecutionMode::SpacingFractionalEven),
                Spacing::FractionalOdd => add(ExecutionMode::SpacingFractionalOdd),
                _ => add(ExecutionMode::SpacingEqual),
            }
        }
        if own.clockwise.is_none() {
            add(if self.is_clockwise {
                ExecutionMode::VertexOrderCw
            } else {
                ExecutionMode::VertexOrderCcw
            });
        }
        if self.makes_points && !own.point_mode {
            add(ExecutionMode::PointMode);
        }
        missing
    }
}

pub(super) fn is_needed(entry: EntryPoint, modes: TessellationModes) -> bool {
    !modes.missing_from(entry).is_empty()
}

pub(super) fn apply(editor: &mut Editor, entry: EntryPoint, modes: TessellationModes) {
    let missing = modes.missing_from(entry);
    let count = missing.len();
    for mut operands in missing {
        operands.insert(0, Operand::IdRef(entry.function_id()));
        editor.append(Section::Modes).emit(Op::ExecutionMode, None, None, operands);
    }
    editor.report(Change::TessellationModesStated { count });
}

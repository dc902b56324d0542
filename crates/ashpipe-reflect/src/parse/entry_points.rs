//! Entry points and execution modes. They come before the variables and constants that they name,
//! so their ids are resolved once all declarations are read.

use rspirv::spirv::{ExecutionMode, ExecutionModel};

use super::ids::Meaning;
use super::{Parser, Result};
use crate::binary::Instruction;
use crate::tables::{EntryRow, ModeRow, NONE, Span};
use crate::{Operation, ParseError, ParseErrorKind as Kind, Stage, Unrecognized};

impl Parser<'_> {
    pub(super) fn entry_point(&mut self, inst: Instruction) -> Result {
        self.has_entry_point = true;
        let (&[model, function_id], rest) = inst.split()?;
        let (name, listed) = self.string(rest, inst)?;
        let Some(model) = ExecutionModel::from_u32(model) else {
            self.tables.unrecognized.push(Unrecognized::ExecutionModel(model));
            return Ok(());
        };
        let Some(stage) = Stage::from_model(model) else {
            let name = String::from_utf8_lossy(name.of(&self.text));
            return Err(ParseError::whole(Kind::Kernel(name.into())));
        };
        let start = self.tables.lists.len();
        self.tables.lists.extend_from_slice(listed);
        self.tables.entry_points.push(EntryRow {
            name,
            stage,
            function_id,
            offset: inst.offset() as u32,
            listed: Span::new(start, self.tables.lists.len()),
            // Tracing the functions fills in the rest.
            uses: Span::default(),
            pairs: Span::default(),
            bindings: Span::default(),
            inputs: Span::default(),
            outputs: Span::default(),
            groups: Default::default(),
        });
        Ok(())
    }

    pub(super) fn execution_mode(&mut self, inst: Instruction) -> Result {
        let (&[function_id, mode], rest) = inst.split()?;
        let Some(mode) = ExecutionMode::from_u32(mode) else {
            self.tables.unrecognized.push(Unrecognized::ExecutionMode(mode));
            return Ok(());
        };
        // A workgroup size must have all three axes. Other missing operands read as 0.
        if matches!(mode, ExecutionMode::LocalSize | ExecutionMode::LocalSizeId) {
            let [_function, _mode, _x, _y, _z] = inst.first()?;
        }
        let operands = std::array::from_fn(|index| rest.get(index).copied().unwrap_or(0));
        let offset = inst.offset() as u32;
        self.tables.modes.push(ModeRow { function_id, mode, operands, offset });
        Ok(())
    }

    /// Turns the ids that each entry point lists into rows of variables.
    #[inline]
    pub(super) fn resolve_listed_variables(&mut self) -> Result {
        let tables = &mut *self.tables;
        for entry in &tables.entry_points {
            for listed in &mut tables.lists[entry.listed.range()] {
                *listed = match self.ids.meaning(*listed) {
                    Meaning::Variable(variable) => variable,
                    // An instruction that was stepped over may have declared it.
                    Meaning::Undefined(_) if self.has_unknown_declarations => NONE,
                    _ => {
                        let kind = Kind::WrongId { id: *listed, expected: "a global variable" };
                        return Err(ParseError::at(entry.offset as usize, kind));
                    }
                };
            }
        }
        Ok(())
    }

    /// Turns the ids of each `LocalSizeId` into rows of constants, and sorts the modes.
    #[inline]
    pub(super) fn resolve_modes(&mut self) -> Result {
        for row in 0..self.tables.modes.len() {
            let ModeRow { mode, operands, offset, .. } = self.tables.modes[row];
            if mode == ExecutionMode::LocalSizeId {
                let inst = Instruction::read(self.words, offset as usize)?;
                for (axis, id) in operands.into_iter().enumerate() {
                    self.tables.modes[row].operands[axis] = self.constant_of(id, inst)?;
                }
                self.tables.operations.push(Operation::LocalSizeId);
            }
        }
        // An entry point finds its modes by a binary search for its function.
        self.tables.modes.sort_by_key(|mode| (mode.function_id, mode.mode as u32, mode.operands));
        self.tables.modes.dedup_by_key(|mode| (mode.function_id, mode.mode, mode.operands));
        Ok(())
    }
}

//! Finding the products of cooperative matrices and vectors.

use rspirv::spirv::Op;

use super::Operation;
use super::scan::Scanner;
use crate::ScalarType;
use crate::binary::Instruction;
use crate::tables::{MatrixProductRow, VectorProductRow};

/// The `MatrixInterpretation` of 32-bit floats. The only other that can be accumulated is `f16`.
const FLOAT32_INTERPRETATION: u64 = 1;

impl Scanner<'_> {
    pub(super) fn cooperative(&mut self, op: Op, inst: Instruction) -> Option<()> {
        match (op, inst.operands()) {
            (
                Op::CooperativeMatrixMulAddKHR | Op::CooperativeMatrixMulAddNV,
                &[_ty, result, a, b, c, ref flags @ ..],
            ) => {
                let matrices =
                    [self.matrix(a)?, self.matrix(b)?, self.matrix(c)?, self.matrix(result)?];
                let flags = flags.first().copied().unwrap_or(0);
                self.tables
                    .cooperative()
                    .matrix_products
                    .push(MatrixProductRow { matrices, flags });
            }
            (Op::CooperativeVectorMatrixMulNV | Op::CooperativeVectorMatrixMulAddNV, _) => {
                self.vector_product(op, inst)?;
            }
            (Op::CooperativeVectorReduceSumAccumulateNV, &[_pointer, offset, vector]) => {
                self.add(Operation::VectorAccumulation(self.scalar(vector)?));
                self.index(offset)?;
            }
            (
                Op::CooperativeVectorOuterProductAccumulateNV,
                &[_pointer, offset, _a, _b, _layout, interpretation, ..],
            ) => {
                let is_wide = self.literal(interpretation)? == FLOAT32_INTERPRETATION;
                let ty = if is_wide { ScalarType::F32 } else { ScalarType::F16 };
                self.add(Operation::VectorAccumulation(ty));
                self.index(offset)?;
            }
            (Op::CooperativeVectorLoadNV, &[_, _, _pointer, offset, ..])
            | (Op::CooperativeVectorStoreNV, &[_pointer, offset, ..]) => self.index(offset)?,
            _ => {}
        }
        Some(())
    }

    /// Where the type of `value` is among the cooperative matrices.
    fn matrix(&mut self, value: u32) -> Option<u32> {
        let ty = self.types.of(value)?;
        let matrices = &self.tables.cooperative().matrices;
        // They are in the order of their types.
        Some(matrices.binary_search_by_key(&ty, |matrix| matrix.ty).ok()? as u32)
    }

    fn vector_product(&mut self, op: Op, inst: Instruction) -> Option<()> {
        let (&[_ty, result, input, input_as, _matrix, offset, matrix_as], mut rest) =
            inst.split().ok()?;
        self.index(offset)?;
        let mut bias_as = None;
        if op == Op::CooperativeVectorMatrixMulAddNV {
            let (&[_bias, offset, interpretation], after) = rest.split_first_chunk()?;
            self.index(offset)?;
            bias_as = Some(self.constant(interpretation)?);
            rest = after;
        }
        let &[_m, _k, _layout, transposes] = rest.first_chunk()?;
        let row = VectorProductRow {
            input: self.scalar(input)?,
            result: self.scalar(result)?,
            input_as: self.constant(input_as)?,
            matrix_as: self.constant(matrix_as)?,
            bias_as,
            transposes: self.constant(transposes)?,
        };
        self.tables.cooperative().vector_products.push(row);
        Some(())
    }
}

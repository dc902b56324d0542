//! The constant offsets that a module reads texels with.

use crate::{Constant, ConstantValue, Module, SpecConstant};

/// The range, over all axes, of the constant texel offsets that a module uses.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TexelOffsets<'m> {
    /// The lowest offset.
    pub least: i64,
    /// The highest offset.
    pub most: i64,
    /// The specialization constants that the offsets depend on, in ascending order of id.
    pub constants: Vec<SpecConstant<'m>>,
}

impl Module {
    /// Returns the range of the constant offsets that texels are sampled or fetched with, or `None`
    /// if there are none.
    pub fn texel_offsets(&self) -> Option<TexelOffsets<'_>> {
        self.offset_range(&self.tables.texel_offsets)
    }

    /// Returns the range of the constant offsets that texels are gathered with, or `None` if there
    /// are none.
    pub fn gather_offsets(&self) -> Option<TexelOffsets<'_>> {
        self.offset_range(&self.tables.gather_offsets)
    }

    fn offset_range(&self, constants: &[u32]) -> Option<TexelOffsets<'_>> {
        let mut values = Vec::new();
        for &constant in constants {
            // An offset is a number, a vector, or an array of four vectors.
            let mut open = vec![(Constant::declared(self, constant), 0)];
            while let Some((constant, depth)) = open.pop() {
                if let ConstantValue::Scalar(value) = constant.value() {
                    values.push(value.sign_extended());
                } else if depth < 2 {
                    open.extend((0..4).filter_map(|part| Some((constant.part(part)?, depth + 1))));
                }
            }
        }
        let least = *values.iter().min()?;
        let most = *values.iter().max()?;
        Some(TexelOffsets { least, most, constants: self.inputs(constants) })
    }
}

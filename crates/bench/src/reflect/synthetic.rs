//! Compute modules of any size and call-graph shape.

use anyhow::Result;
use rspirv::binary::Assemble;
use rspirv::dr::{Builder, Operand};
use rspirv::spirv::{
    AddressingModel, Capability, Decoration, ExecutionMode, ExecutionModel, FunctionControl,
    MemoryModel, StorageClass,
};

/// Layers of functions. Each function increments a buffer and calls every function of the layer
/// below it, and each entry point calls the top layer.
pub(super) struct Shape {
    layers: usize,
    functions_per_layer: usize,
    entry_points: usize,
}

impl Shape {
    /// One layer, in which each function has a buffer of its own.
    pub(super) fn wide(functions: usize, entry_points: usize) -> Self {
        Self { layers: 1, functions_per_layer: functions, entry_points }
    }

    /// The number of call paths doubles with each layer.
    pub(super) fn diamond(depth: usize) -> Self {
        Self { layers: depth, functions_per_layer: 2, entry_points: 1 }
    }

    /// One for each function.
    pub(super) fn resources(&self) -> usize {
        self.layers * self.functions_per_layer
    }

    pub(super) fn build(&self) -> Result<Vec<u32>> {
        let mut b = Builder::new();
        b.set_version(1, 3);
        b.capability(Capability::Shader);
        b.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
        let void = b.type_void();
        let uint = b.type_int(32, 0);
        let signature = b.type_function(void, []);
        let block = b.type_struct([uint]);
        b.decorate(block, Decoration::Block, []);
        b.member_decorate(block, 0, Decoration::Offset, [Operand::LiteralBit32(0)]);
        let [block_pointer, uint_pointer] =
            [block, uint].map(|ty| b.type_pointer(None, StorageClass::StorageBuffer, ty));
        let [zero, one] = [0, 1].map(|value| b.constant_bit32(uint, value));

        let function = |b: &mut Builder, buffer: Option<u32>, callees: &[u32]| -> Result<u32> {
            let id = b.begin_function(void, None, FunctionControl::NONE, signature)?;
            b.begin_block(None)?;
            if let Some(buffer) = buffer {
                let counter = b.access_chain(uint_pointer, None, buffer, [zero])?;
                let old = b.load(uint, None, counter, None, [])?;
                let new = b.i_add(uint, None, old, one)?;
                b.store(counter, new, None, [])?;
            }
            for &callee in callees {
                b.function_call(void, None, callee, [])?;
            }
            b.ret()?;
            b.end_function()?;
            Ok(id)
        };

        let mut below = Vec::new();
        let mut layer = Vec::new();
        for binding in 0..self.resources() as u32 {
            let buffer = b.variable(block_pointer, None, StorageClass::StorageBuffer, None);
            b.name(buffer, format!("buffer{binding}"));
            b.decorate(buffer, Decoration::DescriptorSet, [Operand::LiteralBit32(0)]);
            b.decorate(buffer, Decoration::Binding, [Operand::LiteralBit32(binding)]);
            layer.push(function(&mut b, Some(buffer), &below)?);
            if layer.len() == self.functions_per_layer {
                below = std::mem::take(&mut layer);
            }
        }
        for index in 0..self.entry_points {
            let main = function(&mut b, None, &below)?;
            b.entry_point(ExecutionModel::GLCompute, main, format!("main{index}"), []);
            b.execution_mode(main, ExecutionMode::LocalSize, [1, 1, 1]);
        }
        Ok(b.module().assemble())
    }
}

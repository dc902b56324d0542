//! Writes modules that no compiler or assembler would.

use ashpipe_reflect::{Module, ParseError};
use rspirv::spirv::{Decoration, ExecutionModel, MAGIC_NUMBER, Op, StorageClass};

/// An opcode that no grammar has.
pub(crate) const FUTURE_OPCODE: u32 = 0xfff0;

/// A compute module with the entry point `main`, built from its sections.
pub(crate) struct Writer {
    pub(crate) preamble: Vec<u32>,
    pub(crate) declarations: Vec<u32>,
    pub(crate) functions: Vec<u32>,
    /// The body of `main`.
    pub(crate) main: Vec<u32>,
    pub(crate) bound: u32,
    pub(crate) void: u32,
    pub(crate) uint: u32,
    signature: u32,
}

pub(crate) const MAIN: u32 = 1;

pub(crate) fn raw(opcode: u32, operands: &[u32]) -> Vec<u32> {
    [&[(operands.len() as u32 + 1) << 16 | opcode], operands].concat()
}

pub(crate) fn inst(op: Op, operands: &[u32]) -> Vec<u32> {
    raw(op as u32, operands)
}

pub(crate) fn string(bytes: &[u8]) -> Vec<u32> {
    let mut padded = bytes.to_vec();
    padded.resize((bytes.len() + 1).next_multiple_of(4), 0);
    padded.chunks(4).map(|word| u32::from_le_bytes(word.try_into().unwrap())).collect()
}

impl Writer {
    pub(crate) fn new() -> Self {
        let (preamble, declarations, functions, main) = Default::default();
        let void = 2;
        let uint = 3;
        let signature = 4;
        let bound = 5;
        let mut writer =
            Self { preamble, declarations, functions, main, bound, void, uint, signature };
        writer
            .preamble
            .extend([inst(Op::Capability, &[1]), inst(Op::MemoryModel, &[0, 1])].concat());
        writer.entry_point(ExecutionModel::GLCompute as u32, MAIN, &[]);
        writer.declarations.extend(inst(Op::TypeVoid, &[void]));
        writer.declarations.extend(inst(Op::TypeInt, &[uint, 32, 0]));
        writer.declarations.extend(inst(Op::TypeFunction, &[signature, void]));
        writer
    }

    pub(crate) fn id(&mut self) -> u32 {
        self.bound += 1;
        self.bound - 1
    }

    pub(crate) fn entry_point(&mut self, model: u32, function: u32, listed: &[u32]) {
        let operands = [&[model, function], &string(b"main")[..], listed].concat();
        self.preamble.extend(inst(Op::EntryPoint, &operands));
    }

    pub(crate) fn name(&mut self, id: u32, name: &[u8]) {
        self.preamble.extend(inst(Op::Name, &[&[id], &string(name)[..]].concat()));
    }

    pub(crate) fn decorate(&mut self, id: u32, decoration: Decoration, value: u32) {
        self.preamble.extend(inst(Op::Decorate, &[id, decoration as u32, value]));
    }

    pub(crate) fn decorate_member(
        &mut self,
        id: u32,
        member: u32,
        decoration: Decoration,
        value: u32,
    ) {
        self.preamble.extend(inst(Op::MemberDecorate, &[id, member, decoration as u32, value]));
    }

    pub(crate) fn ty(&mut self, op: Op, operands: &[u32]) -> u32 {
        let id = self.id();
        self.declarations.extend(inst(op, &[&[id], operands].concat()));
        id
    }

    /// A constant or a global variable.
    pub(crate) fn value(&mut self, op: Op, ty: u32, operands: &[u32]) -> u32 {
        let id = self.id();
        self.declarations.extend(inst(op, &[&[ty, id], operands].concat()));
        id
    }

    pub(crate) fn number(&mut self, value: u32) -> u32 {
        self.value(Op::Constant, self.uint, &[value])
    }

    pub(crate) fn operation(&mut self, op: Op, ty: u32, operands: &[u32]) -> u32 {
        self.value(Op::SpecConstantOp, ty, &[&[op as u32], operands].concat())
    }

    pub(crate) fn variable(&mut self, class: StorageClass, ty: u32) -> u32 {
        let pointer = self.ty(Op::TypePointer, &[class as u32, ty]);
        self.value(Op::Variable, pointer, &[class as u32])
    }

    pub(crate) fn resource(&mut self, class: StorageClass, ty: u32, binding: u32) -> u32 {
        let variable = self.variable(class, ty);
        self.decorate(variable, Decoration::Binding, binding);
        variable
    }

    /// A storage buffer that holds one `ty`, and its block.
    pub(crate) fn buffer(&mut self, ty: u32, binding: u32) -> (u32, u32) {
        let block = self.ty(Op::TypeStruct, &[ty]);
        self.decorate_member(block, 0, Decoration::Offset, 0);
        (self.resource(StorageClass::StorageBuffer, block, binding), block)
    }

    /// An instruction with a result, for a function's body.
    pub(crate) fn code(&mut self, op: Op, ty: u32, operands: &[u32]) -> Vec<u32> {
        inst(op, &[&[ty, self.id()], operands].concat())
    }

    pub(crate) fn call(&mut self, function: u32) -> Vec<u32> {
        self.code(Op::FunctionCall, self.void, &[function])
    }

    pub(crate) fn function(&mut self, id: u32, body: &[u32]) {
        let label = self.id();
        self.functions.extend(inst(Op::Function, &[self.void, id, 0, self.signature]));
        self.functions.extend(inst(Op::Label, &[label]));
        self.functions.extend(body);
        self.functions.extend([inst(Op::Return, &[]), inst(Op::FunctionEnd, &[])].concat());
    }

    /// Where the next declaration will start, if the preamble grows no more.
    pub(crate) fn next_offset(&self) -> usize {
        5 + self.preamble.len() + self.declarations.len()
    }

    pub(crate) fn words(mut self) -> Vec<u32> {
        let main = std::mem::take(&mut self.main);
        self.function(MAIN, &main);
        let header = vec![MAGIC_NUMBER, 0x0001_0300, 0, self.bound, 0];
        [header, self.preamble, self.declarations, self.functions].concat()
    }

    pub(crate) fn reflect(self) -> Result<Module, ParseError> {
        Module::from_words(&self.words())
    }
}

//! Seeded compute shaders that store the values of random `OpSpecConstantOp` expressions.

use ashpipe::Specialization;
use ashpipe::reflect::SpecValue;
use half::f16;
use rspirv::binary::Assemble;
use rspirv::dr::{Builder, Instruction, Operand};
use rspirv::spirv::{self, Capability, Decoration, Op, StorageClass, Word};

const INTEGERS: [Type; 4] = [Type::Int(8), Type::Int(16), Type::Int(32), Type::Int(64)];
const FLOATS: [Type; 3] = [Type::Float(16), Type::Float(32), Type::Float(64)];
const LEAVES_OF_EACH_TYPE: usize = 6;
const STEPS: usize = 200;

/// Integers are unsigned, which every opcode takes: it is the opcode that decides the sign.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Type {
    Bool,
    Int(u32),
    Float(u32),
}

/// A scalar constant.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Term {
    pub(crate) id: Word,
    ty: Type,
    op: Op,
}

/// A shader that stores the bits of term N, zero-extended, in `u64` number N of binding 0.
pub(crate) struct Program {
    pub(crate) words: Vec<u32>,
    pub(crate) terms: Vec<Term>,
    /// For about half of the constants. The others keep their defaults.
    pub(crate) values: Specialization,
}

impl Program {
    pub(crate) fn new(seed: u64) -> Self {
        let mut writer = Writer {
            builder: Builder::new(),
            random: fastrand::Rng::with_seed(seed),
            terms: Vec::new(),
            values: Specialization::new(),
        };
        for ty in INTEGERS.into_iter().chain(FLOATS).chain([Type::Bool]) {
            (0..LEAVES_OF_EACH_TYPE).for_each(|_| writer.leaf(ty));
        }
        (0..STEPS).for_each(|_| writer.step());
        writer.store_all().expect("the instructions are in order");
        let Writer { builder, terms, values, .. } = writer;
        Self { words: builder.module().assemble(), terms, values }
    }
}

struct Writer {
    builder: Builder,
    random: fastrand::Rng,
    terms: Vec<Term>,
    values: Specialization,
}

/// Declaring.
impl Writer {
    fn type_id(&mut self, ty: Type) -> Word {
        match ty {
            Type::Bool => self.builder.type_bool(),
            Type::Int(width) => self.builder.type_int(width, 0),
            Type::Float(width) => self.builder.type_float(width, None),
        }
    }

    fn declare(&mut self, op: Op, ty: Word, operands: Vec<Operand>) -> Word {
        let id = self.builder.id();
        let instruction = Instruction::new(op, Some(ty), Some(id), operands);
        self.builder.module_mut().types_global_values.push(instruction);
        id
    }

    fn number(&mut self, op: Op, ty: Word, width: u32, bits: u64) -> Word {
        let literal = match width {
            64 => Operand::LiteralBit64(bits),
            _ => Operand::LiteralBit32(bits as u32),
        };
        self.declare(op, ty, vec![literal])
    }

    fn constant(&mut self, width: u32, bits: u64) -> Word {
        let ty = self.type_id(Type::Int(width));
        self.number(Op::Constant, ty, width, bits & mask(width))
    }

    fn operation(&mut self, op: Op, ty: Word, ids: &[Word], literals: &[u32]) -> Word {
        let operands = [Operand::LiteralSpecConstantOpInteger(op)]
            .into_iter()
            .chain(ids.iter().copied().map(Operand::IdRef))
            .chain(literals.iter().copied().map(Operand::LiteralBit32));
        self.declare(Op::SpecConstantOp, ty, operands.collect())
    }

    /// An operation whose result is stored, and which later ones may use.
    fn term(&mut self, op: Op, ty: Type, ids: &[Word], literals: &[u32]) -> Word {
        let type_id = self.type_id(ty);
        let id = self.operation(op, type_id, ids, literals);
        self.terms.push(Term { id, ty, op });
        id
    }

    fn store_all(&mut self) -> Result<(), rspirv::dr::Error> {
        let wide = self.type_id(Type::Int(64));
        let zero = self.constant(64, 0);
        let one = self.constant(64, 1);
        let member = self.constant(32, 0);
        let indices: Vec<_> = (0..self.terms.len() as u64).map(|n| self.constant(32, n)).collect();

        let b = &mut self.builder;
        b.set_version(1, 5);
        use Capability::{Float16, Float64, Int8, Int16, Int64, Shader};
        [Shader, Int8, Int16, Int64, Float16, Float64].into_iter().for_each(|it| b.capability(it));
        b.memory_model(spirv::AddressingModel::Logical, spirv::MemoryModel::GLSL450);
        let array = b.type_runtime_array(wide);
        let block = b.type_struct([array]);
        let block_pointer = b.type_pointer(None, StorageClass::StorageBuffer, block);
        let pointer = b.type_pointer(None, StorageClass::StorageBuffer, wide);
        let buffer = b.variable(block_pointer, None, StorageClass::StorageBuffer, None);
        b.decorate(array, Decoration::ArrayStride, [8u32.into()]);
        b.decorate(block, Decoration::Block, []);
        b.member_decorate(block, 0, Decoration::Offset, [0u32.into()]);
        b.decorate(buffer, Decoration::DescriptorSet, [0u32.into()]);
        b.decorate(buffer, Decoration::Binding, [0u32.into()]);

        let void = b.type_void();
        let signature = b.type_function(void, []);
        let main = b.begin_function(void, None, spirv::FunctionControl::NONE, signature)?;
        b.begin_block(None)?;
        for (term, index) in self.terms.iter().zip(indices) {
            let (bits, width) = match term.ty {
                Type::Bool => (b.select(wide, None, term.id, one, zero)?, 64),
                Type::Int(width) => (term.id, width),
                Type::Float(width) => {
                    let integer = b.type_int(width, 0);
                    (b.bitcast(integer, None, term.id)?, width)
                }
            };
            let bits = if width < 64 { b.u_convert(wide, None, bits)? } else { bits };
            let place = b.access_chain(pointer, None, buffer, [member, index])?;
            b.store(place, bits, None, [])?;
        }
        b.ret()?;
        b.end_function()?;
        b.entry_point(spirv::ExecutionModel::GLCompute, main, "main", [buffer]);
        b.execution_mode(main, spirv::ExecutionMode::LocalSize, [1, 1, 1]);
        Ok(())
    }
}

/// Choosing.
impl Writer {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn any(&mut self, ty: Type) -> Word {
        let ids: Vec<_> = self.terms.iter().filter(|it| it.ty == ty).map(|it| it.id).collect();
        self.pick(&ids)
    }

    /// Half are at the edges, where mistakes with signs and widths show.
    fn integer(&mut self, width: u32) -> u64 {
        let edge = self.pick(&[0, 1, 1 << (width - 1), u64::MAX]);
        let any = self.random.u64(..);
        let near = edge.wrapping_add_signed(self.random.i64(-2..=2));
        self.pick(&[edge, near, any, any]) & mask(width)
    }

    /// A normal `f16`, which every conversion keeps exact. Rounding is the driver's choice.
    fn float(&mut self) -> f16 {
        f16::from_bits(self.random.u16(0x0400..0x7c00) | self.pick(&[0, 0x8000]))
    }

    fn leaf(&mut self, ty: Type) {
        let spec_id = self.terms.len() as u32;
        let type_id = self.type_id(ty);
        let (id, value): (_, SpecValue) = match ty {
            Type::Bool => {
                let op = self.pick(&[Op::SpecConstantTrue, Op::SpecConstantFalse]);
                (self.declare(op, type_id, Vec::new()), self.random.bool().into())
            }
            Type::Int(width) if self.random.bool() => {
                let default = self.integer(width);
                (self.number(Op::SpecConstant, type_id, width, default), self.integer(width).into())
            }
            Type::Int(width) => {
                let signed = self.builder.type_int(width, 1);
                let [default, value] = [(); 2]
                    .map(|()| (self.integer(width) << (64 - width)).cast_signed() >> (64 - width));
                let id = self.number(Op::SpecConstant, signed, width, default.cast_unsigned());
                let zero = self.constant(width, 0);
                self.term(Op::IAdd, ty, &[id, zero], &[]);
                return self.expose(id, spec_id, value.into());
            }
            Type::Float(width) => {
                let default = self.float();
                let bits = match width {
                    16 => default.to_bits().into(),
                    32 => default.to_f32().to_bits().into(),
                    _ => default.to_f64().to_bits(),
                };
                (self.number(Op::SpecConstant, type_id, width, bits), self.float().to_f64().into())
            }
        };
        self.terms.push(Term { id, ty, op: Op::SpecConstant });
        self.expose(id, spec_id, value);
    }

    fn expose(&mut self, id: Word, spec_id: u32, value: SpecValue) {
        self.builder.decorate(id, Decoration::SpecId, [spec_id.into()]);
        if self.random.bool() {
            self.values.set(spec_id, value);
        }
    }

    fn step(&mut self) {
        use Op::*;
        let width = self.pick(&[8, 16, 32, 64]);
        let ty = Type::Int(width);
        let a = self.any(ty);
        let b = self.any(ty);
        match self.random.u8(..10) {
            0 | 1 => {
                let op = self.pick(&[IAdd, ISub, IMul, BitwiseAnd, BitwiseOr, BitwiseXor]);
                self.term(op, ty, &[a, b], &[])
            }
            2 => {
                let op = self.pick(&[SNegate, Not]);
                self.term(op, ty, &[a], &[])
            }
            3 => self.division(width, a, b),
            4 => {
                let op = self.pick(&[ShiftLeftLogical, ShiftRightLogical, ShiftRightArithmetic]);
                let count_width = self.pick(&[8, 16, 32, 64]);
                let count = self.any(Type::Int(count_width));
                let count = self.masked(count_width, count, u64::from(width) - 1);
                self.term(op, ty, &[a, count], &[])
            }
            5 => {
                let signed = [SLessThan, SLessThanEqual, SGreaterThan, SGreaterThanEqual, IEqual];
                let unsigned =
                    [ULessThan, ULessThanEqual, UGreaterThan, UGreaterThanEqual, INotEqual];
                let op = self.pick(&[signed, unsigned].concat());
                self.term(op, Type::Bool, &[a, b], &[])
            }
            6 => {
                let op =
                    self.pick(&[LogicalAnd, LogicalOr, LogicalEqual, LogicalNotEqual, LogicalNot]);
                let truths = [self.any(Type::Bool), self.any(Type::Bool)];
                let truth =
                    self.term(op, Type::Bool, &truths[usize::from(op == LogicalNot)..], &[]);
                self.term(Select, ty, &[truth, a, b], &[])
            }
            7 => {
                let op = self.pick(&[SConvert, UConvert]);
                let other = self.other(&INTEGERS, ty);
                self.term(op, other, &[a], &[])
            }
            8 => {
                let from = self.pick(&FLOATS);
                let to = self.other(&FLOATS, from);
                let float = self.any(from);
                self.term(FConvert, to, &[float], &[]);
                let single = self.any(Type::Float(32));
                self.term(QuantizeToF16, Type::Float(32), &[single], &[])
            }
            _ => self.vectors(ty),
        };
    }

    fn other(&mut self, types: &[Type], ty: Type) -> Type {
        let others: Vec<_> = types.iter().copied().filter(|&other| other != ty).collect();
        self.pick(&others)
    }

    fn masked(&mut self, width: u32, value: Word, bits: u64) -> Word {
        let bits = self.constant(width, bits);
        self.term(Op::BitwiseAnd, Type::Int(width), &[value, bits], &[])
    }

    fn equals(&mut self, width: u32, value: Word, bits: u64) -> Word {
        let bits = self.constant(width, bits);
        self.term(Op::IEqual, Type::Bool, &[value, bits], &[])
    }

    /// Steers clear of a zero divisor and of overflow, which are undefined, and of negative
    /// remainders, which are poison. The shader does so itself, so nothing is evaluated here.
    fn division(&mut self, width: u32, mut a: Word, mut b: Word) -> Word {
        let op = self.pick(&[Op::UDiv, Op::UMod, Op::SDiv, Op::SRem, Op::SMod]);
        let ty = Type::Int(width);
        if matches!(op, Op::SRem | Op::SMod) {
            [a, b] = [a, b].map(|value| self.masked(width, value, mask(width - 1)));
        }
        let mut is_undefined = self.equals(width, b, 0);
        if op == Op::SDiv {
            let halves = [self.equals(width, a, 1 << (width - 1)), self.equals(width, b, u64::MAX)];
            let overflows = self.term(Op::LogicalAnd, Type::Bool, &halves, &[]);
            is_undefined = self.term(Op::LogicalOr, Type::Bool, &[is_undefined, overflows], &[]);
        }
        let three = self.constant(width, 3);
        let divisor = self.term(Op::Select, ty, &[is_undefined, three, b], &[]);
        self.term(op, ty, &[a, divisor], &[])
    }

    /// Shuffles, inserts into, combines and extracts from vectors of three.
    fn vectors(&mut self, ty: Type) -> Word {
        let lane = self.type_id(ty);
        let vector = self.builder.type_vector(lane, 3);
        let [first, second] = [(); 2].map(|()| {
            let lanes = (0..3).map(|_| Operand::IdRef(self.any(ty))).collect();
            self.declare(Op::SpecConstantComposite, vector, lanes)
        });
        let order = [(); 3].map(|()| self.random.u32(..6));
        let [into, from] = [(); 2].map(|()| self.random.u32(..3));
        let op = self.pick(&[Op::IAdd, Op::IMul, Op::BitwiseXor]);
        let scalar = self.any(ty);

        let shuffled = self.operation(Op::VectorShuffle, vector, &[first, second], &order);
        let inserted = self.operation(Op::CompositeInsert, vector, &[scalar, second], &[into]);
        let combined = self.operation(op, vector, &[shuffled, inserted], &[]);
        self.term(Op::CompositeExtract, ty, &[combined], &[from])
    }
}

impl std::fmt::Display for Term {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "%{} = {:?} as {:?}", self.id, self.op, self.ty)
    }
}

fn mask(width: u32) -> u64 {
    u64::MAX >> (64 - width)
}

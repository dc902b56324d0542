//! One walk over everything before the first function.

mod annotations;
mod constants;
mod entry_points;
pub(crate) mod ids;
mod strings;
mod types;

use rspirv::spirv::{self, Op};

use self::annotations::{Annotation, DECORATION_POSITION, MEMBER_DECORATION_POSITION};
use self::ids::{Ids, Meaning};
use crate::binary::{self, Grammar, HEADER_WORDS, Instruction};
use crate::extents::Extent;
use crate::source::DebugInfo;
use crate::tables::{Initializer, NONE, Notes, Shape, Span, Tables, VariableRow};
use crate::{
    Capability, DescriptorKind, Operation, ParseError, ParseErrorKind as Kind, ScalarType,
    StorageClass, Unrecognized, operations, usage,
};

type Result<T = ()> = std::result::Result<T, ParseError>;

/// Fills `tables` from a module's words, which are in this machine's byte order. `extents` gets
/// those of the types, which are right unless a length is computed.
pub(crate) fn parse(words: &[u32], tables: &mut Tables, extents: &mut Vec<Extent>) -> Result {
    let header = binary::header(words)?;
    tables.version = header.version;
    tables.generator = header.generator;
    tables.words = words.len();
    // Enough for most shaders; growing these a few rows at a time would cost more than parsing.
    tables.types = Vec::with_capacity(32);
    tables.constants = Vec::with_capacity(30);
    tables.variables = Vec::with_capacity(16);
    tables.lists = Vec::with_capacity(128);
    *extents = Vec::with_capacity(64);
    let mut parser = Parser {
        words,
        grammar: Grammar::get(),
        ids: Ids::new(header.bound, words.len()),
        tables,
        extents,
        text: Vec::with_capacity(512),
        annotations: Vec::with_capacity(120),
        groups: Vec::new(),
        has_memory_model: false,
        has_entry_point: false,
        has_graph_end: false,
        has_unknown_declarations: false,
    };
    let first_function = parser.declarations()?;
    parser.finish(first_function)?;

    let Parser { ids, tables, .. } = &mut parser;
    usage::trace(words, first_function, ids, tables)?;
    let is_thorough =
        tables.needs_thorough_scan || operations::has_specialized_values(words, ids, tables);
    if is_thorough || tables.needs_scan {
        operations::scan(words, ids, tables, is_thorough);
    }
    tables.tidy();
    Ok(())
}

struct Parser<'a> {
    words: &'a [u32],
    grammar: &'static Grammar,
    ids: Ids,
    tables: &'a mut Tables,
    extents: &'a mut Vec<Extent>,
    /// Becomes `Tables::text`, and is always UTF-8.
    text: Vec<u8>,
    annotations: Vec<Annotation>,
    /// The decorations of each group.
    groups: Vec<Notes>,
    has_memory_model: bool,
    has_entry_point: bool,
    /// Whether the last graph that was begun has ended, if there is any.
    has_graph_end: bool,
    /// If so, an id that seems undefined may be a type or a constant of a new kind.
    has_unknown_declarations: bool,
}

impl Parser<'_> {
    /// Reads up to the first function, and returns its offset.
    #[inline(never)]
    fn declarations(&mut self) -> Result<usize> {
        let words = self.words;
        let mut offset = HEADER_WORDS;
        while offset < words.len() {
            let inst = Instruction::read(words, offset)?;
            // The commonest instructions skip the grammar and the large match.
            if annotations::is_common(inst.opcode()) {
                self.annotate(inst)?;
            } else {
                match self.grammar.op(inst.opcode()) {
                    Some(Op::Function) => break,
                    Some(op) => self.declaration(op, inst)?,
                    None => {
                        self.has_unknown_declarations = true;
                        self.tables.unrecognized.push(Unrecognized::Opcode(inst.opcode().into()));
                    }
                }
            }
            offset += 1 + inst.operands().len();
        }
        Ok(offset)
    }

    #[inline(always)]
    fn declaration(&mut self, op: Op, inst: Instruction) -> Result {
        match op {
            Op::Capability => {
                let &[number] = inst.first()?;
                self.capability(number);
            }
            Op::Extension => {
                let (name, _) = self.string(inst.operands(), inst)?;
                self.tables.extensions.push(name);
            }
            Op::ExtInstImport => self.import(inst)?,
            Op::MemoryModel => self.has_memory_model = true,
            Op::EntryPoint => self.entry_point(inst)?,
            Op::ExecutionMode | Op::ExecutionModeId => self.execution_mode(inst)?,
            Op::Source => {
                let &[language] = inst.first()?;
                let newest = &mut self.tables.newest_source_language;
                *newest = language.max(*newest);
            }
            Op::String if self.tables.debug.is_none() => {
                self.tables.debug = Some(Box::new(DebugInfo::new(self.words)));
            }
            Op::SourceExtension | Op::String | Op::Line | Op::ExtInst => {}
            Op::ExtInstWithForwardRefsKHR => {
                self.tables.operations.push(Operation::ForwardReference)
            }
            Op::DecorateId | Op::DecorateString => {
                self.rare_decoration(inst, DECORATION_POSITION)?
            }
            Op::MemberDecorateString => self.rare_decoration(inst, MEMBER_DECORATION_POSITION)?,
            Op::GraphEntryPointARM => {
                let (&[_graph], name) = inst.split()?;
                let (name, _) = self.string(name, inst)?;
                self.tables.graphs.push(name);
            }
            Op::GraphARM | Op::GraphEndARM => self.has_graph_end = op == Op::GraphEndARM,
            Op::DecorationGroup | Op::GroupDecorate | Op::GroupMemberDecorate => {
                self.group(op, inst)?;
            }

            Op::TypeVoid | Op::TypeFunction => self.plain_type(Shape::Other, inst)?,
            Op::TypeBool => self.plain_type(Shape::Scalar(ScalarType::Bool), inst)?,
            Op::TypeInt => self.number_type(Op::TypeInt, inst)?,
            Op::TypeFloat => self.number_type(Op::TypeFloat, inst)?,
            Op::TypeVector => self.vector_type(inst)?,
            Op::TypeVectorIdEXT => self.sized_vector_type(inst)?,
            Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => {
                self.cooperative_matrix_type(inst)?;
            }
            Op::TypeMatrix => self.matrix_type(inst)?,
            Op::TypeArray | Op::TypeRuntimeArray => self.array_type(op, inst)?,
            Op::TypeStruct => self.struct_type(inst)?,
            Op::TypePointer => {
                let &[_id, _class, pointee] = inst.first()?;
                let pointee = self.type_of(pointee, inst)?;
                self.pointer_type(pointee, inst)?;
            }
            Op::TypeForwardPointer => {
                let &[id] = inst.first()?;
                if self.ids.meaning(id).ty().is_none() {
                    self.pointer_type(NONE, inst)?;
                }
            }
            Op::TypeUntypedPointerKHR => self.untyped_pointer_type(inst)?,
            Op::TypeImage => self.image_type(inst)?,
            Op::TypeSampledImage => self.sampled_image_type(inst)?,
            Op::TypeSampler => self.handle_type(Shape::Sampler, inst)?,
            Op::TypeAccelerationStructureKHR => {
                self.handle_type(Shape::AccelerationStructure, inst)?;
            }
            Op::TypeTensorARM => self.handle_type(Shape::Tensor, inst)?,
            Op::TypeBufferEXT => self.handle_type(Shape::Other, inst)?,

            Op::Variable | Op::UntypedVariableKHR => self.variable(op, inst)?,
            Op::Constant => self.literal_constant(inst)?,
            Op::Undef => self.constant(op, inst)?,
            Op::ConstantSizeOfEXT => {
                self.constant(op, inst)?;
                operations::note_size(inst, &self.ids, self.tables);
            }
            _ if op.is_constant() => self.constant(op, inst)?,
            _ if op.is_type() => self.plain_type(Shape::Other, inst)?,
            _ => {}
        }
        Ok(())
    }

    /// Whether an instruction that was stepped over may have defined `id`.
    fn may_be_unknown(&self, id: u32) -> bool {
        self.has_unknown_declarations && matches!(self.ids.meaning(id), Meaning::Undefined(_))
    }

    fn capability(&mut self, number: u32) {
        match spirv::Capability::from_u32(number) {
            None => self.tables.unrecognized.push(Unrecognized::Capability(number)),
            // No other capability implies these, and no type shows that they are used.
            Some(
                spirv::Capability::GeometryStreams
                | spirv::Capability::FloatControls2
                | spirv::Capability::InterpolationFunction,
            ) => {
                self.tables.needs_thorough_scan = true;
            }
            Some(_) => {}
        }
        self.tables.capabilities.push(Capability::from_raw(number));
    }

    fn import(&mut self, inst: Instruction) -> Result {
        let (&[id], name) = inst.split()?;
        let (name, _) = self.string(name, inst)?;
        let meaning = match name.of(&self.text) {
            b"GLSL.std.450" => Meaning::GlslInstructions,
            name if name.starts_with(b"NonSemantic.") || name.starts_with(b"OpenCL.DebugInfo") => {
                Meaning::NonSemanticInstructions
            }
            _ => return Ok(()),
        };
        self.ids.define(id, meaning, inst)?;
        Ok(())
    }

    fn variable(&mut self, op: Op, inst: Instruction) -> Result {
        let (&[pointer, id, class], rest) = inst.split()?;
        let pointer = self.type_of(pointer, inst)?;
        // An untyped variable may state its own type, ahead of any initializer.
        let (ty, initializer) = match (op, &self.tables.ty(pointer).shape, rest) {
            (Op::UntypedVariableKHR, _, [data, rest @ ..]) => {
                (self.type_of(*data, inst)?, rest.first())
            }
            (_, &Shape::Pointer { pointee, .. }, _) if pointee != NONE => (pointee, rest.first()),
            (Op::UntypedVariableKHR, ..) | (_, Shape::Other, _) => (self.anonymous_type(), None),
            _ => return Err(inst.malformed("a variable's type is not a pointer")),
        };
        let class = StorageClass::from_raw(class);
        if let Some(&initializer) = initializer {
            self.initializer(class, initializer);
        }
        let meaning = Meaning::Variable(self.tables.variables.len() as u32);
        let annotation = self.ids.define(id, meaning, inst)?;
        let mut notes = Notes::EMPTY;
        self.decode(annotation, &mut notes, Span::default())?;
        let innermost = self.tables.innermost(ty);
        let kind = DescriptorKind::of(class, self.tables.ty(innermost), &notes);
        // Loads of it must be traced like those of any other handle.
        if kind == Some(DescriptorKind::Other) {
            self.mark_as_handle(innermost, inst)?;
        }
        self.tables.has_shared_memory |=
            matches!(class, StorageClass::WORKGROUP | StorageClass::TASK_PAYLOAD)
                || class.is_ray_payload();
        let row = VariableRow { id, ty, class, kind, notes };
        self.tables.has_heaps |= row.is_heap();
        self.tables.variables.push(row);
        Ok(())
    }

    /// Notes the initializer of the variable that is being declared.
    #[cold]
    fn initializer(&mut self, class: StorageClass, initializer: u32) {
        if class == StorageClass::WORKGROUP {
            self.tables.operations.push(Operation::WorkgroupInitializer);
        }
        if let Meaning::Variable(held) = self.ids.meaning(initializer) {
            let holder = self.tables.variables.len() as u32;
            self.tables.initializers.push(Initializer { holder, held });
        }
    }

    /// Catches a module cut off between two declarations, which shows only in what it lacks.
    fn check_complete(&self, first_function: usize) -> Result {
        let has_functions = first_function < self.words.len();
        let fault = match (self.has_memory_model, has_functions) {
            (false, true) => Kind::Malformed("the module has no OpMemoryModel"),
            (false, false) => Kind::Truncated("before OpMemoryModel"),
            (true, false) if !self.needs_no_function() => {
                Kind::Truncated("before its first function")
            }
            (true, _) => return Ok(()),
        };
        Err(ParseError::at(first_function, fault))
    }

    /// Whether the module is only for linking, or has only data graphs.
    fn needs_no_function(&self) -> bool {
        let is_for_linking = self.tables.capabilities.contains(&Capability::LINKAGE);
        !self.has_entry_point && (is_for_linking || self.has_graph_end)
    }

    /// Settles the references that point forward, now that everything global is declared.
    fn finish(&mut self, first_function: usize) -> Result {
        self.check_complete(first_function)?;
        self.resolve_listed_variables()?;
        self.resolve_modes()?;
        self.index_spec_constants();
        if !self.tables.remarks.is_empty() {
            self.resolve_remarks();
        }
        self.tables.text = String::from_utf8(std::mem::take(&mut self.text))
            .map_err(|_| ParseError::whole(Kind::Malformed("a name is not UTF-8")))?;
        Ok(())
    }
}

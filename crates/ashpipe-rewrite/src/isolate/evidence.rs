//! Which capabilities and extensions some instructions may be the reason for.

use std::collections::{BTreeSet, HashSet};

use ashpipe_reflect::binary::Instruction;
use rspirv::dr::Operand;
use rspirv::grammar::OperandKind as Kind;
use rspirv::spirv::{self, Capability, Decoration, ExecutionModel, Op};

use crate::edit::{Decode, string};

/// Each of these allows much that the others do too, such as `OutputVertices` or `PrimitiveId`.
const STAGE_CAPABILITIES: [Capability; 6] = [
    Capability::Geometry,
    Capability::Tessellation,
    Capability::MeshShadingNV,
    Capability::MeshShadingEXT,
    Capability::RayTracingNV,
    Capability::RayTracingKHR,
];

/// Where one of several capabilities will do, all of them count, but those of stages wait for
/// [`settle`](Self::settle).
#[derive(Default)]
pub(super) struct Evidence {
    pub(super) capabilities: BTreeSet<Capability>,
    pub(super) extensions: HashSet<String>,
    /// There is an instruction or an operand that is newer than our grammar.
    pub(super) is_incomplete: bool,
    ops: HashSet<Op>,
    /// The lists of alternatives that have a stage's capability among them.
    choices: BTreeSet<Vec<Capability>>,
}

impl Evidence {
    pub(super) fn add(&mut self, inst: &Instruction) {
        let Some(grammar) = inst.grammar() else {
            self.is_incomplete = true;
            return;
        };
        if self.ops.insert(grammar.opcode) {
            self.add_any_of(grammar.capabilities, grammar.extensions);
        }
        self.capabilities.extend(implicit_capabilities(grammar.opcode, inst));
        // A vendor's instruction set has the name of its extension.
        if let (Op::ExtInstImport, [_, name @ ..]) = (grammar.opcode, inst.operands()) {
            self.extensions.insert(string(name));
        }

        // No operand that matters here follows one that takes several words.
        for (position, operand) in grammar.operands.iter().enumerate() {
            let Some(&word) = inst.operands().get(position) else { break };
            self.add_word(operand.kind, word);
            if operand.kind == Kind::Decoration && word == Decoration::BuiltIn as u32 {
                self.add_word(Kind::BuiltIn, inst.operand(position + 1));
            }
        }
    }

    fn add_word(&mut self, kind: Kind, word: u32) {
        let operand = match kind {
            Kind::AddressingModel => spirv::AddressingModel::from_u32(word).map(Operand::from),
            Kind::BuiltIn => spirv::BuiltIn::from_u32(word).map(Operand::from),
            Kind::Decoration => Decoration::from_u32(word).map(Operand::from),
            Kind::Dim => spirv::Dim::from_u32(word).map(Operand::from),
            Kind::ExecutionMode => spirv::ExecutionMode::from_u32(word).map(Operand::from),
            Kind::ExecutionModel => ExecutionModel::from_u32(word).map(Operand::from),
            Kind::FPEncoding => spirv::FPEncoding::from_u32(word).map(Operand::from),
            Kind::GroupOperation => spirv::GroupOperation::from_u32(word).map(Operand::from),
            Kind::ImageFormat => spirv::ImageFormat::from_u32(word).map(Operand::from),
            Kind::ImageOperands => spirv::ImageOperands::from_bits(word).map(Operand::from),
            Kind::MemoryModel => spirv::MemoryModel::from_u32(word).map(Operand::from),
            Kind::StorageClass => spirv::StorageClass::from_u32(word).map(Operand::from),
            _ => return,
        };
        match operand {
            Some(operand) => self.add_operand(&operand),
            None => self.is_incomplete = true,
        }
    }

    pub(super) fn add_operand(&mut self, operand: &Operand) {
        self.add_any_of(&operand.required_capabilities(), &operand.required_extensions());
    }

    fn add_any_of(&mut self, capabilities: &[Capability], extensions: &[&str]) {
        let mut extensions = extensions.to_vec();
        for &capability in capabilities {
            if capabilities.len() > 1 && STAGE_CAPABILITIES.contains(&capability) {
                self.choices.insert(capabilities.to_vec());
                // Its extensions stay or go with it.
                let operand = Operand::Capability(capability);
                let own = operand.required_extensions();
                extensions.retain(|name| !own.contains(name));
            } else {
                self.capabilities.insert(capability);
            }
        }
        self.extensions.extend(extensions.into_iter().map(str::to_owned));
    }

    /// Counts every alternative of each choice that none of the `certain` capabilities meets.
    pub(super) fn settle(&mut self, certain: &BTreeSet<Capability>) {
        for choice in &self.choices {
            if !choice.iter().any(|capability| certain.contains(capability)) {
                self.capabilities.extend(choice);
            }
        }
    }
}

/// What SPIR-V asks for in its prose, and not in its grammar.
fn implicit_capabilities(op: Op, inst: &Instruction) -> Vec<Capability> {
    use Capability::*;
    const STORAGE_8: [Capability; 4] = [
        StorageBuffer8BitAccess,
        UniformAndStorageBuffer8BitAccess,
        StoragePushConstant8,
        WorkgroupMemoryExplicitLayout8BitAccessKHR,
    ];
    const STORAGE_16: [Capability; 5] = [
        StorageBuffer16BitAccess,
        UniformAndStorageBuffer16BitAccess,
        StoragePushConstant16,
        StorageInputOutput16,
        WorkgroupMemoryExplicitLayout16BitAccessKHR,
    ];
    match (op, inst.operands()) {
        (Op::TypeInt, [_, 8, ..]) => [&[Int8], &STORAGE_8[..]].concat(),
        (Op::TypeInt, [_, 16, ..]) => [&[Int16], &STORAGE_16[..]].concat(),
        (Op::TypeInt, [_, 64, ..]) => vec![Int64, Int64Atomics, Int64ImageEXT],
        (Op::TypeFloat, [_, 8, ..]) => STORAGE_8.into(),
        (Op::TypeFloat, [_, 16, ..]) => [&[Float16], &STORAGE_16[..]].concat(),
        (Op::TypeFloat, [_, 64, ..]) => vec![Float64],
        (Op::TypeVector, &[_, _, count]) if count > 4 => vec![LongVectorEXT],
        (Op::TypeImage, _) => vec![
            Image1D,
            ImageBuffer,
            ImageCubeArray,
            ImageMSArray,
            SampledCubeArray,
            StorageImageMultisample,
            StorageImageReadWithoutFormat,
            StorageImageWriteWithoutFormat,
        ],
        (Op::TypePointer | Op::TypeUntypedPointerKHR, &[_, class, ..])
            if class == spirv::StorageClass::Workgroup as u32 =>
        {
            vec![WorkgroupMemoryExplicitLayoutKHR]
        }
        (Op::TypeRuntimeArray, _) => vec![RuntimeDescriptorArray],
        (Op::TypeCooperativeMatrixKHR, _) => vec![
            BFloat16CooperativeMatrixKHR,
            Float8CooperativeMatrixEXT,
            CooperativeMatrixBlockLoadsNV,
            CooperativeMatrixConversionsNV,
        ],
        (Op::EntryPoint, [model, ..]) => match ExecutionModel::from_u32(*model) {
            Some(ExecutionModel::Geometry) => vec![GeometryPointSize],
            Some(ExecutionModel::TessellationControl | ExecutionModel::TessellationEvaluation) => {
                vec![TessellationPointSize]
            }
            Some(ExecutionModel::Fragment) => vec![InterpolationFunction],
            _ => Vec::new(),
        },
        _ => Vec::new(),
    }
}

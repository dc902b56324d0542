//! Replaces specialization constants, and all that is computed from them, by plain constants.
//!
//! Reflection has done the arithmetic. Composites are put together here from the ids of their
//! parts, so that one which is nested or null is never spelled out further than it has to be.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use ashpipe_reflect::binary::{self, Instruction};
use ashpipe_reflect::limits::{BASE_STEPS, STEPS_PER_WORD};
use ashpipe_reflect::{Constant, ConstantValue, Module, Scalar, Specialization, Type, TypeKind};
use rspirv::dr::Operand;
use rspirv::spirv::{Decoration, Op};

use crate::edit::{Code, Decode, Editor, Source};
use crate::{Change, Reason, RewriteError, Rewritten};

/// Replaces a module's specialization constants by plain constants with these `values`. Constants
/// that are not set keep their defaults.
///
/// Every specialization constant, composite and operation keeps its id. A result that SPIR-V leaves
/// undefined becomes zero. One that only the driver can compute, such as the length of a
/// cooperative matrix, stays an operation. The new module has no constants left to set, so freezing
/// it again takes no values.
///
/// # Errors
///
/// - [`RewriteError::Parse`] if `words` are not a module that can be reflected.
/// - [`RewriteError::Spec`] if [`Module::specialize`] refuses the values, or if they grow an array
///   over the member after it.
/// - [`RewriteError::Declined`] with [`Reason::Limit`] if the result would be too large.
///
/// # Examples
///
/// ```
/// # fn f(words: &[u32]) -> Result<(), ashpipe_rewrite::RewriteError> {
/// let frozen = ashpipe_rewrite::freeze(words, &ashpipe_reflect::spec! { "RADIUS" => 8 })?;
/// let code: &[u32] = frozen.words();
/// # Ok(()) }
/// ```
pub fn freeze<'a>(
    words: &'a [u32],
    values: &Specialization,
) -> Result<Rewritten<'a>, RewriteError> {
    let native = binary::words(bytemuck::cast_slice(words))?;
    let module = Module::from_words(&native)?.specialize(values)?;
    module.check_overlaps()?;
    let source = Source::new(&native)?;
    let folder = Folder::new(&source, &module, words.len());
    let frozen = folder.run(&module).map_err(|reason| reason.declined("freeze the constants"))?;
    Ok(frozen.unwrap_or(Rewritten::unchanged(words)))
}

/// How a plain constant is declared.
#[derive(Clone)]
enum Form {
    Scalar(Scalar),
    Parts(Rc<[u32]>),
    Replicated(u32),
    Null,
}

struct Folder<'s, 'm> {
    editor: Editor<'s>,
    constants: HashMap<u32, Constant<'m>>,
    /// The constants so far that are plain, or have been made so.
    forms: HashMap<u32, Form>,
    /// The scalars and nulls added so far, by type and bits.
    leaves: HashMap<(u32, Option<u64>), u32>,
    /// An array's length is only a claim, so what is written for it needs a bound.
    parts_left: usize,
}

impl<'s, 'm> Folder<'s, 'm> {
    fn new(source: &'s Source<'s>, module: &'m Module, words: usize) -> Self {
        let mut constants = HashMap::new();
        for constant in module.constants() {
            if let Some(id) = constant.id() {
                constants.insert(id, constant);
            }
        }
        Self {
            editor: Editor::new(source),
            constants,
            forms: HashMap::new(),
            leaves: HashMap::new(),
            parts_left: BASE_STEPS + STEPS_PER_WORD * words,
        }
    }

    fn run(mut self, module: &Module) -> Result<Option<Rewritten<'static>>, Reason> {
        let folded = self.fold_constants()?;
        let settable = self.drop_spec_ids(&folded);
        for constant in module.spec_constants() {
            self.editor.report(Change::ConstantFrozen {
                constant: constant.to_string(),
                id: constant.id(),
                value: constant.value(),
            });
        }
        // The constants that could be set were reported one by one.
        let count = folded.difference(&settable).count();
        if count > 0 {
            self.editor.report(Change::ExpressionsFolded { count });
        }
        self.editor.finish()
    }

    /// Makes each specialization constant plain where its value is known, and returns their ids.
    fn fold_constants(&mut self) -> Result<HashSet<u32>, Reason> {
        let source = self.editor.source;
        let mut folded = HashSet::new();
        // A constant is declared after its operands, so their forms are known by then.
        for inst in source.preamble() {
            let Some(id) = inst.result() else { continue };
            let Some(&constant) = self.constants.get(&id) else { continue };
            let Some(form) = self.form(inst, constant)? else { continue };
            if is_specialized(inst) {
                self.spend(&form)?;
                declare(self.editor.replace(inst), constant.ty(), id, &form);
                folded.insert(id);
            }
            self.forms.insert(id, form);
        }
        Ok(folded)
    }

    /// Removes the `SpecId` decorations, which are illegal on plain constants, and returns the ids
    /// that had one.
    fn drop_spec_ids(&mut self, folded: &HashSet<u32>) -> HashSet<u32> {
        let source = self.editor.source;
        let mut settable = HashSet::new();
        for decoration in source.all(Op::Decorate) {
            if decoration.operand(1) != Decoration::SpecId as u32 {
                continue;
            }
            let target = decoration.operand(0);
            let is_group = source.defined_by(Op::DecorationGroup, target).is_some();
            if is_group || folded.contains(&target) {
                self.editor.remove(decoration);
                settable.insert(target);
            }
        }
        // A group hands its `SpecId` on to whatever it is applied to.
        for application in source.all(Op::GroupDecorate) {
            if settable.contains(&application.operand(0)) {
                settable.extend(application.operands());
            }
        }
        settable
    }

    /// How to declare `constant` as a plain one. `None` if only the driver can tell its value.
    fn form(&mut self, inst: &Instruction, constant: Constant) -> Result<Option<Form>, Reason> {
        if let TypeKind::Scalar(_) = constant.ty().kind() {
            return Ok(scalar(constant).map(Form::Scalar));
        }
        // These follow the result's type and id.
        let operands = inst.operands().get(2..).unwrap_or_default();
        let is_plain = |id: &u32| self.forms.contains_key(id);
        Ok(match (inst.op(), operands) {
            (Some(Op::ConstantNull | Op::Undef), _) => Some(Form::Null),
            // A plain composite may have only plain parts.
            (Some(Op::ConstantComposite | Op::SpecConstantComposite), parts)
                if parts.iter().all(is_plain) =>
            {
                Some(Form::Parts(parts.into()))
            }
            (
                Some(Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT),
                [part],
            ) if is_plain(part) => Some(Form::Replicated(*part)),
            (Some(Op::SpecConstantOp), [op, operands @ ..]) => {
                self.operation(inst, constant, Op::from_u32(*op), operands)?
            }
            _ => None,
        })
    }

    /// An operation whose result is a composite.
    fn operation(
        &mut self,
        inst: &Instruction,
        result: Constant,
        op: Option<Op>,
        operands: &[u32],
    ) -> Result<Option<Form>, Reason> {
        match (op, operands) {
            (Some(Op::CompositeExtract), [composite, path @ ..]) => {
                Ok(self.extract(*composite, path))
            }
            (Some(Op::CompositeInsert), [part, composite, path @ ..]) => {
                if !self.forms.contains_key(part) {
                    return Ok(None);
                }
                let Some(whole) = self.form_of(*composite) else { return Ok(None) };
                self.insert(inst, result.ty(), whole, path, *part)
            }
            (Some(Op::Select), &[condition, yes, no]) => Ok(match self.form_of(condition) {
                // A scalar condition picks a whole operand, and a vector picks lane by lane.
                Some(Form::Scalar(value)) => {
                    self.form_of(if value.to_bits() != 0 { yes } else { no })
                }
                Some(_) => self.lanes(inst, result),
                None => None,
            }),
            _ => Ok(self.lanes(inst, result)),
        }
    }

    fn form_of(&self, id: u32) -> Option<Form> {
        self.forms.get(&id).cloned()
    }

    fn extract(&self, composite: u32, path: &[u32]) -> Option<Form> {
        let mut form = self.form_of(composite)?;
        for &index in path {
            form = self.part(&form, index)?;
        }
        Some(form)
    }

    fn part(&self, whole: &Form, index: u32) -> Option<Form> {
        match whole {
            Form::Parts(parts) => self.form_of(*parts.get(index as usize)?),
            Form::Replicated(part) => self.form_of(*part),
            Form::Null => Some(Form::Null),
            Form::Scalar(_) => None,
        }
    }

    /// A vector that was computed lane by lane.
    fn lanes(&mut self, user: &Instruction, vector: Constant) -> Option<Form> {
        let TypeKind::Vector { components, .. } = vector.ty().kind() else { return None };
        let mut lanes = Vec::with_capacity(components as usize);
        for index in 0..components {
            let lane = vector.part(index)?;
            let value = scalar(lane)?;
            lanes.push(self.leaf(user, lane.ty(), Some(value)));
        }
        Some(Form::Parts(lanes.into()))
    }

    /// `whole` with `part` at `path`. It recurses no deeper than types nest.
    fn insert(
        &mut self,
        user: &Instruction,
        ty: Type,
        whole: Form,
        path: &[u32],
        mut part: u32,
    ) -> Result<Option<Form>, Reason> {
        let Some((&index, rest)) = path.split_first() else {
            return Ok(self.form_of(part));
        };
        let Some(part_type) = ty.part(index) else { return Ok(None) };
        let Some(old) = self.part(&whole, index) else { return Ok(None) };
        if !rest.is_empty() {
            // Each inner composite that changes needs a declaration of its own.
            let Some(inner) = self.insert(user, part_type, old, rest, part)? else {
                return Ok(None);
            };
            self.spend(&inner)?;
            part = self.add(user, part_type, inner);
        }
        // A null or replicated composite has to be spelled out, and may claim any length.
        if ty.part_count() > u16::MAX.into() {
            return Err(Reason::INSTRUCTION_TOO_LONG);
        }
        let mut parts = Vec::new();
        for at in 0..ty.part_count() {
            let id = if at == index { Some(part) } else { self.part_id(user, ty, &whole, at) };
            let Some(id) = id else { break };
            parts.push(id);
        }
        Ok(Some(Form::Parts(parts.into())))
    }

    /// The id of part `index` of `whole`, which has type `ty`. A null's part is declared if needed.
    fn part_id(&mut self, user: &Instruction, ty: Type, whole: &Form, index: u32) -> Option<u32> {
        match whole {
            Form::Parts(parts) => parts.get(index as usize).copied(),
            Form::Replicated(each) => Some(*each),
            _ => Some(self.leaf(user, ty.part(index)?, None)),
        }
    }

    /// The id of a scalar, or of a null, for use by `user`.
    fn leaf(&mut self, user: &Instruction, ty: Type, value: Option<Scalar>) -> u32 {
        let key = (ty.id(), value.map(Scalar::to_bits));
        if let Some(&id) = self.leaves.get(&key) {
            return id;
        }
        let form = match value {
            Some(value) => Form::Scalar(value),
            None => Form::Null,
        };
        let id = self.add(user, ty, form);
        self.leaves.insert(key, id);
        id
    }

    /// Declares a new constant just ahead of `user`, since a constant must precede its uses.
    fn add(&mut self, user: &Instruction, ty: Type, form: Form) -> u32 {
        let id = self.editor.new_id();
        declare(self.editor.before(user), ty, id, &form);
        self.forms.insert(id, form);
        id
    }

    fn spend(&mut self, form: &Form) -> Result<(), Reason> {
        let parts = if let Form::Parts(parts) = form { parts.len() } else { 0 };
        let exceeded = Reason::Limit("how much a module of this size may grow");
        self.parts_left = self.parts_left.checked_sub(parts).ok_or(exceeded)?;
        Ok(())
    }
}

fn is_specialized(inst: &Instruction) -> bool {
    use Op::*;
    matches!(
        inst.op(),
        Some(
            SpecConstant
                | SpecConstantTrue
                | SpecConstantFalse
                | SpecConstantComposite
                | SpecConstantCompositeReplicateEXT
                | SpecConstantOp
        )
    )
}

/// Zero stands in for an undefined value, since `OpUndef` is not allowed wherever a constant is.
fn scalar(constant: Constant) -> Option<Scalar> {
    let ty = constant.ty().scalar()?;
    match constant.value() {
        ConstantValue::Scalar(value) => Some(Scalar::from_bits(ty, value.to_bits())),
        ConstantValue::Undefined(_) => Some(Scalar::from_bits(ty, 0)),
        _ => None,
    }
}

fn declare(code: &mut Code, ty: Type, id: u32, form: &Form) {
    let ty = ty.id();
    match form {
        Form::Scalar(value) => match value.as_bool() {
            Some(true) => code.value(Op::ConstantTrue, ty, id, &[]),
            Some(false) => code.value(Op::ConstantFalse, ty, id, &[]),
            None => code.emit(Op::Constant, Some(ty), Some(id), [literal(*value)]),
        },
        Form::Parts(parts) => code.value(Op::ConstantComposite, ty, id, parts),
        Form::Replicated(part) => code.value(Op::ConstantCompositeReplicateEXT, ty, id, &[*part]),
        Form::Null => code.value(Op::ConstantNull, ty, id, &[]),
    };
}

/// A narrow signed integer fills its word with its sign.
fn literal(value: Scalar) -> Operand {
    let bits = match value.as_integer() {
        Some(integer) => integer as u64,
        None => value.to_bits(),
    };
    match value.ty().bits() {
        ..=32 => Operand::LiteralBit32(bits as u32),
        _ => Operand::LiteralBit64(bits),
    }
}

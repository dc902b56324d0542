//! A reflected module, and specializing it.

use std::fmt;
use std::sync::Arc;

use crate::eval::{self, Value, Values};
use crate::extents::{self, Extent, SharedLayout};
use crate::limits::Exhausted;
use crate::specialization::Resolved;
use crate::tables::{Definition, LeastLength, SpecName, Tables, rows_with};
use crate::text::label;
use crate::{
    Block, Capability, Constant, DescriptorKind, EntryPoint, Member, Operation, ParseError,
    Resource, SpecConstant, SpecError, SpecKey, Specialization, StorageClass, Type, Unrecognized,
    binary, parse,
};

/// The reflection of a SPIR-V module, under one set of values for its specialization constants.
///
/// The constants have their defaults at first, and other values after
/// [`specialize`](Self::specialize). SPIR-V does not require the defaults to be valid. Where they
/// are not, an array length or workgroup size reads as 0, and
/// [`check_constants`](Self::check_constants) says why.
///
/// # Examples
///
/// ```no_run
/// use ashpipe_reflect::{Module, spec};
///
/// let module = Module::from_bytes(&std::fs::read("blur.comp.spv")?)?;
/// for constant in module.spec_constants() {
///     println!("{constant} is {}", constant.ty());
/// }
/// let wide = module.specialize(&spec! { "GROUP_SIZE" => 256 })?;
/// for entry in wide.entry_points() {
///     println!("{entry}: {:?}", entry.workgroup_size());
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Module {
    pub(crate) tables: Arc<Tables>,
    pub(crate) given: Resolved,
    pub(crate) values: Values,
    pub(crate) extents: Vec<Extent>,
    /// Empty unless the module has shared memory.
    pub(crate) shared_layouts: Vec<SharedLayout>,
}

impl Module {
    /// Reflects a module from bytes, which may have any alignment and either byte order.
    ///
    /// # Errors
    ///
    /// Returns a [`ParseError`] if the input is not binary SPIR-V, is malformed, is an OpenCL
    /// kernel, or exceeds one of the [`limits`](crate::limits).
    /// [`ParseErrorKind`](crate::ParseErrorKind) lists the causes. This is no validator: a module
    /// that it accepts may still be invalid for Vulkan.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ParseError> {
        let words = binary::words(bytes)?;
        // They are large, and so are filled where they will stay.
        let mut tables = Arc::<Tables>::default();
        let unshared = Arc::get_mut(&mut tables).expect("it was just made");
        let mut extents = Vec::new();
        parse::parse(&words, unshared, &mut extents)?;
        if tables.has_computed_constants || tables.has_shared_memory {
            return Ok(Self::derive(tables, Resolved::new())?);
        }
        // Most modules have nothing to evaluate, and the extents from parsing are final.
        Ok(Self {
            tables,
            given: Resolved::new(),
            values: Values::default(),
            extents,
            shared_layouts: Vec::new(),
        })
    }

    /// Reflects a module from 32-bit words.
    ///
    /// # Errors
    ///
    /// Fails as [`from_bytes`](Self::from_bytes) does.
    pub fn from_words(words: &[u32]) -> Result<Self, ParseError> {
        Self::from_bytes(bytemuck::cast_slice(words))
    }

    /// Evaluates the constants with the `given` values, and all that follows from them.
    fn derive(tables: Arc<Tables>, given: Resolved) -> Result<Self, Exhausted> {
        let values = Values::evaluate(&tables, &given)?;
        let extents = extents::measure(&tables, &values);
        let shared_layouts = if tables.has_shared_memory {
            extents::shared_layouts(&tables, &extents)
        } else {
            Vec::new()
        };
        Ok(Self { tables, given, values, extents, shared_layouts })
    }

    /// Returns the module's reflection with `values` set, on top of any that were set before.
    ///
    /// Counts, sizes and workgroup sizes are derived anew, without parsing again.
    ///
    /// # Errors
    ///
    /// - [`SpecError::Unknown`] if the module declares no constant for a key, unless its value is a
    ///   [word](crate::SpecValue::Word).
    /// - [`SpecError::WrongValue`] if a value does not fit its constant's type.
    /// - [`SpecError::WrongCount`] if `values` came from a tuple, which has not one value for each
    ///   constant.
    /// - [`SpecError::Conflict`] if two keys give one constant different values.
    /// - [`SpecError::TooComplex`] if evaluating the constants takes too many steps.
    /// - Those of [`check_constants`](Self::check_constants), for the result.
    ///
    /// Block members that come to overlap are left to [`check_overlaps`](Self::check_overlaps).
    pub fn specialize(&self, values: &Specialization) -> Result<Self, SpecError> {
        values.check_keys(std::iter::once(self))?;
        self.specialize_declared(values)
    }

    /// Specializes the module as [`specialize`](Self::specialize) does, but ignores the keys that
    /// it does not declare.
    ///
    /// Use it for values that several stages share, together with [`Specialization::check_keys`].
    ///
    /// # Errors
    ///
    /// Fails as [`specialize`](Self::specialize) does, but never with [`SpecError::Unknown`].
    pub fn specialize_declared(&self, values: &Specialization) -> Result<Self, SpecError> {
        let module = self.with_values(values)?;
        module.check_constants()?;
        Ok(module)
    }

    /// The description with `values` set, whether or not they leave it valid.
    #[doc(hidden)]
    pub fn with_values(&self, values: &Specialization) -> Result<Self, SpecError> {
        let mut given = values.resolve(self)?;
        for (new, old) in given.iter_mut().zip(&self.given) {
            *new = new.or(*old);
        }
        Self::derive(self.tables.clone(), given).map_err(|_| SpecError::TooComplex)
    }

    /// Checks that the constants' values give valid array lengths, vector lengths and workgroup
    /// sizes.
    ///
    /// A value that only the driver can compute is not checked.
    ///
    /// # Errors
    ///
    /// - [`SpecError::Undefined`] if a length or size has no defined value.
    /// - [`SpecError::OutOfRange`] if one is not from 1 to `u32::MAX`.
    /// - [`SpecError::TooShort`] if a length falls short of a literal index.
    pub fn check_constants(&self) -> Result<(), SpecError> {
        for ty in 0..self.tables.types.len() as u32 {
            self.check_length(ty)?;
        }
        for &LeastLength { ty, last_index: index } in &self.tables.least_lengths {
            let length = self.extents[ty as usize].length;
            // A length of 0 has got this far only if the driver alone can compute it.
            if (1..=index).contains(&length) {
                let inputs = self.inputs(self.tables.ty(ty).shape.length().as_slice());
                return Err(SpecError::TooShort {
                    what: self.array_label(ty),
                    length,
                    index,
                    inputs: SpecConstant::sources_note(&inputs),
                    positions: SpecConstant::positions(&inputs),
                });
            }
        }
        for entry in self.entry_points() {
            entry.check_workgroup_size()?;
        }
        Ok(())
    }

    /// Checks the length of the type in row `ty`, if a constant gives it one.
    #[inline]
    pub(crate) fn check_length(&self, ty: u32) -> Result<(), SpecError> {
        // Measuring leaves a length of 0 wherever the constant is no valid length.
        if let Some(length) = self.tables.ty(ty).shape.length()
            && self.extents[ty as usize].length == 0
        {
            let what = || format!("the length of {}", self.array_label(ty));
            self.check_size(self.value(length), &[length], what)?;
        }
        Ok(())
    }

    /// Checks that `value`, which is computed from the constants `sources`, is a valid size.
    pub(crate) fn check_size(
        &self,
        value: Value,
        sources: &[u32],
        what: impl Fn() -> String,
    ) -> Result<(), SpecError> {
        match value {
            Value::Undefined(cause) => {
                let inputs = self.inputs(sources);
                Err(SpecError::Undefined {
                    what: what(),
                    cause,
                    inputs: SpecConstant::sources_note(&inputs),
                    positions: SpecConstant::positions(&inputs),
                })
            }
            Value::Scalar(size) if extents::valid_length(size).is_none() => {
                let inputs = self.inputs(sources);
                Err(SpecError::OutOfRange {
                    what: what(),
                    value: size.as_integer().unwrap_or(0),
                    inputs: SpecConstant::sources_note(&inputs),
                    positions: SpecConstant::positions(&inputs),
                })
            }
            // A value that only the driver can compute is left to the driver.
            _ => Ok(()),
        }
    }

    /// Names an array or vector type by a variable or member that has it.
    fn array_label(&self, ty: u32) -> String {
        let tables = &*self.tables;
        let variables = tables.variables.iter().map(|variable| (variable.ty, variable.notes.name));
        let members = tables.members.iter().map(|member| (member.ty, member.notes.name));
        let mut name = None;
        for (user_type, user_name) in variables.chain(members) {
            if user_type == ty && user_name.len() > 0 {
                name = tables.name(user_name);
                break;
            }
        }
        let is_array = tables.ty(ty).shape.element().is_some();
        format!("{} {}", if is_array { "array" } else { "vector" }, label(name, tables.ty(ty).id))
    }

    pub(crate) fn value(&self, constant: u32) -> Value {
        self.values.get(&self.tables, constant)
    }

    /// The value of an integer or `bool` constant, or 0 if it has none that fits.
    pub(crate) fn number(&self, constant: u32) -> u32 {
        match self.value(constant) {
            Value::Scalar(value) => value.to_bits().try_into().unwrap_or(0),
            _ => 0,
        }
    }

    /// The specialization constants that the constants `sources` are computed from.
    pub(crate) fn inputs(&self, sources: &[u32]) -> Vec<SpecConstant<'_>> {
        let tables = &*self.tables;
        let mut seen = vec![false; tables.constants.len()];
        let mut open = sources.to_vec();
        let mut inputs = Vec::new();
        while let Some(constant) = open.pop() {
            if seen[constant as usize] {
                continue;
            }
            seen[constant as usize] = true;
            match tables.constant(constant).definition {
                Definition::Spec { spec_id, .. } => {
                    if let Some(mut input) = self.spec_constant_by_id(spec_id) {
                        if let Value::Scalar(value) = self.value(constant) {
                            input.reached = Some(value);
                        }
                        inputs.push(input);
                    }
                }
                Definition::Composite(parts) => open.extend(parts.of(&tables.lists)),
                Definition::Replicate(part) => open.push(part),
                Definition::Operation { op, operands } => {
                    // The operands after these are literals.
                    let constants = eval::arity(op).unwrap_or(0);
                    open.extend(operands.of(&tables.lists).iter().take(constants));
                }
                _ => {}
            }
        }
        inputs.sort_by_key(|constant| constant.id());
        inputs.dedup_by_key(|constant| constant.id());
        inputs
    }

    /// Returns the SPIR-V version, as major and minor.
    #[inline]
    pub fn version(&self) -> (u8, u8) {
        self.tables.version
    }

    /// Returns the number that Khronos registers for the tool that wrote the module, such as 8 for
    /// glslang.
    #[inline]
    pub fn generator(&self) -> u16 {
        self.tables.generator
    }

    /// Returns the highest source language number in any `OpSource`, or 0 if there is none.
    #[inline]
    pub fn newest_source_language(&self) -> u32 {
        self.tables.newest_source_language
    }

    /// Returns whether the module has an `OpCopyLogical`.
    #[inline]
    pub fn has_logical_copies(&self) -> bool {
        self.tables.has_logical_copies
    }

    /// Returns the declared capabilities, in module order.
    #[doc(alias = "OpCapability")]
    #[inline]
    pub fn capabilities(&self) -> &[Capability] {
        &self.tables.capabilities
    }

    /// Returns the names of the declared SPIR-V extensions, in module order.
    #[doc(alias = "OpExtension")]
    pub fn extensions(&self) -> impl ExactSizeIterator<Item = &str> {
        self.tables.extensions.iter().map(|&name| self.tables.name(name).unwrap_or(""))
    }

    /// Returns what reflection skipped, because it is newer than this crate's SPIR-V grammar.
    pub fn unrecognized(&self) -> &[Unrecognized] {
        &self.tables.unrecognized
    }

    /// Returns the module's operations that need a device feature beyond what its capabilities do.
    pub fn operations(&self) -> &[Operation] {
        &self.tables.operations
    }

    /// Returns the struct and array types that memory is accessed as through untyped pointers, each
    /// with the storage class of that memory. Buffers from a descriptor heap are among them.
    pub fn untyped_views(&self) -> impl Iterator<Item = (StorageClass, Type<'_>)> {
        let views = self.tables.untyped_views.iter();
        views.map(|view| (view.class, Type { module: self, index: view.ty }))
    }

    /// Returns the storage class and type of every global variable, whether or not an entry point
    /// uses it.
    pub fn variable_types(&self) -> impl Iterator<Item = (StorageClass, Type<'_>)> {
        let variables = self.tables.variables.iter();
        variables.map(|variable| (variable.class, Type { module: self, index: variable.ty }))
    }

    /// Returns the names of the data graph entry points (`SPV_ARM_graph`), which are not shaders.
    pub fn graphs(&self) -> impl ExactSizeIterator<Item = &str> {
        self.tables.graphs.iter().map(|&name| self.tables.name(name).unwrap_or(""))
    }

    /// Returns the entry points, in module order.
    #[doc(alias = "OpEntryPoint")]
    #[inline]
    pub fn entry_points(&self) -> impl ExactSizeIterator<Item = EntryPoint<'_>> + Clone {
        (0..self.tables.entry_points.len()).map(|index| EntryPoint { module: self, index })
    }

    /// Returns the entry point with this [`index`](EntryPoint::index), or `None` if there is none.
    #[inline]
    pub fn entry_point(&self, index: usize) -> Option<EntryPoint<'_>> {
        if index < self.tables.entry_points.len() {
            Some(EntryPoint { module: self, index })
        } else {
            None
        }
    }

    /// Returns the specialization constants, one for each `SpecId`, in ascending order of id.
    #[inline]
    pub fn spec_constants(&self) -> impl ExactSizeIterator<Item = SpecConstant<'_>> + Clone {
        (0..self.tables.spec_constants.len()).map(|index| SpecConstant {
            module: self,
            index,
            reached: None,
        })
    }

    fn spec_constant_by_id(&self, id: u32) -> Option<SpecConstant<'_>> {
        let index = self.tables.spec_constants.binary_search_by_key(&id, |row| row.spec_id).ok()?;
        Some(SpecConstant { module: self, index, reached: None })
    }

    /// The constants that `key` sets. Linked modules can give one name several ids.
    pub(crate) fn spec_constants_for<'m>(
        &'m self,
        key: &SpecKey,
    ) -> impl Iterator<Item = SpecConstant<'m>> {
        let tables = &*self.tables;
        let mut own_id = None;
        let mut named: &[SpecName] = &[];
        match key {
            SpecKey::Id(id) => own_id = Some(*id),
            SpecKey::Name(name) => {
                named = rows_with(&tables.spec_names, Some(&**name), |row| tables.name(row.name));
            }
        }
        let ids = own_id.into_iter().chain(named.iter().map(|row| row.spec_id));
        ids.filter_map(|id| self.spec_constant_by_id(id))
    }

    /// Returns every constant with its value, in module order.
    pub fn constants(&self) -> impl ExactSizeIterator<Item = Constant<'_>> {
        (0..self.tables.constants.len() as u32).map(|index| Constant::declared(self, index))
    }

    /// Returns every type, in module order.
    pub fn types(&self) -> impl ExactSizeIterator<Item = Type<'_>> {
        (0..self.tables.types.len() as u32).map(|index| Type { module: self, index })
    }

    /// Returns every declared resource in declaration order, whether or not an entry point uses it.
    pub fn resources(&self) -> impl Iterator<Item = Resource<'_>> + Clone {
        let variables = self.tables.variables.iter().enumerate();
        variables
            .filter(|(_, row)| row.is_resource())
            .map(|(index, _)| Resource { module: self, variable: index as u32 })
    }

    /// Returns the resource whose variable has this name or, failing that, whose block type has.
    pub fn resource(&self, name: &str) -> Option<Resource<'_>> {
        if let Some(resource) = self.resources().find(|resource| resource.name() == Some(name)) {
            return Some(resource);
        }
        self.resources().find(|resource| match resource.block() {
            Some(block) => block.ty().name() == Some(name),
            None => false,
        })
    }

    /// Returns the declared uniform buffers.
    pub fn uniform_blocks(&self) -> impl Iterator<Item = Resource<'_>> {
        self.resources().filter(|resource| resource.kind() == DescriptorKind::UniformBuffer)
    }

    /// Returns the declared resources other than uniform and storage buffers, such as images,
    /// samplers, texel buffers and acceleration structures.
    pub fn opaque_uniforms(&self) -> impl Iterator<Item = Resource<'_>> {
        self.resources().filter(|resource| {
            !matches!(
                resource.kind(),
                DescriptorKind::UniformBuffer | DescriptorKind::StorageBuffer
            )
        })
    }

    /// Returns every declared block: buffers, push constants and shader records.
    pub fn blocks(&self) -> impl Iterator<Item = Block<'_>> {
        (0..self.tables.variables.len() as u32).filter_map(|variable| Block::of(self, variable))
    }

    /// Returns every block that has a member at `path`, such as `lights[2].color`, with that
    /// member.
    pub fn find_member<'m>(&'m self, path: &str) -> impl Iterator<Item = (Block<'m>, Member<'m>)> {
        self.blocks().filter_map(move |block| Some((block, block.member(path).ok()?)))
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entry_points: Vec<_> = self.entry_points().collect();
        f.debug_struct("Module").field("entry_points", &entry_points).finish_non_exhaustive()
    }
}

//! The view of one entry point.

use std::collections::HashSet;
use std::fmt;

use rspirv::spirv::ExecutionMode;

use crate::eval::Value;
use crate::extents::SharedLayout;
use crate::tables::{
    Definition, EntryRow, Flags, ModeRow, NONE, Shape, Span, Use, VariableRow, rows_with,
};
use crate::text::Printable;
use crate::{
    Access, Binding, Block, BuiltIn, BuiltInVariable, ExecutionModes, InstructionGroup,
    InterfaceVariable, Module, Resource, Scalar, ScalarType, SpecConstant, SpecError, Stage,
    StorageClass, Type, built_in, extents,
};

/// An entry point of a [`Module`], with the resources and interface that its whole call tree uses.
/// It displays as ``vertex entry point `main` ``.
///
/// # Examples
///
/// ```
/// # fn f(module: &ashpipe_reflect::Module) {
/// for entry in module.entry_points() {
///     println!("{entry} has {} bindings", entry.bindings().len());
///     if let Some([x, y, z]) = entry.workgroup_size() {
///         println!("it runs in workgroups of {x} x {y} x {z}");
///     }
/// }
/// # }
/// ```
#[doc(alias = "OpEntryPoint")]
#[derive(Clone, Copy)]
pub struct EntryPoint<'m> {
    pub(crate) module: &'m Module,
    pub(crate) index: usize,
}

/// A workgroup size that has not been checked yet.
struct Workgroup<'m> {
    size: [Value; 3],
    /// The constants that it comes from.
    sources: &'m [u32],
}

impl<'m> EntryPoint<'m> {
    #[inline]
    pub(crate) fn row(&self) -> &'m EntryRow {
        &self.module.tables.entry_points[self.index]
    }

    #[inline]
    fn list(&self, span: Span) -> std::iter::Copied<std::slice::Iter<'m, u32>> {
        span.of(&self.module.tables.lists).iter().copied()
    }

    #[inline]
    pub(crate) fn uses_of(&self, variable: u32) -> &'m [Use] {
        let uses = self.row().uses.of(&self.module.tables.uses);
        rows_with(uses, variable, |used| used.target.variable)
    }

    /// The variables of one storage class that the code uses.
    fn used(&self, class: StorageClass) -> impl Iterator<Item = u32> + use<'m> {
        let tables = &*self.module.tables;
        let uses = self.row().uses.of(&tables.uses);
        // A variable has one row for each part of it that is used.
        uses.chunk_by(|a, b| a.target.variable == b.target.variable)
            .map(|parts| parts[0].target.variable)
            .filter(move |&variable| tables.variable(variable).class == class)
    }

    /// The first block of one storage class that the code uses.
    fn used_block(&self, class: StorageClass) -> Option<Block<'m>> {
        self.used(class).find_map(|variable| Block::of(self.module, variable))
    }

    /// The variables in the `OpEntryPoint`, each as an index and its row.
    pub(crate) fn listed(&self) -> impl Iterator<Item = (u32, &'m VariableRow)> + use<'m> {
        let tables = &*self.module.tables;
        self.list(self.row().listed)
            .filter(|&index| index != NONE)
            .map(|index| (index, tables.variable(index)))
    }

    /// Returns the module that the entry point belongs to.
    #[inline]
    pub fn module(&self) -> &'m Module {
        self.module
    }

    /// Returns the entry point's position in [`Module::entry_points`].
    #[inline]
    pub fn index(&self) -> usize {
        self.index
    }

    /// Returns the offset of the `OpEntryPoint` instruction, in words from the start of the module.
    pub fn word_offset(&self) -> usize {
        self.row().offset as usize
    }

    /// Returns the SPIR-V id of the entry point's function.
    pub fn function_id(&self) -> u32 {
        self.row().function_id
    }

    /// Returns the entry point's name. Entry points of different stages may share one.
    pub fn name(&self) -> &'m str {
        self.module.tables.name(self.row().name).unwrap_or("")
    }

    /// Returns the entry point's shader stage.
    #[inline]
    pub fn stage(&self) -> Stage {
        self.row().stage
    }

    /// Returns the resources that an instruction in the call tree refers to, in ascending order of
    /// set and binding. Variables that alias one binding are all listed, in declaration order.
    #[inline]
    pub fn bindings(&self) -> impl ExactSizeIterator<Item = Binding<'m>> + Clone + use<'m> {
        let entry = *self;
        self.list(self.row().bindings).map(move |variable| Binding {
            entry,
            resource: Resource { module: entry.module, variable },
        })
    }

    /// Returns the resources that the module declares and this entry point does not use.
    pub fn unused_resources(&self) -> impl Iterator<Item = Resource<'m>> + use<'m> {
        let entry = *self;
        self.module.resources().filter(move |resource| entry.uses_of(resource.variable).is_empty())
    }

    /// Returns the ids of the resources and push-constant blocks that `OpEntryPoint` lists although
    /// no instruction refers to them. Vulkan counts these as used.
    pub fn listed_unused(&self) -> impl Iterator<Item = u32> + use<'m> {
        let entry = *self;
        let needs_layout =
            |row: &VariableRow| row.is_resource() || row.class == StorageClass::PUSH_CONSTANT;
        self.listed()
            .filter(move |&(index, row)| needs_layout(row) && entry.uses_of(index).is_empty())
            .map(|(_, row)| row.id)
    }

    /// Returns the push-constant block that the entry point uses, if any.
    pub fn push_constants(&self) -> Option<Block<'m>> {
        self.used_block(StorageClass::PUSH_CONSTANT)
    }

    /// Returns the shader-record block that a ray-tracing entry point uses, if any.
    pub fn shader_record(&self) -> Option<Block<'m>> {
        self.used_block(StorageClass::SHADER_RECORD_BUFFER)
    }

    #[inline]
    fn interface(
        &self,
        span: Span,
    ) -> impl ExactSizeIterator<Item = InterfaceVariable<'m>> + Clone + use<'m> {
        let module = self.module;
        let stage = self.stage();
        self.list(span).map(move |variable| InterfaceVariable { module, variable, stage })
    }

    /// Returns the declared inputs other than built-ins, in ascending order of location and
    /// component.
    #[inline]
    pub fn inputs(&self) -> impl ExactSizeIterator<Item = InterfaceVariable<'m>> + Clone + use<'m> {
        self.interface(self.row().inputs)
    }

    /// Returns the declared outputs other than built-ins, in ascending order of location and
    /// component.
    #[inline]
    pub fn outputs(
        &self,
    ) -> impl ExactSizeIterator<Item = InterfaceVariable<'m>> + Clone + use<'m> {
        self.interface(self.row().outputs)
    }

    /// Returns the declared built-ins, each with whether the code reads or writes it.
    pub fn built_ins(&self) -> impl Iterator<Item = BuiltInVariable<'m>> + use<'m> {
        let entry = *self;
        // Before SPIR-V 1.4 a variable may be listed twice.
        let mut seen = HashSet::new();
        self.listed()
            .filter(move |&(index, _)| seen.insert(index))
            .flat_map(move |(index, _)| built_in::in_variable(entry, index))
    }

    /// Returns whether the entry point writes this built-in.
    pub fn writes(&self, built_in: BuiltIn) -> bool {
        self.built_ins()
            .any(|found| found.built_in() == built_in && found.access().contains(Access::WRITE))
    }

    /// Returns whether the entry point's call tree has an instruction of this group.
    pub fn executes(&self, group: InstructionGroup) -> bool {
        self.row().groups.contains(group)
    }

    fn mode_rows(&self) -> &'m [ModeRow] {
        rows_with(&self.module.tables.modes, self.function_id(), |mode| mode.function_id)
    }

    /// Returns the entry point's execution modes, except for the
    /// [`workgroup_size`](Self::workgroup_size).
    pub fn modes(&self) -> ExecutionModes {
        ExecutionModes::decode(self.mode_rows())
    }

    /// `None` if the stage has no workgroups, or the module gives no size.
    fn workgroup(&self) -> Option<Workgroup<'m>> {
        if !self.stage().has_workgroups() {
            return None;
        }
        let module = self.module;
        let tables = &*module.tables;
        // SPIR-V lets the built-in take precedence over any execution mode.
        if let Some(constant) = &tables.workgroup_size {
            let vector = module.value(*constant);
            let size = [0, 1, 2].map(|axis| {
                let (lane, _steps) = module.values.part(tables, vector, axis);
                lane.null_to_zero(ScalarType::U32)
            });
            return Some(Workgroup { size, sources: std::slice::from_ref(constant) });
        }
        // `LocalSizeId` sorts after `LocalSize`, and so wins if there are both.
        for row in self.mode_rows().iter().rev() {
            match row.mode {
                ExecutionMode::LocalSizeId => {
                    let size = row.operands.map(|constant| module.value(constant));
                    return Some(Workgroup { size, sources: &row.operands });
                }
                ExecutionMode::LocalSize => {
                    let size = row.operands.map(|literal| {
                        Value::Scalar(Scalar::from_bits(ScalarType::U32, literal.into()))
                    });
                    return Some(Workgroup { size, sources: &[] });
                }
                _ => {}
            }
        }
        None
    }

    /// Returns the workgroup size of a compute, task or mesh shader, or `None` for another stage or
    /// if the module gives none.
    ///
    /// The `WorkgroupSize` built-in overrides `LocalSize` and `LocalSizeId`. An axis whose constant
    /// is not valid is 0.
    #[doc(alias = "LocalSize")]
    pub fn workgroup_size(&self) -> Option<[u32; 3]> {
        let workgroup = self.workgroup()?;
        Some(workgroup.size.map(|value| match value {
            Value::Scalar(size) => extents::valid_length(size).unwrap_or(0),
            _ => 0,
        }))
    }

    /// Returns the specialization constants that the workgroup size depends on.
    pub fn workgroup_size_constants(&self) -> Vec<SpecConstant<'m>> {
        match self.workgroup() {
            Some(workgroup) => self.module.inputs(workgroup.sources),
            None => Vec::new(),
        }
    }

    /// Returns, for each axis, the `SpecId` of the constant that is the workgroup size on that
    /// axis. It is `None` for a size that is fixed, or is computed from constants.
    pub fn workgroup_size_ids(&self) -> [Option<u32>; 3] {
        let tables = &*self.module.tables;
        let mut ids = [None; 3];
        let Some(Workgroup { sources: mut axes, .. }) = self.workgroup() else { return ids };
        // The built-in is one constant, which is made of three.
        if let &[vector] = axes {
            let Definition::Composite(parts) = tables.constant(vector).definition else {
                return ids;
            };
            axes = parts.of(&tables.lists);
        }
        for (id, &axis) in ids.iter_mut().zip(axes) {
            if let Definition::Spec { spec_id, .. } = tables.constant(axis).definition {
                *id = Some(spec_id);
            }
        }
        ids
    }

    pub(crate) fn check_workgroup_size(&self) -> Result<(), SpecError> {
        let Some(Workgroup { size, sources }) = self.workgroup() else { return Ok(()) };
        for (value, axis) in size.into_iter().zip(['x', 'y', 'z']) {
            let what = || format!("the workgroup size in {axis} of the {self}");
            self.module.check_size(value, sources, what)?;
        }
        Ok(())
    }

    /// Returns the bytes of shared (`Workgroup`) memory that the entry point uses, as Vulkan counts
    /// them.
    pub fn shared_memory_size(&self) -> u64 {
        self.memory_size(StorageClass::WORKGROUP)
    }

    /// Returns the specialization constants that set the lengths of arrays in the entry point's
    /// shared memory, in ascending order of id.
    pub fn shared_memory_constants(&self) -> Vec<SpecConstant<'m>> {
        let tables = &*self.module.tables;
        let mut open = Vec::new();
        for variable in self.used(StorageClass::WORKGROUP) {
            open.push(tables.variable(variable).ty);
        }
        // Structs can share members, so each type is visited only once.
        let mut seen = HashSet::new();
        let mut lengths = Vec::new();
        while let Some(ty) = open.pop() {
            if !seen.insert(ty) {
                continue;
            }
            match tables.ty(ty).shape {
                Shape::Array { element, length } => {
                    lengths.push(length);
                    open.push(element);
                }
                Shape::SizedVector { length, .. } => lengths.push(length),
                Shape::Struct(members) => {
                    open.extend(members.of(&tables.members).iter().map(|member| member.ty));
                }
                _ => {}
            }
        }
        self.module.inputs(&lengths)
    }

    /// Returns the type of the payload that a task shader passes on, or that a mesh shader uses.
    pub fn task_payload(&self) -> Option<Type<'m>> {
        let variable = self.used(StorageClass::TASK_PAYLOAD).next()?;
        Some(Type { module: self.module, index: self.module.tables.variable(variable).ty })
    }

    /// Returns the bytes of task payload that a task or mesh shader uses.
    pub fn task_payload_size(&self) -> u64 {
        self.memory_size(StorageClass::TASK_PAYLOAD)
    }

    /// Returns a size in bytes that is enough for any ray payload or callable data that the entry
    /// point lists.
    pub fn ray_payload_size(&self) -> u64 {
        let mut largest = 0;
        for (_, variable) in self.listed() {
            if variable.class.is_ray_payload() {
                let layout = self.module.shared_layouts[variable.ty as usize];
                largest = largest.max(layout.size);
            }
        }
        largest
    }

    fn memory_size(&self, class: StorageClass) -> u64 {
        let module = self.module;
        let tables = &*module.tables;
        // Blocks in shared memory have explicit layouts, and all lie on top of each other.
        let mut largest_block = 0;
        for variable in self.used(class) {
            let ty = tables.variable(variable).ty;
            if tables.ty(ty).flags.contains(Flags::BLOCK) {
                largest_block = largest_block.max(module.extents[ty as usize].size);
            }
        }
        // The other variables are counted as if they followed, one after another.
        let mut whole = SharedLayout { size: largest_block, align: 1 };
        for variable in self.used(class) {
            let ty = tables.variable(variable).ty;
            if !tables.ty(ty).flags.contains(Flags::BLOCK) {
                whole.append(module.shared_layouts[ty as usize]);
            }
        }
        whole.size
    }
}

impl fmt::Display for EntryPoint<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} entry point `{}`", self.stage(), Printable(self.name()))
    }
}

crate::debug_as_display!(EntryPoint<'_>);

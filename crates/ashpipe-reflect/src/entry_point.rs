//! The view of one entry point.

use std::collections::HashSet;
use std::fmt;

use rspirv::spirv::ExecutionMode;

use crate::eval::{self, Value};
use crate::tables::{EntryRow, Flags, ModeRow, NONE, Notes, Number, Part, Span, Use, VariableRow};
use crate::text::Printable;
use crate::{
    Access, Binding, Block, BuiltIn, BuiltInVariable, ExecutionModes, InterfaceVariable, Module,
    Resource, Scalar, ScalarType, SpecConstant, SpecError, Stage, StorageClass, Type, extents,
};

/// An entry point, with what its whole call tree uses. Displays as ``vertex entry point `main` ``.
#[derive(Clone, Copy)]
pub struct EntryPoint<'m> {
    pub(crate) module: &'m Module,
    pub(crate) index: usize,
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
        let rest = &uses[uses.partition_point(|used| used.target.variable < variable)..];
        &rest[..rest.partition_point(|used| used.target.variable == variable)]
    }

    /// The variables of one storage class that the code uses.
    fn used(&self, class: StorageClass) -> impl Iterator<Item = (u32, &'m VariableRow)> + use<'m> {
        let tables = &*self.module.tables;
        let groups = self
            .row()
            .uses
            .of(&tables.uses)
            .chunk_by(|a, b| a.target.variable == b.target.variable);
        let variables =
            groups.map(|uses| (uses[0].target.variable, tables.variable(uses[0].target.variable)));
        variables.filter(move |(_, row)| row.class == class)
    }

    fn listed(&self) -> impl Iterator<Item = (u32, &'m VariableRow)> + use<'m> {
        let tables = &*self.module.tables;
        self.list(self.row().listed)
            .filter(|&index| index != NONE)
            .map(|index| (index, tables.variable(index)))
    }

    /// The module that it belongs to.
    #[inline]
    pub fn module(&self) -> &'m Module {
        self.module
    }

    /// Its position among the module's entry points.
    #[inline]
    pub fn index(&self) -> usize {
        self.index
    }

    /// Where its `OpEntryPoint` starts, in words from the start of the module.
    pub fn word_offset(&self) -> usize {
        self.row().offset as usize
    }

    /// The id of its function.
    pub fn function_id(&self) -> u32 {
        self.row().function_id
    }

    /// The name. Entry points of different stages may share one.
    pub fn name(&self) -> &'m str {
        self.module.tables.name(self.row().name).unwrap_or("")
    }

    /// The stage.
    #[inline]
    pub fn stage(&self) -> Stage {
        self.row().stage
    }

    /// The resources that an instruction in the call tree names, ascending by set and binding.
    /// Variables that alias one binding are all listed, in declaration order.
    #[inline]
    pub fn bindings(&self) -> impl ExactSizeIterator<Item = Binding<'m>> + Clone + use<'m> {
        let entry = *self;
        self.list(self.row().bindings).map(move |variable| Binding {
            entry,
            resource: Resource { module: entry.module, variable },
        })
    }

    /// The resources that the module declares and this entry point does not use.
    pub fn unused_resources(&self) -> impl Iterator<Item = Resource<'m>> + use<'m> {
        let entry = *self;
        self.module.resources().filter(move |resource| entry.uses_of(resource.variable).is_empty())
    }

    /// The ids of the resources and push-constant blocks that `OpEntryPoint` lists although no
    /// instruction names them. Vulkan counts these as used.
    pub fn listed_unused(&self) -> impl Iterator<Item = u32> + use<'m> {
        let entry = *self;
        let needs_layout =
            |row: &VariableRow| row.is_resource() || row.class == StorageClass::PUSH_CONSTANT;
        self.listed()
            .filter(move |&(index, row)| needs_layout(row) && entry.uses_of(index).is_empty())
            .map(|(_, row)| row.id)
    }

    /// The push-constant block that the code uses.
    pub fn push_constants(&self) -> Option<Block<'m>> {
        self.used(StorageClass::PUSH_CONSTANT)
            .find_map(|(variable, _)| Block::of(self.module, variable))
    }

    /// The shader-record block that the code uses, in a ray-tracing stage.
    pub fn shader_record(&self) -> Option<Block<'m>> {
        self.used(StorageClass::SHADER_RECORD_BUFFER)
            .find_map(|(variable, _)| Block::of(self.module, variable))
    }

    #[inline]
    fn interface(
        &self,
        span: Span,
    ) -> impl ExactSizeIterator<Item = InterfaceVariable<'m>> + Clone + use<'m> {
        let (module, stage) = (self.module, self.stage());
        self.list(span).map(move |variable| InterfaceVariable { module, variable, stage })
    }

    /// The declared inputs without built-ins, ascending by location and component.
    #[inline]
    pub fn inputs(&self) -> impl ExactSizeIterator<Item = InterfaceVariable<'m>> + Clone + use<'m> {
        self.interface(self.row().inputs)
    }

    /// The declared outputs without built-ins, ascending by location and component.
    #[inline]
    pub fn outputs(
        &self,
    ) -> impl ExactSizeIterator<Item = InterfaceVariable<'m>> + Clone + use<'m> {
        self.interface(self.row().outputs)
    }

    /// The declared built-ins, each with whether the code reads or writes it.
    pub fn built_ins(&self) -> impl Iterator<Item = BuiltInVariable<'m>> + use<'m> {
        // Before SPIR-V 1.4 a variable may be listed twice.
        let (entry, mut seen) = (*self, HashSet::new());
        self.listed().filter(move |&(index, _)| seen.insert(index)).flat_map(
            move |(index, variable)| {
                let ty = Type { module: entry.module, index: variable.ty };
                let describe = move |notes: &Notes, member: Option<u32>, ty| {
                    let built_in = BuiltIn::from_raw(notes.get(Number::BUILT_IN)?);
                    let reaches = |used: &&Use| match (used.target.part, member) {
                        (Part::Literal(picked), Some(own)) => picked == own,
                        _ => true,
                    };
                    let access = entry
                        .uses_of(index)
                        .iter()
                        .filter(reaches)
                        .map(|used| used.access)
                        .collect();
                    let qualifiers = variable.notes.qualifiers | notes.qualifiers;
                    Some(BuiltInVariable { built_in, variable, member, ty, qualifiers, access })
                };
                let has_members = ty.innermost().row().flags.contains(Flags::BUILT_IN_BLOCK);
                let members = ty.innermost().members().take_while(move |_| has_members).zip(0..);
                let members = members.filter_map(move |(member, position)| {
                    describe(&member.row.notes, Some(position), member.ty())
                });
                describe(&variable.notes, None, ty).into_iter().chain(members)
            },
        )
    }

    /// Whether the code writes this built-in.
    pub fn writes(&self, built_in: BuiltIn) -> bool {
        self.built_ins()
            .any(|found| found.built_in == built_in && found.access.contains(Access::WRITE))
    }

    fn mode_rows(&self) -> &'m [ModeRow] {
        let (modes, function) = (&self.module.tables.modes, self.function_id());
        let rest = &modes[modes.partition_point(|mode| mode.function_id < function)..];
        &rest[..rest.partition_point(|mode| mode.function_id == function)]
    }

    /// The execution modes, the workgroup size aside.
    pub fn modes(&self) -> ExecutionModes {
        ExecutionModes::decode(self.mode_rows())
    }

    /// The workgroup size as three values, and the constants that they come from.
    fn workgroup(&self) -> Option<([Value; 3], &'m [u32])> {
        let (module, tables) = (self.module, &*self.module.tables);
        if !self.stage().has_workgroups() {
            return None;
        }
        if let Some(constant) = &tables.workgroup_size {
            let lane = |axis| module.values.part(tables, module.value(*constant), axis).0;
            let size = [0, 1, 2].map(|axis| eval::typed(lane(axis), Some(ScalarType::U32)));
            return Some((size, std::slice::from_ref(constant)));
        }
        self.mode_rows().iter().rev().find_map(|row| match row.mode {
            ExecutionMode::LocalSizeId => {
                Some((row.operands.map(|constant| module.value(constant)), &row.operands[..]))
            }
            ExecutionMode::LocalSize => Some((
                row.operands
                    .map(|size| Value::Scalar(Scalar::from_bits(ScalarType::U32, size.into()))),
                &[][..],
            )),
            _ => None,
        })
    }

    /// The workgroup size of a compute, task or mesh shader. The `WorkgroupSize` built-in overrides
    /// `LocalSize` and `LocalSizeId`.
    pub fn workgroup_size(&self) -> Option<[u32; 3]> {
        let size = |value| {
            if let Value::Scalar(size) = value { extents::valid_length(size) } else { None }
        };
        Some(self.workgroup()?.0.map(|value| size(value).unwrap_or(0)))
    }

    /// The specialization constants that the workgroup size depends on.
    pub fn workgroup_size_constants(&self) -> Vec<SpecConstant<'m>> {
        self.workgroup().map_or(Vec::new(), |(_, sources)| self.module.inputs(sources))
    }

    pub(crate) fn check_workgroup_size(&self) -> Result<(), SpecError> {
        let Some((size, sources)) = self.workgroup() else { return Ok(()) };
        size.into_iter().zip(['x', 'y', 'z']).try_for_each(|(value, axis)| {
            self.module.check_size(value, sources, || {
                format!("the workgroup size in {axis} of the {self}")
            })
        })
    }

    /// The bytes of shared (`Workgroup`) memory that the code uses, as Vulkan counts them.
    pub fn shared_memory_size(&self) -> u64 {
        self.memory_size(StorageClass::WORKGROUP)
    }

    /// The bytes of task payload that a task or mesh shader uses.
    pub fn task_payload_size(&self) -> u64 {
        self.memory_size(StorageClass::TASK_PAYLOAD)
    }

    fn memory_size(&self, class: StorageClass) -> u64 {
        let module = self.module;
        let types = |is_block: bool| {
            let types = self.used(class).map(|(_, row)| row.ty as usize);
            types
                .filter(move |&ty| module.tables.types[ty].flags.contains(Flags::BLOCK) == is_block)
        };
        // Blocks in shared memory have explicit layouts, and all lie on top of each other.
        let largest_block = types(true).map(|ty| module.extents[ty].size).max().unwrap_or(0);
        types(false).map(|ty| module.shared_layouts[ty]).fold((largest_block, 1), extents::append).0
    }
}

impl fmt::Display for EntryPoint<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} entry point `{}`", self.stage(), Printable(self.name()))
    }
}

crate::debug_as_display!(EntryPoint<'_>);

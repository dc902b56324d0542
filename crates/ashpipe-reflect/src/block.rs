//! The view of a block.

use std::fmt;

use crate::tables::{Flags, VariableRow};
use crate::text::label;
use crate::{
    EntryPoint, Member, Module, PathError, Resource, SpecError, StorageClass, Type, TypeKind,
    overlap, path,
};

/// A variable with an explicit memory layout: a uniform or storage buffer, push constants or a
/// shader record.
///
/// # Examples
///
/// ```
/// # fn f(entry: ashpipe_reflect::EntryPoint) -> Result<(), ashpipe_reflect::PathError> {
/// if let Some(block) = entry.push_constants() {
///     let color = block.member("lights[2].color")?;
///     println!("{} is at byte {} of {}", color.ty(), color.offset(), block.size());
/// }
/// # Ok(()) }
/// ```
#[derive(Clone, Copy)]
pub struct Block<'m> {
    module: &'m Module,
    variable: u32,
    /// The entry points that it was looked up among, each as a module and an index.
    linked: &'m [(Module, usize)],
}

impl<'m> Block<'m> {
    pub(crate) fn of(module: &'m Module, variable: u32) -> Option<Self> {
        use StorageClass as Class;
        let block = Self { module, variable, linked: &[] };
        let is_explicit = matches!(
            block.storage_class(),
            Class::UNIFORM
                | Class::STORAGE_BUFFER
                | Class::PUSH_CONSTANT
                | Class::SHADER_RECORD_BUFFER
        );
        if is_explicit && matches!(block.ty().kind(), TypeKind::Struct) {
            Some(block)
        } else {
            None
        }
    }

    fn row(&self) -> &'m VariableRow {
        self.module.tables.variable(self.variable)
    }

    /// Returns the SPIR-V id of the block's variable.
    pub fn id(&self) -> u32 {
        self.row().id
    }

    /// Returns the block's variable as a resource, or `None` for push constants or a shader record.
    pub fn resource(&self) -> Option<Resource<'m>> {
        if !self.row().is_resource() {
            return None;
        }
        Some(Resource { module: self.module, variable: self.variable })
    }

    /// This block as one of a pipeline's, whose other stages may declare it too.
    #[doc(hidden)]
    pub fn linked_with(self, entries: &'m [(Module, usize)]) -> Self {
        Self { linked: entries, ..self }
    }

    /// The entry points that were given to [`linked_with`](Self::linked_with).
    #[doc(hidden)]
    pub fn linked_entries(&self) -> impl Iterator<Item = EntryPoint<'m>> + Clone + use<'m> {
        self.linked.iter().filter_map(|(module, index)| module.entry_point(*index))
    }

    /// Returns the name of the block's variable, or of its struct if the variable has none.
    pub fn name(&self) -> Option<&'m str> {
        self.module.tables.name(self.row().notes.name).or(self.ty().name())
    }

    /// Returns the block's storage class. It is `StorageBuffer` for an old-style `BufferBlock` too.
    pub fn storage_class(&self) -> StorageClass {
        match self.row().class {
            StorageClass::UNIFORM if self.ty().row().flags.contains(Flags::BUFFER_BLOCK) => {
                StorageClass::STORAGE_BUFFER
            }
            class => class,
        }
    }

    /// Returns the block's struct type.
    pub fn ty(&self) -> Type<'m> {
        Type { module: self.module, index: self.row().ty }.innermost()
    }

    /// Returns the byte offset of the block's lowest member.
    pub fn start(&self) -> u64 {
        self.members().map(|member| member.offset()).min().unwrap_or(0)
    }

    /// Returns the byte offset at which the block's fixed part ends, with no padding after it. A
    /// final runtime array starts there.
    pub fn size(&self) -> u64 {
        self.ty().size()
    }

    /// Returns the block's top-level members, in declaration order.
    pub fn members(&self) -> impl ExactSizeIterator<Item = Member<'m>> + Clone + use<'m> {
        self.ty().members()
    }

    /// Returns the member at a path such as `lights[2].color`, with its offset from the start of
    /// the block.
    ///
    /// A number selects a member by position (`0[2].1`), for stripped modules. A struct whose only
    /// member wraps the data, as naga and Slang write them, need not be named.
    ///
    /// # Errors
    ///
    /// - [`PathError::NoMember`] if a name or position is not that of a member.
    /// - [`PathError::BadIndex`] if an index is past the end.
    /// - [`PathError::NotIndexable`] if what is indexed is not an array, a vector or a column-major
    ///   matrix.
    /// - [`PathError::Syntax`] if `path` is malformed.
    pub fn member(&self, path: &str) -> Result<Member<'m>, PathError> {
        path::follow(self, path)
    }

    /// Checks that no array which specialization has grown runs into what follows it. Offsets are
    /// fixed when a shader is compiled.
    ///
    /// # Errors
    ///
    /// Returns [`SpecError::Overlap`] if a member runs into the next, or an array's element
    /// outgrows its stride.
    pub fn check_overlap(&self) -> Result<(), SpecError> {
        overlap::check(self.ty(), self)
    }
}

impl fmt::Display for Block<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "block {}", label(self.name(), self.id()))
    }
}

crate::debug_as_display!(Block<'_>);

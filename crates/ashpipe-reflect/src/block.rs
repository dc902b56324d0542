//! Views of blocks and their members.

use std::collections::HashSet;
use std::fmt;

use crate::extents::member_size;
use crate::tables::{Flags, MemberRow, Number, Shape, VariableRow};
use crate::text::{Printable, label, nearest};
use crate::{EntryPoint, Module, PathError, Resource, SpecError, StorageClass, Type, TypeKind};

/// Memory with an explicit layout: a uniform or storage buffer, push constants or a shader record.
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
        (is_explicit && matches!(block.ty().kind(), TypeKind::Struct)).then_some(block)
    }

    fn row(&self) -> &'m VariableRow {
        self.module.tables.variable(self.variable)
    }

    /// The id of the variable.
    pub fn id(&self) -> u32 {
        self.row().id
    }

    /// The variable as a resource, unless this is push constants or a shader record.
    pub fn resource(&self) -> Option<Resource<'m>> {
        let resource = Resource { module: self.module, variable: self.variable };
        self.row().is_resource().then_some(resource)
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

    /// The variable's name, or the block's own if the variable has none.
    pub fn name(&self) -> Option<&'m str> {
        self.module.tables.name(self.row().notes.name).or(self.ty().name())
    }

    /// The storage class. It is `StorageBuffer` for an old-style `BufferBlock` too.
    pub fn storage_class(&self) -> StorageClass {
        match self.row().class {
            StorageClass::UNIFORM if self.ty().row().flags.contains(Flags::BUFFER_BLOCK) => {
                StorageClass::STORAGE_BUFFER
            }
            class => class,
        }
    }

    /// The struct type.
    pub fn ty(&self) -> Type<'m> {
        Type { module: self.module, index: self.row().ty }.innermost()
    }

    /// The offset of the lowest member.
    pub fn start(&self) -> u64 {
        self.members().map(|member| member.offset()).min().unwrap_or(0)
    }

    /// Where the fixed part ends, with no padding after it. A final runtime array starts here.
    pub fn size(&self) -> u64 {
        self.ty().size()
    }

    /// The top-level members, in declaration order.
    pub fn members(&self) -> impl ExactSizeIterator<Item = Member<'m>> + Clone + use<'m> {
        self.ty().members()
    }

    /// The member at a path such as `lights[2].color`, with its offset from the start of the block.
    ///
    /// A number picks a member by position (`0[2].1`), for stripped modules. A struct whose only
    /// member wraps the data, as naga and Slang write them, need not be named.
    pub fn member(&self, path: &str) -> Result<Member<'m>, PathError> {
        let mut current: Option<Member<'m>> = None;
        let mut rest = path;
        loop {
            let parent = || match &path[..path.len() - rest.len()] {
                "" => self.to_string(),
                walked => format!("`{}`", Printable(walked.trim_end_matches('.'))),
            };
            let (ty, offset) =
                current.map_or((self.ty(), 0), |member| (member.ty(), member.offset));
            let (member, after) = match rest.strip_prefix('[') {
                Some(inside) => {
                    let parsed = inside
                        .split_once(']')
                        .and_then(|(index, after)| Some((index.parse().ok()?, after)));
                    let (index, after) =
                        parsed.ok_or_else(|| PathError::Syntax(path.to_owned()))?;
                    let array =
                        current.or_else(|| only_member(ty, offset)).map(|it| it.unwrapped());
                    let element = array.and_then(|array| array.element(index));
                    (element.ok_or_else(|| bad_index(array, ty, parent(), index))?, after)
                }
                None => find(ty, offset, rest).ok_or_else(|| no_member(ty, parent(), rest))?,
            };
            (current, rest) = match after.as_bytes() {
                [] => return Ok(member),
                [b'[', ..] => (Some(member), after),
                [b'.', _, ..] => (Some(member), &after[1..]),
                _ => return Err(PathError::Syntax(path.to_owned())),
            };
        }
    }

    /// Checks that no array which specialization has grown runs into what follows it.
    pub fn check_overlap(&self) -> Result<(), SpecError> {
        let is_specialized = |ty: &Type| ty.row().flags.contains(Flags::SPECIALIZED);
        if !is_specialized(&self.ty()) {
            return Ok(());
        }
        let overlap = |member: Member, size: u64, next: String, offset: u64| SpecError::Overlap {
            block: self.to_string(),
            member: member.to_string(),
            end: member.offset.saturating_add(size),
            next,
            offset,
            inputs: self.module.inputs_note(&lengths(member.ty())),
        };
        let (mut open, mut seen) = (vec![self.ty()], HashSet::new());
        while let Some(ty) = open.pop() {
            let mut members: Vec<_> = ty.members().collect();
            members.sort_by_key(Member::offset);
            for (position, &member) in
                members.iter().enumerate().filter(|(_, member)| is_specialized(&member.ty()))
            {
                if let Some(next) =
                    members.get(position + 1).filter(|next| member.end() > next.offset)
                {
                    return Err(overlap(member, member.size(), next.to_string(), next.offset));
                }
                let mut inner = member;
                while let (Some(first), Some(stride)) = (inner.element(0), inner.array_stride()) {
                    if first.size() > stride.into() {
                        let next = member.offset.saturating_add(stride.into());
                        return Err(overlap(
                            member,
                            first.size(),
                            "its second element".to_owned(),
                            next,
                        ));
                    }
                    inner = first;
                }
                open.extend(Some(inner.ty()).filter(|ty| seen.insert(ty.index)));
            }
        }
        Ok(())
    }
}

/// The constants that are lengths of `ty`'s own array dimensions.
fn lengths(ty: Type) -> Vec<u32> {
    let dimensions = std::iter::successors(Some(ty), |ty| {
        ty.row().shape.element().map(|inner| ty.sibling(inner))
    });
    dimensions
        .filter_map(|ty| {
            if let Shape::Array { length, .. } = ty.row().shape { Some(length) } else { None }
        })
        .collect()
}

fn only_member(ty: Type<'_>, offset: u64) -> Option<Member<'_>> {
    let mut members = Member::all(ty, offset);
    if members.len() == 1 { members.next() } else { None }
}

fn first_segment(path: &str) -> &str {
    path.split(['.', '[']).next().unwrap_or(path)
}

/// The member of `ty` that `path` starts with, and the rest of the path. Names may contain dots,
/// so the longest that fits wins.
fn find<'m, 'p>(ty: Type<'m>, offset: u64, path: &'p str) -> Option<(Member<'m>, &'p str)> {
    let named = Member::all(ty, offset).filter_map(|member| {
        let after = path.strip_prefix(member.name()?)?;
        matches!(after.as_bytes().first(), None | Some(b'.' | b'[')).then_some((member, after))
    });
    named.min_by_key(|(_, after)| after.len()).or_else(|| match first_segment(path).parse() {
        Ok(position) => {
            Some((Member::all(ty, offset).nth(position)?, &path[first_segment(path).len()..]))
        }
        Err(_) => only_member(ty, offset).and_then(|inner| find(inner.ty(), inner.offset, path)),
    })
}

fn bad_index(array: Option<Member>, ty: Type, parent: String, index: u32) -> PathError {
    let ty = array.map_or(ty, |array| array.ty());
    match ty.kind() {
        TypeKind::Matrix { .. } if index < ty.part_count() => {
            PathError::NotIndexable { parent, ty: format!("a row-major {ty}") }
        }
        TypeKind::Array { .. } | TypeKind::Vector { .. } | TypeKind::Matrix { .. } => {
            PathError::BadIndex { parent, index, ty: ty.to_string() }
        }
        _ => PathError::NotIndexable { parent, ty: ty.to_string() },
    }
}

fn no_member(ty: Type, parent: String, path: &str) -> PathError {
    let name = first_segment(path);
    let levels = std::iter::successors(Some(ty), |&ty| only_member(ty, 0).map(|inner| inner.ty()));
    let close =
        nearest(name, levels.flat_map(|ty| ty.members()).filter_map(|member| member.name()));
    PathError::NoMember { parent, name: name.to_owned(), nearest: close.map(str::to_owned) }
}

impl fmt::Display for Block<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "block {}", label(self.name(), self.id()))
    }
}

crate::debug_as_display!(Block<'_>);

/// A member of a struct, or an element of a member, at a known offset.
#[derive(Clone, Copy)]
pub struct Member<'m> {
    pub(crate) row: &'m MemberRow,
    ty: Type<'m>,
    offset: u64,
}

impl<'m> Member<'m> {
    /// The members of a `ty` that lies at `base`.
    pub(crate) fn all(
        ty: Type<'m>,
        base: u64,
    ) -> impl ExactSizeIterator<Item = Self> + Clone + use<'m> {
        let rows = ty.row().shape.members().of(&ty.module.tables.members);
        rows.iter().map(move |row| {
            let offset = base.saturating_add(row.notes.get(Number::OFFSET).unwrap_or(0).into());
            Self { row, ty: ty.sibling(row.ty), offset }
        })
    }

    /// The name, unless it was stripped. An element has its array's.
    pub fn name(&self) -> Option<&'m str> {
        self.ty.module.tables.name(self.row.notes.name)
    }

    /// The type.
    pub fn ty(&self) -> Type<'m> {
        self.ty
    }

    /// The offset in bytes from the start of the block or type through which it was reached.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The size in bytes: stride times length for an array, stride times columns for a matrix
    /// (times rows if it is row-major), and 0 for a runtime array.
    pub fn size(&self) -> u64 {
        member_size(&self.ty.module.tables, &self.ty.module.extents, self.ty.index, self.row)
    }

    /// Offset plus size.
    pub fn end(&self) -> u64 {
        self.offset.saturating_add(self.size())
    }

    /// The bytes from one element to the next, if this is an array.
    pub fn array_stride(&self) -> Option<u32> {
        if let TypeKind::Array { stride, .. } = self.ty.kind() { stride } else { None }
    }

    /// The bytes from one column (or row) to the next, if this is a matrix or an array of them.
    pub fn matrix_stride(&self) -> Option<u32> {
        self.row.notes.get(Number::MATRIX_STRIDE)
    }

    /// Whether a matrix is stored row by row.
    pub fn is_row_major(&self) -> bool {
        self.row.notes.flags.contains(Flags::ROW_MAJOR)
    }

    /// The members, if this is a struct.
    pub fn members(&self) -> impl ExactSizeIterator<Item = Self> + Clone + use<'m> {
        Self::all(self.ty, self.offset)
    }

    /// Element `index` of an array, lane of a vector or column of a matrix, unless it is past the
    /// end. The columns of a row-major matrix do not lie in one place, and cannot be picked.
    pub fn element(&self, index: u32) -> Option<Self> {
        let ty = self.ty.part(index)?;
        let stride = match self.ty.kind() {
            TypeKind::Array { stride, .. } => stride.map_or(ty.size(), u64::from),
            TypeKind::Vector { .. } => ty.size(),
            TypeKind::Matrix { .. } if !self.is_row_major() => {
                self.matrix_stride().map_or(ty.size(), u64::from)
            }
            _ => return None,
        };
        Some(Self {
            row: self.row,
            ty,
            offset: self.offset.saturating_add(stride.saturating_mul(index.into())),
        })
    }

    /// What is inside any structs of just one member; this if it is no such struct.
    pub fn unwrapped(&self) -> Self {
        let levels =
            std::iter::successors(Some(*self), |outer| only_member(outer.ty, outer.offset));
        levels.last().unwrap_or(*self)
    }
}

impl fmt::Display for Member<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => write!(f, "`{}`", Printable(name)),
            None => write!(f, "at offset {}", self.offset),
        }
    }
}

crate::debug_as_display!(Member<'_>);

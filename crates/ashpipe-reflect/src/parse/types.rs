//! Type declarations.

use rspirv::spirv::{Dim, FPEncoding, Op};

use super::ids::Meaning;
use super::{Parser, Result};
use crate::binary::Instruction;
use crate::eval::Values;
use crate::extents::{self, Extent};
use crate::limits::MAX_TYPE_DEPTH;
use crate::tables::{
    Definition, Flags, MatrixRow, MemberRow, NONE, Notes, Number, Shape, Span, TypeRow,
};
use crate::{Dimension, ImageType, ParseErrorKind as Kind, ScalarType, StorageClass};

/// What an array or struct takes over from its parts.
const INHERITED: Flags = Flags::REFERS.union(Flags::SPECIALIZED);

/// The `Depth` operand of a depth image. 0 says that it is none, and 2 leaves that open.
const DEPTH_IMAGE: u32 = 1;

/// The `Sampled` operand of an image that is used without a sampler.
const STORAGE_IMAGE: u32 = 2;

const BFLOAT16: u32 = FPEncoding::BFloat16KHR as u32;
const FLOAT8_E4M3: u32 = FPEncoding::Float8E4M3EXT as u32;
const FLOAT8_E5M2: u32 = FPEncoding::Float8E5M2EXT as u32;

/// Room for the members of all structs in most shaders.
const USUAL_MEMBERS: usize = 20;

impl Parser<'_> {
    #[inline(always)]
    pub(super) fn type_of(&mut self, id: u32, inst: Instruction) -> Result<u32> {
        match self.ids.meaning(id).ty() {
            Some(index) => Ok(index),
            None => self.unknown_type(id, inst),
        }
    }

    #[cold]
    fn unknown_type(&mut self, id: u32, inst: Instruction) -> Result<u32> {
        if !self.may_be_unknown(id) {
            return Err(inst.error(Kind::WrongId { id, expected: "a type" }));
        }
        self.push_type(TypeRow::new(id, Shape::Other), inst)?;
        Ok(self.tables.types.len() as u32 - 1)
    }

    /// A stand-in for a type that the module does not state.
    #[cold]
    pub(super) fn anonymous_type(&mut self) -> u32 {
        self.tables.types.push(TypeRow::new(0, Shape::Other));
        self.extents.push(Extent::default());
        self.tables.types.len() as u32 - 1
    }

    #[inline(always)]
    fn push_type(&mut self, row: TypeRow, inst: Instruction) -> Result {
        let index = self.tables.types.len() as u32;
        let is_reference = row.flags.contains(Flags::REFERS);
        let meaning = if is_reference { Meaning::Reference(index) } else { Meaning::Data(index) };
        self.ids.define(row.id, meaning, inst)?;
        if let Shape::Struct(_) | Shape::Array { .. } = row.shape {
            self.tables.has_referring_aggregates |= is_reference;
        }
        // No constant is evaluated yet. If a length needs that, all types are measured again.
        self.extents.push(extents::of(&row, self.tables, &Values::default(), self.extents));
        self.tables.types.push(row);
        Ok(())
    }

    #[inline(always)]
    fn shape_of(&mut self, id: u32, inst: Instruction) -> Result<Shape> {
        let index = self.type_of(id, inst)?;
        Ok(self.tables.ty(index).shape)
    }

    /// The notes on an id that is about to be defined.
    #[inline(always)]
    pub(super) fn notes_on(&mut self, id: u32, members: Span) -> Result<Notes> {
        let latest = if let Meaning::Undefined(latest) = self.ids.meaning(id) { latest } else { 0 };
        self.notes(latest, members)
    }

    /// A type that is no more than its shape.
    #[inline(always)]
    pub(super) fn plain_type(&mut self, shape: Shape, inst: Instruction) -> Result {
        let &[id] = inst.first()?;
        self.push_type(TypeRow::new(id, shape), inst)
    }

    #[inline]
    pub(super) fn handle_type(&mut self, shape: Shape, inst: Instruction) -> Result {
        let &[id] = inst.first()?;
        self.push_type(TypeRow { flags: Flags::REFERS, ..TypeRow::new(id, shape) }, inst)
    }

    /// Marks a type of a new kind as a handle, which only its use in a descriptor reveals.
    #[cold]
    pub(super) fn mark_as_handle(&mut self, ty: u32, inst: Instruction) -> Result {
        let row = &mut self.tables.types[ty as usize];
        // An anonymous type has the id 0, and no entry among the ids.
        if matches!(row.shape, Shape::Other) && row.id != 0 {
            row.flags |= Flags::REFERS;
            *self.ids.slot(row.id, inst)? = Meaning::Reference(ty);
            // Arrays of it may have been declared already.
            self.tables.has_referring_aggregates = true;
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn number_type(&mut self, op: Op, inst: Instruction) -> Result {
        let (&[_, width], rest) = inst.split()?;
        // After the width, an integer has its signedness. A float has an operand there only if its
        // encoding is not IEEE 754.
        let scalar = match (op, width, rest) {
            (Op::TypeFloat, 32, []) => ScalarType::F32,
            (Op::TypeInt, 32, [0]) => ScalarType::U32,
            (Op::TypeInt, 32, [_]) => ScalarType::I32,
            (Op::TypeFloat, 16, []) => ScalarType::F16,
            (Op::TypeFloat, 64, []) => ScalarType::F64,
            (Op::TypeInt, 8, [0]) => ScalarType::U8,
            (Op::TypeInt, 8, [_]) => ScalarType::I8,
            (Op::TypeInt, 16, [0]) => ScalarType::U16,
            (Op::TypeInt, 16, [_]) => ScalarType::I16,
            (Op::TypeInt, 64, [0]) => ScalarType::U64,
            (Op::TypeInt, 64, [_]) => ScalarType::I64,
            (Op::TypeFloat, 16, &[BFLOAT16]) => ScalarType::BF16,
            (Op::TypeFloat, 8, &[FLOAT8_E4M3]) => ScalarType::F8E4M3,
            (Op::TypeFloat, 8, &[FLOAT8_E5M2]) => ScalarType::F8E5M2,
            (_, 1..=64, _) => ScalarType::Other(width as u8),
            _ => return Err(inst.malformed("a number type has an impossible width")),
        };
        self.plain_type(Shape::Scalar(scalar), inst)
    }

    #[inline(always)]
    pub(super) fn vector_type(&mut self, inst: Instruction) -> Result {
        let &[_, lane, count] = inst.first()?;
        let lane = self.type_of(lane, inst)?;
        match self.tables.ty(lane).shape {
            Shape::Scalar(scalar) if count > 0 => {
                self.plain_type(Shape::Vector { scalar, count, lane }, inst)
            }
            Shape::Other => self.plain_type(Shape::Other, inst),
            _ => Err(inst.malformed("a vector is not made of scalars")),
        }
    }

    /// A long or cooperative vector, whose length is a constant.
    #[cold]
    pub(super) fn sized_vector_type(&mut self, inst: Instruction) -> Result {
        self.tables.needs_thorough_scan = true;
        let &[id, lane, length] = inst.first()?;
        let lane = self.type_of(lane, inst)?;
        let Shape::Scalar(scalar) = self.tables.ty(lane).shape else {
            return self.plain_type(Shape::Other, inst);
        };
        let length = self.constant_of(length, inst)?;
        let mut row = TypeRow::new(id, Shape::SizedVector { scalar, length, lane });
        row.flags.set(Flags::SPECIALIZED, self.tables.literal(length).is_none());
        self.push_type(row, inst)
    }

    #[cold]
    pub(super) fn cooperative_matrix_type(&mut self, inst: Instruction) -> Result {
        self.tables.needs_thorough_scan = true;
        let (&[_, component, scope, rows, columns], role) = inst.split()?;
        if let Shape::Scalar(scalar) = self.shape_of(component, inst)? {
            let scope = self.constant_of(scope, inst)?;
            let rows = self.constant_of(rows, inst)?;
            let columns = self.constant_of(columns, inst)?;
            let role = match role.first() {
                Some(&role) => self.constant_of(role, inst)?,
                None => NONE,
            };
            let ty = self.tables.types.len() as u32;
            let row = MatrixRow { ty, scalar, scope, rows, columns, role };
            self.tables.cooperative().matrices.push(row);
        }
        self.plain_type(Shape::Other, inst)
    }

    #[inline]
    pub(super) fn matrix_type(&mut self, inst: Instruction) -> Result {
        let &[_, column, columns] = inst.first()?;
        let column = self.type_of(column, inst)?;
        match (&self.tables.ty(column).shape, u8::try_from(columns)) {
            (&Shape::Vector { scalar, count: rows @ ..=255, .. }, Ok(columns @ 1..)) => {
                let rows = rows as u8;
                self.plain_type(Shape::Matrix { scalar, columns, rows, column }, inst)
            }
            (Shape::Other | Shape::Vector { count: 256.., .. } | Shape::SizedVector { .. }, _) => {
                self.plain_type(Shape::Other, inst)
            }
            _ => Err(inst.malformed("a matrix is not made of a few vectors")),
        }
    }

    /// A pointer whose `pointee` is `NONE` is untyped, or declared ahead of what it points at.
    #[inline(always)]
    pub(super) fn pointer_type(&mut self, pointee: u32, inst: Instruction) -> Result {
        let &[id, class] = inst.first()?;
        let class = StorageClass::from_raw(class);
        let mut row = TypeRow::new(id, Shape::Pointer { class, pointee });
        // A buffer address is plain data: what it reaches is no variable's.
        if class == StorageClass::PHYSICAL_STORAGE_BUFFER {
            let notes = self.notes_on(id, Span::default())?;
            row.array_stride = notes.get(Number::ARRAY_STRIDE).unwrap_or(NONE);
        } else {
            row.flags = Flags::REFERS;
        }
        // Structs may already refer to the row of an `OpTypeForwardPointer`, so that is completed.
        if let Some(forward) = self.ids.meaning(id).ty()
            && let Shape::Pointer { pointee: ahead @ NONE, .. } =
                &mut self.tables.types[forward as usize].shape
        {
            *ahead = pointee;
            return Ok(());
        }
        self.push_type(row, inst)
    }

    pub(super) fn untyped_pointer_type(&mut self, inst: Instruction) -> Result {
        let &[_id, class] = inst.first()?;
        // What is in `UniformConstant` is descriptors, which have no layout to find.
        if StorageClass::from_raw(class) != StorageClass::UNIFORM_CONSTANT {
            self.tables.needs_thorough_scan = true;
        }
        self.pointer_type(NONE, inst)
    }

    pub(super) fn array_type(&mut self, op: Op, inst: Instruction) -> Result {
        let &[id, element] = inst.first()?;
        let element = self.type_of(element, inst)?;
        let inner = *self.tables.ty(element);
        let mut flags = inner.flags & INHERITED;
        let shape = if op == Op::TypeArray {
            let &[_id, _element, length] = inst.first()?;
            let length = self.constant_of(length, inst)?;
            if !matches!(self.tables.constant(length).definition, Definition::Scalar(_)) {
                flags |= Flags::SPECIALIZED;
            }
            Shape::Array { element, length }
        } else {
            Shape::RuntimeArray { element }
        };
        let notes = self.notes_on(id, Span::default())?;
        let row = TypeRow {
            id,
            shape,
            name: notes.name,
            array_stride: notes.get(Number::ARRAY_STRIDE).unwrap_or(NONE),
            flags,
            depth: deeper(inner.depth, inst)?,
            part_level: array_part_level(&inner),
        };
        self.push_type(row, inst)
    }

    pub(super) fn struct_type(&mut self, inst: Instruction) -> Result {
        let (&[id], member_types) = inst.split()?;
        let start = self.tables.members.len();
        let mut flags = Flags::empty();
        let mut depth = 0;
        // Reserved only now, so that a module without structs allocates nothing for them.
        if start == 0 {
            self.tables.members = Vec::with_capacity(member_types.len().max(USUAL_MEMBERS));
        }
        for &ty in member_types {
            let ty = self.type_of(ty, inst)?;
            flags |= self.tables.ty(ty).flags & INHERITED;
            depth = depth.max(self.tables.ty(ty).depth);
            self.tables.members.push(MemberRow { ty, notes: Notes::EMPTY });
        }
        let members = Span::new(start, self.tables.members.len());
        // This also writes the members' names and decorations to the rows just added.
        let notes = self.notes_on(id, members)?;
        let rows = members.of(&self.tables.members);
        let has_built_ins = rows.iter().any(|member| member.notes.get(Number::BUILT_IN).is_some());
        flags.set(Flags::BUILT_IN_BLOCK, has_built_ins);
        let row = TypeRow {
            name: notes.name,
            flags: flags | notes.flags,
            depth: deeper(depth, inst)?,
            part_level: has_built_ins.into(),
            ..TypeRow::new(id, Shape::Struct(members))
        };
        self.push_type(row, inst)
    }

    pub(super) fn image_type(&mut self, inst: Instruction) -> Result {
        let &[_, sampled_type, dim, depth, arrayed, multisampled, sampled, format] =
            inst.first()?;
        let image = ImageType {
            sampled_type: self.shape_of(sampled_type, inst)?.scalar().unwrap_or(ScalarType::F32),
            dimension: match Dim::from_u32(dim) {
                Some(Dim::Dim1D) => Dimension::D1,
                Some(Dim::Dim2D) => Dimension::D2,
                Some(Dim::Dim3D) => Dimension::D3,
                Some(Dim::DimCube) => Dimension::Cube,
                Some(Dim::DimBuffer) => Dimension::Buffer,
                Some(Dim::DimSubpassData) => Dimension::SubpassData,
                _ => Dimension::Other,
            },
            depth: depth == DEPTH_IMAGE,
            arrayed: arrayed != 0,
            multisampled: multisampled != 0,
            storage: sampled == STORAGE_IMAGE,
            format: format
                .try_into()
                .map_err(|_| inst.malformed("an image has an impossible format"))?,
        };
        self.handle_type(Shape::Image(image), inst)
    }

    pub(super) fn sampled_image_type(&mut self, inst: Instruction) -> Result {
        let &[_, image] = inst.first()?;
        match self.shape_of(image, inst)? {
            Shape::Image(image) => self.handle_type(Shape::SampledImage(image), inst),
            _ => Err(inst.error(Kind::WrongId { id: image, expected: "an image type" })),
        }
    }
}

impl TypeRow {
    #[inline(always)]
    fn new(id: u32, shape: Shape) -> Self {
        Self {
            id,
            shape,
            name: Span::default(),
            array_stride: NONE,
            flags: Flags::empty(),
            depth: 0,
            part_level: 0,
        }
    }
}

/// The [`TypeRow::part_level`] of an array of `element`.
#[inline]
fn array_part_level(element: &TypeRow) -> u8 {
    // As in `gl_in[i].gl_Position`, the first index picks the vertex and the second the built-in.
    if element.flags.contains(Flags::BUILT_IN_BLOCK) {
        return 2;
    }
    let may_hold_descriptors = match element.shape {
        // Vulkan allows an array of descriptors only one dimension.
        Shape::Array { .. } | Shape::RuntimeArray { .. } => false,
        // A type of a new kind may turn out to be a handle.
        Shape::Other => true,
        _ => element.flags.intersects(Flags::BLOCK | Flags::BUFFER_BLOCK | Flags::REFERS),
    };
    if may_hold_descriptors { 1 } else { 0 }
}

fn deeper(depth: u8, inst: Instruction) -> Result<u8> {
    if depth == MAX_TYPE_DEPTH { Err(inst.error(Kind::TooDeep)) } else { Ok(depth + 1) }
}

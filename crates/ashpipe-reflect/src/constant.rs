//! Views of constants.

use std::fmt;

use crate::eval::Value;
use crate::tables::{Shape, SpecRow};
use crate::text::Printable;
use crate::{Module, Scalar, ScalarType, Type};

/// A specialization constant, which stands for all the constants that share one `SpecId`.
///
/// It displays as `` `NAME` (id 2) ``.
///
/// # Examples
///
/// ```
/// # fn f(module: &ashpipe_reflect::Module) {
/// for constant in module.spec_constants() {
///     println!("{constant}: {} = {}", constant.ty(), constant.value());
/// }
/// # }
/// ```
#[doc(alias = "SpecId")]
#[derive(Clone, Copy)]
pub struct SpecConstant<'m> {
    pub(crate) module: &'m Module,
    pub(crate) index: usize,
    /// The value of the one constant that some figure came from. Until the id is set, its constants
    /// may differ: glslang gives a workgroup size a default of its own.
    pub(crate) reached: Option<Scalar>,
}

impl<'m> SpecConstant<'m> {
    #[inline]
    fn row(&self) -> &'m SpecRow {
        &self.module.tables.spec_constants[self.index]
    }

    /// Returns the constant's `SpecId`, which is its `constantID` in a specialization map.
    #[doc(alias = "constantID")]
    #[inline]
    pub fn id(&self) -> u32 {
        self.row().spec_id
    }

    /// Returns the constant's name, unless it was stripped.
    pub fn name(&self) -> Option<&'m str> {
        self.module.tables.name(self.row().name)
    }

    /// Returns the constant's type, whose size is that of its entry in a specialization map.
    pub fn ty(&self) -> ScalarType {
        self.default().ty()
    }

    /// Returns the default value that the module declares.
    #[inline]
    pub fn default(&self) -> Scalar {
        self.row().default
    }

    /// Returns the value after specialization, which is the default if none was set.
    pub fn value(&self) -> Scalar {
        self.given().unwrap_or(self.default())
    }

    #[inline]
    fn given(&self) -> Option<Scalar> {
        *self.module.given.get(self.index)?
    }

    /// Returns the value that a driver must be given, or `None` if none was set or every constant
    /// with this id has it by default.
    #[inline]
    pub fn changed_value(&self) -> Option<Scalar> {
        let value = self.given()?;
        // Setting the default still changes a constant that has the same id and another default.
        let is_changed = value != self.default() || self.row().has_other_defaults;
        if is_changed { Some(value) } else { None }
    }

    /// Names the constants behind a figure, to follow it in a message: `` (from `A` = 1)``. It is
    /// empty if there are none.
    #[doc(hidden)]
    pub fn sources_note(constants: &[Self]) -> String {
        if constants.is_empty() {
            return String::new();
        }
        let assignments: Vec<_> = constants.iter().map(Self::assignment).collect();
        format!(" (from {})", assignments.join(", "))
    }

    fn assignment(&self) -> String {
        let label = match self.name() {
            Some(name) => format!("`{}`", Printable(name)),
            None => format!("id {}", self.id()),
        };
        format!("{label} = {}", self.reached.unwrap_or(self.value()))
    }
}

impl fmt::Display for SpecConstant<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => write!(f, "`{}` (id {})", Printable(name), self.id()),
            None => write!(f, "id {}", self.id()),
        }
    }
}

crate::debug_as_display!(SpecConstant<'_>);

/// A constant of a module, or a part of one, evaluated with the module's specialization.
///
/// # Examples
///
/// ```
/// use ashpipe_reflect::ConstantValue;
/// # fn f(module: &ashpipe_reflect::Module) {
///
/// for constant in module.constants() {
///     if let ConstantValue::Scalar(value) = constant.value() {
///         println!("{value}: {}", constant.ty());
///     }
/// }
/// # }
/// ```
#[derive(Clone, Copy)]
pub struct Constant<'m> {
    module: &'m Module,
    declaration: Option<u32>,
    ty: u32,
    value: Value,
}

/// The value of a [`Constant`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum ConstantValue {
    /// A number or a `bool`.
    Scalar(Scalar),
    /// A vector, matrix, array or struct; see [`Constant::part`].
    Composite,
    /// A composite of zeros, or a null pointer.
    Null,
    /// SPIR-V leaves the value undefined, for this reason.
    Undefined(&'static str),
    /// Only the driver can compute the value, as with the size of a descriptor.
    Opaque,
}

impl<'m> Constant<'m> {
    pub(crate) fn declared(module: &'m Module, index: u32) -> Self {
        let ty = module.tables.constant(index).ty;
        Self { module, declaration: Some(index), ty, value: module.value(index) }
    }

    /// Returns the constant's result id, or `None` for a part, which need not have one.
    #[inline]
    pub fn id(&self) -> Option<u32> {
        self.declaration.map(|index| self.module.tables.constant(index).id)
    }

    /// Returns the constant's type.
    pub fn ty(&self) -> Type<'m> {
        Type { module: self.module, index: self.ty }
    }

    /// Returns the constant's value.
    pub fn value(&self) -> ConstantValue {
        match self.value {
            Value::Scalar(scalar) => ConstantValue::Scalar(scalar),
            Value::Null => ConstantValue::Null,
            Value::Undefined(cause) => ConstantValue::Undefined(cause),
            Value::Opaque => ConstantValue::Opaque,
            _ => ConstantValue::Composite,
        }
    }

    /// Returns component, column, element or member `index` of a composite, or `None` if it has no
    /// such part.
    pub fn part(&self, index: u32) -> Option<Self> {
        let tables = &*self.module.tables;
        let ty = self.ty().part(index)?.index;
        let (mut value, _steps) = self.module.values.part(tables, self.value, index);
        if let Shape::Scalar(scalar) = tables.ty(ty).shape {
            value = value.null_to_zero(scalar);
        }
        Some(Self { module: self.module, declaration: None, ty, value })
    }
}

impl fmt::Debug for Constant<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {:?}", self.ty(), self.value())
    }
}

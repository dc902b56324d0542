//! Where in its source each part of a module comes from.
//!
//! Reflection only keeps the words of a module that may have debug information. They are read when
//! a position is first asked for.

mod index;
mod lines;
mod position;

use std::fmt::Display;
use std::sync::OnceLock;

use self::index::{DebugMember, Index, Place};
pub use self::position::{PositionKind, SourcePosition, SourcePositions};
use crate::limits::MAX_TYPE_DEPTH;
use crate::text::Printable;
use crate::{
    Block, BuiltInVariable, EntryPoint, InterfaceVariable, Module, Resource, SpecConstant,
};

pub(crate) struct DebugInfo {
    words: Box<[u32]>,
    index: OnceLock<Index>,
}

impl DebugInfo {
    pub(crate) fn new(words: &[u32]) -> Self {
        Self { words: words.into(), index: OnceLock::new() }
    }
}

impl Module {
    fn debug_index(&self) -> Option<&Index> {
        let debug = self.tables.debug.as_ref()?;
        Some(debug.index.get_or_init(|| Index::read(&debug.words)))
    }

    /// The position of a global. `name` is looked for in the line, and `subject` is its label.
    fn position_of(
        &self,
        id: u32,
        name: Option<&str>,
        subject: impl Display,
    ) -> Option<SourcePosition> {
        let index = self.debug_index()?;
        if let Some(place) = index.declarations.get(&id) {
            return Some(index.position(place, PositionKind::Declaration, name, subject));
        }
        let place = index.first_uses.get(&id)?;
        Some(index.position(place, PositionKind::FirstUse, name, subject))
    }
}

impl Index {
    fn position(
        &self,
        place: &Place,
        kind: PositionKind,
        name: Option<&str>,
        subject: impl Display,
    ) -> SourcePosition {
        let text = self.lines.get(&place.file, place.line);
        let mut span = None;
        if let (Some(text), Some(name)) = (text, name) {
            // Slang and DXC name an input after the path to it, such as `input.uv`.
            let last_part = name.rsplit('.').next().unwrap_or(name);
            span = lines::find_word(text, name).or_else(|| lines::find_word(text, last_part));
        }
        SourcePosition {
            file: place.file.clone(),
            line: place.line,
            kind,
            subject: subject.to_string(),
            text: text.map(str::to_owned),
            span,
        }
    }

    /// DXC's entry points have no lines, and call the function that was written.
    fn function_place(&self, function: u32) -> Option<&Place> {
        let own = self.declarations.get(&function);
        own.or_else(|| self.declarations.get(self.callees.get(&function)?))
    }

    /// The declaration of the member at `path` in a debug type.
    fn member_position(
        &self,
        mut ty: u32,
        path: &str,
        subject: impl Display,
    ) -> Option<SourcePosition> {
        let mut found = None;
        for step in path.split('.') {
            let name = step.split('[').next().unwrap_or(step);
            let member = self.member(ty, name)?;
            ty = member.ty;
            found = Some(member);
        }
        let member = found?;
        let place = member.place.as_ref()?;
        Some(self.position(place, PositionKind::Declaration, Some(&member.name), subject))
    }

    /// The member `name` of a debug type, through any arrays and structs that only wrap another.
    fn member(&self, mut ty: u32, name: &str) -> Option<&DebugMember> {
        // Debug types may form a cycle.
        for _ in 0..MAX_TYPE_DEPTH {
            if let Some(&inner) = self.inner_types.get(&ty) {
                ty = inner;
                continue;
            }
            let ids = self.composites.get(&ty)?;
            for id in ids {
                if let Some(member) = self.members.get(id)
                    && *member.name == *name
                {
                    return Some(member);
                }
            }
            let [only] = ids[..] else { return None };
            ty = self.members.get(&only)?.ty;
        }
        None
    }
}

impl Resource<'_> {
    /// Returns the line that declares the variable or, failing that, first uses it. It is `None` if
    /// the module's debug information tells neither.
    pub fn position(&self) -> Option<SourcePosition> {
        self.module.position_of(self.id(), self.name(), self)
    }
}

impl Block<'_> {
    /// Returns the line that declares the block's variable or, failing that, first uses it. It is
    /// `None` if the module's debug information tells neither.
    pub fn position(&self) -> Option<SourcePosition> {
        self.ty().module.position_of(self.id(), self.name(), self)
    }

    /// Returns the line that declares the member at a path of names, such as `lights[2].color`. If
    /// the debug information does not describe it, this is the block's [position](Self::position).
    pub fn member_position(&self, path: &str) -> Option<SourcePosition> {
        self.declared_member(path).or_else(|| self.position())
    }

    fn declared_member(&self, path: &str) -> Option<SourcePosition> {
        let index = self.ty().module.debug_index()?;
        let subject = format!("`{}`", Printable(path));
        index.member_position(*index.types.get(&self.id())?, path, subject)
    }
}

impl InterfaceVariable<'_> {
    /// Returns the line that declares the variable or, failing that, first uses it. DXC tells
    /// neither, and then it is the start of the entry point. It is `None` without debug
    /// information.
    pub fn position(&self) -> Option<SourcePosition> {
        let module = self.module;
        let index = module.debug_index()?;
        let name = self.name().or(self.ty().name());
        let own = module.position_of(self.id(), name, self);
        if own.as_ref().is_some_and(|own| own.kind == PositionKind::Declaration) {
            return own;
        }
        let has_it = |entry: &EntryPoint| {
            entry.inputs().chain(entry.outputs()).any(|variable| variable.id() == self.id())
        };
        let entry = module.entry_points().find(has_it)?;
        if let Some(position) = self.position_in_signature(index, entry).or(own) {
            return Some(position);
        }
        let place = index.function_place(entry.function_id())?;
        Some(index.position(place, PositionKind::EntryPoint, Some(entry.name()), self))
    }

    /// Slang makes a variable of each member of an entry point's parameters and result, and gives it
    /// no line. Its name, such as `input.uv`, leads to the member.
    fn position_in_signature(&self, index: &Index, entry: EntryPoint) -> Option<SourcePosition> {
        let signature = index.signatures.get(index.debug_functions.get(&entry.function_id())?)?;
        let (root, path) = self.name()?.split_once('.')?;
        let ty = signature.parameters.get(root).copied().or(signature.result)?;
        index.member_position(ty, path, self)
    }
}

impl BuiltInVariable<'_> {
    /// Returns the line that first uses the built-in, or the block that it is a member of. It is
    /// `None` if the module's debug information does not tell.
    pub fn position(&self) -> Option<SourcePosition> {
        // Compilers declare built-ins themselves, at lines that mean nothing.
        let index = self.ty().module.debug_index()?;
        let place = index.first_uses.get(&self.id())?;
        let subject = match self.member() {
            Some(_) => format!("the block of {}", self.built_in()),
            None => self.built_in().to_string(),
        };
        Some(index.position(place, PositionKind::FirstUse, None, subject))
    }
}

impl SpecConstant<'_> {
    /// Returns the line that declares the constant or, failing that, first uses it. It is `None` if
    /// the module's debug information tells neither.
    pub fn position(&self) -> Option<SourcePosition> {
        let tables = &self.module.tables;
        let id = tables.constant(tables.spec_constants[self.index].constant).id;
        self.module.position_of(id, self.name(), self)
    }

    /// The positions of `constants`, for an error that names them.
    #[doc(hidden)]
    pub fn positions(constants: &[Self]) -> SourcePositions {
        SourcePositions::of(constants.iter().map(Self::position))
    }
}

impl EntryPoint<'_> {
    /// Returns the line where the entry point's function starts. It is `None` if the module's debug
    /// information does not tell.
    pub fn position(&self) -> Option<SourcePosition> {
        let index = self.module.debug_index()?;
        let place = index.function_place(self.function_id())?;
        let subject = format!("the {self}");
        Some(index.position(place, PositionKind::Declaration, Some(self.name()), subject))
    }
}

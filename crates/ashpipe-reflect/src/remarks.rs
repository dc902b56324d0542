//! Decorations that few modules have: HLSL's semantics, user types and counters, and what transform
//! feedback captures.

use rspirv::spirv::Decoration;

use crate::tables::{NONE, Number, Remark, Span, rows_with};
use crate::{BuiltInVariable, EntryPoint, InterfaceVariable, Module, Resource, StorageClass, Type};

impl Module {
    /// The decoration on `id`, or on one of its members.
    fn remark(&self, id: u32, member: Option<u32>, decoration: Decoration) -> Option<&Remark> {
        let key = (id, member.unwrap_or(NONE), decoration as u32);
        rows_with(&self.tables.remarks, key, Remark::key).first()
    }

    fn remark_text(&self, id: u32, member: Option<u32>, decoration: Decoration) -> Option<&str> {
        let text: Span = self.remark(id, member, decoration)?.text;
        self.tables.name(text)
    }

    /// Returns the numbers of the vertex streams that geometry shaders explicitly emit to, in
    /// ascending order.
    pub fn emitted_streams(&self) -> Vec<u32> {
        let mut streams: Vec<_> =
            self.tables.emitted_streams.iter().map(|&constant| self.number(constant)).collect();
        streams.sort_unstable();
        streams.dedup();
        streams
    }
}

impl<'m> InterfaceVariable<'m> {
    /// Returns the variable's HLSL semantic, such as `TEXCOORD0`. DXC and Slang record it with
    /// `-fspv-reflect`.
    pub fn semantic(&self) -> Option<&'m str> {
        self.module.remark_text(self.id(), None, Decoration::UserSemantic)
    }
}

impl<'m> BuiltInVariable<'m> {
    /// Returns the built-in's HLSL semantic, such as `SV_Position`. DXC and Slang record it with
    /// `-fspv-reflect`.
    pub fn semantic(&self) -> Option<&'m str> {
        self.ty().module.remark_text(self.decorated_id(), self.member(), Decoration::UserSemantic)
    }

    /// Returns the vertex stream that a geometry shader writes the built-in to, which is 0 without
    /// a `Stream` decoration.
    pub fn stream(&self) -> u32 {
        let module = self.ty().module;
        let own = module.remark(self.decorated_id(), self.member(), Decoration::Stream);
        // A member takes from its variable what it does not state itself.
        match own.or(module.remark(self.id(), None, Decoration::Stream)) {
            Some(remark) => remark.value,
            None => 0,
        }
    }

    /// A member's decorations are on its struct.
    fn decorated_id(&self) -> u32 {
        let tables = &self.ty().module.tables;
        match self.member() {
            Some(_) => tables.ty(tables.innermost(self.variable.ty)).id,
            None => self.id(),
        }
    }
}

impl<'m> Resource<'m> {
    /// Returns the resource's HLSL type, such as `rwstructuredbuffer:<float4>`. DXC and Slang
    /// record it with `-fspv-reflect`.
    pub fn user_type(&self) -> Option<&'m str> {
        self.module.remark_text(self.id(), None, Decoration::UserTypeGOOGLE)
    }

    /// Returns whether the module queries the length of the runtime array in this buffer. Queries
    /// on the elements of an array of buffers are not detected.
    pub fn is_measured(&self) -> bool {
        self.module.tables.measured.binary_search(&self.id()).is_ok()
    }

    /// Returns the buffer that holds this buffer's counter, as for HLSL's `AppendStructuredBuffer`.
    /// DXC and Slang record it with `-fspv-reflect`.
    pub fn counter(&self) -> Option<Self> {
        let variable = self.module.remark(self.id(), None, Decoration::CounterBuffer)?.value;
        let row = self.module.tables.variables.get(variable as usize)?;
        if row.is_resource() { Some(Self { module: self.module, variable }) } else { None }
    }
}

/// An output, or a member of one, that transform feedback writes to a buffer.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Capture<'m> {
    /// The name of the variable or member, unless it was stripped.
    pub name: Option<&'m str>,
    /// The vertex stream (`Stream`).
    pub stream: u32,
    /// The index of the transform-feedback buffer (`XfbBuffer`).
    pub buffer: u32,
    /// The bytes from one vertex to the next in that buffer (`XfbStride`).
    pub stride: u32,
    /// The byte offset within a vertex at which the output ends.
    pub end: u64,
}

impl<'m> EntryPoint<'m> {
    /// Returns the outputs that transform feedback captures, built-ins included.
    pub fn captures(&self) -> Vec<Capture<'m>> {
        let module = self.module;
        let mut captures = Vec::new();
        if !self.modes().transform_feedback {
            return captures;
        }
        for (_, variable) in self.listed().filter(|(_, row)| row.class == StorageClass::OUTPUT) {
            let ty = Type { module, index: variable.ty };
            // A member takes from its variable what it does not state itself.
            let number = |member, decoration| {
                let own = module.remark(ty.innermost().id(), member, decoration);
                own.or(module.remark(variable.id, None, decoration)).map(|remark| remark.value)
            };
            let mut capture = |name, member, end| {
                if let Some(buffer) = number(member, Decoration::XfbBuffer) {
                    let stream = number(member, Decoration::Stream).unwrap_or(0);
                    let stride = number(member, Decoration::XfbStride).unwrap_or(0);
                    captures.push(Capture { name, stream, buffer, stride, end });
                }
            };
            if let Some(offset) = variable.notes.get(Number::OFFSET) {
                let name = module.tables.name(variable.notes.name);
                capture(name, None, ty.size().saturating_add(offset.into()));
                continue;
            }
            for (position, member) in (0..).zip(ty.innermost().members()) {
                if member.row.notes.get(Number::OFFSET).is_some() {
                    capture(member.name(), Some(position), member.end());
                }
            }
        }
        captures
    }
}

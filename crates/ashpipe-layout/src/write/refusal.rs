//! Making the errors about one binding, with the facts that `ashpipe` takes codes and advice from.

use ash::vk;
use ashpipe_reflect::{Resource, SourcePosition, SourcePositions, StorageClass};

use super::slot::Slot;
use crate::selector::names;
use crate::{BindError, PipelineLayout, Selector};

/// The kind of mistake that a [`BindError::Unsuited`] reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The kind, shape, format or sampler is not one that the variable takes.
    Mismatch,
    /// A buffer lacks a usage flag.
    BufferUsage {
        /// The flag.
        needed: vk::BufferUsageFlags,
        /// All that the buffer has.
        given: vk::BufferUsageFlags,
    },
    /// An image view lacks a usage flag.
    ImageUsage {
        /// The flag.
        needed: vk::ImageUsageFlags,
        /// All that the view has.
        given: vk::ImageUsageFlags,
    },
    /// A range has fewer bytes than the shaders' block.
    TooSmall,
    /// Data does not have the size of its block.
    WrongSize,
    /// A range or an element lies outside what there is.
    OutOfRange,
    /// An offset or an address is not a multiple of what Vulkan requires.
    Misaligned,
    /// A binding that is not dynamic is given a dynamic offset.
    NotDynamic,
    /// A set belongs to another device.
    WrongDevice,
    /// The layout has no such set, or has it in another form.
    WrongSet,
    /// The device lacks an extension.
    MissingFeature,
}

/// Whose calls the advice in an error names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caller {
    /// A user of this crate's own types, who is told of no call.
    Direct,
    /// A user of `ashpipe`'s recorder, or of its builder of sets.
    Recorder,
}

/// Where a descriptor is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BoundAt {
    /// The number of its set.
    pub set: u32,
    /// The position of its binding in the set.
    pub position: u32,
    /// Its element of that binding.
    pub element: u32,
}

/// What a [`BindError::Unsuited`] knows besides its two strings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Details {
    /// The kind of mistake.
    pub cause: Cause,
    /// What follows the problem in the message. It is empty, or starts with `; `.
    pub advice: String,
    /// The image or buffer at fault, if the fault was found only after it had been bound.
    pub bound_at: Option<BoundAt>,
}

impl BindError {
    #[cold]
    pub(super) fn unsuited(resource: String, cause: Cause, problem: String) -> Self {
        let details = Box::new(Details { cause, advice: String::new(), bound_at: None });
        Self::Unsuited { resource, problem, positions: SourcePositions::default(), details }
    }

    #[cold]
    pub(super) fn unsuited_set(set: u32, cause: Cause, problem: String) -> Self {
        Self::unsuited(format!("set {set}"), cause, problem)
    }

    /// Has an `Unsuited` end in `advice`.
    pub(super) fn with_advice(mut self, advice: &str) -> Self {
        if let Self::Unsuited { details, .. } = &mut self {
            details.advice = format!("; {advice}");
        }
        self
    }
}

impl Slot {
    /// The error has no positions until it is [located](Self::locate).
    #[cold]
    pub(super) fn unsuited(&self, element: u32, cause: Cause, problem: String) -> BindError {
        BindError::unsuited(self.element_label(element), cause, problem)
    }

    /// Has an `Unsuited` say where the shaders of `layout` declare this binding.
    #[cold]
    pub(super) fn locate(&self, layout: &PipelineLayout, mut error: BindError) -> BindError {
        if let BindError::Unsuited { positions, .. } = &mut error {
            *positions =
                SourcePositions::of(self.variables(layout).map(|variable| variable.position()));
        }
        error
    }

    /// Like [`locate`](Self::locate), for a fault of the image or buffer bound as `element`.
    #[cold]
    pub(super) fn locate_bound(
        &self,
        layout: &PipelineLayout,
        element: u32,
        mut error: BindError,
    ) -> BindError {
        if let BindError::Unsuited { details, .. } = &mut error {
            details.bound_at = Some(BoundAt { set: self.set, position: self.position, element });
        }
        self.locate(layout, error)
    }

    /// The error for an `element` that has nothing bound.
    #[cold]
    pub(super) fn unbound(
        &self,
        layout: &PipelineLayout,
        element: u32,
        caller: Caller,
    ) -> BindError {
        let mut text = self.element_label(element) + &self.at(layout);
        if caller == Caller::Recorder {
            text += &format!("\ncall `{}`", self.binding_call(layout, element, ".."));
        }
        BindError::Unbound(text)
    }

    /// The error for a combined image sampler that lacks `half`, which is "image" or "sampler".
    #[cold]
    pub(super) fn unpaired(
        &self,
        layout: &PipelineLayout,
        element: u32,
        half: &str,
        caller: Caller,
    ) -> BindError {
        let mut text = format!("the {half} of {}{}", self.element_label(element), self.at(layout));
        if caller == Caller::Recorder {
            let call = self.binding_call(layout, element, "(&image, &sampler)");
            text += &format!("\ncall `{call}`");
        }
        BindError::Unbound(text)
    }

    /// Where the shaders of `layout` declare it, as [`at`] words that.
    pub(super) fn at(&self, layout: &PipelineLayout) -> String {
        at(self.variables(layout).find_map(|variable| variable.position()))
    }

    /// The recorder's call that binds `value` as `element`.
    fn binding_call(&self, layout: &PipelineLayout, element: u32, value: &str) -> String {
        let resource = match self.name(layout) {
            Some(name) => format!("{name:?}"),
            None => format!("{:?}", self.number()),
        };
        if self.layout.descriptors() == 1 {
            return format!(".bind({resource}, {value})");
        }
        format!(".bind_element({resource}, {element}, {value})")
    }

    /// A name that picks it. One that other bindings have too will not do.
    fn name<'l>(&self, layout: &'l PipelineLayout) -> Option<&'l str> {
        let labelled =
            self.variables(layout).find(|variable| variable.to_string() == self.label)?;
        for name in names(labelled) {
            if let Ok(Some(slot)) = layout.table().find(&name.into())
                && slot.number() == self.number()
            {
                return Some(name);
            }
        }
        None
    }

    /// The variables through which the shaders of `layout` use it.
    fn variables<'l>(&self, layout: &'l PipelineLayout) -> impl Iterator<Item = Resource<'l>> {
        let bindings = layout.entries().flat_map(|entry| entry.bindings());
        let own = bindings.filter(|binding| (binding.set(), binding.binding()) == self.number());
        own.map(|binding| binding.resource())
    }
}

/// ` at FILE:LINE` or nothing, for the label in an error that has no field for positions.
pub(super) fn at(position: Option<SourcePosition>) -> String {
    match position {
        Some(position) => format!(" at {position}"),
        None => String::new(),
    }
}

/// The slot to bind `resource` to, or `None` if it is declared but not used.
#[inline(always)]
pub(super) fn find_slot<'l>(
    layout: &'l PipelineLayout,
    resource: &Selector,
) -> Result<Option<&'l Slot>, BindError> {
    layout.table().find(resource).map_err(|error| say_what_it_is(layout, resource, error))
}

/// Has the error for a name that is no resource's say what else has that name.
#[cold]
fn say_what_it_is(layout: &PipelineLayout, resource: &Selector, mut error: BindError) -> BindError {
    let (BindError::Undeclared { instead, .. }, Some(name)) = (&mut error, resource.name()) else {
        return error;
    };
    for block in layout.entries().flat_map(|entry| entry.module().blocks()) {
        let is_member = block.members().any(|member| member.name() == Some(name));
        let is_block = block.name() == Some(name) || block.ty().name() == Some(name);
        if block.storage_class() == StorageClass::PUSH_CONSTANT && (is_member || is_block) {
            *instead = Some("among the push constants, which are pushed and not bound".into());
        } else if is_member && let Some(buffer) = block.resource() {
            *instead = Some(format!("a member of {buffer}, which is bound whole"));
        }
    }
    error
}

//! Why shaders do not link, and why a device cannot have their layout.

use std::fmt;

use ash::vk;
use ashpipe_reflect::text::{Printable, Suggestion};
use ashpipe_reflect::{SpecError, Stage};

/// Shaders disagree with each other, or with what the caller said of them. Displays every fault
/// that was found, one to a line.
#[derive(Clone, PartialEq)]
pub struct LinkError(Vec<Fault>);

impl LinkError {
    /// Fails if there are any `faults`.
    pub(crate) fn check(mut faults: Vec<Fault>) -> Result<(), Self> {
        faults.dedup();
        if faults.is_empty() { Ok(()) } else { Err(Self(faults)) }
    }

    /// The faults. There is at least one.
    pub fn faults(&self) -> &[Fault] {
        &self.0
    }
}

impl From<Fault> for LinkError {
    fn from(fault: Fault) -> Self {
        Self(vec![fault])
    }
}

impl fmt::Display for LinkError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0[..] {
            [only] => only.fmt(f),
            all => {
                write!(f, "{} faults:", all.len())?;
                for fault in all {
                    write!(f, "\n  {fault}")?;
                }
                Ok(())
            }
        }
    }
}

impl std::error::Error for LinkError {}

/// One disagreement. Variables and types are given ready for display.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages are the documentation")]
pub enum Fault {
    #[error("the stages do not form a pipeline: {0}")]
    Stages(String),
    #[error(
        "{stage} input {input} (location {location}) is {ty}, but the {producer} stage writes \
         nothing there"
    )]
    #[non_exhaustive]
    MissingOutput { stage: Stage, input: String, location: u32, ty: String, producer: Stage },
    #[error(
        "{stage} input {input} (location {location}) is {ty}, but the {producer} stage writes \
         {output} there as {output_ty}"
    )]
    #[non_exhaustive]
    InterfaceMismatch {
        stage: Stage,
        input: String,
        location: u32,
        ty: String,
        producer: Stage,
        output: String,
        output_ty: String,
    },
    #[error("the {stage} stage {problem}")]
    #[non_exhaustive]
    Between { stage: Stage, problem: String },
    #[error("the {stage} stage's interface takes {locations} locations; the limit is {limit}")]
    #[non_exhaustive]
    TooManyLocations { stage: Stage, locations: u64, limit: u32 },
    #[error("set {set}, binding {binding} has two types: {first}, and {second}")]
    #[non_exhaustive]
    BindingConflict { set: u32, binding: u32, first: String, second: String },
    #[error("{resource} in the {stage} stage {problem}")]
    #[non_exhaustive]
    Resource { stage: Stage, resource: String, problem: String },
    #[error("in the {stage} stage: {error}")]
    #[non_exhaustive]
    Constants { stage: Stage, error: SpecError },
    #[error("no stage declares {what} {selector}{}", Suggestion(nearest.as_deref()))]
    #[non_exhaustive]
    Undeclared { what: &'static str, selector: String, nearest: Option<String> },
    #[error("{item} {problem}")]
    #[non_exhaustive]
    Layout { item: String, problem: String },
    #[error("the given layout does not suit {item} in the {stage} stage: {problem}")]
    #[non_exhaustive]
    Unsuited { stage: Stage, item: String, problem: String },
    #[error("vertex input {input} (location {location}) is {ty}, but {problem}")]
    #[non_exhaustive]
    VertexInput { input: String, location: u32, ty: String, problem: String },
}

/// Something is more than the device allows.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("{what} exceeds {name}, {limit} on {}", Printable(device))]
#[non_exhaustive]
pub struct LimitError {
    /// What was asked for, with its figure.
    pub what: String,
    /// Vulkan's name for the limit.
    pub name: String,
    /// The limit.
    pub limit: u64,
    /// The device's name.
    pub device: String,
}

/// A Vulkan call failed.
#[derive(Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{call} failed with {result:?}: {result}")]
#[non_exhaustive]
pub struct VulkanError {
    /// The function, such as `vkCreatePipelineLayout`.
    pub call: &'static str,
    /// What it returned.
    pub result: vk::Result,
}

impl VulkanError {
    /// For `map_err`: attributes a result to `call`.
    pub fn of(call: &'static str) -> impl Fn(vk::Result) -> Self {
        move |result| Self { call, result }
    }
}

/// A layout could not be created on a device.
#[derive(Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages are the documentation")]
pub enum LayoutError {
    #[error(transparent)]
    Link(#[from] LinkError),
    #[error(transparent)]
    Limit(#[from] LimitError),
    #[error(transparent)]
    Vulkan(#[from] VulkanError),
    #[error("{} has no mutable descriptors of {types:?}", Printable(device))]
    #[non_exhaustive]
    MutableTypes { device: String, types: Vec<vk::DescriptorType> },
}

ashpipe_reflect::debug_as_display!(LinkError, LimitError, VulkanError, LayoutError);

//! Why shaders do not link, and why a device cannot have their layout.

use std::fmt;

use ash::vk;
use ashpipe_reflect::text::{Printable, Suggestion};
use ashpipe_reflect::{EntryPoint, Resource, SourcePosition, SourcePositions, SpecError, Stage};

/// Shaders disagree with each other, or with what the caller said of them. Displays every fault
/// that was found, one to a line, and then the [positions](Self::positions) in the source.
#[derive(Clone, PartialEq)]
pub struct LinkError(Vec<Fault>);

impl LinkError {
    /// Fails if there are any `faults`.
    pub(crate) fn check(mut faults: Vec<Fault>) -> Result<(), Self> {
        faults.dedup();
        if faults.is_empty() { Ok(()) } else { Err(Self(faults)) }
    }

    /// Returns every fault that was found. There is at least one.
    pub fn faults(&self) -> &[Fault] {
        &self.0
    }

    /// Returns where the source has the variables of all the faults. There are none unless the
    /// modules have debug information.
    pub fn positions(&self) -> SourcePositions {
        let mut positions = SourcePositions::default();
        for fault in &self.0 {
            positions.add_all(fault.positions());
        }
        positions
    }

    /// Returns the message without the positions, for showing those in your own way.
    pub fn message(&self) -> String {
        if let [only] = &self.0[..] {
            return only.to_string();
        }
        let mut message = format!("{} faults:", self.0.len());
        for fault in &self.0 {
            message += &format!("\n  {fault}");
        }
        message
    }
}

impl From<Fault> for LinkError {
    fn from(fault: Fault) -> Self {
        Self(vec![fault])
    }
}

impl fmt::Display for LinkError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.message(), self.positions())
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
    MissingOutput {
        stage: Stage,
        input: String,
        location: u32,
        ty: String,
        producer: Stage,
        positions: SourcePositions,
    },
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
        positions: SourcePositions,
    },
    #[error("the {stage} stage {problem}")]
    #[non_exhaustive]
    Between { stage: Stage, problem: String, positions: SourcePositions },
    #[error("the {stage} stage's interface takes {locations} locations; the limit is {limit}")]
    #[non_exhaustive]
    TooManyLocations { stage: Stage, locations: u64, limit: u32 },
    #[error("set {set}, binding {binding} has two types: {first}, and {second}")]
    #[non_exhaustive]
    BindingConflict {
        set: u32,
        binding: u32,
        first: String,
        second: String,
        positions: SourcePositions,
    },
    #[error("{resource} in the {stage} stage {problem}")]
    #[non_exhaustive]
    Resource { stage: Stage, resource: String, problem: String, positions: SourcePositions },
    #[error("in the {stage} stage: {error}")]
    #[non_exhaustive]
    Constants { stage: Stage, error: SpecError },
    #[error("no stage declares {what} {selector}{}", Suggestion(nearest.as_deref()))]
    #[non_exhaustive]
    Undeclared { what: &'static str, selector: String, nearest: Option<String> },
    #[error("{item} {problem}")]
    #[non_exhaustive]
    Layout { item: String, problem: String, positions: SourcePositions },
    #[error("the given layout does not suit {item} in the {stage} stage: {problem}")]
    #[non_exhaustive]
    Unsuited { stage: Stage, item: String, problem: String, positions: SourcePositions },
    #[error("vertex input {input} (location {location}) is {ty}, but {problem}")]
    #[non_exhaustive]
    VertexInput {
        input: String,
        location: u32,
        ty: String,
        problem: String,
        positions: SourcePositions,
    },
}

impl Fault {
    /// Returns where the source has each side of the disagreement: its declaration or, failing
    /// that, its first use. There are none unless the modules have debug information.
    pub fn positions(&self) -> &[SourcePosition] {
        match self {
            Self::MissingOutput { positions, .. }
            | Self::InterfaceMismatch { positions, .. }
            | Self::Between { positions, .. }
            | Self::BindingConflict { positions, .. }
            | Self::Resource { positions, .. }
            | Self::Layout { positions, .. }
            | Self::Unsuited { positions, .. }
            | Self::VertexInput { positions, .. } => positions,
            Self::Constants { error, .. } => error.positions(),
            Self::Stages(_) | Self::TooManyLocations { .. } | Self::Undeclared { .. } => &[],
        }
    }

    /// A fault of what the caller described, with no side in a shader.
    pub(crate) fn layout(item: impl Into<String>, problem: impl Into<String>) -> Self {
        Self::Layout {
            item: item.into(),
            problem: problem.into(),
            positions: SourcePositions::default(),
        }
    }

    /// A fault of how a layout describes a shader's `resource`.
    pub(crate) fn layout_of(resource: Resource, problem: impl Into<String>) -> Self {
        let positions = SourcePositions::of([resource.position()]);
        Self::Layout { item: resource.to_string(), problem: problem.into(), positions }
    }

    /// A fault of one stage as a whole. `other` is the stage that it disagrees with.
    pub(crate) fn between(
        entry: EntryPoint,
        problem: impl Into<String>,
        other: Option<EntryPoint>,
    ) -> Self {
        let positions =
            SourcePositions::of([entry.position(), other.and_then(|other| other.position())]);
        Self::Between { stage: entry.stage(), problem: problem.into(), positions }
    }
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

//! Why shaders do not link, and why a device cannot have their layout.

use std::fmt;

use ash::vk;
use ashpipe_reflect::text::{Printable, Suggestion};
use ashpipe_reflect::{EntryPoint, Resource, SourcePosition, SourcePositions, SpecError, Stage};

/// The error for shaders that disagree with each other, or with a layout or vertex buffers that
/// were given for them.
///
/// It displays every [`Fault`] that was found, one to a line, and then the
/// [positions](Self::positions) in the source.
///
/// # Examples
///
/// ```
/// use ashpipe_layout::{Fault, link};
///
/// // A pipeline needs at least one stage.
/// let error = link(&[]).unwrap_err();
/// assert!(matches!(error.faults(), [Fault::Stages(_)]));
/// assert!(error.positions().is_empty());
/// ```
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

/// One cause of a [`LinkError`].
///
/// Variables, types and problems are given as text that is ready for display. The positions are
/// empty unless the modules have debug information.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// The stages do not form a pipeline: one is missing or given twice, for example, or their
    /// tessellation modes disagree. The text says why.
    #[error("the stages do not form a pipeline: {0}")]
    Stages(String),
    /// A stage has an input that the stage before it does not write.
    #[error(
        "{stage} input {input} (location {location}) is {ty}, but the {producer} stage writes \
         nothing there"
    )]
    #[non_exhaustive]
    MissingOutput {
        /// The stage that has the input.
        stage: Stage,
        /// The input variable.
        input: String,
        /// The input's location.
        location: u32,
        /// The input's type.
        ty: String,
        /// The stage before it.
        producer: Stage,
        /// Where the source has the variables concerned.
        positions: SourcePositions,
    },
    /// An input does not match the output at its location.
    #[error(
        "{stage} input {input} (location {location}) is {ty}, but the {producer} stage writes \
         {output} there as {output_ty}"
    )]
    #[non_exhaustive]
    InterfaceMismatch {
        /// The stage that has the input.
        stage: Stage,
        /// The input variable.
        input: String,
        /// The input's location.
        location: u32,
        /// The input's type.
        ty: String,
        /// The stage before it.
        producer: Stage,
        /// The output variable.
        output: String,
        /// The output's type.
        output_ty: String,
        /// Where the source has the variables concerned.
        positions: SourcePositions,
    },
    /// A stage has invalid execution modes, or its built-ins or task payload do not suit the stage
    /// before it.
    #[error("the {stage} stage {problem}")]
    #[non_exhaustive]
    Between {
        /// The stage at fault.
        stage: Stage,
        /// What is wrong.
        problem: String,
        /// Where the source has the stages concerned.
        positions: SourcePositions,
    },
    /// A stage's inputs, or its outputs, take more locations than ashpipe handles.
    #[error("the {stage} stage's interface takes {locations} locations; the limit is {limit}")]
    #[non_exhaustive]
    TooManyLocations {
        /// The stage at fault.
        stage: Stage,
        /// The number of locations that they take.
        locations: u64,
        /// The limit, which is [`MAX_LOCATIONS`](crate::MAX_LOCATIONS).
        limit: u32,
    },
    /// One binding is used with types that no descriptor can serve together.
    #[error("set {set}, binding {binding} has two types: {first}, and {second}")]
    #[non_exhaustive]
    BindingConflict {
        /// The set number.
        set: u32,
        /// The binding number.
        binding: u32,
        /// One use of the binding.
        first: String,
        /// A use that conflicts with it.
        second: String,
        /// Where the source has the variables concerned.
        positions: SourcePositions,
    },
    /// No layout can hold a resource, such as an array of arrays of descriptors.
    #[error("{resource} in the {stage} stage {problem}")]
    #[non_exhaustive]
    Resource {
        /// The stage at fault.
        stage: Stage,
        /// The resource.
        resource: String,
        /// What is wrong.
        problem: String,
        /// Where the source has the resource.
        positions: SourcePositions,
    },
    /// The values of the specialization constants make a stage's module invalid.
    #[error("in the {stage} stage: {error}")]
    #[non_exhaustive]
    Constants {
        /// The stage at fault.
        stage: Stage,
        /// What is invalid.
        error: SpecError,
    },
    /// An override or a vertex attribute selects something that no stage declares.
    #[error("no stage declares {what} {selector}{}", Suggestion(nearest.as_deref()))]
    #[non_exhaustive]
    Undeclared {
        /// The kind of thing, such as `a vertex input`.
        what: &'static str,
        /// How it was selected.
        selector: String,
        /// The declared name that was most likely meant, if any is close.
        nearest: Option<String>,
    },
    /// A layout, an override or a vertex buffer is invalid on any device.
    #[error("{item} {problem}")]
    #[non_exhaustive]
    Layout {
        /// The binding, set, buffer or other part that is at fault.
        item: String,
        /// What is wrong.
        problem: String,
        /// Where the source has the item, if a shader declares it.
        positions: SourcePositions,
    },
    /// The given layout does not serve something that a stage uses.
    #[error("the given layout does not suit {item} in the {stage} stage: {problem}")]
    #[non_exhaustive]
    Unsuited {
        /// The stage at fault.
        stage: Stage,
        /// The resource or push constants that are not served.
        item: String,
        /// What is wrong.
        problem: String,
        /// Where the source has the item.
        positions: SourcePositions,
    },
    /// A vertex input has no attribute, has several, or has one that does not suit it.
    #[error("vertex input {input} (location {location}) is {ty}, but {problem}")]
    #[non_exhaustive]
    VertexInput {
        /// The input variable.
        input: String,
        /// The input's location.
        location: u32,
        /// The input's type.
        ty: String,
        /// What is wrong.
        problem: String,
        /// Where the source has the input.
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

/// The error for something that exceeds one of the device's limits.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("{what} exceeds {name}, {limit} on {}", Printable(device))]
#[non_exhaustive]
pub struct LimitError {
    /// What was asked for, with its figure.
    pub what: String,
    /// Vulkan's name for the limit.
    pub name: String,
    /// The limit's value on the device.
    pub limit: u64,
    /// The device's name.
    pub device: String,
}

/// The error for a Vulkan call that failed.
#[doc(alias = "VkResult")]
#[derive(Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{call} failed with {result:?}: {result}")]
#[non_exhaustive]
pub struct VulkanError {
    /// The function, such as `vkCreatePipelineLayout`.
    pub call: &'static str,
    /// The result that it returned.
    pub result: vk::Result,
}

impl VulkanError {
    /// Returns a function for `map_err` that turns a `vk::Result` into the error of `call`.
    pub fn of(call: &'static str) -> impl Fn(vk::Result) -> Self {
        move |result| Self { call, result }
    }
}

/// The error for a layout that could not be created on a device.
#[derive(Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum LayoutError {
    /// The description is invalid, or does not suit the shaders.
    #[error(transparent)]
    Link(#[from] LinkError),
    /// The layout exceeds a limit of the device.
    #[error(transparent)]
    Limit(#[from] LimitError),
    /// The driver failed to create an object.
    #[error(transparent)]
    Vulkan(#[from] VulkanError),
    /// The device does not support a mutable binding of these types.
    #[error("{} has no mutable descriptors of {types:?}", Printable(device))]
    #[non_exhaustive]
    MutableTypes {
        /// The device's name.
        device: String,
        /// The descriptor types that the binding was to hold.
        types: Vec<vk::DescriptorType>,
    },
}

ashpipe_reflect::debug_as_display!(LinkError, LimitError, VulkanError, LayoutError);

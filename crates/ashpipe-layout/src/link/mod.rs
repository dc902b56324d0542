//! Checking that entry points fit together as one pipeline.

mod blocks;
mod built_ins;
pub(crate) mod interface;
mod stages;
mod varyings;

use ash::vk;
use ashpipe_reflect::{EntryPoint, Stage};
use smallvec::SmallVec;

use crate::{LayoutDescription, LinkError, Warning};

/// The kind of a pipeline, which follows from its stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PipelineKind {
    /// One compute stage.
    Compute,
    /// A vertex or mesh stage, and what may go with it.
    Graphics,
    /// A ray generation stage, and any other ray-tracing stages.
    RayTracing,
}

impl PipelineKind {
    /// Returns the kind of pipeline that `stage` belongs in.
    pub fn of(stage: Stage) -> Self {
        match stage {
            Stage::Compute => Self::Compute,
            _ if stage.is_ray_tracing() => Self::RayTracing,
            _ => Self::Graphics,
        }
    }

    /// Returns the bind point for pipelines of this kind.
    #[doc(alias = "VkPipelineBindPoint")]
    pub fn bind_point(self) -> vk::PipelineBindPoint {
        match self {
            Self::Compute => vk::PipelineBindPoint::COMPUTE,
            Self::Graphics => vk::PipelineBindPoint::GRAPHICS,
            Self::RayTracing => vk::PipelineBindPoint::RAY_TRACING_KHR,
        }
    }
}

impl std::fmt::Display for PipelineKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Compute => "compute",
            Self::Graphics => "graphics",
            Self::RayTracing => "ray-tracing",
        })
    }
}

/// The result of [`link`]: the layout of stages that fit together, and what else was found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Linked {
    /// The kind of pipeline.
    pub kind: PipelineKind,
    /// The merged bindings and push constants.
    pub layout: LayoutDescription,
    /// A description of an output vector that is longer than its input, if there is one. That needs
    /// `maintenance4`.
    pub longer_output: Option<String>,
    /// Whether an output and its input are interpolated differently. That is legal, except between
    /// pipeline libraries on some devices.
    pub interpolation_differs: bool,
    /// What Vulkan allows between these stages, but is almost surely a mistake.
    pub warnings: Vec<Warning>,
}

/// Checks that entry points form a pipeline, and merges their bindings into one layout.
///
/// `entries` may be in any order. Each stage's inputs must match the outputs of the stage before
/// it.
///
/// # Errors
///
/// Returns a [`LinkError`] with every fault found:
///
/// - [`Stages`](crate::Fault::Stages) if the stages do not form a pipeline, or there are none.
/// - [`MissingOutput`](crate::Fault::MissingOutput) or
///   [`InterfaceMismatch`](crate::Fault::InterfaceMismatch) if an input has no matching output.
/// - [`Between`](crate::Fault::Between) if execution modes, built-ins or a payload are wrong.
/// - [`TooManyLocations`](crate::Fault::TooManyLocations) if an interface is too large to check.
/// - Those of [`LayoutDescription::merge`].
///
/// # Examples
///
/// ```no_run
/// use ashpipe_layout::{PipelineKind, link};
/// use ashpipe_reflect::Module;
///
/// let vertex = Module::from_bytes(&std::fs::read("mesh.vert.spv")?)?;
/// let fragment = Module::from_bytes(&std::fs::read("mesh.frag.spv")?)?;
/// let entries: Vec<_> = vertex.entry_points().chain(fragment.entry_points()).collect();
/// let linked = link(&entries)?;
/// assert_eq!(linked.kind, PipelineKind::Graphics);
/// println!("{:?}", linked.layout);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn link(entries: &[EntryPoint<'_>]) -> Result<Linked, LinkError> {
    link_with_mutable(entries, |_, _| false)
}

/// Links entry points as [`link`] does, for a layout of your own that has mutable bindings.
///
/// `is_mutable` takes a set and a binding number, and returns whether that binding is mutable in
/// your layout. If so, it can serve variables of several types, even if they are not runtime
/// arrays.
///
/// # Errors
///
/// Fails as [`link`] does.
pub fn link_with_mutable(
    entries: &[EntryPoint<'_>],
    is_mutable: impl Fn(u32, u32) -> bool,
) -> Result<Linked, LinkError> {
    // `Stage` sorts in pipeline order, so this puts each stage right after the one that feeds it.
    let mut entries = SmallVec::<[_; 5]>::from_slice(entries);
    entries.sort_by_key(|entry| (entry.stage(), entry.name()));
    let kind = match entries.first() {
        Some(first) => PipelineKind::of(first.stage()),
        // Any kind will do, since `stages::check` refuses an empty list.
        None => PipelineKind::Compute,
    };

    let mut faults = Vec::new();
    let mut linked = Linked {
        kind,
        layout: LayoutDescription::default(),
        longer_output: None,
        interpolation_differs: false,
        warnings: Vec::new(),
    };
    let is_a_pipeline = stages::check(kind, &entries, &mut faults);
    // If a stage is missing or given twice, neighbours in the list do not feed each other.
    if kind == PipelineKind::Graphics && is_a_pipeline {
        stages::check_tessellation(&entries, &mut faults);
        stages::check_counts(&entries, &mut faults);
        stages::check_captures(&entries, &mut faults);
        built_ins::check(&entries, &mut faults);
        interface::check(&entries, &mut linked, &mut faults);
    }
    linked.layout = crate::describe::merge(&entries, u32::MAX, &is_mutable, &mut faults);
    LinkError::check(faults)?;
    blocks::check(&entries, &mut linked.warnings);
    Ok(linked)
}

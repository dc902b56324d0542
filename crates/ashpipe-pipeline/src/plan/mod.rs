//! From a request and a profile to all that a pipeline is made of. Nothing here calls Vulkan.
//!
//! There is one path, and each caller goes as far along it as it needs to:
//!
//! | step | needs | is the end for |
//! | --- | --- | --- |
//! | [`Draft::new`] links the stages and settles the state | nothing | `requirements` |
//! | [`Draft::fit`] finds what a device lacks, and rewrites the shaders for it | a profile | `check` |
//! | the backend makes objects from the [`Plan`] | a device | `build` |

mod cooperative;
mod ending;
pub(crate) mod flags;
mod groups;
mod isolation;
mod layout;
mod limits;
mod linkage;
mod refusals;
mod rewrites;
mod robustness;
mod settings;
mod shape;
mod stages;
mod unchecked;
mod workgroups;

use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use ashpipe_layout::{PipelineKind, Warning};
use ashpipe_reflect::EntryPoint;

pub(crate) use self::ending::{Ending, Form};
pub use self::groups::GroupKind;
pub(crate) use self::groups::{Group, Groups};
pub(crate) use self::layout::{free_offset, wanted_model};
use self::linkage::Linkage;
pub use self::rewrites::Rewrite;
pub(crate) use self::settings::{Setting, settings, settle};
pub(crate) use self::shape::{Shape, Words};
pub(crate) use self::stages::{ShaderStage, Stages};
use crate::error::{BuildError, Result};
use crate::key::Key;
use crate::profile::{Audit, Culprits, Enable, Profile, Requirement, Requirements};
use crate::request::Request;
use crate::state::{GraphicsState, Surroundings};

/// What a device must have for there to be a context on it.
pub(crate) fn own_requirement() -> Requirement {
    Requirement::new("ashpipe itself", [Enable::Version(vk::API_VERSION_1_1)])
}

/// A request that is sound in itself, and has not met a device yet.
pub(crate) struct Draft<'r> {
    request: &'r Request<'r>,
    stages: Stages,
    shaders: Shaders,
    graphics: Option<GraphicsState>,
    ending: Ending,
    warnings: Vec<Warning>,
    /// What it needs of a device, apart from what a known shape has been given already.
    pub(crate) requirements: Requirements,
}

enum Shaders {
    New(Box<Linkage>),
    Known(Arc<Shape>),
}

impl Shaders {
    fn linkage(&self) -> &Linkage {
        match self {
            Self::New(linkage) => linkage,
            Self::Known(shape) => &shape.linkage,
        }
    }
}

impl<'r> Draft<'r> {
    /// `profile` is the one that this will be fitted to, if any. `known` is the shape of an earlier
    /// plan for it with the same [key](Shape::key). That saves work, and changes no result.
    pub(crate) fn new(
        request: &'r Request<'r>,
        stages: Stages,
        known: Option<Arc<Shape>>,
        profile: Option<&Profile>,
    ) -> Result<Self> {
        let mut requirements = Requirements::default();
        let shaders = match known {
            Some(shape) => Shaders::Known(shape),
            None => {
                Shaders::New(Box::new(Linkage::new(request, &stages, profile, &mut requirements)?))
            }
        };

        // Other kinds of pipeline ignore any state that they were given.
        let linkage = shaders.linkage();
        let mut warnings = linkage.warnings.clone();
        let mut graphics = None;
        let entries = stages.entries();
        if linkage.kind == PipelineKind::Graphics {
            let around = surroundings(request, linkage, &entries);
            let state = request.state.clone().unwrap_or_default();
            let settled = GraphicsState::new(state, &around, &linkage.packed_vertices)?;
            settled.require(&around, &mut requirements);
            settled.warn(&around, &mut warnings);
            graphics = Some(settled);
        }
        let ending =
            Ending::new(request, linkage, &entries, graphics.as_ref(), profile, &mut requirements)?;
        drop(entries);
        Ok(Self { request, stages, shaders, graphics, ending, warnings, requirements })
    }

    /// Fails with all that `profile` lacks, if it lacks anything.
    pub(crate) fn fit(self, profile: &Profile) -> Result<Plan> {
        let mut audit = Audit::new(profile);
        let outcome = self.audit(&mut audit);
        // A lack comes first, as a fault may follow from it: a count taken from a limit of 0, say.
        BuildError::if_lacking(profile, audit.into_lacks())?;
        outcome?;

        let shape = match self.shaders {
            Shaders::Known(shape) => shape,
            Shaders::New(linkage) => {
                Arc::new(Shape::new(*linkage, self.request, &self.stages, profile)?)
            }
        };
        Ok(Plan {
            shape,
            stages: self.stages,
            graphics: self.graphics,
            ending: self.ending,
            warnings: self.warnings,
            name: None,
        })
    }

    /// Notes what the device lacks. An error is a fault of the request's.
    fn audit(&self, audit: &mut Audit) -> Result<()> {
        let entries = self.stages.entries();
        let linkage = self.shaders.linkage();
        audit.require(&self.requirements, || Culprits::find(&entries, &linkage.layout));
        if let Shaders::New(linkage) = &self.shaders {
            linkage.audit(&self.stages, audit)?;
        }

        // Constants and state can differ between the pipelines of one shape.
        for (position, stage) in self.stages.iter().enumerate() {
            let stage = linkage.as_built(position, stage)?;
            limits::audit_module(stage.entry().module(), audit);
            cooperative::audit(&stage, audit);
            workgroups::audit(&stage, audit)?;
        }
        if let Some(graphics) = &self.graphics {
            graphics.audit(&surroundings(self.request, linkage, &entries), audit);
            self.audit_targets(graphics, &entries, audit);
        }
        self.ending.audit(audit);
        Ok(())
    }

    fn audit_targets(&self, graphics: &GraphicsState, entries: &[EntryPoint], audit: &mut Audit) {
        let linkage = self.shaders.linkage();
        let layout = &linkage.layout;
        let targets = graphics.color_formats().len() as u32;
        let limits = audit.limits();
        let Some(error) = limits.exceeded_by_targets(layout, entries, targets) else { return };

        // The linkage has noted a layout that is too large by itself, unless that is adopted.
        let is_too_large_alone = limits.exceeded_by_targets(layout, entries, 0).is_some();
        if !is_too_large_alone || linkage.is_adopted {
            audit.exceeded(error);
        }
    }
}

fn surroundings<'a>(
    request: &'a Request,
    linkage: &Linkage,
    entries: &'a [EntryPoint<'a>],
) -> Surroundings<'a> {
    let foreign = request.foreign();
    Surroundings {
        entries,
        chains: &foreign.chains,
        is_for_objects: request.is_for_objects(),
        has_render_pass: foreign.render_pass.is_some(),
        declares_input_attachments: linkage.declares_input_attachments,
    }
}

/// All that one pipeline is made of. It has passed every check.
#[derive(Clone)]
pub(crate) struct Plan {
    pub(crate) shape: Arc<Shape>,
    pub(crate) stages: Stages,
    pub(crate) graphics: Option<GraphicsState>,
    pub(crate) ending: Ending,
    pub(crate) warnings: Vec<Warning>,
    /// The request's name, for errors. It is filled in when the plan is compiled, and is in no key.
    pub(crate) name: Option<String>,
}

impl Plan {
    /// Writes what the driver would see of it beyond its shape.
    pub(crate) fn write_variant(&self, key: &mut Key) {
        key.add(self.ending);
        key.add_rare(self.graphics.as_ref());
        for stage in self.stages.iter() {
            stage.write_values(key);
        }
    }

    /// Writes what the driver would see of some of its stages.
    pub(crate) fn write_stages(&self, range: Range<usize>, key: &mut Key) {
        key.add(&self.shape.stages[range.clone()]);
        for stage in &self.stages[range] {
            stage.write_values(key);
        }
    }

    /// Its state, if it can be linked from libraries. One that discards has no fragment parts.
    pub(crate) fn fast_linkable(&self) -> Option<&GraphicsState> {
        let graphics = self.graphics.as_ref()?;
        // Input indices need the targets, which the fragment stage's library does not have.
        let can_split = !graphics.state.raster.discards && !graphics.maps_attachments();
        if self.shape.can_fast_link && self.ending.suits_fast_linking() && can_split {
            Some(graphics)
        } else {
            None
        }
    }
}

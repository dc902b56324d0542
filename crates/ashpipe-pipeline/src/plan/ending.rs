//! What a plan is made into, and with which flags.

use ash::khr;
use ash::vk::{self, DynamicState as Dynamic, PipelineCreateFlags2KHR as Flags};
use ashpipe_layout::{DescriptorModel, PipelineKind};
use ashpipe_reflect::{EntryPoint, InstructionGroup};

use super::{Linkage, flags};
use crate::error::{BuildErrorKind, Result};
use crate::profile::{Audit, Enable, Feature, Profile, Requirement, Requirements};
use crate::request::{Request, Robustness, ShaderObjects};
use crate::state::GraphicsState;

#[derive(Clone, Copy, Default, Hash)]
pub(crate) struct Ending {
    pub(crate) form: Form,
    /// All of them: the caller's, and those that the layout, the shaders and the state call for.
    pub(crate) flags: Flags,
    /// `None` for the device's own.
    pub(crate) robustness: Option<Robustness>,
}

#[derive(Clone, Copy, Default, PartialEq, Hash)]
pub(crate) enum Form {
    #[default]
    Pipeline,
    ShaderObjects(ShaderObjects),
    /// A ray-tracing pipeline with a library for each group. They must all state one size of payload.
    RayLibraries {
        payload: u32,
    },
}

impl Ending {
    /// Adds to `needs` what it needs. `profile` is the one that it will be fitted to, if any.
    pub(super) fn new(
        request: &Request,
        linkage: &Linkage,
        entries: &[EntryPoint],
        graphics: Option<&GraphicsState>,
        profile: Option<&Profile>,
        needs: &mut Requirements,
    ) -> Result<Self> {
        let mut ending =
            Self { flags: implied_flags(request, linkage, entries, graphics), ..Self::default() };
        let mut vouched = Flags::empty();
        if let Some(options) = &request.options {
            if let Some(linking) = options.shader_objects {
                check_objects(request, linkage, graphics)?;
                needs.need(Feature::SHADER_OBJECT, "shader objects");
                // One stage has nothing to be linked to.
                let linking = if entries.len() > 1 { linking } else { ShaderObjects::Separate };
                ending.form = Form::ShaderObjects(linking);
            } else if options.has_ray_libraries && linkage.kind == PipelineKind::RayTracing {
                ending.form = ray_libraries(request, entries, needs)?;
            }
            let is_for_objects = options.shader_objects.is_some();

            if !options.checked_flags.is_empty() {
                flags::check(options.checked_flags, linkage, entries, is_for_objects, needs)?;
                ending.flags |= options.checked_flags;
            }
            let has_statistics = profile
                .is_some_and(|profile| profile.abilities().has(Feature::PIPELINE_EXECUTABLE_INFO));
            if options.wants_statistics && has_statistics && !is_for_objects {
                ending.flags |= Flags::CAPTURE_STATISTICS;
            }
            if options.robustness != Robustness::default() {
                options.robustness.check(needs)?;
                ending.robustness = Some(options.robustness);
            }
            vouched = Flags::from_raw(options.flags.as_raw().into());
        }

        let chains = &request.foreign().chains;
        if ending.robustness.is_some()
            && chains.pipeline_holds(vk::StructureType::PIPELINE_ROBUSTNESS_CREATE_INFO_EXT)
        {
            return Err(BuildErrorKind::state(
                "robustness is in a chain, but the builder sets it too",
            )
            .into());
        }
        match chains.flags() {
            Some(chained) if chained.contains(ending.flags) => ending.flags = chained,
            Some(chained) => {
                let missing = (ending.flags & !chained).as_raw();
                let problem = format!(
                    "the flags in the chain take the place of all others, and lack {missing:#x}"
                );
                return Err(BuildErrorKind::state(problem).into());
            }
            None => ending.flags |= vouched,
        }
        Ok(ending)
    }

    pub(crate) fn with_flags(self, more: Flags) -> Self {
        Self { flags: self.flags | more, ..self }
    }

    pub(super) fn audit(&self, audit: &mut Audit) {
        if let Some(robustness) = &self.robustness {
            robustness.audit(audit);
        }
    }

    /// Whether the four libraries of a graphics pipeline can be given all of it alike.
    pub(super) fn suits_fast_linking(&self) -> bool {
        let of_layout = Flags::DESCRIPTOR_BUFFER_EXT | flags::DESCRIPTOR_HEAP;
        self.form == Form::Pipeline && of_layout.contains(self.flags) && self.robustness.is_none()
    }
}

fn implied_flags(
    request: &Request,
    linkage: &Linkage,
    entries: &[EntryPoint],
    graphics: Option<&GraphicsState>,
) -> Flags {
    let mut implied = match linkage.layout.model() {
        DescriptorModel::Buffer => Flags::DESCRIPTOR_BUFFER_EXT,
        DescriptorModel::Heap => flags::DESCRIPTOR_HEAP,
        _ => Flags::empty(),
    };
    if linkage.kind == PipelineKind::RayTracing
        && entries.iter().any(|entry| entry.executes(InstructionGroup::Motion))
    {
        implied |= Flags::RAY_TRACING_ALLOW_MOTION_NV;
    }
    if let Some(graphics) = graphics
        && graphics.state.extended().shading_rate.reads_attachment()
        && request.foreign().render_pass.is_none()
    {
        implied |= Flags::RENDERING_FRAGMENT_SHADING_RATE_ATTACHMENT;
    }
    implied
}

/// Refuses what only a pipeline's create info has a place for.
fn check_objects(
    request: &Request,
    linkage: &Linkage,
    graphics: Option<&GraphicsState>,
) -> Result<()> {
    let options = request.options();
    let foreign = request.foreign();
    let what = if linkage.kind == PipelineKind::RayTracing {
        "ray-tracing stages"
    } else if foreign.render_pass.is_some() {
        "a render pass: they draw with dynamic rendering"
    } else if !foreign.is_empty() {
        "a chain other than a stage's"
    } else if !options.flags.is_empty() {
        "a pipeline's `flags`: see `create_flags`"
    } else if let Some(what) = graphics.and_then(only_for_pipelines) {
        what
    } else if options.robustness != Robustness::default() {
        "a robustness of their own"
    } else {
        return Ok(());
    };
    Err(BuildErrorKind::Form(format!("shader objects cannot have {what}")).into())
}

/// The first piece of state that shader objects have no way to follow.
fn only_for_pipelines(graphics: &GraphicsState) -> Option<&'static str> {
    let state = &graphics.state;
    let dynamic = &state.dynamic;
    if state.multisample.shading.is_some() {
        return Some("sample shading, unless their code reads SampleId");
    }
    // 10772.
    if graphics.view_mask() != 0 {
        return Some("multiview");
    }
    // The command that sets the vertex input sets the strides too.
    if dynamic.has(Dynamic::VERTEX_INPUT_BINDING_STRIDE) && !dynamic.has(Dynamic::VERTEX_INPUT_EXT)
    {
        return Some("dynamic strides, unless the whole vertex input is dynamic");
    }
    // Only in a pipeline does clipping follow the clamp by itself.
    if dynamic.has(Dynamic::DEPTH_CLAMP_ENABLE_EXT)
        && !dynamic.has(Dynamic::DEPTH_CLIP_ENABLE_EXT)
        && state.extended().clipping.clips_depth.is_none()
    {
        return Some("a dynamic depth clamp, unless `depth_clip` is set or is dynamic too");
    }
    None
}

fn ray_libraries(
    request: &Request,
    entries: &[EntryPoint],
    needs: &mut Requirements,
) -> Result<Form> {
    if request.foreign().chains.pipeline.is_some() {
        let problem = "ray-tracing libraries cannot have a chain other than a stage's";
        return Err(BuildErrorKind::Form(problem.into()).into());
    }
    needs.push(Requirement::new(
        "ray-tracing libraries",
        [Enable::Extension(khr::pipeline_library::NAME)],
    ));
    let mut payload = request.options().least_ray_payload;
    for entry in entries {
        payload = payload.max(entry.ray_payload_size().try_into().unwrap_or(u32::MAX));
    }
    Ok(Form::RayLibraries { payload })
}

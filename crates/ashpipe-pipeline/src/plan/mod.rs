//! From a request to all that its pipeline is made of, its constants' values and its state aside.

mod analysis;
mod limits;
mod rewrites;
mod stages;

use std::ffi::CString;
use std::sync::{Arc, OnceLock};

use ash::vk;
use ashpipe_layout::{PipelineKind, PipelineLayout, VertexLayout};
use ashpipe_rewrite::Pass;

pub(crate) use self::analysis::{Analysis, free_offset, graphics_state};
pub use self::rewrites::Rewrite;
pub(crate) use self::stages::{ShaderStage, Stages};
use crate::backend::{Driver, ShaderModule};
use crate::cache::Core;
use crate::error::Result;
use crate::key::Key;
use crate::rays::Groups;
use crate::request::{Request, Subgroups};
use crate::{BuildErrorKind, Feature, GraphicsState, Requirements};

/// Linked shaders with their layout, which pass every check but that of their workgroup sizes.
pub(crate) struct Plan {
    pub(crate) kind: PipelineKind,
    pub(crate) layout: PipelineLayout,
    /// One for each of the [`Stages`].
    pub(crate) stages: Vec<PlannedStage>,
    packed_vertices: OnceLock<Arc<VertexLayout>>,
    pub(crate) groups: Groups,
    pub(crate) flags: vk::PipelineCreateFlags,
    pub(crate) rewrites: Vec<Rewrite>,
    pub(crate) depth_bounds: Option<u32>,
    pub(crate) has_render_pass: bool,
    pub(crate) can_fast_link: bool,
    /// All that the driver would see of it.
    pub(crate) key: Box<[u8]>,
}

#[derive(Hash)]
pub(crate) struct PlannedStage {
    pub(crate) module: Arc<ShaderModule>,
    pub(crate) name: CString,
    pub(crate) stage: vk::ShaderStageFlags,
    pub(crate) subgroups: Subgroups,
}

impl Plan {
    pub(crate) fn new(core: &Core, request: &Request, stages: &Stages) -> Result<Self> {
        let (driver, entries) = (&core.driver, stages.entries());
        let (options, foreign) = (request.options(), request.foreign());
        let mut analysis = Analysis::new(request, stages)?;
        let kind = analysis.linked.kind;
        let groups = match kind {
            PipelineKind::RayTracing => Groups::new(stages, &options),
            _ => Groups::default(),
        };
        if let Err(lacking) = driver.check(&analysis.requirements) {
            // So that one error names all that is lacking, the state's needs are added to it.
            if kind == PipelineKind::Graphics {
                graphics_state(request, &entries, &OnceLock::new(), &mut analysis.requirements)?;
            }
            return driver.check(&analysis.requirements).and(Err(lacking));
        }
        driver.check_limits(&entries, &groups)?;

        let layout = match request.layout.as_deref() {
            Some(pinned) if *pinned.device() != driver.device => {
                return Err(
                    BuildErrorKind::state("the given layout belongs to another device").into()
                );
            }
            Some(pinned) => pinned.for_shaders(&entries)?,
            None => {
                let description = std::mem::take(&mut analysis.linked.layout);
                // SAFETY: the device has what the layout needs, which is among the requirements.
                unsafe {
                    core.layouts.pipeline_layout(description, request.pinned_sets(), &entries)
                }?
            }
        };
        analysis
            .depth_bounds
            .map(|offset| layout.description().check_depth_bounds(offset))
            .transpose()?;

        let (mut planned, mut rewrites) = (Vec::with_capacity(stages.len()), Vec::new());
        let mut interpolation_differs = analysis.linked.interpolation_differs;
        for (stage, &entry) in stages.iter().zip(&entries) {
            let passes = rewrites::choose(
                entry,
                &entries,
                &analysis,
                &driver.abilities,
                request,
                &mut rewrites,
            );
            interpolation_differs |= passes.contains(&Pass::Flat);
            let module = ShaderModule::get(core, &stage.shader, entry.index(), &passes);
            let module = module.map_err(|error| error.about(stage.shader.name().as_deref()))?;
            rewrites.extend(
                module.changes.iter().map(|change| Rewrite::Applied(entry.stage(), change.clone())),
            );
            let name = entry_name(stage);
            planned.push(PlannedStage {
                module,
                name,
                stage: ashpipe_layout::stage_flag(entry.stage()),
                subgroups: stage.subgroups,
            });
        }

        let depth_bounds = analysis.depth_bounds;
        let libraries = driver.abilities.graphics_pipeline_library();
        let can_fast_link = kind == PipelineKind::Graphics
            && driver.abilities.has(Feature::GRAPHICS_PIPELINE_LIBRARY)
            && libraries.graphics_pipeline_library_fast_linking != 0
            && (!interpolation_differs
                || libraries.graphics_pipeline_library_independent_interpolation_decoration != 0)
            && foreign.is_empty()
            && options.flags.is_empty();
        let key =
            Key::of((&planned, &layout, &groups, options.flags, depth_bounds, foreign.identity()));
        Ok(Self {
            kind,
            layout,
            stages: planned,
            packed_vertices: OnceLock::new(),
            groups,
            flags: options.flags,
            rewrites,
            depth_bounds,
            has_render_pass: foreign.render_pass.is_some(),
            can_fast_link,
            key: key.bytes().into(),
        })
    }

    /// The state of a graphics pipeline that `request` asks for, checked against the device too.
    pub(crate) fn state(
        &self,
        driver: &Driver,
        request: &Request,
        stages: &Stages,
    ) -> Result<Option<GraphicsState>> {
        if self.kind != PipelineKind::Graphics {
            return Ok(None);
        }
        let mut requirements = Requirements::default();
        let graphics =
            graphics_state(request, &stages.entries(), &self.packed_vertices, &mut requirements)?;
        driver.check(&requirements)?;
        driver.check_graphics(&graphics, self.layout.description())?;
        Ok(Some(graphics))
    }
}

/// The name as the module spells it. Reflection's is text, which a name need not be.
fn entry_name(stage: &ShaderStage) -> CString {
    const WORDS_BEFORE_NAME: usize = 3;
    let words = &stage.shader.words()[stage.entry().word_offset() + WORDS_BEFORE_NAME..];
    let bytes = words.iter().flat_map(|word| word.to_le_bytes());
    bytes.map_while(std::num::NonZero::new).collect::<Vec<_>>().into()
}

/// All that one pipeline is made of.
#[derive(Clone)]
pub(crate) struct Variant {
    pub(crate) plan: Arc<Plan>,
    pub(crate) graphics: Option<GraphicsState>,
    pub(crate) stages: Stages,
}

impl Variant {
    /// Writes all that the driver would see of it.
    pub(crate) fn write_key(&self, key: &mut Key) {
        key.add(&*self.plan.key);
        key.add_rare(self.graphics.as_ref());
        self.stages.iter().for_each(|stage| stage.write_values(key));
    }

    pub(crate) fn can_fast_link(&self) -> bool {
        self.plan.can_fast_link
            && self.graphics.as_ref().is_some_and(|graphics| !graphics.state.raster.discards)
    }
}

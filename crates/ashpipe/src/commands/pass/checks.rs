//! Whether a pipeline can draw in a pass.

use ash::vk::{self, DynamicState as Dynamic};
use ashpipe_pipeline::{GraphicsState, Pipeline};

use super::Pass;
use crate::error::{ensure, misuse};
use crate::{Error, Result, Target};

impl Pass<'_, '_> {
    /// Checks that `pipeline`, which has this state, can draw here.
    pub(crate) fn check(&self, pipeline: &Pipeline, state: &GraphicsState) -> Result {
        let colors = self.targets.iter().filter(|target| target.is_color()).map(Target::format);
        let depth = match self.targets.iter().find(|target| !target.is_color()) {
            Some(target) => target.format(),
            None => vk::Format::UNDEFINED,
        };
        if !colors.eq(state.color_formats()) {
            return Err(self.color_mismatch(state));
        }
        if depth != state.depth_format() {
            return Err(self.depth_mismatch(state, depth));
        }
        if let Some(samples) = self.frame.samples
            && !state.dynamic_states().contains(&Dynamic::RASTERIZATION_SAMPLES_EXT)
        {
            ensure!(
                samples == state.samples(),
                TargetMismatch,
                "the pipeline draws with {} samples, but the targets have {}: {}; build it with \
                 `.samples(vk::SampleCountFlags::{samples:?})`",
                state.samples().as_raw(),
                samples.as_raw(),
                labels(self.targets, |_| true)
            );
        }
        self.check_read_only(pipeline, state)?;
        self.check_inputs(pipeline)?;
        self.check_extensions(state, depth)?;
        let mask = state.view_mask();
        ensure!(
            self.view_mask.is_none_or(|own| own == mask),
            TargetMismatch,
            "the pipeline's view mask, {mask:#b}, is not that of the pass's first draw; draw it \
             in a pass of its own, or build it with that `.view_mask(..)`"
        );
        ensure!(
            self.targets.is_empty() || mask.unbounded_shr(self.frame.layers) == 0,
            TargetMismatch,
            "the view mask {mask:#b} reaches past the targets' {} layers: {}; describe them with \
             `.array(..)`, or narrow `.view_mask(..)`",
            self.frame.layers,
            labels(self.targets, |_| true)
        );
        Ok(())
    }

    #[cold]
    fn color_mismatch(&self, state: &GraphicsState) -> Error {
        let mut formats = Vec::new();
        let mut calls = String::new();
        for target in self.targets {
            if target.is_color() {
                formats.push(target.format());
                calls += &format!(".color_target(vk::Format::{:?})", target.format());
            }
        }
        let built: Vec<_> = state.color_formats().collect();
        let start = format!("the pipeline was built for the colour targets {built:?}");
        if formats.is_empty() {
            return misuse!(
                TargetMismatch,
                "{start}, but the pass has []; give `render` such targets, or build it without \
                 `.color_target(..)`"
            );
        }
        misuse!(
            TargetMismatch,
            "{start}, but the pass has {formats:?}: {}; build it with `{calls}`",
            labels(self.targets, Target::is_color)
        )
    }

    /// `depth` is the format of the pass's depth target.
    #[cold]
    fn depth_mismatch(&self, state: &GraphicsState, depth: vk::Format) -> Error {
        let built = state.depth_format();
        let start = format!("the pipeline was built for the depth target {built:?}");
        if depth == vk::Format::UNDEFINED {
            return misuse!(
                TargetMismatch,
                "{start}, but the pass has none; give `render` a `Target` of that format, or \
                 build it without `.depth_target(..)`"
            );
        }
        misuse!(
            TargetMismatch,
            "{start}, but the pass has {depth:?}: {}; build it with \
             `.depth_target(vk::Format::{depth:?})`",
            labels(self.targets, |target| !target.is_color())
        )
    }

    fn check_read_only(&self, pipeline: &Pipeline, state: &GraphicsState) -> Result {
        for target in self.targets.iter().filter(|target| target.is_read_only()) {
            let Some(image) = target.image else { continue };
            ensure!(
                !state.writes_depth_or_stencil(),
                ReadOnlyTarget,
                "{} is a read-only target, but the pipeline writes depth or stencil; {}, or use \
                 `Target::keep`",
                image.view_info().object,
                how_not_to_write(pipeline)
            );
        }
        Ok(())
    }

    /// Refuses state that asks more of a pass, or of its `depth` target, than this one gives.
    fn check_extensions(&self, state: &GraphicsState, depth: vk::Format) -> Result {
        let device = self.commands.device;
        if state.has_sample_locations() {
            // 02689 and 01525.
            ensure!(
                depth == vk::Format::UNDEFINED,
                TargetMismatch,
                "the recorder's depth targets are not made for sample locations; draw in a pass \
                 with none, or leave out `.sample_locations(..)`"
            );
            ensure!(
                device.has_property("variableSampleLocations"),
                MissingFeature,
                "sample locations in a pass of the recorder's need variableSampleLocations"
            );
        }
        // 04881.
        if self.provoking_vertex.is_some_and(|earlier| earlier != state.provoking_vertex()) {
            ensure!(
                device.has_property("provokingVertexModePerPipeline"),
                MissingFeature,
                "on this device, all the pipelines of a pass must have the same provoking vertex; \
                 draw this one in a pass of its own"
            );
        }
        Ok(())
    }
}

/// What errors call those of `targets` that are `wanted`.
#[cold]
pub(super) fn labels<'t>(targets: &[Target<'t>], wanted: impl Fn(&Target<'t>) -> bool) -> String {
    let mut labels = Vec::new();
    for target in targets {
        if !wanted(target) {
            continue;
        }
        match target.image {
            Some(image) => labels.push(image.view_info().object.to_string()),
            None => labels.push("`Target::NONE`".into()),
        }
    }
    labels.join(", ")
}

/// The calls that keep `pipeline` from writing depth and stencil. Dynamic state overrules the
/// builder's.
#[cold]
fn how_not_to_write(pipeline: &Pipeline) -> String {
    let dynamic = pipeline.graphics().map(GraphicsState::dynamic_states).unwrap_or_default();
    let depth = if dynamic.contains(&Dynamic::DEPTH_WRITE_ENABLE) {
        "give the draw `.state(StateValue::DepthWriteEnable(false))`"
    } else {
        "build it with `.depth_write(false)`"
    };
    format!("{depth} and stencil operations that keep")
}

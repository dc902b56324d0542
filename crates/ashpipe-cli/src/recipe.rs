//! The pipeline that `build` and `check` make of some files.

use ashpipe::layout::LayoutDescription;
use ashpipe::{Overrides, PipelineBuilder, Rewrite, vk};
use ashpipe_reflect::EntryPoint;

use crate::attachments::Attachments;
use crate::failure::Result;
use crate::form::Form;
use crate::layout;
use crate::output::Table;
use crate::stages::{StageArgs, Stages};

/// Small enough that several such arrays stay within the limits of any device.
pub(crate) const RUNTIME_ARRAY_COUNT: u32 = 4;

#[derive(clap::Args)]
pub(crate) struct RecipeArgs {
    #[command(flatten)]
    pub(crate) stages: StageArgs,
    /// What to make of the shaders
    #[arg(long = "as", value_name = "FORM", default_value = "pipeline")]
    pub(crate) form: Form,
    /// Give compute, task and mesh shaders this workgroup size
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = parse_size)]
    workgroup_size: Option<[u32; 3]>,
    /// Draw points instead of what the shaders imply
    #[arg(long)]
    points: bool,
    /// Clamp the depth that the fragment shader writes
    #[arg(long)]
    clamp_frag_depth: bool,
    /// Hand the modules to the driver as they are
    #[arg(long)]
    no_rewrites: bool,
    /// Draw in a render pass, as on a device without dynamic rendering
    #[arg(long)]
    render_pass: bool,
}

fn parse_size(text: &str) -> std::result::Result<[u32; 3], String> {
    let mut size = [1; 3];
    for (axis, side) in text.split(',').enumerate() {
        let place = size.get_mut(axis).ok_or("a workgroup has at most three sides")?;
        *place = side.trim().parse().map_err(|cause| format!("{cause}"))?;
    }
    Ok(size)
}

impl RecipeArgs {
    /// Wrong input is reported as such, before any device or profile is looked at.
    pub(crate) fn load(&self) -> Result<Recipe<'_>> {
        let stages = self.stages.load()?;
        stages.link()?;
        let attachments = Attachments::new(&stages.entries())?;
        Ok(Recipe { args: self, stages, attachments })
    }

    /// Whether anything is given beside the files.
    pub(crate) fn has_options(&self) -> bool {
        self.points
            || self.form != Form::Pipeline
            || self.workgroup_size.is_some()
            || self.clamp_frag_depth
            || self.no_rewrites
            || self.render_pass
            || self.stages.has_values()
    }
}

pub(crate) struct Recipe<'a> {
    args: &'a RecipeArgs,
    pub(crate) stages: Stages,
    pub(crate) attachments: Attachments,
}

impl Recipe<'_> {
    /// Input attachments without one would need an extension. Shader objects have no other way.
    pub(crate) fn has_render_pass(&self) -> bool {
        let has_inputs = !self.attachments.inputs.is_empty();
        self.args.render_pass || (has_inputs && self.args.form != Form::ShaderObjects)
    }

    /// A builder with no context. If there is to be a render pass, it has a null one, with which it
    /// can be checked but must not be built.
    pub(crate) fn builder(&self) -> PipelineBuilder<'_> {
        let mut builder = self
            .attachments
            .add_targets(self.stages.builder(self.args.workgroup_size))
            .overrides(Overrides::new().default_count(RUNTIME_ARRAY_COUNT))
            .rewrites(!self.args.no_rewrites);
        builder = self.args.form.apply(builder);
        if self.args.points {
            builder = builder.topology(vk::PrimitiveTopology::POINT_LIST);
        }
        if self.args.clamp_frag_depth {
            builder = builder.clamp_frag_depth();
        }
        if self.has_render_pass() {
            // SAFETY: with no context it cannot be built. Whoever adds one replaces the pass.
            unsafe { builder.render_pass(vk::RenderPass::null(), 0, None) }
        } else {
            self.attachments.add_inputs(builder).depth_target(vk::Format::D16_UNORM)
        }
    }
}

/// The layout and the rewrites, for a person.
pub(crate) fn tables(
    layout: &LayoutDescription,
    entries: &[EntryPoint],
    rewrites: &[Rewrite],
) -> String {
    let rewrites = Table::new(["rewrites"], rewrites.iter().map(|rewrite| [rewrite.to_string()]));
    format!("{}{rewrites}", layout::tables(layout, entries))
}

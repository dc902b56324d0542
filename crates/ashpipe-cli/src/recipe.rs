//! The pipeline that `build` and `check` make of some files.

use ashpipe::layout::LayoutDescription;
use ashpipe::{Overrides, PipelineBuilder, Rewrite, Warning, vk};
use ashpipe_reflect::{EntryPoint, Specialization};

use crate::attachments::Attachments;
use crate::failure::Result;
use crate::form::Form;
use crate::layout;
use crate::output;
use crate::stages::{Sizes, StageArgs, Stages};

/// Small enough that several such arrays stay within the limits of any device.
pub(crate) const RUNTIME_ARRAY_COUNT: u32 = 4;

#[derive(Clone, clap::Args)]
pub(crate) struct RecipeArgs {
    #[command(flatten)]
    pub(crate) stages: StageArgs,
    #[command(flatten)]
    pub(crate) options: Options,
}

#[derive(Clone, Copy, Default, PartialEq, clap::Args)]
pub(crate) struct Options {
    /// What to make of the shaders. The default is a pipeline
    #[arg(long = "as", value_name = "FORM")]
    form: Option<Form>,
    #[command(flatten)]
    sizes: Sizes,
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

impl Options {
    /// These, with what they leave unsaid taken from those of a whole run.
    fn over(self, shared: Self, has_workgroups: bool) -> Self {
        Self {
            form: self.form.or(shared.form),
            sizes: if has_workgroups { self.sizes.over(shared.sizes) } else { self.sizes },
            points: self.points || shared.points,
            clamp_frag_depth: self.clamp_frag_depth || shared.clamp_frag_depth,
            no_rewrites: self.no_rewrites || shared.no_rewrites,
            render_pass: self.render_pass || shared.render_pass,
        }
    }
}

impl RecipeArgs {
    /// Wrong input is reported as such, before any device or profile is looked at.
    pub(crate) fn load(&self) -> Result<Recipe> {
        self.load_among(&Specialization::new(), Options::default())
    }

    /// Loads it as one of many, which share these `values` and `options` wherever they apply.
    pub(crate) fn load_among(&self, values: &Specialization, options: Options) -> Result<Recipe> {
        let stages = self.stages.load_among(values)?;
        let link_warnings = stages.link()?.warnings;
        let attachments = Attachments::new(&stages.entries())
            .map_err(|failure| failure.about(stages.subject()))?;
        let options = self.options.over(options, stages.has_workgroups());
        Ok(Recipe { options, stages, attachments, link_warnings })
    }

    /// Whether anything is given beside the files.
    pub(crate) fn has_options(&self) -> bool {
        let form = self.options.form.filter(|&form| form != Form::Pipeline);
        Options { form, ..self.options } != Options::default() || !self.stages.values().is_empty()
    }
}

pub(crate) struct Recipe {
    options: Options,
    pub(crate) stages: Stages,
    pub(crate) attachments: Attachments,
    /// Those that are known even if the pipeline cannot be built.
    pub(crate) link_warnings: Vec<Warning>,
}

impl Recipe {
    pub(crate) fn form(&self) -> Form {
        self.options.form.unwrap_or_default()
    }

    /// Input attachments without one would need an extension. Shader objects have no other way.
    pub(crate) fn has_render_pass(&self) -> bool {
        let has_inputs = !self.attachments.inputs.is_empty();
        self.options.render_pass || (has_inputs && self.form() != Form::ShaderObjects)
    }

    /// A builder with no context. If there is to be a render pass, it has a null one, with which it
    /// can be checked but must not be built.
    pub(crate) fn builder(&self) -> PipelineBuilder<'_> {
        let mut builder = self
            .attachments
            .add_targets(self.stages.builder(self.options.sizes))
            .overrides(Overrides::new().default_count(RUNTIME_ARRAY_COUNT))
            .rewrites(!self.options.no_rewrites);
        builder = self.form().apply(builder);
        if self.options.points {
            builder = builder.topology(vk::PrimitiveTopology::POINT_LIST);
        }
        if self.options.clamp_frag_depth {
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
    format!("{}{}", layout::tables(layout, entries), output::lines("rewrites", rewrites))
}

//! A device to build on, with what its validation layer says.

use ashpipe::{Device, Error, Message, Messages, Pipeline};
use ashpipe_reflect::text::PrintableLines;
use indicatif::ProgressBar;

use super::render_pass::RenderPass;
use crate::device::DeviceArgs;
use crate::failure::{Failure, Fault, Result};
use crate::form::Form;
use crate::output::{self, list};
use crate::recipe::Recipe;

pub(super) struct CheckedDevice {
    pub(super) device: Device,
    pub(super) form: Form,
}

impl CheckedDevice {
    /// The layer's messages are printed above `bar` as they come: a driver may crash on the very
    /// call that one is about.
    pub(super) fn new(args: &DeviceArgs, form: Form, bar: &ProgressBar) -> Result<Self> {
        let listening_bar = bar.clone();
        let mut builder =
            args.builder().on_message(move |message| listening_bar.suspend(|| print(message)));
        if let Some(feature) = form.feature() {
            builder = builder.feature(feature);
        }
        let device = match builder.clone().validation(true).build() {
            Err(missing @ Error::NoValidationLayer) => {
                bar.suspend(|| {
                    output::note(format_args!("warning: building unchecked: {missing}"))
                });
                builder.validation(false).shader_printf(false).build()
            }
            other => other,
        }?;
        Ok(Self { device, form })
    }

    /// Fails too if the layer objects.
    pub(super) fn build(&self, recipe: &Recipe) -> Result<Pipeline> {
        let built = self.create(recipe);
        check(&self.device.messages()).map_err(|failure| failure.about(recipe.stages.subject()))?;
        built
    }

    fn create(&self, recipe: &Recipe) -> Result<Pipeline> {
        let builder = recipe.builder().with_context(&self.device).statistics(true);
        if !recipe.has_render_pass() {
            return Ok(builder.build()?);
        }
        let pass = RenderPass::new(&self.device, &recipe.attachments)?;
        // SAFETY: the subpass was made on this device from the builder's targets and the shader's
        // input attachments, and it outlives the build.
        Ok(unsafe { builder.render_pass(pass.raw, 0, None) }.build()?)
    }

    /// The layer reports leaks only when the device is destroyed.
    pub(super) fn close(self) -> Result {
        let messages = self.device.messages();
        drop(self.device);
        check(&messages)
    }
}

fn print(message: &Message) {
    // The layer quotes names from the shader.
    let text = PrintableLines(&message.text);
    if message.is_error {
        output::note(text);
    } else {
        output::note(format_args!("warning: {text}"));
    }
}

/// Fails if any message since the last call is an error.
fn check(messages: &Messages) -> Result {
    let mut rules = Vec::new();
    for message in messages.take() {
        if message.is_error {
            rules.push(message.id);
        }
    }
    if rules.is_empty() {
        return Ok(());
    }
    Err(Failure::new(Fault::Driver, format_args!("the validation layer objected: {}", list(rules))))
}

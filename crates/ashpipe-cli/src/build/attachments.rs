//! Making up attachments that suit a fragment shader.

use ashpipe::layout::{NumericType, VulkanError};
use ashpipe::{Blend, ColorTarget, Device, PipelineBuilder, vk};
use ashpipe_reflect::{EntryPoint, ScalarType, Stage};

use crate::failure::{Failure, Result};

/// Every device can draw to these, and blend the one for floats.
fn format(scalar: ScalarType) -> vk::Format {
    match NumericType::of(scalar) {
        Some(NumericType::Signed) => vk::Format::R32G32B32A32_SINT,
        Some(NumericType::Unsigned) => vk::Format::R32G32B32A32_UINT,
        _ => vk::Format::R16G16B16A16_SFLOAT,
    }
}

/// Puts `value` at `index`, which Vulkan's `limit` bounds, with `None` in any gap.
fn place<T: Clone>(
    device: &Device,
    list: &mut Vec<Option<T>>,
    index: u32,
    value: T,
    limit: (&str, u32),
) -> Result {
    let limits = device.context().device().limits();
    limits
        .check(u64::from(index) + 1, limit, |count| format!("an attachment count of {count}"))
        .map_err(ashpipe::Error::from)?;
    list.resize(list.len().max(index as usize + 1), None);
    list[index as usize] = Some(value);
    Ok(())
}

pub(super) struct Attachments<'d> {
    device: &'d Device,
    colors: Vec<Option<vk::Format>>,
    is_dual_source: bool,
    /// Null unless there are input attachments.
    render_pass: vk::RenderPass,
}

impl<'d> Attachments<'d> {
    pub(super) fn new(device: &'d Device, entries: &[EntryPoint]) -> Result<Self> {
        let mut attachments = Self {
            device,
            colors: Vec::new(),
            is_dual_source: false,
            render_pass: vk::RenderPass::null(),
        };
        let Some(fragment) = entries.iter().find(|entry| entry.stage() == Stage::Fragment) else {
            return Ok(attachments);
        };
        let limits = device.context().abilities().limits();
        for output in fragment.outputs() {
            attachments.is_dual_source |= output.index() == Some(1);
            for slot in output.slots() {
                let limit = ("maxColorAttachments", limits.max_color_attachments);
                place(
                    device,
                    &mut attachments.colors,
                    slot.location(),
                    format(slot.scalar()),
                    limit,
                )?;
            }
        }

        let mut inputs = Vec::new();
        for binding in fragment.bindings() {
            let Some((first, image)) = binding.input_attachment_index().zip(binding.image()) else {
                continue;
            };
            let samples = if image.is_multisampled() {
                vk::SampleCountFlags::TYPE_4
            } else {
                vk::SampleCountFlags::TYPE_1
            };
            for element in 0..binding.count().fixed().unwrap_or(super::RUNTIME_ARRAY_COUNT) {
                let limit = (
                    "maxPerStageDescriptorInputAttachments",
                    limits.max_per_stage_descriptor_input_attachments.min(256),
                );
                place(
                    device,
                    &mut inputs,
                    first.saturating_add(element),
                    (format(image.sampled_type()), samples),
                    limit,
                )?;
            }
        }
        if !inputs.is_empty() {
            attachments.render_pass = attachments.create_render_pass(&inputs)?;
        }
        Ok(attachments)
    }

    fn create_render_pass(
        &self,
        inputs: &[Option<(vk::Format, vk::SampleCountFlags)>],
    ) -> Result<vk::RenderPass> {
        let (layout, mut all) = (vk::ImageLayout::GENERAL, Vec::new());
        let mut refer = |attachment: Option<(vk::Format, vk::SampleCountFlags)>| {
            let Some((format, samples)) = attachment else {
                return vk::AttachmentReference { attachment: vk::ATTACHMENT_UNUSED, layout };
            };
            all.push(
                vk::AttachmentDescription::default()
                    .format(format)
                    .samples(samples)
                    .initial_layout(layout)
                    .final_layout(layout),
            );
            vk::AttachmentReference { attachment: all.len() as u32 - 1, layout }
        };
        let inputs: Vec<_> = inputs.iter().copied().map(&mut refer).collect();
        let colors: Vec<_> = self
            .colors
            .iter()
            .map(|format| refer(format.zip(Some(vk::SampleCountFlags::TYPE_1))))
            .collect();
        let subpass = [vk::SubpassDescription::default()
            .input_attachments(&inputs)
            .color_attachments(&colors)];
        let info = vk::RenderPassCreateInfo::default().attachments(&all).subpasses(&subpass);
        // SAFETY: every device has these formats, and the counts were checked against its limits.
        let created = unsafe { self.device.raw().create_render_pass(&info, None) };
        created.map_err(|result| {
            Failure::from(ashpipe::Error::from(VulkanError::of("vkCreateRenderPass")(result)))
        })
    }

    /// Gives them to a builder, which is built while they exist.
    pub(super) fn describe<'a>(&'a self, mut builder: PipelineBuilder<'a>) -> PipelineBuilder<'a> {
        for format in &self.colors {
            let target = ColorTarget::new(format.unwrap_or_default());
            builder = builder.color_target(if self.is_dual_source {
                target.blend(Blend::DUAL_SOURCE)
            } else {
                target
            });
        }
        if self.render_pass == vk::RenderPass::null() {
            return builder.depth_target(vk::Format::D16_UNORM);
        }
        // SAFETY: the subpass was made from these targets and the shader's input attachments, and
        // the builder borrows its owner.
        unsafe { builder.render_pass(self.render_pass, 0, None) }
    }
}

impl Drop for Attachments<'_> {
    fn drop(&mut self) {
        // SAFETY: the render pass is ours or null, and was never recorded.
        unsafe { self.device.raw().destroy_render_pass(self.render_pass, None) };
    }
}

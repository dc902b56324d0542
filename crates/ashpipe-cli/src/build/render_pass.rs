//! A render pass for made-up attachments.

use ashpipe::layout::VulkanError;
use ashpipe::{Device, Error, vk};

use crate::attachments::{Attachment, Attachments};
use crate::failure::Result;

/// It suits every use of an attachment.
const LAYOUT: vk::ImageLayout = vk::ImageLayout::GENERAL;

pub(super) struct RenderPass<'d> {
    device: &'d Device,
    pub(super) raw: vk::RenderPass,
}

impl<'d> RenderPass<'d> {
    pub(super) fn new(device: &'d Device, attachments: &Attachments) -> Result<Self> {
        check_counts(device, attachments)?;
        let mut all = Vec::new();
        let inputs = refer_to(&attachments.inputs, &mut all);
        let colors = refer_to(&attachments.colors, &mut all);
        let subpass = [vk::SubpassDescription::default()
            .input_attachments(&inputs)
            .color_attachments(&colors)];
        let info = vk::RenderPassCreateInfo::default().attachments(&all).subpasses(&subpass);
        // SAFETY: every device has these formats, and the counts were checked against its limits.
        let raw = unsafe { device.raw().create_render_pass(&info, None) }
            .map_err(VulkanError::of("vkCreateRenderPass"))
            .map_err(Error::from)?;
        Ok(Self { device, raw })
    }
}

impl Drop for RenderPass<'_> {
    fn drop(&mut self) {
        // SAFETY: the render pass is ours, and was never recorded.
        unsafe { self.device.raw().destroy_render_pass(self.raw, None) };
    }
}

fn check_counts(device: &Device, attachments: &Attachments) -> std::result::Result<(), Error> {
    let limits = device.context().device().limits();
    let core = limits.core();
    let what = |count| format!("an attachment count of {count}");
    let limit = ("maxColorAttachments", core.max_color_attachments);
    limits.check(attachments.colors.len() as u64, limit, what)?;
    let most = core.max_per_stage_descriptor_input_attachments;
    limits.check(
        attachments.inputs.len() as u64,
        ("maxPerStageDescriptorInputAttachments", most),
        what,
    )?;
    Ok(())
}

/// Adds `attachments` to `all`, and returns where each is.
fn refer_to(
    attachments: &[Option<Attachment>],
    all: &mut Vec<vk::AttachmentDescription>,
) -> Vec<vk::AttachmentReference> {
    let mut references = Vec::new();
    for attachment in attachments {
        let mut index = vk::ATTACHMENT_UNUSED;
        if let Some(Attachment { format, samples }) = *attachment {
            index = all.len() as u32;
            all.push(
                vk::AttachmentDescription::default()
                    .format(format)
                    .samples(samples)
                    .initial_layout(LAYOUT)
                    .final_layout(LAYOUT),
            );
        }
        references.push(vk::AttachmentReference { attachment: index, layout: LAYOUT });
    }
    references
}

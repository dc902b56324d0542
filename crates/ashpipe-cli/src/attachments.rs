//! Making up attachments that suit a fragment shader.

use ashpipe::layout::NumericType;
use ashpipe::{Blend, ColorTarget, PipelineBuilder, vk};
use ashpipe_reflect::{EntryPoint, ScalarType, Stage};

use crate::failure::{Failure, Fault, Result};
use crate::recipe::RUNTIME_ARRAY_COUNT;

/// Devices allow about 8 targets. This only keeps a wild index from sizing a list.
const MAX_ATTACHMENTS: u32 = 256;

#[derive(Clone, Copy)]
pub(crate) struct Attachment {
    pub(crate) format: vk::Format,
    pub(crate) samples: vk::SampleCountFlags,
}

impl Attachment {
    /// Every device can draw to these formats, and blend the one for floats.
    fn of(scalar: ScalarType) -> Self {
        let format = match NumericType::of(scalar) {
            Some(NumericType::Signed) => vk::Format::R32G32B32A32_SINT,
            Some(NumericType::Unsigned) => vk::Format::R32G32B32A32_UINT,
            _ => vk::Format::R16G16B16A16_SFLOAT,
        };
        Self { format, samples: vk::SampleCountFlags::TYPE_1 }
    }
}

/// Each list is by location or index, with `None` in any gap.
#[derive(Default)]
pub(crate) struct Attachments {
    pub(crate) colors: Vec<Option<Attachment>>,
    pub(crate) inputs: Vec<Option<Attachment>>,
    is_dual_source: bool,
}

impl Attachments {
    pub(crate) fn new(entries: &[EntryPoint]) -> Result<Self> {
        let mut attachments = Self::default();
        let Some(fragment) = entries.iter().find(|entry| entry.stage() == Stage::Fragment) else {
            return Ok(attachments);
        };
        for output in fragment.outputs() {
            attachments.is_dual_source |= output.index() == Some(1);
            for slot in output.slots() {
                let place = place(&mut attachments.colors, slot.location(), "maxColorAttachments")?;
                *place = Some(Attachment::of(slot.scalar()));
            }
        }

        for binding in fragment.bindings() {
            let Some(first) = binding.input_attachment_index() else { continue };
            let Some(image) = binding.image() else { continue };
            let mut input = Attachment::of(image.sampled_type());
            if image.is_multisampled() {
                // The one count above 1 that every device has.
                input.samples = vk::SampleCountFlags::TYPE_4;
            }
            // The elements of an array take consecutive indices.
            for element in 0..binding.count().fixed().unwrap_or(RUNTIME_ARRAY_COUNT) {
                let index = first.saturating_add(element);
                let limit = "maxPerStageDescriptorInputAttachments";
                *place(&mut attachments.inputs, index, limit)? = Some(input);
            }
        }
        Ok(attachments)
    }

    pub(crate) fn add_targets<'a>(&self, mut builder: PipelineBuilder<'a>) -> PipelineBuilder<'a> {
        for color in &self.colors {
            let mut target = match color {
                Some(color) => ColorTarget::new(color.format),
                None => ColorTarget::new(vk::Format::UNDEFINED),
            };
            if self.is_dual_source {
                target = target.blend(Blend::DUAL_SOURCE);
            }
            builder = builder.color_target(target);
        }
        builder
    }

    /// For dynamic rendering, adds a target for each input attachment that no output is written to.
    pub(crate) fn add_inputs<'a>(&self, mut builder: PipelineBuilder<'a>) -> PipelineBuilder<'a> {
        if self.inputs.is_empty() {
            return builder;
        }
        let mut locations: Vec<_> = (0..self.colors.len() as u32).map(Some).collect();
        let mut indices = vec![None; self.colors.len()];
        for (index, input) in (0..).zip(&self.inputs) {
            if let Some(input) = input {
                builder = builder.color_target(input.format);
                locations.push(None);
                indices.push(Some(index));
            }
        }
        builder.attachment_locations(&locations).input_attachment_indices(&indices, None, None)
    }
}

/// Makes room for `index`, which Vulkan's `limit` bounds.
fn place<'a>(
    list: &'a mut Vec<Option<Attachment>>,
    index: u32,
    limit: &str,
) -> Result<&'a mut Option<Attachment>> {
    if index >= MAX_ATTACHMENTS {
        let count = u64::from(index) + 1;
        let message = format!(
            "an attachment count of {count} exceeds {limit}, which is taken to be at most \
             {MAX_ATTACHMENTS}"
        );
        return Err(Failure::new(Fault::DeviceLacks, message));
    }
    let index = index as usize;
    if index >= list.len() {
        list.resize(index + 1, None);
    }
    Ok(&mut list[index])
}

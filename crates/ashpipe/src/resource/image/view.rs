//! Which part of an image a view shows, and how.

use std::ops::Range;
use std::sync::Arc;

use ash::vk::{
    self, ImageAspectFlags as Aspect, ImageLayout as Layout, ImageUsageFlags as Usage,
    ImageViewType as ViewType,
};
use ashpipe_layout::{Descriptor, FormatInfo};
use ashpipe_pipeline::Feature;

use super::formats::{ATTACHMENT, TRANSFER, supported_usage};
use crate::error::{ensure, failed, unsupported};
use crate::resource::{Object, Region};
use crate::{Device, Result};

/// The layers that one cube takes.
pub(super) const CUBE_FACES: u32 = 6;

/// What an image is for, beyond what its create info says.
#[derive(Clone, Debug, Default)]
pub(crate) struct Purpose {
    /// The draws of a pass can read it as an input attachment.
    pub(crate) is_input: bool,
    /// The draws of a pass can sample it while it is their read-only depth target.
    pub(crate) is_sampled_while_tested: bool,
    /// The formats that views may have. With none, it is any that its create flags allow.
    pub(crate) view_formats: Option<Arc<[vk::Format]>>,
}

#[derive(Clone)]
pub(crate) struct ViewInfo {
    pub(crate) object: Arc<Object>,
    pub(crate) image: vk::Image,
    pub(crate) image_info: vk::ImageCreateInfo<'static>,
    pub(crate) purpose: Purpose,
    /// The next two are of this format, which need not be the image's.
    pub(crate) view_format: vk::Format,
    pub(crate) format: FormatInfo,
    pub(crate) features: vk::FormatFeatureFlags2,
    /// `None` leaves each component in its place.
    pub(crate) swizzle: Option<vk::ComponentMapping>,
    pub(crate) region: Region,
    /// The depths of a 3D image that it shows as layers. They are ordered as their whole level.
    pub(crate) slices: Option<Range<u32>>,
    pub(crate) aspect: Aspect,
    pub(crate) view_type: ViewType,
}

impl ViewInfo {
    /// An image has one layout for all that shaders do with it, so a descriptor suits any command.
    pub(crate) fn shader_layout(&self) -> Layout {
        let Purpose { is_input, is_sampled_while_tested, .. } = self.purpose;
        if self.image_info.usage.contains(Usage::STORAGE) || (is_input && is_sampled_while_tested) {
            Layout::GENERAL
        } else if is_sampled_while_tested {
            Layout::DEPTH_STENCIL_READ_ONLY_OPTIMAL
        } else {
            Layout::SHADER_READ_ONLY_OPTIMAL
        }
    }

    /// Its layout as a target, and so as an input attachment.
    pub(crate) fn target_layout(&self, is_read_only: bool) -> Layout {
        let Purpose { is_input, is_sampled_while_tested, .. } = self.purpose;
        if is_sampled_while_tested && (is_read_only || is_input) {
            self.shader_layout()
        } else if is_input {
            Layout::RENDERING_LOCAL_READ_KHR
        } else if self.aspect == Aspect::COLOR {
            Layout::COLOR_ATTACHMENT_OPTIMAL
        } else if is_read_only {
            Layout::DEPTH_STENCIL_READ_ONLY_OPTIMAL
        } else {
            Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL
        }
    }

    /// Those of the image's uses that this view can be put to.
    pub(super) fn usage(&self) -> Usage {
        let mut usage = self.image_info.usage;
        usage &= supported_usage(self.features) | TRANSFER | Usage::TRANSIENT_ATTACHMENT;
        if self.swizzle.is_some() {
            usage &= Usage::SAMPLED | TRANSFER;
        }
        if self.slices.is_some() {
            usage &= ATTACHMENT;
        }
        usage
    }

    pub(crate) fn range(&self) -> vk::ImageSubresourceRange {
        let levels = &self.region.levels;
        let layers = self.layers();
        vk::ImageSubresourceRange {
            aspect_mask: self.aspect,
            base_mip_level: levels.start,
            level_count: levels.len() as u32,
            base_array_layer: layers.start,
            layer_count: layers.len() as u32,
        }
    }

    /// What it shows as its layers.
    pub(crate) fn layers(&self) -> &Range<u32> {
        self.slices.as_ref().unwrap_or(&self.region.layers)
    }

    /// The size of mip level `level` of the image.
    pub(crate) fn extent(&self, level: u32) -> [u32; 3] {
        let vk::Extent3D { width, height, mut depth } = self.image_info.extent;
        if self.slices.is_some() {
            depth = 1;
        }
        [width, height, depth].map(|side| (side >> level).max(1))
    }

    fn moves_red(&self) -> bool {
        let in_place = [vk::ComponentSwizzle::IDENTITY, vk::ComponentSwizzle::R];
        self.swizzle.is_some_and(|swizzle| !in_place.contains(&swizzle.r))
    }

    pub(crate) fn is_3d(&self) -> bool {
        self.image_info.image_type == vk::ImageType::TYPE_3D
    }

    pub(crate) fn is_compressed(&self) -> bool {
        self.format.block_extent() != [1; 3]
    }

    /// The bytes that a texel, or a compressed block, takes in a buffer.
    pub(crate) fn block_size(&self) -> u32 {
        // Depth and stencil are copied apart, and 24 bits of depth take 32.
        match self.aspect {
            Aspect::STENCIL => 1,
            Aspect::DEPTH => self.format.component_bits().next_power_of_two() / u8::BITS,
            _ => self.format.block_size(),
        }
    }

    pub(crate) fn check_single_sampled(&self) -> Result {
        ensure!(
            self.image_info.samples == vk::SampleCountFlags::TYPE_1,
            WrongSampleCount,
            "{} is multisampled; resolve it first, with `Target::resolve`",
            self.object
        );
        Ok(())
    }

    /// Blits and clears take no view, and so would convert to and from the image's own format.
    pub(crate) fn check_own_format(&self, action: &str) -> Result {
        ensure!(
            self.view_format == self.image_info.format && self.swizzle.is_none(),
            InvalidView,
            "{} can be {action} only as {:?}, with no swizzle",
            self.object,
            self.image_info.format
        );
        Ok(())
    }

    pub(crate) fn check_usage(&self, usage: Usage) -> Result {
        let object = &self.object;
        let own = self.image_info.usage;
        ensure!(
            own.contains(usage),
            MissingUsage,
            "{object} needs {usage:?} usage for this, but has {own:?}{}",
            self.how_to_get(usage)
        );
        if self.usage().contains(usage) {
            return Ok(());
        }
        ensure!(
            self.slices.is_none(),
            MissingUsage,
            "slices of {object} serve only as targets; to copy some, take a `rect` of the image"
        );
        ensure!(
            self.swizzle.is_none(),
            MissingUsage,
            "a view of {object} with a swizzle can only be sampled"
        );
        Err(unsupported!(
            MissingUsage,
            "{object} has no {usage:?} usage as {:?}, only in another of its view formats; take \
             that view with `.with_format(..)`",
            self.view_format
        ))
    }

    /// The end of a message about a `usage` that the view lacks: what would give it that.
    #[cold]
    pub(crate) fn how_to_get(&self, usage: Usage) -> &'static str {
        let is_in_format = supported_usage(self.features).contains(usage);
        if self.image_info.usage.contains(usage) {
            if !is_in_format {
                return "; its format has no such usage, so take a view with `.with_format(..)`";
            }
            return "; take a view of it with no `swizzle` and no `slices`";
        }
        // No description has made it, so none can be changed.
        if self.object.is_lent() {
            return "; it is a swapchain's or imported, so use another image and `blit` or copy";
        }
        match usage {
            Usage::STORAGE if is_in_format => "; describe it with `.storage()`",
            Usage::STORAGE => {
                "; its format has no such usage, so describe it with `.storage()` and \
                 `.view_formats(..)`, and take a view with `.with_format(..)`"
            }
            _ if !is_in_format => "; its format has no such usage on this device",
            Usage::INPUT_ATTACHMENT => "; describe it with `.input_attachment()`",
            _ if self.image_info.usage.contains(Usage::TRANSIENT_ATTACHMENT) => {
                "; describe it without `.transient()`"
            }
            _ => "; add it to `ImageDescription::usage`",
        }
    }

    /// Checks that the view's type suits the image, and the number of layers that it shows.
    fn check_type(&self) -> Result {
        let mut image_type = self.image_info.image_type;
        if self.slices.is_some() {
            image_type = vk::ImageType::TYPE_2D;
        }
        let layers = self.layers().len() as u32;
        let is_cube = self.image_info.flags.contains(vk::ImageCreateFlags::CUBE_COMPATIBLE);
        ensure!(
            is_cube || !matches!(self.view_type, ViewType::CUBE | ViewType::CUBE_ARRAY),
            InvalidView,
            "{} cannot be viewed as {:?}, as it was not made from `ImageDescription::cube`",
            self.object,
            self.view_type
        );
        let fits = match self.view_type {
            ViewType::TYPE_1D => image_type == vk::ImageType::TYPE_1D && layers == 1,
            ViewType::TYPE_2D => image_type == vk::ImageType::TYPE_2D && layers == 1,
            ViewType::TYPE_3D => image_type == vk::ImageType::TYPE_3D,
            ViewType::TYPE_1D_ARRAY => image_type == vk::ImageType::TYPE_1D,
            ViewType::TYPE_2D_ARRAY => image_type == vk::ImageType::TYPE_2D,
            ViewType::CUBE => layers == CUBE_FACES,
            ViewType::CUBE_ARRAY => layers.is_multiple_of(CUBE_FACES),
            _ => false,
        };
        ensure!(
            fits,
            InvalidView,
            "{layers} layers of {}, which is {image_type:?}, cannot be viewed as {:?}",
            self.object,
            self.view_type
        );
        Ok(())
    }
}

/// A `VkImageView`, which holds its image.
pub(crate) struct View {
    pub(crate) info: ViewInfo,
    /// Null if it is only for copies.
    pub(crate) raw: vk::ImageView,
    pub(in crate::resource) descriptor: Descriptor,
    /// That for an input attachment, which has the layout of a target.
    pub(in crate::resource) input_descriptor: Option<Box<Descriptor>>,
}

impl View {
    pub(super) fn new(device: &Device, info: ViewInfo) -> Result<Self> {
        info.check_type()?;
        if info.view_type == ViewType::CUBE_ARRAY {
            device.require(Feature::IMAGE_CUBE_ARRAY, "an array of cubes")?;
        }

        let usage = info.usage();
        let mut narrowed = vk::ImageViewUsageCreateInfo::default().usage(usage);
        let mut create_info = vk::ImageViewCreateInfo::default()
            .image(info.image)
            .view_type(info.view_type)
            .format(info.view_format)
            .components(info.swizzle.unwrap_or_default())
            .subresource_range(info.range());
        if usage != info.image_info.usage {
            create_info = create_info.push_next(&mut narrowed);
        }
        let mut raw = vk::ImageView::null();
        // Vulkan allows no view that is only for copies.
        if !(TRANSFER | Usage::TRANSIENT_ATTACHMENT).contains(usage) {
            raw = device.queue().with_room(|| {
                // SAFETY: the view was checked against the image, which it holds.
                unsafe { device.raw().create_image_view(&create_info, None) }
                    .map_err(failed("vkCreateImageView"))
            })?;
        }

        let image_info = info.image_info.usage(usage);
        let mut features = info.features;
        if info.moves_red() && !device.has_property("filterMinmaxImageComponentMapping") {
            features &= !vk::FormatFeatureFlags2::SAMPLED_IMAGE_FILTER_MINMAX;
        }
        let describe = |layout| {
            // SAFETY: the view was made from these infos, and is held with its descriptor. A null
            // one has no usage that would let it be bound.
            unsafe { Descriptor::image(raw, &image_info, &create_info, layout) }
                .with_format_features(features)
        };
        let descriptor = describe(info.shader_layout());
        let mut input_descriptor = None;
        if info.purpose.is_input {
            input_descriptor = Some(Box::new(describe(info.target_layout(false))));
        }
        Ok(Self { info, raw, descriptor, input_descriptor })
    }
}

impl Drop for View {
    fn drop(&mut self) {
        // SAFETY: sets and submissions hold this view for as long as they use it.
        unsafe { self.info.object.gpu.raw().destroy_image_view(self.raw, None) };
    }
}

//! Describing an image, and creating it.

use ash::vk::{
    self, FormatFeatureFlags2 as Features, ImageUsageFlags as Usage, ImageViewType as ViewType,
};
use ashpipe_layout::FormatInfo;
use ashpipe_pipeline::Feature;
use bytemuck::NoUninit;
use gpu_allocator::MemoryLocation;

use super::object::{Handle, Object};
use crate::device::RawDevice;
use crate::error::{ensure, failed};
use crate::{Device, Error, Image, Result};

/// Each usage, with what a format must support for it.
const USAGES: [(Usage, Features); 6] = [
    (Usage::TRANSFER_SRC, Features::TRANSFER_SRC),
    (Usage::TRANSFER_DST, Features::TRANSFER_DST),
    (Usage::SAMPLED, Features::SAMPLED_IMAGE),
    (Usage::COLOR_ATTACHMENT, Features::COLOR_ATTACHMENT),
    (Usage::DEPTH_STENCIL_ATTACHMENT, Features::DEPTH_STENCIL_ATTACHMENT),
    (Usage::STORAGE, Features::STORAGE_IMAGE),
];

/// What to make an [`Image`] like.
#[derive(Clone, Debug)]
#[must_use]
pub struct ImageDescription {
    format: vk::Format,
    extent: [u32; 3],
    view_type: ViewType,
    layers: Option<u32>,
    levels: u32,
    samples: vk::SampleCountFlags,
    usage: Option<Usage>,
    is_storage: bool,
    name: Option<String>,
}

impl ImageDescription {
    /// An image of one, two or three dimensions, such as `[width, height]`. It can be copied, sampled
    /// and drawn to, as far as its format allows.
    pub fn new<const N: usize>(format: vk::Format, size: [u32; N]) -> Self {
        const { assert!(1 <= N && N <= 3, "an image has one, two or three dimensions") };
        Self {
            format,
            extent: std::array::from_fn(|axis| size.get(axis).copied().unwrap_or(1)),
            view_type: [ViewType::TYPE_1D, ViewType::TYPE_2D, ViewType::TYPE_3D][N - 1],
            layers: None,
            levels: 1,
            samples: vk::SampleCountFlags::TYPE_1,
            usage: None,
            is_storage: false,
            name: None,
        }
    }

    /// A cube map: six square layers.
    pub fn cube(format: vk::Format, side: u32) -> Self {
        Self { view_type: ViewType::CUBE, ..Self::new(format, [side, side]) }
    }

    /// Makes it an array of this many images, or cubes.
    pub fn array(self, length: u32) -> Self {
        Self { layers: Some(length), ..self }
    }

    /// Gives it this many mip levels, or as many as its size allows.
    pub fn mip_levels(self, levels: u32) -> Self {
        Self { levels, ..self }
    }

    /// Sets the samples of each texel.
    pub fn samples(self, samples: vk::SampleCountFlags) -> Self {
        Self { samples, ..self }
    }

    /// Lets shaders use it as a storage image too. Some GPUs then cannot compress it.
    pub fn storage(self) -> Self {
        Self { is_storage: true, ..self }
    }

    /// Limits it to these uses.
    pub fn usage(self, usage: vk::ImageUsageFlags) -> Self {
        Self { usage: Some(usage), ..self }
    }

    /// Names it in errors and debuggers.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// The create info, and the type of the whole image's view.
    fn raw(&self, features: Features) -> (vk::ImageCreateInfo<'static>, ViewType) {
        let [width, height, depth] = self.extent;
        let supported = USAGES.iter().filter(|(_, feature)| features.contains(*feature));
        let mut usage = self
            .usage
            .unwrap_or(supported.fold(Usage::empty(), |all, row| all | row.0) & !Usage::STORAGE);
        if self.is_storage {
            usage |= Usage::STORAGE;
        }
        let (image_type, array_type, faces) = match self.view_type {
            ViewType::TYPE_1D => (vk::ImageType::TYPE_1D, ViewType::TYPE_1D_ARRAY, 1),
            ViewType::TYPE_3D => (vk::ImageType::TYPE_3D, ViewType::TYPE_3D, 1),
            ViewType::CUBE => (vk::ImageType::TYPE_2D, ViewType::CUBE_ARRAY, 6),
            _ => (vk::ImageType::TYPE_2D, ViewType::TYPE_2D_ARRAY, 1),
        };
        let info = vk::ImageCreateInfo::default()
            .flags(if faces > 1 {
                vk::ImageCreateFlags::CUBE_COMPATIBLE
            } else {
                Default::default()
            })
            .image_type(image_type)
            .format(self.format)
            .extent(vk::Extent3D { width, height, depth })
            .mip_levels(self.levels.min(u32::BITS - width.max(height).max(depth).leading_zeros()))
            .array_layers(self.layers.unwrap_or(1).saturating_mul(faces))
            .samples(self.samples)
            .usage(usage);
        (info, if self.layers.is_some() { array_type } else { self.view_type })
    }
}

impl Device {
    /// Makes an image. Its contents are undefined until it is cleared or written.
    pub fn image(&self, description: ImageDescription) -> Result<Image> {
        let format = description.format;
        // Later formats need extensions, or YCbCr conversion.
        let is_plain = |_: &FormatInfo| format <= vk::Format::ASTC_12X12_SRGB_BLOCK;
        let Some(format_info) = FormatInfo::of(format).filter(is_plain) else {
            return Err(Error::Usage(format!(
                "{format:?} is not a format that ashpipe makes images of; use ash for it"
            )));
        };
        let features = self.gpu().format_features(format).0;
        let (info, view_type) = description.raw(features);
        self.check_image(&info, format_info, features)?;
        let (raw, object) = self.queue().with_room(|| {
            // SAFETY: the info was checked against the device.
            let raw =
                unsafe { self.raw().create_image(&info, None) }.map_err(failed("vkCreateImage"))?;
            let handle = Handle::Image {
                raw,
                aspects: format_info.aspects(),
                levels: info.mip_levels,
                layers: info.array_layers,
            };
            let object = Object::new(self.gpu(), handle, description.name.as_deref(), None);
            Ok((raw, object.allocate(MemoryLocation::GpuOnly, 1)?))
        })?;
        Image::whole(self, object, raw, info, format_info, features, view_type)
    }

    /// Makes an image that holds `texels`, row by row and layer by layer. Any further mip levels are
    /// filtered down from them.
    pub fn image_from<T: NoUninit>(
        &self,
        description: ImageDescription,
        texels: &[T],
    ) -> Result<Image> {
        let image = self.image(description)?;
        self.submit(|cmd| {
            cmd.write_image(&image, texels)?;
            cmd.generate_mip_levels(&image)
        })?;
        Ok(image)
    }

    fn check_image(
        &self,
        info: &vk::ImageCreateInfo,
        format_info: FormatInfo,
        features: Features,
    ) -> Result {
        let vk::ImageCreateInfo {
            format, extent, mip_levels, array_layers, samples, usage, ..
        } = *info;
        let size = [extent.width, extent.height, extent.depth];
        let is_single = samples == vk::SampleCountFlags::TYPE_1;
        let known = USAGES.iter().fold(Usage::INPUT_ATTACHMENT, |all, row| all | row.0);
        ensure!(
            !size.contains(&0) && array_layers > 0 && mip_levels > 0,
            "an image cannot be empty: this is {size:?} x {array_layers} layers x {mip_levels} levels"
        );
        ensure!(samples.as_raw().is_power_of_two(), "{samples:?} is not one sample count");
        ensure!(is_single || mip_levels == 1, "a multisampled image cannot have mip levels");
        ensure!(
            known.contains(usage),
            "ashpipe makes no images with {:?} usage; use ash for that",
            usage & !known
        );
        if !is_single && usage.contains(Usage::STORAGE) {
            self.require(
                Feature::SHADER_STORAGE_IMAGE_MULTISAMPLE,
                "a multisampled storage image",
            )?;
        }

        let lacks = |what: String| {
            Error::Unsupported(format!(
                "{} has no {:?} images of {format:?} {what}",
                self.name(),
                info.image_type
            ))
        };
        let RawDevice { instance, physical_device, .. } = &*self.gpu().owner;
        let attachments = Features::COLOR_ATTACHMENT | Features::DEPTH_STENCIL_ATTACHMENT;
        if usage.is_empty() {
            return Err(lacks("for any use".into()));
        } else if (usage.contains(Usage::INPUT_ATTACHMENT) && !features.intersects(attachments))
            || USAGES
                .iter()
                .any(|&(own, feature)| usage.contains(own) && !features.contains(feature))
        {
            return Err(lacks(format!("with the usage [{usage:?}]")));
        }
        let most = self.queue().with_room(|| {
            // SAFETY: the usage is not empty, and all its flags are of Vulkan 1.0.
            let most = unsafe {
                instance.raw.get_physical_device_image_format_properties(
                    *physical_device,
                    format,
                    info.image_type,
                    info.tiling,
                    usage,
                    info.flags,
                )
            };
            most.map_err(|result| match result {
                vk::Result::ERROR_FORMAT_NOT_SUPPORTED => {
                    lacks(format!("with the usage [{usage:?}]"))
                }
                _ => failed("vkGetPhysicalDeviceImageFormatProperties")(result),
            })
        })?;
        let largest = [most.max_extent.width, most.max_extent.height, most.max_extent.depth];
        let blocks =
            size.iter().zip(format_info.block_extent()).map(|(side, block)| side.div_ceil(block));
        let bytes = blocks
            .chain([array_layers, samples.as_raw(), format_info.block_size()])
            .map(u64::from)
            .fold(1, u64::saturating_mul);
        if size.iter().zip(largest).any(|(&side, largest)| side > largest) {
            Err(lacks(format!("of size {size:?}; the largest is {largest:?}")))
        } else if array_layers > most.max_array_layers || mip_levels > most.max_mip_levels {
            Err(lacks(format!(
                "with {array_layers} layers and {mip_levels} levels; the most are {} and {}",
                most.max_array_layers, most.max_mip_levels
            )))
        } else if !most.sample_counts.contains(samples) {
            Err(lacks(format!(
                "with {} samples; it has {:?}",
                samples.as_raw(),
                most.sample_counts
            )))
        } else if bytes > self.gpu().largest_allocation {
            Err(Error::OutOfMemory(format!(
                "an image of {bytes} bytes is over the largest allocation, {}",
                self.gpu().largest_allocation
            )))
        } else {
            Ok(())
        }
    }
}

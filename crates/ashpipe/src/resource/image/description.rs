//! Describing an image, and creating it.

use ash::vk::{
    self, FormatFeatureFlags2 as Features, ImageUsageFlags as Usage, ImageViewType as ViewType,
};
use ashpipe_layout::FormatInfo;
use ashpipe_pipeline::Feature;
use bytemuck::NoUninit;
use gpu_allocator::MemoryLocation;

use super::image::CUBE_FACES;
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
        let mut usage = match self.usage {
            Some(usage) => usage,
            // Storage must be asked for, as it keeps some GPUs from compressing the image.
            None => supported_usage(features) & !Usage::STORAGE,
        };
        if self.is_storage {
            usage |= Usage::STORAGE;
        }
        let (image_type, array_type, faces) = match self.view_type {
            ViewType::TYPE_1D => (vk::ImageType::TYPE_1D, ViewType::TYPE_1D_ARRAY, 1),
            ViewType::TYPE_3D => (vk::ImageType::TYPE_3D, ViewType::TYPE_3D, 1),
            ViewType::CUBE => (vk::ImageType::TYPE_2D, ViewType::CUBE_ARRAY, CUBE_FACES),
            _ => (vk::ImageType::TYPE_2D, ViewType::TYPE_2D_ARRAY, 1),
        };
        // Each level halves the longest side, down to one texel.
        let most_levels = u32::BITS - width.max(height).max(depth).leading_zeros();
        let mut info = vk::ImageCreateInfo::default()
            .image_type(image_type)
            .format(self.format)
            .extent(vk::Extent3D { width, height, depth })
            .mip_levels(self.levels.min(most_levels))
            .array_layers(self.layers.unwrap_or(1).saturating_mul(faces))
            .samples(self.samples)
            .usage(usage);
        if self.view_type == ViewType::CUBE {
            info.flags = vk::ImageCreateFlags::CUBE_COMPATIBLE;
        }
        let view_type = if self.layers.is_some() { array_type } else { self.view_type };
        (info, view_type)
    }
}

/// Those of [`USAGES`] that a format with these features allows.
fn supported_usage(features: Features) -> Usage {
    let mut supported = Usage::empty();
    for (usage, feature) in USAGES {
        if features.contains(feature) {
            supported |= usage;
        }
    }
    supported
}

impl Device {
    /// Makes an image. Its contents are undefined until it is cleared or written.
    pub fn image(&self, description: ImageDescription) -> Result<Image> {
        let format = description.format;
        let format_info = match FormatInfo::of(format) {
            // Later formats need extensions, or YCbCr conversion.
            Some(info) if format <= vk::Format::ASTC_12X12_SRGB_BLOCK => info,
            _ => {
                return Err(Error::Usage(format!(
                    "{format:?} is not a format that ashpipe makes images of; use ash for it"
                )));
            }
        };
        let features = self.context().profile().format_features(format).image;
        let (info, view_type) = description.raw(features);
        check_image(self, &info, format_info, features)?;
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
            let request = object.request(MemoryLocation::GpuOnly, 1);
            Ok((raw, object.allocate(request)?))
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
        image.write(texels)?;
        if image.mip_level_count() > 1 {
            self.submit(|cmd| cmd.generate_mip_levels(&image))?;
        }
        Ok(image)
    }
}

/// Checks that the device can create an image with `info`, whose format has `features`.
fn check_image(
    device: &Device,
    info: &vk::ImageCreateInfo,
    format: FormatInfo,
    features: Features,
) -> Result {
    check_description(info)?;
    if info.samples != vk::SampleCountFlags::TYPE_1 && info.usage.contains(Usage::STORAGE) {
        device
            .require(Feature::SHADER_STORAGE_IMAGE_MULTISAMPLE, "a multisampled storage image")?;
    }
    if info.samples != vk::SampleCountFlags::TYPE_1 && info.array_layers > 1 {
        let reason = "a multisampled image with layers on a portability device";
        device.require(Feature::MULTISAMPLE_ARRAY_IMAGE, reason)?;
    }
    check_usage(device, info, features)?;
    check_limits(device, info)?;

    let bytes = first_level_bytes(info, format);
    let largest = device.gpu().largest_allocation;
    if bytes > largest {
        return Err(Error::OutOfMemory(format!(
            "an image of {bytes} bytes is over the largest allocation, {largest}"
        )));
    }
    Ok(())
}

/// Checks the rules that hold on every device.
fn check_description(info: &vk::ImageCreateInfo) -> Result {
    let vk::ImageCreateInfo { extent, mip_levels, array_layers, samples, usage, .. } = *info;
    let size = sides(extent);
    ensure!(
        !size.contains(&0) && array_layers > 0 && mip_levels > 0,
        "an image cannot be empty: this is {size:?} x {array_layers} layers x {mip_levels} levels"
    );
    ensure!(samples.as_raw().is_power_of_two(), "{samples:?} is not one sample count");
    ensure!(
        samples == vk::SampleCountFlags::TYPE_1 || mip_levels == 1,
        "a multisampled image cannot have mip levels"
    );
    let mut known = Usage::INPUT_ATTACHMENT;
    for (usage, _) in USAGES {
        known |= usage;
    }
    ensure!(
        known.contains(usage),
        "ashpipe makes no images with {:?} usage; use ash for that",
        usage & !known
    );
    Ok(())
}

/// Checks the usage against the `features` of the format.
fn check_usage(device: &Device, info: &vk::ImageCreateInfo, features: Features) -> Result {
    // The default usage is empty if the format supports nothing.
    if info.usage.is_empty() {
        return Err(unsupported(device, info, "for any use"));
    }
    let mut supported = supported_usage(features);
    // Input attachments have no format feature of their own. Any attachment can be one.
    if features.intersects(Features::COLOR_ATTACHMENT | Features::DEPTH_STENCIL_ATTACHMENT) {
        supported |= Usage::INPUT_ATTACHMENT;
    }
    if !supported.contains(info.usage) {
        return Err(unsupported_usage(device, info));
    }
    Ok(())
}

/// Checks the limits that the device has for this format, type and usage, which has been checked.
fn check_limits(device: &Device, info: &vk::ImageCreateInfo) -> Result {
    let vk::ImageCreateInfo { extent, mip_levels, array_layers, samples, .. } = *info;
    let RawDevice { instance, physical_device, .. } = &*device.gpu().owner;
    let most = device.queue().with_room(|| {
        // SAFETY: the usage is not empty, and all its flags are of Vulkan 1.0.
        let most = unsafe {
            instance.raw.get_physical_device_image_format_properties(
                *physical_device,
                info.format,
                info.image_type,
                info.tiling,
                info.usage,
                info.flags,
            )
        };
        match most {
            Ok(most) => Ok(most),
            Err(vk::Result::ERROR_FORMAT_NOT_SUPPORTED) => Err(unsupported_usage(device, info)),
            Err(result) => Err(failed("vkGetPhysicalDeviceImageFormatProperties")(result)),
        }
    })?;

    let size = sides(extent);
    let largest = sides(most.max_extent);
    if (0..3).any(|axis| size[axis] > largest[axis]) {
        let what = format!("of size {size:?}; the largest is {largest:?}");
        return Err(unsupported(device, info, &what));
    }
    if array_layers > most.max_array_layers || mip_levels > most.max_mip_levels {
        let what = format!(
            "with {array_layers} layers and {mip_levels} levels; the most are {} and {}",
            most.max_array_layers, most.max_mip_levels
        );
        return Err(unsupported(device, info, &what));
    }
    if !most.sample_counts.contains(samples) {
        let what = format!("with {} samples; it has {:?}", samples.as_raw(), most.sample_counts);
        return Err(unsupported(device, info, &what));
    }
    Ok(())
}

/// The bytes of the first mip level, with all its layers and samples, and with no padding.
fn first_level_bytes(info: &vk::ImageCreateInfo, format: FormatInfo) -> u64 {
    let size = sides(info.extent);
    let block_extent = format.block_extent();
    let mut bytes = u64::from(format.block_size());
    for axis in 0..3 {
        let blocks = size[axis].div_ceil(block_extent[axis]);
        bytes = bytes.saturating_mul(blocks.into());
    }
    // The value of a sample count's flag is the count.
    bytes.saturating_mul(info.array_layers.into()).saturating_mul(info.samples.as_raw().into())
}

fn sides(extent: vk::Extent3D) -> [u32; 3] {
    [extent.width, extent.height, extent.depth]
}

fn unsupported(device: &Device, info: &vk::ImageCreateInfo, what: &str) -> Error {
    Error::Unsupported(format!(
        "{} has no {:?} images of {:?} {what}",
        device.name(),
        info.image_type,
        info.format
    ))
}

fn unsupported_usage(device: &Device, info: &vk::ImageCreateInfo) -> Error {
    unsupported(device, info, &format!("with the usage [{:?}]", info.usage))
}

//! Whether a device can create an image.

use ash::vk::{
    self, FormatFeatureFlags2 as Features, ImageCreateFlags as Flags, ImageUsageFlags as Usage,
};
use ashpipe_layout::FormatInfo;
use ashpipe_pipeline::Feature;

use super::Purpose;
use super::formats::{ATTACHMENT, TRANSFER, check_viewable, supported_usage};
use crate::device::RawDevice;
use crate::error::{ensure, failed, unsupported};
use crate::{Device, Error, Result};

/// Checks that the device can create an image with `info`.
pub(super) fn check_image(
    device: &Device,
    info: &vk::ImageCreateInfo,
    format: FormatInfo,
    purpose: &Purpose,
) -> Result {
    check_description(info)?;
    check_purpose(device, info, purpose)?;
    if info.samples != vk::SampleCountFlags::TYPE_1 && info.usage.contains(Usage::STORAGE) {
        device
            .require(Feature::SHADER_STORAGE_IMAGE_MULTISAMPLE, "a multisampled storage image")?;
    }
    if info.samples != vk::SampleCountFlags::TYPE_1 && info.array_layers > 1 {
        let reason = "a multisampled image with layers on a portability device";
        device.require(Feature::MULTISAMPLE_ARRAY_IMAGE, reason)?;
    }
    check_usage(device, info, purpose)?;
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
        InvalidArgument,
        "an image cannot be empty: this is {size:?} x {array_layers} layers x {mip_levels} levels"
    );
    ensure!(
        samples.as_raw().is_power_of_two(),
        InvalidArgument,
        "{samples:?} is not one sample count"
    );
    ensure!(
        samples == vk::SampleCountFlags::TYPE_1 || mip_levels == 1,
        InvalidArgument,
        "a multisampled image cannot have mip levels"
    );
    let known = supported_usage(Features::from_raw(u64::MAX)) | Usage::TRANSIENT_ATTACHMENT;
    ensure!(
        known.contains(usage),
        InvalidArgument,
        "ashpipe makes no images with {:?} usage; use ash for that",
        usage & !known
    );
    if usage.contains(Usage::TRANSIENT_ATTACHMENT) {
        let allowed = ATTACHMENT | Usage::INPUT_ATTACHMENT | Usage::TRANSIENT_ATTACHMENT;
        ensure!(
            allowed.contains(usage) && usage.intersects(ATTACHMENT),
            InvalidArgument,
            "a transient image must be a target and nothing else, but this {:?} one has {usage:?}",
            info.format
        );
    }
    Ok(())
}

fn check_purpose(device: &Device, info: &vk::ImageCreateInfo, purpose: &Purpose) -> Result {
    for &format in purpose.view_formats.as_deref().unwrap_or_default() {
        check_viewable(info.format, format)?;
    }
    if purpose.is_input {
        device.require(Feature::DYNAMIC_RENDERING_LOCAL_READ, "an input attachment")?;
    }
    if purpose.is_sampled_while_tested {
        ensure!(
            info.usage.contains(Usage::SAMPLED | Usage::DEPTH_STENCIL_ATTACHMENT),
            InvalidArgument,
            "only a depth target that shaders can sample is `sampled_while_tested`, but this {:?} \
             image has {:?}",
            info.format,
            info.usage
        );
    }
    if info.flags.contains(Flags::TYPE_2D_ARRAY_COMPATIBLE) {
        ensure!(
            info.image_type == vk::ImageType::TYPE_3D,
            InvalidArgument,
            "only a 3D image can be `sliced`"
        );
        ensure!(!purpose.is_input, InvalidArgument, "slices cannot be input attachments");
        device.require(Feature::IMAGE_VIEW2_D_ON3_D_IMAGE, "slices on a portability device")?;
    }
    Ok(())
}

/// Checks that each usage is supported by the image's format, or by one of its views'.
fn check_usage(device: &Device, info: &vk::ImageCreateInfo, purpose: &Purpose) -> Result {
    // The default usage is empty if the format supports nothing.
    if info.usage.is_empty() {
        return Err(no_such_images(device, info, "for any use"));
    }
    let usage_of = |format| supported_usage(device.image_features(format, info.tiling));
    let mut supported = usage_of(info.format) | Usage::TRANSIENT_ATTACHMENT;
    for &format in purpose.view_formats.as_deref().unwrap_or_default() {
        // Copies take no view.
        supported |= usage_of(format) & !TRANSFER;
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
        return Err(no_such_images(device, info, &what));
    }
    if array_layers > most.max_array_layers || mip_levels > most.max_mip_levels {
        let what = format!(
            "with {array_layers} layers and {mip_levels} levels; the most are {} and {}",
            most.max_array_layers, most.max_mip_levels
        );
        return Err(no_such_images(device, info, &what));
    }
    if !most.sample_counts.contains(samples) {
        let what = format!("with {} samples; it has {:?}", samples.as_raw(), most.sample_counts);
        return Err(no_such_images(device, info, &what));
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

fn no_such_images(device: &Device, info: &vk::ImageCreateInfo, what: &str) -> Error {
    unsupported!(
        UnsupportedFormat,
        "{} has no {:?} images of {:?} {what}",
        device.name(),
        info.image_type,
        info.format
    )
}

fn unsupported_usage(device: &Device, info: &vk::ImageCreateInfo) -> Error {
    let mut what = format!("with the usage [{:?}]", info.usage);
    if info.usage.contains(Usage::STORAGE)
        && !device.image_features(info.format, info.tiling).contains(Features::STORAGE_IMAGE)
        && !info.flags.contains(Flags::MUTABLE_FORMAT)
    {
        what += "; for storage, give `.view_formats(..)` a format that has it, such as the UNORM \
                 one for an sRGB image, and bind the view from `.with_format(..)`";
    }
    no_such_images(device, info, &what)
}

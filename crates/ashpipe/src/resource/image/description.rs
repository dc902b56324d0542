//! Describing an image, and creating it.

use ash::vk::{
    self, FormatFeatureFlags2 as Features, ImageCreateFlags as Flags, ImageUsageFlags as Usage,
    ImageViewType as ViewType,
};
use bytemuck::NoUninit;
use gpu_allocator::MemoryLocation;

use super::Purpose;
use super::checks::check_image;
use super::formats::{ATTACHMENT, image_format, supported_usage};
use super::view::CUBE_FACES;
#[cfg(doc)]
use crate::ErrorCode;
use crate::error::{about_new, ensure, failed};
use crate::resource::{Handle, Object};
use crate::{Device, Image, Result};

/// The format, size, usage and name of an [`Image`] that is to be created.
///
/// # Examples
///
/// ```no_run
/// # use ashpipe::{Device, ImageDescription, vk};
/// # fn f(device: &Device) -> ashpipe::Result {
/// let description = ImageDescription::new(vk::Format::R16G16B16A16_SFLOAT, [1920, 1080]);
/// let bloom = device.image(description.mip_levels(5).storage().name("bloom"))?;
/// # Ok(()) }
/// ```
#[doc(alias = "VkImageCreateInfo")]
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
    /// What is added to the usage, whether or not that is the default.
    extra_usage: Usage,
    flags: Flags,
    purpose: Purpose,
    name: Option<String>,
}

impl ImageDescription {
    /// Describes an image of one, two or three dimensions, such as `[width, height]`. It can be
    /// copied, sampled and drawn to, as far as its format allows.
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
            extra_usage: Usage::empty(),
            flags: Flags::empty(),
            purpose: Purpose::default(),
            name: None,
        }
    }

    /// Describes a cube map: six square layers, with the flag `CUBE_COMPATIBLE`.
    pub fn cube(format: vk::Format, side: u32) -> Self {
        Self { view_type: ViewType::CUBE, ..Self::new(format, [side, side]) }
    }

    /// Sets `arrayLayers`, to make an array of this many images or cubes. By default the image is
    /// no array.
    #[doc(alias = "arrayLayers")]
    pub fn array(self, length: u32) -> Self {
        Self { layers: Some(length), ..self }
    }

    /// Sets `mipLevels`, to this many or as many as the size allows, whichever is fewer. The
    /// default is 1.
    #[doc(alias = "mipLevels")]
    pub fn mip_levels(self, levels: u32) -> Self {
        Self { levels, ..self }
    }

    /// Sets `samples`, the number of samples in each texel. The default is 1.
    #[doc(alias = "VkSampleCountFlagBits")]
    pub fn samples(self, samples: vk::SampleCountFlags) -> Self {
        Self { samples, ..self }
    }

    /// Adds the usage `STORAGE`, so that shaders can use it as a storage image. It is off by
    /// default, as some GPUs cannot compress such an image.
    pub fn storage(self) -> Self {
        Self { extra_usage: self.extra_usage | Usage::STORAGE, ..self }
    }

    /// Adds the usage `INPUT_ATTACHMENT`, so that the draws of a pass can read it while it is their
    /// target. That needs `dynamicRenderingLocalRead`. Off by default.
    pub fn input_attachment(mut self) -> Self {
        self.extra_usage |= Usage::INPUT_ATTACHMENT;
        self.purpose.is_input = true;
        self
    }

    /// Lets the draws of a pass sample it while it is their [read-only depth
    /// target](crate::Target::read_only). Off by default.
    ///
    /// Shaders then always read it in the layout `DEPTH_STENCIL_READ_ONLY_OPTIMAL`, or in `GENERAL`
    /// if it is an input attachment too.
    pub fn sampled_while_tested(mut self) -> Self {
        self.purpose.is_sampled_while_tested = true;
        self
    }

    /// Adds the usage `TRANSIENT_ATTACHMENT`, which makes it a target and nothing else. Off by
    /// default.
    ///
    /// On a tiling GPU it then takes no memory, as long as each pass clears or
    /// [overwrites](crate::Target::overwrite) it, and [discards](crate::Target::discard) it.
    pub fn transient(self) -> Self {
        Self { extra_usage: self.extra_usage | Usage::TRANSIENT_ATTACHMENT, ..self }
    }

    /// Sets the flag `2D_ARRAY_COMPATIBLE`, so that passes can draw to the [slices](Image::slices)
    /// of a 3D image. Off by default.
    pub fn sliced(self) -> Self {
        Self { flags: self.flags | Flags::TYPE_2D_ARRAY_COMPATIBLE, ..self }
    }

    /// Sets the flag `MUTABLE_FORMAT` and `pViewFormats`, so that it can be
    /// [viewed](Image::with_format) in these formats too. By default it has only its own.
    ///
    /// They must have texels of the same size, or blocks of the same compression. The image can
    /// have any usage that one of them supports, so an sRGB image can be [storage](Self::storage)
    /// through a `UNORM` view.
    #[doc(alias("pViewFormats", "VkImageFormatListCreateInfo"))]
    pub fn view_formats(mut self, formats: &[vk::Format]) -> Self {
        let mut all = [formats, &[self.format]].concat();
        all.sort_unstable();
        all.dedup();
        self.flags |= Flags::MUTABLE_FORMAT;
        self.purpose.view_formats = Some(all.into());
        self
    }

    /// Sets `usage`, to which [`storage`](Self::storage) and the like still add. The default is the
    /// transfer, sampled and attachment usages that the format supports.
    #[doc(alias = "VkImageUsageFlags")]
    pub fn usage(self, usage: vk::ImageUsageFlags) -> Self {
        Self { usage: Some(usage), ..self }
    }

    /// Names the image in errors and debuggers. By default errors give its size and format.
    #[doc(alias = "vkSetDebugUtilsObjectNameEXT")]
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// The create info, and the type of the whole image's view.
    fn raw(&self, features: Features) -> (vk::ImageCreateInfo<'static>, ViewType) {
        let [width, height, depth] = self.extent;
        let supported = supported_usage(features);
        let mut usage = match self.usage {
            Some(usage) => usage,
            None if self.extra_usage.contains(Usage::TRANSIENT_ATTACHMENT) => {
                supported & ATTACHMENT
            }
            // Storage must be asked for, as it keeps some GPUs from compressing the image.
            None => supported & !(Usage::STORAGE | Usage::INPUT_ATTACHMENT),
        };
        usage |= self.extra_usage;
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
            .usage(usage)
            .flags(self.flags);
        if self.view_type == ViewType::CUBE {
            info.flags |= Flags::CUBE_COMPATIBLE;
        }
        if self.flags.contains(Flags::MUTABLE_FORMAT) && !supported.contains(usage) {
            info.flags |= Flags::EXTENDED_USAGE;
        }
        let view_type = if self.layers.is_some() { array_type } else { self.view_type };
        (info, view_type)
    }
}

impl Device {
    /// Creates an image. Its contents are undefined until it is cleared or written.
    ///
    /// # Errors
    ///
    /// - [`ErrorCode::InvalidArgument`] if it is empty, or its samples, mip levels and usage do not
    ///   go together.
    /// - [`ErrorCode::UnsupportedFormat`] if the device has no image of this format with this
    ///   usage, size, layers, levels or samples, or if the format belongs to an extension.
    /// - [`ErrorCode::InvalidView`] if a view format is not compatible.
    /// - [`ErrorCode::MissingFeature`] for an input attachment, an array of cubes or a multisampled
    ///   storage image without its feature.
    /// - [`ErrorCode::OutOfMemory`] if it is over the device's largest allocation.
    ///
    /// It can also fail [as the device can](crate::Device#errors).
    #[doc(alias = "vkCreateImage")]
    pub fn image(&self, description: ImageDescription) -> Result<Image> {
        let named = |error| about_new("image", description.name.as_deref(), error);
        let format = image_format(description.format).map_err(named)?;
        let features = self.image_features(description.format, vk::ImageTiling::OPTIMAL);
        let (info, view_type) = description.raw(features);
        check_image(self, &info, format, &description.purpose).map_err(named)?;
        let ImageDescription { purpose, name, .. } = description;

        // With the list, a GPU can still compress an image whose formats allow that.
        let mut list = vk::ImageFormatListCreateInfo::default();
        let mut chained = info;
        if let Some(formats) = &purpose.view_formats {
            list = list.view_formats(formats);
            chained = chained.push_next(&mut list);
        }
        let (raw, object) = self.queue().with_room(|| {
            // SAFETY: the info was checked against the device.
            let raw = unsafe { self.raw().create_image(&chained, None) }
                .map_err(failed("vkCreateImage"))?;
            let handle = Handle::image(raw, &info, format.aspects());
            let object = Object::new(self.gpu(), handle, name.as_deref(), None);
            let mut request = object.request(MemoryLocation::GpuOnly, 1);
            // Only a transient image is offered such memory, and only by a tiling GPU.
            let lazy_types = request.requirements.memory_type_bits & self.gpu().lazy_memory_types;
            if lazy_types != 0 {
                request.requirements.memory_type_bits = lazy_types;
            }
            Ok((raw, object.allocate(request)?))
        })?;
        Image::whole(self, object, raw, info, purpose, view_type)
    }

    /// Creates an image that holds `texels`, row by row and layer by layer.
    ///
    /// They are either those of every mip level in turn, or those of the first, from which the rest
    /// are filtered down.
    ///
    /// # Errors
    ///
    /// [`ErrorCode::WrongSize`] if `texels` has neither size, or lacks levels of a compressed
    /// image. It also fails as [`image`](Self::image) and [`Image::write`] do, and in filtering as
    /// [`Commands::blit`](crate::Commands::blit) does.
    pub fn image_from<T: NoUninit>(
        &self,
        description: ImageDescription,
        texels: &[T],
    ) -> Result<Image> {
        let image = self.image(description)?;
        let view = image.view_info();
        let given = size_of_val(texels) as u64;
        let levels = image.mip_level_count();
        if levels == 1 || given == image.size_of_levels() {
            image.write_levels(texels)?;
            return Ok(image);
        }
        ensure!(
            !view.is_compressed(),
            WrongSize,
            "{} is compressed, so its {levels} mip levels cannot be filtered down and must all be \
             given: they take {} bytes, but {given} were given",
            view.object,
            image.size_of_levels()
        );
        ensure!(
            given == image.size(),
            WrongSize,
            "{} takes {} bytes, or {} with all {levels} mip levels, but {given} were given",
            view.object,
            image.size(),
            image.size_of_levels()
        );
        image.write(texels)?;
        self.submit(|cmd| cmd.generate_mip_levels(&image))?;
        Ok(image)
    }
}

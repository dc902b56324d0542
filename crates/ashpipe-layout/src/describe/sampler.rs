//! Samplers as plain data.

use ash::vk::{self, SamplerReductionMode as Reduction};

use crate::plain::Float;

/// These are constants, so that a create info can point to one and still borrow nothing.
const MINIMUM: &vk::SamplerReductionModeCreateInfo = &reduction_info(Reduction::MIN);
const MAXIMUM: &vk::SamplerReductionModeCreateInfo = &reduction_info(Reduction::MAX);

const fn reduction_info(reduction_mode: Reduction) -> vk::SamplerReductionModeCreateInfo<'static> {
    vk::SamplerReductionModeCreateInfo {
        s_type: vk::StructureType::SAMPLER_REDUCTION_MODE_CREATE_INFO,
        p_next: std::ptr::null(),
        reduction_mode,
        _marker: std::marker::PhantomData,
    }
}

/// The description of a `VkSampler`, as plain data. A layout creates its immutable samplers from
/// these, so they can be compared and recorded like the rest of a pipeline.
///
/// # Examples
///
/// ```
/// use ash::vk;
/// use ashpipe_layout::SamplerDescription;
///
/// let shadow = SamplerDescription::linear()
///     .border(vk::BorderColor::FLOAT_OPAQUE_WHITE)
///     .compare(vk::CompareOp::LESS);
/// assert_eq!(shadow.raw().address_mode_u, vk::SamplerAddressMode::CLAMP_TO_BORDER);
/// assert_eq!(shadow.raw().compare_enable, vk::TRUE);
/// ```
#[doc(alias = "VkSamplerCreateInfo")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct SamplerDescription {
    pub(crate) magnify: vk::Filter,
    pub(crate) minify: vk::Filter,
    pub(crate) mipmap: vk::SamplerMipmapMode,
    pub(crate) address_u: vk::SamplerAddressMode,
    pub(crate) address_v: vk::SamplerAddressMode,
    pub(crate) address_w: vk::SamplerAddressMode,
    pub(crate) border: vk::BorderColor,
    pub(crate) compare: Option<vk::CompareOp>,
    pub(crate) anisotropy: Option<Float>,
    pub(crate) lod_bias: Float,
    pub(crate) lod_range: [Float; 2],
    pub(crate) unnormalized: bool,
    pub(crate) reduction: Reduction,
}

impl SamplerDescription {
    /// Describes a sampler whose filters and mipmap mode are `NEAREST`, and whose address modes are
    /// `REPEAT`.
    pub fn nearest() -> Self {
        Self {
            magnify: vk::Filter::NEAREST,
            minify: vk::Filter::NEAREST,
            mipmap: vk::SamplerMipmapMode::NEAREST,
            address_u: vk::SamplerAddressMode::REPEAT,
            address_v: vk::SamplerAddressMode::REPEAT,
            address_w: vk::SamplerAddressMode::REPEAT,
            border: vk::BorderColor::FLOAT_TRANSPARENT_BLACK,
            compare: None,
            anisotropy: None,
            lod_bias: Float(0.0),
            lod_range: [Float(0.0), Float(vk::LOD_CLAMP_NONE)],
            unnormalized: false,
            reduction: Reduction::WEIGHTED_AVERAGE,
        }
    }

    /// Describes a sampler whose filters and mipmap mode are `LINEAR`, and whose address modes are
    /// `REPEAT`.
    pub fn linear() -> Self {
        Self::nearest().filter(
            vk::Filter::LINEAR,
            vk::Filter::LINEAR,
            vk::SamplerMipmapMode::LINEAR,
        )
    }

    /// Sets `magFilter`, `minFilter` and `mipmapMode`. By default all three are as the constructor
    /// says: [`nearest`](Self::nearest) or [`linear`](Self::linear).
    #[doc(alias("magFilter", "minFilter", "mipmapMode"))]
    pub fn filter(
        self,
        magnify: vk::Filter,
        minify: vk::Filter,
        mipmap: vk::SamplerMipmapMode,
    ) -> Self {
        Self { magnify, minify, mipmap, ..self }
    }

    /// Sets `addressModeU`, `addressModeV` and `addressModeW` to one mode. The default is `REPEAT`.
    #[doc(alias("addressModeU", "addressModeV", "addressModeW"))]
    pub fn address(self, mode: vk::SamplerAddressMode) -> Self {
        self.address_each([mode; 3])
    }

    /// Sets `addressModeU`, `addressModeV` and `addressModeW` separately. The default is `REPEAT`.
    #[doc(alias("addressModeU", "addressModeV", "addressModeW"))]
    pub fn address_each(
        self,
        [address_u, address_v, address_w]: [vk::SamplerAddressMode; 3],
    ) -> Self {
        Self { address_u, address_v, address_w, ..self }
    }

    /// Sets `borderColor`, and sets every address mode to `CLAMP_TO_BORDER`. The default colour is
    /// `FLOAT_TRANSPARENT_BLACK`.
    #[doc(alias = "borderColor")]
    pub fn border(self, border: vk::BorderColor) -> Self {
        Self { border, ..self.address(vk::SamplerAddressMode::CLAMP_TO_BORDER) }
    }

    /// Sets `compareEnable` and `compareOp`, as a shadow sampler needs. Off by default.
    #[doc(alias("compareEnable", "compareOp"))]
    pub fn compare(self, op: vk::CompareOp) -> Self {
        Self { compare: Some(op), ..self }
    }

    /// Sets `anisotropyEnable`, with `ratio` as `maxAnisotropy`. Off by default.
    #[doc(alias("anisotropyEnable", "maxAnisotropy"))]
    pub fn anisotropy(self, ratio: f32) -> Self {
        Self { anisotropy: Some(Float(ratio)), ..self }
    }

    /// Sets `mipLodBias` to `bias`, and `minLod` and `maxLod` to the ends of `range`. The defaults
    /// are 0 and `0.0..=vk::LOD_CLAMP_NONE`.
    #[doc(alias("mipLodBias", "minLod", "maxLod"))]
    pub fn level_of_detail(self, bias: f32, range: std::ops::RangeInclusive<f32>) -> Self {
        Self {
            lod_bias: Float(bias),
            lod_range: [Float(*range.start()), Float(*range.end())],
            ..self
        }
    }

    /// Sets `unnormalizedCoordinates`: coordinates are in texels. Off by default.
    ///
    /// As Vulkan requires, the sampler then reads only mip level 0, uses `magFilter` as `minFilter`
    /// too, and clamps U and V to the edge unless they clamp to the border.
    #[doc(alias = "unnormalizedCoordinates")]
    pub fn unnormalized(self) -> Self {
        Self { unnormalized: true, ..self }
    }

    /// Sets `reductionMode`. The default is `WEIGHTED_AVERAGE`.
    ///
    /// With `MIN` or `MAX`, a linear filter gives the least or the greatest of the texels that it
    /// would average, as a depth pyramid needs. Without `filterMinmaxImageComponentMapping`, only
    /// the red component of the result is defined.
    #[doc(alias = "reductionMode")]
    pub fn reduction(self, mode: vk::SamplerReductionMode) -> Self {
        Self { reduction: mode, ..self }
    }

    /// Whether it has a [reduction](Self::reduction) other than the average.
    #[doc(hidden)]
    pub fn reduces(&self) -> bool {
        self.reduction != Reduction::WEIGHTED_AVERAGE
    }

    /// Returns the description as a `VkSamplerCreateInfo`. Its `pNext` chain holds any reduction
    /// mode, and must not be written to.
    pub fn raw(&self) -> vk::SamplerCreateInfo<'static> {
        let Float(max_anisotropy) = self.anisotropy.unwrap_or_default();
        let Float(lod_bias) = self.lod_bias;
        let [Float(min_lod), Float(max_lod)] = self.lod_range;
        let mut info = vk::SamplerCreateInfo::default()
            .mag_filter(self.magnify)
            .min_filter(self.minify)
            .mipmap_mode(self.mipmap)
            .address_mode_u(self.address_u)
            .address_mode_v(self.address_v)
            .address_mode_w(self.address_w)
            .border_color(self.border)
            .compare_enable(self.compare.is_some())
            .compare_op(self.compare.unwrap_or_default())
            .anisotropy_enable(self.anisotropy.is_some())
            .max_anisotropy(max_anisotropy)
            .mip_lod_bias(lod_bias)
            .min_lod(min_lod)
            .max_lod(max_lod);
        match self.reduction {
            Reduction::MIN => info.p_next = std::ptr::from_ref(MINIMUM).cast(),
            Reduction::MAX => info.p_next = std::ptr::from_ref(MAXIMUM).cast(),
            _ => {}
        }
        if !self.unnormalized {
            return info;
        }

        // With unnormalized coordinates Vulkan requires equal filters, mip level 0 only, and
        // clamping on U and V.
        let clamped = |mode| match mode {
            vk::SamplerAddressMode::CLAMP_TO_BORDER => mode,
            _ => vk::SamplerAddressMode::CLAMP_TO_EDGE,
        };
        info.unnormalized_coordinates(true)
            .min_filter(self.magnify)
            .mipmap_mode(vk::SamplerMipmapMode::NEAREST)
            .address_mode_u(clamped(self.address_u))
            .address_mode_v(clamped(self.address_v))
            .min_lod(0.0)
            .max_lod(0.0)
    }

    /// What no device would accept, as the end of a sentence about whatever has the sampler.
    pub(crate) fn problem(&self) -> Option<&'static str> {
        if self.unnormalized && (self.compare.is_some() || self.anisotropy.is_some()) {
            return Some("has unnormalized coordinates, which rule out comparison and anisotropy");
        }
        if self.reduces() && self.compare.is_some() {
            return Some("compares, which rules out a reduction to the minimum or maximum");
        }

        let Float(lod_bias) = self.lod_bias;
        let [Float(min_lod), Float(max_lod)] = self.lod_range;
        if min_lod > max_lod || min_lod.is_nan() || max_lod.is_nan() || lod_bias.is_nan() {
            return Some("has an empty range of levels of detail");
        }
        if let Some(Float(ratio)) = self.anisotropy
            && (ratio < 1.0 || ratio.is_nan())
        {
            return Some("has an anisotropy below 1");
        }

        // `INT_OPAQUE_WHITE` is the last border colour of core Vulkan.
        let is_core_border =
            is_up_to(self.border.as_raw(), vk::BorderColor::INT_OPAQUE_WHITE.as_raw());
        if !is_core_filter(self.magnify) || !is_core_filter(self.minify) || !is_core_border {
            return Some(
                "has a filter or border from an extension; create such a sampler with ash",
            );
        }

        let last_mode = vk::SamplerAddressMode::MIRROR_CLAMP_TO_EDGE.as_raw();
        let modes = [self.address_u, self.address_v, self.address_w];
        let is_defined = modes.iter().all(|mode| is_up_to(mode.as_raw(), last_mode))
            && is_up_to(self.reduction.as_raw(), Reduction::MAX.as_raw())
            && is_up_to(self.mipmap.as_raw(), vk::SamplerMipmapMode::LINEAR.as_raw())
            && is_up_to(self.compare.unwrap_or_default().as_raw(), vk::CompareOp::ALWAYS.as_raw());
        if !is_defined {
            return Some("has a mode or a comparison that Vulkan does not define");
        }
        None
    }
}

/// Any of ash's enumerations can be made from any number.
fn is_up_to(value: i32, last: i32) -> bool {
    (0..=last).contains(&value)
}

fn is_core_filter(filter: vk::Filter) -> bool {
    matches!(filter, vk::Filter::NEAREST | vk::Filter::LINEAR)
}

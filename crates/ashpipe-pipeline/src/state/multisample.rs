//! The samples of a pixel, and which of them a fragment covers.

use ash::vk::{self, DynamicState as Dynamic, ImageAspectFlags as Aspect};
use ashpipe_layout::plain::Float;
use ashpipe_reflect::Capability;

use super::dynamic::Needs::{self, Always};
use super::{DynamicStates, Output, Problems, Raster, Surroundings, fragment};
use crate::profile::{Audit, Feature, Lack, Requirements};

const SAMPLE_RATE_SHADING: Capability = Capability::from_raw(35);

pub(super) const DYNAMIC: &[(Dynamic, Needs)] = &[
    (
        Dynamic::RASTERIZATION_SAMPLES_EXT,
        Always(Feature::EXTENDED_DYNAMIC_STATE3_RASTERIZATION_SAMPLES),
    ),
    (Dynamic::SAMPLE_MASK_EXT, Always(Feature::EXTENDED_DYNAMIC_STATE3_SAMPLE_MASK)),
    (
        Dynamic::ALPHA_TO_COVERAGE_ENABLE_EXT,
        Always(Feature::EXTENDED_DYNAMIC_STATE3_ALPHA_TO_COVERAGE_ENABLE),
    ),
    (
        Dynamic::ALPHA_TO_ONE_ENABLE_EXT,
        Always(Feature::EXTENDED_DYNAMIC_STATE3_ALPHA_TO_ONE_ENABLE),
    ),
];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Multisample {
    pub(crate) samples: vk::SampleCountFlags,
    /// The least share of the samples that are shaded apart, if any are.
    pub(crate) shading: Option<Float>,
    pub(crate) mask: u64,
    pub(crate) alpha_to_coverage: bool,
    pub(crate) alpha_to_one: bool,
}

impl Default for Multisample {
    #[inline]
    fn default() -> Self {
        Self {
            samples: vk::SampleCountFlags::TYPE_1,
            shading: None,
            mask: u64::MAX,
            alpha_to_coverage: false,
            alpha_to_one: false,
        }
    }
}

impl Multisample {
    pub(super) fn normalize(
        &mut self,
        around: &Surroundings,
        dynamic: &DynamicStates,
        raster: &Raster,
        problems: &mut Problems,
    ) {
        self.reset_dynamic(dynamic);
        if raster.discards {
            // The count stays, as it says which targets the pipeline may be used with.
            *self = Self { samples: self.samples, ..Self::default() };
        }
        // The mask's bits for samples that do not exist are ignored.
        if !dynamic.has(Dynamic::RASTERIZATION_SAMPLES_EXT) {
            self.mask |= u64::MAX.unbounded_shl(self.samples.as_raw());
        }

        if !self.samples.as_raw().is_power_of_two() {
            problems.push(format!("{:?} is not one sample count", self.samples));
        }
        if let Some(Float(share)) = self.shading
            && !(0.0..=1.0).contains(&share)
        {
            problems.push("sample shading must be from 0 to 1".into());
        }
        if self.alpha_to_coverage
            && !fragment::written_components(around, 0).contains(vk::ColorComponentFlags::A)
        {
            problems.push(
                "alpha to coverage is on, but the fragment stage writes no alpha at location 0"
                    .into(),
            );
        }
    }

    fn reset_dynamic(&mut self, dynamic: &DynamicStates) {
        let plain = Self::default();
        if dynamic.has(Dynamic::RASTERIZATION_SAMPLES_EXT) {
            self.samples = plain.samples;
        }
        if dynamic.has(Dynamic::SAMPLE_MASK_EXT) {
            self.mask = plain.mask;
        }
        if dynamic.has(Dynamic::ALPHA_TO_COVERAGE_ENABLE_EXT) {
            self.alpha_to_coverage = plain.alpha_to_coverage;
        }
        if dynamic.has(Dynamic::ALPHA_TO_ONE_ENABLE_EXT) {
            self.alpha_to_one = plain.alpha_to_one;
        }
    }

    pub(super) fn require(&self, needs: &mut Requirements) {
        if self.shading.is_some() {
            needs.need(Feature::SAMPLE_RATE_SHADING, "sample shading");
        }
        if self.alpha_to_one {
            needs.need(Feature::ALPHA_TO_ONE, "alpha to one");
        }
    }

    /// A device states its sample counts for each kind of target.
    pub(super) fn audit(&self, around: &Surroundings, output: &Output, audit: &mut Audit) {
        let core = &audit.properties().core.limits;
        let has_color = output.colors.iter().any(|target| !target.is_gap());
        let has_depth = output.has(Aspect::DEPTH);
        let has_stencil = output.has(Aspect::STENCIL);
        if has_color {
            self.audit_count("colour targets", core.framebuffer_color_sample_counts, audit);
        }
        if has_depth {
            self.audit_count("depth targets", core.framebuffer_depth_sample_counts, audit);
        }
        if has_stencil {
            self.audit_count("stencil targets", core.framebuffer_stencil_sample_counts, audit);
        }
        if !has_color && !has_depth && !has_stencil {
            let offered = core.framebuffer_no_attachments_sample_counts;
            self.audit_count("targetless passes", offered, audit);
        }

        // Where samples are shaded apart, each format must have them too (08744).
        if self.samples == vk::SampleCountFlags::TYPE_1 || !self.shades_samples(around) {
            return;
        }
        let formats = output.colors.iter().map(|target| target.format);
        for format in formats.chain([output.depth_format]) {
            if let Some(&offered) = audit.profile().answers().samples.get(&format) {
                self.audit_count(&format!("{format:?} targets"), offered, audit);
            }
        }
    }

    fn shades_samples(&self, around: &Surroundings) -> bool {
        self.shading.is_some() || around.fragment_declares(SAMPLE_RATE_SHADING)
    }

    fn audit_count(&self, what: &str, offered: vk::SampleCountFlags, audit: &mut Audit) {
        if !offered.contains(self.samples) {
            let name = format!("{what} of {} samples", self.samples.as_raw());
            audit.lack(Lack::property(name, "the sample count", format!("{offered:?}")));
        }
    }

    /// The mask as Vulkan takes it, low word first.
    pub(crate) fn mask_words(&self) -> [u32; 2] {
        [self.mask as u32, (self.mask >> 32) as u32]
    }

    pub(crate) fn raw<'a>(
        &self,
        mask_words: &'a [u32; 2],
    ) -> vk::PipelineMultisampleStateCreateInfo<'a> {
        let mut info = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(self.samples)
            .alpha_to_coverage_enable(self.alpha_to_coverage)
            .alpha_to_one_enable(self.alpha_to_one);
        if let Some(Float(share)) = self.shading {
            info = info.sample_shading_enable(true).min_sample_shading(share);
        }
        if self.mask != u64::MAX {
            info = info.sample_mask(mask_words);
        }
        info
    }
}

//! Whether the format of an image or a texel buffer suits what a shader does with it.

use ash::vk;
use ash::vk::FormatFeatureFlags2 as Features;
use ashpipe_reflect::{Access, DescriptorKind as Kind, ImageType};

use super::slot::Demand;
use crate::{FormatInfo, NumericType};

/// The format of a view, and what the device can do with it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Texels {
    pub(super) format: vk::Format,
    pub(super) features: Features,
}

impl Texels {
    /// Until it is told otherwise, a format is taken to support everything.
    pub(super) fn new(format: vk::Format) -> Self {
        Self { format, features: Features::from_raw(u64::MAX) }
    }

    /// Why a buffer view of this format cannot be a descriptor of `kind`.
    pub(super) fn buffer_problem(&self, kind: Kind, demand: Demand) -> Option<String> {
        let needed = match kind {
            Kind::UniformTexelBuffer => Features::UNIFORM_TEXEL_BUFFER,
            _ => Features::STORAGE_TEXEL_BUFFER,
        };
        if !self.features.contains(needed) {
            let format = self.format;
            return Some(format!("is given {format:?}, for which the device lacks {needed:?}"));
        }
        self.problem(kind, None, demand)
    }

    /// Why the format suits none of the variables in `demand`. A buffer has no `aspects`.
    pub(super) fn problem(
        &self,
        kind: Kind,
        aspects: Option<vk::ImageAspectFlags>,
        demand: Demand,
    ) -> Option<String> {
        let mut first_problem = None;
        for declared in demand.images {
            match self.problem_as(declared, kind, aspects, demand.access) {
                // Variables that alias a binding are there to view different resources, so one that
                // suits is enough.
                None => return None,
                Some(problem) if first_problem.is_none() => first_problem = Some(problem),
                Some(_) => {}
            }
        }
        first_problem
    }

    /// Why the format does not suit one variable, whose type is `declared`.
    fn problem_as(
        &self,
        declared: &ImageType,
        kind: Kind,
        aspects: Option<vk::ImageAspectFlags>,
        access: Access,
    ) -> Option<String> {
        let format = self.format;
        // Nothing can be told of a format that is newer than ashpipe.
        let info = FormatInfo::of(format)?;
        // `info` describes the depth of a format that has a stencil as well.
        let numeric = if aspects == Some(vk::ImageAspectFlags::STENCIL) {
            NumericType::Unsigned
        } else {
            info.numeric()
        };
        let sampled = declared.sampled_type();
        // Vulkan reads 64-bit components as a 64-bit type, and narrower ones never as that.
        let widths_agree = (sampled.bits() == 64) == (info.component_bits() == 64);
        let required = required_format(declared, kind);

        let problem = if let Some(required) = required
            && required != format
        {
            format!("not {required:?}")
        } else if NumericType::of(sampled) != Some(numeric) || !widths_agree {
            format!("which is not read as {sampled}")
        } else if let Some(feature) = self.missing_feature(kind, access, required.is_some()) {
            format!("for which the device lacks {feature:?}")
        } else {
            return None;
        };
        Some(format!("is image{declared}, but is given {format:?}, {problem}"))
    }

    /// The first format feature that `access` needs and the device lacks.
    fn missing_feature(
        &self,
        kind: Kind,
        access: Access,
        declares_format: bool,
    ) -> Option<Features> {
        let is_atomic = access.contains(Access::ATOMIC);
        let is_formatless = is_storage(kind) && !declares_format;
        let needs = [
            (is_atomic && kind == Kind::StorageImage, Features::STORAGE_IMAGE_ATOMIC),
            (is_atomic && kind == Kind::StorageTexelBuffer, Features::STORAGE_TEXEL_BUFFER_ATOMIC),
            (is_formatless && access.contains(Access::READ), Features::STORAGE_READ_WITHOUT_FORMAT),
            (
                is_formatless && access.contains(Access::WRITE),
                Features::STORAGE_WRITE_WITHOUT_FORMAT,
            ),
            (access.contains(Access::COMPARE), Features::SAMPLED_IMAGE_DEPTH_COMPARISON),
        ];
        for (is_needed, feature) in needs {
            if is_needed && !self.features.contains(feature) {
                return Some(feature);
            }
        }
        None
    }
}

fn is_storage(kind: Kind) -> bool {
    matches!(kind, Kind::StorageImage | Kind::StorageTexelBuffer)
}

/// The format that a view must have, which only a storage variable can prescribe.
fn required_format(declared: &ImageType, kind: Kind) -> Option<vk::Format> {
    if !is_storage(kind) {
        return None;
    }
    FormatInfo::declared(declared.format()?)
}

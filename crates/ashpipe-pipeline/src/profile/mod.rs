//! What a device offers and what shaders need, as plain data.

mod abilities;
mod audit;
mod chain;
mod cooperative;
mod create_info;
mod enable;
mod enabled;
mod feature;
mod feature_chain;
mod formats;
#[cfg(feature = "profiles")]
mod json;
mod lack;
mod needs;
mod property_struct;
mod recommended;
mod requirement;
mod selection;
mod tables;

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use ash::vk;
use ashpipe_layout::stages_in;
use ashpipe_reflect::Capability;
use ashpipe_reflect::text::Printable;
use foldhash::HashMap;

pub use self::abilities::Abilities;
pub(crate) use self::audit::Audit;
pub use self::cooperative::MatrixShape;
pub(crate) use self::cooperative::{Cooperative, VectorShape, scalar_type};
pub use self::enable::{Enable, Property};
pub use self::enabled::Enabled;
pub use self::feature::Feature;
pub(crate) use self::formats::FORMAT_GROUPS;
pub use self::formats::FormatFeatures;
#[cfg(feature = "profiles")]
pub use self::json::{ProfileError, ProfileErrorKind, ProfileFile};
pub use self::lack::{Lack, LackKind};
pub(crate) use self::needs::{Culprits, REMARK_PASSES};
pub(crate) use self::property_struct::Reported;
use self::requirement::Declaration;
pub use self::requirement::{Requirement, Requirements};
pub(crate) use self::tables::{V1_4, is_known_to_layer, is_older_than_tables};

/// The version, extensions, features, limits and formats of a device, which pipelines are checked
/// against.
///
/// [`Context::profile`](crate::Context::profile) returns that of a real device. With the `profiles`
/// feature, one can be read from a file of the Vulkan Profiles format, and stand for any GPU or a
/// whole class of them; see [`PipelineBuilder::check`](crate::PipelineBuilder::check). Clones share
/// the data.
///
/// # Examples
///
/// ```
/// use ashpipe_pipeline::{Profile, vk};
///
/// fn can_blend(profile: &Profile, format: vk::Format) -> bool {
///     let features = profile.format_features(format).image;
///     features.contains(vk::FormatFeatureFlags2::COLOR_ATTACHMENT_BLEND)
/// }
/// ```
#[derive(Clone)]
pub struct Profile(Arc<Offer>);

#[derive(Clone)]
struct Offer {
    abilities: Abilities,
    formats: HashMap<vk::Format, FormatFeatures>,
    doubtful: Doubtful,
    /// The limits that its file does not state, by the name of ash's field.
    unsaid: BTreeSet<&'static str>,
    answers: Answers,
}

/// What a device tells through calls of their own, which a file has no place for.
#[derive(Clone, Default)]
pub(crate) struct Answers {
    /// It is `None` for a device too, unless its context was given an `ash::Entry`.
    pub(crate) cooperative: Option<Cooperative>,
    /// The sample counts of each format that can be a target.
    pub(crate) samples: HashMap<vk::Format, vk::SampleCountFlags>,
    /// What any of its queues can do.
    pub(crate) queues: Option<vk::QueueFlags>,
    /// The robustness features that it supports, enabled or not, if pipelines can choose theirs.
    pub(crate) robustness: Vec<Feature>,
    /// The patch of Vulkan that the validation layer is of, if that is on.
    pub(crate) layer_patch: Option<u32>,
}

/// What only some of the devices that match a profile have.
#[derive(Clone, Default)]
struct Doubtful {
    /// Every device has at least one block of each list.
    choices: Vec<Vec<Abilities>>,
    optional: Vec<Abilities>,
}

impl Profile {
    /// That of one device.
    pub(crate) fn new(
        abilities: Abilities,
        formats: HashMap<vk::Format, FormatFeatures>,
        answers: Answers,
    ) -> Self {
        Self(Arc::new(Offer {
            abilities,
            formats,
            doubtful: Doubtful::default(),
            unsaid: BTreeSet::new(),
            answers,
        }))
    }

    /// Returns the name of the device, or that of the profile in its file.
    pub fn name(&self) -> &str {
        self.abilities().name()
    }

    /// Returns the Vulkan version, with a patch of 0.
    #[doc(alias = "apiVersion")]
    pub fn api_version(&self) -> u32 {
        self.abilities().enabled().api_version()
    }

    /// Returns the features that the device supports for `format`.
    ///
    /// Where a file does not state them, they are what Vulkan guarantees for vertex formats and
    /// attachments.
    #[doc(alias = "vkGetPhysicalDeviceFormatProperties")]
    pub fn format_features(&self, format: vk::Format) -> FormatFeatures {
        self.0.formats.get(&format).copied().unwrap_or_default()
    }

    /// Returns the cooperative matrix products that the device supports. A shader's matrices must
    /// fit one of them.
    ///
    /// The list is empty unless `VK_KHR_cooperative_matrix` is enabled. It is `None` where the
    /// shapes are not known, and so are not checked: for a profile from a file, and for a context
    /// that was created with no [`entry`](crate::ContextBuilder::entry).
    ///
    /// # Examples
    ///
    /// ```no_run
    /// # use ashpipe_pipeline::{Context, reflect::ScalarType};
    /// # fn tile(context: &Context) -> Option<[u32; 3]> {
    /// let mut shapes = context.profile().matrix_shapes()?.iter();
    /// let shape = shapes.find(|shape| shape.a == ScalarType::F16 && shape.c == ScalarType::F32)?;
    /// Some([shape.m, shape.n, shape.k])
    /// # }
    /// ```
    #[doc(alias = "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR")]
    pub fn matrix_shapes(&self) -> Option<&[MatrixShape]> {
        Some(&self.answers().cooperative.as_ref()?.matrices)
    }

    /// Whether it is a context's, and so tells what is enabled and not only what could be.
    pub(crate) fn is_of_device(&self) -> bool {
        self.answers().queues.is_some()
    }

    pub(crate) fn answers(&self) -> &Answers {
        &self.0.answers
    }

    /// Returns the profile, changed to let shaders declare the SPIR-V `capability`; see
    /// [`Enabled::vouch_for`].
    pub fn vouch_for(self, capability: Capability) -> Self {
        self.vouching(Declaration::Capability(capability))
    }

    /// Returns the profile, changed to let shaders declare the SPIR-V extension `name`; see
    /// [`Enabled::vouch_for_extension`].
    pub fn vouch_for_extension(self, name: &str) -> Self {
        self.vouching(Declaration::Extension(name.to_owned().into()))
    }

    fn vouching(mut self, declaration: Declaration) -> Self {
        Arc::make_mut(&mut self.0).abilities.enabled.vouched.insert(declaration);
        self
    }

    /// Returns a [`Lack`] for each of `requirements` that the profile does not meet.
    pub fn lacks(&self, requirements: &Requirements) -> Vec<Lack> {
        let mut audit = Audit::new(self);
        audit.require(requirements, Culprits::default);
        audit.into_lacks()
    }

    /// It is not public, as a file fills only the limits that planning reads.
    #[inline]
    pub(crate) fn abilities(&self) -> &Abilities {
        &self.0.abilities
    }

    /// Whether its value for the limit that an error calls `name` is only Vulkan's guarantee.
    fn assumes(&self, name: &str) -> bool {
        // Without case, underscores and an index, ash's names are Vulkan's.
        let name = name.split('[').next().unwrap_or(name);
        self.0.unsaid.iter().any(|field| field.replace('_', "").eq_ignore_ascii_case(name))
    }

    pub(crate) fn meets(&self, requirement: &Requirement) -> bool {
        if self.abilities().meets(requirement) {
            return true;
        }
        // Alternatives may each meet it in a way of their own, and so have nothing in common.
        let mut choices = self.0.doubtful.choices.iter();
        choices.any(|choice| choice.iter().all(|block| block.meets(requirement)))
    }

    /// What it has in place of a requirement that it does not meet, if there is anything to say.
    fn instead_of(&self, requirement: &Requirement) -> Option<String> {
        let Doubtful { choices, optional } = &self.0.doubtful;
        if let Some(block) = choices.iter().flatten().find(|block| block.meets(requirement)) {
            return Some(format!("that only in the alternative `{}`", Printable(block.name())));
        }
        if let Some(block) = optional.iter().find(|block| block.meets(requirement)) {
            return Some(format!("that only in the optional `{}`", Printable(block.name())));
        }

        let subgroup = self.abilities().subgroup();
        for enable in requirement.any_of() {
            match enable {
                Enable::Version(_) => return Some(Enable::Version(self.api_version()).to_string()),
                Enable::Property(Property::SubgroupOperations(_)) => {
                    return Some(flag_list(subgroup.supported_operations));
                }
                Enable::Property(Property::SubgroupStage(_)) => {
                    return Some(stage_list(subgroup.supported_stages));
                }
                _ => {}
            }
        }
        None
    }
}

impl fmt::Debug for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Profile").field("name", &self.name()).finish_non_exhaustive()
    }
}

/// ash shows empty flags as no text at all.
fn flag_list(flags: impl fmt::Debug) -> String {
    let list = format!("{flags:?}");
    if list.is_empty() { "none".into() } else { list }
}

/// Lists the stages that a property holds, which can be none.
pub(crate) fn stage_list(stages: vk::ShaderStageFlags) -> String {
    let names: Vec<_> = stages_in(stages).map(|stage| stage.name()).collect();
    if names.is_empty() { "none".into() } else { names.join(", ") }
}

//! What is turned on in a device.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CStr;

use ash::{khr, vk};
use ashpipe_reflect::Capability;

use super::feature::FeatureSet;
use super::feature_chain::{FeatureStruct, PORTABILITY_FEATURES};
use super::requirement::Declaration;
use super::tables::{self, V1_0};
use super::{Enable, Feature, Requirement};

/// A Vulkan version with a list of device extensions and features.
///
/// It can describe what a device has enabled, what a physical device
/// [supports](Self::supported_by), or what to [create a device with](Self::with_create_info).
///
/// # Examples
///
/// ```
/// use ash::{khr, vk};
/// use ashpipe_pipeline::{Enabled, Feature};
///
/// let enabled = Enabled::new(vk::API_VERSION_1_3)
///     .extension(khr::push_descriptor::NAME)
///     .feature(Feature::DYNAMIC_RENDERING);
/// assert!(enabled.has(Feature::DYNAMIC_RENDERING) && !enabled.has(Feature::SHADER_FLOAT64));
/// ```
#[doc(alias = "VkDeviceCreateInfo")]
#[derive(Clone, Debug)]
#[must_use]
pub struct Enabled {
    pub(super) api_version: u32,
    pub(super) features: FeatureSet,
    extensions: BTreeSet<Cow<'static, CStr>>,
    pub(super) vouched: BTreeSet<Declaration>,
    /// The flags of feature structs that are newer than the tables.
    pub(super) newer_structs: BTreeMap<vk::StructureType, Vec<bool>>,
    /// Whether `extensions` has `VK_KHR_portability_subset`, so that `has` need not search.
    is_portability_subset: bool,
    /// The one property that limits which features may be on together. Only `supported_by` knows.
    pub(crate) lacks_robust_update_after_bind: bool,
    /// The patch of Vulkan that the validation layer was made for, if there is a layer. It objects
    /// to whatever is newer. Only `supported_by` knows.
    pub(crate) layer_patch: Option<u32>,
}

impl Enabled {
    /// Creates a list with no extensions or features, for a version such as
    /// [`vk::API_VERSION_1_3`]. The version's patch is ignored.
    pub fn new(api_version: u32) -> Self {
        Self {
            api_version: without_patch(api_version).max(V1_0),
            features: FeatureSet::EMPTY,
            extensions: BTreeSet::new(),
            vouched: BTreeSet::new(),
            newer_structs: BTreeMap::new(),
            is_portability_subset: false,
            lacks_robust_update_after_bind: false,
            layer_patch: None,
        }
    }

    /// Replaces the Vulkan version that [`new`](Self::new) was given. Its patch is ignored.
    #[doc(alias = "apiVersion")]
    pub fn with_api_version(self, api_version: u32) -> Self {
        Self { api_version: without_patch(api_version).max(V1_0), ..self }
    }

    /// Adds a device extension to `ppEnabledExtensionNames`. By default there are none.
    #[doc(alias = "ppEnabledExtensionNames")]
    pub fn extension(mut self, name: &CStr) -> Self {
        self.insert_extension(name);
        self
    }

    /// Turns on a feature, in whichever `VkPhysicalDevice*Features` struct holds it. By default
    /// none is on.
    #[doc(alias = "pEnabledFeatures")]
    pub fn feature(mut self, feature: Feature) -> Self {
        self.features.insert(feature);
        self
    }

    /// Adds a feature struct, given as its `sType` and all its flags in order.
    ///
    /// This is for a struct that is newer than ashpipe's tables, which
    /// [`with_create_info`](Self::with_create_info) then chains as it is. For one that is in the
    /// tables, it turns on the features whose flags are set.
    pub fn feature_struct(mut self, s_type: vk::StructureType, flags: &[bool]) -> Self {
        let Some(known) = FeatureStruct::of_type(s_type) else {
            self.newer_structs.insert(s_type, flags.to_vec());
            return self;
        };
        for (&feature, &is_set) in known.features.iter().zip(flags) {
            if is_set {
                self.features.insert(feature);
            }
        }
        self
    }

    /// States that shaders may declare the SPIR-V `capability`, which the device allows by means
    /// that are newer than ashpipe's tables. By default such a shader is refused.
    pub fn vouch_for(mut self, capability: Capability) -> Self {
        self.vouched.insert(Declaration::Capability(capability));
        self
    }

    /// States that shaders may declare the SPIR-V extension `name`, which the device allows by
    /// means that are newer than ashpipe's tables. By default such a shader is refused.
    pub fn vouch_for_extension(mut self, name: &str) -> Self {
        self.vouched.insert(Declaration::Extension(name.to_owned().into()));
        self
    }

    /// Turns off a feature. Its extension stays in the list.
    pub fn remove(&mut self, feature: Feature) {
        self.features.remove(feature);
    }

    /// Returns the Vulkan version, with a patch of 0.
    pub fn api_version(&self) -> u32 {
        self.api_version
    }

    /// Returns whether a feature is on.
    ///
    /// The features of `VK_KHR_portability_subset` are part of Vulkan itself, so they are on
    /// wherever that extension is not listed.
    #[inline]
    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(feature)
            || (!self.is_portability_subset && PORTABILITY_FEATURES.contains(feature))
    }

    /// Returns whether a device extension is listed. Promotion to this version does not count.
    pub fn has_extension(&self, name: &CStr) -> bool {
        self.extensions.contains(name)
    }

    /// Returns whether a device extension is listed, or is core in this version.
    ///
    /// Promotion can leave optional parts behind, and the extension's features must still be turned
    /// on.
    pub fn has_extension_or_core(&self, name: &CStr) -> bool {
        tables::is_core(name, self.api_version) || self.has_extension(name)
    }

    /// Returns the names of the listed device extensions, in ascending order.
    pub fn extensions(&self) -> impl ExactSizeIterator<Item = &CStr> + Clone {
        self.extensions.iter().map(|name| &**name)
    }

    /// Returns the features that were turned on, in ascending order of name.
    pub fn features(&self) -> impl Iterator<Item = Feature> + Clone + use<> {
        self.features.iter()
    }

    /// Returns whether `requirement` is met, assuming that the device has any property that it
    /// names. [`Abilities::lacks`](super::Abilities::lacks) checks properties too.
    pub fn meets(&self, requirement: &Requirement) -> bool {
        self.vouches_for(requirement) || requirement.any_of().iter().any(|&one| self.allows(one))
    }

    pub(super) fn vouches_for(&self, requirement: &Requirement) -> bool {
        match requirement.declaration() {
            Some(declaration) => self.vouched.contains(declaration),
            None => false,
        }
    }

    /// Removes the extensions that the validation layer would object to.
    pub(super) fn drop_what_the_layer_lacks(&mut self) {
        self.extensions.retain(|name| tables::is_known_to_layer(name, self.layer_patch));
    }

    /// Lowers the version to `highest`, if it is above that.
    pub(crate) fn cap_version(&mut self, highest: u32) {
        self.api_version = self.api_version.min(without_patch(highest));
    }

    /// Whether `enable` is on. A property needs no turning on.
    pub(super) fn allows(&self, enable: Enable) -> bool {
        match enable {
            Enable::Version(version) => self.api_version >= without_patch(version),
            Enable::Extension(name) => self.has_extension(name),
            Enable::Feature(feature) => self.has(feature),
            Enable::Property(_) => true,
        }
    }

    pub(super) fn insert(&mut self, enable: Enable) {
        match enable {
            Enable::Version(version) => {
                self.api_version = self.api_version.max(without_patch(version));
            }
            Enable::Extension(name) => self.insert_extension(name),
            Enable::Feature(feature) => self.features.insert(feature),
            Enable::Property(_) => {}
        }
    }

    pub(super) fn insert_extension(&mut self, name: &CStr) {
        self.is_portability_subset |= name == khr::portability_subset::NAME;
        self.extensions.insert(match tables::known_extension(name) {
            Some(known) => Cow::Borrowed(known),
            None => Cow::Owned(name.to_owned()),
        });
    }
}

fn without_patch(version: u32) -> u32 {
    vk::make_api_version(0, vk::api_version_major(version), vk::api_version_minor(version), 0)
}

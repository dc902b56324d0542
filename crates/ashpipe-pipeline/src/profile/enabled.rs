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

/// A Vulkan version with device extensions and features: what a device has turned on, what it
/// could, or what it should.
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
    /// A version, such as [`vk::API_VERSION_1_3`], with nothing turned on. Its patch is ignored.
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

    /// Sets the version. Its patch is ignored.
    pub fn with_api_version(self, api_version: u32) -> Self {
        Self { api_version: without_patch(api_version).max(V1_0), ..self }
    }

    /// Adds a device extension.
    pub fn extension(mut self, name: &CStr) -> Self {
        self.insert_extension(name);
        self
    }

    /// Adds a feature.
    pub fn feature(mut self, feature: Feature) -> Self {
        self.features.insert(feature);
        self
    }

    /// Adds a feature struct by its `sType` and all its flags, in order. It is for one that is newer
    /// than ashpipe's tables, which [`with_create_info`](Self::with_create_info) then chains as it
    /// is. Of one that is in the tables, the features that are set are added.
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

    /// States that shaders may declare `capability`, by means newer than ashpipe's tables.
    pub fn vouch_for(mut self, capability: Capability) -> Self {
        self.vouched.insert(Declaration::Capability(capability));
        self
    }

    /// States that shaders may declare a SPIR-V extension, by means newer than ashpipe's tables.
    pub fn vouch_for_extension(mut self, name: &str) -> Self {
        self.vouched.insert(Declaration::Extension(name.to_owned().into()));
        self
    }

    /// Turns a feature off. Its extension stays.
    pub fn remove(&mut self, feature: Feature) {
        self.features.remove(feature);
    }

    /// The Vulkan version, with a patch of 0.
    pub fn api_version(&self) -> u32 {
        self.api_version
    }

    /// Whether a feature is on. Those of `VK_KHR_portability_subset` are part of Vulkan itself, so
    /// they are on wherever that extension is not.
    #[inline]
    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(feature)
            || (!self.is_portability_subset && PORTABILITY_FEATURES.contains(feature))
    }

    /// Whether a device extension is listed. Having been promoted to this version does not count.
    pub fn has_extension(&self, name: &CStr) -> bool {
        self.extensions.contains(name)
    }

    /// Whether a device extension is listed, or was promoted to this version. Promotion can leave
    /// optional parts behind, and a feature must be on all the same.
    pub fn has_extension_or_core(&self, name: &CStr) -> bool {
        tables::is_core(name, self.api_version) || self.has_extension(name)
    }

    /// The device extensions, ascending.
    pub fn extensions(&self) -> impl ExactSizeIterator<Item = &CStr> + Clone {
        self.extensions.iter().map(|name| &**name)
    }

    /// The features that were turned on, ascending by name.
    pub fn features(&self) -> impl Iterator<Item = Feature> + Clone + use<> {
        self.features.iter()
    }

    /// Whether `requirement` is met, if the device has the properties that it names.
    /// [`Abilities::lacks`](super::Abilities::lacks) checks those too.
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

//! Device features, and sets of them.

use std::fmt;

use super::tables::FEATURE_NAMES;

/// One flag of a `VkPhysicalDevice*Features` struct. It displays as its name in Vulkan.
///
/// A feature is the same whether an extension's struct or a `VkPhysicalDeviceVulkan1NFeatures`
/// holds it. Constants are spelled like ash's fields. Where different features share a name, the
/// less standard one has its vendor's tag: [`MESH_SHADER`](Self::MESH_SHADER) is the EXT feature,
/// and [`MESH_SHADER_NV`](Self::MESH_SHADER_NV) the other.
///
/// # Examples
///
/// ```
/// use ashpipe_pipeline::Feature;
///
/// assert_eq!(Feature::SHADER_FLOAT64.name(), "shaderFloat64");
/// assert_eq!(Feature::named("dynamicRendering"), Some(Feature::DYNAMIC_RENDERING));
/// ```
#[doc(alias = "VkPhysicalDeviceFeatures")]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Feature(pub(super) u16);

/// Numbers the features, which come in ascending order of name.
macro_rules! features {
    ($($constant:ident = $name:literal,)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms, reason = "named after constants")]
        enum Index {
            $($constant),*
        }

        impl $crate::profile::Feature {
            $(
                #[doc = concat!("The `", $name, "` feature.")]
                #[doc(alias = $name)]
                pub const $constant: Self = Self(Index::$constant as u16);
            )*
        }

        pub(crate) static FEATURE_NAMES: &[&str] = &[$($name),*];
    };
}
pub(super) use features;

impl Feature {
    /// Returns the feature's name in Vulkan, such as `shaderFloat64`.
    pub fn name(self) -> &'static str {
        FEATURE_NAMES[usize::from(self.0)]
    }

    /// Returns the feature with this [`name`](Self::name), or `None` if ashpipe knows of none.
    pub fn named(name: &str) -> Option<Self> {
        let index = FEATURE_NAMES.binary_search(&name).ok()?;
        Some(Self(index as u16))
    }

    /// Returns every feature that ashpipe knows, in ascending order of name.
    pub fn all() -> impl ExactSizeIterator<Item = Self> + Clone {
        (0..FEATURE_NAMES.len() as u16).map(Self)
    }
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// One bit for each feature.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct FeatureSet([u64; FEATURE_NAMES.len().div_ceil(64)]);

impl FeatureSet {
    pub(super) const EMPTY: Self = Self([0; FEATURE_NAMES.len().div_ceil(64)]);

    #[inline]
    pub(super) const fn contains(&self, Feature(index): Feature) -> bool {
        self.0[index as usize / 64] & (1 << (index % 64)) != 0
    }

    pub(super) const fn insert(&mut self, Feature(index): Feature) {
        self.0[index as usize / 64] |= 1 << (index % 64);
    }

    pub(super) const fn insert_all(&mut self, mut features: &[Feature]) {
        while let [first, rest @ ..] = features {
            self.insert(*first);
            features = rest;
        }
    }

    pub(super) fn remove(&mut self, Feature(index): Feature) {
        self.0[index as usize / 64] &= !(1 << (index % 64));
    }

    pub(super) fn iter(self) -> impl Iterator<Item = Feature> + Clone {
        Feature::all().filter(move |&feature| self.contains(feature))
    }
}

impl fmt::Debug for FeatureSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

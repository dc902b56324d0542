//! The single things that a device can have.

use std::ffi::CStr;
use std::fmt;

use ash::vk;
use ashpipe_reflect::{FloatMode, Stage};

use super::Feature;

/// A version, extension, feature or property: one way of meeting a
/// [`Requirement`](super::Requirement).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Enable {
    /// The device has this Vulkan version or a later one.
    Version(u32),
    /// The device has this extension enabled.
    Extension(&'static CStr),
    /// The device has this feature enabled.
    Feature(Feature),
    /// The physical device has this property, which needs no enabling.
    Property(Property),
}

impl From<Feature> for Enable {
    fn from(feature: Feature) -> Self {
        Self::Feature(feature)
    }
}

impl fmt::Display for Enable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Version(version) => {
                let major = vk::api_version_major(version);
                let minor = vk::api_version_minor(version);
                write!(f, "Vulkan {major}.{minor}")
            }
            Self::Extension(name) => write!(f, "extension {}", name.to_string_lossy()),
            Self::Feature(feature) => write!(f, "feature {feature}"),
            Self::Property(property) => write!(f, "property {property}"),
        }
    }
}

/// A property of a physical device that shaders can depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Property {
    /// `subgroupSupportedOperations` includes these operations.
    #[doc(alias = "subgroupSupportedOperations")]
    SubgroupOperations(vk::SubgroupFeatureFlags),
    /// `subgroupSupportedStages` includes this stage.
    #[doc(alias = "subgroupSupportedStages")]
    SubgroupStage(Stage),
    /// `subgroupQuadOperationsInAllStages` is true: quad operations are supported outside fragment
    /// and compute shaders too.
    #[doc(alias = "subgroupQuadOperationsInAllStages")]
    QuadOperationsInAllStages,
    /// A float-control mode is supported for one width, as by `shaderDenormPreserveFloat32`.
    FloatControl {
        /// The execution mode.
        mode: FloatMode,
        /// The width of the floats: 16, 32 or 64.
        bits: u32,
    },
    /// Floats of different widths may have different modes.
    FloatIndependence {
        /// The name of the property: `denormBehaviorIndependence` or `roundingModeIndependence`.
        name: &'static str,
        /// The least independence that the property must allow.
        least: vk::ShaderFloatControlsIndependence,
    },
    /// The property of this name is true; see [`Abilities::property`](super::Abilities::property).
    Named(&'static str),
    /// A property that is a set of shader stages includes this stage.
    NamedStages {
        /// The name of the property in Vulkan.
        name: &'static str,
        /// The stage that it must include.
        stage: Stage,
    },
}

impl fmt::Display for Property {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::SubgroupOperations(flags) => {
                write!(f, "subgroupSupportedOperations with {flags:?}")
            }
            Self::SubgroupStage(stage) => write!(f, "subgroupSupportedStages with {stage}"),
            Self::QuadOperationsInAllStages => f.write_str("subgroupQuadOperationsInAllStages"),
            Self::FloatControl { mode, bits } => write!(f, "shader{mode:?}Float{bits}"),
            Self::FloatIndependence { name, least } => write!(f, "{name} of {least:?}"),
            Self::Named(name) => f.write_str(name),
            Self::NamedStages { name, stage } => write!(f, "{name} with {stage}"),
        }
    }
}

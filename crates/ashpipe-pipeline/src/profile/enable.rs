//! The single things that a device can have.

use std::ffi::CStr;
use std::fmt;

use ash::vk;
use ashpipe_reflect::{FloatMode, Stage};

use super::Feature;

/// One way of meeting a [`Requirement`](super::Requirement).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Enable {
    /// This Vulkan version or a later one.
    Version(u32),
    /// A device extension.
    Extension(&'static CStr),
    /// A feature.
    Feature(Feature),
    /// Something that a device has or lacks, with nothing to turn on.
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
    /// These subgroup operations are supported.
    SubgroupOperations(vk::SubgroupFeatureFlags),
    /// Subgroup operations are supported in this stage.
    SubgroupStage(Stage),
    /// Quad operations are supported outside fragment and compute shaders too.
    QuadOperationsInAllStages,
    /// A float-control mode is supported for one width.
    FloatControl {
        /// The execution mode.
        mode: FloatMode,
        /// 16, 32 or 64.
        bits: u32,
    },
    /// Floats of different widths may have different modes.
    FloatIndependence {
        /// `denormBehaviorIndependence` or `roundingModeIndependence`.
        name: &'static str,
        /// How independent they must be.
        least: vk::ShaderFloatControlsIndependence,
    },
    /// The property of this name is true; see [`Abilities::property`](super::Abilities::property).
    Named(&'static str),
    /// A property that is a set of stages has this one.
    NamedStages {
        /// Its name in Vulkan.
        name: &'static str,
        /// The stage.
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

//! What can go wrong on a device.

use ash::vk;
use ashpipe_layout::{BindError, LimitError, VulkanError};
use ashpipe_pipeline::{BuildError, BuildErrorKind};
use ashpipe_reflect::ParseError;

/// A result whose error is an [`Error`] unless it says otherwise.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

const INSTALL_A_DRIVER: &str = "install your GPU's Vulkan driver, or a software one (Debian and \
    Ubuntu: `apt install libvulkan1 mesa-vulkan-drivers`; macOS: the Vulkan SDK, with MoltenVK)";

/// Anything that ashpipe refuses, or that fails.
#[derive(thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages are the documentation")]
pub enum Error {
    #[error("the Vulkan loader could not be opened ({0}); {INSTALL_A_DRIVER}")]
    NoLoader(String),
    #[error("Vulkan has no driver with a device; {INSTALL_A_DRIVER}")]
    NoDriver,
    #[error("no device will do:{}", .0.iter().map(|reason| format!("\n  {reason}")).collect::<String>())]
    NoDevice(Vec<String>),
    #[error(
        "validation was asked for, but VK_LAYER_KHRONOS_validation is not installed (Debian and \
         Ubuntu: `apt install vulkan-validationlayers`; elsewhere: the Vulkan SDK)"
    )]
    NoValidationLayer,
    /// A call's arguments do not go together.
    #[error("{0}")]
    Usage(String),
    /// The device cannot do this with a format, a queue or a window.
    #[error("{0}")]
    Unsupported(String),
    #[error("out of memory: {0}")]
    OutOfMemory(String),
    #[error("the device was lost, and a new one must be made")]
    DeviceLost,
    #[error(transparent)]
    Build(BuildError),
    #[error(transparent)]
    Bind(#[from] BindError),
    #[error(transparent)]
    Limit(#[from] LimitError),
    #[error(transparent)]
    Vulkan(VulkanError),
    /// An error of your own, from a closure that records commands; see [`Error::other`].
    #[error(transparent)]
    Other(Box<dyn std::error::Error + Send + Sync>),
    #[cfg(feature = "persist")]
    #[error(transparent)]
    File(#[from] ashpipe_pipeline::FileError),
}

impl Error {
    /// Wraps any error, so that it can end a closure that records commands.
    pub fn other(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Other(error.into())
    }
}

/// For calls that you make with ash.
impl From<vk::Result> for Error {
    fn from(result: vk::Result) -> Self {
        failed("a Vulkan call")(result)
    }
}

impl From<ParseError> for Error {
    fn from(error: ParseError) -> Self {
        Self::Build(error.into())
    }
}

impl From<VulkanError> for Error {
    fn from(error: VulkanError) -> Self {
        match error.result {
            vk::Result::ERROR_DEVICE_LOST => Self::DeviceLost,
            vk::Result::ERROR_OUT_OF_HOST_MEMORY | vk::Result::ERROR_OUT_OF_DEVICE_MEMORY => {
                Self::OutOfMemory(error.to_string())
            }
            _ => Self::Vulkan(error),
        }
    }
}

impl From<BuildError> for Error {
    fn from(error: BuildError) -> Self {
        // A lost device or a lack of memory has its own variant, whichever call met it.
        if let BuildErrorKind::Vulkan(failure) = *error.kind() {
            let converted = Self::from(failure);
            if !matches!(converted, Self::Vulkan(_)) {
                return converted;
            }
        }
        Self::Build(error)
    }
}

/// For `map_err`: attributes a result to `call`.
pub(crate) fn failed(call: &'static str) -> impl Fn(vk::Result) -> Error {
    move |result| VulkanError::of(call)(result).into()
}

/// Returns [`Error::Usage`] with this message unless the condition holds.
macro_rules! ensure {
    ($holds:expr, $($message:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err($crate::Error::Usage(format!($($message)+)));
        }
    };
}
pub(crate) use ensure;

ashpipe_reflect::debug_as_display!(Error);

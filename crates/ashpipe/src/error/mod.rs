//! What can go wrong on a device.

mod classify;
mod code;
mod context;

use ash::vk;
use ashpipe_layout::{BindError, LimitError, VulkanError};
use ashpipe_pipeline::{BuildError, BuildErrorKind};
use ashpipe_reflect::{ParseError, SourcePositions};

pub use self::code::ErrorCode;
pub(crate) use self::context::{
    about_new, about_pipeline, given_buffer, given_earlier, given_image,
};

/// A result whose error is an [`Error`] unless it says otherwise.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

const INSTALL_A_DRIVER: &str = "install your GPU's Vulkan driver, or a software one (Debian and \
    Ubuntu: `apt install libvulkan1 mesa-vulkan-drivers`; macOS: the Vulkan SDK, with MoltenVK)";

/// Anything that ashpipe refuses, or that fails.
///
/// The message is for a person: it names the pipeline, the resource and the shader's variable, and
/// the call that would mend the mistake. A program should match on [`code`](Self::code).
///
/// # Examples
///
/// ```no_run
/// use ashpipe::{Device, ErrorCode};
///
/// let device = Device::new()?;
/// let buffer = match device.buffer(8 << 30) {
///     Err(error) if error.code() == ErrorCode::OutOfMemory => device.buffer(1 << 30)?,
///     outcome => outcome?,
/// };
/// # Ok::<(), ashpipe::Error>(())
/// ```
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The Vulkan loader could not be opened, for this reason.
    #[error("the Vulkan loader could not be opened ({0}); {INSTALL_A_DRIVER}")]
    NoLoader(String),
    /// Vulkan has no driver with a device.
    #[error("Vulkan has no driver with a device; {INSTALL_A_DRIVER}")]
    NoDriver,
    /// No device has all that was asked for. These are the reasons.
    #[error("no device will do:{}", .0.iter().map(|reason| format!("\n  {reason}")).collect::<String>())]
    NoDevice(Vec<String>),
    /// Validation was asked for, but `VK_LAYER_KHRONOS_validation` is not installed.
    #[error(
        "validation was asked for, but VK_LAYER_KHRONOS_validation is not installed (Debian and \
         Ubuntu: `apt install vulkan-validationlayers`; elsewhere: the Vulkan SDK)"
    )]
    NoValidationLayer,
    /// A call's arguments do not go together. The message ends in its [code](Self::code), as
    /// ` [missing-usage]`.
    #[error("{0}")]
    Usage(String),
    /// The device cannot do this with a format, a queue or a window. The message ends in its
    /// [code](Self::code).
    #[error("{0}")]
    Unsupported(String),
    /// The host or the device is out of memory, even after waiting for submissions to free theirs.
    #[error("out of memory: {0}")]
    OutOfMemory(String),
    /// The device was lost, or a submission failed and may have run in part.
    #[error("the device was lost, and a new one must be made")]
    DeviceLost,
    /// A shader could not be loaded, a pipeline could not be built, or the device lacks a feature.
    #[error(transparent)]
    Build(BuildError),
    /// A resource or a push constant does not suit the shaders, or was left out.
    #[error(transparent)]
    Bind(#[from] BindError),
    /// A count or a size is over one of the device's limits.
    #[error(transparent)]
    Limit(#[from] LimitError),
    /// A Vulkan call failed, for a reason other than memory or a lost device.
    #[error(transparent)]
    Vulkan(VulkanError),
    /// An error of your own, from a closure that records commands; see [`Error::other`].
    #[error(transparent)]
    Other(Box<dyn std::error::Error + Send + Sync>),
    /// A pipeline cache or a recording could not be loaded or saved.
    #[cfg(feature = "persist")]
    #[error(transparent)]
    File(#[from] ashpipe_pipeline::FileError),
}

impl Error {
    /// Wraps any error, so that it can end a closure that records commands.
    pub fn other(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Other(error.into())
    }

    /// Returns the kind of this error, which unlike its message is the same in every release.
    ///
    /// One kind of mistake has one code, whichever variant reports it: a lacking usage flag is
    /// [`ErrorCode::MissingUsage`] both in a copy and in a binding.
    pub fn code(&self) -> ErrorCode {
        match self {
            Self::NoLoader(_) => ErrorCode::NoLoader,
            Self::NoDriver => ErrorCode::NoDriver,
            Self::NoDevice(_) => ErrorCode::NoDevice,
            Self::NoValidationLayer => ErrorCode::NoValidationLayer,
            Self::Usage(message) => ErrorCode::ending(message).unwrap_or(ErrorCode::Usage),
            Self::Unsupported(message) => {
                ErrorCode::ending(message).unwrap_or(ErrorCode::Unsupported)
            }
            Self::OutOfMemory(_) => ErrorCode::OutOfMemory,
            Self::DeviceLost => ErrorCode::DeviceLost,
            Self::Build(error) => classify::of_build(error),
            Self::Bind(error) => classify::of_bind(error),
            Self::Limit(_) => ErrorCode::LimitExceeded,
            Self::Vulkan(_) => ErrorCode::Vulkan,
            Self::Other(_) => ErrorCode::Other,
            #[cfg(feature = "persist")]
            Self::File(_) => ErrorCode::File,
        }
    }

    /// Returns where the shaders' source has what the error is about, as
    /// [`BuildError::positions`] and [`BindError::positions`] do. The other variants have none.
    pub fn positions(&self) -> SourcePositions {
        match self {
            Self::Build(error) => error.positions(),
            Self::Bind(error) => SourcePositions::of(error.positions().iter().cloned().map(Some)),
            _ => SourcePositions::default(),
        }
    }
}

/// Converts the result of a call that you make with ash.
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

/// The message of an [`Error::Usage`] or an [`Error::Unsupported`], which ends in its code.
#[cold]
pub(crate) fn with_code(code: ErrorCode, message: std::fmt::Arguments) -> String {
    format!("{message} [{code}]")
}

/// Makes an [`Error::Usage`] with this variant of [`ErrorCode`] and this message.
macro_rules! misuse {
    ($code:ident, $($message:tt)+) => {{
        let code = $crate::ErrorCode::$code;
        $crate::Error::Usage($crate::error::with_code(code, format_args!($($message)+)))
    }};
}

/// Like [`misuse`], for an [`Error::Unsupported`].
macro_rules! unsupported {
    ($code:ident, $($message:tt)+) => {{
        let code = $crate::ErrorCode::$code;
        $crate::Error::Unsupported($crate::error::with_code(code, format_args!($($message)+)))
    }};
}

/// Returns a [`misuse`] unless the condition holds.
macro_rules! ensure {
    ($holds:expr, $code:ident, $($message:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err($crate::error::misuse!($code, $($message)+));
        }
    };
}
pub(crate) use {ensure, misuse, unsupported};

ashpipe_reflect::debug_as_display!(Error);

// From this size on, clippy's `result_large_err` warns of every user's function that returns one.
const _: () = assert!(size_of::<Error>() < 128);

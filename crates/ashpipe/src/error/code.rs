//! The stable names of errors.

use std::fmt;

/// Declares each code with its name, so that no list can leave one out.
macro_rules! codes {
    ($($(#[$doc:meta])* $code:ident = $name:literal,)*) => {
        /// The kind of an [`Error`](crate::Error), for a program to match; see
        /// [`Error::code`](crate::Error::code).
        ///
        /// The wording of a message may change between releases, but a code keeps its name and its
        /// meaning. It displays as that name, such as `missing-usage`.
        ///
        /// # Examples
        ///
        /// ```
        /// use ashpipe::{Error, ErrorCode};
        ///
        /// assert_eq!(Error::DeviceLost.code(), ErrorCode::DeviceLost);
        /// assert_eq!(ErrorCode::DeviceLost.as_str(), "device-lost");
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum ErrorCode {
            $($(#[$doc])* $code,)*
        }

        impl ErrorCode {
            /// Returns the code's stable name: the variant's name in kebab case.
            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$code => $name,)*
                }
            }

            fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$code),)*
                    _ => None,
                }
            }
        }
    };
}

codes! {
    /// No shader declares a resource or a member of that name or number.
    UnknownName = "unknown-name",
    /// Several bindings have that name, so one must be picked by `(set, binding)`.
    AmbiguousName = "ambiguous-name",
    /// A resource that the shaders use was not bound.
    UnboundResource = "unbound-resource",
    /// A push constant that the shaders declare was not set.
    UnsetPushConstant = "unset-push-constant",
    /// A draw gives no value to some of its pipeline's dynamic state.
    UnsetDynamicState = "unset-dynamic-state",
    /// What is bound has a kind, shape, format or sampler that its variable cannot take.
    UnsuitedResource = "unsuited-resource",
    /// A value does not fit the type of the member that it is given to.
    WrongValue = "wrong-value",
    /// The stages give one member different places or types.
    StagesDisagree = "stages-disagree",
    /// A descriptor set or table does not suit its layout, or cannot hold this resource.
    WrongSet = "wrong-set",
    /// The pipeline is not of a kind or form that this command takes.
    WrongPipeline = "wrong-pipeline",
    /// A draw has fewer vertex buffers than its pipeline takes.
    MissingVertexBuffer = "missing-vertex-buffer",
    /// An indexed draw has no index buffer.
    MissingIndexBuffer = "missing-index-buffer",
    /// A pipeline was built for other formats, samples, views or inputs than the pass has.
    TargetMismatch = "target-mismatch",
    /// An image cannot be such a target, or the targets of a pass do not go together.
    InvalidTarget = "invalid-target",
    /// A draw uses an image that is a target of its own pass.
    TargetInUse = "target-in-use",
    /// A draw would write to a read-only depth or stencil target.
    ReadOnlyTarget = "read-only-target",
    /// A draw needs its pass to end and resume, which would lose a discarded target.
    CannotResumePass = "cannot-resume-pass",
    /// A buffer, image, view or acceleration structure was not made for this use.
    MissingUsage = "missing-usage",
    /// A buffer or a range has fewer bytes than the command reads or writes.
    TooSmall = "too-small",
    /// Data or an image does not have exactly the size that is needed.
    WrongSize = "wrong-size",
    /// A range, an index or a value lies outside what there is, or what is allowed.
    OutOfRange = "out-of-range",
    /// An offset, a size or a stride is not a multiple of what Vulkan requires.
    Misaligned = "misaligned",
    /// One command would read and write the same memory, or two members share bytes.
    Overlap = "overlap",
    /// An image's format does not go with a clear value, or with another image's.
    WrongFormat = "wrong-format",
    /// A multisampled image is used where only a single-sampled one will do.
    WrongSampleCount = "wrong-sample-count",
    /// The image has no such view, or the command cannot go through this one.
    InvalidView = "invalid-view",
    /// An argument is not valid, or contradicts another.
    InvalidArgument = "invalid-argument",
    /// An object belongs to another device.
    WrongDevice = "wrong-device",
    /// Other code or the window system has the resource, or it is handed over out of turn.
    WrongOwner = "wrong-owner",
    /// The bytes are lent to the closure of `map` or `map_mut`.
    Mapped = "mapped",
    /// The buffer is not in `Memory::Upload` or `Memory::Download`.
    NotMappable = "not-mappable",
    /// An array of a bindless table has no free slot.
    TableFull = "table-full",
    /// Recordings hold a bindless table in too many states at once.
    TooManyTableStates = "too-many-table-states",
    /// A bindless table has changed since the command list was recorded.
    StaleCommandList = "stale-command-list",
    /// The build of an acceleration structure has not been submitted.
    StructureNotBuilt = "structure-not-built",
    /// A refit or a rebuild has other geometry than the structure was built from.
    StructureMismatch = "structure-mismatch",
    /// The device lacks a feature, an extension or a property, or was created without it.
    MissingFeature = "missing-feature",
    /// The device or ashpipe does not support a format for this use, or at this size.
    UnsupportedFormat = "unsupported-format",
    /// The device's queue has no graphics, or no timestamps.
    UnsupportedQueue = "unsupported-queue",
    /// The device cannot present to the window, or not in that mode.
    CannotPresent = "cannot-present",
    /// A count or a size is over one of the device's limits.
    LimitExceeded = "limit-exceeded",
    /// A shader could not be loaded, or shaders and state do not make a valid pipeline.
    BuildFailed = "build-failed",
    /// The Vulkan loader could not be opened.
    NoLoader = "no-loader",
    /// Vulkan has no driver with a device.
    NoDriver = "no-driver",
    /// No device has all that was asked for.
    NoDevice = "no-device",
    /// Validation was asked for, but the layer is not installed.
    NoValidationLayer = "no-validation-layer",
    /// The host or the device is out of memory.
    OutOfMemory = "out-of-memory",
    /// The device was lost, and a new one must be made.
    DeviceLost = "device-lost",
    /// A Vulkan call failed for another reason.
    Vulkan = "vulkan",
    /// A pipeline cache or a recording could not be loaded or saved.
    File = "file",
    /// An `Error::Usage` with no code of its own, such as one that you made.
    Usage = "usage",
    /// An `Error::Unsupported` with no code of its own, such as one that you made.
    Unsupported = "unsupported",
    /// An error of your own, from `Error::other`.
    Other = "other",
}

impl ErrorCode {
    /// The code that `message` ends in, as ` [name]`. It is last, so no name can pass for it.
    pub(super) fn ending(message: &str) -> Option<Self> {
        let (_, name) = message.strip_suffix(']')?.rsplit_once(" [")?;
        Self::from_name(name)
    }
}

impl fmt::Display for ErrorCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

//! The codes of the errors that the other crates make.

use ashpipe_layout::{BindError, Cause};
use ashpipe_pipeline::{BuildError, BuildErrorKind};
use ashpipe_reflect::PathError;

use super::ErrorCode;

pub(super) fn of_build(error: &BuildError) -> ErrorCode {
    match error.kind() {
        BuildErrorKind::Unsupported { .. } => ErrorCode::MissingFeature,
        BuildErrorKind::Limit(_) => ErrorCode::LimitExceeded,
        BuildErrorKind::Vulkan(_) => ErrorCode::Vulkan,
        _ => ErrorCode::BuildFailed,
    }
}

pub(super) fn of_bind(error: &BindError) -> ErrorCode {
    match error {
        BindError::Undeclared { .. } | BindError::NoPushConstants(_) => ErrorCode::UnknownName,
        BindError::Ambiguous(_) => ErrorCode::AmbiguousName,
        BindError::Unsuited { details, .. } => of_cause(details.cause),
        BindError::Unbound(_) => ErrorCode::UnboundResource,
        BindError::WrongValue { .. } => ErrorCode::WrongValue,
        BindError::WrongSize { .. } => ErrorCode::WrongSize,
        BindError::StagesDisagree { .. } => ErrorCode::StagesDisagree,
        BindError::Overlap { .. } => ErrorCode::Overlap,
        BindError::Unset(_) => ErrorCode::UnsetPushConstant,
        BindError::Path(PathError::BadIndex { .. }) => ErrorCode::OutOfRange,
        BindError::Path(_) => ErrorCode::UnknownName,
        BindError::Limit(_) => ErrorCode::LimitExceeded,
        BindError::Vulkan(_) => ErrorCode::Vulkan,
        _ => ErrorCode::UnsuitedResource,
    }
}

fn of_cause(cause: Cause) -> ErrorCode {
    match cause {
        Cause::Mismatch => ErrorCode::UnsuitedResource,
        Cause::BufferUsage { .. } | Cause::ImageUsage { .. } => ErrorCode::MissingUsage,
        Cause::TooSmall => ErrorCode::TooSmall,
        Cause::WrongSize => ErrorCode::WrongSize,
        Cause::OutOfRange => ErrorCode::OutOfRange,
        Cause::Misaligned => ErrorCode::Misaligned,
        Cause::NotDynamic => ErrorCode::InvalidArgument,
        Cause::WrongDevice => ErrorCode::WrongDevice,
        Cause::WrongSet => ErrorCode::WrongSet,
        Cause::MissingFeature => ErrorCode::MissingFeature,
    }
}

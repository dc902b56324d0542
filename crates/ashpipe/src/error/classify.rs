//! The codes of the errors that the other crates make.

use ashpipe_layout::BindError;
use ashpipe_pipeline::{BuildError, BuildErrorKind};
use ashpipe_reflect::PathError;

use super::ErrorCode;

/// How the problem of a [`BindError::Unsuited`] starts, where it has a more exact code. No name
/// from a shader or a user comes that early.
const PROBLEMS: [(&str, ErrorCode); 14] = [
    ("needs at least ", ErrorCode::TooSmall),
    ("is an inline block of ", ErrorCode::WrongSize),
    ("is given bytes ", ErrorCode::OutOfRange),
    ("is past the end", ErrorCode::OutOfRange),
    ("would end at byte ", ErrorCode::OutOfRange),
    ("is given a dynamic offset, but the array ", ErrorCode::OutOfRange),
    ("is given offset ", ErrorCode::Misaligned),
    ("is given dynamic offset ", ErrorCode::Misaligned),
    ("takes no offset", ErrorCode::InvalidArgument),
    ("belongs to another device", ErrorCode::WrongDevice),
    ("is not in the layout", ErrorCode::WrongSet),
    ("is not in the pipeline's layout", ErrorCode::WrongSet),
    ("was made for another layout", ErrorCode::WrongSet),
    ("is for ", ErrorCode::WrongSet),
];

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
        BindError::Unsuited { problem, .. } => of_problem(problem),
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

fn of_problem(problem: &str) -> ErrorCode {
    if lacking_usage(problem).is_some() {
        return ErrorCode::MissingUsage;
    }
    for (start, code) in PROBLEMS {
        if problem.starts_with(start) {
            return code;
        }
    }
    ErrorCode::UnsuitedResource
}

/// The name of the usage flag that `problem` says is needed, if that is what it says.
pub(super) fn lacking_usage(problem: &str) -> Option<&str> {
    let (flag, rest) = problem.strip_prefix("needs ")?.split_once(' ')?;
    if rest.starts_with("usage, ") { Some(flag) } else { None }
}

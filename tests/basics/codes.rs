//! The codes of errors are stable, and every error has one.

use std::collections::HashSet;

use ashpipe::{BufferDescription, Device, Error, ErrorCode, PipelineBuilder, Shader, vk};
use devicekit::{Result, Test, shader, test};

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(names_are_unique_and_survive_a_message),
        test!(every_variant_has_a_code),
        test!(a_name_cannot_pass_for_a_code).unvalidated(),
    ]
}

/// Programs rely on these. Add to the list, and change nothing in it.
const NAMES: &[(ErrorCode, &str)] = &[
    (ErrorCode::UnknownName, "unknown-name"),
    (ErrorCode::AmbiguousName, "ambiguous-name"),
    (ErrorCode::UnboundResource, "unbound-resource"),
    (ErrorCode::UnsetPushConstant, "unset-push-constant"),
    (ErrorCode::UnsetDynamicState, "unset-dynamic-state"),
    (ErrorCode::UnsuitedResource, "unsuited-resource"),
    (ErrorCode::WrongValue, "wrong-value"),
    (ErrorCode::StagesDisagree, "stages-disagree"),
    (ErrorCode::WrongSet, "wrong-set"),
    (ErrorCode::WrongPipeline, "wrong-pipeline"),
    (ErrorCode::MissingVertexBuffer, "missing-vertex-buffer"),
    (ErrorCode::MissingIndexBuffer, "missing-index-buffer"),
    (ErrorCode::TargetMismatch, "target-mismatch"),
    (ErrorCode::InvalidTarget, "invalid-target"),
    (ErrorCode::TargetInUse, "target-in-use"),
    (ErrorCode::ReadOnlyTarget, "read-only-target"),
    (ErrorCode::CannotResumePass, "cannot-resume-pass"),
    (ErrorCode::MissingUsage, "missing-usage"),
    (ErrorCode::TooSmall, "too-small"),
    (ErrorCode::WrongSize, "wrong-size"),
    (ErrorCode::OutOfRange, "out-of-range"),
    (ErrorCode::Misaligned, "misaligned"),
    (ErrorCode::Overlap, "overlap"),
    (ErrorCode::WrongFormat, "wrong-format"),
    (ErrorCode::WrongSampleCount, "wrong-sample-count"),
    (ErrorCode::InvalidView, "invalid-view"),
    (ErrorCode::InvalidArgument, "invalid-argument"),
    (ErrorCode::WrongDevice, "wrong-device"),
    (ErrorCode::WrongOwner, "wrong-owner"),
    (ErrorCode::Mapped, "mapped"),
    (ErrorCode::NotMappable, "not-mappable"),
    (ErrorCode::TableFull, "table-full"),
    (ErrorCode::TooManyTableStates, "too-many-table-states"),
    (ErrorCode::StaleCommandList, "stale-command-list"),
    (ErrorCode::StructureNotBuilt, "structure-not-built"),
    (ErrorCode::StructureMismatch, "structure-mismatch"),
    (ErrorCode::MissingFeature, "missing-feature"),
    (ErrorCode::UnsupportedFormat, "unsupported-format"),
    (ErrorCode::UnsupportedQueue, "unsupported-queue"),
    (ErrorCode::CannotPresent, "cannot-present"),
    (ErrorCode::LimitExceeded, "limit-exceeded"),
    (ErrorCode::BuildFailed, "build-failed"),
    (ErrorCode::NoLoader, "no-loader"),
    (ErrorCode::NoDriver, "no-driver"),
    (ErrorCode::NoDevice, "no-device"),
    (ErrorCode::NoValidationLayer, "no-validation-layer"),
    (ErrorCode::OutOfMemory, "out-of-memory"),
    (ErrorCode::DeviceLost, "device-lost"),
    (ErrorCode::Vulkan, "vulkan"),
    (ErrorCode::File, "file"),
    (ErrorCode::Usage, "usage"),
    (ErrorCode::Unsupported, "unsupported"),
    (ErrorCode::Other, "other"),
];

fn names_are_unique_and_survive_a_message(_: &Device) -> Result {
    let mut seen = HashSet::new();
    for &(code, name) in NAMES {
        assert!(seen.insert(name), "{name} is taken twice");
        assert_eq!(code.as_str(), name);
        assert_eq!(code.to_string(), name);
        assert_eq!(Error::Usage(format!("a mistake [{name}]")).code(), code);
        assert_eq!(Error::Unsupported(format!("a lack [{name}]")).code(), code);
    }
    Ok(())
}

fn every_variant_has_a_code(device: &Device) -> Result {
    let Err(unparsed) = Shader::from_spirv(&[0u32; 4]) else { panic!("zeros are not SPIR-V") };
    let pipeline = PipelineBuilder::from_spirv(device, &shader("saxpy.comp")).build()?;
    let too_many = device.run(|cmd| cmd.compute(&pipeline).dispatch([u32::MAX; 3])).unwrap_err();
    assert!(matches!(too_many, Error::Limit(_)), "{too_many}");

    for (error, code) in [
        (Error::NoLoader("absent".into()), ErrorCode::NoLoader),
        (Error::NoDriver, ErrorCode::NoDriver),
        (Error::NoDevice(Vec::new()), ErrorCode::NoDevice),
        (Error::NoValidationLayer, ErrorCode::NoValidationLayer),
        (Error::Usage("mine".into()), ErrorCode::Usage),
        (Error::Usage("mine [0, 1]".into()), ErrorCode::Usage),
        (Error::Unsupported(String::new()), ErrorCode::Unsupported),
        (vk::Result::ERROR_OUT_OF_HOST_MEMORY.into(), ErrorCode::OutOfMemory),
        (vk::Result::ERROR_DEVICE_LOST.into(), ErrorCode::DeviceLost),
        (vk::Result::ERROR_UNKNOWN.into(), ErrorCode::Vulkan),
        (unparsed.into(), ErrorCode::BuildFailed),
        (too_many, ErrorCode::LimitExceeded),
        (Error::other("mine [too-small]"), ErrorCode::Other),
    ] {
        assert_eq!(error.code(), code, "{error}");
    }
    Ok(())
}

fn a_name_cannot_pass_for_a_code(device: &Device) -> Result {
    let buffer = device.buffer(BufferDescription::new(4).name("\u{1b}[2J [mapped]"))?;
    let error = buffer.write(4, &[0u8]).unwrap_err();
    assert_eq!(error.code(), ErrorCode::OutOfRange);
    assert_eq!(
        error.to_string(),
        "bytes 4..5 are not within buffer `\\u{1b}[2J [mapped]`, which has 4 bytes [out-of-range]"
    );
    Ok(())
}

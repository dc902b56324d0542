//! Names that could pass for a part of a message, or that pick no one variable.

use ashpipe::layout::{DescriptorWrites, PushConstants};
use ashpipe::{BufferDescription, Device, ErrorCode, Pipeline, PipelineBuilder, Shader, vk};
use devicekit::{Result, Test, assert_error, test};

use super::{buffer, dispatch, refused};
use crate::support::shader;

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(odd_names_change_neither_code_nor_advice),
        test!(a_name_that_picks_nothing_is_not_advised),
    ]
}

/// A pipeline of `shader`, with each name replaced by another of the same length.
fn renamed(device: &Device, shader: &Shader, names: &[(&str, &str)]) -> Result<Pipeline> {
    let mut words = shader.words().to_vec();
    let bytes: &mut [u8] = ashpipe::bytemuck::cast_slice_mut(&mut words);
    for (old, new) in names {
        let start = bytes.windows(old.len()).position(|window| window == old.as_bytes()).unwrap();
        bytes[start..][..old.len()].copy_from_slice(new.as_bytes());
    }
    let shader = Shader::from_spirv(&words[..])?;
    Ok(PipelineBuilder::from_spirv(device, &shader).name("p`; q").build()?)
}

fn odd_names_change_neither_code_nor_advice(device: &Device) -> Result {
    let add = renamed(device, &shader("add.comp"), &[("source", "a`; \"b"), ("amount", "c`; d`")])?;
    let values = buffer(device, "values", 16)?;
    refused(
        dispatch(device, &add, |call| call.bind("sum", &values).push("c`; d`", 1)),
        "Bind",
        ErrorCode::UnboundResource,
        "pipeline `p`; q`: `a`; \"b` (set 1, binding 0) is not bound; call \
         `.bind(\"a`; \\\"b\", ..)`",
    );
    refused(
        dispatch(device, &add, |call| call),
        "Bind",
        ErrorCode::UnsetPushConstant,
        "push constant `c`; d`` of block `Parameters` in pipeline `p`; q` is not set; call \
         `.push(\"c`; d`\", ..)`",
    );
    let description = BufferDescription::new(16).usage(vk::BufferUsageFlags::UNIFORM_BUFFER);
    let uniform = device.buffer(description.name("something`; else"))?;
    refused(
        dispatch(device, &add, |call| call.bind("a`; \"b", &uniform)),
        "Bind",
        ErrorCode::MissingUsage,
        "pipeline `p`; q`: `a`; \"b` (set 1, binding 0) needs STORAGE_BUFFER usage, but is given \
         buffer `something`; else` with TRANSFER_SRC | TRANSFER_DST | UNIFORM_BUFFER; add it to \
         `BufferDescription::usage`",
    );

    // Outside the recorder there are no such calls, so none is advised.
    let error = DescriptorWrites::<()>::new(add.layout()).check_complete(1).unwrap_err();
    assert_eq!(error.to_string(), "`a`; \"b` (set 1, binding 0) is not bound");
    let error = PushConstants::new(add.layout()).check_complete().unwrap_err();
    assert_eq!(error.to_string(), "push constant `c`; d`` of block `Parameters` is not set");

    // The advice works.
    let source = buffer(device, "source", 16)?;
    Ok(dispatch(device, &add, |call| {
        call.bind("sum", &values).bind("a`; \"b", &source).push("c`; d`", 1)
    })?)
}

fn a_name_that_picks_nothing_is_not_advised(device: &Device) -> Result {
    // The two variables and their blocks get the same names, so only numbers pick one.
    let names = [("x\0\0\0", "y\0\0\0"), ("X\0\0\0", "Y\0\0\0")];
    let twins = renamed(device, &devicekit::shader("saxpy.comp"), &names)?;
    let outcome = dispatch(device, &twins, |call| call.push("a", 1.0));
    assert_error(outcome, &["`y` (set 0, binding 0) is not bound; call `.bind((0, 0), ..)`"]);
    Ok(())
}

//! Cooperative matrices, whose shapes a device lists.

use anyhow::Context as _;
use ashpipe::reflect::{MatrixScope, ScalarType};
use ashpipe::{Device, Feature, MatrixShape, PipelineBuilder, spec};
use devicekit::{Result, Test, assert_error, test};

use crate::support::stages;

pub(crate) fn tests() -> Vec<Test> {
    [
        test!(a_listed_shape_computes),
        test!(another_shape_is_refused_with_those_on_offer),
        test!(a_workgroup_is_made_of_whole_subgroups),
    ]
    .map(|test| test.needs(Feature::COOPERATIVE_MATRIX))
    .into()
}

const ONE_AS_F16: u16 = 0x3c00;

/// One that `matrix.comp` can have.
fn listed(device: &Device) -> Result<MatrixShape> {
    let shapes = device.context().profile().matrix_shapes().context("no list")?;
    let types = [ScalarType::F16, ScalarType::F16, ScalarType::F32, ScalarType::F32];
    let suits = |shape: &&MatrixShape| {
        [shape.a, shape.b, shape.c, shape.result] == types && shape.scope == MatrixScope::Subgroup
    };
    shapes.iter().find(suits).copied().context("no shape for f16 and f32")
}

fn product(device: &Device, [m, n, k]: [u32; 3]) -> PipelineBuilder<'_> {
    let width = device.context().abilities().subgroup().subgroup_size;
    stages(device, &["matrix.comp"]).specialize(spec! { 0 => width, "M" => m, "N" => n, "K" => k })
}

fn a_listed_shape_computes(device: &Device) -> Result {
    let MatrixShape { m, n, k, .. } = listed(device)?;
    let pipeline = product(device, [m, n, k]).build()?;
    let ones = device.buffer_from(&vec![ONE_AS_F16; (m.max(n) * k) as usize])?;
    let result = device.buffer_from(&vec![0.0f32; (m * n) as usize])?;
    device.run(|cmd| {
        cmd.compute(&pipeline).bind("ones", &ones).bind("result", &result).dispatch([1, 1, 1])
    })?;
    assert_eq!(result.read::<f32>()?, vec![k as f32; (m * n) as usize]);
    Ok(())
}

fn another_shape_is_refused_with_those_on_offer(device: &Device) -> Result {
    let shape = listed(device)?;
    // A good variant comes first, as the bad one then shares what has been checked already.
    product(device, [shape.m, shape.n, shape.k]).build()?;
    let error = product(device, [shape.m, shape.n, 5]).build().unwrap_err();
    assert!(error.is_device_lacking());
    let name = format!("a cooperative {} x 5 A matrix of f16", shape.m);
    assert_error(Err::<(), _>(error), &[&name, "`K` = 5", &shape.to_string()]);
    Ok(())
}

fn a_workgroup_is_made_of_whole_subgroups(device: &Device) -> Result {
    let MatrixShape { m, n, k, .. } = listed(device)?;
    let error = product(device, [m, n, k]).workgroup_size([3, 1, 1]).build().unwrap_err();
    assert!(error.is_device_lacking());
    assert_error(Err::<(), _>(error), &["a subgroup size that divides 3", "id 0 = 3"]);
    Ok(())
}

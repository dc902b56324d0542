//! The variants of the matrix product: two shaders, specialized in many ways.

use anyhow::{Context, ensure};
use ashpipe::reflect::{MatrixScope, ScalarType};
use ashpipe::{Commands, Device, Feature, MatrixShape, Pipeline, PipelineBuilder, Result, spec};

use crate::tensor::Tensor;

const TILED: &[u8] = include_bytes!("../../shaders/gallery/matmul/tiled.comp.spv");
const COOPERATIVE: &[u8] = include_bytes!("../../shaders/gallery/matmul/cooperative.comp.spv");

struct Variant<'d> {
    name: String,
    builder: PipelineBuilder<'d>,
    /// The columns and rows of the product that one workgroup computes.
    block: [u32; 2],
}

pub(crate) struct Kernel {
    pub(crate) name: String,
    pipeline: Pipeline,
    size: u32,
    groups: [u32; 3],
}

impl Kernel {
    /// Each result is a row of `left` times a row of `right`.
    pub(crate) fn multiply(
        &self,
        cmd: &mut Commands,
        left: &Tensor,
        right: &Tensor,
        product: &Tensor,
    ) -> Result {
        cmd.compute(&self.pipeline)
            .bind("left", left.range())
            .bind("right", right.range())
            .bind("product", product.range())
            .push("size", self.size)
            .dispatch(self.groups)
    }
}

/// Builds the variants for matrices of this size, on all cores.
pub(crate) fn build(device: &Device, size: u32) -> Vec<Kernel> {
    let mut variants = tiled(device);
    for shape in matrix_shapes(device).unwrap_or_default() {
        if size.is_multiple_of(shape.k) {
            variants.extend(cooperative(device, shape));
        }
    }
    variants.retain(|variant| variant.block.iter().all(|&side| size.is_multiple_of(side)));

    let builders: Vec<_> = variants.iter().map(|variant| variant.builder.clone()).collect();
    let pipelines = device.context().build_all(&builders, |_| {});
    let mut kernels = Vec::new();
    for (Variant { name, block, .. }, pipeline) in variants.into_iter().zip(pipelines) {
        let groups = [size / block[0], size / block[1], 1];
        match pipeline {
            Ok(pipeline) => kernels.push(Kernel { name, pipeline, size, groups }),
            // One that is beyond the device's limits never reaches the driver.
            Err(error) => println!("{name}: {error}"),
        }
    }
    kernels
}

fn tiled(device: &Device) -> Vec<Variant<'_>> {
    let mut variants = Vec::new();
    for group in [8, 16] {
        for tile in [1, 2, 4] {
            let builder = PipelineBuilder::from_spirv(device, TILED)
                .specialize(spec! { "GROUP" => group, "TILE" => tile })
                .workgroup_size([group, group, 1]);
            let name = format!("tiles of {tile} x {tile}, groups of {group} x {group}");
            variants.push(Variant { name, builder, block: [group * tile; 2] });
        }
    }
    variants
}

fn cooperative(device: &Device, shape: MatrixShape) -> Vec<Variant<'_>> {
    let MatrixShape { m, n, k, .. } = shape;
    let lanes = device.context().abilities().subgroup().subgroup_size;
    let mut variants = Vec::new();
    for subgroups in [1, 4] {
        for tile in [1, 2, 4] {
            // The shader counts on how many subgroups there are, which the driver could else choose.
            let builder = PipelineBuilder::from_spirv(device, COOPERATIVE)
                .specialize(spec! { "M" => m, "N" => n, "K" => k, "TILE" => tile })
                .workgroup_size([subgroups * lanes, 1, 1])
                .subgroup_size(lanes)
                .full_subgroups(true);
            let invocations = subgroups * lanes;
            let name = format!(
                "cooperative {m} x {n} x {k}, tiles of {tile} x {tile}, groups of {invocations}"
            );
            variants.push(Variant { name, builder, block: [subgroups * tile * n, tile * m] });
        }
    }
    variants
}

/// The device's shapes that suit the cooperative shader, or else what it lacks.
pub(crate) fn matrix_shapes(device: &Device) -> anyhow::Result<Vec<MatrixShape>> {
    let context = device.context();
    let feature = Feature::COOPERATIVE_MATRIX;
    ensure!(context.abilities().has(feature), "the device lacks {feature}");
    let mut shapes = context.profile().matrix_shapes().context("its shapes are unknown")?.to_vec();
    shapes.retain(|shape| {
        [shape.a, shape.b] == [ScalarType::F16; 2]
            && [shape.c, shape.result] == [ScalarType::F32; 2]
            && shape.scope == MatrixScope::Subgroup
            && !shape.is_flexible
    });
    ensure!(!shapes.is_empty(), "the device lacks a shape that sums f16 products as f32");
    Ok(shapes)
}

//! What a builder says that it needs is enough to build it.

use ashpipe::{Blend, ColorTarget, Device, Enabled, Feature, Overrides, PipelineBuilder};
use ashpipe::{spec, vk};
use devicekit::{Result, Test, assert_error, test};

use crate::support::*;

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(for_shaders_and_state).needs(Feature::SHADER_FLOAT64),
        test!(for_layouts).needs(Feature::DESCRIPTOR_BINDING_PARTIALLY_BOUND),
        test!(for_meshes).needs(Feature::TASK_SHADER),
        test!(for_rays).needs(Feature::RAY_TRACING_PIPELINE),
        test!(a_device_is_chosen_for_its_shaders).needs(Feature::SHADER_FLOAT64),
        test!(they_follow_the_constants_in_any_order)
            .device(|device| device.without(Feature::SCALAR_BLOCK_LAYOUT)),
    ]
}

/// The list is enough at each version, and a device with nothing is told of `features`.
fn check(host: &Device, builder: PipelineBuilder, features: &[&str]) -> Result {
    let requirements = builder.requirements()?;
    for version in [vk::API_VERSION_1_1, vk::API_VERSION_1_2, vk::API_VERSION_1_3] {
        build_with(host, &requirements.to_enable(version), &builder)?;
    }
    assert_error(build_with(host, &Enabled::new(vk::API_VERSION_1_3), &builder), features);
    Ok(())
}

fn for_shaders_and_state(host: &Device) -> Result {
    let doubles = PipelineBuilder::without_context(shader("double.comp"));
    assert_error(doubles.build(), &["no context"]);
    check(host, doubles, &["shaderFloat64"])?;

    let outlines = painter(host, &["cover.vert", "pass.tesc", "pass.tese", "shade.frag"])
        .polygon_mode(vk::PolygonMode::LINE)
        .dynamic(vk::DynamicState::CULL_MODE);
    check(host, outlines, &["tessellationShader", "fillModeNonSolid", "dynamicRendering"])?;

    let dual = stages(host, &["cover.vert", "dual.frag"])
        .color_target(ColorTarget::new(RGBA).blend(Blend::DUAL_SOURCE))
        .view_mask(0b11);
    check(host, dual, &["dualSrcBlend", "multiview"])?;
    check(host, painter(host, &["cover.vert", "count.frag"]), &["fragmentStoresAndAtomics"])?;
    check(host, painter(host, &["link/outputs.vert", "link/inputs.frag"]), &["maintenance4"])
}

fn for_layouts(host: &Device) -> Result {
    let array = Overrides::new().count("inputs", 4).partially_bound("inputs");
    let needed = ["runtimeDescriptorArray", "descriptorBindingPartiallyBound"];
    check(host, stages(host, &["array.comp"]).overrides(array), &needed)?;

    let in_place = Overrides::new().inline("frame").push_descriptors(1);
    let needed = ["inlineUniformBlock", "VK_KHR_push_descriptor"];
    check(host, stages(host, &["add.comp"]).overrides(in_place), &needed)
}

fn for_meshes(host: &Device) -> Result {
    let builder = painter(host, &["launch.task", "cover.mesh", "face.frag"]);
    check(host, builder, &["taskShader", "meshShader"])
}

fn for_rays(host: &Device) -> Result {
    let builder = stages(host, &["trace.rgen", "sky.rmiss"]);
    check(host, builder, &["rayTracingPipeline", "accelerationStructure"])
}

fn a_device_is_chosen_for_its_shaders(_: &Device) -> Result {
    let builder = PipelineBuilder::without_context(shader("double.comp"));
    // A device would have the feature anyway, unless it is withheld.
    let device = Device::builder()
        .without(Feature::SHADER_FLOAT64)
        .require(&builder.requirements()?)
        .build()?;
    let pipeline = builder.with_context(&device).build()?;
    let result = device.buffer_from(&[1.5f64])?;
    device.run(|cmd| cmd.compute(&pipeline).bind("result", &result).dispatch([1, 1, 1]))?;
    assert_eq!(result.read::<f64>()?, [0.5]);
    Ok(())
}

fn they_follow_the_constants_in_any_order(device: &Device) -> Result {
    for counts in [[1, 2], [2, 1]] {
        let items = shader("items.comp");
        for count in counts {
            let builder = PipelineBuilder::from_spirv(device, items);
            let builder = builder.specialize(spec! { "COUNT" => count });
            let enabled = builder.requirements()?.to_enable(vk::API_VERSION_1_3);
            assert_eq!(enabled.has(Feature::SCALAR_BLOCK_LAYOUT), count == 2);
            match count {
                1 => drop(builder.build()?),
                _ => assert_error(builder.build(), &["scalarBlockLayout", "`Items`"]),
            }
        }
        device.context().trim(0);
    }
    Ok(())
}

//! The caller's chains for blocks of state and for stages.

use ashpipe::vk::{DynamicState as Dynamic, PipelineCreateFlags2KHR as Flags};
use ashpipe::{DescriptorModel, Device, Feature, ShaderObjects, StateBlock, spec, vk};
use devicekit::{Result, Test, assert_error, test};

use crate::support::*;

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(a_chain_reaches_its_block_beside_the_setters)
            .needs(Feature::DEPTH_CLIP_ENABLE)
            .needs(Feature::PROVOKING_VERTEX_LAST),
        test!(a_chain_switches_off_only_its_own_checks),
        test!(an_unmapped_input_beside_a_chain_is_only_warned_of)
            .needs(Feature::DYNAMIC_RENDERING_LOCAL_READ),
        test!(a_stage_is_cached_by_the_identity_of_its_chain)
            .needs(Feature::SUBGROUP_SIZE_CONTROL)
            .needs(Feature::SHADER_OBJECT),
        test!(flags_in_a_chain_must_hold_those_that_are_needed)
            .needs(Feature::DESCRIPTOR_BUFFER)
            .needs(Feature::MAINTENANCE5),
    ]
}

fn a_chain_reaches_its_block_beside_the_setters(device: &Device) -> Result {
    let unclipped = vk::PipelineRasterizationDepthClipStateCreateInfoEXT::default();
    let beyond = white(device)
        .specialize(spec! { "DEPTH" => 1.5 })
        .provoking_vertex(vk::ProvokingVertexModeEXT::LAST_VERTEX)
        .fast_link(true);
    assert_eq!(paint_triangle(device, beyond.clone())?, [BLANK; 16]);
    // SAFETY: the device has the struct's feature, and each identity stands for it alone.
    let chained = |identity| unsafe {
        beyond.clone().state_next(StateBlock::Rasterization, &unclipped, identity)
    };
    assert_eq!(paint_triangle(device, chained(None))?, [WHITE; 16]);
    assert!(unclipped.p_next.is_null(), "the chain is never written to");

    assert_eq!(chained(Some(1)).build()?, chained(Some(1)).build()?);
    assert_ne!(chained(Some(1)).build()?, chained(Some(2)).build()?);
    assert_ne!(chained(None).build()?, chained(None).build()?);
    assert_error(
        chained(None).depth_clip(false).build(),
        &["DEPTH_CLIP_STATE", "the builder sets that state too"],
    );
    Ok(())
}

fn a_chain_switches_off_only_its_own_checks(device: &Device) -> Result {
    let scaling = vk::PipelineViewportWScalingStateCreateInfoNV::default();
    let other = vk::PipelineRobustnessCreateInfoEXT::default();
    let indices = vk::RenderingInputAttachmentIndexInfoKHR::default();
    let scaled = white(device).dynamic(Dynamic::VIEWPORT_W_SCALING_NV);
    let reader = painter(device, &["cover.vert", "local_read.frag"]);
    // SAFETY: none of them is built.
    unsafe {
        assert_error(
            scaled.requirements(),
            &["VIEWPORT_W_SCALING_NV", "`state_next`, for Viewport"],
        );
        assert!(
            scaled
                .clone()
                .state_next(StateBlock::ColorBlend, &scaling, None)
                .requirements()
                .is_err()
        );
        scaled.state_next(StateBlock::Viewport, &scaling, None).requirements()?;

        assert_error(reader.requirements(), &["input attachment 1"]);
        reader.next(&indices, None).requirements()?;

        let located = white(device).dynamic(Dynamic::SAMPLE_LOCATIONS_EXT).next(&other, None);
        testkit::assert_contains(
            &located.requirements()?.to_string(),
            &["VK_EXT_sample_locations"],
        );
    }
    Ok(())
}

/// The first release took any chain to map input attachments.
fn an_unmapped_input_beside_a_chain_is_only_warned_of(device: &Device) -> Result {
    let other = vk::PipelineCompilerControlCreateInfoAMD::default();
    let reader = painter(device, &["cover.vert", "local_read.frag"]);
    // SAFETY: it is not built.
    let checked = unsafe { reader.next(&other, None) }.check(device.context().profile())?;
    let warning = &checked.warnings()[0];
    assert_eq!(warning.kind(), ashpipe::WarningKind::DoubtfulState);
    testkit::assert_contains(warning.message(), &["input attachment 1"]);
    Ok(())
}

fn a_stage_is_cached_by_the_identity_of_its_chain(device: &Device) -> Result {
    let size = device.context().abilities().subgroup_size_control().min_subgroup_size;
    let chain = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default()
        .required_subgroup_size(size);
    let builder = stages(device, &["reach.comp"]);
    for builder in [builder.clone(), builder.shader_objects(ShaderObjects::Separate)] {
        // SAFETY: the device has that size, and each identity stands for it alone.
        let chained = |identity| unsafe { builder.clone().stage_next(&chain, identity) };
        let before = device.context().statistics().compiles;
        let identities = [Some(1), Some(1), Some(2), None, None];
        for identity in identities {
            chained(identity).build()?;
        }
        builder.build()?;
        assert_eq!(device.context().statistics().compiles - before, 5);
        // An earlier chain with no identity must not stand for this one.
        let name = vk::DebugUtilsObjectNameInfoEXT::default();
        if !builder.build()?.has_shader_objects() {
            // SAFETY: a stage may be given a name.
            unsafe { builder.clone().stage_next(&name, None) }.subgroup_size(size).build()?;
        }
        assert_error(chained(None).subgroup_size(size).build(), &["subgroup size in its chain"]);
    }
    Ok(())
}

fn flags_in_a_chain_must_hold_those_that_are_needed(device: &Device) -> Result {
    let builder = stages(device, &["reach.comp"]).descriptors(DescriptorModel::Buffer);
    let lacking =
        vk::PipelineCreateFlags2CreateInfoKHR::default().flags(Flags::DISABLE_OPTIMIZATION);
    let enough = lacking.flags(Flags::DISABLE_OPTIMIZATION | Flags::DESCRIPTOR_BUFFER_EXT);
    // SAFETY: the device has these flags, and only the valid chain gets as far as the driver.
    unsafe {
        assert_error(
            builder.clone().next(&lacking, None).build(),
            &["flags in the chain", "0x20000000"],
        );
        builder.next(&enough, None).build()?;
    }
    Ok(())
}

//! Linking and layouts, with no device.

mod built_ins;
mod compatibility;
mod halves;
mod limits;
mod linking;
mod merging;
mod mutable;
mod overrides;
mod pinned;
mod vertex;
mod warnings;

use ash::vk;
use ashpipe_layout::{BindingDescription, LayoutDescription, SetDescription};
use ashpipe_reflect::{EntryPoint, Module};

/// The entry points of these shaders. Their modules are leaked, so that they can be returned.
fn entries(names: &[&str]) -> Vec<EntryPoint<'static>> {
    let load = |name| {
        let module = Module::from_words(&testkit::shader(&format!("tests/pipelines/{name}")));
        &*Box::leak(Box::new(module.unwrap()))
    };
    names.iter().flat_map(|name| load(name).entry_points()).collect()
}

fn merged(names: &[&str]) -> LayoutDescription {
    LayoutDescription::merge(&entries(names)).unwrap()
}

/// A set whose bindings are numbered from 0.
fn set_of(bindings: &[(vk::DescriptorType, u32, vk::ShaderStageFlags)]) -> SetDescription {
    let numbered = bindings.iter().zip(0..);
    SetDescription::new(
        numbered.map(|(&(ty, count, stages), n)| BindingDescription::new(n, ty, count, stages)),
    )
}

fn range(stage_flags: vk::ShaderStageFlags, bytes: std::ops::Range<u32>) -> vk::PushConstantRange {
    vk::PushConstantRange { stage_flags, offset: bytes.start, size: bytes.end - bytes.start }
}

/// ash's ranges cannot be compared.
fn spans(ranges: Vec<vk::PushConstantRange>) -> Vec<(vk::ShaderStageFlags, std::ops::Range<u32>)> {
    ranges.iter().map(|it| (it.stage_flags, it.offset..it.offset + it.size)).collect()
}

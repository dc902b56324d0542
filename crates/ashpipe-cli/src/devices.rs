//! `ashpipe devices`.

use std::collections::HashSet;

use ashpipe::{Abilities, Device, vk};
use ashpipe_reflect::Scalar;
use serde_json::{Map, Value, json};

use crate::failure::Result;
use crate::output::{self, Table};

/// The limits that pipelines run into most.
const MAIN_LIMITS: [&str; 16] = [
    "maxBoundDescriptorSets",
    "maxPushConstantsSize",
    "maxPerStageResources",
    "maxUniformBufferRange",
    "maxStorageBufferRange",
    "maxImageDimension2D",
    "maxVertexInputAttributes",
    "maxColorAttachments",
    "maxComputeSharedMemorySize",
    "maxComputeWorkGroupInvocations",
    "maxComputeWorkGroupSize[0]",
    "maxComputeWorkGroupSize[1]",
    "maxComputeWorkGroupSize[2]",
    "subgroupSize",
    "minSubgroupSize",
    "maxSubgroupSize",
];

/// List the Vulkan devices, best first, with their main limits
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Print every limit and other numeric property
    #[arg(long)]
    limits: bool,
    /// Print every feature and extension that is supported
    #[arg(long)]
    features: bool,
    /// Print one JSON object for each device, one a line, with all its limits and features
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &Args) -> Result {
    let devices = Device::builder().list()?;
    if args.json {
        for (number, device) in devices.iter().enumerate() {
            output::print_json(&to_json(number, device))?;
        }
        return Ok(());
    }

    let mut rows = Vec::new();
    let mut details = String::new();
    for (number, device) in devices.iter().enumerate() {
        let properties = device.properties();
        rows.push([
            number.to_string(),
            device.name().into(),
            format!("{:?}", properties.device_type),
            version(properties.api_version),
            driver(device),
        ]);
        details += &describe(number, device, args);
    }
    let table = Table::new(["number", "name", "type", "Vulkan", "driver"], rows);
    output::print(format_args!("{}{details}", table.to_string().trim_start_matches('\n')))
}

fn describe(number: usize, device: &Abilities, args: &Args) -> String {
    let features = features(device);
    let extensions = extensions(device);
    let mut text = format!(
        "\n\ndevice {number} has {} features and {} extensions",
        features.len(),
        extensions.len()
    );
    if !args.features {
        text += "; --features lists them, and --limits all its limits";
    }

    let mut rows = Vec::new();
    if args.limits {
        for (name, value) in limits(device) {
            rows.push([name, value.to_string()]);
        }
    } else {
        for name in MAIN_LIMITS {
            rows.push([name.to_owned(), output::optional(device.property(name))]);
        }
    }
    text += &Table::new(["limit", "value"], rows).to_string();
    if args.features {
        text += &output::lines("features", features);
        text += &output::lines("extensions", extensions);
    }
    text
}

/// Names each as [`Abilities::property`] takes it: with its struct only where the name is shared.
fn limits(device: &Abilities) -> Vec<(String, Scalar)> {
    let mut listed = HashSet::new();
    let mut limits = Vec::new();
    for (owner, name, value) in device.all_properties() {
        if device.property(name) != Some(value) {
            limits.push((format!("{owner}::{name}"), value));
        } else if listed.insert(name) {
            limits.push((name.to_owned(), value));
        }
    }
    limits
}

fn features(device: &Abilities) -> Vec<&'static str> {
    let mut names: Vec<_> = device.enabled().features().map(|feature| feature.name()).collect();
    names.sort_unstable();
    names
}

fn extensions(device: &Abilities) -> Vec<String> {
    device.enabled().extensions().map(|name| name.to_string_lossy().into_owned()).collect()
}

fn to_json(number: usize, device: &Abilities) -> Value {
    let mut values = Map::new();
    for (name, value) in limits(device) {
        values.insert(name, output::scalar_json(value));
    }
    json!({
        "number": number,
        "name": device.name(),
        "type": format!("{:?}", device.properties().device_type),
        "version": version(device.properties().api_version),
        "driver": driver(device),
        "limits": values,
        "features": features(device),
        "extensions": extensions(device),
    })
}

fn driver(device: &Abilities) -> String {
    let name = device.driver().driver_name_as_c_str().unwrap_or_default();
    let info = device.driver().driver_info_as_c_str().unwrap_or_default();
    format!("{} {}", name.to_string_lossy(), info.to_string_lossy())
}

fn version(packed: u32) -> String {
    let major = vk::api_version_major(packed);
    let minor = vk::api_version_minor(packed);
    let patch = vk::api_version_patch(packed);
    format!("{major}.{minor}.{patch}")
}

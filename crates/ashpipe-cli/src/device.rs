//! Choosing a device, and `ashpipe devices`.

use ashpipe::{Device, DeviceBuilder, vk};

use crate::failure::Result;
use crate::output::{self, Table};

#[derive(clap::Args)]
pub(crate) struct DeviceArgs {
    /// Use the device with this text in its name, or with this number in `ashpipe devices`
    #[arg(long, value_name = "NAME")]
    device: Option<String>,
}

impl DeviceArgs {
    pub(crate) fn builder(&self) -> DeviceBuilder {
        match &self.device {
            Some(choice) => Device::builder().choose(choice),
            None => Device::builder(),
        }
    }
}

pub(crate) fn list() -> Result {
    let mut rows = Vec::new();
    for (number, device) in Device::builder().list()?.iter().enumerate() {
        let properties = device.properties();
        let driver_name = device.driver().driver_name_as_c_str().unwrap_or_default();
        let driver_info = device.driver().driver_info_as_c_str().unwrap_or_default();
        rows.push([
            number.to_string(),
            device.name().into(),
            format!("{:?}", properties.device_type),
            version(properties.api_version),
            format!("{} {}", driver_name.to_string_lossy(), driver_info.to_string_lossy()),
        ]);
    }
    let table = Table::new(["number", "name", "type", "Vulkan", "driver"], rows);
    output::print(table.to_string().trim_start_matches('\n'))
}

fn version(packed: u32) -> String {
    let major = vk::api_version_major(packed);
    let minor = vk::api_version_minor(packed);
    let patch = vk::api_version_patch(packed);
    format!("{major}.{minor}.{patch}")
}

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
        self.device.iter().fold(Device::builder(), DeviceBuilder::choose)
    }
}

pub(crate) fn list() -> Result {
    let devices = Device::builder().list()?;
    let rows = devices.iter().enumerate().map(|(number, device)| {
        let (properties, driver) = (device.properties(), device.driver());
        let version = [vk::api_version_major, vk::api_version_minor, vk::api_version_patch]
            .map(|part| part(properties.api_version).to_string());
        let driver = [driver.driver_name_as_c_str(), driver.driver_info_as_c_str()]
            .map(|text| text.unwrap_or_default().to_string_lossy());
        [
            number.to_string(),
            device.name().into(),
            format!("{:?}", properties.device_type),
            version.join("."),
            driver.join(" "),
        ]
    });
    output::print(
        Table::new(["number", "name", "type", "Vulkan", "driver"], rows)
            .to_string()
            .trim_start_matches('\n'),
    )
}

//! Choosing a device.

use std::ffi::CString;

use ashpipe::{Device, DeviceBuilder, vk};

use crate::vouch::VouchArgs;

#[derive(clap::Args)]
pub(crate) struct DeviceArgs {
    /// Use the device with this text in its name, or with this number in `ashpipe devices`
    #[arg(long, value_name = "NAME")]
    device: Option<String>,
    /// Turn a device extension on
    #[arg(long = "extension", value_name = "NAME")]
    extensions: Vec<CString>,
    /// Chain a feature struct that is newer than ashpipe, by its sType and a digit for each flag
    #[arg(long = "feature-struct", value_name = "STYPE:FLAGS", value_parser = feature_struct)]
    feature_structs: Vec<FeatureStruct>,
    #[command(flatten)]
    vouch: VouchArgs,
}

#[derive(Clone)]
struct FeatureStruct {
    s_type: vk::StructureType,
    flags: Vec<bool>,
}

fn feature_struct(text: &str) -> Result<FeatureStruct, &'static str> {
    const EXPECTED: &str = "expected a number, a colon and a 0 or 1 for each flag: 1000999000:10";
    let (s_type, digits) = text.split_once(':').ok_or(EXPECTED)?;
    let s_type = vk::StructureType::from_raw(s_type.parse().map_err(|_| EXPECTED)?);
    if digits.is_empty() || digits.contains(|digit| !matches!(digit, '0' | '1')) {
        return Err(EXPECTED);
    }
    Ok(FeatureStruct { s_type, flags: digits.chars().map(|digit| digit == '1').collect() })
}

impl DeviceArgs {
    pub(crate) fn builder(&self) -> DeviceBuilder {
        let mut builder = self.vouch.for_device(Device::builder());
        if let Some(choice) = &self.device {
            builder = builder.choose(choice);
        }
        for name in &self.extensions {
            builder = builder.extension(name);
        }
        for FeatureStruct { s_type, flags } in &self.feature_structs {
            // SAFETY: the user of the command gives their word, as they do for the shaders.
            builder = unsafe { builder.feature_struct(*s_type, flags) };
        }
        builder
    }
}

//! Reading one block of capabilities. Whatever is newer than we are is passed over.

use std::collections::BTreeMap;
use std::ffi::CString;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use super::facts::{Facts, Place};
use super::figure::{read_bool, read_flags};
use super::{ProfileErrorKind, least_limits, names, reported};
use crate::profile::Feature;
use crate::profile::feature_chain::FeatureStruct;

type Members = Map<String, Value>;
type Result<T = ()> = std::result::Result<T, ProfileErrorKind>;

/// The property structs that planning reads, without `VkPhysicalDevice` and a `KHR` or `EXT`.
/// Others have members of the same names, such as `MeshShaderPropertiesNV`.
const PROPERTY_STRUCTS: [&str; 14] = [
    "AccelerationStructureProperties",
    "DescriptorIndexingProperties",
    "DriverProperties",
    "FloatControlsProperties",
    "InlineUniformBlockProperties",
    "Maintenance3Properties",
    "MeshShaderProperties",
    "MultiviewProperties",
    "PortabilitySubsetProperties",
    "Properties",
    "PushDescriptorProperties",
    "RayTracingPipelineProperties",
    "SubgroupProperties",
    "SubgroupSizeControlProperties",
];

/// Features and properties are by struct and then by member, and formats by name and then by struct.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "a block of capabilities")]
pub(super) struct Block {
    /// The values are revisions, which no requirement depends on.
    extensions: BTreeMap<String, IgnoredAny>,
    features: BTreeMap<String, Members>,
    properties: BTreeMap<String, Members>,
    formats: BTreeMap<String, BTreeMap<String, Members>>,
}

impl Block {
    pub(super) fn facts(&self, name: &str) -> Result<Facts> {
        let mut facts = Facts::default();
        for extension in self.extensions.keys() {
            // A name with a NUL in it is that of no extension.
            if let Ok(extension) = CString::new(extension.as_str()) {
                facts.extensions.insert(extension);
            }
        }
        for (owner, members) in &self.features {
            read_features(&mut facts, owner, members, &["capabilities", name, "features", owner])?;
        }
        for (owner, members) in &self.properties {
            reported::read(&mut facts.reported, owner, members);
            if is_read(owner) {
                read_properties(&mut facts, members, &["capabilities", name, "properties", owner])?;
            }
        }
        for (format, structs) in &self.formats {
            let Some(known) = names::format(format) else { continue };
            for (owner, members) in structs {
                if owner.starts_with("VkFormatProperties") {
                    let place = ["capabilities", name, "formats", format, owner];
                    read_format(&mut facts, known, members, &place)?;
                }
            }
        }
        Ok(facts)
    }
}

fn is_read(owner: &str) -> bool {
    let Some(name) = owner.strip_prefix("VkPhysicalDevice") else { return false };
    let name = name.trim_end_matches("KHR").trim_end_matches("EXT").trim_end_matches('2');
    // Each version has a struct that gathers those which it took in.
    name.starts_with("Vulkan1") || PROPERTY_STRUCTS.contains(&name)
}

fn within<'a>(place: &[&'a str], key: &'a str) -> Vec<&'a str> {
    [place, &[key]].concat()
}

fn read_features(facts: &mut Facts, owner: &str, members: &Members, place: &[&str]) -> Result {
    let vendor = names::vendor_of_features(owner);
    for (member, value) in members {
        // `VkPhysicalDeviceFeatures2` holds the struct of Vulkan 1.0 whole.
        if let ("features", Value::Object(inner)) = (member.as_str(), value) {
            read_features(facts, owner, inner, &within(place, member))?;
            continue;
        }
        // Where different features share a name, the less standard one has its vendor's tag.
        let tagged = Feature::named(&format!("{member}{vendor}"));
        let Some(feature) = tagged.or(Feature::named(member)) else { continue };
        let is_on = read_bool(value)
            .map_err(|cause| ProfileErrorKind::at(&within(place, member), cause))?;
        facts.add_feature(feature, is_on);
        if is_on {
            add_extension_of(facts, feature, vendor);
        }
    }
    Ok(())
}

/// People who state a feature in an extension's struct often leave the extension out. Another
/// vendor's extension with a feature of the same name does not follow from it.
fn add_extension_of(facts: &mut Facts, feature: Feature, vendor: &str) {
    let prefix = format!("VK_{vendor}_");
    for row in FeatureStruct::holding(feature) {
        for &extension in row.extensions {
            if extension.to_bytes().starts_with(prefix.as_bytes()) {
                facts.providers.insert(feature, extension);
                return;
            }
        }
    }
}

fn read_properties(facts: &mut Facts, members: &Members, place: &[&str]) -> Result {
    for (member, value) in members {
        match (member.as_str(), value) {
            // Reports have this for what their tool could not name.
            (_, Value::Null) => {}
            ("properties" | "limits", Value::Object(inner)) => {
                read_properties(facts, inner, &within(place, member))?;
            }
            ("properties" | "limits", _) => {
                return Err(ProfileErrorKind::at(&within(place, member), "expected an object"));
            }
            ("vendorID", _) => facts.is_of_one_device = true,
            ("driverInfo", Value::String(info)) => facts.driver_info = CString::new(&**info).ok(),
            _ => {
                let Some(field) = least_limits::field_named(member) else { continue };
                let figure = field.least.read_like(value);
                let figure =
                    figure.map_err(|cause| ProfileErrorKind::at(&within(place, member), cause))?;
                facts.add_figure(field.name, figure);
            }
        }
    }
    Ok(())
}

fn read_format(
    facts: &mut Facts,
    format: ash::vk::Format,
    members: &Members,
    place: &[&str],
) -> Result {
    for (member, value) in members {
        let usage = match (member.as_str(), value) {
            // `VkFormatProperties2` holds the struct of Vulkan 1.0 whole.
            ("formatProperties", Value::Object(inner)) => {
                read_format(facts, format, inner, &within(place, member))?;
                continue;
            }
            ("optimalTilingFeatures", _) => Place::Image,
            ("bufferFeatures", _) => Place::Buffer,
            _ => continue,
        };
        let features = read_flags(value, names::format_feature)
            .map_err(|cause| ProfileErrorKind::at(&within(place, member), cause))?;
        facts.add_format(format, usage, features);
    }
    Ok(())
}

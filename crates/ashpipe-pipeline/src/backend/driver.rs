//! The device that a context builds on.

use std::ffi::CString;
use std::sync::OnceLock;

use ash::{ext, khr, vk};
use ashpipe_layout::{Limits, SharedDevice};
use parking_lot::RwLock;

use crate::error::Result;
use crate::{Abilities, BuildError, BuildErrorKind, Requirements};

pub(crate) struct Driver {
    pub(crate) instance: ash::Instance,
    pub(crate) physical_device: vk::PhysicalDevice,
    pub(crate) abilities: Abilities,
    pub(crate) rays: khr::ray_tracing_pipeline::Device,
    pub(crate) debug_utils: Option<ext::debug_utils::Device>,
    /// Those of the core formats, by number, as they are asked for.
    pub(crate) formats: Box<[OnceLock<vk::FormatProperties>]>,
    pub(crate) gives_feedback: bool,
    /// Each creation holds this for reading, so the cache can be replaced safely.
    pub(crate) cache: RwLock<DriverCache>,
    pub(crate) device: SharedDevice,
}

/// A `VkPipelineCache`, or none. If it comes with its device, it is ours to destroy.
#[derive(Default)]
pub(crate) struct DriverCache {
    pub(crate) raw: vk::PipelineCache,
    pub(crate) owner: Option<SharedDevice>,
}

impl Drop for DriverCache {
    fn drop(&mut self) {
        if let Some(device) = &self.owner {
            // SAFETY: the cache is ours, and nothing borrows it.
            unsafe { device.raw().destroy_pipeline_cache(self.raw, None) };
        }
    }
}

impl Driver {
    pub(crate) fn limits(&self) -> &Limits {
        self.device.limits()
    }

    pub(crate) fn check(&self, requirements: &Requirements) -> Result<()> {
        let requirements = self.abilities.lacks(requirements);
        if requirements.is_empty() {
            return Ok(());
        }
        let lacking = requirements.iter().map(ToString::to_string).collect();
        Err(BuildErrorKind::Unsupported {
            device: self.abilities.name().into(),
            lacking,
            requirements,
        }
        .into())
    }

    /// The error for things that the device lacks and that cannot be enabled.
    pub(crate) fn lacking(&self, lacking: Vec<String>) -> BuildError {
        BuildErrorKind::Unsupported {
            device: self.abilities.name().into(),
            lacking,
            requirements: Vec::new(),
        }
        .into()
    }

    pub(crate) fn format_properties(&self, format: vk::Format) -> vk::FormatProperties {
        // SAFETY: the physical device belongs to the instance, which outlives the context.
        let ask = || unsafe {
            self.instance.get_physical_device_format_properties(self.physical_device, format)
        };
        self.formats.get(format.as_raw() as usize).map_or_else(ask, |known| *known.get_or_init(ask))
    }

    pub(crate) fn names_objects(&self) -> bool {
        self.debug_utils.is_some()
    }

    /// Names an object that this crate has just made, and not yet shared.
    pub(crate) fn name(&self, object: impl vk::Handle, name: Option<&str>) {
        let (Some(debug_utils), Some(name)) = (&self.debug_utils, name) else { return };
        let name = CString::new(name.replace('\0', " ")).unwrap_or_default();
        let info =
            vk::DebugUtilsObjectNameInfoEXT::default().object_handle(object).object_name(&name);
        // SAFETY: the extension is enabled, and no other thread has the object. A name that the
        // driver has no memory for is no loss.
        let _ = unsafe { debug_utils.set_debug_utils_object_name(&info) };
    }
}

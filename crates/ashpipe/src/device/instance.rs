//! Creating an instance.

use std::ffi::{CStr, CString};

use ash::{ext, khr, vk};

use crate::error::failed;
use crate::{Error, Messages, Result};

pub(super) const API_VERSION: u32 = vk::API_VERSION_1_3;

const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

const VALIDATION_OPTIONS: [&CStr; 2] = [ext::layer_settings::NAME, ext::validation_features::NAME];

/// Without the second, newer layers see no hazard in what shaders read and write.
const VALIDATION_SETTINGS: [&CStr; 2] = [c"validate_sync", c"syncval_shader_accesses_heuristic"];

/// Without the first, the loader hides MoltenVK.
const WANTED: [&CStr; 2] = [khr::portability_enumeration::NAME, ext::debug_utils::NAME];

/// With all that are offered, one device can draw to any window.
const SURFACES: [&CStr; 7] = [
    khr::surface::NAME,
    khr::xlib_surface::NAME,
    khr::xcb_surface::NAME,
    khr::wayland_surface::NAME,
    khr::win32_surface::NAME,
    khr::android_surface::NAME,
    ext::metal_surface::NAME,
];

pub(crate) struct Instance {
    pub(crate) raw: ash::Instance,
    pub(crate) messages: Messages,
    extensions: Vec<CString>,
    messenger: Option<(ext::debug_utils::Instance, vk::DebugUtilsMessengerEXT)>,
    /// Keeps the loader open.
    pub(crate) entry: ash::Entry,
}

impl Instance {
    pub(super) fn new(entry: ash::Entry, validates: bool, required: &[CString]) -> Result<Self> {
        let offered = |layer| {
            // SAFETY: any name may be asked about.
            let offered = unsafe { entry.enumerate_instance_extension_properties(layer) }?;
            Ok(offered
                .iter()
                .filter_map(|own| own.extension_name_as_c_str().ok().map(CStr::to_owned))
                .collect::<Vec<_>>())
        };
        let mut extensions =
            offered(None).map_err(failed("vkEnumerateInstanceExtensionProperties"))?;
        if validates {
            extensions.extend(
                offered(Some(VALIDATION_LAYER))
                    .map_err(|_: vk::Result| Error::NoValidationLayer)?,
            );
        }
        if let Some(missing) = required.iter().find(|name| !extensions.contains(name)) {
            return Err(Error::Unsupported(format!(
                "Vulkan has no instance extension {missing:?} here"
            )));
        }
        extensions.retain(|name| {
            required.contains(name)
                || WANTED.contains(&name.as_c_str())
                || (cfg!(feature = "window") && SURFACES.contains(&name.as_c_str()))
                || (validates && VALIDATION_OPTIONS.contains(&name.as_c_str()))
        });
        extensions.sort();
        extensions.dedup();
        let has = |name: &CStr| extensions.iter().any(|own| **own == *name);

        let messages = Messages::default();
        let application =
            vk::ApplicationInfo::default().engine_name(c"ashpipe").api_version(API_VERSION);
        let (names, layers): (Vec<_>, _) =
            (extensions.iter().map(|name| name.as_ptr()).collect(), [VALIDATION_LAYER.as_ptr()]);
        let mut checks = vk::ValidationFeaturesEXT::default().enabled_validation_features(&[
            vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION,
        ]);
        let on = vk::TRUE;
        let settings = VALIDATION_SETTINGS.map(|name| vk::LayerSettingEXT {
            value_count: 1,
            p_values: (&raw const on).cast(),
            ..vk::LayerSettingEXT::default()
                .layer_name(VALIDATION_LAYER)
                .setting_name(name)
                .ty(vk::LayerSettingTypeEXT::BOOL32)
        });
        let mut settings = vk::LayerSettingsCreateInfoEXT::default().settings(&settings);
        let mut info = vk::InstanceCreateInfo::default()
            .application_info(&application)
            .enabled_extension_names(&names);
        if has(khr::portability_enumeration::NAME) {
            info.flags |= vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR;
        }
        if validates {
            info = match has(ext::layer_settings::NAME) {
                true => info.push_next(&mut settings),
                false => info.push_next(&mut checks),
            }
            .enabled_layer_names(&layers);
        }
        // SAFETY: the layer and the extensions are offered, and `info` borrows what it points to.
        let raw = unsafe { entry.create_instance(&info, None) }.map_err(|result| match result {
            vk::Result::ERROR_INCOMPATIBLE_DRIVER => Error::NoDriver,
            vk::Result::ERROR_LAYER_NOT_PRESENT => Error::NoValidationLayer,
            _ => failed("vkCreateInstance")(result),
        })?;

        let mut instance = Self { raw, messages, extensions, messenger: None, entry };
        if validates && instance.has(ext::debug_utils::NAME) {
            let functions = ext::debug_utils::Instance::new(&instance.entry, &instance.raw);
            // SAFETY: the extension is enabled, and `drop` destroys the messenger before `messages`.
            let messenger = unsafe {
                functions.create_debug_utils_messenger(&instance.messages.messenger_info(), None)
            };
            instance.messenger =
                Some((functions, messenger.map_err(failed("vkCreateDebugUtilsMessengerEXT"))?));
        }
        Ok(instance)
    }

    pub(crate) fn has(&self, extension: &CStr) -> bool {
        self.extensions.iter().any(|own| **own == *extension)
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: the device, and so all that was made on it, holds this instance until it is gone.
        unsafe {
            if let Some((functions, messenger)) = &self.messenger {
                functions.destroy_debug_utils_messenger(*messenger, None);
            }
            self.raw.destroy_instance(None);
        }
    }
}

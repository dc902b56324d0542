//! Creating an instance.

use std::any::Any;
use std::ffi::{CStr, CString};

use ash::prelude::VkResult;
use ash::{ext, khr, vk};

use super::layer::{LayerOptions, VALIDATION_LAYER};
use crate::error::{failed, unsupported};
use crate::{Error, Messages, Result};

/// The newest Vulkan that is used where a device offers it. ash has no name for it.
const NEWEST_VERSION: u32 = vk::make_api_version(0, 1, 4, 0);

/// The two ways to configure the layer. Older layers have only `validation_features`.
const VALIDATION_OPTIONS: [&CStr; 2] = [ext::layer_settings::NAME, ext::validation_features::NAME];

/// These are turned on wherever they are offered. Without portability, the loader hides MoltenVK.
const WANTED: [&CStr; 2] = [khr::portability_enumeration::NAME, ext::debug_utils::NAME];

/// Each of these that is offered is turned on, so that one device can draw to any window, in any
/// of its colour spaces.
const SURFACES: [&CStr; 8] = [
    khr::surface::NAME,
    ext::swapchain_colorspace::NAME,
    khr::xlib_surface::NAME,
    khr::xcb_surface::NAME,
    khr::wayland_surface::NAME,
    khr::win32_surface::NAME,
    khr::android_surface::NAME,
    ext::metal_surface::NAME,
];

pub(crate) struct Instance {
    pub(crate) raw: ash::Instance,
    /// The newest version that its devices may use.
    pub(super) api_version: u32,
    pub(crate) messages: Messages,
    extensions: Vec<CString>,
    messenger: Option<Messenger>,
    /// Keeps the loader open.
    pub(crate) entry: ash::Entry,
    /// What keeps an adopted instance and its device alive.
    owner: Option<Box<dyn Any + Send + Sync>>,
}

struct Messenger {
    functions: ext::debug_utils::Instance,
    raw: vk::DebugUtilsMessengerEXT,
}

impl Instance {
    pub(super) fn new(
        entry: ash::Entry,
        layer: &LayerOptions,
        required: &[CString],
    ) -> Result<Self> {
        let validates = layer.is_on();
        let extensions = choose_extensions(&entry, validates, required)?;
        let api_version = choose_version(&entry, validates)?;
        let messages = Messages::new(layer.listener.clone(), layer.prints);
        let raw = create_instance(&entry, api_version, layer, &messages, &extensions)?;
        // From here on, a failure destroys the instance by dropping this.
        let mut instance =
            Self { raw, api_version, messages, extensions, messenger: None, entry, owner: None };
        if validates && instance.has(ext::debug_utils::NAME) {
            let functions = ext::debug_utils::Instance::new(&instance.entry, &instance.raw);
            let info = instance.messages.messenger_info();
            // SAFETY: the extension is enabled, and `drop` destroys the messenger before `messages`.
            let raw = unsafe { functions.create_debug_utils_messenger(&info, None) }
                .map_err(failed("vkCreateDebugUtilsMessengerEXT"))?;
            instance.messenger = Some(Messenger { functions, raw });
        }
        Ok(instance)
    }

    /// One that other code has created, with at least these `extensions`.
    pub(super) fn adopted(
        entry: &ash::Entry,
        raw: &ash::Instance,
        api_version: u32,
        extensions: Vec<CString>,
        owner: Box<dyn Any + Send + Sync>,
    ) -> Self {
        Self {
            raw: raw.clone(),
            api_version,
            messages: Messages::default(),
            extensions,
            messenger: None,
            entry: entry.clone(),
            owner: Some(owner),
        }
    }

    pub(super) fn is_adopted(&self) -> bool {
        self.owner.is_some()
    }

    pub(crate) fn has(&self, extension: &CStr) -> bool {
        self.extensions.iter().any(|own| **own == *extension)
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        if self.is_adopted() {
            return;
        }
        // SAFETY: the device, and so all that was made on it, holds this instance until it is gone.
        unsafe {
            if let Some(Messenger { functions, raw }) = &self.messenger {
                functions.destroy_debug_utils_messenger(*raw, None);
            }
            self.raw.destroy_instance(None);
        }
    }
}

/// The extensions of `layer`, or with `None` those of the loader and the drivers.
fn offered_extensions(entry: &ash::Entry, layer: Option<&CStr>) -> VkResult<Vec<CString>> {
    // SAFETY: any name may be asked about.
    let offered = unsafe { entry.enumerate_instance_extension_properties(layer) }?;
    let mut names = Vec::new();
    for properties in &offered {
        if let Ok(name) = properties.extension_name_as_c_str() {
            names.push(name.to_owned());
        }
    }
    Ok(names)
}

/// The `required` extensions, and those of the offered ones that ashpipe has a use for.
fn choose_extensions(
    entry: &ash::Entry,
    validates: bool,
    required: &[CString],
) -> Result<Vec<CString>> {
    let mut extensions = offered_extensions(entry, None)
        .map_err(failed("vkEnumerateInstanceExtensionProperties"))?;
    if validates {
        let Ok(of_layer) = offered_extensions(entry, Some(VALIDATION_LAYER)) else {
            return Err(Error::NoValidationLayer);
        };
        extensions.extend(of_layer);
    }
    if let Some(missing) = required.iter().find(|name| !extensions.contains(name)) {
        return Err(unsupported!(
            MissingFeature,
            "Vulkan has no instance extension {missing:?} here"
        ));
    }
    extensions.retain(|name| {
        required.contains(name)
            || WANTED.contains(&name.as_c_str())
            || (cfg!(feature = "window") && SURFACES.contains(&name.as_c_str()))
            || (validates && VALIDATION_OPTIONS.contains(&name.as_c_str()))
    });
    // The loader and the layer can both offer an extension.
    extensions.sort();
    extensions.dedup();
    Ok(extensions)
}

/// A validation layer cannot check a version that is newer than itself.
fn choose_version(entry: &ash::Entry, validates: bool) -> Result<u32> {
    if !validates {
        return Ok(NEWEST_VERSION);
    }
    // SAFETY: the call has no preconditions.
    let layers = unsafe { entry.enumerate_instance_layer_properties() }
        .map_err(failed("vkEnumerateInstanceLayerProperties"))?;
    for layer in layers {
        if layer.layer_name_as_c_str() == Ok(VALIDATION_LAYER)
            && layer.spec_version < NEWEST_VERSION
        {
            return Ok(vk::API_VERSION_1_3);
        }
    }
    Ok(NEWEST_VERSION)
}

/// `extensions` are those from [`choose_extensions`]. `messages` must outlive the instance.
fn create_instance(
    entry: &ash::Entry,
    api_version: u32,
    layer: &LayerOptions,
    messages: &Messages,
    extensions: &[CString],
) -> Result<ash::Instance> {
    let has = |name: &CStr| extensions.iter().any(|own| **own == *name);
    let application =
        vk::ApplicationInfo::default().engine_name(c"ashpipe").api_version(api_version);
    let names: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
    let layers = [VALIDATION_LAYER.as_ptr()];

    let checks = layer.checks();
    let mut checks = vk::ValidationFeaturesEXT::default().enabled_validation_features(&checks);
    let settings = layer.settings();
    let mut settings = vk::LayerSettingsCreateInfoEXT::default().settings(&settings);

    let mut messenger = messages.messenger_info();

    let mut info = vk::InstanceCreateInfo::default()
        .application_info(&application)
        .enabled_extension_names(&names);
    if has(khr::portability_enumeration::NAME) {
        info.flags |= vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR;
    }
    if layer.is_on() {
        info = info.enabled_layer_names(&layers);
        if has(ext::layer_settings::NAME) {
            info = info.push_next(&mut settings);
        } else {
            info = info.push_next(&mut checks);
        }
    }
    // With nobody to tell as it starts, a layer that prints announces itself on standard output.
    if layer.prints && has(ext::debug_utils::NAME) {
        info = info.push_next(&mut messenger);
    }
    // SAFETY: the layer and the extensions are offered, and `info` borrows what it points to.
    match unsafe { entry.create_instance(&info, None) } {
        Ok(raw) => Ok(raw),
        Err(vk::Result::ERROR_INCOMPATIBLE_DRIVER) => Err(Error::NoDriver),
        Err(vk::Result::ERROR_LAYER_NOT_PRESENT) => Err(Error::NoValidationLayer),
        Err(result) => Err(failed("vkCreateInstance")(result)),
    }
}

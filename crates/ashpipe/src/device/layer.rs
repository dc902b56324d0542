//! What is asked of the validation layer.

use std::ffi::CStr;

use ash::vk::{self, ValidationFeatureEnableEXT as Check};

use super::messages::Listener;

pub(super) const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

/// The layer's own default holds only a few dozen texts.
static PRINTF_BUFFER_BYTES: u32 = 1 << 20;
static ON: vk::Bool32 = vk::TRUE;

#[derive(Clone, Debug, Default)]
pub(super) struct LayerOptions {
    pub(super) validates: bool,
    pub(super) prints: bool,
    pub(super) listener: Option<Listener>,
}

impl LayerOptions {
    pub(super) fn is_on(&self) -> bool {
        self.validates || self.prints
    }

    /// For a layer that has `VK_EXT_layer_settings`.
    pub(super) fn settings(&self) -> Vec<vk::LayerSettingEXT<'static>> {
        let switch = |name| setting(name, vk::LayerSettingTypeEXT::BOOL32, &ON);
        let mut settings = Vec::new();
        if self.validates {
            settings.push(switch(c"validate_sync"));
            // Without this, newer layers see no hazard in what shaders read and write.
            settings.push(switch(c"syncval_shader_accesses_heuristic"));
        }
        if self.prints {
            settings.push(switch(c"printf_enable"));
            let ty = vk::LayerSettingTypeEXT::UINT32;
            settings.push(setting(c"printf_buffer_size", ty, &PRINTF_BUFFER_BYTES));
        }
        settings
    }

    /// For an older layer, which has only `VK_EXT_validation_features`.
    pub(super) fn checks(&self) -> Vec<Check> {
        let mut checks = Vec::new();
        if self.validates {
            checks.push(Check::SYNCHRONIZATION_VALIDATION);
        }
        if self.prints {
            checks.push(Check::DEBUG_PRINTF);
        }
        checks
    }
}

fn setting(
    name: &'static CStr,
    ty: vk::LayerSettingTypeEXT,
    value: &'static u32,
) -> vk::LayerSettingEXT<'static> {
    // ash's own setter counts the values in bytes.
    vk::LayerSettingEXT {
        value_count: 1,
        p_values: std::ptr::from_ref(value).cast(),
        ..vk::LayerSettingEXT::default().layer_name(VALIDATION_LAYER).setting_name(name).ty(ty)
    }
}

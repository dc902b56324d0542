//! What the validation layer says.

use std::ffi::{CStr, c_void};
use std::fmt;
use std::io::Write;
use std::sync::Arc;

use ash::vk::{
    self, DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Kind,
};
use parking_lot::Mutex;

/// Bounds the memory of a program that never collects. Later messages still go to the log.
const MAX_KEPT: usize = 10_000;

/// A warning or error from the validation layer. Displays as its text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Message {
    /// Whether a rule was broken, as opposed to a warning.
    pub is_error: bool,
    /// The rule's name, such as a VUID.
    pub id: String,
    /// The whole message.
    pub text: String,
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// Collects a device's validation messages, which also go to [`log`]. It can outlive the device, to
/// hear of objects that were never destroyed.
#[derive(Clone, Debug, Default)]
pub struct Messages(Arc<Mutex<Vec<Message>>>);

impl Messages {
    /// The messages since the last call, up to 10,000.
    pub fn take(&self) -> Vec<Message> {
        std::mem::take(&mut self.0.lock())
    }

    /// A messenger made from this must be destroyed while a clone of `self` exists.
    pub(super) fn messenger_info(&self) -> vk::DebugUtilsMessengerCreateInfoEXT<'static> {
        vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::WARNING | Severity::ERROR)
            .message_type(Kind::GENERAL | Kind::VALIDATION | Kind::PERFORMANCE)
            .pfn_user_callback(Some(receive))
            .user_data(Arc::as_ptr(&self.0).cast_mut().cast())
    }
}

/// Whether the environment asks for validation.
pub(super) fn is_asked_for() -> bool {
    std::env::var_os("ASHPIPE_VALIDATION").is_some_and(|value| value == "1")
}

unsafe extern "system" fn receive(
    severity: Severity,
    kind: Kind,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    kept: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: Vulkan passes valid data.
    let data = unsafe { &*data };
    // SAFETY: as above.
    let id = to_string(unsafe { data.message_id_name_as_c_str() });
    // SAFETY: as above.
    let text = to_string(unsafe { data.message_as_c_str() });
    // SAFETY: this is the pointer from `messenger_info`, which is still alive.
    let kept = unsafe { &*kept.cast::<Mutex<Vec<Message>>>() };

    let is_error = severity.contains(Severity::ERROR);
    let level = if is_error { log::Level::Error } else { log::Level::Warn };
    log::log!(target: "vulkan", level, "{text}");
    // Whoever set the variable wants to hear, even from a program with no logger.
    if log::max_level() == log::LevelFilter::Off && is_asked_for() {
        let _ = writeln!(std::io::stderr(), "{text}");
    }
    // General messages are the loader's, about drivers that it could not use.
    let mut kept = kept.lock();
    if kind != Kind::GENERAL && kept.len() < MAX_KEPT {
        kept.push(Message { is_error, id, text });
    }
    // `TRUE` would have the layer abort the call that the message is about.
    vk::FALSE
}

fn to_string(text: Option<&CStr>) -> String {
    text.unwrap_or_default().to_string_lossy().into_owned()
}

//! What the validation layer says, and what shaders print through it.

use std::ffi::{CStr, c_void};
use std::fmt;
use std::io::Write;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use ash::vk::{
    self, DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Kind,
};
use ashpipe_reflect::text::PrintableLines;
use parking_lot::Mutex;

/// Bounds the memory of a program that never collects. Later messages still go to the log.
const MAX_KEPT: usize = 10_000;

/// How the id of a shader's output ends. The start differs between versions of the layer.
const PRINTF_ID: &str = "DEBUG-PRINTF";

/// The layer warns of each limit and setting that it changes in order to print.
const ADJUSTMENT_IDS: [&str; 2] = ["WARNING-Setting-Limit-Adjusted", "VALIDATION-SETTINGS"];

/// A warning or error from the validation layer. Displays as its text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Message {
    /// Whether a rule was broken, as opposed to a warning.
    pub is_error: bool,
    /// The rule's name, such as a VUID.
    pub id: String,
    /// The whole message. It may quote names from a shader, which are not escaped.
    pub text: String,
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// Collects a device's validation messages, which also go to [`log`] under the target `vulkan`. It
/// can outlive the device, to hear of objects that were never destroyed.
///
/// # Examples
///
/// ```no_run
/// let device = ashpipe::Device::builder().validation(true).build()?;
/// let messages = device.messages();
/// // ... use the device ...
/// drop(device);
/// assert_eq!(messages.take(), []);
/// # Ok::<(), ashpipe::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Messages(Arc<Inbox>);

#[derive(Debug, Default)]
struct Inbox {
    messages: Mutex<Vec<Message>>,
    printed: Mutex<Vec<String>>,
    listener: Option<Listener>,
    prints: bool,
}

type Listen = dyn Fn(&Message) + Send + Sync;

/// The caller's function for each message. A panic in it aborts, so none is seen half done.
#[derive(Clone)]
pub(super) struct Listener(Arc<AssertUnwindSafe<Box<Listen>>>);

impl Listener {
    pub(super) fn new(listen: impl Fn(&Message) + Send + Sync + 'static) -> Self {
        Self(Arc::new(AssertUnwindSafe(Box::new(listen))))
    }
}

impl fmt::Debug for Listener {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Listener")
    }
}

impl Messages {
    pub(super) fn new(listener: Option<Listener>, prints: bool) -> Self {
        Self(Arc::new(Inbox { listener, prints, ..Inbox::default() }))
    }

    /// Returns the warnings and errors since the last call, up to 10,000.
    pub fn take(&self) -> Vec<Message> {
        std::mem::take(&mut self.0.messages.lock())
    }

    /// Returns what shaders have [printed](crate::DeviceBuilder::shader_printf) since the last call,
    /// up to 10,000 texts. They are not escaped.
    pub fn take_printed(&self) -> Vec<String> {
        std::mem::take(&mut self.0.printed.lock())
    }

    /// A messenger made from this must be destroyed while a clone of `self` exists.
    pub(super) fn messenger_info(&self) -> vk::DebugUtilsMessengerCreateInfoEXT<'static> {
        let mut severities = Severity::WARNING | Severity::ERROR;
        if self.0.prints {
            severities |= Severity::INFO;
        }
        vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(severities)
            .message_type(Kind::GENERAL | Kind::VALIDATION | Kind::PERFORMANCE)
            .pfn_user_callback(Some(receive))
            .user_data(Arc::as_ptr(&self.0).cast_mut().cast())
    }
}

impl Inbox {
    fn add(&self, message: Message, kind: Kind) {
        if self.prints && !message.is_error && ADJUSTMENT_IDS.contains(&message.id.as_str()) {
            log::debug!(target: "vulkan", "{message}");
            return;
        }
        let level = if message.is_error { log::Level::Error } else { log::Level::Warn };
        let text = PrintableLines(&message.text);
        log::log!(target: "vulkan", level, "{text}");
        // Whoever set the variable wants to hear, even from a program with no logger.
        if log::max_level() == log::LevelFilter::Off
            && self.listener.is_none()
            && is_validation_asked_for()
        {
            let _ = writeln!(std::io::stderr(), "{text}");
        }
        // General messages are the loader's, about drivers that it could not use.
        if kind == Kind::GENERAL {
            return;
        }
        if let Some(Listener(listen)) = &self.listener {
            (listen.0)(&message);
        }
        keep(&self.messages, message);
    }

    fn add_printed(&self, text: &str) {
        let text = shader_words(text);
        let line = PrintableLines(text);
        // Loggers hide this level by default, and whoever turned printing on wants to see it.
        if log::log_enabled!(target: "shader", log::Level::Info) {
            log::info!(target: "shader", "{line}");
        } else {
            let _ = writeln!(std::io::stderr(), "{line}");
        }
        keep(&self.printed, text.to_owned());
    }
}

fn keep<T>(kept: &Mutex<Vec<T>>, item: T) {
    let mut kept = kept.lock();
    if kept.len() < MAX_KEPT {
        kept.push(item);
    }
}

/// What a shader printed, without what the layer puts before it.
fn shader_words(message: &str) -> &str {
    let mut text = message;
    // Older layers start every message with its id and its objects.
    if text.starts_with("Validation Information:")
        && let Some((_, after_objects)) = text.split_once("| MessageID = ")
        && let Some((_, rest)) = after_objects.split_once(" | ")
    {
        text = rest;
    }
    // Newer ones name the submission in a line of its own.
    if let Some((first_line, rest)) = text.split_once('\n')
        && first_line.ends_with("DebugPrintf:")
    {
        text = rest;
    }
    text.trim_end()
}

fn is_set(variable: &str) -> bool {
    let value = std::env::var_os(variable).unwrap_or_default();
    ["1", "true", "on", "yes"].iter().any(|word| value.eq_ignore_ascii_case(word))
}

pub(super) fn is_validation_asked_for() -> bool {
    is_set("ASHPIPE_VALIDATION")
}

pub(super) fn is_printf_asked_for() -> bool {
    is_set("ASHPIPE_PRINTF")
}

unsafe extern "system" fn receive(
    severity: Severity,
    kind: Kind,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    inbox: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: Vulkan passes valid data.
    let data = unsafe { &*data };
    // SAFETY: as above.
    let id = to_string(unsafe { data.message_id_name_as_c_str() });
    // SAFETY: as above.
    let text = to_string(unsafe { data.message_as_c_str() });
    // SAFETY: this is the pointer from `messenger_info`, which is still alive.
    let inbox = unsafe { &*inbox.cast::<Inbox>() };

    if severity != Severity::INFO {
        inbox.add(Message { is_error: severity.contains(Severity::ERROR), id, text }, kind);
    } else if id.ends_with(PRINTF_ID) {
        inbox.add_printed(&text);
    }
    // `TRUE` would have the layer abort the call that the message is about.
    vk::FALSE
}

fn to_string(text: Option<&CStr>) -> String {
    text.unwrap_or_default().to_string_lossy().into_owned()
}

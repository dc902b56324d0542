//! The harness of the tests that need a device.
//!
//! Each test gets a device of its own, with the validation layer and its synchronization checks on.
//! Any message fails it, up to and including the device's destruction. Having no device is a
//! failure; lacking a feature is a skip that says so.

pub mod discrete;
pub mod driver;

use std::ffi::CStr;
use std::process::ExitCode;
use std::sync::LazyLock;

use ashpipe::{Abilities, Device, DeviceBuilder, Enable, Shader};
pub use libtest_mimic::Trial;
pub use testkit::assert_error;
// For tests that take stored files apart.
pub use {ciborium, xxhash_rust};

/// What a test returns.
pub type Result<T = ()> = anyhow::Result<T>;

static ABILITIES: LazyLock<Option<Abilities>> =
    LazyLock::new(|| Some(Device::new().ok()?.context().abilities().clone()));

/// A test on a device. [`test!`] names one after its function.
pub struct Test {
    name: String,
    body: fn(&Device) -> Result,
    device: DeviceBuilder,
    missing: Option<String>,
    tolerated: &'static [&'static str],
}

/// Makes a [`Test`] of a `fn(&Device) -> Result`.
#[macro_export]
macro_rules! test {
    ($body:ident) => {
        $crate::Test::new(concat!(module_path!(), "::", stringify!($body)), $body)
    };
}

impl Test {
    /// A test called `path`, less the name of its crate.
    pub fn new(path: &str, body: fn(&Device) -> Result) -> Self {
        let name = path.split_once("::").map_or(path, |(_, name)| name).to_owned();
        let mut device = Device::builder().validation(true);
        if discrete::is_on() {
            device = discrete::disguised(device);
        }
        Self { name, body, device, missing: None, tolerated: &[] }
    }

    /// Skips the test on a device without this.
    pub fn needs(self, enable: impl Into<Enable>) -> Self {
        let enable = enable.into();
        self.needs_that(enable, |abilities| abilities.offers(enable))
    }

    /// Skips the test on a device of which `holds` is false, as one that lacks `what`.
    pub fn needs_that(mut self, what: impl ToString, holds: impl Fn(&Abilities) -> bool) -> Self {
        if self.missing.is_none() && ABILITIES.as_ref().is_some_and(|device| !holds(device)) {
            self.missing = Some(what.to_string());
        }
        self
    }

    /// Skips the test where instances cannot have this extension.
    pub fn needs_of_instance(self, extension: &CStr) -> Self {
        self.needs_that(extension.to_string_lossy(), |_| {
            // SAFETY: the call takes no handle.
            let offered = unsafe { discrete::SYSTEM.enumerate_instance_extension_properties(None) };
            let offered = offered.expect("the instance's extensions");
            offered.iter().any(|offer| offer.extension_name_as_c_str() == Ok(extension))
        })
    }

    /// Skips the test where this program is not installed.
    pub fn needs_program(mut self, program: &str) -> Self {
        self.missing = self.missing.or_else(|| testkit::missing_program(program));
        self
    }

    /// Turns the validation layer off, to show that ashpipe finds a mistake by itself.
    pub fn unvalidated(self) -> Self {
        self.device(|device| device.validation(false))
    }

    /// Has the device's calls go through [`driver`].
    pub fn intercepted(self) -> Self {
        self.device(driver::intercepted)
    }

    /// Changes how the device is made.
    pub fn device(mut self, change: impl FnOnce(DeviceBuilder) -> DeviceBuilder) -> Self {
        self.device = change(self.device);
        self
    }

    /// Lets warnings pass whose ids hold one of these, where the test is about just what the layer
    /// warns of. Errors never pass.
    pub fn tolerating(self, warnings: &'static [&'static str]) -> Self {
        Self { tolerated: warnings, ..self }
    }
}

impl From<Test> for Trial {
    fn from(Test { name, body, device, missing, tolerated }: Test) -> Self {
        testkit::trial(&name, missing, move || {
            let device = device.build().unwrap_or_else(|error| panic!("{error}"));
            let messages = device.messages();
            let outcome = body(&device);
            drop(device);
            let mut messages = messages.take();
            messages.retain(|message| {
                message.is_error || !tolerated.iter().any(|id| message.id.contains(id))
            });
            let said: Vec<_> =
                messages.iter().map(|message| format!("[{}] {message}", message.id)).collect();
            assert!(said.is_empty(), "the validation layer said:\n{}", said.join("\n"));
            outcome.unwrap_or_else(|error| panic!("{error:?}"));
        })
    }
}

/// The `main` of a test binary with `harness = false`.
///
/// The tests run one at a time. Older validation layers keep their devices in a table with no lock,
/// and crash if one comes or goes while another is used. Some tests also use up what lavapipe can
/// have in a process.
pub fn run(tests: impl IntoIterator<Item = impl Into<Trial>>) -> ExitCode {
    testkit::run(tests.into_iter().map(Into::into).collect(), Some(1))
}

/// The compiled form of `shaders/{name}`.
pub fn shader(name: &str) -> Shader {
    Shader::from_file(testkit::shader_path(name)).unwrap_or_else(|error| panic!("{error}"))
}

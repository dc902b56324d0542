//! Taking the user's word for what is newer than ashpipe.

use ashpipe::{DeviceBuilder, Profile};
use ashpipe_reflect::Capability;

#[derive(clap::Args)]
pub(crate) struct VouchArgs {
    /// Take it that the device has a SPIR-V capability (by number) or extension (SPV_...)
    #[arg(long = "vouch", value_name = "WHAT", value_parser = declaration)]
    declarations: Vec<Declaration>,
}

#[derive(Clone)]
enum Declaration {
    Capability(Capability),
    Extension(String),
}

fn declaration(text: &str) -> Result<Declaration, &'static str> {
    if text.starts_with("SPV_") {
        return Ok(Declaration::Extension(text.to_owned()));
    }
    match text.parse() {
        Ok(number) => Ok(Declaration::Capability(Capability::from_raw(number))),
        Err(_) => Err("expected the number of a capability, or a name that starts with SPV_"),
    }
}

impl VouchArgs {
    pub(crate) fn for_device(&self, mut builder: DeviceBuilder) -> DeviceBuilder {
        for declaration in &self.declarations {
            // SAFETY: the user of the command gives their word, as they do for the shaders.
            builder = unsafe {
                match declaration {
                    Declaration::Capability(capability) => builder.vouch_for(*capability),
                    Declaration::Extension(name) => builder.vouch_for_extension(name),
                }
            };
        }
        builder
    }

    pub(crate) fn for_profile(&self, mut profile: Profile) -> Profile {
        for declaration in &self.declarations {
            profile = match declaration {
                Declaration::Capability(capability) => profile.vouch_for(*capability),
                Declaration::Extension(name) => profile.vouch_for_extension(name),
            };
        }
        profile
    }
}

//! The `--spec` option.

use ashpipe_reflect::{SpecKey, SpecValue, Specialization};

#[derive(Clone, Default, clap::Args)]
pub(crate) struct SpecArgs {
    /// Set a specialization constant, by name or numeric id. The value is read as the constant's
    /// type: true, -3, 0x10, 1.5
    #[arg(long = "spec", value_name = "KEY=VALUE", value_parser = assignment)]
    values: Vec<(SpecKey, SpecValue)>,
}

impl SpecArgs {
    pub(crate) fn specialization(&self) -> Specialization {
        self.values.iter().cloned().collect()
    }
}

fn assignment(text: &str) -> Result<(SpecKey, SpecValue), &'static str> {
    // A name may hold `=`, but no value does.
    let (key, value) = match text.rsplit_once('=') {
        Some((key, value)) if !key.is_empty() => (key, value),
        _ => return Err("expected KEY=VALUE"),
    };
    let key = match key.parse() {
        Ok(id) => SpecKey::Id(id),
        Err(_) => key.to_owned().into(),
    };
    // Only the module knows the constant's type, so the value stays text until then.
    Ok((key, SpecValue::Text(value.into())))
}

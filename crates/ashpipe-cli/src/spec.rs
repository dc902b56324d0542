//! The `--spec` option.

use ashpipe_reflect::{SpecKey, SpecValue, Specialization};

#[derive(clap::Args)]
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
    let (key, value) =
        text.rsplit_once('=').filter(|(key, _)| !key.is_empty()).ok_or("expected KEY=VALUE")?;
    let key = key.parse().map_or_else(|_| key.to_owned().into(), SpecKey::Id);
    Ok((key, SpecValue::Text(value.into())))
}

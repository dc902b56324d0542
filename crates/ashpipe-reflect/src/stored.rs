//! The form that a [`Specialization`] has in a recording.
//!
//! This is a file format, so its names for fields never change. The keys, the values and
//! [`Stage`](crate::Stage) are stored by the names of their variants, which are public and so fixed.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{SpecKey, SpecValue, Specialization};

#[derive(Serialize, Deserialize)]
struct StoredSpecialization {
    values: Vec<(SpecKey, SpecValue)>,
    positional: u8,
}

impl Serialize for Specialization {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { values, positional } = self;
        StoredSpecialization { values: values.to_vec(), positional: *positional }
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Specialization {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let StoredSpecialization { values, positional } = Deserialize::deserialize(deserializer)?;
        Ok(Self { values: values.into(), positional })
    }
}

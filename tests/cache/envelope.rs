//! Takes stored files apart and seals them again, by the documented format and not by ashpipe's code.

use devicekit::Result;
use devicekit::ciborium::{self, Value};
use devicekit::xxhash_rust::xxh3::xxh3_128;

use crate::common::Scratch;

#[derive(Clone)]
pub(crate) struct Envelope {
    pub(crate) magic: [u8; 8],
    pub(crate) version: u32,
    pub(crate) payload: Vec<u8>,
}

impl Envelope {
    pub(crate) fn read(path: impl AsRef<std::path::Path>) -> Result<Self> {
        let bytes = std::fs::read(path)?;
        let magic = bytes[..8].try_into()?;
        let version = bytes[8..12].try_into()?;
        let payload = bytes[20..bytes.len() - 16].to_vec();
        Ok(Self { magic, version: u32::from_le_bytes(version), payload })
    }

    pub(crate) fn write(&self, file: &Scratch) -> Result {
        let length = (self.payload.len() as u64).to_le_bytes();
        let mut bytes =
            [&self.magic[..], &self.version.to_le_bytes(), &length, &self.payload].concat();
        bytes.extend(xxh3_128(&bytes).to_le_bytes());
        Ok(std::fs::write(file, bytes)?)
    }

    /// The contents of a recording.
    pub(crate) fn tree(&self) -> Result<Value> {
        Ok(ciborium::from_reader(&self.payload[..])?)
    }

    pub(crate) fn with_tree(&self, tree: &Value) -> Result<Self> {
        let mut payload = Vec::new();
        ciborium::into_writer(tree, &mut payload)?;
        Ok(Self { payload, ..*self })
    }
}

/// Every value in `tree` that holds no others, with a path such as `/pipelines/0/name`.
pub(crate) fn leaves(tree: &mut Value) -> Vec<(String, &mut Value)> {
    let children: Vec<_> = match tree {
        Value::Array(items) => (0..).map(|index: u32| index.to_string()).zip(items).collect(),
        Value::Map(fields) => {
            let name = |key: &Value| key.as_text().unwrap_or_default().to_owned();
            fields.iter_mut().map(|(key, value)| (name(key), value)).collect()
        }
        leaf => return vec![(String::new(), leaf)],
    };
    let below = children.into_iter().flat_map(|(name, child)| {
        leaves(child).into_iter().map(move |(path, leaf)| (format!("/{name}{path}"), leaf))
    });
    below.collect()
}

//! Files of each format version, which every later version must open. They are never made anew: a
//! new version adds samples of its own.
//!
//! Each recording is the catalog of its version as a current lavapipe builds it, and `cache-v1` is
//! that driver's.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use ashpipe::{Device, FileErrorKind, Recording};
use devicekit::{Result, Test, test};

use crate::catalog;
use crate::common::*;
use crate::envelope::{Envelope, leaves};
use crate::spy::Spy;

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(the_cache_is_whole_even_where_it_is_stale),
        test!(each_recording_loses_no_field),
        test!(the_recording_has_every_variant),
        test!(the_newest_recording_is_the_catalog)
            .needs_that("subgroups of 8", |device| device.subgroup().subgroup_size == 8),
        test!(each_recording_prewarms),
    ]
}

fn sample(name: &str) -> PathBuf {
    testkit::root().join("tests/cache/samples").join(name)
}

/// The newest.
pub(crate) fn recording() -> PathBuf {
    sample("recording-v2")
}

fn recordings() -> [PathBuf; 2] {
    [sample("recording-v1"), recording()]
}

fn the_cache_is_whole_even_where_it_is_stale(device: &Device) -> Result {
    const IDENTITY_BYTES: usize = 28;
    let spy = Spy::on(device);
    let context = spy.context()?;
    let cache = context.open_cache_file(sample("cache-v1"))?;
    let refusal = cache.refusal().map(|refusal| refusal.kind());
    assert!(matches!(refusal, None | Some(FileErrorKind::Stale(_))), "{refusal:?}");

    // With this device's identity in place of its own, its data must reach the driver.
    let mut envelope = Envelope::read(sample("cache-v1"))?;
    let file = Scratch::new()?;
    let own = context.abilities().properties();
    let numbers = [own.vendor_id, own.device_id, own.driver_version].map(u32::to_le_bytes);
    let identity = [numbers.as_flattened(), &own.pipeline_cache_uuid].concat();
    envelope.payload[..IDENTITY_BYTES].copy_from_slice(&identity);
    envelope.write(&file)?;
    context.open_cache_file(&file)?;
    assert!(envelope.payload.len() > IDENTITY_BYTES);
    assert_eq!(spy.driver().initial_data, envelope.payload[IDENTITY_BYTES..]);
    Ok(())
}

/// A renamed field would be passed over when it is read, and so be missing when it is saved again.
fn each_recording_loses_no_field(_: &Device) -> Result {
    let file = Scratch::new()?;
    for sample in recordings() {
        Recording::open(&sample)?.save(&file)?;
        let mut old = Envelope::read(&sample)?.tree()?;
        let mut new = Envelope::read(&file)?.tree()?;
        let new = BTreeMap::from_iter(leaves(&mut new));
        for (path, value) in leaves(&mut old) {
            assert_eq!(new.get(&path), Some(&value), "{path}");
        }
    }
    Ok(())
}

/// Also a field of each struct that a recording can do without, so that the test above sees them all.
fn the_recording_has_every_variant(_: &Device) -> Result {
    let expected = "Vertex TessControl TessEval Geometry Task Mesh Fragment Compute RayGen \
        Intersection AnyHit ClosestHit Miss Callable Name Id Number Location Bool Signed Unsigned \
        Float Text Dynamic Inline Samplers Count Stages Flags \
        are_full hit_groups view_mask is_per_instance offset depth_fail source magnify start ty \
        Word Linked Separate Buffer Heap Fixed PushedIndex PushedAddress PushedData \
        divisor stipple_pattern input_indices";
    let mut tree = Envelope::read(recording())?.tree()?;
    let mut words = BTreeSet::new();
    for (path, value) in leaves(&mut tree) {
        words.extend(path.split('/').chain(value.as_text()).map(str::to_owned));
    }
    let missing = expected.split_whitespace().filter(|&word| !words.contains(word));
    assert_eq!(Vec::from_iter(missing), [""; 0]);
    Ok(())
}

fn each_recording_prewarms(device: &Device) -> Result {
    for sample in recordings() {
        let results = Recording::open(sample)?.prewarm(device, |_| {});
        for error in results.iter().filter_map(|result| result.as_ref().err()) {
            assert!(error.is_device_lacking(), "{error}");
        }
        // The first two store 3 * 1.5 and 7 * 2.
        for (result, value) in results.into_iter().zip([4, 14]) {
            assert_eq!(stored_by(device, &result?)?, value);
        }
    }
    Ok(())
}

/// A pipeline equals only itself, so each option must have been read back as it was meant.
fn the_newest_recording_is_the_catalog(device: &Device) -> Result {
    let catalog = catalog::build_all(device.context())?;
    for pipeline in Recording::open(recording())?.prewarm(device, |_| {}).into_iter().flatten() {
        assert!(catalog.contains(&pipeline), "{pipeline:?}");
    }
    Ok(())
}

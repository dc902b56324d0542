//! Files that are damaged, or whole and yet nonsense.

use std::fs;
use std::io::{Seek, Write};

use ashpipe::{Device, Feature, Recording};
use devicekit::ciborium::Value;
use devicekit::{Result, Test, assert_error, test};
use testkit::heap;

use crate::cache_file::{DATA, assert_refused, saved};
use crate::common::*;
use crate::envelope::{Envelope, leaves};
use crate::samples;
use crate::spy::Spy;

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(any_to_a_cache_file_is_refused).unvalidated(),
        test!(any_to_a_recording_is_refused).unvalidated(),
        test!(what_no_recorder_writes_is_refused),
        test!(a_claimed_length_is_not_allocated),
        test!(extreme_numbers_cause_no_panic_or_huge_allocation)
            .unvalidated()
            .device(|device| device.without(Feature::RAY_TRACING_PIPELINE)),
    ]
}

/// Far above what any test needs, and far below what a count of billions would take.
const MODEST_ALLOCATION: usize = 32 << 20;

/// Gives `file` every truncation, an extension, and each byte changed by each of `flips`.
fn for_each_damage(file: &Scratch, flips: &[u8], check: impl Fn() -> Result) -> Result {
    let whole = fs::read(file)?;
    let truncated = (0..whole.len()).map(|length| whole[..length].to_vec());
    let changes = (0..whole.len()).flat_map(|at| flips.iter().map(move |flip| (at, flip)));
    let changed = changes.map(|(at, flip)| {
        let mut bytes = whole.clone();
        bytes[at] ^= flip;
        bytes
    });
    // Overwriting in place spares the flush that some file systems make after emptying a file.
    let mut handle = fs::File::options().write(true).open(file)?;
    truncated.chain(changed).chain([[&whole[..], &[0]].concat()]).try_for_each(|bytes| {
        handle.rewind()?;
        handle.write_all(&bytes)?;
        handle.set_len(bytes.len() as u64)?;
        check()
    })
}

fn any_to_a_cache_file_is_refused(device: &Device) -> Result {
    let spy = Spy::on(device);
    let context = spy.context()?;
    let file = saved(&spy, &context, DATA)?;
    let flips = Vec::from_iter(1..=u8::MAX);
    for_each_damage(&file, &flips, || assert_refused(&spy, &context, &file, "the file "))
}

fn any_to_a_recording_is_refused(device: &Device) -> Result {
    let recorder = device.context().record();
    let file = Scratch::new()?;
    store(device, 2).name("two").build()?;
    recorder.recording().save(&file)?;
    assert_eq!(Recording::open(&file)?.len(), 1);
    for_each_damage(&file, &[1, 2, 4, 8, 16, 32, 64, 128, 255], || {
        assert_error(Recording::open(&file), &["the file "]);
        Ok(())
    })
}

fn what_no_recorder_writes_is_refused(_: &Device) -> Result {
    let sample = Envelope::read(samples::recording())?;
    let file = Scratch::new()?;
    let cases = [
        ("/modules/0/shader", Value::from(1000), "a shader that is not there"),
        ("/options/flags", 0x800.into(), "create flags"),
        ("/layout/sets/0/flags", 0x20.into(), "create flags"),
        ("/options/hit_groups", u32::MAX.into(), "too many hit groups"),
        ("/options/hit_group", 1000.into(), "out of order"),
        ("/bindings/0/binding", 1000.into(), "bindings out of order"),
        ("/shaders/0", Value::Bytes(vec![0; 40]), "corrupted"),
        ("/view_mask", "all".into(), "corrupted"),
    ];
    for (ending, value, reason) in cases {
        let mut tree = sample.tree()?;
        let mut found = leaves(&mut tree).into_iter().filter(|(path, _)| path.ends_with(ending));
        *found.next().expect(ending).1 = value;
        sample.with_tree(&tree)?.write(&file)?;
        assert_error(Recording::open(&file), &[reason]);
    }
    Ok(())
}

fn a_claimed_length_is_not_allocated(_: &Device) -> Result {
    let sample = Envelope::read(samples::recording())?;
    let file = Scratch::new()?;
    // In CBOR, 9b and 5b start an array and a string of bytes, whose lengths follow in 8 bytes.
    let starts: [&[u8]; 3] =
        [b"\xa1\x67shaders\x9b", b"\xa1\x67shaders\x81\x5b", b"\xa1\x69pipelines\x9b"];
    let endless = starts.map(|start| [start, &(1u64 << 40).to_be_bytes()].concat());
    let bottomless = [&b"\xa1\x67unknown"[..], &[0x81; 100_000]].concat();
    for payload in endless.into_iter().chain([bottomless, Vec::new()]) {
        Envelope { payload, ..sample }.write(&file)?;
        assert_error(Recording::open(&file), &["corrupted"]);
    }
    assert!(heap::largest() < MODEST_ALLOCATION);
    Ok(())
}

/// Like those given to a builder, the numbers of Vulkan's enumerations go to the driver as they are,
/// so here it is asked to compile no pipeline.
fn extreme_numbers_cause_no_panic_or_huge_allocation(device: &Device) -> Result {
    let spy = Spy::on(device);
    let context = spy.context()?;
    spy.driver().failing_compiles = usize::MAX;
    spy.driver().refuses_samplers = true;
    let sample = Envelope::read(samples::recording())?;
    let file = Scratch::new()?;

    let mut tried = 0;
    for mut tree in each_pipeline_alone(sample.tree()?) {
        for index in 0..leaves(&mut tree).len() {
            let (path, number) = leaves(&mut tree).swap_remove(index);
            if !number.is_integer() || path.ends_with("/shader") {
                continue;
            }
            let original = number.clone();
            for extreme in [0, i32::MAX as u32, u32::MAX] {
                *leaves(&mut tree)[index].1 = extreme.into();
                sample.with_tree(&tree)?.write(&file)?;
                let results = Recording::open(&file).map(|own| own.prewarm(&context, |_| {}));
                for pipeline in results.iter().flatten().flatten() {
                    assert!(pipeline.has_shader_objects(), "with {path} = {extreme}");
                }
                assert!(heap::largest() < MODEST_ALLOCATION, "with {path} = {extreme}");
                tried += 1;
            }
            *leaves(&mut tree)[index].1 = original;
        }
    }
    assert!(tried > 1000, "{tried}");
    Ok(())
}

/// Splits a recording into ones of a single pipeline, each with just its own shaders.
fn each_pipeline_alone(tree: Value) -> Vec<Value> {
    let fields = tree.into_map().unwrap().into_iter().map(|(_, list)| list.into_array().unwrap());
    let [shaders, pipelines] = Vec::from_iter(fields).try_into().unwrap();
    let alone = pipelines.into_iter().map(|mut pipeline| {
        let mut own = Vec::new();
        for (_, index) in
            leaves(&mut pipeline).into_iter().filter(|leaf| leaf.0.ends_with("/shader"))
        {
            let old = std::mem::replace(index, (own.len() as u64).into());
            own.push(shaders[old.deserialized::<usize>().unwrap()].clone());
        }
        Value::Map(vec![
            ("shaders".into(), own.into()),
            ("pipelines".into(), vec![pipeline].into()),
        ])
    });
    alone.collect()
}

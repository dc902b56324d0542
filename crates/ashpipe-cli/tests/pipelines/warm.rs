//! `ashpipe warm`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use ashpipe::{Device, PipelineBuilder, spec};
use tempfile::TempDir;

use crate::{ashpipe, exits};

/// A recording of three pipelines.
struct Recorded(TempDir);

impl Recorded {
    fn new() -> Self {
        let device = Device::new().unwrap();
        let words = testkit::shader("saxpy.comp");
        let recorder = device.context().record();
        let recorded = Self(TempDir::new().unwrap());
        for bias in 0..3 {
            let builder = PipelineBuilder::from_spirv(&device, &words);
            builder.specialize(spec! { "BIAS" => bias }).build().unwrap();
        }
        recorder.recording().save(recorded.path("recording")).unwrap();
        recorded
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn warm(&self, options: &[&str]) -> Command {
        let mut command = ashpipe("warm recording");
        command.current_dir(&self.0).args(options);
        command
    }
}

#[test]
fn builds_a_recording_and_keeps_the_cache() {
    let recorded = Recorded::new();
    let warm = || exits(0, &mut recorded.warm(&["--cache", "cache"])).prints(&["built 3 of 3"]);
    warm().complains(&["starting with an empty cache"]);
    assert!(!warm().stderr.contains("empty cache"));

    let whole = fs::read(recorded.path("cache")).unwrap();
    fs::write(recorded.path("cache"), &whole[..whole.len() - 1]).unwrap();
    warm().complains(&["truncated"]);
    assert!(!warm().stderr.contains("empty cache"));
}

#[test]
fn a_file_that_is_no_cache_is_left_alone() {
    let recorded = Recorded::new();
    fs::write(recorded.path("notes.txt"), "something else").unwrap();
    for name in ["notes.txt", "recording"] {
        let before = fs::read(recorded.path(name)).unwrap();
        exits(1, &mut recorded.warm(&["--cache", name])).complains(&[
            name,
            "not an ashpipe pipeline cache",
            "left as it is",
        ]);
        assert_eq!(fs::read(recorded.path(name)).unwrap(), before);
    }
}

#[cfg(unix)]
#[test]
fn a_recording_may_be_piped() {
    use std::io::Write;
    let whole = fs::read(Recorded::new().path("recording")).unwrap();
    let piped = |code, bytes: &[u8]| {
        let (reader, mut writer) = std::io::pipe().unwrap();
        writer.write_all(bytes).unwrap();
        drop(writer);
        exits(code, ashpipe("warm /dev/stdin").stdin(reader))
    };
    piped(0, &whole).prints(&["built 3 of 3"]);
    piped(1, &whole[..100]).complains(&["truncated", "it has 100 bytes"]);
    piped(1, &[&whole[..], b"more"].concat()).complains(&["it goes on past"]);
}

#[test]
fn a_bad_recording_exits_with_1() {
    let recorded = Recorded::new();
    let whole = fs::read(recorded.path("recording")).unwrap();
    fs::write(recorded.path("recording"), &whole[..whole.len() - 1]).unwrap();
    exits(1, &mut recorded.warm(&[])).complains(&["recording: ", "truncated"]);
    exits(1, &mut ashpipe("warm saxpy.comp.spv")).complains(&["not an ashpipe recording"]);
    exits(1, &mut ashpipe("warm missing")).complains(&["missing: "]);
}

/// The sample has mesh and ray-tracing pipelines, which not every device can build.
#[test]
fn exits_with_3_just_if_the_device_lacks_something() {
    let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/cache/samples/recording-v1");
    let results =
        ashpipe::Recording::open(sample).unwrap().prewarm(&Device::new().unwrap(), |_| {});
    let failed: Vec<_> = (0..results.len()).filter(|&index| results[index].is_err()).collect();

    let summary = format!("built {} of {}", results.len() - failed.len(), results.len());
    let code = if failed.is_empty() { 0 } else { 3 };
    let run = exits(code, ashpipe("warm").arg(sample)).prints(&[&summary]);
    assert!(failed.iter().all(|index| run.stderr.contains(&format!("pipeline {index}: "))));
}

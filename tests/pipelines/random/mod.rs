//! Random shaders, constants, state, overrides and withheld features. Whatever builds must leave the
//! validation layer without an error.

mod extensions;
mod options;
mod shaders;

use std::ops::Range;

use ashpipe::{Device, Enable, Enabled, Feature, PipelineBuilder, vk};
use devicekit::{Result, Test, test};
use fastrand::Rng;

use self::shaders::Library;
use crate::support::build_with;

/// Set this to a range of seeds, such as `1000..3000`, to search further than the default. Each
/// round is then printed.
const SEEDS: &str = "ASHPIPE_RANDOM_SEEDS";

/// Making a device takes as long as many builds.
const ROUNDS_PER_DEVICE: u64 = 25;

/// One round in this many is also built on a device that has only what it asks for.
const ROUNDS_PER_BARE_DEVICE: u64 = 5;

pub(crate) fn tests() -> Vec<Test> {
    // The layers that come with older drivers raise false alarms, as they misread constants.
    let vulkan_1_4 = Enable::Version(vk::make_api_version(0, 1, 4, 0));
    vec![test!(whatever_builds_is_valid).needs(vulkan_1_4)]
}

fn seeds() -> Result<Range<u64>> {
    let Ok(text) = std::env::var(SEEDS) else { return Ok(0..1000) };
    let (start, end) = text.split_once("..").ok_or(anyhow::anyhow!("{SEEDS} is no range"))?;
    Ok(start.parse()?..end.parse()?)
}

#[derive(Debug, Default)]
struct Tally {
    built: u64,
    built_bare: u64,
    lacking: u64,
    wrong: u64,
}

fn whatever_builds_is_valid(host: &Device) -> Result {
    let library = Library::load()?;
    let seeds = seeds()?;
    let mut tally = Tally::default();
    let mut device = poorer_device(host, seeds.start / ROUNDS_PER_DEVICE)?;
    for seed in seeds.clone() {
        if seed % ROUNDS_PER_DEVICE == 0 && seed != seeds.start {
            device = poorer_device(host, seed / ROUNDS_PER_DEVICE)?;
        }
        let mut rng = Rng::with_seed(seed);
        let (builder, entries) = library.draw(&mut rng);
        let builder = options::draw(builder, &entries, &mut rng);
        // A driver's crash would leave no other trace.
        if std::env::var_os(SEEDS).is_some() {
            eprintln!("seed {seed}: {builder:?}");
        }

        if is_doubtful(&builder, host) {
            continue;
        }
        match builder.clone().with_context(&device).build() {
            Ok(_) => tally.built += 1,
            Err(error) if error.is_device_lacking() => tally.lacking += 1,
            Err(_) => tally.wrong += 1,
        }
        device.context().wait_for_background();
        assert_silent(&device, seed, &builder);
        if seed % ROUNDS_PER_BARE_DEVICE == 0 {
            tally.built_bare += u64::from(builds_on_bare_device(host, &builder, &mut rng));
            assert_silent(host, seed, &builder);
        }
    }
    println!("{tally:?}");
    // Otherwise the draws would have gone stale, and would prove nothing.
    assert!(tally.built * 5 > seeds.end - seeds.start && tally.built_bare > 0, "{tally:?}");
    Ok(())
}

/// Such a pipeline is built only because the first release built it, and the layer objects to it.
fn is_doubtful(builder: &PipelineBuilder, device: &Device) -> bool {
    let Ok(checked) = builder.check(device.context().profile()) else { return false };
    checked.warnings().iter().any(|warning| warning.kind() == ashpipe::WarningKind::DoubtfulState)
}

/// Warnings are passed over: they are about outputs that nothing reads, and the like.
#[track_caller]
fn assert_silent(device: &Device, seed: u64, builder: &PipelineBuilder) {
    for message in device.messages().take() {
        assert!(!message.is_error, "seed {seed}: [{}] {message}\n{builder:?}", message.id);
    }
}

/// A device with some of the features of `host` withheld.
fn poorer_device(host: &Device, seed: u64) -> Result<Device> {
    let mut rng = Rng::with_seed(seed);
    let odds = rng.choice([4, 10, 1000]).unwrap();
    let mut builder = Device::builder().validation(true);
    for feature in host.context().abilities().enabled().features() {
        // The recorder cannot do without these.
        let is_essential =
            [Feature::DYNAMIC_RENDERING, Feature::SYNCHRONIZATION2].contains(&feature);
        if !is_essential && rng.u32(..odds) == 0 {
            builder = builder.without(feature);
        }
    }
    Ok(builder.build()?)
}

/// Builds on a device of any version that has nothing but the builder's requirements, if `host` has
/// them.
fn builds_on_bare_device(host: &Device, builder: &PipelineBuilder, rng: &mut Rng) -> bool {
    let Ok(requirements) = builder.requirements() else { return false };
    let abilities = host.context().abilities();
    if !abilities.lacks(&requirements).is_empty() {
        return false;
    }
    let newest = vk::api_version_minor(abilities.enabled().api_version());
    let mut enabled = Enabled::new(vk::make_api_version(0, 1, rng.u32(1..=newest), 0));
    enabled.satisfy(&requirements, abilities);
    build_with(host, &enabled, builder).is_ok()
}

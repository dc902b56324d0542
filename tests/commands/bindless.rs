//! Tables whose entries change.
//!
//! The layer does not follow partly bound descriptors, so these tests look at the barriers themselves.

use ashpipe::vk::{self, Format, ImageLayout as Layout, PipelineStageFlags2 as Stages};
use ashpipe::{
    Buffer, Commands, DescriptorTable, Device, Image, ImageDescription, Memory, Overrides,
    Pipeline, SamplerDescription, Target,
};
use devicekit::driver::{self, Failure, Transition};
use devicekit::{Result, Test, assert_error, test};

use crate::support::{Gate, Kit, Streamed, buffer_in, compute_with};

pub(crate) fn tests() -> Vec<Test> {
    let tests = [
        test!(frames_in_flight_keep_their_entries),
        test!(commands_of_one_recording_keep_their_entries),
        test!(a_slot_is_reused_only_when_its_readers_are_done),
        test!(work_does_not_grow_with_the_table),
        test!(an_entry_is_ordered_when_it_is_written),
        test!(a_write_waits_for_reads_that_went_through_the_table),
        test!(each_stage_that_reads_the_table_waits_for_a_write),
        test!(an_entry_can_be_added_after_the_recording_has_written_it),
        test!(a_pass_can_draw_to_an_entry),
        test!(a_failed_submission_leaves_new_entries_to_be_ordered),
        test!(the_host_waits_for_the_readers_of_an_entry),
        test!(shaders_can_write_entries),
        test!(a_list_is_refused_once_its_table_has_changed),
        test!(an_entry_at_a_constant_index_must_suit_its_sampler),
        test!(mistakes_are_refused),
    ];
    let mut tests: Vec<_> = tests.map(|test| Streamed::allow(test).intercepted()).into();
    tests.push(Streamed::allow(test!(one_thread_streams_while_another_draws)));
    tests
}

/// A table whose source 0 is fixed, and all zeros.
struct Scene {
    kit: Kit,
    pipelines: Streamed,
    table: DescriptorTable,
}

impl Scene {
    fn new(device: &Device, slots: u32) -> Result<Self> {
        let kit = Kit::new(device)?;
        let overrides = Overrides::new().table("pictures", slots).table("sources", 8);
        let pipelines = Streamed::new(device, &overrides)?;
        let table = device
            .descriptor_set(&pipelines.layout, 0)
            .bind("sources", kit.buffer(0)?)
            .build_table()?;
        Ok(Self { kit, pipelines, table })
    }

    fn add(&self, image: &Image) -> ashpipe::Result<u32> {
        self.table.add("pictures", (image, &self.kit.sampler))
    }

    fn replace(&self, index: u32, word: u32) -> Result {
        Ok(self.table.replace("pictures", index, (self.kit.image(word)?, &self.kit.sampler))?)
    }

    /// Returns the buffer that gets `pictures[picks[0]] ^ sources[picks[1]]`.
    fn mix(&self, cmd: &mut Commands, picks: [u32; 2]) -> ashpipe::Result<Buffer> {
        let sum = cmd.device().buffer(64)?;
        let call = cmd.compute(&self.pipelines.compute).table(&self.table).bind("sum", &sum);
        call.push_all(&picks).dispatch([1; 3])?;
        Ok(sum)
    }

    fn submit(&self, device: &Device, picks: [u32; 2]) -> Result<Buffer> {
        let mut sum = None;
        device.submit(|cmd| self.mix(cmd, picks).map(|buffer| sum = Some(buffer)))?;
        Ok(sum.expect("it was recorded"))
    }
}

fn firsts(sums: &[Buffer]) -> Result<Vec<u32>> {
    sums.iter().map(|sum| Ok(sum.read()?[0])).collect()
}

/// The transitions that have been recorded since this was last called.
fn transitions() -> Vec<Transition> {
    driver::with(|driver| std::mem::take(&mut driver.transitions))
}

fn layouts_of(image: &Image) -> Vec<Layout> {
    let own = transitions().into_iter().filter(|transition| transition.image == image.raw());
    own.map(|transition| transition.layout).collect()
}

fn frames_in_flight_keep_their_entries(device: &Device) -> Result {
    let scene = Scene::new(device, 16)?;
    let index = scene.add(&scene.kit.image(1)?)?;
    let mut sums = Vec::new();
    for round in 0..3 {
        device.wait_idle()?;
        let _gate = Gate::close(device)?;
        for frame in 1..=3 {
            sums.push(scene.submit(device, [index, 0])?);
            scene.replace(index, 3 * round + frame + 1)?;
            let passing = scene.add(&scene.kit.image(0)?)?;
            scene.table.remove("pictures", passing)?;
        }
    }
    assert_eq!(firsts(&sums)?, [1, 2, 3, 4, 5, 6, 7, 8, 9]);
    Ok(())
}

fn commands_of_one_recording_keep_their_entries(device: &Device) -> Result {
    let scene = Scene::new(device, 16)?;
    let index = scene.add(&scene.kit.image(0)?)?;
    let mut sums = Vec::new();
    device.run(|cmd| {
        for word in 1..=16 {
            sums.push(scene.mix(cmd, [index, 0])?);
            scene.replace(index, word).map_err(ashpipe::Error::other)?;
        }
        assert_error(scene.mix(cmd, [index, 0]), &["more than 16 states"]);
        Ok(())
    })?;
    assert_eq!(firsts(&sums)?, Vec::from_iter(0..16));
    assert_eq!(firsts(&[scene.submit(device, [index, 0])?])?, [16]);
    Ok(())
}

fn a_slot_is_reused_only_when_its_readers_are_done(device: &Device) -> Result {
    let scene = Scene::new(device, 2)?;
    let spare = scene.kit.image(2)?;
    let empty = device.allocated_bytes();
    let first = scene.add(&scene.kit.image(1)?)?;
    device.wait_idle()?;
    let gate = Gate::close(device)?;
    let sum = scene.submit(device, [first, 0])?;
    scene.table.remove("pictures", first)?;
    assert_ne!(scene.add(&spare)?, first);
    drop(gate);
    assert_eq!(firsts(&[sum])?, [1]);
    device.wait_idle()?;
    assert_eq!(device.allocated_bytes(), empty, "the entry goes as soon as it can");
    assert_eq!(scene.add(&spare)?, first);
    assert_error(scene.add(&spare), &["no free slot", "`pictures`"]);

    // A recording that is still open counts as a reader, and one in flight is waited for.
    device.submit(|cmd| {
        scene.mix(cmd, [first, 0])?;
        scene.table.remove("pictures", first)?;
        assert_error(scene.add(&spare), &["no free slot"]);
        Ok(())
    })?;
    assert_eq!(scene.add(&spare)?, first);
    Ok(())
}

fn work_does_not_grow_with_the_table(device: &Device) -> Result {
    let scene = Scene::new(device, 2000)?;
    for word in 0..1000 {
        scene.add(&scene.kit.image(word)?)?;
    }
    let frame = |word| -> Result<_> {
        let written = driver::with(|driver| driver.written_descriptors);
        transitions();
        let gate = Gate::close(device)?;
        scene.submit(device, [7, 0])?;
        scene.replace(7, word)?;
        let sum = scene.submit(device, [7, 0])?;
        drop(gate);
        assert_eq!(firsts(&[sum])?, [word]);
        device.wait_idle()?;
        Ok([
            driver::with(|driver| driver.written_descriptors) - written,
            transitions().len() as u64,
        ])
    };
    frame(5000)?;
    for _ in 0..100 {
        scene.submit(device, [0, 0])?;
    }
    device.wait_idle()?;
    // Two results and the entry. The new image is written, and then read.
    assert_eq!(frame(5001)?, [3, 2]);
    Ok(())
}

fn an_entry_is_ordered_when_it_is_written(device: &Device) -> Result {
    let scene = Scene::new(device, 16)?;
    let image = scene.kit.image(1)?;
    let index = scene.add(&image)?;
    device.wait_idle()?;
    let gate = Gate::close(device)?;
    let mut sums = vec![scene.submit(device, [index, 0])?];
    transitions();
    device.submit(|cmd| cmd.clear(&image, [2u32; 4]))?;
    sums.push(scene.submit(device, [index, 0])?);
    device.submit(|cmd| {
        sums.push(scene.mix(cmd, [index, 0])?);
        cmd.clear(&image, [3u32; 4])?;
        sums.push(scene.mix(cmd, [index, 0])?);
        Ok(())
    })?;

    let found = transitions();
    assert_eq!(found.len(), 4, "{found:?}");
    for pair in found.chunks(2) {
        assert!(
            pair[0].after.contains(Stages::COMPUTE_SHADER)
                && pair[1].after.contains(Stages::ALL_TRANSFER)
        );
        assert_eq!(
            [pair[0].layout, pair[1].layout],
            [Layout::TRANSFER_DST_OPTIMAL, Layout::SHADER_READ_ONLY_OPTIMAL]
        );
    }
    drop(gate);
    assert_eq!(firsts(&sums)?, [1, 2, 2, 3]);
    Ok(())
}

/// The global barriers that have been recorded since this was last called, but for the host's.
fn barriers() -> Vec<[Stages; 2]> {
    let mut barriers = driver::with(|driver| std::mem::take(&mut driver.barriers));
    barriers.retain(|&[_, destination]| destination != Stages::HOST);
    barriers
}

fn a_write_waits_for_reads_that_went_through_the_table(device: &Device) -> Result {
    let scene = Scene::new(device, 16)?;
    let image = scene.kit.image(1)?;
    let buffer = scene.kit.buffer(2)?;
    let picks = [scene.add(&image)?, scene.table.add("sources", &buffer)?];
    scene.submit(device, picks)?;
    device.wait_idle()?;

    // This use finds nothing changed, and so leaves no trace on either of them.
    let gate = Gate::close(device)?;
    let sum = scene.submit(device, picks)?;
    barriers();
    transitions();
    device.submit(|cmd| cmd.fill(&buffer, 0))?;
    assert_eq!(barriers(), [[Stages::COMPUTE_SHADER, Stages::ALL_TRANSFER]]);
    device.submit(|cmd| cmd.clear(&image, [0u32; 4]))?;
    assert_eq!(transitions()[0].after, Stages::COMPUTE_SHADER);
    drop(gate);
    assert_eq!(firsts(&[sum])?, [3]);
    Ok(())
}

fn each_stage_that_reads_the_table_waits_for_a_write(device: &Device) -> Result {
    let scene = Scene::new(device, 16)?;
    let target = scene.kit.image(0)?;
    let buffer = scene.kit.buffer(0)?;
    let picks = [scene.add(&scene.kit.image(1)?)?, scene.table.add("sources", &buffer)?];
    scene.submit(device, picks)?;
    device.wait_idle()?;

    let gate = Gate::close(device)?;
    device.submit(|cmd| cmd.fill(&buffer, 2))?;
    barriers();
    scene.submit(device, picks)?;
    assert!(barriers().contains(&[Stages::ALL_TRANSFER, Stages::COMPUTE_SHADER]));
    for expected in [&[[Stages::COMPUTE_SHADER, Stages::FRAGMENT_SHADER]][..], &[]] {
        device.submit(|cmd| {
            cmd.render(&[Target::keep(&target)], |pass| {
                pass.graphics(&scene.pipelines.draw)
                    .table(&scene.table)
                    .push_all(&picks)
                    .draw(0..3, 0..1)
            })
        })?;
        let mut found = barriers();
        found.retain(|&[_, destination]| destination == Stages::FRAGMENT_SHADER);
        assert_eq!(found, expected);
    }
    drop(gate);
    assert_eq!(target.read::<u32>()?, [3; 16]);
    Ok(())
}

fn an_entry_can_be_added_after_the_recording_has_written_it(device: &Device) -> Result {
    let scene = Scene::new(device, 2000)?;
    let first = scene.add(&scene.kit.image(0)?)?;
    // With many, the recording has to look at all that it holds again.
    for others in [0, 1500] {
        let image = scene.kit.image(0)?;
        let other = scene.kit.image(0)?;
        let sum = device.run(|cmd| {
            scene.mix(cmd, [first, 0])?;
            cmd.clear(&image, [5u32; 4])?;
            let index = scene.add(&image)?;
            for _ in 0..others {
                scene.add(&other)?;
            }
            transitions();
            let sum = scene.mix(cmd, [index, 0])?;
            assert_eq!(layouts_of(&image), [Layout::SHADER_READ_ONLY_OPTIMAL]);
            Ok(sum)
        })?;
        assert_eq!(firsts(&[sum])?, [5]);
    }
    Ok(())
}

fn a_pass_can_draw_to_an_entry(device: &Device) -> Result {
    let scene = Scene::new(device, 16)?;
    let shadow = scene.kit.image(0)?;
    let drawn = scene.add(&shadow)?;
    let read = scene.add(&scene.kit.image(6)?)?;
    let source = scene.table.add("sources", scene.kit.buffer(1)?)?;
    let sum = device.run(|cmd| {
        cmd.render(&[Target::keep(&shadow)], |pass| {
            for _ in 0..2 {
                pass.graphics(&scene.pipelines.draw)
                    .table(&scene.table)
                    .push_all(&[read, source])
                    .draw(0..3, 0..1)?;
            }
            Ok(())
        })?;
        assert_eq!(layouts_of(&shadow), []);
        let sum = scene.mix(cmd, [drawn, 0])?;
        assert_eq!(layouts_of(&shadow), [Layout::SHADER_READ_ONLY_OPTIMAL]);
        Ok(sum)
    })?;
    assert_eq!(firsts(&[sum])?, [7]);
    Ok(())
}

fn a_failed_submission_leaves_new_entries_to_be_ordered(device: &Device) -> Result {
    let scene = Scene::new(device, 16)?;
    let image = scene.kit.image(4)?;
    let index = scene.add(&image)?;
    device.wait_idle()?;
    driver::inject(Failure::of("vkQueueSubmit", vk::Result::ERROR_OUT_OF_HOST_MEMORY));
    assert_error(scene.submit(device, [index, 0]), &["out of memory"]);
    driver::recover();
    transitions();
    assert_eq!(firsts(&[scene.submit(device, [index, 0])?])?, [4]);
    assert_eq!(layouts_of(&image), [Layout::SHADER_READ_ONLY_OPTIMAL]);
    Ok(())
}

fn the_host_waits_for_the_readers_of_an_entry(device: &Device) -> Result {
    let scene = Scene::new(device, 16)?;
    let picture = scene.add(&scene.kit.image(0)?)?;
    let arena = buffer_in(device, Memory::Upload, 128)?;
    let source = scene.table.add("sources", arena.range(..64))?;
    let waits = || driver::with(|driver| driver.count("vkWaitForFences"));
    // No submission seems to be done until it is waited for.
    driver::inject(Failure::of("vkGetFenceStatus", vk::Result::NOT_READY));
    let mut sums = Vec::new();
    for word in 1..=3 {
        sums.push(scene.submit(device, [picture, source])?);
        sums.push(scene.submit(device, [picture, source])?);
        let before = waits();
        arena.write(64, &[word])?;
        assert_eq!(waits(), before);
        arena.write(0, &[word])?;
        assert_eq!(waits(), before + 1);
    }
    driver::recover();
    assert_eq!(firsts(&sums)?, [0, 0, 1, 1, 2, 2]);
    arena.range(..4).map_mut(|_: &mut [u32]| {
        assert_error(scene.submit(device, [picture, source]), &["are mapped"])
    })?;
    Ok(())
}

fn shaders_can_write_entries(device: &Device) -> Result {
    let overrides = Overrides::new().table("totals", 100).variable_count("totals");
    let pipeline = compute_with(device, "scatter.comp", overrides)?;
    let table = device.descriptor_set(pipeline.layout(), 0).build_table()?;
    let mut totals = Vec::new();
    for _ in 0..40 {
        totals.push(device.buffer(4)?);
        table.add("totals", totals.last().expect("one was added"))?;
    }
    device.submit(|cmd| {
        for index in [39, 39, 2] {
            cmd.compute(&pipeline).table(&table).push("index", index).dispatch([1; 3])?;
        }
        assert_eq!(cmd.barrier_count(), 2);
        Ok(())
    })?;
    assert_eq!([totals[39].read::<u32>()?, totals[2].read()?], [[2], [1]]);
    Ok(())
}

fn a_list_is_refused_once_its_table_has_changed(device: &Device) -> Result {
    let scene = Scene::new(device, 1)?;
    let image = scene.kit.image(1)?;
    let index = scene.add(&image)?;
    let mut sums = Vec::new();
    let list = device.record(|cmd| scene.mix(cmd, [index, 0]).map(|sum| sums.push(sum)))?;
    list.run()?;
    image.write(&[2u32; 16])?;
    transitions();
    list.run()?;
    assert_eq!(
        layouts_of(&image),
        [Layout::TRANSFER_DST_OPTIMAL, Layout::SHADER_READ_ONLY_OPTIMAL]
    );
    assert_eq!(firsts(&sums)?, [2]);

    scene.table.remove("pictures", index)?;
    assert_error(list.submit(), &["table in set 0 has changed", "record them again"]);
    // A list that waits does not keep the slot taken.
    let later = device.record(|cmd| scene.mix(cmd, [index, 0]).map(drop))?;
    assert_eq!(scene.add(&image)?, index);
    assert_error(later.submit(), &["has changed"]);
    Ok(())
}

fn an_entry_at_a_constant_index_must_suit_its_sampler(device: &Device) -> Result {
    let sampler = device.sampler(SamplerDescription::nearest().unnormalized())?;
    let description = ImageDescription::new(Format::R8_UNORM, [2, 2]);
    let flat = device.image_from(description.clone(), &[255u8; 4])?;
    let with_levels = device.image(description.mip_levels(2))?;
    let result = device.buffer(16)?;
    let run = |pipeline: &Pipeline, table: &DescriptorTable| {
        device
            .run(|cmd| cmd.compute(pipeline).table(table).bind("result", &result).dispatch([1; 3]))
    };

    let pipeline = compute_with(device, "first.comp", Overrides::new().table("pictures", 4))?;
    let table =
        device.descriptor_set(pipeline.layout(), 0).bind("how", [&sampler; 2]).build_table()?;
    table.add("pictures", &with_levels)?;
    assert_error(run(&pipeline, &table), &["element 0 of", "`pictures`"]);
    table.replace("pictures", 0, &flat)?;
    run(&pipeline, &table)?;
    assert_eq!(result.read::<f32>()?[0], 1.0);

    let pipeline = compute_with(device, "first.comp", Overrides::new().table("how", 2))?;
    let table = device
        .descriptor_set(pipeline.layout(), 0)
        .bind("pictures", [&with_levels; 4])
        .build_table()?;
    table.add("how", &sampler)?;
    assert_error(run(&pipeline, &table), &["element 0 of", "`pictures`"]);
    Ok(())
}

fn one_thread_streams_while_another_draws(device: &Device) -> Result {
    let scene = Scene::new(device, 64)?;
    let index = scene.add(&scene.kit.image(0)?)?;
    std::thread::scope(|scope| {
        let streamer = scope.spawn(|| -> Result {
            for word in 1..=200 {
                scene.replace(index, word)?;
                let buffer = buffer_in(device, Memory::Upload, 64)?;
                let source = scene.table.add("sources", &buffer);
                buffer.write(0, &[word])?;
                // The open recording may hold the last free slots.
                if let Ok(source) = source {
                    scene.table.remove("sources", source)?;
                }
            }
            Ok(())
        });
        let mut sums = Vec::new();
        while !streamer.is_finished() {
            sums.push(scene.submit(device, [index, 0])?);
        }
        streamer.join().expect("no panic")?;
        sums.push(scene.submit(device, [index, 0])?);
        let words = firsts(&sums)?;
        assert!(words.is_sorted() && words.ends_with(&[200]), "{words:?}");
        Ok(())
    })
}

fn mistakes_are_refused(device: &Device) -> Result {
    let scene = Scene::new(device, 1)?;
    let Scene { kit, table, .. } = &scene;
    let image = kit.image(0)?;
    let buffer = kit.buffer(0)?;
    assert_error(table.add("pictures", &image), &["the sampler of", "is not bound"]);
    assert_error(table.add("pictures", &buffer), &["is given a buffer"]);
    assert_error(table.add("sources", [&buffer; 2]), &["one element"]);
    assert_error(table.add("sum", &buffer), &["`sum` is in set 1, not in set 0"]);
    assert_error(table.add("picturs", &buffer), &["`pictures`"]);
    assert_error(table.remove("pictures", 0), &["has no entry 0"]);
    assert_error(table.replace("sources", 0, &buffer), &["has no entry 0 that was added"]);
    assert_error(table.remove("sources", u32::MAX), &["has no entry"]);
    assert_eq!(scene.add(&image)?, 0, "a refusal takes no slot");
    let plain = device.descriptor_set(kit.add.layout(), 0).bind("sum", &buffer);
    assert_error(plain.build_table(), &["no array that can change", "Overrides::table"]);
    Ok(())
}

//! Races, batches and background builds.

use std::sync::Barrier;
use std::thread;

use ashpipe::{BuildErrorKind, Context, Device, Pipeline, PipelineBuilder, spec};
use devicekit::{Result, Test, assert_error, test};

use crate::common::*;
use crate::spy::Spy;

pub(crate) fn tests() -> Vec<Test> {
    vec![
        test!(sixteen_racing_threads_compile_once),
        test!(a_failed_compile_fails_one_racer_and_is_retried),
        test!(a_slow_compile_holds_up_nothing_else),
        test!(a_batch_has_a_result_for_each_and_reports_progress),
        test!(a_batch_builds_in_parallel),
        test!(a_background_build_is_polled_and_shared),
        test!(a_background_build_reports_its_error),
        test!(dropping_a_context_abandons_what_is_queued),
        test!(trims_race_with_builds),
    ]
}

const RACERS: usize = 16;

/// Has all racers ask for one pipeline, in two spellings, while its first compile is held up.
fn race(spy: &Spy, context: &Context, value: u32) -> Vec<Result<Pipeline>> {
    let by_id = PipelineBuilder::from_spirv(context, STORE.words());
    let spellings = &[store(context, value), by_id.specialize(spec! { 0 => value })];
    let start = &Barrier::new(RACERS);
    thread::scope(|scope| {
        let racer = |index: usize| {
            scope.spawn(move || {
                start.wait();
                spellings[index % 2].build()
            })
        };
        let (racers, gate) = spy.hold(|| Vec::from_iter((0..RACERS).map(racer)));
        // Others arrive meanwhile. Whether they do or not, the outcome must be the same.
        (0..RACERS).for_each(|_| thread::yield_now());
        drop(gate);
        racers.into_iter().map(|racer| Ok(racer.join().unwrap()?)).collect()
    })
}

fn sixteen_racing_threads_compile_once(device: &Device) -> Result {
    let spy = Spy::on(device);
    let context = spy.context()?;
    for round in 1..=20 {
        let built: Vec<_> = Result::from_iter(race(&spy, &context, round as u32))?;
        assert!(built.iter().all(|pipeline| *pipeline == built[0]));
        assert_eq!(spy.compiles(), round);
    }
    let told = context.statistics();
    assert_eq!((told.misses, told.hits), (20, 20 * (RACERS as u64 - 1)));
    // One module, one set layout and one pipeline layout serve them all.
    assert_eq!(spy.objects(), 20 + 3);
    Ok(())
}

fn a_failed_compile_fails_one_racer_and_is_retried(device: &Device) -> Result {
    let spy = Spy::on(device);
    let context = spy.context()?;
    spy.driver().failing_compiles = 1;
    let (built, mut failed): (Vec<_>, Vec<_>) =
        race(&spy, &context, 1).into_iter().partition(|result| result.is_ok());
    assert_eq!((built.len(), spy.compiles()), (RACERS - 1, 2));
    assert_error(failed.remove(0), &["vkCreateComputePipelines"]);
    Ok(())
}

fn a_slow_compile_holds_up_nothing_else(device: &Device) -> Result {
    let spy = Spy::on(device);
    let context = spy.context()?;
    let known = store(&context, 1).build()?;
    thread::scope(|scope| {
        let (slow, gate) = spy.hold(|| scope.spawn(|| store(&context, 2).build()));
        assert_eq!(store(&context, 1).build()?, known);
        store(&context, 3).build()?;
        triangle(&context).build_in_background().wait()?;
        context.trim(0);
        assert_eq!(context.statistics().misses, 3);
        assert!(!slow.is_finished());
        drop(gate);
        assert_eq!(slow.join().unwrap()?, store(&context, 2).build()?);
        Ok(())
    })
}

fn a_batch_has_a_result_for_each_and_reports_progress(device: &Device) -> Result {
    let spy = Spy::on(device);
    let context = spy.context_with_threads(4)?;
    let mut builders: Vec<_> = (0..30).map(|index| store(&context, index % 10)).collect();
    builders.insert(7, store(&context, 0).specialize(spec! { "VALEU" => 1 }).name("misspelled"));

    let mut steps = Vec::new();
    let mut results = context.build_all(&builders, |step| steps.push((step.done, step.total)));
    assert_eq!(steps, Vec::from_iter((1..=31).map(|done| (done, 31))));
    assert_error(results.remove(7), &["misspelled", "VALEU"]);
    assert_eq!(results.len(), 30);
    for (result, index) in results.into_iter().zip(0..) {
        assert_eq!(result?, store(&context, index % 10).build()?);
    }
    assert_eq!(spy.compiles(), 10);
    assert!(context.build_all(&[], |_| panic!("there is nothing to report")).is_empty());
    Ok(())
}

fn a_batch_builds_in_parallel(device: &Device) -> Result {
    let spy = Spy::on(device);
    let context = spy.context_with_threads(2)?;
    let builders: Vec<_> = (0..8).map(|value| store(&context, value)).collect();
    thread::scope(|scope| {
        let (batch, gate) = spy.hold(|| scope.spawn(|| context.build_all(&builders, |_| {})));
        eventually(|| (context.statistics().misses == 7).then_some(()));
        drop(gate);
        assert_eq!(batch.join().unwrap().iter().flatten().count(), 8);
    });
    Ok(())
}

fn a_background_build_is_polled_and_shared(device: &Device) -> Result {
    let spy = Spy::on(device);
    let context = spy.context()?;
    // The words are gone before the build ends.
    let words = STORE.words().to_vec();
    let ask = |words: &[u32]| PipelineBuilder::from_spirv(&context, words).build_in_background();
    let (first, gate) = spy.hold(|| ask(&words));
    drop(words);
    let again = ask(STORE.words());
    assert!(first.poll().is_none() && again.poll().is_none());

    drop(gate);
    let pipeline = eventually(|| first.poll())?;
    assert_eq!(again.poll().transpose()?.as_ref(), Some(&pipeline));
    context.wait_for_background();
    assert_eq!((spy.compiles(), context.statistics().hits), (1, 0));
    assert_eq!(ask(STORE.words()).poll().transpose()?, Some(pipeline));
    Ok(())
}

fn a_background_build_reports_its_error(device: &Device) -> Result {
    let spy = Spy::on(device);
    let context = spy.context()?;
    let garbage = PipelineBuilder::from_spirv(&context, b"not SPIR-V at all").name("garbage");
    assert_error(garbage.build_in_background().wait(), &["garbage"]);
    let homeless = PipelineBuilder::without_context(&*STORE);
    assert_error(homeless.build_in_background().wait(), &["no context"]);

    spy.driver().failing_compiles = 1;
    assert_error(store(&context, 1).build_in_background().wait(), &["vkCreateComputePipelines"]);
    assert_eq!(store(&context, 1).build_in_background().wait()?, store(&context, 1).build()?);
    Ok(())
}

fn dropping_a_context_abandons_what_is_queued(device: &Device) -> Result {
    let spy = Spy::on(device);
    let context = spy.context()?;
    let (running, gate) = spy.hold(|| store(&context, 0).build_in_background());
    let queued = [1, 2, 3].map(|value| store(&context, value).build_in_background());

    let dropping = thread::spawn(move || drop(context));
    for pending in queued {
        assert!(matches!(pending.wait().unwrap_err().kind(), BuildErrorKind::Abandoned));
    }
    assert!(!dropping.is_finished(), "the driver is still at work");
    drop(gate);
    dropping.join().unwrap();

    assert!(running.poll().is_some_and(|outcome| outcome.is_ok()));
    drop(running);
    assert_eq!((spy.compiles(), spy.objects()), (1, 0));
    Ok(())
}

fn trims_race_with_builds(device: &Device) -> Result {
    let spy = Spy::on(device);
    let context = spy.context()?;
    let ask_twice = |seed| {
        let mut rng = fastrand::Rng::with_seed(seed);
        (0..200).try_for_each(|_| {
            let builder = store(&context, rng.u32(..4));
            let held = builder.build()?;
            assert_eq!(builder.build()?, held, "a held pipeline was evicted");
            context.next_frame();
            context.trim(rng.u64(..2));
            anyhow::Ok(())
        })
    };
    thread::scope(|scope| {
        let threads = [0, 1, 2, 3].map(|seed| scope.spawn(move || ask_twice(seed)));
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })?;
    context.trim(0);
    assert_eq!(spy.objects(), 0);
    Ok(())
}

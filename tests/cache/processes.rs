//! Other processes that save to a path, and die doing so. They are this binary, run again.

use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};
use std::time::Duration;

use ashpipe::{Context, Device};
use devicekit::{Result, Test, test};
use testkit::Process;

use crate::cache_file::saved;
use crate::common::*;
use crate::spy::Spy;

pub(crate) fn tests() -> Vec<Test> {
    vec![test!(a_kill_leaves_the_old_file_or_the_new), test!(two_can_share_a_path)]
}

const SAVE_TO: &str = "ASHPIPE_TEST_SAVE_TO";
const MARK: &str = "ASHPIPE_TEST_MARK";

/// Data that says who saved it, in a length that differs from one save to the next.
fn data(mark: u8, save: u8) -> Vec<u8> {
    [mark, save].repeat((32 << 10) + 64 * usize::from(save))
}

/// In a child, saves until it is killed or its parent is gone.
pub(crate) fn serve_if_child() {
    let Some(path) = std::env::var_os(SAVE_TO) else { return };
    std::thread::spawn(|| {
        let _ = std::io::stdin().read(&mut [0]);
        std::process::exit(0);
    });
    let mark = std::env::var(MARK).unwrap().parse().unwrap();
    let spy = Spy::on(&Device::new().unwrap());
    let cache = spy.context().unwrap().open_cache_file(path).unwrap();
    println!("ready");
    for save in (0..=u8::MAX).cycle() {
        spy.driver().cache_data = data(mark, save);
        cache.save().unwrap();
    }
}

/// A child that is saving. Dropping it kills it.
struct Saver(Process);

impl Saver {
    fn start(file: &Scratch, mark: u8) -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.env(SAVE_TO, &file.path).env(MARK, mark.to_string());
        let mut child = Process(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?);
        let mut lines = BufReader::new(child.0.stdout.as_mut().unwrap()).lines();
        assert!(lines.any(|line| line.is_ok_and(|line| line == "ready")));
        Ok(Self(child))
    }

    fn kill(self) -> Result {
        let Self(mut child) = self;
        assert_eq!(child.0.try_wait()?, None, "a save failed");
        Ok(())
    }
}

/// The mark of the file, which must be the whole of one save.
fn mark_of(spy: &Spy, context: &Context, file: &Scratch) -> u8 {
    let cache = context.open_cache_file(file).unwrap();
    assert!(cache.refusal().is_none(), "{:?}", cache.refusal());
    let found = spy.driver().initial_data.clone();
    assert!(found == data(found[0], found[1]));
    found[0]
}

fn a_kill_leaves_the_old_file_or_the_new(device: &Device) -> Result {
    let spy = Spy::on(device);
    let context = spy.context()?;
    let file = saved(&spy, &context, &data(0, 0))?;
    let mut rng = fastrand::Rng::with_seed(1);
    let mut old = 0;
    for mark in 1..=30 {
        let saver = Saver::start(&file, mark)?;
        // Half die around their first save, and half around a later one.
        if mark % 2 == 0 {
            eventually(|| (mark_of(&spy, &context, &file) == mark).then_some(()));
        }
        std::thread::sleep(Duration::from_micros(rng.u64(..20_000)));
        saver.kill()?;
        let found = mark_of(&spy, &context, &file);
        assert!(found == old || found == mark);
        old = found;
    }
    Ok(())
}

fn two_can_share_a_path(device: &Device) -> Result {
    let spy = Spy::on(device);
    let context = spy.context()?;
    let file = saved(&spy, &context, &data(0, 0))?;
    let savers = [Saver::start(&file, 1)?, Saver::start(&file, 2)?];
    for mark in [1, 2].repeat(10) {
        eventually(|| (mark_of(&spy, &context, &file) == mark).then_some(()));
    }
    savers.into_iter().try_for_each(Saver::kill)
}

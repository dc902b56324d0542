//! Timing several ways of doing one job.
//!
//! They take turns for many rounds, so that a change in clock speed or load touches all alike. A
//! busy machine only ever adds time, so the fastest turn is the figure. A long job is timed in
//! parts, each of which has a chance to run undisturbed. The median round is shown as a check.

use std::hint::black_box;
use std::time::{Duration, Instant};

/// One way of doing the job.
pub(crate) struct Contender<'a> {
    name: String,
    parts: usize,
    /// Running a part again would not be the same work.
    is_stateful: bool,
    /// Runs one part this many times, and returns the time that counts.
    run: Box<dyn FnMut(usize, u32) -> Duration + 'a>,
}

impl<'a> Contender<'a> {
    /// Dropping what `run` returns is timed too.
    pub(crate) fn new<T>(name: impl Into<String>, mut run: impl FnMut() -> T + 'a) -> Self {
        Self::in_parts(name, 1, move |_| run())
    }

    /// The job is `run(0)` to `run(parts - 1)`. Each part should take some tens of microseconds.
    pub(crate) fn in_parts<T>(
        name: impl Into<String>,
        parts: usize,
        mut run: impl FnMut(usize) -> T + 'a,
    ) -> Self {
        let run =
            move |part, repeats| timed(|| (0..repeats).for_each(|_| drop(black_box(run(part))))).0;
        Self { name: name.into(), parts, is_stateful: false, run: Box::new(run) }
    }

    /// Like [`in_parts`](Self::in_parts), for a job that must set up or clean up unseen: `run` says
    /// how long the rest took.
    pub(crate) fn self_timed(
        name: impl Into<String>,
        parts: usize,
        mut run: impl FnMut(usize) -> Duration + 'a,
    ) -> Self {
        Self {
            name: name.into(),
            parts,
            is_stateful: true,
            run: Box::new(move |part, _| run(part)),
        }
    }

    /// The seconds that each part takes, as the mean of `repeats` runs.
    fn turn(&mut self, repeats: u32) -> Vec<f64> {
        let time = |part| (self.run)(part, repeats).as_secs_f64() / f64::from(repeats);
        (0..self.parts).map(time).collect()
    }

    /// How many runs make a turn long enough for the clock. This also warms the contender up.
    fn repeats(&mut self) -> u32 {
        const SHORTEST_TURN: Duration = Duration::from_micros(200);
        if self.is_stateful {
            self.turn(1);
            return 1;
        }
        let mut seconds = |repeats| self.turn(repeats).iter().sum::<f64>() * f64::from(repeats);
        let mut repeats = 1;
        // Twice, lest a cold or interrupted turn end the search.
        while seconds(repeats).min(seconds(repeats)) < SHORTEST_TURN.as_secs_f64() {
            repeats *= 2;
        }
        repeats
    }
}

/// How long `run` takes, and what it returns.
pub(crate) fn timed<T>(run: impl FnOnce() -> T) -> (Duration, T) {
    let start = Instant::now();
    let value = run();
    (start.elapsed(), value)
}

/// How one contender did.
pub(crate) struct Timing {
    pub(crate) name: String,
    /// The time of one run: the sum of each part's fastest.
    pub(crate) seconds: f64,
    /// That time over the first contender's.
    pub(crate) ratio: f64,
    /// The median of the same ratio taken within each round.
    pub(crate) median_ratio: f64,
}

impl Timing {
    fn row(&self, items: usize) -> [String; 4] {
        [
            self.name.clone(),
            duration(self.seconds / items as f64),
            format!("{:.2}", self.ratio),
            format!("{:.2}", self.median_ratio),
        ]
    }
}

/// Runs the contenders in turn for `rounds` rounds, and compares each with the first.
pub(crate) fn interleave(rounds: usize, mut contenders: Vec<Contender>) -> Vec<Timing> {
    let repeats: Vec<_> = contenders.iter_mut().map(Contender::repeats).collect();
    let mut turns = vec![Vec::with_capacity(rounds); contenders.len()];
    for _ in 0..rounds {
        for ((contender, &repeats), turns) in contenders.iter_mut().zip(&repeats).zip(&mut turns) {
            turns.push(contender.turn(repeats));
        }
    }
    let timing = |(contender, own): (Contender, &Vec<Vec<f64>>)| {
        let total = |turn: &Vec<f64>| turn.iter().sum::<f64>();
        let mut ratios: Vec<_> =
            own.iter().zip(&turns[0]).map(|(a, b)| total(a) / total(b)).collect();
        ratios.sort_by(f64::total_cmp);
        let seconds = fastest(own);
        Timing {
            name: contender.name,
            seconds,
            ratio: seconds / fastest(&turns[0]),
            median_ratio: ratios[rounds / 2],
        }
    };
    contenders.into_iter().zip(&turns).map(timing).collect()
}

fn fastest(turns: &[Vec<f64>]) -> f64 {
    let of_part = |part: usize| turns.iter().map(|turn| turn[part]).fold(f64::INFINITY, f64::min);
    (0..turns[0].len()).map(of_part).sum()
}

/// Prints the timings, with each time divided among the `items` that one run handles.
pub(crate) fn print(title: &str, items: usize, timings: &[Timing]) {
    let rows = timings.iter().map(|timing| timing.row(items));
    crate::print_table(title, ["", "time", "ratio", "median ratio"], rows);
}

/// Like [`print`], with finer ratios, and says how much longer each takes than the first.
pub(crate) fn print_with_excess(title: &str, items: usize, timings: &[Timing]) {
    let mut rows = Vec::new();
    for timing in timings {
        let [name, time, ..] = timing.row(items);
        let ratio = format!("{:.3}", timing.ratio);
        let median_ratio = format!("{:.3}", timing.median_ratio);
        let excess = (timing.seconds - timings[0].seconds) / items as f64;
        let excess = if rows.is_empty() { String::new() } else { duration(excess) };
        rows.push([name, time, excess, ratio, median_ratio]);
    }
    crate::print_table(title, ["", "time", "added", "ratio", "median ratio"], rows);
}

/// A time in the unit that suits it.
pub(crate) fn duration(seconds: f64) -> String {
    match seconds.abs() {
        ..1e-6 => format!("{:.1} ns", seconds * 1e9),
        1e-6..1e-3 => format!("{:.2} µs", seconds * 1e6),
        _ => format!("{:.2} ms", seconds * 1e3),
    }
}

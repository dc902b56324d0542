//! Random recordings are tracked, and then run on a [model](gpu) that knows every hazard.

mod gpu;

use ash::vk::{ImageLayout as Layout, PipelineStageFlags2 as Stages};
use fastrand::Rng;

use self::gpu::{Action, Gpu};
use super::{Barrier, Cells, Effect, History, Need, Obstacle, Step, Tracker, overlap};

/// The even ones are buffers, and the odd ones images.
const RESOURCES: usize = 4;
const GROUPS: usize = 2;
const ONE_STAGE: &[Stages] = &[Stages::COMPUTE_SHADER];
const STAGES: &[Stages] =
    &[Stages::COMPUTE_SHADER, Stages::VERTEX_SHADER, Stages::FRAGMENT_SHADER, Stages::COPY];

#[derive(Clone, Copy)]
struct Settings {
    size: u64,
    /// Most ranges are at most this long.
    usual_length: u64,
    stages: &'static [Stages],
    commands: usize,
    has_passes: bool,
    has_groups: bool,
    spare: Spare,
}

/// Which barriers count as faults.
#[derive(Clone, Copy, PartialEq)]
enum Spare {
    None,
    BetweenIndependent,
    /// Every one that the model could do without.
    Any,
}

const SMALL: Settings = Settings {
    size: 24,
    usual_length: 6,
    stages: STAGES,
    commands: 40,
    has_passes: false,
    has_groups: false,
    spare: Spare::None,
};

enum Item {
    Barrier(Barrier),
    Command(Vec<Action>),
}

struct Recorder {
    random: Rng,
    settings: Settings,
    tracker: Tracker,
    items: Vec<Item>,
    /// Where the open pass starts among the items.
    lead: Option<usize>,
    targets: Vec<Action>,
    members: [Vec<Action>; GROUPS],
}

impl Recorder {
    fn new(random: Rng, settings: Settings) -> Self {
        let mut recorder = Self {
            random,
            settings,
            tracker: Tracker::default(),
            items: Vec::new(),
            lead: None,
            targets: Vec::new(),
            members: Default::default(),
        };
        for _ in 0..RESOURCES {
            recorder.tracker.add_resource(settings.size);
        }
        for group in 0..GROUPS {
            recorder.tracker.add_group(true);
            for resource in 0..RESOURCES {
                if settings.has_groups && recorder.random.bool() {
                    let member = recorder.action(resource, Effect::Read, Layout::GENERAL);
                    let cells = [member.cells.clone()];
                    recorder.tracker.link(group, resource, &cells, member.need.layout);
                    recorder.members[group].push(member);
                }
            }
        }
        recorder
    }

    fn stage(&mut self) -> Stages {
        self.settings.stages[self.random.usize(..self.settings.stages.len())]
    }

    fn action(&mut self, resource: usize, effect: Effect, layout: Layout) -> Action {
        let Settings { size, usual_length, .. } = self.settings;
        let start = self.random.u64(..size);
        let mut cells = start..size.min(start + self.random.u64(1..=usual_length));
        if self.random.u64(..size) < 4 {
            cells = 0..size;
        }
        let layout = if resource.is_multiple_of(2) { Layout::UNDEFINED } else { layout };
        Action { resource, cells, need: Need { stages: self.stage(), effect, layout } }
    }

    fn is_target(&self, action: &Action) -> bool {
        let mut targets = self.targets.iter();
        targets.any(|target| {
            let is_shared = !target.need.writes()
                && !action.need.writes()
                && target.need.layout == action.need.layout;
            target.resource == action.resource
                && overlap(&target.cells, &action.cells)
                && !is_shared
        })
    }

    fn command(&mut self) {
        let uses_group = self.settings.has_groups && self.random.bool();
        let is_copy = !uses_group && self.lead.is_none() && self.random.u32(..4) == 0;
        let layout = if is_copy { Layout::TRANSFER_DST_OPTIMAL } else { Layout::GENERAL };
        let mut actions = Vec::new();
        for _ in 0..self.random.usize(1..4) {
            let effect = [Effect::Read, Effect::Read, Effect::Write, Effect::Unordered];
            let effect = effect[self.random.usize(..effect.len())];
            let resource = self.random.usize(..RESOURCES);
            actions.push(self.action(resource, effect, layout));
        }
        let first_stage = actions[0].need.stages;
        for action in &mut actions {
            // The tracker gives all of a command's needs of one resource all their stages.
            if self.settings.spare != Spare::None {
                action.need.stages = first_stage;
            }
            self.tracker.need(action.resource, action.cells.clone(), action.need);
            if action.need.effect == Effect::Unordered {
                self.tracker.allow_any_order(action.resource, action.cells.clone());
            }
        }
        for index in 0..actions.len() {
            let Action { resource, ref cells, .. } = actions[index];
            if actions.iter().any(|other| {
                let is_within = other.cells.start <= cells.start && cells.end <= other.cells.end;
                other.need.effect == Effect::Unordered && other.resource == resource && is_within
            }) {
                actions[index].need.effect = Effect::Unordered;
            }
        }
        let is_refused = actions.iter().any(|action| self.is_target(action));
        if uses_group {
            self.use_group(&mut actions);
        }

        let mut barrier = Barrier::default();
        let mut outcome = self.tracker.settle(&mut barrier);
        assert_eq!(matches!(outcome, Err(Obstacle::Target(_))), is_refused);
        if outcome == Err(Obstacle::EarlierDraw) {
            self.close_pass();
            self.open_pass();
            outcome = self.tracker.settle(&mut barrier);
            assert_eq!(outcome, Ok(()));
        }
        if outcome.is_err() {
            return self.tracker.abandon();
        }
        self.items.insert(self.lead.unwrap_or(self.items.len()), Item::Barrier(barrier));
        self.lead = self.lead.map(|lead| lead + 1);
        self.items.push(Item::Command(actions));
    }

    fn use_group(&mut self, actions: &mut Vec<Action>) {
        let group = self.random.usize(..GROUPS);
        let stages = self.stage();
        self.tracker.need_group(group, stages);
        for member in &self.members[group] {
            for cell in member.cells.clone() {
                let need = Need { stages, ..member.need };
                let action = Action { resource: member.resource, cells: cell..cell + 1, need };
                if !self.is_target(&action) {
                    actions.push(action);
                }
            }
        }
    }

    fn open_pass(&mut self) {
        let mut barrier = Barrier::default();
        let targets = self.targets.iter();
        let targets = targets.map(|target| (target.resource, target.cells.clone(), target.need));
        self.tracker.open_pass(&mut barrier, targets).unwrap();
        self.items.push(Item::Barrier(barrier));
        self.lead = Some(self.items.len());
        self.items.push(Item::Command(self.targets.clone()));
    }

    /// A pass reads its read-only targets to the last, and so after its draws' barriers.
    fn close_pass(&mut self) {
        self.tracker.close_pass();
        let reads = self.targets.iter().filter(|target| !target.need.writes());
        self.items.push(Item::Command(reads.cloned().collect()));
    }

    fn record(&mut self) -> Vec<Step> {
        for _ in 0..self.random.usize(1..=self.settings.commands) {
            if self.settings.has_passes && self.random.u32(..6) == 0 {
                if self.lead.take().is_some() {
                    self.close_pass();
                    self.targets.clear();
                } else {
                    let effect = [Effect::Write, Effect::Read][self.random.usize(..2)];
                    let layout =
                        [Layout::ATTACHMENT_OPTIMAL, Layout::GENERAL][self.random.usize(..2)];
                    let target = self.action(1, effect, layout);
                    self.targets.push(target);
                    self.open_pass();
                }
            }
            self.command();
        }
        let mut steps = Vec::new();
        self.tracker.finish(&mut steps);
        steps
    }
}

struct Queue {
    gpu: Gpu,
    histories: Vec<History>,
    completed: u64,
}

impl Queue {
    fn new(size: u64) -> Self {
        let histories = (0..RESOURCES).map(|_| History::new(size)).collect();
        Self { gpu: Gpu::new(RESOURCES, size), histories, completed: 0 }
    }

    fn apply(&mut self, steps: &[Step]) {
        self.gpu.serial += 1;
        let mut barrier = Barrier::default();
        for step in steps {
            let history = &mut self.histories[step.resource];
            history.apply(step, self.gpu.serial, self.completed, &mut barrier, |_, _| {});
        }
        self.gpu.barrier(&barrier);
    }

    fn complete(&mut self, serial: u64) {
        self.completed = self.completed.max(serial);
        self.gpu.complete(self.completed);
    }

    fn submit(&mut self, recorder: &Recorder, steps: &[Step]) {
        // The order of groups across submissions is the queue's job, and is tested on a device.
        for Action { resource, cells, need } in recorder.members.iter().flatten().cloned() {
            self.apply(&[Step { resource, cells, first: need, last: None }]);
            self.complete(self.gpu.serial);
        }
        self.apply(steps);
        for (index, item) in recorder.items.iter().enumerate() {
            match item {
                Item::Command(actions) => self.gpu.run(actions),
                Item::Barrier(barrier) => {
                    if let Some(Item::Command(actions)) = recorder.items.get(index + 1) {
                        self.check_not_spare(barrier, actions, recorder.settings.spare);
                    }
                    self.gpu.barrier(barrier);
                }
            }
        }
        if recorder.settings.has_groups {
            self.complete(self.gpu.serial);
        }
    }

    fn check_not_spare(&self, barrier: &Barrier, actions: &[Action], spare: Spare) {
        let is_called_for = |action| match spare {
            Spare::None => true,
            Spare::BetweenIndependent => self.gpu.depends(action),
            Spare::Any => self.gpu.hazard(action).is_some(),
        };
        if !barrier.src_stages.is_empty() {
            assert!(actions.iter().any(is_called_for), "{barrier:?} is spare before {actions:?}");
        }
    }
}

fn search(seeds: u64, settings: Settings) {
    for seed in 0..seeds {
        println!("seed {seed}");
        let mut random = Rng::with_seed(seed);
        let mut queue = Queue::new(settings.size);
        let mut recordings = Vec::new();
        for _ in 0..3 {
            let mut recorder = Recorder::new(random.fork(), settings);
            let steps = recorder.record();
            recordings.push((recorder, steps));
        }
        // Recordings are submitted in any order, and more than once.
        for _ in 0..6 {
            let (recorder, steps) = &mut recordings[random.usize(..3)];
            queue.submit(recorder, steps);
            if random.u32(..3) == 0 {
                queue.complete(random.u64(..=queue.gpu.serial));
            }

            let effect = if random.bool() { Effect::Read } else { Effect::Write };
            let host = recorder.action(0, effect, Layout::UNDEFINED);
            let blocker = queue.histories[0].blocker(host.cells.clone(), host.need.writes());
            let least = queue.gpu.blocker(&host);
            assert!(blocker >= least, "the host would not wait for {least}");
            if settings.spare != Spare::None && blocker > queue.completed {
                assert_eq!(blocker, least, "the host would wait for too much");
            }
        }
    }
}

#[test]
fn no_hazard_is_missed() {
    search(400, SMALL);
}

#[test]
fn no_hazard_is_missed_in_passes_and_groups() {
    search(400, Settings { has_passes: true, ..SMALL });
    search(400, Settings { has_groups: true, ..SMALL });
    search(400, Settings { has_passes: true, has_groups: true, ..SMALL });
}

#[test]
fn no_hazard_is_missed_where_crowded_runs_are_joined() {
    let crowded = Settings { size: 300, usual_length: 2, commands: 500, ..SMALL };
    search(15, crowded);
    search(15, Settings { has_passes: true, has_groups: true, ..crowded });
}

#[test]
fn joined_runs_still_wait_for_earlier_submissions() {
    let settings = Settings { size: 100, ..SMALL };
    let mut queue = Queue::new(settings.size);
    let mut submit = |commands: Vec<(Cells, Need)>| {
        let mut recorder = Recorder::new(Rng::with_seed(0), settings);
        for (cells, need) in commands {
            let mut barrier = Barrier::default();
            recorder.tracker.need(0, cells.clone(), need);
            recorder.tracker.settle(&mut barrier).unwrap();
            recorder.items.push(Item::Barrier(barrier));
            recorder.items.push(Item::Command(vec![Action { resource: 0, cells, need }]));
        }
        let mut steps = Vec::new();
        recorder.tracker.finish(&mut steps);
        queue.submit(&recorder, &steps);
    };
    submit(vec![(1..2, Need::write(Stages::COPY))]);
    // Cell 1 comes to look as if it had been written with the even ones.
    let mut commands: Vec<_> =
        (0..50).map(|n| (2 * n..2 * n + 1, Need::write(Stages::VERTEX_SHADER))).collect();
    commands.push((0..100, Need::read(Stages::COMPUTE_SHADER)));
    commands.push((1..2, Need::read(Stages::FRAGMENT_SHADER)));
    submit(commands);
}

#[test]
fn independent_work_has_no_barrier() {
    search(400, Settings { spare: Spare::BetweenIndependent, ..SMALL });
}

#[test]
fn at_one_stage_every_barrier_is_needed() {
    search(400, Settings { stages: ONE_STAGE, spare: Spare::Any, ..SMALL });
    search(400, Settings { stages: ONE_STAGE, spare: Spare::Any, has_groups: true, ..SMALL });
}

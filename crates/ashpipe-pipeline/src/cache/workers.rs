//! The threads that build in the background. They start when there is work for them.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

type Job = Box<dyn FnOnce() + Send>;

/// Waking a thread takes longer than a fast link does. So after a job, a worker looks for the next
/// by itself for a while, and an optimization does not wake it.
const NAP: Duration = Duration::from_millis(4);
const NAPS: u32 = 250;

/// Someone is waiting for a requested pipeline, and nobody for an optimized one.
pub(crate) enum Priority {
    Requested,
    Optimization,
}

#[derive(Default)]
struct Queue {
    jobs: [VecDeque<Job>; 2],
    running: usize,
    napping: usize,
    threads: Vec<JoinHandle<()>>,
    is_closed: bool,
}

impl Queue {
    fn unfinished(&self) -> usize {
        self.running + self.jobs.iter().map(VecDeque::len).sum::<usize>()
    }
}

pub(crate) struct Workers {
    queue: Mutex<Queue>,
    has_work: Condvar,
    is_idle: Condvar,
    limit: usize,
}

impl Workers {
    pub(crate) fn new(limit: usize) -> Arc<Self> {
        Arc::new(Self {
            queue: Mutex::default(),
            has_work: Condvar::new(),
            is_idle: Condvar::new(),
            limit,
        })
    }

    /// Queues `job`. It is dropped unrun if the workers are closed first, or no thread can start.
    pub(crate) fn spawn(self: &Arc<Self>, priority: Priority, job: impl FnOnce() + Send + 'static) {
        let mut queue = self.queue.lock();
        if !queue.is_closed && queue.threads.len() < self.limit.min(queue.unfinished() + 1) {
            let workers = self.clone();
            let thread =
                thread::Builder::new().name("ashpipe".into()).spawn(move || workers.work());
            queue.threads.extend(thread.ok());
        }
        if !queue.threads.is_empty() {
            let can_wait = matches!(priority, Priority::Optimization) && queue.napping > 0;
            queue.jobs[priority as usize].push_back(Box::new(job));
            drop(queue);
            if !can_wait {
                self.has_work.notify_one();
            }
        }
    }

    fn work(&self) {
        let (mut queue, mut naps_left) = (self.queue.lock(), 0);
        while !queue.is_closed {
            let Some(job) = queue.jobs.iter_mut().find_map(VecDeque::pop_front) else {
                self.is_idle.notify_all();
                if naps_left == 0 {
                    self.has_work.wait(&mut queue);
                } else {
                    queue.napping += 1;
                    self.has_work.wait_for(&mut queue, NAP);
                    queue.napping -= 1;
                    naps_left -= 1;
                }
                continue;
            };
            naps_left = NAPS;
            queue.running += 1;
            // A job tells its waiters of a panic by being dropped.
            parking_lot::MutexGuard::unlocked(&mut queue, || {
                drop(catch_unwind(AssertUnwindSafe(job)))
            });
            queue.running -= 1;
        }
    }

    pub(crate) fn wait_idle(&self) {
        self.has_work.notify_all();
        self.is_idle.wait_while(&mut self.queue.lock(), |queue| queue.unfinished() > 0);
    }

    /// Drops the jobs that have not started, and waits for those that have.
    pub(crate) fn close(&self) {
        let mut queue = self.queue.lock();
        queue.is_closed = true;
        let (jobs, threads) = (std::mem::take(&mut queue.jobs), std::mem::take(&mut queue.threads));
        drop(queue);
        drop(jobs);
        self.has_work.notify_all();
        threads.into_iter().for_each(|thread| drop(thread.join()));
    }
}

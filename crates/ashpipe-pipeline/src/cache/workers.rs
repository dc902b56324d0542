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
    requested: VecDeque<Job>,
    optimizations: VecDeque<Job>,
    running: usize,
    napping: usize,
    threads: Vec<JoinHandle<()>>,
    is_closed: bool,
}

impl Queue {
    fn unfinished(&self) -> usize {
        self.running + self.requested.len() + self.optimizations.len()
    }

    fn next_job(&mut self) -> Option<Job> {
        if self.requested.is_empty() {
            self.optimizations.pop_front()
        } else {
            self.requested.pop_front()
        }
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
        let wanted_threads = self.limit.min(queue.unfinished() + 1);
        if !queue.is_closed && queue.threads.len() < wanted_threads {
            let workers = self.clone();
            let builder = thread::Builder::new().name("ashpipe".into());
            if let Ok(thread) = builder.spawn(move || workers.work()) {
                queue.threads.push(thread);
            }
        }
        if queue.threads.is_empty() {
            return;
        }

        let can_wait = matches!(priority, Priority::Optimization) && queue.napping > 0;
        match priority {
            Priority::Requested => queue.requested.push_back(Box::new(job)),
            Priority::Optimization => queue.optimizations.push_back(Box::new(job)),
        }
        drop(queue);
        if !can_wait {
            self.has_work.notify_one();
        }
    }

    fn work(&self) {
        let mut queue = self.queue.lock();
        let mut naps_left = 0;
        while !queue.is_closed {
            let Some(job) = queue.next_job() else {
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
        let requested = std::mem::take(&mut queue.requested);
        let optimizations = std::mem::take(&mut queue.optimizations);
        let threads = std::mem::take(&mut queue.threads);
        // Dropping a job wakes those who wait for it, so the lock goes first.
        drop(queue);
        drop(requested);
        drop(optimizations);
        self.has_work.notify_all();
        for thread in threads {
            // Jobs' panics are caught, so there is no error to pass on.
            let _ = thread.join();
        }
    }
}

//! What a meter has collected.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::Reading;

/// Bounds the memory of a program that never collects.
const MOST_KEPT: usize = 65536;

/// Statistics, by the numbers of their flags' bits. Anything else has only the first.
pub(crate) type Counts = [u64; 13];

/// What a meter measures, with what the device can do for that.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Quantity {
    /// `period` is in nanoseconds.
    Time {
        valid_bits: u32,
        period: f32,
    },
    Samples {
        is_precise: bool,
    },
    Statistics {
        has_meshes: bool,
    },
}

/// Recordings hold this and not the meter, which holds the device.
pub(crate) struct Readings {
    pub(crate) quantity: Quantity,
    finished: Mutex<VecDeque<Reading<Counts>>>,
}

impl Readings {
    pub(crate) fn new(quantity: Quantity) -> Arc<Self> {
        Arc::new(Self { quantity, finished: Mutex::default() })
    }

    pub(super) fn add(&self, reading: Reading<Counts>) {
        let mut finished = self.finished.lock();
        if finished.len() == MOST_KEPT {
            finished.pop_front();
        }
        finished.push_back(reading);
    }

    pub(crate) fn take(&self) -> VecDeque<Reading<Counts>> {
        std::mem::take(&mut self.finished.lock())
    }
}

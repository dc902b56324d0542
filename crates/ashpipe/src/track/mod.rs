//! Which barriers commands need. This is plain data, and knows no device.
//!
//! A resource is a row of *cells*: the bytes of a buffer, or the layers of each mip level of an
//! image. A [`Tracker`] follows them through one recording, and sums that up in [`Step`]s. Each time
//! the recording is submitted, the steps are applied to each resource's [`History`].

mod barrier;
mod groups;
mod history;
#[cfg(test)]
mod model;
mod need;
mod resource;
mod spans;
mod state;
mod targets;
mod tracker;

use std::ops::Range;

pub(crate) use barrier::{Barrier, Transition};
pub(crate) use history::{History, Past, Step};
pub(crate) use need::{Effect, Need};
pub(crate) use spans::Spans;
pub(crate) use tracker::{Obstacle, Tracker};

/// A run of a resource's cells.
pub(crate) type Cells = Range<u64>;

#[inline]
pub(crate) fn overlap<T: Ord>(first: &Range<T>, second: &Range<T>) -> bool {
    first.start < second.end && second.start < first.end
}

//! Keeping things for reuse, but not for ever.

use std::collections::VecDeque;

/// What has been idle while this many recordings began is destroyed.
pub(crate) const IDLE_RECORDINGS: u64 = 64;

/// Idle things that can stand in for each other. The latest is reused first, so spare ones age.
pub(super) struct Shelf<T> {
    items: VecDeque<Shelved<T>>,
}

struct Shelved<T> {
    item: T,
    /// How many recordings had begun when it came.
    since: u64,
}

impl<T> Default for Shelf<T> {
    fn default() -> Self {
        Self { items: VecDeque::new() }
    }
}

impl<T> Shelf<T> {
    pub(super) fn put(&mut self, item: T, now: u64) {
        self.items.push_back(Shelved { item, since: now });
    }

    pub(super) fn take(&mut self) -> Option<T> {
        Some(self.items.pop_back()?.item)
    }

    pub(super) fn len(&self) -> usize {
        self.items.len()
    }

    /// Destroys what is too old at the count `now`. With `u64::MAX`, that is everything.
    pub(super) fn expire(&mut self, now: u64) {
        while self.items.front().is_some_and(|oldest| oldest.since + IDLE_RECORDINGS <= now) {
            self.items.pop_front();
        }
    }
}

/// Tells whether memory that has grown to hold its largest contents is still worth keeping.
#[derive(Default)]
pub(super) struct Footprint {
    largest: usize,
    /// How many uses in a row have needed only a small part of it.
    small_uses: u32,
}

impl Footprint {
    /// Below this many items, it always is.
    const SMALL: usize = 1024;
    /// Above this many, it never is.
    const HUGE: usize = 1 << 18;
    /// One frame may have a few small submissions beside its large one.
    const MOST_SMALL_USES: u32 = 16;

    /// Notes a use that had `size` items.
    pub(super) fn is_worth_keeping(&mut self, size: usize) -> bool {
        self.largest = self.largest.max(size);
        if self.largest > Self::SMALL && size < self.largest / 4 {
            self.small_uses += 1;
        } else {
            self.small_uses = 0;
        }
        size <= Self::HUGE && self.small_uses <= Self::MOST_SMALL_USES
    }
}

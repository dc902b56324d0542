//! A map whose values are each made once, outside its lock.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;

use crate::key::Key;

/// Whoever is making the value holds the lock.
type Slot<V> = Arc<Mutex<Option<V>>>;

pub(crate) struct OnceMap<V>(Mutex<HashMap<Box<[u8]>, Slot<V>>>);

impl<V> Default for OnceMap<V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

/// A thread's interest in a slot. The last to lose interest in an empty one removes it.
struct Claim<'a, V> {
    map: &'a OnceMap<V>,
    key: &'a [u8],
    slot: Option<Slot<V>>,
}

impl<V> Drop for Claim<'_, V> {
    fn drop(&mut self) {
        let Some(slot) = self.slot.take() else { return };
        let mut map = self.map.0.lock();
        // The two are the map's and ours. With no other, nobody can be holding its lock.
        if Arc::strong_count(&slot) == 2 && slot.lock().is_none() {
            map.remove(self.key);
        }
        // Under the lock, so that the next to lose interest sees a count without this one.
        drop(slot);
    }
}

impl<V: Clone> OnceMap<V> {
    /// The value for `key`. Threads that want it while it is being made wait, and no others do. If
    /// `make` fails or panics, the next of them tries.
    pub(crate) fn get_or_make<E>(
        &self,
        key: &Key,
        make: impl FnOnce() -> Result<V, E>,
    ) -> Result<V, E> {
        let key = key.bytes();
        let mut map = self.0.lock();
        let slot = match map.get(key) {
            Some(slot) => slot.clone(),
            None => map.entry(key.into()).or_default().clone(),
        };
        drop(map);

        // From here on, a failure or a panic drops the claim, which clears the slot away.
        let mut claim = Claim { map: self, key, slot: None };
        let mut value = claim.slot.insert(slot).lock();
        let made = match &*value {
            Some(known) => known.clone(),
            None => value.insert(make()?).clone(),
        };
        drop(value);
        // The slot is full, so there is nothing to clear.
        claim.slot = None;
        Ok(made)
    }

    /// Removes the values that `keep` turns down, apart from any that a thread is asking for.
    pub(crate) fn retain(&self, mut keep: impl FnMut(&V) -> bool) {
        let mut map = self.0.lock();
        let unwanted = map.extract_if(|_, slot| {
            Arc::strong_count(slot) == 1 && !slot.lock().as_ref().is_some_and(&mut keep)
        });
        let unwanted: Vec<_> = unwanted.collect();
        // Destroying Vulkan objects takes time, which others should not have to wait for.
        drop(map);
        drop(unwanted);
    }

    pub(crate) fn len(&self) -> usize {
        self.0.lock().len()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::{Barrier, mpsc};
    use std::thread;

    use super::*;

    /// Has a second thread queue up behind a first that ends in `ending`.
    fn waiter_retries_after(ending: fn() -> Result<u32, ()>) {
        let map = OnceMap::default();
        let key = Key::of(1);
        let started = Barrier::new(2);
        thread::scope(|scope| {
            let first = scope.spawn(|| {
                map.get_or_make(&key, || {
                    started.wait();
                    while map.0.lock().values().any(|slot| Arc::strong_count(slot) < 3) {
                        thread::yield_now();
                    }
                    ending()
                })
            });
            started.wait();
            assert_eq!(map.get_or_make(&key, || Ok::<_, ()>(7)), Ok(7));
            assert!(!matches!(first.join(), Ok(Ok(_))));
        });
        assert_eq!(map.get_or_make(&key, || Err(())), Ok(7));
    }

    #[test]
    fn a_failure_wakes_the_waiters() {
        waiter_retries_after(|| Err(()));
    }

    #[test]
    fn a_panic_wakes_the_waiters() {
        waiter_retries_after(|| panic!("on purpose"));
    }

    #[test]
    fn a_failure_is_not_remembered() {
        let map = OnceMap::<u32>::default();
        assert_eq!(map.get_or_make(&Key::of(1), || Err(())), Err(()));
        assert_eq!(map.len(), 0);
    }

    #[test]
    fn other_keys_and_trims_do_not_wait() {
        let map = &OnceMap::default();
        let (started, has_started) = mpsc::channel();
        let (finish, may_finish) = mpsc::channel();
        thread::scope(|scope| {
            scope.spawn(move || {
                map.get_or_make(&Key::of(1), || {
                    started.send(()).unwrap();
                    may_finish.recv()
                })
            });
            has_started.recv().unwrap();
            assert_eq!(map.get_or_make(&Key::of(2), || Ok::<_, ()>(2)), Ok(2));
            map.retain(|_| false);
            finish.send(1).unwrap();
        });
        assert_eq!(map.get_or_make(&Key::of(1), || Err(())), Ok(1));
    }
}

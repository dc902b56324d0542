//! Measuring memory.
//!
//! Counting the heap is off outside [`peak`]. An allocator that always counted would slow the libraries that
//! allocate most, and flatter our ratios.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::time::Duration;

use anyhow::{Context, Result};

pub(crate) const MIB: usize = 1 << 20;

/// Has the C allocator keep what is freed, for the rest of the process.
///
/// lavapipe allocates some kilobytes for each draw. Whether glibc returns those to the system after
/// each frame is a matter of luck, and makes either contender's frames up to five times as long.
pub(crate) fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: these only tune the allocator.
    unsafe {
        libc::mallopt(libc::M_TRIM_THRESHOLD, libc::c_int::MAX);
        libc::mallopt(libc::M_TOP_PAD, 256 * MIB as libc::c_int);
    }
}

/// The bytes of the process that are in memory.
pub(crate) fn resident() -> Result<usize> {
    Ok(memory_stats::memory_stats().context("this system does not tell")?.physical_mem)
}

/// The most that [`resident`] rose during `run`, which is looked at every millisecond.
pub(crate) fn peak_resident(run: impl FnOnce() + Send) -> Result<usize> {
    let before = resident()?;
    std::thread::scope(|scope| {
        let worker = scope.spawn(run);
        let mut most = before;
        while !worker.is_finished() {
            most = most.max(resident()?);
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(most - before)
    })
}

#[derive(Clone, Copy, Default)]
struct Bytes {
    held: isize,
    peak: isize,
}

thread_local! {
    static COUNT: Cell<Option<Bytes>> = const { Cell::new(None) };
}

/// The most bytes that this thread held on the heap during `run`, beyond what it held before.
pub(crate) fn peak<T>(run: impl FnOnce() -> T) -> usize {
    COUNT.set(Some(Bytes::default()));
    drop(std::hint::black_box(run()));
    COUNT.take().map_or(0, |bytes| bytes.peak as usize)
}

#[inline]
fn count(change: isize) {
    if let Some(Bytes { held, peak }) = COUNT.get() {
        COUNT.set(Some(Bytes { held: held + change, peak: peak.max(held + change) }));
    }
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller's contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller's contract is the same.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size as isize - layout.size() as isize);
        // SAFETY: the caller's contract is the same.
        unsafe { System.realloc(block, layout, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: the caller's contract is the same.
        unsafe { System.dealloc(block, layout) }
    }
}

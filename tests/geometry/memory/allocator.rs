//! Counts what the calling thread allocates.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

/// An allocation that would take all running tests past this fails, and ends the run.
const CAP: usize = 2 << 30;

static TOTAL: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static CALLS: Cell<usize> = const { Cell::new(0) };
    static ALLOCATED: Cell<usize> = const { Cell::new(0) };
    static HELD: Cell<isize> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: it only counts, and passes each call on to the system's allocator or fails it.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if TOTAL.fetch_add(layout.size(), Relaxed) + layout.size() > CAP {
            return core::ptr::null_mut();
        }
        CALLS.set(CALLS.get() + 1);
        ALLOCATED.set(ALLOCATED.get() + layout.size());
        HELD.set(HELD.get() + layout.size() as isize);
        // SAFETY: the caller's promises are those that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        TOTAL.fetch_sub(layout.size(), Relaxed);
        HELD.set(HELD.get() - layout.size() as isize);
        // SAFETY: `pointer` came from `System`, with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// A thread that waits for the task pool also runs other tests' tasks, and would count what they
/// allocate. So this runs the calling test again in a process of its own, and returns true there.
#[cfg(feature = "mesh")]
pub fn is_alone(test: &str) -> bool {
    if std::env::var_os("MEMORY_TEST_ALONE").is_some() {
        return true;
    }
    let mut again = std::process::Command::new(std::env::current_exe().unwrap());
    again.args(["--exact", &format!("memory::{test}")]).env("MEMORY_TEST_ALONE", "1");
    let report = String::from_utf8(again.output().unwrap().stdout).unwrap();
    assert!(report.contains("ok. 1 passed"), "{report}");
    false
}

pub fn allocations(work: impl FnOnce()) -> usize {
    let before = CALLS.get();
    work();
    CALLS.get() - before
}

/// Whether or not they are freed again.
#[cfg(feature = "mesh")]
pub fn bytes_allocated(work: impl FnOnce()) -> usize {
    let before = ALLOCATED.get();
    work();
    ALLOCATED.get() - before
}

pub fn bytes_held(work: impl FnOnce()) -> isize {
    let before = HELD.get();
    work();
    HELD.get() - before
}

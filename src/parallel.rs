//! Shares work across Bevy's task pool, if it has threads and there is enough work.

use bevy::tasks::ComputeTaskPool;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The pool, if it has threads to share with.
pub(crate) fn pool() -> Option<&'static ComputeTaskPool> {
    ComputeTaskPool::try_get().filter(|pool| pool.thread_num() > 1)
}

/// Calls `work` with each chunk of `items` and the index at which it starts, and returns the
/// results in order. All chunks but the last are at least `least` long.
pub(crate) fn map_chunks<T: Send, R: Send + 'static>(
    items: &mut [T],
    least: usize,
    work: impl Fn(usize, &mut [T]) -> R + Sync,
) -> Vec<R> {
    map_chunks_beside(|| {}, items, least, work)
}

/// [`map_chunks`], while one of the threads first runs `alongside`.
pub(crate) fn map_chunks_beside<T: Send, R: Send + 'static>(
    alongside: impl FnOnce() + Send,
    items: &mut [T],
    least: usize,
    work: impl Fn(usize, &mut [T]) -> R + Sync,
) -> Vec<R> {
    let Some(pool) = pool().filter(|_| items.len() / 2 >= least.max(1)) else {
        alongside();
        return vec![work(0, items)];
    };
    // There are many chunks, as some are slower than others. There is only one task for each
    // thread: the caller helps too, and more tasks than cores would interrupt each other.
    let size = items.len().div_ceil(16 * pool.thread_num()).max(least);
    let tasks = pool.thread_num().min(items.len().div_ceil(size));
    let chunks = Mutex::new(items.chunks_mut(size).enumerate());
    let work_on = || {
        let chunks = core::iter::from_fn(|| lock(&chunks).next());
        Vec::from_iter(chunks.map(|(index, chunk)| (index, work(index * size, chunk))))
    };
    let results = pool.scope(|scope| {
        scope.spawn(async {
            alongside();
            work_on()
        });
        (1..tasks).for_each(|_| scope.spawn(async { work_on() }));
    });
    let mut results = Vec::from_iter(results.into_iter().flatten());
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// A panic in another task is passed on by the pool, so it need not be raised here too.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Writes to each page of a vector's spare capacity, while one thread runs `alongside`. The system
/// maps a page on its first use, which takes longer than filling it, and threads can share that work.
pub(crate) fn map_pages<T: Clone + Send + Sync>(
    alongside: impl FnOnce() + Send,
    items: &mut Vec<T>,
    filler: T,
) {
    const PAGE: usize = 4096;
    const PAGES_PER_TASK: usize = 256;
    let (spare, step) = (items.spare_capacity_mut(), (PAGE / size_of::<T>()).max(1));
    if spare.len() < 2 * PAGES_PER_TASK * step || pool().is_none() {
        return alongside();
    }
    map_chunks_beside(alongside, spare, PAGES_PER_TASK * step, |_, some| {
        some.iter_mut().step_by(step).for_each(|place| _ = place.write(filler.clone()));
    });
}

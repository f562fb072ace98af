//! Sharing work across Bevy's task pool, where there is one and the work is worth it.

use bevy::tasks::ComputeTaskPool;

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
    let Some(pool) = pool().filter(|_| items.len() / 2 >= least.max(1)) else {
        return vec![work(0, items)];
    };
    // Several chunks to a thread, as some are slower than others.
    let size = items.len().div_ceil(8 * pool.thread_num()).max(least);
    let work = &work;
    pool.scope(|scope| {
        for (index, chunk) in items.chunks_mut(size).enumerate() {
            scope.spawn(async move { work(index * size, chunk) });
        }
    })
}

/// Runs both, at once if that `is_worth_it`.
pub(crate) fn join(is_worth_it: bool, aside: impl FnOnce() + Send, here: impl FnOnce()) {
    let Some(pool) = pool().filter(|_| is_worth_it) else {
        aside();
        return here();
    };
    pool.scope(|scope| {
        scope.spawn(async { aside() });
        here();
    });
}

//! How our systems time themselves for the diagnostics.

use bevy::ecs::system::SystemParam;
use bevy::platform::sync::atomic::{AtomicU64, Ordering};
use bevy::platform::time::Instant;
use bevy::prelude::*;

#[derive(Clone, Copy)]
pub(crate) enum Stage {
    Sync,
    Move,
    Measure,
    #[cfg(feature = "gizmos")]
    Draw,
    #[cfg(feature = "inspector")]
    Inspector,
}

/// Nanoseconds spent so far in this frame. Systems time themselves, because a clock read before
/// and after a set would also count whatever else the executor ran meanwhile.
#[derive(Resource, Default)]
pub(crate) struct Spent([AtomicU64; 5]);

impl Spent {
    /// The milliseconds of each stage, which start again from zero.
    pub fn take(&self) -> [f64; 5] {
        self.0.each_ref().map(|spent| spent.swap(0, Ordering::Relaxed) as f64 / 1e6)
    }

    pub fn add_since(&self, stage: Stage, start: Instant) {
        self.0[stage as usize].fetch_add(start.elapsed().as_nanos() as u64, Ordering::Relaxed);
    }
}

#[derive(SystemParam)]
pub(crate) struct Stopwatch<'w>(Option<Res<'w, Spent>>);

impl Stopwatch<'_> {
    /// Counts the time towards `stage` until the result is dropped.
    pub fn start(&self, stage: Stage) -> Option<Timing<'_>> {
        let spent = self.0.as_deref()?;
        Some(Timing(spent, stage, Instant::now()))
    }
}

pub(crate) struct Timing<'a>(&'a Spent, Stage, Instant);

impl Drop for Timing<'_> {
    fn drop(&mut self) {
        self.0.add_since(self.1, self.2);
    }
}

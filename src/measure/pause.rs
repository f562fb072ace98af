//! Tells when there are few enough intersections to track them again.
//!
//! Counting all of a crowd takes a long frame, so the count is spread over many frames.

use super::{GeometrySettings, finding};
use crate::index::{KeySet, Scene};

/// A count takes at most so many frames, so a change is noticed within twice as many.
const FRAMES_PER_COUNT: usize = 48;
/// The segments and intersections to count in a frame, however low the limit is.
const LEAST_PER_FRAME: usize = 4096;

#[derive(Default)]
pub(super) struct Pause {
    count: Option<Count>,
    /// A shape has changed since the last count began.
    has_changed: bool,
}

/// The intersections of the segments with a key below `next_key`.
#[derive(Default)]
struct Count {
    next_key: usize,
    total: usize,
}

impl Pause {
    pub fn is_over(&mut self, scene: &Scene, settings: GeometrySettings, changed: &KeySet) -> bool {
        self.has_changed |= !changed.is_empty();
        let begin = || core::mem::take(&mut self.has_changed).then(Count::default);
        let Some(Count { next_key, mut total }) = self.count.take().or_else(begin) else {
            return false;
        };
        let work = settings.max_intersections.saturating_add(scene.segments.len());
        let mut budget = LEAST_PER_FRAME + work / FRAMES_PER_COUNT;
        for key in scene.segments.keys_from(next_key) {
            if budget == 0 {
                self.count = Some(Count { next_key: key, total });
                return false;
            }
            let found = finding::count_led_by(scene, settings, key);
            total += found;
            if total > settings.max_intersections {
                return false;
            }
            budget = budget.saturating_sub(1 + found);
        }
        true
    }
}

//! Tells when there are few enough intersections to track them again.
//!
//! Counting very many intersections at once would stall a frame, so it is spread over many frames.

use super::{
    GeometrySettings, convex_pairs,
    narrow_phase::{NarrowPhase, widened},
};
use crate::index::{GeometryIndex, key};
use crate::search::{BodyVolume, Kinds, Search};
use bevy::utils::default;

/// A count takes at most so many frames, so a change is noticed within twice as many.
const FRAMES_PER_COUNT: usize = 48;
/// The shapes and intersections to count in a frame, however low the limit is.
const LEAST_PER_FRAME: usize = 4096;

#[derive(Default)]
pub(super) struct Pause {
    count: Option<Count>,
    /// A shape has changed since the last count began.
    pub has_changed: bool,
}

/// The intersections of the shapes with a key below `next_key`.
#[derive(Default)]
struct Count {
    next_key: usize,
    total: usize,
}

impl Pause {
    pub fn is_over(&mut self, index: &GeometryIndex, settings: GeometrySettings) -> bool {
        let begin = || core::mem::take(&mut self.has_changed).then(Count::default);
        let Some(Count { next_key, mut total }) = self.count.take().or_else(begin) else {
            return false;
        };
        let work = settings
            .max_intersections
            .saturating_add(index.scene.segments.len() + index.scene.convex_count());
        let mut budget = LEAST_PER_FRAME + work / FRAMES_PER_COUNT;
        let keys =
            next_key..index.scene.segments.key_limit().max(index.scene.instances.key_limit());
        for key in keys.filter(|&key| index.scene.contains(key)) {
            if budget == 0 {
                self.count = Some(Count { next_key: key, total });
                return false;
            }
            let found = count_led_by(index, settings, key);
            total += found;
            if total > settings.max_intersections {
                return false;
            }
            budget = budget.saturating_sub(1 + found);
        }
        true
    }
}

/// How many intersections have the shape with this key as their first entity.
fn count_led_by(index: &GeometryIndex, settings: GeometrySettings, own: usize) -> usize {
    let (segments, filter, count) = (&index.scene.segments, settings.tracked.into(), default());
    let search = Search::new(index, &filter).with_zones();
    let mut narrow = NarrowPhase::new(search, settings.max_intersections, &count);
    if let Some(segment) = segments.get(own).filter(|it| it.filter.is_on(settings.tracked)) {
        search.visit_shapes(
            Kinds::All,
            &BodyVolume::of(&widened(&segment)),
            0.0,
            &mut |shape, limit| {
                let is_second =
                    key(shape.entity()) > own || segments.locate(key(shape.entity())).is_none();
                if is_second { narrow.test_shape(&segment, shape, limit) } else { limit }
            },
        );
    } else if let Some(instance) = index
        .scene
        .instance(own)
        .filter(|it| it.geometry.is_convex() && it.filter.is_on(settings.tracked))
    {
        convex_pairs::test_instance(search, settings.tracked, instance, |_| true, &mut narrow);
    }
    narrow.found.len()
}

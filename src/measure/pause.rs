//! Tells when there are few enough intersections to track them again.
//!
//! Counting very many intersections at once would stall a frame, so it is spread over many frames.

use super::instance_pairs;
use super::narrow_phase::{NarrowPhase, widened};
use super::pair_rule::Role;
use super::profiles::Profiles;
use crate::index::GeometryIndex;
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
    pub fn is_over(&mut self, (index, profiles): (&GeometryIndex, &Profiles), max: usize) -> bool {
        let begin = || core::mem::take(&mut self.has_changed).then(Count::default);
        let Some(Count { next_key, mut total }) = self.count.take().or_else(begin) else {
            return false;
        };
        let work = max.saturating_add(index.scene.segments.len() + index.scene.instances.len());
        let mut budget = LEAST_PER_FRAME + work / FRAMES_PER_COUNT;
        let keys =
            next_key..index.scene.segments.key_limit().max(index.scene.instances.key_limit());
        for key in keys.filter(|&key| profiles.get(key).is_some_and(|it| it.role != Role::Passive))
        {
            if budget == 0 {
                self.count = Some(Count { next_key: key, total });
                return false;
            }
            let found = count_led_by((index, profiles), max, key);
            total += found;
            if total > max {
                return false;
            }
            budget = budget.saturating_sub(1 + found);
        }
        true
    }
}

/// How many intersections have the shape with this key as their first entity.
fn count_led_by((index, profiles): (&GeometryIndex, &Profiles), max: usize, own: usize) -> usize {
    let (filter, count) = (profiles.wanted(own, Role::ALL).into(), default());
    let search = Search::new(index, &filter).with_zones();
    let mut narrow = NarrowPhase::new(search, profiles, max, &count);
    if let Some(segment) = index.scene.segments.get(own) {
        let volume = BodyVolume::of(&widened(&segment));
        search.visit_shapes(Kinds::All, &volume, 0.0, &mut |shape, limit| {
            let is_second = profiles.are_in_order([segment.filter.entity, shape.entity()]);
            if is_second { narrow.test_shape(&segment, shape, limit) } else { limit }
        });
    } else if let Some(instance) = index.scene.instance(own) {
        instance_pairs::test_instance((index, profiles), instance, |_| true, &mut narrow);
    }
    narrow.found.len()
}

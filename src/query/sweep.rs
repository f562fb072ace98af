//! The first thing that a moving body touches.

use super::GeometryQuery;
use crate::math::Vector;
use crate::primitive::{Body, Cast, Part};
use crate::search::{Filter, Hit, NearContact, Search};
use crate::shapes::Segment;
use crate::tolerance::NEGLIGIBLE_MARGIN;
use bevy::{math::DVec3, prelude::*};

impl GeometryQuery<'_> {
    /// The first thing that `body` touches on its way from `at` to `at + motion`, and how far it
    /// gets, with no skin.
    ///
    /// A body that starts overlapping something hits it at distance 0, with a `depth`. One that
    /// only starts in contact, as it does after moving to an earlier hit, may move away or along.
    #[inline]
    pub fn sweep<'f, V: Vector>(
        &self,
        body: Segment,
        at: V,
        motion: V,
        filter: impl Into<Filter<'f>>,
    ) -> Option<Hit<V>> {
        self.search::<V>(&filter.into()).sweep(body, at.lift(), motion.lift()).map(Hit::lower)
    }
}

impl Search<'_> {
    #[inline(never)]
    fn sweep(self, body: Segment, at: Vec3, motion: Vec3) -> Option<Hit> {
        let (placed, motion) = (self.body(body, at)?, self.motion(motion)?);
        let hit = self.sweep_placed(&placed, motion);
        let travelled = |hit: Hit| motion.normalize_or_zero() * f64::from(hit.distance);
        let path = || vec![at, at + hit.map_or(motion, travelled).as_vec3()];
        self.record(Some(body), hit.as_slice(), path);
        hit
    }

    fn sweep_placed(self, body: &Body, motion: DVec3) -> Option<Hit> {
        let heading @ (direction, length) = motion.normalize_and_length();
        // A touch at the very end of the motion counts, within the margin.
        let touch = |part: &Part, limit: f64| {
            let (reach, tolerance) = (part.reach(body), part.tolerance(body));
            let cast = Cast { axis: body.axis, direction, reach, limit: f64::INFINITY };
            let grazed = part.time_of_impact(Cast { reach: reach + tolerance, limit, ..cast })?;
            let has_margin = tolerance > NEGLIGIBLE_MARGIN * reach;
            let met = has_margin.then(|| part.time_of_impact(cast)).flatten();
            Some(f64::from(met.map_or(grazed, |met| met.min(length)) as f32))
        };
        let mut first = self.first_obstacle(body, heading, 0.0, touch)?;

        // A body that starts in contact hits at once, or later at a shallow angle, on the same wall
        // or its next piece. Only then is it worth looking for contacts at the start.
        let rounding = 4.0 * body.rounding(body.centre()) + 2.0 * first.candidate.part.margin;
        let closing = first.contact.normal.dot(direction);
        if first.travel == 0.0
            || closing * closing * first.candidate.part.reach(body) <= 16.0 * rounding
        {
            let mut tightest = None;
            self.visit_near_contacts(body, rounding, direction, |near| {
                tightest = tightest.into_iter().chain([near]).min_by(NearContact::tightest_first)
            });
            if let Some(NearContact { separation, obstacle }) = tightest {
                if separation < -rounding || length == 0.0 {
                    return Some(Hit::at_contact(&obstacle.candidate, &obstacle.contact, 0.0));
                }
                let (depth, ahead) = (separation.min(0.0) - rounding, length + 4.0 * rounding);
                first = self.first_obstacle(body, heading, 0.0, |part, limit| {
                    part.obstructs(body, direction, depth, ahead).and_then(|_| touch(part, limit))
                })?;
            }
        }
        Some(Hit { depth: 0.0, ..Hit::at_contact(&first.candidate, &first.contact, first.travel) })
    }
}

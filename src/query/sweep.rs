//! The first thing that a moving body touches.

use super::{Filter, GeometryQuery, Hit, Rank, Search, Zones};
use crate::{
    index::{Found, Passage, Place},
    math::Vector,
    part::{Body, Gap, Part},
    shapes::Segment,
};
use bevy::{math::DVec3, prelude::*};
use core::cmp::Ordering;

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

/// A part in a body's way.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Obstacle {
    pub found: Found,
    /// How far the body goes before it.
    pub travel: f64,
    /// Between the two, there.
    pub gap: Gap,
}

impl Obstacle {
    /// Whether the body meets a flat side, and not an edge, a corner or something round.
    pub fn is_on_face(&self) -> bool {
        self.found
            .part
            .face_normal()
            .is_some_and(|face| face.dot(self.gap.normal).abs() >= 1.0 - 1e-6)
    }
}

/// A part that is close to a body at rest.
#[derive(Clone, Copy)]
pub(crate) struct Crowding {
    pub room: f64,
    pub obstacle: Obstacle,
}

impl Crowding {
    pub fn tightest_first(&self, other: &Self) -> Ordering {
        let place =
            |Obstacle { found, .. }: &Obstacle| Rank::new(0.0, found.tag.entity, found.number);
        self.room.total_cmp(&other.room).then(place(&self.obstacle).cmp(&place(&other.obstacle)))
    }
}

impl Search<'_> {
    /// The first part for which `travel` gives a distance. It gets the part and the distance to
    /// beat, and may look `clearance` beyond the body's surface.
    pub fn first_obstacle(
        self,
        body: &Body,
        (direction, length): (DVec3, f64),
        clearance: f64,
        mut travel: impl FnMut(&Part, f64) -> Option<f64>,
    ) -> Option<Obstacle> {
        let (mut rank, mut first, mut reach) = (Rank::LAST, None, length);
        let path = Passage::of(body, direction, clearance.max(0.0));
        self.visit_parts(&path, Zones::OnRequest, (length as f32).next_up(), |found, limit| {
            let Some(travel) = travel(&found.part, reach) else { return limit };
            let offered = Rank::new(travel, found.tag.entity, found.number);
            if offered < rank {
                (rank, first) = (offered, Some((*found, travel)));
                // Those that round to the same distance may still win the tie.
                reach = length.min((travel as f32).next_up().into());
            }
            reach as f32
        });
        first.map(|(found, travel)| Obstacle {
            found,
            travel,
            gap: found.part.gap(&body.moved(direction * travel), -direction),
        })
    }

    /// Calls `found` with each part that leaves the body no more than `room`, in no order.
    pub fn visit_crowding(
        self,
        body: &Body,
        room: f64,
        hint: DVec3,
        mut found: impl FnMut(Crowding),
    ) {
        self.visit_parts(&Place::of(body), Zones::OnRequest, room as f32, |near, limit| {
            let gap = near.part.gap(body, hint);
            let left = near.part.room(body, gap.distance);
            if left <= room {
                found(Crowding {
                    room: left,
                    obstacle: Obstacle { found: *near, travel: 0.0, gap },
                });
            }
            limit
        });
    }

    #[inline(never)]
    fn sweep(self, body: Segment, at: Vec3, motion: Vec3) -> Option<Hit> {
        let (placed, motion) = (self.body(body, at)?, self.motion(motion)?);
        let hit = self.sweep_placed(&placed, motion);
        self.record(Some(body), hit.as_slice(), || {
            vec![
                at,
                at + hit
                    .map_or(motion, |hit| motion.normalize_or_zero() * f64::from(hit.distance))
                    .as_vec3(),
            ]
        });
        hit
    }

    fn sweep_placed(self, body: &Body, motion: DVec3) -> Option<Hit> {
        let heading @ (direction, length) = motion.normalize_and_length();
        // Touching at the very end counts, and there the margin is along the way.
        let touch = |part: &Part, limit: f64| {
            let (reach, tolerance) = (part.reach(body), part.tolerance(body));
            let grazed = part.travel(body.axis, direction, reach + tolerance, limit)?;
            let has_margin = tolerance > 1e-10 * reach;
            let met = has_margin
                .then(|| part.travel(body.axis, direction, reach, f64::INFINITY))
                .flatten();
            Some(f64::from(met.map_or(grazed, |met| met.min(length)) as f32))
        };
        let mut first = self.first_obstacle(body, heading, 0.0, touch)?;

        // A start in contact shows as a hit at once, or as a graze further on: on the same wall, or
        // on the next piece of it. Only then is it worth looking for.
        let rounding = 4.0 * body.rounding(body.centre()) + 2.0 * first.found.part.margin;
        let closing = first.gap.normal.dot(direction);
        if first.travel == 0.0
            || closing * closing * first.found.part.reach(body) <= 16.0 * rounding
        {
            let mut tightest = None;
            self.visit_crowding(body, rounding, direction, |near| {
                tightest = tightest.into_iter().chain([near]).min_by(Crowding::tightest_first)
            });
            match tightest {
                Some(Crowding { room, obstacle: deepest }) if room < -rounding || length == 0.0 => {
                    return Some(Hit::across(&deepest.found, &deepest.gap, 0.0));
                }
                Some(Crowding { room, .. }) => {
                    let digs_in = |part: &Part, limit: f64| {
                        part.obstructs(
                            body,
                            direction,
                            room.min(0.0) - rounding,
                            length + 4.0 * rounding,
                        )?;
                        touch(part, limit)
                    };
                    first = self.first_obstacle(body, heading, 0.0, digs_in)?;
                }
                None => {}
            }
        }
        Some(Hit { depth: 0.0, ..Hit::across(&first.found, &first.gap, first.travel) })
    }
}

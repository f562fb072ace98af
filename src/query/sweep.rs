//! The first thing that a moving body touches.

use super::{Filter, GeometryQuery, Hit, Rank, Search, Zones};
use crate::{
    index::{Found, Path, Place},
    math::Vector,
    part::{Body, Gap, Part},
    shapes::Segment,
};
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

/// A part in a body's way.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Obstacle {
    pub found: Found,
    /// How far the body goes before it.
    pub travel: f64,
    /// Between the two, there.
    pub gap: Gap,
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
        let path = Path::of_body(body, direction, clearance.max(0.0));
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

    /// The parts with less than `room` between them and the body, tightest first, each with its room.
    pub fn crowding(
        self,
        body: &Body,
        room: f64,
        hint: DVec3,
    ) -> smallvec::SmallVec<[(f64, Obstacle); 4]> {
        let mut near = smallvec::SmallVec::<[(f64, Obstacle); 4]>::new();
        self.visit_parts(&Place::of(body), Zones::OnRequest, room as f32, |found, limit| {
            let gap = found.part.gap(body, hint);
            let left = found.part.room(body, gap.distance);
            if left <= room {
                near.push((left, Obstacle { found: *found, travel: 0.0, gap }));
            }
            limit
        });
        let place =
            |obstacle: &Obstacle| Rank::new(0.0, obstacle.found.tag.entity, obstacle.found.number);
        near.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(place(&a.1).cmp(&place(&b.1))));
        near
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
            let met = part.travel(body.axis, direction, reach, f64::INFINITY);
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
            match self.crowding(body, rounding, direction).first() {
                Some(&(room, deepest)) if room < -rounding || length == 0.0 => {
                    return Some(Hit::across(&deepest.found, &deepest.gap, 0.0));
                }
                Some(&(room, _)) => {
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

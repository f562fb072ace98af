//! What a moving body touches.

use super::GeometryQuery;
use crate::math::Vector;
use crate::primitive::{Contact, Part, WorldBody};
use crate::search::{
    Answer, Best, Filter, Hit, Kinds, NearContact, Obstacle, Rank, Request, Search, SweepVolume,
};
use crate::shapes::Body;
use crate::tolerance::{NEGLIGIBLE_MARGIN, POSITION_ROUNDING};
use bevy::{math::DVec3, prelude::*};

impl GeometryQuery<'_> {
    /// The first thing that `body` touches on its way from `at` to `at + motion`, and how far it
    /// gets, with no skin.
    ///
    /// A body that starts overlapping something hits it at distance 0, with a `depth`. One that
    /// only starts in contact, as it does after moving to an earlier hit, may move away or along.
    /// A box passes through a gap of exactly its own size.
    #[inline]
    #[track_caller]
    pub fn sweep<'f, V: Vector>(
        &self,
        body: impl Into<Body>,
        at: V,
        motion: V,
        filter: impl Into<Filter<'f>>,
    ) -> Option<Hit<V>> {
        let (filter, body, at, motion) = (filter.into(), body.into(), at.lift(), motion.lift());
        let search = self.search::<V>(&filter);
        let hit = search.sweep(&body, at, motion);
        search.record(|| (Request::Sweep { body: body.clone(), at, motion }, Answer::hit(hit)));
        hit.map(Hit::lower)
    }

    /// The first touch of each entity on the way, as [`sweep`](Self::sweep) gives it, nearest first.
    #[track_caller]
    pub fn sweep_all<'f, V: Vector>(
        &self,
        body: impl Into<Body>,
        at: V,
        motion: V,
        filter: impl Into<Filter<'f>>,
    ) -> Vec<Hit<V>> {
        let (filter, body, at, motion) = (filter.into(), body.into(), at.lift(), motion.lift());
        let search = self.search::<V>(&filter);
        let hits = search.sweep_all(&body, at, motion).unwrap_or_default();
        search.record(|| (Request::SweepAll { body, at, motion }, Answer::hits(&hits)));
        Hit::lower_all(hits)
    }
}

#[derive(Clone, Copy)]
struct Sweep<'a> {
    body: &'a WorldBody<'a>,
    direction: DVec3,
    length: f64,
    /// For a body that starts in contact: the separation, below zero, that it must reach to hit a part.
    least_depth: Option<f64>,
    /// Whether a hull passes what it only grazes. Few do, so the first search does not test that.
    passes_grazes: bool,
}

impl<'a> Sweep<'a> {
    fn new(body: &'a WorldBody<'a>, motion: DVec3) -> Self {
        let (direction, length) = motion.normalize_and_length();
        Self { body, direction, length, least_depth: None, passes_grazes: true }
    }

    /// How close to a part the body starts, if it starts in contact.
    fn skin(&self, part: &Part) -> f64 {
        4.0 * self.body.rounding(self.body.centre()) + 2.0 * part.margin
    }

    /// Whether the body would only graze a part, and never get `depth` into it.
    fn grazes(&self, part: &Part, depth: f64) -> bool {
        part.time_of_impact(self.body, self.direction, part.reach(self.body) - depth, f64::INFINITY)
            .is_none()
    }

    /// A touch at the very end of the motion counts, within the margin.
    #[inline]
    fn travel(&self, part: &Part, limit: f64) -> Option<f64> {
        let Self { body, direction, length, least_depth, passes_grazes } = *self;
        if let Some(depth) = least_depth {
            part.obstructs(body, direction, depth, length + 4.0 * self.skin(part))?;
        }
        let (reach, tolerance) = (part.reach(body), part.tolerance(body));
        let impact = |reach, limit| part.time_of_impact(body, direction, reach, limit);
        let travel = if body.core_radius() > 0.0 && reach <= body.radius + part.radius() {
            let met = impact(reach, limit + tolerance)
                .or_else(|| (length == 0.0 && part.touches(body)).then_some(0.0))?;
            let rounding = POSITION_ROUNDING * (body.magnitude() + met) + tolerance;
            (met == 0.0 || !passes_grazes || !self.grazes(part, 2.0 * rounding))
                .then_some(met.min(length))?
        } else {
            let grazed = impact(reach + tolerance, limit)?;
            let has_margin = tolerance > NEGLIGIBLE_MARGIN * reach;
            let met = has_margin.then(|| impact(reach, f64::INFINITY)).flatten();
            met.map_or(grazed, |met| met.min(length))
        };
        Some(f64::from(travel as f32))
    }

    /// A body that starts in contact hits at once, or later at a shallow angle, on the same wall or
    /// its next piece. Only then is it worth looking for contacts at the start.
    fn may_start_in_contact(&self, Obstacle { candidate, travel, contact }: &Obstacle) -> bool {
        let (part, closing) = (&candidate.part, contact.normal.dot(self.direction));
        let skin = self.skin(part);
        *travel == 0.0
            || match self.body.core_radius() > 0.0 {
                true => -closing * travel <= skin || self.grazes(part, 2.0 * skin),
                false => closing * closing * part.reach(self.body) <= 16.0 * skin,
            }
    }

    /// Whether a contact at the start is a hit.
    fn is_stuck_at(&self, near: &NearContact, skin: f64) -> bool {
        near.separation < -skin || self.length == 0.0
    }
}

fn hit_on(Obstacle { candidate, contact, travel }: &Obstacle) -> Hit {
    Hit { depth: 0.0, ..Hit::at_contact(candidate, contact, *travel) }
}

fn hit_at_start(NearContact { obstacle, .. }: &NearContact) -> Hit {
    Hit::at_contact(&obstacle.candidate, &obstacle.contact, 0.0)
}

impl Search<'_> {
    #[inline(never)]
    fn sweep(self, body: &Body, at: Vec3, motion: Vec3) -> Option<Hit> {
        let (local, motion) = (self.body(body), self.motion(motion)?);
        self.first_touch(Sweep::new(&local.as_ref()?.at(self.point(at)?), motion))
    }

    fn first_touch(self, sweep: Sweep) -> Option<Hit> {
        let Sweep { body, direction, length, .. } = sweep;
        let find = |sweep: Sweep| {
            self.first_obstacle(body, (direction, length), 0.0, |part, limit| {
                sweep.travel(part, limit)
            })
        };
        let mut first = find(Sweep { passes_grazes: false, ..sweep })?;
        if !sweep.may_start_in_contact(&first) {
            return Some(hit_on(&first));
        }
        if body.core_radius() > 0.0 && first.travel > 0.0 {
            first = find(sweep)?;
        }
        let (skin, mut tightest) = (sweep.skin(&first.candidate.part), None);
        self.visit_near_contacts(body, skin, direction, |near| {
            tightest = tightest.into_iter().chain([near]).min_by(NearContact::tightest_first)
        });
        match tightest {
            None => Some(hit_on(&first)),
            Some(near) if sweep.is_stuck_at(&near, skin) => Some(hit_at_start(&near)),
            Some(near) => {
                let least_depth = Some(near.separation.min(0.0) - skin);
                find(Sweep { least_depth, ..sweep }).as_ref().map(hit_on)
            }
        }
    }

    fn sweep_all(self, body: &Body, at: Vec3, motion: Vec3) -> Option<Vec<Hit>> {
        let (local, motion) = (self.body(body)?, self.motion(motion)?);
        let placed = &local.at(self.point(at)?);
        let mut sweep @ Sweep { direction, length, .. } = Sweep::new(placed, motion);

        let (mut contacts, mut hits) = (Vec::new(), Vec::new());
        let skin = 4.0 * placed.rounding(placed.centre());
        self.visit_near_contacts(placed, skin, direction, |near| contacts.push(near));
        contacts.sort_unstable_by(NearContact::tightest_first);
        for near in &contacts {
            let skin = sweep.skin(&near.obstacle.candidate.part);
            match sweep.is_stuck_at(near, skin) {
                true => hits.push(hit_at_start(near)),
                false => _ = sweep.least_depth.get_or_insert(near.separation.min(0.0) - skin),
            }
        }

        let path = SweepVolume::of(placed, direction, 0.0);
        self.visit_shapes(Kinds::All, &path, (length as f32).next_up(), &mut |shape, limit| {
            let mut first = Best::NONE;
            self.visit_parts_of(shape, &path, limit, |candidate, limit| {
                let stops =
                    |&travel: &f64| self.stops_body(candidate, placed, Some(direction), travel);
                let Some(travel) = sweep.travel(&candidate.part, length).filter(stops) else {
                    return limit;
                };
                first.offer(Rank::of(candidate, travel), || (*candidate, travel));
                first.rank.distance().next_up()
            });
            hits.extend(first.item.map(|(candidate, travel)| {
                let exposed = self.obstacle(candidate, placed, direction, travel);
                if exposed.candidate.entity() == candidate.entity() {
                    return hit_on(&exposed);
                }
                let own = candidate.part.contact(&placed.moved(direction * travel), -direction);
                let contact = Contact { normal: exposed.contact.normal, ..own };
                hit_on(&Obstacle { candidate, travel, contact })
            }));
            limit
        });
        // The sort is stable, so an overlap at the start is the hit that an entity keeps.
        hits.sort_by_key(|hit| hit.entity);
        hits.dedup_by_key(|hit| hit.entity);
        hits.sort_unstable_by_key(Hit::rank);
        Some(hits)
    }
}

//! The parts that are in the way of a moving body, or close to one at rest.

use super::{Best, BodyVolume, Rank, Search, SweepVolume};
use crate::index::Candidate;
use crate::primitive::{Contact, Part, WorldBody};
use crate::tolerance::SAME_NORMAL_COSINE;
use bevy::math::DVec3;
use core::cmp::Ordering;

/// A part in a body's way.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Obstacle<'a> {
    pub candidate: Candidate<'a>,
    /// How far the body moves before it gets there.
    pub travel: f64,
    /// The contact at that place.
    pub contact: Contact,
}

impl Obstacle<'_> {
    /// Whether the body meets a flat side, and not an edge, a corner or something round.
    pub fn is_on_face(&self) -> bool {
        let is_parallel = |face: DVec3| face.dot(self.contact.normal).abs() >= SAME_NORMAL_COSINE;
        self.candidate.part.face_towards(self.contact.normal).is_some_and(is_parallel)
    }
}

/// A part that is close to a body at rest.
#[derive(Clone, Copy)]
pub(crate) struct NearContact<'a> {
    pub separation: f64,
    pub obstacle: Obstacle<'a>,
}

impl NearContact<'_> {
    pub fn tightest_first(&self, other: &Self) -> Ordering {
        let rank = |near: &Self| Rank::of(&near.obstacle.candidate, 0.0);
        self.separation.total_cmp(&other.separation).then(rank(self).cmp(&rank(other)))
    }
}

impl<'a> Search<'a> {
    /// The first part for which `travel` gives a distance. That closure gets a part and the
    /// distance to beat, and may look up to `clearance` beyond the surface of the body.
    pub fn first_obstacle(
        self,
        body: &WorldBody,
        (direction, length): (DVec3, f64),
        clearance: f64,
        mut travel: impl FnMut(&Part, f64) -> Option<f64>,
    ) -> Option<Obstacle<'a>> {
        let (mut first, mut reach) = (Best::NONE, length);
        let path = SweepVolume::of(body, direction, clearance.max(0.0));
        self.visit_parts(&path, (length as f32).next_up(), |candidate, limit| {
            let Some(travel) = travel(&candidate.part, reach) else { return limit };
            if !self.stops_body(candidate, body, Some(direction), travel) {
                return limit;
            }
            if first.offer(Rank::of(candidate, travel), || (*candidate, travel)) {
                // Those that round to the same distance may still win the tie.
                reach = length.min((travel as f32).next_up().into());
            }
            reach as f32
        });
        first.item.map(|(candidate, travel)| self.obstacle(candidate, body, direction, travel))
    }

    /// What a body meets when it reaches a part. At a sharp corner, that may be a neighbour.
    #[inline]
    pub fn obstacle(
        self,
        candidate: Candidate<'a>,
        body: &WorldBody,
        direction: DVec3,
        travel: f64,
    ) -> Obstacle<'a> {
        let (there, part) = (body.moved(direction * travel), &candidate.part);
        let is_sharp = body.hull.is_some() && body.radius + part.radius() == 0.0;
        let entry = is_sharp.then(|| self.exposed_entry(candidate, &there, direction)).flatten();
        let (candidate, contact) =
            entry.unwrap_or_else(|| (candidate, part.contact(&there, -direction)));
        Obstacle { candidate, travel, contact }
    }

    /// Calls `visit` with each part that may be within `distance` of a body.
    #[inline]
    pub fn visit_near(
        self,
        body: &WorldBody,
        distance: f64,
        visit: impl FnMut(&Candidate<'a>, f32) -> f32,
    ) {
        self.visit_parts(&BodyVolume::of(body), distance.max(0.0) as f32, visit);
    }

    /// Calls `visit` with each part that is at most `separation` from the body, in no order.
    pub fn visit_near_contacts(
        self,
        body: &WorldBody,
        separation: f64,
        hint: DVec3,
        mut visit: impl FnMut(NearContact<'a>),
    ) {
        self.visit_near(body, separation, |near, limit| {
            let is_far = || !near.part.is_within(body, near.part.reach(body) + separation);
            if body.hull.is_some() && is_far() {
                return limit;
            }
            let contact = near.part.contact(body, hint);
            let left = near.part.separation(body, contact.distance);
            if left <= separation && self.stops_body(near, body, None, 0.0) {
                let obstacle = Obstacle { candidate: *near, travel: 0.0, contact };
                visit(NearContact { separation: left, obstacle });
            }
            limit
        });
    }
}

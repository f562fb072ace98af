//! The parts that are in the way of a moving body, or close to one at rest.

use super::{Best, BodyVolume, Rank, Search, SweepVolume};
use crate::index::Candidate;
use crate::primitive::{Body, Contact, Part};
use crate::tolerance::SAME_NORMAL_COSINE;
use bevy::math::DVec3;
use core::cmp::Ordering;

/// A part in a body's way.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Obstacle {
    pub candidate: Candidate,
    /// How far the body moves before it gets there.
    pub travel: f64,
    /// The contact at that place.
    pub contact: Contact,
}

impl Obstacle {
    /// Whether the body meets a flat side, and not an edge, a corner or something round.
    pub fn is_on_face(&self) -> bool {
        let is_parallel = |face: DVec3| face.dot(self.contact.normal).abs() >= SAME_NORMAL_COSINE;
        self.candidate.part.face_normal().is_some_and(is_parallel)
    }
}

/// A part that is close to a body at rest.
#[derive(Clone, Copy)]
pub(crate) struct NearContact {
    pub separation: f64,
    pub obstacle: Obstacle,
}

impl NearContact {
    pub fn tightest_first(&self, other: &Self) -> Ordering {
        let rank = |near: &Self| Rank::of(&near.obstacle.candidate, 0.0);
        self.separation.total_cmp(&other.separation).then(rank(self).cmp(&rank(other)))
    }
}

impl Search<'_> {
    /// The first part for which `travel` gives a distance. That closure gets a part and the
    /// distance to beat, and may look up to `clearance` beyond the surface of the body.
    pub fn first_obstacle(
        self,
        body: &Body,
        (direction, length): (DVec3, f64),
        clearance: f64,
        mut travel: impl FnMut(&Part, f64) -> Option<f64>,
    ) -> Option<Obstacle> {
        let (mut first, mut reach) = (Best::NONE, length);
        let path = SweepVolume::of(body, direction, clearance.max(0.0));
        self.visit_parts(&path, (length as f32).next_up(), |candidate, limit| {
            let Some(travel) = travel(&candidate.part, reach) else { return limit };
            if first.offer(Rank::of(candidate, travel), || (*candidate, travel)) {
                // Those that round to the same distance may still win the tie.
                reach = length.min((travel as f32).next_up().into());
            }
            reach as f32
        });
        first.item.map(|(candidate, travel)| Obstacle {
            candidate,
            travel,
            contact: candidate.part.contact(&body.moved(direction * travel), -direction),
        })
    }

    /// Calls `visit` with each part that is at most `separation` from the body, in no order.
    pub fn visit_near_contacts(
        self,
        body: &Body,
        separation: f64,
        hint: DVec3,
        mut visit: impl FnMut(NearContact),
    ) {
        self.visit_parts(&BodyVolume::of(body), separation as f32, |near, limit| {
            let contact = near.part.contact(body, hint);
            let left = near.part.separation(body, contact.distance);
            if left <= separation {
                let obstacle = Obstacle { candidate: *near, travel: 0.0, contact };
                visit(NearContact { separation: left, obstacle });
            }
            limit
        });
    }
}

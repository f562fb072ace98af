//! Pushes a body out of what it overlaps.

use super::{Mover, clip};
use crate::search::{NearContact, Obstacle};
use crate::{index::key, tolerance::LEAST_PROGRESS};
use bevy::math::DVec3;
use smallvec::SmallVec;

const MAX_PUSHES: usize = 16;
/// The squared sine of the angle between two surfaces.
const NARROW_WEDGE: f64 = 0.125;

impl Mover<'_> {
    /// Frees the body from what it overlaps, as far as it can without entering anything else.
    /// Between surfaces that face each other, a push makes almost no progress and is not made.
    /// Returns whether it is left in a hull or in the wall of a `Solid`.
    pub(in crate::character) fn depenetrate(&mut self, hint: DVec3) -> bool {
        for pushes_left in (0..=MAX_PUSHES).rev() {
            let unit = self.unit();
            self.shape.inset = self.inset(unit);
            let mut near = SmallVec::<NearContact, 4>::new();
            self.search.visit_near_contacts(&self.body(), 4.0 * unit, hint, |it| near.push(it));
            near.iter_mut().for_each(|near| self.break_tie(&mut near.obstacle));
            near.sort_unstable_by(NearContact::tightest_first);
            self.clearance = near
                .first()
                .map_or(unit, |tightest| (tightest.separation - 0.25 * unit).clamp(-unit, unit));
            let normals = near.iter().map(|near| near.obstacle.contact.normal);
            let mut too_near =
                near.iter().take(MAX_PUSHES).take_while(|near| near.separation < 2.0 * unit);
            let push = too_near.find_map(|NearContact { separation, obstacle }| {
                let way = clip(obstacle.contact.normal, normals.clone());
                let gain = way.dot(obstacle.contact.normal);
                // In a narrow wedge a unit more is a long way, which the body would creep back in.
                let need = if gain < NARROW_WEDGE { 2.125 } else { 3.0 } * unit - separation;
                (gain > LEAST_PROGRESS).then(|| {
                    (way * need / gain).clamp_length_max(self.shape.inner_radius().max(2.0 * need))
                })
            });
            let deep = near.iter().take_while(|near| near.separation < -unit);
            if let Some(push) = push.filter(|_| pushes_left > 0) {
                deep.clone().take(1).for_each(|deepest| self.record_contact(&deepest.obstacle));
                let before = self.position;
                self.is_being_pushed = true;
                self.slide(push);
                self.is_being_pushed = false;
                if self.position.distance(before) > 0.25 * unit {
                    self.record_corner();
                    continue;
                }
            }
            // Whatever it still overlaps is squeezing it.
            deep.clone().for_each(|near| self.record_contact(&near.obstacle));
            let mut squeezing = deep.map(|near| &near.obstacle.candidate);
            return squeezing.any(|it| it.part.is_hull() || it.filter.is_filled());
        }
        false
    }

    /// Two bodies at the very same place would each leave the other the same way, and never part.
    /// So the one whose own entity has the lower index goes the other way.
    fn break_tie(&self, Obstacle { candidate, contact, .. }: &mut Obstacle) {
        if contact.distance < 0.0
            && self.search.own_entity().is_some_and(|own| key(own) < key(candidate.entity()))
            && candidate.part.is_solid()
            && candidate.part.middle().distance(self.body().centre()) <= self.unit()
        {
            contact.normal = -contact.normal;
        }
    }
}

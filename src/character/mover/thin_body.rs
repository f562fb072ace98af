//! Keeps a body with no radius from catching on the seams of a flat surface.
//!
//! Each part keeps such a body away by its margin. Margins differ, so a flat floor acts as if it
//! had steps. The body's unit is raised until those steps are small in comparison.

use super::{Mover, UNIT_GROWTH, is_grazed};
use crate::search::{NearContact, Obstacle};
use crate::tolerance::{F32_EPSILON, PARALLEL_ANGLE};
use bevy::math::DVec3;

/// The height of the steps that rounding makes between neighbours, as a fraction of the margin.
const STEP_PER_MARGIN: f64 = 1.0 / 8.0;
/// A thin body is over a face if the contact normal and the face normal have at least this cosine.
/// Over a crack between two faces, the contact normal equals neither face normal.
const OVER_FACE: f64 = 0.95;

impl<'a> Mover<'a> {
    /// Raises a thin body's unit above the steps between the parts around an obstacle. Returns
    /// whether it had to.
    pub(super) fn raise_unit(&mut self, obstacle: &Obstacle, direction: DVec3) -> bool {
        let there = self.position + direction * obstacle.travel;
        let body = self.shape.moved(there);
        let widening = obstacle.candidate.part.widening(&body);
        if widening <= 0.0 || self.is_being_pushed {
            return false;
        }
        let mut needed = self.shape.rounding(self.position).max(self.shape.rounding(there));
        // Step height = rounding error + this part's widening − the neighbour's widening.
        let top = widening * (1.0 + STEP_PER_MARGIN);
        if top > needed.max(self.least_unit) {
            let separation = top + 4.0 * self.unit_at(there);
            self.search.visit_near_contacts(&body, separation, direction, |near| {
                needed = needed.max(top - near.obstacle.candidate.part.widening(&body));
            });
        }
        let is_raised = needed > self.least_unit;
        if is_raised {
            self.least_unit = UNIT_GROWTH * needed;
        }
        is_raised
    }

    /// Whether the body is thin and meets anything but a face. This is stricter than
    /// [`Obstacle::is_on_face`], as a thin body keeps any deflection for the rest of its slide.
    pub(super) fn is_thin_at_edge(&self, Obstacle { candidate, contact, .. }: &Obstacle) -> bool {
        let is_turned = |face: DVec3| face.cross(contact.normal).length() > F32_EPSILON;
        self.least_unit > 0.0 && candidate.part.face_towards(contact.normal).is_none_or(is_turned)
    }

    /// A thin body that lands on a step lower than a unit can hit its edge at any angle. Returns
    /// the face beside that edge instead, so that the body is not deflected.
    pub(super) fn face_beside(&self, obstacle: Obstacle<'a>, direction: DVec3) -> Obstacle<'a> {
        if !self.is_thin_at_edge(&obstacle) {
            return obstacle;
        }
        let there = self.position + direction * obstacle.travel;
        let (body, separation) = (self.shape.moved(there), self.clearance + self.unit_at(there));
        let mut tightest = None;
        self.search.visit_near_contacts(&body, separation, -direction, |mut near| {
            let Obstacle { candidate, contact, .. } = &mut near.obstacle;
            let Some(face) = candidate.part.face_towards(contact.normal) else { return };
            let alignment = face.dot(contact.normal);
            contact.normal = face * alignment.signum();
            if alignment.abs() >= OVER_FACE && contact.normal.dot(direction) < -PARALLEL_ANGLE {
                tightest = tightest.into_iter().chain([near]).min_by(NearContact::tightest_first);
            }
        });
        tightest.map_or(obstacle, |face| Obstacle { travel: obstacle.travel, ..face.obstacle })
    }

    /// Pushes the body out to its skin distance if a deflection would not clear the obstacle. Returns
    /// whether it moved. Margins grow away from the origin, so for a thin body a level floor rises.
    pub(super) fn restore_skin(&mut self, obstacle: &Obstacle, direction: DVec3) -> bool {
        let before = self.position;
        if (self.is_thin_at_edge(obstacle) || is_grazed(obstacle, direction))
            && !self.is_being_pushed
        {
            self.depenetrate(DVec3::ZERO);
        }
        self.position != before
    }
}

//! Keeps contacts off the faces that are buried between neighbouring parts.

use super::{Rank, Search};
use crate::bvh::STOP;
use crate::index::Candidate;
use crate::primitive::{Contact, Part, WorldBody};
use crate::tolerance::{LEAST_PROGRESS, PARALLEL_ANGLE, SAME_NORMAL_COSINE};
use bevy::math::DVec3;

impl<'a> Search<'a> {
    /// The contact by which a sharp body that touches a sharp part enters it.
    ///
    /// At the seam of two tiles, the body enters the second by its top and its buried side at once,
    /// but the first only by its top. So of the parts that it touches, the one with the fewest ways in
    /// counts. `None` if the body does not approach the part.
    #[inline(never)]
    pub(super) fn exposed_entry(
        self,
        candidate: Candidate<'a>,
        body: &WorldBody,
        direction: DVec3,
    ) -> Option<(Candidate<'a>, Contact)> {
        let tolerance = 2.0 * (body.rounding(body.centre()) + candidate.part.tolerance(body));
        let (own, ways) = candidate.part.pair(body).entry(direction, tolerance)?;
        let mut best = ((ways, None), candidate, own);
        if ways > 1 {
            let reach = own.gap + tolerance;
            self.without_interiors().visit_near(body, reach.max(0.0), |other, limit| {
                let pair = other.part.pair(body);
                if !other.part.is_rounded()
                    && let Some((axis, ways)) = pair.entry(direction, tolerance)
                    && (axis.gap - own.gap).abs() <= tolerance
                    && candidate.part.pair(body).gap(axis.normal) >= own.gap - tolerance
                    && (ways, Some(Rank::of(other, 0.0))) < best.0
                    && self.stops_body(other, body, Some(direction), 0.0)
                {
                    best = ((ways, Some(Rank::of(other, 0.0))), *other, axis);
                }
                limit
            });
        }
        let (_, candidate, axis) = best;
        Some((candidate, candidate.part.pair(body).contact_along(axis)))
    }

    /// The contact of a body that overlaps a part. If the shortest way out leads into a neighbour, it
    /// is through the nearest face of the part that does not, and that the body's centre is in front of.
    #[inline(never)]
    pub fn exposed_contact(
        &self,
        Candidate { part, filter, .. }: &Candidate,
        body: &WorldBody,
    ) -> Contact {
        let shortest = part.contact(body, DVec3::ZERO);
        let do_cores_meet = shortest.distance + body.radius <= part.tolerance(body);
        if part.is_rounded()
            || filter.is_zone()
            || !do_cores_meet
            || !self.is_buried(part, &shortest)
        {
            return shortest;
        }
        let (pair, centre) = (part.pair(body), WorldBody::point(body.centre()));
        let mut best = None::<Contact>;
        pair.all_axes(|axis| {
            if best.is_none_or(|best| axis.gap > best.distance)
                && part.pair(&centre).gap(axis.normal) >= 0.0
            {
                best =
                    Some(pair.contact_along(axis)).filter(|it| !self.is_buried(part, it)).or(best);
            }
            true
        });
        best.map_or(shortest, |best| Contact { distance: best.distance - body.radius, ..best })
    }

    /// For a contact on a sharp hull, the nearest face there that opposes `direction`. At an edge, one
    /// that is not buried is preferred.
    pub fn exposed_face(&self, part: &Part, contact: Contact, direction: DVec3) -> Option<DVec3> {
        let mut best = None;
        if part.is_hull() && !part.is_rounded() {
            part.core().visit_normals(part.space, |normal| {
                let alignment = normal.dot(contact.normal);
                let is_at_contact = || {
                    part.core().range(normal)[1] - normal.dot(contact.point)
                        <= part.tolerance(&WorldBody::point(contact.point))
                };
                if normal.dot(direction) < -PARALLEL_ANGLE
                    && alignment > LEAST_PROGRESS
                    && is_at_contact()
                {
                    let is_exposed = alignment >= SAME_NORMAL_COSINE
                        || !self.is_buried(part, &Contact { normal, ..contact });
                    if best.is_none_or(|(merit, _)| (is_exposed, alignment) > merit) {
                        best = Some(((is_exposed, alignment), normal));
                    }
                }
            });
        }
        best.map(|(_, normal)| normal)
    }

    /// Whether the part goes on as another, just beyond a contact: as a solid, or in the same plane.
    fn is_buried(&self, part: &Part, Contact { point, normal, .. }: &Contact) -> bool {
        // The probe is moved off the edges of the face, where it would only touch a neighbour.
        let inwards = (part.middle() - point) * LEAST_PROGRESS;
        let step = inwards.length() + 4.0 * part.tolerance(&WorldBody::point(*point));
        let probe =
            WorldBody::point(point + inwards.reject_from_normalized(*normal) + normal * step);
        let mut is_buried = false;
        self.visit_near(&probe, 0.0, |other, limit| {
            is_buried = !other.filter.is_zone() && other.part.touches(&probe);
            if is_buried { STOP } else { limit }
        });
        is_buried
    }
}

//! Contacts: the distance or the penetration between a body and a part, and its direction.

use super::{Part, Primitive, WorldBody, with_primitive};
use crate::space::Space;
use crate::tolerance::{F64_ROUNDING, PARALLEL_ANGLE};
use bevy::math::{DVec3, Vec3};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Contact {
    /// Between the two surfaces. If they overlap, minus the depth along the normal.
    pub distance: f64,
    /// On the part's surface.
    pub point: DVec3,
    /// From the part towards the body, of length 1.
    pub normal: DVec3,
}

/// The closest point of a part to a point outside it.
pub(crate) struct PointProjection {
    pub contact: Contact,
    /// [`Part::weights`] there.
    pub weights: Vec3,
    pub is_behind: bool,
}

impl Part<'_> {
    /// The closest points of a segment and of the core.
    #[inline]
    pub fn closest_points(&self, axis: [DVec3; 2]) -> [DVec3; 2] {
        with_primitive!(self, |primitive| primitive.closest_points(axis))
    }

    /// Between the two surfaces. With no hull, an overlap is measured only until the cores meet.
    #[inline]
    pub fn distance(&self, body: &WorldBody) -> f64 {
        if self.needs_pair(body) {
            return self.distance_of_pair(body) - self.radius() - body.radius;
        }
        let [on_body, on_part] = self.closest_points(body.axis);
        on_body.distance(on_part) - self.radius() - body.radius
    }

    /// Whether the two touch or overlap, within their tolerance.
    #[inline]
    pub fn touches(&self, body: &WorldBody) -> bool {
        match self.needs_pair(body) {
            true => self.is_within(body, self.radius() + body.radius + self.tolerance(body)),
            false => self.distance(body) <= self.tolerance(body),
        }
    }

    /// Whether a distance from the part to something at `from` is only rounding.
    #[inline(always)]
    fn is_rounding(&self, distance: f64, from: DVec3) -> bool {
        distance <= F64_ROUNDING * (self.anchor().abs() + from.abs()).element_sum()
    }

    /// The quick way to a point's [`contact`](Self::contact). `None` on or in the part.
    #[inline(always)]
    pub fn project_point(&self, point: DVec3) -> Option<PointProjection> {
        let (nearest, weights) = with_primitive!(self, |primitive| primitive.project_point(point))?;
        let (offset, radius) = (point - nearest, self.radius());
        let apart = offset.length();
        if apart < radius || self.is_rounding(apart, point) {
            return None;
        }
        let normal = offset * apart.recip();
        let point = if radius == 0.0 { nearest } else { nearest + normal * radius };
        let is_behind = self.front().is_some_and(|front| front.dot(offset) < 0.0);
        Some(PointProjection {
            contact: Contact { distance: apart - radius, point, normal },
            weights,
            is_behind,
        })
    }

    /// Where the normal is ambiguous, the one nearest to `hint` is chosen.
    pub fn contact(&self, body: &WorldBody, hint: DVec3) -> Contact {
        if self.needs_pair(body) {
            return self.contact_of_pair(body, hint);
        }
        let [on_body, on_part] = self.closest_points(body.axis);
        let apart = on_body.distance(on_part);
        let (apart, normal) = if !self.is_rounding(apart, body.axis[0]) {
            (apart, (on_body - on_part) / apart)
        } else {
            self.penetration(*body, hint)
        };
        Contact {
            distance: apart - self.radius() - body.radius,
            point: on_part + normal * self.radius(),
            normal,
        }
    }

    // These are not inlined, to keep the quicker tests for capsules small.

    /// Whether the cores are within `reach` of each other.
    #[inline(never)]
    pub fn is_within(&self, body: &WorldBody, reach: f64) -> bool {
        self.pair(body).is_within(reach)
    }

    #[inline(never)]
    fn distance_of_pair(&self, body: &WorldBody) -> f64 {
        self.pair(body).distance()
    }

    #[inline(never)]
    fn contact_of_pair(&self, body: &WorldBody, hint: DVec3) -> Contact {
        let radii = self.radius() + body.radius;
        let Contact { distance, point, normal } = self.pair(body).contact(hint, radii > 0.0);
        Contact { distance: distance - radii, point: point + normal * self.radius(), normal }
    }

    /// For an axis that meets the core: minus how far it goes past, and the direction back.
    ///
    /// A body leaves a surface through its face, even if the way past an edge is shorter. That edge
    /// is usually joined to more of the same wall or floor.
    #[cold]
    fn penetration(self, body: WorldBody, hint: DVec3) -> (f64, DVec3) {
        let own_axis = self.axis().map_or(DVec3::ZERO, |[a, b]| (b - a) * 0.5);
        let normal = self
            .face_normal()
            .unwrap_or_else(|| self.perpendicular(own_axis, body.half_axis(), hint));
        let height = normal.dot(body.centre() - self.anchor());
        let is_level = height.abs() <= F64_ROUNDING * (self.magnitude() + body.magnitude());
        let side = if is_level { normal.dot(hint) } else { height };
        let normal = if side < 0.0 { -normal } else { normal };
        ((height.abs() - normal.dot(body.half_axis()).abs()).min(0.0), normal)
    }

    /// A unit vector perpendicular to `first`, and in 3D to `second` too.
    fn perpendicular(&self, first: DVec3, second: DVec3, hint: DVec3) -> DVec3 {
        let (first, second) = if first == DVec3::ZERO { (second, first) } else { (first, second) };
        let second = if self.space == Space::Planar { DVec3::Z } else { second };
        let Some(axis) = first.try_normalize() else {
            return hint.try_normalize().unwrap_or(DVec3::Y);
        };
        [axis.cross(second), hint.reject_from_normalized(axis)]
            .into_iter()
            .zip([second.length(), hint.length()])
            .find(|(across, scale)| across.length() > scale * PARALLEL_ANGLE)
            .map_or_else(|| axis.any_orthonormal_vector(), |(across, _)| across.normalize())
    }
}

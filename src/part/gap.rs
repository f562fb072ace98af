//! How far a body is from a part, or how deep in it, and in which direction.

use super::{Body, Form, NOISE, Part};
use crate::{math::closest, tree::Space};
use bevy::math::{DVec3, Vec3};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Gap {
    /// Between the two surfaces. Where they overlap, minus the way out along the normal.
    pub distance: f64,
    /// On the part's surface.
    pub point: DVec3,
    /// From the part towards the body, of length 1.
    pub normal: DVec3,
}

/// The place on a part that is nearest to a point outside it.
pub(crate) struct Foot {
    pub gap: Gap,
    /// [`Part::weights`] there.
    pub weights: Vec3,
    pub is_behind: bool,
}

impl Part {
    /// The nearest points of a segment and of this part, without its radius.
    #[inline]
    pub fn nearest_points(&self, axis: [DVec3; 2]) -> [DVec3; 2] {
        match self.form {
            Form::Capsule(own) => closest::between_segments(axis, own.axis),
            Form::Triangle(corners) => closest::between_segment_and_triangle(axis, corners),
            Form::Plane { point, normal, .. } => {
                let lowest = closest::lowest_point(axis, point, normal);
                [lowest, lowest - normal * normal.dot(lowest - point)]
            }
        }
    }

    /// Between the two surfaces, but no deeper than where the axes meet.
    #[inline]
    pub fn distance(&self, body: &Body) -> f64 {
        let [on_body, on_part] = self.nearest_points(body.axis);
        on_body.distance(on_part) - self.radius() - body.radius
    }

    /// Whether a distance from the part to something at `from` is only rounding.
    #[inline(always)]
    fn is_noise(&self, distance: f64, from: DVec3) -> bool {
        distance <= NOISE * (self.anchor().abs() + from.abs()).element_sum()
    }

    /// The quick way to a point's [`gap`](Self::gap). `None` on or in the part, and for a sliver.
    #[inline(always)]
    pub fn foot(&self, point: DVec3) -> Option<Foot> {
        let (nearest, weights) = match self.form {
            Form::Capsule(own) => {
                let t = closest::held_parameter(own.axis, point);
                (closest::step_along(own.axis, t), DVec3::new(1.0 - t, t, 0.0).as_vec3())
            }
            Form::Triangle(corners) => closest::weighed_on_triangle(corners, point)?,
            Form::Plane { point: origin, normal, .. } => {
                (point - normal * normal.dot(point - origin), Vec3::ZERO)
            }
        };
        let (offset, radius) = (point - nearest, self.radius());
        let apart = offset.length();
        if apart < radius || self.is_noise(apart, point) {
            return None;
        }
        let normal = offset * apart.recip();
        let point = if radius == 0.0 { nearest } else { nearest + normal * radius };
        let is_behind = self.front().is_some_and(|front| front.dot(offset) < 0.0);
        Some(Foot { gap: Gap { distance: apart - radius, point, normal }, weights, is_behind })
    }

    /// Where either direction would do for the normal, it leans towards `hint`.
    pub fn gap(&self, body: &Body, hint: DVec3) -> Gap {
        let [on_body, on_part] = self.nearest_points(body.axis);
        let apart = on_body.distance(on_part);
        let (apart, normal) = if !self.is_noise(apart, body.axis[0]) {
            (apart, (on_body - on_part) / apart)
        } else {
            self.way_out(*body, hint)
        };
        Gap {
            distance: apart - self.radius() - body.radius,
            point: on_part + normal * self.radius(),
            normal,
        }
    }

    /// For an axis that meets the part: how far it reaches past it, negated, and the way back.
    ///
    /// A surface is left through its face, even where slipping off an edge would be shorter: that
    /// edge is usually joined to more of the same wall or floor.
    #[cold]
    fn way_out(self, body: Body, hint: DVec3) -> (f64, DVec3) {
        let own_axis = match self.form {
            Form::Capsule(own) => own.half_axis(),
            _ => DVec3::ZERO,
        };
        let normal =
            self.face_normal().unwrap_or_else(|| self.across(own_axis, body.half_axis(), hint));
        let height = normal.dot(body.centre() - self.anchor());
        let is_level = height.abs() <= NOISE * (self.magnitude() + body.magnitude());
        let side = if is_level { normal.dot(hint) } else { height };
        let normal = if side < 0.0 { -normal } else { normal };
        ((height.abs() - normal.dot(body.half_axis()).abs()).min(0.0), normal)
    }

    /// A unit vector across `first`, and across `second` too if the space has room for that.
    fn across(&self, first: DVec3, second: DVec3, hint: DVec3) -> DVec3 {
        let (first, second) = if first == DVec3::ZERO { (second, first) } else { (first, second) };
        let second = if self.space == Space::Planar { DVec3::Z } else { second };
        let Some(axis) = first.try_normalize() else {
            return hint.try_normalize().unwrap_or(DVec3::Y);
        };
        [axis.cross(second), hint.reject_from_normalized(axis)]
            .into_iter()
            .zip([second.length(), hint.length()])
            .find(|(across, scale)| across.length() > scale * 1e-9)
            .map_or_else(|| axis.any_orthonormal_vector(), |(across, _)| across.normalize())
    }
}

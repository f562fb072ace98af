//! A segment with a radius: a thin wall, a capsule or a ball.

use super::time_of_impact::segment_to_segment;
use super::{Cast, Core, FastRay, Part, Primitive, Ray, RayHit, ray_segment};
use crate::{math::closest, space::Space};
use bevy::math::{DVec3, Vec3};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Capsule {
    pub axis: [DVec3; 2],
    pub radius: f64,
}

impl Capsule {
    /// In 2D, a thin segment has two sides.
    fn is_wall(&self, space: Space) -> bool {
        self.radius == 0.0 && space == Space::Planar
    }
}

impl Primitive for Capsule {
    #[inline(always)]
    fn core(&self) -> Core<'_> {
        Core::Segment(self.axis)
    }

    fn corners(&self) -> &[DVec3] {
        &self.axis
    }

    #[inline(always)]
    fn front(&self, space: Space) -> Option<DVec3> {
        let [a, b] = self.axis;
        (self.is_wall(space) && a != b).then(|| DVec3::new(b.y - a.y, a.x - b.x, 0.0))
    }

    #[inline(always)]
    fn weights(&self, point: DVec3) -> DVec3 {
        let t = closest::clamped_t(self.axis, point);
        DVec3::new(1.0 - t, t, 0.0)
    }

    #[inline(always)]
    fn closest_points(&self, segment: [DVec3; 2]) -> [DVec3; 2] {
        closest::between_segments(segment, self.axis)
    }

    #[inline(always)]
    fn project_point(&self, point: DVec3) -> Option<(DVec3, Vec3)> {
        let weights = self.weights(point);
        Some((closest::step_along(self.axis, weights.y), weights.as_vec3()))
    }

    #[inline(always)]
    fn time_of_impact(&self, cast: Cast) -> Option<f64> {
        segment_to_segment(cast, self.axis)
    }

    fn ray_exact(&self, part: &Part, ray: &Ray) -> Option<RayHit> {
        match self.is_wall(part.space) {
            true => ray_segment::wall_exact(part, ray, self.axis),
            false => ray_segment::capsule(part, ray, self),
        }
    }

    #[inline(always)]
    fn ray_fast(&self, part: &Part, ray: &Ray) -> FastRay {
        match self.is_wall(part.space) {
            true => ray_segment::wall_fast(part, ray, self.axis),
            false => FastRay::Unsure,
        }
    }

    fn radius(&self) -> f64 {
        self.radius
    }

    fn is_solid(&self) -> bool {
        self.radius > 0.0
    }

    fn is_wire(&self, space: Space) -> bool {
        self.radius == 0.0 && space == Space::Spatial
    }
}

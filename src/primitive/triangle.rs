//! A triangle with two sides. One with no area counts as its edges.

use super::time_of_impact::segment_to_triangle;
use super::{Cast, Core, FastRay, Part, Primitive, Ray, RayHit, ray_triangle};
use crate::{math::closest, space::Space};
use bevy::math::{DVec3, Vec3};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Triangle(pub [DVec3; 3]);

impl Primitive for Triangle {
    #[inline(always)]
    fn core(&self) -> Core<'_> {
        Core::Triangle(self.0)
    }

    fn corners(&self) -> &[DVec3] {
        &self.0
    }

    #[inline(always)]
    fn front(&self, _: Space) -> Option<DVec3> {
        let normal = closest::area_normal(self.0);
        (!closest::is_degenerate(self.0, normal)).then_some(normal)
    }

    #[inline]
    fn weights(&self, point: DVec3) -> DVec3 {
        let corners = self.0;
        let normal = closest::area_normal(corners);
        if !closest::is_degenerate(corners, normal) {
            let weights = closest::scaled_weights(corners, normal, point).max(DVec3::ZERO);
            return weights * weights.element_sum().recip();
        }
        let edges = closest::edges(corners);
        let longest = DVec3::from(edges.map(|[a, b]| a.distance_squared(b))).max_position();
        let t = closest::clamped_t(edges[longest], point);
        DVec3::AXES[(longest + 1) % 3] * (1.0 - t) + DVec3::AXES[(longest + 2) % 3] * t
    }

    #[inline(always)]
    fn closest_points(&self, segment: [DVec3; 2]) -> [DVec3; 2] {
        closest::between_segment_and_triangle(segment, self.0)
    }

    #[inline(always)]
    fn project_point(&self, point: DVec3) -> Option<(DVec3, Vec3)> {
        closest::project_on_triangle(self.0, point)
    }

    #[inline(always)]
    fn time_of_impact(&self, cast: Cast) -> Option<f64> {
        segment_to_triangle(cast, self.0)
    }

    fn ray_exact(&self, part: &Part, ray: &Ray) -> Option<RayHit> {
        ray_triangle::exact(part, ray, self.0)
    }

    #[inline(always)]
    fn ray_fast(&self, part: &Part, ray: &Ray) -> FastRay {
        ray_triangle::fast(part, ray, self.0)
    }

    #[inline(always)]
    fn is_wire(&self, space: Space) -> bool {
        self.front(space).is_none()
    }
}

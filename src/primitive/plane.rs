//! An infinite plane with two sides. In 2D, a line.

use super::{Cast, Core, Part, Primitive, Ray, RayHit, WorldBody, time_of_impact::Slab};
use crate::{math::closest, space::Space};
use bevy::math::{DVec3, Vec3};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct InfinitePlane {
    pub point: DVec3,
    /// Of length 1.
    pub normal: DVec3,
    pub angular_error: f64,
}

impl Primitive for InfinitePlane {
    fn core(&self) -> Core<'_> {
        Core::Plane(self.point, self.normal)
    }

    fn corners(&self) -> &[DVec3] {
        &[]
    }

    fn front(&self, _: Space) -> Option<DVec3> {
        Some(self.normal)
    }

    fn weights(&self, _: DVec3) -> DVec3 {
        DVec3::ZERO
    }

    #[inline(always)]
    fn closest_points(&self, segment: [DVec3; 2]) -> [DVec3; 2] {
        let lowest = closest::lowest_point(segment, self.point, self.normal);
        [lowest, lowest - self.normal * self.normal.dot(lowest - self.point)]
    }

    #[inline(always)]
    fn project_point(&self, point: DVec3) -> Option<(DVec3, Vec3)> {
        Some((point - self.normal * self.normal.dot(point - self.point), Vec3::ZERO))
    }

    #[inline(always)]
    fn time_of_impact(&self, cast: Cast) -> Option<f64> {
        match Slab::new(cast, self.point, self.normal) {
            Slab::Inside => Some(0.0),
            Slab::Entered { travel, .. } => Some(travel),
            Slab::Missed => None,
        }
    }

    fn ray_exact(&self, part: &Part, ray: &Ray) -> Option<RayHit> {
        let Self { point, normal, .. } = *self;
        let height = |at: DVec3| normal.dot(at - point);
        let is_on = |at: DVec3| height(at).abs() <= part.tolerance(&WorldBody::point(at));
        if is_on(ray.origin) {
            return Some(RayHit::touch(0.0));
        }
        if part.is_parallel_to_endless(ray) {
            return None;
        }
        if !ray.is_endless() && is_on(ray.end.unwrap_or_else(|| ray.at(ray.length))) {
            let distance = -height(ray.origin) / normal.dot(ray.direction);
            return Some(RayHit::touch(if distance > 0.0 {
                distance.min(ray.length)
            } else {
                ray.length
            }));
        }
        let rate = normal.dot(ray.direction);
        if rate == 0.0 {
            return None;
        }
        ray.clip_crossing(-height(ray.origin) / rate, rate < 0.0, height)
    }

    fn angular_error(&self) -> Option<f64> {
        Some(self.angular_error)
    }

    fn anchor(&self) -> DVec3 {
        self.point
    }

    fn face_normal(&self, _: Space) -> Option<DVec3> {
        Some(self.normal)
    }

    #[inline(always)]
    fn magnitude(&self) -> f64 {
        self.point.abs().max_element()
    }
}

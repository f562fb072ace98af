//! Whether anything is in the way.

use super::GeometryQuery;
use crate::bvh::STOP;
use crate::index::Candidate;
use crate::math::Vector;
use crate::primitive::Ray;
use crate::search::{Filter, RayVolume, Search, Visitor, check_range};
use bevy::prelude::*;

impl GeometryQuery<'_> {
    /// Whether nothing touches the straight line between two points, its ends included. Leave the
    /// shapes of the watcher and the watched out with the filter.
    #[inline]
    pub fn line_of_sight<'f, V: Vector>(
        &self,
        from: V,
        to: V,
        filter: impl Into<Filter<'f>>,
    ) -> bool {
        self.search::<V>(&filter.into()).line_of_sight(&[from.lift().into(), to.lift().into()])
    }
}

/// Stops at any part that a ray hits.
struct AnyHit {
    ray: Ray,
    is_clear: bool,
}

impl Visitor<'_> for AnyHit {
    #[inline(always)]
    fn ray(&self) -> Option<Ray> {
        Some(self.ray)
    }

    #[inline(always)]
    fn visit(&mut self, candidate: &Candidate, limit: f32) -> f32 {
        self.is_clear = candidate.part.cast_ray(&self.ray).is_none();
        if self.is_clear { limit } else { STOP }
    }
}

impl Search<'_> {
    /// Bad input finds nothing, so nothing is in the way.
    #[inline(never)]
    fn line_of_sight(&self, ends: &[Vec3A; 2]) -> bool {
        let space = self.scene.space();
        let (from, to) = (space.project_wide(ends[0]), space.project_wide(ends[1]));
        if !(check_range(from) && check_range(to)) {
            return true;
        }
        let mut any = AnyHit { ray: Ray::between(from.as_dvec3(), to.as_dvec3()), is_clear: true };
        let (volume, limit) =
            (RayVolume::along(from, any.ray.direction.as_vec3a()), any.ray.length as f32);
        self.run(&mut any, |_, _| Some((volume, limit)));
        if self.trace.is_some() {
            self.record_ray(&any.ray, any.ray.length, self.first_on(&any.ray).as_slice());
        }
        any.is_clear
    }
}

//! Whether anything is in the way.

use super::GeometryQuery;
use crate::bvh::STOP;
use crate::index::Candidate;
use crate::math::Vector;
use crate::primitive::Ray;
use crate::search::{Answer, Filter, Hit, RayVolume, Request, Search, Visitor, check_range};
use bevy::prelude::*;

impl GeometryQuery<'_> {
    /// Whether nothing touches the straight line between two points, its ends included. Leave the
    /// shapes of the watcher and the watched out with the filter.
    #[inline]
    #[track_caller]
    pub fn line_of_sight<'f, V: Vector>(
        &self,
        from: V,
        to: V,
        filter: impl Into<Filter<'f>>,
    ) -> bool {
        let (filter, from, to) = (filter.into(), from.lift(), to.lift());
        let search = self.search::<V>(&filter);
        let is_clear = search.line_of_sight(&[from.into(), to.into()]);
        search
            .record(|| (Request::LineOfSight { from, to }, Answer::hit(search.blocker(from, to))));
        is_clear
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
        any.is_clear
    }

    /// The first thing that is in the way.
    pub(crate) fn blocker(&self, from: Vec3, to: Vec3) -> Option<Hit> {
        self.first_on(&Ray::between(self.point(from)?, self.point(to)?))
    }
}

//! The nearest points to a point.

use super::GeometryQuery;
use crate::index::Candidate;
use crate::math::Vector;
use crate::primitive::WorldBody;
use crate::search::{
    Answer, Best, Filter, Hit, KBest, Kinds, PointVolume, Request, Search, Visitor, check_range,
};
use bevy::{math::DVec3, prelude::*};

impl GeometryQuery<'_> {
    /// The nearest point on any shape's surface. Inside a solid, that is the point
    /// itself, at distance 0, with the way out in `normal` and `depth`.
    #[inline(always)]
    #[track_caller]
    pub fn nearest<'f, V: Vector>(
        &self,
        point: V,
        max_distance: f32,
        filter: impl Into<Filter<'f>>,
    ) -> Option<Hit<V>> {
        let mut nearest = Nearest { point: point.lift().into(), best: Best::NONE };
        let filter = filter.into();
        let search = self.search::<V>(&filter).with_zones();
        nearest.find(&search, max_distance);
        search.record(|| {
            let request = Request::Nearest { point: point.lift(), k: 1, max_distance };
            (request, Answer::hit(nearest.best.item))
        });
        nearest.best.item.map(Hit::lower)
    }

    /// The nearest point on each of the `k` nearest shapes, nearest first.
    #[track_caller]
    pub fn nearest_k<'f, V: Vector>(
        &self,
        point: V,
        k: usize,
        max_distance: f32,
        filter: impl Into<Filter<'f>>,
    ) -> Vec<Hit<V>> {
        let filter = filter.into();
        let search = self.search::<V>(&filter).with_zones();
        let point = point.lift();
        let hits = search.nearest_k(point, k, max_distance);
        search.record(|| (Request::Nearest { point, k, max_distance }, Answer::hits(&hits)));
        Hit::lower_all(hits)
    }
}

/// Keeps the hit that is nearest to a point.
struct Nearest {
    point: Vec3A,
    best: Best<Hit>,
}

impl Nearest {
    #[inline(never)]
    fn find(&mut self, search: &Search, max_distance: f32) {
        search.run(
            self,
            #[inline(always)]
            |nearest, space| {
                let point = space.project_wide(nearest.point);
                nearest.point = point;
                (check_range(point) && max_distance >= 0.0)
                    .then_some((PointVolume(point), max_distance))
            },
        );
    }

    #[inline(never)]
    fn visit_exact(&mut self, (candidate, limit): (Candidate, f32)) -> f32 {
        let point = self.point;
        let contact = candidate.part.contact(&WorldBody::point(point.as_dvec3()), DVec3::ZERO);
        self.best.offer_within(&candidate, contact.distance.max(0.0), limit, || {
            let hit = Hit::at_contact(&candidate, &contact, contact.distance.max(0.0));
            if contact.distance < 0.0 { Hit { point: point.into(), ..hit } } else { hit }
        })
    }
}

impl Visitor<'_> for Nearest {
    const NEAREST_ONLY: bool = true;

    #[inline(always)]
    fn visit(&mut self, candidate: &Candidate, limit: f32) -> f32 {
        let Some(projection) = candidate.part.project_point(self.point.as_dvec3()) else {
            // A copy, so that the fast path's values need no address and stay in registers.
            return self.visit_exact((*candidate, limit));
        };
        self.best.offer_within(
            candidate,
            projection.contact.distance,
            limit,
            #[inline(always)]
            || Hit::at_projection(candidate, &projection, projection.contact.distance),
        )
    }
}

impl Search<'_> {
    fn nearest_k(self, point: Vec3, k: usize, max_distance: f32) -> Vec<Hit> {
        let Some(point) = self.point(point).filter(|_| max_distance >= 0.0 && k > 0) else {
            return Vec::new();
        };
        let (volume, mut hits) = (PointVolume(point.as_vec3a()), KBest::new(k));
        self.visit_shapes(Kinds::All, &volume, max_distance, &mut |shape, limit| {
            let mut nearest = Nearest { point: volume.0, best: Best::NONE };
            self.visit_parts_of(shape, &volume, limit, |candidate, limit| {
                nearest.visit(candidate, limit)
            });
            let Best { rank, item } = nearest.best;
            item.map_or(limit, |hit| hits.offer(rank, limit, || hit))
        });
        hits.into_sorted().collect()
    }
}

//! The nearest points to a point.

use super::{Filter, GeometryQuery, Hit, Rank, Ranked, Search, Zones};
use crate::{
    index::{Found, Kinds, Shape, Spot, Tag, Visitor},
    math::Vector,
    part::Body,
    tree::{Space, dispatch},
};
use bevy::{math::DVec3, prelude::*};
use core::ops::ControlFlow;
use fearless_simd::Simd;

impl GeometryQuery<'_> {
    /// The nearest point on any shape's surface. Inside a ball or a capsule, that is the point
    /// itself, at distance 0, with the way out in `normal` and `depth`.
    #[inline(always)]
    pub fn nearest<'f, V: Vector>(
        &self,
        point: V,
        max_distance: f32,
        filter: impl Into<Filter<'f>>,
    ) -> Option<Hit<V>> {
        let (filter, mut hit) = (filter.into(), None);
        Nearest::to(point.lift().into(), &self.search::<V>(&filter), &mut hit).find(max_distance);
        hit.map(Hit::lower)
    }

    /// The nearest point on each of the `k` nearest shapes, nearest first.
    pub fn nearest_k<'f, V: Vector>(
        &self,
        point: V,
        k: usize,
        max_distance: f32,
        filter: impl Into<Filter<'f>>,
    ) -> Vec<Hit<V>> {
        Hit::lower_all(self.search::<V>(&filter.into()).nearest_k(point.lift(), k, max_distance))
    }
}

/// The part nearest to a point so far.
struct Nearest<'a> {
    point: Vec3A,
    search: &'a Search<'a>,
    rank: Rank,
    hit: &'a mut Option<Hit>,
}

impl<'a> Nearest<'a> {
    #[inline(always)]
    fn to(point: Vec3A, search: &'a Search<'a>, hit: &'a mut Option<Hit>) -> Self {
        Self { point, search, rank: Rank::LAST, hit }
    }

    #[inline(never)]
    fn find(&mut self, max_distance: f32) {
        let engine = self.search.scene().engine;
        dispatch!(engine.level, engine.space, |simd, D| self.find_in::<_, D>(simd, max_distance));
    }

    #[inline(always)]
    fn find_in<S: Simd, const D: usize>(&mut self, simd: S, max_distance: f32) {
        let (search, point) = (self.search, Space::with_axes(D).keep_wide(self.point));
        if Search::is_in_range(point) && max_distance >= 0.0 {
            self.point = point;
            let layers = search.filter.layers;
            search.scene().search::<S, D>(
                simd,
                Kinds::All,
                &Spot(point),
                layers,
                max_distance,
                self,
            );
        }
    }

    #[inline(never)]
    fn visit_carefully(&mut self, (found, limit): (Found, f32)) -> f32 {
        let point = self.point;
        let gap = found.part.gap(&Body::point(point.as_dvec3()), DVec3::ZERO);
        self.keep_if_nearest(&found, gap.distance.max(0.0), limit, || {
            let hit = Hit::across(&found, &gap, gap.distance.max(0.0));
            if gap.distance < 0.0 { Hit { point: point.into(), ..hit } } else { hit }
        })
    }

    /// Returns the new limit.
    #[inline(always)]
    fn keep_if_nearest(
        &mut self,
        found: &Found,
        distance: f64,
        limit: f32,
        hit: impl FnOnce() -> Hit,
    ) -> f32 {
        let (rank, rounded) =
            (Rank::rounded(distance, found.tag.entity, found.number), distance as f32);
        if rounded > limit || rank >= self.rank {
            return limit;
        }
        (self.rank, *self.hit) = (rank, Some(hit()));
        rounded
    }
}

impl<'a> Visitor for Nearest<'a> {
    const WANTS_ONLY_NEAREST: bool = true;

    #[inline(always)]
    fn enter(&mut self, shape: Shape, limit: f32) -> ControlFlow<f32> {
        self.search.enter(shape, Zones::Always, limit)
    }

    #[inline(always)]
    fn visit(&mut self, found: &Found, limit: f32) -> f32 {
        let Some(foot) = found.part.foot(self.point.as_dvec3()) else {
            // A new tuple, so that the quick path's values need no address and stay in registers.
            return self.visit_carefully((*found, limit));
        };
        self.keep_if_nearest(
            found,
            foot.gap.distance,
            limit,
            #[inline(always)]
            || Hit::at_foot(found, &foot, foot.gap.distance),
        )
    }

    #[inline(always)]
    fn pickiness(&self) -> Option<impl Fn(Tag) -> bool + use<'a>> {
        let search = self.search;
        search.filter.is_picky().then_some(move |tag| search.admits(tag, Zones::Always))
    }
}

impl Search<'_> {
    fn nearest_k(self, point: Vec3, k: usize, max_distance: f32) -> Vec<Hit> {
        let Some(point) = self.point(point).filter(|_| max_distance >= 0.0 && k > 0) else {
            return Vec::new();
        };
        let (spot, mut ranked) = (Spot(point.as_vec3a()), Ranked::new(k));
        let (scene, layers) = (self.scene(), self.filter.layers);
        scene.visit_shapes(Kinds::All, &spot, layers, max_distance, |shape, limit| {
            let mut hit = None;
            let mut nearest = Nearest::to(spot.0, &self, &mut hit);
            if self.admits(shape.tag(), Zones::Always) {
                shape.visit_parts(scene.engine, &spot, limit, |found, limit| {
                    nearest.visit(found, limit)
                });
            }
            let rank = nearest.rank;
            hit.map_or(limit, |hit| ranked.offer(rank, limit, || hit))
        });
        ranked.into_sorted().collect()
    }
}

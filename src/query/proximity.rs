//! What is near, around or touching something at rest.

use super::{Filter, GeometryQuery, Hit, Rank, Ranked, Search, Zones};
use crate::{
    index::{Found, Kinds, Place, Shape, Spot, Tag, Visitor, key},
    math::Vector,
    part::{Body, Gap},
    shapes::Segment,
    tree::dispatch,
};
use bevy::{math::DVec3, prelude::*};
use core::ops::ControlFlow;
use fearless_simd::Simd;

impl GeometryQuery<'_> {
    /// The nearest point on any shape's surface. Inside a ball or a capsule, that is the point
    /// itself, at distance 0, with the way out in `normal` and `depth`.
    #[inline]
    pub fn nearest<'f, V: Vector>(
        &self,
        point: V,
        max_distance: f32,
        filter: impl Into<Filter<'f>>,
    ) -> Option<Hit<V>> {
        let mut hit = None;
        self.search::<V>(&filter.into()).nearest(&point.lift().into(), max_distance, &mut hit);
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

    /// The balls, capsules, closed meshes and, in 2D, closed polylines that a point is in or on,
    /// by entity index.
    pub fn containing<'f, V: Vector>(
        &self,
        point: V,
        filter: impl Into<Filter<'f>>,
    ) -> Vec<Entity> {
        self.search::<V>(&filter.into()).containing(point.lift())
    }

    /// Every part that `body`, placed at `at`, touches or overlaps, deepest first. A closed
    /// [`Zone`](crate::prelude::Zone) that it is wholly inside counts too, with the way out through
    /// the nearest part.
    pub fn overlaps<'f, V: Vector>(
        &self,
        body: Segment,
        at: V,
        filter: impl Into<Filter<'f>>,
    ) -> Vec<Hit<V>> {
        Hit::lower_all(self.search::<V>(&filter.into()).overlaps(body, at.lift()))
    }
}

/// The part nearest to a point so far.
struct Nearest<'a> {
    search: &'a Search<'a>,
    point: DVec3,
    rank: Rank,
    /// With its nearest point, short of its radius.
    best: Option<(Found, DVec3)>,
}

impl<'a> Nearest<'a> {
    #[inline(always)]
    fn to(point: DVec3, search: &'a Search<'a>) -> Self {
        Self { search, point, rank: Rank::LAST, best: None }
    }

    #[inline(always)]
    fn hit(point: DVec3, (found, nearest): &(Found, DVec3)) -> Hit {
        let gap = found.part.gap_between(&Body::point(point), [point, *nearest], DVec3::ZERO);
        let point = if gap.distance < 0.0 { point } else { gap.point };
        Hit { point: point.as_vec3(), ..Hit::across(found, &gap, gap.distance.max(0.0)) }
    }
}

impl<'a> Visitor for Nearest<'a> {
    #[inline(always)]
    fn wants_only_nearest(&self) -> Option<impl Fn(Tag) -> bool + use<'a>> {
        let search = self.search;
        Some(
            #[inline(always)]
            move |tag| search.admits(tag, Zones::Always),
        )
    }

    #[inline(always)]
    fn enter(&mut self, shape: Shape, limit: f32) -> ControlFlow<f32> {
        self.search.enter(shape, Zones::Always, limit)
    }

    #[inline(always)]
    fn visit(&mut self, found: &Found, limit: f32) -> f32 {
        let (distance, nearest) = found.part.nearest_to(self.point);
        let rank = Rank::rounded(distance.max(0.0), found.tag.entity, found.number);
        if rank.distance() > limit || rank >= self.rank {
            return limit;
        }
        (self.rank, self.best) = (rank, Some((*found, nearest)));
        rank.distance()
    }
}

/// All that [`GeometryQuery::nearest`] was given, behind one pointer.
struct Question<'a> {
    search: &'a Search<'a>,
    spot: Spot,
    max_distance: f32,
    hit: &'a mut Option<Hit>,
}

impl Question<'_> {
    #[inline(always)]
    fn answer<S: Simd, const D: usize>(&mut self, simd: S) {
        let Self { search, spot, max_distance, .. } = *self;
        let (layers, point) = (search.filter.layers, spot.0.as_dvec3());
        let mut nearest = Nearest::to(point, search);
        search.scene().search::<S, D>(simd, Kinds::All, &spot, layers, max_distance, &mut nearest);
        if let Some(best) = &nearest.best {
            *self.hit = Some(Nearest::hit(point, best));
        }
    }
}

impl<'a> Search<'a> {
    #[inline(never)]
    fn nearest(&self, point: &Vec3A, max_distance: f32, hit: &mut Option<Hit>) {
        let scene = self.scene();
        let spot = Spot(scene.space().keep_wide(*point));
        if Self::is_in_range(spot.0) && max_distance >= 0.0 {
            let mut question = Question { search: self, spot, max_distance, hit };
            dispatch!(scene.engine.level, scene.space(), |simd, D| question.answer::<_, D>(simd));
        }
    }

    fn nearest_part(&'a self, shape: Shape, point: DVec3, limit: f32) -> Nearest<'a> {
        let (place, mut nearest) = (Spot(point.as_vec3a()), Nearest::to(point, self));
        shape.visit_parts(self.scene().engine, &place, limit, |found, limit| {
            nearest.visit(found, limit)
        });
        nearest
    }

    fn nearest_k(self, point: Vec3, k: usize, max_distance: f32) -> Vec<Hit> {
        let Some(point) = self.point(point).filter(|_| max_distance >= 0.0 && k > 0) else {
            return Vec::new();
        };
        let (place, mut ranked) = (Spot(point.as_vec3a()), Ranked::new(k));
        self.scene().visit_shapes(
            Kinds::All,
            &place,
            self.filter.layers,
            max_distance,
            |shape, limit| {
                if !self.admits(shape.tag(), Zones::Always) {
                    return limit;
                }
                let Nearest { rank, best, .. } = self.nearest_part(shape, point, limit);
                best.map_or(limit, |best| ranked.offer(rank, limit, || best))
            },
        );
        ranked.into_sorted().map(|best| Nearest::hit(point, &best)).collect()
    }

    fn containing(self, point: Vec3) -> Vec<Entity> {
        let mut entities = Vec::new();
        let Some(point) = self.point(point) else { return entities };
        self.scene().visit_shapes(
            Kinds::All,
            &Spot(point.as_vec3a()),
            self.filter.layers,
            0.0,
            |shape, limit| {
                if self.admits(shape.tag(), Zones::Always)
                    && shape.contains(self.scene().engine, point)
                {
                    entities.push(shape.tag().entity);
                }
                limit
            },
        );
        entities.sort_unstable_by_key(|&entity| key(entity));
        entities.dedup();
        entities
    }

    fn overlaps(self, body: Segment, at: Vec3) -> Vec<Hit> {
        let mut hits = Vec::new();
        let Some(placed) = self.body(body, at) else { return hits };
        let (place, engine) = (Place::of(&placed), self.scene().engine);
        self.scene().visit_shapes(Kinds::All, &place, self.filter.layers, 0.0, |shape, limit| {
            let (tag, before) = (shape.tag(), hits.len());
            if !self.admits(tag, Zones::Always) {
                return limit;
            }
            shape.visit_parts(engine, &place, 0.0, |found, limit| {
                let gap = found.part.gap(&placed, DVec3::ZERO);
                if gap.distance <= found.part.tolerance(&placed) {
                    hits.push(Hit::across(found, &gap, 0.0));
                }
                limit
            });
            if tag.is_zone() && hits.len() == before && shape.contains(engine, placed.centre()) {
                let wall = self.nearest_part(shape, placed.centre(), f32::INFINITY).best;
                hits.extend(wall.map(|(wall, _)| way_out_of_zone(&placed, &wall)));
            }
            limit
        });
        hits.sort_unstable_by(|a, b| b.depth.total_cmp(&a.depth).then(a.rank().cmp(&b.rank())));
        self.record(Some(body), &hits, || vec![at]);
        hits
    }
}

/// For a body inside a zone: to pass wholly through its nearest wall.
fn way_out_of_zone(body: &Body, wall: &Found) -> Hit {
    let gap = wall.part.gap(body, DVec3::ZERO);
    let width = 2.0 * (body.radius + gap.normal.dot(body.half_axis()).abs());
    let through = Gap { distance: -gap.distance - width, normal: -gap.normal, ..gap };
    let side = Hit::across(wall, &gap, 0.0).side;
    Hit { side, ..Hit::across(wall, &through, 0.0) }
}

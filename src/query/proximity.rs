//! What is near, around or touching something at rest.

use super::{Filter, GeometryQuery, Hit, Rank, Ranked, Search, Zones};
use crate::{
    index::{Found, Place, Shape, key},
    math::Vector,
    part::{Body, Gap, Part},
    shapes::Segment,
};
use bevy::{math::DVec3, prelude::*};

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
        self.search::<V>(&filter.into()).nearest(point.lift(), max_distance).map(Hit::lower)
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

/// The nearest part so far.
struct Nearest {
    rank: Rank,
    best: Option<Found>,
}

impl Nearest {
    const NONE: Self = Self { rank: Rank::LAST, best: None };

    /// Returns the new limit.
    #[inline(always)]
    fn offer(&mut self, body: &Body, found: &Found, limit: f32) -> f32 {
        let rank =
            Rank::rounded(found.part.distance(body).max(0.0), found.tag.entity, found.number);
        if rank.distance() > limit || rank >= self.rank {
            return limit;
        }
        *self = Self { rank, best: Some(*found) };
        rank.distance()
    }
}

fn nearest_hit(point: &Body, found: &Found) -> Hit {
    let gap = found.part.gap(point, DVec3::ZERO);
    let hit = Hit::across(found, &gap, gap.distance.max(0.0));
    if gap.distance < 0.0 { Hit { point: point.centre().as_vec3(), ..hit } } else { hit }
}

impl Search<'_> {
    #[inline(never)]
    fn nearest(self, point: Vec3, max_distance: f32) -> Option<Hit> {
        let point = Body::point(self.point(point).filter(|_| max_distance >= 0.0)?);
        let (place, mut nearest) = (Place::of(&point), Nearest::NONE);
        self.scene().visit_shapes_inline(
            &place,
            self.filter.layers,
            max_distance,
            #[inline(always)]
            |shape, limit| {
                let tag = shape.tag();
                if !self.admits(tag, Zones::Always) {
                    return limit;
                }
                shape.visit_parts_inline(
                    self.scene().engine,
                    &place,
                    limit,
                    #[inline(always)]
                    |number, part, limit| {
                        nearest.offer(&point, &Found { tag, number, part: *part }, limit)
                    },
                )
            },
        );
        nearest.best.map(|found| nearest_hit(&point, &found))
    }

    fn nearest_part(self, shape: Shape, body: &Body, place: &Place, limit: f32) -> Nearest {
        let mut nearest = Nearest::NONE;
        shape.visit_parts(self.scene().engine, place, limit, |number, part: &Part, limit| {
            nearest.offer(body, &Found { tag: shape.tag(), number, part: *part }, limit)
        });
        nearest
    }

    fn nearest_k(self, point: Vec3, k: usize, max_distance: f32) -> Vec<Hit> {
        let Some(point) =
            self.point(point).filter(|_| max_distance >= 0.0 && k > 0).map(Body::point)
        else {
            return Vec::new();
        };
        let (place, mut ranked) = (Place::of(&point), Ranked::new(k));
        self.scene().visit_shapes(&place, self.filter.layers, max_distance, |shape, limit| {
            if !self.admits(shape.tag(), Zones::Always) {
                return limit;
            }
            let Nearest { rank, best } = self.nearest_part(shape, &point, &place, limit);
            best.map_or(limit, |found| ranked.offer(rank, limit, || found))
        });
        ranked.into_sorted().map(|found| nearest_hit(&point, &found)).collect()
    }

    fn containing(self, point: Vec3) -> Vec<Entity> {
        let mut entities = Vec::new();
        let Some(point) = self.point(point) else { return entities };
        self.scene().visit_shapes(
            &Place::of(&Body::point(point)),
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
        self.scene().visit_shapes(&place, self.filter.layers, 0.0, |shape, limit| {
            let (tag, before) = (shape.tag(), hits.len());
            if !self.admits(tag, Zones::Always) {
                return limit;
            }
            shape.visit_parts(engine, &place, 0.0, |number, part: &Part, limit| {
                let gap = part.gap(&placed, DVec3::ZERO);
                if gap.distance <= part.tolerance(&placed) {
                    hits.push(Hit::across(&Found { tag, number, part: *part }, &gap, 0.0));
                }
                limit
            });
            if tag.zone && hits.len() == before && shape.contains(engine, placed.centre()) {
                let wall = self.nearest_part(shape, &placed, &place, f32::INFINITY).best;
                hits.extend(wall.map(|wall| way_out_of_zone(&placed, &wall)));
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

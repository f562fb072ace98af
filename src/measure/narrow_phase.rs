//! The narrow phase: tests a segment or a convex shape against one other shape, and collects their intersections.

use super::Intersection;
use crate::bvh::STOP;
use crate::index::{Candidate, Instance, WorldSegment};
use crate::primitive::{
    AnyPrimitive, BodyHull, IntersectionKind, PartIntersection, Ray, WorldBody,
};
use crate::search::{Search, Shape, SweepVolume};
use bevy::{ecs::entity::Entity, math::DVec3};
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A thread adds to the shared count after finding this many.
const COUNT_STEP: usize = 1024;

pub(super) struct NarrowPhase<'a> {
    search: Search<'a>,
    max: usize,
    /// About how many all threads have found.
    count: &'a AtomicUsize,
    counted: usize,
    pub found: Vec<Intersection>,
}

impl<'a> NarrowPhase<'a> {
    pub fn new(search: Search<'a>, max: usize, count: &'a AtomicUsize) -> Self {
        Self { search, max, count, counted: 0, found: Vec::new() }
    }

    /// `limit`, or `STOP` if too many have been found. The tests return this too.
    #[inline]
    pub fn limit(&mut self, limit: f32) -> f32 {
        if self.found.len() >= self.counted + COUNT_STEP {
            self.count.fetch_add(self.found.len() - self.counted, Relaxed);
            self.counted = self.found.len();
        }
        if self.count.load(Relaxed) <= self.max { limit } else { STOP }
    }

    #[inline]
    pub fn test_part(&mut self, segment: &WorldSegment, other: &Candidate, limit: f32) -> f32 {
        self.test(&First::segment(segment), other, limit)
    }

    pub fn test_shape(&mut self, segment: &WorldSegment, shape: Shape, limit: f32) -> f32 {
        let body = widened(segment);
        let ray = Ray::between(body.axis[0], body.axis[1]);
        let volume = SweepVolume::of(&WorldBody::point(ray.origin), ray.direction, body.radius);
        self.test_all(&First::segment(segment), shape, &volume, (ray.length as f32).next_up());
        self.limit(limit)
    }

    pub fn test_convex(&mut self, convex: &Instance, shape: Shape, limit: f32) -> f32 {
        let Some(Candidate { part, .. }) = convex.convex(self.search.scene.space()) else {
            return limit;
        };
        let AnyPrimitive::Hull(own) = part.primitive else { return limit };
        let hull = BodyHull::new(own.posed());
        let body =
            WorldBody { hull: Some(&hull), ..WorldBody::capsule([part.anchor(); 2], own.radius) };
        let first = First { entity: convex.filter.entity, body, margin: part.margin };
        self.test_all(&first, shape, &SweepVolume::of(&body, DVec3::X, part.margin), 0.0);
        self.limit(limit)
    }

    #[inline(always)]
    fn test(&mut self, first: &First, other: &Candidate, limit: f32) -> f32 {
        let found = other.part.intersect(&first.body, first.margin);
        self.found.extend(found.map(|PartIntersection { kind, stretch, t }| Intersection {
            entities: [first.entity, other.entity()],
            owner: other.owner,
            parts: [0, other.number],
            kind,
            point: stretch[0].as_vec3(),
            end: stretch[1].as_vec3(),
            t: t.map(|t| t as f32 + 0.0),
        }));
        self.limit(limit)
    }

    /// Tests the parts of a shape that are in a volume, and then its inside.
    fn test_all(&mut self, first: &First, shape: Shape, volume: &SweepVolume, length: f32) {
        let (search, before) = (self.search, self.found.len());
        search.visit_parts_of(shape, volume, length, |part, limit| self.test(first, part, limit));
        if let Shape::Instance(Instance { filter, owner, .. }) = shape
            && (filter.is_zone() || filter.is_filled())
            && self.found.len() == before
            && search.contains(shape, first.body.centre())
        {
            self.found.push(Intersection {
                entities: [first.entity, filter.entity],
                owner: *owner,
                parts: [0, 0],
                kind: IntersectionKind::Overlap,
                point: first.body.axis[0].as_vec3(),
                end: first.body.axis[1].as_vec3(),
                t: [0.0, 0.0],
            });
        }
    }
}

/// The first shape of a pair.
struct First<'a> {
    entity: Entity,
    body: WorldBody<'a>,
    margin: f64,
}

impl First<'_> {
    #[inline(always)]
    fn segment(segment: &WorldSegment) -> Self {
        Self { entity: segment.filter.entity, body: segment.body(), margin: segment.margin.into() }
    }
}

/// A segment with its margin.
pub(super) fn widened(segment: &WorldSegment) -> WorldBody<'static> {
    WorldBody { radius: f64::from(segment.radius) + f64::from(segment.margin), ..segment.body() }
}

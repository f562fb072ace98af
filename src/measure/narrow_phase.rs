//! The narrow phase: tests a segment against one other shape, and collects their intersections.

use super::Intersection;
use crate::bvh::STOP;
use crate::index::{Candidate, WorldSegment};
use crate::primitive::{Body, IntersectionKind, PartIntersection, Ray};
use crate::search::{Search, Shape, SweepVolume};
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
        let found = other.part.intersect(&segment.body(), segment.margin.into());
        self.found.extend(found.map(|PartIntersection { kind, stretch, t }| Intersection {
            entities: [segment.filter.entity, other.entity()],
            owner: other.owner,
            parts: [0, other.number],
            kind,
            point: stretch[0].as_vec3(),
            end: stretch[1].as_vec3(),
            t: t.map(|t| t as f32 + 0.0),
        }));
        self.limit(limit)
    }

    pub fn test_shape(&mut self, segment: &WorldSegment, shape: Shape, limit: f32) -> f32 {
        let (search, body, before) = (self.search, widened(segment), self.found.len());
        let ray = Ray::between(body.axis[0], body.axis[1]);
        let volume = SweepVolume::of(&Body::point(ray.origin), ray.direction, body.radius);
        let test = |candidate: &Candidate, limit| self.test_part(segment, candidate, limit);
        search.visit_parts_of(shape, &volume, (ray.length as f32).next_up(), test);
        if let Shape::Instance(zone) = shape
            && zone.filter.is_zone()
            && self.found.len() == before
            && search.contains(shape, body.centre())
        {
            self.found.push(Intersection {
                entities: [segment.filter.entity, zone.filter.entity],
                owner: zone.owner,
                parts: [0, 0],
                kind: IntersectionKind::Overlap,
                point: segment.start,
                end: segment.end,
                t: [0.0, 0.0],
            });
        }
        self.limit(limit)
    }
}

/// A segment with its margin.
pub(super) fn widened(segment: &WorldSegment) -> Body {
    Body { radius: f64::from(segment.radius) + f64::from(segment.margin), ..segment.body() }
}

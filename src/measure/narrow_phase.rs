//! The narrow phase: tests a pair of shapes, if it is tracked, and collects its intersections.

use super::{Intersection, profiles::Profiles};
use crate::bvh::{Proxy, STOP};
use crate::index::{Candidate, Instance, WorldPlane, WorldSegment};
use crate::primitive::{
    AnyPrimitive, BodyHull, IntersectionKind, PartIntersection, Ray, WorldBody,
};
use crate::search::{HalfSpaceVolume, Search, Shape, SweepVolume};
use bevy::{ecs::entity::Entity, math::DVec3};
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A thread adds to the shared count after finding this many.
const COUNT_STEP: usize = 1024;

pub(super) struct NarrowPhase<'a> {
    search: Search<'a>,
    profiles: &'a Profiles,
    max: usize,
    /// About how many all threads have found.
    count: &'a AtomicUsize,
    counted: usize,
    pub found: Vec<Intersection>,
}

impl<'a> NarrowPhase<'a> {
    pub fn new(
        search: Search<'a>,
        profiles: &'a Profiles,
        max: usize,
        count: &'a AtomicUsize,
    ) -> Self {
        Self { search, profiles, max, count, counted: 0, found: Vec::new() }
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
        let is_tracked = self.profiles.are_tracked([segment.filter.entity, other.entity()]);
        if is_tracked { self.test(&First::segment(segment), other, limit) } else { limit }
    }

    pub fn test_shape(&mut self, segment: &WorldSegment, shape: Shape, limit: f32) -> f32 {
        if self.profiles.are_tracked([segment.filter.entity, shape.entity()]) {
            let (first, before) = (First::segment(segment), self.found.len());
            self.test_capsule(&first, shape);
            self.test_inside(&first, shape, before);
        }
        self.limit(limit)
    }

    /// `own` is the first of the pair: a `Convex` or a polyline.
    pub fn test_instance(&mut self, own: &Instance, shape: Shape, limit: f32) -> f32 {
        if self.profiles.are_tracked([own.filter.entity, shape.entity()]) {
            match own.convex(self.search.scene.space()) {
                Some(convex) => self.test_convex(&convex, shape),
                None => self.test_polyline(own, shape),
            }
        }
        self.limit(limit)
    }

    fn test_capsule(&mut self, first: &First, shape: Shape) {
        let (ray, search) = (Ray::between(first.body.axis[0], first.body.axis[1]), self.search);
        let reach = first.body.radius + first.margin;
        let volume = SweepVolume::of(&WorldBody::point(ray.origin), ray.direction, reach);
        let length = (ray.length as f32).next_up();
        search.visit_parts_of(shape, &volume, length, |part, limit| self.test(first, part, limit));
    }

    fn test_convex(&mut self, convex @ Candidate { part, .. }: &Candidate, shape: Shape) {
        let AnyPrimitive::Hull(own) = part.primitive else { return };
        let hull = BodyHull::new(own.posed());
        let body =
            WorldBody { hull: Some(&hull), ..WorldBody::capsule([part.anchor(); 2], own.radius) };
        let first = First { entity: convex.entity(), number: 0, body, margin: part.margin };
        let (search, before) = (self.search, self.found.len());
        let volume = SweepVolume::of(&body, DVec3::X, part.margin);
        search.visit_parts_of(shape, &volume, 0.0, |part, limit| self.test(&first, part, limit));
        self.test_inside(&first, shape, before);
    }

    /// Each wall is tested as a thin segment is. If none meets the shape, either may be inside the other.
    fn test_polyline(&mut self, own: &Instance, shape: Shape) {
        let (search, before, polyline) = (self.search, self.found.len(), Shape::Instance(own));
        let near_shape = match shape {
            Shape::Instance(other) => HalfSpaceVolume::bounds(other.bounds()),
            Shape::Single(&Candidate { filter, part, .. }) => {
                let AnyPrimitive::Plane(plane) = part.primitive else { return };
                let plane = WorldPlane { filter, plane, margin: part.margin };
                HalfSpaceVolume::new(&plane.slab_within(own.bounds()))
            }
        };
        search.visit_parts_of(polyline, &near_shape, 0.0, |wall, limit| {
            if let Some(first) = First::wall(wall) {
                self.test_capsule(&first, shape);
            }
            self.limit(limit)
        });
        let Shape::Instance(other) = shape else { return };
        for (inner, outer) in [(own, other), (other, own)] {
            if self.found.len() == before
                && let Some(point) = self.corner_inside(inner, outer)
            {
                self.add_inside(own.filter.entity, other, [point; 2]);
            }
        }
    }

    /// A corner of the first part of `inner` that is in `outer`. Parts need not be joined, so any may be.
    fn corner_inside(&self, inner: &Instance, outer: &Instance) -> Option<DVec3> {
        if !has_inside(outer) {
            return None;
        }
        let (near, mut first) = (HalfSpaceVolume::bounds(outer.bounds()), None);
        self.search.visit_parts_of(Shape::Instance(inner), &near, 0.0, |candidate, limit| {
            if first.is_none_or(|(number, _)| candidate.number < number)
                && self.search.contains(Shape::Instance(outer), candidate.part.anchor())
            {
                first = Some((candidate.number, candidate.part.anchor()));
            }
            limit
        });
        first.map(|(_, corner)| corner)
    }

    #[inline(always)]
    fn test(&mut self, first: &First, other: &Candidate, limit: f32) -> f32 {
        let found = other.part.intersect(&first.body, first.margin);
        self.found.extend(found.map(|PartIntersection { kind, stretch, t }| Intersection {
            entities: [first.entity, other.entity()],
            owner: other.owner,
            parts: [first.number, other.number],
            kind,
            point: stretch[0].as_vec3(),
            end: stretch[1].as_vec3(),
            t: t.map(|t| t as f32 + 0.0),
        }));
        self.limit(limit)
    }

    /// Tests a shape's inside, unless more than `before` have been found by testing its parts.
    fn test_inside(&mut self, first: &First, shape: Shape, before: usize) {
        if let Shape::Instance(instance) = shape
            && has_inside(instance)
            && self.found.len() == before
            && self.search.contains(shape, first.body.centre())
        {
            self.add_inside(first.entity, instance, first.body.axis);
        }
    }

    fn add_inside(&mut self, first: Entity, second: &Instance, stretch: [DVec3; 2]) {
        self.found.push(Intersection {
            entities: [first, second.filter.entity],
            owner: second.owner,
            parts: [0, 0],
            kind: IntersectionKind::Overlap,
            point: stretch[0].as_vec3(),
            end: stretch[1].as_vec3(),
            t: [0.0, 0.0],
        });
    }
}

/// Whether what is inside it meets it, if it is closed.
fn has_inside(Instance { filter, .. }: &Instance) -> bool {
    filter.is_zone() || filter.is_filled()
}

/// One part of the first shape of a pair.
struct First<'a> {
    entity: Entity,
    number: u32,
    body: WorldBody<'a>,
    margin: f64,
}

impl First<'_> {
    #[inline(always)]
    fn segment(segment: &WorldSegment) -> Self {
        let WorldSegment { filter, margin, .. } = *segment;
        Self { entity: filter.entity, number: 0, body: segment.body(), margin: margin.into() }
    }

    fn wall(wall @ &Candidate { number, part, .. }: &Candidate) -> Option<Self> {
        let body = WorldBody::capsule(part.axis()?, 0.0);
        Some(Self { entity: wall.entity(), number, body, margin: part.margin })
    }
}

/// A segment with its margin.
pub(super) fn widened(segment: &WorldSegment) -> WorldBody<'static> {
    WorldBody { radius: f64::from(segment.radius) + f64::from(segment.margin), ..segment.body() }
}

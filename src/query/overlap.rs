//! What contains a point, and what a body at rest overlaps.

use super::GeometryQuery;
use crate::index::{Candidate, key};
use crate::math::Vector;
use crate::primitive::{Body, Contact};
use crate::search::{Best, BodyVolume, Filter, Hit, Kinds, PointVolume, Search, Shape, Volume};
use crate::shapes::Segment;
use bevy::{math::DVec3, prelude::*};

impl GeometryQuery<'_> {
    /// The balls, capsules, closed meshes and, in 2D, closed polylines that a point is in or on,
    /// by entity index.
    pub fn containing<'f, V: Vector>(
        &self,
        point: V,
        filter: impl Into<Filter<'f>>,
    ) -> Vec<Entity> {
        self.search::<V>(&filter.into()).with_zones().containing(point.lift())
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
        Hit::lower_all(self.search::<V>(&filter.into()).with_zones().overlaps(body, at.lift()))
    }
}

impl Search<'_> {
    fn nearest_part(self, shape: Shape, point: DVec3) -> Option<Candidate> {
        let (body, mut nearest) = (Body::point(point), Best::NONE);
        let volume = PointVolume(point.as_vec3a());
        self.visit_parts_of(shape, &volume, f32::INFINITY, |candidate, limit| {
            let distance = candidate.part.distance(&body).max(0.0);
            nearest.offer_within(candidate, distance, limit, || *candidate)
        });
        nearest.item
    }

    fn containing(self, point: Vec3) -> Vec<Entity> {
        let mut entities = Vec::new();
        let Some(point) = self.point(point) else { return entities };
        self.visit_shapes(Kinds::All, &PointVolume(point.as_vec3a()), 0.0, &mut |shape, limit| {
            entities.extend(self.contains(shape, point).then(|| shape.entity()));
            limit
        });
        entities.sort_unstable_by_key(|&entity| key(entity));
        entities
    }

    fn overlaps(self, body: Segment, at: Vec3) -> Vec<Hit> {
        let Some(placed) = self.body(body, at) else { return Vec::new() };
        let mut hits = if placed.axis[0] == placed.axis[1] {
            self.overlaps_in(&placed, &PointVolume(placed.axis[0].as_vec3a()), body.radius)
        } else {
            self.overlaps_in(&placed, &BodyVolume::of(&placed), 0.0)
        };
        hits.sort_unstable_by(|a, b| b.depth.total_cmp(&a.depth).then(a.rank().cmp(&b.rank())));
        self.record(Some(body), &hits, || vec![at]);
        hits
    }

    /// The body must be within `reach` of the volume.
    fn overlaps_in(self, body: &Body, volume: &impl Volume, reach: f32) -> Vec<Hit> {
        let mut hits = Vec::new();
        self.visit_shapes(Kinds::All, volume, reach, &mut |shape, limit| {
            let before = hits.len();
            self.visit_parts_of(shape, volume, limit, |candidate, limit| {
                add_overlap(&mut hits, body, candidate);
                limit
            });
            if shape.filter().is_zone()
                && hits.len() == before
                && self.contains(shape, body.centre())
            {
                let wall = self.nearest_part(shape, body.centre());
                hits.extend(wall.map(|wall| exit_from_zone(body, &wall)));
            }
            limit
        });
        hits
    }
}

fn add_overlap(hits: &mut Vec<Hit>, body: &Body, candidate: &Candidate) {
    let is_ball = body.axis[0] == body.axis[1];
    if is_ball && let Some(projection) = candidate.part.project_point(body.axis[0]) {
        let depth = body.radius - projection.contact.distance;
        if depth >= 0.0 || -depth <= candidate.part.tolerance(body) {
            hits.push(Hit {
                depth: depth.max(0.0) as f32,
                ..Hit::at_projection(candidate, &projection, 0.0)
            });
        }
        return;
    }
    let contact = candidate.part.contact(body, DVec3::ZERO);
    if contact.distance <= candidate.part.tolerance(body) {
        hits.push(Hit::at_contact(candidate, &contact, 0.0));
    }
}

/// The hit for a body inside a zone. Its depth takes the body wholly through the nearest wall.
fn exit_from_zone(body: &Body, wall: &Candidate) -> Hit {
    let contact = wall.part.contact(body, DVec3::ZERO);
    let width = 2.0 * (body.radius + contact.normal.dot(body.half_axis()).abs());
    let through =
        Contact { distance: -contact.distance - width, normal: -contact.normal, ..contact };
    let side = Hit::at_contact(wall, &contact, 0.0).side;
    Hit { side, ..Hit::at_contact(wall, &through, 0.0) }
}

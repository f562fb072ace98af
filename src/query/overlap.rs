//! What contains a point, and what a body at rest overlaps.

use super::GeometryQuery;
use crate::bvh::STOP;
use crate::index::{Candidate, key};
use crate::math::Vector;
use crate::primitive::{Contact, WorldBody};
use crate::search::{Answer, BodyVolume, Filter, Hit, Kinds, PointVolume, Request, Search, Shape};
use crate::shapes::Body;
use bevy::{math::DVec3, prelude::*};
use smallvec::SmallVec;

impl GeometryQuery<'_> {
    /// The solids, closed meshes and, in 2D, closed polylines that a point is in or on, by entity index.
    #[track_caller]
    pub fn containing<'f, V: Vector>(
        &self,
        point: V,
        filter: impl Into<Filter<'f>>,
    ) -> Vec<Entity> {
        let (filter, point) = (filter.into(), point.lift());
        let search = self.search::<V>(&filter).with_zones();
        let entities = search.containing(point);
        search.record(|| (Request::Containing { point }, Answer::entities(&entities)));
        entities
    }

    /// Every part that `body`, placed at `at`, touches or overlaps, deepest first. A closed
    /// [`Zone`](crate::prelude::Zone) or [`Solid`](crate::prelude::Solid) that it is wholly inside counts
    /// too, with the way out through the nearest part.
    #[track_caller]
    pub fn overlaps<'f, V: Vector>(
        &self,
        body: impl Into<Body>,
        at: V,
        filter: impl Into<Filter<'f>>,
    ) -> Vec<Hit<V>> {
        let (filter, body, at) = (filter.into(), body.into(), at.lift());
        let search = self.search::<V>(&filter).with_zones();
        // They are gathered on the stack, so that the result is allocated once.
        let mut hits = SmallVec::new();
        search.overlaps(&body, at, &mut hits);
        search.record(|| (Request::Overlaps { body: body.clone(), at }, Answer::hits(&hits)));
        Hit::lower_all(hits.iter().copied())
    }

    /// The entities of [`overlaps`](Self::overlaps), each once, by entity index. It is quicker, as it
    /// computes no contacts.
    #[track_caller]
    pub fn overlapping<'f, V: Vector>(
        &self,
        body: impl Into<Body>,
        at: V,
        filter: impl Into<Filter<'f>>,
    ) -> Vec<Entity> {
        let (filter, body, at) = (filter.into(), body.into(), at.lift());
        let search = self.search::<V>(&filter).with_zones();
        let entities = search.overlapping(&body, at).unwrap_or_default();
        search.record(|| (Request::Overlapping { body, at }, Answer::entities(&entities)));
        entities
    }
}

impl<'a> Search<'a> {
    /// `volume` is that of the body.
    #[inline(always)]
    pub(crate) fn overlaps_shape(
        self,
        shape: Shape<'_, 'a>,
        body: &WorldBody,
        volume: &BodyVolume,
    ) -> bool {
        let test =
            |candidate: &Candidate, limit| if candidate.part.touches(body) { STOP } else { limit };
        let has_inside = shape.filter().is_zone() || shape.filter().is_filled();
        self.without_interiors().visit_parts_of(shape, volume, 0.0, test) == STOP
            || has_inside && self.contains(shape, body.centre())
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

    fn overlapping(self, body: &Body, at: Vec3) -> Option<Vec<Entity>> {
        let local = self.body(body);
        let body = &local.as_ref()?.at(self.point(at)?);
        let (mut entities, volume) = (Vec::new(), &BodyVolume::of(body));
        self.visit_shapes(Kinds::All, volume, 0.0, &mut |shape, limit| {
            if self.overlaps_shape(shape, body, volume) {
                entities.push(shape.entity());
            }
            limit
        });
        entities.sort_unstable_by_key(|&entity| key(entity));
        Some(entities)
    }

    fn overlaps(self, body: &Body, at: Vec3, hits: &mut SmallVec<Hit, 16>) {
        let (Some(local), Some(at)) = (&self.body(body), self.point(at)) else { return };
        let body = &local.at(at);
        let volume = &BodyVolume::of(body);
        self.visit_shapes(Kinds::All, volume, 0.0, &mut |shape, limit| {
            let before = hits.len();
            self.visit_parts_of(shape, volume, limit, |candidate, limit| {
                if let Some(hit) = self.overlap(body, candidate) {
                    hits.push(hit);
                }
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
        hits.sort_unstable_by(|a, b| {
            b.depth.total_cmp(&a.depth).then_with(|| a.rank().cmp(&b.rank()))
        });
    }

    #[inline]
    fn overlap(&self, body: &WorldBody, candidate: &Candidate) -> Option<Hit> {
        let part = &candidate.part;
        if part.needs_pair(body) {
            let contact = part.touches(body).then(|| self.exposed_contact(candidate, body))?;
            return Some(Hit::at_contact(candidate, &contact, 0.0));
        }
        if body.is_ball()
            && let Some(projection) = part.project_point(body.axis[0])
        {
            let depth = body.radius - projection.contact.distance;
            return (depth >= 0.0 || -depth <= part.tolerance(body)).then(|| Hit {
                depth: depth.max(0.0) as f32,
                ..Hit::at_projection(candidate, &projection, 0.0)
            });
        }
        let contact = part.contact(body, DVec3::ZERO);
        (contact.distance <= part.tolerance(body))
            .then(|| Hit::at_contact(candidate, &contact, 0.0))
    }
}

/// The hit for a body inside a zone. Its depth takes the body wholly through the nearest wall.
fn exit_from_zone(body: &WorldBody, wall: &Candidate) -> Hit {
    let contact = wall.part.contact(body, DVec3::ZERO);
    let distance = -contact.distance - body.width(contact.normal);
    let through = Contact { distance, normal: -contact.normal, ..contact };
    let side = Hit::at_contact(wall, &contact, 0.0).side;
    Hit { side, ..Hit::at_contact(wall, &through, 0.0) }
}

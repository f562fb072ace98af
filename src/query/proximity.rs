//! What is around or touching something at rest.

use super::{Filter, GeometryQuery, Hit, Rank, Search, Zones};
use crate::{
    index::{Found, Kinds, Place, Region, Shape, Spot, key},
    math::Vector,
    part::{Body, Gap},
    shapes::Segment,
};
use bevy::{math::DVec3, prelude::*};

impl GeometryQuery<'_> {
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

impl Search<'_> {
    fn nearest_part(self, shape: Shape, point: DVec3) -> Option<Found> {
        let (body, mut rank, mut nearest) = (Body::point(point), Rank::LAST, None);
        shape.visit_parts(
            self.scene().engine,
            &Spot(point.as_vec3a()),
            f32::INFINITY,
            |found, _| {
                let offered = Rank::rounded(
                    found.part.distance(&body).max(0.0),
                    found.tag.entity,
                    found.number,
                );
                if offered < rank {
                    (rank, nearest) = (offered, Some(*found));
                }
                rank.distance()
            },
        );
        nearest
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
        let Some(placed) = self.body(body, at) else { return Vec::new() };
        let mut hits = if placed.axis[0] == placed.axis[1] {
            self.overlaps_in(&placed, &Spot(placed.axis[0].as_vec3a()), body.radius)
        } else {
            self.overlaps_in(&placed, &Place::of(&placed), 0.0)
        };
        hits.sort_unstable_by(|a, b| b.depth.total_cmp(&a.depth).then(a.rank().cmp(&b.rank())));
        self.record(Some(body), &hits, || vec![at]);
        hits
    }

    /// The body is within `reach` of the region.
    fn overlaps_in(self, body: &Body, region: &impl Region, reach: f32) -> Vec<Hit> {
        let (mut hits, engine) = (Vec::new(), self.scene().engine);
        self.scene().visit_shapes(Kinds::All, region, self.filter.layers, reach, |shape, limit| {
            let (tag, before) = (shape.tag(), hits.len());
            if !self.admits(tag, Zones::Always) {
                return limit;
            }
            shape.visit_parts(engine, region, limit, |found, limit| {
                add_overlap(&mut hits, body, found);
                limit
            });
            if tag.is_zone() && hits.len() == before && shape.contains(engine, body.centre()) {
                let wall = self.nearest_part(shape, body.centre());
                hits.extend(wall.map(|wall| way_out_of_zone(body, &wall)));
            }
            limit
        });
        hits
    }
}

fn add_overlap(hits: &mut Vec<Hit>, body: &Body, found: &Found) {
    let is_ball = body.axis[0] == body.axis[1];
    if is_ball && let Some(foot) = found.part.foot(body.axis[0]) {
        let depth = body.radius - foot.gap.distance;
        if depth >= 0.0 || -depth <= found.part.tolerance(body) {
            hits.push(Hit { depth: depth.max(0.0) as f32, ..Hit::at_foot(found, &foot, 0.0) });
        }
        return;
    }
    let gap = found.part.gap(body, DVec3::ZERO);
    if gap.distance <= found.part.tolerance(body) {
        hits.push(Hit::across(found, &gap, 0.0));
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

//! Finds a probe's feet.

use crate::bvh::STOP;
use crate::index::{Candidate, Geometry, Instance, Scene, key};
use crate::math::closest;
use crate::primitive::WorldBody;
use crate::search::{Best, KBest, Kinds, PointVolume, Rank, Search, Shape, Visitor};
use crate::shapes::{Foot, Polyline, Probe};
use bevy::math::DVec3;
use bevy::prelude::*;

#[derive(Clone, Copy)]
pub(super) struct FootFinder<'a> {
    pub search: Search<'a>,
    pub probe: &'a Probe,
    pub point: DVec3,
}

impl<'a> FootFinder<'a> {
    pub fn feet(self, polylines: &Query<&Polyline>) -> Vec<Foot> {
        let (scene, mut nearest) = (self.search.scene, KBest::new(self.probe.limit));
        self.visit_feet(self.probe.range, |foot, limit| {
            nearest.offer(Rank::new(foot.distance.into(), foot.entity, foot.part), limit, || foot)
        });
        let with_earlier_walls = |mut foot: Foot| {
            if let Some(Instance { geometry: Geometry::Polyline(_), frame, .. }) =
                scene.instance(key(foot.entity))
                && let Ok(polyline) = polylines.get(foot.entity)
            {
                let before =
                    polyline.distance_to_part(foot.part as usize, frame.matrix, scene.space());
                foot.along = (before + f64::from(foot.along)) as f32;
            }
            foot
        };
        nearest.into_sorted().map(with_earlier_walls).collect()
    }

    pub fn has_foot_in(mut self, scene: &'a Scene, reach: f32) -> bool {
        let mut is_found = false;
        self.search.scene = scene;
        self.visit_feet(reach, |_, _| {
            is_found = true;
            STOP
        });
        is_found
    }

    /// Calls `visit` with each foot within the limit. It returns the new limit.
    fn visit_feet(self, limit: f32, mut visit: impl FnMut(Foot, f32) -> f32) {
        let (Self { search, probe, point }, volume) = (self, PointVolume(self.point.as_vec3a()));
        search.visit_shapes(Kinds::All, &volume, limit, &mut |shape, limit| {
            let has_feet = match shape {
                Shape::Instance(instance) if probe.per_shape => {
                    return self
                        .nearest_foot(instance, limit)
                        .map_or(limit, |foot| visit(foot, limit));
                }
                Shape::Instance(it) => {
                    it.geometry.is_convex() || matches!(it.geometry, Geometry::Polyline(_))
                }
                Shape::Single(single) => probe.per_shape || single.part.axis().is_some(),
            };
            let visit_part = |candidate: &Candidate, limit| match foot_on(candidate, point) {
                foot if foot.distance <= limit => visit(foot, limit),
                _ => limit,
            };
            if has_feet { search.visit_parts_of(shape, &volume, limit, visit_part) } else { limit }
        });
    }

    #[inline(never)]
    fn nearest_foot(self, instance: &'a Instance, limit: f32) -> Option<Foot> {
        let mut nearest = NearestFoot { point: self.point, best: Best::NONE };
        self.search.run_on(instance, &PointVolume(self.point.as_vec3a()), limit, &mut nearest);
        nearest.best.item
    }
}

struct NearestFoot {
    point: DVec3,
    best: Best<Foot>,
}

impl Visitor<'_> for NearestFoot {
    const NEAREST_ONLY: bool = true;

    #[inline(always)]
    fn visit(&mut self, candidate: &Candidate, limit: f32) -> f32 {
        let foot = foot_on(candidate, self.point);
        self.best.offer_within(candidate, foot.distance.into(), limit, || foot)
    }
}

/// Its `along` is from the start of the part.
#[inline(always)]
fn foot_on(candidate @ Candidate { part, .. }: &Candidate, probe: DVec3) -> Foot {
    let (point, on_line, t, along) = if let Some(axis) = part.axis() {
        let t = closest::foot_t(axis, probe);
        let point = closest::point_at(axis, t.clamp(0.0, 1.0));
        (point, closest::point_at(axis, t), t, point.distance(axis[0]))
    } else {
        let contact = match part.project_point(probe) {
            Some(projection) => projection.contact,
            None => part.contact(&WorldBody::point(probe), DVec3::ZERO),
        };
        let point = if contact.distance < 0.0 { probe } else { contact.point };
        (point, point, 0.0, 0.0)
    };
    Foot {
        entity: candidate.entity(),
        part: candidate.number,
        point: point.as_vec3(),
        on_line: on_line.as_vec3(),
        t: (t as f32).clamp(f32::MIN, f32::MAX),
        along: along as f32,
        distance: point.distance(probe) as f32,
    }
}

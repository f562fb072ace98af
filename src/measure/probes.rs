//! Feet and plane projections.

use crate::bvh::STOP;
use crate::index::{Candidate, Geometry, GeometryIndex, Instance, Scene, Unmeasured, key};
use crate::math::closest;
use crate::primitive::InfinitePlane;
use crate::search::{Filter, KBest, Kinds, PointVolume, Rank, Search, Shape};
use crate::shapes::{Feet, Foot, PlaneProjection, PlaneProjections, Probe};
use bevy::ecs::{batching::BatchingStrategy, query::QueryItem};
use bevy::math::DVec3;
use bevy::prelude::*;

/// Measuring a probe costs about as much as putting this many shapes into a tree.
const SHAPES_PER_PROBE: usize = 8;
const PROBES_PER_TASK: usize = 64;

type ProbeData = (Entity, &'static Probe, &'static mut Feet, &'static mut PlaneProjections);
pub(super) type Probes<'w, 's> = Query<'w, 's, ProbeData>;

pub(super) fn update(index: &GeometryIndex, changed: &Unmeasured, mut probes: Probes) {
    let count = probes.iter().len();
    if count == 0 || changed.shapes.is_empty() && changed.probes.is_empty() {
        return;
    }
    // A probe that stays still is measured again only if one of the changed shapes is in its reach.
    let still = count.saturating_sub(changed.probes.len());
    let arrivals = (changed.shapes.len() <= SHAPES_PER_PROBE * still)
        .then(|| index.scene.subset(&changed.shapes));

    let measure = |(entity, probe, mut feet, mut projections): QueryItem<ProbeData>| {
        let position =
            index.probe_position(entity).filter(|_| probe.range >= 0.0 && probe.limit > 0);
        let Some(point) = position.map(|position| position.as_dvec3()) else {
            feet.set_if_neq(default());
            projections.set_if_neq(default());
            return;
        };
        let filter = Filter::ignoring(entity).with_layers(probe.layers);
        let placed = PlacedProbe { search: Search::new(index, &filter).with_zones(), probe, point };
        let arrivals = arrivals.as_ref().filter(|_| !changed.probes.contains(key(entity)));

        let reach = if feet.len() == probe.limit { feet.last_distance } else { probe.range };
        if arrivals.is_none_or(|arrivals| placed.may_have_foot_in(arrivals, reach))
            || feet.entity_indices.iter().any(|&index| changed.shapes.contains(index as usize))
        {
            feet.set_if_neq(Feet::new(placed.feet()));
        }
        let last = projections.get(probe.limit - 1);
        let reach = last.map_or(probe.range, |last| last.signed_distance.abs());
        if arrivals.is_none_or(|arrivals| placed.planes_within(arrivals, reach).next().is_some())
            || projections.iter().any(|projection| changed.shapes.contains(key(projection.entity)))
        {
            projections.set_if_neq(PlaneProjections(placed.projections()));
        }
    };
    if count >= 2 * PROBES_PER_TASK && crate::parallel::pool().is_some() {
        let batches = BatchingStrategy::new().min_batch_size(PROBES_PER_TASK).batches_per_thread(4);
        probes.par_iter_mut().batching_strategy(batches).for_each(measure);
    } else {
        probes.iter_mut().for_each(measure);
    }
}

#[derive(Clone, Copy)]
struct PlacedProbe<'a> {
    search: Search<'a>,
    probe: &'a Probe,
    point: DVec3,
}

impl PlacedProbe<'_> {
    /// Calls `visit` with each wall or axis that may be within the limit. It returns the new limit.
    fn visit_axes(
        self,
        scene: &Scene,
        limit: f32,
        mut visit: impl FnMut(&Candidate, [DVec3; 2], f32) -> f32,
    ) {
        let (volume, mut search) = (PointVolume(self.point.as_vec3a()), self.search);
        search.scene = scene;
        search.visit_shapes(Kinds::All, &volume, limit, &mut |shape, limit| match shape {
            Shape::Instance(Instance { geometry, .. })
                if !matches!(geometry, Geometry::Polyline(_)) =>
            {
                limit
            }
            _ => search.visit_parts_of(shape, &volume, limit, |candidate, limit| {
                candidate.part.axis().map_or(limit, |axis| visit(candidate, axis, limit))
            }),
        });
    }

    fn may_have_foot_in(self, scene: &Scene, reach: f32) -> bool {
        let mut is_found = false;
        self.visit_axes(scene, reach, |_, _, _| {
            is_found = true;
            STOP
        });
        is_found
    }

    fn feet(self) -> Vec<Foot> {
        let mut nearest = KBest::new(self.probe.limit);
        self.visit_axes(self.search.scene, self.probe.range, |candidate, axis, limit| {
            let t = closest::foot_t(axis, self.point);
            let point = closest::point_at(axis, t.clamp(0.0, 1.0));
            let rank = Rank::rounded(candidate, point.distance(self.point));
            if rank.distance() > limit {
                return limit;
            }
            nearest.offer(rank, limit, || Foot {
                entity: candidate.entity(),
                part: candidate.number,
                point: point.as_vec3(),
                on_line: closest::point_at(axis, t).as_vec3(),
                t: (t as f32).clamp(f32::MIN, f32::MAX),
                distance: rank.distance(),
            })
        });
        nearest.into_sorted().collect()
    }

    fn planes_within(self, scene: &Scene, reach: f32) -> impl Iterator<Item = PlaneProjection> {
        let planes =
            scene.planes.values().filter(move |plane| plane.filter.is_on(self.probe.layers));
        planes.filter_map(move |plane| {
            let InfinitePlane { point, normal, .. } = plane.plane;
            let height = normal.dot(self.point - point);
            (height.abs() as f32 <= reach && self.search.admits(plane.filter)).then(|| {
                PlaneProjection {
                    entity: plane.filter.entity,
                    point: (self.point - normal * height).as_vec3(),
                    signed_distance: height as f32,
                }
            })
        })
    }

    fn projections(self) -> Vec<PlaneProjection> {
        let scene = self.search.scene;
        let mut nearest = KBest::new(self.probe.limit.min(scene.planes.len()));
        for projection in self.planes_within(scene, self.probe.range) {
            let rank = Rank::new(projection.signed_distance.into(), projection.entity, 0);
            nearest.offer(rank, self.probe.range, || projection);
        }
        nearest.into_sorted().collect()
    }
}

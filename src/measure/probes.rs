//! Measures the probes that a change can affect, and finds their plane projections.

use super::feet::FootFinder;
use crate::index::{GeometryIndex, Scene, Unmeasured, key};
use crate::primitive::InfinitePlane;
use crate::search::{Filter, KBest, Rank, Search};
use crate::shapes::{Feet, PlaneProjection, PlaneProjections, Polyline, Probe};
use bevy::ecs::{batching::BatchingStrategy, query::QueryItem, system::SystemParam};
use bevy::math::DVec3;
use bevy::prelude::*;

/// Measuring a probe costs about as much as putting this many shapes into a tree.
const SHAPES_PER_PROBE: usize = 8;
const PROBES_PER_TASK: usize = 64;

type ProbeData = (Entity, &'static Probe, &'static mut Feet, &'static mut PlaneProjections);

#[derive(SystemParam)]
pub(super) struct Probes<'w, 's> {
    probes: Query<'w, 's, ProbeData>,
    polylines: Query<'w, 's, &'static Polyline>,
}

pub(super) fn update(index: &GeometryIndex, changed: &Unmeasured, probes: Probes) {
    let Probes { mut probes, polylines } = probes;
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

        let finder = FootFinder { search: placed.search, probe, point };
        let reach = if feet.len() == probe.limit { feet.last_distance } else { probe.range };
        if arrivals.is_none_or(|arrivals| finder.has_foot_in(arrivals, reach))
            || feet.entity_indices.iter().any(|&index| changed.shapes.contains(index as usize))
        {
            feet.set_if_neq(Feet::new(finder.feet(&polylines)));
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

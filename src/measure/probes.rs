//! Feet and plane projections.

use crate::{
    index::{Found, GeometryIndex, Kinds, Scene, Shape, Spot, Tag, Unmeasured, key},
    math::closest,
    part::{Body, Form},
    query::{Rank, Ranked},
    shapes::{Feet, Foot, PlaneProjection, PlaneProjections, Probe},
    tree::STOP,
};
use bevy::{
    ecs::{batching::BatchingStrategy, query::QueryItem},
    math::DVec3,
    prelude::*,
};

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
        let gauge = Gauge { index, entity, probe, point };
        let arrivals = arrivals.as_ref().filter(|_| !changed.probes.contains(key(entity)));

        let reach = if feet.len() == probe.limit { feet.last_distance } else { probe.range };
        if arrivals.is_none_or(|arrivals| gauge.may_have_foot_in(arrivals, reach))
            || feet.entity_indices.iter().any(|&index| changed.shapes.contains(index as usize))
        {
            feet.set_if_neq(Feet::new(gauge.feet()));
        }
        let last = projections.get(probe.limit - 1);
        let reach = last.map_or(probe.range, |last| last.signed_distance.abs());
        if arrivals.is_none_or(|arrivals| gauge.planes_within(arrivals, reach).next().is_some())
            || projections.iter().any(|projection| changed.shapes.contains(key(projection.entity)))
        {
            projections.set_if_neq(PlaneProjections(gauge.projections()));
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
struct Gauge<'a> {
    index: &'a GeometryIndex,
    entity: Entity,
    probe: &'a Probe,
    point: DVec3,
}

impl Gauge<'_> {
    fn is_own(self, tag: Tag) -> bool {
        self.index.lineage.upwards(tag.entity).any(|entity| entity == self.entity)
    }

    /// Calls `visit` with each wall or axis that may be within the limit. It returns the new limit.
    fn visit_axes(
        self,
        scene: &Scene,
        limit: f32,
        mut visit: impl FnMut(&Found, [DVec3; 2], f32) -> f32,
    ) {
        let place = Spot(self.point.as_vec3a());
        scene.visit_shapes(Kinds::All, &place, self.probe.layers, limit, |shape, limit| {
            if matches!(shape, Shape::Mesh(_)) || self.is_own(shape.tag()) {
                return limit;
            }
            shape.visit_parts(scene.engine, &place, limit, |found, limit| match found.part.form {
                Form::Capsule(Body { axis, .. }) => visit(found, axis, limit),
                Form::Triangle(_) | Form::Plane { .. } => limit,
            })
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
        let mut ranked = Ranked::new(self.probe.limit);
        self.visit_axes(&self.index.scene, self.probe.range, |found, axis, limit| {
            let t = closest::foot_parameter(axis, self.point);
            let point = closest::point_at(axis, t.clamp(0.0, 1.0));
            let rank = Rank::rounded(point.distance(self.point), found.tag.entity, found.number);
            if rank.distance() > limit {
                return limit;
            }
            ranked.offer(rank, limit, || Foot {
                entity: found.tag.entity,
                part: found.number,
                point: point.as_vec3(),
                on_line: closest::point_at(axis, t).as_vec3(),
                t: (t as f32).clamp(f32::MIN, f32::MAX),
                distance: rank.distance(),
            })
        });
        ranked.into_sorted().collect()
    }

    fn planes_within(self, scene: &Scene, reach: f32) -> impl Iterator<Item = PlaneProjection> {
        let planes = scene.planes.values().filter(move |plane| plane.tag.is_on(self.probe.layers));
        planes.filter_map(move |plane| {
            let height = plane.normal.dot(self.point - plane.point);
            (height.abs() as f32 <= reach && !self.is_own(plane.tag)).then(|| PlaneProjection {
                entity: plane.tag.entity,
                point: (self.point - plane.normal * height).as_vec3(),
                signed_distance: height as f32,
            })
        })
    }

    fn projections(self) -> Vec<PlaneProjection> {
        let scene = &self.index.scene;
        let mut ranked = Ranked::new(self.probe.limit.min(scene.planes.len()));
        for projection in self.planes_within(scene, self.probe.range) {
            let rank = Rank::new(projection.signed_distance.into(), projection.entity, 0);
            ranked.offer(rank, self.probe.range, || projection);
        }
        ranked.into_sorted().collect()
    }
}

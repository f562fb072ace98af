//! Feet and plane projections.

use crate::{
    index::{Found, GeometryIndex, Kinds, Shape, Spot, Tag, key},
    math::closest,
    part::{Body, Form},
    query::{Rank, Ranked},
    shapes::{Feet, Foot, PlaneProjection, PlaneProjections, Probe},
    stopwatch::{Stage, Stopwatch},
    tree::{Bounds, Resident},
};
use arrayvec::ArrayVec;
use bevy::{math::DVec3, prelude::*};

/// With more shapes changed than this, measuring a probe again is quicker than asking if it is needed.
const FEW_CHANGES: usize = 64;
const PROBES_PER_TASK: usize = 64;

pub(super) fn measure(
    index: Res<GeometryIndex>,
    mut probes: Query<(Entity, &Probe, &mut Feet, &mut PlaneProjections)>,
    stopwatch: Stopwatch,
) {
    let _timing = stopwatch.start(Stage::Measure);
    if probes.is_empty() || index.changed_shapes.is_empty() && index.changed_probes.is_empty() {
        return;
    }
    let (scene, changed) = (&index.scene, &index.changed_shapes);
    let arrivals: Option<ArrayVec<Bounds, { 2 * FEW_CHANGES }>> = (changed.len() <= FEW_CHANGES)
        .then(|| {
            let segments = changed.iter().filter_map(|key| Some(scene.segments.get(key)?.bounds()));
            segments
                .chain(changed.iter().filter_map(|key| Some(scene.polylines.get(key)?.bounds())))
                .collect()
        });
    let has_new_plane = scene.planes.keys().any(|&key| changed.contains(key));

    let batches = bevy::ecs::batching::BatchingStrategy::new()
        .min_batch_size(PROBES_PER_TASK)
        .batches_per_thread(4);
    let measure = |(entity, probe, mut feet, mut projections): (
        Entity,
        &Probe,
        Mut<Feet>,
        Mut<PlaneProjections>,
    )| {
        let position =
            index.probe_position(entity).filter(|_| probe.range >= 0.0 && probe.limit > 0);
        let gauge = position.map(|position| Gauge {
            index: &index,
            entity,
            probe,
            point: position.as_dvec3(),
        });
        let has_changed = index.changed_probes.contains(key(entity));

        let reach = feet
            .last()
            .filter(|_| feet.len() == probe.limit)
            .map_or(probe.range, |last| last.distance);
        let is_in_reach = |bounds: &Bounds| {
            position.is_some_and(|position| bounds.distance_to(position) <= reach * 1.001)
        };
        if has_changed
            || feet.iter().any(|foot| changed.contains(key(foot.entity)))
            || arrivals.as_ref().is_none_or(|arrivals| arrivals.iter().any(is_in_reach))
        {
            feet.set_if_neq(Feet(gauge.map(Gauge::feet).unwrap_or_default()));
        }
        if has_changed
            || has_new_plane
            || projections.iter().any(|projection| changed.contains(key(projection.entity)))
        {
            projections
                .set_if_neq(PlaneProjections(gauge.map(Gauge::projections).unwrap_or_default()));
        }
    };
    if probes.iter().len() >= 2 * PROBES_PER_TASK && crate::parallel::pool().is_some() {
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

    fn feet(self) -> Vec<Foot> {
        let (scene, place) = (&self.index.scene, Spot(self.point.as_vec3a()));
        let mut ranked = Ranked::new(self.probe.limit);
        scene.visit_shapes(
            Kinds::All,
            &place,
            self.probe.layers,
            self.probe.range,
            |shape, limit| {
                let tag = shape.tag();
                if matches!(shape, Shape::Mesh(_)) || self.is_own(tag) {
                    return limit;
                }
                shape.visit_parts(
                    scene.engine,
                    &place,
                    limit,
                    |&Found { number, part, .. }, limit| {
                        let Form::Capsule(Body { axis, .. }) = part.form else { return limit };
                        let t = closest::foot_parameter(axis, self.point);
                        let point = closest::point_at(axis, t.clamp(0.0, 1.0));
                        let rank = Rank::rounded(point.distance(self.point), tag.entity, number);
                        if rank.distance() > limit {
                            return limit;
                        }
                        ranked.offer(rank, limit, || Foot {
                            entity: tag.entity,
                            part: number,
                            point: point.as_vec3(),
                            on_line: closest::point_at(axis, t).as_vec3(),
                            t: (t as f32).clamp(f32::MIN, f32::MAX),
                            distance: rank.distance(),
                        })
                    },
                )
            },
        );
        ranked.into_sorted().collect()
    }

    fn projections(self) -> Vec<PlaneProjection> {
        let planes = self.index.scene.planes.values();
        let mut ranked = Ranked::new(self.probe.limit.min(planes.len()));
        for plane in
            planes.filter(|plane| plane.tag.is_on(self.probe.layers) && !self.is_own(plane.tag))
        {
            let height = plane.normal.dot(self.point - plane.point);
            let rank = Rank::rounded(height.abs(), plane.tag.entity, 0);
            if rank.distance() <= self.probe.range {
                ranked.offer(rank, self.probe.range, || PlaneProjection {
                    entity: plane.tag.entity,
                    point: (self.point - plane.normal * height).as_vec3(),
                    signed_distance: height as f32,
                });
            }
        }
        ranked.into_sorted().collect()
    }
}

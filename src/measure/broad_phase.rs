//! The broad phase: finds the pairs that involve a changed shape, and has each tested.

use super::{
    GeometrySettings, Intersection, convex_pairs,
    narrow_phase::{NarrowPhase, widened},
};
use crate::bvh::{Aabb, LANES, Proxy, ProxyLeaf, STOP};
use crate::index::{FilterData, key, with_surface};
use crate::index::{GeometryIndex, Instance, KeySet, Scene, WorldPlane, WorldSegment};
use crate::search::{BodyVolume, HalfSpaceVolume, Kinds, Search, Shape, Volume};
use crate::{
    math::closest,
    parallel,
    primitive::{Part, WorldBody},
    shapes::Layers,
};
use bevy::math::DVec3;
use core::sync::atomic::AtomicUsize;
use smallvec::SmallVec;

const LEAVES_PER_TASK: usize = 256;
const INSTANCES_PER_TASK: usize = 256;

/// The intersections of the `changed` shapes, in no order. It stops once there are too many.
/// One thread runs `alongside` meanwhile.
pub(super) fn find(
    index: &GeometryIndex,
    settings: GeometrySettings,
    changed: &KeySet,
    alongside: impl FnOnce() + Send,
) -> Vec<Intersection> {
    let GeometrySettings { tracked, max_intersections } = settings;
    if tracked == Layers::NONE {
        alongside();
        return Vec::new();
    }
    let (filter, count, lanes) =
        (tracked.into(), AtomicUsize::new(0), &changed_lanes(&index.scene, changed));
    let search = Search::new(index, &filter).with_zones();
    let broad = BroadPhase { search, scene: &index.scene, tracked, changed, lanes };
    let narrow = || NarrowPhase::new(search, max_intersections, &count);

    let mut leaves =
        Vec::from_iter((0..lanes.len()).filter(|&leaf| lanes[leaf] != 0).map(|it| it as u32));
    let mut found =
        parallel::map_chunks_beside(alongside, &mut leaves, LEAVES_PER_TASK, |_, some| {
            let mut narrow = narrow();
            broad.changed_segments(some, &mut narrow);
            narrow.found
        });
    let has_convexes = index.scene.convex_count() > 0;
    if has_convexes {
        let instances = changed.iter().filter_map(|key| index.scene.instance(key));
        let mut instances = Vec::from_iter(instances.filter(|it| it.filter.is_on(tracked)));
        found.extend(parallel::map_chunks(&mut instances, INSTANCES_PER_TASK, |_, some| {
            let mut narrow = narrow();
            for instance in some {
                convex_pairs::test_instance(
                    search,
                    tracked,
                    instance,
                    |key| changed.contains(key),
                    &mut narrow,
                );
            }
            narrow.found
        }));
    }
    let mut narrow = narrow();
    broad.changed_planes_and_instances(&mut narrow);
    if has_convexes {
        convex_pairs::test_planes(search, tracked, changed, &mut narrow);
    }
    found.push(narrow.found);
    found.concat()
}

/// For each leaf, a bit for each lane whose segment has changed. If most have, unused lanes are set
/// too, as a leaf with all its bits set is quicker to search.
fn changed_lanes(Scene { segments, .. }: &Scene, changed: &KeySet) -> Vec<u8> {
    let is_most = 2 * changed.len() > segments.len();
    let mut lanes = vec![if is_most { 0xff } else { 0 }; segments.bvh().leaves().len()];
    let flip = |key| segments.locate(key).into_iter().for_each(|(at, lane)| lanes[at] ^= 1 << lane);
    if is_most {
        segments.keys().filter(|&key| !changed.contains(key)).for_each(flip);
    } else {
        changed.iter().for_each(flip);
    }
    lanes
}

struct BroadPhase<'a> {
    search: Search<'a>,
    scene: &'a Scene,
    tracked: Layers,
    changed: &'a KeySet,
    lanes: &'a [u8],
}

impl BroadPhase<'_> {
    /// The changed segments of some leaves, against all shapes.
    fn changed_segments(&self, leaves: &[u32], narrow: &mut NarrowPhase) {
        let (Scene { target, segments, instances, planes, .. }, bvh) =
            (self.scene, self.scene.segments.bvh());
        let segment = |(leaf, lane): (usize, usize)| bvh.leaves()[leaf].get(lane);
        let test: &mut dyn FnMut(_, _) -> bool = &mut |a, b| {
            let (a, b) = (segment(a), segment(b));
            let (a, b) = if a.key() < b.key() { (a, b) } else { (b, a) };
            narrow.test_part(&a, &b.candidate(target.space), 0.0) != STOP
        };
        segments.bvh().pairs(*target, leaves, self.tracked.0, |leaf| self.lanes[leaf].into(), test);
        if instances.len() > 0 {
            for segment in leaves.iter().flat_map(|&leaf| self.changed_in(leaf)) {
                let (volume, limit) = (BodyVolume::of(&widened(&segment)), narrow.limit(0.0));
                let mut test = |shape: Shape, limit| narrow.test_shape(&segment, shape, limit);
                self.search.visit_shapes(Kinds::Instances, &volume, limit, &mut test);
            }
        }
        let planes = Vec::from_iter(planes.values().filter(|it| it.filter.is_on(self.tracked)));
        if !planes.is_empty() && !leaves.is_empty() {
            let boxed = leaves.iter().map(|&leaf| (leaf, bvh.leaves()[leaf as usize].bounds()));
            self.cut_by(&Vec::from_iter(boxed), &planes, narrow);
        }
    }

    fn changed_in(&self, index: u32) -> impl Iterator<Item = WorldSegment> {
        let leaf = &self.scene.segments.bvh().leaves()[index as usize];
        let changed =
            (0..leaf.len()).filter(move |lane| self.lanes[index as usize] >> lane & 1 == 1);
        changed.map(|lane| leaf.get(lane)).filter(|segment| segment.filter.is_on(self.tracked))
    }

    /// Planes have no box to put in a tree. But leaves that are close in the list are close in space,
    /// so each run of them passes on only the planes that cut its box.
    fn cut_by(&self, leaves: &[(u32, Aabb)], planes: &[&WorldPlane], narrow: &mut NarrowPhase) {
        let bounds = leaves.iter().fold(Aabb::EMPTY, |all, &(_, bounds)| all.union(bounds));
        let planes = planes.iter().copied().filter(|plane| plane.may_touch(bounds));
        match (leaves, &SmallVec::<[_; 16]>::from_iter(planes)[..]) {
            (_, planes) if planes.is_empty() || narrow.limit(0.0) == STOP => {}
            (&[(leaf, _)], planes) => {
                for segment in self.changed_in(leaf) {
                    for plane in planes.iter().filter(|plane| plane.may_touch(segment.bounds())) {
                        narrow.test_part(&segment, &plane.candidate(self.scene.space()), 0.0);
                    }
                }
            }
            (_, planes) => {
                let runs = leaves.chunks(leaves.len().div_ceil(LANES));
                runs.for_each(|run| self.cut_by(run, planes, narrow));
            }
        }
    }

    /// Tests the changed planes and instances against the segments that have not changed.
    fn changed_planes_and_instances(&self, narrow: &mut NarrowPhase) {
        let Scene { segments, instances, planes, .. } = self.scene;
        let mut test = |shape: Shape, near: Vec<usize>| {
            let unchanged = near.into_iter().filter(|&key| !self.changed.contains(key));
            unchanged
                .filter_map(|key| segments.get(key))
                .all(|it| narrow.test_shape(&it, shape, 0.0) != STOP)
        };
        let is_due = |shape: FilterData| {
            segments.len() > 0
                && shape.is_on(self.tracked)
                && self.changed.contains(key(shape.entity))
        };
        for plane in planes.values().filter(|plane| is_due(plane.filter)) {
            let sides = plane.slab_within(segments.bvh().bounds());
            let near = self.segments_in(&HalfSpaceVolume::new(&sides), usize::MAX);
            test(Shape::Single(&plane.candidate(self.scene.space())), near);
        }
        if instances.len() > 0 {
            let changed = self.changed.iter().filter_map(|key| self.scene.instance(key));
            for instance in changed.filter(|instance| is_due(instance.filter)) {
                test(Shape::Instance(instance), self.segments_near(instance));
            }
        }
    }

    /// The segments in the instance's box or, if they outnumber its parts, those near each part.
    fn segments_near(&self, instance: &Instance) -> Vec<usize> {
        let leaf_count =
            with_surface!(instance.geometry, |surface| Some(surface.bvh.leaves().len()), else None);
        // A zone or a solid also holds segments that are near none of its parts.
        let is_hollow = !instance.filter.is_zone() && !instance.filter.is_filled();
        let max = leaf_count.filter(|_| is_hollow).map_or(usize::MAX, |count| LANES * count);
        let mut near = self.segments_in(&HalfSpaceVolume::bounds(instance.bounds()), max);
        if near.len() > max {
            near.clear();
            let (shape, everywhere) = (Shape::Instance(instance), HalfSpaceVolume::new(&[]));
            self.search.visit_parts_of(shape, &everywhere, 0.0, |candidate, limit| {
                let volume = BodyVolume::of(&bounding_capsule(&candidate.part));
                near.extend(self.segments_in(&volume, usize::MAX));
                limit
            });
            near.sort_unstable();
            near.dedup();
        }
        near
    }

    /// The keys of the tracked segments in a volume. It stops when there are over `max`.
    fn segments_in(&self, volume: &impl Volume, max: usize) -> Vec<usize> {
        let mut keys = Vec::new();
        self.search.visit_shapes(Kinds::Segments, volume, 0.0, &mut |segment, limit| {
            keys.push(key(segment.entity()));
            if keys.len() > max { STOP } else { limit }
        });
        keys
    }
}

/// A capsule around a bounded part and its margin, along its two furthest corners.
fn bounding_capsule(part: &Part) -> WorldBody<'static> {
    let corners = part.corners();
    let pairs = corners.iter().flat_map(|&a| corners.iter().map(move |&b| [a, b]));
    let axis = pairs.max_by_key(|[a, b]| a.distance_squared(*b).to_bits()).unwrap_or_default();
    let distance = |&corner: &DVec3| corner.distance(closest::on_segment(axis, corner));
    let radius = corners.iter().map(distance).fold(0.0, f64::max) + part.radius() + part.margin;
    WorldBody::capsule(axis, radius)
}

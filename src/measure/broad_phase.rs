//! The broad phase: finds the pairs that involve a changed shape, and has each tested.

use super::narrow_phase::{NarrowPhase, widened};
use super::{Intersection, instance_pairs, pair_rule::Role, profiles::Profiles};
use crate::bvh::{Aabb, LANES, Proxy, ProxyLeaf, STOP};
use crate::index::key;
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
    shapes @ (index, profiles): (&GeometryIndex, &Profiles),
    max: usize,
    changed: &KeySet,
    alongside: impl FnOnce() + Send,
) -> Vec<Intersection> {
    let (filter, count, lanes) =
        (Layers::ALL.into(), AtomicUsize::new(0), &changed_lanes(&index.scene, changed));
    let search = Search::new(index, &filter).with_zones();
    let broad = BroadPhase { index, profiles, search, scene: &index.scene, changed, lanes };
    let narrow = || NarrowPhase::new(search, profiles, max, &count);

    let mut leaves =
        Vec::from_iter((0..lanes.len()).filter(|&leaf| lanes[leaf] != 0).map(|it| it as u32));
    let mut found =
        parallel::map_chunks_beside(alongside, &mut leaves, LEAVES_PER_TASK, |_, some| {
            let mut narrow = narrow();
            broad.changed_segments(some, &mut narrow);
            narrow.found
        });
    let mut instances = Vec::new();
    if index.scene.instances.len() > 0 {
        instances.extend(changed.iter().filter_map(|key| index.scene.instance(key)));
    }
    found.extend(parallel::map_chunks(&mut instances, INSTANCES_PER_TASK, |_, some| {
        let mut narrow = narrow();
        for instance in some {
            broad.changed_instance(instance, &mut narrow);
            instance_pairs::test_instance(
                shapes,
                instance,
                |key| changed.contains(key),
                &mut narrow,
            );
        }
        narrow.found
    }));
    let mut narrow = narrow();
    broad.changed_planes(&mut narrow);
    instance_pairs::test_planes(shapes, changed, &mut narrow);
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
    index: &'a GeometryIndex,
    profiles: &'a Profiles,
    search: Search<'a>,
    scene: &'a Scene,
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
        // An unused lane gets any value, which the search ignores.
        let wanted = |leaf: usize| {
            let own = |lane| key(bvh.leaves()[leaf].entity(lane));
            core::array::from_fn(|lane| self.profiles.wanted(own(lane), &[Role::Segment]).0)
        };
        segments.bvh().pairs(*target, leaves, wanted, |leaf| self.lanes[leaf].into(), test);
        if instances.len() > 0 {
            for segment in leaves.iter().flat_map(|&leaf| self.changed_in(leaf)) {
                let wanted = self.profiles.wanted(segment.key(), Role::NOT_SEGMENT);
                if wanted != Layers::NONE {
                    let (volume, limit) = (BodyVolume::of(&widened(&segment)), narrow.limit(0.0));
                    let mut test = |shape: Shape, limit| narrow.test_shape(&segment, shape, limit);
                    Search::new(self.index, &wanted.into()).with_zones().visit_shapes(
                        Kinds::Instances,
                        &volume,
                        limit,
                        &mut test,
                    );
                }
            }
        }
        let meets_segments = |own| self.profiles.wanted(own, &[Role::Segment]) != Layers::NONE;
        let planes = planes.iter().filter(|(key, _)| meets_segments(**key));
        let planes = Vec::from_iter(planes.map(|(_, plane)| plane));
        if !planes.is_empty() && !leaves.is_empty() {
            let boxed = leaves.iter().map(|&leaf| (leaf, bvh.leaves()[leaf as usize].bounds()));
            self.cut_by(&Vec::from_iter(boxed), &planes, narrow);
        }
    }

    fn changed_in(&self, index: u32) -> impl Iterator<Item = WorldSegment> {
        let leaf = &self.scene.segments.bvh().leaves()[index as usize];
        let changed =
            (0..leaf.len()).filter(move |lane| self.lanes[index as usize] >> lane & 1 == 1);
        changed.map(|lane| leaf.get(lane))
    }

    /// Planes have no box to put in a tree. But leaves that are close in the list are close in space,
    /// so each run of them passes on only the planes that cut its box.
    fn cut_by(&self, leaves: &[(u32, Aabb)], planes: &[&WorldPlane], narrow: &mut NarrowPhase) {
        let bounds = leaves.iter().fold(Aabb::EMPTY, |all, &(_, bounds)| all.union(bounds));
        let planes = planes.iter().copied().filter(|plane| plane.may_touch(bounds));
        match (leaves, &SmallVec::<_, 16>::from_iter(planes)[..]) {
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

    /// Tests the changed planes against the segments that have not changed.
    fn changed_planes(&self, narrow: &mut NarrowPhase) {
        for (&key, plane) in
            self.scene.planes.iter().filter(|(key, _)| self.changed.contains(**key))
        {
            let wanted = self.profiles.wanted(key, &[Role::Segment]);
            if wanted != Layers::NONE {
                let sides = plane.slab_within(self.scene.segments.bvh().bounds());
                let near = self.segments_in(&HalfSpaceVolume::new(&sides), wanted, usize::MAX);
                self.test_unchanged(
                    near,
                    Shape::Single(&plane.candidate(self.scene.space())),
                    narrow,
                );
            }
        }
    }

    /// The same for a changed instance.
    fn changed_instance(&self, instance: &Instance, narrow: &mut NarrowPhase) {
        let wanted = self.profiles.wanted(instance.key(), &[Role::Segment]);
        if wanted != Layers::NONE {
            let near = self.segments_near(instance, wanted);
            self.test_unchanged(near, Shape::Instance(instance), narrow);
        }
    }

    fn test_unchanged(&self, segments: Vec<usize>, shape: Shape, narrow: &mut NarrowPhase) {
        let unchanged = segments.into_iter().filter(|&key| !self.changed.contains(key));
        for segment in unchanged.filter_map(|key| self.scene.segments.get(key)) {
            if narrow.test_shape(&segment, shape, 0.0) == STOP {
                break;
            }
        }
    }

    /// The segments in the instance's box or, if they outnumber its parts, those near each part.
    fn segments_near(&self, instance: &Instance, layers: Layers) -> Vec<usize> {
        let leaf_count = instance.geometry.leaf_count();
        // A zone or a solid also holds segments that are near none of its parts.
        let is_hollow = !instance.filter.is_zone() && !instance.filter.is_filled();
        let max = leaf_count.filter(|_| is_hollow).map_or(usize::MAX, |count| LANES * count);
        let mut near = self.segments_in(&HalfSpaceVolume::bounds(instance.bounds()), layers, max);
        if near.len() > max {
            near.clear();
            let (shape, everywhere) = (Shape::Instance(instance), HalfSpaceVolume::new(&[]));
            self.search.visit_parts_of(shape, &everywhere, 0.0, |candidate, limit| {
                let volume = BodyVolume::of(&bounding_capsule(&candidate.part));
                near.extend(self.segments_in(&volume, layers, usize::MAX));
                limit
            });
            near.sort_unstable();
            near.dedup();
        }
        near
    }

    /// The keys of the segments on some layers in a volume. It stops when there are over `max`.
    fn segments_in(&self, volume: &impl Volume, layers: Layers, max: usize) -> Vec<usize> {
        let mut keys = Vec::new();
        Search::new(self.index, &layers.into()).with_zones().visit_shapes(
            Kinds::Segments,
            volume,
            0.0,
            &mut |segment, limit| {
                keys.push(key(segment.entity()));
                if keys.len() > max { STOP } else { limit }
            },
        );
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

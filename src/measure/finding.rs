//! Finds the intersections that involve a changed shape.

use super::{GeometrySettings, Intersection};
use crate::{
    index::{
        Capsule, Found, Inside, KeySet, Kinds, Passage, Place, Region, Scene, Shape, WorldPlane,
        key,
    },
    math::closest,
    parallel,
    part::{Body, Form, IntersectionKind, Line, Meeting, Part},
    shapes::Layers,
    tree::{Bounds, Bucket, LANES, Resident, STOP, dispatch},
};
use bevy::{math::DVec3, prelude::*};
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use smallvec::SmallVec;

const LEAVES_PER_TASK: usize = 256;

/// The intersections of the `changed` shapes, in no order. It stops once there are too many.
/// `aside` is done meanwhile.
pub(super) fn find(
    scene: &Scene,
    settings: GeometrySettings,
    changed: &KeySet,
    aside: impl FnOnce() + Send,
) -> Vec<Intersection> {
    let GeometrySettings { tracked, max_intersections: most } = settings;
    if tracked == Layers::NONE {
        aside();
        return Vec::new();
    }
    let active = changed_lanes(scene, changed);
    let busy = active.iter().zip(0..).filter(|(lanes, _)| **lanes != 0);
    let mut busy: Vec<u32> = busy.map(|(_, leaf)| leaf).collect();

    let count = AtomicUsize::new(0);
    let finder = || Finder { scene, tracked, most, count: &count, counted: 0, found: Vec::new() };
    let mut shares = parallel::map_chunks_beside(aside, &mut busy, LEAVES_PER_TASK, |_, busy| {
        let mut finder = finder();
        finder.between_segments(busy, &active);
        finder.segments_against_instances(busy, &active);
        finder.segments_against_planes(busy, &active);
        finder.found
    });
    let mut finder = finder();
    finder.of_changed_planes(changed);
    finder.of_changed_instances(changed);

    shares.push(finder.found);
    shares.concat()
}

/// How many intersections have the segment with this key as their first entity.
pub(super) fn count_led_by(scene: &Scene, settings: GeometrySettings, own_key: usize) -> usize {
    let GeometrySettings { tracked, max_intersections: most } = settings;
    let Some(segment) = scene.segments.get(own_key).filter(|segment| segment.tag.is_on(tracked))
    else {
        return 0;
    };
    let count = &AtomicUsize::new(0);
    let mut finder = Finder { scene, tracked, most, count, counted: 0, found: Vec::new() };
    scene.visit_shapes(Kinds::All, &Place::of(&widened(&segment)), tracked, 0.0, |shape, limit| {
        let other_key = key(shape.tag().entity);
        if other_key > own_key || scene.segments.place(other_key).is_none() {
            finder.against(&segment, shape);
        }
        finder.limit(limit)
    });
    finder.found.len()
}

/// For each leaf, a bit for each lane whose segment has changed. Unused lanes go with the
/// majority, as a leaf with all its bits set is quicker to deal with.
fn changed_lanes(scene: &Scene, changed: &KeySet) -> Vec<u8> {
    let (segments, is_most) = (&scene.segments, 2 * changed.len() > scene.segments.len());
    let mut lanes = vec![if is_most { 0xff } else { 0 }; segments.tree().leaves().len()];
    let flip =
        |key| segments.place(key).into_iter().for_each(|(leaf, lane)| lanes[leaf] ^= 1 << lane);
    if is_most {
        segments.keys().filter(|&key| !changed.contains(key)).for_each(flip);
    } else {
        changed.iter().for_each(flip);
    }
    lanes
}

struct Finder<'a> {
    scene: &'a Scene,
    tracked: Layers,
    most: usize,
    /// About how many all finders have found.
    count: &'a AtomicUsize,
    counted: usize,
    found: Vec<Intersection>,
}

impl Finder<'_> {
    #[inline]
    fn has_room(&mut self) -> bool {
        if self.found.len() >= self.counted + 1024 {
            self.count.fetch_add(self.found.len() - self.counted, Relaxed);
            self.counted = self.found.len();
        }
        self.count.load(Relaxed) <= self.most
    }

    fn limit(&mut self, limit: f32) -> f32 {
        if self.has_room() { limit } else { STOP }
    }

    fn between_segments(&mut self, busy: &[u32], active: &[u8]) {
        let (scene, tracked) = (self.scene, self.tracked.0);
        let tree = scene.segments.tree();
        let mut offer = |(leaf, lane): (usize, usize), (other_leaf, other_lane): (usize, usize)| {
            let (a, b) = (tree.leaves()[leaf].get(lane), tree.leaves()[other_leaf].get(other_lane));
            let (a, b) = if a.key() < b.key() { (a, b) } else { (b, a) };
            self.found.extend(intersect(&a, &Found::whole(b.tag, b.part(scene.space()))));
            self.has_room()
        };
        let offer: &mut dyn FnMut(_, _) -> bool = &mut offer;
        dispatch!(scene.engine.level, scene.space(), |simd, D| {
            tree.pairs::<_, D>(simd, busy, tracked, |leaf| active[leaf].into(), offer)
        });
    }

    fn segments_against_instances(&mut self, busy: &[u32], active: &[u8]) {
        let (scene, tracked) = (self.scene, self.tracked);
        if scene.polylines.len() + scene.meshes.len() == 0 {
            return;
        }
        for segment in busy.iter().flat_map(|&leaf| changed_in(scene, leaf, active, tracked)) {
            let (place, limit) = (Place::of(&widened(&segment)), self.limit(0.0));
            scene.visit_shapes(Kinds::Instances, &place, tracked, limit, |shape, limit| {
                self.against(&segment, shape);
                self.limit(limit)
            });
        }
    }

    fn segments_against_planes(&mut self, busy: &[u32], active: &[u8]) {
        let planes = self.scene.planes.values().filter(|plane| plane.tag.is_on(self.tracked));
        let (planes, leaves) = (Vec::from_iter(planes), self.scene.segments.tree().leaves());
        if !planes.is_empty() {
            let boxed = busy.iter().map(|&leaf| (leaf, leaves[leaf as usize].summary().0));
            self.leaves_against_planes(&Vec::from_iter(boxed), active, &planes);
        }
    }

    /// Planes have no box to put in a tree. But leaves that are close in the list are close in space,
    /// so each run of them passes on only the planes that cut its box.
    fn leaves_against_planes(
        &mut self,
        leaves: &[(u32, Bounds)],
        active: &[u8],
        planes: &[&WorldPlane],
    ) {
        let bounds = leaves.iter().fold(Bounds::EMPTY, |all, &(_, bounds)| all.union(bounds));
        let planes: SmallVec<[_; 16]> =
            planes.iter().copied().filter(|plane| plane.may_touch(bounds)).collect();
        match *leaves {
            _ if planes.is_empty() || !self.has_room() => {}
            [] => {}
            [(leaf, _)] => {
                for segment in changed_in(self.scene, leaf, active, self.tracked) {
                    for plane in planes.iter().filter(|plane| plane.may_touch(segment.bounds())) {
                        let plane = Found::whole(plane.tag, plane.part(self.scene.space()));
                        self.found.extend(intersect(&segment, &plane));
                    }
                }
            }
            _ => leaves
                .chunks(leaves.len().div_ceil(LANES))
                .for_each(|run| self.leaves_against_planes(run, active, &planes)),
        }
    }

    /// Against the segments that have not changed.
    fn of_changed_planes(&mut self, changed: &KeySet) {
        let (scene, bounds) = (self.scene, self.scene.segments.tree().bounds());
        for plane in scene.planes.values().filter(|plane| changed.contains(key(plane.tag.entity))) {
            if plane.tag.is_on(self.tracked) && !bounds.is_empty() {
                let slack = plane.slack_within(bounds);
                let side = |normal: DVec3| normal.extend(slack - normal.dot(plane.point)).as_vec4();
                let mut near = Vec::new();
                self.gather(
                    &Inside::new(&[side(plane.normal), side(-plane.normal)]),
                    usize::MAX,
                    &mut near,
                );
                let plane = Found::whole(plane.tag, plane.part(scene.space()));
                self.against_unchanged(&near, Shape::Single(&plane), changed);
            }
        }
    }

    /// Against the segments that have not changed.
    fn of_changed_instances(&mut self, changed: &KeySet) {
        let scene = self.scene;
        if scene.polylines.len() + scene.meshes.len() == 0 || scene.segments.len() == 0 {
            return;
        }
        for key in changed.iter() {
            if let Some(polyline) = scene.polylines.get(key) {
                self.of_instance(
                    Shape::Polyline(&polyline),
                    polyline.bounds(),
                    polyline.leaf_count(),
                    changed,
                );
            }
            if let Some(mesh) = scene.meshes.get(key) {
                self.of_instance(Shape::Mesh(&mesh), mesh.bounds(), mesh.leaf_count(), changed);
            }
        }
    }

    /// Starts from the segments in the shape's box, or from the shape's parts if they are fewer.
    fn of_instance(&mut self, shape: Shape, bounds: Bounds, leaf_count: usize, changed: &KeySet) {
        if !shape.tag().is_on(self.tracked) {
            return;
        }
        // A zone also holds segments that are near none of its parts.
        let most = if shape.tag().is_zone() { usize::MAX } else { LANES * leaf_count };
        let mut near = Vec::new();
        self.gather(&Inside::bounds(bounds), most, &mut near);
        if near.len() > most {
            near.clear();
            shape.visit_parts(self.scene.engine, &Inside::new(&[]), 0.0, |found, limit| {
                self.gather(&Place::of(&bounding_capsule(&found.part)), usize::MAX, &mut near);
                limit
            });
            near.sort_unstable();
            near.dedup();
        }
        self.against_unchanged(&near, shape, changed);
    }

    /// Adds the keys of the tracked segments in a region, until there are over `most`.
    fn gather(&self, region: &impl Region, most: usize, keys: &mut Vec<usize>) {
        self.scene.visit_shapes(Kinds::Segments, region, self.tracked, 0.0, |segment, limit| {
            keys.push(key(segment.tag().entity));
            if keys.len() > most { STOP } else { limit }
        });
    }

    fn against_unchanged(&mut self, segments: &[usize], shape: Shape, changed: &KeySet) {
        for &key in segments.iter().filter(|&&key| !changed.contains(key)) {
            if let Some(segment) = self.scene.segments.get(key).filter(|_| self.has_room()) {
                self.against(&segment, shape);
            }
        }
    }

    fn against(&mut self, segment: &Capsule, shape: Shape) {
        let (tag, engine, body, before) =
            (shape.tag(), self.scene.engine, widened(segment), self.found.len());
        let visit = |found: &Found, limit| {
            self.found.extend(intersect(segment, found));
            self.limit(limit)
        };
        let line = Line::between(body.axis[0], body.axis[1]);
        let passage = Passage::of(&Body::point(line.origin), line.direction, body.radius);
        shape.visit_parts(engine, &passage, (line.length as f32).next_up(), visit);
        if tag.is_zone() && self.found.len() == before && shape.contains(engine, body.centre()) {
            self.found.push(Intersection {
                entities: [segment.tag.entity, tag.entity],
                owner: shape.owner(),
                parts: [0, 0],
                kind: IntersectionKind::Overlap,
                point: segment.start,
                end: segment.end,
                t: [0.0, 0.0],
            });
        }
    }
}

/// The tracked segments of a leaf that have changed.
fn changed_in(
    scene: &Scene,
    index: u32,
    active: &[u8],
    tracked: Layers,
) -> impl Iterator<Item = Capsule> {
    let (leaf, lanes) = (&scene.segments.tree().leaves()[index as usize], active[index as usize]);
    let changed = (0..leaf.len()).filter(move |lane| lanes >> lane & 1 == 1);
    changed.map(|lane| leaf.get(lane)).filter(move |segment| segment.tag.is_on(tracked))
}

/// A capsule around a wall or a triangle, and its margin.
fn bounding_capsule(part: &Part) -> Body {
    let (axis, radius) = match part.form {
        Form::Capsule(Body { axis, radius }) => (axis, radius),
        Form::Triangle(corners) => {
            let edges = closest::edges(corners);
            let longest = DVec3::from(edges.map(|[a, b]| a.distance_squared(b))).max_position();
            let (axis, apex) = (edges[longest], corners[longest]);
            (axis, apex.distance(closest::on_segment(axis, apex)))
        }
        Form::Plane { point, .. } => ([point; 2], f64::INFINITY),
    };
    Body { axis, radius: radius + part.margin }
}

fn widened(segment: &Capsule) -> Body {
    Body { radius: f64::from(segment.radius) + f64::from(segment.margin), ..segment.body() }
}

#[inline]
fn intersect(segment: &Capsule, other: &Found) -> Option<Intersection> {
    let Meeting { kind, stretch: [point, end], t } =
        other.part.meet(&segment.body(), segment.margin.into())?;
    Some(Intersection {
        entities: [segment.tag.entity, other.tag.entity],
        owner: other.owner,
        parts: [0, other.number],
        kind,
        point: point.as_vec3(),
        end: end.as_vec3(),
        t: t.map(|t| t as f32 + 0.0),
    })
}

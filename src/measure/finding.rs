//! Finds the intersections that involve a changed shape.

use super::{GeometrySettings, Intersection};
use crate::{
    index::{Capsule, Found, Inside, KeySet, Kinds, Passage, Place, Scene, Shape, Tag, key},
    parallel,
    part::{Body, IntersectionKind, Line, Meeting, Part},
    shapes::Layers,
    tree::{Bucket, CULL_SLACK, Resident, STOP, dispatch},
};
use bevy::prelude::*;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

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
        finder.of_changed_segments(busy, &active);
        finder.found
    });
    let mut finder = finder();
    finder.of_unchanged_segments(changed);

    shares.push(finder.found);
    shares.concat()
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
            self.found.extend(intersect(&a, b.tag, 0, &b.part(scene.space())));
            self.has_room()
        };
        let offer: &mut dyn FnMut(_, _) -> bool = &mut offer;
        dispatch!(scene.engine.level, scene.space(), |simd, D| {
            tree.pairs::<_, D>(simd, busy, tracked, |leaf| active[leaf].into(), offer)
        });
    }

    /// Changed segments against planes, polylines and meshes.
    fn of_changed_segments(&mut self, busy: &[u32], active: &[u8]) {
        let scene = self.scene;
        if scene.planes.len() + scene.polylines.len() + scene.meshes.len() == 0 {
            return;
        }
        for index in busy.iter().map(|&index| index as usize) {
            let leaf = &scene.segments.tree().leaves()[index];
            for segment in (0..leaf.len())
                .filter(|lane| active[index] >> lane & 1 == 1)
                .map(|lane| leaf.get(lane))
            {
                if segment.tag.is_on(self.tracked) {
                    let place = Place::of(&widened(&segment));
                    let (tracked, limit) = (self.tracked, self.limit(0.0));
                    scene.visit_shapes(
                        Kinds::AllButSegments,
                        &place,
                        tracked,
                        limit,
                        |shape, limit| {
                            self.against(&segment, shape);
                            self.limit(limit)
                        },
                    );
                }
            }
        }
    }

    /// The other segments against changed planes, polylines and meshes.
    fn of_unchanged_segments(&mut self, changed: &KeySet) {
        let (scene, tracked) = (self.scene, self.tracked);
        let mut near = |shape: Shape, region: Inside| {
            if shape.tag().is_on(tracked) && self.has_room() {
                scene.visit_shapes(Kinds::Segments, &region, tracked, 0.0, |near, limit| {
                    if let Some(segment) = scene
                        .segment(near.tag().entity)
                        .filter(|segment| !changed.contains(segment.key()))
                    {
                        self.against(&segment, shape);
                    }
                    self.limit(limit)
                });
            }
        };
        for plane in scene.planes.values().filter(|plane| changed.contains(key(plane.tag.entity))) {
            let slack = plane.margin
                + plane.tilt * scene.horizon(plane.point)
                + plane.point.length() * f64::from(CULL_SLACK);
            let side = |normal: bevy::math::DVec3| {
                normal.extend(slack - normal.dot(plane.point)).as_vec4()
            };
            near(
                Shape::Single(&Found {
                    tag: plane.tag,
                    number: 0,
                    part: plane.part(scene.space()),
                }),
                Inside::new(&[side(plane.normal), side(-plane.normal)]),
            );
        }
        if scene.polylines.len() + scene.meshes.len() > 0 {
            for key in changed.iter() {
                if let Some(polyline) = scene.polylines.get(key) {
                    near(Shape::Polyline(&polyline), Inside::bounds(polyline.bounds()));
                }
                if let Some(mesh) = scene.meshes.get(key) {
                    near(Shape::Mesh(&mesh), Inside::bounds(mesh.bounds()));
                }
            }
        }
    }

    fn against(&mut self, segment: &Capsule, shape: Shape) {
        let (tag, engine, body, before) =
            (shape.tag(), self.scene.engine, widened(segment), self.found.len());
        if tag.entity == segment.tag.entity {
            return;
        }
        let visit = |found: &Found, limit| {
            self.found.extend(intersect(segment, tag, found.number, &found.part));
            self.limit(limit)
        };
        let line = Line::between(body.axis[0], body.axis[1]);
        let passage = Passage::of(&Body::point(line.origin), line.direction, body.radius);
        shape.visit_parts(engine, &passage, (line.length as f32).next_up(), visit);
        if tag.is_zone() && self.found.len() == before && shape.contains(engine, body.centre()) {
            self.found.push(Intersection {
                entities: [segment.tag.entity, tag.entity],
                parts: [0, 0],
                kind: IntersectionKind::Overlap,
                point: segment.start,
                end: segment.end,
                t: [0.0, 0.0],
            });
        }
    }
}

fn widened(segment: &Capsule) -> Body {
    Body { radius: f64::from(segment.radius) + f64::from(segment.margin), ..segment.body() }
}

#[inline]
fn intersect(segment: &Capsule, other: Tag, number: u32, part: &Part) -> Option<Intersection> {
    let Meeting { kind, stretch: [point, end], t } =
        part.meet(&segment.body(), segment.margin.into())?;
    Some(Intersection {
        entities: [segment.tag.entity, other.entity],
        parts: [0, number],
        kind,
        point: point.as_vec3(),
        end: end.as_vec3(),
        t: t.map(|t| t as f32 + 0.0),
    })
}

/// Whether the two segments of an earlier intersection still meet. Other shapes are taken to, while they exist.
pub(super) fn still_holds(scene: &Scene, tracked: Layers, old: &Intersection) -> bool {
    let segment = |entity| scene.segment(entity).filter(|segment| segment.tag.is_on(tracked));
    match old.entities.map(segment) {
        [Some(a), Some(b)] => intersect(&a, b.tag, 0, &b.part(scene.space())).is_some(),
        [Some(_), None] => {
            let key = key(old.entities[1]);
            scene.planes.contains_key(&key)
                || scene.polylines.place(key).or(scene.meshes.place(key)).is_some()
        }
        [None, _] => false,
    }
}

//! Rays: the first hit, every hit, many rays at once, and line of sight.

use super::{Filter, GeometryQuery, Hit, Rank, Search, Side, Zones};
use crate::{
    index::{Found, Path, Shape, Tag},
    math::{AnyRay, Vector},
    parallel,
    part::{Body, Line, Part},
    tree::{STOP, Space},
};
use bevy::{math::DVec3, prelude::*};

/// Rays that go through the trees together: enough to keep many in flight, few enough for the cache.
const BATCH: usize = 256;
/// Fewer rays than this are not worth another thread's waking.
const RAYS_PER_TASK: usize = 1024;
/// With more polylines and meshes than this, each ray finds its own way to them.
const FEW_INSTANCES: usize = 4;

impl GeometryQuery<'_> {
    /// The first thing that a [`Ray2d`] or a [`Ray3d`] touches. A ray that starts on a surface, or
    /// inside a ball or a capsule, hits it at distance 0.
    #[inline]
    pub fn cast_ray<'f, R: AnyRay>(
        &self,
        ray: R,
        max_distance: f32,
        filter: impl Into<Filter<'f>>,
    ) -> Option<Hit<R::Vector>> {
        self.search::<R::Vector>(&filter.into()).cast_ray(ray.lift(), max_distance).map(Hit::lower)
    }

    /// Every part that a ray touches, nearest first. A ball or a capsule is hit once, where the ray
    /// enters; a ray through an edge hits the parts on both sides of it.
    pub fn cast_ray_all<'f, R: AnyRay>(
        &self,
        ray: R,
        max_distance: f32,
        filter: impl Into<Filter<'f>>,
    ) -> Vec<Hit<R::Vector>> {
        Hit::lower_all(
            self.search::<R::Vector>(&filter.into()).cast_ray_all(ray.lift(), max_distance),
        )
    }

    /// Replaces `hits` with exactly what [`cast_ray`](Self::cast_ray) gives for each ray, in order.
    /// It is faster from a few dozen rays up, and shares thousands across Bevy's task pool.
    pub fn cast_rays<'f, R: AnyRay>(
        &self,
        rays: &[R],
        max_distance: f32,
        filter: impl Into<Filter<'f>>,
        hits: &mut Vec<Option<Hit<R::Vector>>>,
    ) {
        let filter = filter.into();
        let search = self.search::<R::Vector>(&filter);
        hits.clear();
        hits.resize(rays.len(), None);
        parallel::for_each_chunk(hits, RAYS_PER_TASK, |start, hits| {
            for (rays, hits) in rays[start..].chunks(BATCH).zip(hits.chunks_mut(BATCH)) {
                let rays: Vec<Ray3d> = rays[..hits.len()].iter().map(|ray| ray.lift()).collect();
                search
                    .cast_rays(&rays, max_distance, &mut |ray, hit| hits[ray] = Some(hit.lower()));
            }
        });
    }

    /// Whether nothing touches the straight line between two points, its ends included. Leave the
    /// shapes of the watcher and the watched out with the filter.
    #[inline]
    pub fn line_of_sight<'f, V: Vector>(
        &self,
        from: V,
        to: V,
        filter: impl Into<Filter<'f>>,
    ) -> bool {
        self.search::<V>(&filter.into()).line_of_sight(from.lift(), to.lift())
    }
}

/// The first part on a ray so far.
struct First {
    rank: Rank,
    best: Option<(Found, f64)>,
}

impl First {
    const NONE: Self = Self { rank: Rank::LAST, best: None };

    /// Returns the new limit.
    #[inline(always)]
    fn offer(&mut self, line: &Line, tag: Tag, number: u32, part: &Part, limit: f32) -> f32 {
        let Some(strike) = part.strike(line) else { return limit };
        let rank = Rank::rounded(strike.distance, tag.entity, number);
        if rank < self.rank {
            *self =
                Self { rank, best: Some((Found { tag, number, part: *part }, strike.distance)) };
        }
        self.rank.distance()
    }

    #[inline(always)]
    fn hit(&self, line: &Line) -> Option<Hit> {
        self.best.as_ref().map(|(found, distance)| ray_hit(line, found, *distance))
    }
}

#[inline(always)]
fn ray_hit(line: &Line, found: &Found, distance: f64) -> Hit {
    let (point, back) = (line.at(distance), -line.direction);
    match found.part.face_normal().map(|front| (front, front.dot(back))) {
        Some((front, facing)) if facing != 0.0 => {
            let side = if facing > 0.0 { Side::Front } else { Side::Back };
            Hit::new(found, point, front * facing.signum(), side, distance)
        }
        _ if found.part.radius() > 0.0 => {
            let gap = found.part.gap(&Body::point(point), back);
            let depth = if distance == 0.0 { (0.0 - gap.distance).max(0.0) } else { 0.0 };
            Hit { depth: depth as f32, ..Hit::new(found, point, gap.normal, Side::Front, distance) }
        }
        // Edge on, a surface has no side to turn to the ray.
        _ => Hit::new(found, point, back.normalize(), Side::Front, distance),
    }
}

impl Search<'_> {
    #[inline(always)]
    pub fn line(self, ray: Ray3d, max_distance: f32) -> Option<Line> {
        let origin = self.point(ray.origin)?;
        let mut direction = ray.direction.as_dvec3();
        // The longest that still rounds to `max_distance`. A hit beyond `f32`'s range is a miss.
        let max_distance = if max_distance > 1e38 { 1e38 } else { max_distance };
        let mut length =
            f64::from(max_distance).midpoint(max_distance.next_up().into()).next_down();
        if self.scene().space() == Space::Planar && direction.z != 0.0 {
            // Straight along z, a ray is the one point under it.
            let flat = direction.with_z(0.0).try_normalize();
            (direction, length) = flat.map_or((DVec3::X, 0.0), |flat| (flat, length));
        }
        let is_valid = max_distance >= 0.0 && (0.5..2.0).contains(&ray.direction.length_squared());
        is_valid.then_some(Line { origin, direction, length, end: None })
    }

    #[inline(never)]
    pub fn cast_ray(self, ray: Ray3d, max_distance: f32) -> Option<Hit> {
        let line = self.line(ray, max_distance)?;
        let hit = self.first_on(&line);
        self.record_ray(&line, max_distance, hit);
        hit
    }

    #[inline(always)]
    fn record_ray(self, line: &Line, max_distance: f32, hit: Option<Hit>) {
        self.record_line(line, hit.map_or(max_distance, |hit| hit.distance).into(), hit.as_slice());
    }

    #[inline(always)]
    pub fn first_on(self, line: &Line) -> Option<Hit> {
        let path = Path::of_ray(line, 0.0);
        let mut first = First::NONE;
        self.scene().visit_shapes_inline(
            &path,
            self.filter.layers,
            line.length as f32,
            #[inline(always)]
            |shape, limit| self.offer_shape(&mut first, line, &path, shape, limit),
        );
        first.hit(line)
    }

    #[inline(always)]
    fn offer_shape(
        self,
        first: &mut First,
        line: &Line,
        path: &Path,
        shape: Shape,
        limit: f32,
    ) -> f32 {
        let tag = shape.tag();
        if !self.admits(tag, Zones::OnRequest) {
            return limit;
        }
        shape.visit_parts_inline(
            self.scene().engine,
            path,
            limit,
            #[inline(always)]
            |number, part, limit| first.offer(line, tag, number, part, limit),
        )
    }

    pub fn cast_ray_all(self, ray: Ray3d, max_distance: f32) -> Vec<Hit> {
        let mut hits = Vec::new();
        let Some(line) = self.line(ray, max_distance) else { return hits };
        self.visit_parts(
            &Path::of_ray(&line, 0.0),
            Zones::OnRequest,
            line.length as f32,
            |found, limit| {
                hits.extend(
                    found.part.strike(&line).map(|strike| ray_hit(&line, found, strike.distance)),
                );
                limit
            },
        );
        hits.sort_unstable_by_key(Hit::rank);
        self.record_line(&line, max_distance.into(), &hits);
        hits
    }

    /// Calls `hit` with the index of each ray that hits, and its hit.
    fn cast_rays(self, rays: &[Ray3d], max_distance: f32, hit: &mut dyn FnMut(usize, Hit)) {
        let (scene, layers) = (self.scene(), self.filter.layers);
        let mut lines = Vec::with_capacity(rays.len());
        let mut places = Vec::with_capacity(rays.len());
        for (place, &ray) in rays.iter().enumerate() {
            if let Some(line) = self.line(ray, max_distance) {
                lines.push(line);
                places.push(place);
            }
        }
        let paths: Vec<Path> = lines.iter().map(|line| Path::of_ray(line, 0.0)).collect();
        let mut limits: Vec<f32> = lines.iter().map(|line| line.length as f32).collect();
        let mut firsts: Vec<First> = lines.iter().map(|_| First::NONE).collect();

        if scene.segments.len() > 0 {
            scene.visit_segments_on_paths(
                &paths,
                layers,
                &mut limits,
                #[inline(always)]
                |ray, capsule, space, limit| {
                    if self.admits(capsule.tag, Zones::OnRequest) {
                        firsts[ray].offer(&lines[ray], capsule.tag, 0, &capsule.part(space), limit)
                    } else {
                        limit
                    }
                },
            );
        }
        let instances_are_few = scene.polylines.len() + scene.meshes.len() <= FEW_INSTANCES;
        if instances_are_few {
            for shape in scene.instances().filter(|shape| {
                shape.tag().is_on(layers) && self.admits(shape.tag(), Zones::OnRequest)
            }) {
                let tag = shape.tag();
                shape.visit_parts_on_paths(
                    scene.engine,
                    &paths,
                    &mut limits,
                    #[inline(always)]
                    |ray, number, part, limit| {
                        firsts[ray].offer(&lines[ray], tag, number, part, limit)
                    },
                );
            }
        }
        for (ray, first) in firsts.iter_mut().enumerate() {
            let (line, path) = (&lines[ray], &paths[ray]);
            let mut offer = |shape: Shape, limit| self.offer_shape(first, line, path, shape, limit);
            let limit = scene.visit_planes(layers, limits[ray], &mut offer);
            if !instances_are_few {
                scene.visit_instances(path, layers, limit, offer);
            }
            let found = first.hit(line);
            self.record_ray(line, max_distance, found);
            found.into_iter().for_each(|found| hit(places[ray], found));
        }
    }

    /// Bad input finds nothing, so nothing is in the way.
    fn line_of_sight(self, from: Vec3, to: Vec3) -> bool {
        let Some((from, to)) = self.point(from).zip(self.point(to)) else { return true };
        let line = Line::between(from, to);
        let mut is_clear = true;
        self.visit_parts(
            &Path::of_ray(&line, 0.0),
            Zones::OnRequest,
            line.length as f32,
            |found, limit| {
                is_clear = found.part.strike(&line).is_none();
                if is_clear { limit } else { STOP }
            },
        );
        if self.trace.is_some() {
            self.record_line(&line, line.length, self.first_on(&line).as_slice());
        }
        is_clear
    }
}

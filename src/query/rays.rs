//! Rays: the first hit, every hit, many rays at once, and line of sight.

use super::{Filter, GeometryQuery, Hit, Rank, Search, Side, Zones};
use crate::{
    index::{Batch, Found, Kinds, Path, Shape, Visitor},
    math::{AnyRay, Vector},
    parallel,
    part::{Body, Line, Strike},
    tree::{IN_FLIGHT, STOP, Space, dispatch},
};
use bevy::{math::DVec3, prelude::*};
use core::ops::ControlFlow;

/// Fewer rays than this are not worth another thread's waking.
const RAYS_PER_TASK: usize = 1024;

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
        let mut hit = None;
        self.search::<R::Vector>(&filter.into()).cast_ray(&ray.lift(), max_distance, &mut hit);
        hit.map(Hit::lower)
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
    /// It is faster for hundreds of rays, and shares thousands across Bevy's task pool.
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
        let batch = |rays: &[R], emit: &mut dyn FnMut(&[Option<Hit>])| {
            let (mut lifted, mut found) = (Vec::new(), Vec::new());
            let mut batch = Batch::new(rays.len().min(IN_FLIGHT));
            for rays in rays.chunks(IN_FLIGHT) {
                lifted.clear();
                lifted.extend(rays.iter().map(|ray| ray.lift()));
                found.clear();
                found.resize(rays.len(), None);
                search.cast_rays(&lifted, max_distance, &mut batch, &mut found);
                emit(&found);
            }
        };
        let lower = |hit: &Option<Hit>| hit.map(Hit::lower);
        if parallel::pool().is_none() || rays.len() < 2 * RAYS_PER_TASK {
            return batch(rays, &mut |found| hits.extend(found.iter().map(lower)));
        }
        hits.resize(rays.len(), None);
        parallel::map_chunks(hits, RAYS_PER_TASK, |start, hits| {
            let mut slots = hits.iter_mut();
            batch(&rays[start..][..slots.len()], &mut |found| {
                found.iter().zip(&mut slots).for_each(|(hit, slot)| *slot = lower(hit))
            });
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

/// The first hit on a ray so far.
struct First<'a> {
    search: &'a Search<'a>,
    line: Line,
    hit: &'a mut Option<Hit>,
}

impl Visitor for First<'_> {
    #[inline(always)]
    fn enter(&mut self, shape: Shape, limit: f32) -> ControlFlow<f32> {
        self.search.enter(shape, Zones::OnRequest, limit)
    }

    #[inline(always)]
    fn visit(&mut self, found: &Found, limit: f32) -> f32 {
        let Some(strike) = found.part.strike(&self.line) else { return limit };
        let distance = strike.distance as f32;
        let loses_tie = || {
            self.hit.is_some_and(|hit| {
                hit.rank() < Rank::rounded(strike.distance, found.tag.entity, found.number)
            })
        };
        if distance > limit || distance == limit && loses_tie() {
            return limit;
        }
        set_ray_hit(self.hit, &self.line, found, strike);
        distance
    }
}

/// Writes in place, as copying a hit that has just been put together stalls the processor.
#[inline(always)]
fn set_ray_hit(hit: &mut Option<Hit>, line: &Line, found: &Found, strike: Strike) {
    let point = line.at(strike.distance);
    match found.part.face_normal().map(|front| (front, -front.dot(line.direction))) {
        Some((front, facing)) if facing != 0.0 => {
            let side = if facing > 0.0 { Side::Front } else { Side::Back };
            let weights = strike.weights.unwrap_or_else(|| found.part.weights(point));
            *hit = Some(Hit::new(
                found,
                point,
                front * 1f64.copysign(facing),
                weights,
                side,
                strike.distance,
            ));
        }
        _ => *hit = Some(faceless_hit(*line, *found, strike.distance)),
    }
}

/// On a solid; or on something thin or edge on, which has no side to turn to the ray.
fn faceless_hit(line: Line, found: Found, distance: f64) -> Hit {
    let (point, back) = (line.at(distance), -line.direction.normalize());
    let gap = (found.part.radius() > 0.0).then(|| found.part.gap(&Body::point(point), back));
    let depth = gap.filter(|_| distance == 0.0).map_or(0.0, |gap| (0.0 - gap.distance).max(0.0));
    let normal = gap.map_or(back, |gap| gap.normal);
    Hit {
        depth: depth as f32,
        ..Hit::new(&found, point, normal, found.part.weights(point), Side::Front, distance)
    }
}

/// A caller's ray, if it is valid.
#[inline(always)]
pub(crate) fn line_in(space: Space, ray: Ray3d, max_distance: f32) -> Option<Line> {
    /// Added to the bits of an `f32` held in an `f64`, this gives the most that rounds back to it.
    const HALF_STEP: u64 = (1 << 28) - 1;
    let origin = Search::point_in(space, ray.origin)?;
    let longest =
        f64::from(if max_distance > Line::LONGEST { Line::LONGEST } else { max_distance.abs() });
    let (mut direction, mut length) =
        (ray.direction.as_dvec3(), f64::from_bits(longest.to_bits() + HALF_STEP));
    if space == Space::Planar && direction.z != 0.0 {
        // Straight along z, a ray is the one point under it.
        (direction, length) =
            direction.with_z(0.0).try_normalize().map_or((DVec3::X, 0.0), |flat| (flat, length));
    }
    let is_valid = max_distance >= 0.0 && ray.direction.length_squared() < 2.0;
    is_valid.then_some(Line { origin, direction, length, end: None })
}

impl Search<'_> {
    #[inline(never)]
    fn cast_ray(&self, ray: &Ray3d, max_distance: f32, hit: &mut Option<Hit>) {
        let scene = self.scene();
        dispatch!(scene.engine.level, scene.space(), |simd, D| {
            if let Some(line) = line_in(Space::with_axes(D), *ray, max_distance) {
                let (path, first) =
                    (Path::of_ray(&line, 0.0), &mut First { search: self, line, hit });
                scene.search::<_, D>(
                    simd,
                    Kinds::All,
                    &path,
                    self.filter.layers,
                    max_distance,
                    first,
                );
            }
        });
        if self.trace.is_some() {
            self.record_ray(*ray, max_distance, hit.as_slice(), hit.map(|hit| hit.distance));
        }
    }

    #[cold]
    fn record_ray(self, ray: Ray3d, max_distance: f32, hits: &[Hit], stop: Option<f32>) {
        if let Some(line) = line_in(self.scene().space(), ray, max_distance) {
            self.record_line(&line, stop.unwrap_or(max_distance).into(), hits);
        }
    }

    /// Improves on `hit`, for the rays that are too few to need their own copy of the search.
    fn improve(self, kinds: Kinds, line: Line, limit: f32, hit: &mut Option<Hit>) {
        let (path, mut first) = (Path::of_ray(&line, 0.0), First { search: &self, line, hit });
        self.scene().visit_shapes(kinds, &path, self.filter.layers, limit, |shape, limit| {
            match first.enter(shape, limit) {
                ControlFlow::Continue(()) => {
                    shape.visit_parts(self.scene().engine, &path, limit, |found, limit| {
                        first.visit(found, limit)
                    })
                }
                ControlFlow::Break(limit) => limit,
            }
        });
    }

    pub fn first_on(self, line: &Line) -> Option<Hit> {
        let mut hit = None;
        self.improve(Kinds::All, *line, line.length as f32, &mut hit);
        hit
    }

    pub fn cast_ray_all(self, ray: Ray3d, max_distance: f32) -> Vec<Hit> {
        let mut hits = Vec::new();
        let Some(line) = line_in(self.scene().space(), ray, max_distance) else { return hits };
        self.visit_parts(
            &Path::of_ray(&line, 0.0),
            Zones::OnRequest,
            line.length as f32,
            |found, limit| {
                let mut hit = None;
                found
                    .part
                    .strike(&line)
                    .into_iter()
                    .for_each(|strike| set_ray_hit(&mut hit, &line, found, strike));
                hits.extend(hit);
                limit
            },
        );
        hits.sort_unstable_by_key(Hit::rank);
        if self.trace.is_some() {
            self.record_ray(ray, max_distance, &hits, None);
        }
        hits
    }

    /// The `hits` start as `None`.
    #[inline(never)]
    fn cast_rays(
        &self,
        rays: &[Ray3d],
        max_distance: f32,
        batch: &mut Batch,
        hits: &mut [Option<Hit>],
    ) {
        let scene = self.scene();
        let mut firsts = Vec::with_capacity(rays.len());
        batch.paths.clear();
        batch.limits.clear();
        dispatch!(scene.engine.level, scene.space(), |simd, D| {
            for (&ray, hit) in rays.iter().zip(hits.iter_mut()) {
                if let Some(line) = line_in(Space::with_axes(D), ray, max_distance) {
                    batch.paths.push(Path::of_ray(&line, 0.0));
                    firsts.push(First { search: self, line, hit });
                }
            }
            batch.limits.resize(firsts.len(), max_distance);
            scene.search_many::<_, D, _>(
                simd,
                batch,
                self.filter.layers,
                &mut firsts,
                |limit, first| {
                    self.improve(Kinds::AllButSegments, first.line, limit, first.hit);
                },
            );
        });
        if self.trace.is_some() {
            for (&ray, hit) in rays.iter().zip(hits) {
                self.record_ray(ray, max_distance, hit.as_slice(), hit.map(|hit| hit.distance));
            }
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

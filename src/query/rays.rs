//! Rays: the first hit, every hit, many rays at once, and line of sight.

use super::{Aim, Filter, GeometryQuery, Hit, Rank, Search, Side, Zones};
use crate::{
    index::{Found, Kinds, Path, Shape, Visitor},
    math::{AnyRay, Vector},
    parallel,
    part::{Body, Crossing, Glance, Line},
    tree::{Flight, IN_FLIGHT, STOP, Space, dispatch},
};
use bevy::prelude::*;
use core::ops::ControlFlow;
use fearless_simd::Simd;

/// Fewer rays than this are not worth another thread's waking.
const RAYS_PER_TASK: usize = 1024;
/// Fewer rays than this are quicker one by one.
const LEAST_BATCH: usize = 64;

impl GeometryQuery<'_> {
    /// The first thing that a [`Ray2d`] or a [`Ray3d`] touches. A ray that starts on a surface, or
    /// inside a ball or a capsule, hits it at distance 0.
    #[inline(always)]
    pub fn cast_ray<'f, R: AnyRay>(
        &self,
        ray: R,
        max_distance: f32,
        filter: impl Into<Filter<'f>>,
    ) -> Option<Hit<R::Vector>> {
        let (filter, mut hit) = (filter.into(), None);
        let search = &self.search::<R::Vector>(&filter);
        First { search, line: Aim::new(ray.lift(), max_distance), hit: &mut hit }.cast();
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
        if rays.len() < LEAST_BATCH {
            return hits.extend(rays.iter().map(|&ray| self.cast_ray(ray, max_distance, &filter)));
        }
        hits.resize_with(rays.len(), || None);
        parallel::map_chunks(hits, RAYS_PER_TASK, |start, hits| {
            let mut batch = Batch::new(max_distance);
            for (rays, hits) in rays[start..].chunks(IN_FLIGHT).zip(hits.chunks_mut(IN_FLIGHT)) {
                batch.rays.clear();
                batch.rays.extend(rays[..hits.len()].iter().map(|ray| ray.lift()));
                let mut struck = search.cast_rays(&mut batch);
                while struck != 0 {
                    let ray = struck.trailing_zeros() as usize;
                    struck &= struck - 1;
                    hits[ray] = batch.hits[ray].take().map(Hit::lower);
                }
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

/// The first hit on a ray so far.
struct First<'a, L> {
    search: &'a Search<'a>,
    line: L,
    hit: &'a mut Option<Hit>,
}

impl<L: Copy + Into<Line>> Visitor for First<'_, L> {
    #[inline(always)]
    fn enter(&mut self, shape: Shape, limit: f32) -> ControlFlow<f32> {
        self.search.enter(shape, Zones::OnRequest, limit)
    }

    #[inline(always)]
    fn visit(&mut self, found: &Found, limit: f32) -> f32 {
        let line = self.line.into();
        match found.part.glance(&line) {
            Glance::Misses => limit,
            Glance::Crosses(crossing) => self.keep_if_first(
                found,
                crossing.distance,
                limit,
                #[inline(always)]
                || crossing_hit(&line, found, &crossing),
            ),
            // A new tuple, so that the quick path's values need no address and stay in registers.
            Glance::Unsure => self.visit_carefully((*found, limit)),
        }
    }
}

impl<L: Copy + Into<Line>> First<'_, L> {
    #[inline(never)]
    fn visit_carefully(&mut self, (found, limit): (Found, f32)) -> f32 {
        let line = self.line.into();
        found.part.strike_carefully(&line).map_or(limit, |strike| {
            self.keep_if_first(&found, strike.distance, limit, || {
                touching_hit(&line, &found, strike.distance)
            })
        })
    }

    /// Returns the new limit.
    #[inline(always)]
    fn keep_if_first(
        &mut self,
        found: &Found,
        distance: f64,
        limit: f32,
        hit: impl FnOnce() -> Hit,
    ) -> f32 {
        let rank = Rank::rounded(distance, found.tag.entity, found.number);
        let rounded = distance as f32;
        if rounded > limit || rounded == limit && self.hit.is_some_and(|hit| hit.rank() < rank) {
            return limit;
        }
        *self.hit = Some(hit());
        rounded
    }
}

impl First<'_, Aim> {
    #[inline(never)]
    fn cast(&mut self) {
        let engine = self.search.scene().engine;
        dispatch!(engine.level, engine.space, |simd, D| self.cast_in::<_, D>(simd));
    }

    #[inline(always)]
    fn cast_in<S: Simd, const D: usize>(&mut self, simd: S) {
        let Some(aim) = self.line.checked(Space::with_axes(D)) else { return };
        let (search, layers) = (self.search, self.search.filter.layers);
        self.line = aim;
        search.scene().search::<S, D>(
            simd,
            Kinds::All,
            &aim.path(),
            layers,
            aim.max_distance,
            self,
        );
        if search.trace.is_some() {
            search.record_first(self.line, self.hit);
        }
    }
}

#[inline(always)]
fn crossing_hit(line: &Line, found: &Found, crossing: &Crossing) -> Hit {
    let Crossing { distance, weights, normal, is_from_front } = *crossing;
    let side = if is_from_front { Side::Front } else { Side::Back };
    Hit::new(found, line.at(distance), normal, weights, side, distance)
}

/// Where a ray touches a part without plainly crossing it.
fn touching_hit(line: &Line, found: &Found, distance: f64) -> Hit {
    match found.part.face_normal().map(|front| (front, -front.dot(line.direction))) {
        Some((front, facing)) if facing != 0.0 => {
            let weights = found.part.weights(line.at(distance)).as_vec3();
            let (normal, is_from_front) = (front * facing.signum(), facing > 0.0);
            crossing_hit(line, found, &Crossing { distance, weights, normal, is_from_front })
        }
        _ => faceless_hit(*line, *found, distance),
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
        ..Hit::new(
            &found,
            point,
            normal,
            found.part.weights(point).as_vec3(),
            Side::Front,
            distance,
        )
    }
}

/// Rays that are cast together, at most [`IN_FLIGHT`].
struct Batch {
    rays: Vec<Ray3d>,
    max_distance: f32,
    /// All `None` between casts.
    hits: Vec<Option<Hit>>,
    flight: Flight,
}

impl Batch {
    fn new(max_distance: f32) -> Self {
        Self { rays: Vec::new(), max_distance, hits: Vec::new(), flight: Flight::new() }
    }
}

impl Search<'_> {
    #[cold]
    fn record_first(self, aim: Aim, hit: &Option<Hit>) {
        if let Some(line) = aim.line_in(self.scene().space()) {
            let stop = hit.map_or(aim.max_distance, |hit| hit.distance);
            self.record_line(&line, stop.into(), hit.as_slice());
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
        let Some(line) = Aim::new(ray, max_distance).line_in(self.scene().space()) else {
            return hits;
        };
        self.visit_parts(
            &Path::of_ray(&line, 0.0),
            Zones::OnRequest,
            line.length as f32,
            |found, limit| {
                let mut hit = None;
                First { search: &self, line, hit: &mut hit }.visit(found, limit);
                hits.extend(hit);
                limit
            },
        );
        hits.sort_unstable_by_key(Hit::rank);
        self.record_line(&line, max_distance.into(), &hits);
        hits
    }

    /// Returns a bit for each ray that has a hit.
    #[inline(never)]
    fn cast_rays(&self, Batch { rays, max_distance, hits, flight }: &mut Batch) -> u128 {
        let scene = self.scene();
        hits.resize(rays.len(), None);
        let mut firsts = Vec::with_capacity(rays.len());
        flight.limits.fill(*max_distance);
        dispatch!(scene.engine.level, scene.space(), |simd, D| {
            for (&ray, hit) in rays.iter().zip(hits.iter_mut()) {
                if let Some(line) = Aim::new(ray, *max_distance).checked(Space::with_axes(D)) {
                    firsts.push(First { search: self, line, hit });
                }
            }
            scene.search_many::<_, D, _>(
                simd,
                flight,
                self.filter.layers,
                &mut firsts,
                #[inline(always)]
                |first| first.line.path(),
                |limit, first| {
                    self.improve(Kinds::AllButSegments, first.line.into(), limit, first.hit);
                },
            );
        });
        if self.trace.is_some() {
            for (&ray, hit) in rays.iter().zip(&*hits) {
                self.record_first(Aim::new(ray, *max_distance), hit);
            }
        }
        hits.iter().rev().fold(0, |struck, hit| struck << 1 | u128::from(hit.is_some()))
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

//! Rays: the first hit, and every hit.

use super::{Aim, Filter, GeometryQuery, Hit, Rank, Search, Side, Zones};
use crate::{
    index::{Found, Kinds, Path, Shape, Visitor},
    math::AnyRay,
    part::{Body, Crossing, Glance, Line},
    tree::{Space, dispatch},
};
use bevy::prelude::*;
use core::ops::ControlFlow;
use fearless_simd::Simd;

impl GeometryQuery<'_> {
    /// The first thing that a [`Ray2d`] or a [`Ray3d`] touches. A ray that starts on a surface, or
    /// inside a ball or a capsule, hits it at distance 0. On a seam between tiles, it hits their
    /// surface and not a wall between them.
    #[inline(always)]
    pub fn cast_ray<'f, R: AnyRay>(
        &self,
        ray: R,
        max_distance: f32,
        filter: impl Into<Filter<'f>>,
    ) -> Option<Hit<R::Vector>> {
        self.search::<R::Vector>(&filter.into()).cast_ray(ray, max_distance)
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
}

/// The first hit on a ray so far.
pub(super) struct First<'a, L> {
    search: &'a Search<'a>,
    pub line: L,
    hit: &'a mut Option<Hit>,
    /// Some hit so far was on the rim of a face, or tied with another. Whether it is set can depend
    /// on the order of the parts, but it always is when the first hit is on a seam.
    may_be_on_seam: bool,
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

impl<'a, L: Copy + Into<Line>> First<'a, L> {
    #[inline(always)]
    pub fn new(search: &'a Search<'a>, line: L, hit: &'a mut Option<Hit>) -> Self {
        Self { search, line, hit, may_be_on_seam: false }
    }

    /// Must be called after the search.
    #[inline(always)]
    pub fn finish(&mut self) {
        if self.may_be_on_seam {
            self.check_seam();
        }
    }

    #[cold]
    #[inline(never)]
    fn check_seam(&mut self) {
        self.search.prefer_exposed(self.line.into(), self.hit);
    }

    #[inline(never)]
    fn visit_carefully(&mut self, (found, limit): (Found, f32)) -> f32 {
        let line = self.line.into();
        found.part.strike_carefully(&line).map_or(limit, |strike| {
            self.may_be_on_seam |= !strike.is_clean && found.part.radius() == 0.0;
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
        let rounded = distance as f32;
        if rounded > limit {
            return limit;
        }
        if rounded == limit
            && let Some(old) = self.hit
        {
            self.may_be_on_seam |= found.part.radius() == 0.0;
            if old.rank() < Rank::rounded(distance, found.tag.entity, found.number) {
                return limit;
            }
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
        self.finish();
        if search.trace.is_some() {
            self.record();
        }
    }

    /// Out of line, so that the search makes no copy of `search` for it.
    #[cold]
    #[inline(never)]
    pub fn record(&self) {
        let stop = self.hit.map_or(self.line.max_distance, |hit| hit.distance);
        self.search.record_line(&self.line.into(), stop.into(), self.hit.as_slice());
    }
}

#[inline(always)]
fn crossing_hit(line: &Line, found: &Found, crossing: &Crossing) -> Hit {
    let Crossing { distance, weights, normal, is_from_front } = *crossing;
    let side = if is_from_front { Side::Front } else { Side::Back };
    Hit::new(found, line.at(distance), normal, weights, side, distance)
}

/// Where a ray touches a part without plainly crossing it.
pub(super) fn touching_hit(line: &Line, found: &Found, distance: f64) -> Hit {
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

impl Search<'_> {
    #[inline(always)]
    pub(super) fn cast_ray<R: AnyRay>(&self, ray: R, max_distance: f32) -> Option<Hit<R::Vector>> {
        let mut hit = None;
        First::new(self, Aim::new(ray.lift(), max_distance), &mut hit).cast();
        hit.map(Hit::lower)
    }

    /// For the rays that are too few to need their own copy of the search.
    pub fn first_on(self, line: &Line) -> Option<Hit> {
        let mut hit = None;
        let mut first = First::new(&self, *line, &mut hit);
        self.visit_parts(
            &Path::of_ray(line, 0.0),
            Zones::OnRequest,
            line.length as f32,
            |found, limit| first.visit(found, limit),
        );
        first.finish();
        hit
    }

    pub fn cast_ray_all(self, ray: Ray3d, max_distance: f32) -> Vec<Hit> {
        let (mut hits, mut on_rims) = (Vec::new(), Vec::new());
        let Some(line) = Aim::new(ray, max_distance).line_in(self.scene().space()) else {
            return hits;
        };
        self.visit_parts(
            &Path::of_ray(&line, 0.0),
            Zones::OnRequest,
            line.length as f32,
            |found, limit| {
                let mut hit = None;
                let mut first = First::new(&self, line, &mut hit);
                first.visit(found, limit);
                if first.may_be_on_seam {
                    on_rims.extend(hit.as_ref().map(Hit::rank));
                }
                hits.extend(hit);
                limit
            },
        );
        hits.sort_unstable_by_key(Hit::rank);
        self.put_exposed_first(&line, &mut hits, on_rims);
        self.record_line(&line, max_distance.into(), &hits);
        hits
    }
}

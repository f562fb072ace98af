//! Rays: the first hit, and every hit.

mod seam;

use super::GeometryQuery;
use crate::index::Candidate;
use crate::math::{AnyRay, Vector};
use crate::primitive::{Crossing, FastRay, Ray, WorldBody};
use crate::search::{
    Answer, Best, Filter, Hit, RayInput, RayVolume, Request, Search, Side, Visitor,
};
use bevy::prelude::*;

impl GeometryQuery<'_> {
    /// The first thing that a [`Ray2d`] or a [`Ray3d`] touches. A ray that starts on a surface, or
    /// inside a solid, hits it at distance 0. On a seam between tiles, it hits their
    /// surface and not a wall between them.
    #[inline(always)]
    #[track_caller]
    pub fn cast_ray<'f, R: AnyRay>(
        &self,
        ray: R,
        max_distance: f32,
        filter: impl Into<Filter<'f>>,
    ) -> Option<Hit<R::Vector>> {
        let filter = filter.into();
        let search = self.search::<R::Vector>(&filter);
        // A ray is so quick that keeping its arguments for a later record would cost 2%.
        if search.trace.is_some() {
            return search.cast_and_record(ray.lift(), max_distance).map(Hit::lower);
        }
        search.cast_ray(ray, max_distance)
    }

    /// Every part that a ray touches, nearest first. A solid is hit once, where the ray
    /// enters; a ray through an edge hits the parts on both sides of it.
    #[track_caller]
    pub fn cast_ray_all<'f, R: AnyRay>(
        &self,
        ray: R,
        max_distance: f32,
        filter: impl Into<Filter<'f>>,
    ) -> Vec<Hit<R::Vector>> {
        let (filter, ray) = (filter.into(), ray.lift());
        let search = self.search::<R::Vector>(&filter);
        let hits = search.cast_ray_all(ray, max_distance);
        search.record(|| (Request::CastRayAll { ray, max_distance }, Answer::hits(&hits)));
        Hit::lower_all(hits)
    }
}

/// Keeps the first hit on a ray. `R` converts into the ray.
pub(super) struct FirstHit<R> {
    pub ray: R,
    pub best: Best<Hit>,
    /// Some hit so far was on the edge of a face, or tied with another. Whether it is set can depend
    /// on the order of the parts, but it always is when the first hit is on a seam.
    may_be_on_seam: bool,
}

impl<R: Copy + Into<Ray>> Visitor<'_> for FirstHit<R> {
    #[inline(always)]
    fn ray(&self) -> Option<Ray> {
        Some(self.ray.into())
    }

    #[inline(always)]
    fn visit(&mut self, candidate: &Candidate, limit: f32) -> f32 {
        let ray = self.ray.into();
        match candidate.part.ray_fast(&ray) {
            FastRay::Misses => limit,
            FastRay::Crosses(crossing) => self.offer(
                candidate,
                crossing.distance,
                limit,
                #[inline(always)]
                || crossing_hit(&ray, candidate, &crossing),
            ),
            // A copy, so that the fast path's values need no address and stay in registers.
            FastRay::Unsure => self.visit_exact((*candidate, limit)),
        }
    }
}

impl<R: Copy + Into<Ray>> FirstHit<R> {
    #[inline(always)]
    pub fn new(ray: R) -> Self {
        Self { ray, best: Best::NONE, may_be_on_seam: false }
    }

    /// Must be called after the search.
    #[inline(always)]
    fn resolve_seam(&mut self, search: &Search) {
        if self.may_be_on_seam {
            search.prefer_exposed(self.ray.into(), &mut self.best.item);
        }
    }

    #[inline(never)]
    fn visit_exact(&mut self, (candidate, limit): (Candidate, f32)) -> f32 {
        let ray = self.ray.into();
        candidate.part.ray_exact(&ray).map_or(limit, |hit| {
            self.may_be_on_seam |= !hit.is_interior && !candidate.part.is_rounded();
            self.offer(&candidate, hit.distance, limit, || {
                touching_hit(&ray, &candidate, hit.distance)
            })
        })
    }

    #[inline(always)]
    fn offer(
        &mut self,
        candidate: &Candidate,
        distance: f64,
        limit: f32,
        hit: impl FnOnce() -> Hit,
    ) -> f32 {
        if distance as f32 == limit && self.best.item.is_some() {
            self.may_be_on_seam |= !candidate.part.is_rounded();
        }
        self.best.offer_within(candidate, distance, limit, hit)
    }
}

impl FirstHit<RayInput> {
    #[inline(never)]
    fn cast(&mut self, search: &Search) {
        search.run(
            self,
            #[inline(always)]
            |first, space| {
                first.ray = first.ray.checked(space)?;
                Some((first.ray.volume(), first.ray.max_distance))
            },
        );
    }

    #[inline(always)]
    pub fn finish<V: Vector>(&mut self, search: &Search) -> Option<Hit<V>> {
        if self.may_be_on_seam {
            self.resolve_seam_out_of_line(search);
        }
        self.best.item.map(Hit::lower)
    }

    #[cold]
    fn resolve_seam_out_of_line(&mut self, search: &Search) {
        self.resolve_seam(search);
    }
}

#[inline(always)]
fn crossing_hit(ray: &Ray, candidate: &Candidate, crossing: &Crossing) -> Hit {
    let Crossing { distance, weights, normal, is_from_front } = *crossing;
    let side = if is_from_front { Side::Front } else { Side::Back };
    Hit::new(candidate, ray.at(distance), normal, weights, side, distance)
}

/// The hit for a ray that touches a part, but does not clearly cross its interior.
fn touching_hit(ray: &Ray, candidate: &Candidate, distance: f64) -> Hit {
    match candidate.part.face_normal().map(|front| (front, -front.dot(ray.direction))) {
        Some((front, facing)) if facing != 0.0 => {
            let weights = candidate.part.weights(ray.at(distance)).as_vec3();
            let (normal, is_from_front) = (front * facing.signum(), facing > 0.0);
            crossing_hit(ray, candidate, &Crossing { distance, weights, normal, is_from_front })
        }
        _ => faceless_hit(*ray, *candidate, distance),
    }
}

/// The hit on a solid, or on a part that is thin or edge-on and so has no face towards the ray.
fn faceless_hit(ray: Ray, candidate: Candidate, distance: f64) -> Hit {
    let (point, back) = (ray.at(distance), -ray.direction.normalize());
    let contact =
        (candidate.part.is_solid()).then(|| candidate.part.contact(&WorldBody::point(point), back));
    let depth = contact
        .filter(|_| distance == 0.0)
        .map_or(0.0, |contact| (0.0 - contact.distance).max(0.0));
    let entry =
        (distance > 0.0).then(|| candidate.part.entry_faces(point, ray.direction)).flatten();
    let normal = entry.map(|(normal, _)| normal).or(contact.map(|it| it.normal)).unwrap_or(back);
    let weights = candidate.part.weights(point).as_vec3();
    let hit = Hit::new(&candidate, point, normal, weights, Side::Front, distance);
    Hit { depth: depth as f32, ..hit }
}

impl Search<'_> {
    #[inline(always)]
    pub(super) fn cast_ray<R: AnyRay>(&self, ray: R, max_distance: f32) -> Option<Hit<R::Vector>> {
        let mut first = FirstHit::new(RayInput::new(ray.lift(), max_distance));
        first.cast(self);
        first.finish(self)
    }

    #[cold]
    #[inline(never)]
    #[track_caller]
    fn cast_and_record(&self, ray: Ray3d, max_distance: f32) -> Option<Hit> {
        let hit = self.cast_ray(ray, max_distance);
        self.record(|| (Request::CastRay { ray, max_distance }, Answer::hit(hit)));
        hit
    }

    /// For callers that cast too few rays to need their own copy of the search.
    pub fn first_on(self, ray: &Ray) -> Option<Hit> {
        let mut first = FirstHit::new(*ray);
        self.visit_parts(&RayVolume::of_ray(ray, 0.0), ray.length as f32, |candidate, limit| {
            self.offer_out_of_line(candidate, limit, &mut first)
        });
        first.resolve_seam(&self);
        first.best.item
    }

    pub fn cast_ray_all(self, ray: Ray3d, max_distance: f32) -> Vec<Hit> {
        let Some(ray) = RayInput::new(ray, max_distance).ray_in(self.scene.space()) else {
            return Vec::new();
        };
        let (mut hits, mut on_edges) = (Vec::new(), Vec::new());
        self.visit_parts(&RayVolume::of_ray(&ray, 0.0), ray.length as f32, |candidate, limit| {
            let mut first = FirstHit::new(ray);
            self.offer_out_of_line(candidate, limit, &mut first);
            on_edges.extend(first.best.item.filter(|_| first.may_be_on_seam).map(|hit| hit.rank()));
            hits.extend(first.best.item);
            limit
        });
        hits.sort_unstable_by_key(Hit::rank);
        self.put_exposed_first(&ray, &mut hits, on_edges);
        hits
    }
}

//! The cull for a moving body.

use super::vectors::*;
use super::{
    Cull, Faces, Kept, Mask, OverlapCull, RayCull, Segments, Triangles, faces_around, load_boxes,
    three,
};
use crate::bvh::{Aabb, Boxes};
use bevy::math::Vec3A;
use fearless_simd::{f32x8, prelude::*};

/// Keys are distances travelled. The box around the body is good enough for nodes. Parts are also
/// tested along separating axes, as an exact test costs as much as several of those for a whole leaf.
pub(crate) struct SweepCull {
    pub ray: RayCull,
    /// The body at the start.
    pub start: OverlapCull,
    /// Weighted as `start` is.
    pub direction: Vec3A,
}

/// Eight parts, and the stretch of the way in which the body may touch each.
struct Approach<'a, S: Simd, const D: usize> {
    cull: &'a SweepCull,
    /// From the body's centre at the start.
    corners: [Vectors<S>; 3],
    /// Both radii, and the slack.
    reach: f32x8<S>,
    enter: f32x8<S>,
    leave: f32x8<S>,
    lanes: Mask<S>,
}

impl<S: Simd, const D: usize> Approach<'_, S, D> {
    #[inline(always)]
    fn direction(&self) -> Vectors<S> {
        splat(self.reach.simd, self.cull.direction.into())
    }

    /// Shortens the stretch to where the two overlap as seen along `axis`. Any axis is safe.
    ///
    /// The rounding of the speed along it needs no slack of its own. At a touch, the distance
    /// travelled is no larger than the coordinates that the slack already allows for.
    #[inline(always)]
    fn narrow(&mut self, axis: Vectors<S>) {
        let (length, [low, high]) = (length::<S, D>(axis), range::<S, D>(axis, self.corners));
        let reach = length.mul_add(self.reach, self.cull.start.spread::<S, D>(length.simd, axis));
        let speed = dot::<S, D>(axis, self.direction());
        let per_speed = speed.abs().max(length * f32::EPSILON).recip().copysign(speed);
        let (first, second) = ((low - reach) * per_speed, (high + reach) * per_speed);
        self.enter = self.enter.max(first.min(second));
        self.leave = self.leave.min(first.max(second));
    }

    #[inline(always)]
    fn kept(&self) -> Kept<S> {
        Kept::new(self.enter, self.lanes & Mask::at_most(self.enter, self.leave))
    }

    /// The axes that are left of the 13 which decide a box against a triangle.
    #[inline(always)]
    fn narrow_to_box(&mut self, half_sides: &[Vec3A; 3]) {
        let edges = three!(|i| difference(self.corners[(i + 1) % 3], self.corners[i]));
        for side in half_sides {
            // It is scaled so that the square of a cross product is finite.
            let size = side.abs().max_element() + f32::MIN_POSITIVE;
            let side = splat(self.reach.simd, (side / size).into());
            self.narrow(side);
            self.narrow(cross(side, edges[0]));
            self.narrow(cross(side, edges[1]));
            self.narrow(cross(side, edges[2]));
        }
    }

    /// For a small triangle, a good axis is where the body passes closest to its middle.
    #[inline(always)]
    fn narrow_to_middle(&mut self) {
        let (middle, direction) = (centroid(self.corners), self.direction());
        let passing = dot::<S, 3>(middle, direction).max(0.0).min(self.leave);
        let mut towards = step(middle, direction, -passing);
        if let Some(shift) = self.cull.start.body.shift_towards(self.reach.simd, towards) {
            let middle = difference(middle, shift);
            towards =
                step(middle, direction, -dot::<S, 3>(middle, direction).max(0.0).min(self.leave));
        }
        self.narrow(towards);
    }

    /// A step of Newton's method on the distance between a round body and a triangle's edges.
    #[inline(always)]
    fn narrow_to_edges(&mut self) {
        let corners = three!(|i| step(self.corners[i], self.direction(), -self.enter));
        self.narrow(self.cull.start.body.towards_edges(corners));
    }
}

impl SweepCull {
    /// Drops the boxes that only the empty corners of a diagonal body's box pass through.
    #[inline(always)]
    fn near_body<S: Simd, const D: usize>(
        &self,
        hits: Kept<S>,
        faces: Faces<S>,
        bound: f32,
    ) -> Kept<S> {
        let body = &self.start.body;
        if !body.is_diagonal {
            return hits;
        }
        body.beside_line::<S, D>(hits, faces, body.slack, (self.direction, bound))
    }

    #[inline(always)]
    fn approach<S: Simd, const D: usize>(
        &self,
        hits: Kept<S>,
        (corners, reach): ([Vectors<S>; 3], f32x8<S>),
        bound: f32,
    ) -> Approach<'_, S, D> {
        let reach = reach.mul_add(self.start.body.max_weight, self.start.body.slack);
        let leave = f32x8::splat(reach.simd, bound);
        Approach { cull: self, corners, reach, enter: hits.keys, leave, lanes: hits.kept }
    }
}

impl Cull for SweepCull {
    #[inline(always)]
    fn bound(&self, limit: f32) -> f32 {
        limit.min(f32::MAX)
    }

    #[inline(always)]
    fn region(&self, limit: f32) -> Aabb {
        self.ray.region(limit)
    }

    #[inline(always)]
    fn faces<S: Simd, const D: usize>(&self, simd: S, faces: Faces<S>, bound: f32) -> Kept<S> {
        self.near_body::<S, D>(self.ray.faces::<S, D>(simd, faces, bound), faces, bound)
    }

    #[inline(always)]
    fn boxes<S: Simd, const D: usize>(&self, simd: S, boxes: &Boxes, bound: f32) -> Kept<S> {
        let hits = self.ray.boxes::<S, D>(simd, boxes, bound);
        self.near_body::<S, D>(hits, load_boxes(simd, boxes), bound)
    }

    #[inline(always)]
    fn segments<S: Simd, const D: usize>(&self, lanes: Segments<S>, bound: f32) -> Kept<S> {
        if D == 3 {
            return self.ray.segments::<S, D>(lanes, bound);
        }
        let (simd, Segments(ends, reach)) = (lanes.1.simd, lanes);
        let hits = self.faces::<S, D>(simd, faces_around(simd, ends, reach), bound);
        let body = &self.start.body;
        let (a, b) = (body.offsets(simd, ends, 0), body.offsets(simd, ends, 1));
        let mut approach = self.approach::<S, D>(hits, ([a, b, b], reach), bound);
        approach.narrow(perpendicular(a, b));
        approach.kept()
    }

    #[inline(always)]
    fn triangles<S: Simd>(&self, lanes: Triangles<S>, bound: f32) -> Kept<S> {
        let Triangles(simd, corners, slack) = lanes;
        let slack = f32x8::splat(simd, slack);
        let hits = self.faces::<S, 3>(simd, faces_around(simd, corners, slack), bound);
        if !hits.any() {
            return hits;
        }
        let corners = three!(|corner| self.start.body.offsets(simd, corners, corner));
        let mut approach = self.approach::<S, 3>(hits, (corners, slack), bound);
        approach.narrow(normal(corners));
        if self.start.half_sides.is_none() {
            approach.narrow_to_middle();
        }
        if approach.kept().any() {
            match &self.start.half_sides {
                Some(half_sides) => approach.narrow_to_box(half_sides),
                None => approach.narrow_to_edges(),
            }
        }
        approach.kept()
    }
}

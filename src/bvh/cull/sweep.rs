//! The cull for a moving ball or capsule.

use super::vectors::*;
use super::{
    BodyCull, Cull, Faces, Kept, Mask, RayCull, Segments, Triangles, faces_around, load_boxes,
    three,
};
use crate::{bvh::Boxes, tolerance::CULL_SLACK};
use bevy::math::Vec3A;
use fearless_simd::{f32x8, prelude::*};

/// Keys are distances travelled. The body's box is good enough for nodes and segments. It keeps too
/// many small triangles, so those are also tested against the body's round shape.
pub(crate) struct SweepCull {
    pub ray: RayCull,
    /// The body at the start.
    pub body: BodyCull,
    /// Weighted as `body` is.
    pub direction: Vec3A,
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
        if !self.body.is_diagonal {
            return hits;
        }
        self.body.beside_line::<S, D>(hits, faces, self.body.slack, (self.direction, bound))
    }

    /// Narrows `hits` to when the body and the triangles overlap as seen along `axis`.
    #[inline(always)]
    fn narrow<S: Simd>(
        &self,
        simd: S,
        hits: Kept<S>,
        axis: Vectors<S>,
        corners: [Vectors<S>; 3],
        slack: f32,
        bound: f32,
    ) -> Kept<S> {
        let length = length::<S, 3>(axis);
        let closing = dot::<S, 3>(axis, splat(simd, self.direction.into()));
        let reach = length.mul_add(slack, self.body.spread::<S, 3>(simd, axis));
        let [a, b, c] = three!(|corner| dot::<S, 3>(axis, corners[corner]));
        let (ahead, behind) = (a.min(b).min(c) - reach, -a.max(b).max(c) - reach);
        // At most one of the two separations is positive. The rate at which it shrinks is rounded
        // up.
        let closing = Mask::at_most(ahead, behind).select(-closing, closing);
        let enter = ahead.max(behind) / (length * CULL_SLACK + closing.max(0.0));
        Kept::new(hits.keys.max(enter), hits.kept & Mask::at_most(enter, bound))
    }
}

impl Cull for SweepCull {
    #[inline(always)]
    fn bound(&self, limit: f32) -> f32 {
        limit.min(f32::MAX)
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
        self.ray.segments::<S, D>(lanes, bound)
    }

    #[inline(always)]
    fn triangles<S: Simd>(&self, lanes: Triangles<S>, bound: f32) -> Kept<S> {
        let Triangles(simd, corners, slack) = lanes;
        let hits =
            self.faces::<S, 3>(simd, faces_around(simd, corners, f32x8::splat(simd, slack)), bound);
        if !hits.any() {
            return hits;
        }
        let slack = slack * self.body.max_weight + self.body.slack;
        let corners @ [a, b, c] = three!(|corner| self.body.offsets(simd, corners, corner));

        // For a small triangle, the best separating axis is where the two come closest.
        let (middle, direction) = (centroid(corners), splat(simd, self.direction.into()));
        let passing = dot::<S, 3>(middle, direction).max(0.0).min(bound);
        let mut towards = step(middle, direction, -passing);
        if let Some(shift) = self.body.shift_towards(simd, towards) {
            let passing = dot::<S, 3>(difference(middle, shift), direction).max(0.0).min(bound);
            towards = step(difference(middle, shift), direction, -passing);
        }
        let hits = self.narrow(simd, hits, towards, corners, slack, bound);
        // For a large triangle, the best axis is the normal. This scale keeps its square finite.
        let normal = cross(difference(b, a), difference(c, a));
        let per_size =
            (normal[0].abs() + normal[1].abs() + normal[2].abs() + f32::MIN_POSITIVE).recip();
        self.narrow(simd, hits, three!(|i| normal[i] * per_size), corners, slack, bound)
    }
}

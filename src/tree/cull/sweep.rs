//! The cull for a moving ball or capsule.

use super::{
    Around, Beam, Cull, Faces, Mask, Survivors, faces_around, load_boxes, three, vectors::*,
};
use crate::tree::{Boxes, CULL_SLACK, Corners};
use bevy::math::Vec3A;
use fearless_simd::{f32x8, prelude::*};

/// Keys are distances travelled. The body's box does for nodes and segments, but takes in too many
/// small triangles, so those are also held against its round shape.
pub(crate) struct Sweep {
    pub beam: Beam,
    /// The body at the start.
    pub body: Around,
    /// Weighted as `body` is.
    pub direction: Vec3A,
}

impl Sweep {
    /// Drops the boxes that only the empty corners of a diagonal body's box pass through.
    #[inline(always)]
    fn near_body<S: Simd, const D: usize>(
        &self,
        hits: Survivors<S>,
        faces: Faces<S>,
        bound: f32,
    ) -> Survivors<S> {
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
        hits: Survivors<S>,
        axis: Vectors<S>,
        corners: [Vectors<S>; 3],
        slack: f32,
        bound: f32,
    ) -> Survivors<S> {
        let length = length::<S, 3>(axis);
        let closing = dot::<S, 3>(axis, splat(simd, self.direction.into()));
        let reach = length.mul_add(slack, self.body.spread::<S, 3>(simd, axis));
        let [a, b, c] = three(
            #[inline(always)]
            |corner| dot::<S, 3>(axis, corners[corner]),
        );
        let (ahead, behind) = (a.min(b).min(c) - reach, -a.max(b).max(c) - reach);
        // Of the two gaps, one at most is open. The rate at which it closes is rounded up.
        let closing = Mask::at_most(ahead, behind).select(-closing, closing);
        let enter = ahead.max(behind) / (length * CULL_SLACK + closing.max(0.0));
        Survivors::new(hits.keys.max(enter), hits.kept & Mask::at_most(enter, bound))
    }
}

impl Cull for Sweep {
    #[inline(always)]
    fn bound(&self, limit: f32) -> f32 {
        limit.min(f32::MAX)
    }

    #[inline(always)]
    fn faces<S: Simd, const D: usize>(&self, simd: S, faces: Faces<S>, bound: f32) -> Survivors<S> {
        self.near_body::<S, D>(self.beam.faces::<S, D>(simd, faces, bound), faces, bound)
    }

    #[inline(always)]
    fn boxes<S: Simd, const D: usize>(&self, simd: S, boxes: &Boxes, bound: f32) -> Survivors<S> {
        let hits = self.beam.boxes::<S, D>(simd, boxes, bound);
        self.near_body::<S, D>(hits, load_boxes(simd, boxes), bound)
    }

    #[inline(always)]
    fn segments<S: Simd, const D: usize>(
        &self,
        simd: S,
        ends: &Corners<2>,
        reach: f32x8<S>,
        bound: f32,
    ) -> Survivors<S> {
        self.beam.segments::<S, D>(simd, ends, reach, bound)
    }

    #[inline(always)]
    fn triangles<S: Simd>(
        &self,
        simd: S,
        corners: &Corners<3>,
        slack: f32,
        bound: f32,
    ) -> Survivors<S> {
        let hits =
            self.faces::<S, 3>(simd, faces_around(simd, corners, f32x8::splat(simd, slack)), bound);
        if !hits.any() {
            return hits;
        }
        let slack = slack * self.body.heaviest + self.body.slack;
        let corners @ [a, b, c] = three(
            #[inline(always)]
            |corner| self.body.offsets(simd, corners, corner),
        );

        // A small triangle is best told from the body where the two come closest.
        let (middle, direction) = (centroid(corners), splat(simd, self.direction.into()));
        let passing = dot::<S, 3>(middle, direction).max(0.0).min(bound);
        let mut towards = step(middle, direction, -passing);
        if let Some(shift) = self.body.shift_towards(simd, towards) {
            let passing = dot::<S, 3>(difference(middle, shift), direction).max(0.0).min(bound);
            towards = step(difference(middle, shift), direction, -passing);
        }
        let hits = self.narrow(simd, hits, towards, corners, slack, bound);
        // A large one is best told by its plane. This scale keeps the normal's square finite.
        let normal = cross(difference(b, a), difference(c, a));
        let per_size =
            (normal[0].abs() + normal[1].abs() + normal[2].abs() + f32::MIN_POSITIVE).recip();
        self.narrow(
            simd,
            hits,
            three(
                #[inline(always)]
                |i| normal[i] * per_size,
            ),
            corners,
            slack,
            bound,
        )
    }
}

//! The cull for what can be seen from a point.

use super::{BodyCull, Cull, Faces, Kept, Mask, Segments};
use crate::bvh::{Aabb, Boxes, lanes};
use fearless_simd::prelude::*;

/// A [`BodyCull`] that also drops the boxes that a closure says are hidden.
pub(crate) struct OcclusionCull<F> {
    pub body: BodyCull,
    pub is_hidden: F,
}

impl<F: Fn(Aabb) -> bool> Cull for OcclusionCull<F> {
    #[inline(always)]
    fn bound(&self, limit: f32) -> f32 {
        self.body.bound(limit)
    }

    #[inline(always)]
    fn faces<S: Simd, const D: usize>(&self, simd: S, faces: Faces<S>, bound: f32) -> Kept<S> {
        self.body.faces::<S, D>(simd, faces, bound)
    }

    #[inline(always)]
    fn boxes<S: Simd, const D: usize>(&self, simd: S, boxes: &Boxes, bound: f32) -> Kept<S> {
        let near = self.body.boxes::<S, D>(simd, boxes, bound);
        let seen = lanes(near.kept.bits()).filter(|&lane| !(self.is_hidden)(boxes.get(lane)));
        near.among(Mask::from_bits(simd, seen.map(|lane| 1 << lane).sum()))
    }

    #[inline(always)]
    fn segments<S: Simd, const D: usize>(&self, lanes: Segments<S>, bound: f32) -> Kept<S> {
        self.body.segments::<S, D>(lanes, bound)
    }
}

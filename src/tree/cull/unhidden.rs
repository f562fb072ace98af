//! The cull for what can be seen from a point.

use super::{Around, Cull, Faces, Mask, Survivors};
use crate::tree::{Bounds, Boxes, Corners, lanes};
use fearless_simd::{f32x8, prelude::*};

/// [`Around`], less the boxes that a closure says are hidden.
pub(crate) struct Unhidden<F> {
    pub around: Around,
    pub is_hidden: F,
}

impl<F: Fn(Bounds) -> bool> Cull for Unhidden<F> {
    #[inline(always)]
    fn bound(&self, limit: f32) -> f32 {
        self.around.bound(limit)
    }

    #[inline(always)]
    fn faces<S: Simd, const D: usize>(&self, simd: S, faces: Faces<S>, bound: f32) -> Survivors<S> {
        self.around.faces::<S, D>(simd, faces, bound)
    }

    #[inline(always)]
    fn boxes<S: Simd, const D: usize>(&self, simd: S, boxes: &Boxes, bound: f32) -> Survivors<S> {
        let near = self.around.boxes::<S, D>(simd, boxes, bound);
        let seen = lanes(near.kept.bits()).filter(|&lane| !(self.is_hidden)(boxes.get(lane)));
        near.among(Mask::from_bits(simd, seen.map(|lane| 1 << lane).sum()))
    }

    #[inline(always)]
    fn segments<S: Simd, const D: usize>(
        &self,
        simd: S,
        ends: &Corners<2>,
        reach: f32x8<S>,
        bound: f32,
    ) -> Survivors<S> {
        self.around.segments::<S, D>(simd, ends, reach, bound)
    }
}

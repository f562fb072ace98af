//! The cull for what a plane cuts.

use super::{Cull, Faces, Kept, Mask, Triangles, load};
use bevy::math::Vec4;
use fearless_simd::{f32x8, prelude::*};

/// The points `p` with `|plane.dot(p.extend(1.0))| <= reach`. The reach must allow for rounding.
pub(crate) struct SlabCull {
    pub plane: Vec4,
    pub reach: f32,
}

impl SlabCull {
    #[inline(always)]
    fn spanning<S: Simd>(&self, low: f32x8<S>, high: f32x8<S>) -> Kept<S> {
        let kept = Mask::at_most(low, self.reach) & Mask::at_least(high, -self.reach);
        Kept::new(f32x8::splat(low.simd, 0.0), kept)
    }
}

impl Cull for SlabCull {
    const IS_ORDERED: bool = false;

    #[inline(always)]
    fn bound(&self, _: f32) -> f32 {
        0.0
    }

    #[inline(always)]
    fn faces<S: Simd, const D: usize>(&self, simd: S, faces: Faces<S>, _: f32) -> Kept<S> {
        let [mut low, mut high] = [f32x8::splat(simd, self.plane.w); 2];
        for (&[min, max], &slope) in faces[..D].iter().zip(self.plane.as_ref()) {
            let (lowest, highest) = if slope > 0.0 { (min, max) } else { (max, min) };
            (low, high) = (lowest.mul_add(slope, low), highest.mul_add(slope, high));
        }
        self.spanning(low, high)
    }

    #[inline(always)]
    fn triangles<S: Simd>(&self, Triangles(simd, corners, _): Triangles<S>, _: f32) -> Kept<S> {
        let mut heights = [f32x8::splat(simd, self.plane.w); 3];
        for (rows, &slope) in corners.0.iter().zip(self.plane.as_ref()) {
            for (height, row) in heights.iter_mut().zip(rows) {
                *height = load(simd, row).mul_add(slope, *height);
            }
        }
        let [a, b, c] = heights;
        self.spanning(a.min(b).min(c), a.max(b).max(c))
    }
}

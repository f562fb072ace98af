//! The cull for a convex volume, such as a view frustum.

use super::{Cull, Faces, Kept, Mask};
use crate::bvh::Aabb;
use bevy::math::Vec4;
use fearless_simd::{f32x8, prelude::*};
use smallvec::SmallVec;

/// What is in a box and in some half spaces. Every key is zero.
pub(crate) struct HalfSpaceCull {
    pub bounds: Aabb,
    /// Each holds the points `p` with `h.dot(p.extend(1.0)) >= 0`.
    pub half_spaces: SmallVec<Vec4, 6>,
}

impl Cull for HalfSpaceCull {
    const IS_ORDERED: bool = false;

    #[inline(always)]
    fn bound(&self, _: f32) -> f32 {
        0.0
    }

    #[inline(always)]
    fn faces<S: Simd, const D: usize>(&self, simd: S, faces: Faces<S>, _: f32) -> Kept<S> {
        let mut kept = Mask::at_most(faces[0][0], faces[0][1]);
        for (axis, &[low, high]) in faces[..D].iter().enumerate() {
            let (min, max) = (self.bounds.min[axis], self.bounds.max[axis]);
            kept = kept & Mask::at_most(low, max) & Mask::at_least(high, min);
        }
        for half_space in &self.half_spaces {
            let mut deepest = f32x8::splat(simd, half_space.w);
            for (sides, &slope) in faces[..D].iter().zip(half_space.as_ref()) {
                deepest = sides[usize::from(slope > 0.0)].mul_add(slope, deepest);
            }
            kept = kept & Mask::at_least(deepest, 0.0);
        }
        Kept::new(f32x8::splat(simd, 0.0), kept)
    }
}

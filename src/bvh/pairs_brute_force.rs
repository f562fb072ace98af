//! Candidate pairs among a few 2D segments, without a tree.

use super::{Boxes, LANES, SimdTarget, cull::load_boxes, dispatch, pairs::overlapping, set_bits};
use crate::space::Space;
use bevy::math::Vec2;
use fearless_simd::Simd;

/// Up to this many segments, testing every pair of boxes is quicker than building a tree.
pub(crate) const BRUTE_FORCE_LIMIT: usize = 256;

/// The pairs whose boxes touch, in order. Segments that are not finite are in none.
pub(crate) fn brute_force_pairs(segments: &[[Vec2; 2]]) -> Vec<[u32; 2]> {
    dispatch!(SimdTarget::new(Space::Planar), |simd| test_all(simd, segments))
}

#[inline(always)]
fn test_all<S: Simd>(simd: S, segments: &[[Vec2; 2]]) -> Vec<[u32; 2]> {
    let mut boxes = vec![Boxes::EMPTY; segments.len().div_ceil(64) * 8];
    for (index, &[a, b]) in segments.iter().enumerate() {
        if a.is_finite() && b.is_finite() {
            let ([x, y, _], lane) = (&mut boxes[index / LANES].0, index % LANES);
            ([x[0][lane], y[0][lane]], [x[1][lane], y[1][lane]]) =
                (a.min(b).into(), a.max(b).into());
        }
    }
    let mut pairs = Vec::with_capacity(2 * segments.len());
    for index in 0..segments.len() {
        let ([x, y, _], lane) = (&boxes[index / LANES].0, index % LANES);
        let own = [[x[0][lane], x[1][lane]], [y[0][lane], y[1][lane]], [0.0; 2]];
        let mut later = !1 << (index % 64);
        for (block, others) in boxes.as_chunks::<8>().0.iter().enumerate().skip(index / 64) {
            let mut touching = 0;
            for (place, others) in others.iter().enumerate() {
                touching |= u64::from(overlapping::<S, 2>(own, &load_boxes(simd, others)).bits())
                    << (place * LANES);
            }
            touching &= core::mem::replace(&mut later, u64::MAX);
            for bit in set_bits(touching) {
                pairs.push([index as u32, (64 * block + bit) as u32]);
            }
        }
    }
    pairs
}

//! Arithmetic on eight vectors at a time.

use super::three;
use fearless_simd::{f32x8, prelude::*};

pub(super) type Vectors<S> = [f32x8<S>; 3];

#[inline(always)]
pub(super) fn splat<S: Simd>(simd: S, v: [f32; 3]) -> Vectors<S> {
    three!(|i| f32x8::splat(simd, v[i]))
}

/// `a + b * t`.
#[inline(always)]
pub(super) fn step<S: Simd>(a: Vectors<S>, b: Vectors<S>, t: f32x8<S>) -> Vectors<S> {
    three!(|i| b[i].mul_add(t, a[i]))
}

#[inline(always)]
pub(super) fn centroid<S: Simd>([a, b, c]: [Vectors<S>; 3]) -> Vectors<S> {
    three!(|i| (a[i] + b[i] + c[i]) * (1.0 / 3.0))
}

/// Never less than the true length, and never zero.
#[inline(always)]
pub(super) fn length<S: Simd, const D: usize>(v: Vectors<S>) -> f32x8<S> {
    (dot::<S, D>(v, v) + f32::MIN_POSITIVE).sqrt()
}

#[inline(always)]
pub(super) fn dot<S: Simd, const D: usize>(a: Vectors<S>, b: Vectors<S>) -> f32x8<S> {
    let planar = a[0].mul_add(b[0], a[1] * b[1]);
    if D == 2 { planar } else { a[2].mul_add(b[2], planar) }
}

#[inline(always)]
pub(super) fn cross<S: Simd>(a: Vectors<S>, b: Vectors<S>) -> Vectors<S> {
    three!(|i| {
        let (j, k) = ((i + 1) % 3, (i + 2) % 3);
        a[j].mul_sub(b[k], a[k] * b[j])
    })
}

#[inline(always)]
pub(super) fn difference<S: Simd>(a: Vectors<S>, b: Vectors<S>) -> Vectors<S> {
    three!(|i| a[i] - b[i])
}

/// The point of each edge that is nearest to the origin.
#[inline(always)]
pub(super) fn nearest_on_edge<S: Simd, const D: usize>(a: Vectors<S>, b: Vectors<S>) -> Vectors<S> {
    let back = difference(a, b);
    let t = dot::<S, D>(a, back) / (dot::<S, D>(back, back) + f32::MIN_POSITIVE);
    step(a, back, -t.max(0.0).min(1.0))
}

/// The least and the greatest dot product of `axis` with the corners.
#[inline(always)]
pub(super) fn range<S: Simd, const D: usize>(
    axis: Vectors<S>,
    corners: [Vectors<S>; 3],
) -> [f32x8<S>; 2] {
    let [a, b, c] = three!(|corner| dot::<S, D>(axis, corners[corner]));
    [a.min(b).min(c), a.max(b).max(c)]
}

/// The normal of a 2D segment.
#[inline(always)]
pub(super) fn perpendicular<S: Simd>(a: Vectors<S>, b: Vectors<S>) -> Vectors<S> {
    [b[1] - a[1], a[0] - b[0], f32x8::splat(a[0].simd, 0.0)]
}

/// The normal of a triangle, scaled so that its square is finite.
#[inline(always)]
pub(super) fn normal<S: Simd>([a, b, c]: [Vectors<S>; 3]) -> Vectors<S> {
    let [x, y, z] = cross(difference(b, a), difference(c, a));
    let per_size = (x.abs() + y.abs() + z.abs() + f32::MIN_POSITIVE).recip();
    [x * per_size, y * per_size, z * per_size]
}

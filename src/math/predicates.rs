//! Exact geometric predicates: their signs are always right.

use crate::tolerance::CANCELLATION_LIMIT;
use bevy::math::{DVec3, Vec2, Vec3};
use robust::{Coord, Coord3D};

/// `(b - a) × (d - c)`, with the right sign and more digits than an `f32` holds.
#[inline(always)]
pub(crate) fn cross([a, b]: [Vec2; 2], [c, d]: [Vec2; 2]) -> f64 {
    let (u, v) = (b.as_dvec2() - a.as_dvec2(), d.as_dvec2() - c.as_dvec2());
    let (left, right) = (u.x * v.y, u.y * v.x);
    // Joined walls share ends, and a vector crossed with itself is exactly zero.
    let is_same = (a.cmpeq(c) & b.cmpeq(d)).all();
    if is_same | ((left - right).abs() >= (left.abs() + right.abs()) * CANCELLATION_LIMIT) {
        return left - right;
    }
    sum_of_products([[a.x, b.x, c.y, d.y], [b.y, a.y, c.x, d.x]])
}

/// `(b - a) · (d - c)`, with the right sign and more digits than an `f32` holds.
pub(crate) fn dot([a, b]: [Vec3; 2], [c, d]: [Vec3; 2]) -> f64 {
    let terms = (b.as_dvec3() - a.as_dvec3()) * (d.as_dvec3() - c.as_dvec3());
    if terms.element_sum().abs() >= terms.abs().element_sum() * CANCELLATION_LIMIT {
        return terms.element_sum();
    }
    sum_of_products([0, 1, 2].map(|axis| [a[axis], b[axis], c[axis], d[axis]]))
}

/// The sum of `(b - a) * (d - c)` over the terms. Multiplied out, each product of two `f32` is
/// exact in `f64`; they are then added without loss (Shewchuk's expansions, 1997).
#[cold]
fn sum_of_products<const N: usize>(terms: [[f32; 4]; N]) -> f64 {
    let mut pieces = arrayvec::ArrayVec::<f64, 12>::new();
    for [a, b, c, d] in terms.map(|term| term.map(f64::from)) {
        for mut carried in [b * d, -b * c, -a * d, a * c] {
            for piece in &mut pieces {
                let sum = carried + *piece;
                let from_piece = sum - carried;
                *piece = (carried - (sum - from_piece)) + (*piece - from_piece);
                carried = sum;
            }
            pieces.push(carried);
        }
    }
    pieces.iter().sum()
}

/// Positive if `c` is left of the line from `a` to `b`, seen from +z. Only the sign is exact.
#[inline(always)]
pub(crate) fn orient2d(a: DVec3, b: DVec3, c: DVec3) -> f64 {
    // The library's own quick test branches on signs, which no processor can predict.
    let (left, right) = ((a.x - c.x) * (b.y - c.y), (a.y - c.y) * (b.x - c.x));
    if (left - right).abs() > (left.abs() + right.abs()) * CANCELLATION_LIMIT {
        return left - right;
    }
    let [a, b, c] = [a, b, c].map(|p| Coord { x: p.x, y: p.y });
    robust::orient2d(a, b, c)
}

/// `(d - a) · ((b - a) × (c - a))`. Only the sign is exact.
pub(crate) fn orient3d(a: DVec3, b: DVec3, c: DVec3, d: DVec3) -> f64 {
    let [a, b, c, d] = [a, b, c, d].map(|DVec3 { x, y, z }| Coord3D { x, y, z });
    -robust::orient3d(a, b, c, d)
}

/// Whether two numbers are both above zero or both below it.
#[inline]
pub(crate) fn same_side(a: f64, b: f64) -> bool {
    (a > 0.0) & (b > 0.0) | (a < 0.0) & (b < 0.0)
}

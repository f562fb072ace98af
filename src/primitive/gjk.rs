//! The closest points of two convex sets, by the algorithm of Gilbert, Johnson and Keerthi (1988).
//!
//! It finds the point of their Minkowski difference that is nearest to the origin.

use crate::math::closest::{area_normal, clamped_t, is_degenerate, scaled_weights};
use crate::tolerance::F64_ROUNDING;
use bevy::math::DVec3;

/// Polytopes need about ten. More are only used when rounding stops all progress.
const MAX_ITERATIONS: usize = 64;

/// A point of the Minkowski difference.
#[derive(Clone, Copy)]
pub(super) struct Difference {
    /// From `on_part` to a point of the body.
    pub offset: DVec3,
    pub on_part: DVec3,
}

/// The corners that support the nearest point so far.
#[derive(Clone, Copy)]
struct Simplex {
    corners: [Difference; 3],
    len: usize,
    nearest: Difference,
}

/// `support` gives the difference that is furthest along a direction. Lengths up to `rounding`
/// count as zero.
#[inline(always)]
pub(super) fn nearest(
    start: DVec3,
    rounding: f64,
    support: impl Fn(DVec3) -> Difference,
) -> Difference {
    let mut simplex = Simplex::of_point(support(start));
    for _ in 0..MAX_ITERATIONS {
        let offset = simplex.nearest.offset;
        let (new, distance) = (support(-offset), offset.length());
        if distance <= rounding || offset.dot(offset - new.offset) <= rounding * distance {
            break;
        }
        let next = match simplex.corners[..simplex.len] {
            ref old if old.iter().any(|corner| corner.offset == new.offset) => break,
            [a] => Simplex::of_segment(a, new),
            [a, b] => Simplex::of_triangle(a, b, new),
            _ => Simplex::of_tetrahedron(simplex.corners, new),
        };
        if next.distance_squared() > simplex.distance_squared() * (1.0 + F64_ROUNDING) {
            break;
        }
        simplex = next;
    }
    simplex.nearest
}

/// Each constructor takes the newest corner last, and keeps only what is needed.
impl Simplex {
    #[inline(always)]
    fn distance_squared(&self) -> f64 {
        self.nearest.offset.length_squared()
    }

    #[inline(always)]
    fn nearer(self, other: Self) -> Self {
        if other.distance_squared() < self.distance_squared() { other } else { self }
    }

    #[inline(always)]
    fn of_point(a: Difference) -> Self {
        Self { corners: [a; 3], len: 1, nearest: a }
    }

    #[inline(always)]
    fn of_segment(a: Difference, b: Difference) -> Self {
        let t = clamped_t([a.offset, b.offset], DVec3::ZERO);
        if t == 0.0 || t == 1.0 {
            return Self::of_point(if t == 0.0 { a } else { b });
        }
        // Rejecting again removes the rounding error along the segment, which would tilt a short offset.
        let along = b.offset - a.offset;
        let offset = (a.offset + along * t).reject_from(along);
        let nearest = Difference { offset, on_part: a.on_part + (b.on_part - a.on_part) * t };
        Self { corners: [a, b, b], len: 2, nearest }
    }

    fn of_triangle(a: Difference, b: Difference, c: Difference) -> Self {
        let corners = [a.offset, b.offset, c.offset];
        let normal = area_normal(corners);
        let weights = scaled_weights(corners, normal, DVec3::ZERO);
        if is_degenerate(corners, normal) || weights.min_element() < 0.0 {
            return Self::of_segment(a, c).nearer(Self::of_segment(b, c));
        }
        let per_area = normal.length_squared().recip();
        let nearest = Difference {
            offset: normal * (normal.dot(a.offset) * per_area),
            on_part: a.on_part
                + ((b.on_part - a.on_part) * weights.y + (c.on_part - a.on_part) * weights.z)
                    * per_area,
        };
        Self { corners: [a, b, c], len: 3, nearest }
    }

    fn of_tetrahedron([a, b, c]: [Difference; 3], d: Difference) -> Self {
        let volume =
            |p: Difference, q: Difference, r: Difference| p.offset.dot(q.offset.cross(r.offset));
        let weights = [volume(b, c, d), volume(a, d, c), volume(a, b, d), volume(a, c, b)];
        let total: f64 = weights.iter().sum();
        if !weights.iter().all(|weight| weight * total > 0.0) {
            let sides = Self::of_triangle(a, b, d).nearer(Self::of_triangle(b, c, d));
            return sides.nearer(Self::of_triangle(c, a, d));
        }
        let weighted =
            [a, b, c, d].into_iter().zip(weights).map(|(it, weight)| it.on_part * weight);
        Self::of_point(Difference { offset: DVec3::ZERO, on_part: weighted.sum::<DVec3>() / total })
    }
}

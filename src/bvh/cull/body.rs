//! The cull for a body at rest.

use super::{Cull, Faces, Kept, Mask, Segments, load, three, vectors::*};
use crate::bvh::{Aabb, Corners};
use crate::tolerance::{CULL_SLACK, LEAST_DIVISOR, LEAST_SLACK};
use bevy::math::{Vec3A, Vec3Swizzles};
use fearless_simd::{f32x8, prelude::*};

/// Keys are squared distances.
#[derive(Clone, Copy)]
pub(crate) struct BodyCull {
    /// A lower bound on the world length of a unit step along each of the tree's axes. The other
    /// fields are already multiplied by it.
    weight: [f32; 3],
    centre: [f32; 3],
    /// From the centre to one end.
    half_axis: [f32; 3],
    low: [f32; 3],
    high: [f32; 3],
    pub(super) max_weight: f32,
    /// The body's radius and the allowance for rounding.
    pub(super) slack: f32,
    /// Zero for a point.
    per_half_axis_squared: f32,
    /// The body spans more than its thickness on two axes, so its box is mostly empty.
    pub(super) is_diagonal: bool,
}

impl BodyCull {
    /// The segment from `centre - half_axis` to `centre + half_axis`, which are already weighted.
    #[inline(always)]
    pub fn new(centre: Vec3A, half_axis: Vec3A, weight: Vec3A, slack: f32) -> Self {
        let extent = half_axis.abs();
        Self {
            weight: weight.into(),
            centre: centre.into(),
            half_axis: half_axis.into(),
            low: (centre - extent).into(),
            high: (centre + extent).into(),
            max_weight: weight.max_element(),
            per_half_axis_squared: if half_axis.length_squared() > LEAST_DIVISOR {
                half_axis.length_squared().recip()
            } else {
                0.0
            },
            is_diagonal: extent.min(extent.yzx()).max_element() > slack,
            slack: slack + (centre.abs() + extent).max_element() * CULL_SLACK + LEAST_SLACK,
        }
    }

    /// Only its bounds grow, by this much on each axis.
    #[inline(always)]
    pub(super) fn grown(self, by: Vec3A) -> Self {
        Self {
            low: (Vec3A::from(self.low) - by).into(),
            high: (Vec3A::from(self.high) + by).into(),
            slack: self.slack + by.max_element() * CULL_SLACK,
            ..self
        }
    }

    #[inline(always)]
    pub(super) fn offsets<S: Simd, const CORNERS: usize>(
        &self,
        simd: S,
        corners: &Corners<CORNERS>,
        corner: usize,
    ) -> Vectors<S> {
        three!(|axis| {
            load(simd, &corners.0[axis][corner]).mul_sub(self.weight[axis], self.centre[axis])
        })
    }

    /// How far the query reaches from its centre along `axis`, times the axis's length.
    #[inline(always)]
    pub(super) fn spread<S: Simd, const D: usize>(&self, simd: S, axis: Vectors<S>) -> f32x8<S> {
        dot::<S, D>(axis, splat(simd, self.half_axis)).abs()
    }

    /// From the centre to the point of the body's axis that is nearest to `offset`. `None` for a
    /// ball.
    #[inline(always)]
    pub(super) fn shift_towards<S: Simd>(&self, simd: S, offset: Vectors<S>) -> Option<Vectors<S>> {
        if self.per_half_axis_squared == 0.0 {
            return None;
        }
        let half_axis = splat(simd, self.half_axis);
        let t = (dot::<S, 3>(offset, half_axis) * self.per_half_axis_squared).max(-1.0).min(1.0);
        Some(step(splat(simd, [0.0; 3]), half_axis, t))
    }

    /// The shortest offset from the body's axis to an edge.
    #[inline(always)]
    pub(super) fn towards_edge<S: Simd, const D: usize>(
        &self,
        a: Vectors<S>,
        b: Vectors<S>,
    ) -> Vectors<S> {
        if self.per_half_axis_squared == 0.0 {
            return nearest_on_edge::<S, D>(a, b);
        }
        // |a − t back − s half_axis| is least for the two lines at `crossing`.
        let (back, half_axis) = (difference(a, b), splat(a[0].simd, self.half_axis));
        let (start, run) = (dot::<S, D>(a, half_axis), dot::<S, D>(back, half_axis));
        let (rate, closing) = (run * self.per_half_axis_squared, dot::<S, D>(a, back));
        let size = dot::<S, D>(back, back) + f32::MIN_POSITIVE;
        let crossing = (-rate).mul_add(start, closing)
            / (-rate).mul_add(run, size).max(size.mul_add(CULL_SLACK, f32::MIN_POSITIVE));
        let s = (-crossing.max(0.0).min(1.0)).mul_add(run, start) * self.per_half_axis_squared;
        let s = s.max(-1.0).min(1.0);
        let t = (-s).mul_add(run, closing) / size;
        step(step(a, back, -t.max(0.0).min(1.0)), half_axis, -s)
    }

    /// The shortest offset from the body's axis to any edge of a triangle.
    #[inline(always)]
    pub(super) fn towards_edges<S: Simd>(&self, corners: [Vectors<S>; 3]) -> Vectors<S> {
        let [mut nearest, second, third] =
            three!(|i| self.towards_edge::<S, 3>(corners[i], corners[(i + 1) % 3]));
        for other in [second, third] {
            let is_nearer = Mask::at_most(dot::<S, 3>(other, other), dot::<S, 3>(nearest, nearest));
            nearest = three!(|i| is_nearer.select(other[i], nearest[i]));
        }
        nearest
    }

    /// The separation along `axis` between the query and a shape with these corners. Any axis gives
    /// a lower bound on the distance, so a badly rounded axis costs only speed.
    #[inline(always)]
    fn clearance<S: Simd, const D: usize>(
        &self,
        simd: S,
        axis: Vectors<S>,
        corners: [Vectors<S>; 3],
    ) -> f32x8<S> {
        let [nearest, _] = range::<S, D>(axis, corners);
        (nearest - self.spread::<S, D>(simd, axis)) / length::<S, D>(axis)
    }

    /// Measures from the query's box.
    #[inline(always)]
    pub(super) fn box_to_faces<S: Simd, const D: usize>(
        &self,
        faces: Faces<S>,
        bound: f32,
    ) -> Kept<S> {
        let gaps = three!(|axis| {
            let [low, high] = faces[axis];
            let below = low.mul_sub(self.weight[axis], self.high[axis]);
            below.max(high.mul_add(-self.weight[axis], self.low[axis])).max(0.0)
        });
        let keys = dot::<S, D>(gaps, gaps);
        Kept::new(keys, Mask::at_most(keys, bound))
    }

    /// Drops the boxes that stay over `reach` from the query's line while it moves by `travel`
    /// along `direction`. The separating axes are the line crossed with each coordinate axis.
    #[inline(always)]
    pub(super) fn beside_line<S: Simd, const D: usize>(
        &self,
        mut kept: Kept<S>,
        faces: Faces<S>,
        reach: f32,
        (direction, travel): (Vec3A, f32),
    ) -> Kept<S> {
        for i in 0..if D == 2 { 1 } else { 3 } {
            let j = (i + 1) % 3;
            let (on_i, on_j) = (-self.half_axis[j], self.half_axis[i]);
            let ([low_i, high_i], [low_j, high_j]) =
                (self.project(faces, i, on_i), self.project(faces, j, on_j));
            let (length, closing) =
                (on_i.abs() + on_j.abs(), on_i * direction[i] + on_j * direction[j]);
            let at_rest = length * reach + f32::MIN_POSITIVE;
            let ahead = at_rest + (closing.max(0.0) + length * CULL_SLACK) * travel;
            let behind = at_rest + ((-closing).max(0.0) + length * CULL_SLACK) * travel;
            kept = kept.among(
                Mask::at_most(low_i + low_j, ahead) & Mask::at_least(high_i + high_j, -behind),
            );
        }
        kept
    }

    /// The range that the boxes cover on one axis, from the centre and times `factor`.
    #[inline(always)]
    fn project<S: Simd>(&self, faces: Faces<S>, axis: usize, factor: f32) -> [f32x8<S>; 2] {
        let low = faces[axis][0].mul_sub(self.weight[axis], self.centre[axis]) * factor;
        let high = faces[axis][1].mul_sub(self.weight[axis], self.centre[axis]) * factor;
        [low.min(high), low.max(high)]
    }

    #[inline(always)]
    fn keep<S: Simd>(distance: f32x8<S>, bound: f32) -> Kept<S> {
        let distance = distance.max(0.0);
        let keys = distance * distance;
        Kept::new(keys, Mask::at_most(keys, bound))
    }
}

impl Cull for BodyCull {
    #[inline(always)]
    fn bound(&self, limit: f32) -> f32 {
        let limit = limit * (1.0 + CULL_SLACK) + self.slack;
        // Unused lanes are infinitely far, and must fail even with no limit.
        (limit * limit).min(f32::MAX)
    }

    #[inline(always)]
    fn region(&self, limit: f32) -> Aabb {
        let (reach, weight) = (limit * (1.0 + CULL_SLACK) + self.slack, Vec3A::from(self.weight));
        Aabb {
            min: (Vec3A::from(self.low) - reach) / weight,
            max: (Vec3A::from(self.high) + reach) / weight,
        }
    }

    #[inline(always)]
    fn faces<S: Simd, const D: usize>(&self, _: S, faces: Faces<S>, bound: f32) -> Kept<S> {
        let near = self.box_to_faces::<S, D>(faces, bound);
        if !self.is_diagonal {
            return near;
        }
        self.beside_line::<S, D>(near, faces, bound.sqrt(), (Vec3A::ZERO, 0.0))
    }

    #[inline(always)]
    fn segments<S: Simd, const D: usize>(&self, lanes: Segments<S>, bound: f32) -> Kept<S> {
        let (simd, Segments(ends, reach)) = (lanes.1.simd, lanes);
        let (a, b) = (self.offsets(simd, ends, 0), self.offsets(simd, ends, 1));
        let axis = nearest_on_edge::<S, D>(a, b);
        Self::keep(self.clearance::<S, D>(simd, axis, [a, b, b]) - reach * self.max_weight, bound)
    }
}

//! The cull for nearest points and overlaps: a point or a segment that stays where it is.

use super::{Cull, Faces, Survivors, load, three};
use crate::tree::{CULL_SLACK, Corners};
use bevy::math::Vec3A;
use fearless_simd::{f32x8, prelude::*};

/// Eight vectors.
type Vectors<S> = [f32x8<S>; 3];

/// Keys are squared distances.
#[derive(Clone, Copy)]
pub(crate) struct Around {
    /// What a step along each of the tree's axes is worth, at least. Other fields are in that worth.
    weight: [f32; 3],
    centre: [f32; 3],
    /// From the centre to one end.
    half_axis: [f32; 3],
    low: [f32; 3],
    high: [f32; 3],
    heaviest: f32,
    /// How much nearer things may be than they measure.
    slack: f32,
}

impl Around {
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
            heaviest: weight.max_element(),
            slack: slack + (centre.abs() + extent).max_element() * CULL_SLACK,
        }
    }

    #[inline(always)]
    fn offsets<S: Simd, const CORNERS: usize>(
        &self,
        simd: S,
        corners: &Corners<CORNERS>,
        corner: usize,
    ) -> Vectors<S> {
        three(
            #[inline(always)]
            |axis| {
                load(simd, &corners.0[axis][corner]).mul_sub(self.weight[axis], self.centre[axis])
            },
        )
    }

    /// The clear space along `axis` between the query and a shape with these corners.
    /// Any axis gives a lower bound on distance, so a badly rounded one costs only speed.
    #[inline(always)]
    fn clearance<S: Simd, const D: usize>(
        &self,
        simd: S,
        axis: Vectors<S>,
        [a, b, c]: [Vectors<S>; 3],
    ) -> f32x8<S> {
        let nearest = dot::<S, D>(axis, a).min(dot::<S, D>(axis, b)).min(dot::<S, D>(axis, c));
        let half_axis = three(
            #[inline(always)]
            |i| f32x8::splat(simd, self.half_axis[i]),
        );
        let length = (dot::<S, D>(axis, axis) + f32::MIN_POSITIVE).sqrt();
        (nearest - dot::<S, D>(axis, half_axis).abs()) / length
    }

    #[inline(always)]
    fn keep<S: Simd>(distance: f32x8<S>, bound: f32) -> Survivors<S> {
        let distance = distance.max(0.0);
        let keys = distance * distance;
        Survivors::new(keys, keys.simd_le(bound))
    }
}

impl Cull for Around {
    #[inline(always)]
    fn bound(&self, limit: f32) -> f32 {
        let limit = limit * (1.0 + CULL_SLACK) + self.slack;
        // Unused lanes are infinitely far, and must fail even with no limit.
        (limit * limit).min(f32::MAX)
    }

    #[inline(always)]
    fn faces<S: Simd, const D: usize>(&self, _: S, faces: Faces<S>, bound: f32) -> Survivors<S> {
        let gaps = three(
            #[inline(always)]
            |axis| {
                let [low, high] = faces[axis];
                let below = low.mul_sub(self.weight[axis], self.high[axis]);
                below.max(high.mul_add(-self.weight[axis], self.low[axis])).max(0.0)
            },
        );
        let keys = dot::<S, D>(gaps, gaps);
        Survivors::new(keys, keys.simd_le(bound))
    }

    #[inline(always)]
    fn segments<S: Simd, const D: usize>(
        &self,
        simd: S,
        ends: &Corners<2>,
        reach: f32x8<S>,
        bound: f32,
    ) -> Survivors<S> {
        let (a, b) = (self.offsets(simd, ends, 0), self.offsets(simd, ends, 1));
        let axis = nearest_on_edge::<S, D>(a, b);
        Self::keep(self.clearance::<S, D>(simd, axis, [a, b, b]) - reach * self.heaviest, bound)
    }

    #[inline(always)]
    fn triangles<S: Simd>(
        &self,
        simd: S,
        corners: &Corners<3>,
        slack: f32,
        bound: f32,
    ) -> Survivors<S> {
        let [a, b, c] = three(
            #[inline(always)]
            |corner| self.offsets(simd, corners, corner),
        );
        let slack = slack * self.heaviest;

        // From afar, the direction of the centroid is nearly the best axis.
        let centroid = three(
            #[inline(always)]
            |i| a[i] + b[i] + c[i],
        );
        let mut distance = self.clearance::<S, 3>(simd, centroid, [a, b, c]);
        let rough = Self::keep(distance - slack, bound);
        if rough.mask == 0 {
            return rough;
        }

        // The best is the direction of the nearest point: on an edge, or along the normal.
        let mut rim = nearest_on_edge::<S, 3>(a, b);
        for other in [nearest_on_edge::<S, 3>(b, c), nearest_on_edge::<S, 3>(c, a)] {
            let is_nearer = dot::<S, 3>(other, other).simd_lt(dot::<S, 3>(rim, rim));
            rim = three(
                #[inline(always)]
                |i| is_nearer.select(other[i], rim[i]),
            );
        }
        distance = distance.max(self.clearance::<S, 3>(simd, rim, [a, b, c]));
        let (u, v) = (difference(b, a), difference(c, a));
        let normal = three(
            #[inline(always)]
            |i| {
                let (j, k) = ((i + 1) % 3, (i + 2) % 3);
                u[j].mul_sub(v[k], u[k] * v[j])
            },
        );
        let away = f32x8::splat(simd, 1.0).copysign(dot::<S, 3>(normal, a));
        let normal = three(
            #[inline(always)]
            |i| normal[i] * away,
        );
        distance = distance.max(self.clearance::<S, 3>(simd, normal, [a, b, c]));
        Self::keep(distance - slack, bound)
    }
}

#[inline(always)]
fn dot<S: Simd, const D: usize>(a: Vectors<S>, b: Vectors<S>) -> f32x8<S> {
    let planar = a[0].mul_add(b[0], a[1] * b[1]);
    if D == 2 { planar } else { a[2].mul_add(b[2], planar) }
}

#[inline(always)]
fn difference<S: Simd>(a: Vectors<S>, b: Vectors<S>) -> Vectors<S> {
    three(
        #[inline(always)]
        |i| a[i] - b[i],
    )
}

/// The point of each edge that is nearest to the origin.
#[inline(always)]
fn nearest_on_edge<S: Simd, const D: usize>(a: Vectors<S>, b: Vectors<S>) -> Vectors<S> {
    let back = difference(a, b);
    let t = dot::<S, D>(a, back) / (dot::<S, D>(back, back) + f32::MIN_POSITIVE);
    let t = -t.max(0.0).min(1.0);
    three(
        #[inline(always)]
        |i| back[i].mul_add(t, a[i]),
    )
}

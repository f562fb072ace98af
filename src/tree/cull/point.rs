//! The cull for what is near a point. It measures each part, so it bounds distances both ways.

use super::{Around, Cull, Faces, Mask, Survivors, vectors::*};
use crate::tree::{CULL_SLACK, Corners};
use fearless_simd::{f32x8, prelude::*};

/// Keys are squared distances.
#[derive(Clone, Copy)]
pub(crate) struct Point {
    /// It must have no length.
    pub around: Around,
    /// How many times further things may be in the world than they measure here.
    pub stretch: f32,
}

impl Point {
    #[inline(always)]
    fn keep<S: Simd>(&self, keys: f32x8<S>, furthest: f32x8<S>, bound: f32) -> Survivors<S> {
        let stretch = self.stretch * (1.0 + CULL_SLACK);
        let ceilings = furthest.mul_add(stretch, self.around.slack * stretch);
        Survivors { keys, kept: Mask::at_most(keys, bound), ceilings }
    }
}

impl Cull for Point {
    #[inline(always)]
    fn bound(&self, limit: f32) -> f32 {
        self.around.bound(limit)
    }

    #[inline(always)]
    fn faces<S: Simd, const D: usize>(&self, _: S, faces: Faces<S>, bound: f32) -> Survivors<S> {
        self.around.box_to_faces::<S, D>(faces, bound)
    }

    #[inline(always)]
    fn segments<S: Simd, const D: usize>(
        &self,
        simd: S,
        ends: &Corners<2>,
        reach: f32x8<S>,
        bound: f32,
    ) -> Survivors<S> {
        let (a, b) = (self.around.offsets(simd, ends, 0), self.around.offsets(simd, ends, 1));
        let distance = length::<S, D>(nearest_on_edge::<S, D>(a, b));
        let reach = reach * self.around.heaviest;
        let least = (distance - reach).max(0.0);
        self.keep(least * least, distance + reach, bound)
    }

    /// The squared distance to `a - u * s - v * t` is a quadratic in `s` and `t`, and rounding its
    /// six terms moves all its values on the triangle by little. So it moves the least by little
    /// too, however thin the triangle and however wrong the place that is found for it.
    #[inline(always)]
    fn triangles<S: Simd>(
        &self,
        simd: S,
        corners: &Corners<3>,
        _: f32,
        bound: f32,
    ) -> Survivors<S> {
        let a = self.around.offsets(simd, corners, 0);
        let u = difference(a, self.around.offsets(simd, corners, 1));
        let v = difference(a, self.around.offsets(simd, corners, 2));
        let (aa, au, av) = (dot::<S, 3>(a, a), dot::<S, 3>(a, u), dot::<S, 3>(a, v));
        let (uu, uv, vv) = (squared(u), dot::<S, 3>(u, v), squared(v));

        // What is gained on `aa` by going to the best point of the plane: along `u`, and then
        // square to it. A NaN is not over the face.
        let per_uu = uu.recip();
        let (along_u, lean) = (au * per_uu, uv * per_uu);
        let rising = (-along_u).mul_add(uv, av);
        let t = rising / (-lean).mul_add(uv, vv);
        let s = (-t).mul_add(lean, along_u);
        let is_over_face =
            Mask::at_least(s, 0.0) & Mask::at_least(t, 0.0) & Mask::at_most(s + t, 1.0);
        let on_face = is_over_face.select(t.mul_add(rising, along_u * au), 0.0);

        // And to the best point of each edge.
        let closing = (av - uv) - (au - uu);
        let across = ((vv - uv) + (uu - uv)).max(f32::MIN_POSITIVE);
        let on_rim = gain(along_u, au, uu)
            .max(gain(av / vv, av, vv))
            .max(gain(closing / across, closing, across) + (au + au - uu));

        let (least, doubt) = (aa - on_rim.max(on_face), (aa + uu + vv) * (2.0 * CULL_SLACK));
        self.keep((least - doubt).max(0.0), (least + doubt).sqrt(), bound)
    }
}

/// Never zero, so that it divides safely.
#[inline(always)]
fn squared<S: Simd>([x, y, z]: Vectors<S>) -> f32x8<S> {
    z.mul_add(z, y.mul_add(y, x.mul_add(x, f32::MIN_POSITIVE)))
}

/// By how much a squared distance falls on going `t` along an edge, held between its ends.
#[inline(always)]
fn gain<S: Simd>(t: f32x8<S>, closing: f32x8<S>, length_squared: f32x8<S>) -> f32x8<S> {
    let t = t.max(0.0).min(1.0);
    t * (-t).mul_add(length_squared, closing + closing)
}

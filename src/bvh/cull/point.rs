//! The cull for a point. It gives both a lower and an upper bound on each distance.

use super::{BodyCull, Cull, Faces, Kept, Mask, Segments, Triangles, vectors::*};
use crate::{bvh::Aabb, tolerance::CULL_SLACK};
use fearless_simd::{f32x8, prelude::*};

/// Keys are squared distances.
#[derive(Clone, Copy)]
pub(crate) struct PointCull {
    /// A body of zero length.
    pub body: BodyCull,
    /// The largest ratio of a distance in the world to the same distance measured here.
    pub stretch: f32,
}

impl PointCull {
    #[inline(always)]
    fn keep<S: Simd>(&self, keys: f32x8<S>, furthest: f32x8<S>, bound: f32) -> Kept<S> {
        let stretch = self.stretch * (1.0 + CULL_SLACK);
        let upper_bounds = furthest.mul_add(stretch, self.body.slack * stretch);
        Kept { keys, kept: Mask::at_most(keys, bound), upper_bounds }
    }
}

impl Cull for PointCull {
    #[inline(always)]
    fn bound(&self, limit: f32) -> f32 {
        self.body.bound(limit)
    }

    #[inline(always)]
    fn region(&self, limit: f32) -> Aabb {
        self.body.region(limit)
    }

    #[inline(always)]
    fn faces<S: Simd, const D: usize>(&self, _: S, faces: Faces<S>, bound: f32) -> Kept<S> {
        self.body.box_to_faces::<S, D>(faces, bound)
    }

    #[inline(always)]
    fn segments<S: Simd, const D: usize>(&self, lanes: Segments<S>, bound: f32) -> Kept<S> {
        let (simd, Segments(ends, reach)) = (lanes.1.simd, lanes);
        let (a, b) = (self.body.offsets(simd, ends, 0), self.body.offsets(simd, ends, 1));
        let distance = length::<S, D>(nearest_on_edge::<S, D>(a, b));
        let reach = reach * self.body.max_weight;
        let least = (distance - reach).max(0.0);
        self.keep(least * least, distance + reach, bound)
    }

    /// |a − s u − t v|² = aa − 2 s au − 2 t av + s² uu + 2 s t uv + t² vv. Rounding the six
    /// coefficients changes this little anywhere on the triangle. So its minimum changes little
    /// too, even for a thin triangle where `s` and `t` are found badly.
    #[inline(always)]
    fn triangles<S: Simd>(&self, lanes: Triangles<S>, bound: f32) -> Kept<S> {
        let Triangles(simd, corners, _) = lanes;
        let a = self.body.offsets(simd, corners, 0);
        let u = difference(a, self.body.offsets(simd, corners, 1));
        let v = difference(a, self.body.offsets(simd, corners, 2));
        let (aa, au, av) = (dot::<S, 3>(a, a), dot::<S, 3>(a, u), dot::<S, 3>(a, v));
        let (uu, uv, vv) = (squared(u), dot::<S, 3>(u, v), squared(v));

        // How much less than `aa` the minimum over the plane is: first along `u`, then
        // perpendicular to it. A NaN is not over the face.
        let per_uu = uu.recip();
        let (along_u, lean) = (au * per_uu, uv * per_uu);
        let rising = (-along_u).mul_add(uv, av);
        let t = rising / (-lean).mul_add(uv, vv);
        let s = (-t).mul_add(lean, along_u);
        let is_over_face =
            Mask::at_least(s, 0.0) & Mask::at_least(t, 0.0) & Mask::at_most(s + t, 1.0);
        let on_face = is_over_face.select(t.mul_add(rising, along_u * au), 0.0);

        // The same for the minimum over each edge.
        let closing = (av - uv) - (au - uu);
        let across = ((vv - uv) + (uu - uv)).max(f32::MIN_POSITIVE);
        let on_edges = gain(along_u, au, uu)
            .max(gain(av / vv, av, vv))
            .max(gain(closing / across, closing, across) + (au + au - uu));

        let (least, error) = (aa - on_edges.max(on_face), (aa + uu + vv) * (2.0 * CULL_SLACK));
        self.keep((least - error).max(0.0), (least + error).sqrt(), bound)
    }
}

/// Never zero, so that it divides safely.
#[inline(always)]
fn squared<S: Simd>([x, y, z]: Vectors<S>) -> f32x8<S> {
    z.mul_add(z, y.mul_add(y, x.mul_add(x, f32::MIN_POSITIVE)))
}

/// How much a squared distance falls at `t` along an edge: t (2 closing − t length²), with `t`
/// clamped to the edge.
#[inline(always)]
fn gain<S: Simd>(t: f32x8<S>, closing: f32x8<S>, length_squared: f32x8<S>) -> f32x8<S> {
    let t = t.max(0.0).min(1.0);
    t * (-t).mul_add(length_squared, closing + closing)
}

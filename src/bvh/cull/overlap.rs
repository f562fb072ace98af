//! The cull for any body at rest, within a limit that does not shrink.

use super::vectors::*;
use super::{BodyCull, Cull, Faces, Kept, Mask, Segments, Triangles, faces_around, three};
use crate::bvh::Aabb;
use bevy::math::Vec3A;
use fearless_simd::{f32x8, prelude::*};

/// Bounds are squared distances. Parts are tested along separating axes, and get no keys.
#[derive(Clone, Copy)]
pub(crate) struct OverlapCull {
    pub body: BodyCull,
    /// For a box, which may be sheared: from its centre to the middles of three faces, weighted as
    /// `body` is. `body` then has no axis, and only its bounds hold the box.
    pub(super) half_sides: Option<[Vec3A; 3]>,
}

impl OverlapCull {
    #[inline(always)]
    pub fn new(body: BodyCull, half_sides: Option<[Vec3A; 3]>) -> Self {
        let body = match half_sides {
            Some([x, y, z]) => body.grown(x.abs() + y.abs() + z.abs()),
            None => body,
        };
        Self { body, half_sides }
    }

    /// How far the body's core reaches from its centre along `axis`, times the axis's length.
    #[inline(always)]
    pub(super) fn spread<S: Simd, const D: usize>(&self, simd: S, axis: Vectors<S>) -> f32x8<S> {
        let Some(half_sides) = &self.half_sides else {
            return self.body.spread::<S, D>(simd, axis);
        };
        let [x, y, z] = three!(|i| dot::<S, D>(axis, splat(simd, half_sides[i].into())).abs());
        x + y + z
    }

    /// The lanes that are within `reach` of the body's core, as seen along `axis`. Any axis is safe.
    #[inline(always)]
    fn near_along<S: Simd, const D: usize>(
        &self,
        axis: Vectors<S>,
        corners: [Vectors<S>; 3],
        reach: f32x8<S>,
    ) -> Kept<S> {
        let ([low, high], simd) = (range::<S, D>(axis, corners), reach.simd);
        let reach = length::<S, D>(axis).mul_add(reach, self.spread::<S, D>(simd, axis));
        Kept::new(f32x8::splat(simd, 0.0), Mask::at_most(low.max(-high), reach))
    }
}

impl Cull for OverlapCull {
    const IS_ORDERED: bool = false;

    #[inline(always)]
    fn bound(&self, limit: f32) -> f32 {
        self.body.bound(limit)
    }

    #[inline(always)]
    fn region(&self, limit: f32) -> Aabb {
        self.body.region(limit)
    }

    #[inline(always)]
    fn faces<S: Simd, const D: usize>(&self, simd: S, faces: Faces<S>, bound: f32) -> Kept<S> {
        self.body.faces::<S, D>(simd, faces, bound)
    }

    #[inline(always)]
    fn segments<S: Simd, const D: usize>(&self, lanes: Segments<S>, bound: f32) -> Kept<S> {
        let (simd, Segments(ends, own_reach)) = (lanes.1.simd, lanes);
        let (a, b) = (self.body.offsets(simd, ends, 0), self.body.offsets(simd, ends, 1));
        let reach = own_reach.mul_add(self.body.max_weight, bound.sqrt());
        if self.half_sides.is_none() {
            return self.near_along::<S, D>(self.body.towards_edge::<S, D>(a, b), [a, b, b], reach);
        }
        let near = self.body.box_to_faces::<S, D>(faces_around(simd, ends, own_reach), bound);
        let axis = if D == 2 { perpendicular(a, b) } else { nearest_on_edge::<S, D>(a, b) };
        self.near_along::<S, D>(axis, [a, b, b], reach).among(near.kept)
    }

    #[inline(always)]
    fn triangles<S: Simd>(&self, lanes: Triangles<S>, bound: f32) -> Kept<S> {
        let Triangles(simd, corners, slack) = lanes;
        let faces = faces_around(simd, corners, f32x8::splat(simd, slack));
        let near = self.body.box_to_faces::<S, 3>(faces, bound);
        if !near.any() {
            return near;
        }
        let corners = three!(|corner| self.body.offsets(simd, corners, corner));
        let reach = f32x8::splat(simd, slack * self.body.max_weight + bound.sqrt());
        let near = self.near_along::<S, 3>(normal(corners), corners, reach).among(near.kept);
        if self.half_sides.is_some() || !near.any() {
            return near;
        }
        self.near_along::<S, 3>(self.body.towards_edges(corners), corners, reach).among(near.kept)
    }
}

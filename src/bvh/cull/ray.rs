//! The cull for rays: a box that moves along a line.

use super::{Cull, Faces, Kept, Mask, Segments, Triangles, faces_around, load, three};
use crate::bvh::{Aabb, Boxes, Corners};
use crate::tolerance::{CULL_SLACK, LEAST_STEP};
use bevy::math::{Vec3A, Vec3Swizzles};
use core::ops::Index;
use fearless_simd::{f32x8, prelude::*};

/// Keys are distances along the line, in lengths of its direction.
#[derive(Clone, Copy)]
pub(crate) struct RayCull {
    per_step: Axes,
    /// On each axis, a face at `x` is entered at `x * per_step - entry` and left at `… - exit`.
    entry: Axes,
    exit: Axes,
    origin: Axes,
    direction: Axes,
    extent: Axes,
    /// The axes on which the line enters a box through its high face.
    backwards: [bool; 4],
    /// The two axes across the line, with the one that 2D uses first, and then the major axis: the
    /// one along which the line moves fastest.
    order: [Axis; 4],
}

/// A number for each axis. Stored as one vector and indexed with no branch.
#[derive(Clone, Copy)]
struct Axes(Vec3A);

impl Index<usize> for Axes {
    type Output = f32;

    #[inline(always)]
    fn index(&self, axis: usize) -> &f32 {
        &self.0.as_ref()[axis]
    }
}

#[derive(Clone, Copy)]
enum Axis {
    X,
    Y,
    Z,
}

/// The ray projected along its line, onto one of the two axes across it.
#[derive(Clone, Copy)]
struct Projection<S: Simd> {
    axis: usize,
    /// How far the line moves on that axis for each step on the major axis.
    slope: f32x8<S>,
    /// Half the ray's width.
    width: f32x8<S>,
}

impl RayCull {
    /// `extent` is half the size of the moving box. For a ray it covers only rounding error.
    #[inline(always)]
    pub fn new(origin: Vec3A, direction: Vec3A, extent: Vec3A) -> Self {
        // These are tables because the compiler turns the equivalent arithmetic into unpredictable
        // branches.
        const ORDERS: [[Axis; 4]; 4] = {
            use Axis::*;
            [[X, Y, Z, Z], [Y, Z, X, X], [X, Z, Y, Y], [Y, Z, X, X]]
        };
        const BITS: [[bool; 4]; 8] = {
            let (mut table, mut bits) = ([[false; 4]; 8], 0);
            while bits < 8 {
                table[bits] = [bits & 1 != 0, bits & 2 != 0, bits & 4 != 0, false];
                bits += 1;
            }
            table
        };
        let speed = direction.abs().max(Vec3A::splat(LEAST_STEP));
        let per_step = Vec3A::ONE / speed.copysign(direction);
        let extent = extent * (1.0 + CULL_SLACK) + origin.abs() * CULL_SLACK;
        let (start, margin) = (origin * per_step, extent * per_step.abs());
        let is_fastest = speed.cmpge(speed.yzx().max(speed.zxy()));
        Self {
            per_step: Axes(per_step),
            entry: Axes(start + margin),
            exit: Axes(start - margin),
            origin: Axes(origin),
            direction: Axes(direction),
            extent: Axes(extent),
            backwards: BITS[direction.is_negative_bitmask() as usize % 8],
            order: ORDERS[is_fastest.bitmask() as usize % 4],
        }
    }

    #[inline(always)]
    fn near_face(&self, axis: usize) -> usize {
        self.backwards[axis].into()
    }

    /// `faces` gives the face where the line enters and the one where it leaves, for an axis.
    #[inline(always)]
    fn slabs<S: Simd, const D: usize>(
        &self,
        simd: S,
        faces: impl Fn(usize) -> [f32x8<S>; 2],
        bound: f32,
    ) -> Kept<S> {
        let [x, y, z] = three!(|axis| {
            let [near, far] = faces(axis);
            [
                near.mul_sub(self.per_step[axis], self.entry[axis]),
                far.mul_sub(self.per_step[axis], self.exit[axis]),
            ]
        });
        let (mut start, mut end) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, bound));
        if D == 3 {
            (start, end) = (start.max(z[0]), end.min(z[1]));
        }
        let (enter, leave) = (x[0].max(y[0]).max(start), x[1].min(y[1]).min(end));
        Kept::new(enter, Mask::at_most(enter, leave))
    }

    #[inline(always)]
    fn major(&self) -> usize {
        self.order[2] as usize
    }

    #[inline(always)]
    fn projection<S: Simd>(&self, simd: S, which: usize) -> Projection<S> {
        let (axis, major) = (self.order[which] as usize, self.major());
        let slope = f32x8::splat(simd, self.direction[axis]) * self.per_step[major];
        Projection {
            axis,
            slope,
            width: slope.abs().mul_add(self.extent[major], self.extent[axis]),
        }
    }

    /// The offset of a corner from the line, in a projection.
    #[inline(always)]
    fn across<S: Simd, const CORNERS: usize>(
        &self,
        Projection { axis, slope, .. }: Projection<S>,
        corners: &Corners<CORNERS>,
        corner: usize,
    ) -> f32x8<S> {
        let (simd, major) = (slope.simd, self.major());
        let along = load(simd, &corners.0[major][corner]) - self.origin[major];
        along.mul_sub(slope, load(simd, &corners.0[axis][corner]) - self.origin[axis])
    }

    /// Which side of the edge from `a` to `b` the line passes, seen along the line.
    #[inline(always)]
    fn side<S: Simd>(a: [f32x8<S>; 2], b: [f32x8<S>; 2]) -> f32x8<S> {
        a[0].mul_sub(b[1], a[1] * b[0])
    }

    /// In 2D, the part of each segment within the width of the ray bounds the distance to it.
    #[inline(always)]
    fn planar_segments<S: Simd>(&self, lanes: Segments<S>, bound: f32) -> Kept<S> {
        let (simd, Segments(ends, reach)) = (lanes.1.simd, lanes);
        let projection = self.projection(simd, 0);
        let (a, b) = (self.across(projection, ends, 0), self.across(projection, ends, 1));
        let width = reach.mul_add(projection.slope.abs() + 1.0, projection.width);
        let straddles = Mask::at_most(a.min(b).max(-a.max(b)), width);

        let major = self.major();
        let [from, to] = [load(simd, &ends.0[major][0]), load(simd, &ends.0[major][1])];
        let (from, to) = (from * self.per_step[major], to * self.per_step[major]);
        // The width is never zero, so this divides safely, and only widens the stretch.
        let run = a - b;
        let per_run = run.abs().max(width * CULL_SLACK).recip().copysign(run);
        let crossing = (a * per_run).max(0.0).min(1.0);
        let middle = (to - from).mul_add(crossing, from);
        let spread = (width * per_run.abs()).min(1.0) * (to - from).abs();
        let reach = reach * self.per_step[major].abs();
        let enter = ((middle - spread).max(from.min(to)) - reach - self.entry[major]).max(0.0);
        let leave = ((middle + spread).min(from.max(to)) + reach - self.exit[major]).min(bound);
        Kept::new(enter, straddles & Mask::at_most(enter, leave))
    }
}

impl Cull for RayCull {
    #[inline(always)]
    fn bound(&self, limit: f32) -> f32 {
        limit
    }

    #[inline(always)]
    fn region(&self, limit: f32) -> Aabb {
        // The limit is made finite, as the direction may have zeros.
        let (Axes(start), Axes(extent)) = (self.origin, self.extent);
        let end = start + self.direction.0 * limit.min(LEAST_STEP.recip());
        Aabb { min: start.min(end) - extent, max: start.max(end) + extent }
    }

    #[inline(always)]
    fn faces<S: Simd, const D: usize>(&self, simd: S, faces: Faces<S>, bound: f32) -> Kept<S> {
        self.slabs::<S, D>(
            simd,
            #[inline(always)]
            |axis| {
                let near = self.near_face(axis);
                [faces[axis][near], faces[axis][near ^ 1]]
            },
            bound,
        )
    }

    #[inline(always)]
    fn boxes<S: Simd, const D: usize>(&self, simd: S, boxes: &Boxes, bound: f32) -> Kept<S> {
        self.slabs::<S, D>(
            simd,
            #[inline(always)]
            |axis| {
                let near = self.near_face(axis);
                [load(simd, &boxes.0[axis][near]), load(simd, &boxes.0[axis][near ^ 1])]
            },
            bound,
        )
    }

    #[inline(always)]
    fn segments<S: Simd, const D: usize>(&self, lanes: Segments<S>, bound: f32) -> Kept<S> {
        let (simd, Segments(ends, reach)) = (lanes.1.simd, lanes);
        if D == 2 {
            return self.planar_segments(lanes, bound);
        }
        let [right, up] = [self.projection(simd, 0), self.projection(simd, 1)];
        let a = [self.across(right, ends, 0), self.across(up, ends, 0)];
        let b = [self.across(right, ends, 1), self.across(up, ends, 1)];
        let width = [reach.mul_add(2.0, right.width), reach.mul_add(2.0, up.width)];
        let error =
            (a[1].abs() + b[1].abs()).mul_add(width[0], (a[0].abs() + b[0].abs()) * width[1]);
        self.faces::<S, D>(simd, faces_around(simd, ends, reach), bound)
            .among(Mask::at_most(Self::side(a, b).abs(), error + f32::MIN_POSITIVE))
    }

    #[inline(always)]
    fn triangles<S: Simd>(&self, lanes: Triangles<S>, bound: f32) -> Kept<S> {
        let Triangles(simd, corners, slack) = lanes;
        let [right, up] = [self.projection(simd, 0), self.projection(simd, 1)];
        let [a, b, c] = three!(|corner| [
            self.across(right, corners, corner),
            self.across(up, corners, corner)
        ]);
        // The most by which the ray's width can change the side of an edge.
        let [wide, tall] = [
            a[0].abs().max(b[0].abs()).max(c[0].abs()),
            a[1].abs().max(b[1].abs()).max(c[1].abs()),
        ];
        let error = tall.mul_add(
            right.width.mul_add(2.0, 4.0 * slack),
            wide.mul_add(up.width.mul_add(2.0, 4.0 * slack), f32::MIN_POSITIVE),
        );
        let [ab, bc, ca] = [Self::side(a, b), Self::side(b, c), Self::side(c, a)];
        // A line clearly left of one edge and right of another misses, for either winding order.
        let inside = Mask::at_most(ab.max(bc).max(ca).min(-ab.min(bc).min(ca)), error);
        // Distances are bounded on the major axis alone. That is cheap, and drops most of what is
        // behind.
        let major = self.major();
        let [a, b, c] =
            three!(|corner| load(simd, &corners.0[major][corner]) * self.per_step[major]);
        let slack = slack * self.per_step[major].abs();
        let enter = (a.min(b).min(c) - (self.entry[major] + slack)).max(0.0);
        let leave = (a.max(b).max(c) - (self.exit[major] - slack)).min(bound);
        Kept::new(enter, inside & Mask::at_most(enter, leave))
    }
}

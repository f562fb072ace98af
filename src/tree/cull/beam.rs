//! The cull for rays: a box that moves along a line.

use super::{Cull, Faces, Mask, Survivors, faces_around, load, three};
use crate::tree::{Boxes, CULL_SLACK, Corners};
use bevy::math::{Vec3A, Vec3Swizzles};
use core::ops::Index;
use fearless_simd::{f32x8, prelude::*};

/// Stands in for a zero in the direction, so that no slab test multiplies zero by infinity.
const LEAST_STEP: f32 = 1e-18;

/// Keys are distances along the line, in lengths of its direction.
#[derive(Clone, Copy)]
pub(crate) struct Beam {
    per_step: Axes,
    /// On each axis, a face at `x` is entered at `x * per_step - entry` and left at `… - exit`.
    entry: Axes,
    exit: Axes,
    origin: Axes,
    direction: Axes,
    extent: Axes,
    /// The axes on which the line enters a box through its high face.
    backwards: [bool; 4],
    /// The two axes across the line, the one in the plane first, and then the one that it mostly
    /// follows: the lead.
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

/// A beam seen along its line, at one of the two axes across it.
#[derive(Clone, Copy)]
struct View<S: Simd> {
    axis: usize,
    /// How far the line moves on that axis for each step on the lead.
    slope: f32x8<S>,
    /// Half the beam's width.
    width: f32x8<S>,
}

impl Beam {
    /// `extent` is half the size of the moving box. A ray's is only rounding.
    #[inline(always)]
    pub fn new(origin: Vec3A, direction: Vec3A, extent: Vec3A) -> Self {
        // Tables, because the compiler would turn the sums into branches that cannot be predicted.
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
        let (start, lead_in) = (origin * per_step, extent * per_step.abs());
        let is_fastest = speed.cmpge(speed.yzx().max(speed.zxy()));
        Self {
            per_step: Axes(per_step),
            entry: Axes(start + lead_in),
            exit: Axes(start - lead_in),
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
    ) -> Survivors<S> {
        let [x, y, z] = three(
            #[inline(always)]
            |axis| {
                let [near, far] = faces(axis);
                [
                    near.mul_sub(self.per_step[axis], self.entry[axis]),
                    far.mul_sub(self.per_step[axis], self.exit[axis]),
                ]
            },
        );
        let (mut start, mut end) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, bound));
        if D == 3 {
            (start, end) = (start.max(z[0]), end.min(z[1]));
        }
        let (enter, leave) = (x[0].max(y[0]).max(start), x[1].min(y[1]).min(end));
        Survivors::new(enter, Mask::at_most(enter, leave))
    }

    #[inline(always)]
    fn lead(&self) -> usize {
        self.order[2] as usize
    }

    #[inline(always)]
    fn view<S: Simd>(&self, simd: S, which: usize) -> View<S> {
        let (axis, lead) = (self.order[which] as usize, self.lead());
        let slope = f32x8::splat(simd, self.direction[axis]) * self.per_step[lead];
        View { axis, slope, width: slope.abs().mul_add(self.extent[lead], self.extent[axis]) }
    }

    /// How far from the line a corner lies, in a view.
    #[inline(always)]
    fn across<S: Simd, const CORNERS: usize>(
        &self,
        View { axis, slope, .. }: View<S>,
        corners: &Corners<CORNERS>,
        corner: usize,
    ) -> f32x8<S> {
        let (simd, lead) = (slope.simd, self.lead());
        let along = load(simd, &corners.0[lead][corner]) - self.origin[lead];
        along.mul_sub(slope, load(simd, &corners.0[axis][corner]) - self.origin[axis])
    }

    /// Which side of the edge from `a` to `b` the line passes, seen along the line.
    #[inline(always)]
    fn side<S: Simd>(a: [f32x8<S>; 2], b: [f32x8<S>; 2]) -> f32x8<S> {
        a[0].mul_sub(b[1], a[1] * b[0])
    }

    /// In the plane, the stretch of each segment inside the beam bounds the distance to it.
    #[inline(always)]
    fn planar_segments<S: Simd>(
        &self,
        simd: S,
        ends: &Corners<2>,
        reach: f32x8<S>,
        bound: f32,
    ) -> Survivors<S> {
        let view = self.view(simd, 0);
        let (a, b) = (self.across(view, ends, 0), self.across(view, ends, 1));
        let width = reach.mul_add(view.slope.abs() + 1.0, view.width);
        let straddles = Mask::at_most(a.min(b).max(-a.max(b)), width);

        let lead = self.lead();
        let [from, to] = [load(simd, &ends.0[lead][0]), load(simd, &ends.0[lead][1])];
        let (from, to) = (from * self.per_step[lead], to * self.per_step[lead]);
        // The width is never zero, so this divides safely, and only widens the stretch.
        let run = a - b;
        let per_run = run.abs().max(width * CULL_SLACK).recip().copysign(run);
        let crossing = (a * per_run).max(0.0).min(1.0);
        let middle = (to - from).mul_add(crossing, from);
        let spread = (width * per_run.abs()).min(1.0) * (to - from).abs();
        let reach = reach * self.per_step[lead].abs();
        let enter = ((middle - spread).max(from.min(to)) - reach - self.entry[lead]).max(0.0);
        let leave = ((middle + spread).min(from.max(to)) + reach - self.exit[lead]).min(bound);
        Survivors::new(enter, straddles & Mask::at_most(enter, leave))
    }
}

impl Cull for Beam {
    #[inline(always)]
    fn bound(&self, limit: f32) -> f32 {
        limit
    }

    #[inline(always)]
    fn faces<S: Simd, const D: usize>(&self, simd: S, faces: Faces<S>, bound: f32) -> Survivors<S> {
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
    fn boxes<S: Simd, const D: usize>(&self, simd: S, boxes: &Boxes, bound: f32) -> Survivors<S> {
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
    fn segments<S: Simd, const D: usize>(
        &self,
        simd: S,
        ends: &Corners<2>,
        reach: f32x8<S>,
        bound: f32,
    ) -> Survivors<S> {
        if D == 2 {
            return self.planar_segments(simd, ends, reach, bound);
        }
        let [right, up] = [self.view(simd, 0), self.view(simd, 1)];
        let a = [self.across(right, ends, 0), self.across(up, ends, 0)];
        let b = [self.across(right, ends, 1), self.across(up, ends, 1)];
        let width = [reach.mul_add(2.0, right.width), reach.mul_add(2.0, up.width)];
        let doubt =
            (a[1].abs() + b[1].abs()).mul_add(width[0], (a[0].abs() + b[0].abs()) * width[1]);
        self.faces::<S, D>(simd, faces_around(simd, ends, reach), bound)
            .among(Mask::at_most(Self::side(a, b).abs(), doubt + f32::MIN_POSITIVE))
    }

    #[inline(always)]
    fn triangles<S: Simd>(
        &self,
        simd: S,
        corners: &Corners<3>,
        slack: f32,
        bound: f32,
    ) -> Survivors<S> {
        let [right, up] = [self.view(simd, 0), self.view(simd, 1)];
        let [a, b, c] = three(
            #[inline(always)]
            |corner| [self.across(right, corners, corner), self.across(up, corners, corner)],
        );
        // How much the beam's width could change any edge's side, with no corner further out than this.
        let [wide, tall] = [
            a[0].abs().max(b[0].abs()).max(c[0].abs()),
            a[1].abs().max(b[1].abs()).max(c[1].abs()),
        ];
        let doubt = tall.mul_add(
            right.width.mul_add(2.0, 4.0 * slack),
            wide.mul_add(up.width.mul_add(2.0, 4.0 * slack), f32::MIN_POSITIVE),
        );
        let [ab, bc, ca] = [Self::side(a, b), Self::side(b, c), Self::side(c, a)];
        // Clearly left of one edge and right of another is outside, however the triangle winds.
        let inside = Mask::at_most(ab.max(bc).max(ca).min(-ab.min(bc).min(ca)), doubt);
        // Along the lead axis alone, which is nearly free, and drops most of those behind the ray.
        let lead = self.lead();
        let [a, b, c] = three(
            #[inline(always)]
            |corner| load(simd, &corners.0[lead][corner]) * self.per_step[lead],
        );
        let slack = slack * self.per_step[lead].abs();
        let enter = (a.min(b).min(c) - (self.entry[lead] + slack)).max(0.0);
        let leave = (a.max(b).max(c) - (self.exit[lead] - slack)).min(bound);
        Survivors::new(enter, inside & Mask::at_most(enter, leave))
    }
}

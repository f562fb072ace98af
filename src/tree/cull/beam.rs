//! The cull for rays: a box that moves along a line.

use super::{Cull, Faces, Survivors, faces_around, load, three};
use crate::tree::{Boxes, CULL_SLACK, Corners};
use bevy::math::{Vec3A, Vec3Swizzles};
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
    /// Seen along the line, a point lies at `across + slope * along - offset` on each axis across.
    slope: Axes,
    offset: Axes,
    /// The half width of the beam in that view.
    width: Axes,
    /// A bit for each axis on which the line enters a box through its high face.
    backwards: u32,
    /// The axis that the line mostly follows.
    lead: u32,
}

/// A number for each axis, and a spare. Stored as one vector and indexed with no branch.
type Axes = [f32; 4];

impl Beam {
    /// `extent` is half the size of the moving box. A ray's is only rounding.
    #[inline(always)]
    pub fn new(origin: Vec3A, direction: Vec3A, extent: Vec3A) -> Self {
        let axes = |v: Vec3A| v.extend(0.0).to_array();
        let speed = direction.abs().max(Vec3A::splat(LEAST_STEP));
        let per_step = Vec3A::ONE / speed.copysign(direction);
        let extent = extent + (origin.abs() + extent) * CULL_SLACK;
        let ahead = extent.copysign(direction);

        let fastest = speed.max(speed.yzx()).max(speed.zxy());
        let lead = (speed.cmpeq(fastest).bitmask() | 4).trailing_zeros();
        let on_lead = |v: Vec3A| axes(v)[lead as usize % 4];
        let slope = direction * -on_lead(per_step);
        Self {
            per_step: axes(per_step),
            entry: axes((origin + ahead) * per_step),
            exit: axes((origin - ahead) * per_step),
            slope: axes(slope),
            offset: axes(origin + slope * on_lead(origin)),
            width: axes(extent + slope.abs() * on_lead(extent)),
            backwards: direction.is_negative_bitmask(),
            lead,
        }
    }

    #[inline(always)]
    fn near_face(&self, axis: usize) -> usize {
        (self.backwards >> axis & 1) as usize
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
        Survivors::new(enter, enter.simd_le(leave))
    }

    /// Where a corner lies on the first or second axis across, seen along the line.
    #[inline(always)]
    fn across<S: Simd, const CORNERS: usize>(
        &self,
        simd: S,
        corners: &Corners<CORNERS>,
        corner: usize,
        which: usize,
    ) -> f32x8<S> {
        let axis = self.axis(which);
        let (along, across) = (&corners.0[self.axis(2)][corner], &corners.0[axis][corner]);
        load(simd, along).mul_add(self.slope[axis], load(simd, across) - self.offset[axis])
    }

    /// The two axes across the line, the one in the plane first, and then the lead.
    #[inline(always)]
    fn axis(&self, which: usize) -> usize {
        match which {
            0 => usize::from(self.lead == 0),
            1 => 1 + usize::from(self.lead < 2),
            _ => (self.lead as usize).min(2),
        }
    }

    #[inline(always)]
    fn width(&self, which: usize) -> f32 {
        self.width[self.axis(which)]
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
        let (a, b) = (self.across(simd, ends, 0, 0), self.across(simd, ends, 1, 0));
        let width = reach.mul_add(1.0 + self.slope[self.axis(0)].abs(), self.width(0));
        let straddles = a.min(b).simd_le(width) & a.max(b).simd_ge(-width);

        let lead = self.axis(2);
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
        Survivors::new(enter, straddles & enter.simd_le(leave))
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
        let a = [self.across(simd, ends, 0, 0), self.across(simd, ends, 0, 1)];
        let b = [self.across(simd, ends, 1, 0), self.across(simd, ends, 1, 1)];
        let width = [reach.mul_add(2.0, self.width(0)), reach.mul_add(2.0, self.width(1))];
        let doubt =
            (a[1].abs() + b[1].abs()).mul_add(width[0], (a[0].abs() + b[0].abs()) * width[1]);
        self.faces::<S, D>(simd, faces_around(simd, ends, reach), bound)
            .among(Self::side(a, b).abs().simd_le(doubt + f32::MIN_POSITIVE))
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
            |corner| [self.across(simd, corners, corner, 0), self.across(simd, corners, corner, 1)],
        );
        // How much the beam's width could change any edge's side, with no edge longer than this.
        let [across, up] =
            [a[0].abs() + b[0].abs() + c[0].abs(), a[1].abs() + b[1].abs() + c[1].abs()];
        let doubt = up.mul_add(
            self.width(0) + 2.0 * slack,
            across.mul_add(self.width(1) + 2.0 * slack, f32::MIN_POSITIVE),
        );
        let [ab, bc, ca] = [Self::side(a, b), Self::side(b, c), Self::side(c, a)];
        // Clearly left of one edge and right of another is outside, however the triangle winds.
        let inside = ab.max(bc).max(ca).min(-ab.min(bc).min(ca)).simd_le(doubt);
        // Along the lead axis alone, which is nearly free, and drops most of those behind the ray.
        let lead = self.axis(2);
        let [a, b, c] = three(
            #[inline(always)]
            |corner| load(simd, &corners.0[lead][corner]) * self.per_step[lead],
        );
        let slack = slack * self.per_step[lead].abs();
        let enter = (a.min(b).min(c) - (self.entry[lead] + slack)).max(0.0);
        let leave = (a.max(b).max(c) - (self.exit[lead] - slack)).min(bound);
        Survivors::new(enter, inside & enter.simd_le(leave))
    }
}

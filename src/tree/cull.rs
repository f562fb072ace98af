//! Tests that discard eight boxes, segments or triangles at a time.
//!
//! A cull may keep too much, but never drops something within the limit. Which lanes survive can
//! differ between SIMD levels; what the exact tests then make of them cannot.

mod around;
mod beam;
mod hull;
mod sweep;
mod unhidden;
mod vectors;

pub(crate) use around::Around;
pub(crate) use beam::Beam;
pub(crate) use hull::Hull;
pub(crate) use sweep::Sweep;
pub(crate) use unhidden::Unhidden;

use super::{Boxes, Corners, LANES, Row};
use fearless_simd::{f32x8, i32x8, mask32x8, prelude::*, u32x8};

/// Eight boxes in registers: for each axis, the low faces and the high ones.
pub(crate) type Faces<S> = [[f32x8<S>; 2]; 3];

/// The shape of a query, as far as discarding goes. `D` is the number of axes in use.
pub(crate) trait Cull {
    /// A limit on distance, in the units of this cull's keys.
    fn bound(&self, limit: f32) -> f32;

    fn faces<S: Simd, const D: usize>(&self, simd: S, faces: Faces<S>, bound: f32) -> Survivors<S>;

    #[inline(always)]
    fn boxes<S: Simd, const D: usize>(&self, simd: S, boxes: &Boxes, bound: f32) -> Survivors<S> {
        self.faces::<S, D>(simd, load_boxes(simd, boxes), bound)
    }

    /// `reach` is how far each segment counts beyond its axis, slack included.
    #[inline(always)]
    fn segments<S: Simd, const D: usize>(
        &self,
        simd: S,
        ends: &Corners<2>,
        reach: f32x8<S>,
        bound: f32,
    ) -> Survivors<S> {
        self.faces::<S, D>(simd, faces_around(simd, ends, reach), bound)
    }

    #[inline(always)]
    fn triangles<S: Simd>(
        &self,
        simd: S,
        corners: &Corners<3>,
        slack: f32,
        bound: f32,
    ) -> Survivors<S> {
        let faces = faces_around(simd, corners, f32x8::splat(simd, slack));
        self.faces::<S, 3>(simd, faces, bound)
    }
}

/// The lanes that a cull has kept.
#[derive(Clone, Copy)]
pub(crate) struct Survivors<S: Simd> {
    /// No more than each lane's distance, in the cull's units.
    pub(super) keys: f32x8<S>,
    pub(super) kept: mask32x8<S>,
}

impl<S: Simd> Survivors<S> {
    #[inline(always)]
    fn new(keys: f32x8<S>, kept: mask32x8<S>) -> Self {
        Self { keys, kept }
    }

    #[inline(always)]
    pub(super) fn none(simd: S) -> Self {
        Self::new(f32x8::splat(simd, 0.0), mask32x8::splat(simd, false))
    }

    #[inline(always)]
    pub fn among(self, lanes: mask32x8<S>) -> Self {
        Self { kept: self.kept & lanes, ..self }
    }

    #[inline(always)]
    pub(super) fn bits(self) -> u32 {
        self.kept.to_bitmask() as u32
    }

    /// Each lane's [`Turn`].
    #[inline(always)]
    pub(super) fn turns(self, simd: S) -> i32x8<S> {
        let lanes = i32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]);
        (self.keys.to_bits().cast_signed() | (!self.kept).to_vector()) & Turn::NEVER.0 | lanes
    }

    /// Calls `visit` with each lane, nearest first, while it is within the limit that `visit`
    /// last returned.
    #[inline(always)]
    pub fn visit(
        self,
        simd: S,
        cull: &impl Cull,
        mut limit: f32,
        mut visit: impl FnMut(usize, f32) -> f32,
    ) -> f32 {
        let mut bits = self.bits();
        let turns = self.turns(simd);
        while bits != 0 {
            let mut lane = bits.trailing_zeros() as usize % LANES;
            if bits & (bits - 1) != 0 {
                let left = mask32x8::from_bitmask(simd, bits.into())
                    .select(turns, i32x8::splat(simd, Turn::NEVER.0));
                lane = Turn(left.reduce_min()).lane();
            }
            limit = visit(lane, limit);
            if limit < 0.0 {
                break;
            }
            bits &= !(1 << lane);
            if bits != 0 {
                bits &= self.keys.simd_le(cull.bound(limit)).to_bitmask() as u32;
            }
        }
        limit
    }
}

/// A key with its lane in the last three bits, so that the least of eight names the nearest lane.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) struct Turn(pub i32);

impl Turn {
    /// Beyond every bound, with any lane. It is also the mask of a turn's key.
    pub const NEVER: Self = Self(0x7fff_fff8);

    /// The last turn whose key is within a bound.
    #[inline(always)]
    pub fn last_within(bound: f32) -> Self {
        Self(bound.to_bits() as i32 & Self::NEVER.0 | 7)
    }

    #[inline(always)]
    pub fn lane(self) -> usize {
        self.0 as usize % LANES
    }
}

/// The lanes that are on one of the `wanted` layers.
#[inline(always)]
pub(crate) fn on_layers<S: Simd>(simd: S, layers: &[u32; LANES], wanted: u32) -> mask32x8<S> {
    !(u32x8::load_array_ref(simd, layers) & wanted).simd_eq(0)
}

#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, row: &Row) -> f32x8<S> {
    f32x8::load_array_ref(simd, row)
}

/// `core::array::from_fn` for three, written out: the library's is not always inlined, and SIMD
/// code left outside its caller loses the caller's instruction set.
#[inline(always)]
pub(super) fn three<T>(item: impl Fn(usize) -> T) -> [T; 3] {
    [item(0), item(1), item(2)]
}

#[inline(always)]
pub(super) fn load_boxes<S: Simd>(simd: S, boxes: &Boxes) -> Faces<S> {
    three(
        #[inline(always)]
        |axis| [load(simd, &boxes.0[axis][0]), load(simd, &boxes.0[axis][1])],
    )
}

#[inline(always)]
pub(super) fn faces_around<S: Simd, const CORNERS: usize>(
    simd: S,
    corners: &Corners<CORNERS>,
    reach: f32x8<S>,
) -> Faces<S> {
    three(
        #[inline(always)]
        |axis| {
            let first = load(simd, &corners.0[axis][0]);
            let (mut low, mut high) = (first, first);
            for row in &corners.0[axis][1..] {
                (low, high) = (low.min(load(simd, row)), high.max(load(simd, row)));
            }
            [low - reach, high + reach]
        },
    )
}

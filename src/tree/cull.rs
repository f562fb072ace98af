//! Tests that discard eight boxes, segments or triangles at a time.
//!
//! A cull may keep too much, but never drops something within the limit. Which lanes survive can
//! differ between SIMD levels; what the exact tests then make of them cannot.

mod around;
mod beam;
mod hull;
mod point;
mod sweep;
mod unhidden;
mod vectors;

pub(crate) use around::Around;
pub(crate) use beam::Beam;
pub(crate) use hull::Hull;
pub(crate) use point::Point;
pub(crate) use sweep::Sweep;
pub(crate) use unhidden::Unhidden;

use super::{
    Boxes, Corners, LANES, Turns,
    wide::{Mask, load, load_bits},
};
use fearless_simd::{f32x8, prelude::*};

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
    pub(super) kept: Mask<S>,
    /// No less than each lane's distance, in the world's units. Most culls say infinity.
    pub(super) ceilings: f32x8<S>,
}

impl<S: Simd> Survivors<S> {
    #[inline(always)]
    fn new(keys: f32x8<S>, kept: Mask<S>) -> Self {
        Self { keys, kept, ceilings: f32x8::splat(keys.simd, f32::INFINITY) }
    }

    #[inline(always)]
    pub fn among(self, lanes: Mask<S>) -> Self {
        Self { kept: self.kept & lanes, ..self }
    }

    /// For ceilings that were taken as if each lane's radius were doubt: it is in fact surely there.
    #[inline(always)]
    pub fn solid_to(self, radii: &[f32; LANES]) -> Self {
        let radii = load(self.keys.simd, radii);
        Self { ceilings: radii.mul_add(-2.0, self.ceilings).max(0.0), ..self }
    }

    #[inline(always)]
    pub fn any(self) -> bool {
        self.kept.bits() != 0
    }

    #[inline(always)]
    pub fn turns(self) -> Turns<S> {
        Turns::new(self.keys, self.kept)
    }
}

/// The lanes that are on one of the `wanted` layers.
#[inline(always)]
pub(crate) fn on_layers<S: Simd>(simd: S, layers: &[u32; LANES], wanted: u32) -> Mask<S> {
    !Mask::equal(load_bits(simd, layers) & wanted, 0)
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

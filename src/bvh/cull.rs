//! Culls: tests that discard eight boxes, segments or triangles at a time.
//!
//! A cull may keep too much, but never drops something within the limit. The lanes that it keeps
//! can differ between SIMD levels. The results of the exact tests cannot.

mod body;
mod half_spaces;
mod occlusion;
mod overlap;
mod point;
mod ray;
mod slab;
mod sweep;
mod vectors;

pub(crate) use body::BodyCull;
pub(crate) use half_spaces::HalfSpaceCull;
pub(crate) use occlusion::OcclusionCull;
pub(crate) use overlap::OverlapCull;
pub(crate) use point::PointCull;
pub(crate) use ray::RayCull;
pub(crate) use slab::SlabCull;
pub(crate) use sweep::SweepCull;

use super::simd::{Mask, load, load_bits};
use super::{Aabb, Boxes, Corners, LANES, LaneOrder};
use fearless_simd::{f32x8, prelude::*};

/// Eight boxes in registers: for each axis, the low faces and the high ones.
pub(crate) type Faces<S> = [[f32x8<S>; 2]; 3];

/// Eight segments, and how far each extends beyond its axis, slack included.
#[derive(Clone, Copy)]
pub(crate) struct Segments<'a, S: Simd>(pub &'a Corners<2>, pub f32x8<S>);

/// Eight triangles, and the slack that they need.
#[derive(Clone, Copy)]
pub(crate) struct Triangles<'a, S: Simd>(pub S, pub &'a Corners<3>, pub f32);

/// The volume of a query, in the form that a traversal needs. `D` is the number of axes in use.
pub(crate) trait Cull {
    /// Whether the limit shrinks as things are found, so that it pays to visit the nearest first.
    const IS_ORDERED: bool = true;

    /// A limit on distance, in the units of this cull's keys.
    fn bound(&self, limit: f32) -> f32;

    /// A box around all that is within the limit.
    #[inline(always)]
    fn region(&self, _limit: f32) -> Aabb {
        Aabb::ALL
    }

    fn faces<S: Simd, const D: usize>(&self, simd: S, faces: Faces<S>, bound: f32) -> Kept<S>;

    #[inline(always)]
    fn boxes<S: Simd, const D: usize>(&self, simd: S, boxes: &Boxes, bound: f32) -> Kept<S> {
        self.faces::<S, D>(simd, load_boxes(simd, boxes), bound)
    }

    #[inline(always)]
    fn segments<S: Simd, const D: usize>(&self, lanes: Segments<S>, bound: f32) -> Kept<S> {
        let (simd, Segments(ends, reach)) = (lanes.1.simd, lanes);
        self.faces::<S, D>(simd, faces_around(simd, ends, reach), bound)
    }

    #[inline(always)]
    fn triangles<S: Simd>(&self, lanes: Triangles<S>, bound: f32) -> Kept<S> {
        let Triangles(simd, corners, slack) = lanes;
        let faces = faces_around(simd, corners, f32x8::splat(simd, slack));
        self.faces::<S, 3>(simd, faces, bound)
    }
}

/// The lanes that a cull has kept.
#[derive(Clone, Copy)]
pub(crate) struct Kept<S: Simd> {
    /// A lower bound on each lane's distance, in the cull's units.
    pub(super) keys: f32x8<S>,
    pub(super) kept: Mask<S>,
    /// An upper bound on each lane's distance, in world units. Most culls give infinity.
    pub(super) upper_bounds: f32x8<S>,
}

impl<S: Simd> Kept<S> {
    #[inline(always)]
    fn new(keys: f32x8<S>, kept: Mask<S>) -> Self {
        Self { keys, kept, upper_bounds: f32x8::splat(keys.simd, f32::INFINITY) }
    }

    #[inline(always)]
    pub fn among(self, lanes: Mask<S>) -> Self {
        Self { kept: self.kept & lanes, ..self }
    }

    /// Tightens the upper bounds of capsules. A cull adds the whole reach as error, but the radius
    /// is exact and brings the surface nearer.
    #[inline(always)]
    pub fn for_solids(self, radii: &[f32; LANES]) -> Self {
        let radii = load(self.keys.simd, radii);
        Self { upper_bounds: radii.mul_add(-2.0, self.upper_bounds).max(0.0), ..self }
    }

    #[inline(always)]
    pub fn any(self) -> bool {
        self.kept.bits() != 0
    }

    #[inline(always)]
    pub fn order(self) -> LaneOrder<S> {
        LaneOrder::new(self.keys, self.kept)
    }
}

/// The lanes that are on one of the `wanted` layers.
#[inline(always)]
pub(crate) fn on_layers<S: Simd>(simd: S, layers: &[u32; LANES], wanted: u32) -> Mask<S> {
    !Mask::equal(load_bits(simd, layers) & wanted, 0)
}

/// `core::array::from_fn` for three items, with no closure. A closure is not always inlined, and
/// SIMD code that is not inlined loses its caller's instruction set.
macro_rules! three {
    (|$index:ident| $item:expr) => {
        three!($index, $item, 0 1 2)
    };
    ($index:ident, $item:expr, $($value:literal)*) => {
        [$({ let $index: usize = $value; $item }),*]
    };
}
pub(super) use three;

#[inline(always)]
pub(super) fn load_boxes<S: Simd>(simd: S, boxes: &Boxes) -> Faces<S> {
    three!(|axis| [load(simd, &boxes.0[axis][0]), load(simd, &boxes.0[axis][1])])
}

#[inline(always)]
pub(super) fn faces_around<S: Simd, const CORNERS: usize>(
    simd: S,
    corners: &Corners<CORNERS>,
    reach: f32x8<S>,
) -> Faces<S> {
    three!(|axis| {
        let first = load(simd, &corners.0[axis][0]);
        let (mut low, mut high) = (first, first);
        for row in &corners.0[axis][1..] {
            (low, high) = (low.min(load(simd, row)), high.max(load(simd, row)));
        }
        [low - reach, high + reach]
    })
}

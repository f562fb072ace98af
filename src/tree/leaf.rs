//! Leaves: up to eight primitives, laid out coordinate by coordinate.

use super::{
    Bounds, Boxes, Cull, LANES, Row, Survivors,
    wide::{Mask, load, load_bits},
};
use bevy::math::{Vec3, Vec4};
use fearless_simd::{f32x8, prelude::*};

pub(crate) trait Leaf {
    /// Whether the nodes above these leaves keep layer bits.
    const LAYERED: bool;
}

/// A leaf of segments, as the search for pairs sees it.
pub(crate) trait SegmentLanes: Leaf {
    fn ends(&self) -> &Corners<2>;
    /// How far each segment reaches from its axis, slack included.
    fn reach(&self) -> Row;
    /// The lanes in use that are on one of the layers.
    fn lanes_on<S: Simd>(&self, simd: S, layers: u32) -> Mask<S>;

    #[inline(always)]
    fn cull_on<S: Simd, const D: usize>(
        &self,
        simd: S,
        cull: &impl Cull,
        layers: u32,
        bound: f32,
    ) -> Survivors<S> {
        let reach = load(simd, &self.reach());
        cull.segments::<S, D>(simd, self.ends(), reach, bound).among(self.lanes_on(simd, layers))
    }
}

/// The corners of eight segments or triangles, by axis and then by corner.
#[derive(Clone, Debug)]
pub(crate) struct Corners<const CORNERS: usize>(pub [[Row; CORNERS]; 3]);

impl<const CORNERS: usize> Corners<CORNERS> {
    pub const ZERO: Self = Self([[[0.0; LANES]; CORNERS]; 3]);

    #[inline(always)]
    pub fn get(&self, lane: usize) -> [Vec3; CORNERS] {
        self.get_in::<3>(lane)
    }

    /// The same, without loading z where only two axes are in use.
    #[inline(always)]
    pub fn get_in<const D: usize>(&self, lane: usize) -> [Vec3; CORNERS] {
        let ([x, y, z], mut corners) = (&self.0, [Vec3::ZERO; CORNERS]);
        for i in 0..CORNERS {
            corners[i] = Vec3::new(x[i][lane], y[i][lane], if D == 2 { 0.0 } else { z[i][lane] });
        }
        corners
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, corners: [Vec3; CORNERS]) {
        for (axis, rows) in self.0.iter_mut().enumerate() {
            for (row, corner) in rows.iter_mut().zip(corners) {
                row[lane] = corner[axis];
            }
        }
    }
}

impl Corners<2> {
    /// The box around all eight segments, each grown by its reach.
    #[inline(always)]
    pub fn bounds(&self, reach: &Row) -> Bounds {
        let mut faces = Boxes::EMPTY;
        for ([low, high], [starts, ends]) in faces.0.iter_mut().zip(&self.0) {
            for lane in 0..LANES {
                let (start, end) = (starts[lane], ends[lane]);
                low[lane] = if start < end { start } else { end } - reach[lane];
                high[lane] = if start > end { start } else { end } + reach[lane];
            }
        }
        faces.union()
    }

    /// How far outside `cell` the furthest middle is on any one axis, among the lanes whose reach
    /// is not minus infinity.
    #[inline(always)]
    pub fn overshoot(&self, reach: &Row, cell: Bounds) -> f32 {
        let mut worst = Vec4::NEG_INFINITY;
        for half in [0, LANES / 2] {
            let four = |row: &Row| Vec4::from_slice(&row[half..]);
            let mut outside = Vec4::ZERO;
            for (axis, [starts, ends]) in self.0.iter().enumerate() {
                let middles = (four(starts) + four(ends)) * 0.5;
                outside = outside.max(cell.min[axis] - middles).max(middles - cell.max[axis]);
            }
            worst = worst.max(outside + four(reach).min(Vec4::ZERO));
        }
        worst.max_element()
    }
}

/// The parts of a polyline or a mesh, with their numbers.
#[derive(Clone, Debug)]
#[repr(C, align(32))]
pub(crate) struct Simplices<const CORNERS: usize> {
    pub parts: [u32; LANES],
    pub corners: Corners<CORNERS>,
}

impl<const CORNERS: usize> Simplices<CORNERS> {
    const UNUSED: u32 = u32::MAX;

    #[inline]
    pub(super) fn new(parts: impl Iterator<Item = (u32, [Vec3; CORNERS])>) -> Self {
        let mut leaf = Self { parts: [Self::UNUSED; LANES], corners: Corners::ZERO };
        for (lane, (part, corners)) in parts.take(LANES).enumerate() {
            leaf.parts[lane] = part;
            leaf.corners.set(lane, corners);
        }
        leaf
    }

    #[inline(always)]
    pub fn occupied<S: Simd>(&self, simd: S) -> Mask<S> {
        !Mask::equal(load_bits(simd, &self.parts), Self::UNUSED)
    }

    pub fn iter(&self) -> impl Iterator<Item = [Vec3; CORNERS]> {
        let used = (0..LANES).take_while(|&lane| self.parts[lane] != Self::UNUSED);
        used.map(|lane| self.corners.get(lane))
    }
}

impl<const CORNERS: usize> Leaf for Simplices<CORNERS> {
    const LAYERED: bool = false;
}

impl SegmentLanes for Simplices<2> {
    #[inline(always)]
    fn ends(&self) -> &Corners<2> {
        &self.corners
    }

    #[inline(always)]
    fn reach(&self) -> Row {
        [0.0; LANES]
    }

    #[inline(always)]
    fn lanes_on<S: Simd>(&self, simd: S, _: u32) -> Mask<S> {
        self.occupied(simd)
    }
}

/// Picks the cull for a leaf's kind of part.
pub(crate) trait PartLanes {
    fn cull<S: Simd, const D: usize>(
        &self,
        simd: S,
        cull: &impl Cull,
        slack: f32,
        bound: f32,
    ) -> Survivors<S>;
}

impl PartLanes for Simplices<2> {
    #[inline(always)]
    fn cull<S: Simd, const D: usize>(
        &self,
        simd: S,
        cull: &impl Cull,
        slack: f32,
        bound: f32,
    ) -> Survivors<S> {
        cull.segments::<S, D>(simd, &self.corners, f32x8::splat(simd, slack), bound)
    }
}

impl PartLanes for Simplices<3> {
    #[inline(always)]
    fn cull<S: Simd, const D: usize>(
        &self,
        simd: S,
        cull: &impl Cull,
        slack: f32,
        bound: f32,
    ) -> Survivors<S> {
        cull.triangles(simd, &self.corners, slack, bound)
    }
}

//! Leaves: up to eight primitives, stored as a structure of arrays.

use super::cull::{Segments, Triangles};
use super::simd::{Mask, load, load_bits, prefetch};
use super::{Aabb, Boxes, Cull, Indexed, Kept, LANES, Row, on_layers};
use bevy::math::{Vec3, Vec4};
use fearless_simd::{f32x8, prelude::*};

pub(crate) trait Leaf {
    /// Whether the nodes above these leaves keep layer bits.
    const LAYERED: bool;
}

pub(crate) struct LeafTest<'a, S, C> {
    pub simd: S,
    pub cull: &'a C,
    pub layers: u32,
    /// The slack of the whole tree.
    pub slack: f32,
    pub bound: f32,
}

/// A leaf of primitives that can be culled together.
pub(crate) trait PartLeaf: Leaf {
    fn cull<S: Simd, const D: usize>(&self, test: LeafTest<S, impl Cull>) -> Kept<S>;

    /// Prefetches what the exact tests need and the cull does not read.
    #[inline(always)]
    fn prefetch_tags(&self) {}
}

/// A leaf of segments, as the search for pairs sees it.
pub(crate) trait SegmentLanes: Leaf {
    /// Whether pairs of these segments are searched only in 2D.
    const IS_PLANAR: bool;

    fn ends(&self) -> &Corners<2>;
    /// How far each segment reaches from its axis, slack included.
    fn reach(&self) -> Row;
    /// The lanes in use that are on one of the layers.
    fn lanes_on<S: Simd>(&self, simd: S, layers: u32) -> Mask<S>;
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
    fn occupied<S: Simd>(&self, simd: S) -> Mask<S> {
        !Mask::equal(load_bits(simd, &self.parts), Self::UNUSED)
    }

    /// Its corners are left for a refit to write.
    #[inline]
    pub(super) fn of_parts(parts: impl Iterator<Item = u32>) -> Self {
        let mut leaf = Self { parts: [Self::UNUSED; LANES], corners: Corners::ZERO };
        leaf.parts.iter_mut().zip(parts).for_each(|(own, part)| *own = part);
        leaf
    }

    /// The vertices of each lane. An unused lane repeats the first, which adds nothing to a box.
    #[inline(always)]
    pub fn vertices(&self, parts: &impl Indexed<CORNERS>) -> [[u32; CORNERS]; LANES] {
        let mut vertices = [[0; CORNERS]; LANES];
        for (own, &part) in vertices.iter_mut().zip(&self.parts) {
            let part = core::hint::select_unpredictable(part == Self::UNUSED, self.parts[0], part);
            *own = parts.vertices(part as usize);
        }
        vertices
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
    const IS_PLANAR: bool = true;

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

impl PartLeaf for Simplices<2> {
    #[inline(always)]
    fn cull<S: Simd, const D: usize>(&self, test: LeafTest<S, impl Cull>) -> Kept<S> {
        let LeafTest { simd, cull, slack, bound, .. } = test;
        let reach = f32x8::splat(simd, slack);
        cull.segments::<S, D>(Segments(&self.corners, reach), bound).among(self.occupied(simd))
    }
}

impl PartLeaf for Simplices<3> {
    #[inline(always)]
    fn cull<S: Simd, const D: usize>(&self, test: LeafTest<S, impl Cull>) -> Kept<S> {
        let LeafTest { simd, cull, slack, bound, .. } = test;
        cull.triangles(Triangles(simd, &self.corners, slack), bound).among(self.occupied(simd))
    }
}

/// Eight triangles, and what culls do not read.
#[repr(C, align(64))]
pub(crate) struct TaggedTriangles<T> {
    pub triangles: Simplices<3>,
    pub tags: [T; LANES],
}

impl<T> Leaf for TaggedTriangles<T> {
    const LAYERED: bool = false;
}

impl<T> PartLeaf for TaggedTriangles<T> {
    #[inline(always)]
    fn cull<S: Simd, const D: usize>(&self, test: LeafTest<S, impl Cull>) -> Kept<S> {
        self.triangles.cull::<S, D>(test)
    }

    #[inline(always)]
    fn prefetch_tags(&self) {
        prefetch(&self.tags);
    }
}

/// Eight capsules. A 2D cull reads three cache lines of it. An unused lane is on no layer, and has
/// a reach of minus infinity, which makes its box empty.
#[repr(C, align(64))]
pub(crate) struct Capsules<T> {
    pub layers: [u32; LANES],
    /// The radius, the margin and the slack.
    pub reach: Row,
    pub ends: Corners<2>,
    pub radii: Row,
    /// What culls do not read.
    pub data: T,
}

impl<T> Capsules<T> {
    pub const UNUSED: f32 = f32::NEG_INFINITY;

    pub fn empty(data: T) -> Self {
        Self {
            layers: [0; LANES],
            reach: [Self::UNUSED; LANES],
            ends: Corners::ZERO,
            radii: [0.0; LANES],
            data,
        }
    }

    /// The box around the lanes in use.
    #[inline(always)]
    pub fn bounds(&self) -> Aabb {
        let mut faces = Boxes::EMPTY;
        for ([low, high], [starts, ends]) in faces.0.iter_mut().zip(&self.ends.0) {
            for lane in 0..LANES {
                let (start, end) = (starts[lane], ends[lane]);
                low[lane] = if start < end { start } else { end } - self.reach[lane];
                high[lane] = if start > end { start } else { end } + self.reach[lane];
            }
        }
        faces.union()
    }

    /// How far outside `cell` the furthest centre is, on any one axis.
    #[inline(always)]
    pub fn overshoot(&self, cell: Aabb) -> f32 {
        let mut worst = Vec4::NEG_INFINITY;
        for half in [0, LANES / 2] {
            let four = |row: &Row| Vec4::from_slice(&row[half..]);
            let mut outside = Vec4::ZERO;
            for (axis, [starts, ends]) in self.ends.0.iter().enumerate() {
                let middles = (four(starts) + four(ends)) * 0.5;
                outside = outside.max(cell.min[axis] - middles).max(middles - cell.max[axis]);
            }
            worst = worst.max(outside + four(&self.reach).min(Vec4::ZERO));
        }
        worst.max_element()
    }
}

impl<T> Leaf for Capsules<T> {
    const LAYERED: bool = true;
}

impl<T> PartLeaf for Capsules<T> {
    #[inline(always)]
    fn cull<S: Simd, const D: usize>(&self, test: LeafTest<S, impl Cull>) -> Kept<S> {
        let LeafTest { simd, cull, layers, bound, .. } = test;
        let kept = cull.segments::<S, D>(Segments(&self.ends, load(simd, &self.reach)), bound);
        kept.among(self.lanes_on(simd, layers)).for_solids(&self.radii)
    }
}

impl<T> SegmentLanes for Capsules<T> {
    const IS_PLANAR: bool = false;

    #[inline(always)]
    fn ends(&self) -> &Corners<2> {
        &self.ends
    }

    #[inline(always)]
    fn reach(&self) -> Row {
        self.reach
    }

    #[inline(always)]
    fn lanes_on<S: Simd>(&self, simd: S, layers: u32) -> Mask<S> {
        on_layers(simd, &self.layers, layers)
    }
}

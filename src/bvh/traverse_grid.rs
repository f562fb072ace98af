//! Traversal of a grid as an implicit octree, nearest child first.
//!
//! A node at level L holds the cells whose Morton codes differ only in their lowest 3 L bits. Its
//! boxes are computed, and only which children are occupied is stored.

use super::lane_order::{LaneKey, LaneOrder};
use super::simd::Mask;
use super::{Aabb, Boxes, Cull, LANES, Row};
use bevy::math::{UVec3, Vec3, Vec3A};
use fearless_simd::Simd;

/// Enough for 2²⁰ cells on each of three axes.
const LEVELS: usize = 21;

pub(crate) trait Occupancy {
    fn size(&self) -> UVec3;

    /// A bit for each occupied child of the node with this lowest cell, which has this Morton code.
    /// `None` if that is not stored.
    fn children(&self, level: usize, corner: UVec3, code: usize) -> Option<u8>;

    /// The Morton code of one of its cells, as [`children`](Self::children) takes it.
    fn code(&self, cell: UVec3) -> usize;

    /// How many axes the Morton codes interleave.
    #[inline(always)]
    fn axes(&self) -> usize {
        if self.size().z > 1 { 3 } else { 2 }
    }
}

/// How the nodes of one level are split, in cells.
#[derive(Clone, Copy)]
struct Split {
    /// From a node's lowest cell to each child's, by axis.
    offsets: [Row; 3],
    child_size: [f32; 3],
}

/// For two axes and for three, by level.
static SPLITS: [[Split; LEVELS]; 2] = [splits(2), splits(3)];

const fn splits(axes: usize) -> [Split; LEVELS] {
    let mut levels = [Split { offsets: [[0.0; LANES]; 3], child_size: [1.0; 3] }; LEVELS];
    let (mut size, mut bit) = ([1.0; 3], 0);
    while bit < 3 * (LEVELS - 1) {
        let (split, axis, mut lane) = (&mut levels[bit / 3 + 1], bit % axes, 0);
        if bit % 3 == 0 {
            split.child_size = size;
        }
        while lane < LANES {
            split.offsets[axis][lane] += size[axis] * (lane >> (bit % 3) & 1) as f32;
            lane += 1;
        }
        size[axis] *= 2.0;
        bit += 1;
    }
    levels
}

/// Calls `visit` with each occupied cell that may be within `limit`, and the limit so far. It
/// returns the new limit, as does the traversal. The grid must have some cells.
#[inline(always)]
pub(crate) fn traverse_grid<S: Simd, const D: usize>(
    simd: S,
    (grid, cell_size): (&impl Occupancy, Vec3),
    cull: &impl Cull,
    mut limit: f32,
    mut visit: impl FnMut(UVec3, f32) -> f32,
) -> f32 {
    let (axes, size) = (grid.axes(), grid.size().as_vec3());
    let slack = Aabb { min: Vec3A::ZERO, max: (size * cell_size).into() }.slack();
    let (splits, region) = (&SPLITS[axes - 2], cull.region(limit).grown(slack));
    let (root, first) = smallest_node_around::<D>(grid, region, cell_size);
    let mut stack = [(Vec3::ZERO, 0, LaneOrder::none(simd)); LEVELS];
    let (mut level, mut corner, mut code) = (root, first.as_vec3(), grid.code(first));
    loop {
        let Split { offsets, child_size } = &splits[level];
        let mut boxes = Boxes::EMPTY;
        for (axis, [low, high]) in boxes.0.iter_mut().enumerate().take(D) {
            for lane in 0..LANES {
                let first = corner[axis] + offsets[axis][lane];
                low[lane] = first * cell_size[axis] - slack;
                high[lane] = (first + child_size[axis]) * cell_size[axis] + slack;
            }
        }
        if D == 2 {
            boxes.0[2] = [[0.0; LANES]; 2];
        }
        let occupied = grid.children(level, corner.as_uvec3(), code).unwrap_or_else(|| {
            let is_inside = |lane: &usize| (corner + offset(offsets, *lane)).cmplt(size).all();
            (0..LANES).filter(is_inside).map(|lane| 1 << lane).sum()
        });
        let kept = cull.boxes::<S, D>(simd, &boxes, cull.bound(limit));
        let mut order = kept.among(Mask::from_bits(simd, occupied.into())).order();
        loop {
            let next = order.first();
            if next > LaneKey::last_within(cull.bound(limit)) {
                if level == root {
                    return limit;
                }
                level += 1;
                (corner, code, order) = stack[level];
                continue;
            }
            order = order.without(next);
            let child = corner + offset(&splits[level].offsets, next.lane());
            if level > 1 {
                stack[level] = (corner, code, order);
                level -= 1;
                // Only the low bits of a code are used, so the high ones may be lost.
                (corner, code) = (child, code | next.lane().unbounded_shl(3 * level as u32));
                break;
            }
            limit = visit(child.as_uvec3(), limit);
            if limit < 0.0 {
                return limit;
            }
        }
    }
}

/// The level and the lowest cell of the smallest node that holds all the cells in a region.
#[inline(always)]
fn smallest_node_around<const D: usize>(
    grid: &impl Occupancy,
    region: Aabb,
    cell_size: Vec3,
) -> (usize, UVec3) {
    let (axes, mut first, mut bits) = (grid.axes() as u32, UVec3::ZERO, 1);
    for axis in 0..axes as usize {
        let (end, mut last) = (grid.size()[axis] - 1, grid.size()[axis] - 1);
        if axis < D {
            first[axis] = ((region.min[axis] / cell_size[axis]) as u32).min(end);
            last = (region.max[axis] / cell_size[axis]).min(end as f32) as u32;
        }
        // The highest bit in which they differ, as a place in a Morton code.
        if let Some(bit) = (first[axis] ^ last).checked_ilog2() {
            bits = bits.max(bit * axes + axis as u32 + 1);
        }
    }
    let level = bits.div_ceil(3);
    let bits_on = |axis: u32| if axes == 2 { (3 * level + 1 - axis) / 2 } else { level };
    let within = UVec3::new(bits_on(0), bits_on(1), bits_on(2));
    (level as usize, first >> within << within)
}

#[inline(always)]
fn offset([x, y, z]: &[Row; 3], lane: usize) -> Vec3 {
    Vec3::new(x[lane], y[lane], z[lane])
}

//! The edges by which convex shapes and tiles are drawn and picked.

use crate::index::Instance;
use crate::primitive::{Hull, Posed};
use crate::shapes::{Tile, TileGrid};
use bevy::math::DVec3;
use bevy::prelude::*;

/// Visits each edge once, with a direction from it into each of its two faces. Those directions
/// mean something only if the shape has a volume.
pub(crate) fn visit_edges(posed: &Posed, mut visit: impl FnMut([Vec3; 2], [DVec3; 2])) {
    if posed.polytope.is_some() {
        let mut wings = (0..posed.edge_count()).map(|index| posed.edge(index));
        return posed.visit_edges(|ends| {
            let [_, left, right] = wings.next().unwrap_or_default();
            visit(ends.map(|end| end.as_vec3()), [left, right]);
        });
    }
    // A box that is flat on an axis has half the corners, and no edges along that axis.
    let columns = [0, 1, 2].map(|axis| posed.matrix.col(axis));
    let flat: usize = (0..3).map(|axis| usize::from(columns[axis] == DVec3::ZERO) << axis).sum();
    if flat == 0b111 {
        return visit([posed.origin.as_vec3(); 2], [DVec3::ZERO; 2]);
    }
    let corner = |bits| (posed.matrix * corner_signs(bits).as_dvec3() + posed.origin).as_vec3();
    for bits in (0..8).filter(|bits| bits & flat == 0) {
        for axis in (0..3).filter(|axis| (bits | flat) >> axis & 1 == 0) {
            let inwards = |other: usize| columns[other] * f64::from(-corner_signs(bits)[other]);
            let wings = [1, 2].map(|step| inwards((axis + step) % 3));
            visit([bits, bits | 1 << axis].map(corner), wings);
        }
    }
}

/// A corner of the box from −1 to 1, with a bit for each axis.
pub(crate) fn corner_signs(bits: usize) -> Vec3 {
    Vec3::from([1, 2, 4].map(|bit| if bits & bit == 0 { -1.0 } else { 1.0 }))
}

/// An occupied cell of a grid.
pub(crate) struct TileOutline<'a> {
    pub instance: &'a Instance,
    pub grid: &'a TileGrid,
    pub part: u32,
    pub hull: Hull<'a>,
}

impl TileOutline<'_> {
    pub fn tile(&self) -> Tile {
        self.grid.get(self.grid.cell_of(self.part))
    }

    /// Leaves out the edges of a full cell that are buried, or lie within a flat face.
    pub fn visit_edges(&self, mut visit: impl FnMut([Vec3; 2])) {
        let posed = self.hull.posed();
        if self.tile() != Tile::FULL {
            return visit_edges(&posed, |ends, _| visit(ends));
        }
        let cell = self.grid.cell_of(self.part).as_ivec3();
        let is_full = |offset: IVec3| self.grid.get(cell + offset) == Tile::FULL;
        let mut edge = |middle: IVec3, along: IVec3| {
            let ends = [middle - along, middle + along];
            visit(ends.map(|end| (posed.matrix * end.as_dvec3() + posed.origin).as_vec3()));
        };
        let axes = posed.space.axes();
        for (axis, sign) in (0..axes).flat_map(|axis| [(axis, -1), (axis, 1)]) {
            let out = IVec3::AXES[axis] * sign;
            if is_full(out) {
                continue;
            } else if axes == 2 {
                edge(out, IVec3::AXES[1 - axis]);
                continue;
            }
            // Two exposed faces meet in each crease, and the one on the lower axis gives it.
            for other in axis + 1..3 {
                for side in [IVec3::AXES[other], -IVec3::AXES[other]] {
                    if !is_full(side) || is_full(side + out) {
                        edge(out + side, IVec3::AXES[3 - axis - other]);
                    }
                }
            }
        }
    }
}

//! The parts of a polyline or a mesh in its own space, shared by all its instances.

use super::Fault;
use crate::tree::{Bounds, CULL_SLACK, Simplices, Space, Tree};
use bevy::math::{DVec3, Vec3};
use std::{collections::HashMap, sync::OnceLock};

pub(super) const MAX_PARTS: usize = 1 << 28;

/// Whether a surface has an inside.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Closure {
    Open,
    Closed,
    /// Closed but for seams as wide as rounding, as Bevy's spheres and cylinders are.
    Seamed,
}

/// Segments if `CORNERS` is 2, and triangles if it is 3.
pub(crate) struct Surface<const CORNERS: usize> {
    pub(super) tree: Tree<Simplices<CORNERS>>,
    pub(super) bounds: Bounds,
    /// What culls must allow for the size of its coordinates.
    pub(super) slack: f32,
    closure: OnceLock<Closure>,
}

impl<const CORNERS: usize> Surface<CORNERS> {
    /// `None` if it has no parts.
    pub(super) fn build(
        space: Space,
        count: usize,
        part: impl Fn(usize) -> Option<[Vec3; CORNERS]>,
    ) -> Result<Option<Self>, Fault> {
        if count > MAX_PARTS {
            return Err(Fault::TooManyParts);
        }
        let tree = Tree::build(space, count, part);
        let bounds = tree.bounds();
        Ok((!bounds.is_empty()).then(|| Self {
            tree,
            bounds,
            slack: bounds.slack(),
            closure: OnceLock::new(),
        }))
    }

    /// Worked out when first asked, as most surfaces never are.
    pub(super) fn closure(&self) -> Closure {
        *self.closure.get_or_init(|| {
            let parts = self.tree.leaves().iter().flat_map(Simplices::iter);
            // Where parts join: at a segment's corners, or along a triangle's edges.
            let joints = parts.flat_map(|corners| {
                let corners = corners.map(position);
                (0..CORNERS).map(move |i| [corners[i], corners[(i + CORNERS - 2) % CORNERS]])
            });
            let rim = unpaired::<CORNERS>(joints.collect());
            if rim.is_empty() {
                return Closure::Closed;
            }
            let welded = weld(rim.as_flattened(), self.bounds.magnitude() * CULL_SLACK / 2.0);
            let rim = rim.iter().map(|joint| joint.map(|corner| welded[&corner]));
            if unpaired::<CORNERS>(rim.collect()).is_empty() {
                Closure::Seamed
            } else {
                Closure::Open
            }
        })
    }
}

type Position = [u32; 3];

fn position(point: Vec3) -> Position {
    // Adding zero makes -0 into 0.
    (point + 0.0).to_array().map(f32::to_bits)
}

/// The joints that an odd number of parts share. An edge of no length joins nothing.
fn unpaired<const CORNERS: usize>(mut joints: Vec<[Position; 2]>) -> Vec<[Position; 2]> {
    joints.retain(|[a, b]| CORNERS == 2 || a != b);
    joints.iter_mut().for_each(|joint| joint.sort_unstable());
    joints.sort_unstable();
    let runs = joints.chunk_by(|a, b| a == b);
    runs.filter(|run| run.len() % 2 == 1).map(|run| run[0]).collect()
}

/// Maps each position to one that stands for all within `tolerance` of it.
fn weld(positions: &[Position], tolerance: f32) -> HashMap<Position, Position> {
    /// No model's vertices line up across this direction.
    const OBLIQUE: DVec3 = DVec3::new(0.431, 0.577, 0.691);
    let point = |position: Position| Vec3::from(position.map(f32::from_bits)).as_dvec3();
    let depth = |position: Position| point(position).dot(OBLIQUE);
    let mut positions = positions.to_vec();
    positions.sort_unstable_by(|a, b| depth(*a).total_cmp(&depth(*b)).then(a.cmp(b)));
    let tolerance = f64::from(tolerance);
    let mut kept: Vec<Position> = Vec::new();
    let mut stand_in = |position: Position| {
        let mut level =
            kept.iter().rev().take_while(|&&other| depth(position) - depth(other) <= tolerance);
        level
            .find(|&&other| point(other).distance(point(position)) <= tolerance)
            .copied()
            .unwrap_or_else(|| {
                kept.push(position);
                position
            })
    };
    positions.into_iter().map(|position| (position, stand_in(position))).collect()
}

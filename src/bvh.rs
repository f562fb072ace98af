//! A bounding volume hierarchy with eight children to a node. All SIMD code is here. It decides no
//! answer: it only discards what is too far away to matter, and allows for its own rounding.

mod aabb;
mod build;
mod build_hilbert;
mod build_sah;
mod cull;
mod dispatch;
mod dynamic;
mod lane_order;
mod leaf;
mod node;
mod pairs;
mod pairs_brute_force;
mod ray_stream;
mod refit;
mod simd;
#[cfg(test)]
mod tests;
mod traverse;
mod traverse_grid;
mod traverse_nearest;
mod traverse_unordered;

pub(crate) use aabb::Aabb;
pub(crate) use build::Indexed;
pub(crate) use cull::{
    BodyCull, Cull, HalfSpaceCull, OcclusionCull, OverlapCull, PointCull, RayCull, SlabCull,
    SweepCull,
};
pub(crate) use dispatch::{SimdTarget, dispatch};
pub(crate) use dynamic::{DynamicBvh, Proxy, ProxyLeaf, UpdateSlice, Updates};
pub(crate) use fearless_simd::Simd;
pub(crate) use leaf::{Capsules, Leaf, PartLeaf, Simplices, TaggedTriangles};
pub(crate) use pairs_brute_force::{BRUTE_FORCE_LIMIT, brute_force_pairs};
pub(crate) use ray_stream::{RayStream, STREAM_SIZE, StreamVisitor};
pub(crate) use refit::Refitter;
pub(crate) use simd::{out_of_line, prefetch};
pub(crate) use traverse::STOP;
pub(crate) use traverse_grid::{Occupancy, traverse_grid};

use cull::{Kept, on_layers};
use lane_order::LaneOrder;
use leaf::Corners;
use node::{Boxes, Child, Node};

/// Children in a node, and primitives in a leaf.
pub(crate) const LANES: usize = 8;

/// One number for each lane.
pub(crate) type Row = [f32; LANES];

/// The positions of the set bits, lowest first.
#[inline(always)]
pub(crate) fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        (mask != 0).then(|| {
            let bit = mask.trailing_zeros() as usize;
            mask &= mask - 1;
            bit
        })
    })
}

/// The same for a mask of lanes. The results index a row with no bounds check.
#[inline(always)]
pub(crate) fn lanes(mask: u32) -> impl Iterator<Item = usize> {
    set_bits(mask.into()).map(|bit| bit % LANES)
}

/// Nodes of eight children over leaves of type `L`. The first node is the root.
#[derive(Clone, Debug)]
pub(crate) struct Bvh<L> {
    nodes: Vec<Node>,
    leaves: Vec<L>,
    /// The slack that culls need for the size of the coordinates, if leaves do not include it.
    slack: f32,
}

impl<L> Bvh<L> {
    fn new(nodes: Vec<Node>, leaves: Vec<L>) -> Self {
        Self { nodes, leaves, slack: 0.0 }
    }

    pub fn bounds(&self) -> Aabb {
        self.nodes[0].boxes.union()
    }

    pub fn leaves(&self) -> &[L] {
        &self.leaves
    }

    pub fn map_leaves<M>(self, change: impl FnMut(L) -> M) -> Bvh<M> {
        let Self { nodes, leaves, slack } = self;
        Bvh { nodes, leaves: leaves.into_iter().map(change).collect(), slack }
    }
}

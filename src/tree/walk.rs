//! The one traversal: depth first, nearest child first.
//!
//! Children are never sorted. Each node keeps the [`Turn`]s of those that are left, and the next
//! is the least of them, which takes no branch to find.

use super::{Cull, LANES, Leaf, Node, Survivors, Tree, cull::Turn, on_layers};
use fearless_simd::{i32x8, prelude::*};

/// The limit that ends a walk.
pub(crate) const STOP: f32 = -1.0;

/// Unfinished nodes that fit on the stack: more than a balanced tree of any size has levels.
const DEPTH: usize = 16;

impl<L: Leaf> Tree<L> {
    /// The children of a node that pass both the cull and the layers.
    #[inline(always)]
    pub(super) fn open<S: Simd, const D: usize>(
        simd: S,
        node: &Node,
        cull: &impl Cull,
        layers: u32,
        bound: f32,
    ) -> Survivors<S> {
        let survivors = cull.boxes::<S, D>(simd, &node.boxes, bound);
        if L::LAYERED { survivors.among(on_layers(simd, &node.layers, layers)) } else { survivors }
    }

    /// Calls `visit` with each leaf that may hold something within `limit`, and the limit so far.
    /// It returns the new limit, as does the walk.
    #[inline(always)]
    pub fn walk<S: Simd, const D: usize>(
        &self,
        simd: S,
        cull: &impl Cull,
        layers: u32,
        mut limit: f32,
        mut visit: impl FnMut(usize, f32) -> f32,
    ) -> f32 {
        let (mut parents, mut waiting, mut height) = ([None; DEPTH], [[0; LANES]; DEPTH], 0);
        let mut spilled = Vec::new();
        let mut bound = cull.bound(limit);
        let mut node = &self.nodes[0];
        loop {
            let mut turns = Self::open::<S, D>(simd, node, cull, layers, bound).turns(simd);
            let below = loop {
                let next = Turn(turns.reduce_min());
                if next > Turn::last_within(bound) {
                    if height == 0 {
                        if spilled.is_empty() {
                            return limit;
                        }
                        (parents, waiting, height) = unspill(&mut spilled);
                    }
                    height = (height - 1) % DEPTH;
                    (node, turns) = (
                        parents[height].unwrap_or(node),
                        i32x8::load_array_ref(simd, &waiting[height]),
                    );
                    continue;
                }
                turns |= turns.simd_eq(next.0).to_vector() & Turn::NEVER.0;
                let child = node.child(next.lane());
                if !child.is_leaf() {
                    break child;
                }
                limit = visit(child.index(), limit);
                if limit < 0.0 {
                    return limit;
                }
                bound = cull.bound(limit);
            };
            if height >= DEPTH {
                spill(&mut spilled, (parents, waiting, core::mem::take(&mut height)));
            }
            (parents[height], waiting[height]) = (Some(node), turns.to_array());
            height += usize::from(turns.simd_le(Turn::last_within(bound).0).any_true());
            node = &self.nodes[below.index()];
        }
    }
}

#[cold]
fn spill<T>(spilled: &mut Vec<T>, stack: T) {
    spilled.push(stack);
}

#[cold]
fn unspill<T>(spilled: &mut Vec<T>) -> T {
    spilled.pop().expect("something was spilled")
}

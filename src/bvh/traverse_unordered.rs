//! Traversal in no order, for a limit that does not shrink.
//!
//! The children that pass are packed onto a list of nodes and a list of leaves, with no branch.

use super::simd::{Mask, load_bits};
use super::traverse::{Spilled, spill, unspill};
use super::{Bvh, Child, Cull, LANES, Leaf};
use fearless_simd::Simd;

/// The nodes that can wait without being spilled.
const WAITING: usize = 48;
/// Until this many have waited, the oldest node is next, so that the processor can work on several
/// at once. Then the newest is next, which needs little room.
const BREADTH_FIRST: usize = 16;

impl<L: Leaf> Bvh<L> {
    #[inline(always)]
    pub(super) fn traverse_unordered<'a, S: Simd, const D: usize>(
        &'a self,
        simd: S,
        cull: &impl Cull,
        layers: u32,
        mut limit: f32,
        mut visit: impl FnMut(&'a L, f32) -> f32,
    ) -> f32 {
        let (mut nodes, mut waiting) = ([Child::ROOT.0; WAITING + LANES], 0..1);
        let (mut leaves, mut spilled) = ([0; 2 * LANES], Spilled::new());
        loop {
            let (bound, mut count) = (cull.bound(limit), 0);
            while count < LANES
                && let Some(next) =
                    if waiting.end <= BREADTH_FIRST { waiting.next() } else { waiting.next_back() }
            {
                let node = &self.nodes[nodes[next] as usize];
                if waiting.end > WAITING {
                    spill(&mut spilled, (nodes, core::mem::take(&mut waiting)));
                }
                let kept = Self::open::<S, D>(simd, node, cull, layers, bound).kept;
                let children = load_bits(simd, &node.children);
                let is_node = Mask::equal(children & Child::LEAF, 0);
                waiting.end += (kept & is_node).pack(children, &mut nodes[waiting.end..]);
                count += (kept & !is_node).pack(children, &mut leaves[count..]);
            }
            for &leaf in &leaves[..count] {
                limit = visit(&self.leaves[Child(leaf).index()], limit);
                if limit < 0.0 {
                    return limit;
                }
            }
            if waiting.is_empty() {
                if spilled.is_empty() {
                    return limit;
                }
                (nodes, waiting) = unspill(&mut spilled);
            }
        }
    }
}

//! The one traversal: depth first, nearest child first.

use super::{Child, Cull, LANES, Leaf, Node, Survivors, Tree, lanes};
use fearless_simd::prelude::*;

/// The limit that ends a walk.
pub(crate) const STOP: f32 = -1.0;

/// Deep enough for every node of a balanced tree of a billion things to leave seven children.
const STACK: usize = 72;

/// A child waiting its turn, with its key in the high half so that integers sort by distance.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Waiting(u64);

impl Waiting {
    #[inline(always)]
    fn new(key: f32, child: Child) -> Self {
        Self(u64::from(key.to_bits()) << 32 | u64::from(child.0))
    }

    #[inline(always)]
    fn key(self) -> f32 {
        f32::from_bits((self.0 >> 32) as u32)
    }

    #[inline(always)]
    fn child(self) -> Child {
        Child(self.0 as u32)
    }
}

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
        if L::LAYERED { survivors.on_layers(simd, &node.layers, layers) } else { survivors }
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
        let mut stack = [Waiting(0); STACK];
        let mut len = 0;
        let mut spilled = Vec::new();
        let mut bound = cull.bound(limit);
        let mut next = Child::ROOT;
        loop {
            if next.is_leaf() {
                limit = visit(next.index(), limit);
                if limit < 0.0 {
                    return limit;
                }
                bound = cull.bound(limit);
            } else {
                let node = &self.nodes[next.index()];
                let survivors = Self::open::<S, D>(simd, node, cull, layers, bound);
                let mut hits = lanes(survivors.mask);
                if let Some(first) = hits.next() {
                    let Some(second) = hits.next() else {
                        next = node.child(first);
                        continue;
                    };
                    if len > STACK - LANES {
                        spill(&mut spilled, &stack[..len]);
                        len = 0;
                    }
                    let keys = survivors.keys.to_array();
                    let waiting = |lane: usize| Waiting::new(keys[lane], node.child(lane));
                    let (first, second) = (waiting(first), waiting(second));
                    let mut nearest = first.min(second);
                    let base = len;
                    stack[len] = first.max(second);
                    len += 1;
                    for lane in hits {
                        // One pass of insertion sort, by swaps that need no branch.
                        let mut carried = waiting(lane);
                        for slot in &mut stack[base..len] {
                            (*slot, carried) = (carried.max(*slot), carried.min(*slot));
                        }
                        (stack[len], nearest) = (carried.max(nearest), carried.min(nearest));
                        len += 1;
                    }
                    next = nearest.child();
                    continue;
                }
            }
            next = loop {
                let waiting = if len > 0 {
                    len -= 1;
                    stack[len]
                } else if let Some(waiting) = spilled.pop() {
                    waiting
                } else {
                    return limit;
                };
                if waiting.key() <= bound {
                    break waiting.child();
                }
            };
        }
    }
}

#[cold]
fn spill(spilled: &mut Vec<Waiting>, stack: &[Waiting]) {
    spilled.extend_from_slice(stack);
}

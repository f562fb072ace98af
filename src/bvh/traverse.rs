//! Depth-first traversal, nearest child first.
//!
//! Children are not sorted. Each node on the stack keeps a [`LaneKey`] for each child that is left,
//! and the next child has the least key. Finding it takes no branch.

use super::lane_order::{LaneKey, LaneOrder};
use super::leaf::LeafTest;
use super::simd::{CACHE_LINE, out_of_line, prefetch_lines};
use super::{Bvh, Child, Cull, Kept, Leaf, Node, PartLeaf, SimdTarget, dispatch, lanes, on_layers};
use crate::space::Space;
use core::hint::select_unpredictable;
use fearless_simd::Simd;
use smallvec::SmallVec;

/// The limit that ends a traversal.
pub(crate) const STOP: f32 = -1.0;

/// The height of the stack. Every traversal pays to clear it, and few need more.
const DEPTH: usize = 8;

/// Leaves of up to this total size stay in the cache, so prefetching them only costs time.
const CACHED_BYTES: usize = 1 << 21;

impl<L: Leaf> Bvh<L> {
    /// The children of a node that pass both the cull and the layers.
    #[inline(always)]
    pub(super) fn open<S: Simd, const D: usize>(
        simd: S,
        node: &Node,
        cull: &impl Cull,
        layers: u32,
        bound: f32,
    ) -> Kept<S> {
        let kept = cull.boxes::<S, D>(simd, &node.boxes, bound);
        if L::LAYERED { kept.among(on_layers(simd, &node.layers, layers)) } else { kept }
    }

    #[inline(always)]
    pub(super) fn is_large(&self) -> bool {
        size_of_val(&self.leaves[..]) > CACHED_BYTES
    }

    /// Prefetches as much of a child as a cull reads.
    #[inline(always)]
    pub(super) fn prefetch(&self, child: Child) {
        let start = select_unpredictable(
            child.is_leaf(),
            self.leaves.as_ptr().wrapping_add(child.index()).cast::<u8>(),
            self.nodes.as_ptr().wrapping_add(child.index()).cast(),
        );
        prefetch_lines(start, size_of::<L>().clamp(size_of::<Node>(), 5 * CACHE_LINE) / CACHE_LINE);
    }

    /// Calls `visit` with each leaf that may hold something within `limit`, and the limit so far.
    /// It returns the new limit, as does the traversal.
    #[inline(always)]
    pub fn traverse<'a, S: Simd, const D: usize>(
        &'a self,
        simd: S,
        cull: &impl Cull,
        layers: u32,
        limit: f32,
        visit: impl FnMut(&'a L, f32) -> f32,
    ) -> f32 {
        self.traverse_for::<S, D, _>(simd, cull, layers, limit, visit)
    }

    #[inline(always)]
    fn traverse_for<'a, S: Simd, const D: usize, C: Cull>(
        &'a self,
        simd: S,
        cull: &C,
        layers: u32,
        mut limit: f32,
        mut visit: impl FnMut(&'a L, f32) -> f32,
    ) -> f32 {
        if const { !C::IS_ORDERED } {
            return self.traverse_unordered::<S, D>(simd, cull, layers, limit, visit);
        }
        let nodes = &self.nodes[..];
        let mut node = &nodes[0];
        let (mut parents, mut waiting) = ([node; DEPTH], [LaneOrder::none(simd); DEPTH]);
        let (mut firsts, mut height) = ([LaneKey::NONE; DEPTH], 0);
        let mut spilled = SmallVec::new();
        let mut bound = cull.bound(limit);
        loop {
            let mut order = Self::open::<S, D>(simd, node, cull, layers, bound).order();
            let mut next = order.first();
            let below = loop {
                if next > LaneKey::last_within(bound) {
                    if height == 0 {
                        if spilled.is_empty() {
                            return limit;
                        }
                        ((parents, waiting, firsts), height) = (unspill(&mut spilled), DEPTH);
                    }
                    height = (height - 1) % DEPTH;
                    (node, order, next) = (parents[height], waiting[height], firsts[height]);
                    continue;
                }
                // The next key is found now, so that it is ready after a mispredicted branch.
                let (taken, child) = (next, node.child(next.lane()));
                order = order.without(taken);
                next = order.first();
                if self.is_large() {
                    // The next two are fetched while this one is searched.
                    for key in [next, order.without(next).first()] {
                        let is_due = key <= LaneKey::last_within(bound);
                        self.prefetch(node.child(select_unpredictable(is_due, key, taken).lane()));
                    }
                }
                if !child.is_leaf() {
                    break child;
                }
                limit = visit(&self.leaves[child.index()], limit);
                if limit < 0.0 {
                    return limit;
                }
                bound = cull.bound(limit);
            };
            if height >= DEPTH {
                spill(&mut spilled, (parents, waiting, firsts));
                height = 0;
            }
            (parents[height], waiting[height], firsts[height]) = (node, order, next);
            height += usize::from(next <= LaneKey::last_within(bound));
            node = &nodes[below.index()];
        }
    }

    /// [`traverse`](Self::traverse) in 3D, for callers that are not SIMD code themselves.
    pub fn visit_leaves(&self, cull: &impl Cull, limit: f32, visit: &mut dyn FnMut(&L) -> f32) {
        dispatch!(SimdTarget::new(Space::Spatial), |simd| {
            self.traverse::<_, 3>(simd, cull, u32::MAX, limit, |leaf, _| visit(leaf))
        });
    }
}

impl<L: PartLeaf> Bvh<L> {
    /// The same for each lane of a leaf that may be within the limit, roughly nearest first.
    #[inline(always)]
    pub fn traverse_lanes<S: Simd, const D: usize, C: Cull>(
        &self,
        simd: S,
        cull: &C,
        layers: u32,
        limit: f32,
        mut visit: impl FnMut(&L, usize, f32) -> f32,
    ) -> f32 {
        self.traverse::<S, D>(
            simd,
            cull,
            layers,
            limit,
            #[inline(always)]
            |leaf, mut limit| {
                if self.is_large() {
                    leaf.prefetch_tags();
                }
                let (slack, bound) = (self.slack, cull.bound(limit));
                let kept = leaf.cull::<S, D>(LeafTest { simd, cull, layers, slack, bound });
                if const { !C::IS_ORDERED } {
                    for lane in lanes(kept.kept.bits()) {
                        limit = visit(leaf, lane, limit);
                        if limit < 0.0 {
                            break;
                        }
                    }
                    return limit;
                }
                if !kept.any() {
                    return limit;
                }
                let (order, visit) = (kept.order(), &mut visit);
                out_of_line(
                    simd,
                    #[inline(always)]
                    move || {
                        order.visit(
                            cull,
                            leaf,
                            limit,
                            #[inline(always)]
                            |leaf, lane, limit| visit(leaf, lane, limit),
                        )
                    },
                )
            },
        )
    }
}

/// Full stacks that have been set aside. Only a very unbalanced tree makes it allocate.
pub(super) type Spilled<T> = SmallVec<T, 2>;

#[cold]
pub(super) fn spill<T>(spilled: &mut Spilled<T>, stack: T) {
    spilled.push(stack);
}

#[cold]
pub(super) fn unspill<T>(spilled: &mut Spilled<T>) -> T {
    spilled.pop().expect("something was spilled")
}

//! The one traversal: depth first, nearest child first.
//!
//! Children are never sorted. Each node keeps the [`Turn`]s of those that are left, and the next
//! is the least of them, which takes no branch to find.

use super::{
    Child, Cull, Leaf, Node, Survivors, Tree, on_layers,
    turns::{Turn, Turns},
    wide::{CACHE_LINE, prefetch_lines},
};
use core::hint::select_unpredictable;
use fearless_simd::Simd;
use smallvec::SmallVec;

/// The limit that ends a walk.
pub(crate) const STOP: f32 = -1.0;

/// Unfinished nodes that are kept at hand. Every walk pays to clear them, and few need more.
const DEPTH: usize = 8;

/// Leaves of up to this size stay near enough to the core that fetching ahead only costs time.
const CACHED_BYTES: usize = 1 << 21;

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

    #[inline(always)]
    pub(super) fn is_large(&self) -> bool {
        size_of_val(&self.leaves[..]) > CACHED_BYTES
    }

    /// Asks for as much of a child as a cull reads.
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
        let nodes = &self.nodes[..];
        let mut node = &nodes[0];
        let (mut parents, mut waiting) = ([node; DEPTH], [Turns::none(simd); DEPTH]);
        let (mut firsts, mut height) = ([Turn::NONE; DEPTH], 0);
        let mut spilled = SmallVec::new();
        let mut bound = cull.bound(limit);
        loop {
            let mut turns = Self::open::<S, D>(simd, node, cull, layers, bound).turns();
            let mut next = turns.first();
            let below = loop {
                if next > Turn::last_within(bound) {
                    if height == 0 {
                        if spilled.is_empty() {
                            return limit;
                        }
                        ((parents, waiting, firsts), height) = (unspill(&mut spilled), DEPTH);
                    }
                    height = (height - 1) % DEPTH;
                    (node, turns, next) = (parents[height], waiting[height], firsts[height]);
                    continue;
                }
                // The turn after is found now, so that it is ready when a branch has been guessed wrong.
                let (taken, child) = (next, node.child(next.lane()));
                turns = turns.without(taken);
                next = turns.first();
                if self.is_large() {
                    // The next two are fetched while this one is searched.
                    for turn in [next, turns.without(next).first()] {
                        let is_due = turn <= Turn::last_within(bound);
                        self.prefetch(node.child(select_unpredictable(is_due, turn, taken).lane()));
                    }
                }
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
                spill(&mut spilled, (parents, waiting, firsts));
                height = 0;
            }
            (parents[height], waiting[height], firsts[height]) = (node, turns, next);
            height += usize::from(next <= Turn::last_within(bound));
            node = &nodes[below.index()];
        }
    }
}

/// Full stacks that have been set aside. Only a very lopsided tree makes it allocate.
type Spilled<T> = SmallVec<[T; 2]>;

#[cold]
fn spill<T>(spilled: &mut Spilled<T>, stack: T) {
    spilled.push(stack);
}

#[cold]
fn unspill<T>(spilled: &mut Spilled<T>) -> T {
    spilled.pop().expect("something was spilled")
}

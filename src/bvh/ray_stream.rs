//! Ray streams: many rays through one tree or two levels of trees, interleaved.
//!
//! A single ray spends most of its time on mispredicted branches and on chains of dependent
//! results. Here the rays queue for each kind of step, and each step has no branch.

use super::{Bvh, Child, LANES, LaneOrder, Leaf, PartLeaf, RayCull, leaf::LeafTest};
use fearless_simd::prelude::*;

/// The most rays in a stream.
pub(crate) const STREAM_SIZE: usize = 128;

/// What each ray of a stream meets. Its methods get the ray's index, and must not return `STOP`.
pub(crate) trait StreamVisitor<'a, L> {
    /// The leaves of the outer tree.
    type Instance: Leaf + 'a;

    /// The tree of an instance, and the ray's cull in it. An instance that has no such tree is
    /// searched at once, which may lower the limit.
    fn enter(
        &mut self,
        ray: usize,
        instance: &'a Self::Instance,
        limit: &mut f32,
    ) -> Option<(&'a Bvh<L>, RayCull)>;

    /// Visits a lane of the tree that the ray entered last, and returns the new limit.
    fn visit(&mut self, ray: usize, leaf: &L, lane: usize, limit: f32) -> f32;
}

/// An unfinished node, in one cache line.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct StackEntry {
    order: [u32; LANES],
    children: [u32; LANES],
}

/// By height and then by ray, so that only the heights in use take up cache.
type Stacks = Vec<[StackEntry; STREAM_SIZE]>;

/// Each ray's cull and limit, and space for their stacks.
pub(crate) struct RayStream {
    /// In the space of the tree that the stream starts in.
    pub culls: Vec<RayCull>,
    pub limits: [f32; STREAM_SIZE],
    stacks: Stacks,
    inner_culls: Vec<RayCull>,
    inner_stacks: Stacks,
}

impl RayStream {
    pub fn new() -> Self {
        Self {
            culls: Vec::with_capacity(STREAM_SIZE),
            limits: [0.0; STREAM_SIZE],
            stacks: Vec::new(),
            inner_culls: Vec::new(),
            inner_stacks: Vec::new(),
        }
    }
}

#[cold]
fn grow_stacks(stacks: &mut Stacks) {
    stacks.reserve(4);
    stacks.resize(stacks.len() + 1, [StackEntry::default(); STREAM_SIZE]);
}

/// Rays that wait for one kind of step. It only borrows them, so that its length stays in a register.
struct Queue<'a> {
    rays: &'a mut [u8; 256],
    len: u8,
}

impl<'a> Queue<'a> {
    #[inline(always)]
    fn new(rays: &'a mut [u8; 256]) -> Self {
        Self { rays, len: 0 }
    }

    #[inline(always)]
    fn push_if(&mut self, wanted: bool, ray: usize) {
        self.rays[usize::from(self.len)] = ray as u8;
        self.len = self.len.wrapping_add(wanted.into());
    }

    #[inline(always)]
    fn ray(&self, place: usize) -> usize {
        usize::from(self.rays[place]) % STREAM_SIZE
    }

    /// Empties the queue and returns its index range. An entry is valid until a push overwrites it.
    #[inline(always)]
    fn drain(&mut self) -> core::ops::Range<usize> {
        0..core::mem::take(&mut self.len).into()
    }
}

/// What a [`Level`] borrows.
struct Storage {
    next: [Child; STREAM_SIZE],
    heights: [u32; STREAM_SIZE],
    queues: [[u8; 256]; 5],
}

impl Storage {
    const EMPTY: Self =
        Self { next: [Child::ROOT; STREAM_SIZE], heights: [0; STREAM_SIZE], queues: [[0; 256]; 5] };
}

/// Each ray's progress in one level of trees.
struct Level<'a, S, const D: usize, const IS_INNER: bool> {
    simd: S,
    layers: u32,
    prefetches: bool,
    stacks: &'a mut Stacks,
    next: &'a mut [Child; STREAM_SIZE],
    heights: &'a mut [u32; STREAM_SIZE],
    at_nodes: Queue<'a>,
    at_leaves: Queue<'a>,
    deciding: Queue<'a>,
    returning: Queue<'a>,
    /// Only an inner level lists them.
    finished: Queue<'a>,
}

impl<'a, S: Simd, const D: usize, const IS_INNER: bool> Level<'a, S, D, IS_INNER> {
    #[inline(always)]
    fn new(
        (simd, layers): (S, u32),
        prefetches: bool,
        stacks: &'a mut Stacks,
        Storage { next, heights, queues }: &'a mut Storage,
    ) -> Self {
        let [at_nodes, at_leaves, deciding, returning, finished] = queues;
        Self {
            simd,
            layers,
            prefetches,
            stacks,
            next,
            heights,
            at_nodes: Queue::new(at_nodes),
            at_leaves: Queue::new(at_leaves),
            deciding: Queue::new(deciding),
            returning: Queue::new(returning),
            finished: Queue::new(finished),
        }
    }

    /// How many rays have steps left to take.
    #[inline(always)]
    fn busy(&self) -> u8 {
        self.at_nodes.len.wrapping_add(self.at_leaves.len).wrapping_add(self.returning.len)
    }

    /// Sends a ray back up from a child, if `is_due`. `height` is that of its stack.
    #[inline(always)]
    fn ascend_if(&mut self, is_due: bool, ray: usize, height: u32) {
        self.returning.push_if(is_due & (height > 0), ray);
        if IS_INNER {
            self.finished.push_if(is_due & (height == 0), ray);
        }
    }

    /// Moves a ray from a node at `height` to `child`, the first of the children in the mask `due`.
    /// If `due` is 0, the ray pops its stack.
    #[inline(always)]
    fn advance(&mut self, tree: &Bvh<impl Leaf>, ray: usize, height: u32, child: Child, due: u32) {
        let has_more = due & due.wrapping_sub(1) != 0;
        self.next[ray] = child;
        self.heights[ray] = height.wrapping_add(has_more.into());
        self.at_nodes.push_if((due != 0) & !child.is_leaf(), ray);
        self.at_leaves.push_if((due != 0) & child.is_leaf(), ray);
        self.ascend_if(due == 0, ray, height);
        if self.prefetches {
            tree.prefetch(core::hint::select_unpredictable(due != 0, child, Child::ROOT));
        }
    }

    #[inline(always)]
    fn open_nodes<'t, L: Leaf + 't>(
        &mut self,
        tree_of: impl Fn(usize) -> &'t Bvh<L>,
        culls: &[RayCull],
        limits: &[f32; STREAM_SIZE],
    ) {
        for place in self.at_nodes.drain() {
            let ray = self.at_nodes.ray(place);
            let (tree, height) = (tree_of(ray), self.heights[ray]);
            while height as usize >= self.stacks.len() {
                grow_stacks(self.stacks);
            }
            let node = &tree.nodes[self.next[ray].index()];
            let hits =
                Bvh::<L>::open::<S, D>(self.simd, node, &culls[ray], self.layers, limits[ray]);
            let (order, first) = (hits.order(), hits.order().first());
            let order = order.without(first).to_row();
            self.stacks[height as usize][ray] = StackEntry { order, children: node.children };
            self.advance(tree, ray, height, node.child(first.lane()), hits.kept.bits());
        }
    }

    #[inline(always)]
    fn pop_stacks<'t, L: Leaf + 't>(
        &mut self,
        tree_of: impl Fn(usize) -> &'t Bvh<L>,
        limits: &[f32; STREAM_SIZE],
    ) {
        for place in self.returning.drain() {
            let ray = self.returning.ray(place);
            let height = self.heights[ray].wrapping_sub(1);
            let top = &mut self.stacks[height as usize][ray];
            let order = LaneOrder::from_row(self.simd, &top.order);
            let (lane, due) = (order.first().lane(), order.within(limits[ray]));
            // Only one lane is written. The whole row would need a masked store, which is slow on
            // AMD.
            top.order[lane] = u32::MAX;
            let child = Child(top.children[lane]);
            self.advance(tree_of(ray), ray, height, child, due);
        }
    }

    /// Takes each ray about one step further through a tree of parts.
    #[inline(always)]
    fn step<'t, L: PartLeaf + 't>(
        &mut self,
        tree_of: impl Fn(usize) -> &'t Bvh<L> + Copy,
        (culls, limits): (&[RayCull], &mut [f32; STREAM_SIZE]),
        kept: &mut [LaneOrder<S>; STREAM_SIZE],
        mut visit: impl FnMut(usize, &L, usize, f32) -> f32,
    ) {
        self.open_nodes(tree_of, culls, limits);
        // Rays wait at leaves until there are enough for a long loop.
        if self.at_leaves.len >= self.at_nodes.len / 2 {
            let (simd, layers) = (self.simd, self.layers);
            for place in self.at_leaves.drain() {
                let ray = self.at_leaves.ray(place);
                let (tree, cull, bound) = (tree_of(ray), &culls[ray], limits[ray]);
                let test = LeafTest { simd, cull, layers, slack: tree.slack, bound };
                let leaf = &tree.leaves[self.next[ray].index()];
                let hits = leaf.cull::<S, D>(test);
                kept[ray] = hits.order();
                if self.prefetches {
                    leaf.prefetch_tags();
                }
                self.deciding.push_if(hits.any(), ray);
                self.ascend_if(true, ray, self.heights[ray]);
            }
            for place in self.deciding.drain() {
                let ray = self.deciding.ray(place);
                limits[ray] = kept[ray].visit(
                    &culls[ray],
                    &tree_of(ray).leaves[self.next[ray].index()],
                    limits[ray],
                    #[inline(always)]
                    |leaf, lane, limit| visit(ray, leaf, lane, limit),
                );
            }
        }
        self.pop_stacks(tree_of, limits);
    }
}

impl<L: PartLeaf> Bvh<L> {
    /// Does what `traverse_lanes` does, for each ray of the stream. `visit` also gets the index of
    /// the ray, and must not return `STOP`.
    #[inline(always)]
    pub fn traverse_stream<S: Simd, const D: usize>(
        &self,
        simd: S,
        RayStream { culls, limits, stacks, .. }: &mut RayStream,
        layers: u32,
        mut visit: impl FnMut(usize, &L, usize, f32) -> f32,
    ) {
        let (mut storage, kept) = (Storage::EMPTY, &mut [LaneOrder::none(simd); STREAM_SIZE]);
        let mut rays =
            Level::<S, D, false>::new((simd, layers), self.is_large(), stacks, &mut storage);
        (0..culls.len()).for_each(|ray| rays.at_nodes.push_if(limits[ray] >= 0.0, ray));
        while rays.busy() > 0 {
            rays.step(
                |_| self,
                (culls, limits),
                kept,
                #[inline(always)]
                |ray, leaf, lane, limit| visit(ray, leaf, lane, limit),
            );
        }
    }
}

impl<I: Leaf> Bvh<I> {
    /// The same for a tree of instances, and the trees in them.
    #[inline(always)]
    pub fn traverse_nested_stream<'a, S: Simd, const D: usize, L: PartLeaf + 'a>(
        &'a self,
        simd: S,
        RayStream { culls, limits, stacks, inner_culls, inner_stacks }: &mut RayStream,
        layers: u32,
        visitor: &mut impl StreamVisitor<'a, L, Instance = I>,
    ) {
        let [outer, inner] = &mut [Storage::EMPTY; 2];
        let mut outer = Level::<S, D, false>::new((simd, layers), self.is_large(), stacks, outer);
        let mut inner = Level::<S, D, true>::new((simd, layers), true, inner_stacks, inner);
        let no_tree = Bvh::new(Vec::new(), Vec::new());
        let (mut trees, kept) =
            ([&no_tree; STREAM_SIZE], &mut [LaneOrder::none(simd); STREAM_SIZE]);
        if inner_culls.len() < culls.len() {
            inner_culls.clone_from(culls);
        }
        (0..culls.len()).for_each(|ray| outer.at_nodes.push_if(limits[ray] >= 0.0, ray));

        while outer.busy() > 0 || inner.busy() > 0 {
            while outer.at_nodes.len.max(outer.returning.len) > outer.at_leaves.len / 4 {
                outer.pop_stacks(|_| self, limits);
                outer.open_nodes(|_| self, culls, limits);
            }
            for place in outer.at_leaves.drain() {
                let ray = outer.at_leaves.ray(place);
                let instance = &self.leaves[outer.next[ray].index()];
                let Some((tree, cull)) = visitor.enter(ray, instance, &mut limits[ray]) else {
                    outer.ascend_if(true, ray, outer.heights[ray]);
                    continue;
                };
                tree.prefetch(Child::ROOT);
                (trees[ray], inner_culls[ray]) = (tree, cull);
                (inner.next[ray], inner.heights[ray]) = (Child::ROOT, 0);
                inner.at_nodes.push_if(true, ray);
            }
            // The level that has more rays goes on, so that loops stay long.
            while inner.busy() > outer.busy() {
                inner.step(
                    |ray| trees[ray],
                    (inner_culls, limits),
                    kept,
                    #[inline(always)]
                    |ray, leaf, lane, limit| visitor.visit(ray, leaf, lane, limit),
                );
                for place in inner.finished.drain() {
                    let ray = inner.finished.ray(place);
                    outer.ascend_if(true, ray, outer.heights[ray]);
                }
            }
        }
    }
}

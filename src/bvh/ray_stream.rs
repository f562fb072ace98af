//! Ray streams: many rays through one tree, interleaved.
//!
//! A single ray spends most of its time on mispredicted branches and on chains of dependent
//! results. Here the rays queue for each kind of step, and each step has no branch.

use super::{Bvh, Child, LANES, LaneOrder, PartLeaf, RayCull, leaf::LeafTest};
use fearless_simd::prelude::*;

/// The most rays in a stream.
pub(crate) const STREAM_SIZE: usize = 128;

/// An unfinished node, in one cache line.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct StackEntry {
    order: [u32; LANES],
    children: [u32; LANES],
}

/// Each ray's cull and limit, and space for their stacks.
pub(crate) struct RayStream {
    pub culls: Vec<RayCull>,
    pub limits: [f32; STREAM_SIZE],
    /// By height and then by ray, so that only the heights in use take up cache.
    stacks: Vec<[StackEntry; STREAM_SIZE]>,
}

impl RayStream {
    pub fn new() -> Self {
        let culls = Vec::with_capacity(STREAM_SIZE);
        Self { culls, limits: [0.0; STREAM_SIZE], stacks: Vec::new() }
    }
}

#[cold]
fn grow_stacks(stacks: &mut Vec<[StackEntry; STREAM_SIZE]>) {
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

/// The traversal state of each ray.
struct Progress<'a> {
    next: &'a mut [Child; STREAM_SIZE],
    heights: &'a mut [usize; STREAM_SIZE],
    at_nodes: Queue<'a>,
    at_leaves: Queue<'a>,
    returning: Queue<'a>,
}

impl Progress<'_> {
    /// Moves a ray from a node at `height` to `child`, the first of the children in the mask `due`.
    /// If `due` is 0, the ray pops its stack. Returns `child`, or the root if `due` is 0.
    #[inline(always)]
    fn advance(&mut self, ray: usize, height: usize, child: Child, due: u32) -> Child {
        let has_more = due & due.wrapping_sub(1) != 0;
        self.next[ray] = child;
        self.heights[ray] = height.wrapping_add(has_more.into());
        self.at_nodes.push_if((due != 0) & !child.is_leaf(), ray);
        self.at_leaves.push_if((due != 0) & child.is_leaf(), ray);
        self.returning.push_if((due == 0) & (height > 0), ray);
        core::hint::select_unpredictable(due != 0, child, Child::ROOT)
    }
}

impl<L: PartLeaf> Bvh<L> {
    /// Does what `traverse_lanes` does, for each ray of the stream. `visit` also gets the index of
    /// the ray, and must not return `STOP`.
    #[inline(always)]
    pub fn traverse_stream<S: Simd, const D: usize>(
        &self,
        simd: S,
        stream: &mut RayStream,
        layers: u32,
        mut visit: impl FnMut(usize, &L, usize, f32) -> f32,
    ) {
        let RayStream { culls, limits, stacks } = stream;
        let (culls, nodes, is_large) = (&culls[..], &self.nodes[..], self.is_large());
        let mut kept = [LaneOrder::none(simd); STREAM_SIZE];
        let [at_nodes, at_leaves, returning, deciding] = &mut [[0; 256]; 4];
        let mut deciding = Queue::new(deciding);
        let mut rays = Progress {
            next: &mut [Child::ROOT; STREAM_SIZE],
            heights: &mut [0; STREAM_SIZE],
            at_nodes: Queue::new(at_nodes),
            at_leaves: Queue::new(at_leaves),
            returning: Queue::new(returning),
        };
        (0..culls.len()).for_each(|ray| rays.at_nodes.push_if(limits[ray] >= 0.0, ray));

        while rays.at_nodes.len | rays.at_leaves.len | rays.returning.len != 0 {
            for place in rays.at_nodes.drain() {
                let ray = rays.at_nodes.ray(place);
                let (node, height) = (&nodes[rays.next[ray].index()], rays.heights[ray]);
                while height >= stacks.len() {
                    grow_stacks(stacks);
                }
                let hits = Self::open::<S, D>(simd, node, &culls[ray], layers, limits[ray]);
                let (order, first) = (hits.order(), hits.order().first());
                let order = order.without(first).to_row();
                stacks[height][ray] = StackEntry { order, children: node.children };
                let next = rays.advance(ray, height, node.child(first.lane()), hits.kept.bits());
                if is_large {
                    self.prefetch(next);
                }
            }

            // Rays wait at leaves until there are enough for a long loop.
            if rays.at_leaves.len >= rays.at_nodes.len / 2 {
                for place in rays.at_leaves.drain() {
                    let ray = rays.at_leaves.ray(place);
                    let leaf = &self.leaves[rays.next[ray].index()];
                    let (cull, slack, bound) = (&culls[ray], self.slack, limits[ray]);
                    let hits = leaf.cull::<S, D>(LeafTest { simd, cull, layers, slack, bound });
                    kept[ray] = hits.order();
                    deciding.push_if(hits.any(), ray);
                    rays.returning.push_if(rays.heights[ray] > 0, ray);
                }
                for place in deciding.drain() {
                    let ray = deciding.ray(place);
                    limits[ray] = kept[ray].visit(
                        &culls[ray],
                        &self.leaves[rays.next[ray].index()],
                        limits[ray],
                        #[inline(always)]
                        |leaf, lane, limit| visit(ray, leaf, lane, limit),
                    );
                }
            }

            for place in rays.returning.drain() {
                let ray = rays.returning.ray(place);
                let height = rays.heights[ray].wrapping_sub(1);
                let top = &mut stacks[height][ray];
                let order = LaneOrder::from_row(simd, &top.order);
                let (lane, due) = (order.first().lane(), order.within(limits[ray]));
                // Only one lane is written. The whole row would need a masked store, which is slow
                // on AMD.
                top.order[lane] = u32::MAX;
                let next = rays.advance(ray, height, Child(top.children[lane]), due);
                if is_large {
                    self.prefetch(next);
                }
            }
        }
    }
}

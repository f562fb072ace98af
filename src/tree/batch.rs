//! Many rays through one tree, interleaved.
//!
//! A lone ray spends most of its time on mispredicted branches and on results that wait for each
//! other. Here the rays queue for each kind of step, and every step is the same straight code.

use super::{Beam, Child, LANES, Leaf, Survivors, Tree, turns::Turns};
use fearless_simd::prelude::*;

/// The most rays that [`Tree::walk_many`] takes.
pub(crate) const IN_FLIGHT: usize = 128;

/// An unfinished node, in one cache line.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Waiting {
    turns: [u32; LANES],
    children: [u32; LANES],
}

/// What [`Tree::walk_many`] works in.
pub(crate) struct Flight {
    pub beams: Vec<Beam>,
    pub limits: [f32; IN_FLIGHT],
    /// By height and then by ray, so that only the heights in use take up cache.
    stacks: Vec<[Waiting; IN_FLIGHT]>,
}

impl Flight {
    pub fn new() -> Self {
        let beams = Vec::with_capacity(IN_FLIGHT);
        Self { beams, limits: [0.0; IN_FLIGHT], stacks: Vec::new() }
    }
}

#[cold]
fn raise(stacks: &mut Vec<[Waiting; IN_FLIGHT]>) {
    stacks.reserve(4);
    stacks.resize(stacks.len() + 1, [Waiting::default(); IN_FLIGHT]);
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
        usize::from(self.rays[place]) % IN_FLIGHT
    }

    /// Empties the queue, and returns its places. Each can be read until as many rays are pushed.
    #[inline(always)]
    fn drain(&mut self) -> core::ops::Range<usize> {
        0..core::mem::take(&mut self.len).into()
    }
}

/// Where each ray is on its way.
struct Progress<'a> {
    next: &'a mut [Child; IN_FLIGHT],
    heights: &'a mut [usize; IN_FLIGHT],
    at_nodes: Queue<'a>,
    at_leaves: Queue<'a>,
    returning: Queue<'a>,
}

impl Progress<'_> {
    /// Sends a ray from a node at `height` to the first `child` of those whose bits are `due`.
    /// With none due, it returns to the node below on its stack. Returns the child, or else the root.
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

impl<L: Leaf> Tree<L> {
    /// Does what [`walk`](Self::walk) does for each of the flight's beams and its limit, with the
    /// work at a leaf in two steps. `cull` gets the beam, the leaf and the limit. If any lanes
    /// survive, `visit` gets the ray, its beam, the leaf, their turns and the limit. It returns
    /// the new limit, which must not be negative.
    #[inline(always)]
    pub fn walk_many<S: Simd, const D: usize>(
        &self,
        simd: S,
        flight: &mut Flight,
        layers: u32,
        cull: impl Fn(&Beam, usize, f32) -> Survivors<S>,
        mut visit: impl FnMut(usize, &Beam, usize, Turns<S>, f32) -> f32,
    ) {
        let Flight { beams, limits, stacks } = flight;
        let (beams, nodes, is_large) = (&beams[..], &self.nodes[..], self.is_large());
        let mut survivors = [Turns::none(simd); IN_FLIGHT];
        let [at_nodes, at_leaves, returning, deciding] = &mut [[0; 256]; 4];
        let mut deciding = Queue::new(deciding);
        let mut rays = Progress {
            next: &mut [Child::ROOT; IN_FLIGHT],
            heights: &mut [0; IN_FLIGHT],
            at_nodes: Queue::new(at_nodes),
            at_leaves: Queue::new(at_leaves),
            returning: Queue::new(returning),
        };
        (0..beams.len()).for_each(|ray| rays.at_nodes.push_if(true, ray));

        while rays.at_nodes.len | rays.at_leaves.len | rays.returning.len != 0 {
            for place in rays.at_nodes.drain() {
                let ray = rays.at_nodes.ray(place);
                let (node, height) = (&nodes[rays.next[ray].index()], rays.heights[ray]);
                while height >= stacks.len() {
                    raise(stacks);
                }
                let hits = Self::open::<S, D>(simd, node, &beams[ray], layers, limits[ray]);
                let (turns, first) = (hits.turns(), hits.turns().first());
                let turns = turns.without(first).to_row();
                stacks[height][ray] = Waiting { turns, children: node.children };
                let next = rays.advance(ray, height, node.child(first.lane()), hits.kept.bits());
                if is_large {
                    self.prefetch(next);
                }
            }

            // Leaves wait until enough have gathered for their loops to run long.
            if rays.at_leaves.len >= rays.at_nodes.len / 2 {
                for place in rays.at_leaves.drain() {
                    let ray = rays.at_leaves.ray(place);
                    let hits = cull(&beams[ray], rays.next[ray].index(), limits[ray]);
                    survivors[ray] = hits.turns();
                    deciding.push_if(hits.any(), ray);
                    rays.returning.push_if(rays.heights[ray] > 0, ray);
                }
                for place in deciding.drain() {
                    let ray = deciding.ray(place);
                    let leaf = rays.next[ray].index();
                    limits[ray] = visit(ray, &beams[ray], leaf, survivors[ray], limits[ray]);
                }
            }

            for place in rays.returning.drain() {
                let ray = rays.returning.ray(place);
                let height = rays.heights[ray].wrapping_sub(1);
                let top = &mut stacks[height][ray];
                let turns = Turns::from_row(simd, &top.turns);
                let (lane, due) = (turns.first().lane(), turns.within(limits[ray]));
                // One lane: the whole row would become a masked store, which is slow on AMD.
                top.turns[lane] = u32::MAX;
                let next = rays.advance(ray, height, Child(top.children[lane]), due);
                if is_large {
                    self.prefetch(next);
                }
            }
        }
    }
}

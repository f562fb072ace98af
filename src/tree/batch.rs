//! Many rays through one tree, interleaved.
//!
//! A lone ray spends most of its time on mispredicted branches and on results that wait for each
//! other. Here the rays queue for each kind of step, and every step is the same straight code.

use super::{Beam, Child, LANES, Leaf, Survivors, Tree, cull::Turn};
use fearless_simd::{i32x8, prelude::*, u32x8};

/// The most rays that [`Tree::walk_many`] takes.
pub(crate) const IN_FLIGHT: usize = 128;
const STACK: usize = 32;

/// The children that one ray has yet to visit. Slot 0 holds [`Child::NONE`], which ends the ray.
#[derive(Clone)]
struct Stack {
    children: [u32; STACK + LANES],
    turns: [i32; STACK + LANES],
}

/// What [`Tree::walk_many`] works in.
pub(crate) struct Flight {
    stacks: Vec<Stack>,
}

impl Flight {
    pub fn new(rays: usize) -> Self {
        let empty = Stack { children: [Child::NONE.0; STACK + LANES], turns: [0; STACK + LANES] };
        Self { stacks: vec![empty; rays.min(IN_FLIGHT)] }
    }
}

/// Rays that wait for one kind of step.
struct Queue {
    rays: [u8; 2 * IN_FLIGHT],
    len: u8,
}

impl Queue {
    const EMPTY: Self = Self { rays: [0; 2 * IN_FLIGHT], len: 0 };

    #[inline(always)]
    fn push_if(&mut self, wanted: bool, ray: usize) {
        self.rays[usize::from(self.len)] = ray as u8;
        self.len = self.len.wrapping_add(wanted.into());
    }

    #[inline(always)]
    fn iter(&self) -> impl Iterator<Item = usize> {
        self.rays[..self.len.into()].iter().map(|&ray| usize::from(ray) % IN_FLIGHT)
    }
}

impl<L: Leaf> Tree<L> {
    /// Does what [`walk`](Self::walk) does for each beam and its limit, with the work at a leaf in
    /// two steps. `cull` gets the ray, the leaf and the limit. `visit` also gets the survivors, if
    /// there are any, and returns the new limit, which must not be negative.
    #[inline(always)]
    pub fn walk_many<S: Simd, const D: usize>(
        &self,
        simd: S,
        (beams, limits): (&[Beam], &mut [f32]),
        layers: u32,
        flight: &mut Flight,
        cull: impl Fn(usize, usize, f32) -> Survivors<S>,
        mut visit: impl FnMut(usize, usize, Survivors<S>, f32) -> f32,
    ) {
        let stacks = &mut flight.stacks[..beams.len()];
        let limits = &mut limits[..beams.len()];
        let (mut next, mut heights) = ([Child::ROOT; IN_FLIGHT], [1u8; IN_FLIGHT]);
        let mut survivors = [Survivors::none(simd); IN_FLIGHT];
        let (mut flying, mut at_nodes, mut at_leaves) = (Queue::EMPTY, Queue::EMPTY, Queue::EMPTY);
        let (mut deciding, mut returning, mut too_deep) =
            (Queue::EMPTY, Queue::EMPTY, Queue::EMPTY);
        (0..beams.len()).for_each(|ray| at_nodes.push_if(true, ray));

        while at_nodes.len > 0 || at_leaves.len > 0 {
            for ray in at_nodes.iter() {
                let (node, stack) = (&self.nodes[next[ray].index()], &mut stacks[ray]);
                let hits = Self::open::<S, D>(simd, node, &beams[ray], layers, limits[ray]);
                let (turns, height) = (hits.turns(simd), usize::from(heights[ray]) % STACK);
                let nearest = Turn(turns.reduce_min());
                let waiting = hits.kept & !turns.simd_eq(nearest.0);
                turns.compress(waiting).store_slice(&mut stack.turns[height..][..LANES]);
                u32x8::load_array_ref(simd, &node.children)
                    .compress(waiting)
                    .store_slice(&mut stack.children[height..][..LANES]);
                let count = hits.bits().count_ones() as usize;
                heights[ray] = (height + count.saturating_sub(1)) as u8;
                next[ray] = node.child(nearest.lane());
                let overflows = height + count >= STACK;
                if overflows {
                    too_deep.push_if(true, ray);
                    continue;
                }
                flying.push_if(count > 0, ray);
                returning.push_if(count == 0, ray);
            }

            // Leaves wait until enough have gathered for their loops to run long.
            if at_leaves.len >= at_nodes.len / 2 {
                for ray in at_leaves.iter() {
                    survivors[ray] = cull(ray, next[ray].index(), limits[ray]);
                    let has_survivors = survivors[ray].bits() != 0;
                    deciding.push_if(has_survivors, ray);
                    returning.push_if(!has_survivors, ray);
                }
                for ray in deciding.iter() {
                    limits[ray] = visit(ray, next[ray].index(), survivors[ray], limits[ray]);
                    returning.push_if(true, ray);
                }
                (at_leaves.len, deciding.len) = (0, 0);
            }

            for ray in returning.iter() {
                let (stack, height) = (&stacks[ray], usize::from(heights[ray]) % STACK);
                let last = Turn::last_within(limits[ray]).0;
                let mut top = height;
                loop {
                    let start = top.saturating_sub(LANES);
                    let within =
                        i32x8::from_slice(simd, &stack.turns[start..][..LANES]).simd_le(last);
                    let within = within.to_bitmask() as u32 & ((1 << (top - start)) - 1);
                    top = start;
                    if let Some(lane) = within.checked_ilog2() {
                        top += lane as usize;
                        break;
                    }
                }
                (next[ray], heights[ray]) = (Child(stack.children[top]), top as u8);
                flying.push_if(top > 0, ray);
            }

            (at_nodes.len, returning.len) = (0, 0);
            for ray in flying.iter() {
                at_nodes.push_if(!next[ray].is_leaf(), ray);
                at_leaves.push_if(next[ray].is_leaf(), ray);
            }
            flying.len = 0;
        }

        for ray in too_deep.iter() {
            limits[ray] = self.walk::<S, D>(
                simd,
                &beams[ray],
                layers,
                limits[ray],
                #[inline(always)]
                |leaf, limit| visit(ray, leaf, cull(ray, leaf, limit), limit),
            );
        }
    }
}

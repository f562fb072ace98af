//! Many rays through one tree, interleaved.
//!
//! A lone ray spends most of its time on mispredicted branches and on loads that wait for each
//! other. Here each ray in flight takes one step in turn, and every step is the same straight code.

use super::{Beam, Child, LANES, Leaf, Tree};
use fearless_simd::{f32x8, mask32x8, prelude::*, u32x8};

const IN_FLIGHT: usize = 32;
const STACK: usize = 64;

/// The children that one ray has yet to visit. Slot 0 holds [`Child::NONE`], which ends the ray.
struct Stack {
    children: [u32; STACK + LANES],
    keys: [f32; STACK + LANES],
    len: usize,
}

impl Stack {
    #[inline(always)]
    fn pop(&mut self, limit: f32) -> Child {
        loop {
            self.len = self.len.wrapping_sub(1) % STACK;
            if self.keys[self.len] <= limit {
                return Child(self.children[self.len]);
            }
        }
    }
}

/// The rays that wait for one kind of step.
struct Queue {
    steps: [(u32, Child); 2 * IN_FLIGHT],
    len: usize,
}

impl Queue {
    const EMPTY: Self = Self { steps: [(0, Child::NONE); 2 * IN_FLIGHT], len: 0 };

    #[inline(always)]
    fn push_if(&mut self, wanted: bool, slot: usize, child: Child) {
        self.steps[self.len % (2 * IN_FLIGHT)] = (slot as u32, child);
        self.len += usize::from(wanted);
    }
}

impl<L: Leaf> Tree<L> {
    /// Does what [`walk`](Self::walk) does for each beam and its limit. `visit` gets the beam's
    /// index, a leaf and the limit so far, and returns the new limit, which must not be negative.
    #[inline(always)]
    pub fn walk_many<S: Simd, const D: usize>(
        &self,
        simd: S,
        beams: &[Beam],
        limits: &mut [f32],
        layers: u32,
        mut visit: impl FnMut(usize, usize, f32) -> f32,
    ) {
        let mut stacks: [Stack; IN_FLIGHT] = core::array::from_fn(|_| Stack {
            children: [Child::NONE.0; STACK + LANES],
            keys: [f32::NEG_INFINITY; STACK + LANES],
            len: 0,
        });
        let mut rays = [0; IN_FLIGHT];
        let (mut at_nodes, mut at_leaves, mut idle) = (Queue::EMPTY, Queue::EMPTY, Queue::EMPTY);
        (0..IN_FLIGHT).for_each(|slot| idle.push_if(true, slot, Child::NONE));
        let mut too_deep = Vec::new();
        let mut launched = 0;
        loop {
            while idle.len > 0 && launched < beams.len() {
                idle.len -= 1;
                let slot = idle.steps[idle.len].0 as usize % IN_FLIGHT;
                (rays[slot], stacks[slot].len) = (launched, 1);
                at_nodes.push_if(true, slot, Child::ROOT);
                launched += 1;
            }
            if at_nodes.len + at_leaves.len == 0 {
                break;
            }

            for turn in 0..core::mem::take(&mut at_nodes.len) {
                let (slot, child) = at_nodes.steps[turn % (2 * IN_FLIGHT)];
                let slot = slot as usize % IN_FLIGHT;
                let (ray, stack) = (rays[slot], &mut stacks[slot]);
                let node = &self.nodes[child.index()];
                let survivors = Self::open::<S, D>(simd, node, &beams[ray], layers, limits[ray]);
                if stack.len >= STACK - LANES {
                    too_deep.push(ray);
                    idle.push_if(true, slot, Child::NONE);
                    continue;
                }
                push_nearest_last(simd, stack, &node.children, survivors.keys, survivors.mask);
                let next = stack.pop(limits[ray]);
                at_nodes.push_if(!next.is_leaf(), slot, next);
                at_leaves.push_if(next.is_leaf() & (next != Child::NONE), slot, next);
                idle.push_if(next == Child::NONE, slot, next);
            }

            for turn in 0..core::mem::take(&mut at_leaves.len) {
                let (slot, child) = at_leaves.steps[turn % (2 * IN_FLIGHT)];
                let slot = slot as usize % IN_FLIGHT;
                let ray = rays[slot];
                limits[ray] = visit(ray, child.index(), limits[ray]);
                let next = stacks[slot].pop(limits[ray]);
                at_nodes.push_if(!next.is_leaf(), slot, next);
                at_leaves.push_if(next.is_leaf() & (next != Child::NONE), slot, next);
                idle.push_if(next == Child::NONE, slot, next);
            }
        }
        for ray in too_deep {
            limits[ray] = self.walk::<S, D>(
                simd,
                &beams[ray],
                layers,
                limits[ray],
                #[inline(always)]
                |leaf, limit| visit(ray, leaf, limit),
            );
        }
    }
}

#[inline(always)]
fn push_nearest_last<S: Simd>(
    simd: S,
    stack: &mut Stack,
    children: &[u32; LANES],
    keys: f32x8<S>,
    mask: u32,
) {
    let kept = mask32x8::from_bitmask(simd, mask.into());
    let kept_keys = kept.select(keys, f32x8::splat(simd, f32::INFINITY));
    let least = kept_keys.reduce_min();
    let nearest = kept_keys.simd_le(least).to_bitmask().trailing_zeros() as usize % LANES;
    let others = mask & !(1 << nearest);
    let (base, rest) = (stack.len % STACK, mask32x8::from_bitmask(simd, others.into()));
    keys.compress(rest).store_slice(&mut stack.keys[base..base + LANES]);
    u32x8::load_array_ref(simd, children)
        .compress(rest)
        .store_slice(&mut stack.children[base..base + LANES]);
    let top = base + others.count_ones() as usize % LANES;
    (stack.keys[top], stack.children[top]) = (least, children[nearest]);
    stack.len = base + mask.count_ones() as usize;
}

//! New values for residents that have a lane already.
//!
//! They come in the ECS's order, which is random in the tree. Writing each as it came would cost
//! several cache misses in a row; held back, they are written in one pass through the leaves.

use super::{
    Address, Bounds, Bucket, LANES, Resident, Slot, Twig, Updates, Whereabouts, settle::Straying,
    updates::UpdateKey,
};
use crate::{
    parallel,
    tree::{lanes, wide::prefetch},
};

use std::sync::Mutex;

/// What a leaf needs is asked for this many leaves before it is written.
const LOOKAHEAD: usize = 6;
const MOVES_PER_TASK: usize = 2048;
/// So many are still in the core's cache when they are summed up.
const LEAVES_PER_TURN: usize = 256;

#[derive(Default)]
pub(super) struct Moves {
    /// For each leaf, a bit for each lane that has a new value.
    lanes: Vec<u8>,
    /// For each of those, its index among the updates.
    latest: Vec<[u32; LANES]>,
}

/// A leaf after its moves.
pub(super) struct Rewritten {
    pub bounds: Bounds,
    pub layers: u32,
    pub leaf: u32,
    pub parent: Slot,
    pub straying: Straying,
}

impl Moves {
    /// Takes note of the updates that are moves. Returns how many, and the others in order.
    #[inline(never)]
    pub fn note(
        &mut self,
        keys: &[UpdateKey],
        addresses: &[Address],
        leaves: usize,
    ) -> (usize, Vec<u32>) {
        if keys.len() > leaves {
            // Writing it all in order fetches it faster than so many writes at random would.
            self.latest.clear();
        }
        self.lanes.resize(leaves, 0);
        self.latest.resize(leaves, [0; LANES]);
        let (lanes, latest) = (&mut self.lanes[..leaves], &mut self.latest[..leaves]);
        let (mut moved, mut others) = (0, Vec::new());
        for (update, key) in keys.iter().enumerate() {
            match addresses.get(key.if_present()).map(|address| address.unpack()) {
                Some(Whereabouts::Housed(slot)) => {
                    lanes[slot.index()] |= 1 << slot.lane();
                    latest[slot.index()][slot.lane()] = update as u32;
                    moved += 1;
                }
                _ if *key == UpdateKey::BLANK => {}
                _ => others.push(update as u32),
            }
        }
        (moved, others)
    }

    /// The last update that moves what is in a slot.
    pub fn latest(&self, slot: Slot) -> Option<u32> {
        (self.lanes[slot.index()] >> slot.lane() & 1 == 1)
            .then(|| self.latest[slot.index()][slot.lane()])
    }

    /// Follows a resident that takes another's lane in the same leaf, or leaves its own.
    pub fn transfer(&mut self, leaf: usize, from: usize, to: usize) {
        let lanes = &mut self.lanes[leaf];
        *lanes = (*lanes & !(1 << to) | (*lanes >> from & 1) << to) & !(1 << from);
        self.latest[leaf][to] = self.latest[leaf][from];
    }

    /// Writes the moves, which are about `count`, into the leaves. Each task then calls `take_in`
    /// with its leaves and the keys of the residents that differ, while the others work on.
    pub fn apply<L: Bucket>(
        &mut self,
        count: usize,
        updates: &Updates<L::Resident>,
        leaves: &mut [L],
        twigs: &[Twig],
        take_in: impl FnMut(&[Rewritten], &[u32]) + Send,
    ) {
        if count == 0 {
            return;
        }
        let take_in = Mutex::new(take_in);
        let least = leaves.len().saturating_mul(MOVES_PER_TASK).div_ceil(count);
        parallel::map_chunks(leaves, least, |first, leaves| {
            let moved = self.lanes.iter().enumerate().skip(first).take(leaves.len());
            let busy =
                Vec::from_iter(moved.filter(|(_, lanes)| **lanes != 0).map(|(leaf, _)| leaf));
            let (mut rewritten, mut changed) = (Vec::new(), Vec::new());
            for some in busy.chunks(LEAVES_PER_TURN) {
                self.rewrite(some, updates, (first, leaves), twigs, &mut changed);
                rewritten.extend(
                    some.iter()
                        .map(|&leaf| Rewritten::of(leaf, &leaves[leaf - first], &twigs[leaf])),
                );
                parallel::lock(&take_in)(&rewritten, &changed);
                rewritten.clear();
                changed.clear();
            }
        });
        self.lanes.fill(0);
    }

    /// `first` is the index of the first of the `leaves`.
    fn rewrite<L: Bucket>(
        &self,
        busy: &[usize],
        updates: &Updates<L::Resident>,
        (first, leaves): (usize, &mut [L]),
        twigs: &[Twig],
        changed: &mut Vec<u32>,
    ) {
        for (place, &index) in busy.iter().enumerate() {
            if let Some(&later) = busy.get(place + LOOKAHEAD) {
                prefetch(&leaves[later - first]);
                prefetch(&twigs[later]);
                for lane in lanes(self.lanes[later].into()) {
                    prefetch(updates.resident(self.latest[later][lane]));
                }
            }
            let leaf = &mut leaves[index - first];
            for lane in lanes(self.lanes[index].into()) {
                if let Some(resident) = updates.resident(self.latest[index][lane])
                    && leaf.replace(lane, resident)
                {
                    changed.push(resident.key() as u32);
                }
            }
        }
    }
}

impl Rewritten {
    #[inline(always)]
    fn of(index: usize, leaf: &impl Bucket, twig: &Twig) -> Self {
        let (bounds, layers) = leaf.summary();
        let straying = Straying::of(leaf.overshoot(twig.cell()), bounds);
        Self { bounds, layers, leaf: index as u32, parent: twig.parent, straying }
    }
}

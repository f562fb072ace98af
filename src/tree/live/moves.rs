//! New values for residents that have a lane already.
//!
//! They come in the ECS's order, which is random in the tree. Writing each as it came would cost
//! several cache misses in a row; held back, they are written in one pass through the leaves.

use super::{Bounds, Bucket, LANES, Resident, Slot, Twig, Updates, settle::Straying};
use crate::{
    parallel,
    tree::{lanes, wide::prefetch},
};

/// What a leaf needs is asked for this many leaves before it is written.
const LOOKAHEAD: usize = 6;
const MOVES_PER_TASK: usize = 2048;

#[derive(Default)]
pub(super) struct Moves {
    /// For each leaf, a bit for each lane that has a new value.
    lanes: Vec<u8>,
    /// For each of those, its index among the updates.
    latest: Vec<[u32; LANES]>,
}

/// What came of the moves in some of the leaves.
#[derive(Default)]
pub(super) struct Applied {
    /// The keys of the residents that differ.
    pub changed: Vec<u32>,
    pub leaves: Vec<Rewritten>,
}

pub(super) struct Rewritten {
    pub bounds: Bounds,
    pub layers: u32,
    pub leaf: u32,
    pub parent: Slot,
    pub straying: Straying,
}

impl Moves {
    pub fn make_room(&mut self, leaves: usize, updates: usize) {
        self.lanes.resize(leaves, 0);
        if updates > leaves {
            // Writing it all in order fetches it faster than so many writes at random would.
            self.latest.clear();
        }
        self.latest.resize(leaves, [0; LANES]);
    }

    #[inline(always)]
    pub fn note(&mut self, slot: Slot, update: u32) {
        self.lanes[slot.index()] |= 1 << slot.lane();
        self.latest[slot.index()][slot.lane()] = update;
    }

    /// Follows a resident that takes another's lane in the same leaf, or leaves its own.
    pub fn transfer(&mut self, leaf: usize, from: usize, to: usize) {
        let lanes = &mut self.lanes[leaf];
        *lanes = (*lanes & !(1 << to) | (*lanes >> from & 1) << to) & !(1 << from);
        self.latest[leaf][to] = self.latest[leaf][from];
    }

    /// Writes the moves, which are about `count`, into the leaves, and says what came of them.
    pub fn apply<L: Bucket>(
        &mut self,
        count: usize,
        updates: &Updates<L::Resident>,
        leaves: &mut [L],
        twigs: &[Twig],
    ) -> Vec<Applied> {
        if count == 0 {
            return Vec::new();
        }
        let least = leaves.len().saturating_mul(MOVES_PER_TASK).div_ceil(count);
        let applied = parallel::map_chunks(leaves, least, |first, leaves| {
            self.apply_to(updates, first, leaves, twigs)
        });
        self.lanes.fill(0);
        applied
    }

    /// `first` is the index of the first of the `leaves`.
    fn apply_to<L: Bucket>(
        &self,
        updates: &Updates<L::Resident>,
        first: usize,
        leaves: &mut [L],
        twigs: &[Twig],
    ) -> Applied {
        let moved = self.lanes.iter().enumerate().skip(first).take(leaves.len());
        let busy: Vec<usize> =
            moved.filter(|(_, lanes)| **lanes != 0).map(|(leaf, _)| leaf).collect();
        let mut applied = Applied {
            changed: Vec::with_capacity(busy.len() * L::CAPACITY),
            leaves: Vec::with_capacity(busy.len()),
        };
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
                    applied.changed.push(resident.key() as u32);
                }
            }
            // The leaf before, as reading a whole row that has just been written would stall.
            if place > 0 {
                let index = busy[place - 1];
                applied.leaves.push(Rewritten::of(index, &leaves[index - first], &twigs[index]));
            }
        }
        let last =
            busy.last().map(|&index| Rewritten::of(index, &leaves[index - first], &twigs[index]));
        applied.leaves.extend(last);
        applied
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

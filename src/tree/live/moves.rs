//! New values for residents that have a lane already.
//!
//! They come in the ECS's order, which is random in the tree. Writing each as it came would cost
//! several cache misses in a row; held back, they are written in one pass through the leaves.

use super::{Bounds, Bucket, LANES, Resident, Slot, settle::LARGE_BUFFER};
use crate::parallel;
use fixedbitset::FixedBitSet;

/// Values are fetched this many at a time, in a loop so short that their cache misses overlap.
const GATHERED: usize = 64;
const MOVES_PER_TASK: usize = 2048;

pub(super) struct Moves<R> {
    values: Vec<R>,
    slots: FixedBitSet,
    /// For each of `slots`, its latest value.
    latest: Vec<u32>,
}

impl<R: Resident> Moves<R> {
    pub fn new() -> Self {
        Self { values: Vec::new(), slots: FixedBitSet::new(), latest: Vec::new() }
    }

    #[inline(always)]
    pub fn note(&mut self, slot: Slot, value: R) {
        let slot = slot.0 as usize;
        if slot >= self.latest.len() {
            self.latest.resize((slot + 1).next_multiple_of(LANES), 0);
            self.slots.grow(self.latest.len());
        }
        self.slots.insert(slot);
        self.latest[slot] = self.values.len() as u32;
        self.values.push(value);
    }

    /// Follows a resident that takes another's lane in the same leaf, or leaves its own.
    pub fn transfer(&mut self, from: Slot, to: Slot) {
        let (from, to) = (from.0 as usize, to.0 as usize);
        if to < self.latest.len() {
            self.latest[to] = self.latest[from];
            self.slots.copy_bit(from, to);
            self.slots.remove(from);
        }
    }

    /// Writes the moves into the leaves, and says what came of them, in the leaves' order.
    pub fn apply<L: Bucket<Resident = R>>(&mut self, leaves: &mut [L]) -> Vec<Applied> {
        if self.values.is_empty() {
            return Vec::new();
        }
        let least = leaves.len().saturating_mul(MOVES_PER_TASK).div_ceil(self.values.len());
        let applied =
            parallel::map_chunks(leaves, least, |first, leaves| self.apply_to(first, leaves));
        self.slots.clear();
        if self.values.capacity() > LARGE_BUFFER.max(8 * self.values.len()) {
            self.values = Vec::new();
        }
        self.values.clear();
        applied
    }

    /// `first` is the index of the first of the `leaves`.
    fn apply_to<L: Bucket<Resident = R>>(&self, first: usize, leaves: &mut [L]) -> Applied {
        let moved = self
            .slots
            .ones()
            .skip_while(|slot| slot / LANES < first)
            .take_while(|slot| slot / LANES < first + leaves.len());
        let slots: Vec<Slot> = moved.map(|slot| Slot(slot as u32)).collect();
        let mut applied = Applied { changed: Vec::with_capacity(slots.len()), leaves: Vec::new() };
        let mut gathered = Vec::with_capacity(GATHERED);
        for (round, some) in slots.chunks(GATHERED).enumerate() {
            gathered.clear();
            gathered.extend(
                some.iter().map(|slot| self.values[self.latest[slot.0 as usize] as usize].clone()),
            );
            for (i, (slot, resident)) in some.iter().zip(&gathered).enumerate() {
                let leaf = &mut leaves[slot.index() - first];
                if leaf.replace(slot.lane(), resident) {
                    applied.changed.push(resident.key() as u32);
                }
                if slots
                    .get(round * GATHERED + i + 1)
                    .is_none_or(|next| next.index() != slot.index())
                {
                    applied.leaves.push((slot.index(), leaf.summary()));
                }
            }
        }
        applied
    }
}

/// What came of the moves in some of the leaves.
pub(super) struct Applied {
    /// The keys of the residents that differ.
    pub changed: Vec<u32>,
    /// Each leaf that was written, with its new summary.
    pub leaves: Vec<(usize, (Bounds, u32))>,
}

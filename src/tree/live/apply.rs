//! Takes a sync's updates into a live tree.

use super::{
    Address, Bucket, LiveTree, Resident, Updates, Whereabouts, moves::Rewritten, settle::Straying,
};
use crate::{
    parallel,
    tree::{Tree, prefetch},
};

impl<L: Bucket> LiveTree<L> {
    /// Makes the updates. Calls `changed` with the key of each resident that is
    /// new, has gone, or differs from what it replaced.
    pub fn apply(&mut self, updates: Updates<L::Resident>, mut changed: impl FnMut(usize) + Send) {
        if updates.keys().is_empty() {
            return;
        }
        self.tidy();
        let (moved, others) =
            self.moves.note(updates.keys(), &self.addresses, self.tree.leaves.len());
        for update in others {
            let key = updates.keys()[update as usize].key();
            match updates.resident(update) {
                Some(resident) => self.admit(resident.clone()),
                None if self.remove(key, update) => changed(key),
                None => {}
            }
        }
        self.arriving.iter().for_each(|resident| changed(resident.key()));
        let scattered = self.make_moves(moved, &updates, changed);
        self.rehouse(&scattered);
        if parallel::pool().is_none() {
            // No other thread will do it later, and now the leaves are in the cache.
            self.tidy();
        }
    }

    /// Returns the leaves whose residents have strayed far.
    fn make_moves(
        &mut self,
        count: usize,
        updates: &Updates<L::Resident>,
        mut changed: impl FnMut(usize) + Send,
    ) -> Vec<u32> {
        let Self { tree: Tree { nodes, leaves }, links, untidy, .. } = self;
        let mut scattered = Vec::new();
        self.moves.apply(count, updates, leaves, &self.twigs, |rewritten, keys| {
            keys.iter().for_each(|&key| changed(key as usize));
            for (place, &Rewritten { bounds, layers, leaf, parent, straying }) in
                rewritten.iter().enumerate()
            {
                if let Some(later) = rewritten.get(place + 16) {
                    prefetch(&nodes[later.parent.index()]);
                }
                nodes[parent.index()].describe(parent.lane(), bounds, layers);
                links.mark_stale(links.parents[parent.index()]);
                match straying {
                    Straying::Barely => {}
                    Straying::Somewhat => untidy.push(leaf),
                    Straying::Far => scattered.push(leaf),
                }
            }
        });
        scattered
    }

    /// Adds a resident that has no lane to the arrivals.
    fn admit(&mut self, resident: L::Resident) {
        let key = resident.key();
        if let Whereabouts::Arriving(index) = self.find(key) {
            return self.arriving[index] = resident;
        }
        if key >= self.addresses.len() {
            self.addresses.resize(key + 1, Address::ABSENT);
        }
        self.addresses[key] = Address::arriving(self.arriving.len());
        self.arriving.push(resident);
        self.len += 1;
    }

    /// Returns whether the key had a resident, and no later update gives it another.
    fn remove(&mut self, key: usize, update: u32) -> bool {
        match self.find(key) {
            Whereabouts::Absent => return false,
            Whereabouts::Housed(slot) if self.moves.latest(slot) > Some(update) => return false,
            Whereabouts::Housed(slot) => {
                let last = self.tree.leaves[slot.index()].len() - 1;
                self.moves.transfer(slot.index(), last, slot.lane());
                self.vacate(slot);
            }
            Whereabouts::Arriving(index) => {
                self.arriving.swap_remove(index);
                if let Some(moved) = self.arriving.get(index) {
                    self.addresses[moved.key()] = Address::arriving(index);
                }
            }
        }
        self.addresses[key] = Address::ABSENT;
        self.len -= 1;
        true
    }
}

//! Applies a sync's updates to a dynamic tree.

use super::moves::Rewritten;
use super::optimize::Escape;
use super::{Address, DynamicBvh, Location, Proxy, ProxyLeaf, Updates};
use crate::bvh::{Bvh, prefetch};
use crate::{parallel, space::Space};

impl<L: ProxyLeaf> DynamicBvh<L> {
    pub fn of(space: Space, proxies: impl Iterator<Item = L::Proxy>) -> Self {
        let mut tree = Self::new(space);
        tree.insert(proxies);
        tree
    }

    pub fn insert(&mut self, proxies: impl Iterator<Item = L::Proxy>) {
        let mut updates = Updates::default();
        proxies.for_each(|proxy| updates.reserve(1).push(proxy.key(), Some(proxy)));
        self.apply(updates, |_| {});
    }

    /// Removes the proxies with these keys, and returns them. Each key must come only once.
    pub fn take(&mut self, keys: impl Iterator<Item = usize>) -> Vec<L::Proxy> {
        let (taken, mut updates) =
            (Vec::from_iter(keys.filter_map(|key| self.get(key))), Updates::default());
        taken.iter().for_each(|proxy| updates.reserve(1).push(proxy.key(), None));
        self.apply(updates, |_| {});
        taken
    }

    /// Applies the updates. Calls `changed` with the key of each proxy that is new, was removed, or
    /// differs from what it replaced.
    pub fn apply(&mut self, updates: Updates<L::Proxy>, mut changed: impl FnMut(usize) + Send) {
        if updates.keys().is_empty() {
            return;
        }
        self.reinsert_deferred();
        let (moved, others) =
            self.moves.record(updates.keys(), &self.addresses, self.tree.leaves.len());
        for update in others {
            let key = updates.keys()[update as usize].key();
            match updates.proxy(update) {
                Some(proxy) => self.add_pending(proxy.clone()),
                None if self.remove(key, update) => changed(key),
                None => {}
            }
        }
        self.pending.iter().for_each(|proxy| changed(proxy.key()));
        let escaped = self.make_moves(moved, &updates, changed);
        self.reinsert(&escaped);
        if parallel::pool().is_none() {
            // No other thread will do it later, and now the leaves are in the cache.
            self.reinsert_deferred();
        }
    }

    /// Returns the leaves whose proxies are far outside their cells.
    fn make_moves(
        &mut self,
        count: usize,
        updates: &Updates<L::Proxy>,
        mut changed: impl FnMut(usize) + Send,
    ) -> Vec<u32> {
        let Self { tree: Bvh { nodes, leaves, .. }, links, deferred, .. } = self;
        let mut escaped = Vec::new();
        self.moves.apply(count, updates, leaves, &self.leaf_infos, |rewritten, keys| {
            keys.iter().for_each(|&key| changed(key as usize));
            for (place, &Rewritten { bounds, layers, leaf, parent, escape }) in
                rewritten.iter().enumerate()
            {
                if let Some(later) = rewritten.get(place + 16) {
                    prefetch(&nodes[later.parent.index()]);
                }
                nodes[parent.index()].set_child(parent.lane(), bounds, layers);
                links.mark_stale(links.parents[parent.index()]);
                match escape {
                    Escape::Slight => {}
                    Escape::Moderate => deferred.push(leaf),
                    Escape::Far => escaped.push(leaf),
                }
            }
        });
        escaped
    }

    /// Makes a proxy that is in no leaf pending.
    fn add_pending(&mut self, proxy: L::Proxy) {
        let key = proxy.key();
        if let Location::Pending(index) = self.find(key) {
            return self.pending[index] = proxy;
        }
        if key >= self.addresses.len() {
            self.addresses.resize(key + 1, Address::ABSENT);
        }
        self.addresses[key] = Address::pending(self.pending.len());
        self.pending.push(proxy);
        self.len += 1;
    }

    /// Returns whether the key had a proxy, and no later update gives it another.
    fn remove(&mut self, key: usize, update: u32) -> bool {
        match self.find(key) {
            Location::Absent => return false,
            Location::InLeaf(slot) if self.moves.latest(slot) > Some(update) => return false,
            Location::InLeaf(slot) => {
                let last = self.tree.leaves[slot.index()].len() - 1;
                self.moves.transfer(slot.index(), last, slot.lane());
                self.remove_from_leaf(slot);
            }
            Location::Pending(index) => {
                self.pending.swap_remove(index);
                if let Some(moved) = self.pending.get(index) {
                    self.addresses[moved.key()] = Address::pending(index);
                }
            }
        }
        self.addresses[key] = Address::ABSENT;
        self.len -= 1;
        true
    }
}

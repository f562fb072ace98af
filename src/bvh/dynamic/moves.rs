//! New values for proxies that are already in a leaf.
//!
//! They come in the ECS's order, which is random in the tree. Writing each at once would cost
//! several cache misses. They are recorded first, and then written in one pass over the leaves.

use super::optimize::Escape;
use super::updates::UpdateKey;
use super::{Aabb, Address, LANES, LeafInfo, Location, Proxy, ProxyLeaf, Slot, Updates};
use crate::bvh::{lanes, simd::prefetch};
use crate::parallel;

use std::sync::Mutex;

/// A leaf is prefetched this many leaves before it is written.
const LOOKAHEAD: usize = 6;
const MOVES_PER_TASK: usize = 2048;
/// This many leaves are still in the cache when their boxes are computed.
const LEAVES_PER_LOCK: usize = 256;

#[derive(Default)]
pub(super) struct Moves {
    /// For each leaf, a bit for each lane that has a new value.
    lanes: Vec<u8>,
    /// For each such lane, the index of its update.
    latest: Vec<[u32; LANES]>,
}

/// A leaf after its moves.
pub(super) struct Rewritten {
    pub bounds: Aabb,
    pub layers: u32,
    pub leaf: u32,
    pub parent: Slot,
    pub escape: Escape,
}

impl Moves {
    /// Records the updates that are moves. Returns their number, and the indices of the other
    /// updates.
    #[inline(never)]
    pub fn record(
        &mut self,
        keys: &[UpdateKey],
        addresses: &[Address],
        leaves: usize,
    ) -> (usize, Vec<u32>) {
        if keys.len() > leaves {
            // Filling the array in order loads it into the cache faster than random writes would.
            self.latest.clear();
        }
        self.lanes.resize(leaves, 0);
        self.latest.resize(leaves, [0; LANES]);
        let (lanes, latest) = (&mut self.lanes[..leaves], &mut self.latest[..leaves]);
        let (mut moved, mut others) = (0, Vec::new());
        for (update, key) in keys.iter().enumerate() {
            match addresses.get(key.if_present()).map(|address| address.unpack()) {
                Some(Location::InLeaf(slot)) => {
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

    /// Keeps the record right when a proxy changes lane within its leaf, or is removed.
    pub fn transfer(&mut self, leaf: usize, from: usize, to: usize) {
        let lanes = &mut self.lanes[leaf];
        *lanes = (*lanes & !(1 << to) | (*lanes >> from & 1) << to) & !(1 << from);
        self.latest[leaf][to] = self.latest[leaf][from];
    }

    /// Writes about `count` moves into the leaves. Each task calls `report` with its rewritten
    /// leaves and the keys of the proxies that differ.
    pub fn apply<L: ProxyLeaf>(
        &mut self,
        count: usize,
        updates: &Updates<L::Proxy>,
        leaves: &mut [L],
        leaf_infos: &[LeafInfo],
        report: impl FnMut(&[Rewritten], &[u32]) + Send,
    ) {
        if count == 0 {
            return;
        }
        let report = Mutex::new(report);
        let least = leaves.len().saturating_mul(MOVES_PER_TASK).div_ceil(count);
        parallel::map_chunks(leaves, least, |first, leaves| {
            let moved = self.lanes.iter().enumerate().skip(first).take(leaves.len());
            let busy =
                Vec::from_iter(moved.filter(|(_, lanes)| **lanes != 0).map(|(leaf, _)| leaf));
            let (mut rewritten, mut changed) = (Vec::new(), Vec::new());
            for some in busy.chunks(LEAVES_PER_LOCK) {
                self.rewrite(some, updates, (first, leaves), leaf_infos, &mut changed);
                rewritten
                    .extend(some.iter().map(|&leaf| {
                        Rewritten::of(leaf, &leaves[leaf - first], &leaf_infos[leaf])
                    }));
                parallel::lock(&report)(&rewritten, &changed);
                rewritten.clear();
                changed.clear();
            }
        });
        self.lanes.fill(0);
    }

    /// `first` is the index of the first of the `leaves`.
    fn rewrite<L: ProxyLeaf>(
        &self,
        busy: &[usize],
        updates: &Updates<L::Proxy>,
        (first, leaves): (usize, &mut [L]),
        leaf_infos: &[LeafInfo],
        changed: &mut Vec<u32>,
    ) {
        for (place, &index) in busy.iter().enumerate() {
            if let Some(&later) = busy.get(place + LOOKAHEAD) {
                prefetch(&leaves[later - first]);
                prefetch(&leaf_infos[later]);
                for lane in lanes(self.lanes[later].into()) {
                    prefetch(updates.proxy(self.latest[later][lane]));
                }
            }
            let leaf = &mut leaves[index - first];
            for lane in lanes(self.lanes[index].into()) {
                if let Some(proxy) = updates.proxy(self.latest[index][lane])
                    && leaf.replace(lane, proxy)
                {
                    changed.push(proxy.key() as u32);
                }
            }
        }
    }
}

impl Rewritten {
    #[inline(always)]
    fn of(index: usize, leaf: &impl ProxyLeaf, leaf_info: &LeafInfo) -> Self {
        let (bounds, layers) = leaf.summary();
        let escape = Escape::of(leaf.overshoot(leaf_info.cell()), bounds);
        Self { bounds, layers, leaf: index as u32, parent: leaf_info.parent, escape }
    }
}

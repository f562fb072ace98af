//! Keeps a dynamic tree quick to search: reinserts escaped proxies, and rebuilds unbalanced
//! subtrees.

use super::{Address, DynamicBvh, Proxy, ProxyLeaf, Slot};
use crate::bvh::build_sah::{BuildItem, SplitTree, partition};
use crate::bvh::simd::prefetch;
use crate::bvh::{Aabb, Child, LANES, lanes};
use arrayvec::ArrayVec;
use core::mem::take;

/// Subtrees up to this size are rebuilt once a third of their proxies are new. Larger ones are
/// kept until their population changes, so that steady motion never costs a long frame.
const SMALL_SUBTREE: usize = 96;

/// How far a leaf's proxies are outside its cell.
#[derive(Clone, Copy)]
pub(super) enum Escape {
    /// Too little to matter. A proxy that only jitters on a border stays in its leaf.
    Slight,
    /// Too little to slow queries before the next update.
    Moderate,
    Far,
}

impl Escape {
    #[inline]
    pub fn of(overshoot: f32, leaf: Aabb) -> Self {
        match leaf.size().max_element() {
            size if overshoot > 0.3 * size => Self::Far,
            size if overshoot > 0.08 * size => Self::Moderate,
            _ => Self::Slight,
        }
    }
}

impl<L: ProxyLeaf> DynamicBvh<L> {
    /// Reinserts the proxies that escaped a little in the last update. It does not depend on the
    /// next update, so it can run while that is prepared.
    pub fn reinsert_deferred(&mut self) {
        if !self.deferred.is_empty() {
            let deferred = take(&mut self.deferred);
            self.reinsert(&deferred);
        }
    }

    /// Refits the tree, and inserts the pending proxies and those that have escaped from these
    /// leaves.
    pub(super) fn reinsert(&mut self, leaves: &[u32]) {
        for (place, &leaf) in leaves.iter().enumerate() {
            if let Some(&later) = leaves.get(place + 4) {
                prefetch(&self.tree.leaves[later as usize]);
                prefetch(&self.leaf_infos[later as usize]);
            }
            if let Some(&next) = leaves.get(place + 2) {
                prefetch(&self.node_infos[self.leaf_infos[next as usize].parent.index()].proxies);
            }
            self.remove_escaped(leaf as usize);
        }
        self.refit(Child::ROOT.index());
        if self.pending.is_empty() && self.node_infos[0].removals == 0 {
            return;
        }
        let is_mostly_free = 2 * self.free_leaves.len() > self.leaf_infos.len();
        if is_mostly_free
            || self.is_outgrown(0, self.pending.len())
            || !self.insert_below(0, &mut self.entries_from(0))
        {
            self.rebuild_all();
        }
        // If it were kept between updates, the scratch space would be as large as the tree.
        (self.pending, self.splits) = (Vec::new(), SplitTree::default());
    }

    fn entries_from(&self, first: usize) -> Vec<BuildItem> {
        let insertions = self.pending.iter().enumerate().skip(first);
        insertions.map(|(index, proxy)| BuildItem::new(proxy.bounds(), index)).collect()
    }

    pub(super) fn population(&self, node: usize) -> usize {
        self.node_infos[node].proxies.iter().sum::<u32>() as usize
    }

    fn is_outgrown(&self, node: usize, insertions: usize) -> bool {
        let node_info = &self.node_infos[node];
        let population = self.population(node) + insertions;
        let has_turned_over = node_info.insertions as usize + insertions > population / 3;
        population > 2 * node_info.built_for.iter().sum::<u32>() as usize
            || insertions > population / 2
            || (has_turned_over && population <= SMALL_SUBTREE)
    }

    /// Makes the proxies that are outside a leaf's cell pending.
    fn remove_escaped(&mut self, leaf: usize) {
        let cell = self.leaf_infos[leaf].cell();
        for lane in (0..self.tree.leaves[leaf].len()).rev() {
            let proxy = self.tree.leaves[leaf].get(lane);
            let centre = proxy.bounds().centre();
            if !cell.contains(Aabb { min: centre, max: centre }) {
                self.remove_from_leaf(Slot::new(leaf, lane));
                self.pending.push(proxy);
            }
        }
    }

    /// Inserts each entry into the child of `node` whose cell holds its centre, and rebuilds
    /// unbalanced subtrees. Returns false, and changes nothing, if `node` itself is unbalanced.
    fn insert_below(&mut self, node: usize, mut entries: &mut [BuildItem]) -> bool {
        let (insertions, mut proxies) = (entries.len() as u32, self.node_infos[node].proxies);
        // All entries are sorted before any is inserted, so that the children are prefetched
        // together.
        let mut groups = ArrayVec::<_, LANES>::new();
        while let Some(first) = entries.first() {
            let lane = self.lane_for(node, first);
            let cell = self.node_infos[node].cells.get(lane);
            let is_last = groups.remaining_capacity() == 1;
            let count = 1 + partition(&mut entries[1..], |entry| {
                let centre = entry.centre();
                is_last | cell.contains(Aabb { min: centre, max: centre })
            });
            match self.tree.nodes[node].child(lane) {
                child if child.is_leaf() => prefetch(&self.tree.leaves[child.index()]),
                child => {
                    prefetch(&self.tree.nodes[child.index()]);
                    prefetch(&self.node_infos[child.index()]);
                }
            }
            proxies[lane] += count as u32;
            groups.push((lane, entries.split_off_mut(..count).unwrap_or_default()));
        }
        let node_info = &mut self.node_infos[node];
        let lost = node_info.built_for.iter().zip(proxies).map(|(was, is)| was.saturating_sub(is));
        if lost.sum::<u32>() > node_info.built_for.iter().sum::<u32>() / 3 {
            return false;
        }
        node_info.insertions = node_info.insertions.saturating_add(insertions);
        let mut unchecked = take(&mut node_info.removals);
        for (lane, neighbours) in groups {
            self.insert_at(Slot::new(node, lane), neighbours);
            unchecked &= !(1 << lane);
        }
        for lane in lanes(unchecked.into()) {
            let child = self.tree.nodes[node].child(lane);
            if !child.is_leaf() && !self.insert_below(child.index(), &mut []) {
                self.rebuild(Slot::new(node, lane), &[]);
            }
        }
        true
    }

    /// The children's cells fill their parent's cell, so one of them holds the entry's centre.
    fn lane_for(&self, node: usize, entry: &BuildItem) -> usize {
        let mut holds = [true; LANES];
        for ([low, high], at) in self.node_infos[node].cells.0.iter().zip(entry.centre().to_array())
        {
            for lane in 0..LANES {
                holds[lane] &= (low[lane] <= at) & (at <= high[lane]);
            }
        }
        holds.iter().position(|&holds| holds).unwrap_or(0)
    }

    fn insert_at(&mut self, slot: Slot, entries: &mut [BuildItem]) {
        let child = self.tree.nodes[slot.index()].child(slot.lane());
        let index = child.index();
        if child.is_leaf() && self.tree.leaves[index].len() + entries.len() <= L::CAPACITY {
            self.fill_leaf(index, entries);
            self.refit_and_count(slot);
        } else if !child.is_leaf()
            && !self.is_outgrown(index, entries.len())
            && self.insert_below(index, entries)
        {
            self.refit_and_count(slot);
        } else {
            self.rebuild(slot, entries);
        }
    }

    fn fill_leaf(&mut self, leaf: usize, entries: &[BuildItem]) {
        let bucket = &mut self.tree.leaves[leaf];
        for entry in entries {
            let (proxy, lane) = (&self.pending[entry.index()], bucket.len());
            self.addresses[proxy.key()] = Address(Slot::new(leaf, lane).0);
            bucket.set(lane, proxy.clone());
        }
    }

    /// Replaces a child with a new subtree for its proxies and the inserted ones.
    fn rebuild(&mut self, slot: Slot, inserted: &[BuildItem]) {
        let (node, first) = (slot.index(), self.pending.len());
        let old = self.tree.nodes[node].child(slot.lane());
        self.free_subtree(old);
        let mut entries = self.entries_from(first);
        entries.extend_from_slice(inserted);
        let mut splits = take(&mut self.splits);
        let root = splits.make(self.space, &mut entries, L::CAPACITY);
        let cell = self.node_infos[node].cells.get(slot.lane());
        let spare = (0..LANES).find(|&lane| self.tree.nodes[node].child(lane) == Child::NONE);
        match spare.filter(|_| old.is_leaf()) {
            // A leaf that overflows uses a free lane of its parent if it can, to keep the tree
            // shallow.
            Some(spare) => {
                for ((half, cell), lane) in
                    splits.collapse_to(root, cell, 2).into_iter().zip([slot.lane(), spare])
                {
                    self.build_subtree(Slot::new(node, lane), &splits, half, cell, &entries);
                }
                let built_for = &mut self.node_infos[node].built_for;
                built_for[spare] = built_for[slot.lane()] / 2;
                built_for[slot.lane()] -= built_for[spare];
            }
            None => self.build_subtree(slot, &splits, root, cell, &entries),
        }
        self.splits = splits;
        self.pending.truncate(first);
    }

    fn rebuild_all(&mut self) {
        self.free_subtree(Child::ROOT);
        let mut entries = self.entries_from(0);
        let mut splits = take(&mut self.splits);
        let root = splits.make(self.space, &mut entries, L::CAPACITY);
        let (pending, addresses) = (take(&mut self.pending), take(&mut self.addresses));
        *self = Self { pending, addresses, len: self.len, ..Self::without_root(self.space) };
        self.tree.leaves = Vec::with_capacity(splits.leaf_count());
        self.leaf_infos = Vec::with_capacity(splits.leaf_count());
        self.build_node(Slot::NONE, &splits, root, Aabb::ALL, &entries);
        self.splits = splits;
    }

    /// Builds the subtree for one split, as the child in a slot.
    fn build_subtree(
        &mut self,
        slot: Slot,
        splits: &SplitTree,
        split: usize,
        cell: Aabb,
        entries: &[BuildItem],
    ) {
        let child = match splits.leaf_range(split) {
            Some(range) => {
                let leaf = self.new_leaf(slot, cell);
                self.fill_leaf(leaf, &entries[range]);
                Child::leaf(leaf)
            }
            None => self.build_node(slot, splits, split, cell, entries),
        };
        self.tree.nodes[slot.index()].children[slot.lane()] = child.0;
        self.node_infos[slot.index()].cells.set(slot.lane(), cell);
        self.refit_and_count(slot);
    }

    fn build_node(
        &mut self,
        parent: Slot,
        splits: &SplitTree,
        split: usize,
        cell: Aabb,
        entries: &[BuildItem],
    ) -> Child {
        let node = self.new_node(parent);
        for (lane, (below, cell)) in splits.children(split, cell).into_iter().enumerate() {
            self.build_subtree(Slot::new(node, lane), splits, below, cell, entries);
        }
        self.node_infos[node].built_for = self.node_infos[node].proxies;
        Child::node(node)
    }
}

//! Keeps a live tree in shape: refits it, rehouses strays and rebuilds what has worn out.

use super::{Address, Bucket, Links, LiveTree, Resident, Slot, moves::Moves};
use crate::tree::{
    Bounds, Child, LANES,
    build::{Entry, Plan, partition},
    lanes,
    wide::prefetch,
};
use arrayvec::ArrayVec;

/// Subtrees up to this size are rebuilt once a third of their residents are new. Larger ones are
/// kept until their population changes, so that steady motion never costs a long frame.
const SMALL_SUBTREE: usize = 96;

/// How far a leaf's residents have left its cell.
#[derive(Clone, Copy)]
pub(super) enum Straying {
    /// Too little to matter. What only trembles on a border stays where it is.
    Barely,
    /// Too little to slow queries before the next update.
    Somewhat,
    Far,
}

impl Straying {
    #[inline]
    pub fn of(overshoot: f32, leaf: Bounds) -> Self {
        match leaf.size().max_element() {
            size if overshoot > 0.3 * size => Self::Far,
            size if overshoot > 0.08 * size => Self::Somewhat,
            _ => Self::Barely,
        }
    }
}

impl<L: Bucket> LiveTree<L> {
    /// Rehouses what strayed a little in the last update. It needs nothing from the next one, so
    /// it can run while that is being worked out.
    pub fn tidy(&mut self) {
        if !self.untidy.is_empty() {
            let untidy = core::mem::take(&mut self.untidy);
            self.rehouse(&untidy);
        }
    }

    /// Refits what is stale, and houses the arrivals and the strays of these leaves.
    pub(super) fn rehouse(&mut self, leaves: &[u32]) {
        for (place, &leaf) in leaves.iter().enumerate() {
            if let Some(&later) = leaves.get(place + 4) {
                prefetch(&self.tree.leaves[later as usize]);
                prefetch(&self.twigs[later as usize]);
            }
            if let Some(&next) = leaves.get(place + 2) {
                prefetch(&self.branches[self.twigs[next as usize].parent.index()].residents);
            }
            self.evict_strays(leaf as usize);
        }
        self.refit(Child::ROOT.index());
        if self.arriving.is_empty() && self.branches[0].departures == 0 {
            return;
        }
        let is_mostly_free = 2 * self.free_leaves.len() > self.twigs.len();
        if is_mostly_free
            || self.is_outgrown(0, self.arriving.len())
            || !self.house_below(0, &mut self.entries_from(0))
        {
            self.rebuild_all();
        }
        // Kept between updates, scratch space would be as large as the tree itself.
        (self.arriving, self.plan) = (Vec::new(), Plan::default());
    }

    fn entries_from(&self, first: usize) -> Vec<Entry> {
        let arrivals = self.arriving.iter().enumerate().skip(first);
        arrivals.map(|(index, resident)| Entry::new(resident.bounds(), index)).collect()
    }

    fn population(&self, node: usize) -> usize {
        self.branches[node].residents.iter().sum::<u32>() as usize
    }

    fn is_outgrown(&self, node: usize, arrivals: usize) -> bool {
        let branch = &self.branches[node];
        let population = self.population(node) + arrivals;
        let has_turned_over = branch.arrivals as usize + arrivals > population / 3;
        population > 2 * branch.built_for.iter().sum::<u32>() as usize
            || arrivals > population / 2
            || (has_turned_over && population <= SMALL_SUBTREE)
    }

    /// Recomputes the stale boxes under a node.
    fn refit(&mut self, node: usize) {
        for lane in lanes(core::mem::take(&mut self.links.stale[node]).into()) {
            let child = self.tree.nodes[node].child(lane);
            if !child.is_leaf() {
                self.refit(child.index());
            }
            self.describe(Slot::new(node, lane));
        }
    }

    /// Sends the residents that are outside a leaf's cell to the arrivals.
    fn evict_strays(&mut self, leaf: usize) {
        let cell = self.twigs[leaf].cell();
        for lane in (0..self.tree.leaves[leaf].len()).rev() {
            let resident = self.tree.leaves[leaf].get(lane);
            let centre = resident.bounds().centre();
            if !cell.contains(Bounds { min: centre, max: centre }) {
                self.vacate(Slot::new(leaf, lane));
                self.arriving.push(resident);
            }
        }
    }

    /// Writes a child's box and layers into its parent's lane.
    #[inline]
    fn describe(&mut self, slot: Slot) {
        let child = self.tree.nodes[slot.index()].child(slot.lane());
        let (bounds, layers) = if child.is_leaf() {
            self.tree.leaves[child.index()].summary()
        } else {
            let node = &self.tree.nodes[child.index()];
            (node.boxes.union(), node.layers.iter().fold(0, |all, layers| all | layers))
        };
        self.tree.nodes[slot.index()].describe(slot.lane(), bounds, layers);
    }

    /// The same, and its population too.
    fn summarise(&mut self, slot: Slot) {
        self.describe(slot);
        let child = self.tree.nodes[slot.index()].child(slot.lane());
        let index = child.index();
        let population =
            if child.is_leaf() { self.tree.leaves[index].len() } else { self.population(index) };
        self.branches[slot.index()].residents[slot.lane()] = population as u32;
    }

    /// Hands each entry to the child of `node` whose cell holds its centre, and rebuilds what has
    /// lost its balance below. Returns false, having changed nothing, if `node` itself has.
    fn house_below(&mut self, node: usize, mut entries: &mut [Entry]) -> bool {
        let (arrivals, mut residents) = (entries.len() as u32, self.branches[node].residents);
        // All are sorted before any is housed, so that the children are fetched together.
        let mut groups = ArrayVec::<_, LANES>::new();
        while let Some(first) = entries.first() {
            let lane = self.lane_for(node, first);
            let cell = self.branches[node].cells.get(lane);
            let is_last = groups.remaining_capacity() == 1;
            let count = 1 + partition(&mut entries[1..], |entry| {
                let centre = entry.centre();
                is_last | cell.contains(Bounds { min: centre, max: centre })
            });
            match self.tree.nodes[node].child(lane) {
                child if child.is_leaf() => prefetch(&self.tree.leaves[child.index()]),
                child => {
                    prefetch(&self.tree.nodes[child.index()]);
                    prefetch(&self.branches[child.index()]);
                }
            }
            residents[lane] += count as u32;
            groups.push((lane, entries.split_off_mut(..count).unwrap_or_default()));
        }
        let branch = &mut self.branches[node];
        let lost = branch.built_for.iter().zip(residents).map(|(was, is)| was.saturating_sub(is));
        if lost.sum::<u32>() > branch.built_for.iter().sum::<u32>() / 3 {
            return false;
        }
        branch.arrivals = branch.arrivals.saturating_add(arrivals);
        let mut unchecked = core::mem::take(&mut branch.departures);
        for (lane, neighbours) in groups {
            self.house(Slot::new(node, lane), neighbours);
            unchecked &= !(1 << lane);
        }
        for lane in lanes(unchecked.into()) {
            let child = self.tree.nodes[node].child(lane);
            if !child.is_leaf() && !self.house_below(child.index(), &mut []) {
                self.rebuild(Slot::new(node, lane), &[]);
            }
        }
        true
    }

    /// The cells fill their parent's, so one of them holds the centre.
    fn lane_for(&self, node: usize, entry: &Entry) -> usize {
        let mut holds = [true; LANES];
        for ([low, high], at) in self.branches[node].cells.0.iter().zip(entry.centre().to_array()) {
            for lane in 0..LANES {
                holds[lane] &= (low[lane] <= at) & (at <= high[lane]);
            }
        }
        holds.iter().position(|&holds| holds).unwrap_or(0)
    }

    fn house(&mut self, slot: Slot, entries: &mut [Entry]) {
        let child = self.tree.nodes[slot.index()].child(slot.lane());
        let index = child.index();
        if child.is_leaf() && self.tree.leaves[index].len() + entries.len() <= L::CAPACITY {
            self.move_in(index, entries);
            self.summarise(slot);
        } else if !child.is_leaf()
            && !self.is_outgrown(index, entries.len())
            && self.house_below(index, entries)
        {
            self.summarise(slot);
        } else {
            self.rebuild(slot, entries);
        }
    }

    fn move_in(&mut self, leaf: usize, entries: &[Entry]) {
        let bucket = &mut self.tree.leaves[leaf];
        for entry in entries {
            let (resident, lane) = (&self.arriving[entry.index()], bucket.len());
            self.addresses[resident.key()] = Address(Slot::new(leaf, lane).0);
            bucket.set(lane, resident.clone());
        }
    }

    /// Replaces a child with a new subtree for its residents and the newcomers.
    fn rebuild(&mut self, slot: Slot, newcomers: &[Entry]) {
        let (node, first) = (slot.index(), self.arriving.len());
        let old = self.tree.nodes[node].child(slot.lane());
        self.demolish(old);
        let mut entries = self.entries_from(first);
        entries.extend_from_slice(newcomers);
        let mut plan = core::mem::take(&mut self.plan);
        let root = plan.make(self.space, &mut entries, L::CAPACITY);
        let cell = self.branches[node].cells.get(slot.lane());
        let spare = (0..LANES).find(|&lane| self.tree.nodes[node].child(lane) == Child::NONE);
        match spare.filter(|_| old.is_leaf()) {
            // A leaf that overflows splits sideways while it can, to keep the tree shallow.
            Some(spare) => {
                for ((half, cell), lane) in
                    plan.spread_over(root, cell, 2).into_iter().zip([slot.lane(), spare])
                {
                    self.erect(Slot::new(node, lane), &plan, half, cell, &entries);
                }
                let built_for = &mut self.branches[node].built_for;
                built_for[spare] = built_for[slot.lane()] / 2;
                built_for[slot.lane()] -= built_for[spare];
            }
            None => self.erect(slot, &plan, root, cell, &entries),
        }
        self.plan = plan;
        self.arriving.truncate(first);
    }

    fn rebuild_all(&mut self) {
        self.demolish(Child::ROOT);
        let mut entries = self.entries_from(0);
        let mut plan = core::mem::take(&mut self.plan);
        let root = plan.make(self.space, &mut entries, L::CAPACITY);
        self.tree.nodes = Vec::new();
        self.branches = Vec::new();
        self.links = Links::default();
        self.free_nodes = Vec::new();
        self.free_leaves = Vec::new();
        self.untidy = Vec::new();
        self.moves = Moves::default();
        self.tree.leaves = Vec::with_capacity(plan.leaf_count());
        self.twigs = Vec::with_capacity(plan.leaf_count());
        self.erect_node(Slot::NONE, &plan, root, Bounds::ALL, &entries);
        self.plan = plan;
    }

    /// Builds one split of a plan into a lane.
    fn erect(&mut self, slot: Slot, plan: &Plan, split: usize, cell: Bounds, entries: &[Entry]) {
        let child = match plan.leaf_range(split) {
            Some(range) => {
                let leaf = self.new_leaf(slot, cell);
                self.move_in(leaf, &entries[range]);
                Child::leaf(leaf)
            }
            None => self.erect_node(slot, plan, split, cell, entries),
        };
        self.tree.nodes[slot.index()].children[slot.lane()] = child.0;
        self.branches[slot.index()].cells.set(slot.lane(), cell);
        self.summarise(slot);
    }

    fn erect_node(
        &mut self,
        parent: Slot,
        plan: &Plan,
        split: usize,
        cell: Bounds,
        entries: &[Entry],
    ) -> Child {
        let node = self.new_node(parent);
        for (lane, (below, cell)) in plan.children(split, cell).into_iter().enumerate() {
            self.erect(Slot::new(node, lane), plan, below, cell, entries);
        }
        self.branches[node].built_for = self.branches[node].residents;
        Child::node(node)
    }
}

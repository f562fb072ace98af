//! Refits the boxes of a dynamic tree to its contents, from the changed leaves up.

use super::{DynamicBvh, ProxyLeaf, Slot};
use crate::bvh::lanes;

/// What a refit needs for each node. It is compact, to stay in the cache.
#[derive(Default)]
pub(super) struct Links {
    pub parents: Vec<Slot>,
    /// The lanes whose boxes are out of date.
    pub stale: Vec<u8>,
}

impl Links {
    #[inline]
    pub fn mark_stale(&mut self, mut slot: Slot) {
        while slot != Slot::NONE {
            let ancestors_know = self.stale[slot.index()] != 0;
            self.stale[slot.index()] |= 1 << slot.lane();
            if ancestors_know {
                break;
            }
            slot = self.parents[slot.index()];
        }
    }
}

impl<L: ProxyLeaf> DynamicBvh<L> {
    /// Recomputes the stale boxes under a node.
    pub(super) fn refit(&mut self, node: usize) {
        for lane in lanes(core::mem::take(&mut self.links.stale[node]).into()) {
            let child = self.tree.nodes[node].child(lane);
            if !child.is_leaf() {
                self.refit(child.index());
            }
            self.refit_child(Slot::new(node, lane));
        }
    }

    /// Writes a child's box and layers into its parent's lane.
    #[inline]
    pub(super) fn refit_child(&mut self, slot: Slot) {
        let child = self.tree.nodes[slot.index()].child(slot.lane());
        let (bounds, layers) = if child.is_leaf() {
            self.tree.leaves[child.index()].summary()
        } else {
            let node = &self.tree.nodes[child.index()];
            (node.boxes.union(), node.layers.iter().fold(0, |all, layers| all | layers))
        };
        self.tree.nodes[slot.index()].set_child(slot.lane(), bounds, layers);
    }

    /// The same, and its population too.
    pub(super) fn refit_and_count(&mut self, slot: Slot) {
        self.refit_child(slot);
        let child = self.tree.nodes[slot.index()].child(slot.lane());
        let index = child.index();
        let population =
            if child.is_leaf() { self.tree.leaves[index].len() } else { self.population(index) };
        self.node_infos[slot.index()].proxies[slot.lane()] = population as u32;
    }
}

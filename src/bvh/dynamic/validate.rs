//! Checks the invariants of a dynamic tree between updates.

use super::{DynamicBvh, Proxy, ProxyLeaf, Slot};
use crate::bvh::{Aabb, Child, LANES};

type Checked<T = ()> = Result<T, &'static str>;

fn require(holds: bool, failure: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(failure) }
}

/// What a subtree holds.
#[derive(Clone, Copy)]
struct Summary {
    bounds: Aabb,
    layers: u32,
    proxies: usize,
    nodes: usize,
    leaves: usize,
}

impl<L: ProxyLeaf> DynamicBvh<L> {
    /// Says what is wrong, if anything is.
    pub fn validate(&self) -> Checked {
        let all = self.validate_node(Child::ROOT.index(), Slot::NONE, Aabb::ALL)?;
        let (nodes, leaves) = (self.tree.nodes.len(), self.tree.leaves.len());
        require(self.pending.is_empty(), "a proxy waits for a leaf")?;
        require(all.proxies == self.len && self.keys().count() == self.len, "the count is wrong")?;
        require(all.nodes + self.free_nodes.len() == nodes, "a node has leaked")?;
        require(all.leaves + self.free_leaves.len() == leaves, "a leaf has leaked")?;
        require(all.leaves <= 4 * self.len.div_ceil(L::CAPACITY) + LANES, "most leaves are unused")
    }

    fn validate_node(&self, index: usize, parent: Slot, cell: Aabb) -> Checked<Summary> {
        require(self.links.parents[index] == parent, "a node has the wrong parent")?;
        require(self.links.stale[index] == 0, "a node waits for a refit")?;
        let (node, node_info) = (&self.tree.nodes[index], &self.node_infos[index]);
        let mut all = Summary { bounds: Aabb::EMPTY, layers: 0, proxies: 0, nodes: 1, leaves: 0 };
        for lane in (0..LANES).filter(|&lane| node.child(lane) != Child::NONE) {
            let (child, slot, own_cell) =
                (node.child(lane), Slot::new(index, lane), node_info.cells.get(lane));
            require(cell.contains(own_cell), "a cell is outside its parent's")?;
            let below = match child.is_leaf() {
                true => self.validate_leaf(child.index(), slot, own_cell)?,
                false => self.validate_node(child.index(), slot, own_cell)?,
            };
            require(node.boxes.get(lane) == below.bounds, "a box does not fit its contents")?;
            require(node.layers[lane] == below.layers, "a child's layers are wrong")?;
            require(node_info.proxies[lane] as usize == below.proxies, "a child's count is wrong")?;
            all = Summary {
                bounds: all.bounds.union(below.bounds),
                layers: all.layers | below.layers,
                proxies: all.proxies + below.proxies,
                nodes: all.nodes + below.nodes,
                leaves: all.leaves + below.leaves,
            };
        }
        Ok(all)
    }

    fn validate_leaf(&self, index: usize, parent: Slot, cell: Aabb) -> Checked<Summary> {
        let (leaf, leaf_info) = (&self.tree.leaves[index], &self.leaf_infos[index]);
        require(
            leaf_info.parent == parent && leaf_info.cell() == cell,
            "a leaf has the wrong parent or cell",
        )?;
        let (bounds, layers) = leaf.summary();
        for lane in 0..leaf.len() {
            let proxy = leaf.get(lane);
            require(self.locate(proxy.key()) == Some((index, lane)), "an address is wrong")?;
            require(bounds.contains(proxy.bounds()), "a proxy is outside its leaf's box")?;
        }
        Ok(Summary { bounds, layers, proxies: leaf.len(), nodes: 0, leaves: 1 })
    }
}

//! Checks all that a dynamic tree keeps true between updates.

use super::{Bucket, LiveTree, Resident, Slot};
use crate::tree::{Bounds, Child, LANES};

type Checked<T = ()> = Result<T, &'static str>;

fn require(holds: bool, failure: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(failure) }
}

/// What a subtree holds.
#[derive(Clone, Copy)]
struct Summary {
    bounds: Bounds,
    layers: u32,
    residents: usize,
    nodes: usize,
    leaves: usize,
}

impl<L: Bucket> LiveTree<L> {
    /// Says what is wrong, if anything is.
    pub fn validate(&self) -> Checked {
        let all = self.validate_node(Child::ROOT.index(), Slot::NONE, Bounds::ALL)?;
        let (nodes, leaves) = (self.tree.nodes.len(), self.tree.leaves.len());
        require(self.arriving.is_empty(), "a resident waits for a leaf")?;
        require(
            all.residents == self.len && self.keys().count() == self.len,
            "the count is wrong",
        )?;
        require(all.nodes + self.free_nodes.len() == nodes, "a node has leaked")?;
        require(all.leaves + self.free_leaves.len() == leaves, "a leaf has leaked")?;
        require(all.leaves <= 4 * self.len.div_ceil(L::CAPACITY) + LANES, "most leaves are unused")
    }

    fn validate_node(&self, index: usize, parent: Slot, cell: Bounds) -> Checked<Summary> {
        require(self.links.parents[index] == parent, "a node has the wrong parent")?;
        require(self.links.stale[index] == 0, "a node waits for a refit")?;
        let (node, branch) = (&self.tree.nodes[index], &self.branches[index]);
        let mut all =
            Summary { bounds: Bounds::EMPTY, layers: 0, residents: 0, nodes: 1, leaves: 0 };
        for lane in (0..LANES).filter(|&lane| node.child(lane) != Child::NONE) {
            let (child, slot, own_cell) =
                (node.child(lane), Slot::new(index, lane), branch.cells.get(lane));
            require(cell.contains(own_cell), "a cell is outside its parent's")?;
            let below = match child.is_leaf() {
                true => self.validate_leaf(child.index(), slot, own_cell)?,
                false => self.validate_node(child.index(), slot, own_cell)?,
            };
            require(node.boxes.get(lane) == below.bounds, "a box does not fit its contents")?;
            require(node.layers[lane] == below.layers, "a child's layers are wrong")?;
            require(
                branch.residents[lane] as usize == below.residents,
                "a child's count is wrong",
            )?;
            all = Summary {
                bounds: all.bounds.union(below.bounds),
                layers: all.layers | below.layers,
                residents: all.residents + below.residents,
                nodes: all.nodes + below.nodes,
                leaves: all.leaves + below.leaves,
            };
        }
        Ok(all)
    }

    fn validate_leaf(&self, index: usize, parent: Slot, cell: Bounds) -> Checked<Summary> {
        let (leaf, twig) = (&self.tree.leaves[index], &self.twigs[index]);
        require(
            twig.parent == parent && twig.cell() == cell,
            "a leaf has the wrong parent or cell",
        )?;
        let (bounds, layers) = leaf.summary();
        for lane in 0..leaf.len() {
            let resident = leaf.get(lane);
            require(self.place(resident.key()) == Some((index, lane)), "an address is wrong")?;
            require(bounds.contains(resident.bounds()), "a resident is outside its leaf's box")?;
        }
        Ok(Summary { bounds, layers, residents: leaf.len(), nodes: 0, leaves: 1 })
    }
}

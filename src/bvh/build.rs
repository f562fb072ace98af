//! Builds a static tree over segments or triangles.

use super::build_sah::{BuildItem, SplitTree};
use super::{Aabb, Bvh, Child, LANES, Node, Simplices};
use crate::space::Space;
use bevy::math::Vec3;

impl<const CORNERS: usize> Bvh<Simplices<CORNERS>> {
    /// Builds a tree over the simplices `0..count`, except where `simplex` returns `None`.
    pub fn build(
        space: Space,
        count: usize,
        simplex: impl Fn(usize) -> Option<[Vec3; CORNERS]>,
    ) -> Self {
        let mut entries = Vec::with_capacity(count);
        entries.extend((0..count).filter_map(|part| {
            let bounds = Aabb::around(&simplex(part)?).with_slack();
            Some(BuildItem::new(bounds, part))
        }));
        let mut splits = SplitTree::default();
        let root = splits.make(space, &mut entries, LANES);
        let mut tree = Self::new(Vec::new(), Vec::with_capacity(splits.leaf_count()));
        tree.add_node(&splits, root, &|range| {
            let parts = entries[range].iter().map(BuildItem::index);
            Simplices::new(parts.filter_map(|part| Some((part as u32, simplex(part)?))))
        });
        tree.nodes.shrink_to_fit();
        tree.slack = tree.bounds().slack();
        tree
    }

    fn add_node(
        &mut self,
        splits: &SplitTree,
        split: usize,
        leaf: &impl Fn(core::ops::Range<usize>) -> Simplices<CORNERS>,
    ) -> Child {
        let node = self.nodes.len();
        self.nodes.push(Node::EMPTY);
        for (lane, (below, _)) in splits.children(split, Aabb::ALL).into_iter().enumerate() {
            let child = match splits.leaf_range(below) {
                Some(range) => {
                    self.leaves.push(leaf(range));
                    Child::leaf(self.leaves.len() - 1)
                }
                None => self.add_node(splits, below, leaf),
            };
            self.nodes[node].children[lane] = child.0;
            self.nodes[node].boxes.set(lane, splits.bounds(below));
        }
        Child::node(node)
    }
}

//! Builds a static tree over segments or triangles.

use super::build_sah::{BuildItem, SplitTree};
use super::{Aabb, Bvh, Child, Node, Refitter, Simplices};
use crate::{parallel, space::Space};
use bevy::math::Vec3;
use core::ops::Range;

/// Segments or triangles that share numbered vertices.
pub(crate) trait Indexed<const CORNERS: usize>: Sync {
    /// Parts are numbered below this.
    fn count(&self) -> usize;
    /// Whether a number is that of a part. A strip skips some where it restarts.
    #[inline(always)]
    fn has_part(&self, _: usize) -> bool {
        true
    }
    fn vertices(&self, part: usize) -> [u32; CORNERS];
    fn position(&self, vertex: u32) -> Vec3;
}

impl<const CORNERS: usize> Bvh<Simplices<CORNERS>> {
    /// The tree, and what it needs to follow the vertices when they move.
    pub fn build(space: Space, parts: &impl Indexed<CORNERS>) -> (Self, Refitter) {
        let mut entries = Vec::with_capacity(parts.count());
        parallel::map_pages(|| {}, &mut entries, BuildItem::new(Aabb::EMPTY, 0));
        for part in (0..parts.count()).filter(|&part| parts.has_part(part)) {
            let mut bounds = Aabb::EMPTY;
            for vertex in parts.vertices(part) {
                bounds = bounds.union(Aabb::around(&[parts.position(vertex)]));
            }
            entries.push(BuildItem::new(bounds.with_slack(), part));
        }
        let mut splits = SplitTree::default();
        let root = splits.make_in_parallel(space, &mut entries);
        let (mut links, mut leaves) = (Links::default(), Vec::with_capacity(splits.leaf_count()));
        let link = || {
            let splits = splits;
            links.leaves.reserve(splits.leaf_count());
            links.add_node(&splits, root);
            links.nodes.shrink_to_fit();
        };
        parallel::map_pages(link, &mut leaves, Simplices::of_parts([].into_iter()));
        let Links { nodes, leaves: ranges, mut refitter } = links;
        leaves.extend(ranges.into_iter().map(|range| {
            let entries = &entries[range.start as usize..range.end as usize];
            Simplices::of_parts(entries.iter().map(|entry| entry.index() as u32))
        }));
        let mut tree = Self::new(nodes, leaves);
        refitter.fit(&mut tree, parts);
        (tree, refitter)
    }

    /// The leaf on the low side of every split.
    pub fn corner_leaf(&self) -> Option<&Simplices<CORNERS>> {
        let mut child = Child::ROOT;
        while !child.is_leaf() {
            child = self.nodes[child.index()].child(0);
        }
        self.leaves.get(child.index())
    }
}

/// A tree with no boxes or corners yet. A node comes before its descendants, and leaves are in the
/// order of their parents.
#[derive(Default)]
struct Links {
    nodes: Vec<Node>,
    /// The entries of each.
    leaves: Vec<Range<u32>>,
    refitter: Refitter,
}

impl Links {
    fn add_node(&mut self, splits: &SplitTree, split: usize) -> Child {
        let (node, children) = (self.nodes.len(), splits.children(split, Aabb::ALL));
        self.nodes.push(Node::EMPTY);
        self.refitter.add_node(self.leaves.len());
        for (lane, &(below, _)) in children.iter().enumerate() {
            if let Some(range) = splits.leaf_range(below) {
                self.nodes[node].children[lane] = Child::leaf(self.leaves.len()).0;
                self.leaves.push(range.start as u32..range.end as u32);
            }
        }
        for (lane, &(below, _)) in children.iter().enumerate() {
            if splits.leaf_range(below).is_none() {
                self.nodes[node].children[lane] = self.add_node(splits, below).0;
            }
        }
        Child::node(node)
    }
}

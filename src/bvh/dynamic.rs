//! A BVH whose contents are inserted, removed and moved.
//!
//! The splits that built the tree give each child a cell of space. Each proxy is in the leaf whose
//! cell holds its centre, or nearly so. Siblings therefore never grow into each other, and motion
//! can only spoil the balance. A subtree is rebuilt when its population has doubled, or when a
//! third of it has left the cells that it was built for.

mod apply;
mod moves;
mod optimize;
mod refit;
mod updates;
mod validate;

pub(crate) use updates::{UpdateSlice, Updates};

use super::{Aabb, Boxes, Bvh, Child, LANES, Leaf, Node, build_sah::SplitTree};
use crate::space::Space;
use bevy::math::Vec3;
use moves::Moves;
use refit::Links;

/// What a [`DynamicBvh`] stores for one shape.
pub(crate) trait Proxy: Clone + Send + Sync {
    /// A small number that no other proxy has.
    fn key(&self) -> usize;
    /// Its box, slack included.
    fn bounds(&self) -> Aabb;
}

/// A leaf whose lanes can be rewritten. Those in use come first.
pub(crate) trait ProxyLeaf: Leaf + Default + Send {
    type Proxy: Proxy;
    /// A power of two, up to [`LANES`].
    const CAPACITY: usize;

    fn len(&self) -> usize;
    fn get(&self, lane: usize) -> Self::Proxy;
    /// Overwrites a lane in use, or fills the first free one.
    fn set(&mut self, lane: usize, proxy: Self::Proxy);
    /// [`set`](Self::set) for a lane in use. Returns whether anything differs.
    fn replace(&mut self, lane: usize, proxy: &Self::Proxy) -> bool;
    fn pop(&mut self) -> Option<Self::Proxy>;
    /// The box around all lanes, and all their layers.
    fn summary(&self) -> (Aabb, u32);
    /// How far outside `cell` the furthest proxy's centre is, on any one axis.
    fn overshoot(&self, cell: Aabb) -> f32;
}

/// A lane of a node or of a leaf.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Slot(u32);

impl Slot {
    const NONE: Self = Self(u32::MAX);

    fn new(index: usize, lane: usize) -> Self {
        Self((index * LANES + lane) as u32)
    }

    fn index(self) -> usize {
        self.0 as usize / LANES
    }

    fn lane(self) -> usize {
        self.0 as usize % LANES
    }
}

/// A [`Location`], packed into 32 bits.
#[derive(Clone, Copy)]
struct Address(u32);

enum Location {
    Absent,
    InLeaf(Slot),
    Pending(usize),
}

impl Address {
    const ABSENT: Self = Self(u32::MAX);
    const PENDING: u32 = 1 << 31;

    fn pending(index: usize) -> Self {
        Self(index as u32 | Self::PENDING)
    }

    #[inline]
    fn unpack(self) -> Location {
        match self.0 {
            u32::MAX => Location::Absent,
            packed @ ..Self::PENDING => Location::InLeaf(Slot(packed)),
            packed => Location::Pending((packed & !Self::PENDING) as usize),
        }
    }
}

/// What updates need to know about a node. It is stored apart from what queries read.
#[derive(Clone)]
struct NodeInfo {
    /// Proxies under each child now, and when the node was built.
    proxies: [u32; LANES],
    built_for: [u32; LANES],
    /// How many proxies have been inserted since it was built.
    insertions: u32,
    /// A bit for each child that has lost proxies since its balance was checked.
    removals: u8,
    cells: Boxes,
}

/// What updates need to know about a leaf.
#[derive(Clone)]
struct LeafInfo {
    parent: Slot,
    cell: [Vec3; 2],
}

impl LeafInfo {
    #[inline]
    fn cell(&self) -> Aabb {
        Aabb { min: self.cell[0].into(), max: self.cell[1].into() }
    }
}

/// Grows by an eighth, so that one spawn does not double the memory of a large tree.
fn push_tight<T>(items: &mut Vec<T>, item: T) {
    if items.len() == items.capacity() {
        items.reserve_exact(items.len() / 8 + 1);
    }
    items.push(item);
}

pub(crate) struct DynamicBvh<L: ProxyLeaf> {
    space: Space,
    tree: Bvh<L>,
    node_infos: Vec<NodeInfo>,
    links: Links,
    leaf_infos: Vec<LeafInfo>,
    free_nodes: Vec<u32>,
    free_leaves: Vec<u32>,
    addresses: Vec<Address>,
    pending: Vec<L::Proxy>,
    moves: Moves,
    /// Leaves whose proxies may be a little outside their cells.
    deferred: Vec<u32>,
    len: usize,
    splits: SplitTree,
}

impl<L: ProxyLeaf> DynamicBvh<L> {
    pub fn new(space: Space) -> Self {
        let mut tree = Self::without_root(space);
        tree.new_node(Slot::NONE);
        tree
    }

    fn without_root(space: Space) -> Self {
        Self {
            space,
            tree: Bvh::new(Vec::new(), Vec::new()),
            node_infos: Vec::new(),
            links: Links::default(),
            leaf_infos: Vec::new(),
            free_nodes: Vec::new(),
            free_leaves: Vec::new(),
            addresses: Vec::new(),
            pending: Vec::new(),
            moves: Moves::default(),
            deferred: Vec::new(),
            len: 0,
            splits: SplitTree::default(),
        }
    }

    /// The tree as of the last [`apply`](Self::apply).
    #[inline(always)]
    pub fn bvh(&self) -> &Bvh<L> {
        &self.tree
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Every key is below this.
    pub fn key_limit(&self) -> usize {
        self.addresses.len()
    }

    pub fn keys(&self) -> impl Iterator<Item = usize> {
        (0..self.key_limit()).filter(|&key| self.locate(key).is_some())
    }

    #[inline]
    fn find(&self, key: usize) -> Location {
        self.addresses.get(key).unwrap_or(&Address::ABSENT).unpack()
    }

    /// The leaf and lane of a key's proxy.
    #[inline]
    pub fn locate(&self, key: usize) -> Option<(usize, usize)> {
        match self.find(key) {
            Location::InLeaf(slot) => Some((slot.index(), slot.lane())),
            _ => None,
        }
    }

    #[inline]
    pub fn get(&self, key: usize) -> Option<L::Proxy> {
        self.locate(key).map(|(leaf, lane)| self.tree.leaves[leaf].get(lane))
    }

    /// The leaf that holds a key's proxy.
    #[inline]
    pub fn leaf(&self, key: usize) -> Option<&L> {
        self.locate(key).map(|(leaf, _)| &self.tree.leaves[leaf])
    }

    /// For a change that an update to the same key will follow, before any query.
    pub fn leaf_mut(&mut self, key: usize) -> Option<&mut L> {
        self.locate(key).map(|(leaf, _)| &mut self.tree.leaves[leaf])
    }

    /// Empties a lane by moving the leaf's last proxy into it.
    fn remove_from_leaf(&mut self, slot: Slot) {
        let leaf = &mut self.tree.leaves[slot.index()];
        if let Some(last) = leaf.pop().filter(|_| slot.lane() < leaf.len()) {
            self.addresses[last.key()] = Address(slot.0);
            leaf.set(slot.lane(), last);
        }
        self.uncount(slot.index());
    }

    /// Lowers the count of every node above a leaf by one.
    fn uncount(&mut self, leaf: usize) {
        let mut slot = self.leaf_infos[leaf].parent;
        self.links.mark_stale(slot);
        while slot != Slot::NONE {
            let node_info = &mut self.node_infos[slot.index()];
            node_info.proxies[slot.lane()] -= 1;
            node_info.removals |= 1 << slot.lane();
            slot = self.links.parents[slot.index()];
        }
    }

    fn new_node(&mut self, parent: Slot) -> usize {
        let node_info = NodeInfo {
            proxies: [0; LANES],
            built_for: [0; LANES],
            insertions: 0,
            removals: 0,
            cells: Boxes::EMPTY,
        };
        if let Some(node) = self.free_nodes.pop() {
            self.tree.nodes[node as usize] = Node::EMPTY;
            self.node_infos[node as usize] = node_info;
            self.links.parents[node as usize] = parent;
            return node as usize;
        }
        push_tight(&mut self.tree.nodes, Node::EMPTY);
        push_tight(&mut self.node_infos, node_info);
        self.links.parents.push(parent);
        self.links.stale.push(0);
        self.node_infos.len() - 1
    }

    fn new_leaf(&mut self, parent: Slot, cell: Aabb) -> usize {
        let leaf_info = LeafInfo { parent, cell: [cell.min.into(), cell.max.into()] };
        if let Some(leaf) = self.free_leaves.pop() {
            self.leaf_infos[leaf as usize] = leaf_info;
            return leaf as usize;
        }
        push_tight(&mut self.tree.leaves, L::default());
        push_tight(&mut self.leaf_infos, leaf_info);
        self.leaf_infos.len() - 1
    }

    /// Frees a subtree, and makes its proxies pending.
    fn free_subtree(&mut self, child: Child) {
        if child == Child::NONE {
        } else if child.is_leaf() {
            let leaf = &mut self.tree.leaves[child.index()];
            self.pending.extend(core::iter::from_fn(|| leaf.pop()));
            self.free_leaves.push(child.index() as u32);
        } else {
            for lane in 0..LANES {
                self.free_subtree(self.tree.nodes[child.index()].child(lane));
            }
            self.free_nodes.push(child.index() as u32);
        }
    }
}

//! A tree that follows its contents as they come, go and move.
//!
//! The cuts that built the tree divide space into a cell for each child, and every resident lives
//! in the leaf whose cell holds its centre, give or take a little. Siblings therefore never grow
//! into each other. What motion can still spoil is balance. A subtree is rebuilt when its
//! population has doubled, or a third of it has left the cells that it was built for.

mod apply;
mod moves;
mod settle;
mod updates;
mod validate;

pub(crate) use updates::{Room, Updates};

use super::{Bounds, Boxes, Child, LANES, Leaf, Node, Space, Tree, build::Plan};
use bevy::math::Vec3;
use moves::Moves;

/// Something kept in a [`LiveTree`].
pub(crate) trait Resident: Clone + Send + Sync {
    /// A small number that no other resident has.
    fn key(&self) -> usize;
    /// Its box, slack included.
    fn bounds(&self) -> Bounds;
}

/// A leaf whose lanes can be rewritten. Those in use come first.
pub(crate) trait Bucket: Leaf + Default + Send {
    type Resident: Resident;
    /// A power of two, up to [`LANES`].
    const CAPACITY: usize;

    fn len(&self) -> usize;
    fn get(&self, lane: usize) -> Self::Resident;
    /// Overwrites a lane in use, or fills the first free one.
    fn set(&mut self, lane: usize, resident: Self::Resident);
    /// [`set`](Self::set) for a lane in use. Returns whether anything differs.
    fn replace(&mut self, lane: usize, resident: &Self::Resident) -> bool;
    fn pop(&mut self) -> Option<Self::Resident>;
    /// The box around all lanes, and all their layers.
    fn summary(&self) -> (Bounds, u32);
    /// How far outside `cell` the furthest resident's centre is, on any one axis.
    fn overshoot(&self, cell: Bounds) -> f32;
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

/// Where a key's resident is, packed: nowhere, in a leaf, or among the arrivals.
#[derive(Clone, Copy)]
struct Address(u32);

enum Whereabouts {
    Absent,
    Housed(Slot),
    Arriving(usize),
}

impl Address {
    const ABSENT: Self = Self(u32::MAX);
    const ARRIVING: u32 = 1 << 31;

    fn arriving(index: usize) -> Self {
        Self(index as u32 | Self::ARRIVING)
    }

    #[inline]
    fn unpack(self) -> Whereabouts {
        match self.0 {
            u32::MAX => Whereabouts::Absent,
            packed @ ..Self::ARRIVING => Whereabouts::Housed(Slot(packed)),
            packed => Whereabouts::Arriving((packed & !Self::ARRIVING) as usize),
        }
    }
}

/// What upkeep knows about a node, kept apart from what queries read.
#[derive(Clone)]
struct Branch {
    /// Residents under each child now, and when the node was built.
    residents: [u32; LANES],
    built_for: [u32; LANES],
    /// How many have arrived since it was built.
    arrivals: u32,
    /// A bit for each child that residents have left since its balance was checked.
    departures: u8,
    cells: Boxes,
}

/// For each node, the little that a refit needs, packed to stay in the cache.
#[derive(Default)]
struct Links {
    parents: Vec<Slot>,
    /// The lanes whose boxes are out of date.
    stale: Vec<u8>,
}

impl Links {
    #[inline]
    fn mark_stale(&mut self, mut slot: Slot) {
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

/// What upkeep knows about a leaf.
#[derive(Clone)]
struct Twig {
    parent: Slot,
    cell: [Vec3; 2],
}

impl Twig {
    #[inline]
    fn cell(&self) -> Bounds {
        Bounds { min: self.cell[0].into(), max: self.cell[1].into() }
    }
}

/// Grows by an eighth. Doubling would double the memory of a large tree for the sake of one spawn.
fn push_sparingly<T>(items: &mut Vec<T>, item: T) {
    if items.len() == items.capacity() {
        items.reserve_exact(items.len() / 8 + 1);
    }
    items.push(item);
}

pub(crate) struct LiveTree<L: Bucket> {
    space: Space,
    tree: Tree<L>,
    branches: Vec<Branch>,
    links: Links,
    twigs: Vec<Twig>,
    free_nodes: Vec<u32>,
    free_leaves: Vec<u32>,
    addresses: Vec<Address>,
    arriving: Vec<L::Resident>,
    moves: Moves,
    /// Leaves whose residents may have strayed a little from their cells.
    untidy: Vec<u32>,
    len: usize,
    plan: Plan,
}

impl<L: Bucket> LiveTree<L> {
    pub fn new(space: Space) -> Self {
        let mut tree = Self {
            space,
            tree: Tree { nodes: Vec::new(), leaves: Vec::new() },
            branches: Vec::new(),
            links: Links::default(),
            twigs: Vec::new(),
            free_nodes: Vec::new(),
            free_leaves: Vec::new(),
            addresses: Vec::new(),
            arriving: Vec::new(),
            moves: Moves::default(),
            untidy: Vec::new(),
            len: 0,
            plan: Plan::default(),
        };
        tree.new_node(Slot::NONE);
        tree
    }

    /// The tree as of the last [`apply`](Self::apply).
    #[inline(always)]
    pub fn tree(&self) -> &Tree<L> {
        &self.tree
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn keys(&self) -> impl Iterator<Item = usize> {
        self.keys_from(0)
    }

    /// In order.
    pub fn keys_from(&self, first: usize) -> impl Iterator<Item = usize> {
        (first..self.addresses.len()).filter(|&key| self.place(key).is_some())
    }

    /// A new tree of the residents with these keys.
    pub fn subset(&self, keys: impl Iterator<Item = usize>) -> Self {
        let (mut subset, mut updates) = (Self::new(self.space), Updates::default());
        for resident in keys.filter_map(|key| self.get(key)) {
            updates.room(1).push(resident.key(), Some(resident));
        }
        subset.apply(updates, |_| {});
        subset
    }

    #[inline]
    fn find(&self, key: usize) -> Whereabouts {
        self.addresses.get(key).unwrap_or(&Address::ABSENT).unpack()
    }

    /// The leaf and lane of a settled resident.
    #[inline]
    pub fn place(&self, key: usize) -> Option<(usize, usize)> {
        match self.find(key) {
            Whereabouts::Housed(slot) => Some((slot.index(), slot.lane())),
            _ => None,
        }
    }

    /// A settled resident.
    #[inline]
    pub fn get(&self, key: usize) -> Option<L::Resident> {
        self.place(key).map(|(leaf, lane)| self.tree.leaves[leaf].get(lane))
    }

    /// Empties a lane by moving the leaf's last resident into it.
    fn vacate(&mut self, slot: Slot) {
        let leaf = &mut self.tree.leaves[slot.index()];
        if let Some(last) = leaf.pop().filter(|_| slot.lane() < leaf.len()) {
            self.addresses[last.key()] = Address(slot.0);
            leaf.set(slot.lane(), last);
        }
        self.count_out(slot.index());
    }

    /// Counts a resident out of every node above its leaf.
    fn count_out(&mut self, leaf: usize) {
        let mut slot = self.twigs[leaf].parent;
        self.links.mark_stale(slot);
        while slot != Slot::NONE {
            let branch = &mut self.branches[slot.index()];
            branch.residents[slot.lane()] -= 1;
            branch.departures |= 1 << slot.lane();
            slot = self.links.parents[slot.index()];
        }
    }

    fn new_node(&mut self, parent: Slot) -> usize {
        let branch = Branch {
            residents: [0; LANES],
            built_for: [0; LANES],
            arrivals: 0,
            departures: 0,
            cells: Boxes::EMPTY,
        };
        if let Some(node) = self.free_nodes.pop() {
            self.tree.nodes[node as usize] = Node::EMPTY;
            self.branches[node as usize] = branch;
            self.links.parents[node as usize] = parent;
            return node as usize;
        }
        push_sparingly(&mut self.tree.nodes, Node::EMPTY);
        push_sparingly(&mut self.branches, branch);
        self.links.parents.push(parent);
        self.links.stale.push(0);
        self.branches.len() - 1
    }

    fn new_leaf(&mut self, parent: Slot, cell: Bounds) -> usize {
        let twig = Twig { parent, cell: [cell.min.into(), cell.max.into()] };
        if let Some(leaf) = self.free_leaves.pop() {
            self.twigs[leaf as usize] = twig;
            return leaf as usize;
        }
        push_sparingly(&mut self.tree.leaves, L::default());
        push_sparingly(&mut self.twigs, twig);
        self.twigs.len() - 1
    }

    /// Frees a subtree, and adds its residents to the arrivals.
    fn demolish(&mut self, child: Child) {
        if child == Child::NONE {
        } else if child.is_leaf() {
            let leaf = &mut self.tree.leaves[child.index()];
            self.arriving.extend(core::iter::from_fn(|| leaf.pop()));
            self.free_leaves.push(child.index() as u32);
        } else {
            for lane in 0..LANES {
                self.demolish(self.tree.nodes[child.index()].child(lane));
            }
            self.free_nodes.push(child.index() as u32);
        }
    }
}

//! The wide bounding-volume tree. All SIMD is here, and none of it decides anything: it only
//! discards what is too far away to matter, leaving room for its own rounding.

mod batch;
mod bounds;
mod build;
mod cull;
mod few;
mod leaf;
mod live;
mod pack;
mod pairs;
mod shortlist;
#[cfg(test)]
mod tests;
mod turns;
mod walk;
mod wide;

pub(crate) use batch::{Flight, IN_FLIGHT};
pub(crate) use bounds::{Bounds, CULL_SLACK, LEAST_SLACK, MAX_COORDINATE, is_in_range};
pub(crate) use cull::{Around, Beam, Cull, Hull, Point, Survivors, Sweep, Unhidden, on_layers};
pub(crate) use few::{FEW_SEGMENTS, pairs_among_few};
pub(crate) use leaf::{Corners, Leaf, PartLanes, SegmentLanes, Simplices};
pub(crate) use live::{Bucket, LiveTree, Resident, Room, Updates};
pub(crate) use turns::Turns;
pub(crate) use walk::STOP;
pub(crate) use wide::{Mask, out_of_line, prefetch};

use bevy::math::{BVec3A, Vec3, Vec3A};
use build::{Entry, Plan};

/// Children in a node, and primitives in a leaf.
pub(crate) const LANES: usize = 8;

/// One number for each lane.
pub(crate) type Row = [f32; LANES];

/// Runs `$body` at a SIMD level, with the constant `$d` set to the number of axes in use.
///
/// On x86-64 there are two copies: AVX2, whose registers hold all eight lanes, and SSE2.
macro_rules! dispatch {
    ($level:expr, $space:expr, |$simd:ident, $d:ident| $body:expr) => {
        match $space {
            $crate::tree::Space::Planar => {
                const $d: usize = 2;
                $crate::tree::dispatch!($level, |$simd| $body)
            }
            $crate::tree::Space::Spatial => {
                const $d: usize = 3;
                $crate::tree::dispatch!($level, |$simd| $body)
            }
        }
    };
    ($level:expr, |$simd:ident| $body:expr) => {{
        #[cfg(not(target_arch = "x86_64"))]
        let result = fearless_simd::dispatch!($level, $simd => $body);
        #[cfg(target_arch = "x86_64")]
        let result = if let Some($simd) = $level.as_avx2() {
            $crate::tree::dispatch!(@with $simd, $body)
        } else {
            let $simd = $level.as_sse2().expect("every x86-64 processor has SSE2");
            $crate::tree::dispatch!(@with $simd, $body)
        };
        result
    }};
    (@with $simd:ident, $body:expr) => {
        fearless_simd::Simd::vectorize($simd, #[inline(always)] || $body)
    };
}
pub(crate) use dispatch;

/// The best SIMD level that this processor has.
#[inline]
pub(crate) fn simd_level() -> fearless_simd::Level {
    #[cfg(test)]
    if let Some(&level) = crate::tests::FORCED_LEVEL.get() {
        return level;
    }
    fearless_simd::Level::new()
}

/// Whether z counts. Planar data keeps z at zero, in cache lines that queries never load.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Space {
    Planar,
    #[default]
    Spatial,
}

impl Space {
    pub const fn with_axes(axes: usize) -> Self {
        if axes == 2 { Self::Planar } else { Self::Spatial }
    }

    /// `v` without the part that this space ignores.
    #[inline]
    pub fn keep(self, v: Vec3) -> Vec3 {
        match self {
            Self::Planar => v.with_z(0.0),
            Self::Spatial => v,
        }
    }

    /// [`keep`](Self::keep), without taking the vector apart.
    #[inline(always)]
    pub fn keep_wide(self, v: Vec3A) -> Vec3A {
        match self {
            Self::Planar => Vec3A::select(BVec3A::new(true, true, false), v, Vec3A::ZERO),
            Self::Spatial => v,
        }
    }
}

/// The positions of the set bits, lowest first.
#[inline(always)]
pub(crate) fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        (mask != 0).then(|| {
            let bit = mask.trailing_zeros() as usize;
            mask &= mask - 1;
            bit
        })
    })
}

/// The same for a bit to each lane, so that they index a row unchecked.
#[inline(always)]
pub(crate) fn lanes(mask: u32) -> impl Iterator<Item = usize> {
    set_bits(mask.into()).map(|bit| bit % LANES)
}

/// A node or a leaf, told apart by the top bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Child(u32);

impl Child {
    const LEAF: u32 = 1 << 31;
    const NONE: Self = Self(u32::MAX);
    const ROOT: Self = Self(0);

    fn node(index: usize) -> Self {
        Self(index as u32)
    }

    fn leaf(index: usize) -> Self {
        Self(index as u32 | Self::LEAF)
    }

    #[inline(always)]
    fn is_leaf(self) -> bool {
        self.0 & Self::LEAF != 0
    }

    #[inline(always)]
    fn index(self) -> usize {
        (self.0 & !Self::LEAF) as usize
    }
}

/// Eight boxes: for each axis, the low faces and then the high ones.
#[derive(Clone, Debug)]
pub(crate) struct Boxes([[Row; 2]; 3]);

impl Boxes {
    /// Inside-out boxes, which nothing can touch.
    const EMPTY: Self = Self([[[f32::INFINITY; LANES], [f32::NEG_INFINITY; LANES]]; 3]);

    fn get(&self, lane: usize) -> Bounds {
        let [min, max] = [0, 1].map(|side| Vec3A::from(self.0.each_ref().map(|a| a[side][lane])));
        Bounds { min, max }
    }

    #[inline]
    fn set(&mut self, lane: usize, bounds: Bounds) {
        for (axis, [low, high]) in self.0.iter_mut().enumerate() {
            (low[lane], high[lane]) = (bounds.min[axis], bounds.max[axis]);
        }
    }

    #[inline]
    fn union(&self) -> Bounds {
        Bounds::around_rows(self.0.each_ref().map(|[low, high]| [*low, *high]))
    }
}

/// Four cache lines, the last for z.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
struct Node {
    children: [u32; LANES],
    /// Every layer found under each child.
    layers: [u32; LANES],
    boxes: Boxes,
}

impl Node {
    const EMPTY: Self =
        Self { children: [Child::NONE.0; LANES], layers: [0; LANES], boxes: Boxes::EMPTY };

    #[inline(always)]
    fn child(&self, lane: usize) -> Child {
        Child(self.children[lane])
    }

    #[inline]
    fn describe(&mut self, lane: usize, bounds: Bounds, layers: u32) {
        self.boxes.set(lane, bounds);
        self.layers[lane] = layers;
    }
}

/// Nodes of eight children over leaves of type `L`. The first node is the root.
#[derive(Clone, Debug)]
pub(crate) struct Tree<L> {
    nodes: Vec<Node>,
    leaves: Vec<L>,
}

impl<L> Tree<L> {
    pub fn bounds(&self) -> Bounds {
        self.nodes[0].boxes.union()
    }

    pub fn leaves(&self) -> &[L] {
        &self.leaves
    }
}

impl<const CORNERS: usize> Tree<Simplices<CORNERS>> {
    /// Builds a tree, never to change, over the segments or triangles numbered `0..count`.
    /// Numbers for which `simplex` gives nothing are left out.
    pub fn build(
        space: Space,
        count: usize,
        simplex: impl Fn(usize) -> Option<[Vec3; CORNERS]>,
    ) -> Self {
        let mut entries = Vec::with_capacity(count);
        entries.extend((0..count).filter_map(|part| {
            let bounds = Bounds::around(&simplex(part)?).with_slack();
            Some(Entry::new(bounds, part))
        }));
        let mut plan = Plan::default();
        let root = plan.make(space, &mut entries, LANES);
        let mut tree = Self { nodes: Vec::new(), leaves: Vec::with_capacity(plan.leaf_count()) };
        tree.add_node(&plan, root, &|range| {
            let parts = entries[range].iter().map(Entry::index);
            Simplices::new(parts.filter_map(|part| Some((part as u32, simplex(part)?))))
        });
        tree.nodes.shrink_to_fit();
        tree
    }

    fn add_node(
        &mut self,
        plan: &Plan,
        split: usize,
        leaf: &impl Fn(core::ops::Range<usize>) -> Simplices<CORNERS>,
    ) -> Child {
        let node = self.nodes.len();
        self.nodes.push(Node::EMPTY);
        for (lane, (below, _)) in plan.children(split, Bounds::ALL).into_iter().enumerate() {
            let child = match plan.leaf_range(below) {
                Some(range) => {
                    self.leaves.push(leaf(range));
                    Child::leaf(self.leaves.len() - 1)
                }
                None => self.add_node(plan, below, leaf),
            };
            self.nodes[node].children[lane] = child.0;
            self.nodes[node].boxes.set(lane, plan.bounds(below));
        }
        Child::node(node)
    }
}

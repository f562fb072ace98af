//! Inner nodes: eight children and their boxes.

use super::{Aabb, LANES, Row};
use bevy::math::Vec3A;

/// The index of a node, or of a leaf if the top bit is set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Child(pub u32);

impl Child {
    pub const LEAF: u32 = 1 << 31;
    pub const NONE: Self = Self(u32::MAX);
    pub const ROOT: Self = Self(0);

    pub fn node(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn leaf(index: usize) -> Self {
        Self(index as u32 | Self::LEAF)
    }

    #[inline(always)]
    pub fn is_leaf(self) -> bool {
        self.0 & Self::LEAF != 0
    }

    #[inline(always)]
    pub fn index(self) -> usize {
        (self.0 & !Self::LEAF) as usize
    }
}

/// Eight boxes: for each axis, the low faces and then the high ones.
#[derive(Clone, Debug)]
pub(crate) struct Boxes(pub [[Row; 2]; 3]);

impl Boxes {
    /// Each has its low faces above its high faces, so nothing can touch it.
    pub const EMPTY: Self = Self([[[f32::INFINITY; LANES], [f32::NEG_INFINITY; LANES]]; 3]);

    pub fn get(&self, lane: usize) -> Aabb {
        let [min, max] = [0, 1].map(|side| Vec3A::from(self.0.each_ref().map(|a| a[side][lane])));
        Aabb { min, max }
    }

    #[inline]
    pub fn set(&mut self, lane: usize, bounds: Aabb) {
        for (axis, [low, high]) in self.0.iter_mut().enumerate() {
            (low[lane], high[lane]) = (bounds.min[axis], bounds.max[axis]);
        }
    }

    #[inline]
    pub fn union(&self) -> Aabb {
        Aabb::around_rows(self.0.each_ref().map(|[low, high]| [*low, *high]))
    }
}

/// Four cache lines, the last for z.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub(super) struct Node {
    pub children: [u32; LANES],
    /// Every layer found under each child.
    pub layers: [u32; LANES],
    pub boxes: Boxes,
}

impl Node {
    pub const EMPTY: Self =
        Self { children: [Child::NONE.0; LANES], layers: [0; LANES], boxes: Boxes::EMPTY };

    #[inline(always)]
    pub fn child(&self, lane: usize) -> Child {
        Child(self.children[lane])
    }

    #[inline]
    pub fn set_child(&mut self, lane: usize, bounds: Aabb, layers: u32) {
        self.boxes.set(lane, bounds);
        self.layers[lane] = layers;
    }
}

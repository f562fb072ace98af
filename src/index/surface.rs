//! The parts of a polyline or a mesh in its own space, shared by all its instances.

use super::{Fault, closure::Closure};
use crate::tree::{Bounds, Simplices, Space, Tree};
use bevy::math::Vec3;
use std::sync::OnceLock;

pub(super) const MAX_PARTS: usize = 1 << 28;

/// Segments if `CORNERS` is 2, and triangles if it is 3.
pub(crate) struct Surface<const CORNERS: usize> {
    pub(super) tree: Tree<Simplices<CORNERS>>,
    pub(super) bounds: Bounds,
    /// What culls must allow for the size of its coordinates.
    pub(super) slack: f32,
    closure: OnceLock<Option<Closure>>,
}

impl<const CORNERS: usize> Surface<CORNERS> {
    /// `None` if it has no parts.
    pub(super) fn build(
        space: Space,
        count: usize,
        part: impl Fn(usize) -> Option<[Vec3; CORNERS]>,
    ) -> Result<Option<Self>, Fault> {
        if count > MAX_PARTS {
            return Err(Fault::TooManyParts);
        }
        let tree = Tree::build(space, count, part);
        let bounds = tree.bounds();
        Ok((!bounds.is_empty()).then(|| Self {
            tree,
            bounds,
            slack: bounds.slack(),
            closure: OnceLock::new(),
        }))
    }

    /// `None` if it is open. Worked out when first asked, as most surfaces never are.
    pub(super) fn closure(&self) -> Option<Closure> {
        *self.closure.get_or_init(|| Closure::of(&self.tree))
    }
}

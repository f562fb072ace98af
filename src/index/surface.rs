//! The parts of a polyline or a mesh in its own space, shared by all its instances.

use super::{Fault, closure::Closure};
use crate::bvh::{Aabb, Bvh, Simplices};
use crate::space::Space;
use bevy::math::Vec3;
use std::sync::OnceLock;

pub(super) const MAX_PARTS: usize = 1 << 28;

/// Segments if `CORNERS` is 2, and triangles if it is 3.
pub(crate) struct Surface<const CORNERS: usize> {
    pub bvh: Bvh<Simplices<CORNERS>>,
    pub(super) bounds: Aabb,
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
        let bvh = Bvh::build(space, count, part);
        let bounds = bvh.bounds();
        Ok((!bounds.is_empty()).then(|| Self { bvh, bounds, closure: OnceLock::new() }))
    }

    /// `None` if it is open. It is computed on first use, as most surfaces never need it.
    pub fn closure(&self) -> Option<Closure> {
        *self.closure.get_or_init(|| Closure::of(&self.bvh))
    }
}

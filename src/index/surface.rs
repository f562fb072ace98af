//! The parts of a polyline or a mesh in its own space, shared by all its instances.

use super::fingerprint::{Fingerprint, RUN};
use super::{Fault, closure::Closure};
use crate::bvh::{Aabb, Bvh, Indexed, Refitter, Simplices};
use crate::space::Space;
use crate::tolerance::MAX_COORDINATE;
use bevy::math::Vec3;
use core::hash::Hash;
use std::sync::{Arc, OnceLock};

pub(super) const MAX_PARTS: usize = 1 << 28;

/// A polyline or a mesh, as the user gave it.
pub(super) trait Source<const CORNERS: usize>: Indexed<CORNERS> {
    fn positions(&self) -> &[Vec3];
    /// All that decides which vertices each part has.
    fn links(&self) -> impl Hash + Send;
    /// Until this has passed, parts must not be read.
    fn check(&self) -> Result<(), Fault>;

    fn fingerprint(&self) -> Fingerprint {
        Fingerprint::of(self.positions(), self.links())
    }
}

/// Segments if `CORNERS` is 2, and triangles if it is 3.
#[derive(Clone)]
pub(crate) struct Surface<const CORNERS: usize> {
    pub bvh: Bvh<Simplices<CORNERS>>,
    pub(super) bounds: Aabb,
    closure: OnceLock<Option<Closure>>,
    /// Of the source that the tree now fits.
    pub(super) fingerprint: Fingerprint,
    refitter: Refitter,
}

impl<const CORNERS: usize> Surface<CORNERS> {
    /// One that is never edited.
    pub(super) fn of_tree(bvh: Bvh<Simplices<CORNERS>>) -> Self {
        let (fingerprint, refitter) = Default::default();
        Self { bounds: bvh.bounds(), bvh, closure: OnceLock::new(), fingerprint, refitter }
    }

    /// `None` if it has no parts. If only the positions differ from those of `old`, that is refitted:
    /// in place, unless it is still shared.
    pub(super) fn update(
        old: Option<Arc<Self>>,
        space: Space,
        source: &impl Source<CORNERS>,
        fingerprint: Fingerprint,
    ) -> Result<Option<Arc<Self>>, Fault> {
        if source.count() > MAX_PARTS {
            return Err(Fault::TooManyParts);
        }
        if let Some(mut old) = old.filter(|old| old.fingerprint.topology == fingerprint.topology) {
            let surface = Arc::make_mut(&mut old);
            surface.refit(source, &fingerprint)?;
            if !surface.refitter.is_worn() {
                surface.fingerprint = fingerprint;
                return Ok(Some(old));
            }
        }
        source.check()?;
        let (bvh, refitter) = Bvh::build(space, source);
        let surface = Self { fingerprint, refitter, ..Self::of_tree(bvh) };
        Ok((!surface.bounds.is_empty()).then(|| surface.into()))
    }

    fn refit(&mut self, source: &impl Source<CORNERS>, new: &Fingerprint) -> Result<(), Fault> {
        // How many runs have moved before each one.
        let (mut moved, mut is_valid) = (Vec::with_capacity(new.runs.len() + 1), true);
        moved.push(0u32);
        for (index, run) in source.positions().chunks(RUN).enumerate() {
            let has_moved = self.fingerprint.runs[index] != new.runs[index];
            is_valid &= !has_moved || are_in_range(run);
            moved.push(moved[index] + u32::from(has_moved));
        }
        if !is_valid {
            source.check()?;
        }
        self.refitter.refit(&mut self.bvh, source, &|vertices| {
            moved[*vertices.start() as usize / RUN] < moved[*vertices.end() as usize / RUN + 1]
        });
        (self.bounds, self.closure) = (self.bvh.bounds(), OnceLock::new());
        Ok(())
    }

    /// `None` if it is open. It is computed on first use, as most surfaces never need it.
    pub fn closure(&self) -> Option<Closure> {
        *self.closure.get_or_init(|| Closure::of(&self.bvh))
    }
}

/// It has no branch, so that it is vectorised.
pub(super) fn are_in_range(points: &[Vec3]) -> bool {
    let coordinates: &[f32] = bytemuck::cast_slice(points);
    coordinates.iter().fold(true, |all, coordinate| all & (coordinate.abs() <= MAX_COORDINATE))
}

//! A caller's ray, on its way to the culls and the exact tests.

use super::Search;
use crate::{index::Path, part::Line, tree::Space};
use bevy::prelude::*;

/// Whole vectors, because reading across two recent stores stalls the processor.
#[derive(Clone, Copy)]
pub(crate) struct Aim {
    origin: Vec3A,
    direction: Vec3A,
    pub(super) max_distance: f32,
}

impl Aim {
    #[inline(always)]
    pub fn new(ray: Ray3d, max_distance: f32) -> Self {
        Self { origin: ray.origin.into(), direction: Vec3A::from(*ray.direction), max_distance }
    }

    /// The ray as that space sees it, if it is valid.
    #[inline(always)]
    pub(super) fn checked(mut self, space: Space) -> Option<Self> {
        let is_valid = self.max_distance >= 0.0 && self.direction.length_squared() < 2.0;
        self.origin = space.keep_wide(self.origin);
        if space == Space::Planar && self.direction.z != 0.0 {
            self = self.flattened();
        }
        (Search::is_in_range(self.origin) && is_valid).then_some(self)
    }

    #[cold]
    fn flattened(self) -> Self {
        match self.direction.with_z(0.0).as_dvec3().try_normalize() {
            Some(flat) => Self { direction: flat.as_vec3a(), ..self },
            // Straight along z, a ray is the one point under it.
            None => Self { direction: Vec3A::X, max_distance: 0.0, ..self },
        }
    }

    pub fn line_in(self, space: Space) -> Option<Line> {
        self.checked(space).map(Line::from)
    }

    #[inline(always)]
    pub(super) fn path(&self) -> Path {
        Path::along(self.origin, self.direction)
    }
}

impl From<Aim> for Line {
    #[inline(always)]
    fn from(Aim { origin, direction, max_distance }: Aim) -> Self {
        /// Added to the bits of an `f32` held in an `f64`, this gives the most that rounds back to it.
        const HALF_STEP: u64 = (1 << 28) - 1;
        let longest = if max_distance > Self::LONGEST { Self::LONGEST } else { max_distance.abs() };
        let length = f64::from_bits(f64::from(longest).to_bits().wrapping_add(HALF_STEP));
        Self { origin: origin.as_dvec3(), direction: direction.as_dvec3(), length, end: None }
    }
}

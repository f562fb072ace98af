//! 2D or 3D.

use bevy::math::{BVec3A, Vec3, Vec3A};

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

    #[inline(always)]
    pub const fn axes(self) -> usize {
        if matches!(self, Self::Planar) { 2 } else { 3 }
    }

    /// `v` without the axis that this space ignores.
    #[inline]
    pub fn project(self, v: Vec3) -> Vec3 {
        match self {
            Self::Planar => v.with_z(0.0),
            Self::Spatial => v,
        }
    }

    /// The same for a vector that stays in a SIMD register.
    #[inline(always)]
    pub fn project_wide(self, v: Vec3A) -> Vec3A {
        match self {
            Self::Planar => Vec3A::select(BVec3A::new(true, true, false), v, Vec3A::ZERO),
            Self::Spatial => v,
        }
    }
}

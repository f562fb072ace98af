//! The shapes that instances place, each in its own space.

use super::surface::Surface;
use crate::bvh::Aabb;
use crate::primitive::Polytope;
use crate::shapes::TileGrid;
use crate::space::Space;
use bevy::math::{Vec3, Vec3A};
use std::sync::Arc;

/// Radii are in world units, as they do not stretch.
#[derive(Clone)]
pub(crate) enum Geometry {
    Polyline(Arc<Surface<2>>),
    #[cfg_attr(not(feature = "mesh"), expect(dead_code, reason = "only meshes make one"))]
    Mesh(Arc<Surface<3>>),
    Box {
        half_size: Vec3,
        radius: f32,
    },
    Hull {
        polytope: Arc<Polytope>,
        radius: f32,
    },
    Grid(Arc<TileGrid>, Space),
}

/// Evaluates `$body` with `$surface` as the concrete type of a polyline or a mesh, or else `$other`.
macro_rules! with_surface {
    ($geometry:expr, |$surface:ident| $body:expr, else $other:expr) => {
        match &$geometry {
            $crate::index::Geometry::Polyline($surface) => $body,
            $crate::index::Geometry::Mesh($surface) => $body,
            $crate::index::Geometry::Box { .. }
            | $crate::index::Geometry::Hull { .. }
            | $crate::index::Geometry::Grid(..) => $other,
        }
    };
}
pub(crate) use with_surface;

impl Geometry {
    /// Without the radius.
    #[inline]
    pub(super) fn bounds(&self) -> Aabb {
        match self {
            Self::Polyline(surface) => surface.bounds,
            Self::Mesh(surface) => surface.bounds,
            Self::Box { half_size, .. } => {
                Aabb { min: (-half_size).into(), max: (*half_size).into() }
            }
            Self::Hull { polytope, .. } => polytope.bounds(),
            Self::Grid(grid, space) => {
                let size = space.project(grid.size().as_vec3() * grid.cell_size());
                Aabb { min: Vec3A::ZERO, max: size.into() }
            }
        }
    }

    #[inline]
    pub(super) fn radius(&self) -> f32 {
        match *self {
            Self::Box { radius, .. } | Self::Hull { radius, .. } => radius,
            Self::Polyline(_) | Self::Mesh(_) | Self::Grid(..) => 0.0,
        }
    }

    /// Whether it is a `Convex`.
    #[inline]
    pub fn is_convex(&self) -> bool {
        matches!(self, Self::Box { .. } | Self::Hull { .. })
    }

    /// What is shared is compared by its address.
    fn identity(&self) -> (usize, Vec3, f32) {
        let address = match self {
            Self::Polyline(surface) => Arc::as_ptr(surface).addr(),
            Self::Mesh(surface) => Arc::as_ptr(surface).addr(),
            Self::Hull { polytope, .. } => Arc::as_ptr(polytope).addr(),
            Self::Grid(grid, _) => Arc::as_ptr(grid).addr(),
            Self::Box { half_size, radius } => return (0, *half_size, *radius),
        };
        (address, Vec3::ZERO, self.radius())
    }
}

impl PartialEq for Geometry {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

//! The shapes that instances place, each in its own space.

#[cfg(feature = "mesh")]
use super::mesh::PosedMesh;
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
    Mesh(MeshGeometry),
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

#[derive(Clone)]
pub(crate) enum MeshGeometry {
    #[cfg_attr(not(feature = "mesh"), expect(dead_code, reason = "only meshes make one"))]
    Rigid(Arc<Surface<3>>),
    /// Skinned or morphed.
    #[cfg(feature = "mesh")]
    Posed(Arc<PosedMesh>),
}

impl MeshGeometry {
    #[inline(always)]
    pub fn surface(&self) -> &Surface<3> {
        match self {
            Self::Rigid(surface) => surface,
            #[cfg(feature = "mesh")]
            Self::Posed(posed) => posed.surface(),
        }
    }
}

/// Evaluates `$body` with `$surface` as the concrete type of a polyline or a mesh, or else `$other`.
/// That poses a mesh that is [pending](Geometry::is_pending), so test its bounds first.
macro_rules! with_surface {
    ($geometry:expr, |$surface:ident| $body:expr, else $other:expr) => {
        match &$geometry {
            $crate::index::Geometry::Polyline($surface) => $body,
            $crate::index::Geometry::Mesh(mesh) => {
                let $surface = mesh.surface();
                $body
            }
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
            Self::Mesh(MeshGeometry::Rigid(surface)) => surface.bounds,
            #[cfg(feature = "mesh")]
            Self::Mesh(MeshGeometry::Posed(posed)) => posed.bounds,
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

    #[inline]
    pub(super) fn rigid_mesh(&self) -> Option<&Arc<Surface<3>>> {
        if let Self::Mesh(MeshGeometry::Rigid(surface)) = self { Some(surface) } else { None }
    }

    #[cfg(feature = "mesh")]
    #[inline(always)]
    pub fn posed(&self) -> Option<&Arc<PosedMesh>> {
        if let Self::Mesh(MeshGeometry::Posed(posed)) = self { Some(posed) } else { None }
    }

    /// Whether it is a mesh whose pose no query has needed yet. Its parts are costly to reach.
    #[inline(always)]
    pub fn is_pending(&self) -> bool {
        #[cfg(feature = "mesh")]
        if let Some(posed) = self.posed() {
            return posed.is_pending();
        }
        false
    }

    /// How many leaves the tree of a polyline or a mesh has. It poses nothing.
    pub fn leaf_count(&self) -> Option<usize> {
        #[cfg(feature = "mesh")]
        if let Some(posed) = self.posed() {
            return Some(posed.deformer.leaf_count());
        }
        with_surface!(*self, |surface| Some(surface.bvh.leaves().len()), else None)
    }

    /// Whether it is a mesh that joints move.
    #[inline]
    pub fn is_skinned(&self) -> bool {
        #[cfg(feature = "mesh")]
        if let Some(posed) = self.posed() {
            return posed.deformation.joints.is_some();
        }
        false
    }

    /// What is shared is compared by its address.
    fn identity(&self) -> (usize, Vec3, f32) {
        let address = match self {
            Self::Polyline(surface) => Arc::as_ptr(surface).addr(),
            Self::Mesh(MeshGeometry::Rigid(surface)) => Arc::as_ptr(surface).addr(),
            #[cfg(feature = "mesh")]
            Self::Mesh(MeshGeometry::Posed(posed)) => Arc::as_ptr(posed).addr(),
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

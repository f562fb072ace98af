//! Why a shape is skipped, and the warning for it.

use super::parent_map::MAX_DEPTH;
use crate::primitive::{MAX_CORNERS, Polytope};
use crate::shapes::{Convex, MAX_ADDED_TILES, MAX_CELLS, MAX_SIDE};
use crate::space::Space;
use crate::tolerance::{MAX_COORDINATE, is_in_range};
use bevy::prelude::*;
use core::{any::TypeId, fmt};
use std::{collections::BTreeMap, sync::Arc};

/// Why a shape or a probe is being skipped. It is used again as soon as the fault is fixed. The
/// `Display` text gives the cause and the remedy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[non_exhaustive]
pub enum Fault {
    /// One of its numbers is NaN or infinite.
    NonFiniteShape,
    /// Its `Transform`, an ancestor's or a joint's, holds a NaN or an infinity.
    NonFinitePose,
    /// A coordinate, a radius or a scale is beyond 10¹².
    OutOfRange,
    /// Its radius is below zero.
    NegativeRadius,
    /// A plane's normal, or the `up` of a `OneWay` or a `Character`, is zero or, in 2D, is all z.
    NoNormal,
    /// It has more than 65,536 ancestors, or they form a loop.
    TooDeep,
    /// A polyline or a mesh has more than 2²⁸ parts.
    TooManyParts,
    /// Its entity has another shape. Only the first of `Segment`, `Polyline`, `Plane`, `Convex`,
    /// `TileGrid` and a mesh counts.
    SecondShape,
    /// It is a mesh, and the plugin is planar.
    MeshInPlanarMode,
    /// The mesh's vertices have gone to the GPU, and no copy was kept.
    MeshNotOnCpu,
    /// The mesh has no positions, or they are in a format that Bevy does not draw.
    MeshWithoutPositions,
    /// The mesh is points or lines.
    MeshNotTriangles,
    /// One of the mesh's indices is past its last vertex.
    MeshBadIndex {
        /// The first such index.
        index: usize,
        /// How many vertices there are.
        vertices: usize,
    },
    /// A `Character` has no `Segment` or `Convex` on its entity.
    NoBody,
    /// A `Character`'s parent has a scale of zero.
    FlatParent,
    /// The mesh's joint indices or weights are too few or in an unknown format, or all the weights
    /// are zero.
    MeshBadSkin,
    /// A vertex has weight on a joint that is past the last one of its `SkinnedMesh`.
    MeshBadJoint {
        /// The least such index.
        index: usize,
        /// How many joints there are.
        joints: usize,
    },
    /// A joint that moves a vertex is despawned, is disabled or has no `Transform`.
    MissingJoint {
        /// The first such joint.
        joint: Entity,
    },
    /// A joint that moves a vertex is past the last of the inverse bind poses.
    MissingBindPose {
        /// The least such index.
        index: usize,
    },
    /// The mesh's morph targets do not each have one offset for every vertex.
    MeshBadMorphTargets,
    /// One of its morph weights is NaN or infinite.
    NonFiniteMorphWeight,
    /// A hull was made from no points.
    NoPoints,
    /// A hull has more than 4,096 corners.
    HullTooLarge,
    /// A grid has more than 2²⁰ cells on an axis, or more than 2³¹ in all.
    GridTooLarge,
    /// A grid's cell size is zero or negative.
    NoCellSize,
    /// More than 253 tiles were added to a grid.
    TooManyTiles,
    /// An added tile reaches outside the square or the cube from 0 to 1.
    TileOutsideCell,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NonFiniteShape => {
                write!(f, "it holds a NaN or an infinity; give it finite numbers")
            }
            Self::NonFinitePose => write!(
                f,
                "its Transform, an ancestor's or a joint's, holds a NaN or an infinity; look for a division by zero or a normalised zero vector"
            ),
            Self::OutOfRange => write!(
                f,
                "a coordinate, radius or scale is beyond the limit of {MAX_COORDINATE:e}; use larger units, or a Plane for something endless"
            ),
            Self::NegativeRadius => write!(f, "its radius is negative; use zero or more"),
            Self::NoNormal => write!(f, "its normal has no direction; in 2D, give it an x or a y"),
            Self::TooDeep => write!(
                f,
                "it has over {MAX_DEPTH} ancestors, or they form a loop; flatten the hierarchy"
            ),
            Self::TooManyParts => {
                write!(f, "it has over {} parts; split it", super::surface::MAX_PARTS)
            }
            Self::SecondShape => write!(
                f,
                "an entity has only one shape, and this one has another; move one of them to a child entity"
            ),
            Self::NoBody => {
                write!(f, "it has no body; put a Segment or a Convex on the same entity")
            }
            Self::FlatParent => write!(f, "its parent has a scale of zero; give the parent a size"),
            Self::NoPoints => write!(f, "its hull has no points; give it at least one"),
            Self::HullTooLarge => write!(
                f,
                "its hull has over {MAX_CORNERS} corners; give it fewer points, or use a Solid mesh"
            ),
            Self::GridTooLarge => write!(
                f,
                "it has over {MAX_SIDE} cells on an axis, or over {MAX_CELLS} in all; split it"
            ),
            Self::NoCellSize => write!(
                f,
                "its cell size is zero or negative; use a positive size, and mirror it with its Transform"
            ),
            Self::TooManyTiles => write!(
                f,
                "it has over {MAX_ADDED_TILES} added tiles; put the others in a second grid"
            ),
            Self::TileOutsideCell => write!(
                f,
                "an added tile reaches outside its cell; draw it, with its radius, between 0 and 1"
            ),
            Self::MeshInPlanarMode => {
                write!(f, "a MeshShape needs GeometryProbePlugin::default(); in 2D, use a Polyline")
            }
            Self::MeshNotOnCpu => write!(
                f,
                "its mesh has no CPU data; add RenderAssetUsages::MAIN_WORLD to the mesh's asset_usage, or to GltfLoaderSettings::load_meshes"
            ),
            Self::MeshWithoutPositions => write!(
                f,
                "its mesh has no positions; give it Mesh::ATTRIBUTE_POSITION as Float32x3"
            ),
            Self::MeshNotTriangles => write!(
                f,
                "its mesh is points or lines; use a triangle list or strip, or a Polyline"
            ),
            Self::MeshBadIndex { index, vertices } => write!(
                f,
                "its mesh has the index {index} but only {vertices} vertices; correct the indices"
            ),
            Self::MeshBadSkin => write!(
                f,
                "its mesh has no usable skin; give each vertex Mesh::ATTRIBUTE_JOINT_INDEX as Uint16x4, and Mesh::ATTRIBUTE_JOINT_WEIGHT that adds up to 1"
            ),
            Self::MeshBadJoint { index, joints } => write!(
                f,
                "its mesh has weight on the joint index {index} but its SkinnedMesh has only {joints} joints; correct the indices, or list every joint"
            ),
            Self::MissingJoint { joint } => write!(
                f,
                "its joint {joint} is despawned, is disabled or has no Transform; to hide a limb, scale its joint to zero"
            ),
            Self::MissingBindPose { index } => write!(
                f,
                "its SkinnedMesh has no inverse bind pose for the joint index {index}; give it one for each joint"
            ),
            Self::MeshBadMorphTargets => write!(
                f,
                "its mesh's morph targets do not fit its vertices; give each target one MorphAttributes for every vertex"
            ),
            Self::NonFiniteMorphWeight => {
                write!(f, "one of its morph weights is NaN or infinite; give it finite numbers")
            }
        }
    }
}

impl core::error::Error for Fault {}

/// Checks that points of a shape, in its own space or the world's, are within the limit.
#[inline]
pub(super) fn check_points(points: &[Vec3]) -> Result<(), Fault> {
    match points.iter().find(|point| !is_in_range(**point)) {
        None => Ok(()),
        Some(point) if point.is_finite() => Err(Fault::OutOfRange),
        Some(_) => Err(Fault::NonFiniteShape),
    }
}

/// The [core](Convex::core) of a valid `Convex`.
#[inline]
pub(super) fn check_convex(
    convex: &Convex,
    space: Space,
) -> Result<(Option<&Arc<Polytope>>, Vec3), Fault> {
    check_points(&[Vec3::splat(convex.radius)])?;
    if convex.radius < 0.0 {
        return Err(Fault::NegativeRadius);
    }
    convex.core(space).ok_or_else(|| {
        let mut points = convex.points().iter().copied().chain(convex.box_size());
        let otherwise =
            if convex.points().is_empty() { Fault::NoPoints } else { Fault::HullTooLarge };
        points
            .try_for_each(|point| check_points(&[space.project(point)]))
            .err()
            .unwrap_or(otherwise)
    })
}

/// The present faults, by entity and component.
#[derive(Default)]
pub(super) struct Skipped(BTreeMap<(Entity, TypeId), Fault>);

impl Skipped {
    pub fn iter(&self) -> impl Iterator<Item = (Entity, &Fault)> {
        self.0.iter().map(|((entity, _), fault)| (*entity, fault))
    }

    #[inline(always)]
    pub fn holds<T: Component>(&self, entity: Entity) -> bool {
        !self.0.is_empty() && self.0.contains_key(&(entity, TypeId::of::<T>()))
    }

    /// Records the result of placing an entity's `T`, and warns if the fault is new.
    pub fn change<T: Component>(
        &mut self,
        entity: Entity,
        fault: Option<Fault>,
        names: &Query<&Name>,
    ) {
        let key = (entity, TypeId::of::<T>());
        match fault {
            None => _ = self.0.remove(&key),
            Some(fault) if self.0.insert(key, fault) != Some(fault) => {
                let name = names.get(entity).map_or_default(|name| format!(" (\"{name}\")"));
                warn!("Skipping the {} of entity {entity}{name}: {fault}.", ShortName::of::<T>());
            }
            Some(_) => {}
        }
    }
}

//! The components that users write. All are in local space, and inert without the plugin.

mod body;
mod convex;
mod layer_names;
mod layers;
mod polyline;
mod probe;
mod segment;
mod tile_grid;

pub(crate) use body::BodyShape;
pub use body::{AnyRotation, Body};
pub use convex::Convex;
pub use layer_names::LayerNames;
pub use layers::{Layers, Meets};
pub use polyline::{Linking, Polyline, PolylineCurve};
pub use probe::{Feet, Foot, PlaneProjection, PlaneProjections, Probe};
pub use segment::Segment;
pub use tile_grid::{Cell, Tile, TileGrid};
pub(crate) use tile_grid::{MAX_ADDED_TILES, MAX_CELLS, MAX_SIDE};

use crate::math::AnyDirection;
use bevy::prelude::*;

/// Implements `From` for a shape, from each of Bevy's primitives in a list.
macro_rules! conversions {
    ($shape:ty: $($value:ident: $primitive:ty => $conversion:expr,)*) => {$(
        impl From<$primitive> for $shape {
            #[inline]
            fn from($value: $primitive) -> Self {
                $conversion
            }
        }
    )*};
}
use conversions;

/// An infinite two-sided plane through the entity. In 2D, a line.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_geometry_probe::prelude::*;
/// # let mut world = World::new();
/// world.spawn((Plane::new(Dir3::Y), Transform::from_xyz(0.0, -1.0, 0.0)));
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_geometry_probe"]
#[require(Transform)]
pub struct Plane {
    /// Points out of the front.
    pub normal: Dir3,
}

impl Plane {
    /// Takes a [`Dir2`] or a [`Dir3`].
    pub fn new(normal: impl AnyDirection) -> Self {
        Self { normal: normal.lift() }
    }
}

impl Default for Plane {
    fn default() -> Self {
        Self { normal: Dir3::Y }
    }
}

conversions! { Plane:
    plane: Plane2d => Self::new(plane.normal),
    line: Line2d => Self::new(Dir2::new_unchecked(-line.direction.perp())),
    plane: InfinitePlane3d => Self::new(plane.normal),
}

/// Makes the `Mesh3d` of this entity and of all its descendants a two-sided surface, whether or not
/// it is visible. Put it on the root of a glTF scene, and its meshes are hit from when they load.
///
/// A hit names the `Mesh3d` entity, and has the nearest `MeshShape` at or above it as its `owner`.
/// [`Layers`], [`Zone`], [`Solid`] and [`OneWay`] count on either, and on any entity between them: the one nearest to the
/// mesh wins. Intersection events fire at both.
///
/// Skinned and morphed meshes are hit in the pose that their joints and weights give now.
/// [`MeshSurfaces`](crate::prelude::MeshSurfaces) gives the UV and the smooth normal at a hit.
#[cfg(feature = "mesh")]
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_geometry_probe"]
#[require(Transform)]
pub struct MeshShape;

/// Makes the shape on this entity a trigger. It stops no ray, sweep or slide, and if it is closed,
/// a body wholly inside it overlaps it.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_geometry_probe"]
pub struct Zone;

/// Fills a closed [`Polyline`] in 2D, or the closed meshes of a `MeshShape`. A cast from inside then
/// hits at distance 0, and a body inside overlaps it and is pushed out.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_geometry_probe"]
pub struct Solid;

/// Makes the shape on this entity stop only the rays and bodies that come down onto it from wholly
/// above. It never pushes a body out. Overlaps and intersections still see it.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_geometry_probe"]
#[require(Transform)]
pub struct OneWay {
    /// In local space. By default, +Y.
    pub up: Dir3,
}

impl Default for OneWay {
    fn default() -> Self {
        Self { up: Dir3::Y }
    }
}

//! Boxes and convex hulls.

use super::conversions;
use crate::math::{Vector, vector::Lift};
use crate::primitive::Polytope;
use crate::{space::Space, tolerance::is_in_range};
use bevy::prelude::*;
use core::f32::consts::TAU;
use serde::{Deserialize, Serialize};
use std::sync::{Arc, OnceLock};

/// A filled convex polygon or polyhedron, optionally rounded. As a component it is a shape; passed
/// to a query, it is the body that moves.
///
/// It follows any pose, sheared and mirrored too. Under the planar plugin, it is its outline in x
/// and y. Clones share their points.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_geometry_probe::prelude::*;
/// # let mut world = World::new();
/// world.spawn((Convex::cuboid(4.0, 0.5, 4.0), Transform::from_xyz(0.0, -0.25, 0.0)));
/// world.spawn(Convex::hull([vec2(0.0, 0.0), vec2(32.0, 0.0), vec2(32.0, 16.0)]));
/// ```
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_geometry_probe"]
#[require(Transform)]
pub struct Convex {
    form: ConvexForm,
    /// Added all round. It is multiplied by the largest of the entity's scales, and stays round.
    pub radius: f32,
}

#[derive(Clone, Debug, PartialEq, Reflect)]
#[reflect(Clone, Debug, PartialEq)]
#[type_path = "bevy_geometry_probe"]
enum ConvexForm {
    Box { size: Vec3 },
    Hull(HullPoints),
}

/// Opaque to reflection, so that the points cannot change while their hull stays.
#[derive(Clone, Debug, Reflect, Serialize, Deserialize)]
#[reflect(opaque, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<[f32; 3]>", into = "Vec<[f32; 3]>")]
#[type_path = "bevy_geometry_probe"]
struct HullPoints(Arc<SharedPoints>);

#[derive(Debug)]
struct SharedPoints {
    points: Vec<Vec3>,
    /// For each space, built on first use.
    polytopes: [OnceLock<Option<Arc<Polytope>>>; 2],
}

impl HullPoints {
    fn new(points: impl Iterator<Item = Vec3>) -> Self {
        Self(Arc::new(SharedPoints { points: points.collect(), polytopes: default() }))
    }
}

impl PartialEq for HullPoints {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0.points == other.0.points
    }
}

impl From<Vec<[f32; 3]>> for HullPoints {
    fn from(points: Vec<[f32; 3]>) -> Self {
        Self::new(points.into_iter().map(Vec3::from))
    }
}

impl From<HullPoints> for Vec<[f32; 3]> {
    fn from(hull: HullPoints) -> Self {
        hull.0.points.iter().map(Vec3::to_array).collect()
    }
}

impl Convex {
    /// A rectangle of this full size, centred on the origin. In 3D it is flat.
    pub const fn rectangle(width: f32, height: f32) -> Self {
        Self::cuboid(width, height, 0.0)
    }

    /// A box of this full size, centred on the origin.
    pub const fn cuboid(x: f32, y: f32, z: f32) -> Self {
        Self { form: ConvexForm::Box { size: Vec3::new(x, y, z) }, radius: 0.0 }
    }

    /// The smallest convex shape around some [`Vec2`]s or [`Vec3`]s. They may be repeated, flat or
    /// in a line. There must be at least one, and at most 4,096 may be corners of the hull.
    pub fn hull<V: Vector>(points: impl IntoIterator<Item = V>) -> Self {
        let points = HullPoints::new(points.into_iter().map(Lift::lift));
        Self { form: ConvexForm::Hull(points), radius: 0.0 }
    }

    /// The same shape with another radius around it.
    #[must_use]
    pub fn with_radius(self, radius: f32) -> Self {
        Self { radius, ..self }
    }

    /// The full size of a rectangle or a box, without the radius. `None` for a hull.
    #[inline]
    pub fn box_size(&self) -> Option<Vec3> {
        match self.form {
            ConvexForm::Box { size } => Some(size),
            ConvexForm::Hull(_) => None,
        }
    }

    /// The points that a hull was made from. A box has none.
    pub fn points(&self) -> &[Vec3] {
        match &self.form {
            ConvexForm::Box { .. } => &[],
            ConvexForm::Hull(hull) => &hull.0.points,
        }
    }

    /// A polytope, or `None` for the box from −1 to 1, and the scale to give it. The outer `None`
    /// is for points or a size that are not valid.
    #[inline]
    pub(crate) fn core(&self, space: Space) -> Option<(Option<&Arc<Polytope>>, Vec3)> {
        let SharedPoints { points, polytopes } = match &self.form {
            ConvexForm::Box { size } => {
                let half_size = space.project(size.abs() / 2.0);
                return is_in_range(half_size).then_some((None, half_size));
            }
            ConvexForm::Hull(hull) => &*hull.0,
        };
        let polytope = polytopes[space as usize].get_or_init(|| {
            let is_valid = points.iter().all(|&point| is_in_range(space.project(point)));
            is_valid.then(|| Polytope::hull(points, space))?.map(Arc::new)
        });
        Some((Some(polytope.as_ref()?), space.project(Vec3::ONE)))
    }
}

impl Default for Convex {
    fn default() -> Self {
        Self::cuboid(1.0, 1.0, 1.0)
    }
}

/// The corners of a level circle, where Bevy's cylinder and cone meshes have theirs by default.
fn ring(radius: f32, y: f32) -> impl Iterator<Item = Vec3> {
    const SIDES: u8 = 32;
    (0..SIDES).map(move |side| {
        let corner = Vec2::from_angle(TAU * f32::from(side) / f32::from(SIDES)) * radius;
        vec3(corner.x, y, corner.y)
    })
}

conversions! { Convex:
    rectangle: Rectangle => Self::rectangle(rectangle.size().x, rectangle.size().y),
    triangle: Triangle2d => Self::hull(triangle.vertices),
    polygon: RegularPolygon => Self::hull(polygon.vertices(0.0)),
    rhombus: Rhombus => Self::hull(
        [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y].map(|corner| corner * rhombus.half_diagonals)
    ),
    polygon: ConvexPolygon => Self::hull(polygon.vertices().iter().copied()),
    cuboid: Cuboid => Self::cuboid(cuboid.size().x, cuboid.size().y, cuboid.size().z),
    cylinder: Cylinder => Self::hull(
        ring(cylinder.radius, -cylinder.half_height).chain(ring(cylinder.radius, cylinder.half_height))
    ),
    cone: Cone => Self::hull(ring(cone.radius, -cone.height / 2.0).chain([Vec3::Y * cone.height / 2.0])),
    tetrahedron: Tetrahedron => Self::hull(tetrahedron.vertices),
}

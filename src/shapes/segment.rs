//! Walls, capsules and balls.

use crate::math::Vector;
use bevy::prelude::*;

/// The points within `radius` of a straight line: a thin wall, a solid capsule or, at zero length,
/// a solid ball. As a component it is a shape; passed to a query, it is the body that moves.
///
/// Its ends follow the entity's pose. It stays round under any scale: the radius is multiplied by
/// the largest of the entity's scales in world space (of x and y, in 2D).
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_geometry_probe::prelude::*;
/// # let mut world = World::new();
/// world.spawn(Segment::new(vec2(-100.0, 0.0), vec2(100.0, 0.0)));
/// world.spawn((Segment::ball(16.0), Transform::from_xyz(0.0, 40.0, 0.0)));
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_geometry_probe"]
#[require(Transform)]
pub struct Segment {
    /// Where `t` is 0.
    pub start: Vec3,
    /// Where `t` is 1.
    pub end: Vec3,
    /// Zero or more.
    pub radius: f32,
}

impl Segment {
    /// A thin segment between two [`Vec2`]s or two [`Vec3`]s.
    pub fn new<V: Vector>(start: V, end: V) -> Self {
        Self { start: start.lift(), end: end.lift(), radius: 0.0 }
    }

    /// A ball, or in 2D a disc, around the origin.
    pub const fn ball(radius: f32) -> Self {
        Self::capsule(radius, 0.0)
    }

    /// A capsule along Y, centred on the origin. `length` leaves out the two caps.
    pub const fn capsule(radius: f32, length: f32) -> Self {
        Self {
            start: Vec3::new(0.0, 0.0 - length / 2.0, 0.0),
            end: Vec3::new(0.0, length / 2.0, 0.0),
            radius,
        }
    }

    /// The same axis with another radius.
    #[must_use]
    pub const fn with_radius(self, radius: f32) -> Self {
        Self { radius, ..self }
    }
}

impl From<Segment2d> for Segment {
    fn from(segment: Segment2d) -> Self {
        Self::new(segment.point1(), segment.point2())
    }
}

impl From<Segment3d> for Segment {
    fn from(segment: Segment3d) -> Self {
        Self::new(segment.point1(), segment.point2())
    }
}

impl From<Circle> for Segment {
    fn from(circle: Circle) -> Self {
        Self::ball(circle.radius)
    }
}

impl From<Sphere> for Segment {
    fn from(sphere: Sphere) -> Self {
        Self::ball(sphere.radius)
    }
}

impl From<Capsule2d> for Segment {
    fn from(capsule: Capsule2d) -> Self {
        Self::capsule(capsule.radius, 2.0 * capsule.half_length)
    }
}

impl From<Capsule3d> for Segment {
    fn from(capsule: Capsule3d) -> Self {
        Self::capsule(capsule.radius, 2.0 * capsule.half_length)
    }
}

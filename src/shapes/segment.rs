//! Walls, capsules and balls.

use super::conversions;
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

conversions! { Segment:
    segment: Segment2d => Self::new(segment.point1(), segment.point2()),
    segment: Segment3d => Self::new(segment.point1(), segment.point2()),
    circle: Circle => Self::ball(circle.radius),
    sphere: Sphere => Self::ball(sphere.radius),
    capsule: Capsule2d => Self::capsule(capsule.radius, 2.0 * capsule.half_length),
    capsule: Capsule3d => Self::capsule(capsule.radius, 2.0 * capsule.half_length),
}

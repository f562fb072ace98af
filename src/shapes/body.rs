//! What a query places or moves.

use super::{Convex, Segment, conversions};
use crate::math::vector::Sealed;
use bevy::prelude::*;

/// The shape that a query places or moves, and how it is turned.
///
/// Queries take anything that converts into one: a [`Segment`], a [`Convex`], a reference to either,
/// or Bevy's [`Circle`], [`Sphere`], [`Capsule2d`], [`Capsule3d`], [`Rectangle`] or [`Cuboid`].
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_geometry_probe::prelude::*;
/// fn swing(geometry: GeometryQuery) {
///     let sword = Body::from(Rectangle::new(40.0, 6.0)).rotated(Rot2::degrees(30.0));
///     let targets = geometry.overlapping(sword, vec2(100.0, 20.0), Layers::ALL);
/// }
/// # bevy::ecs::system::assert_is_system(swing);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Body {
    pub(crate) shape: BodyShape,
    pub(crate) rotation: Option<Mat3>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum BodyShape {
    Segment(Segment),
    Convex(Convex),
}

impl Body {
    /// Turned further by a [`Rot2`] or a [`Quat`], about the point at which the query places it. It
    /// keeps that turn during a move.
    #[must_use]
    pub fn rotated(self, rotation: impl AnyRotation) -> Self {
        let rotation = rotation.matrix();
        Self { rotation: Some(self.rotation.map_or(rotation, |old| rotation * old)), ..self }
    }
}

/// [`Rot2`] or [`Quat`].
pub trait AnyRotation: Sealed {
    #[doc(hidden)]
    fn matrix(self) -> Mat3;
}

impl Sealed for Rot2 {}
impl Sealed for Quat {}

impl AnyRotation for Rot2 {
    fn matrix(self) -> Mat3 {
        Mat3::from_mat2(self.into())
    }
}

impl AnyRotation for Quat {
    fn matrix(self) -> Mat3 {
        bevy::math::DMat3::from_quat(self.as_dquat().normalize()).as_mat3()
    }
}

conversions! { Body:
    segment: Segment => Self { shape: BodyShape::Segment(segment), rotation: None },
    convex: Convex => Self { shape: BodyShape::Convex(convex), rotation: None },
    segment: &Segment => (*segment).into(),
    convex: &Convex => convex.clone().into(),
    body: &Body => body.clone(),
    circle: Circle => Segment::from(circle).into(),
    sphere: Sphere => Segment::from(sphere).into(),
    capsule: Capsule2d => Segment::from(capsule).into(),
    capsule: Capsule3d => Segment::from(capsule).into(),
    rectangle: Rectangle => Convex::from(rectangle).into(),
    cuboid: Cuboid => Convex::from(cuboid).into(),
}

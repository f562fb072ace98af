//! Traits that let one function serve 2D and 3D callers. Inside the crate, 2D is 3D with z = 0.

use bevy::{math::DVec3, prelude::*};
use core::fmt::Debug;

/// [`Vec2`] or [`Vec3`].
pub trait Vector: Lift + Copy + Debug + PartialEq + Send + Sync + 'static {
    /// [`Dir2`] or [`Dir3`].
    type Dir: AnyDirection<Vector = Self>;
}

/// [`Dir2`] or [`Dir3`].
pub trait AnyDirection: Sealed + Copy + Debug + PartialEq + Send + Sync + 'static {
    /// The vector with as many axes.
    type Vector: Vector<Dir = Self>;

    #[doc(hidden)]
    fn lift(self) -> Dir3;
    #[doc(hidden)]
    fn lower(direction: Dir3) -> Self;
}

/// [`Ray2d`] or [`Ray3d`].
pub trait AnyRay: Sealed + Copy + Sync {
    /// The vector with as many axes.
    type Vector: Vector;

    #[doc(hidden)]
    fn lift(self) -> Ray3d;
}

/// Users cannot name it, so they cannot implement the traits that need it.
pub trait Sealed {}

impl Sealed for Dir2 {}
impl Sealed for Dir3 {}
impl Sealed for Ray2d {}
impl Sealed for Ray3d {}

/// Conversion to and from three axes. Users cannot name it, so they cannot add a [`Vector`].
pub trait Lift: Sized {
    const IS_2D: bool;

    fn lift(self) -> Vec3;
    fn lower(v: Vec3) -> Self;

    #[inline]
    fn widen(self) -> DVec3 {
        self.lift().as_dvec3()
    }

    #[inline]
    fn narrow(v: DVec3) -> Self {
        Self::lower(v.as_vec3())
    }
}

impl Vector for Vec2 {
    type Dir = Dir2;
}

impl Vector for Vec3 {
    type Dir = Dir3;
}

impl Lift for Vec2 {
    const IS_2D: bool = true;

    #[inline]
    fn lift(self) -> Vec3 {
        self.extend(0.0)
    }

    #[inline]
    fn lower(v: Vec3) -> Self {
        v.truncate()
    }
}

impl Lift for Vec3 {
    const IS_2D: bool = false;

    #[inline]
    fn lift(self) -> Vec3 {
        self
    }

    #[inline]
    fn lower(v: Vec3) -> Self {
        v
    }
}

impl AnyDirection for Dir2 {
    type Vector = Vec2;

    #[inline]
    fn lift(self) -> Dir3 {
        Dir3::from_xyz_unchecked(self.x, self.y, 0.0)
    }

    #[inline]
    fn lower(direction: Dir3) -> Self {
        if direction.z == 0.0 {
            Self::new_unchecked(direction.truncate())
        } else {
            Self::new(direction.truncate()).unwrap_or(Self::Y)
        }
    }
}

impl AnyDirection for Dir3 {
    type Vector = Vec3;

    #[inline]
    fn lift(self) -> Dir3 {
        self
    }

    #[inline]
    fn lower(direction: Dir3) -> Self {
        direction
    }
}

impl AnyRay for Ray2d {
    type Vector = Vec2;

    #[inline]
    fn lift(self) -> Ray3d {
        Ray3d::new(self.origin.extend(0.0), self.direction.lift())
    }
}

impl AnyRay for Ray3d {
    type Vector = Vec3;

    #[inline]
    fn lift(self) -> Ray3d {
        self
    }
}

//! A pose composed from `Transform`s, with a bound on its rounding error.

use crate::space::Space;
use crate::tolerance::{LENGTH_ERROR, ROTATION_ERROR, TRANSLATION_ERROR};
use bevy::math::{DMat3, DVec3};
use bevy::prelude::*;

#[derive(Clone, Copy, Debug)]
pub(super) struct Pose {
    pub matrix: DMat3,
    pub translation: DVec3,
    /// The rotations alone, for when a zero scale leaves the matrix without a direction.
    pub rotation: Quat,
    /// How far the origin may be from its intended place.
    pub position_error: f64,
    /// The same for the axes, per unit of length. Zero only at the identity.
    pub angular_error: f64,
}

impl Pose {
    pub const IDENTITY: Self = Self {
        matrix: DMat3::IDENTITY,
        translation: DVec3::ZERO,
        rotation: Quat::IDENTITY,
        position_error: 0.0,
        angular_error: 0.0,
    };

    #[inline]
    pub fn is_identity(&self) -> bool {
        self.angular_error == 0.0
    }

    /// The world-space offset of a local point from the origin.
    #[inline(always)]
    pub fn offset_of(&self, space: Space, local: Vec3) -> DVec3 {
        let (matrix, local) = (&self.matrix, local.as_dvec3());
        let planar = matrix.x_axis * local.x + matrix.y_axis * local.y;
        if space == Space::Planar { planar.with_z(0.0) } else { planar + matrix.z_axis * local.z }
    }

    /// The most that it stretches one of the axes in use.
    #[inline(always)]
    pub fn largest_scale(&self, space: Space) -> f64 {
        let z_axis = if space == Space::Planar { default() } else { self.matrix.z_axis };
        let planar = self.matrix.x_axis.length_squared().max(self.matrix.y_axis.length_squared());
        planar.max(z_axis.length_squared()).sqrt()
    }

    #[inline(always)]
    pub fn of(transform: &Transform) -> Self {
        let is_turned = transform.rotation.xyz() != Vec3::ZERO;
        let mut matrix = DMat3::from_diagonal(transform.scale.as_dvec3());
        if is_turned {
            // Bevy's formula for a quaternion that need not be normalised, so that this matches the
            // drawing.
            let (axis, w) = (transform.rotation.xyz().as_dvec3(), f64::from(transform.rotation.w));
            let turned = |v: DVec3| v + axis.cross(axis.cross(v) + v * w) * 2.0;
            matrix = DMat3::from_cols(
                turned(matrix.x_axis),
                turned(matrix.y_axis),
                turned(matrix.z_axis),
            );
        }
        let is_moved =
            is_turned || transform.scale != Vec3::ONE || transform.translation != Vec3::ZERO;
        let translation = transform.translation.as_dvec3();
        Self {
            matrix,
            translation,
            rotation: transform.rotation,
            position_error: TRANSLATION_ERROR * translation.length(),
            angular_error: if is_turned {
                ROTATION_ERROR + LENGTH_ERROR
            } else if is_moved {
                LENGTH_ERROR
            } else {
                0.0
            },
        }
    }

    /// Its composition is unknown, so it gets the error bound of one rotated `Transform`.
    pub fn of_global(space: Space, global: &GlobalTransform) -> Self {
        let translation = space.project(global.translation()).as_dvec3();
        Self {
            matrix: Mat3::from(global.affine().matrix3).as_dmat3(),
            translation,
            rotation: Quat::IDENTITY,
            position_error: TRANSLATION_ERROR * translation.length(),
            angular_error: if *global == default() { 0.0 } else { ROTATION_ERROR + LENGTH_ERROR },
        }
    }

    #[inline(always)]
    pub fn then(&self, child: &Self) -> Self {
        let offset = self.matrix * child.translation;
        let both_moved = !self.is_identity() && !child.is_identity();
        Self {
            matrix: self.matrix * child.matrix,
            translation: self.translation + offset,
            rotation: self.rotation * child.rotation,
            position_error: self.position_error
                + (self.angular_error + TRANSLATION_ERROR) * offset.length(),
            angular_error: self.angular_error + child.angular_error
                - if both_moved { LENGTH_ERROR } else { 0.0 },
        }
    }

    #[inline(always)]
    pub fn is_finite(&self) -> bool {
        let sum = self.matrix.x_axis + self.matrix.y_axis + self.matrix.z_axis + self.translation;
        sum.element_sum().is_finite()
    }

    /// The pose for 2D: z neither affects x and y, nor is affected by them.
    #[inline(always)]
    pub fn flattened(self) -> Self {
        let (x, y) = (self.matrix.x_axis.with_z(0.0), self.matrix.y_axis.with_z(0.0));
        Self {
            matrix: DMat3::from_cols(x, y, DVec3::Z),
            translation: self.translation.with_z(0.0),
            ..self
        }
    }
}

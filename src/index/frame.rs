//! An instance's pose, in the forms that queries need.
//!
//! Culls work in the geometry's own space, and exact tests in world space. So any scale is right,
//! even zero, and the inverse only has to be good enough for culling.

use super::{Fault, pose::Pose};
use crate::bvh::Aabb;
use crate::primitive::{AnyPrimitive, Capsule, Part, Triangle};
use crate::space::Space;
use crate::tolerance::{
    BOX_ALLOWANCE, CULL_SLACK, LEAST_AXES_VOLUME, LEAST_SCALE, LEAST_SLACK, MAX_COORDINATE,
};
use bevy::math::{BVec3, DMat3, DVec3, Mat3, Mat3A, Vec3, Vec3A};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Frame {
    pub matrix: Mat3,
    pub translation: Vec3,
    /// Its row for a collapsed axis is zero.
    pub inverse: Mat3,
    /// The axes whose scale is too small to cull along.
    pub collapsed: BVec3,
    pub mirrored: bool,
    /// A lower bound on the least singular value of the unit axes: 1 if they are perpendicular.
    orthogonality: f32,
    /// In world units, what culls must allow for this pose.
    pub slack: f32,
    position_error: f32,
    angular_error: f32,
}

impl Frame {
    #[inline]
    pub(super) fn new(pose: &Pose, local: Aabb) -> Result<Self, Fault> {
        Self::of(pose)?.around(local)
    }

    /// The identity, with some slack.
    pub fn world(slack: f32) -> Self {
        Self { slack, ..Self::of(&Pose::IDENTITY).expect("the identity is in range") }
    }

    /// All that does not depend on the geometry. It has no slack yet.
    #[inline]
    pub(super) fn of(pose: &Pose) -> Result<Self, Fault> {
        let (matrix, translation) = (pose.matrix.as_mat3(), pose.translation.as_vec3());
        let largest_scale = (matrix.abs() * Vec3::ONE).max_element();
        if !(largest_scale <= MAX_COORDINATE && matrix.is_finite()) {
            return Err(Fault::OutOfRange);
        }
        let (inverse, collapsed, orthogonality) = invert(matrix.as_dmat3());
        Ok(Self {
            matrix,
            translation,
            inverse,
            collapsed,
            mirrored: pose.matrix.determinant() < 0.0,
            orthogonality,
            slack: 0.0,
            position_error: pose.position_error as f32,
            angular_error: pose.angular_error as f32,
        })
    }

    /// The same pose, for a geometry with these bounds.
    #[inline]
    pub(super) fn around(self, local: Aabb) -> Result<Self, Fault> {
        let arm = self.matrix.abs() * Vec3::from(local.max.max(-local.min));
        let magnitude = (arm + self.translation.abs()).max_element();
        let slack = self.position_error
            + 2.0 * self.angular_error * arm.length()
            + 2.0 * magnitude * CULL_SLACK
            + LEAST_SLACK;
        let is_in_range = magnitude <= MAX_COORDINATE * BOX_ALLOWANCE;
        if is_in_range { Ok(Self { slack, ..self }) } else { Err(Fault::OutOfRange) }
    }

    #[inline(always)]
    pub fn is_identity(&self) -> bool {
        self.angular_error == 0.0
    }

    /// Corners in world space, and their margin. A corner always maps to the same point, so parts
    /// that share one still do.
    #[inline(always)]
    pub(super) fn place<const N: usize>(&self, local: [Vec3; N]) -> ([DVec3; N], f64) {
        let mut corners = [DVec3::ZERO; N];
        for i in 0..N {
            corners[i] = local[i].as_dvec3();
        }
        if self.is_identity() {
            return (corners, 0.0);
        }
        let (matrix, mut longest) = (self.matrix.as_dmat3(), 0f64);
        for corner in &mut corners {
            let arm = matrix * *corner;
            longest = longest.max(arm.length_squared());
            *corner = arm + self.translation.as_dvec3();
        }
        (corners, self.margin_at(longest.sqrt()))
    }

    /// A wall of a polyline or a triangle of a mesh, in a world of `D` axes.
    #[inline(always)]
    pub(super) fn place_part<const N: usize, const D: usize>(
        &self,
        local: [Vec3; N],
    ) -> Part<'static> {
        let (corners, margin) = self.place(local);
        let primitive = match corners[..] {
            [a, b, c] => AnyPrimitive::Triangle(Triangle([a, b, c])),
            _ => AnyPrimitive::Capsule(Capsule { axis: [corners[0], corners[1]], radius: 0.0 }),
        };
        Part { primitive, margin, space: Space::with_axes(D), mirrored: self.mirrored }
    }

    /// The margin of a point that is this far from the origin, in world units.
    #[inline(always)]
    pub fn margin_at(&self, distance: f64) -> f64 {
        f64::from(self.position_error) + f64::from(self.angular_error) * distance
    }

    /// A weight for each local axis such that no weighted distance is longer than it is in the
    /// world, and the matrix from the world into that weighted space.
    pub fn weighted_inverse(&self) -> (Vec3A, Mat3A) {
        let matrix = self.matrix.as_dmat3();
        let scales = [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(|axis| axis.length() as f32);
        let weight = Vec3A::from(scales) * self.orthogonality;
        (weight, Mat3A::from_diagonal(weight.into()) * Mat3A::from(self.inverse))
    }

    /// How many times longer a distance can be in the world than in that weighted space.
    pub fn stretch(&self) -> f32 {
        if self.collapsed.any() {
            return f32::INFINITY;
        }
        // The squares of three unit axes' singular values add up to 3, and none is below the orthogonality.
        (3.0 - 2.0 * self.orthogonality * self.orthogonality).sqrt() / self.orthogonality
    }

    pub fn bounds_around(&self, local: Aabb) -> Aabb {
        let matrix = Mat3A::from(self.matrix);
        let centre = matrix * local.centre() + Vec3A::from(self.translation);
        let extent = matrix.abs() * local.size() * 0.5 + self.slack;
        Aabb { min: centre - extent, max: centre + extent }
    }
}

/// The inverse on the axes that have not collapsed, those that have, and the orthogonality.
fn invert(matrix: DMat3) -> (Mat3, BVec3, f32) {
    let columns = [matrix.x_axis, matrix.y_axis, matrix.z_axis];
    let scales = DVec3::from(columns.map(DVec3::length));
    let collapsed = scales.cmplt(DVec3::splat(LEAST_SCALE));
    let per_scale = DVec3::select(collapsed, DVec3::ZERO, scales.recip());
    let mut axes = [0, 1, 2].map(|i| columns[i] * per_scale[i]);
    // A collapsed axis gets any direction that is perpendicular to the others.
    for i in (0..3).filter(|&i| collapsed.test(i)) {
        let (a, b) = (axes[(i + 1) % 3], axes[(i + 2) % 3]);
        let other = (a + b).try_normalize().unwrap_or(DVec3::X);
        axes[i] = a.cross(b).try_normalize().unwrap_or_else(|| other.any_orthonormal_vector());
    }
    let unit = DMat3::from_cols(axes[0], axes[1], axes[2]);
    let volume = unit.determinant().abs();
    if volume < LEAST_AXES_VOLUME {
        return (Mat3::ZERO, BVec3::TRUE, 0.0);
    }
    // Two lower bounds on the least singular value: Gershgorin's, and one from the volume.
    let overlap: f64 = (0..3).map(|i| axes[i].dot(axes[(i + 1) % 3]).abs()).sum();
    let orthogonality = (1.0 - overlap).max(0.0).sqrt().max(volume / 1.5);
    ((DMat3::from_diagonal(per_scale) * unit.inverse()).as_mat3(), collapsed, orthogonality as f32)
}

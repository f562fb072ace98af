//! Whether one face covers another that it meets, as a ray sees them.

use super::{Part, WorldBody};
use crate::tolerance::{PARALLEL_ANGLE, THIN_MARGIN};
use bevy::math::DVec3;

impl Part<'_> {
    /// For two parts that meet at a ray's hit: whether `other` extends behind this face, while this
    /// face extends in front of `other`. A floor buries the wall between two of its tiles. The two
    /// faces of a corner do not bury each other, nor do coplanar faces.
    pub fn buries(&self, other: &Self, direction: DVec3) -> bool {
        let Some((own, others)) = self.face_normal().zip(other.face_normal()) else { return false };
        // Corners that should be coplanar can be off the plane by their margins and rounding.
        let tolerance =
            self.margin + other.margin + THIN_MARGIN * (self.magnitude() + other.magnitude());
        let towards_ray = |normal: DVec3| normal * -normal.dot(direction).signum();
        let is_edge_on = |normal: DVec3| normal.dot(direction).abs() <= PARALLEL_ANGLE;
        let (lowest, highest) = other.heights(self.anchor(), towards_ray(own));
        if is_edge_on(own) || highest > tolerance || lowest >= -tolerance {
            return false;
        }
        let (lowest, highest) = self.heights(other.anchor(), towards_ray(others));
        highest > tolerance || is_edge_on(others) && lowest < -tolerance
    }

    /// For a sharp hull: the normal of the face by which a ray enters it at `point`, and how many
    /// faces it enters there. Of hulls that meet at the point, those with more faces are buried.
    pub fn entry_faces(&self, point: DVec3, direction: DVec3) -> Option<(DVec3, usize)> {
        let body = WorldBody::point(point);
        let tolerance = 2.0 * (body.rounding(point) + self.tolerance(&body));
        let is_sharp = self.is_hull() && !self.is_rounded();
        let (axis, count) = is_sharp.then(|| self.pair(&body).entry(direction, tolerance))??;
        Some((axis.normal, count))
    }

    /// The least and the greatest height of the part above a plane.
    fn heights(&self, point: DVec3, normal: DVec3) -> (f64, f64) {
        if self.corners().is_empty() {
            return (f64::NEG_INFINITY, f64::INFINITY);
        }
        let heights = self.corners().iter().map(|&corner| normal.dot(corner - point));
        heights.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), height| {
            (low.min(height), high.max(height))
        })
    }
}

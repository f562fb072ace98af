//! Whether one face covers another that it meets, as a ray sees them.

use super::{Form, PARALLEL, Part, THIN_MARGIN};
use bevy::math::DVec3;

impl Part {
    /// For two parts that meet where a ray lands: whether `other` goes back from this face, while
    /// this face goes on in front of `other`. A floor buries the wall between two of its tiles.
    /// The two faces of a corner do not bury each other, and nor do faces in one plane.
    pub fn buries(&self, other: &Self, direction: DVec3) -> bool {
        let Some((own, others)) = self.face_normal().zip(other.face_normal()) else { return false };
        // Corners that are in a plane on paper are out of it by their margins and their rounding.
        let tolerance =
            self.margin + other.margin + THIN_MARGIN * (self.magnitude() + other.magnitude());
        let towards_ray = |normal: DVec3| normal * -normal.dot(direction).signum();
        let is_edge_on = |normal: DVec3| normal.dot(direction).abs() <= PARALLEL;
        let (lowest, highest) = other.heights(self.anchor(), towards_ray(own));
        if is_edge_on(own) || highest > tolerance || lowest >= -tolerance {
            return false;
        }
        let (lowest, highest) = self.heights(other.anchor(), towards_ray(others));
        highest > tolerance || is_edge_on(others) && lowest < -tolerance
    }

    /// The least and the greatest height of the part above a plane.
    fn heights(&self, point: DVec3, normal: DVec3) -> (f64, f64) {
        let corners = match &self.form {
            Form::Capsule(body) => &body.axis[..],
            Form::Triangle(corners) => corners,
            Form::Plane { .. } => return (f64::NEG_INFINITY, f64::INFINITY),
        };
        let heights = corners.iter().map(|&corner| normal.dot(corner - point));
        heights.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), height| {
            (low.min(height), high.max(height))
        })
    }
}

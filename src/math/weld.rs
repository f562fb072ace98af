//! Merges points that are nearly the same.

use bevy::math::DVec3;

/// Replaces each point with one that stands for all within `tolerance` of it.
pub(crate) fn weld(points: impl Iterator<Item = DVec3>, tolerance: f64) -> Vec<DVec3> {
    /// The sort direction. It is oblique, so that a model's vertices rarely have equal depths.
    const OBLIQUE: DVec3 = DVec3::new(0.431, 0.577, 0.691);
    let mut points = Vec::from_iter(points);
    let mut order =
        Vec::from_iter(points.iter().map(|point| point.dot(OBLIQUE)).zip(0..points.len()));
    order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let mut kept: Vec<(f64, DVec3)> = Vec::new();
    for (depth, index) in order {
        let point = points[index];
        let mut level = kept.iter().rev().take_while(|other| depth - other.0 <= tolerance);
        match level.find(|other| other.1.distance(point) <= tolerance) {
            Some(other) => points[index] = other.1,
            None => kept.push((depth, point)),
        }
    }
    points
}

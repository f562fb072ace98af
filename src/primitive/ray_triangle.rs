//! A ray against a triangle.

use super::{FastRay, Part, Ray, RayHit, WorldBody, ray::Solution};
use crate::math::{
    closest,
    predicates::{self, same_side},
};
use crate::tolerance::F64_ROUNDING;
use bevy::math::DVec3;

/// Solves origin + t direction = a + u (b − a) + v (c − a), as Möller and Trumbore do.
#[inline(always)]
pub(super) fn fast(part: &Part, ray: &Ray, [a, b, c]: [DVec3; 3]) -> FastRay {
    let (ab, ac, offset) = (b - a, c - a, ray.origin - a);
    let (normal, moment) = (ab.cross(ac), offset.cross(ray.direction));
    let determinant = -normal.dot(ray.direction);
    let side = 1f64.copysign(determinant);
    let (of_b, of_c) = (ac.dot(moment) * side, -ab.dot(moment) * side);
    let weights = DVec3::new(determinant.abs() - of_b - of_c, of_b, of_c);
    let size = (ab.abs() + ac.abs()).element_sum();
    let error = part.margin + F64_ROUNDING * (size + offset.abs().element_sum());
    let solution = Solution {
        normal,
        determinant,
        weights,
        least_weight: weights.min_element(),
        distance: normal.dot(offset) * side,
        errors: [error * size, error * size * size],
    };
    solution.classify(ray, part.mirrored)
}

/// The line passes through the triangle if it has the same orientation to all three edges.
pub(super) fn exact(part: &Part, ray: &Ray, corners: [DVec3; 3]) -> Option<RayHit> {
    let [a, b, c] = corners;
    let is_edge_on = closest::area_normal(corners).dot(ray.direction).abs()
        <= part.margin * ((b - a).abs() + (c - a).abs()).element_sum();
    let (through, edges) = (ray.second_point(), closest::edges(corners));
    let weights =
        DVec3::from(edges.map(|[from, to]| predicates::orient3d(ray.origin, from, to, through)));
    let (least, most) = (weights.min_element(), weights.max_element());
    let is_coplanar = weights == DVec3::ZERO;
    let is_within = !same_side(-least, most) && !is_coplanar;
    let tolerance = part.tolerance(&WorldBody::point(ray.origin));
    let is_near = |point: DVec3| point.distance(closest::on_triangle(corners, point)) <= tolerance;
    let near_miss = || {
        let on_edges = edges.into_iter().filter_map(|edge| ray.near_miss(edge, tolerance));
        let on_face = [0.0, ray.length]
            .into_iter()
            .filter(|&distance| distance.is_finite() && is_near(ray.at(distance)));
        on_edges.chain(on_face).reduce(f64::min).map(RayHit::touch)
    };

    let clip_crossing = || {
        let distances = DVec3::from(corners.map(|corner| ray.distance_along(corner)));
        let distance = weights.dot(distances) / weights.element_sum();
        let hit =
            ray.clip_crossing(distance, least < 0.0, |point| predicates::orient3d(a, b, c, point))?;
        let is_inside = same_side(least, most) && (part.margin == 0.0 || near_miss().is_none());
        Some(RayHit { is_interior: hit.is_interior && is_inside, ..hit })
    };
    let pierced = if is_within { clip_crossing() } else { None };
    let is_degenerate = closest::is_degenerate(corners, closest::area_normal(corners));
    match (part.margin > 0.0 || is_coplanar || is_degenerate, is_edge_on) {
        (false, _) => pierced,
        (true, false) => pierced.or_else(near_miss),
        // If the triangle is edge-on, rounding decides where the line crosses its face.
        (true, true) => near_miss().or(pierced),
    }
}

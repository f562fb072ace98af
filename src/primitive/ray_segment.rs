//! A ray against a 2D wall, and against a capsule or a thin 3D segment.

use super::ray::Solution;
use super::time_of_impact::point_to_segment;
use super::{Capsule, FastRay, Part, Ray, RayHit, WorldBody};
use crate::{math::predicates, tolerance::F64_ROUNDING};
use bevy::math::DVec3;

/// Solves origin + t direction = a + u (b − a).
#[inline(always)]
pub(super) fn wall_fast(part: &Part, ray: &Ray, [a, b]: [DVec3; 2]) -> FastRay {
    let (ab, offset) = ((b - a).truncate(), (ray.origin - a).truncate());
    let direction = ray.direction.truncate();
    let determinant = ab.perp_dot(direction);
    let side = 1f64.copysign(determinant);
    let of_b = offset.perp_dot(direction) * side;
    let weights = DVec3::new(determinant.abs() - of_b, of_b, 0.0);
    let size = ab.abs().element_sum();
    let error = part.margin + F64_ROUNDING * (size + offset.abs().element_sum());
    let solution = Solution {
        normal: DVec3::new(ab.y, a.x - b.x, 0.0),
        determinant,
        weights,
        least_weight: weights.truncate().min_element(),
        distance: offset.perp_dot(ab) * side,
        errors: [error, error * size],
    };
    solution.classify(ray, part.mirrored)
}

pub(super) fn wall_exact(part: &Part, ray: &Ray, [a, b]: [DVec3; 2]) -> Option<RayHit> {
    let (side_a, side_b) = (ray.side(a), ray.side(b));
    let margin = part.margin;
    if (side_a > margin) & (side_b > margin) | (side_a < -margin) & (side_b < -margin) {
        return None;
    }
    let near_miss = || ray.near_miss([a, b], margin).map(RayHit::touch);
    if margin > 0.0 && (side_a.abs() <= margin || side_b.abs() <= margin) {
        return near_miss();
    }
    let ahead = |end: DVec3| (end - ray.origin).truncate().dot(ray.direction.truncate());
    let (to_a, to_b) = (ahead(a), ahead(b));
    if side_a == side_b {
        let is_past_end = |point: DVec3, to: f64| {
            ray.end.map_or(to - ray.length, |end| (point - end).dot(ray.direction)) > 0.0
        };
        let is_missed = to_a.max(to_b) < 0.0 || is_past_end(a, to_a) && is_past_end(b, to_b);
        return (!is_missed).then(|| {
            RayHit::touch(
                ray.distance_along(if to_a < to_b { a } else { b }).clamp(0.0, ray.length),
            )
        });
    }
    let distance = (side_b * to_a - side_a * to_b)
        / ((side_b - side_a) * ray.direction.truncate().length_squared());
    match ray.clip_crossing(distance, side_b > side_a, |point| predicates::orient2d(a, b, point)) {
        None if margin > 0.0 => near_miss(),
        hit => hit.map(|hit| RayHit {
            is_interior: hit.is_interior && side_a != 0.0 && side_b != 0.0,
            ..hit
        }),
    }
}

pub(super) fn capsule(part: &Part, ray: &Ray, own: &Capsule) -> Option<RayHit> {
    let enter = |reach| {
        point_to_segment(ray.origin, ray.direction, own.axis, reach)
            .filter(|&distance| distance <= ray.length)
    };
    let reach = own.radius + part.tolerance(&WorldBody::point(ray.origin));
    enter(reach)?;
    let on_surface = (own.radius > 0.0).then(|| enter(own.radius)).flatten();
    on_surface.or_else(|| ray.near_miss(own.axis, reach)).map(RayHit::touch)
}

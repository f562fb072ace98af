//! Closest points in `f64`, for the public functions and for queries.

use crate::{bvh::set_bits, tolerance::DEGENERATE_SINE_SQUARED};
use bevy::math::{DVec3, Vec3, Vec3A};

/// t = (point − a) · (b − a) / |b − a|², or 0 if the line has no length.
#[inline(always)]
pub(crate) fn foot_t([a, b]: [DVec3; 2], point: DVec3) -> f64 {
    let length_squared = (b - a).length_squared();
    if length_squared > 0.0 { (point - a).dot(b - a) / length_squared } else { 0.0 }
}

/// The point at `t`, which is exactly an end at 0 and 1.
#[inline(always)]
pub(crate) fn point_at([a, b]: [DVec3; 2], t: f64) -> DVec3 {
    if t == 1.0 { b } else { step_along([a, b], t) }
}

/// The same with no branch, so the far end may be off by `f64` rounding.
#[inline(always)]
pub(crate) fn step_along([a, b]: [DVec3; 2], t: f64) -> DVec3 {
    a + (b - a) * t
}

#[inline(always)]
pub(crate) fn clamped_t(segment: [DVec3; 2], point: DVec3) -> f64 {
    foot_t(segment, point).clamp(0.0, 1.0)
}

#[inline(always)]
pub(crate) fn on_segment(segment: [DVec3; 2], point: DVec3) -> DVec3 {
    point_at(segment, clamped_t(segment, point))
}

/// The t at which origin + t direction is closest to the line through a and b. `None` if parallel.
#[inline(always)]
pub(crate) fn approach(origin: DVec3, direction: DVec3, [a, b]: [DVec3; 2]) -> Option<f64> {
    // Cross products keep their digits for nearly parallel lines, where dot products cancel.
    let across = direction.cross(b - a);
    let skew = across.length_squared();
    (skew > 0.0).then(|| (a - origin).cross(b - a).dot(across) / skew)
}

/// The closest points of two segments.
#[inline(always)]
pub(crate) fn between_segments(a: [DVec3; 2], b: [DVec3; 2]) -> [DVec3; 2] {
    if a[0] == a[1] {
        return [a[0], on_segment(b, a[0])];
    }
    let t = approach(a[0], a[1] - a[0], b).map_or(0.0, |t| t.clamp(0.0, 1.0));
    let on_b = on_segment(b, step_along(a, t));
    [on_segment(a, on_b), on_b]
}

/// The barycentric weights of the point's projection, times `normal`'s squared length.
#[inline(always)]
pub(crate) fn scaled_weights([a, b, c]: [DVec3; 3], normal: DVec3, point: DVec3) -> DVec3 {
    let across = normal.cross(point - a);
    let (of_b, of_c) = (across.dot(c - a), -across.dot(b - a));
    DVec3::new(normal.length_squared() - of_b - of_c, of_b, of_c)
}

/// (b − a) × (c − a). It points to the side from which the corners run anticlockwise.
#[inline(always)]
pub(crate) fn area_normal([a, b, c]: [DVec3; 3]) -> DVec3 {
    (b - a).cross(c - a)
}

/// Whether the area is only rounding error. Such a triangle counts as its three edges.
#[inline(always)]
pub(crate) fn is_degenerate([a, b, c]: [DVec3; 3], normal: DVec3) -> bool {
    normal.length_squared()
        <= DEGENERATE_SINE_SQUARED * (b - a).length_squared() * (c - a).length_squared()
}

/// The edge opposite each corner.
#[inline(always)]
pub(crate) fn edges([a, b, c]: [DVec3; 3]) -> [[DVec3; 2]; 3] {
    [[b, c], [c, a], [a, b]]
}

/// A bit for each of the [`edges`] that a point is beyond, as seen along the normal.
#[inline(always)]
pub(crate) fn edges_passed(corners: [DVec3; 3], normal: DVec3, point: DVec3) -> u32 {
    (!scaled_weights(corners, normal, point).cmpge(DVec3::ZERO)).bitmask()
}

pub(crate) fn on_triangle(corners: [DVec3; 3], point: DVec3) -> DVec3 {
    project_on_triangle(corners, point)
        .map_or_else(|| on_edges(corners, point), |(nearest, _)| nearest)
}

/// The closest point and its barycentric weights. `None` if the triangle is degenerate.
#[inline(always)]
pub(crate) fn project_on_triangle(corners: [DVec3; 3], point: DVec3) -> Option<(DVec3, Vec3)> {
    let normal = area_normal(corners);
    if is_degenerate(corners, normal) {
        return None;
    }
    let weights = scaled_weights(corners, normal, point);
    if weights.min_element() >= 0.0 {
        let area = normal.length_squared();
        let nearest = point - normal * (normal.dot(point - corners[0]) / area);
        return Some((nearest, (weights * area.recip()).as_vec3()));
    }
    // The point is beyond one edge or two. Of two, the later is the nearer if the point is past
    // the corner where it starts.
    let [a, b, c] = corners;
    let (beyond_bc, beyond_ca, beyond_ab) = (weights.x < 0.0, weights.y < 0.0, weights.z < 0.0);
    let is_past = |start: DVec3, end: DVec3| (point - start).dot(end - start) > 0.0;
    let (past_a, past_b, past_c) = (is_past(a, b), is_past(b, c), is_past(c, a));
    let is_bc = beyond_bc & (!beyond_ab | past_b) & !(beyond_ca & past_c);
    let is_ca = beyond_ca & (!beyond_bc | past_c) & !(beyond_ab & past_a);
    let (start, round) = (usize::from(is_bc) | usize::from(is_ca) << 1, [a, b, c, a, b]);
    let edge = [round[start], round[start + 1]];
    let t = clamped_t(edge, point);
    const CORNERS: &[Vec3A; 5] = &[Vec3A::X, Vec3A::Y, Vec3A::Z, Vec3A::X, Vec3A::Y];
    let weights = CORNERS[start] * (1.0 - t) as f32 + CORNERS[start + 1] * t as f32;
    Some((step_along(edge, t), weights.into()))
}

#[cold]
fn on_edges(corners: [DVec3; 3], point: DVec3) -> DVec3 {
    let [first, second, third] = edges(corners).map(|edge| on_segment(edge, point));
    let distance = |on_edge: DVec3| on_edge.distance_squared(point);
    [second, third]
        .into_iter()
        .fold(first, |best, next| if distance(next) < distance(best) { next } else { best })
}

/// The point of a segment that is nearest to the plane through `point`.
#[inline(always)]
pub(crate) fn lowest_point(segment: [DVec3; 2], point: DVec3, normal: DVec3) -> DVec3 {
    let (start, end) = (normal.dot(segment[0] - point), normal.dot(segment[1] - point));
    let t = if start == end { 0.0 } else { (start / (start - end)).clamp(0.0, 1.0) };
    point_at(segment, t)
}

/// The closest points of a segment and a triangle.
pub(crate) fn between_segment_and_triangle(segment: [DVec3; 2], corners: [DVec3; 3]) -> [DVec3; 2] {
    if segment[0] == segment[1] {
        return [segment[0], on_triangle(corners, segment[0])];
    }
    // The distance is convex, so it is least at the segment's lowest point if that is over the face,
    // and otherwise on an edge which that point is beyond.
    let (normal, edges) = (area_normal(corners), edges(corners));
    let lowest = lowest_point(segment, corners[0], normal);
    let passed =
        if is_degenerate(corners, normal) { 0b111 } else { edges_passed(corners, normal, lowest) };
    let gap = |[p, q]: [DVec3; 2]| p.distance_squared(q);
    (set_bits(passed.into()).map(|edge| between_segments(segment, edges[edge])))
        .reduce(|best, next| if gap(next) < gap(best) { next } else { best })
        .unwrap_or_else(|| [lowest, on_triangle(corners, lowest)])
}

//! Projections, feet and nearest points.

use super::{Along, Vector, closest, predicates};
use bevy::math::{DVec3, Vec3};
use bevy::reflect::Reflect;

/// A point of a line, and how far along the line it is.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
pub struct LinePoint<V = Vec3> {
    /// The point.
    pub point: V,
    /// 0 at the line's first point, and 1 at its second.
    pub t: f32,
}

/// The part of `v` along `onto`, which may have any length. Zero if `onto` is zero.
pub fn project<V: Vector>(v: V, onto: V) -> V {
    V::narrow(projection(v.widen(), onto.widen()))
}

/// `v` without its part along `normal`, which may have any length. A zero normal takes nothing away.
pub fn project_on_plane<V: Vector>(v: V, normal: V) -> V {
    V::narrow(v.widen() - projection(v.widen(), normal.widen()))
}

pub(super) fn projection(v: DVec3, onto: DVec3) -> DVec3 {
    onto * closest::foot_t([DVec3::ZERO, onto], v)
}

/// Where the perpendicular from `point` meets the line. On a line of no length, that is its one point.
///
/// ```
/// # use bevy::math::vec2;
/// # use bevy_geometry_probe::math::*;
/// let wall = [vec2(0.0, 0.0), vec2(2.0, 0.0)];
/// let beyond = vec2(3.0, 1.0);
/// assert_eq!(foot_on_line(wall, beyond), LinePoint { point: vec2(3.0, 0.0), t: 1.5 });
/// assert_eq!(nearest_on_segment(wall, beyond), LinePoint { point: wall[1], t: 1.0 });
/// ```
pub fn foot_on_line<V: Vector>(line: [V; 2], point: V) -> LinePoint<V> {
    let (point, t) = foot(line.map(V::lift), point.lift());
    LinePoint { point: V::lower(point), t }
}

fn foot([a, b]: [Vec3; 2], point: Vec3) -> (Vec3, f32) {
    let line = [a.as_dvec3(), b.as_dvec3()];
    let [from_start, from_end] = [a, b].map(|end| predicates::dot([a, b], [end, point]));
    let t = if from_start == 0.0 {
        0.0
    } else if from_end == 0.0 {
        1.0
    } else {
        from_start / line[0].distance_squared(line[1])
    };
    (closest::point_at(line, t).as_vec3(), Along::of(from_start, from_end).round(t))
}

/// The foot of `point`, clamped to the segment.
pub fn nearest_on_segment<V: Vector>(segment: [V; 2], point: V) -> LinePoint<V> {
    match foot_on_line(segment, point) {
        LinePoint { t: ..0.0, .. } => LinePoint { point: segment[0], t: 0.0 },
        LinePoint { t, .. } if t > 1.0 => LinePoint { point: segment[1], t: 1.0 },
        foot => foot,
    }
}

/// The foot of `point` on the line through `origin`, where `t` is the signed distance from it.
/// The direction is a `Dir2`, a `Dir3` or a vector of length 1.
pub fn foot_on_axis<V: Vector>(origin: V, unit_direction: impl Into<V>, point: V) -> LinePoint<V> {
    let direction = unit_direction.into().widen();
    let t = (point.widen() - origin.widen()).dot(direction);
    LinePoint { point: V::narrow(origin.widen() + direction * t), t: t as f32 }
}

/// A point on `a` and a point on `b` that are as near to each other as any.
pub fn closest_points<V: Vector>(a: [V; 2], b: [V; 2]) -> [V; 2] {
    closest::between_segments(a.map(V::widen), b.map(V::widen)).map(V::narrow)
}

/// Whether a point of the segment's line is between its ends, or at one: the vectors to it from
/// the two ends do not point the same way. Exact.
pub fn is_between<V: Vector>(segment: [V; 2], point_on_its_line: V) -> bool {
    let ([start, end], point) = (segment.map(V::lift), point_on_its_line.lift());
    predicates::dot([start, point], [end, point]) <= 0.0
}

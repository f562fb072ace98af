//! When a moving body first comes within reach of a part, in closed form.
//!
//! Each function gives the distance travelled along `direction`, and 0 for a start within reach.

use super::{Body, Form, HAIR, PARALLEL, Part};
use crate::math::closest;
use bevy::math::DVec3;

impl Part {
    /// How near the body's axis is to the part's when the two touch.
    /// Thin bodies are widened until they cannot fit through a crack that rounding has opened.
    #[inline]
    pub fn reach(&self, body: &Body) -> f64 {
        let radii = body.radius + self.radius();
        let least = HAIR * (self.magnitude() + body.magnitude()) + f64::from(f32::MIN_POSITIVE);
        let cracks = if radii > self.margin && radii > 0.0 { 0.0 } else { self.tolerance(body) };
        radii.max(least).max(cracks)
    }

    /// How much further the reach is than the two radii. Zero unless both things are thin.
    #[inline]
    pub fn widening(&self, body: &Body) -> f64 {
        self.reach(body) - (body.radius + self.radius())
    }

    /// The space left before the body is within reach, given the `distance` between their surfaces.
    #[inline]
    pub fn room(&self, body: &Body, distance: f64) -> f64 {
        distance + body.radius + self.radius() - self.reach(body)
    }

    /// How far the body travels until it has only `room` left, which may be less than none. If it
    /// starts with less, it is stopped only from going deeper: the distance between convex things
    /// is convex along a line, so a body that does not close in at first never will.
    #[inline]
    pub fn obstructs(&self, body: &Body, direction: DVec3, room: f64, limit: f64) -> Option<f64> {
        let reach = self.reach(body);
        let travel = self.travel(body.axis, direction, (reach + room).max(0.5 * reach), limit)?;
        (travel > 0.0 || self.gap(body, direction).normal.dot(direction) < -PARALLEL)
            .then_some(travel)
    }

    /// How far `axis` travels until it is within `reach` of the part's core. Anything past `limit`
    /// may be given as `None`.
    pub fn travel(
        &self,
        axis: [DVec3; 2],
        direction: DVec3,
        reach: f64,
        limit: f64,
    ) -> Option<f64> {
        match self.form {
            Form::Capsule(own) => {
                segment_to_segment::<false>(axis, direction, own.axis, reach, limit)
            }
            Form::Triangle(corners) => segment_to_triangle(axis, direction, corners, reach, limit),
            Form::Plane { point, normal, .. } => {
                match Slab::new(axis, direction, point, normal, reach) {
                    Slab::Inside => Some(0.0),
                    Slab::Entered { travel, .. } => Some(travel),
                    Slab::Missed => None,
                }
            }
        }
        .filter(|&travel| travel <= limit)
    }
}

/// How a moving segment relates to the points within reach of a plane.
enum Slab {
    Inside,
    Entered { travel: f64, leading_end: DVec3 },
    Missed,
}

impl Slab {
    #[inline(always)]
    fn new(
        axis: [DVec3; 2],
        direction: DVec3,
        point: DVec3,
        unit_normal: DVec3,
        reach: f64,
    ) -> Self {
        let (start, end) = (unit_normal.dot(axis[0] - point), unit_normal.dot(axis[1] - point));
        if (start <= reach || end <= reach) & (start >= -reach || end >= -reach) {
            return Self::Inside;
        }
        let closing = -unit_normal.dot(direction) * start.signum();
        if closing <= 0.0 {
            return Self::Missed;
        }
        Self::Entered {
            travel: (start.abs().min(end.abs()) - reach) / closing,
            leading_end: axis[usize::from(end.abs() < start.abs())],
        }
    }
}

#[inline]
fn earlier(a: Option<f64>, b: Option<f64>) -> Option<f64> {
    match (a, b) {
        (Some(a), Some(b)) => Some(a.min(b)),
        _ => a.or(b),
    }
}

/// When `offset + t * velocity` first has length `radius` or less.
#[inline(always)]
fn point_to_ball(offset: DVec3, velocity: DVec3, radius: f64) -> Option<f64> {
    let excess = offset.length_squared() - radius * radius;
    if excess <= 0.0 {
        return Some(0.0);
    }
    let closing = -offset.dot(velocity);
    if closing <= 0.0 {
        return None;
    }
    // The usual discriminant cancels for a small ball far away. This form of it does not.
    let room =
        radius * radius * velocity.length_squared() - offset.cross(velocity).length_squared();
    (room >= 0.0).then(|| excess / (closing + room.sqrt()))
}

#[inline(always)]
pub(super) fn point_to_segment(
    origin: DVec3,
    direction: DVec3,
    [a, b]: [DVec3; 2],
    reach: f64,
) -> Option<f64> {
    let (along, offset) = (b - a, origin - a);
    let length_squared = along.length_squared();
    if length_squared == 0.0 {
        return point_to_ball(offset, direction, reach);
    }
    // The capsule lies inside the endless cylinder, so a path that enters the cylinder beyond one
    // end can meet the capsule only at that end's cap.
    let per_length = length_squared.recip();
    let (t, rate) = (offset.dot(along) * per_length, direction.dot(along) * per_length);
    let travel = point_to_ball(offset - along * t, direction - along * rate, reach)?;
    match t + rate * travel {
        ..0.0 => point_to_ball(offset, direction, reach),
        0.0..=1.0 => Some(travel),
        _ => point_to_ball(origin - b, direction, reach),
    }
}

/// The first touch is between the insides of the two, or at one of the four ends. Where `fixed`
/// is `CHAINED`, its end is left to the segment that starts there.
#[inline(always)]
fn segment_to_segment<const CHAINED: bool>(
    moving: [DVec3; 2],
    direction: DVec3,
    fixed: [DVec3; 2],
    reach: f64,
    limit: f64,
) -> Option<f64> {
    if moving[0] == moving[1] {
        return point_to_segment(moving[0], direction, fixed, reach);
    }
    let (u, v) = (moving[1] - moving[0], fixed[1] - fixed[0]);
    let across = u.cross(v);
    let skew = across.length_squared();
    if skew > 1e-24 * u.length_squared() * v.length_squared() {
        let travel =
            match Slab::new([moving[0]; 2], direction, fixed[0], across / skew.sqrt(), reach) {
                Slab::Inside => 0.0,
                Slab::Entered { travel, .. } if travel <= limit => travel,
                _ => return None,
            };
        let offset = fixed[0] - moving[0] - direction * travel;
        let (s, t) = (offset.cross(v).dot(across), offset.cross(u).dot(across));
        if (s >= 0.0) & (s <= skew) & (t >= 0.0) & (t <= skew) {
            return Some(travel);
        }
    }
    // Two parallel planes along the motion, with a segment beyond each, rule out all four ends.
    let is_beside = |own: [DVec3; 2], other: [DVec3; 2]| {
        let side = direction.cross(own[1] - own[0]);
        let (start, end) = (side.dot(other[0] - own[0]), side.dot(other[1] - own[0]));
        let least = start.min(end).max(-start.max(end));
        least > 0.0 && least * least > reach * reach * side.length_squared() * (1.0 + PARALLEL)
    };
    if is_beside(moving, fixed) || is_beside(fixed, moving) {
        return None;
    }
    let a = point_to_segment(moving[0], direction, fixed, reach);
    let b = point_to_segment(moving[1], direction, fixed, reach);
    let c = point_to_segment(fixed[0], -direction, moving, reach);
    let d = if CHAINED { None } else { point_to_segment(fixed[1], -direction, moving, reach) };
    earlier(earlier(a, b), earlier(c, d))
}

/// The first touch is the leading end on the face, or else on an edge.
#[inline(always)]
fn segment_to_triangle(
    axis: [DVec3; 2],
    direction: DVec3,
    corners: [DVec3; 3],
    reach: f64,
    limit: f64,
) -> Option<f64> {
    let normal = closest::area_normal(corners);
    if !closest::is_sliver(corners, normal) {
        let is_over_face =
            |point| closest::scaled_weights(corners, normal, point).min_element() >= 0.0;
        match Slab::new(axis, direction, corners[0], normal.normalize(), reach) {
            Slab::Missed => return None,
            Slab::Entered { travel, .. } if travel > limit => return None,
            Slab::Entered { travel, leading_end }
                if is_over_face(leading_end + direction * travel) =>
            {
                return Some(travel);
            }
            Slab::Inside if is_over_face(closest::lowest_point(axis, corners[0], normal)) => {
                return Some(0.0);
            }
            _ => {}
        }
    }
    let edges = closest::edges(corners).into_iter();
    edges.fold(None, |first, edge| {
        earlier(
            first,
            segment_to_segment::<true>(axis, direction, edge, reach, first.unwrap_or(limit)),
        )
    })
}

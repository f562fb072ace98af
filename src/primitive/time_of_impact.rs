//! Time of impact: how far a body moves until it is within *reach* of a part, in closed form.
//!
//! Each function gives the distance along `direction`, and 0 for a body that starts within reach.

use super::{Part, Primitive, WorldBody, with_primitive};
use crate::tolerance::{
    CANCELLATION_LIMIT, DEGENERATE_SINE_SQUARED, LEAST_SWEEP_RADIUS, PARALLEL_ANGLE,
};
use crate::{bvh::set_bits, math::closest};
use bevy::math::{BVec4, DVec3};

/// A segment that moves along a unit `direction`, by up to `limit`.
#[derive(Clone, Copy)]
pub(crate) struct Cast {
    pub axis: [DVec3; 2],
    pub direction: DVec3,
    pub reach: f64,
    pub limit: f64,
}

impl Part<'_> {
    /// The distance between the body's axis and the core when the two touch. A thin body is widened
    /// until it cannot fit through a crack that rounding has opened. A hull's inset can make it negative.
    #[inline(always)]
    pub fn reach(&self, body: &WorldBody) -> f64 {
        let radii = body.radius + self.radius();
        let least = LEAST_SWEEP_RADIUS * (self.magnitude() + body.magnitude())
            + f64::from(f32::MIN_POSITIVE);
        if body.core_radius() > least + self.margin {
            return radii - body.inset;
        }
        let cracks = if radii > self.margin && radii > 0.0 { 0.0 } else { self.tolerance(body) };
        radii.max(least).max(cracks)
    }

    /// How much further the reach is than the two radii. Positive only if both things are thin.
    #[inline]
    pub fn widening(&self, body: &WorldBody) -> f64 {
        self.reach(body) - (body.radius + self.radius())
    }

    /// How far the body is from being within reach, given the `distance` between the surfaces.
    #[inline]
    pub fn separation(&self, body: &WorldBody, distance: f64) -> f64 {
        distance + body.radius + self.radius() - self.reach(body)
    }

    /// The distance between the cores when the separation is `gap`, which may be negative.
    #[inline]
    pub fn reach_with(&self, body: &WorldBody, gap: f64) -> f64 {
        let reach = self.reach(body);
        (reach + gap).max(0.5 * (reach - body.core_radius()))
    }

    /// How far the body moves until its separation is `gap`, which may be negative. If it starts
    /// closer, it is stopped only if it goes deeper. The distance between convex shapes is convex
    /// along a line, so a body that does not approach at first never will.
    #[inline]
    pub fn obstructs(
        &self,
        body: &WorldBody,
        direction: DVec3,
        gap: f64,
        limit: f64,
    ) -> Option<f64> {
        let travel = self.time_of_impact(body, direction, self.reach_with(body, gap), limit)?;
        (travel > 0.0 || self.contact(body, direction).normal.dot(direction) < -PARALLEL_ANGLE)
            .then_some(travel)
    }

    /// How far the body moves until the cores are within `reach`, if that is within `limit`.
    pub fn time_of_impact(
        &self,
        body: &WorldBody,
        direction: DVec3,
        reach: f64,
        limit: f64,
    ) -> Option<f64> {
        if body.hull.is_some() {
            return self.time_of_impact_of_hull(body, direction, reach, limit);
        }
        let cast = Cast { axis: body.axis, direction, reach, limit };
        with_primitive!(self, |it| it.time_of_impact(cast)).filter(|&travel| travel <= limit)
    }

    #[inline(never)]
    fn time_of_impact_of_hull(
        &self,
        body: &WorldBody,
        direction: DVec3,
        reach: f64,
        limit: f64,
    ) -> Option<f64> {
        self.pair(body).time_of_impact(direction, reach, limit)
    }
}

/// How a moving segment relates to the points within reach of a plane.
pub(super) enum Slab {
    Inside,
    Entered { travel: f64, leading_end: DVec3 },
    Missed,
}

impl Slab {
    #[inline(always)]
    pub fn new(Cast { axis, direction, reach, .. }: Cast, point: DVec3, normal: DVec3) -> Self {
        let (start, end) = (normal.dot(axis[0] - point), normal.dot(axis[1] - point));
        if (start <= reach || end <= reach) & (start >= -reach || end >= -reach) {
            return Self::Inside;
        }
        let closing = -normal.dot(direction) * start.signum();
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

/// The least t with |offset + t velocity| ≤ radius.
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
    // (o · v)² − v² (o² − r²) = r² v² − |o × v|². The first form cancels for a small, distant ball.
    let discriminant =
        radius * radius * velocity.length_squared() - offset.cross(velocity).length_squared();
    (discriminant >= 0.0).then(|| excess / (closing + discriminant.sqrt()))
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

/// The time of impact is a convex function of the two points that touch. So if it is least for the
/// endless lines at points beyond some ends, it is least for the segments at one of those ends.
#[inline(always)]
pub(super) fn segment_to_segment(cast: Cast, fixed: [DVec3; 2]) -> Option<f64> {
    let Cast { axis: moving, direction, reach, limit } = cast;
    if moving[0] == moving[1] {
        return point_to_segment(moving[0], direction, fixed, reach);
    }
    let (u, v) = (moving[1] - moving[0], fixed[1] - fixed[0]);
    let (across, size) = (u.cross(v), u.length_squared() * v.length_squared());
    let (skew, mut ends) = (across.length_squared(), 0b1111);
    if skew > DEGENERATE_SINE_SQUARED * size {
        let start = Cast { axis: [moving[0]; 2], ..cast };
        let travel = match Slab::new(start, fixed[0], across / skew.sqrt()) {
            Slab::Inside => 0.0,
            Slab::Entered { travel, .. } if travel <= limit => travel,
            _ => return None,
        };
        let offset = fixed[0] - moving[0] - direction * travel;
        let (s, t) = (offset.cross(v).dot(across), offset.cross(u).dot(across));
        let passed = BVec4::new(s < 0.0, s > skew, t < 0.0, t > skew).bitmask();
        if passed == 0 {
            return Some(travel);
        }
        // For lines that are nearly parallel, rounding can name the wrong ends.
        if skew > CANCELLATION_LIMIT * size {
            ends = passed;
        }
    }
    set_bits(ends.into()).fold(None, |first, end| {
        let (own, other, direction) =
            if end < 2 { (&moving, &fixed, direction) } else { (&fixed, &moving, -direction) };
        earlier(first, point_to_segment(own[end % 2], direction, *other, reach))
    })
}

/// The first touch is where the segment first reaches the triangle's plane. If that is beyond some
/// edges, it is on one of them, for the same reason.
#[inline(always)]
pub(super) fn segment_to_triangle(cast: Cast, corners: [DVec3; 3]) -> Option<f64> {
    let Cast { axis, direction, limit, .. } = cast;
    let (normal, mut passed) = (closest::area_normal(corners), 0b111);
    if !closest::is_degenerate(corners, normal) {
        let (travel, point) = match Slab::new(cast, corners[0], normal.normalize()) {
            Slab::Inside => (0.0, closest::lowest_point(axis, corners[0], normal)),
            Slab::Entered { travel, leading_end } if travel <= limit => {
                (travel, leading_end + direction * travel)
            }
            _ => return None,
        };
        passed = closest::edges_passed(corners, normal, point);
        if passed == 0 {
            return Some(travel);
        }
    }
    let edges = closest::edges(corners);
    set_bits(passed.into()).fold(None, |first, edge| {
        let cast = Cast { limit: first.unwrap_or(limit), ..cast };
        earlier(first, segment_to_segment(cast, edges[edge]))
    })
}

//! Where two segments, or the lines through them, meet in the plane.

use super::closest;
use super::predicates::{cross, same_side};
use super::vector::Lift;
use bevy::math::{BVec4, Vec2};
use bevy::reflect::Reflect;

/// How two segments meet. `t` is along the first and `u` along the second.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
pub enum SegmentIntersection {
    /// At one point, inside both.
    Cross {
        /// Where they cross.
        point: Vec2,
        /// How far along the first.
        t: f32,
        /// How far along the second.
        u: f32,
    },
    /// At one point, which is an end of one or both.
    Touch {
        /// That end, exactly.
        point: Vec2,
        /// How far along the first; 0 if it has no length.
        t: f32,
        /// How far along the second; 0 if it has no length.
        u: f32,
    },
    /// Along a stretch, given in the direction of the first.
    Overlap {
        /// Where the shared stretch begins.
        start: Vec2,
        /// Where it ends.
        end: Vec2,
    },
}

/// Where a point of a segment's line lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Reflect)]
pub enum Along {
    /// `t < 0`.
    Before,
    /// `0 ≤ t ≤ 1`.
    On,
    /// `t > 1`.
    Past,
}

/// Where two lines meet.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
pub struct LineIntersection {
    /// The point on both.
    pub point: Vec2,
    /// How far along the first.
    pub t: f32,
    /// How far along the second.
    pub u: f32,
    /// Exactly where the point lies on the first segment and on the second.
    /// Rounding never makes `t` and `u` say otherwise.
    pub along: [Along; 2],
}

/// How two segments meet, decided exactly. `None` if they do not, or if a coordinate is not finite.
///
/// ```
/// # use bevy::math::vec2;
/// # use bevy_geometry_probe::math::*;
/// let wall = [vec2(0.0, 0.0), vec2(4.0, 0.0)];
/// let door = [vec2(3.0, 0.0), vec2(9.0, 0.0)];
/// let shared = SegmentIntersection::Overlap { start: door[0], end: wall[1] };
/// assert_eq!(intersect_segments(wall, door), Some(shared));
/// ```
pub fn intersect_segments(a: [Vec2; 2], b: [Vec2; 2]) -> Option<SegmentIntersection> {
    if all_finite(a, b) { intersect_finite(a, b) } else { None }
}

#[inline(always)]
pub(crate) fn intersect_finite(a: [Vec2; 2], b: [Vec2; 2]) -> Option<SegmentIntersection> {
    // Most segments that meet are joined end to end, and one sign decides that.
    let is_shared = [a[0] == b[0], a[0] == b[1], a[1] == b[0], a[1] == b[1]];
    let shared = BVec4::from(is_shared).bitmask().trailing_zeros() as usize;
    if shared < 4 && cross(a, b) != 0.0 {
        let (t, u) = ((shared / 2) as f32, (shared % 2) as f32);
        return Some(SegmentIntersection::Touch { point: a[shared / 2], t, u });
    }
    let (a_sides, b_sides) = (sides(b, a), sides(a, b));
    if same_side(a_sides[0], a_sides[1]) | same_side(b_sides[0], b_sides[1]) {
        return None;
    }
    if (a_sides[0] == a_sides[1]) | (b_sides[0] == b_sides[1]) {
        return intersect_collinear(a, b);
    }
    // Each pair of sides has opposite signs, so these differences lose nothing.
    let along = |[start, end]: [f64; 2]| (start / (start - end)).abs();
    let (t, u) = (along(a_sides), along(b_sides));
    let sides = [a_sides[0], a_sides[1], b_sides[0], b_sides[1]];
    let touching = sides.iter().rev().fold(0u32, |bits, &side| bits << 1 | u32::from(side == 0.0));
    Some(match touching.trailing_zeros() as usize {
        end @ 0..4 => SegmentIntersection::Touch {
            point: [a[0], a[1], b[0], b[1]][end],
            t: t as f32,
            u: u as f32,
        },
        _ => SegmentIntersection::Cross {
            point: point_on_both(a, t, b, u),
            t: t as f32,
            u: u as f32,
        },
    })
}

/// Where the lines through two segments meet. `None` if they are parallel, if either segment has no
/// length, or if a coordinate, given or found, is not finite.
///
/// ```
/// # use bevy::math::vec2;
/// # use bevy_geometry_probe::math::*;
/// let floor = [vec2(0.0, 0.0), vec2(1.0, 0.0)];
/// let post = [vec2(3.0, -1.0), vec2(3.0, 1.0)];
/// let meeting = intersect_lines(floor, post).unwrap();
/// assert_eq!((meeting.t, meeting.along), (3.0, [Along::Past, Along::On]));
/// ```
pub fn intersect_lines(a: [Vec2; 2], b: [Vec2; 2]) -> Option<LineIntersection> {
    let skew = all_finite(a, b).then(|| cross(a, b)).filter(|&skew| skew != 0.0)?;
    let (a_sides, b_sides) = (sides(b, a), sides(a, b));
    let (t, u) = (a_sides[0] / skew, -b_sides[0] / skew);
    let along = [Along::of(t, a_sides[1] / skew), Along::of(u, -b_sides[1] / skew)];
    let meeting = LineIntersection {
        point: point_on_both(a, t, b, u),
        t: along[0].round(t),
        u: along[1].round(u),
        along,
    };
    (meeting.point.is_finite() && meeting.t.is_finite() && meeting.u.is_finite()).then_some(meeting)
}

impl Along {
    /// From `t` and `t - 1`, of which only the signs need be right.
    pub(crate) fn of(from_start: f64, from_end: f64) -> Self {
        if from_start < 0.0 {
            Self::Before
        } else if from_end > 0.0 {
            Self::Past
        } else {
            Self::On
        }
    }

    /// The nearest `f32` to `t` that lies in this range.
    pub(super) fn round(self, t: f64) -> f32 {
        let t = t as f32 + 0.0;
        match self {
            Self::Before => t.min(0f32.next_down()),
            Self::On => t.clamp(0.0, 1.0),
            Self::Past => t.max(1f32.next_up()),
        }
    }
}

fn all_finite(a: [Vec2; 2], b: [Vec2; 2]) -> bool {
    a.iter().chain(&b).all(|point| point.is_finite())
}

/// How far left of `line` each end of `other` is, times the line's length.
#[inline(always)]
fn sides(line: [Vec2; 2], other: [Vec2; 2]) -> [f64; 2] {
    [cross(line, [line[0], other[0]]), cross(line, [line[0], other[1]])]
}

/// Takes each coordinate from the nearest end on that axis, which keeps a small coordinate precise
/// beside a long segment and puts a crossing with a level or upright one exactly on it.
#[inline]
fn point_on_both(a: [Vec2; 2], t: f64, b: [Vec2; 2], u: f64) -> Vec2 {
    let from_nearer_end = |[start, end]: [Vec2; 2], t: f64| {
        let (from, t) = if t < 0.5 { (start, t) } else { (end, t - 1.0) };
        (from.as_dvec2(), (end.as_dvec2() - start.as_dvec2()) * t)
    };
    let ((from_a, step_a), (from_b, step_b)) = (from_nearer_end(a, t), from_nearer_end(b, u));
    let a_is_nearer = step_a.abs().cmple(step_b.abs());
    bevy::math::DVec2::select(a_is_nearer, from_a + step_a, from_b + step_b).as_vec2()
}

/// All four ends are on one line, where their order is that of their coordinates.
fn intersect_collinear(a: [Vec2; 2], b: [Vec2; 2]) -> Option<SegmentIntersection> {
    let precedes = |p: Vec2, q: Vec2| (p.x, p.y) < (q.x, q.y);
    let [[a_low, a_high], [b_low, b_high]] =
        [a, b].map(|[p, q]| if precedes(q, p) { [q, p] } else { [p, q] });
    let low = if precedes(a_low, b_low) { b_low } else { a_low };
    let high = if precedes(a_high, b_high) { a_high } else { b_high };
    if precedes(high, low) {
        None
    } else if low == high {
        let along = |[start, end]: [Vec2; 2]| {
            closest::clamped_t([start.widen(), end.widen()], low.widen()) as f32 + 0.0
        };
        Some(SegmentIntersection::Touch { point: low, t: along(a), u: along(b) })
    } else {
        let (start, end) = if a_low == a[0] { (low, high) } else { (high, low) };
        Some(SegmentIntersection::Overlap { start, end })
    }
}

//! Infinite planes, which in 2D are lines.

use super::{Along, Vector, closest, predicates, project::projection};
use bevy::{math::DVec3, prelude::*};

/// A plane as plain data. The component is [`Plane`](crate::prelude::Plane).
///
/// ```
/// # use bevy::math::{Dir3, vec3};
/// # use bevy_geometry_probe::math::FlatPlane;
/// let floor = FlatPlane::new(vec3(0.0, 1.0, 0.0), Dir3::Y);
/// let lamp = vec3(2.0, 4.0, 0.0);
/// assert_eq!(floor.signed_distance(lamp), 3.0);
/// assert_eq!(floor.project_point(lamp), vec3(2.0, 1.0, 0.0));
/// assert_eq!(floor.project_along(lamp, vec3(1.0, -1.0, 0.0)), Some(vec3(5.0, 1.0, 0.0)));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FlatPlane<V = Vec3> {
    /// Any point of the plane.
    pub point: V,
    /// Of any length. If it is zero, every point counts as in the plane.
    pub normal: V,
}

/// Where a line passes through a plane.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
pub struct PlaneCrossing<V = Vec3> {
    /// The point on both.
    pub point: V,
    /// How far along the line.
    pub t: f32,
    /// Exactly where that is, between the line's two points.
    pub along: Along,
}

impl<V: Vector> FlatPlane<V> {
    /// The plane through `point`. The normal is a direction, or a vector of any length.
    pub fn new(point: V, normal: impl Into<V>) -> Self {
        Self { point, normal: normal.into() }
    }

    /// `normal · (to - from)`, with its exact sign.
    fn rise(self, from: V, to: V) -> f64 {
        predicates::dot([Vec3::ZERO, self.normal.lift()], [from.lift(), to.lift()])
    }

    /// The distance to `point`: positive on the side that the normal points to.
    pub fn signed_distance(self, point: V) -> f32 {
        let height = self.rise(self.point, point);
        if height == 0.0 { 0.0 } else { (height / self.normal.widen().length()) as f32 }
    }

    /// The point of the plane that is nearest to `point`.
    pub fn project_point(self, point: V) -> V {
        let point = point.widen();
        V::narrow(point - projection(point - self.point.widen(), self.normal.widen()))
    }

    /// The projections of a segment's ends.
    pub fn project_segment(self, segment: [V; 2]) -> [V; 2] {
        segment.map(|end| self.project_point(end))
    }

    /// Where `point` lands when moved along `direction` or against it, as a shadow does.
    /// `None` if that never reaches the plane.
    pub fn project_along(self, point: V, direction: V) -> Option<V> {
        let height = self.rise(self.point, point);
        let rate = self.rise(V::lower(Vec3::ZERO), direction);
        let steps = if height == 0.0 { 0.0 } else { -height / rate };
        finite(point.widen() + direction.widen() * steps)
    }

    /// Where a line passes through. `None` if it is parallel to the plane, or in it.
    pub fn intersect_line(self, line: [V; 2]) -> Option<PlaneCrossing<V>> {
        let rate = self.rise(line[0], line[1]);
        let [from_start, from_end] = line.map(|end| -self.rise(self.point, end) / rate);
        let t = if from_end == 0.0 { 1.0 } else { from_start };
        let along = Along::of(from_start, from_end);
        let point = finite(closest::point_at(line.map(V::widen), t)).filter(|_| rate != 0.0)?;
        Some(PlaneCrossing { point, t: along.round(t), along })
    }

    /// The first point of a segment that is in the plane.
    pub fn intersect_segment(self, segment: [V; 2]) -> Option<PlaneCrossing<V>> {
        if self.rise(self.point, segment[0]) == 0.0 {
            return Some(PlaneCrossing { point: segment[0], t: 0.0, along: Along::On });
        }
        self.intersect_line(segment).filter(|crossing| crossing.along == Along::On)
    }

    /// A point in both planes, and the direction of the line that they share.
    fn shared_line(self, other: Self) -> Option<(V, DVec3)> {
        let direction = self.normal.widen().cross(other.normal.widen());
        let slope = direction.cross(self.normal.widen());
        let steps = other.rise(self.point, other.point) / direction.length_squared();
        Some((finite(self.point.widen() + slope * steps)?, direction))
    }
}

impl FlatPlane<Vec2> {
    /// The point where two lines meet. `None` if they are parallel.
    pub fn intersect_plane(self, other: Self) -> Option<Vec2> {
        self.shared_line(other).map(|(point, _)| point)
    }
}

impl FlatPlane<Vec3> {
    /// The line where two planes meet, as a point of it and its direction. `None` if they are parallel.
    pub fn intersect_plane(self, other: Self) -> Option<Ray3d> {
        let (point, direction) = self.shared_line(other)?;
        Some(Ray3d::new(point, Dir3::new(direction.normalize().as_vec3()).ok()?))
    }
}

fn finite<V: Vector>(point: DVec3) -> Option<V> {
    point.as_vec3().is_finite().then(|| V::narrow(point))
}

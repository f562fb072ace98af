//! Whether a `Segment` or a `Convex` intersects a part, and how.

use super::{Part, Ray, WorldBody};
use crate::math::{self, SegmentIntersection, closest};
use crate::space::Space;
use bevy::{math::DVec3, reflect::Reflect};

/// How two shapes meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Reflect)]
pub enum IntersectionKind {
    /// Thin shapes pass through each other at one point.
    Cross,
    /// They share one point, at an end, an edge or a surface.
    Touch,
    /// They share more than a point: a stretch of one line, or the inside of a solid or a zone.
    Overlap,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct PartIntersection {
    pub kind: IntersectionKind,
    /// The shared stretch, in the segment's direction. Both are the same for one point.
    pub stretch: [DVec3; 2],
    /// How far along the segment, and along a part that has an axis, the stretch starts.
    pub t: [f64; 2],
}

/// What the two share, before its parameters are known.
struct Shared {
    kind: IntersectionKind,
    stretch: [DVec3; 2],
}

impl Shared {
    fn at(kind: IntersectionKind, point: DVec3) -> Self {
        Self { kind, stretch: [point; 2] }
    }

    fn along(stretch: [DVec3; 2], tolerance: f64) -> Self {
        if stretch[0].distance(stretch[1]) > 2.0 * tolerance {
            Self { kind: IntersectionKind::Overlap, stretch }
        } else {
            Self::at(IntersectionKind::Touch, stretch[0])
        }
    }
}

impl Part<'_> {
    /// `margin` is the segment's own.
    #[inline]
    pub fn intersect(&self, segment: &WorldBody, margin: f64) -> Option<PartIntersection> {
        let part = Self { margin: self.margin + margin, ..*self };
        let tolerance = part.tolerance(segment);
        let Shared { kind, stretch } = match part.axis() {
            _ if part.needs_pair(segment) => part.intersect_pair(segment, tolerance),
            _ if segment.radius > 0.0 || part.is_solid() => {
                part.intersect_solid(segment, tolerance)
            }
            Some(axis) if part.space == Space::Planar && part.margin == 0.0 => {
                return intersect_exactly(segment.axis, axis);
            }
            Some(axis) => intersect_within(segment.axis, axis, tolerance),
            None => part.intersect_surface(segment, tolerance),
        }?;
        let along = |axis: [DVec3; 2]| {
            // What touches an end within rounding is at that end.
            let t = closest::clamped_t(axis, stretch[0]);
            let end = usize::from(t > 0.5);
            let is_at_end = axis[end].distance_squared(stretch[0]) <= tolerance * tolerance;
            if is_at_end { end as f64 } else { t }
        };
        let t = [along(segment.axis), part.axis().map_or(0.0, along)];
        Some(PartIntersection { kind, stretch, t })
    }

    #[inline(never)]
    fn intersect_pair(&self, body: &WorldBody, tolerance: f64) -> Option<Shared> {
        let (pair, radii) = (self.pair(body), body.radius + self.radius());
        if !self.is_within(body, radii + tolerance) {
            return None;
        }
        let is_deep = pair.distance() - radii < -tolerance;
        let kind = if is_deep { IntersectionKind::Overlap } else { IntersectionKind::Touch };
        if body.hull.is_none() && body.radius == 0.0 {
            let [start, end] = body.axis;
            let entry = |ray: Ray| self.cast_ray(&ray).map(|hit| ray.at(hit.distance));
            if let Some((first, last)) =
                entry(Ray::between(start, end)).zip(entry(Ray::between(end, start)))
            {
                return Some(if is_deep {
                    Shared { kind, stretch: [first, last] }
                } else {
                    Shared::along([first, last], tolerance)
                });
            }
        }
        let [on_body, on_part] = pair.closest_points();
        Some(Shared::at(
            kind,
            on_body.lerp(on_part, if radii > 0.0 { body.radius / radii } else { 0.0 }),
        ))
    }

    fn intersect_solid(&self, segment: &WorldBody, tolerance: f64) -> Option<Shared> {
        let [on_segment, on_part] = self.closest_points(segment.axis);
        let radii = segment.radius + self.radius();
        let distance = on_segment.distance(on_part) - radii;
        let kind =
            if distance < -tolerance { IntersectionKind::Overlap } else { IntersectionKind::Touch };
        (distance <= tolerance)
            .then(|| Shared::at(kind, on_segment.lerp(on_part, segment.radius / radii)))
    }

    fn intersect_surface(&self, segment: &WorldBody, tolerance: f64) -> Option<Shared> {
        let [start, end] = segment.axis;
        let forwards = Ray::between(start, end);
        let hit = self.cast_ray(&forwards)?;
        let first = forwards.at(hit.distance);
        if hit.is_interior {
            return Some(Shared::at(IntersectionKind::Cross, first));
        }
        let lies_in_it = self.face_normal().is_none_or(|normal| {
            segment.axis.iter().all(|&end| normal.dot(end - self.anchor()).abs() <= tolerance)
        });
        let backwards = Ray::between(end, start);
        let last = lies_in_it.then(|| self.cast_ray(&backwards)).flatten();
        Some(Shared::along(
            [first, last.map_or(first, |hit| backwards.at(hit.distance))],
            tolerance,
        ))
    }
}

/// With no margin, the ends are the `f32` numbers that the user gave.
#[inline]
fn intersect_exactly(a: [DVec3; 2], b: [DVec3; 2]) -> Option<PartIntersection> {
    let [a, b] = [a, b].map(|ends| ends.map(|end| end.truncate().as_vec2()));
    let (kind, stretch, t) = match math::intersect_segments(a, b)? {
        SegmentIntersection::Cross { point, t, u } => (IntersectionKind::Cross, [point; 2], [t, u]),
        SegmentIntersection::Touch { point, t, u } => (IntersectionKind::Touch, [point; 2], [t, u]),
        SegmentIntersection::Overlap { start, end } => (
            IntersectionKind::Overlap,
            [start, end],
            [a, b].map(|ends| math::nearest_on_segment(ends, start).t),
        ),
    };
    Some(PartIntersection {
        kind,
        stretch: stretch.map(|point| point.as_dvec2().extend(0.0)),
        t: t.map(f64::from),
    })
}

/// An end within the tolerance of the other segment makes a touch or an overlap. Otherwise they
/// cross.
#[inline]
fn intersect_within(a: [DVec3; 2], b: [DVec3; 2], tolerance: f64) -> Option<Shared> {
    let is_near = |[p, q]: [DVec3; 2]| p.distance_squared(q) <= tolerance * tolerance;
    let nearest = closest::between_segments(a, b);
    if !is_near(nearest) {
        return None;
    }
    let touching =
        [(a[0], b), (a[1], b), (b[0], a), (b[1], a)].into_iter().filter(|&(end, other)| {
            let along = other[1] - other[0];
            let is_near_line = (end - other[0]).cross(along).length_squared()
                <= tolerance * tolerance * along.length_squared();
            is_near_line && is_near([end, closest::on_segment(other, end)])
        });
    let precedes = |p: DVec3, q: DVec3| (q - p).dot(a[1] - a[0]) > 0.0;
    let stretch = touching.map(|(end, _)| [end; 2]).reduce(|[first, last], [end, _]| {
        [
            if precedes(end, first) { end } else { first },
            if precedes(last, end) { end } else { last },
        ]
    });
    Some(stretch.map_or(Shared::at(IntersectionKind::Cross, nearest[0]), |stretch| {
        Shared::along(stretch, tolerance)
    }))
}

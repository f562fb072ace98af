//! Whether a segment meets a part, and how.

use super::{Body, Form, Line, Part};
use crate::{
    math::{self, SegmentIntersection, closest},
    tree::Space,
};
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
pub(crate) struct Meeting {
    pub kind: IntersectionKind,
    /// The shared stretch, in the segment's direction. Both are the same for one point.
    pub stretch: [DVec3; 2],
    /// How far along the segment, and along a part that has an axis, the stretch starts.
    pub t: [f64; 2],
}

/// A meeting before its parameters are known.
struct Contact {
    kind: IntersectionKind,
    stretch: [DVec3; 2],
}

impl Contact {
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

impl Part {
    /// `margin` is the segment's own.
    #[inline]
    pub fn meet(&self, segment: &Body, margin: f64) -> Option<Meeting> {
        let part = Self { margin: self.margin + margin, ..*self };
        let tolerance = part.tolerance(segment);
        let Contact { kind, stretch } = match part.form {
            _ if segment.radius + part.radius() > 0.0 => part.meet_solid(segment, tolerance),
            Form::Capsule(own) if part.space == Space::Planar && part.margin == 0.0 => {
                return meet_exactly(segment.axis, own.axis);
            }
            Form::Capsule(own) => meet_within(segment.axis, own.axis, tolerance),
            _ => part.meet_surface(segment, tolerance),
        }?;
        let along = |axis: [DVec3; 2]| {
            // What touches an end within rounding is at that end.
            let t = closest::held_parameter(axis, stretch[0]);
            let end = usize::from(t > 0.5);
            let is_at_end = axis[end].distance_squared(stretch[0]) <= tolerance * tolerance;
            if is_at_end { end as f64 } else { t }
        };
        let t = [
            along(segment.axis),
            if let Form::Capsule(own) = part.form { along(own.axis) } else { 0.0 },
        ];
        Some(Meeting { kind, stretch, t })
    }

    fn meet_solid(&self, segment: &Body, tolerance: f64) -> Option<Contact> {
        let [on_segment, on_part] = self.nearest_points(segment.axis);
        let radii = segment.radius + self.radius();
        let distance = on_segment.distance(on_part) - radii;
        let kind =
            if distance < -tolerance { IntersectionKind::Overlap } else { IntersectionKind::Touch };
        (distance <= tolerance)
            .then(|| Contact::at(kind, on_segment.lerp(on_part, segment.radius / radii)))
    }

    fn meet_surface(&self, segment: &Body, tolerance: f64) -> Option<Contact> {
        let [start, end] = segment.axis;
        let forwards = Line::between(start, end);
        let strike = self.strike(&forwards)?;
        let first = forwards.at(strike.distance);
        if strike.is_clean {
            return Some(Contact::at(IntersectionKind::Cross, first));
        }
        let lies_in_it = self.face_normal().is_none_or(|normal| {
            segment.axis.iter().all(|&end| normal.dot(end - self.anchor()).abs() <= tolerance)
        });
        let backwards = Line::between(end, start);
        let last = lies_in_it.then(|| self.strike(&backwards)).flatten();
        Some(Contact::along(
            [first, last.map_or(first, |strike| backwards.at(strike.distance))],
            tolerance,
        ))
    }
}

/// With no margin, the ends are the `f32` numbers that the user gave.
#[inline]
fn meet_exactly(a: [DVec3; 2], b: [DVec3; 2]) -> Option<Meeting> {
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
    Some(Meeting {
        kind,
        stretch: stretch.map(|point| point.as_dvec2().extend(0.0)),
        t: t.map(f64::from),
    })
}

/// Ends within the tolerance of the other segment make a touch or an overlap; only without any is it a cross.
#[inline]
fn meet_within(a: [DVec3; 2], b: [DVec3; 2], tolerance: f64) -> Option<Contact> {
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
    Some(stretch.map_or(Contact::at(IntersectionKind::Cross, nearest[0]), |stretch| {
        Contact::along(stretch, tolerance)
    }))
}

//! The calculation ("working") for a selected pair: its intermediate values, and where to draw them.

use bevy::math::{DVec3, Vec3Swizzles};
use bevy::prelude::*;

use super::InspectorSelection;
use crate::gizmos::lines::Lines;
use crate::math::{self, Along, FlatPlane, PlaneCrossing, closest};

/// A selected thing, reduced to its world geometry.
#[derive(Clone, Copy)]
enum Subject {
    Line([Vec3; 2]),
    Plane(FlatPlane),
    Point(Vec3),
}

pub(super) struct Subjects {
    pair: [Subject; 2],
    planar: bool,
}

#[derive(Default)]
pub(super) struct Working {
    /// Quantities and their values, for the panel.
    pub rows: Vec<(&'static str, String)>,
    /// The points that the rows name.
    pub points: Vec<(&'static str, Vec3)>,
    pub guides: Vec<[Vec3; 2]>,
}

impl Subject {
    fn of(lines: &Lines, entity: Entity, part: u32) -> Option<Self> {
        let line = || {
            let [start, end] = lines.get(entity, part)?;
            Some(if start == end { Self::Point(start) } else { Self::Line([start, end]) })
        };
        let plane = || lines.index.plane(entity);
        line()
            .or_else(|| plane().map(|plane| Self::Plane(FlatPlane::new(plane.point, plane.normal))))
            .or_else(|| lines.index.probe_position(entity).map(Self::Point))
    }
}

impl Subjects {
    pub fn of(lines: &Lines, selection: &InspectorSelection) -> Option<Self> {
        let first = Subject::of(lines, selection.entity?, selection.parts[0])?;
        let second = Subject::of(lines, selection.compared?, selection.parts[1])?;
        Some(Self { pair: [first, second], planar: lines.index.is_planar() })
    }

    pub fn lines(&self) -> impl Iterator<Item = [Vec3; 2]> {
        self.pair.into_iter().filter_map(|subject| match subject {
            Subject::Line(ends) => Some(ends),
            Subject::Plane(_) | Subject::Point(_) => None,
        })
    }

    pub fn working(&self) -> Working {
        use Subject::{Line, Plane, Point};
        match self.pair {
            [Line(ab), Line(cd)] => self.two_lines(ab, cd),
            [Line(ab), Point(p)] | [Point(p), Line(ab)] => self.foot(ab, p),
            [Line(ab), Plane(plane)] | [Plane(plane), Line(ab)] => self.line_and_plane(ab, plane),
            [Point(p), Plane(plane)] | [Plane(plane), Point(p)] => self.projection(p, plane),
            [Point(p), Point(q)] => Working {
                rows: vec![("distance", number(p.distance(q)))],
                points: vec![("p", p), ("q", q)],
                guides: vec![[p, q]],
            },
            [Plane(m), Plane(n)] => Working {
                rows: vec![(
                    "angle",
                    format!("{}°", number(m.normal.angle_between(n.normal).to_degrees())),
                )],
                ..default()
            },
        }
    }

    fn two_lines(&self, [a, b]: [Vec3; 2], [c, d]: [Vec3; 2]) -> Working {
        let mut working =
            Working { points: vec![("a", a), ("b", b), ("c", c), ("d", d)], ..default() };
        if let Some([(t, on_ab), (u, on_cd)]) = meet([a, b], [c, d]) {
            let (e, f) = (a.lerp(b, t), c.lerp(d, u));
            working.rows.extend([
                ("t along ab", along(t, on_ab)),
                ("u along cd", along(u, on_cd)),
                ("e = a + t·ab", point(e, self.planar)),
            ]);
            if !self.planar {
                working.rows.push(("gap between lines", number(e.distance(f))));
            }
            working.points.push(("e", e));
            working.guides.push([e, f]);
            working.guides.extend(extension([a, b], e, on_ab));
            working.guides.extend(extension([c, d], f, on_cd));
        } else {
            working.rows.push(("t and u", "none: the lines are parallel".into()));
        }
        let [p, q] = math::closest_points([a, b], [c, d]);
        working.rows.push(("gap between segments", number(p.distance(q))));
        working
    }

    fn foot(&self, [a, b]: [Vec3; 2], p: Vec3) -> Working {
        let foot = math::foot_on_line([a, b], p);
        let nearest = math::nearest_on_segment([a, b], p).point;
        let place = place_of(foot.t);
        let mut guides = vec![[p, foot.point]];
        guides.extend(extension([a, b], foot.point, place));
        Working {
            rows: vec![
                ("t along ab", along(foot.t, place)),
                ("foot f = a + t·ab", point(foot.point, self.planar)),
                ("distance to line", number(p.distance(foot.point))),
                ("nearest on segment", point(nearest, self.planar)),
                ("distance to segment", number(p.distance(nearest))),
            ],
            points: vec![("a", a), ("b", b), ("p", p), ("f", foot.point)],
            guides,
        }
    }

    fn projection(&self, p: Vec3, plane: FlatPlane) -> Working {
        let (distance, projection) = (plane.signed_distance(p), plane.project_point(p));
        Working {
            rows: vec![
                ("signed distance s", signed(distance)),
                ("projection q = p − s·n", point(projection, self.planar)),
            ],
            points: vec![("p", p), ("q", projection)],
            guides: vec![[p, projection]],
        }
    }

    fn line_and_plane(&self, [a, b]: [Vec3; 2], plane: FlatPlane) -> Working {
        let [from, to] = [a, b].map(|end| plane.signed_distance(end));
        let mut working = Working {
            rows: vec![
                ("signed distance of a", signed(from)),
                ("signed distance of b", signed(to)),
            ],
            points: vec![("a", a), ("b", b)],
            guides: [a, b].map(|end| [end, plane.project_point(end)]).into(),
        };
        if let Some(PlaneCrossing { point: e, t, along: place }) = plane.intersect_line([a, b]) {
            working
                .rows
                .extend([("t along ab", along(t, place)), ("e = a + t·ab", point(e, self.planar))]);
            working.points.push(("e", e));
            working.guides.extend(extension([a, b], e, place));
        } else {
            working.rows.push(("t along ab", "none: parallel to the plane".into()));
        }
        working
    }
}

/// Where each line is closest to the other; `None` if they are parallel. Exact in the XY plane.
fn meet(ab: [Vec3; 2], cd: [Vec3; 2]) -> Option<[(f32, Along); 2]> {
    if [ab[1], cd[0], cd[1]].iter().all(|end| end.z == ab[0].z) {
        let lines = math::intersect_lines(ab.map(Vec3::xy), cd.map(Vec3::xy))?;
        return Some([(lines.t, lines.along[0]), (lines.u, lines.along[1])]);
    }
    let [ab, cd] = [ab, cd].map(|ends| ends.map(|end| end.as_dvec3()));
    let approach = |[start, end]: [DVec3; 2], other| {
        let t = closest::approach(start, end - start, other)? as f32;
        t.is_finite().then(|| (t, place_of(t)))
    };
    Some([approach(ab, cd)?, approach(cd, ab)?])
}

/// The stretch of line from the segment out to a point beyond it.
fn extension([start, end]: [Vec3; 2], point: Vec3, place: Along) -> Option<[Vec3; 2]> {
    match place {
        Along::Before => Some([start, point]),
        Along::On => None,
        Along::Past => Some([end, point]),
    }
}

pub(super) fn place_of(t: f32) -> Along {
    Along::of(t.into(), f64::from(t) - 1.0)
}

pub(super) fn along(t: f32, place: Along) -> String {
    let word = match place {
        Along::Before => "before",
        Along::On => "on",
        Along::Past => "past",
    };
    format!("{} ({word})", number(t))
}

pub(super) fn signed(distance: f32) -> String {
    let side = match distance {
        0.0 => "on it",
        ..0.0 => "behind",
        _ => "in front",
    };
    format!("{} ({side})", number(distance))
}

pub(super) fn point(point: Vec3, planar: bool) -> String {
    let [x, y, z] = point.to_array().map(|value| decimals(value, 3));
    if planar { format!("({x}, {y})") } else { format!("({x}, {y}, {z})") }
}

/// A near miss must not read as zero, so tiny values keep their exponent.
pub(super) fn number(value: f32) -> String {
    match value != 0.0 && value.abs() < 1e-4 {
        true => format!("{value:.1e}"),
        false => decimals(value, 4),
    }
}

fn decimals(value: f32, places: usize) -> String {
    match format!("{value:.places$}").trim_end_matches('0').trim_end_matches('.') {
        "-0" => "0".into(),
        text => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(pair: [Subject; 2], planar: bool) -> Vec<String> {
        let rows = Subjects { pair, planar }.working().rows;
        rows.into_iter().map(|(_, value)| value).collect()
    }

    #[test]
    fn skew_lines_report_their_closest_approach() {
        let ab = Subject::Line([Vec3::ZERO, Vec3::X]);
        let cd = Subject::Line([vec3(3.0, 2.0, 1.0), vec3(3.0, 2.0, 5.0)]);
        assert_eq!(rows([ab, cd], false), ["3 (past)", "-0.25 (before)", "(3, 0, 0)", "2", "3"]);
    }

    #[test]
    fn parallel_lines_have_a_gap_but_no_parameters() {
        let ab = Subject::Line([Vec3::ZERO, Vec3::X]);
        let cd = Subject::Line([Vec3::Y, vec3(1.0, 1.0, 0.0)]);
        assert_eq!(rows([ab, cd], true), ["none: the lines are parallel", "1"]);
    }

    #[test]
    fn a_foot_off_the_segment_differs_from_the_nearest_point() {
        let ab = Subject::Line([Vec3::ZERO, Vec3::X * 2.0]);
        let p = Subject::Point(vec3(5.0, 4.0, 0.0));
        assert_eq!(rows([p, ab], true), ["2.5 (past)", "(5, 0)", "4", "(2, 0)", "5"]);
    }

    #[test]
    fn a_point_under_a_plane_is_behind_it() {
        let floor = Subject::Plane(FlatPlane::new(Vec3::Y, Dir3::Y));
        let p = Subject::Point(vec3(1.0, -2.0, 3.0));
        assert_eq!(rows([floor, p], false), ["-3 (behind)", "(1, 1, 3)"]);
    }
}

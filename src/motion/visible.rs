//! The part of the plane that can be seen from a point.

use super::envelope::{self, Envelope, FULL_TURN};
use crate::{
    index::{Place, Sight},
    part::{Body, Form, Part},
    query::{Filter, GeometryQuery, Rank, Ranked, Search, Zones},
    tree::{Bounds, MAX_COORDINATE, Space},
};
use bevy::{math::DVec2, prelude::*};
use core::f64::consts::{PI, TAU};

/// The angle of one side of a curve, which keeps within 0.01% of its radius.
const ARC_STEP: f64 = TAU / 224.0;

/// How many parts are tried before the first look at whether they close the view.
const FIRST_ROUND: usize = 32;

/// Which directions [`GeometryQuery::visible_area`] looks in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FieldOfView {
    /// All.
    Circle,
    /// Those near one.
    Cone {
        /// The middle.
        facing: Dir2,
        /// From the middle to each edge, in radians.
        half_angle: f32,
    },
}

/// What can be seen from a point: a polygon, every edge of which faces that point.
#[derive(Clone, Debug, PartialEq)]
pub struct VisibleArea {
    eye: Vec2,
    range: f64,
    /// The direction of bearing 0.
    first_edge: DVec2,
    envelope: Envelope,
    outline: Vec<Vec2>,
}

impl VisibleArea {
    /// The corners, anticlockwise. A cone's start at the eye. There are none if the eye is on a
    /// wall or in a solid. With no range, open directions end well beyond the last shape.
    pub fn outline(&self) -> &[Vec2] {
        &self.outline
    }

    /// A fan of anticlockwise triangles from the eye that fills the area, ready for a mesh.
    pub fn triangles(&self) -> impl Iterator<Item = [Vec2; 3]> {
        let sides = self.outline.iter().zip(self.outline.iter().cycle().skip(1));
        sides
            .map(|(&a, &b)| [self.eye, a, b])
            .filter(|[eye, a, b]| (a - eye).perp_dot(b - eye) > 0.0)
    }

    /// Whether a point can be seen. This takes a binary search, however many shapes there are.
    pub fn contains(&self, point: Vec2) -> bool {
        let offset = self.local(point.as_dvec2());
        if offset == DVec2::ZERO {
            return !self.outline.is_empty();
        }
        let walls = self.envelope.walls_at(envelope::bearing(offset));
        offset.length() <= self.range
            && walls.is_some_and(|walls| walls.iter().all(|wall| wall.dot(offset) < 1.0))
    }

    fn local(&self, point: DVec2) -> DVec2 {
        self.turned(point - self.eye.as_dvec2())
    }

    fn turned(&self, vector: DVec2) -> DVec2 {
        DVec2::new(self.first_edge.dot(vector), self.first_edge.perp_dot(vector))
    }

    fn add(&mut self, part: &Part) {
        match part.form {
            Form::Capsule(Body { axis, radius: 0.0 }) => {
                let [a, b] = axis.map(|end| self.local(end.truncate()));
                let [a, b] = if a.perp_dot(b) < 0.0 { [b, a] } else { [a, b] };
                // Widened as the eye sees it, to close the cracks between rounded poses.
                let widen = |end: DVec2| {
                    if part.margin > 0.0 {
                        end.perp().normalize() * part.margin
                    } else {
                        DVec2::ZERO
                    }
                };
                self.add_wall(a - widen(a), b + widen(b));
            }
            Form::Capsule(Body { axis, radius }) => {
                let [a, b] = axis.map(|end| self.local(end.truncate()));
                let across = (b - a).perp().normalize_or_zero() * radius;
                self.add_disc(a, radius);
                if a != b {
                    self.add_disc(b, radius);
                    self.add_wall(a + across, b + across);
                    self.add_wall(a - across, b - across);
                }
            }
            Form::Plane { point, normal, .. } => {
                let normal = self.turned(normal.truncate());
                let wall = normal / normal.dot(self.local(point.truncate()));
                self.envelope.add(wall, -wall.perp(), wall.perp());
            }
            Form::Triangle(_) => {}
        }
    }

    fn add_wall(&mut self, a: DVec2, b: DVec2) {
        let sweep = a.perp_dot(b);
        let (from, to) = if sweep < 0.0 { (b, a) } else { (a, b) };
        if sweep != 0.0 {
            self.envelope.add((a - b).perp() / sweep, from, to);
        }
    }

    /// Adds the arc between the two tangents from the eye.
    fn add_disc(&mut self, centre: DVec2, radius: f64) {
        if self.envelope.hides(centre, radius) {
            return;
        }
        let half_arc = f64::from(ops::acos((radius / centre.length()).min(1.0) as f32));
        let towards_eye = -centre.normalize() * radius;
        let sides = (2.0 * half_arc / ARC_STEP).ceil().max(1.0);
        let corner =
            |side: f64| centre + unit(half_arc * (1.0 - 2.0 * side / sides)).rotate(towards_eye);
        let mut last = corner(0.0);
        for side in 1..=sides as u32 {
            let next = corner(side.into());
            self.add_wall(core::mem::replace(&mut last, next), next);
        }
    }

    /// Lists the corners, cutting the walls off at `radius`.
    fn trace_outline(&mut self, radius: f64, is_cone: bool) {
        let mut corners = Vec::from_iter(is_cone.then_some(DVec2::ZERO));
        let on_circle = |corners: &mut Vec<DVec2>, from: DVec2, to: DVec2| {
            let (from, to) = (from.normalize(), to.normalize());
            // No span is over a quarter turn, which a chord's length is a fair measure of.
            let sides = (1.5 * from.distance(to) / ARC_STEP).ceil().max(1.0);
            corners.extend(
                (0..=sides as u32)
                    .map(|side| from.lerp(to, f64::from(side) / sides).normalize() * radius),
            );
        };
        for (start, span) in self.envelope.spans() {
            let (from, to, wall) =
                (envelope::direction(start), envelope::direction(span.end), span.wall);
            let foot = wall / wall.length_squared();
            let half_chord =
                wall.perp().normalize() * (radius * radius - foot.length_squared()).sqrt();
            let (enters, leaves) = (foot - half_chord, foot + half_chord);
            let is_in_range = |direction: DVec2| wall.dot(direction) * radius >= direction.length();
            let is_within = |point: DVec2| from.perp_dot(point) >= 0.0 && point.perp_dot(to) >= 0.0;
            if !is_in_range(from) && !is_in_range(to) && !is_within(enters) {
                on_circle(&mut corners, from, to);
                continue;
            }
            if is_in_range(from) {
                corners.push(from / wall.dot(from))
            } else {
                on_circle(&mut corners, from, if is_within(enters) { enters } else { to })
            }
            if is_in_range(to) {
                corners.push(to / wall.dot(to))
            } else {
                on_circle(&mut corners, if is_within(leaves) { leaves } else { from }, to)
            }
        }
        let world =
            |corner: DVec2| (self.eye.as_dvec2() + self.first_edge.rotate(corner)).as_vec2();
        self.outline = corners.into_iter().map(world).collect();
        self.outline.dedup();
        if self.outline.len() > 1 && self.outline.first() == self.outline.last() {
            self.outline.pop();
        }
    }
}

/// By Bevy's functions, which a game can make the same on every platform.
fn unit(angle: f64) -> DVec2 {
    Vec2::from_angle(angle as f32).as_dvec2().normalize()
}

impl GeometryQuery<'_> {
    /// The area that has a [`line_of_sight`](Self::line_of_sight) to `eye`, out to `range`. Curved
    /// edges are followed to 0.01% of their radius. It needs the planar plugin, and is empty without.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_geometry_probe::prelude::*;
    /// fn guard(geometry: GeometryQuery) {
    ///     let cone = FieldOfView::Cone { facing: Dir2::X, half_angle: 0.6 };
    ///     let view = geometry.visible_area(Vec2::ZERO, 300.0, cone, Layers::ALL);
    ///     let is_spotted = view.contains(vec2(120.0, 30.0));
    /// }
    /// # bevy::ecs::system::assert_is_system(guard);
    /// ```
    pub fn visible_area<'f>(
        &self,
        eye: Vec2,
        range: f32,
        field: FieldOfView,
        filter: impl Into<Filter<'f>>,
    ) -> VisibleArea {
        visible_area(self.search::<Vec2>(&filter.into()), eye, range, field)
    }
}

fn visible_area(search: Search, eye: Vec2, range: f32, field: FieldOfView) -> VisibleArea {
    let (first_edge, last_bearing) = match field {
        FieldOfView::Cone { facing, half_angle }
            if half_angle.is_nan() || half_angle < PI as f32 =>
        {
            let half_angle = f64::from(half_angle).clamp(0.0, PI);
            (
                unit(-half_angle).rotate(facing.as_dvec2().normalize()),
                envelope::bearing(unit(2.0 * half_angle)),
            )
        }
        _ => (DVec2::X, FULL_TURN),
    };
    let nothing = VisibleArea {
        eye,
        range: range.into(),
        first_edge,
        envelope: Envelope::default(),
        outline: Vec::new(),
    };
    let is_valid = range > 0.0
        && last_bearing > 0.0
        && first_edge.is_finite()
        && search.scene().space() == Space::Planar;
    let Some(centre) = search.point(eye.extend(0.0)).filter(|_| is_valid) else { return nothing };

    let mut area = VisibleArea { envelope: Envelope::open(last_bearing), ..nothing.clone() };
    // Parts go in nearest first, in ever larger rounds, until the rest are all behind them. Any
    // other order would give the same area, but not to the last digit.
    let (body, mut reach, mut added) = (Body::point(centre), range, None);
    for count in (0..).map(|round| FIRST_ROUND << round) {
        let mut next = Ranked::new(count);
        let is_hidden = |bounds: Bounds| {
            let radius = f64::from(bounds.size().truncate().length()) * 0.501;
            area.envelope.hides(area.local(bounds.centre().truncate().as_dvec2()), radius)
        };
        let sight = Sight { place: Place::of(&body), is_hidden: &is_hidden };
        search.visit_parts(&sight, Zones::OnRequest, reach, |found, limit| {
            let distance = found.part.distance(&body).max(0.0);
            let rank = Rank::new(distance, found.tag.entity, found.number);
            if Some(rank) <= added || rank.distance() > limit {
                return limit;
            }
            next.offer(rank, limit, || (rank, distance, found.part))
        });
        let next = next.into_sorted();
        let is_last = next.len() < count;
        for (rank, distance, part) in next {
            if distance <= part.tolerance(&body) {
                return nothing;
            }
            area.add(&part);
            added = Some(rank);
        }
        reach = area
            .envelope
            .depth_below(reach.into())
            .map_or(reach, |depth| reach.min(depth as f32 * 1.01));
        if is_last || added.is_some_and(|last| last.distance() > reach) {
            break;
        }
    }
    let horizon = || {
        area.envelope
            .depth_below(MAX_COORDINATE.into())
            .map_or_else(|| search.scene().horizon(centre).max(1.0), |depth| 2.0 * depth)
    };
    let radius = if range <= 4.0 * MAX_COORDINATE { range.into() } else { horizon() };
    area.trace_outline(radius, last_bearing < FULL_TURN);
    area
}

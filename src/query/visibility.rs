//! The part of the plane that can be seen from a point.

mod edge;
mod envelope;
mod occlusion;

use super::GeometryQuery;
use crate::bvh::{Aabb, STOP};
use crate::primitive::{AnyPrimitive, Capsule, InfinitePlane, Part, Ray, WorldBody};
use crate::search::{Answer, BodyVolume, Filter, KBest, OcclusionVolume, Rank, Request, Search};
use crate::space::Space;
use crate::tolerance::{CULL_GROWTH, MAX_COORDINATE};
use bevy::{math::DVec2, prelude::*};
use core::f64::consts::{PI, TAU};
use edge::Edge;
use envelope::{Envelope, FULL_TURN, Span, Wedge, bearings_in};
use occlusion::{Occlusion, wedge_of_disc};

/// The number of sides of a whole circle in an outline. The error is within 0.01% of the radius.
const CIRCLE_SIDES: usize = 224;

/// How many parts are added before the first test of whether they close the view.
const FIRST_ROUND: usize = 16;

/// Which directions [`GeometryQuery::visible_area`] looks in.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
pub enum FieldOfView {
    /// All directions.
    Circle,
    /// The directions within `half_angle` of `facing`.
    Cone {
        /// The middle.
        facing: Dir2,
        /// From the middle to each edge, in radians.
        half_angle: f32,
    },
}

/// What can be seen from a point: a polygon, every edge of which faces that point.
#[derive(Clone, Debug, PartialEq, Reflect)]
#[reflect(opaque, Clone, Debug, PartialEq)]
pub struct VisibleArea {
    eye: Vec2,
    range: f64,
    /// The direction of bearing 0.
    first_edge: DVec2,
    envelope: Envelope,
    outline: Vec<Vec2>,
}

impl VisibleArea {
    /// The corners, anticlockwise. For a cone, the first is the eye. Empty if the eye is on a wall
    /// or in a solid. With an infinite range, open directions end well beyond the last shape.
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
        let edges = self.envelope.edges_at(envelope::bearing(offset));
        offset.length() <= self.range
            && edges.is_some_and(|edges| edges.iter().all(|edge| edge.nearness(offset) < 1.0))
    }

    fn local(&self, point: DVec2) -> DVec2 {
        self.rotated(point - self.eye.as_dvec2())
    }

    fn rotated(&self, vector: DVec2) -> DVec2 {
        DVec2::new(self.first_edge.dot(vector), self.first_edge.perp_dot(vector))
    }

    /// Calls `visit` with each edge of a part that may face the eye.
    #[inline(always)]
    fn visit_edges(&self, part: &Part, mut visit: impl FnMut((Edge, Wedge))) {
        match part.primitive {
            AnyPrimitive::Capsule(capsule) => self.visit_sides(capsule, part.margin, visit),
            AnyPrimitive::Hull(hull) => hull.posed().visit_edges(|axis| {
                self.visit_sides(Capsule { axis, radius: hull.radius }, part.margin, &mut visit)
            }),
            AnyPrimitive::Plane(InfinitePlane { point, normal, .. }) => {
                let normal = self.rotated(normal.truncate());
                let wall = normal / normal.dot(self.local(point.truncate()));
                visit((Edge::Wall(wall), [-wall.perp(), wall.perp()]));
            }
            AnyPrimitive::Triangle(_) => {}
        }
    }

    #[inline(always)]
    fn visit_sides(
        &self,
        Capsule { axis: [a, b], radius }: Capsule,
        margin: f64,
        mut visit: impl FnMut((Edge, Wedge)),
    ) {
        let (a, b) = (self.local(a.truncate()), self.local(b.truncate()));
        let (a, b) = if a.perp_dot(b) < 0.0 { (b, a) } else { (a, b) };
        let arc = |centre| (Edge::Arc { centre, radius }, wedge_of_disc(centre, radius));
        if radius > 0.0 {
            visit(arc(a));
            if a != b {
                let towards_eye = (b - a).perp().normalize() * radius;
                visit(arc(b));
                wall(a + towards_eye, b + towards_eye).into_iter().for_each(&mut visit);
            }
        } else if margin > 0.0 {
            // Widened as the eye sees it, to close the cracks between rounded poses.
            let widen = |end: DVec2| end.perp().normalize() * margin;
            wall(a - widen(a), b + widen(b)).into_iter().for_each(&mut visit);
        } else {
            wall(a, b).into_iter().for_each(&mut visit);
        }
    }

    /// The ray from the eye through the middle of a wedge.
    fn ray_through(&self, wedge: Wedge) -> Ray {
        let [from, to] = wedge.map(DVec2::normalize);
        let middle = (from + to + (from - to).perp()).normalize();
        let [origin, direction] =
            [self.eye.as_dvec2(), self.first_edge.rotate(middle)].map(|v| v.extend(0.0));
        Ray { origin, direction, length: f64::INFINITY, end: None }
    }

    /// Adds the parts within range to the envelope. Returns the distance to the farthest visible
    /// point, or `None` if the eye is on a part or in one.
    ///
    /// Parts go in nearest first, in ever larger rounds, and each round skips what the earlier ones
    /// hide. Every part is tested for that by itself, so the rounds do not depend on the tree.
    fn add_parts(&mut self, search: Search, eye: &WorldBody) -> Option<f64> {
        let (mut count, mut added, mut is_done) = (FIRST_ROUND, None::<Rank>, false);
        loop {
            let occlusion = Occlusion::new(&self.envelope);
            let reach = self.range.min(occlusion.depth() * CULL_GROWTH) as f32;
            if is_done || added.is_some_and(|last| last.distance() > reach) {
                return Some(occlusion.depth());
            }
            let is_hidden = |bounds: Aabb| {
                let radius = f64::from(bounds.size().truncate().length()) * 0.5 * CULL_GROWTH;
                occlusion.hides_disc(self.local(bounds.centre().truncate().as_dvec2()), radius)
            };
            let volume = OcclusionVolume { body: BodyVolume::of(eye), is_hidden: &is_hidden };
            let (mut next, mut is_eye_covered) = (KBest::new(count), false);
            let mut spans = Vec::with_capacity(2 * count);
            search.visit_parts(&volume, reach, |candidate, limit| {
                let distance = candidate.part.distance(eye).max(0.0);
                let rank = Rank::of(candidate, distance);
                if Some(rank) <= added || rank.distance() > limit {
                    return limit;
                }
                let may_pass = search.may_pass(candidate);
                if distance <= candidate.part.tolerance(eye) {
                    if !search.stops_body(candidate, eye, None, 0.0) {
                        return limit;
                    }
                    is_eye_covered = true;
                    return STOP;
                }
                let first = spans.len();
                self.visit_edges(&candidate.part, |(edge, wedge)| {
                    if may_pass && !search.stops_ray(*candidate, self.ray_through(wedge)) {
                        return;
                    }
                    for (from, to) in bearings_in(wedge, self.envelope.last_bearing()) {
                        let is_seen =
                            |span: &Span| added.is_none() || !occlusion.hides(span, distance);
                        Span::split(edge, from, to)
                            .filter(is_seen)
                            .for_each(|span| spans.push(span));
                    }
                });
                if spans.len() == first {
                    return limit;
                }
                next.offer(rank, limit, || (rank, first..spans.len()))
            });
            if is_eye_covered {
                return None;
            }
            let (next, mut chosen) = (next.into_sorted(), Vec::with_capacity(2 * spans.len()));
            is_done = next.len() < count;
            for (rank, own) in next {
                chosen.extend_from_slice(&spans[own]);
                added = Some(rank);
            }
            self.envelope.add(chosen);
            count *= 2;
        }
    }

    /// Lists the corners, cutting the edges off at `radius`. No edge goes beyond `depth`.
    fn trace_outline(&mut self, radius: f64, depth: f64) {
        let (horizon, last_bearing) = (Edge::Horizon(radius), self.envelope.last_bearing());
        let mut corners = Vec::with_capacity(2 * self.envelope.spans().len() + CIRCLE_SIDES / 4);
        corners.extend((last_bearing < FULL_TURN).then_some(DVec2::ZERO));
        let step = unit(TAU / CIRCLE_SIDES as f64);
        let cut_off =
            (depth >= radius).then(|| self.envelope.merged(&Envelope::of(horizon, last_bearing)));
        for span in cut_off.as_ref().unwrap_or(&self.envelope).spans() {
            let [from, to] = [span.start, span.end].map(|bearing| {
                let direction = envelope::direction(bearing);
                direction / span.edge.nearness(direction).max(horizon.nearness(direction))
            });
            corners.push(from);
            if let Some((centre, radius)) = span.edge.circle() {
                // About its own centre, the near side of a ball runs clockwise.
                let step = if span.edge == horizon { step } else { step.with_y(-step.y) };
                let (mut arm, last) = (from - centre, (to - centre).normalize_or_zero());
                for _ in 0..CIRCLE_SIDES / 2 {
                    if arm.dot(last) >= step.x * radius {
                        break;
                    }
                    arm = step.rotate(arm);
                    corners.push(centre + arm);
                }
            }
            corners.push(to);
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

/// The wall from `a` to `b`, if it runs anticlockwise about the eye.
fn wall(a: DVec2, b: DVec2) -> Option<(Edge, Wedge)> {
    // w · a = w · b = 1 gives w = (a − b)⊥ / (a × b).
    let area = a.perp_dot(b);
    (area > 0.0).then(|| (Edge::Wall((a - b).perp() / area), [a, b]))
}

/// It uses Bevy's functions, which a game can make the same on every platform.
fn unit(angle: f64) -> DVec2 {
    Vec2::from_angle(angle as f32).as_dvec2().normalize()
}

impl GeometryQuery<'_> {
    /// The area that has a [`line_of_sight`](Self::line_of_sight) to `eye`, out to `range`. Its
    /// outline follows curved edges to 0.01% of their radius. It needs the planar plugin, and is empty without.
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
    #[track_caller]
    pub fn visible_area<'f>(
        &self,
        eye: Vec2,
        range: f32,
        field: FieldOfView,
        filter: impl Into<Filter<'f>>,
    ) -> VisibleArea {
        let filter = filter.into();
        let search = self.search::<Vec2>(&filter);
        let area = visible_area(search, eye, range, field);
        search.record(|| {
            let cone = match field {
                FieldOfView::Circle => None,
                FieldOfView::Cone { facing, half_angle } => Some((facing, half_angle)),
            };
            (Request::VisibleArea { eye, range, cone }, Answer::outline(&area.outline))
        });
        area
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
        && search.scene.space() == Space::Planar;
    let Some(centre) = search.point(eye.extend(0.0)).filter(|_| is_valid) else { return nothing };

    let envelope = Envelope::of(Edge::OPEN, last_bearing);
    let mut area = VisibleArea { envelope, ..nothing.clone() };
    let Some(depth) = area.add_parts(search, &WorldBody::point(centre)) else { return nothing };
    let radius = if range <= 4.0 * MAX_COORDINATE {
        range.into()
    } else if depth < MAX_COORDINATE.into() {
        2.0 * depth
    } else {
        search.scene.horizon(centre).max(1.0)
    };
    area.trace_outline(radius, depth);
    area
}

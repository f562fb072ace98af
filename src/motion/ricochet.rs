//! A ray that bounces.
//!
//! It is traced as a ball as small as rounding allows, which turns just before each surface. It is
//! never on one, so there is never a doubt about which side it is on, even in a corner.

use crate::{
    math::{AnyDirection, AnyRay, Vector},
    part::{Body, Gap, Line, PARALLEL, Part},
    query::{Aim, Filter, GeometryQuery, Hit, Search},
};
use bevy::{math::DVec3, prelude::*};
use core::marker::PhantomData;

impl GeometryQuery<'_> {
    /// The hits of a ray that every shape reflects. Each `distance` is the total so far, and
    /// `max_distance` bounds it. In a closed room with no limit it never ends, so use `take`.
    ///
    /// It never leaves a closed room. It may start on a mirror, and leaves it; if it starts inside a
    /// ball or a capsule, it hits that at distance 0 and ends.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_geometry_probe::prelude::*;
    /// fn beam(geometry: GeometryQuery) {
    ///     let ray = Ray2d::new(Vec2::ZERO, Dir2::NORTH_EAST);
    ///     let bends: Vec<Vec2> = geometry.ricochet(ray, 2000.0, Layers::ALL).take(20).map(|hit| hit.point).collect();
    /// }
    /// # bevy::ecs::system::assert_is_system(beam);
    /// ```
    pub fn ricochet<'a, R: AnyRay>(
        &'a self,
        ray: R,
        max_distance: f32,
        filter: impl Into<Filter<'a>>,
    ) -> Ricochet<'a, R::Vector> {
        let filter = filter.into();
        let space = self.search::<R::Vector>(&filter).scene().space();
        let flight = Aim::new(ray.lift(), max_distance).line_in(space).map(Flight::new);
        Ricochet { geometry: self, filter, flight, vector: PhantomData }
    }
}

/// The hits of [`GeometryQuery::ricochet`], each found as it is asked for.
#[must_use]
pub struct Ricochet<'a, V = Vec3> {
    geometry: &'a GeometryQuery<'a>,
    filter: Filter<'a>,
    flight: Option<Flight>,
    vector: PhantomData<V>,
}

impl<V: Vector> Ricochet<'_, V> {
    /// Where the ray is heading after the hits so far, and how much of `max_distance` it has left.
    /// Once the hits have run out, this is the last leg, which meets nothing. `None` if the ray
    /// was trapped in a solid or was not valid.
    pub fn onward(&self) -> Option<(V::Dir, f32)> {
        let line = self.flight.as_ref()?.line;
        Some((
            V::Dir::lower(Dir3::new_unchecked(line.direction.as_vec3())),
            line.reported_length() as f32,
        ))
    }
}

impl<V: Vector> Iterator for Ricochet<'_, V> {
    type Item = Hit<V>;

    fn next(&mut self) -> Option<Hit<V>> {
        bounce(self.geometry.search::<V>(&self.filter), &mut self.flight).map(Hit::lower)
    }
}

/// Bounces in a row that get nowhere, after which the ray counts as trapped.
/// A corner of 0.01° takes 18,000 to leave.
const MOST_IDLE_BOUNCES: u32 = 20_000;

struct Flight {
    /// From where the ball is, for the length that is left.
    line: Line,
    /// The last point reported, and the distance to it.
    last: DVec3,
    flown: f64,
    idle_bounces: u32,
}

impl Flight {
    fn new(line: Line) -> Self {
        let line = Line { direction: line.direction.normalize(), ..line };
        Self { line, last: line.origin, flown: 0.0, idle_bounces: 0 }
    }
}

/// How a ray's own origin lies against a part, as far as `f32` can place it.
enum Start {
    Clear,
    On,
    Inside,
}

impl Start {
    fn of(origin: &Body, part: &Part) -> Self {
        let rounding = origin.rounding(origin.centre()) + part.tolerance(origin);
        match part.distance(origin) {
            distance if distance > rounding => Self::Clear,
            distance if distance < -rounding => Self::Inside,
            _ => Self::On,
        }
    }
}

fn bounce(search: Search, state: &mut Option<Flight>) -> Option<Hit> {
    let Flight { line, last, flown, idle_bounces } = state.take()?;
    let (ball, direction) = (Body::point(line.origin), line.direction);
    let start_against = |part: &Part| {
        if flown == 0.0 && idle_bounces == 0 { Start::of(&ball, part) } else { Start::Clear }
    };
    let obstacle = search.first_obstacle(&ball, (direction, line.length), 0.0, |part, limit| {
        let travel = part.travel(ball.axis, direction, part.reach(&ball), limit)?;
        let stops = match start_against(part) {
            Start::Inside => true,
            Start::On if part.face_normal().is_some() => false,
            _ if travel > 0.0 && part.is_endlessly_beside(&line) => false,
            _ => mirror(part, line.at(travel), direction).is_some(),
        };
        stops.then_some(travel)
    });
    let Some(obstacle) = obstacle else {
        search.record_line(&line, line.reported_length(), &[]);
        *state = Some(Flight { line, last, flown, idle_bounces });
        return None;
    };

    let (part, turn) = (&obstacle.found.part, line.at(obstacle.travel));
    if let Start::Inside = start_against(part) {
        return Some(Hit {
            point: turn.as_vec3(),
            ..Hit::across(&obstacle.found, &obstacle.gap, 0.0)
        });
    }
    let normal = mirror(part, turn, direction)?;
    let leg = last.distance(obstacle.gap.point).min(line.length);
    let hit =
        Hit::across(&obstacle.found, &Gap { normal, distance: 0.0, ..obstacle.gap }, flown + leg);
    search.record(None, &[hit], || vec![last.as_vec3(), hit.point]);

    let idle_bounces = if obstacle.travel > part.reach(&ball) { 0 } else { idle_bounces + 1 };
    *state = (idle_bounces < MOST_IDLE_BOUNCES).then(|| Flight {
        line: Line {
            origin: turn,
            direction: direction.reflect(normal).normalize(),
            length: line.length - leg,
            end: None,
        },
        last: obstacle.gap.point,
        flown: flown + leg,
        idle_bounces,
    });
    Some(hit)
}

/// The normal that turns a ball within reach of a part, unless it is on its way out.
fn mirror(part: &Part, ball: DVec3, direction: DVec3) -> Option<DVec3> {
    // A face reflects as a whole, up to its edges: the joints of a flat wall must not scatter.
    let normal = match part.face_normal() {
        Some(face) if face.dot(direction).abs() > PARALLEL => {
            face * face.dot(ball - part.anchor()).signum()
        }
        _ => part.gap(&Body::point(ball), direction).normal,
    };
    (normal.dot(direction) < -PARALLEL).then_some(normal)
}

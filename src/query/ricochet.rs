//! A ray that bounces.
//!
//! It is traced as a ball as small as rounding allows, which is reflected just before each surface.
//! The ball is never on a surface, so its side is always known, even in a corner.

use super::GeometryQuery;
use crate::index::Candidate;
use crate::math::{AnyDirection, AnyRay, Vector};
use crate::primitive::{Contact, Part, Ray, WorldBody};
use crate::search::{Answer, Filter, Hit, Obstacle, Rank, RayInput, Request, Search, TraceSlot};
use crate::tolerance::PARALLEL_ANGLE;
use bevy::{math::DVec3, prelude::*};
use core::marker::PhantomData;
use smallvec::SmallVec;

impl GeometryQuery<'_> {
    /// The hits of a ray that every shape reflects. Each `distance` is the total so far, and
    /// `max_distance` bounds it. In a closed room with no limit it never ends, so use `take`.
    ///
    /// It never leaves a closed room. It may start on a mirror, and leaves it; if it starts inside a
    /// solid, it hits that at distance 0 and ends.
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
    #[track_caller]
    pub fn ricochet<'a, R: AnyRay>(
        &'a self,
        ray: R,
        max_distance: f32,
        filter: impl Into<Filter<'a>>,
    ) -> Ricochet<'a, R::Vector> {
        let filter = filter.into();
        let (search, ray) = (self.search::<R::Vector>(&filter), ray.lift());
        let space = search.scene.space();
        let state = RayInput::new(ray, max_distance).ray_in(space).map(BounceState::new);
        let slot = search.record(|| {
            let points = vec![space.project(ray.origin)];
            (Request::Ricochet { ray, max_distance }, Answer { points, ..default() })
        });
        Ricochet { geometry: self, filter, state, slot, vector: PhantomData }
    }
}

/// The hits of [`GeometryQuery::ricochet`], each found as it is asked for.
#[must_use]
pub struct Ricochet<'a, V = Vec3> {
    geometry: &'a GeometryQuery<'a>,
    filter: Filter<'a>,
    state: Option<BounceState>,
    slot: Option<TraceSlot>,
    vector: PhantomData<V>,
}

impl<V: Vector> Ricochet<'_, V> {
    /// Where the ray is heading after the hits so far, and how much of `max_distance` it has left.
    /// Once the hits have run out, this is the last leg, which meets nothing. `None` if the ray
    /// was trapped in a solid or was not valid.
    pub fn onward(&self) -> Option<(V::Dir, f32)> {
        let ray = self.state.as_ref()?.ray;
        Some((
            V::Dir::lower(Dir3::new_unchecked(ray.direction.as_vec3())),
            ray.reported_length() as f32,
        ))
    }
}

impl<V: Vector> Iterator for Ricochet<'_, V> {
    type Item = Hit<V>;

    fn next(&mut self) -> Option<Hit<V>> {
        let search = self.geometry.search::<V>(&self.filter);
        let hit = bounce(search, &mut self.state);
        if let Some(slot) = self.slot {
            let onward = self.onward().map(|(direction, length)| (direction.lift(), length));
            search.record_bounce(slot, hit, onward);
        }
        hit.map(Hit::lower)
    }
}

/// After this many bounces in a row with no progress, the ray counts as trapped. Leaving a corner
/// of 0.01° takes 18,000.
const MAX_IDLE_BOUNCES: u32 = 20_000;

struct BounceState {
    /// From where the ball is, for the length that is left.
    ray: Ray,
    /// The last point reported, and the distance to it.
    last: DVec3,
    travelled: f64,
    idle_bounces: u32,
}

impl BounceState {
    fn new(ray: Ray) -> Self {
        let ray = Ray { direction: ray.direction.normalize(), ..ray };
        Self { ray, last: ray.origin, travelled: 0.0, idle_bounces: 0 }
    }
}

/// Where a ray's origin is relative to a part, as far as `f32` can tell.
enum Start {
    Clear,
    On,
    Inside,
}

impl Start {
    fn of(origin: &WorldBody, part: &Part) -> Self {
        let rounding = origin.rounding(origin.centre()) + part.tolerance(origin);
        match part.distance(origin) {
            distance if distance > rounding => Self::Clear,
            distance if distance < -rounding => Self::Inside,
            _ => Self::On,
        }
    }
}

fn bounce(search: Search, state: &mut Option<BounceState>) -> Option<Hit> {
    let BounceState { ray, last, travelled, idle_bounces } = state.take()?;
    let (ball, direction) = (WorldBody::point(ray.origin), ray.direction);
    let is_start = travelled == 0.0 && idle_bounces == 0;
    let search = if is_start { search } else { search.without_interiors() };
    let start_against = |part: &Part| {
        if is_start { Start::of(&ball, part) } else { Start::Clear }
    };
    let obstacle = search.first_obstacle(&ball, (direction, ray.length), 0.0, |part, limit| {
        let reach = part.reach(&ball);
        let travel = part.time_of_impact(&ball, direction, reach, limit)?;
        let stops = match start_against(part) {
            Start::Inside => true,
            Start::On if part.face_normal().is_some() => false,
            _ if travel > 0.0 && part.is_parallel_to_endless(&ray) => false,
            // A ball that is leaving an edge can never reach the face behind it.
            _ if travel == 0.0 && part.contact(&ball, direction).normal.dot(direction) >= 0.0 => {
                false
            }
            _ => reflecting_normal(part, ray.at(travel), direction).is_some(),
        };
        stops.then_some(travel)
    });
    let Some(obstacle) = obstacle else {
        *state = Some(BounceState { ray, last, travelled, idle_bounces });
        return None;
    };

    let (part, centre) = (&obstacle.candidate.part, ray.at(obstacle.travel));
    if let Start::Inside = start_against(part) {
        return Some(Hit {
            point: centre.as_vec3(),
            ..Hit::at_contact(&obstacle.candidate, &obstacle.contact, 0.0)
        });
    }
    let candidate = exposed(search, &obstacle, centre, direction);
    let normal = reflecting_normal(&candidate.part, centre, direction)?;
    let edge = Contact { normal, ..obstacle.contact };
    let normal = search.exposed_face(&candidate.part, edge, direction).unwrap_or(normal);
    let leg = last.distance(obstacle.contact.point).min(ray.length);
    let hit = Hit::at_contact(
        &candidate,
        &Contact { normal, distance: 0.0, ..obstacle.contact },
        travelled + leg,
    );

    let idle_bounces = if obstacle.travel > part.reach(&ball) { 0 } else { idle_bounces + 1 };
    *state = (idle_bounces < MAX_IDLE_BOUNCES).then(|| BounceState {
        ray: Ray {
            origin: centre,
            direction: direction.reflect(normal).normalize(),
            length: ray.length - leg,
            end: None,
        },
        last: obstacle.contact.point,
        travelled: travelled + leg,
        idle_bounces,
    });
    Some(hit)
}

/// The part that reflects a ball. At the top edge of a wall under a floor, it is that floor.
fn exposed<'a>(
    search: Search<'a>,
    obstacle: &Obstacle<'a>,
    ball: DVec3,
    direction: DVec3,
) -> Candidate<'a> {
    let (met, mut near) = (obstacle.candidate, SmallVec::<Candidate, 8>::new());
    if met.part.face_normal().is_some() && !obstacle.is_on_face() {
        let body = WorldBody::point(ball);
        let reach = met.part.reach(&body);
        search.visit_near_contacts(&body, reach, direction, |it| near.push(it.obstacle.candidate));
    }
    let is_buried =
        |it: &Candidate| near.iter().any(|other| other.part.buries(&it.part, direction));
    let is_facing = |it: &Candidate| {
        it.part.face_normal().is_some_and(|face| face.dot(direction).abs() > PARALLEL_ANGLE)
            && reflecting_normal(&it.part, ball, direction).is_some()
    };
    let others = near.iter().filter(|it| is_buried(&met) && is_facing(it) && !is_buried(it));
    others.min_by_key(|it| Rank::of(it, 0.0)).copied().unwrap_or(met)
}

/// The normal that reflects a ball that is within reach of a part. `None` if the ball is leaving.
fn reflecting_normal(part: &Part, ball: DVec3, direction: DVec3) -> Option<DVec3> {
    // A face uses its own normal up to its edges, so that the joints of a flat wall do not scatter
    // rays.
    let normal = match part.face_normal() {
        Some(face) if face.dot(direction).abs() > PARALLEL_ANGLE => {
            face * face.dot(ball - part.anchor()).signum()
        }
        _ => part.contact(&WorldBody::point(ball), direction).normal,
    };
    (normal.dot(direction) < -PARALLEL_ANGLE).then_some(normal)
}

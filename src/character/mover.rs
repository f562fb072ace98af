//! Collide and slide.
//!
//! Lengths here are in *units* of [`WorldBody::rounding`], so none depends on the game's units. An
//! obstacle stops a body that would come closer than 1 unit. The body then rests 3 units from it,
//! and is not pushed while it is from 2 to 4 units away. So rounding its position to `f32` cannot
//! make it sink or jitter, and the next piece of a wall that it slides along is never in its way.
//!
//! A hull is *inset* by nearly 3 units. It therefore rests almost flush, and fits a gap of its own size.

mod depenetration;
mod escape;
mod thin_body;

use super::clip::clip;
use crate::bvh::Aabb;
use crate::index::Candidate;
use crate::primitive::{Part, WorldBody};
use crate::search::{Best, Hit, LocalBody, Obstacle, Rank, Search};
use crate::tolerance::{LEAST_DIVISOR, MAX_COORDINATE, PARALLEL_ANGLE, SAME_NORMAL_COSINE};
use bevy::math::{DVec3, Vec3};
use smallvec::SmallVec;

/// Changes of direction in one slide. The rest of the motion is then dropped, which is always safe.
const MAX_DEFLECTIONS: usize = 256;
/// After this many deflections, the body leaves a curve along its tangent, which needs fewer.
const CAREFUL_DEFLECTIONS: usize = 128;
/// How many units past its motion a body searches, so that slow and fast bodies stop alike.
const LOOK_AHEAD: f64 = 16.0;
/// The same along a wall, as a share of its radius. In a shallow corner, it would otherwise creep into
/// each wall's skin in turn.
pub(super) const LOOK_ALONG: f64 = 1.0 / 16.0;

/// In units. The rest of the 3 keeps a hull from being rounded into what it rests on.
const INSET: f64 = 2.75;

/// A unit can grow by this factor before the body is too close to what it rests on.
const UNIT_GROWTH: f64 = 1.25;

/// What a slide does about an obstacle.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Response {
    Slide,
    /// Slide, and never climb it, however gentle its slope is.
    Wall,
    Stop,
}

/// An obstacle that the body is touching.
#[derive(Clone, Copy)]
pub(super) struct Constraint<'a> {
    part: Part<'a>,
    pub normal: DVec3,
    pub is_wall: bool,
    /// The distance for which the normal stays valid, as the body goes round a corner or a ball.
    span: f64,
}

pub(super) fn normals(constraints: &[Constraint]) -> impl Iterator<Item = DVec3> + Clone {
    constraints.iter().map(|constraint| constraint.normal)
}

/// How a slide ended.
pub(super) struct SlideEnd {
    /// The share of the move that a [`Response::Stop`] left undone.
    pub share_left: f64,
    /// The whole move, as it was last deflected.
    pub velocity: DVec3,
}

type Respond<'r, 'a> = &'r mut dyn FnMut(&Mover<'a>, &Obstacle<'a>, &[Constraint]) -> Response;

/// Another character, where it is now. It stops the body but does not push it.
#[derive(Clone, Copy)]
pub(super) struct Neighbour<'a> {
    pub candidate: Candidate<'a>,
    /// A plane that parts it from the body: at a position p, their separation is at least
    /// `normal · p − offset`.
    pub normal: DVec3,
    pub offset: f64,
}

impl Neighbour<'_> {
    #[inline]
    pub fn least_separation(&self, position: DVec3) -> f64 {
        self.normal.dot(position) - self.offset
    }
}

/// A state to go back to.
#[derive(Clone, Copy)]
pub(super) struct Checkpoint {
    position: DVec3,
    least_unit: f64,
    inset: f64,
    clearance: f64,
    travelled: f64,
    contacts: usize,
    corners: usize,
}

#[derive(Clone)]
pub(super) struct Mover<'a> {
    pub search: Search<'a>,
    pub neighbours: &'a [Neighbour<'a>],
    /// No shape but the neighbours is within reach, so there is no need to search.
    pub is_in_the_open: bool,
    shape: WorldBody<'a>,
    pub position: DVec3,
    /// Zero, until a thin body meets something.
    least_unit: f64,
    /// The separation to keep from obstacles: 1 unit, or less for a body that is already squeezed.
    clearance: f64,
    /// Set during depenetration, so that its slides do not start another depenetration.
    is_being_pushed: bool,
    travelled: f64,
    pub contacts: SmallVec<Hit, 8>,
    pub corners: SmallVec<Vec3, 16>,
}

impl<'a> Mover<'a> {
    /// `None` for bad input.
    pub fn new(search: Search<'a>, body: &'a LocalBody, at: Vec3) -> Option<Self> {
        Some(Self::at(search, body, search.point(at)?))
    }

    pub fn at(search: Search<'a>, body: &'a LocalBody, position: DVec3) -> Self {
        Self {
            search: search.without_interiors(),
            neighbours: &[],
            is_in_the_open: false,
            shape: body.at(DVec3::ZERO),
            position,
            least_unit: 0.0,
            clearance: 0.0,
            is_being_pushed: false,
            travelled: 0.0,
            contacts: SmallVec::new(),
            corners: SmallVec::new(),
        }
    }

    pub fn body(&self) -> WorldBody<'a> {
        self.shape.moved(self.position)
    }

    pub fn unit(&self) -> f64 {
        self.unit_at(self.position)
    }

    fn unit_at(&self, position: DVec3) -> f64 {
        self.shape.rounding(position).max(self.least_unit)
    }

    fn inset(&self, unit: f64) -> f64 {
        (INSET * unit).min(0.25 * self.shape.core_radius())
    }

    pub fn clearance(&self) -> f64 {
        self.clearance
    }

    pub fn travelled(&self) -> f64 {
        self.travelled
    }

    pub fn is_neighbour(&self, obstacle: &Obstacle) -> bool {
        self.neighbours.iter().any(|it| it.candidate.entity() == obstacle.candidate.entity())
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            position: self.position,
            least_unit: self.least_unit,
            inset: self.shape.inset,
            clearance: self.clearance,
            travelled: self.travelled,
            contacts: self.contacts.len(),
            corners: self.corners.len(),
        }
    }

    pub fn rewind(&mut self, checkpoint: Checkpoint) {
        (self.position, self.travelled) = (checkpoint.position, checkpoint.travelled);
        (self.least_unit, self.clearance) = (checkpoint.least_unit, checkpoint.clearance);
        self.shape.inset = checkpoint.inset;
        self.contacts.truncate(checkpoint.contacts);
        self.corners.truncate(checkpoint.corners);
    }

    /// Runs `moves`. The body is pushed free before it, and again after it if its unit has grown.
    pub fn perform<T>(&mut self, motion: DVec3, moves: impl FnOnce(&mut Self) -> T) -> T {
        let unit = self.unit();
        if self.is_in_the_open {
            (self.shape.inset, self.clearance) = (self.inset(unit), unit);
            return moves(self);
        }
        self.free(motion);
        let unit = self.unit();
        let outcome = moves(self);
        if self.unit() > UNIT_GROWTH * unit {
            self.depenetrate(DVec3::ZERO);
        }
        outcome
    }

    fn record_contact(&mut self, obstacle: &Obstacle) {
        let hit = Hit::at_contact(&obstacle.candidate, &obstacle.contact, self.travelled);
        let is_same = |old: &Hit| {
            (old.entity, old.part) == (hit.entity, hit.part)
                && old.normal.dot(*hit.normal) > SAME_NORMAL_COSINE as f32
        };
        if !self.contacts.iter().rev().take(8).any(is_same) {
            self.contacts.push(hit);
        }
    }

    pub fn record_corner(&mut self) {
        let corner = self.position.as_vec3();
        if self.corners.last() != Some(&corner) {
            self.corners.push(corner);
        }
    }

    fn advance(&mut self, direction: DVec3, distance: f64) {
        self.position += direction * distance;
        self.travelled += distance;
    }

    /// How far the body can move before its coordinates exceed the limit.
    fn space_ahead(&self, direction: DVec3) -> f64 {
        let edge = DVec3::splat(f64::from(MAX_COORDINATE)).copysign(direction);
        ((edge - self.position).abs() / direction.abs().max(DVec3::splat(LEAST_DIVISOR.into())))
            .min_element()
    }

    /// Moves by `motion`, clipped by the obstacles. Returns the motion as it was last clipped.
    pub fn slide(&mut self, motion: DVec3) -> DVec3 {
        self.slide_until(motion, &mut |_, _, _| Response::Slide).velocity
    }

    pub fn slide_until(&mut self, motion: DVec3, respond: Respond<'_, 'a>) -> SlideEnd {
        self.slide_with(&mut |constraints| clip(motion, normals(constraints)), respond)
    }

    /// `deflect` gives the whole move for a body that touches some obstacles. It must not lead into
    /// any of them.
    pub fn slide_with(
        &mut self,
        deflect: &mut dyn FnMut(&[Constraint]) -> DVec3,
        respond: Respond<'_, 'a>,
    ) -> SlideEnd {
        let mut constraints = SmallVec::<Constraint, 8>::new();
        let (mut share_left, mut velocity) = (1.0, DVec3::ZERO);
        for deflection in 0..MAX_DEFLECTIONS {
            velocity = deflect(&constraints);
            let (direction, speed) = velocity.normalize_and_length();
            let whole = (speed * share_left).min(self.space_ahead(direction));
            let spans = constraints.iter().map(|constraint| constraint.span);
            let length = spans.filter(|_| deflection < CAREFUL_DEFLECTIONS).fold(whole, f64::min);
            if length <= 0.0 {
                break;
            }

            let along = if constraints.is_empty() { 0.0 } else { LOOK_ALONG };
            let look = (LOOK_AHEAD * self.unit()).max(along * self.shape.inner_radius());
            let obstacle = self.first_obstacle(direction, length + look, |_| true);
            if obstacle.is_some_and(|obstacle| self.raise_unit(&obstacle, direction)) {
                self.depenetrate(DVec3::ZERO);
                continue;
            }
            let obstacle = obstacle.map(|obstacle| self.face_beside(obstacle, direction));
            let free = obstacle.map_or(length, |obstacle| self.free_travel(&obstacle, direction));
            let (obstacle, free) = (obstacle.filter(|_| free < length), free.min(length));
            self.advance(direction, free);
            if free == whole {
                break;
            }

            share_left -= free / speed;
            if free > 0.0 {
                self.record_corner();
                let (body, unit) = (self.body(), self.unit());
                constraints.retain(|old| {
                    old.part.separation(&body, old.part.distance(&body)) <= 5.0 * unit + body.inset
                });
            }
            let Some(obstacle) = obstacle else {
                // If a part still touches the body after `span`, it is straight in this direction.
                constraints.iter_mut().for_each(|constraint| constraint.span = f64::INFINITY);
                continue;
            };
            if self.restore_skin(&obstacle, direction) {
                continue;
            }
            self.record_contact(&obstacle);
            let (part, normal) = (obstacle.candidate.part, obstacle.contact.normal);
            // Rounding can leave a deflected move leading into a constraint.
            if free == 0.0 && constraints.iter().any(|old| old.normal == normal) {
                break;
            }
            let response = respond(self, &obstacle, &constraints);
            if response == Response::Stop {
                return SlideEnd { share_left, velocity };
            }
            let span = Some(self.shape.radius + part.radius())
                .filter(|&radius| radius > 0.0 && !obstacle.is_on_face())
                .unwrap_or(f64::INFINITY);
            constraints.push(Constraint {
                part,
                normal,
                is_wall: response == Response::Wall,
                span,
            });
        }
        SlideEnd { share_left: 0.0, velocity }
    }

    /// What the body is touching in a direction, among the parts whose contact normal is `wanted`.
    pub fn touching(
        &self,
        direction: DVec3,
        wanted: impl Fn(DVec3) -> bool,
    ) -> Option<Obstacle<'a>> {
        let body = self.body();
        let is_wanted = |part: &Part| wanted(part.contact(&body, -direction).normal);
        self.first_obstacle(direction, 8.0 * self.unit(), is_wanted)
    }

    fn first_obstacle(
        &self,
        direction: DVec3,
        length: f64,
        is_wanted: impl Fn(&Part) -> bool,
    ) -> Option<Obstacle<'a>> {
        let (body, clearance) = (self.body(), self.clearance);
        let travel = |part: &Part, limit| {
            part.obstructs(&body, direction, clearance, limit).filter(|_| is_wanted(part))
        };
        let mut shape = None;
        if !self.is_in_the_open {
            shape = self.search.first_obstacle(&body, (direction, length), clearance, travel);
        }
        if self.neighbours.is_empty() || self.is_being_pushed {
            return shape;
        }
        let (length, mut first) = (shape.map_or(length, |shape| shape.travel), Best::NONE);
        let (end, least) =
            (self.position + direction * length, clearance + 0.125 * clearance.abs());
        for neighbour @ Neighbour { candidate, .. } in self.neighbours {
            if neighbour.least_separation(self.position).min(neighbour.least_separation(end))
                <= least
                && let Some(travel) = travel(&candidate.part, length)
                && shape.is_none_or(|shape| travel < shape.travel)
                && self.search.stops_body(candidate, &body, Some(direction), travel)
            {
                first.offer(Rank::of(candidate, travel), || (candidate, travel));
            }
        }
        let reached =
            |(&candidate, travel)| self.search.obstacle(candidate, &body, direction, travel);
        first.item.map(reached).or(shape)
    }

    /// How far the body moves to rest in front of an obstacle.
    fn free_travel(&self, obstacle: &Obstacle, direction: DVec3) -> f64 {
        let there = self.position + direction * obstacle.travel;
        let unit = self.unit_at(there);
        let closing = -obstacle.contact.normal.dot(direction);
        let separation =
            obstacle.candidate.part.separation(&self.shape.moved(there), obstacle.contact.distance)
                + obstacle.travel * closing;
        let rest = (3.0 * unit).max(self.shape.inset + (3.0 - INSET) * unit);
        if is_grazed(obstacle, direction) {
            obstacle.travel
        } else if separation <= rest + unit {
            0.0
        } else {
            ((separation - rest) / closing).min(obstacle.travel)
        }
    }
}

/// The box around a body.
pub(super) fn bounds(body: &WorldBody) -> Aabb {
    let (centre, extent) = (body.centre(), body.extent() + body.radius);
    Aabb { min: (centre - extent).as_vec3a(), max: (centre + extent).as_vec3a() }
}

/// Whether the body approaches an obstacle at too small an angle for [`clip`] to deflect it.
fn is_grazed(obstacle: &Obstacle, direction: DVec3) -> bool {
    obstacle.contact.normal.dot(direction) > -PARALLEL_ANGLE
}

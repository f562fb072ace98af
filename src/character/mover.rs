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
use crate::primitive::{Part, WorldBody};
use crate::search::{Hit, LocalBody, Obstacle, Search};
use crate::tolerance::{LEAST_DIVISOR, MAX_COORDINATE, PARALLEL_ANGLE, SAME_NORMAL_COSINE};
use bevy::math::{DVec3, Vec3};
use smallvec::SmallVec;

/// Changes of direction in one slide. The rest of the motion is then dropped, which is always safe.
const MAX_DEFLECTIONS: usize = 256;
/// After this many deflections, the body leaves a curve along its tangent, which needs fewer.
const CAREFUL_DEFLECTIONS: usize = 128;
/// How many units past its motion a body searches, so that slow and fast bodies stop alike.
const LOOK_AHEAD: f64 = 16.0;

/// In units. The rest of the 3 keeps a hull from being rounded into what it rests on.
const INSET: f64 = 2.75;

/// A unit can grow by this factor before the body is too close to what it rests on.
const UNIT_GROWTH: f64 = 1.25;

/// What a slide does about an obstacle.
pub(super) enum Response {
    Slide,
    Stop,
    /// Slide, and also keep out of a virtual wall with this normal.
    Wall(DVec3),
    /// Climb it by rising along this direction, and keep the heading.
    Ramp(DVec3),
}

#[derive(Clone, Copy)]
struct Constraint<'a> {
    part: Part<'a>,
    normal: DVec3,
    ramp: Option<DVec3>,
    /// The distance for which the normal stays valid, as the body goes round a corner or a ball.
    span: f64,
}

impl Constraint<'_> {
    /// A ramp adds to `motion` just enough rise to clear it.
    fn climb(&self, motion: DVec3) -> DVec3 {
        let rise = |up: DVec3| up * (motion.dot(self.normal) / up.dot(self.normal)).min(0.0);
        self.ramp.map_or(motion, |up| motion - rise(up))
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
    shape: WorldBody<'a>,
    pub position: DVec3,
    /// Zero, until a thin body meets something.
    least_unit: f64,
    /// The separation to keep from obstacles: 1 unit, or less for a body that is already squeezed.
    clearance: f64,
    /// Set during depenetration, so that its slides do not start another depenetration.
    is_being_pushed: bool,
    travelled: f64,
    pub contacts: Vec<Hit>,
    pub corners: Vec<Vec3>,
}

impl<'a> Mover<'a> {
    /// `None` for bad input.
    pub fn new(search: Search<'a>, body: &'a LocalBody, at: Vec3) -> Option<Self> {
        Some(Self {
            search: search.without_interiors(),
            shape: body.at(DVec3::ZERO),
            position: search.point(at)?,
            least_unit: 0.0,
            clearance: 0.0,
            is_being_pushed: false,
            travelled: 0.0,
            contacts: Vec::new(),
            corners: Vec::new(),
        })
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

    /// Moves by `motion`, clipped by the obstacles.
    pub fn slide(&mut self, motion: DVec3, mut respond: impl FnMut(&Self, &Obstacle) -> Response) {
        let mut constraints = SmallVec::<[Constraint; 4]>::new();
        let mut share_left = 1.0;
        for deflection in 0..MAX_DEFLECTIONS {
            let climbing = constraints.iter().fold(motion, |desired, it| it.climb(desired));
            let velocity = clip(climbing, constraints.iter().map(|constraint| constraint.normal));
            let (direction, speed) = velocity.normalize_and_length();
            let whole = (speed * share_left).min(self.space_ahead(direction));
            let spans = constraints.iter().map(|constraint| constraint.span);
            let length = spans.filter(|_| deflection < CAREFUL_DEFLECTIONS).fold(whole, f64::min);
            if length <= 0.0 {
                break;
            }

            let (body, clearance) = (self.body(), self.clearance);
            let heading = (direction, length + LOOK_AHEAD * self.unit());
            let obstacle = self.search.first_obstacle(&body, heading, clearance, |part, limit| {
                part.obstructs(&body, direction, clearance, limit)
            });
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
            let curve = Some(self.shape.radius + part.radius())
                .filter(|&radius| radius > 0.0 && !obstacle.is_on_face());
            let constraint =
                Constraint { part, normal, ramp: None, span: curve.unwrap_or(f64::INFINITY) };
            match respond(self, &obstacle) {
                Response::Stop => break,
                Response::Slide => constraints.push(constraint),
                Response::Wall(normal) => {
                    constraints.extend([Constraint { normal, ..constraint }, constraint])
                }
                Response::Ramp(up) => constraints.push(Constraint { ramp: Some(up), ..constraint }),
            }
        }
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

/// Whether the body approaches an obstacle at too small an angle for [`clip`] to deflect it.
fn is_grazed(obstacle: &Obstacle, direction: DVec3) -> bool {
    obstacle.contact.normal.dot(direction) > -PARALLEL_ANGLE
}

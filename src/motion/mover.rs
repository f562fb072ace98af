//! A body in the middle of a move.
//!
//! Lengths here are in *units* of [`Body::rounding`], so nothing depends on the game's own. A body
//! is stopped by what would leave it less than 1 unit of room, is set down 3 from it, and is left
//! alone with between 2 and 4. Rounding its position to `f32` can therefore neither sink it nor
//! make it jitter, and the next piece of the wall that it slides along is never in its way.
//!
//! A point is kept further off each part by that part's margin, so to a point a flat floor has
//! steps. Its unit is raised until they are small in comparison.

use super::clip::clip;
use crate::{
    part::{Body, EPSILON, PARALLEL, Part},
    query::{Crowding, Hit, Obstacle, Search},
    shapes::Segment,
    tree::MAX_COORDINATE,
};
use bevy::math::{DVec3, Vec3};
use smallvec::SmallVec;

/// Turns in one slide. What is left of the motion after them is dropped, which is always safe.
const MOST_TURNS: usize = 256;
/// After this many, the body leaves curves along their tangents, which takes fewer.
const CAREFUL_TURNS: usize = 128;
const MOST_PUSHES: usize = 16;
/// How many units past the end of its motion a body looks, so that a slow one stops as a fast one does.
const LOOK_AHEAD: f64 = 16.0;

/// A push that frees the body by less than this share of its length is not made. Between surfaces
/// that face each other, going sideways gains next to nothing.
const LEAST_GAIN: f64 = 1e-3;
/// Normals within this cosine differ only by `f32` rounding, so they are one contact.
const SAME_NORMAL: f32 = 0.999_999;
/// The share of a part's margin by which rounding makes real steps between it and its neighbours.
const STEP_PER_MARGIN: f64 = 1.0 / 8.0;
/// A thin body is over a face if its way to it is within this cosine of the face's normal. Over a
/// crack between two faces, it is not exactly along either.
const OVER_FACE: f64 = 0.95;
/// A unit that has grown by less than this factor still leaves the body enough room.
const UNIT_GROWTH: f64 = 1.25;

/// What a slide does about an obstacle.
pub(super) enum Response {
    Slide,
    Stop,
    /// Slide, and keep out of an imagined wall with this normal too.
    Wall(DVec3),
    /// Climb it by rising along this direction, without turning.
    Ramp(DVec3),
}

#[derive(Clone, Copy)]
struct Constraint {
    part: Part,
    normal: DVec3,
    ramp: Option<DVec3>,
    /// How far the normal holds. That of a corner or a ball turns as the body goes round it.
    span: f64,
}

/// A moment of a move, to go back to.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    position: DVec3,
    least_unit: f64,
    clearance: f64,
    travelled: f64,
    contacts: usize,
    corners: usize,
}

#[derive(Clone)]
pub(super) struct Mover<'a> {
    pub search: Search<'a>,
    shape: Body,
    pub position: DVec3,
    /// Zero, until a thin body meets something.
    least_unit: f64,
    /// The room that obstacles must leave: 1 unit, or less for a body that is already squeezed.
    clearance: f64,
    /// The slides that push it out do not start pushes of their own.
    is_being_pushed: bool,
    travelled: f64,
    pub contacts: Vec<Hit>,
    pub corners: Vec<Vec3>,
}

impl<'a> Mover<'a> {
    /// `None` for bad input.
    pub fn new(search: Search<'a>, body: Segment, at: Vec3) -> Option<Self> {
        Some(Self {
            search,
            shape: search.body(body, Vec3::ZERO)?,
            position: search.point(at)?,
            least_unit: 0.0,
            clearance: 0.0,
            is_being_pushed: false,
            travelled: 0.0,
            contacts: Vec::new(),
            corners: Vec::new(),
        })
    }

    pub fn body(&self) -> Body {
        self.shape.moved(self.position)
    }

    pub fn unit(&self) -> f64 {
        self.unit_at(self.position)
    }

    fn unit_at(&self, position: DVec3) -> f64 {
        self.shape.rounding(position).max(self.least_unit)
    }

    pub fn mark(&self) -> Mark {
        Mark {
            position: self.position,
            least_unit: self.least_unit,
            clearance: self.clearance,
            travelled: self.travelled,
            contacts: self.contacts.len(),
            corners: self.corners.len(),
        }
    }

    pub fn rewind(&mut self, mark: Mark) {
        (self.position, self.travelled) = (mark.position, mark.travelled);
        (self.least_unit, self.clearance) = (mark.least_unit, mark.clearance);
        self.contacts.truncate(mark.contacts);
        self.corners.truncate(mark.corners);
    }

    /// Runs `moves` between freeing the body and making sure that its last position can be rounded.
    pub fn perform<T>(&mut self, motion: DVec3, moves: impl FnOnce(&mut Self) -> T) -> T {
        self.push_out(motion);
        let unit = self.unit();
        let outcome = moves(self);
        if self.unit() > UNIT_GROWTH * unit {
            self.push_out(DVec3::ZERO);
        }
        outcome
    }

    /// Frees the body from what it overlaps, as far as it can without entering anything else.
    fn push_out(&mut self, hint: DVec3) {
        for pushes_left in (0..=MOST_PUSHES).rev() {
            let unit = self.unit();
            let mut near = SmallVec::<[Crowding; 4]>::new();
            self.search.visit_crowding(&self.body(), 4.0 * unit, hint, |found| near.push(found));
            near.sort_unstable_by(Crowding::tightest_first);
            self.clearance = near
                .first()
                .map_or(unit, |tightest| (tightest.room - 0.25 * unit).clamp(-unit, unit));
            let normals = near.iter().map(|near| near.obstacle.gap.normal);
            let mut too_near =
                near.iter().take(MOST_PUSHES).take_while(|near| near.room < 2.0 * unit);
            let push = too_near.find_map(|Crowding { room, obstacle }| {
                let way = clip(obstacle.gap.normal, normals.clone());
                let (gain, need) = (way.dot(obstacle.gap.normal), 3.0 * unit - room);
                (gain > LEAST_GAIN).then(|| {
                    (way * need / gain).clamp_length_max(self.shape.radius.max(2.0 * need))
                })
            });
            let deep = near.iter().take_while(|near| near.room < -unit);
            if let Some(push) = push.filter(|_| pushes_left > 0) {
                deep.clone().take(1).for_each(|deepest| self.note(&deepest.obstacle));
                let before = self.position;
                self.is_being_pushed = true;
                self.slide(push, |_, _| Response::Slide);
                self.is_being_pushed = false;
                if self.position.distance(before) > 0.25 * unit {
                    self.note_corner();
                    continue;
                }
            }
            // Whatever it still overlaps is squeezing it.
            deep.for_each(|near| self.note(&near.obstacle));
            return;
        }
    }

    /// Raises a thin body's unit above the steps between the parts around an obstacle. Returns
    /// whether it had to.
    fn raise_unit(&mut self, obstacle: &Obstacle, direction: DVec3) -> bool {
        let there = self.position + direction * obstacle.travel;
        let body = self.shape.moved(there);
        let widening = obstacle.found.part.widening(&body);
        if widening <= 0.0 || self.is_being_pushed {
            return false;
        }
        let mut needed = self.shape.rounding(self.position).max(self.shape.rounding(there));
        // A step is its height over a neighbour by rounding, plus its widening, less the neighbour's.
        let top = widening * (1.0 + STEP_PER_MARGIN);
        if top > needed.max(self.least_unit) {
            let room = top + 4.0 * self.unit_at(there);
            self.search.visit_crowding(&body, room, direction, |near| {
                needed = needed.max(top - near.obstacle.found.part.widening(&body));
            });
        }
        let is_raised = needed > self.least_unit;
        if is_raised {
            self.least_unit = UNIT_GROWTH * needed;
        }
        is_raised
    }

    /// Whether the body is thin and meets anything but a face. This is stricter than
    /// [`Obstacle::is_on_face`], as a thin body keeps any turn for the rest of its slide.
    fn is_thin_at_edge(&self, Obstacle { found, gap, .. }: &Obstacle) -> bool {
        let is_turned = |face: DVec3| face.cross(gap.normal).length() > EPSILON;
        self.least_unit > 0.0 && found.part.face_normal().is_none_or(is_turned)
    }

    /// A thin body that comes down on a step of less than a unit meets its edge at any angle. This
    /// gives the face beside that edge in its place, so that the body is not turned aside.
    fn face_beside(&self, obstacle: Obstacle, direction: DVec3) -> Obstacle {
        if !self.is_thin_at_edge(&obstacle) {
            return obstacle;
        }
        let there = self.position + direction * obstacle.travel;
        let (body, room) = (self.shape.moved(there), self.clearance + self.unit_at(there));
        let mut tightest = None;
        self.search.visit_crowding(&body, room, -direction, |mut near| {
            let Obstacle { found, gap, .. } = &mut near.obstacle;
            let Some(face) = found.part.face_normal() else { return };
            let alignment = face.dot(gap.normal);
            gap.normal = face * alignment.signum();
            if alignment.abs() >= OVER_FACE && gap.normal.dot(direction) < -PARALLEL {
                tightest = tightest.into_iter().chain([near]).min_by(Crowding::tightest_first);
            }
        });
        tightest.map_or(obstacle, |face| Obstacle { travel: obstacle.travel, ..face.obstacle })
    }

    /// Gives the body its skin back where turning would not clear the obstacle, and returns whether
    /// that moved it. Margins grow away from the origin, so a level floor rises to meet a thin body.
    fn restore_skin(&mut self, obstacle: &Obstacle, direction: DVec3) -> bool {
        let before = self.position;
        if (self.is_thin_at_edge(obstacle) || is_grazed(obstacle, direction))
            && !self.is_being_pushed
        {
            self.push_out(DVec3::ZERO);
        }
        self.position != before
    }

    fn note(&mut self, obstacle: &Obstacle) {
        let hit = Hit::across(&obstacle.found, &obstacle.gap, self.travelled);
        let is_same = |old: &Hit| {
            (old.entity, old.part) == (hit.entity, hit.part)
                && old.normal.dot(*hit.normal) > SAME_NORMAL
        };
        if !self.contacts.iter().rev().take(8).any(is_same) {
            self.contacts.push(hit);
        }
    }

    pub fn note_corner(&mut self) {
        let corner = self.position.as_vec3();
        if self.corners.last() != Some(&corner) {
            self.corners.push(corner);
        }
    }

    fn advance(&mut self, direction: DVec3, distance: f64) {
        self.position += direction * distance;
        self.travelled += distance;
    }

    /// How far the body can go before its coordinates pass the limit.
    fn space_ahead(&self, direction: DVec3) -> f64 {
        let edge = DVec3::splat(f64::from(MAX_COORDINATE)).copysign(direction);
        ((edge - self.position).abs() / direction.abs().max(DVec3::splat(1e-30))).min_element()
    }

    /// Moves by `motion`, less what obstacles take away.
    pub fn slide(&mut self, motion: DVec3, mut respond: impl FnMut(&Self, &Obstacle) -> Response) {
        let mut constraints = SmallVec::<[Constraint; 4]>::new();
        let mut share_left = 1.0;
        for turn in 0..MOST_TURNS {
            let climbing =
                constraints.iter().fold(motion, |wish, constraint| match constraint.ramp {
                    Some(up) => {
                        wish - up
                            * (wish.dot(constraint.normal) / up.dot(constraint.normal)).min(0.0)
                    }
                    None => wish,
                });
            let velocity = clip(climbing, constraints.iter().map(|constraint| constraint.normal));
            let (direction, speed) = velocity.normalize_and_length();
            let whole = (speed * share_left).min(self.space_ahead(direction));
            let spans = constraints
                .iter()
                .map(|constraint| constraint.span)
                .filter(|_| turn < CAREFUL_TURNS);
            let length = spans.fold(whole, f64::min);
            if length <= 0.0 {
                break;
            }

            let (body, clearance) = (self.body(), self.clearance);
            let heading = (direction, length + LOOK_AHEAD * self.unit());
            let obstacle = self.search.first_obstacle(&body, heading, clearance, |part, limit| {
                part.obstructs(&body, direction, clearance, limit)
            });
            if obstacle.is_some_and(|obstacle| self.raise_unit(&obstacle, direction)) {
                self.push_out(DVec3::ZERO);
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
                self.note_corner();
                let (body, unit) = (self.body(), self.unit());
                constraints
                    .retain(|old| old.part.room(&body, old.part.distance(&body)) <= 5.0 * unit);
            }
            let Some(obstacle) = obstacle else {
                // What is still touching after its span is straight in this direction.
                constraints.iter_mut().for_each(|constraint| constraint.span = f64::INFINITY);
                continue;
            };
            if self.restore_skin(&obstacle, direction) {
                continue;
            }
            self.note(&obstacle);
            let (part, normal) = (obstacle.found.part, obstacle.gap.normal);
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

    /// How far to go to be set down before an obstacle.
    fn free_travel(&self, obstacle: &Obstacle, direction: DVec3) -> f64 {
        let there = self.position + direction * obstacle.travel;
        let unit = self.unit_at(there);
        let closing = -obstacle.gap.normal.dot(direction);
        let room = obstacle.found.part.room(&self.shape.moved(there), obstacle.gap.distance)
            + obstacle.travel * closing;
        if is_grazed(obstacle, direction) {
            obstacle.travel
        } else if room <= 4.0 * unit {
            0.0
        } else {
            ((room - 3.0 * unit) / closing).min(obstacle.travel)
        }
    }
}

/// Whether the body closes in on an obstacle at too small an angle for [`clip`] to turn it away.
fn is_grazed(obstacle: &Obstacle, direction: DVec3) -> bool {
    obstacle.gap.normal.dot(direction) > -PARALLEL
}

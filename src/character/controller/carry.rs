//! The second stage of a move: characters ride their ground, and are pushed by the shapes that moved.
//!
//! A push is a slide in the shape's own frame, where the shape stands still and the character moves.
//! So a shape cannot pass through a character at any speed.

use super::actor::{Actor, ActorData, reuse};
use super::crowd::Crowd;
use super::motions::{Motion, Motions, twist};
use super::observe::seconds;
use crate::bvh::Proxy;
use crate::character::clip::clip;
use crate::character::mover::Mover;
use crate::character::walker::Walker;
use crate::index::{GeometryIndex, key};
use crate::math::closest::on_segment;
use crate::parallel;
use crate::primitive::{Contact, WorldBody};
use crate::search::{
    Filter, HalfSpaceVolume, Hit, Kinds, LocalBody, NearContact, Obstacle, Search,
};
use crate::stopwatch::{self, Stopwatch};
use bevy::math::{DAffine3, DVec3};
use bevy::prelude::*;
use smallvec::SmallVec;

/// How many times a push may be turned by what is behind the character.
const MAX_ROUNDS: usize = 6;
/// Between faces that are closer to parallel than this squared sine, about 8°, a character is
/// crushed and does not slip out.
const LEAST_GAIN: f64 = 0.02;
const CHARACTERS_PER_TASK: usize = 64;

/// A character that the shapes may move.
pub(super) struct Passenger<'w, 's> {
    actor: Actor<'w, 's>,
    /// How far it is to be moved, besides by its ground. Afterwards, how far it was moved in all.
    shift: DVec3,
    was_pushed: bool,
}

/// A character's key, and a shape that may have met it.
type Meeting = (usize, Entity);

struct Stage<'a> {
    index: &'a GeometryIndex,
    motions: &'a Motions,
    meetings: &'a [Meeting],
    seconds: f64,
}

/// Returns whether any character was moved, here or before.
pub(super) fn carry(
    In(has_moved): In<bool>,
    mut actors: Query<ActorData>,
    (index, motions, mut crowd): (Res<GeometryIndex>, Res<Motions>, ResMut<Crowd>),
    (time, stopwatch): (Option<Res<Time>>, Stopwatch),
    (mut meetings, mut spare): (Local<Vec<Meeting>>, Local<Vec<Passenger<'static, 'static>>>),
) -> bool {
    let _timing = stopwatch.start(stopwatch::Stage::Move);
    find_meetings(&index, &motions, &crowd, &mut meetings);
    let stage =
        Stage { index: &index, motions: &motions, meetings: &meetings, seconds: seconds(time) };
    let mut passengers: Vec<Passenger> = reuse(core::mem::take(&mut *spare));
    for actor in &mut actors {
        let (state, ground) = (&actor.state, actor.state.ground.map(|ground| ground.entity));
        let carrier = ground.filter(|&ground| crowd.get(ground).is_some());
        let Some(member) = crowd.get_mut(actor.entity) else { continue };
        member.carrier = carrier;
        if state.memory.parent_shift != DVec3::ZERO
            || state.ground_velocity != Vec3::ZERO
            || state.crushed_by.or(carrier).is_some()
            || ground.is_some_and(|ground| motions.of(ground).is_some())
            || stage.met_by(actor.entity).next().is_some()
        {
            passengers.push(Passenger { actor, shift: DVec3::ZERO, was_pushed: false });
        }
    }

    // Those that stand on other characters go last, from the bottom up.
    let carrier = |crowd: &Crowd, it: &Passenger| crowd.get(it.actor.entity)?.carrier;
    let height = |it: &Passenger| carrier(&crowd, it).map_or(f64::MIN, |_| it.actor.height());
    passengers.sort_unstable_by(|a, b| height(a).total_cmp(&height(b)));
    let first_rider = passengers.partition_point(|it| carrier(&crowd, it).is_none());
    parallel::map_chunks(&mut passengers[..first_rider], CHARACTERS_PER_TASK, |_, passengers| {
        passengers.iter_mut().for_each(|passenger| _ = stage.carry(passenger, &crowd));
    });
    for passenger in &mut passengers {
        if let Some(carrier) = carrier(&crowd, passenger).and_then(|carrier| crowd.get(carrier)) {
            passenger.shift = carrier.carried;
            stage.carry(passenger, &crowd);
        }
        if let Some(member) = crowd.get_mut(passenger.actor.entity) {
            (member.carried, member.was_pushed) = (passenger.shift, passenger.was_pushed);
        }
    }
    let has_moved = has_moved || passengers.iter().any(|passenger| passenger.shift != DVec3::ZERO);
    *spare = reuse(passengers);
    has_moved
}

fn find_meetings(
    index: &GeometryIndex,
    motions: &Motions,
    crowd: &Crowd,
    found: &mut Vec<Meeting>,
) {
    let filter = Filter::default();
    let (search, scene) = (Search::new(index, &filter).with_zones(), &index.scene);
    found.clear();
    for motion in motions.new_ones() {
        let (entity, segment) = (motion.entity, scene.segments.get(key(motion.entity)));
        let bounds =
            segment.map(|it| it.bounds()).or(scene.instance(key(entity)).map(Proxy::bounds));
        let Some(bounds) = bounds else {
            found.extend(crowd.keys.iter().map(|character| (character, entity)));
            continue;
        };
        let volume = HalfSpaceVolume::bounds(motion.swept(bounds));
        search.visit_shapes(Kinds::All, &volume, 0.0, &mut |shape, limit| {
            found.extend(crowd.get(shape.entity()).map(|_| (key(shape.entity()), entity)));
            limit
        });
    }
    found.sort_unstable_by_key(|&(character, shape)| (character, key(shape)));
}

impl Stage<'_> {
    fn met_by(&self, character: Entity) -> impl Iterator<Item = Entity> {
        let first = self.meetings.partition_point(|meeting| meeting.0 < key(character));
        let own =
            self.meetings[first..].iter().take_while(move |meeting| meeting.0 == key(character));
        own.map(|meeting| meeting.1)
    }

    /// The shapes that may push a character. Its ground is last, so that no other pushes it through.
    fn pushers(&self, actor: &Actor) -> SmallVec<Motion, 4> {
        let (state, ground) = (&actor.state, actor.state.ground.map(|ground| ground.entity));
        let new_motion = |entity| self.motions.of(entity).filter(|motion| motion.is_new).copied();
        let crusher = state.crushed_by.map(|it| new_motion(it).unwrap_or(Motion::still(it)));
        let met = self.met_by(actor.entity).filter(|_| !state.memory.is_new);
        let others = met.filter(|&it| Some(it) != ground && Some(it) != state.crushed_by);
        let ground = ground.filter(|&it| Some(it) != state.crushed_by);
        crusher.into_iter().chain(others.chain(ground).filter_map(new_motion)).collect()
    }

    fn carry(&self, passenger: &mut Passenger, crowd: &Crowd) -> Option<()> {
        let Passenger { actor, shift, was_pushed } = passenger;
        let (pushers, filter, space) =
            (self.pushers(actor), actor.filter(), self.index.scene.space());
        let is_still =
            |it| crowd.get(it).is_none() && pushers.iter().all(|motion| motion.entity != it);
        let still_shapes = filter.clone().matching(&is_still);
        let search = Search::new(self.index, &still_shapes);
        let shape = actor.body(space)?;
        let (body, start) = (search.body(&shape)?, actor.state.memory.position);
        let mut walker = actor.walker(search);
        let mut mover = Mover::at(search, &body, start + actor.state.memory.parent_shift);

        let anchor = actor.state.ground.map_or(start, |ground| foot(&body.at(start), &ground));
        let ride = actor.state.ground.and_then(|ground| self.motions.of(ground.entity));
        let ride = ride.filter(|motion| motion.is_new);
        let mut goal = mover.position + *shift + drift(actor) * self.seconds;
        if let Some(ride) = ride {
            let turn = twist(ride.whole.matrix3, actor.character.gait.up);
            goal = anchor + ride.shift_at(anchor) + turn.as_dquat().normalize() * (start - anchor);
            let undo_parent = actor.state.memory.parent_turn.inverse().as_dquat();
            actor.turn((turn.as_dquat() * undo_parent).as_quat());
        }

        // A shape that moves with the ground cannot meet a character who does too.
        let (ridden, unit) = (goal, mover.unit());
        let keeps_pace = |it: &Motion| {
            ride.is_some_and(|ride| ride.shift_at(anchor).distance(it.shift_at(anchor)) <= unit)
        };
        let (mut walls, mut crushed_by) = (SmallVec::<DVec3, 8>::new(), None);
        for round in 0..MAX_ROUNDS {
            let mut last_pusher = None;
            for motion in &pushers {
                let push = if actor.state.crushed_by == Some(motion.entity) {
                    self.press(motion, &filter, &body.at(goal), actor.state.memory.crush_direction)
                } else if goal == ridden && keeps_pace(motion) {
                    None
                } else {
                    self.push(motion, &filter, &body, [start, goal])
                };
                let Some((push, hit)) = push else { continue };
                actor.state.contacts.extend(hit);
                let (direction, need) = push.normalize_and_length();
                let way = clip(direction, walls.iter().copied());
                if way.dot(direction) < LEAST_GAIN || round + 1 == MAX_ROUNDS {
                    crushed_by = last_pusher.or(Some((motion.entity, direction)));
                    goal += if last_pusher.is_some() { push } else { DVec3::ZERO };
                    break;
                }
                goal += way * need / way.dot(direction);
                walls.push(direction);
                (last_pusher, *was_pushed) = (Some((motion.entity, direction)), true);
            }
            if round > 0 && last_pusher.is_none() {
                break;
            }
            let (known, motion) = (mover.contacts.len(), goal - mover.position);
            if motion != DVec3::ZERO {
                mover.perform(motion, |mover| displace(mover, walker.as_mut(), motion));
            }
            let is_settled = mover.position.distance(goal) <= 4.0 * unit
                && (last_pusher.is_none()
                    || pushers.len() == 1 && actor.state.crushed_by.is_none());
            if is_settled || crushed_by.is_some() {
                break;
            }
            walls.extend(
                mover.contacts[known..].iter().map(|hit| hit.normal.as_dvec3().normalize()),
            );
            goal = mover.position;
        }

        // A one-way lift goes on through the character instead.
        let crushed_by = crushed_by.filter(|&(crusher, _)| !search.is_one_way(crusher));
        actor.state.crushed_by = crushed_by.map(|(crusher, _)| crusher);
        actor.state.memory.crush_direction =
            crushed_by.map_or(DVec3::ZERO, |(_, direction)| direction);
        actor.state.contacts.extend_from_slice(&mover.contacts);
        self.take_in_contacts(actor, walker.as_ref());
        actor.place(mover.position, space);
        *shift = mover.position - start;
        Some(())
    }

    /// How far from `goal` a shape leaves a body that goes there from `start`, if it is in the way.
    fn push(
        &self,
        motion: &Motion,
        filter: &Filter,
        body: &LocalBody,
        [start, goal]: [DVec3; 2],
    ) -> Option<(DVec3, Option<Hit>)> {
        let is_pusher = |entity| entity == motion.entity;
        let filter = filter.clone().matching(&is_pusher);
        // It takes a point from the time of each step to where that part of the shape is now.
        let mut to_now = motion.whole;
        let mut mover =
            Mover::at(Search::new(self.index, &filter), body, to_now.transform_point3(start));
        let (part, count) = motion.steps();
        mover.perform(goal - mover.position, |mover| {
            for step in 1..=count {
                let next = to_now.inverse().transform_point3(mover.position)
                    + (goal - start) / count as f64;
                to_now = if step == count { DAffine3::IDENTITY } else { to_now * part.inverse() };
                mover.slide(to_now.transform_point3(next) - mover.position);
            }
        });
        let is_pushed = mover.position.distance(goal) > 4.0 * mover.unit();
        is_pushed.then(|| (mover.position - goal, mover.contacts.last().copied()))
    }

    /// A crusher keeps its direction for as long as it overlaps the body. The shortest way out could
    /// be through it.
    fn press(
        &self,
        crusher: &Motion,
        filter: &Filter,
        body: &WorldBody,
        direction: DVec3,
    ) -> Option<(DVec3, Option<Hit>)> {
        let is_crusher = |entity| entity == crusher.entity;
        let (filter, mut deepest) = (filter.clone().matching(&is_crusher), None);
        let least = -4.0 * body.rounding(body.centre());
        Search::new(self.index, &filter).visit_near_contacts(body, 0.0, direction, |near| {
            deepest = deepest.into_iter().chain([near]).min_by(NearContact::tightest_first);
        });
        let Obstacle { candidate, contact, .. } =
            deepest.filter(|it| it.separation < least)?.obstacle;
        let hit = Hit::at_contact(&candidate, &Contact { normal: direction, ..contact }, 0.0);
        Some((direction * -contact.distance, Some(hit)))
    }

    /// Notes the walls and ceilings that it met, and what they do to a character in the air.
    fn take_in_contacts(&self, actor: &mut Actor, walker: Option<&Walker>) {
        let Some(slopes) = walker.map(|walker| walker.slopes) else {
            actor.state.wall = actor.state.contacts.last().copied();
            return;
        };
        for index in 0..actor.state.contacts.len() {
            let hit = actor.state.contacts[index];
            let normal = hit.normal.as_dvec3().normalize();
            let surface = self.motions.velocity_at(hit.entity, hit.point.as_dvec3());
            let (own, drift) = (actor.character.velocity.as_dvec3(), drift(actor));
            let state = &mut *actor.state;
            state.wall = slopes.is_steep(normal).then_some(hit).or(state.wall);
            state.ceiling = slopes.is_ceiling(normal).then_some(hit).or(state.ceiling);
            if state.ground.is_some() {
                continue;
            }
            if slopes.is_ground(normal) && slopes.rise(own + drift - surface) <= 0.0 {
                (state.ground, state.memory.slope) = (Some(hit), None);
                actor.character.velocity = slopes.level(own).as_vec3();
            } else {
                // A wall takes away the drift that goes into it, and gives none of its own.
                let kept = slopes.clip(drift - surface, [normal].into_iter()) + surface;
                let kept = kept.clamp_length_max(drift.length());
                state.ground_velocity = kept.as_vec3() + state.memory.parent_velocity;
                if slopes.is_ceiling(normal) && slopes.rise(own) > 0.0 {
                    actor.character.velocity = slopes.level(own).as_vec3();
                }
            }
        }
    }
}

/// The velocity that a character in the air has kept from its ground.
fn drift(actor: &Actor) -> DVec3 {
    let kept = actor.state.ground_velocity - actor.state.memory.parent_velocity;
    if actor.state.ground.is_some() { DVec3::ZERO } else { kept.as_dvec3() }
}

/// The point of a body's core that is nearest to its ground. If that point moves with the ground, the
/// body stays in touch however the ground tilts.
fn foot(body: &WorldBody, ground: &Hit) -> DVec3 {
    match body.hull {
        Some(_) => ground.point.as_dvec3() + ground.normal.as_dvec3() * body.radius,
        None => on_segment(body.axis, ground.point.as_dvec3()),
    }
}

/// Moves a character that does not walk there by itself.
pub(super) fn displace(mover: &mut Mover, walker: Option<&mut Walker>, motion: DVec3) {
    match walker {
        Some(walker) => walker.displace(mover, motion),
        None => _ = mover.slide(motion),
    }
}

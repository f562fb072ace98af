//! The last stage of a move: each character moves by its own velocity.

use super::actor::{Actor, ActorData};
use super::carry::displace;
use super::crossings::Route;
use super::crowd::{Crowd, Neighbours, Strips, Turn, body_bounds};
use super::separation::separate;
use super::{loading::Loading, motions::Motions, observe::seconds};
use crate::bvh::Aabb;
use crate::character::clip::clip;
use crate::character::mover::{LOOK_ALONG, Mover, bounds};
use crate::character::walker::{Footing, Ground, Walker, centred};
use crate::character::{Character, NoGround, Slide};
use crate::index::{GeometryIndex, Unmeasured};
use crate::parallel;
use crate::search::{Answer, QueryTrace, Request, Search};
use crate::shapes::Layers;
use crate::stopwatch::{self, Stopwatch};
use crate::tolerance::{MAX_COORDINATE, POSITION_ROUNDING, SKIN_PER_RADIUS};
use bevy::{math::DVec3, prelude::*};
use std::sync::Mutex;

/// A jump is followed in straight pieces of at most this many seconds, and at most this many.
const LONGEST_PIECE: f64 = 1.0 / 24.0;
const MAX_PIECES: f64 = 16.0;
/// In units: how far a character is lowered into a one-way platform, for it to be no longer above it.
const DROP: f64 = 16.0;
/// In units: how far past its motion a character may look.
const LOOK_AROUND: f64 = 32.0;

struct Stage<'a> {
    index: &'a GeometryIndex,
    motions: &'a Motions,
    crowd: &'a Crowd,
    trace: Option<&'a QueryTrace>,
    crossings: Mutex<&'a mut Vec<[Entity; 2]>>,
    seconds: f64,
    is_loading: bool,
}

pub(super) fn advance(
    In(has_moved): In<bool>,
    mut actors: Query<(ActorData, Option<&Layers>)>,
    (index, motions, mut crowd): (Res<GeometryIndex>, Res<Motions>, ResMut<Crowd>),
    (time, trace, loading): (Option<Res<Time>>, Res<QueryTrace>, Loading),
    (stopwatch, mut spare): (Stopwatch, Local<Strips<'static, 'static>>),
    mut unmeasured: ResMut<Unmeasured>,
) {
    let _timing = stopwatch.start(stopwatch::Stage::Move);
    let (seconds, mut strips) = (seconds(time), core::mem::take(&mut *spare).reuse());
    let mut is_any_waiting = false;
    for (actor, layers) in &mut actors {
        let Some(member) = crowd.get_mut(actor.entity) else { continue };
        if has_moved {
            member.bounds = body_bounds(&index.scene, actor.entity).unwrap_or(member.bounds);
        }
        let bounds = member.bounds;
        is_any_waiting |= !actor.character.is_floating && !actor.state.memory.has_landed;
        let size = bounds.size().max_element();
        let reach = reach(&actor.character, size, bounds.magnitude(), seconds);
        let (layers, bounds) =
            (layers.copied().unwrap_or_default(), with_steps(bounds, &actor.character));
        strips.waiting.push(Turn { actor, layers, bounds, size, reach });
    }
    let stage = Stage {
        index: &index,
        motions: &motions,
        crowd: &crowd,
        trace: Some(&*trace).filter(|trace| trace.is_recording()),
        crossings: Mutex::new(&mut unmeasured.crossings),
        seconds,
        is_loading: is_any_waiting && loading.is_any(),
    };
    strips.take_turns(&crowd, |turn, most_shift| _ = stage.advance(turn, most_shift));
    *spare = strips.reuse();
}

/// How far a character of this size, this far from the origin, can go in a move.
fn reach(character: &Character, size: f32, distance: f32, seconds: f64) -> f32 {
    let Character { velocity, gravity, .. } = *character;
    let path = (velocity.as_dvec3().length() + f64::from(gravity.abs()) * seconds) * seconds;
    let unit = SKIN_PER_RADIUS * f64::from(size) + 2.0 * POSITION_ROUNDING * f64::from(distance);
    ((path + LOOK_AROUND * unit + LOOK_ALONG * f64::from(size) / 2.0) as f32).min(MAX_COORDINATE)
}

/// How far it can step up or down.
fn climb(&Character { gait, is_floating, .. }: &Character) -> f32 {
    if is_floating {
        0.0
    } else {
        gait.step_height.max(gait.snap_distance).clamp(0.0, MAX_COORDINATE)
    }
}

/// A body's box, stretched by that.
fn with_steps(Aabb { min, max }: Aabb, character: &Character) -> Aabb {
    let stretch = Vec3A::from(character.gait.up.abs()) * climb(character);
    Aabb { min: min - stretch, max: max + stretch }
}

impl Stage<'_> {
    fn advance(&self, turn: &mut Turn, most_shift: f32) -> Option<()> {
        let Turn { actor, layers, reach, .. } = turn;
        let (space, start) = (self.index.scene.space(), actor.state.memory.position);
        let (crowd, crusher, everything) = (self.crowd, actor.state.crushed_by, actor.filter());
        let is_obstacle = |entity| crowd.get(entity).is_none() && Some(entity) != crusher;
        let shapes = actor.filter().matching(&is_obstacle);
        let search = Search::new(self.index, &shapes);
        let shape = actor.body(space)?;
        let body = search.body(&shape)?;
        let (mut mover, mut walker) = (Mover::at(search, &body, start), actor.walker(search));
        let member = crowd.get(actor.entity)?;
        let carried = member.carried - self.parent_jump(actor);

        if let Some(shift) = member.carrier.and_then(|it| crowd.get(it)).map(|it| it.shift()) {
            mover.perform(shift, |mover| displace(mover, walker.as_mut(), shift));
        }
        if actor.character.is_dropping {
            actor.character.is_dropping = false;
            walker.iter_mut().for_each(|walker| self.drop_through(&mut mover, walker));
        }

        let (region, distance) = (bounds(&mover.body()), *reach + most_shift);
        let region = with_steps(region, &actor.character).grown(distance);
        let (mut neighbours, around) = (Neighbours::new(), Search::new(self.index, &everything));
        let near = (region, distance + climb(&actor.character));
        let has_shapes =
            crowd.find_neighbours(around, (actor.entity, &mover), near, &mut neighbours);
        let slopes = walker.as_ref().map(|walker| walker.slopes);
        let separation = separate(actor, (&mover, slopes), (crowd, *layers), &mut neighbours);
        let least_push = separation.least_push(&mut actor.state.memory, &mover);
        mover.is_in_the_open = !has_shapes && walker.is_none() && separation.push == DVec3::ZERO;

        let given = space.project(actor.character.velocity).as_dvec3();
        let mut velocity = clip(given, separation.normals.iter().copied());
        let is_waiting = self.is_loading && !actor.state.memory.has_landed && walker.is_some();
        // A crusher is not an obstacle, but one from below still holds the character up.
        let is_held =
            slopes.is_some_and(|slopes| slopes.is_ground(actor.state.memory.crush_direction));
        let gravity = if is_held { 0.0 } else { f64::from(actor.character.gravity) };
        mover.perform(given, |mover| {
            if separation.push != DVec3::ZERO {
                let (before, from) = (mover.checkpoint(), mover.position);
                displace(mover, walker.as_mut(), separation.push);
                if mover.position.distance(from) < least_push {
                    mover.rewind(before);
                }
            }
            mover.neighbours = &neighbours;
            if !core::mem::replace(&mut actor.state.memory.has_moved, true) {
                walker.iter_mut().for_each(|walker| walker.find_first_ground(mover, velocity));
            }
            velocity = match &mut walker {
                Some(walker) if is_waiting => {
                    walker.walk(mover, DVec3::ZERO);
                    velocity
                }
                Some(walker) => self.walk(mover, walker, velocity, gravity),
                None => self.float(mover, velocity, actor.character.gait.up, gravity),
            };
        });

        if velocity.as_vec3() != given.as_vec3() {
            actor.character.velocity = velocity.as_vec3();
        }
        actor.state.contacts.extend_from_slice(&mover.contacts);
        match walker {
            Some(walker) => self.take_footing(actor, (&mover, &walker), velocity, is_waiting),
            None => {
                let state = &mut *actor.state;
                (state.ground, state.ground_velocity, state.refused_step) = default();
                state.wall = mover.contacts.last().copied().or(state.wall);
                state.no_ground = Some(NoGround::Floating);
            }
        }
        actor.place(mover.position, space);
        member.set_shift(mover.position - start);
        let route = Route { mover: &mover, start, carried };
        route.visit_crossed_zones((self.index, self.motions), actor.entity, |zone| {
            parallel::lock(&self.crossings).push([actor.entity, zone]);
        });

        let mut traced = around;
        traced.trace = self.trace;
        traced.record(|| {
            let (body, at, motion) =
                (shape.clone(), start.as_vec3(), (given * self.seconds).as_vec3());
            let answer = Answer { ground: actor.state.ground, ..Slide::of(&mover, at).answer(at) };
            match actor.character.is_floating {
                true => (Request::Slide { body, at, motion }, answer),
                false => (Request::Walk { body, at, motion }, answer),
            }
        });
        Some(())
    }

    /// The part of its parent's motion that may be a teleport: all, unless it rides a moving ground.
    fn parent_jump(&self, actor: &Actor) -> DVec3 {
        let (shift, ground) = (actor.state.memory.parent_shift, actor.state.ground);
        let is_riding = || ground.is_some_and(|ground| self.motions.of(ground.entity).is_some());
        if shift == DVec3::ZERO || is_riding() { DVec3::ZERO } else { shift }
    }

    /// Lowers a character into its ground. Solid ground then pushes it back out, and one-way ground does not.
    fn drop_through(&self, mover: &mut Mover, walker: &mut Walker) {
        let Some(Ground { hit, .. }) = walker.footing.ground.take() else { return };
        let (down, per_depth) = (-walker.slopes.up, walker.slopes.least_rise.max(0.25).recip());
        mover.position +=
            down * (DROP * mover.unit() * per_depth).min(0.5 * mover.body().inner_radius());
        // A lift that moves in ticks stands still between them, and the character would drift out of it.
        let velocity = self.motions.velocity_at(hit.entity, mover.position);
        let drift = velocity.dot(hit.normal.as_dvec3()).abs() * self.motions.lag(hit.entity);
        if drift > 0.0 {
            let motion = down * drift * per_depth;
            mover.perform(motion, |mover| walker.displace(mover, motion));
        }
    }

    /// Returns the velocity afterwards.
    fn float(&self, mover: &mut Mover, velocity: DVec3, up: Dir3, gravity: f64) -> DVec3 {
        let up = mover.search.scene.space().project(*up).as_dvec3().normalize();
        let gained = -up * gravity * self.seconds;
        mover.slide(within_range((velocity + gained / 2.0) * self.seconds));
        clip(velocity + gained, mover.contacts.iter().map(|hit| hit.normal.as_dvec3().normalize()))
    }

    /// Returns the velocity afterwards.
    fn walk(&self, mover: &mut Mover, walker: &mut Walker, velocity: DVec3, gravity: f64) -> DVec3 {
        let slopes = walker.slopes;
        let (level, mut rise) = (slopes.level(velocity), slopes.rise(velocity));
        let longest = self.seconds / (self.seconds / LONGEST_PIECE).ceil().clamp(1.0, MAX_PIECES);
        let (mut left, mut ceiling) = (self.seconds, walker.footing.ceiling);
        loop {
            // A piece ends at the top of a jump, so that the jump is as high at any frame rate.
            let to_top = if rise > 0.0 && gravity > 0.0 { rise / gravity } else { f64::INFINITY };
            let piece = if left < 1.5 * longest { left } else { longest }.min(to_top);
            let motion = (level + slopes.up * (rise - gravity * piece / 2.0)) * piece;
            (walker.footing.ceiling, walker.footing.heading) = (None, None);
            walker.walk(mover, within_range(motion));

            let Footing { ground, heading, .. } = walker.footing;
            rise = if piece == to_top { 0.0 } else { rise - gravity * piece };
            if ground.is_some() && piece > 0.0 || walker.footing.ceiling.is_some() && rise > 0.0 {
                rise = 0.0;
            }
            ceiling = walker.footing.ceiling.or(ceiling);
            left -= piece;
            if left <= 0.0 {
                walker.footing.ceiling = ceiling;
                return heading.map_or(level, |heading| heading * level.length())
                    + slopes.up * rise;
            }
        }
    }

    fn take_footing(
        &self,
        actor: &mut Actor,
        (mover, walker): (&Mover, &Walker),
        velocity: DVec3,
        is_waiting: bool,
    ) {
        let (state, footing) = (&mut *actor.state, &walker.footing);
        let centre = |hit| centred(mover, hit);
        state.ground = footing.ground.map(|ground| centre(ground.hit));
        state.wall = footing.wall.map(centre).or(state.wall);
        state.ceiling = footing.ceiling.map(centre).or(state.ceiling);
        state.refused_step = footing.refused_step.or(state.refused_step);
        state.no_ground = state.ground.is_none().then(|| match footing.steep {
            _ if is_waiting => NoGround::Loading,
            _ if walker.slopes.rise(velocity) > 0.0 => NoGround::Rising,
            Some(steep) => NoGround::TooSteep(steep),
            None => NoGround::Falling,
        });
        let Some((Ground { slope, .. }, ground)) = footing.ground.zip(state.ground) else { return };
        let memory = &mut state.memory;
        (memory.slope, memory.has_landed) = (slope, true);
        if self.seconds > 0.0 {
            let (entity, motion) = (ground.entity, self.motions.of(ground.entity));
            let carrier = self.crowd.get(entity).map(|it| (it.carried + it.shift()) / self.seconds);
            let platform = || self.motions.velocity_at(entity, memory.position);
            state.ground_velocity = carrier.unwrap_or_else(platform).as_vec3();
            memory.parent_velocity = match motion {
                Some(motion) if motion.is_new => (memory.parent_shift / motion.duration).as_vec3(),
                Some(_) => memory.parent_velocity,
                None => Vec3::ZERO,
            };
        }
    }
}

fn within_range(motion: DVec3) -> DVec3 {
    motion.clamp_length_max(4.0 * f64::from(MAX_COORDINATE))
}

//! The selected query, and pausing and stepping the game.

use core::time::Duration;

use bevy::ecs::entity::EntityHashMap;
use bevy::math::FloatOrd;
use bevy::prelude::*;

use crate::CharacterState;
use crate::gizmos::query_log::{Clock, QueryLog, SiteId};
use crate::index::GeometryIndex;
use crate::picking::pointer_ray::PointerRay;
use crate::search::{QueryTrace, Search, TracedQuery};

/// How far the clock goes in a stepped frame. The real frame would depend on the machine.
const STEPPED_FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);

/// A line of code, and which of its queries in a frame or a tick.
pub(super) type QueryId = (SiteId, usize);

#[derive(Resource, Default)]
pub(super) struct Queries {
    pub selected: Option<QueryId>,
    /// The tab has been shown since this frame began.
    pub is_shown: bool,
    /// The inspector has stopped the game's clock.
    pub is_paused: bool,
    /// What the next frame advances by.
    step: Option<Clock>,
    /// During a pause, what each character met when it last had time to move.
    held_states: EntityHashMap<CharacterState>,
}

impl Queries {
    pub fn state_of<'a>(&'a self, entity: Entity, live: &'a CharacterState) -> &'a CharacterState {
        self.held_states.get(&entity).unwrap_or(live)
    }

    pub fn selected_in<'a>(&self, log: &'a QueryLog) -> Option<&'a TracedQuery> {
        let (site, index) = self.selected?;
        log.sites.get(&site)?.calls.queries.get(index)
    }
}

pub(super) fn set_paused(world: &mut World, is_paused: bool) {
    world.resource_mut::<Queries>().is_paused = is_paused;
    let mut time = world.resource_mut::<Time<Virtual>>();
    if is_paused { time.pause() } else { time.unpause() }
}

pub(super) fn step(world: &mut World, clock: Clock) {
    set_paused(world, true);
    world.resource_mut::<Queries>().step = Some(clock);
}

/// Runs after Bevy has advanced the clocks.
pub(super) fn begin_frame(
    mut queries: ResMut<Queries>,
    (mut log, mut trace): (ResMut<QueryLog>, ResMut<QueryTrace>),
    (mut time, mut game_time, fixed): (ResMut<Time>, ResMut<Time<Virtual>>, Res<Time<Fixed>>),
    states: Query<(Entity, &CharacterState)>,
) {
    log.is_watched = core::mem::take(&mut queries.is_shown);
    // The game may start its own clock again.
    queries.is_paused &= game_time.is_paused();
    let step = queries.step.take().filter(|_| queries.is_paused);
    // A paused game still makes queries and moves, but with no motion, so the last real ones are kept.
    let is_frozen = queries.is_paused && step.is_none();
    if is_frozen != log.is_frozen {
        let held = states.iter().filter(|_| is_frozen);
        queries.held_states = held.map(|(entity, state)| (entity, state.clone())).collect();
    }
    (log.is_kept, log.is_frozen) = (queries.is_paused, is_frozen);
    if log.is_watched || log.is_kept {
        trace.set_recording(!log.is_frozen);
    }
    if let Some(clock) = step {
        let delta = match clock {
            Clock::Frame => STEPPED_FRAME.mul_f64(game_time.relative_speed_f64()),
            Clock::Tick => fixed.timestep().saturating_sub(fixed.overstep()),
        };
        game_time.advance_by(delta);
        *time = game_time.as_generic();
    }
}

/// The drawn query that passes nearest to the pointer, if any is near.
pub(super) fn at(log: &QueryLog, index: &GeometryIndex, aim: &PointerRay) -> Option<QueryId> {
    let filter = default();
    let search = Search::new(index, &filter);
    let pixels_to = |query: &TracedQuery| {
        let path = query.path(&search);
        let legs =
            path.windows(2).map(|leg| [leg[0], leg[1]]).chain(path.first().map(|&it| [it; 2]));
        legs.filter_map(|leg| aim.pixels_to_line(leg)).map(FloatOrd).min()
    };
    let current = log.sites.iter().filter(|(id, site)| log.is_watched && log.age(**id, site) <= 1);
    let queries = current.flat_map(|(&id, site)| {
        site.calls.queries.iter().enumerate().map(move |(index, query)| ((id, index), query))
    });
    queries.filter_map(|(id, query)| Some((pixels_to(query)?, id))).min().map(|(_, id)| id)
}

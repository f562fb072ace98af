//! Moves the `Character`s. A move has three stages:
//!
//! 1. [`observe`] finds how the shapes, and the characters' parents, have moved since the last move.
//! 2. [`carry`] applies that: characters ride their ground and are pushed. They ignore each other.
//! 3. [`advance`] moves them by their own velocities, each against where the others are by then.

mod actor;
mod advance;
mod carry;
mod crossings;
mod crowd;
mod loading;
mod motions;
mod observe;
mod piles;
mod separation;
mod unseen;

pub(super) use actor::Memory;

use super::{Character, CharacterState};
use crate::GeometrySystems;
use crate::index::{GeometryIndex, Synchronizer};
use bevy::app::AnimationSystems;
use bevy::ecs::schedule::{InternedScheduleLabel, ScheduleLabel};
use bevy::prelude::*;

pub(crate) fn plugin(app: &mut App, schedule: InternedScheduleLabel) {
    let sync = |mut synchronizer: Synchronizer| synchronizer.run();
    let sync_if = |In(has_moved), mut synchronizer: Synchronizer| {
        if has_moved {
            synchronizer.run();
        }
        has_moved
    };
    // Piped, so that no system of the game runs between the stages.
    let stages = sync
        .pipe(observe::observe)
        .pipe(piles::spread)
        .pipe(carry::carry)
        .pipe(sync_if)
        .pipe(advance::advance);
    app.register_type::<Character>()
        .register_type::<CharacterState>()
        .init_resource::<motions::Motions>()
        .init_resource::<crowd::Crowd>()
        .configure_sets(
            schedule,
            GeometrySystems::Move
                .after(AnimationSystems)
                .before(TransformSystems::Propagate)
                .before(GeometrySystems::Sync),
        )
        .add_systems(schedule, stages.run_if(has_work).in_set(GeometrySystems::Move));
    if schedule == PostUpdate.intern() {
        app.add_systems(FixedFirst, (motions::begin_tick, unseen::show)).add_systems(
            FixedLast,
            (motions::end_tick, unseen::hide.after(GeometrySystems::Measure)),
        );
        // Intersections are measured here too, and a pile of n characters would have n² of them.
        for early in [PostStartup.intern(), FixedLast.intern()] {
            let spread = sync.pipe(observe::locate_new).pipe(piles::spread).map(drop);
            let is_any_new = any_match_filter::<Added<Character>>;
            let spread = spread.before(TransformSystems::Propagate).before(GeometrySystems::Sync);
            app.add_systems(early, spread.run_if(is_any_new));
        }
    }
}

/// It runs once more after the last character has gone, to free its memory.
fn has_work(characters: Query<(), With<Character>>, index: Res<GeometryIndex>) -> bool {
    !characters.is_empty() || index.moved.is_some()
}

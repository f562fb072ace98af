//! Shows a fixed tick all that a character has met since the tick before.
//!
//! Above the tick rate, there are several moves between two ticks. The first one takes away the
//! velocity that runs into a wall, so the last one no longer meets that wall.

use crate::character::{CharacterState, StepRefusal};
use crate::search::Hit;
use bevy::prelude::*;
use core::mem::swap;

/// A game with very rare ticks gets only the first of its contacts.
const MAX_CONTACTS: usize = 64;

/// What the moves since the last tick have met, but for the latest move.
#[derive(Clone, Debug, Default)]
pub(super) struct Unseen {
    wall: Option<Hit>,
    refused_step: Option<StepRefusal>,
    ceiling: Option<Hit>,
    crushed_by: Option<Entity>,
    contacts: Vec<Hit>,
    has_any: bool,
}

impl CharacterState {
    /// Call it before a move overwrites one that no tick has seen.
    pub(super) fn keep_for_tick(&mut self) {
        let Self { wall, refused_step, ceiling, crushed_by, .. } = *self;
        let unseen = &mut self.memory.unseen;
        if wall.is_some() {
            (unseen.wall, unseen.refused_step) = (wall, refused_step);
        }
        unseen.ceiling = ceiling.or(unseen.ceiling);
        unseen.crushed_by = crushed_by.or(unseen.crushed_by);
        let known = unseen.contacts.len();
        for hit in self.contacts.iter().take(MAX_CONTACTS - known) {
            let is_same = |old: &Hit| (old.entity, old.part) == (hit.entity, hit.part);
            if !unseen.contacts[..known].iter().any(is_same) {
                unseen.contacts.push(*hit);
            }
        }
        unseen.has_any = true;
    }

    fn swap_with_unseen(&mut self) {
        let unseen = &mut self.memory.unseen;
        swap(&mut self.wall, &mut unseen.wall);
        swap(&mut self.refused_step, &mut unseen.refused_step);
        swap(&mut self.ceiling, &mut unseen.ceiling);
        swap(&mut self.crushed_by, &mut unseen.crushed_by);
        swap(&mut self.contacts, &mut unseen.contacts);
    }
}

pub(super) fn show(mut states: Query<&mut CharacterState>) {
    for mut state in states.iter_mut().filter(|state| state.memory.unseen.has_any) {
        state.keep_for_tick();
        state.swap_with_unseen();
    }
}

/// Puts back the latest move, for the frame's own systems.
pub(super) fn hide(mut states: Query<&mut CharacterState>) {
    for mut state in states.iter_mut().filter(|state| state.memory.unseen.has_any) {
        state.swap_with_unseen();
        let mut contacts = core::mem::take(&mut state.memory.unseen.contacts);
        contacts.clear();
        state.memory.unseen = Unseen { contacts, ..default() };
    }
}

//! Copies each entity's `Meets` into the scene. It does not depend on the pose, so a move costs nothing.

use super::{ChangeTracker, Scene, key};
use crate::shapes::Meets;
use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;

pub(super) type MeetsQuery<'w, 's> = Query<'w, 's, &'static Meets, Allow<Disabled>>;

/// Returns whether any differs. A change to `Meets` has invalidated its entity.
pub(super) fn sync(query: &MeetsQuery, tracker: &ChangeTracker, scene: &mut Scene) -> bool {
    if scene.meets.is_empty() && query.is_empty() {
        return false;
    }
    let mut differs = false;
    for &entity in &tracker.invalidated {
        let meets = query.get(entity).ok().map(|meets| meets.0);
        if meets.is_some() && key(entity) >= scene.meets.len() {
            scene.meets.resize(key(entity) + 1, None);
        }
        if let Some(known) = scene.meets.get_mut(key(entity)) {
            differs |= core::mem::replace(known, meets) != meets;
        }
    }
    differs
}

//! Undo and redo. Every edit of the inspector goes through here.

use core::any::TypeId;
use std::collections::VecDeque;

use bevy::ecs::entity_disabling::Disabled;
use bevy::platform::collections::HashSet;
use bevy::prelude::*;

use super::hierarchy::subtree;

const MAX_STEPS: usize = 200;

/// An entity that was deleted, or whose creation was undone.
///
/// It is only disabled for as long as a step can bring it back, so that it returns with its id,
/// its observers and every component of the game's.
#[derive(Component, Clone)]
pub(super) struct Deleted;

#[derive(Resource, Default)]
pub(super) struct History {
    done: VecDeque<Step>,
    undone: Vec<Step>,
    /// The edits of the drag or the typing that is still going on.
    open: Step,
    open_slots: HashSet<(Entity, TypeId)>,
}

#[derive(Default)]
struct Step(Vec<Box<dyn Exchange>>);

/// The value that a component does not have now: the old one after an edit, the new one after its
/// undo. Exchanging the two is therefore both undo and redo.
struct Slot<C> {
    entity: Entity,
    value: Option<C>,
}

trait Exchange: Send + Sync {
    /// Returns false if the entity is gone.
    fn exchange(&mut self, world: &mut World) -> bool;
    /// The deleted entity that this would bring back.
    fn revives(&self) -> Option<Entity>;
}

impl<C: Component + Clone> Exchange for Slot<C> {
    fn exchange(&mut self, world: &mut World) -> bool {
        let revives = self.revives().is_some();
        let Ok(mut entity) = world.get_entity_mut(self.entity) else {
            return false;
        };
        let current = entity.get::<C>().cloned();
        match core::mem::replace(&mut self.value, current) {
            Some(value) => entity.insert(value),
            None => entity.remove::<C>(),
        };
        // Its parents may have moved while transform propagation passed it over.
        if revives && let Some(mut transform) = entity.get_mut::<Transform>() {
            transform.set_changed();
        }
        true
    }

    fn revives(&self) -> Option<Entity> {
        (TypeId::of::<C>() == TypeId::of::<Deleted>() && self.value.is_none())
            .then_some(self.entity)
    }
}

impl Step {
    /// Returns false if some of its entities are gone.
    fn exchange(&mut self, world: &mut World) -> bool {
        self.0.reverse();
        let missing = self.0.iter_mut().map(|slot| slot.exchange(world));
        missing.filter(|found| !found).count() == 0
    }

    fn forget(self, world: &mut World) {
        for entity in self.0.iter().filter_map(|slot| slot.revives()) {
            if let Ok(entity) = world.get_entity_mut(entity) {
                entity.despawn();
            }
        }
    }
}

impl History {
    pub fn can_undo(&self) -> bool {
        !self.done.is_empty() || self.is_open()
    }

    pub fn can_redo(&self) -> bool {
        !self.undone.is_empty() && !self.is_open()
    }

    pub fn is_open(&self) -> bool {
        !self.open.0.is_empty()
    }

    /// Keeps only the first value that a component had in the open step.
    fn remember<C: Component + Clone>(&mut self, slot: Slot<C>) {
        if self.open_slots.insert((slot.entity, TypeId::of::<C>())) {
            self.open.0.push(Box::new(slot));
        }
    }

    fn take_open(&mut self) -> Step {
        self.open_slots = default();
        core::mem::take(&mut self.open)
    }
}

/// Inserts or removes a component, as part of the open step.
pub(super) fn set<C: Component + Clone>(world: &mut World, entity: Entity, value: Option<C>) {
    let mut slot = Slot { entity, value };
    if slot.exchange(world) {
        world.resource_mut::<History>().remember(slot);
    }
}

/// Deletes `entity` and its descendants, as part of the open step.
pub(super) fn delete(world: &mut World, entity: Entity) {
    for entity in subtree(world, entity) {
        set(world, entity, Some(Deleted));
        set(world, entity, Some(Disabled));
    }
}

/// Makes the spawning of `entity` part of the open step.
pub(super) fn note_spawned(world: &mut World, entity: Entity) {
    let mut history = world.resource_mut::<History>();
    history.remember(Slot { entity, value: Some(Deleted) });
    history.remember(Slot { entity, value: Some(Disabled) });
}

/// Closes the open step, if it holds anything.
pub(super) fn commit(world: &mut World) {
    let mut history = world.resource_mut::<History>();
    if !history.is_open() {
        return;
    }
    let step = history.take_open();
    history.done.push_back(step);
    let mut unreachable = core::mem::take(&mut history.undone);
    if history.done.len() > MAX_STEPS {
        unreachable.extend(history.done.pop_front());
    }
    for step in unreachable {
        step.forget(world);
    }
}

/// Makes `edit` a step of its own.
pub(super) fn step<T>(world: &mut World, edit: impl FnOnce(&mut World) -> T) -> T {
    commit(world);
    let result = edit(world);
    commit(world);
    result
}

/// Takes back the open step, as if it had never begun.
pub(super) fn cancel(world: &mut World) {
    let mut step = world.resource_mut::<History>().take_open();
    step.exchange(world);
    step.forget(world);
}

/// `None` with nothing to undo; otherwise whether all of the step's entities still exist.
pub(super) fn undo(world: &mut World) -> Option<bool> {
    commit(world);
    let mut step = world.resource_mut::<History>().done.pop_back()?;
    let complete = step.exchange(world);
    world.resource_mut::<History>().undone.push(step);
    Some(complete)
}

/// The counterpart of [`undo`].
pub(super) fn redo(world: &mut World) -> Option<bool> {
    commit(world);
    let mut step = world.resource_mut::<History>().undone.pop()?;
    let complete = step.exchange(world);
    world.resource_mut::<History>().done.push_back(step);
    Some(complete)
}

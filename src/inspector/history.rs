//! Undo and redo. Every edit of the inspector goes through here.

use core::any::TypeId;
use core::sync::atomic::Ordering;
use std::collections::VecDeque;

use bevy::ecs::entity_disabling::Disabled;
use bevy::platform::collections::HashSet;
use bevy::prelude::*;

use super::hierarchy::{Deleted, subtree};
use crate::scene::Source;

const MAX_STEPS: usize = 200;

#[derive(Resource, Default)]
pub(super) struct History {
    done: VecDeque<Step>,
    undone: Vec<Step>,
    /// The edits of the drag or the typing that is still going on.
    open: Step,
    open_targets: HashSet<Subject>,
    /// How many times a step has been done, undone or redone.
    changes: u64,
    /// The id of the newest step that is too old to be undone.
    newest_expired: u64,
}

#[derive(Default)]
struct Step {
    id: u64,
    edits: Vec<Box<dyn Edit>>,
}

/// The entity, if any, and the type that an edit changes.
pub(super) type Subject = (Option<Entity>, TypeId);

/// Holds the value that its target does not have now: the old one after the edit, and the new one
/// after its undo. Swapping the two is therefore both undo and redo.
pub(super) trait Edit: Send + Sync + 'static {
    /// Returns false if the entity is gone.
    fn swap(&mut self, world: &mut World) -> bool;

    fn target(&self) -> Subject;

    /// Whether a swap would bring back a deleted entity.
    fn restores_entity(&self) -> bool {
        false
    }
}

struct ComponentEdit<C> {
    entity: Entity,
    value: Option<C>,
}

impl<C: Component + Clone> Edit for ComponentEdit<C> {
    fn swap(&mut self, world: &mut World) -> bool {
        let restores_entity = self.restores_entity();
        let Ok(mut entity) = world.get_entity_mut(self.entity) else {
            return false;
        };
        let current = entity.get::<C>().cloned();
        match core::mem::replace(&mut self.value, current) {
            Some(value) => entity.insert(value),
            None => entity.remove::<C>(),
        };
        // Transform propagation skips a disabled entity, and its parents may have moved.
        if restores_entity && let Some(mut transform) = entity.get_mut::<Transform>() {
            transform.set_changed();
        }
        true
    }

    fn target(&self) -> Subject {
        (Some(self.entity), TypeId::of::<C>())
    }

    fn restores_entity(&self) -> bool {
        TypeId::of::<C>() == TypeId::of::<Deleted>() && self.value.is_none()
    }
}

impl Step {
    /// Returns false if some of its entities are gone.
    fn swap(&mut self, world: &mut World) -> bool {
        self.edits.reverse();
        let results = self.edits.iter_mut().map(|edit| edit.swap(world));
        results.filter(|found| !found).count() == 0
    }

    fn targets(&self) -> impl Iterator<Item = Subject> {
        self.edits.iter().map(|edit| edit.target())
    }

    /// Despawns the deleted entities that only this step could bring back.
    fn discard(self, world: &mut World) {
        let restoring = self.edits.iter().filter(|edit| edit.restores_entity());
        for entity in restoring.filter_map(|edit| edit.target().0) {
            if let Ok(entity) = world.get_entity_mut(entity) {
                if let Some(entry) = entity.get::<Source>().and_then(Source::entry) {
                    entry.is_discarded.store(true, Ordering::Relaxed);
                }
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
        !self.open.edits.is_empty()
    }

    pub fn changes(&self) -> u64 {
        self.changes
    }

    /// Whether the step that brought [`changes`](Self::changes) to this count is in effect.
    pub fn is_done(&self, id: u64) -> bool {
        id <= self.newest_expired || self.done.iter().rev().any(|step| step.id == id)
    }

    /// Whether undo or redo could change one of some targets.
    pub fn has_step_for(&self, includes: impl Fn(Subject) -> bool) -> bool {
        let steps = self.done.iter().chain(&self.undone).chain([&self.open]);
        self.newest_expired > 0 || steps.flat_map(Step::targets).any(includes)
    }

    /// A number for the state of some targets. Editing one changes it, and undo brings it back.
    pub fn revision(&self, includes: impl Fn(Subject) -> bool) -> u64 {
        if self.open.targets().any(&includes) {
            return self.changes + 1;
        }
        let last = self.done.iter().rev().find(|step| step.targets().any(&includes));
        last.map_or(self.newest_expired, |step| step.id)
    }

    /// Drops the edits of some targets, and the steps that are then empty.
    pub fn forget(&mut self, includes: impl Fn(Subject) -> bool) {
        let has_more = |step: &mut Step| {
            step.edits.retain(|edit| !includes(edit.target()));
            !step.edits.is_empty()
        };
        self.done.retain_mut(&has_more);
        self.undone.retain_mut(&has_more);
    }

    /// Keeps only the first value that a target had in the open step.
    fn record(&mut self, edit: impl Edit) {
        if self.open_targets.insert(edit.target()) {
            self.open.edits.push(Box::new(edit));
        }
    }

    fn take_open(&mut self) -> Step {
        self.open_targets = default();
        self.changes += 1;
        Step { id: self.changes, edits: core::mem::take(&mut self.open.edits) }
    }
}

/// Makes an edit, as part of the open step.
pub(super) fn apply(world: &mut World, mut edit: impl Edit) {
    if edit.swap(world) {
        world.resource_mut::<History>().record(edit);
    }
}

/// Inserts or removes a component, as part of the open step.
pub(super) fn set<C: Component + Clone>(world: &mut World, entity: Entity, value: Option<C>) {
    apply(world, ComponentEdit { entity, value });
}

/// Deletes `entity` and its descendants, as part of the open step.
pub(super) fn delete(world: &mut World, entity: Entity) {
    for entity in subtree(world, entity) {
        set(world, entity, Some(Deleted));
        set(world, entity, Some(Disabled));
    }
}

/// Makes the spawning of `entity` part of the open step.
pub(super) fn record_spawn(world: &mut World, entity: Entity) {
    let mut history = world.resource_mut::<History>();
    history.record(ComponentEdit { entity, value: Some(Deleted) });
    history.record(ComponentEdit { entity, value: Some(Disabled) });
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
        history.newest_expired = history.done[0].id;
        unreachable.extend(history.done.pop_front());
    }
    for step in unreachable {
        step.discard(world);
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
    step.swap(world);
    step.discard(world);
}

/// `None` with nothing to undo; otherwise whether all of the step's entities still exist.
pub(super) fn undo(world: &mut World) -> Option<bool> {
    commit(world);
    let mut step = world.resource_mut::<History>().done.pop_back()?;
    let complete = step.swap(world);
    let mut history = world.resource_mut::<History>();
    history.undone.push(step);
    history.changes += 1;
    Some(complete)
}

/// The counterpart of [`undo`].
pub(super) fn redo(world: &mut World) -> Option<bool> {
    commit(world);
    let mut step = world.resource_mut::<History>().undone.pop()?;
    let complete = step.swap(world);
    let mut history = world.resource_mut::<History>();
    history.done.push_back(step);
    history.changes += 1;
    Some(complete)
}

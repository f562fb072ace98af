//! Finds the changes since the last sync that affect more than one entity's own shape.

use super::SHAPE_KINDS;
use super::ticks::{TickRange, Ticks};
use crate::index::{KeySet, ParentMap, key};
use crate::shapes::{Layers, Meets, Solid, Zone};
use bevy::ecs::change_detection::Tick;
use bevy::ecs::component::ComponentId;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::lifecycle::{RemovedComponentEntity, RemovedComponentMessages};
use bevy::ecs::message::MessageCursor;
use bevy::ecs::system::{SystemChangeTick, SystemParam};
use bevy::prelude::*;

/// The components that decide where a shape is and what it matches.
pub(in crate::index) fn watched_components(world: &mut World) -> Vec<ComponentId> {
    let shared =
        world.register_bundle::<(Transform, ChildOf, Disabled, Layers, Meets, Zone, Solid)>();
    let mut watched = shared.explicit_components().to_vec();
    watched.extend(SHAPE_KINDS.iter().flat_map(|kind| (kind.watched)(world)));
    watched
}

/// What has been seen so far. It is a resource because all copies of the sync system share it.
#[derive(Resource)]
pub(in crate::index) struct ChangeTracker {
    last_sync: Option<Tick>,
    removals: Vec<(ComponentId, MessageCursor<RemovedComponentEntity>)>,
    /// The components that are shapes, in order of precedence.
    pub(super) shapes: Vec<ComponentId>,
    /// Entities to place again, whether or not their own shape, `Transform` or `Layers` changed.
    pub(super) invalidated: Vec<Entity>,
    /// Ancestors that have only moved, until they are added to `invalidated`.
    moved: Vec<Entity>,
    /// The keys of the living entities in `invalidated`.
    pub(super) invalidated_keys: KeySet,
    /// Those of them that are there only because they, or an ancestor, have moved.
    pub(super) carried_keys: KeySet,
    /// Where those, and all that are added later, start in `invalidated`.
    pub(super) first_carried: usize,
    pub(super) new_ticks: TickRange,
    /// During a sync, the unmeasured shapes of earlier ones.
    pub(super) earlier_changes: KeySet,
}

impl FromWorld for ChangeTracker {
    fn from_world(world: &mut World) -> Self {
        let shapes = SHAPE_KINDS.iter().filter(|kind| kind.is_shape);
        Self {
            last_sync: None,
            removals: watched_components(world).into_iter().map(|id| (id, default())).collect(),
            shapes: shapes.map(|kind| (kind.watched)(world)[0]).collect(),
            invalidated: Vec::new(),
            moved: Vec::new(),
            invalidated_keys: default(),
            carried_keys: default(),
            first_carried: 0,
            new_ticks: TickRange::EVER,
            earlier_changes: default(),
        }
    }
}

#[derive(SystemParam)]
pub(super) struct WorldChanges<'w, 's> {
    now: SystemChangeTick,
    removals: &'w RemovedComponentMessages,
    children: Query<'w, 's, Option<&'static Children>, Allow<Disabled>>,
    parents_moved: Ticks<'w, 's, Transform, With<Children>>,
    reparented: Ticks<'w, 's, ChildOf>,
    disabled: Ticks<'w, 's, Disabled>,
    zoned: Ticks<'w, 's, Zone>,
    filled: Ticks<'w, 's, Solid>,
    meets: Ticks<'w, 's, Meets>,
}

impl ChangeTracker {
    /// Starts a sync. Returns false if some removals were missed, so that the index must start over.
    pub(super) fn begin(&mut self, world: &WorldChanges, parents: &ParentMap) -> bool {
        let (now, invalidated) = (world.now.this_run(), &mut self.invalidated);
        invalidated.clear();
        self.invalidated_keys.clear();
        self.carried_keys.clear();

        let mut is_complete = true;
        for (id, cursor) in &mut self.removals {
            if let Some(messages) = world.removals.get(*id) {
                is_complete &= cursor.missed_messages(messages) == 0;
                invalidated.extend(cursor.read(messages).cloned().map(Into::<Entity>::into));
            }
        }
        let last = self.last_sync.replace(now).filter(|_| is_complete);
        self.new_ticks = last.map_or(TickRange::EVER, |last| TickRange::between(last, now));

        self.new_ticks.each_changed(&world.parents_moved, |entity| {
            self.moved.extend(parents.is_ancestor(entity).then_some(entity))
        });
        self.new_ticks.each_changed(&world.reparented, |entity| invalidated.push(entity));
        self.new_ticks.each_changed(&world.disabled, |entity| invalidated.push(entity));
        self.new_ticks.each_changed(&world.zoned, |entity| invalidated.push(entity));
        self.new_ticks.each_changed(&world.filled, |entity| invalidated.push(entity));
        self.new_ticks.each_changed(&world.meets, |entity| invalidated.push(entity));
        is_complete
    }

    /// Also puts the despawned entities first, as a living one may have reused an index.
    pub(super) fn add_descendants(&mut self, world: &WorldChanges, parents: &ParentMap) {
        let living = self.invalidated.extract_if(.., |&mut entity| world.children.contains(entity));
        let mut living = Vec::from_iter(living);
        while let Some(entity) = living.pop() {
            if self.invalidate(entity) {
                living.extend(world.children.get(entity).into_iter().flatten().flatten());
            }
        }
        self.first_carried = self.invalidated.len();
        // No shape is below an entity that is not an ancestor, so a move skips most of a skeleton.
        while let Some(entity) = self.moved.pop() {
            let is_new = self.invalidate(entity) && self.carried_keys.insert(key(entity));
            if is_new && parents.is_ancestor(entity) {
                self.moved.extend(world.children.get(entity).into_iter().flatten().flatten());
            }
        }
    }

    /// Adds a living entity. Returns whether it is new.
    pub(super) fn invalidate(&mut self, entity: Entity) -> bool {
        let is_new = self.invalidated_keys.insert(key(entity));
        self.invalidated.extend(is_new.then_some(entity));
        is_new
    }
}

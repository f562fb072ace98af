//! Follows the asset server as it spawns levels and reloads their files.
//!
//! Bevy reloads a scene by despawning it, which would end undo and drop unsaved edits. So once the
//! inspector has worked on a level, it handles that level's reloads itself.

use std::sync::Arc;

use bevy::app::SceneSpawnerSystems;
use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::message::MessageCursor;
use bevy::ecs::query::Allow;
use bevy::prelude::*;
use bevy::world_serialization::{InstanceId, WorldInstanceReady};

use super::state::{self, Level, Levels, is_being_edited};
use super::{disk, load, members};
use crate::inspector::history::History;
use crate::inspector::status::Status;
use crate::scene::Source;

pub(super) fn add_systems(app: &mut App) {
    if app.world().contains_resource::<Assets<DynamicWorld>>() {
        let system = intercept_reloads.run_if(on_message::<AssetEvent<DynamicWorld>>);
        app.add_systems(SpawnScene, system.before(SceneSpawnerSystems::WorldInstanceSpawn));
    }
}

fn intercept_reloads(
    world: &mut World,
    mut cursor: Local<MessageCursor<AssetEvent<DynamicWorld>>>,
) {
    let mut reloaded = Vec::new();
    world.resource_scope(|world, mut events: Mut<Messages<AssetEvent<DynamicWorld>>>| {
        for event in cursor.read_mut(&mut events) {
            let AssetEvent::Modified { id } = *event else {
                continue;
            };
            let mut roots = disk::roots(world);
            roots.retain(|&root| {
                world.get::<DynamicWorldRoot>(root).is_some_and(|it| it.id() == id)
            });
            if roots.iter().any(|&root| is_being_edited(world, root)) {
                // A message cannot be removed, but Bevy's spawner ignores this kind.
                *event = AssetEvent::LoadedWithDependencies { id };
                reloaded.extend(roots);
            }
        }
    });
    for root in reloaded {
        if is_being_edited(world, root) {
            follow_file(world, root);
        } else if let Some(mut scene) = world.get_mut::<DynamicWorldRoot>(root) {
            // Another instance of the same file, which Bevy now respawns.
            scene.set_changed();
        }
    }
}

/// Loads an outside change to the root's file, unless that would drop unsaved edits.
fn follow_file(world: &mut World, root: Entity) {
    let Some(path) = disk::file_shown_by(world, root) else {
        return;
    };
    let root = Some(root);
    let file = world.resource::<Levels>().get(root).and_then(|level| level.file.as_ref());
    let holds_another_file = file.is_some_and(|(own, _)| *own != path);
    if holds_another_file || state::is_as_last_seen(world, root, &path) {
        return;
    }
    if state::has_unsaved_edits(world, root) {
        warn!("{} has changed. It is not reloaded, as there are unsaved edits.", path.display());
        world.resource_mut::<Levels>().get_mut(root).has_conflict = true;
        return;
    }
    let status = match load::load(world, root, &path) {
        Ok(summary) => Status::InSync(summary.describe("Reloaded", &path)),
        Err(error) => Status::Failed(error.to_string()),
    };
    world.insert_resource(status);
}

pub(super) fn on_spawned(
    ready: On<WorldInstanceReady>,
    roots: Query<(), (With<DynamicWorldRoot>, Allow<Disabled>)>,
    mut commands: Commands,
) {
    let WorldInstanceReady { entity: root, instance_id } = *ready;
    if roots.contains(root) {
        commands.queue(move |world: &mut World| adopt(world, root, instance_id));
    }
}

/// Makes what Bevy has just spawned below `root` the whole of that level.
fn adopt(world: &mut World, root: Entity, instance: InstanceId) {
    let spawner = world.resource::<WorldInstanceSpawner>();
    let spawned: EntityHashSet = spawner.iter_instance_entities(instance).collect();
    let path = disk::file_shown_by(world, root);
    let old_path = world.resource_mut::<Levels>().get_mut(Some(root)).spawned_path.take();
    if old_path.is_none() && path.is_some() && is_being_edited(world, root) {
        // The file was missing or broken at first, and the inspector has filled the level since.
        despawn_all(world, spawned);
        world.resource_mut::<Levels>().get_mut(Some(root)).spawned_path = path;
        return follow_file(world, root);
    }
    if old_path.is_some() {
        // Bevy despawns only what it spawned, which would leave the inspector's additions.
        let mut sourced = world.query_filtered::<Entity, (With<Source>, Allow<Disabled>)>();
        let is_stale = |entity: &Entity| {
            !spawned.contains(entity) && members::is_in_level(world, *entity, Some(root))
        };
        let stale = sourced.iter(world).filter(is_stale).collect();
        despawn_all(world, stale);
        world.resource_scope(|world, mut history: Mut<History>| {
            history.forget(|target| {
                state::affects(world, Some(root), target)
                    || target.0.is_some_and(|entity| world.get_entity(entity).is_err())
            });
        });
    }
    let Some(path) = path else {
        return;
    };

    let source = spawned.iter().find_map(|&entity| world.get::<Source>(entity));
    let document = source.map(|source| source.document.clone());
    let document = document.or_else(|| disk::read(&path).ok().map(Arc::new)).unwrap_or_default();
    for &entity in &spawned {
        if let Ok(mut entity) = world.get_entity_mut(entity) {
            // A `.meta` file can choose another loader, which gives no source.
            entity.insert_if_new(Source::default());
        }
    }
    let level = Level {
        file: Some((path.clone(), document.clone())),
        saved_revision: state::revision(world, Some(root)),
        document,
        spawned_path: Some(path.clone()),
        ..default()
    };
    let mut levels = world.resource_mut::<Levels>();
    let old = core::mem::replace(levels.get_mut(Some(root)), level);
    if old.recovery.path.is_some() {
        levels.find_recoverable();
    }
    // The game has given the open level's root another file.
    if levels.open == Some(root) && old_path.is_some_and(|old_path| old_path != path) {
        state::open(world, root);
    }
}

fn despawn_all(world: &mut World, entities: EntityHashSet) {
    for entity in entities {
        if let Ok(entity) = world.get_entity_mut(entity) {
            entity.despawn();
        }
    }
}

//! Keeps a level's unsaved edits in a file beside its own, so that they outlive the app.
//!
//! The file is written after each edit. The game can then exit, crash or despawn the level at any
//! moment, and the inspector never has to delay that.

use std::fs;
use std::path::Path;

use bevy::platform::time::Instant;
use bevy::prelude::*;
use bevy::window::WindowCloseRequested;

use super::members::{self, Root};
use super::state::{self, Levels, Recovery, SceneSummary};
use super::{disk, load, save};
use crate::inspector::history::History;
use crate::inspector::status::Status;
use crate::scene::SceneFileError;

/// The pause after a write, as a multiple of its duration. It keeps a huge level editable.
const PAUSE_FACTOR: u32 = 10;

pub(super) fn may_be_stale(
    (history, levels): (Res<History>, Res<Levels>),
    mut last_seen: Local<(u64, u64)>,
    mut removed_roots: RemovedComponents<DynamicWorldRoot>,
    mut exits: MessageReader<AppExit>,
) -> bool {
    let has_news = removed_roots.read().count() + exits.read().count() > 0;
    let is_waiting = || levels.all.values().any(|level| level.recovery.next_write.is_some());
    let now = (history.changes(), levels.save_count);
    let has_changed = core::mem::replace(&mut *last_seen, now) != now;
    has_news || has_changed || history.is_open() || is_waiting()
}

pub(super) fn update(world: &mut World) {
    let is_exiting = has_message::<AppExit>(world);
    let is_urgent = is_exiting || has_message::<WindowCloseRequested>(world);
    let roots: Vec<Root> = world.resource::<Levels>().all.keys().copied().collect();
    for root in roots {
        if members::is_despawned(world, root) {
            let mut levels = world.resource_mut::<Levels>();
            if let Some(path) = levels.all.remove(&root).and_then(|level| level.recovery.path) {
                warn!("A level was despawned. Its unsaved edits are in {}.", path.display());
                levels.find_recoverable();
            }
        } else if !state::has_unsaved_edits(world, root) {
            if let Some(path) = core::mem::take(recovery(world, root)).path {
                remove(&path);
            }
        } else {
            let is_paused = world.resource::<History>().is_open()
                || recovery(world, root).next_write.is_some_and(|time| Instant::now() < time);
            if (is_urgent || !is_paused)
                && let Err(error) = write(world, root)
            {
                let text = format!("Unsaved edits would not survive an exit: {error}");
                warn!("{text}");
                world.insert_resource(Status::Failed(text));
            }
            if let Some(path) = recovery(world, root).path.as_ref().filter(|_| is_exiting) {
                warn!("Unsaved edits are in {}. The next run offers them.", path.display());
            }
        }
    }
}

fn has_message<M: Message>(world: &World) -> bool {
    world.get_resource::<Messages<M>>().is_some_and(|messages| !messages.is_empty())
}

fn recovery(world: &mut World, root: Root) -> &mut Recovery {
    &mut world.resource_mut::<Levels>().into_inner().get_mut(root).recovery
}

fn write(world: &mut World, root: Root) -> Result<(), SceneFileError> {
    // An open step keeps one revision while its values change.
    let is_final = !world.resource::<History>().is_open();
    let revision = is_final.then_some(state::revision(world, root));
    if core::mem::replace(&mut recovery(world, root).revision, revision) == revision && is_final {
        return Ok(());
    }
    let levels = world.resource::<Levels>();
    let own_file = levels.get(root).and_then(|level| Some(&level.file.as_ref()?.0));
    let Some(level_path) = (levels.open == root).then_some(&levels.open_path).or(own_file) else {
        return Ok(());
    };
    let existing = levels.get(root).and_then(|level| level.recovery.path.clone());
    let path = existing.unwrap_or_else(|| disk::new_recovery_file(level_path));

    let start = Instant::now();
    let draft = save::draft(world, root, &path)?;
    let pause = PAUSE_FACTOR * start.elapsed();
    disk::write(&path, draft.text.as_bytes())
        .map_err(|error| SceneFileError::new(&path, None, error))?;
    // Only a huge level waits at all.
    let next_write = (pause.as_secs() > 0).then(|| Instant::now() + pause);
    *recovery(world, root) = Recovery { path: Some(path), revision, next_write };
    Ok(())
}

fn remove(path: &Path) {
    if let Err(error) = fs::remove_file(path) {
        warn!("{} could not be removed: {error}", path.display());
    }
}

/// Puts the contents of a recovery file into the open level, as unsaved edits.
pub(in crate::inspector) fn restore_recovery(
    world: &mut World,
    path: &Path,
) -> Result<SceneSummary, SceneFileError> {
    let root = world.resource::<Levels>().open;
    let (summary, _) = load::replace_contents(world, root, disk::read(path)?, true)?;
    // This becomes the level's recovery file. Earlier unsaved edits stay in their own file.
    *recovery(world, root) = Recovery { path: Some(path.to_owned()), ..default() };
    world.resource_mut::<Levels>().find_recoverable();
    Ok(summary)
}

pub(in crate::inspector) fn discard_recovery(world: &mut World, path: &Path) {
    remove(path);
    world.resource_mut::<Levels>().find_recoverable();
}

//! Levels: the sets of entities that are saved to a file and loaded from it.
//!
//! A level is what lies below one `DynamicWorldRoot`. The shapes that lie below none form one more
//! level. One level is open: the panel shows it, adds to it, and saves it to
//! [`InspectorSettings::scene_path`].

mod components;
mod disk;
mod encode;
mod load;
mod matching;
mod members;
mod recovery;
mod reload;
mod save;
mod state;

use std::path::{Path, PathBuf};

use bevy::prelude::*;
use bevy::window::ExitSystems;

pub(super) use components::{component_name, is_derived};
pub(super) use disk::{resolve, shorten};
pub(super) use load::load;
pub(super) use members::{add_to_level, is_in_level, is_level_root, is_scene_content};
pub(super) use recovery::{discard_recovery, restore_recovery};
pub(super) use save::{draft, save};
pub use state::SceneSummary;
pub(super) use state::{
    Levels, follow_settings, has_unsaved_edits, is_as_last_seen, open, root_showing,
};

#[cfg(doc)]
use super::InspectorSettings;
use crate::scene::SceneFileError;

pub(super) fn build(app: &mut App) {
    app.init_resource::<Levels>().add_observer(reload::on_spawned);
}

pub(super) fn finish(app: &mut App) {
    disk::find_asset_folder(app);
    reload::add_systems(app);
    app.add_systems(First, follow_settings.run_if(state::may_have_switched));
    if cfg!(not(target_family = "wasm")) {
        app.add_systems(Last, recovery::update.run_if(recovery::may_be_stale).after(ExitSystems));
    }
}

/// Writes a level to `path`: the one whose [`DynamicWorldRoot`] shows that file, or else the open
/// one. The file is replaced atomically, and its old text is kept with `.bak` added to the name.
///
/// A relative path starts at the folder that holds `assets`. The summary names what could not be
/// saved.
///
/// # Panics
///
/// If the app has no [`GeometryProbePlugin`](crate::GeometryProbePlugin).
pub fn save_scene(
    world: &mut World,
    path: impl AsRef<Path>,
) -> Result<SceneSummary, SceneFileError> {
    let (root, path) = level_for(world, path.as_ref());
    let draft = draft(world, root, &path)?;
    save(world, draft, false)
}

/// Replaces the contents of a level with the file at `path`, as one step of the inspector's undo.
/// The level and the path are chosen as by [`save_scene`].
///
/// An entity that matches one in the file is updated in place, and keeps the game's components.
/// The level's other entities are deleted, unless they hold something that a file cannot.
///
/// # Panics
///
/// If the app has no [`GeometryProbePlugin`](crate::GeometryProbePlugin).
pub fn load_scene(
    world: &mut World,
    path: impl AsRef<Path>,
) -> Result<SceneSummary, SceneFileError> {
    let (root, path) = level_for(world, path.as_ref());
    load(world, root, &path)
}

/// The root of the level that shows the file, or else of the open one, and the file's full path.
fn level_for(world: &mut World, path: &Path) -> (Option<Entity>, PathBuf) {
    follow_settings(world);
    let path = resolve(world, path);
    (root_showing(world, &path).or(world.resource::<Levels>().open), path)
}

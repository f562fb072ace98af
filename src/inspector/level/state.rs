//! Which level is open, and whether each level matches its file.

use core::any::TypeId;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bevy::platform::collections::{HashMap, HashSet};
use bevy::platform::time::Instant;
use bevy::prelude::*;

use super::disk;
use super::members::{self, Root};
use crate::inspector::InspectorSettings;
use crate::inspector::history::{History, Subject};
use crate::scene::Document;

/// What a save or a load did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SceneSummary {
    /// How many entities the file holds.
    pub entities: usize,
    /// A sentence for each thing that the file does not hold, or that the load removed or kept.
    pub notes: Vec<String>,
}

impl SceneSummary {
    /// The text for the status line.
    pub(in crate::inspector) fn describe(&self, verb: &str, path: &Path) -> String {
        let noun = if self.entities == 1 { "entity" } else { "entities" };
        let path = disk::shorten(path).display();
        let mut text = format!("{verb} {path}: {} {noun}.", self.entities);
        text.extend(self.notes.iter().flat_map(|note| [" ", note]));
        text
    }
}

#[derive(Resource, Default)]
pub(in crate::inspector) struct Levels {
    pub open: Root,
    /// The settings' `scene_path`, made absolute.
    pub open_path: PathBuf,
    /// Recovery files for `open_path` that no level of this run is writing, oldest first.
    pub recoverable: Vec<PathBuf>,
    /// How many times a level has been brought into agreement with its file.
    pub(super) save_count: u64,
    pub(super) all: HashMap<Root, Level>,
}

#[derive(Default)]
pub(in crate::inspector) struct Level {
    /// The file that it was last read from or written to, as the file was then.
    pub(super) file: Option<(PathBuf, Arc<Document>)>,
    /// The history's revision at that moment.
    pub(super) saved_revision: u64,
    /// The source of a save's resources and outer comments. Unlike `file`, undo restores it.
    pub(super) document: Arc<Document>,
    /// The file that Bevy has spawned below the root.
    pub(super) spawned_path: Option<PathBuf>,
    /// The inspector has saved or loaded it since Bevy spawned it.
    pub(super) is_managed: bool,
    /// The file changed while the level had unsaved edits.
    pub has_conflict: bool,
    pub(super) recovery: Recovery,
}

/// The file that holds a level's unsaved edits.
#[derive(Default)]
pub(super) struct Recovery {
    pub path: Option<PathBuf>,
    pub revision: Option<u64>,
    pub next_write: Option<Instant>,
}

impl Levels {
    pub fn get(&self, root: Root) -> Option<&Level> {
        self.all.get(&root)
    }

    pub fn get_mut(&mut self, root: Root) -> &mut Level {
        self.all.entry(root).or_default()
    }

    pub(super) fn find_recoverable(&mut self) {
        let mut found = disk::recovery_files(&self.open_path);
        found.retain(|path| {
            self.all.values().all(|level| level.recovery.path.as_ref() != Some(path))
        });
        self.recoverable = found;
    }
}

/// Whether an edit of `target` changes what the level would save.
pub(super) fn affects(world: &World, root: Root, (entity, type_id): Subject) -> bool {
    match type_id == TypeId::of::<Document>() {
        true => entity == root,
        false => entity.is_some_and(|entity| members::is_in_level(world, entity, root)),
    }
}

pub(super) fn revision(world: &World, root: Root) -> u64 {
    world.resource::<History>().revision(|target| affects(world, root, target))
}

/// Whether the inspector has edited, saved or loaded the level since Bevy spawned it.
pub(super) fn is_being_edited(world: &World, root: Entity) -> bool {
    world.resource::<Levels>().get(Some(root)).is_some_and(|level| level.is_managed)
        || world.resource::<History>().has_step_for(|target| affects(world, Some(root), target))
}

pub(in crate::inspector) fn has_unsaved_edits(world: &World, root: Root) -> bool {
    let saved = world.resource::<Levels>().get(root).map_or(0, |level| level.saved_revision);
    revision(world, root) != saved
}

/// Whether the file at `path` holds just what the level last read from it or wrote to it.
pub(in crate::inspector) fn is_as_last_seen(world: &World, root: Root, path: &Path) -> bool {
    let file = world.resource::<Levels>().get(root).and_then(|level| level.file.as_ref());
    file.is_some_and(|(seen_path, seen)| {
        seen_path == path && disk::read(path).is_ok_and(|now| now.text == seen.text)
    })
}

/// Records that the level and the file at `path` now agree.
pub(super) fn mark_saved(world: &mut World, root: Root, path: PathBuf, document: Arc<Document>) {
    let revision = revision(world, root);
    let mut levels = world.resource_mut::<Levels>();
    levels.save_count += 1;
    let level = levels.get_mut(root);
    level.document = document.clone();
    level.file = Some((path, document));
    level.saved_revision = revision;
    level.is_managed = true;
    level.has_conflict = false;
}

/// The root that shows the file at the resolved `path`. Of several, the open one comes first.
pub(in crate::inspector) fn root_showing(world: &World, path: &Path) -> Option<Entity> {
    // A game may show one file a thousand times, and resolving a path asks the file system.
    let mut seen = HashSet::new();
    let roots = world.resource::<Levels>().open.into_iter().chain(disk::roots(world));
    let mut roots = roots.filter(|&root| {
        world.get::<DynamicWorldRoot>(root).is_some_and(|scene| seen.insert(scene.id()))
    });
    roots.find(|&root| disk::file_shown_by(world, root).as_deref() == Some(path))
}

pub(super) fn may_have_switched(
    settings: Res<InspectorSettings>,
    roots: Query<(), Changed<DynamicWorldRoot>>,
    mut last_path: Local<Option<PathBuf>>,
) -> bool {
    let is_new_path = last_path.as_ref() != Some(&settings.scene_path);
    if is_new_path {
        *last_path = Some(settings.scene_path.clone());
    }
    is_new_path || !roots.is_empty()
}

/// Opens the level below `root`, if that shows a file on disk.
pub(in crate::inspector) fn open(world: &mut World, root: Entity) {
    if let Some(shown) = disk::file_shown_by(world, root) {
        let mut levels = world.resource_mut::<Levels>();
        levels.open = Some(root);
        let path = levels.get_mut(Some(root)).file.as_ref().map_or(shown, |(own, _)| own.clone());
        world.resource_mut::<InspectorSettings>().scene_path = disk::shorten(&path).to_owned();
        follow_settings(world);
    }
}

/// Opens the level that shows `scene_path`. If none does, the open level stays open.
pub(in crate::inspector) fn follow_settings(world: &mut World) {
    let path = disk::resolve(world, &world.resource::<InspectorSettings>().scene_path);
    let showing = root_showing(world, &path);
    let is_gone = members::is_despawned(world, world.resource::<Levels>().open);
    let mut levels = world.resource_mut::<Levels>();
    let is_new_path = levels.open_path != path;
    // A despawned level stays open, or the next save would put other shapes in its file.
    if showing.is_some() || (is_new_path && is_gone) {
        levels.open = showing;
    }
    let open = levels.open;
    levels.get_mut(open);
    if is_new_path {
        levels.open_path = path;
        levels.find_recoverable();
    }
}

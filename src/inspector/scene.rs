//! Saves and loads the geometry as a Bevy `.scn.ron` file.

mod format;
mod merge;
mod node;

use core::fmt;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use bevy::prelude::*;
use bevy::world_serialization::{DynamicWorldRoot, WorldInstanceReady};

use super::{InspectorSettings, hierarchy, history};
use crate::MeshShape;
use node::Node;

/// What a save or a load did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SceneSummary {
    /// How many entities the file holds.
    pub entities: usize,
    /// A sentence for each thing that the file does not hold, or that the load removed.
    pub notes: Vec<String>,
}

/// Why a save or a load failed. Neither the file nor the world has been changed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SceneFileError {
    /// The file.
    pub path: PathBuf,
    /// The line at fault, counted from 1, if the file could be read.
    pub line: Option<usize>,
    /// What is wrong.
    pub cause: String,
}

impl fmt::Display for SceneFileError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}: {}", self.path.display(), self.cause),
            None => write!(f, "{}: {}", self.path.display(), self.cause),
        }
    }
}

impl core::error::Error for SceneFileError {}

impl SceneFileError {
    fn new(path: &Path, line: Option<usize>, cause: impl ToString) -> Self {
        Self { path: path.to_owned(), line, cause: cause.to_string() }
    }
}

/// On the root of a level: the entities that its next hot reload will bring again from the file.
#[derive(Component)]
struct Saved(Vec<Entity>);

pub(super) fn plugin(app: &mut App) {
    node::register(&mut app.world().resource::<AppTypeRegistry>().write());
    app.add_observer(drop_saved_originals);
}

/// Writes the shapes, probes, names, layers, poses and hierarchy to `path`, replacing the file
/// atomically and creating its folder if need be.
///
/// If a [`DynamicWorldRoot`] shows that file, only what is below that root is saved.
pub fn save_scene(
    world: &mut World,
    path: impl AsRef<Path>,
) -> Result<SceneSummary, SceneFileError> {
    let path = path.as_ref();
    let level = level_root(world, path);
    let rows = hierarchy::rows(world, level);
    let nodes = rows.iter().map(|row| Node::read(world.entity(row.entity), row.parent));
    let text =
        format::write(nodes.collect()).map_err(|error| SceneFileError::new(path, None, error))?;
    replace_file(path, &text).map_err(|error| SceneFileError::new(path, None, error))?;

    let entities = || rows.iter().map(|row| world.entity(row.entity));
    let mut notes = Vec::new();
    let others = node::other_components(world, entities());
    if !others.is_empty() {
        notes.push(format!("Components not saved: {}.", others.join(", ")));
    }
    let meshes = entities().filter(EntityRef::contains::<MeshShape>).count();
    if meshes > 0 {
        notes.push(format!("Mesh shapes saved without their meshes: {meshes}."));
    }
    if let Some(level) = level {
        let is_geometry = |row: &&hierarchy::Row| {
            hierarchy::Kind::of(world.entity(row.entity)) != hierarchy::Kind::Group
        };
        let inside = rows.iter().filter(is_geometry).count();
        let outside =
            world.query_filtered::<(), hierarchy::Geometry>().iter(world).count() - inside;
        if outside > 0 {
            notes.push(format!("Shapes and probes outside this level, not saved: {outside}."));
        }
        let saved = rows.iter().map(|row| row.entity).collect();
        world.entity_mut(level).insert(Saved(saved));
    }
    Ok(SceneSummary { entities: rows.len(), notes })
}

/// Makes the world's geometry that of the file at `path`, as one step of the inspector's undo.
///
/// An entity with the same name, kind and parent as one in the file is updated in place, and keeps
/// the game's own components. Other shapes and probes are deleted. If a [`DynamicWorldRoot`] shows
/// that file, only what is below that root is touched.
///
/// # Panics
///
/// If the app has no [`GeometryProbePlugin`](crate::GeometryProbePlugin).
pub fn load_scene(
    world: &mut World,
    path: impl AsRef<Path>,
) -> Result<SceneSummary, SceneFileError> {
    let path = path.as_ref();
    let bytes = std::fs::read(path).map_err(|error| SceneFileError::new(path, None, error))?;
    let nodes =
        format::read(&bytes).map_err(|flaw| SceneFileError::new(path, flaw.line, flaw.cause))?;
    let level = level_root(world, path);
    let removed = history::step(world, |world| merge::merge(world, level, &nodes));
    let note = format!("Shapes and probes removed, as they are not in the file: {removed}.");
    Ok(SceneSummary {
        entities: nodes.len(),
        notes: (removed > 0).then_some(note).into_iter().collect(),
    })
}

fn replace_file(path: &Path, text: &str) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder)?;
    }
    // Through a link, it is the target that must be replaced.
    let mut file = AtomicWriteFile::open(path.canonicalize().as_deref().unwrap_or(path))?;
    file.write_all(text.as_bytes())?;
    file.commit()
}

/// The entity under which the asset server has spawned the file at `path`.
fn level_root(world: &mut World, path: &Path) -> Option<Entity> {
    let mut roots = world.query::<(Entity, &DynamicWorldRoot)>();
    let shown =
        roots.iter(world).filter_map(|(entity, root)| Some((root.0.path()?.path(), entity)));
    shown
        .filter(|(asset, _)| path.ends_with(asset))
        .max_by_key(|(asset, entity)| (asset.as_os_str().len(), *entity))
        .map(|(_, entity)| entity)
}

/// Puts a new entity into the level being edited, if there is one, without moving it.
pub(super) fn place_in_level(world: &mut World, entity: Entity) {
    let path = world.resource::<InspectorSettings>().scene_path.clone();
    if let Some(level) = level_root(world, &path)
        && let (Some(frame), Some(&pose)) =
            (world.get::<GlobalTransform>(level), world.get::<Transform>(entity))
    {
        let local = GlobalTransform::from(pose).reparented_to(frame);
        world.entity_mut(entity).insert((local, ChildOf(level)));
    }
}

/// Bevy's hot reload despawns only what it spawned, which would leave added shapes there twice.
fn drop_saved_originals(
    ready: On<WorldInstanceReady>,
    saved: Query<&Saved>,
    mut commands: Commands,
) {
    if let Ok(Saved(originals)) = saved.get(ready.entity) {
        for &original in originals {
            commands.entity(original).try_despawn();
        }
        commands.entity(ready.entity).remove::<Saved>();
    }
}

//! Where a level's files are, and how they are read and replaced.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{fs, io};

use bevy::asset::io::AssetSourceId;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::Allow;
use bevy::prelude::*;

use crate::inspector::hierarchy::Deleted;
use crate::scene::{Document, SceneFileError};

const BACKUP_SUFFIX: &str = ".bak";
const RECOVERY_SUFFIX: &str = ".unsaved";

#[derive(Resource)]
struct AssetFolder(PathBuf);

pub(super) fn find_asset_folder(app: &mut App) {
    if let Some(plugin) = app.get_added_plugins::<AssetPlugin>().first() {
        let folder = base_path().join(&plugin.file_path);
        app.insert_resource(AssetFolder(folder));
    }
}

/// The folder in which the asset server looks for `assets`.
fn base_path() -> PathBuf {
    cfg_select! {
        target_family = "wasm" => PathBuf::new(),
        _ => bevy::asset::io::file::FileAssetReader::get_base_path(),
    }
}

/// The absolute path, with links followed, so that one file has one path.
pub(in crate::inspector) fn resolve(world: &World, path: &Path) -> PathBuf {
    // An asset path names its level's file, wherever the game keeps its assets.
    let in_assets = path.strip_prefix("assets").unwrap_or(path.trim_prefix("./assets"));
    let names_it = |&root: &Entity| asset_path(world, root).is_some_and(|asset| asset == in_assets);
    let named = roots(world).into_iter().find(names_it);
    named.and_then(|root| file_shown_by(world, root)).unwrap_or(canonical(&base_path().join(path)))
}

/// The resolved `path` as a user would type it.
pub(in crate::inspector) fn shorten(path: &Path) -> &Path {
    path.trim_prefix(canonical(&base_path()))
}

/// Also works for a file or folder that does not exist yet.
fn canonical(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => canonical(folder).join(name),
        _ => path.to_owned(),
    })
}

pub(super) fn roots(world: &World) -> Vec<Entity> {
    type Roots = (With<DynamicWorldRoot>, Allow<Disabled>);
    let query = world.try_query_filtered::<Entity, Roots>();
    let mut roots: Vec<_> = query.map_or(Vec::new(), |mut query| query.iter(world).collect());
    roots.retain(|&root| !world.entity(root).contains::<Deleted>());
    roots.sort_unstable_by_key(|root| root.index_u32());
    roots
}

fn asset_path(world: &World, root: Entity) -> Option<&Path> {
    let path = world.get::<DynamicWorldRoot>(root)?.0.path()?;
    (*path.source() == AssetSourceId::Default).then(|| path.path())
}

pub(super) fn file_shown_by(world: &World, root: Entity) -> Option<PathBuf> {
    Some(canonical(&world.get_resource::<AssetFolder>()?.0.join(asset_path(world, root)?)))
}

pub(super) fn read(path: &Path) -> Result<Document, SceneFileError> {
    let bytes = fs::read(path).map_err(|error| SceneFileError::new(path, None, error))?;
    Document::parse(path, &bytes)
}

/// Replaces the file, and returns the backup of the old one if that was different.
pub(super) fn write_with_backup(path: &Path, text: &str) -> io::Result<Option<PathBuf>> {
    let backup = match fs::read(path) {
        // Saving twice must not replace the backup with a copy of the new file.
        Ok(old) if old == text.as_bytes() => return Ok(None),
        Ok(old) => {
            let backup = with_suffix(path, BACKUP_SUFFIX);
            write(&backup, &old).map_err(|error| {
                io::Error::other(format!("its backup {} failed: {error}", backup.display()))
            })?;
            Some(backup)
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    write(path, text.as_bytes()).map(|()| backup)
}

/// Writes the whole file or none of it, and creates its folder if need be.
pub(super) fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    cfg_select! {
        target_family = "wasm" => fs::write(path, bytes),
        _ => {
            let mut file = atomic_write_file::AtomicWriteFile::open(path)?;
            io::Write::write_all(&mut file, bytes)?;
            file.commit()
        }
    }
}

fn with_suffix(path: &Path, suffix: impl AsRef<OsStr>) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// The recovery files of the level at `path`, with their numbers.
fn numbered_recovery_files(path: &Path) -> Vec<(u32, PathBuf)> {
    let prefix = with_suffix(path, RECOVERY_SUFFIX).to_string_lossy().into_owned();
    let entries = path.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten();
    let files = entries.flatten().map(|entry| entry.path());
    let number = |file: &Path| file.to_string_lossy().strip_prefix(&prefix)?.parse().ok();
    let mut found: Vec<_> = files.filter_map(|file| Some((number(&file)?, file))).collect();
    found.sort_unstable();
    found
}

/// Oldest first.
pub(super) fn recovery_files(path: &Path) -> Vec<PathBuf> {
    numbered_recovery_files(path).into_iter().map(|(_, file)| file).collect()
}

/// A name that no earlier run has used.
pub(super) fn new_recovery_file(path: &Path) -> PathBuf {
    let last = numbered_recovery_files(path).last().map_or(0, |(number, _)| *number);
    with_suffix(path, format!("{RECOVERY_SUFFIX}{}", u64::from(last) + 1))
}

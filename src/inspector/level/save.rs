//! Writes a level as a scene file, keeping the ids, order, comments and layout that the file had.

use core::fmt::Write;
use core::sync::atomic::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bevy::ecs::entity::{EntityHashMap, EntityHashSet};
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::Allow;
use bevy::prelude::*;

use super::components::{is_derived_type, is_editable_type};
use super::disk;
use super::encode::{AssetAccess, Encoder};
use super::members::{self, Member, Root};
use super::state::{self, Levels, SceneSummary};
use crate::inspector::hierarchy::{AnyShape, Deleted, label, name_list};
use crate::inspector::history;
use crate::scene::{Decoder, Document, SceneFileError, Source, comments_in};

const HEADER: &str = "// bevy_geometry_probe scene, format 1";

/// A level as text, which has not been written yet.
pub(in crate::inspector) struct Draft {
    root: Root,
    path: PathBuf,
    pub(super) text: String,
    /// In the order of the text.
    entities: Vec<Entity>,
    /// A sentence for each kind of thing that the text does not hold.
    pub losses: Vec<String>,
}

/// The names of entities, by what happens to them.
type Losses = BTreeMap<String, Vec<String>>;

pub(in crate::inspector) fn draft(
    world: &mut World,
    root: Root,
    path: &Path,
) -> Result<Draft, SceneFileError> {
    let refuse = |cause| Err(SceneFileError::new(path, None, cause));
    let level = world.resource_mut::<Levels>().into_inner().get_mut(root);
    let (previous, is_unread) = (level.document.clone(), level.file.is_none());
    if members::is_despawned(world, root) {
        return refuse("the game has despawned this level, so there is nothing to save");
    }
    if is_unread && root.is_some() && state::root_showing(world, path) == root && path.exists() {
        return refuse("this level has not been loaded, so saving it would empty the file");
    }
    let mut members = members::members(world, root);
    let ids = assign_ids(world, &members, &previous);
    let parents: EntityHashMap<Entity> = (members.iter())
        .filter_map(|member| Some((member.entity, members[member.parent?].entity)))
        .collect();
    let old_order: EntityHashMap<usize> =
        previous.entities.iter().enumerate().map(|(index, entry)| (entry.id, index)).collect();
    members.sort_by_key(|member| old_order.get(&ids[&member.entity]).unwrap_or(&usize::MAX));
    let entities: Vec<Entity> = members.iter().map(|member| member.entity).collect();

    let mut losses = Losses::new();
    let despawned = despawned_by_game(world, root, &previous, &ids);
    if !despawned.is_empty() {
        losses.insert("Dropped from the file, as the game has removed them:".into(), despawned);
    }
    let registry = world.resource::<AppTypeRegistry>().read();
    let mut assets = AssetAccess::new(world);
    let decoder = Decoder::new(&registry, &mut assets);
    let mut encoder =
        Encoder { world, registry: &registry, decoder, ids: &ids, document: &previous };

    let mut text = preamble(&previous);
    for &entity in &entities {
        let mut components = components(&mut encoder, entity, &mut losses);
        let id = |entity: &Entity| ids[entity].to_bits().to_string();
        if let Some(parent) = parents.get(&entity) {
            components.insert(ChildOf::type_path(), format!("({})", id(parent)));
        }
        let children = world.get::<Children>(entity).into_iter().flatten();
        let children: Vec<_> =
            children.filter(|&child| parents.contains_key(child)).map(id).collect();
        if !children.is_empty() {
            components.insert(Children::type_path(), format!("([{}])", children.join(", ")));
        }
        write_entity(&mut text, ids[&entity], world.get(entity), &components);
    }
    text.push_str("  },\n)\n");
    write_comments(&mut text, "", &previous.footer);

    let losses = losses.into_iter().map(|(what, names)| format!("{what} {}.", name_list(&names)));
    Ok(Draft { root, path: path.to_owned(), text, entities, losses: losses.collect() })
}

/// With `becomes_own_file` off, a path that is not the level's own gets only a copy.
pub(in crate::inspector) fn save(
    world: &mut World,
    draft: Draft,
    becomes_own_file: bool,
) -> Result<SceneSummary, SceneFileError> {
    let Draft { root, path, text, entities, losses: mut notes } = draft;
    let document = Arc::new(Document::parse(&path, text.as_bytes())?);
    let is_expected = state::is_as_last_seen(world, root, &path);
    let backup = disk::write_with_backup(&path, &text)
        .map_err(|error| SceneFileError::new(&path, None, error))?;
    if let Some(backup) = backup.filter(|_| !is_expected) {
        notes.push(format!("The other version is kept as {}.", backup.display()));
    }
    let mut geometry = world.query_filtered::<Entity, AnyShape>();
    let is_outside = |&entity: &Entity| !members::is_in_level(world, entity, root);
    let outside = geometry.iter(world).filter(is_outside).count();
    if outside > 0 {
        notes.push(format!("Shapes and probes outside this level, not saved: {outside}."));
    }

    let levels = world.resource::<Levels>();
    let file = levels.get(root).and_then(|level| level.file.as_ref());
    if becomes_own_file
        || (levels.open == root && levels.open_path == path)
        || file.map_or(root.is_none(), |(own, _)| *own == path)
        || root.is_some_and(|root| disk::file_shown_by(world, root).as_ref() == Some(&path))
    {
        history::commit(world);
        for (index, &entity) in entities.iter().enumerate() {
            world.entity_mut(entity).insert(Source::new(&document, index));
        }
        state::mark_saved(world, root, path, document);
    }
    Ok(SceneSummary { entities: entities.len(), notes })
}

/// Each entity keeps the id that it had, because a component that is kept as text may name it.
fn assign_ids(
    world: &World,
    members: &[Member],
    previous: &Arc<Document>,
) -> EntityHashMap<Entity> {
    let (mut ids, mut used) = (EntityHashMap::default(), EntityHashSet::default());
    for is_current in [true, false] {
        for member in members {
            if let Some(source) = world.get::<Source>(member.entity)
                && Arc::ptr_eq(&source.document, previous) == is_current
                && let Some(entry) = source.entry()
                && used.insert(entry.id)
            {
                ids.insert(member.entity, entry.id);
            }
        }
    }
    used.extend(previous.entities.iter().map(|entry| entry.id));
    // Small ids keep the file readable. Bevy reserves 0 and 1.
    let mut unused = (2..).filter_map(Entity::try_from_bits).filter(|id| !used.contains(id));
    for member in members {
        ids.entry(member.entity).or_insert_with(|| unused.next().unwrap_or(Entity::PLACEHOLDER));
    }
    ids
}

/// The names of the file's entities that have left the level, but not through the inspector.
fn despawned_by_game(
    world: &mut World,
    root: Root,
    previous: &Document,
    ids: &EntityHashMap<Entity>,
) -> Vec<String> {
    let mut accounted_for: EntityHashSet = ids.values().copied().collect();
    let mut deleted = world.query_filtered::<(Entity, &Source), (With<Deleted>, Allow<Disabled>)>();
    let deleted =
        deleted.iter(world).filter(|&(entity, _)| members::is_in_level(world, entity, root));
    accounted_for.extend(deleted.filter_map(|(_, source)| Some(source.entry()?.id)));

    let missing = previous.entities.iter().filter(|entry| {
        !accounted_for.contains(&entry.id) && !entry.is_discarded.load(Ordering::Relaxed)
    });
    let names = missing.map(|entry| {
        let name = entry.components.iter().find(|entry| entry.type_path == Name::type_path());
        let name = name.and_then(|name| ron::from_str(previous.value(name)).ok());
        name.unwrap_or_else(|| format!("entity {}", entry.id.to_bits()))
    });
    names.collect()
}

/// The text of each component, by type path. It includes what the file held and the world cannot.
fn components<'w>(
    encoder: &mut Encoder<'w>,
    entity: Entity,
    losses: &mut Losses,
) -> BTreeMap<&'w str, String> {
    let (world, encoded) = (encoder.world, encoder.entity(entity));
    let mut lose = |what: String| losses.entry(what).or_default().push(label(world, entity));
    for phrase in BTreeSet::from_iter(encoded.unsaveable) {
        lose(format!("Not saved: {phrase}, on"));
    }
    let mut components: BTreeMap<&str, String> = encoded.saved.into_iter().collect();
    let Some(source) = world.get::<Source>(entity) else {
        return components;
    };
    for entry in source.components() {
        let type_path = entry.type_path.as_str();
        let is_link = [ChildOf::type_path(), Children::type_path()].contains(&type_path);
        if is_link || components.contains_key(type_path) {
            continue;
        }
        let known = encoder.registry.get_with_type_path(type_path);
        let is_removed = |id| !world.entity(entity).contains_type_id(id);
        match known.filter(|known| is_removed(known.type_id()) && !is_derived_type(type_path)) {
            None => drop(components.insert(type_path, source.document.value(entry).to_owned())),
            Some(_) if is_editable_type(type_path) => {}
            Some(known) => {
                let name = known.type_info().type_path_table().short_path();
                lose(format!("Dropped from the file: {name}, which the game has removed from"));
            }
        }
    }
    components
}

/// All that comes before the first entity.
fn preamble(previous: &Document) -> String {
    let mut text = String::new();
    if !previous.header.iter().any(|comment| comment == HEADER) {
        _ = writeln!(text, "{HEADER}");
    }
    write_comments(&mut text, "", &previous.header);
    for (extension, _) in previous.extensions.iter_names() {
        _ = writeln!(text, "#![enable({})]", extension.to_lowercase());
    }
    text.push_str("(\n  resources: {");
    for entry in &previous.resources {
        text.push('\n');
        write_entry(&mut text, "    ", &entry.comments, &entry.type_path, previous.value(entry));
    }
    text.push_str(if previous.resources.is_empty() { "" } else { "\n  " });
    text + "},\n  entities: {\n"
}

fn write_entity(
    text: &mut String,
    id: Entity,
    source: Option<&Source>,
    components: &BTreeMap<&str, String>,
) {
    let old = source.and_then(Source::entry);
    write_comments(text, "    ", old.map_or(&[], |entry| &entry.comments));
    _ = writeln!(text, "    {}: (\n      components: {{", id.to_bits());
    let old_components = old.map_or(&[][..], |entry| &entry.components);
    let position = |name: &str| old_components.iter().position(|entry| entry.type_path == name);
    let mut components: Vec<_> = components.iter().collect();
    components.sort_by_key(|(name, _)| position(name).unwrap_or(usize::MAX));
    for (name, value) in components {
        let mut comments = Vec::new();
        if let (Some(source), Some(index)) = (source, position(name)) {
            comments.clone_from(&old_components[index].comments);
            // A value that is written anew has no place for the comments that were inside it.
            let old_value = source.document.value(&old_components[index]);
            if old_value != value {
                comments.extend(comments_in(old_value));
            }
        }
        write_entry(text, "        ", &comments, name, value);
        text.push('\n');
    }
    text.push_str("      },\n    ),\n");
}

fn write_entry(text: &mut String, indent: &str, comments: &[String], name: &str, value: &str) {
    write_comments(text, indent, comments);
    _ = write!(text, "{indent}{name:?}: {value},");
}

fn write_comments(text: &mut String, indent: &str, comments: &[String]) {
    for comment in comments {
        _ = writeln!(text, "{indent}{comment}");
    }
}

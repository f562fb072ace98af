//! Makes a level agree with a file, keeping the entities that the two have in common.

use core::any::TypeId;
use std::path::Path;
use std::sync::Arc;

use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::relationship::RelationshipAccessor;
use bevy::platform::collections::HashSet;
use bevy::prelude::*;
use bevy::reflect::TypeRegistry;

use super::components::{ReflectedEdit, is_derived_type, is_editable_type, is_required};
use super::disk;
use super::encode::{AssetAccess, Encoder};
use super::matching::match_entities;
use super::members::{self, Member, Root};
use super::state::{self, Levels, SceneSummary};
use crate::inspector::hierarchy::{self, Kind, label, name_list};
use crate::inspector::history::{self, Edit, Subject};
use crate::scene::{Decoded, Decoder, Document, SceneFileError, Source};

/// Loads the file at the resolved `path`, which becomes the level's file.
pub(in crate::inspector) fn load(
    world: &mut World,
    root: Root,
    path: &Path,
) -> Result<SceneSummary, SceneFileError> {
    let file = world.resource::<Levels>().get(root).and_then(|level| level.file.as_ref());
    let is_same_file = file.is_some_and(|(own, _)| own == path);
    let (summary, document) = replace_contents(world, root, disk::read(path)?, is_same_file)?;
    state::mark_saved(world, root, path.to_owned(), document);
    Ok(summary)
}

/// One step of undo. Nothing changes unless the whole document passes its checks.
pub(super) fn replace_contents(
    world: &mut World,
    root: Root,
    document: Document,
    is_same_file: bool,
) -> Result<(SceneSummary, Arc<Document>), SceneFileError> {
    if members::is_despawned(world, root) {
        let cause = "the game has despawned the level that this would be loaded into";
        return Err(SceneFileError::new(&document.path, None, cause));
    }
    let registry = world.resource::<AppTypeRegistry>().clone();
    let registry = registry.read();
    let mut assets = AssetAccess::new(world);
    let scene = Decoder::new(&registry, &mut assets).scene(document)?;
    let members = members::members(world, root);
    let matches = match_entities(world, &members, &scene, is_same_file);
    let Plan { deleted, kept, protected } = plan(world, &registry, &members, &scene, &matches);

    let mut notes = scene.warnings.clone();
    if !deleted.is_empty() {
        notes.push(format!("Entities removed, as they are not in the file: {}.", deleted.len()));
    }
    if !kept.is_empty() {
        let names = name_list(&kept);
        notes
            .push(format!("Not in the file, but kept, as a file cannot hold them whole: {names}."));
    }
    let Decoded { document, mut components, hierarchy, resources, .. } = scene;
    if !resources.is_empty() {
        notes.push("The file's resources are not applied, and stay in it.".into());
    }

    history::step(world, |world| {
        history::apply(world, DocumentEdit { root, document: document.clone() });
        for &entity in &deleted {
            history::delete(world, entity);
        }
        let mut entities = vec![Entity::PLACEHOLDER; matches.len()];
        for &index in &hierarchy.order {
            let parent = hierarchy.parents[index].map(|parent| entities[parent]).or(root);
            entities[index] = match matches[index] {
                Some(member) => members[member].entity,
                None => spawn(world, parent),
            };
        }
        let ids = document.entities.iter().map(|entry| entry.id);
        let mut mapper = WorldIds(ids.zip(entities.iter().copied()).collect());
        for &index in &hierarchy.order {
            let entity = entities[index];
            let values = core::mem::take(&mut components[index]);
            remove_missing(world, &registry, entity, &values);
            for value in values {
                let is_new = matches[index].is_none();
                if let Some(mut edit) = edit_for(world, &registry, entity, value, &mut mapper)
                    && !protected.contains(&edit.target())
                {
                    // Undo disables the whole of a new entity, so its components need no undo record.
                    match is_new {
                        true => drop(edit.swap(world)),
                        false => history::apply(world, edit),
                    }
                }
            }
            history::set(world, entity, Some(Source::new(&document, index)));
        }
    });
    Ok((SceneSummary { entities: matches.len(), notes }, document))
}

struct Plan {
    deleted: Vec<Entity>,
    /// The names of the entities that stay only because no file could bring them back.
    kept: Vec<String>,
    /// The components that must not be replaced, for the same reason.
    protected: HashSet<Subject>,
}

fn plan(
    world: &World,
    registry: &TypeRegistry,
    members: &[Member],
    scene: &Decoded,
    matches: &[Option<usize>],
) -> Plan {
    let ids = members.iter().map(|member| (member.entity, member.entity)).collect();
    let mut assets = AssetAccess::new(world);
    let decoder = Decoder::new(registry, &mut assets);
    let mut encoder = Encoder { world, registry, decoder, ids: &ids, document: &scene.document };
    let mut plan = Plan { deleted: Vec::new(), kept: Vec::new(), protected: default() };

    let mut stays = vec![false; members.len()];
    for (values, member) in scene.components.iter().zip(matches) {
        let Some(member) = *member else {
            continue;
        };
        stays[member] = true;
        let entity = world.entity(members[member].entity);
        for info in values.iter().filter_map(|value| value.get_represented_type_info()) {
            if !is_editable_type(info.type_path())
                && let Some(id) = world.components().get_id(info.type_id())
                && entity.contains_id(id)
                && encoder.component(entity, id).is_err()
            {
                plan.protected.insert((Some(entity.id()), info.type_id()));
            }
        }
    }
    for (index, member) in members.iter().enumerate().rev() {
        let entity = world.entity(member.entity);
        // A parent that code has spawned is the game's own, and may have other uses.
        stays[index] |= Kind::of(entity) == Kind::Other && !entity.contains::<Source>();
        if !stays[index]
            && (hierarchy::carries_camera(world, member.entity)
                || !encoder.entity(member.entity).unsaveable.is_empty())
        {
            stays[index] = true;
            plan.kept.push(label(world, member.entity));
        }
        match (stays[index], member.parent) {
            (false, _) => plan.deleted.push(member.entity),
            (true, Some(parent)) => stays[parent] = true,
            (true, None) => {}
        }
    }
    plan
}

fn spawn(world: &mut World, parent: Option<Entity>) -> Entity {
    let mut entity = world.spawn_empty();
    if let Some(parent) = parent {
        entity.insert(ChildOf(parent));
    }
    let entity = entity.id();
    history::record_spawn(world, entity);
    entity
}

/// `None` if the entity has the value already, or gets it in another way.
fn edit_for(
    world: &mut World,
    registry: &TypeRegistry,
    entity: Entity,
    mut value: Box<dyn PartialReflect>,
    mapper: &mut WorldIds,
) -> Option<ReflectedEdit> {
    let info = value.get_represented_type_info()?;
    let component = registry.get_type_data::<ReflectComponent>(info.type_id())?;
    let id = component.register_component(world);
    let relationship = world.components().get_info(id)?.relationship_accessor();
    // Bevy fills the target of a relationship when the other side is inserted.
    if is_derived_type(info.type_path())
        || matches!(relationship, Some(RelationshipAccessor::RelationshipTarget { .. }))
    {
        return None;
    }
    if let Some(value) = value.try_as_reflect_mut() {
        component.map_entities(value, mapper);
    }
    let current = component.reflect(world.get_entity(entity).ok()?);
    let is_same = current.and_then(|current| current.reflect_partial_eq(value.as_ref()));
    let edit = ReflectedEdit { entity, type_id: info.type_id(), value: Some(value) };
    (is_same != Some(true)).then_some(edit)
}

/// Removes what the panel edits or a file gave, if `values` lacks it. What the game added stays.
fn remove_missing(
    world: &mut World,
    registry: &TypeRegistry,
    entity: Entity,
    values: &[Box<dyn PartialReflect>],
) {
    let Ok(current) = world.get_entity(entity) else {
        return;
    };
    let old = current.get::<Source>().map_or(&[][..], Source::components);
    let edits = current.archetype().components().iter().filter_map(|&id| {
        let type_id = world.components().get_info(id)?.type_id()?;
        let registration = registry.get(type_id)?;
        let type_path = registration.type_info().type_path();
        let is_given = values.iter().any(|value| {
            value.get_represented_type_info().is_some_and(|info| info.type_id() == type_id)
        });
        let is_ours =
            is_editable_type(type_path) || old.iter().any(|entry| entry.type_path == type_path);
        if is_given || !is_ours || is_derived_type(type_path) {
            return None;
        }
        let value = match is_required(world, current, id) || type_id == TypeId::of::<Transform>() {
            true => Some(registration.data::<ReflectDefault>()?.default().into_partial_reflect()),
            false => None,
        };
        Some(ReflectedEdit { entity, type_id, value })
    });
    for edit in Vec::from_iter(edits) {
        history::apply(world, edit);
    }
}

/// Maps ids in the file to entities. An id that the file does not define names no entity.
struct WorldIds(EntityHashMap<Entity>);

impl EntityMapper for WorldIds {
    fn get_mapped(&mut self, id: Entity) -> Entity {
        self.0.get(&id).copied().unwrap_or(Entity::PLACEHOLDER)
    }

    fn set_mapped(&mut self, _: Entity, _: Entity) {}
}

/// Lets undo bring back the resources and comments that went with the level's earlier contents.
struct DocumentEdit {
    root: Root,
    document: Arc<Document>,
}

impl Edit for DocumentEdit {
    fn swap(&mut self, world: &mut World) -> bool {
        let mut levels = world.resource_mut::<Levels>();
        core::mem::swap(&mut levels.get_mut(self.root).document, &mut self.document);
        true
    }

    fn target(&self) -> Subject {
        (self.root, TypeId::of::<Document>())
    }
}

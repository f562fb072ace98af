//! Which entities belong to which level.

use bevy::prelude::*;
use bevy::world_serialization::WorldInstance;

use crate::inspector::hierarchy::{self, Kind};
use crate::scene::Source;

/// Names a level by its `DynamicWorldRoot`. `None` is the level of the shapes below no root.
pub(in crate::inspector) type Root = Option<Entity>;

pub(super) struct Member {
    pub entity: Entity,
    /// The index of an earlier member.
    pub parent: Option<usize>,
}

pub(super) fn is_despawned(world: &World, root: Root) -> bool {
    root.is_some_and(|root| world.get::<DynamicWorldRoot>(root).is_none())
}

/// Whether the game's code has spawned this entity to show a file. It is then in no file itself.
pub(in crate::inspector) fn is_level_root(world: &World, entity: Entity) -> bool {
    world.get::<DynamicWorldRoot>(entity).is_some() && world.get::<Source>(entity).is_none()
}

/// Whether `child` is there because `parent` shows a scene.
pub(in crate::inspector) fn is_scene_content(world: &World, parent: Entity, child: Entity) -> bool {
    let file_of = |entity| world.get::<Source>(entity).map(|source| &source.document.path);
    if world.get::<DynamicWorldRoot>(parent).is_some() {
        // A file can hold both a root and other children of that root.
        return file_of(parent).is_none() || file_of(parent) != file_of(child);
    }
    world.get::<WorldInstance>(parent).is_some_and(|instance| {
        let spawner = world.resource::<WorldInstanceSpawner>();
        spawner.iter_instance_entities(**instance).any(|entity| entity == child)
    })
}

/// Whether an entity, deleted or not, lies in the level's part of the hierarchy.
pub(in crate::inspector) fn is_in_level(world: &World, entity: Entity, root: Root) -> bool {
    if world.get_entity(entity).is_err() || is_level_root(world, entity) {
        return false;
    }
    // A game can make a loop of parents.
    const MAX_DEPTH: usize = 10_000;
    let mut child = entity;
    for _ in 0..MAX_DEPTH {
        match world.get::<ChildOf>(child).map(ChildOf::parent) {
            None => return root.is_none(),
            Some(parent) if is_scene_content(world, parent, child) => return root == Some(parent),
            Some(parent) => child = parent,
        }
    }
    false
}

/// The level's shapes and probes, what a file or the inspector put in it, and their ancestors.
/// Parents come first.
pub(super) fn members(world: &mut World, root: Root) -> Vec<Member> {
    let rows = hierarchy::rows(world);
    let mut is_member = vec![false; rows.len()];
    for (index, row) in rows.iter().enumerate().rev() {
        let entity = world.entity(row.entity);
        let has_content =
            is_member[index] || entity.contains::<Source>() || Kind::of(entity) != Kind::Other;
        is_member[index] = has_content && is_in_level(world, row.entity, root);
        if let Some(parent) = row.parent {
            is_member[parent] |= is_member[index];
        }
    }
    let mut member_of_row = vec![None; rows.len()];
    let mut members = Vec::new();
    for (index, row) in rows.iter().enumerate().filter(|(index, _)| is_member[*index]) {
        member_of_row[index] = Some(members.len());
        let parent = row.parent.and_then(|parent| member_of_row[parent]);
        members.push(Member { entity: row.entity, parent });
    }
    members
}

/// Puts a new entity into a level without moving it.
pub(in crate::inspector) fn add_to_level(world: &mut World, entity: Entity, root: Root) {
    world.entity_mut(entity).insert(Source::default());
    if let Some(root) = root
        && let (Some(frame), Some(&pose)) =
            (world.get::<GlobalTransform>(root), world.get::<Transform>(entity))
    {
        let local = GlobalTransform::from(pose).reparented_to(frame);
        world.entity_mut(entity).insert((local, ChildOf(root)));
    }
}

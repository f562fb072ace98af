//! Copies an entity and its descendants.

use std::collections::BTreeSet;

use bevy::ecs::entity::{EntityCloner, EntityHashMap};
use bevy::prelude::*;
use bevy::world_serialization::WorldInstance;

use super::actions::distinct_name;
use super::hierarchy::{exists, label_all};
use super::selection::select_all;
use super::status::Status;
use super::{history, level};
use crate::scene::Source;

/// Makes and selects the copies, as part of the open step.
pub(super) fn duplicate(world: &mut World, roots: &[Entity]) -> Status {
    let originals: Vec<_> = roots.iter().flat_map(|&root| family(world, root)).collect();
    // All copies are spawned first, so that references between the originals map to the copies.
    let mut copies: EntityHashMap<Entity> =
        originals.iter().map(|&entity| (entity, world.spawn_empty().id())).collect();
    let mut cloner = EntityCloner::build_opt_out(world);
    cloner.deny::<(ChildOf, Children, WorldInstance)>().add_observers(true);
    let mut cloner = cloner.finish();
    for &entity in &originals {
        let copy = copies[&entity];
        if let Some(parent) = world.get::<ChildOf>(entity).map(ChildOf::parent) {
            world.entity_mut(copy).insert(ChildOf(*copies.get(&parent).unwrap_or(&parent)));
        }
        cloner.clone_entity_mapped(world, entity, &mut copies);
        let source = world.get::<Source>(entity).cloned().unwrap_or_default();
        world.entity_mut(copy).insert(Source { is_copy: true, ..source });
        history::record_spawn(world, copy);
    }

    let (name, new_roots) =
        (label_all(world, roots), Vec::from_iter(roots.iter().map(|it| copies[it])));
    for &copy in &new_roots {
        if let Some(name) = world.get::<Name>(copy).map(|name| format!("{name} copy")) {
            let name = distinct_name(world, &name);
            world.entity_mut(copy).insert(name);
        }
    }
    select_all(world, &new_roots);
    let missing = originals.iter().flat_map(|entity| not_copied(world, *entity, copies[entity]));
    match Vec::from_iter(BTreeSet::from_iter(missing)).join(", ") {
        names if names.is_empty() => {
            Status::Done(format!("Duplicated {name}. The copy lies on the original."))
        }
        names => Status::Failed(format!(
            "Duplicated {name} without {names}. A component is copied if it has Clone or Reflect."
        )),
    }
}

/// `entity` and its descendants, parents first. The copy of a scene's root spawns that scene again.
fn family(world: &World, entity: Entity) -> Vec<Entity> {
    let mut family = vec![entity];
    let mut next = 0;
    while let Some(&parent) = family.get(next) {
        let children = world.get::<Children>(parent).into_iter().flatten();
        family.extend(children.filter(|&&child| {
            exists(world, child) && !level::is_scene_content(world, parent, child)
        }));
        next += 1;
    }
    family
}

fn not_copied(world: &World, original: Entity, copy: Entity) -> Vec<String> {
    let (original, copy) = (world.entity(original), world.entity(copy));
    let components = original.archetype().components().iter();
    let missing = components.filter(|&&id| !copy.contains_id(id) && !level::is_derived(world, id));
    missing.map(|&id| level::component_name(world, id)).collect()
}

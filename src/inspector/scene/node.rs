//! One entity of a scene file, and the list of components that such a file holds.

use core::any::TypeId;
use std::collections::BTreeSet;

use bevy::ecs::entity_disabling::Disabled;
use bevy::platform::collections::HashSet;
use bevy::prelude::*;
use bevy::reflect::{GetTypeRegistration, TypeRegistry};

use crate::inspector::hierarchy::Kind;
use crate::inspector::history;
use crate::{Layers, MeshShape, Plane, Polyline, Probe, Segment, Zone};

const SAVED: [SavedType; 10] = [
    SavedType::of::<Name>(),
    SavedType::of::<Transform>(),
    SavedType::of::<Disabled>(),
    SavedType::of::<Segment>(),
    SavedType::of::<Polyline>(),
    SavedType::of::<Plane>(),
    SavedType::of::<MeshShape>(),
    SavedType::of::<Probe>(),
    SavedType::of::<Layers>(),
    SavedType::of::<Zone>(),
];

struct SavedType {
    id: fn() -> TypeId,
    register: fn(&mut TypeRegistry),
    read: fn(EntityRef) -> Option<Box<dyn PartialReflect>>,
    insert: fn(&Node, &mut EntityWorldMut),
    update: fn(&Node, &mut World, Entity),
}

impl SavedType {
    const fn of<C: Component + Clone + Reflect + GetTypeRegistration>() -> Self {
        Self {
            id: TypeId::of::<C>,
            register: TypeRegistry::register::<C>,
            read: |entity| Some(Box::new(entity.get::<C>()?.clone())),
            insert: |node, entity| {
                if let Some(value) = node.get::<C>() {
                    entity.insert(value.clone());
                }
            },
            update: |node, world, entity| {
                let is_same = match (node.get::<C>(), world.get::<C>(entity)) {
                    (Some(new), Some(old)) => new.reflect_partial_eq(old) == Some(true),
                    (new, old) => new.is_none() && old.is_none(),
                };
                if !is_same {
                    history::set(world, entity, node.get::<C>().cloned());
                }
            },
        }
    }
}

/// Registers every type that a scene file can hold.
pub(super) fn register(registry: &mut TypeRegistry) {
    for saved in &SAVED {
        (saved.register)(registry);
    }
    registry.register::<ChildOf>();
    registry.register::<Children>();
}

pub(super) fn is_saved(component: &dyn PartialReflect) -> bool {
    let id = component.try_as_reflect().map(|value| value.as_any().type_id());
    SAVED.iter().any(|saved| Some((saved.id)()) == id)
}

pub(super) struct Node {
    /// The index of an earlier node.
    pub parent: Option<usize>,
    pub components: Vec<Box<dyn PartialReflect>>,
}

impl Node {
    pub fn read(entity: EntityRef, parent: Option<usize>) -> Self {
        let components = SAVED.iter().filter_map(|saved| (saved.read)(entity)).collect();
        Self { parent, components }
    }

    pub fn get<C: Reflect>(&self) -> Option<&C> {
        self.components.iter().find_map(|component| component.try_downcast_ref())
    }

    pub fn kind(&self) -> Kind {
        Kind::by_components(|id| {
            self.components.iter().any(|component| {
                component.get_represented_type_info().is_some_and(|info| info.type_id() == id)
            })
        })
    }

    /// Spawns the node, as part of the open step.
    pub fn spawn(&self, world: &mut World, parent: Option<Entity>) -> Entity {
        let mut entity = world.spawn_empty();
        if let Some(parent) = parent {
            entity.insert(ChildOf(parent));
        }
        for saved in &SAVED {
            (saved.insert)(self, &mut entity);
        }
        let entity = entity.id();
        history::note_spawned(world, entity);
        entity
    }

    /// Gives `entity` just the saved components of this node, as part of the open step.
    pub fn update(&self, world: &mut World, entity: Entity) {
        for saved in &SAVED {
            (saved.update)(self, world, entity);
        }
    }
}

/// The names of the components on `entities` that are neither saved nor rebuilt from those that are.
pub(super) fn other_components<'a>(
    world: &World,
    entities: impl Iterator<Item = EntityRef<'a>>,
) -> Vec<String> {
    let components = world.components();
    let hierarchy = [TypeId::of::<ChildOf>(), TypeId::of::<Children>()];
    let mut covered = HashSet::new();
    for id in SAVED.iter().map(|saved| (saved.id)()).chain(hierarchy) {
        if let Some(id) = components.get_id(id)
            && let Some(info) = components.get_info(id)
        {
            covered.insert(id);
            covered.extend(info.required_components().iter_ids());
        }
    }
    let archetypes: HashSet<_> = entities.map(|entity| entity.archetype().id()).collect();
    let others: HashSet<_> = archetypes
        .into_iter()
        .flat_map(|archetype| world.archetypes()[archetype].components())
        .filter(|id| !covered.contains(*id))
        .collect();

    let registry = world.resource::<AppTypeRegistry>().read();
    let named: BTreeSet<_> = others
        .iter()
        .filter_map(|&&id| registry.get_type_info(components.get_info(id)?.type_id()?))
        .map(|info| info.type_path_table().short_path().to_owned())
        .collect();
    let unnamed = others.len() - named.len();
    let unnamed = (unnamed > 0).then(|| format!("{unnamed} without reflection"));
    named.into_iter().chain(unnamed).collect()
}

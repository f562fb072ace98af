//! What is selected, and which of it still exists.

use bevy::ecs::entity::EntityHashSet;
use bevy::prelude::*;

use super::hierarchy::{ancestors, exists};

/// What is selected in the inspector. A game may read it and set it.
#[derive(Resource, Reflect, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[reflect(Resource, Default)]
pub struct InspectorSelection {
    /// The entity being edited.
    pub entity: Option<Entity>,
    /// A second entity. The panel shows the calculation for the pair.
    pub compared: Option<Entity>,
    /// Which part of each of the two is meant, where it is a polyline or a tile grid.
    pub parts: [u32; 2],
}

impl InspectorSelection {
    /// Selects `entity` alone.
    pub fn of(entity: Entity) -> Self {
        Self { entity: Some(entity), ..default() }
    }

    /// A click on a part, which with `compare` makes it the second of a pair.
    pub(super) fn choose(&mut self, entity: Entity, part: u32, compare: bool) {
        if compare && self.entity.is_some() {
            let is_first = self.entity == Some(entity) && self.parts[0] == part;
            self.compared = (!is_first).then_some(entity);
            self.parts[1] = part;
        } else if self.compared == Some(entity) && self.parts[1] == part {
            core::mem::swap(&mut self.entity, &mut self.compared);
            self.parts.reverse();
        } else {
            if self.entity != Some(entity) {
                *self = Self::of(entity);
            }
            self.parts[0] = part;
        }
    }
}

/// All that is selected, when that is several entities. It lapses if [`InspectorSelection::entity`]
/// is not one of them.
#[derive(Resource, Default)]
pub(super) struct SelectedGroup(EntityHashSet);

impl SelectedGroup {
    pub fn contains(&self, entity: Entity) -> bool {
        self.0.contains(&entity)
    }

    pub fn iter(&self) -> impl Iterator<Item = Entity> {
        self.0.iter().copied()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Selects these as well. The last is the one whose fields are shown.
    pub fn add(&mut self, selection: &mut InspectorSelection, entities: &[Entity]) {
        if let Some(&last) = entities.last() {
            self.0.extend(selection.entity.iter().chain(entities));
            *selection = InspectorSelection::of(last);
        }
    }

    /// A Shift-click.
    pub fn toggle(&mut self, selection: &mut InspectorSelection, entity: Entity) {
        if !self.0.remove(&entity) && selection.entity != Some(entity) {
            self.add(selection, &[entity]);
        } else if selection.entity == Some(entity) {
            *selection = InspectorSelection { entity: self.iter().min(), ..default() };
        }
    }
}

/// Selects these alone.
pub(super) fn select_all(world: &mut World, entities: &[Entity]) {
    let (mut selection, mut group) = (InspectorSelection::default(), SelectedGroup::default());
    group.add(&mut selection, entities);
    world.insert_resource(selection);
    world.insert_resource(group);
}

pub(super) fn all_selected(world: &World) -> Vec<Entity> {
    let group = world.resource::<SelectedGroup>();
    let mut all: Vec<_> = match selected(world) {
        Some(first) if group.contains(first) => group.iter().collect(),
        first => first.into_iter().collect(),
    };
    all.retain(|&entity| exists(world, entity));
    all.sort_unstable_by_key(|entity| entity.index_u32());
    all
}

/// The selected entities that have no selected ancestor. The others follow those.
pub(super) fn selected_roots(world: &World) -> Vec<Entity> {
    let mut all = all_selected(world);
    let set = EntityHashSet::from_iter(all.iter().copied());
    all.retain(|&entity| !ancestors(world, entity).any(|above| set.contains(&above)));
    all
}

/// The corner of the selected polyline or hull that was clicked last. Delete removes only that.
#[derive(Resource, Clone, Copy, Default, PartialEq)]
pub(super) struct SelectedCorner(pub Option<(Entity, usize)>);

pub(super) fn selected(world: &World) -> Option<Entity> {
    let selection = world.resource::<InspectorSelection>();
    selection.entity.filter(|&entity| exists(world, entity))
}

pub(super) fn drop_missing(world: &mut World) {
    let mut selection = *world.resource::<InspectorSelection>();
    selection.entity = selected(world);
    selection.compared =
        selection.entity.and(selection.compared.filter(|&entity| exists(world, entity)));
    world.resource_mut::<InspectorSelection>().set_if_neq(selection);
    let mut group = world.resource_mut::<SelectedGroup>();
    if !selection.entity.is_some_and(|entity| group.contains(entity)) {
        group.clear();
    }
    let corner = world.resource::<SelectedCorner>().0;
    if corner.is_some_and(|(entity, _)| Some(entity) != selection.entity) {
        world.insert_resource(SelectedCorner(None));
    }
}

//! What is selected, and which of it still exists.

use bevy::prelude::*;

use super::hierarchy::exists;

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
    let corner = world.resource::<SelectedCorner>().0;
    if corner.is_some_and(|(entity, _)| Some(entity) != selection.entity) {
        world.insert_resource(SelectedCorner(None));
    }
}

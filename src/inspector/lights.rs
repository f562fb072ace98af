//! Turns off the lights that the inspector deletes or disables.
//!
//! Bevy's renderer keeps a light until it sees that light hidden, and it never looks at a disabled
//! entity. So the entity is hidden, and enabled between two frames, when only the renderer runs.

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::Allow;
use bevy::prelude::*;
use bevy::render::sync_world::RenderEntity;

use super::history::History;

#[derive(Resource, Default)]
struct EnabledForRenderer(Vec<Entity>);

pub(super) fn add_systems(app: &mut App) {
    app.init_resource::<EnabledForRenderer>()
        .add_systems(Last, show_to_renderer.after(bevy::window::ExitSystems))
        .add_systems(First, disable_again);
}

type JustDisabled = (Added<Disabled>, Allow<Disabled>);

fn show_to_renderer(
    mut disabled: Query<(Entity, &mut ViewVisibility, Has<RenderEntity>), JustDisabled>,
    history: Res<History>,
    mut enabled: ResMut<EnabledForRenderer>,
    mut commands: Commands,
) {
    if !history.is_changed() {
        return;
    }
    for (entity, mut visibility, is_rendered) in &mut disabled {
        // Not `get`: the entity may have been disabled just after Bevy reset that for this frame.
        if *visibility != ViewVisibility::HIDDEN {
            *visibility = ViewVisibility::HIDDEN;
            if is_rendered {
                commands.entity(entity).try_remove::<Disabled>();
                enabled.0.push(entity);
            }
        }
    }
}

fn disable_again(mut enabled: ResMut<EnabledForRenderer>, mut commands: Commands) {
    for entity in enabled.0.drain(..) {
        commands.entity(entity).try_insert(Disabled);
    }
}

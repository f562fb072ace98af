//! Adds egui if the game has not, and keeps its context on a camera that renders.

use bevy::camera::RenderTarget;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::Allow;
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::renderer::RenderDevice;
use bevy_egui::{
    EguiContext, EguiGlobalSettings, EguiPlugin, EguiSchedule, PrimaryEguiContext, egui,
};

pub(super) type Contexts = QueryState<&'static mut EguiContext, With<PrimaryEguiContext>>;

pub(super) fn primary_context(world: &mut World, contexts: &mut Contexts) -> Option<egui::Context> {
    Some(contexts.single_mut(world).ok()?.get_mut().clone())
}

/// Present if this crate added [`EguiPlugin`], and so chooses the camera for its context.
#[derive(Resource)]
pub(super) struct OwnEgui {
    finished: bool,
}

pub(super) fn add_egui_if_missing(app: &mut App) {
    if app.is_plugin_added::<EguiPlugin>()
        || !app.is_plugin_added::<WindowPlugin>()
        || app.get_sub_app(RenderApp).is_none()
    {
        return;
    }
    app.add_plugins(EguiPlugin::default()).insert_resource(OwnEgui { finished: false });
    app.world_mut().resource_mut::<EguiGlobalSettings>().auto_create_primary_context = false;
    finish_egui(app);
}

/// Bevy never calls `finish` on a plugin added this late. egui's `finish` needs the renderer, which
/// does not exist until `cleanup` if our plugin was added before Bevy's own.
pub(super) fn finish_egui(app: &mut App) {
    if app.world().contains_resource::<RenderDevice>()
        && let Some(mut own) = app.world_mut().get_resource_mut::<OwnEgui>()
        && !own.finished
    {
        own.finished = true;
        EguiPlugin::default().finish(app);
    }
}

/// `bevy_egui` gives its context to the first camera, once. This moves it when that camera goes,
/// and keeps our own on the camera that is drawn last over the most of the window.
pub(super) fn keep_context_on_a_camera(
    own: Option<Res<OwnEgui>>,
    egui: Res<EguiGlobalSettings>,
    holders: Query<Entity, (With<PrimaryEguiContext>, Allow<Disabled>)>,
    cameras: Query<(Entity, &Camera, &RenderTarget)>,
    mut was_created: Local<bool>,
    mut commands: Commands,
) {
    let holder = holders.iter().next();
    *was_created |= holder.is_some();
    if own.is_none() {
        let shown = holder.and_then(|holder| cameras.get(holder).ok());
        let is_lost = *was_created && !shown.is_some_and(|(_, camera, _)| camera.is_active);
        if !(is_lost && egui.auto_create_primary_context) {
            return;
        }
    }
    let best = cameras
        .iter()
        .filter(|(_, camera, _)| camera.is_active)
        .filter_map(|(entity, camera, target)| {
            let RenderTarget::Window(window) = target else {
                return None;
            };
            let is_primary = matches!(window, bevy::window::WindowRef::Primary);
            // Coarse, so that the halves of a split screen tie whatever the window's width.
            let area = camera.physical_viewport_size()?.as_vec2().element_product();
            let window_area = camera.physical_target_size()?.as_vec2().element_product();
            let share = (12.0 * area / window_area).round() as u32;
            Some((is_primary, share, camera.order, entity))
        })
        .max();
    if let Some((.., best)) = best
        && holder != Some(best)
    {
        if let Some(holder) = holder {
            // It keeps an idle context: `bevy_egui` panics if a camera that renders loses its own.
            commands.entity(holder).remove::<(PrimaryEguiContext, EguiSchedule)>();
        }
        commands.entity(best).try_insert(PrimaryEguiContext);
    }
}

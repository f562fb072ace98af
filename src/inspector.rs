//! An egui panel that lists, edits, explains and saves the shapes and probes of a running game.
//!
//! [`GeometryProbePlugin`](crate::GeometryProbePlugin) adds it to any app that renders, and F1
//! hides it. [`InspectorSettings`] configures it and [`inspector_ui`] puts it in your own window.

mod actions;
mod guard;
mod handles;
mod hierarchy;
mod history;
mod host;
mod overlay;
mod panel;
mod pointer;
#[cfg(not(target_family = "wasm"))]
mod scene;
mod settings;
mod snap;
mod targets;
mod working;

use bevy::input::InputSystems;
use bevy::picking::{PickingPlugin, PickingSystems};
use bevy::prelude::*;
use bevy_egui::{EguiPlugin, EguiPreUpdateSet, EguiPrimaryContextPass};

/// The version of `bevy_egui` that the inspector is built on.
pub use bevy_egui;
pub use panel::inspector_ui;
#[cfg(not(target_family = "wasm"))]
pub use scene::{SceneFileError, SceneSummary, load_scene, save_scene};
pub use settings::{DragPlane, InspectorSelection, InspectorSettings, Snapping};

use crate::GeometrySystems;
use crate::gizmos::Sights;

/// The outcome of the last action, shown at the foot of the panel.
#[derive(Resource, Default)]
enum Status {
    #[default]
    Quiet,
    Done(String),
    Failed(String),
}

/// The panel's systems have to wait for [`Plugin::finish`]: until then the game may still add an
/// [`EguiPlugin`] of its own.
pub(crate) struct InspectorPlugin;

impl Plugin for InspectorPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<InspectorSettings>()
            .init_resource::<InspectorSelection>()
            .init_resource::<Status>()
            .init_resource::<history::History>()
            .init_resource::<pointer::Gesture>()
            .init_resource::<guard::PanelArea>()
            .init_resource::<panel::Panel>();
        #[cfg(not(target_family = "wasm"))]
        app.add_plugins(scene::plugin);
    }

    fn finish(&self, app: &mut App) {
        host::add_egui_if_missing(app);
        if !app.is_plugin_added::<EguiPlugin>() {
            return;
        }
        let is_visible = |settings: Res<InspectorSettings>| settings.visible;
        app.add_systems(
            PreUpdate,
            (guard::keep_input_from_game, guard::toggle)
                .chain()
                .after(InputSystems)
                .after(EguiPreUpdateSet::ProcessInput),
        )
        .add_systems(
            EguiPrimaryContextPass,
            (actions::run_shortcuts, panel::show_window).chain().run_if(is_visible),
        )
        .add_systems(Last, (host::keep_context_on_a_camera, actions::settle));

        if app.world().contains_resource::<Sights>() {
            overlay::add_group(app);
            app.add_systems(
                PostUpdate,
                overlay::draw.run_if(is_visible).after(GeometrySystems::Draw),
            );
            if app.is_plugin_added::<PickingPlugin>() {
                app.add_systems(
                    PreUpdate,
                    pointer::follow.after(guard::toggle).in_set(PickingSystems::Backend),
                );
            }
        }
    }

    fn cleanup(&self, app: &mut App) {
        host::finish_egui(app);
    }
}

//! An egui panel that lists, edits, explains and saves the shapes and probes of a running game.
//!
//! [`GeometryProbePlugin`](crate::GeometryProbePlugin) adds it to any app that renders, and F1
//! hides it. [`InspectorSettings`] configures it and [`inspector_ui`] puts it in your own window.

mod actions;
mod duplicate;
mod egui_setup;
mod file_commands;
mod handles;
mod hierarchy;
mod history;
mod input_capture;
mod level;
mod lights;
mod overlay;
mod panel;
mod pointer;
mod selection;
mod settings;
mod shortcuts;
mod snap;
mod status;
mod targets;
mod working;

use bevy::input::InputSystems;
use bevy::picking::{PickingPlugin, PickingSystems};
use bevy::prelude::*;
use bevy::window::ExitSystems;
use bevy_egui::{EguiPlugin, EguiPreUpdateSet, EguiPrimaryContextPass};

/// The version of `bevy_egui` that the inspector is built on.
pub use bevy_egui;
pub use level::{SceneSummary, load_scene, save_scene};
pub use panel::inspector_ui;
pub use selection::InspectorSelection;
pub use settings::{DragPlane, InspectorSettings, Snapping};

pub use crate::scene::SceneFileError;

use crate::GeometrySystems;
use crate::gizmos::CameraViews;

/// The panel's systems have to wait for [`Plugin::finish`]: until then the game may still add an
/// [`EguiPlugin`] of its own.
pub(crate) struct InspectorPlugin;

impl Plugin for InspectorPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<InspectorSettings>()
            .init_resource::<InspectorSelection>()
            .init_resource::<selection::SelectedCorner>()
            .init_resource::<status::Status>()
            .init_resource::<file_commands::FileCommands>()
            .init_resource::<history::History>()
            .init_resource::<pointer::PointerState>()
            .init_resource::<input_capture::PanelArea>()
            .init_resource::<panel::Panel>();
        level::build(app);
    }

    fn finish(&self, app: &mut App) {
        level::finish(app);
        lights::add_systems(app);
        egui_setup::add_egui_if_missing(app);
        if !app.is_plugin_added::<EguiPlugin>() {
            return;
        }
        let is_visible = |settings: Res<InspectorSettings>| settings.visible;
        app.add_systems(
            PreUpdate,
            (input_capture::keep_input_from_game, input_capture::toggle)
                .chain()
                .after(InputSystems)
                .after(EguiPreUpdateSet::ProcessInput),
        )
        .add_systems(
            EguiPrimaryContextPass,
            (shortcuts::run, panel::show_window).chain().run_if(is_visible),
        )
        .add_systems(
            Last,
            (
                egui_setup::keep_context_on_a_camera,
                (close_finished_step, file_commands::run, selection::drop_missing)
                    .chain()
                    .before(ExitSystems),
            ),
        );

        if app.world().contains_resource::<CameraViews>() {
            overlay::add_group(app);
            app.add_systems(
                PostUpdate,
                overlay::draw.run_if(is_visible).after(GeometrySystems::Draw),
            );
            if app.is_plugin_added::<PickingPlugin>() {
                app.init_resource::<pointer::PickingBlocker>().add_systems(
                    PreUpdate,
                    pointer::follow.after(input_capture::toggle).in_set(PickingSystems::Backend),
                );
            }
        }
    }

    fn cleanup(&self, app: &mut App) {
        egui_setup::finish_egui(app);
    }
}

/// A drag, or the typing in one field, is one step of undo.
fn close_finished_step(world: &mut World, contexts: &mut egui_setup::Contexts) {
    if world.resource::<history::History>().is_open()
        && !world.resource::<pointer::PointerState>().is_dragging()
        && !egui_setup::primary_context(world, contexts)
            .is_some_and(|context| context.egui_is_using_pointer() || context.text_edit_focused())
    {
        history::commit(world);
    }
}

//! An egui panel that lists, edits, explains and saves the shapes and probes of a running game.
//!
//! [`GeometryProbePlugin`](crate::GeometryProbePlugin) adds it to any app that renders, and F1
//! hides it. [`InspectorSettings`] configures it and [`inspector_ui`] puts it in your own window.

mod actions;
mod bounds;
mod canvas;
mod character;
mod duplicate;
mod egui_setup;
mod explain;
mod file_commands;
mod grid;
mod handles;
mod hierarchy;
mod history;
mod input_capture;
mod level;
mod lights;
mod navigation;
mod overlay;
mod panel;
mod pointer;
mod queries;
mod reparent;
mod selection;
mod settings;
mod shortcuts;
mod snap;
mod status;
mod targets;
mod tools;
mod views;
mod working;

use bevy::input::InputSystems;
use bevy::picking::{PickingPlugin, PickingSystems};
use bevy::prelude::*;
use bevy::time::TimeSystems;
use bevy::window::ExitSystems;
use bevy_egui::{EguiPlugin, EguiPostUpdateSet, EguiPreUpdateSet, EguiPrimaryContextPass};

/// The version of `bevy_egui` that the inspector is built on.
pub use bevy_egui;
pub use level::{SceneSummary, load_scene, save_scene};
pub use panel::inspector_ui;
pub use selection::InspectorSelection;
pub use settings::{DragPlane, InspectorSettings, Snapping};

pub use crate::scene::SceneFileError;

use crate::GeometrySystems;
use crate::gizmos::{CameraViews, measurements::draw_sections, query_log::BeginFrame};

/// The panel's systems have to wait for [`Plugin::finish`]: until then the game may still add an
/// [`EguiPlugin`] of its own.
pub(crate) struct InspectorPlugin;

impl Plugin for InspectorPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<InspectorSettings>()
            .init_resource::<InspectorSelection>()
            .init_resource::<selection::SelectedCorner>()
            .init_resource::<selection::SelectedGroup>()
            .init_resource::<navigation::Navigation>()
            .init_resource::<tools::Tool>()
            .init_resource::<tools::walls::Sketch>()
            .init_resource::<tools::tiles::Painter>()
            .init_resource::<tools::transform::TransformTool>()
            .init_resource::<queries::Queries>()
            .init_resource::<explain::Explanations>()
            .init_resource::<crate::LayerNames>()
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
            canvas::add_group(app);
            app.add_systems(EguiPrimaryContextPass, canvas::paint.run_if(is_visible));
            app.add_systems(First, queries::begin_frame.after(TimeSystems).before(BeginFrame));
            app.add_systems(
                PostUpdate,
                (
                    navigation::remove_offset.before(TransformSystems::Propagate),
                    navigation::apply_offset
                        .after(bevy::transform::systems::sync_simple_transforms)
                        .in_set(TransformSystems::Propagate),
                    (
                        canvas::clear,
                        follow_selection,
                        grid::draw,
                        selected_entity.pipe(draw_sections),
                        overlay::draw,
                        character::draw,
                        overlay::draw_explanations,
                        overlay::draw_tool,
                    )
                        .chain()
                        .run_if(is_visible)
                        .after(GeometrySystems::Draw)
                        .before(EguiPostUpdateSet::EndPass),
                ),
            );
            if app.is_plugin_added::<PickingPlugin>() {
                app.init_resource::<pointer::PickingBlocker>().add_systems(
                    PreUpdate,
                    (pointer::follow, navigation::navigate)
                        .chain()
                        .after(input_capture::toggle)
                        .in_set(PickingSystems::Backend),
                );
            }
        }
    }

    fn cleanup(&self, app: &mut App) {
        egui_setup::finish_egui(app);
    }
}

fn selected_entity(selection: Res<InspectorSelection>) -> Option<Entity> {
    selection.entity
}

/// A command, as an exclusive system here would cost every game one more sync.
fn follow_selection(mut commands: Commands) {
    commands.queue(tools::transform::follow_selection);
    commands.queue(explain::update);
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

//! The panel: a toolbar, six tabs and a status line.

mod character;
mod convex_fields;
mod fields;
mod file;
mod grid_fields;
mod health;
mod list;
mod options;
mod queries;
mod results;
mod toolbar;
mod widgets;

use bevy::platform::time::Instant;
use bevy::prelude::*;
use bevy_egui::egui::collapsing_header::CollapsingState;
use bevy_egui::egui::{self, Ui};

use super::egui_setup::{Contexts, primary_context};
use super::file_commands::FileCommands;
use super::hierarchy::label;
use super::input_capture::PanelArea;
use super::queries::Queries;
use super::selection::{all_selected, selected};
use super::settings::InspectorSettings;
use super::shortcuts;
use super::status::Status;
use crate::index::GeometryIndex;
use crate::stopwatch::{Spent, Stage};

const WIDTH: f32 = 330.0;
const MARGIN: f32 = 8.0;
const HAS_FILES: bool = cfg!(not(target_family = "wasm"));

/// What the panel remembers between frames.
#[derive(Resource, Default)]
pub(super) struct Panel {
    tab: Tab,
    list: list::List,
    file: file::FileTab,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Tab {
    #[default]
    Shapes,
    Queries,
    Drawing,
    Editing,
    File,
    Health,
}

pub(super) fn show_window(world: &mut World, contexts: &mut Contexts) {
    let settings = world.resource::<InspectorSettings>();
    if !settings.own_window {
        return;
    }
    let title = match settings.toggle_key {
        Some(key) => format!("Geometry ({key:?} hides)"),
        None => "Geometry".into(),
    };
    let Some(context) = primary_context(world, contexts) else {
        return;
    };
    let screen = context.content_rect().shrink(MARGIN);
    let id = egui::Id::new("bevy_geometry_probe");
    if world.resource::<FileCommands>().question.is_some() {
        expand(&context, id);
    }
    let window = egui::Window::new(egui::RichText::new(title).size(14.0))
        .id(id)
        .pivot(egui::Align2::RIGHT_TOP)
        .default_pos(screen.right_top())
        .default_size([WIDTH, screen.height()])
        .constrain_to(screen)
        .show(&context, |ui| inspector_ui(world, ui));
    if let Some(window) = window {
        // A collapsed window has not run the panel.
        if HAS_FILES && window.inner.is_none() {
            shortcuts::save(world, &context);
        }
        // The border is a resize handle, which reaches a little outside it.
        let reach = context.global_style().interaction.resize_grab_radius_side;
        world.resource_mut::<PanelArea>().building = Some(window.response.rect.expand(reach));
    }
}

/// A question in a collapsed window would not be seen.
fn expand(context: &egui::Context, window: egui::Id) {
    if let Some(mut state) = CollapsingState::load(context, window.with("collapsing")) {
        state.set_open(true);
        state.store(context);
    }
}

/// Shows the inspector's panel inside your own egui layout. Turn
/// [`InspectorSettings::own_window`] off first.
///
/// ```
/// use bevy::prelude::*;
/// use bevy_geometry_probe::inspector::bevy_egui::{EguiContext, PrimaryEguiContext, egui};
/// use bevy_geometry_probe::inspector::inspector_ui;
///
/// // Runs in `EguiPrimaryContextPass`.
/// fn my_tools(world: &mut World) -> Result {
///     let mut contexts = world.query_filtered::<&mut EguiContext, With<PrimaryEguiContext>>();
///     let context = contexts.single_mut(world)?.get_mut().clone();
///     egui::Window::new("My tools").show(&context, |ui| inspector_ui(world, ui));
///     Ok(())
/// }
/// ```
pub fn inspector_ui(world: &mut World, ui: &mut Ui) {
    if !world.contains_resource::<Panel>() {
        ui.label("Add GeometryProbePlugin to the app to inspect its geometry.");
        return;
    }
    if !world.resource::<InspectorSettings>().visible {
        return;
    }
    let start = Instant::now();
    let area = ui.vertical(|ui| {
        // Scroll bars that hide until hovered would not show that a list has more rows.
        ui.spacing_mut().scroll = egui::style::ScrollStyle::solid();
        if HAS_FILES {
            shortcuts::save(world, ui.ctx());
            file::header(world, ui);
        }
        toolbar::show(world, ui);
        world.resource_scope(|world, mut panel: Mut<Panel>| tabs(world, ui, &mut panel));
    });
    world.resource_mut::<PanelArea>().building = Some(area.response.rect.intersect(ui.clip_rect()));
    if let Some(spent) = world.get_resource::<Spent>() {
        spent.add_since(Stage::Inspector, start);
    }
}

fn tabs(world: &mut World, ui: &mut Ui, panel: &mut Panel) {
    ui.separator();
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        ui.selectable_value(&mut panel.tab, Tab::Shapes, "Shapes");
        let is_paused = world.resource::<Queries>().is_paused && panel.tab != Tab::Queries;
        let title = if is_paused { "Queries (paused)" } else { "Queries" };
        ui.selectable_value(&mut panel.tab, Tab::Queries, title);
        ui.selectable_value(&mut panel.tab, Tab::Drawing, "Drawing");
        ui.selectable_value(&mut panel.tab, Tab::Editing, "Editing");
        if HAS_FILES {
            ui.selectable_value(&mut panel.tab, Tab::File, "File");
        }
        let warning = |text| egui::RichText::new(text).color(ui.visuals().warn_fg_color);
        let health = match world.resource::<GeometryIndex>().skipped().count() {
            0 if health::file_problems(world).is_empty() => egui::RichText::new("Health"),
            0 => warning("⚠ Health".into()),
            count => warning(format!("⚠ {count} skipped")),
        };
        ui.selectable_value(&mut panel.tab, Tab::Health, health);
    });
    ui.separator();

    // The status line is laid out last, so the room that it needs is known from the frame before.
    let status_id = ui.id().with("status height");
    let status_height = ui.data(|data| data.get_temp(status_id)).unwrap_or(0.0);
    if panel.tab == Tab::Shapes {
        panel.list.show(world, ui);
    }
    egui::ScrollArea::vertical()
        .id_salt(panel.tab as u8)
        .max_height(ui.available_height() - status_height)
        .auto_shrink([false, true])
        .show(ui, |ui| match panel.tab {
            Tab::Shapes => selection(world, ui),
            Tab::Queries => queries::show(world, ui, &mut panel.list),
            Tab::Drawing => options::drawing(world, ui),
            Tab::Editing => options::editing(world, ui),
            Tab::File => panel.file.show(world, ui),
            Tab::Health => health::show(world, ui),
        });
    let status = ui.scope(|ui| status_line(world.resource(), ui));
    let status_height = status.response.rect.height() + ui.spacing().item_spacing.y;
    ui.data_mut(|data| data.insert_temp(status_id, status_height));
}

fn selection(world: &mut World, ui: &mut Ui) {
    let Some(entity) = selected(world) else {
        ui.label(
            "Select a shape here or in the scene. Ctrl-click a second one to see the working.",
        );
        return;
    };
    let count = all_selected(world).len();
    if count > 1 {
        ui.label(format!("{count} are selected. These fields are of {}.", label(world, entity)));
    }
    // Each entity gets its own widgets, so that half-typed text is never applied to another.
    ui.push_id(entity, |ui| {
        results::working(world, ui);
        character::state(world, ui, entity);
        fields::show(world, ui, entity);
        results::measurements(world, ui, entity);
    });
}

fn status_line(status: &Status, ui: &mut Ui) {
    let text = match status {
        Status::Quiet => return,
        Status::Done(text) | Status::InSync(text) => egui::RichText::new(text),
        Status::Failed(text) => {
            egui::RichText::new(format!("⚠ {text}")).color(ui.visuals().warn_fg_color)
        }
    };
    ui.separator();
    ui.add(egui::Label::new(text).wrap());
}

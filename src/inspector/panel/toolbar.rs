//! The buttons above the tabs: actions, tools and the options of the tool in use.

use bevy::prelude::*;
use bevy_egui::egui::{self, Ui};

use super::widgets;
use crate::index::GeometryIndex;
use crate::inspector::InspectorSettings;
use crate::inspector::actions::{Action, Template};
use crate::inspector::navigation::Navigation;
use crate::inspector::selection::selected;
use crate::inspector::tools::tiles::{Brush, Painter};
use crate::inspector::tools::{Tool, transform::TransformTool, walls::Sketch};
use crate::{Tile, TileGrid};

pub(super) fn show(world: &mut World, ui: &mut Ui) {
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        ui.horizontal_wrapped(|ui| actions(world, ui));
        ui.horizontal_wrapped(|ui| view(world, ui));
        if world.resource::<InspectorSettings>().edit_in_scene {
            ui.horizontal_wrapped(|ui| tools(world, ui));
            tool_options(world, ui);
        }
    });
}

fn actions(world: &mut World, ui: &mut Ui) {
    ui.menu_button("Add…", |ui| {
        for template in Template::ALL {
            if ui.button(format!("{template:?}")).clicked() {
                Action::Add(template).run(world);
            }
        }
    });
    for action in [Action::Duplicate, Action::Delete, Action::Undo, Action::Redo] {
        action_button(world, ui, action);
    }
}

fn action_button(world: &mut World, ui: &mut Ui, action: Action) {
    let button = egui::Button::new(format!("{action:?}"));
    let shortcut = ui.ctx().format_shortcut(&action.shortcuts()[0]);
    if ui.add_enabled(action.is_possible(world), button).on_hover_text(shortcut).clicked() {
        action.run(world);
    }
}

fn view(world: &mut World, ui: &mut Ui) {
    action_button(world, ui, Action::Frame);
    let mut navigation = world.resource_mut::<Navigation>();
    let back = egui::Button::new("Back to the game's view");
    if ui.add_enabled(navigation.is_moved(), back).clicked() {
        navigation.reset();
    }
    ui.checkbox(&mut world.resource_mut::<InspectorSettings>().show_grid, "Grid");
}

fn tools(world: &mut World, ui: &mut Ui) {
    for tool in Tool::ALL {
        let button =
            egui::Button::new(format!("{tool:?}")).selected(*world.resource::<Tool>() == tool);
        if ui.add(button).on_hover_text(tool.hint()).clicked() {
            tool.choose(world);
        }
    }
}

fn tool_options(world: &mut World, ui: &mut Ui) {
    let (tool, is_planar) =
        (*world.resource::<Tool>(), world.resource::<GeometryIndex>().is_planar());
    if tool.draws() {
        ui.label(tool.hint());
    }
    match tool {
        Tool::Scale => {
            ui.checkbox(&mut world.resource_mut::<TransformTool>().is_uniform, "Keep proportions");
        }
        Tool::Walls | Tool::Boxes if !is_planar => {
            let Sketch { height, thickness, .. } = &mut *world.resource_mut::<Sketch>();
            let fields = [("Height", height), ("Thickness", thickness)];
            ui.horizontal(|ui| {
                for (name, value) in
                    fields.into_iter().take(if tool == Tool::Walls { 2 } else { 1 })
                {
                    ui.label(name);
                    widgets::number(ui, value, |field| field.speed(0.02).range(0.0..=1e6));
                }
            });
        }
        Tool::Tiles => _ = ui.horizontal_wrapped(|ui| brushes(world, ui)),
        _ => {}
    }
}

fn brushes(world: &mut World, ui: &mut Ui) {
    let mut brush = world.resource::<Painter>().brush;
    for (choice, name) in [
        (Brush::Tile(Tile::FULL), "full"),
        (Brush::Tile(Tile::ONE_WAY), "one-way"),
        (Brush::Slope { rises: true }, "slope up"),
        (Brush::Slope { rises: false }, "slope down"),
        (Brush::Tile(Tile::EMPTY), "empty"),
    ] {
        ui.selectable_value(&mut brush, choice, name);
    }
    let grid = selected(world).and_then(|entity| world.get::<TileGrid>(entity));
    for (number, (tile, _)) in (3..).zip(grid.into_iter().flat_map(TileGrid::added_tiles)) {
        ui.selectable_value(&mut brush, Brush::Tile(tile), format!("tile {number}"));
    }
    world.resource_mut::<Painter>().brush = brush;
}

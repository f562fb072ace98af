//! Edits a `TileGrid`. It is copied only when it is edited, and a frame reads only one cell.

use bevy::prelude::*;
use bevy::reflect::GetPath;
use bevy_egui::egui::{self, Ui};

use super::widgets::{self, Units, row, section, table};
use crate::inspector::selection::InspectorSelection;
use crate::inspector::{actions, history};
use crate::shapes::{MAX_ADDED_TILES, MAX_CELLS, MAX_SIDE};
use crate::{Tile, TileGrid};

pub(super) fn show(world: &mut World, ui: &mut Ui, entity: Entity, units: Units) {
    let Some(grid) = world.get::<TileGrid>(entity) else {
        return;
    };
    let mut selection = *world.resource::<InspectorSelection>();
    let mut cell = grid.cell_of(selection.parts[0]);
    let mut edited = None;
    section(ui, "Tile grid", |ui| {
        table(ui, "grid", |ui| {
            edited = size_fields(ui, grid, units);
            let last = grid.size().saturating_sub(UVec3::ONE);
            cell = cell.min(last);
            row(ui, "Cell", |ui| counts(ui, &mut cell, [UVec3::ZERO, last], units));
        });
        edited = tile_buttons(ui, grid, cell).or(edited.take());
    });
    // The chosen cell is the selection's part, so a click in the scene chooses one too.
    let current = edited.as_ref().unwrap_or(grid);
    if !current.cells.is_too_large() {
        let last = current.size().saturating_sub(UVec3::ONE);
        selection.parts[0] = current.cells.number_of(cell.min(last));
        world.resource_mut::<InspectorSelection>().set_if_neq(selection);
    }
    if edited.is_some() {
        history::set(world, entity, edited);
    }
}

fn size_fields(ui: &mut Ui, grid: &TileGrid, units: Units) -> Option<TileGrid> {
    let mut edited = None;
    // A new size waits for its button: a drag through a small size would lose tiles.
    let id = ui.id().with("typed size");
    let typed = ui.data(|data| data.get_temp::<(UVec3, UVec3)>(id));
    let mut size = typed.filter(|typed| typed.0 == grid.size()).map_or(grid.size(), |it| it.1);
    row(ui, "Cells", |ui| counts(ui, &mut size, [UVec3::ONE, UVec3::splat(MAX_SIDE)], units));
    ui.data_mut(|data| data.insert_temp(id, (grid.size(), size)));
    if size != grid.size() {
        row(ui, "", |ui| {
            if size.max_element() > MAX_SIDE || size.as_u64vec3().element_product() > MAX_CELLS {
                widgets::warning(ui, "That is too many cells.");
            } else if ui.button("Resize").clicked() {
                edited = Some(grid.resized(size));
                ui.data_mut(|data| data.insert_temp(id, (size, size)));
            }
        });
    }
    let mut cell_size = grid.cell_size();
    if row(ui, "Cell size", |ui| units.point(ui, &mut cell_size))
        && let Ok(field) = edited.insert(grid.clone()).path_mut::<Vec3>("cell_size")
    {
        *field = cell_size;
    }
    edited
}

fn counts(ui: &mut Ui, value: &mut UVec3, [low, high]: [UVec3; 2], units: Units) {
    let axes = if units.planar { 2 } else { 3 };
    ui.horizontal(|ui| {
        for (axis, name) in ["x ", "y ", "z "].into_iter().enumerate().take(axes) {
            let field = egui::DragValue::new(&mut value[axis]).range(low[axis]..=high[axis]);
            let field = field.clamp_existing_to_range(false).update_while_editing(false);
            ui.add(field.speed(0.1).prefix(name));
        }
    });
}

fn tile_buttons(ui: &mut Ui, grid: &TileGrid, cell: UVec3) -> Option<TileGrid> {
    let (mut tile, mut edited) = (grid.get(cell), None);
    ui.horizontal_wrapped(|ui| {
        ui.selectable_value(&mut tile, Tile::EMPTY, "Empty");
        ui.selectable_value(&mut tile, Tile::FULL, "Full");
        ui.selectable_value(&mut tile, Tile::ONE_WAY, "One-way top");
        for (number, (added, _)) in (3..).zip(grid.added_tiles()) {
            ui.selectable_value(&mut tile, added, format!("Tile {number}"));
        }
        for (name, rises) in [("Slope up", true), ("Slope down", false)] {
            let has_room = grid.added_tiles().len() < MAX_ADDED_TILES;
            if ui.add_enabled(has_room, egui::Button::new(name)).clicked() {
                tile = edited.insert(grid.clone()).add_tile(actions::slope(rises));
            }
        }
    });
    if tile != grid.get(cell) {
        edited.get_or_insert_with(|| grid.clone()).set(cell, tile);
    }
    edited
}

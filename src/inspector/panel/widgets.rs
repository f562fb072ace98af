//! Small widgets that the tabs share. Those that edit return whether they changed the value.

use core::cell::RefCell;

use bevy::prelude::*;
use bevy_egui::egui::{self, Ui};

use crate::{LayerNames, Layers};

/// How coordinates are edited in this scene.
#[derive(Clone, Copy)]
pub(super) struct Units {
    pub planar: bool,
    /// World units per pixel dragged.
    pub speed: f32,
}

impl Units {
    pub fn point(self, ui: &mut Ui, point: &mut Vec3) -> bool {
        numbers(ui, &mut point.as_mut()[..if self.planar { 2 } else { 3 }], self.speed)
    }

    pub fn length(self, ui: &mut Ui, length: &mut f32) -> bool {
        number(ui, length, |field| field.speed(self.speed).range(0.0..=f32::MAX))
    }
}

pub(super) fn number(
    ui: &mut Ui,
    value: &mut f32,
    style: impl for<'a> FnOnce(egui::DragValue<'a>) -> egui::DragValue<'a>,
) -> bool {
    let before = value.to_bits();
    // Leaving a field parses its text. If that is still the rounded text, the value keeps its digits.
    let (formatter, shown) = (ui.style().number_formatter.clone(), RefCell::new(String::new()));
    let field = egui::DragValue::new(value)
        .clamp_existing_to_range(false)
        .update_while_editing(false)
        .custom_formatter(|value, decimals| {
            shown.replace(formatter.format(value, decimals));
            shown.borrow().clone()
        })
        .custom_parser(|text| {
            text.trim().replace('−', "-").parse().ok().filter(|_| text != *shown.borrow())
        });
    ui.add(style(field));
    // By bits, because egui reports a NaN as changed in every frame.
    value.to_bits() != before
}

/// A vector's coordinates, side by side.
pub(super) fn numbers(ui: &mut Ui, values: &mut [f32], speed: f32) -> bool {
    let mut changed = false;
    ui.horizontal(|ui| {
        ui.spacing_mut().interact_size.x = 64.0;
        ui.spacing_mut().item_spacing.x = 4.0;
        for (value, axis) in values.iter_mut().zip(["x ", "y ", "z "]) {
            changed |= number(ui, value, |field| field.speed(speed).prefix(axis));
        }
    });
    changed
}

/// A switch for each of the 32 layers, folded away behind a summary.
pub(super) fn layers(ui: &mut Ui, layers: &mut Layers, names: &LayerNames) -> bool {
    let before = layers.0;
    let config = egui::containers::menu::MenuConfig::new()
        .close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside);
    egui::containers::menu::MenuButton::new(summary(*layers, names))
        .config(config)
        .ui(ui, |ui| layer_switches(ui, layers, names));
    layers.0 != before
}

/// The named layers, and then all of them by number.
pub(super) fn layer_switches(ui: &mut Ui, layers: &mut Layers, names: &LayerNames) {
    let mut named = (0..32).filter_map(|bit| Some((bit, names.get(bit)?))).peekable();
    if named.peek().is_some() {
        ui.horizontal_wrapped(|ui| {
            for (bit, name) in named {
                if ui.checkbox(&mut (layers.0 >> bit & 1 == 1), name).changed() {
                    layers.0 ^= 1 << bit;
                }
            }
        });
    }
    for row in 0..4 {
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 3.0;
            for bit in 8 * row..8 * (row + 1) {
                let switch = egui::Button::new(bit.to_string()).selected(layers.0 >> bit & 1 == 1);
                if ui.add_sized([26.0, 18.0], switch).clicked() {
                    layers.0 ^= 1 << bit;
                }
            }
            let all_or_none = [("All", Layers::ALL), ("None", Layers::NONE)];
            if let Some(&(name, value)) = all_or_none.get(row)
                && ui.button(name).clicked()
            {
                *layers = value;
            }
        });
    }
}

fn summary(layers: Layers, names: &LayerNames) -> String {
    const LONGEST: usize = 28;
    match names.describe(layers) {
        text if text.chars().count() <= LONGEST || layers.0.count_ones() == 1 => text,
        _ => format!("{} layers", layers.0.count_ones()),
    }
}

pub(super) fn warning(ui: &mut Ui, text: &str) {
    let text = egui::RichText::new(format!("⚠ {text}")).color(ui.visuals().warn_fg_color);
    ui.add(egui::Label::new(text).wrap());
}

/// A two-column table of names and values.
pub(super) fn table(ui: &mut Ui, id: &str, rows: impl FnOnce(&mut Ui)) {
    egui::Grid::new(id).num_columns(2).min_col_width(56.0).show(ui, rows);
}

/// One row of a [`table`].
pub(super) fn row<T>(ui: &mut Ui, name: &str, value: impl FnOnce(&mut Ui) -> T) -> T {
    ui.label(name);
    let result = value(ui);
    ui.end_row();
    result
}

pub(super) fn section(ui: &mut Ui, title: &str, body: impl FnOnce(&mut Ui)) {
    // The id leaves out a count in the title, so that a change in it does not unfold the section.
    egui::CollapsingHeader::new(egui::RichText::new(title).strong())
        .id_salt(title.split(" (").next())
        .default_open(true)
        .show_unindented(ui, body);
}

/// Lays out only the rows in sight, however many there are.
pub(super) fn long_list(ui: &mut Ui, id: &str, count: usize, row: impl FnMut(&mut Ui, usize)) {
    choice_list(ui, id, (count, 8), None, row);
}

/// A [`long_list`] of at most `visible` rows, which scrolls to `current` whenever that changes.
pub(super) fn choice_list(
    ui: &mut Ui,
    id: &str,
    (count, visible): (usize, usize),
    current: Option<usize>,
    mut row: impl FnMut(&mut Ui, usize),
) {
    let height = ui.spacing().interact_size.y;
    let pitch = height + ui.spacing().item_spacing.y;
    let mut scroll = egui::ScrollArea::vertical()
        .id_salt(id)
        .max_height(visible as f32 * pitch)
        .min_scrolled_height(visible as f32 * pitch)
        .auto_shrink([false, true]);
    let memory = ui.id().with((id, "current"));
    let last = ui.data_mut(|data| core::mem::replace(data.get_temp_mut_or(memory, None), current));
    if let Some(index) = current.filter(|_| last != current) {
        let top = index.saturating_sub(visible / 2).min(count.saturating_sub(visible));
        scroll = scroll.vertical_scroll_offset(top as f32 * pitch);
    }
    scroll.show_rows(ui, height, count, |ui, range| {
        for index in range {
            ui.push_id(index, |ui| ui.horizontal(|ui| row(ui, index)));
        }
    });
}

/// A row of a list, with a note at its right.
pub(super) fn row_button(
    ui: &mut Ui,
    is_selected: bool,
    title: String,
    note: String,
) -> egui::Response {
    let button = egui::Button::selectable(is_selected, title).right_text(note);
    ui.add(button.truncate().min_size(egui::vec2(ui.available_width(), 0.0)))
}

/// A sentence that answers a "why", set apart from the fields around it.
pub(super) fn verdict(ui: &mut Ui, sentence: &str) {
    let frame = egui::Frame::group(ui.style()).fill(ui.visuals().extreme_bg_color);
    frame.show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.add(egui::Label::new(egui::RichText::new(sentence).strong().size(14.0)).wrap());
    });
}

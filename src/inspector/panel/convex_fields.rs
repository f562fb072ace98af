//! Edits a `Convex`.

use bevy::prelude::*;
use bevy_egui::egui::{self, Ui};

use super::widgets::{self, Units, row, table};
use crate::Convex;

/// Returns the shape if it was edited.
pub(super) fn show(ui: &mut Ui, convex: &Convex, units: Units) -> Option<Convex> {
    let (mut edited, mut radius) = (None, convex.radius);
    table(ui, "convex", |ui| {
        if let Some(mut size) = convex.box_size()
            && row(ui, "Size", |ui| units.point(ui, &mut size))
        {
            let size = size.max(Vec3::ZERO);
            edited = Some(Convex::cuboid(size.x, size.y, size.z));
        }
        if row(ui, "Radius", |ui| units.length(ui, &mut radius)) {
            edited.get_or_insert_with(|| convex.clone());
        }
    });
    if convex.box_size().is_none() {
        edited = hull_points(ui, convex.points(), units).map(Convex::hull).or(edited);
    }
    edited.map(|convex| convex.with_radius(radius))
}

fn hull_points(ui: &mut Ui, points: &[Vec3], units: Units) -> Option<Vec<Vec3>> {
    if points.is_empty() {
        return ui.button("Add a point").clicked().then(|| vec![Vec3::ZERO]);
    }
    let mut edited: Option<Vec<Vec3>> = None;
    widgets::long_list(ui, "hull points", points.len(), |ui, index| {
        ui.add_sized([36.0, 18.0], egui::Label::new(index.to_string()));
        let mut point = points[index];
        if units.point(ui, &mut point) {
            edited.insert(points.to_vec())[index] = point;
        }
        if ui.small_button("+").on_hover_text("Add a point after this one").clicked() {
            let next = points[(index + 1) % points.len()];
            edited.insert(points.to_vec()).insert(index + 1, point.midpoint(next));
        }
        let remove = ui.add_enabled(points.len() > 1, egui::Button::new("−").small());
        if remove.on_hover_text("Remove this point").clicked() {
            edited.insert(points.to_vec()).remove(index);
        }
    });
    edited
}

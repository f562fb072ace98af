//! The tab of faulty scene files, skipped shapes, frame costs and counts.

use bevy::diagnostic::{DiagnosticPath, DiagnosticsStore};
use bevy::prelude::*;
use bevy_egui::egui::{self, Ui};

use super::widgets::{self, row, section, table};
use crate::gizmos::Drawn;
use crate::index::GeometryIndex;
use crate::inspector::{InspectorSelection, hierarchy};
use crate::scene::SceneProblems;
use crate::{GeometryDiagnostics, Intersections};

/// Causes are sentences of any length, so the list is split into pages.
const PAGE: usize = 20;

/// What is wrong with the scene files that the asset server has read.
pub(super) fn file_problems(world: &World) -> Vec<String> {
    let problems = world.get_resource::<SceneProblems>();
    problems.map_or(Vec::new(), |problems| problems.lock().values().cloned().collect())
}

pub(super) fn show(world: &mut World, ui: &mut Ui) {
    let problems = file_problems(world);
    if !problems.is_empty() {
        section(ui, "Scene files", |ui| {
            for problem in problems {
                widgets::warning(ui, &problem);
            }
        });
    }
    section(ui, "Skipped shapes", |ui| skipped(world, ui));
    if world.resource::<Intersections>().is_paused() {
        let text =
            "⚠ Intersections are paused: there are more than GeometrySettings::max_intersections.";
        ui.colored_label(ui.visuals().warn_fg_color, text);
    }
    let Some(store) = world
        .get_resource::<DiagnosticsStore>()
        .filter(|store| store.get(&GeometryDiagnostics::SYNC).is_some())
    else {
        ui.label("Add Bevy's DiagnosticsPlugin to see frame costs and counts.");
        return;
    };
    let name = |path: &DiagnosticPath| path.components().last().unwrap_or_default().to_owned();
    section(ui, "CPU time per frame", |ui| {
        table(ui, "times", |ui| {
            for path in &GeometryDiagnostics::TIMES {
                let time = store.get(path).and_then(|time| time.average()).unwrap_or(0.0);
                row(ui, &name(path), |ui| ui.strong(format!("{time:.3} ms")));
            }
        });
    });
    section(ui, "Counts", |ui| {
        table(ui, "counts", |ui| {
            for ref path in GeometryDiagnostics::counts() {
                let count = store.get(path).and_then(|count| count.value()).unwrap_or(0.0);
                row(ui, &name(path), |ui| ui.strong(count.to_string()));
            }
            if let Some(drawn) = world.get_resource::<Drawn>() {
                let limit = if drawn.cut_short { " (cut short by max_lines)" } else { "" };
                row(ui, "lines drawn", |ui| ui.strong(format!("{}{limit}", drawn.lines)));
            }
        });
    });
}

fn skipped(world: &mut World, ui: &mut Ui) {
    let mut skipped: Vec<_> = world.resource::<GeometryIndex>().skipped().collect();
    if skipped.is_empty() {
        ui.label("None.");
        return;
    }
    skipped.sort_unstable_by_key(|(entity, _)| entity.index_u32());
    let pages = skipped.len().div_ceil(PAGE);
    let id = ui.id().with("page");
    let mut page = ui.data(|data| data.get_temp(id)).unwrap_or(1).min(pages);
    if pages > 1 {
        ui.add(egui::Slider::new(&mut page, 1..=pages).text("page"));
        ui.data_mut(|data| data.insert_temp(id, page));
    }
    let mut chosen = None;
    for &(entity, fault) in skipped.iter().skip((page - 1) * PAGE).take(PAGE) {
        ui.horizontal_wrapped(|ui| {
            if ui.link(hierarchy::label(world, entity)).clicked() {
                chosen = Some(entity);
            }
            ui.label(fault.to_string());
        });
    }
    if let Some(entity) = chosen {
        world.insert_resource(InspectorSelection::of(entity));
    }
}

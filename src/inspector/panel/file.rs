//! The open level's name and state at the top of the panel, and the tab that saves and loads.

use std::path::PathBuf;

use bevy::prelude::*;
use bevy_egui::egui::{self, Ui};

use super::widgets::{row, table, warning};
use crate::inspector::file_commands::{FileCommand, FileCommands};
use crate::inspector::level::{self, Levels};
use crate::inspector::{InspectorSettings, hierarchy, shortcuts};

/// Shown above every tab, so that a question or a conflict is never hidden.
pub(super) fn header(world: &mut World, ui: &mut Ui) {
    let levels = world.resource::<Levels>();
    let (root, path) = (levels.open, levels.open_path.clone());
    let has_conflict = levels.get(root).is_some_and(|level| level.has_conflict);
    let recoverable = levels.recoverable.last().cloned();
    ui.horizontal_wrapped(|ui| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        ui.strong(name).on_hover_text(path.display().to_string());
        match level::has_unsaved_edits(world, root) {
            true => ui.colored_label(ui.visuals().warn_fg_color, "unsaved edits"),
            false => ui.weak("no edits to save"),
        };
    });

    let mut commands = world.resource_mut::<FileCommands>();
    if let Some(question) = &commands.question {
        match choice(ui, &question.warnings, [question.answer, "Cancel"]) {
            Some(0) => commands.confirm(),
            Some(_) => commands.question = None,
            None => {}
        }
    } else if has_conflict {
        let text = "The file has changed on disk. Your edits are still here.".into();
        match choice(ui, &[text], ["Load the file", "Keep my edits"]) {
            Some(0) => commands.request(FileCommand::Load(path)),
            Some(_) => world.resource_mut::<Levels>().get_mut(root).has_conflict = false,
            None => {}
        }
    } else if let Some(file) = recoverable {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let text = format!("Earlier edits were never saved. They are in {name}.");
        match choice(ui, &[text], ["Restore", "Discard"]) {
            Some(0) => commands.request(FileCommand::Restore(file)),
            Some(_) => level::discard_recovery(world, &file),
            None => {}
        }
    }
    ui.separator();
}

/// The index of the button that was clicked.
fn choice(ui: &mut Ui, warnings: &[String], buttons: [&str; 2]) -> Option<usize> {
    let height = 0.5 * ui.available_height().max(200.0);
    egui::ScrollArea::vertical().id_salt("warnings").max_height(height).show(ui, |ui| {
        for text in warnings {
            warning(ui, text);
        }
    });
    let clicks = ui.horizontal(|ui| buttons.map(|label| ui.button(label).clicked()));
    clicks.inner.into_iter().position(|is_clicked| is_clicked)
}

#[derive(Default)]
pub(super) struct FileTab {
    /// The path for Load and Save As. Typing here does not change the open level.
    typed: String,
    /// The setting that `typed` was last filled from.
    scene_path: PathBuf,
}

impl FileTab {
    pub fn show(&mut self, world: &mut World, ui: &mut Ui) {
        let scene_path = &world.resource::<InspectorSettings>().scene_path;
        if self.scene_path != *scene_path {
            self.scene_path.clone_from(scene_path);
            self.typed = scene_path.display().to_string();
        }
        let levels = world.resource::<Levels>();
        let contents = match levels.open {
            Some(root) => format!("What is below {}", hierarchy::label(world, root)),
            None => "Every shape and probe that no scene has spawned".into(),
        };
        table(ui, "level", |ui| {
            row(ui, "Holds", |ui| ui.add(egui::Label::new(contents).wrap()));
            let path = levels.open_path.display().to_string();
            row(ui, "Saves to", |ui| ui.add(egui::Label::new(path).wrap()));
        });

        let mut command = None;
        if ui.button("Save").on_hover_text(ui.ctx().format_shortcut(&shortcuts::SAVE)).clicked() {
            command = Some(FileCommand::Save);
        }
        ui.separator();
        ui.add(egui::TextEdit::singleline(&mut self.typed).desired_width(f32::INFINITY));
        let typed = self.typed.trim();
        ui.horizontal(|ui| {
            if ui.add_enabled(!typed.is_empty(), egui::Button::new("Load")).clicked() {
                command = Some(FileCommand::Load(typed.into()));
            }
            if ui.add_enabled(!typed.is_empty(), egui::Button::new("Save As")).clicked() {
                command = Some(FileCommand::SaveAs(typed.into()));
            }
        });
        if let Some(command) = command {
            world.resource_mut::<FileCommands>().request(command);
        }
    }
}

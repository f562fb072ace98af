//! The tab that saves and loads.

use std::path::{Path, PathBuf};

use bevy::prelude::*;
use bevy_egui::egui::{self, Ui};

use crate::inspector::{
    InspectorSettings, SceneFileError, SceneSummary, Status, load_scene, save_scene,
};

#[derive(Default)]
pub(super) struct FileTab {
    /// The file last saved or loaded, which a save replaces without asking.
    familiar: Option<PathBuf>,
    is_asking: bool,
}

impl FileTab {
    /// Returns whether a file was loaded.
    pub fn show(&mut self, world: &mut World, ui: &mut Ui) -> bool {
        let mut text = world.resource::<InspectorSettings>().scene_path.display().to_string();
        if ui.add(egui::TextEdit::singleline(&mut text).desired_width(f32::INFINITY)).changed() {
            world.resource_mut::<InspectorSettings>().scene_path = text.into();
            self.is_asking = false;
        }
        let path = world.resource::<InspectorSettings>().scene_path.clone();
        let mut loaded = false;
        ui.horizontal_wrapped(|ui| {
            let mut save = false;
            if self.is_asking {
                ui.label("This file already exists.");
                save = ui.button("Replace it").clicked();
                self.is_asking = !(ui.button("Cancel").clicked() || save);
            } else {
                if ui.button("Save").clicked() {
                    self.is_asking = path.exists() && self.familiar.as_ref() != Some(&path);
                    save = !self.is_asking;
                }
                loaded = ui.button("Load").clicked();
            }
            if save {
                let result = save_scene(world, &path);
                self.report(world, &path, "Saved", result);
            } else if loaded {
                let result = load_scene(world, &path);
                self.report(world, &path, "Loaded", result);
            }
        });
        ui.label("The file holds shapes, probes, names, layers, poses and hierarchy. Undo takes back a load.");
        loaded
    }

    fn report(
        &mut self,
        world: &mut World,
        path: &Path,
        verb: &str,
        result: Result<SceneSummary, SceneFileError>,
    ) {
        let status = match result {
            Ok(SceneSummary { entities, notes }) => {
                self.familiar = Some(path.to_owned());
                let noun = if entities == 1 { "entity" } else { "entities" };
                let mut text = format!("{verb} {}: {entities} {noun}.", path.display());
                text.extend(notes.iter().flat_map(|note| [" ", note]));
                info!("{text}");
                Status::Done(text)
            }
            Err(error) => {
                warn!("{error}");
                Status::Failed(error.to_string())
            }
        };
        world.insert_resource(status);
    }
}

//! The tab that saves and loads.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use bevy::prelude::*;
use bevy_egui::egui::{self, Ui};

use crate::inspector::{
    InspectorSettings, SceneFileError, SceneSummary, Status, load_scene, save_scene,
};

#[derive(Default)]
pub(super) struct FileTab {
    /// The file as it was last saved or loaded, which a save replaces without asking.
    familiar: Option<Version>,
    is_asking: bool,
}

type Version = (PathBuf, Option<SystemTime>);

fn version(path: &Path) -> Version {
    (path.to_owned(), path.metadata().and_then(|file| file.modified()).ok())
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
                ui.label("Another version is there.");
                save = ui.button("Replace").clicked();
                self.is_asking = !(ui.button("Cancel").clicked() || save);
            } else {
                if ui.button("Save").clicked() {
                    self.is_asking = path.exists() && self.familiar != Some(version(&path));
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
                self.familiar = Some(version(path));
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

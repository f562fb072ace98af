//! Runs the panel's saves and loads, and asks first when one would lose something.

use std::path::{Path, PathBuf};

use bevy::platform::collections::HashSet;
use bevy::prelude::*;

use super::level::{self, Levels, SceneSummary};
use super::settings::InspectorSettings;
use super::status::Status;
use crate::scene::SceneFileError;

#[derive(Clone)]
pub(super) enum FileCommand {
    Save,
    SaveAs(PathBuf),
    Load(PathBuf),
    /// Brings back the unsaved edits in a recovery file.
    Restore(PathBuf),
}

pub(super) struct Question {
    command: FileCommand,
    /// What would be lost, as sentences.
    pub warnings: Vec<String>,
    /// The label of the button that goes ahead.
    pub answer: &'static str,
}

#[derive(Resource, Default)]
pub(super) struct FileCommands {
    /// Runs at the end of the frame, after the panel's fields have applied their text.
    requested: Option<(FileCommand, Vec<String>)>,
    pub question: Option<Question>,
    /// What the user has already agreed to leave out of a file.
    accepted_losses: HashSet<String>,
}

impl FileCommands {
    pub fn request(&mut self, command: FileCommand) {
        self.question = None;
        self.requested = Some((command, Vec::new()));
    }

    /// Runs the command that the user confirmed. It asks again if more would now be lost.
    pub fn confirm(&mut self) {
        self.requested = self.question.take().map(|question| (question.command, question.warnings));
    }
}

enum Outcome {
    Done(Status),
    Ask(Vec<String>, &'static str),
}

pub(super) fn run(world: &mut World) {
    if matches!(world.resource::<Status>(), Status::InSync(_))
        && level::has_unsaved_edits(world, world.resource::<Levels>().open)
    {
        world.insert_resource(Status::Quiet);
    }
    let Some((command, accepted)) = world.resource_mut::<FileCommands>().requested.take() else {
        return;
    };
    level::follow_settings(world);
    let outcome = match &command {
        FileCommand::Save => {
            let path = world.resource::<InspectorSettings>().scene_path.clone();
            save(world, &path, &accepted)
        }
        FileCommand::SaveAs(path) => save(world, path, &accepted),
        FileCommand::Load(path) => load(world, path, &accepted),
        FileCommand::Restore(path) => level::restore_recovery(world, path)
            .map(|summary| Outcome::Done(Status::Done(summary.describe("Restored", path)))),
    };
    match outcome {
        Ok(Outcome::Done(status)) => world.insert_resource(status),
        Ok(Outcome::Ask(warnings, answer)) => {
            world.insert_resource(Status::Quiet);
            world.resource_mut::<FileCommands>().question =
                Some(Question { command, warnings, answer });
        }
        Err(error) => {
            warn!("{error}");
            world.insert_resource(Status::Failed(error.to_string()));
        }
    }
}

fn save(world: &mut World, typed: &Path, accepted: &[String]) -> Result<Outcome, SceneFileError> {
    let (root, path) = (world.resource::<Levels>().open, level::resolve(world, typed));
    if level::root_showing(world, &path).is_some_and(|other| Some(other) != root) {
        return Err(SceneFileError::new(&path, None, "another level in the game shows this file"));
    }
    let draft = level::draft(world, root, &path)?;
    let known = &world.resource::<FileCommands>().accepted_losses;
    let mut warnings = draft.losses.clone();
    warnings.retain(|loss| !known.contains(loss));
    let mut answer = "Save the rest";
    if path.is_file() && !level::is_as_last_seen(world, root, &path) {
        let name = level::shorten(&path).display();
        warnings.insert(0, format!("{name} holds another version, which will become the backup."));
        answer = "Replace";
    }
    if warnings.iter().any(|warning| !accepted.contains(warning)) {
        return Ok(Outcome::Ask(warnings, answer));
    }
    let losses = draft.losses.clone();
    let summary = level::save(world, draft, true)?;
    world.resource_mut::<FileCommands>().accepted_losses.extend(losses);
    Ok(finish(world, typed, summary, "Saved"))
}

fn load(world: &mut World, typed: &Path, accepted: &[String]) -> Result<Outcome, SceneFileError> {
    let path = level::resolve(world, typed);
    let root = level::root_showing(world, &path).or(world.resource::<Levels>().open);
    if accepted.is_empty() && path.is_file() && level::has_unsaved_edits(world, root) {
        let warning = "Loading replaces your unsaved edits. Undo brings them back.";
        return Ok(Outcome::Ask(vec![warning.into()], "Load anyway"));
    }
    let summary = level::load(world, root, &path)?;
    Ok(finish(world, typed, summary, "Loaded"))
}

/// Makes the file the open one.
fn finish(world: &mut World, typed: &Path, summary: SceneSummary, verb: &str) -> Outcome {
    world.resource_mut::<InspectorSettings>().scene_path = typed.to_owned();
    level::follow_settings(world);
    let text = summary.describe(verb, &world.resource::<Levels>().open_path);
    info!("{text}");
    Outcome::Done(Status::InSync(text))
}

//! The keyboard shortcuts.

use bevy::prelude::*;
use bevy::window::CursorOptions;
use bevy_egui::egui::{self, Key, KeyboardShortcut, Modifiers};

use super::actions::Action;
use super::egui_setup::{Contexts, primary_context};
use super::file_commands::{FileCommand, FileCommands};
use super::input_capture;
use super::pointer::PointerState;
use super::tools::{Tool, walls};

pub(super) const SAVE: KeyboardShortcut = KeyboardShortcut::new(Modifiers::COMMAND, Key::S);

pub(super) fn run(
    world: &mut World,
    contexts: &mut Contexts,
    cursors: &mut QueryState<&CursorOptions>,
) {
    let Some(context) = primary_context(world, contexts) else {
        return;
    };
    if context.text_edit_focused()
        || world.resource::<PointerState>().is_dragging()
        || input_capture::is_captured(cursors.iter(world))
    {
        return;
    }
    if world.resource::<Tool>().draws() {
        let [enter, escape] = [Key::Enter, Key::Escape]
            .map(|key| context.input_mut(|input| input.consume_key(Modifiers::NONE, key)));
        let was_drawing = (enter || escape) && walls::finish(world);
        if escape && !was_drawing {
            Tool::Select.choose(world);
        }
    }
    // Redo comes first because egui lets Ctrl+Z match with Shift held too.
    for action in [Action::Redo, Action::Undo, Action::Duplicate, Action::Delete, Action::Frame] {
        let is_pressed = |shortcut| context.input_mut(|input| input.consume_shortcut(shortcut));
        let applies = matches!(action, Action::Redo) || action.is_possible(world);
        if applies && action.shortcuts().iter().any(is_pressed) {
            action.run(world);
        }
    }
}

/// Must run before the panel's fields: one that loses focus then applies what was typed in it.
pub(super) fn save(world: &mut World, context: &egui::Context) {
    let is_pressed = context.input_mut(|input| input.consume_shortcut(&SAVE));
    if is_pressed && !input_capture::is_captured(world.query::<&CursorOptions>().iter(world)) {
        context.memory_mut(egui::Memory::stop_text_input);
        world.resource_mut::<FileCommands>().request(FileCommand::Save);
    }
}

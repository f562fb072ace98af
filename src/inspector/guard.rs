//! Keeps what is clicked, scrolled and typed on the panel from also reaching the game.

use bevy::ecs::system::SystemParam;
use bevy::input::mouse::AccumulatedMouseScroll;
use bevy::prelude::*;
use bevy::window::{CursorGrabMode, CursorOptions};
use bevy_egui::input::EguiContextPointerPosition;
use bevy_egui::{EguiContext, PrimaryEguiContext, egui};

use super::InspectorSettings;

/// Where the panel was in the last frame, in egui's points.
#[derive(Resource, Default)]
pub(super) struct PanelArea {
    shown: Option<egui::Rect>,
    /// Filled in while this frame's panel is built.
    pub building: Option<egui::Rect>,
    /// The pointer is on the panel or on one of its menus.
    pub has_pointer: bool,
}

#[derive(SystemParam)]
pub(super) struct PrimaryEgui<'w, 's> {
    contexts: Query<
        'w,
        's,
        (&'static mut EguiContext, &'static EguiContextPointerPosition),
        With<PrimaryEguiContext>,
    >,
    area: ResMut<'w, PanelArea>,
}

impl PrimaryEgui<'_, '_> {
    pub fn pointer_is_on_panel(&self) -> bool {
        self.area.has_pointer
    }

    /// Whether a press at this window pixel belongs to egui, on our panel or in the game's UI.
    pub fn covers(&mut self, pixel: Vec2) -> bool {
        let Ok((mut context, _)) = self.contexts.single_mut() else {
            return false;
        };
        let context = context.get_mut();
        let point = egui::pos2(pixel.x, pixel.y) / context.zoom_factor();
        context.any_popup_open()
            || self.area.shown.is_some_and(|area| area.contains(point))
            || context
                .layer_id_at(point)
                .is_some_and(|layer| layer.order != egui::Order::Background)
    }
}

/// The game's own egui windows are its own business, so egui's global absorption stays off.
pub(super) fn keep_input_from_game(
    mut egui: PrimaryEgui,
    mut buttons: ResMut<ButtonInput<MouseButton>>,
    mut keys: ResMut<ButtonInput<KeyCode>>,
    mut scroll: ResMut<AccumulatedMouseScroll>,
    cursors: Query<&CursorOptions>,
) {
    egui.area.shown = egui.area.building.take();
    egui.area.has_pointer = false;
    let (Some(area), Ok((mut context, pointer))) = (egui.area.shown, egui.contexts.single_mut())
    else {
        return;
    };
    let context = context.get_mut();
    let is_ours = |id| context.read_response(id).is_some_and(|widget| area.intersects(widget.rect));
    if context.text_edit_focused() && context.memory(|memory| memory.focused()).is_some_and(is_ours)
    {
        keys.reset_all();
    }
    let on_menu = context
        .layer_id_at(pointer.position)
        .is_some_and(|layer| layer.order == egui::Order::Foreground);
    egui.area.has_pointer = !is_captured(cursors) && (on_menu || area.contains(pointer.position));
    if egui.area.has_pointer {
        scroll.delta = Vec2::ZERO;
        for button in [MouseButton::Left, MouseButton::Right, MouseButton::Middle] {
            swallow_press(&mut buttons, button);
        }
    }
}

/// Whether the game holds the mouse, as for looking around. It then points at nothing.
pub(super) fn is_captured<'a>(cursors: impl IntoIterator<Item = &'a CursorOptions>) -> bool {
    cursors.into_iter().any(|cursor| match cursor.grab_mode {
        CursorGrabMode::None => false,
        CursorGrabMode::Confined => !cursor.visible,
        CursorGrabMode::Locked => true,
    })
}

/// A button that was already down stays down, so that the game sees the end of its own drag.
pub(super) fn swallow_press(buttons: &mut ButtonInput<MouseButton>, button: MouseButton) {
    if buttons.just_pressed(button) {
        buttons.reset(button);
    }
}

pub(super) fn toggle(keys: Res<ButtonInput<KeyCode>>, mut settings: ResMut<InspectorSettings>) {
    if settings.toggle_key.is_some_and(|key| keys.just_pressed(key)) {
        settings.visible = !settings.visible;
    }
}

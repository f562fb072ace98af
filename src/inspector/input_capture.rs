//! Keeps what is clicked, scrolled and typed on the panel from also reaching the game.

use bevy::camera::NormalizedRenderTarget;
use bevy::ecs::system::SystemParam;
use bevy::input::keyboard::Key;
use bevy::input::mouse::AccumulatedMouseScroll;
use bevy::picking::pointer::Location;
use bevy::prelude::*;
use bevy::window::{CursorGrabMode, CursorOptions, WindowEvent};
use bevy_egui::input::{EguiContextPointerPosition, WindowToEguiContextMap};
use bevy_egui::{EguiContext, PrimaryEguiContext, egui};

use super::InspectorSettings;

/// Where the panel was in the last frame, in egui's points.
#[derive(Resource, Default)]
pub(super) struct PanelArea {
    shown: Option<egui::Rect>,
    /// Filled in while this frame's panel is built.
    pub building: Option<egui::Rect>,
    /// The pointer is on the panel or on one of its menus.
    has_pointer: bool,
    /// The window that the panel is in.
    window: Option<Entity>,
}

impl PanelArea {
    /// The wider part of `viewport` beside the panel, or all of it if that is too narrow.
    pub fn beside(&self, viewport: Rect) -> Rect {
        let Some(panel) = self.shown else { return viewport };
        let [mut left, mut right] = [viewport; 2];
        (left.max.x, right.min.x) = (panel.left().min(left.max.x), panel.right().max(right.min.x));
        let wider = if left.width() > right.width() { left } else { right };
        if 3.0 * wider.width() > viewport.width() { wider } else { viewport }
    }
}

#[derive(SystemParam)]
pub(super) struct PrimaryEgui<'w, 's> {
    contexts: Query<
        'w,
        's,
        (Entity, &'static mut EguiContext, &'static EguiContextPointerPosition),
        With<PrimaryEguiContext>,
    >,
    area: ResMut<'w, PanelArea>,
}

impl PrimaryEgui<'_, '_> {
    pub fn pointer_is_on_panel(&self) -> bool {
        self.area.has_pointer
    }

    /// Whether a press at `location` belongs to egui, on our panel or in the game's UI.
    pub fn covers(&mut self, location: &Location) -> bool {
        let Ok((_, mut context, _)) = self.contexts.single_mut() else {
            return false;
        };
        if let NormalizedRenderTarget::Window(window) = location.target
            && Some(window.entity()) != self.area.window
        {
            return false;
        }
        let pixel = location.position;
        let context = context.get_mut();
        let point = egui::pos2(pixel.x, pixel.y) / context.zoom_factor();
        context.any_popup_open()
            || self.area.shown.is_some_and(|area| area.contains(point))
            || context
                .layer_id_at(point)
                .is_some_and(|layer| layer.order != egui::Order::Background)
    }
}

/// Tracks which window the pointer is in. egui only keeps its last position in its own window.
#[derive(SystemParam)]
pub(super) struct PointerWindow<'w, 's> {
    events: MessageReader<'w, 's, WindowEvent>,
    window: Local<'s, Option<Entity>>,
}

impl PointerWindow<'_, '_> {
    fn update(&mut self) -> Option<Entity> {
        for event in self.events.read() {
            *self.window = match event {
                WindowEvent::CursorMoved(event) => Some(event.window),
                WindowEvent::MouseButtonInput(event) => Some(event.window),
                WindowEvent::MouseWheel(event) => Some(event.window),
                WindowEvent::TouchInput(event) => Some(event.window),
                WindowEvent::CursorLeft(event) => self.window.filter(|&now| now != event.window),
                _ => continue,
            };
        }
        *self.window
    }
}

/// `bevy_egui` can absorb input too, but it would do so for the game's own egui windows as well.
pub(super) fn keep_input_from_game(
    mut egui: PrimaryEgui,
    mut buttons: ResMut<ButtonInput<MouseButton>>,
    (mut key_codes, mut keys): (ResMut<ButtonInput<KeyCode>>, ResMut<ButtonInput<Key>>),
    mut scroll: ResMut<AccumulatedMouseScroll>,
    cursors: Query<&CursorOptions>,
    windows: Res<WindowToEguiContextMap>,
    mut pointer_window: PointerWindow,
) {
    let pointer_window = pointer_window.update();
    let holder = egui.contexts.single().ok().map(|(holder, ..)| holder);
    egui.area.window = holder.and_then(|holder| windows.context_to_window.get(&holder).copied());
    egui.area.shown = egui.area.building.take();
    egui.area.has_pointer = false;
    let (Some(area), Ok((_, mut context, pointer))) = (egui.area.shown, egui.contexts.single_mut())
    else {
        return;
    };
    let context = context.get_mut();
    let is_ours = |id| context.read_response(id).is_some_and(|widget| area.intersects(widget.rect));
    if context.text_edit_focused() && context.memory(|memory| memory.focused()).is_some_and(is_ours)
    {
        key_codes.reset_all();
        keys.reset_all();
    }
    let on_menu = context
        .layer_id_at(pointer.position)
        .is_some_and(|layer| layer.order == egui::Order::Foreground);
    egui.area.has_pointer = pointer_window == egui.area.window
        && !is_captured(cursors)
        && (on_menu || area.contains(pointer.position));
    if egui.area.has_pointer {
        scroll.delta = Vec2::ZERO;
        for button in [MouseButton::Left, MouseButton::Right, MouseButton::Middle] {
            swallow_press(&mut buttons, button);
        }
    }
}

/// Whether the game has captured the cursor, as for mouse look. It then points at nothing.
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
        settings.visible.toggle();
    }
}

//! Turns presses and drags in the scene into selections and edits.

mod camera;
mod click;
mod grab;

pub(super) use camera::{current_camera, current_view};

use core::time::Duration;

use bevy::ecs::system::SystemParam;
use bevy::picking::backend::{HitData, PointerHits};
use bevy::picking::pointer::{Location, PointerAction, PointerId, PointerInput, PointerLocation};
use bevy::prelude::*;

use super::handles::{Handle, HandleKind};
use super::history;
use super::input_capture::{self, PrimaryEgui};
use super::queries::Queries;
use super::selection::{InspectorSelection, SelectedCorner, SelectedGroup};
use super::settings::InspectorSettings;
use super::snap::{Snap, Snapper};
use super::targets::{Target, Targets};
use super::tools::transform::{self, TransformTool};
use super::tools::{self, Phase, Tool, ToolInput};
use super::views::{PICK_RADIUS, Views};
use crate::gizmos::query_log::QueryLog;
use crate::picking::pointer_ray::PointerRay;
use crate::stopwatch::{Stage, Stopwatch};
use grab::Grab;

/// A press that travels fewer pixels than this is a click.
const DRAG_THRESHOLD: f32 = 4.0;

#[derive(Resource, Default)]
pub(super) struct PointerState {
    /// The camera of the last press.
    pub camera: Option<Entity>,
    /// The handle under the pointer, or being dragged.
    pub hovered: Option<Handle>,
    pub snap: Option<Snap>,
    /// Whether a pointer is over the scene, and not over the panel.
    pub is_in_scene: bool,
    press: Option<Press>,
    /// The time and the place of the last click.
    last_click: Option<(Duration, Vec2)>,
}

/// An entity that blocks picking but is never hovered. A hovered one would get pointer events, and
/// pass them on to the window's observers.
#[derive(Resource)]
pub(super) struct PickingBlocker(Entity);

impl FromWorld for PickingBlocker {
    fn from_world(world: &mut World) -> Self {
        Self(world.spawn(Pickable { should_block_lower: true, is_hoverable: false }).id())
    }
}

struct Press {
    pointer: PointerId,
    start: Vec2,
    pixel: Vec2,
    has_travelled: bool,
    target: Option<Target>,
    corner: Option<(Entity, usize)>,
    gesture: Gesture,
    /// The press was on a handle of the selection or with a tool, so the game is not told of it.
    is_ours: bool,
}

/// What a drag does.
#[derive(Clone, Copy)]
enum Gesture {
    None,
    Grab(Grab),
    /// Selects what is in a rectangle.
    Marquee,
    TransformGizmo,
    /// Goes to a tool that draws.
    Draw,
}

impl PointerState {
    pub fn is_dragging(&self) -> bool {
        self.press.as_ref().is_some_and(|press| match press.gesture {
            Gesture::None | Gesture::Marquee => false,
            Gesture::Grab(_) => press.has_travelled,
            Gesture::TransformGizmo | Gesture::Draw => true,
        })
    }

    /// The rectangle that is being dragged out, in pixels.
    pub fn marquee(&self) -> Option<Rect> {
        let press = self.press.as_ref().filter(|press| press.has_travelled)?;
        matches!(press.gesture, Gesture::Marquee)
            .then(|| Rect::from_corners(press.start, press.pixel))
    }
}

#[derive(SystemParam)]
pub(super) struct Editor<'w, 's> {
    settings: Res<'w, InspectorSettings>,
    keys: Res<'w, ButtonInput<KeyCode>>,
    state: ResMut<'w, PointerState>,
    selection: ResMut<'w, InspectorSelection>,
    group: ResMut<'w, SelectedGroup>,
    corner: ResMut<'w, SelectedCorner>,
    tool: Res<'w, Tool>,
    gizmo: ResMut<'w, TransformTool>,
    time: Res<'w, Time<Real>>,
    queries: ResMut<'w, Queries>,
    log: Res<'w, QueryLog>,
    views: Views<'w, 's>,
    targets: Targets<'w, 's>,
    snapper: Snapper<'w, 's>,
    commands: Commands<'w, 's>,
}

pub(super) fn follow(
    mut inputs: MessageReader<PointerInput>,
    mut editor: Editor,
    mut egui: PrimaryEgui,
    pointers: Query<(&PointerId, &PointerLocation)>,
    mut buttons: ResMut<ButtonInput<MouseButton>>,
    (mut hits, blocker): (MessageWriter<PointerHits>, Res<PickingBlocker>),
    stopwatch: Stopwatch,
) {
    let _timing = stopwatch.start(Stage::Inspector);
    let is_active = editor.settings.visible
        && editor.settings.edit_in_scene
        && !input_capture::is_captured(editor.views.cursors);
    if !is_active || editor.keys.just_pressed(KeyCode::Escape) {
        editor.abandon();
    }
    let mut claimed = None;
    for input in inputs.read().filter(|_| is_active) {
        let is_pressed = |press: &Press| press.pointer == input.pointer_id;
        let is_ours = editor.state.press.as_ref().is_some_and(is_pressed);
        match input.action {
            PointerAction::Press(PointerButton::Primary) if !egui.covers(&input.location) => {
                editor.press(input);
            }
            PointerAction::Move { .. } if is_ours => editor.travel(input.location.position),
            PointerAction::Release(PointerButton::Primary) if is_ours => editor.release(),
            PointerAction::Cancel if is_ours => editor.abandon(),
            _ => {}
        }
        claimed = claimed.or(editor.claimed_pointer());
    }
    editor.drag();
    claimed = claimed.or(editor.claimed_pointer());
    if claimed == Some(PointerId::Mouse) {
        input_capture::swallow_press(&mut buttons, MouseButton::Left);
    }

    editor.state.hovered = match editor.state.press.as_ref().map(|press| press.gesture) {
        Some(Gesture::Grab(grab)) => Some(grab.handle),
        _ => None,
    };
    editor.state.is_in_scene = editor.state.press.is_some();
    if editor.state.press.is_none() {
        editor.gizmo.release();
    }
    for (&pointer, location) in &pointers {
        let Some(location) = location.location() else {
            continue;
        };
        if claimed == Some(pointer) || (egui.pointer_is_on_panel() && egui.covers(location)) {
            // A hit above all others keeps every picking back end from seeing the pointer.
            let hit = HitData::new(editor.state.camera.unwrap_or(blocker.0), 0.0, None, None);
            hits.write(PointerHits::new(pointer, vec![(blocker.0, hit)], f32::MAX));
        } else if is_active && editor.state.press.is_none() {
            editor.hover(location);
        }
    }
}

impl Editor<'_, '_> {
    fn claimed_pointer(&self) -> Option<PointerId> {
        let press = self.state.press.as_ref()?;
        (press.is_ours || self.state.is_dragging()).then_some(press.pointer)
    }

    /// Whether a drag may change one shape's own points and sizes.
    fn reshapes(&self) -> bool {
        *self.tool == Tool::Select && self.group.iter().nth(1).is_none()
    }

    fn handle_at(&self, aim: &PointerRay) -> Option<Handle> {
        self.targets.handle(aim, self.selection.entity.filter(|_| self.reshapes())?)
    }

    fn has_command(&self) -> bool {
        use KeyCode::{ControlLeft, ControlRight, SuperLeft, SuperRight};
        self.keys.any_pressed([ControlLeft, ControlRight, SuperLeft, SuperRight])
    }

    fn has_shift(&self) -> bool {
        self.keys.any_pressed([KeyCode::ShiftLeft, KeyCode::ShiftRight])
    }

    fn use_tool(&mut self, phase: Phase, aim: PointerRay) {
        let (has_command, has_shift) = (self.has_command(), self.has_shift());
        let input = ToolInput { phase, aim, has_command, has_shift };
        self.commands.queue(move |world: &mut World| tools::apply(world, &input));
    }

    fn is_on_gizmo(&mut self, camera: Entity, aim: &PointerRay) -> bool {
        let settings = (*self.tool, self.settings.snapping, self.views.index.is_planar());
        self.views.poses.get(camera).is_ok_and(|camera| self.gizmo.hover(settings, camera, aim))
    }

    fn hover(&mut self, location: &Location) {
        let Some((camera, aim)) = self.views.aim(location) else { return };
        self.state.is_in_scene = true;
        if self.tool.draws() {
            self.use_tool(Phase::Hover, aim);
        } else if !self.is_on_gizmo(camera, &aim) {
            self.state.hovered = self.handle_at(&aim);
        }
    }

    fn press(&mut self, input: &PointerInput) {
        let Some((camera, aim)) = self.views.aim(&input.location) else {
            return;
        };
        self.commands.queue(history::commit);
        let mut press = Press {
            pointer: input.pointer_id,
            start: aim.pixel,
            pixel: aim.pixel,
            has_travelled: false,
            target: None,
            corner: None,
            gesture: Gesture::Draw,
            is_ours: true,
        };
        if self.tool.draws() {
            self.use_tool(Phase::Press, aim);
        } else if self.is_on_gizmo(camera, &aim) && self.gizmo.press(aim.pixel) {
            press.gesture = Gesture::TransformGizmo;
        } else {
            self.press_on_shape(&aim, &mut press);
        }
        (self.state.camera, self.state.press) = (Some(camera), Some(press));
    }

    fn press_on_shape(&self, aim: &PointerRay, press: &mut Press) {
        let comparing = self.has_command();
        let own = self.handle_at(aim).filter(|_| !comparing);
        let preferred = self.selection.entity.filter(|_| !comparing);
        let target = match own {
            Some(Handle { entity, point, .. }) => Some(Target {
                entity,
                part: self.selection.parts[0],
                handle: own,
                point,
                is_thin: true,
                is_pickable: false,
            }),
            None => self.targets.find(aim, preferred, self.reshapes()),
        };
        let nearest = target.and_then(|target| self.targets.handle(aim, target.entity));
        press.corner = match nearest.filter(|_| !comparing && self.reshapes()) {
            Some(Handle { entity, kind: HandleKind::Corner(corner), .. }) => Some((entity, corner)),
            _ => None,
        };
        let handle = target.and_then(|target| target.handle).filter(|_| !comparing);
        press.gesture = match handle.and_then(|handle| self.grab(aim, handle)) {
            Some(grab) => Gesture::Grab(grab),
            None if comparing || target.is_some_and(|it| it.is_pickable) => Gesture::None,
            None => Gesture::Marquee,
        };
        (press.target, press.is_ours) = (target, own.is_some());
    }

    fn travel(&mut self, pixel: Vec2) {
        if let Some(press) = &mut self.state.press {
            press.pixel = pixel;
            press.has_travelled |= pixel.distance(press.start) >= DRAG_THRESHOLD;
        }
    }

    /// The pointer during a press, as the camera of that press sees it.
    fn pressed_aim(&self, pixel: Vec2) -> Option<PointerRay> {
        PointerRay::new(self.views.of(self.state.camera)?.clone(), pixel, PICK_RADIUS)
    }

    fn drag(&mut self) {
        let Some(&Press { has_travelled: true, gesture, target, pixel, .. }) =
            self.state.press.as_ref()
        else {
            return;
        };
        match (gesture, target) {
            (Gesture::Grab(grab), Some(target)) => self.drag_handle(grab, target, pixel),
            (Gesture::TransformGizmo, _) => {
                if let Some(change) = self.gizmo.drag(pixel) {
                    self.commands.queue(move |world: &mut World| transform::apply(world, change));
                }
            }
            (Gesture::Draw, _) => {
                if let Some(aim) = self.pressed_aim(pixel) {
                    self.use_tool(Phase::Drag, aim);
                }
            }
            _ => {}
        }
    }

    fn release(&mut self) {
        self.drag();
        self.state.snap = None;
        let marquee = self.state.marquee();
        let Some(press) = self.state.press.take() else { return };
        self.corner.0 = press.corner;
        match (press.gesture, self.pressed_aim(press.pixel)) {
            (Gesture::TransformGizmo, _) => self.gizmo.release(),
            (Gesture::Draw, Some(aim)) => self.use_tool(Phase::Release, aim),
            (_, Some(aim)) if !press.has_travelled => self.click(&aim, &press),
            (_, Some(aim)) => {
                let inside = marquee.map(|pixels| self.targets.within(&aim.view, pixels));
                if inside.is_some() && !self.has_shift() {
                    self.deselect();
                }
                self.group.add(&mut self.selection, &inside.unwrap_or_default());
            }
            (_, None) => {}
        }
        self.commands.queue(history::commit);
    }

    fn deselect(&mut self) {
        *self.selection = InspectorSelection::default();
        self.group.clear();
    }

    /// Puts back whatever the drag has moved.
    fn abandon(&mut self) {
        if self.state.is_dragging() {
            self.commands.queue(history::cancel);
        }
        self.state.press = None;
        self.state.snap = None;
    }
}

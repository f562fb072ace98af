//! Turns presses and drags in the scene into selections and edits.

use bevy::camera::RenderTarget;
use bevy::ecs::system::SystemParam;
use bevy::picking::backend::{HitData, PointerHits};
use bevy::picking::pointer::{Location, PointerAction, PointerId, PointerInput, PointerLocation};
use bevy::prelude::*;
use bevy::window::{CursorOptions, PrimaryWindow};

use super::guard::{self, PrimaryEgui};
use super::handles::{self, Grip, Handle};
use super::snap::{self, Snap, Snapper};
use super::targets::{Target, Targets};
use super::{DragPlane, InspectorSelection, InspectorSettings, history};
use crate::gizmos::Sights;
use crate::index::GeometryIndex;
use crate::picking::aim::Aim;
use crate::stopwatch::{Stage, Stopwatch};
use crate::view::View;

/// How near the pointer must be to a handle or a line, in pixels.
const PICK_RADIUS: f32 = 9.0;
/// A press that travels fewer pixels than this is a click.
const DRAG_THRESHOLD: f32 = 4.0;

#[derive(Resource, Default)]
pub(super) struct Gesture {
    /// The camera of the last press.
    pub camera: Option<Entity>,
    /// The handle under the pointer, or in its grasp.
    pub hot: Option<Grip>,
    pub snap: Option<Snap>,
    press: Option<Press>,
}

struct Press {
    pointer: PointerId,
    start: Vec2,
    pixel: Vec2,
    has_travelled: bool,
    target: Option<Target>,
    grab: Option<Grab>,
    /// The press was on a handle of the selection, so the game is not told of it.
    is_private: bool,
}

#[derive(Clone, Copy)]
struct Grab {
    handle: Handle,
    /// The normal of the plane through the handle in which it moves.
    normal: Dir3,
    /// From the handle to the pointer, in pixels.
    slack: Vec2,
    /// From the handle to the point that the edit sets.
    offset: Vec3,
}

impl Gesture {
    pub fn is_dragging(&self) -> bool {
        self.press.as_ref().is_some_and(|press| press.has_travelled && press.grab.is_some())
    }
}

#[derive(SystemParam)]
pub(super) struct Views<'w, 's> {
    sights: Res<'w, Sights>,
    index: Res<'w, GeometryIndex>,
    cameras: Query<'w, 's, (&'static Camera, &'static RenderTarget, Has<Camera2d>)>,
    primary: Query<'w, 's, Entity, With<PrimaryWindow>>,
    cursors: Query<'w, 's, &'static CursorOptions>,
}

impl Views<'_, '_> {
    /// Aims through the topmost camera at `location`, passing over a 2D overlay on a 3D world.
    fn aim(&self, location: &Location) -> Option<(Entity, Aim)> {
        let candidates = self.sights.0.iter().filter_map(|sight| {
            let (camera, target, is_2d) = self.cameras.get(sight.camera).ok()?;
            let is_under = location.is_in_viewport(camera, target, &self.primary);
            is_under.then_some(((is_2d == self.index.is_planar(), sight.order), sight))
        });
        let (_, sight) = candidates.max_by_key(|(rank, _)| *rank)?;
        let aim = Aim::new(sight.view.clone(), location.position, PICK_RADIUS)?;
        Some((sight.camera, aim))
    }

    fn of(&self, camera: Option<Entity>) -> Option<&View> {
        let sight = self.sights.0.iter().find(|sight| Some(sight.camera) == camera)?;
        Some(&sight.view)
    }
}

#[derive(SystemParam)]
pub(super) struct Editor<'w, 's> {
    settings: Res<'w, InspectorSettings>,
    keys: Res<'w, ButtonInput<KeyCode>>,
    gesture: ResMut<'w, Gesture>,
    selection: ResMut<'w, InspectorSelection>,
    views: Views<'w, 's>,
    targets: Targets<'w, 's>,
    snapper: Snapper<'w, 's>,
    commands: Commands<'w, 's>,
}

pub(super) fn follow(
    mut inputs: MessageReader<PointerInput>,
    mut editor: Editor,
    mut egui: PrimaryEgui,
    pointers: Query<(Entity, &PointerId, &PointerLocation)>,
    mut buttons: ResMut<ButtonInput<MouseButton>>,
    mut hits: MessageWriter<PointerHits>,
    stopwatch: Stopwatch,
) {
    let _timing = stopwatch.start(Stage::Inspector);
    let is_active = editor.settings.visible
        && editor.settings.edit_in_scene
        && !guard::is_captured(editor.views.cursors);
    if !is_active || editor.keys.just_pressed(KeyCode::Escape) {
        editor.abandon();
    }
    let mut claimed = None;
    for input in inputs.read().filter(|_| is_active) {
        let is_pressed = |press: &Press| press.pointer == input.pointer_id;
        let is_ours = editor.gesture.press.as_ref().is_some_and(is_pressed);
        match input.action {
            PointerAction::Press(PointerButton::Primary)
                if !egui.covers(input.location.position) =>
            {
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
        guard::swallow_press(&mut buttons, MouseButton::Left);
    }

    editor.gesture.hot =
        editor.gesture.press.as_ref().and_then(|press| Some(press.grab?.handle.grip));
    for (entity, &pointer, location) in &pointers {
        let Some(location) = location.location() else {
            continue;
        };
        if claimed == Some(pointer)
            || (egui.pointer_is_on_panel() && egui.covers(location.position))
        {
            // A hit above all others keeps every picking back end from seeing the pointer.
            let shield = HitData::new(editor.gesture.camera.unwrap_or(entity), 0.0, None, None);
            hits.write(PointerHits::new(pointer, vec![(entity, shield)], f32::MAX));
        } else if is_active && editor.gesture.hot.is_none() {
            editor.gesture.hot = editor.handle_at(location).map(|handle| handle.grip);
        }
    }
}

impl Editor<'_, '_> {
    fn claimed_pointer(&self) -> Option<PointerId> {
        let press = self.gesture.press.as_ref()?;
        (press.is_private || self.gesture.is_dragging()).then_some(press.pointer)
    }

    fn handle_at(&self, location: &Location) -> Option<Handle> {
        let entity = self.selection.entity?;
        self.targets.handle(&self.views.aim(location)?.1, entity)
    }

    fn is_comparing(&self) -> bool {
        use KeyCode::{ControlLeft, ControlRight, SuperLeft, SuperRight};
        self.keys.any_pressed([ControlLeft, ControlRight, SuperLeft, SuperRight])
    }

    fn press(&mut self, input: &PointerInput) {
        let Some((camera, aim)) = self.views.aim(&input.location) else {
            return;
        };
        self.commands.queue(history::commit);
        let comparing = self.is_comparing();
        let own = self.handle_at(&input.location).filter(|_| !comparing);
        let favourite = self.selection.entity.filter(|_| !comparing);
        let target = match own {
            Some(handle) => {
                Some(Target { entity: handle.entity, part: self.selection.parts[0], handle: own })
            }
            None => self.targets.find(&aim, favourite),
        };
        let handle = target.and_then(|target| target.handle).filter(|_| !comparing);
        self.gesture.camera = Some(camera);
        self.gesture.press = Some(Press {
            pointer: input.pointer_id,
            start: aim.pixel,
            pixel: aim.pixel,
            has_travelled: false,
            target,
            grab: handle.and_then(|handle| self.grab(&aim, handle)),
            is_private: own.is_some(),
        });
    }

    fn grab(&self, aim: &Aim, handle: Handle) -> Option<Grab> {
        let normal = match self.settings.drag_plane {
            _ if self.views.index.is_planar() => Dir3::Z,
            DragPlane::Screen => aim.view.rotation() * Dir3::Z,
            DragPlane::Xz => Dir3::Y,
            DragPlane::Xy => Dir3::Z,
            DragPlane::Yz => Dir3::X,
        };
        let offset = match handle.grip {
            Grip::Body => self.targets.handles.origin(handle.entity)? - handle.point,
            _ => Vec3::ZERO,
        };
        let slack = aim.pixel - aim.view.project(handle.point)?;
        Some(Grab { handle, normal, slack, offset })
    }

    fn travel(&mut self, pixel: Vec2) {
        if let Some(press) = &mut self.gesture.press {
            press.pixel = pixel;
            press.has_travelled |= pixel.distance(press.start) >= DRAG_THRESHOLD;
        }
    }

    fn drag(&mut self) {
        let Some(&Press {
            has_travelled: true, grab: Some(grab), target: Some(target), pixel, ..
        }) = self.gesture.press.as_ref()
        else {
            return;
        };
        self.selection.choose(target.entity, target.part, false);
        let Some(view) = self.views.of(self.gesture.camera) else {
            return;
        };
        let Grab { handle, normal, .. } = grab;
        let Some(free) = view
            .ray(pixel - grab.slack)
            .and_then(|ray| ray.plane_intersection_point(handle.point, InfinitePlane3d { normal }))
        else {
            return;
        };
        // Rounding must not lift the point out of a plane of two axes.
        let free = Vec3::select(normal.abs().cmpeq(Vec3::ONE), handle.point, free);
        let snapping = self.settings.snapping;
        let snap = match self.keys.any_pressed([KeyCode::ShiftLeft, KeyCode::ShiftRight]) {
            true => None,
            false => self.snapper.feature(view, handle, free, snapping).or_else(|| {
                snap::to_grid(free, normal, snapping).filter(|_| handle.grip != Grip::Normal)
            }),
        };
        self.gesture.snap = snap;
        let point = snap.map_or(free, |snap| snap.point) + grab.offset;
        self.commands.queue(move |world: &mut World| {
            handles::move_grip(world, handle.entity, handle.grip, point);
        });
    }

    fn release(&mut self) {
        self.drag();
        self.commands.queue(history::commit);
        self.gesture.snap = None;
        let comparing = self.is_comparing();
        match self.gesture.press.take().filter(|press| !press.has_travelled) {
            Some(Press { target: Some(target), .. }) => {
                self.selection.choose(target.entity, target.part, comparing);
            }
            Some(_) if comparing => self.selection.compared = None,
            Some(_) => *self.selection = InspectorSelection::default(),
            None => {}
        }
    }

    /// Puts back whatever the drag has moved.
    fn abandon(&mut self) {
        if self.gesture.is_dragging() {
            self.commands.queue(history::cancel);
        }
        self.gesture.press = None;
        self.gesture.snap = None;
    }
}

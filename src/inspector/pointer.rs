//! Turns presses and drags in the scene into selections and edits.

use bevy::camera::RenderTarget;
use bevy::ecs::system::SystemParam;
use bevy::picking::backend::{HitData, PointerHits};
use bevy::picking::pointer::{Location, PointerAction, PointerId, PointerInput, PointerLocation};
use bevy::prelude::*;
use bevy::window::{CursorOptions, PrimaryWindow};

use super::handles::{self, Handle, HandleKind};
use super::history;
use super::input_capture::{self, PrimaryEgui};
use super::selection::{InspectorSelection, SelectedCorner};
use super::settings::{DragPlane, InspectorSettings};
use super::snap::{self, Snap, Snapper};
use super::targets::{Target, Targets};
use crate::gizmos::CameraViews;
use crate::index::GeometryIndex;
use crate::picking::pointer_ray::PointerRay;
use crate::stopwatch::{Stage, Stopwatch};
use crate::view::View;

/// How near the pointer must be to a handle or a line, in pixels.
const PICK_RADIUS: f32 = 9.0;
/// A press that travels fewer pixels than this is a click.
const DRAG_THRESHOLD: f32 = 4.0;

#[derive(Resource, Default)]
pub(super) struct PointerState {
    /// The camera of the last press.
    pub camera: Option<Entity>,
    /// The handle under the pointer, or being dragged.
    pub hovered: Option<HandleKind>,
    pub snap: Option<Snap>,
    press: Option<Press>,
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
    grab: Option<Grab>,
    /// The press was on a handle of the selection, so the game is not told of it.
    is_on_handle: bool,
}

#[derive(Clone, Copy)]
struct Grab {
    handle: Handle,
    /// The normal of the plane through the handle in which it moves.
    normal: Dir3,
    /// From the handle to the pointer, in pixels.
    pixel_offset: Vec2,
    /// From the handle to the point that the edit sets.
    offset: Vec3,
}

impl PointerState {
    pub fn is_dragging(&self) -> bool {
        self.press.as_ref().is_some_and(|press| press.has_travelled && press.grab.is_some())
    }
}

#[derive(SystemParam)]
pub(super) struct Views<'w, 's> {
    views: Res<'w, CameraViews>,
    index: Res<'w, GeometryIndex>,
    cameras: Query<'w, 's, (&'static Camera, &'static RenderTarget, Has<Camera2d>)>,
    primary: Query<'w, 's, Entity, With<PrimaryWindow>>,
    cursors: Query<'w, 's, &'static CursorOptions>,
}

impl Views<'_, '_> {
    /// Aims through the topmost camera at `location`, passing over a 2D overlay on a 3D world.
    fn aim(&self, location: &Location) -> Option<(Entity, PointerRay)> {
        let candidates = self.views.0.iter().filter_map(|seen| {
            let (camera, target, is_2d) = self.cameras.get(seen.camera).ok()?;
            let is_under = location.is_in_viewport(camera, target, &self.primary);
            is_under.then_some(((is_2d == self.index.is_planar(), seen.order), seen))
        });
        let (_, seen) = candidates.max_by_key(|(rank, _)| *rank)?;
        let aim = PointerRay::new(seen.view.clone(), location.position, PICK_RADIUS)?;
        Some((seen.camera, aim))
    }

    fn of(&self, camera: Option<Entity>) -> Option<&View> {
        Some(&self.views.0.iter().find(|it| Some(it.camera) == camera)?.view)
    }
}

#[derive(SystemParam)]
pub(super) struct Editor<'w, 's> {
    settings: Res<'w, InspectorSettings>,
    keys: Res<'w, ButtonInput<KeyCode>>,
    state: ResMut<'w, PointerState>,
    selection: ResMut<'w, InspectorSelection>,
    corner: ResMut<'w, SelectedCorner>,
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

    editor.state.hovered =
        editor.state.press.as_ref().and_then(|press| Some(press.grab?.handle.kind));
    for (&pointer, location) in &pointers {
        let Some(location) = location.location() else {
            continue;
        };
        if claimed == Some(pointer) || (egui.pointer_is_on_panel() && egui.covers(location)) {
            // A hit above all others keeps every picking back end from seeing the pointer.
            let hit = HitData::new(editor.state.camera.unwrap_or(blocker.0), 0.0, None, None);
            hits.write(PointerHits::new(pointer, vec![(blocker.0, hit)], f32::MAX));
        } else if is_active && editor.state.hovered.is_none() {
            editor.state.hovered = editor.handle_at(location).map(|handle| handle.kind);
        }
    }
}

impl Editor<'_, '_> {
    fn claimed_pointer(&self) -> Option<PointerId> {
        let press = self.state.press.as_ref()?;
        (press.is_on_handle || self.state.is_dragging()).then_some(press.pointer)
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
        let preferred = self.selection.entity.filter(|_| !comparing);
        let target = match own {
            Some(handle) => {
                Some(Target { entity: handle.entity, part: self.selection.parts[0], handle: own })
            }
            None => self.targets.find(&aim, preferred),
        };
        let handle = target.and_then(|target| target.handle).filter(|_| !comparing);
        let nearest = target.and_then(|target| self.targets.handle(&aim, target.entity));
        let corner = match nearest.filter(|_| !comparing) {
            Some(Handle { entity, kind: HandleKind::Corner(corner), .. }) => Some((entity, corner)),
            _ => None,
        };
        self.state.camera = Some(camera);
        self.state.press = Some(Press {
            pointer: input.pointer_id,
            start: aim.pixel,
            pixel: aim.pixel,
            has_travelled: false,
            target,
            corner,
            grab: handle.and_then(|handle| self.grab(&aim, handle)),
            is_on_handle: own.is_some(),
        });
    }

    fn grab(&self, aim: &PointerRay, handle: Handle) -> Option<Grab> {
        let normal = match self.settings.drag_plane {
            _ if self.views.index.is_planar() => Dir3::Z,
            DragPlane::Screen => aim.view.rotation() * Dir3::Z,
            DragPlane::Xz => Dir3::Y,
            DragPlane::Xy => Dir3::Z,
            DragPlane::Yz => Dir3::X,
        };
        let offset = match handle.kind {
            HandleKind::Body => self.targets.handles.origin(handle.entity)? - handle.point,
            _ => Vec3::ZERO,
        };
        let pixel_offset = aim.pixel - aim.view.project(handle.point)?;
        Some(Grab { handle, normal, pixel_offset, offset })
    }

    fn travel(&mut self, pixel: Vec2) {
        if let Some(press) = &mut self.state.press {
            press.pixel = pixel;
            press.has_travelled |= pixel.distance(press.start) >= DRAG_THRESHOLD;
        }
    }

    fn drag(&mut self) {
        let Some(&Press {
            has_travelled: true, grab: Some(grab), target: Some(target), pixel, ..
        }) = self.state.press.as_ref()
        else {
            return;
        };
        self.selection.choose(target.entity, target.part, false);
        let Some(view) = self.views.of(self.state.camera) else {
            return;
        };
        let Grab { handle, normal, .. } = grab;
        let Some(free) = view
            .ray(pixel - grab.pixel_offset)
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
                snap::to_grid(free, normal, snapping).filter(|_| handle.kind != HandleKind::Normal)
            }),
        };
        self.state.snap = snap;
        let point = snap.map_or(free, |snap| snap.point) + grab.offset;
        self.commands.queue(move |world: &mut World| {
            handles::move_handle(world, handle.entity, handle.kind, point);
        });
    }

    fn release(&mut self) {
        self.drag();
        self.commands.queue(history::commit);
        self.state.snap = None;
        self.corner.0 = self.state.press.as_ref().and_then(|press| press.corner);
        let comparing = self.is_comparing();
        match self.state.press.take().filter(|press| !press.has_travelled) {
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
        if self.state.is_dragging() {
            self.commands.queue(history::cancel);
        }
        self.state.press = None;
        self.state.snap = None;
    }
}

/// The view that the pointer last worked in, or else the main one.
pub(super) fn current_view(world: &World) -> Option<View> {
    let views = &world.get_resource::<CameraViews>()?.0;
    let camera = world.resource::<PointerState>().camera;
    let last_used = views.iter().find(|it| Some(it.camera) == camera);
    Some(last_used.or(views.first())?.view.clone())
}

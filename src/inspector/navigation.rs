//! Pans, zooms and frames the view.
//!
//! The game owns its camera's `Transform`, and may write it in every frame. So the inspector keeps an
//! offset, and adds it to the `GlobalTransform` alone.

use bevy::input::mouse::{AccumulatedMouseScroll, MouseScrollUnit};
use bevy::math::Affine3A;
use bevy::picking::pointer::{PointerAction, PointerInput};
use bevy::prelude::*;

use super::bounds;
use super::input_capture::{self, PanelArea, PrimaryEgui};
use super::pointer::current_camera;
use super::selection::all_selected;
use super::settings::InspectorSettings;
use super::status::Status;
use super::views::Views;
use crate::index::GeometryIndex;
use crate::picking::pointer_ray::PointerRay;
use crate::view::View;

/// How much one notch of the wheel zooms.
const NOTCH: f32 = 1.2;
/// For wheels and touchpads that report pixels.
const PIXELS_PER_NOTCH: f32 = 100.0;
const ZOOM_RANGE: [f32; 2] = [1e-4, 1e4];
/// The share of the view that a framed selection fills.
const FRAMED_SHARE: f32 = 0.7;

#[derive(Resource, Default)]
pub(super) struct Navigation {
    offset: Option<ViewOffset>,
    /// A camera's pose without the offset, while the offset is applied to it.
    original: Option<(Entity, GlobalTransform)>,
}

#[derive(Clone, Copy)]
struct ViewOffset {
    camera: Entity,
    translation: Vec3,
    /// Above 1, more is in view.
    scale: f32,
}

impl Navigation {
    pub fn is_moved(&self) -> bool {
        self.offset.is_some()
    }

    pub fn reset(&mut self) {
        self.offset = None;
    }

    fn offset_of(&mut self, camera: Entity) -> &mut ViewOffset {
        self.offset.take_if(|offset| offset.camera != camera);
        self.offset.get_or_insert(ViewOffset { camera, translation: Vec3::ZERO, scale: 1.0 })
    }

    /// Makes the scene follow a pointer that has moved by `pixels`.
    pub fn pan(&mut self, camera: Entity, view: &View, pixels: Vec2) {
        let motion = vec3(-pixels.x, pixels.y, 0.0) * view.pixel_size(Vec3::ZERO);
        self.offset_of(camera).translation += view.rotation() * motion;
    }

    /// Zooms in by some notches of the wheel. What is at `pixel` stays there.
    pub fn zoom(&mut self, camera: Entity, view: &View, pixel: Vec2, notches: f32) {
        let factor = self.scale_by(camera, ops::powf(NOTCH, -notches));
        self.pan(camera, view, (pixel - view.viewport.center()) * (factor - 1.0));
    }

    /// Returns the part of `factor` that the limits allow.
    fn scale_by(&mut self, camera: Entity, factor: f32) -> f32 {
        let scale = &mut self.offset_of(camera).scale;
        let old = core::mem::replace(scale, (*scale * factor).clamp(ZOOM_RANGE[0], ZOOM_RANGE[1]));
        *scale / old
    }
}

/// Pans with the middle button and zooms with the wheel, in 2D.
pub(super) fn navigate(
    mut inputs: MessageReader<PointerInput>,
    (views, settings): (Views, Res<InspectorSettings>),
    mut egui: PrimaryEgui,
    mut navigation: ResMut<Navigation>,
    mut buttons: ResMut<ButtonInput<MouseButton>>,
    mut scroll: ResMut<AccumulatedMouseScroll>,
    mut panned: Local<Option<(Entity, Vec2)>>,
) {
    let is_active = settings.visible && settings.edit_in_scene && settings.pan_and_zoom;
    if !is_active || !views.index.is_planar() || input_capture::is_captured(views.cursors) {
        *panned = None;
        return inputs.clear();
    }
    // All of a frame's notches are one zoom, as the view is that of the last frame.
    let mut zoom: Option<(Entity, PointerRay, f32)> = None;
    for PointerInput { location, action, .. } in inputs.read() {
        let mut aim = || views.aim(location).filter(|_| !egui.covers(location));
        match *action {
            PointerAction::Press(PointerButton::Middle) => {
                *panned = aim().map(|(camera, aim)| (camera, aim.pixel));
                input_capture::swallow_press(&mut buttons, MouseButton::Middle);
            }
            PointerAction::Release(PointerButton::Middle) | PointerAction::Cancel => *panned = None,
            PointerAction::Move { .. } => {
                if let Some((camera, last)) = &mut *panned
                    && let Some(view) = views.of(Some(*camera))
                {
                    let from = core::mem::replace(last, location.position);
                    navigation.pan(*camera, view, location.position - from);
                }
            }
            PointerAction::Scroll { unit, y, .. } => {
                let notches = match unit {
                    MouseScrollUnit::Line => y,
                    MouseScrollUnit::Pixel => y / PIXELS_PER_NOTCH,
                };
                let before = zoom.as_ref().map_or(0.0, |zoom| zoom.2);
                zoom = aim().map(|(camera, aim)| (camera, aim, before + notches));
            }
            _ => {}
        }
    }
    if let Some((camera, aim, notches)) = zoom {
        navigation.zoom(camera, &aim.view, aim.pixel, notches);
        scroll.delta = Vec2::ZERO;
    }
}

/// Puts the selection in the middle of the part of the view that the panel leaves free.
pub(super) fn frame_selection(world: &mut World) -> Status {
    let bounds = bounds::of_subtrees(world, &all_selected(world));
    let (Some(bounds), Some((camera, view))) = (bounds, current_camera(world)) else {
        return Status::Failed("The selection has no position to show.".into());
    };
    let (centre, size) = (Vec3::from(bounds.centre()), Vec3::from(bounds.size()));
    let free = world.resource::<PanelArea>().beside(view.viewport);
    let is_planar = world.resource::<GeometryIndex>().is_planar();
    // The length of a pixel at which it fits.
    let pixel = match is_planar {
        true => (size.truncate() / free.size()).max_element(),
        false => size.length() / free.size().min_element(),
    } / FRAMED_SHARE;
    let (forward, rotation) = (view.rotation() * Vec3::NEG_Z, view.rotation());
    let mut navigation = world.resource_mut::<Navigation>();
    let mut depth = forward.dot(centre - view.position());
    let pixel = if view.is_perspective() {
        let per_depth = view.pixel_size(view.position() + forward);
        depth = if pixel > 0.0 { pixel / per_depth } else { depth.abs() };
        depth * per_depth
    } else {
        let now = view.pixel_size(centre);
        now * navigation.scale_by(camera, if pixel > 0.0 { pixel / now } else { 1.0 })
    };
    let aside = (view.viewport.center() - free.center()) * vec2(pixel, -pixel);
    let position = centre + rotation * aside.extend(depth);
    navigation.offset_of(camera).translation += position - view.position();
    Status::Quiet
}

/// Propagation rewrites only the poses that have changed, so the last offset is taken off first.
pub(super) fn remove_offset(
    mut navigation: ResMut<Navigation>,
    mut cameras: Query<&mut GlobalTransform, With<Camera>>,
) {
    if let Some((camera, original)) = navigation.original.take()
        && let Ok(mut pose) = cameras.get_mut(camera)
    {
        *pose = original;
    }
}

pub(super) fn apply_offset(
    mut navigation: ResMut<Navigation>,
    mut cameras: Query<&mut GlobalTransform, With<Camera>>,
    settings: Res<InspectorSettings>,
) {
    let Some(offset) = navigation.offset.filter(|_| settings.visible) else { return };
    let Ok(mut pose) = cameras.get_mut(offset.camera) else { return navigation.reset() };
    navigation.original = Some((offset.camera, *pose));
    let zoom = Affine3A::from_scale(vec3(offset.scale, offset.scale, 1.0));
    *pose = (Affine3A::from_translation(offset.translation) * pose.affine() * zoom).into();
}

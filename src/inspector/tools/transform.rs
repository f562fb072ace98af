//! Moves, turns and scales the selection about its middle, with Bevy's transform gizmo.
//!
//! Added to the game's app, that gizmo would spawn a second camera, which breaks every
//! `Single<&Camera>`, and would read the game's mouse. So it runs in a small world of its own, where
//! it drags one entity that stands for the selection.

use bevy::ecs::schedule::SingleThreadedExecutor;
use bevy::gizmos::transform_gizmo::{
    AXIS_START_OFFSET, COLOR_VIEW, COLOR_X, COLOR_Y, COLOR_Z, VIEW_CIRCLE_MAJOR, VIEW_RING_MAJOR,
};
use bevy::prelude::*;
use bevy::window::{CursorOptions, PrimaryWindow, WindowResolution};

use super::Tool;
use crate::gizmos::pen::{Mark, Pen, Stroke};
use crate::index::GeometryIndex;
use crate::inspector::canvas::InspectorGizmos;
use crate::inspector::handles::to_local;
use crate::inspector::selection::{selected, selected_roots};
use crate::inspector::settings::Snapping;
use crate::inspector::status::Status;
use crate::inspector::{bounds, hierarchy, history, level};
use crate::picking::pointer_ray::PointerRay;

/// The length of an axis, in pixels.
const SIZE: f32 = 84.0;
/// How near the pointer must be to an axis, in pixels.
const HIT_DISTANCE: f32 = 13.0;
/// With the grid on, the steps of a turn and of a scale.
const TURN_STEP: f32 = core::f32::consts::PI / 12.0;
const SCALE_STEP: f32 = 0.25;

#[derive(Resource)]
pub(in crate::inspector) struct TransformTool {
    /// Whether a scale is the same on every axis.
    pub is_uniform: bool,
    /// The middle and the axes of the selection. It is fixed during a drag.
    pivot: Option<Transform>,
    /// The selected entities and their poses, as they were before the drag.
    subjects: Vec<(Entity, Transform)>,
    gizmo: World,
    focus: Entity,
    /// Is both the window and the camera of the gizmo's world.
    viewer: Entity,
}

impl Default for TransformTool {
    fn default() -> Self {
        let mut app = App::empty();
        app.init_resource::<AppTypeRegistry>()
            .init_resource::<ButtonInput<MouseButton>>()
            .add_plugins(TransformGizmoPlugin)
            .edit_schedule(PostUpdate, |it| _ = it.set_executor(SingleThreadedExecutor::new()));
        let mut gizmo = core::mem::take(app.world_mut());
        let focus = gizmo.spawn((TransformGizmoFocus, Transform::IDENTITY)).id();
        let window = Window { resolution: WindowResolution::new(1 << 20, 1 << 20), ..default() };
        let viewer = gizmo.spawn((window, PrimaryWindow, CursorOptions::default())).id();
        Self { is_uniform: false, pivot: None, subjects: Vec::new(), gizmo, focus, viewer }
    }
}

/// How the selection has changed since the drag began.
#[derive(Clone, Copy)]
pub(in crate::inspector) struct Change {
    pivot: Transform,
    translation: Vec3,
    rotation: Quat,
    /// Along the pivot's axes.
    scale: Vec3,
}

impl TransformTool {
    fn state(&self) -> &TransformGizmoState {
        self.gizmo.resource()
    }

    /// Lets go of any axis.
    pub fn release(&mut self) {
        self.gizmo.insert_resource(TransformGizmoState::default());
        self.gizmo.resource_mut::<ButtonInput<MouseButton>>().reset_all();
    }

    /// Finds the axis under the pointer, and returns whether there is one.
    pub fn hover(
        &mut self,
        (tool, snapping, is_planar): (Tool, Snapping, bool),
        (camera, eye): (&Camera, &GlobalTransform),
        aim: &PointerRay,
    ) -> bool {
        self.release();
        let Some((mut pivot, mode)) = self.pivot.zip(mode_of(tool)) else { return false };
        let size = SIZE * aim.view.pixel_size(pivot.translation);
        if is_planar {
            // The gizmo's size is a multiple of its distance, which in 2D could be zero.
            pivot.translation.z = eye.translation().z - 1.0;
        }
        let step = |step: f32| Some(step).filter(|&step| snapping.grid && step > 0.0);
        self.gizmo.insert_resource(TransformGizmoSettings {
            mode,
            axis_hit_distance: HIT_DISTANCE,
            snap_translate: step(snapping.grid_step),
            snap_rotate: step(TURN_STEP),
            snap_scale: step(SCALE_STEP),
            screen_scale_factor: size / eye.translation().distance(pivot.translation),
            ..default()
        });
        self.gizmo.entity_mut(self.focus).insert((pivot, GlobalTransform::from(pivot)));
        self.gizmo.entity_mut(self.viewer).insert((camera.clone(), *eye));
        self.run(aim.pixel);
        let hovered = &mut self.gizmo.resource_mut::<TransformGizmoState>().hovered_axis;
        if is_planar && mode == TransformGizmoMode::Rotate {
            // The other two rings are edge-on, and would take the pointer where they cross this one.
            let radius = aim.view.project(pivot.translation).map(|it| it.distance(aim.pixel));
            let is_on_ring = radius.is_some_and(|radius| (radius - SIZE).abs() < HIT_DISTANCE);
            *hovered = is_on_ring.then_some(TransformGizmoAxis::Z);
        }
        *hovered = hovered.filter(|axis| axes_of(mode, is_planar).contains(axis));
        hovered.is_some()
    }

    /// Takes hold of the axis that [`hover`](Self::hover) found. Returns whether it could.
    pub fn press(&mut self, pixel: Vec2) -> bool {
        self.gizmo.resource_mut::<ButtonInput<MouseButton>>().press(MouseButton::Left);
        self.run(pixel);
        self.state().active
    }

    pub fn drag(&mut self, pixel: Vec2) -> Option<Change> {
        self.run(pixel);
        self.change()
    }

    fn change(&self) -> Option<Change> {
        let start = self.state().active.then_some(self.state().start_transform)?;
        let now = self.gizmo.get::<Transform>(self.focus).filter(|now| now.is_finite())?;
        // Only one axis is not 1.
        let uniform = Vec3::splat(now.scale.element_product());
        Some(Change {
            pivot: self.pivot?,
            translation: now.translation - start.translation,
            rotation: match now.rotation == start.rotation {
                true => Quat::IDENTITY,
                false => now.rotation * start.rotation.inverse(),
            },
            scale: if self.is_uniform { uniform } else { now.scale },
        })
    }

    fn run(&mut self, pixel: Vec2) {
        if let Some(mut window) = self.gizmo.get_mut::<Window>(self.viewer) {
            window.set_cursor_position(Some(pixel));
        }
        self.gizmo.run_schedule(PostUpdate);
        self.gizmo.resource_mut::<ButtonInput<MouseButton>>().clear();
    }

    /// Draws the gizmo where Bevy tests for it.
    pub fn draw(&self, pen: &mut Pen<InspectorGizmos>, tool: Tool) {
        let Some((pivot, mode)) = self.pivot.zip(mode_of(tool)) else { return };
        let shift = self.change().map_or(Vec3::ZERO, |change| change.translation);
        let centre = pivot.translation + shift;
        let Some(size) = pen.views.pixel_size(centre).map(|pixel| SIZE * pixel) else { return };
        let turn = if mode == TransformGizmoMode::Scale { pivot.rotation } else { Quat::IDENTITY };
        for &axis in axes_of(mode, pen.planar) {
            let (direction, color) = match axis {
                TransformGizmoAxis::X => (turn * Vec3::X, COLOR_X),
                TransformGizmoAxis::Y => (turn * Vec3::Y, COLOR_Y),
                TransformGizmoAxis::Z => (turn * Vec3::Z, COLOR_Z),
                TransformGizmoAxis::View => (Vec3::ZERO, COLOR_VIEW),
            };
            let is_chosen = self.state().axis.or(self.state().hovered_axis) == Some(axis);
            let color = if is_chosen { Color::srgb(1.0, 0.9, 0.2) } else { color };
            let stroke = Stroke::Solid(color);
            let shaft = [AXIS_START_OFFSET, 1.0].map(|along| centre + direction * along * size);
            match (mode, axis == TransformGizmoAxis::View) {
                (TransformGizmoMode::Rotate, true) => {
                    pen.circle(centre, VIEW_RING_MAJOR * size, stroke);
                }
                (_, true) => pen.circle(centre, VIEW_CIRCLE_MAJOR * size, stroke),
                (TransformGizmoMode::Translate, false) => pen.arrow(shaft, color),
                (TransformGizmoMode::Scale, false) => {
                    pen.line(shaft, stroke);
                    pen.filled_mark(Mark::Square, shaft[1], 1.2, color);
                }
                (TransformGizmoMode::Rotate, false) => {
                    let (u, v) = direction.any_orthonormal_pair();
                    for quarter in [[u, v], [v, -u], [-u, -v], [-v, u]] {
                        pen.arc(centre, size, quarter, stroke);
                    }
                }
            }
        }
    }
}

fn mode_of(tool: Tool) -> Option<TransformGizmoMode> {
    match tool {
        Tool::Move => Some(TransformGizmoMode::Translate),
        Tool::Rotate => Some(TransformGizmoMode::Rotate),
        Tool::Scale => Some(TransformGizmoMode::Scale),
        Tool::Select | Tool::Walls | Tool::Boxes | Tool::Tiles => None,
    }
}

fn axes_of(mode: TransformGizmoMode, is_planar: bool) -> &'static [TransformGizmoAxis] {
    use TransformGizmoAxis::{View, X, Y, Z};
    match (mode, is_planar) {
        (TransformGizmoMode::Translate, true) => &[X, Y, View],
        (TransformGizmoMode::Rotate, true) => &[Z],
        (TransformGizmoMode::Scale, true) => &[X, Y],
        (TransformGizmoMode::Scale, false) => &[X, Y, Z],
        (_, false) => &[X, Y, Z, View],
    }
}

/// Puts the gizmo at the middle of the selection, unless it is being dragged.
pub(in crate::inspector) fn follow_selection(world: &mut World) {
    if world.resource::<TransformTool>().state().active {
        return;
    }
    let is_in_use = mode_of(*world.resource::<Tool>()).is_some();
    let roots = if is_in_use { selected_roots(world) } else { Vec::new() };
    let axes = selected(world).and_then(|entity| world.get::<GlobalTransform>(entity));
    let rotation = axes.map(GlobalTransform::rotation).filter(|it| it.is_normalized());
    let space = world.resource::<GeometryIndex>().scene.space();
    let pivot = bounds::of_subtrees(world, &roots).map(|bounds| Transform {
        translation: space.project(bounds.centre().into()),
        rotation: rotation.unwrap_or_default(),
        scale: Vec3::ONE,
    });
    let subjects = roots.into_iter().filter_map(|it| Some((it, *world.get(it)?))).collect();
    let mut tool = world.resource_mut::<TransformTool>();
    (tool.pivot, tool.subjects) = (pivot, subjects);
}

/// Changes the selection, as part of the open step.
pub(in crate::inspector) fn apply(world: &mut World, change: Change) {
    let is_planar = world.resource::<GeometryIndex>().is_planar();
    for (entity, start) in world.resource::<TransformTool>().subjects.clone() {
        let parent = world.get::<ChildOf>(entity).and_then(|it| world.get(it.parent()));
        let pose = change.of(start, parent.copied().unwrap_or_default(), is_planar);
        let refusal = match pose {
            _ if level::is_level_root(world, entity) => "the game's code places it",
            None => "a parent's scale is zero",
            Some(pose) => {
                if world.get::<Transform>(entity) != Some(&pose) {
                    history::set(world, entity, Some(pose));
                }
                continue;
            }
        };
        let text = format!("{} cannot be moved: {refusal}.", hierarchy::label(world, entity));
        world.insert_resource(Status::Failed(text));
    }
}

impl Change {
    /// The new local pose. Each part is changed by itself, as a matrix with shear has no `Transform`.
    fn of(self, start: Transform, parent: GlobalTransform, is_planar: bool) -> Option<Transform> {
        let (frame, keep_z) = (parent.affine(), is_planar.then_some(start.translation.z));
        let old_pivot = to_local(frame, self.pivot.translation, keep_z)?;
        let new_pivot = to_local(frame, self.pivot.translation + self.translation, keep_z)?;
        let mut pose = start;
        let mut arm = start.translation - old_pivot;

        if self.rotation != Quat::IDENTITY {
            // A mirrored parent reverses the sense of a turn.
            let (axis, angle) = self.rotation.to_axis_angle();
            let local_axis = match is_planar {
                true => axis * Mat2::from_mat3a(frame.matrix3).determinant(),
                false => frame.matrix3.inverse() * axis * frame.matrix3.determinant(),
            };
            let turn = Quat::from_axis_angle(local_axis.try_normalize()?, angle);
            (pose.rotation, arm) = ((turn * start.rotation).normalize(), turn * arm);
        }
        if self.scale != Vec3::ONE {
            let scale = if is_planar { self.scale.with_z(1.0) } else { self.scale };
            let stretch = |axis: Vec3| {
                let world = (frame.matrix3 * (start.rotation * axis)).normalize_or(axis);
                (scale * (self.pivot.rotation.inverse() * world)).length()
            };
            let factors = Vec3::from(Vec3::AXES.map(stretch));
            pose.scale *= factors;
            arm = start.rotation * (factors * (start.rotation.inverse() * arm));
        }
        pose.translation += (new_pivot - old_pivot) + (arm - (start.translation - old_pivot));
        pose.is_finite().then_some(pose)
    }
}

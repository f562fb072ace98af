//! Gizmos in several weights, with marks and labels that keep their size on screen.

use bevy::{ecs::system::SystemParam, prelude::*};

/// In pixels.
const HANDLE_RADIUS: f32 = 10.0;

pub fn plugin(app: &mut App) {
    let config = |width, style| GizmoConfig {
        line: GizmoLineConfig { width, style, joints: GizmoLineJoint::Round(4), ..default() },
        ..default()
    };
    let dashes = GizmoLineStyle::Dashed { gap_scale: 3.0, line_scale: 4.0 };
    app.insert_gizmo_config(Halo, config(11.0, GizmoLineStyle::Solid))
        .insert_gizmo_config(Dashed, config(1.5, dashes))
        .insert_gizmo_config(Bold, config(4.0, GizmoLineStyle::Solid));
}

#[derive(Default, Reflect, GizmoConfigGroup)]
pub struct Bold;

#[derive(Default, Reflect, GizmoConfigGroup)]
pub struct Dashed;

#[derive(Default, Reflect, GizmoConfigGroup)]
pub struct Halo;

#[derive(SystemParam)]
pub struct Pen<'w, 's> {
    pub thin: Gizmos<'w, 's>,
    pub bold: Gizmos<'w, 's, Bold>,
    pub dashed: Gizmos<'w, 's, Dashed>,
    halo: Gizmos<'w, 's, Halo>,
    camera: Single<'w, 's, (&'static Camera, &'static GlobalTransform)>,
}

/// A [`Vec2`] or a [`Vec3`].
pub trait Point: Copy {
    fn in_3d(self) -> Vec3;
}

impl Point for Vec2 {
    fn in_3d(self) -> Vec3 {
        self.extend(0.0)
    }
}

impl Point for Vec3 {
    fn in_3d(self) -> Vec3 {
        self
    }
}

impl Pen<'_, '_> {
    /// Text centred `offset` pixels right of and above a point.
    pub fn label(&mut self, at: impl Point, offset: Vec2, text: &str, color: Color) {
        if let Some((facing, pixel)) = self.billboard(at) {
            let place = facing * Isometry3d::from_translation(offset.extend(0.0) * pixel);
            self.thin.text(place, text, 15.0 * pixel, Vec2::ZERO, color);
        }
    }

    /// A ring with a radius in pixels.
    pub fn ring(&mut self, at: impl Point, radius: f32, color: Color) {
        if let Some((facing, pixel)) = self.billboard(at) {
            self.bold.circle(facing, radius * pixel, color);
        }
    }

    pub fn dot(&mut self, at: impl Point, color: Color) {
        self.ring(at, 2.0, color);
        self.ring(at, 5.0, color);
    }

    /// The ring around a point that can be dragged.
    pub fn handle(&mut self, at: impl Point, color: Color) {
        self.ring(at, HANDLE_RADIUS, color);
    }

    /// An arrow that stops at the ring of a handle.
    pub fn arrow_to_handle<P: Point>(&mut self, from: P, to: P, color: Color) {
        if let Some((_, pixel)) = self.billboard(to) {
            let tip = to.in_3d().move_towards(from.in_3d(), (HANDLE_RADIUS + 3.0) * pixel);
            self.arrow(from.in_3d(), tip, color);
        }
    }

    pub fn arrow<P: Point>(&mut self, from: P, to: P, color: Color) {
        let (from, to) = (from.in_3d(), to.in_3d());
        if let Some((facing, pixel)) = self.billboard(to) {
            let back = (from - to).clamp_length_max(20.0 * pixel);
            let barb = back.cross(facing.rotation * Vec3::Z) * 0.4;
            self.bold.line(from, to, color);
            self.bold.linestrip([to + back + barb, to, to + back - barb], color);
        }
    }

    /// The mark in the `corner` between the lines to `a` and to `b`.
    pub fn right_angle(&mut self, corner: Vec3, [a, b]: [Vec3; 2], color: Color) {
        if let Some((_, pixel)) = self.billboard(corner) {
            let [a, b] = [a, b].map(|end| (end - corner).clamp_length_max(18.0 * pixel));
            self.thin.linestrip([corner + a, corner + a + b, corner + b], color);
        }
    }

    /// A line of light.
    pub fn glow<P: Point>(&mut self, from: P, to: P, color: Color) {
        self.halo.line(from.in_3d(), to.in_3d(), color.with_alpha(0.1 * color.alpha()));
        self.thin.line(from.in_3d(), to.in_3d(), color.lighter(0.12));
    }

    /// A frame at the point that faces the camera, and the length of a pixel there.
    fn billboard(&self, at: impl Point) -> Option<(Isometry3d, f32)> {
        let ((camera, pose), at) = (*self.camera, at.in_3d());
        let on_screen = |point| camera.world_to_viewport(pose, point).ok();
        let pixels = on_screen(at)?.distance(on_screen(at + *pose.right())?);
        Some((Isometry3d::new(at, pose.rotation()), pixels.recip()))
    }
}

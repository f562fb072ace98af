//! Strokes and marks that keep their size on screen, whatever the scale of the world.

use core::f32::consts::{PI, TAU};

use bevy::gizmos::gizmos::GizmoBuffer;
use bevy::prelude::*;

use super::CameraViews;

/// The length of a dash and its gap, in pixels.
const DASH_PERIOD: f32 = 11.0;

/// A symbol that faces the camera.
#[derive(Clone, Copy)]
pub(crate) enum Mark {
    Cross,
    Plus,
    Ring,
    Diamond,
    Square,
    Triangle,
}

#[derive(Clone, Copy)]
pub(crate) enum Stroke {
    Solid(Color),
    Dashed(Color),
}

impl Stroke {
    pub fn color(self) -> Color {
        let (Self::Solid(color) | Self::Dashed(color)) = self;
        color
    }

    pub fn faint(self) -> Self {
        let color = self.color().with_alpha(0.25 * self.color().alpha());
        match self {
            Self::Solid(_) => Self::Solid(color),
            Self::Dashed(_) => Self::Dashed(color),
        }
    }
}

pub(crate) struct Pen<'a, G: GizmoConfigGroup> {
    buffer: &'a mut GizmoBuffer<G, ()>,
    pub views: &'a CameraViews,
    pub planar: bool,
    mark_size: f32,
}

impl<'a, G: GizmoConfigGroup> Pen<'a, G> {
    pub fn new(
        buffer: &'a mut GizmoBuffer<G, ()>,
        views: &'a CameraViews,
        planar: bool,
        mark_size: f32,
    ) -> Self {
        Self { buffer, views, planar, mark_size }
    }

    /// How many lines this system has drawn in this frame.
    pub fn lines_drawn(&self) -> usize {
        self.buffer.list_positions.len() / 2
    }

    /// The world radius of a mark at `point`; `None` out of view.
    pub fn mark_radius(&self, point: Vec3) -> Option<f32> {
        Some(self.mark_size * self.views.pixel_size(point)?)
    }

    pub fn line(&mut self, [start, end]: [Vec3; 2], stroke: Stroke) {
        match stroke {
            Stroke::Solid(color) => self.buffer.line(start, end, color),
            Stroke::Dashed(color) => self.dashes([start, end], color),
        }
    }

    /// Only the part in view is dashed, so that a line of any length costs one screenful.
    fn dashes(&mut self, ends: [Vec3; 2], color: Color) {
        let Some((camera, [start, end])) = self.views.seen(ends, 0.0) else {
            return;
        };
        let (Some(from), Some(to)) = (camera.view.project(start), camera.view.project(end)) else {
            return;
        };
        let pixels = from.distance(to).min(camera.view.viewport.size().length());
        let count = (pixels / DASH_PERIOD).round().max(1.0);
        // Even steps on screen are uneven steps in the world, under perspective.
        let [near, far] = [start, end].map(|point| camera.view.pixel_size(point));
        let at = |s: f32| start.lerp(end, s * near / (s * near + (1.0 - s) * far));
        for dash in 0..count as u32 {
            let [from, to] = [0.2, 0.8].map(|part| at((dash as f32 + part) / count));
            self.buffer.line(from, to, color);
        }
    }

    pub fn mark(&mut self, mark: Mark, point: Vec3, scale: f32, color: Color) {
        let Some((camera, _)) = self.views.seen([point; 2], 0.0) else {
            return;
        };
        let radius = scale * self.mark_size * camera.view.pixel_size(point);
        let rotation = camera.view.rotation();
        // Moved towards the camera, so that the marked lines do not hide it.
        let point =
            if self.planar { point } else { point + radius * camera.view.towards_viewer(point) };
        let (corners, first_turn) = match mark {
            Mark::Cross | Mark::Square => (4, 0.125),
            Mark::Plus | Mark::Diamond => (4, 0.0),
            Mark::Triangle => (3, 0.25),
            Mark::Ring => (12, 0.0),
        };
        let corner = |index: u32| {
            let turn = first_turn + index as f32 / corners as f32;
            point + rotation * (radius * Vec2::from_angle(TAU * turn)).extend(0.0)
        };
        let (strokes, stride) = match mark {
            Mark::Cross | Mark::Plus => (2, 2),
            _ => (corners, 1),
        };
        for index in 0..strokes {
            self.buffer.line(corner(index), corner(index + stride), color);
        }
    }

    /// A solid mark with a dark rim, which stands out on any background.
    #[cfg(feature = "inspector")]
    pub fn filled_mark(&mut self, mark: Mark, point: Vec3, scale: f32, color: Color) {
        // One pixel.
        let step = self.mark_size.recip();
        self.mark(mark, point, scale + 1.5 * step, Color::BLACK);
        for ring in 0..(scale / step).ceil().min(16.0) as u32 {
            self.mark(mark, point, scale - ring as f32 * step, color);
        }
    }

    /// A line with a head at `tip`.
    pub fn arrow(&mut self, [tail, tip]: [Vec3; 2], color: Color) {
        self.buffer.line(tail, tip, color);
        let Some((camera, _)) = self.views.seen([tip; 2], 0.0) else {
            return;
        };
        let size = 1.5 * self.mark_size * camera.view.pixel_size(tip);
        let back = (tail - tip).normalize_or_zero() * size.min(tail.distance(tip));
        let side = 0.45 * back.cross(camera.view.rotation() * Vec3::Z);
        self.buffer.line(tip, tip + back + side, color);
        self.buffer.line(tip, tip + back - side, color);
    }

    /// The small square in the corner between the lines from `corner` to `a` and to `b`.
    pub fn right_angle(&mut self, corner: Vec3, a: Vec3, b: Vec3, color: Color) {
        let Some(radius) = self.mark_radius(corner) else {
            return;
        };
        let size = (1.6 * radius).min(corner.distance(a));
        let [a, b] = [a, b].map(|end| (end - corner).normalize_or_zero() * size);
        self.buffer.line(corner + a, corner + a + b, color);
        self.buffer.line(corner + b, corner + a + b, color);
    }

    /// The outline of a segment of any radius.
    pub fn capsule(&mut self, [start, end]: [Vec3; 2], radius: f32, stroke: Stroke) {
        if radius == 0.0 && start != end {
            return self.line([start, end], stroke);
        }
        let Some((camera, [nearby, _])) = self.views.seen([start, end], radius) else {
            return;
        };
        let pixels = radius / camera.view.pixel_size(nearby);
        if pixels < 1.5 {
            return match start == end {
                true => self.mark(Mark::Diamond, start, 0.3, stroke.color()),
                false => self.line([start, end], stroke),
            };
        }
        let axis = (end - start).normalize_or(Vec3::Y);
        let back = if self.planar { Vec3::Z } else { camera.view.towards_viewer(nearby) };
        let side = axis.cross(back).normalize_or(axis.any_orthonormal_vector()) * radius;
        let steps = half_circle_steps(pixels, stroke);
        for (center, cap) in [(end, back.cross(side)), (start, side.cross(back))] {
            self.half_circle(center, side, cap, steps, stroke);
        }
        if start != end {
            self.line([start + side, end + side], stroke);
            self.line([start - side, end - side], stroke);
        }
        // In 3D, rings round the axis give the silhouette its depth.
        if !self.planar {
            for center in [start, end].into_iter().take(if start == end { 1 } else { 2 }) {
                self.half_circle(center, side, axis.cross(side), steps, stroke);
                self.half_circle(center, side, side.cross(axis), steps, stroke);
            }
        }
    }

    /// A circle that faces the camera.
    pub fn circle(&mut self, center: Vec3, radius: f32, stroke: Stroke) {
        let Some((camera, _)) = self.views.seen([center; 2], radius) else {
            return;
        };
        let steps = half_circle_steps(radius / camera.view.pixel_size(center), stroke);
        let rotation = match self.planar {
            true => Quat::IDENTITY,
            false => camera.view.rotation(),
        };
        let [right, up] = [Vec3::X, Vec3::Y].map(|axis| rotation * axis * radius);
        self.half_circle(center, right, up, steps, stroke);
        self.half_circle(center, -right, -up, steps, stroke);
    }

    /// The shorter arc between two unit directions from `center`.
    pub fn arc(&mut self, center: Vec3, radius: f32, [from, to]: [Vec3; 2], stroke: Stroke) {
        let Some((camera, _)) = self.views.seen([center; 2], radius) else {
            return;
        };
        let across = to.reject_from_normalized(from);
        let (angle, through) =
            (ops::atan2(across.length(), from.dot(to)), across.normalize_or_zero());
        let half_circle = half_circle_steps(radius / camera.view.pixel_size(center), stroke);
        let steps = (half_circle as f32 * angle / PI).ceil() as u32;
        self.sector(center, [from, through].map(|it| it * radius), angle, steps, stroke);
    }

    /// From `center + from`, through `center + through`, to `center - from`.
    fn half_circle(&mut self, center: Vec3, from: Vec3, through: Vec3, steps: u32, stroke: Stroke) {
        self.sector(center, [from, through], PI, steps, stroke);
    }

    fn sector(
        &mut self,
        center: Vec3,
        [from, through]: [Vec3; 2],
        angle: f32,
        steps: u32,
        stroke: Stroke,
    ) {
        let (color, stride) = match stroke {
            Stroke::Solid(color) => (color, 1),
            Stroke::Dashed(color) => (color, 2),
        };
        let at = |step: u32| {
            let (sin, cos) = ops::sin_cos(angle * step as f32 / steps as f32);
            center + cos * from + sin * through
        };
        for step in (0..steps).step_by(stride) {
            self.buffer.line(at(step), at(step + 1), color);
        }
    }
}

/// Enough steps for a half circle of this radius on screen to look round, or evenly dashed.
fn half_circle_steps(pixels: f32, stroke: Stroke) -> u32 {
    let pairs = match stroke {
        Stroke::Solid(_) => pixels.sqrt(),
        Stroke::Dashed(_) => PI * pixels / DASH_PERIOD,
    };
    2 * (pairs as u32).clamp(2, 64)
}

//! Lines and labels in front of the whole scene.
//!
//! They are painted with egui. Bevy draws 2D gizmo groups in an order that changes from frame to
//! frame, so the game's own gizmos would cover the handles.

use core::f32::consts::TAU;

use bevy::camera::RenderTarget;
use bevy::ecs::system::SystemParam;
use bevy::gizmos::gizmos::GizmoBuffer;
use bevy::prelude::*;
use bevy::window::PrimaryWindow;
use bevy_egui::{EguiContext, PrimaryEguiContext, egui};

use crate::GeometryGizmos;
use crate::gizmos::pen::Pen;
use crate::gizmos::{CameraView, CameraViews};
use crate::index::GeometryIndex;
use crate::stopwatch::{Stage, Stopwatch};

/// More lines than this would be slow in egui, and are drawn as gizmos.
const MAX_PAINTED: usize = 20_000;
const TEXT_SIZE: f32 = 15.0;
/// From a point to its label, in pixels.
const LABEL_DISTANCE: f32 = 16.0;
const LABEL_PADDING: egui::Vec2 = egui::vec2(3.0, 0.0);

/// For the views that egui does not cover, such as a second window's.
#[derive(Reflect, GizmoConfigGroup, Default)]
pub(super) struct InspectorGizmos;

pub(super) fn add_group(app: &mut App) {
    let store = app.world().resource::<GizmoConfigStore>();
    let config = GizmoConfig { depth_bias: -1.0, ..store.config::<GeometryGizmos>().0.clone() };
    app.insert_gizmo_config(InspectorGizmos, GizmoConfig { enabled: true, ..config })
        .init_resource::<Drawing>();
}

/// What this frame shows.
#[derive(Resource, Default)]
pub(super) struct Drawing {
    lines: GizmoBuffer<InspectorGizmos, ()>,
    labels: Vec<Label>,
}

struct Label {
    text: String,
    point: Vec3,
    /// The direction on screen, with y up, in which it lies from the point.
    side: Vec2,
    color: Color,
}

#[derive(SystemParam)]
pub(super) struct Canvas<'w> {
    drawing: ResMut<'w, Drawing>,
    store: Res<'w, GizmoConfigStore>,
    views: Res<'w, CameraViews>,
    index: Res<'w, GeometryIndex>,
}

impl Canvas<'_> {
    pub fn begin(&mut self) -> (CanvasPen<'_>, &GeometryGizmos, &GeometryIndex) {
        let (Drawing { lines, labels }, (_, config)) =
            (&mut *self.drawing, self.store.config::<GeometryGizmos>());
        let pen = Pen::new(lines, &self.views, self.index.is_planar(), config.mark_size);
        (CanvasPen { pen, labels }, config, &self.index)
    }
}

#[derive(Deref, DerefMut)]
pub(super) struct CanvasPen<'a> {
    #[deref]
    pen: Pen<'a, InspectorGizmos>,
    labels: &'a mut Vec<Label>,
}

impl CanvasPen<'_> {
    /// Text beside `point`, on the side where it is clearest of the lines in `avoid`.
    pub fn label(&mut self, point: Vec3, text: &str, avoid: &[[Vec3; 2]], color: Color) {
        let seen = self.pen.views.seen([point; 2], 0.0).filter(|_| !text.is_empty());
        let Some((CameraView { view, frustum, .. }, _)) = seen else { return };
        let clearance = |side: Vec2| {
            let gaps = avoid.iter().filter_map(|&line| {
                let [start, end] = frustum.clip(line, 0.0)?.map(|end| view.project(end));
                let text = view.project(point)? + LABEL_DISTANCE * vec2(side.x, -side.y);
                Some(crate::math::nearest_on_segment([start?, end?], text).point.distance(text))
            });
            gaps.fold(0.8 * LABEL_DISTANCE, f32::min) as u32
        };
        // A tie goes to the last candidate, which is the upper right.
        let sides = (1..=8).rev().map(|eighth| Vec2::from_angle(TAU * eighth as f32 / 8.0));
        let side = sides.max_by_key(|&side| clearance(side)).unwrap_or(Vec2::Y);
        self.labels.push(Label { text: text.into(), point, side, color });
    }
}

pub(super) fn clear(mut drawing: ResMut<Drawing>) {
    *drawing = Drawing::default();
}

pub(super) fn paint(
    (drawing, views): (Res<Drawing>, Res<CameraViews>),
    mut gizmos: Gizmos<InspectorGizmos>,
    context: Single<(Entity, &mut EguiContext), With<PrimaryEguiContext>>,
    targets: Query<&RenderTarget>,
    primary: Query<Entity, With<PrimaryWindow>>,
    stopwatch: Stopwatch,
) {
    let _timing = stopwatch.start(Stage::Inspector);
    let (holder, mut context) = context.into_inner();
    let context = context.get_mut();
    let target = |camera| targets.get(camera).ok()?.normalize(primary.single().ok());
    let zoom = context.zoom_factor();
    let to_egui = |pixel: Vec2| egui::pos2(pixel.x, pixel.y) / zoom;
    let (ends, colors) = (&drawing.lines.list_positions, &drawing.lines.list_colors);
    let lines = || ends.as_chunks::<2>().0.iter().zip(colors.iter().step_by(2));
    let mut needs_gizmos = lines().len() > MAX_PAINTED;

    for CameraView { camera, view, frustum, .. } in &views.0 {
        let area = egui::Rect::from_min_max(to_egui(view.viewport.min), to_egui(view.viewport.max));
        if target(*camera) != target(holder)
            || !context.content_rect().expand(1.0).contains_rect(area)
        {
            needs_gizmos = true;
            for Label { text, point, side, color } in &drawing.labels {
                let (pixel, turn) = (view.pixel_size(*point), view.rotation());
                let place = point + turn * (LABEL_DISTANCE * pixel * side).extend(0.0);
                let (text, anchor) = (text.replace('°', " deg"), -0.5 * side.round());
                gizmos.text(Isometry3d::new(place, turn), &text, 13.0 * pixel, anchor, *color);
            }
            continue;
        }
        let painter = context.layer_painter(egui::LayerId::background()).with_clip_rect(area);
        for (&line, &color) in lines().filter(|_| lines().len() <= MAX_PAINTED) {
            if let Some([Some(start), Some(end)]) =
                frustum.clip(line, 0.0).map(|ends| ends.map(|end| view.project(end)))
            {
                let stroke =
                    (gizmos.config.line.width.max(2.0) / zoom, to_egui_color(color.into()));
                painter.line_segment([start, end].map(to_egui), stroke);
            }
        }
        for Label { text, point, side, color } in &drawing.labels {
            let Some(pixel) = view.project(*point) else { continue };
            let (font, color) = (egui::FontId::proportional(TEXT_SIZE), to_egui_color(*color));
            let galley = painter.layout_no_wrap(text.clone(), font, color);
            let away = egui::vec2(side.x, -side.y);
            let middle =
                to_egui(pixel) + away * 0.7 * LABEL_DISTANCE + away.round() * galley.size() / 2.0;
            let within_view = area.shrink2(galley.size() / 2.0 + LABEL_PADDING);
            let middle = middle.min(within_view.max).max(within_view.min);
            let rect = egui::Rect::from_center_size(middle, galley.size());
            painter.rect_filled(
                rect.expand2(LABEL_PADDING),
                3.0,
                egui::Color32::from_black_alpha(200),
            );
            painter.galley(rect.min, galley, color);
        }
    }
    for (&[start, end], &color) in lines().filter(|_| needs_gizmos) {
        gizmos.line(start, end, color);
    }
}

fn to_egui_color(color: Color) -> egui::Color32 {
    let [red, green, blue, alpha] = color.to_srgba().to_u8_array();
    egui::Color32::from_rgba_unmultiplied(red, green, blue, alpha)
}

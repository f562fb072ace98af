//! Draws the shapes that are in view, and marks their intersections.

use core::ops::ControlFlow;

use bevy::prelude::*;

use super::lines::Lines;
use super::pen::{Mark, Pen, Stroke};
use super::{CameraView, CameraViews, Drawn, GeometryGizmos, ShowWireframe};
use crate::index::{FilterData, WorldSegment};
use crate::stopwatch::{Stage, Stopwatch};
use crate::view::{Outline, PlaneOutline};
use crate::{Intersection, IntersectionKind, Intersections};

/// The length of a plane's normal on screen, in pixels.
const NORMAL_LENGTH: f32 = 56.0;
/// How long a segment must be on screen for its marks to have their full size, in pixels.
const FULL_MARK_LENGTH: f32 = 40.0;

pub(super) fn draw(
    mut gizmos: Gizmos<GeometryGizmos>,
    views: Res<CameraViews>,
    lines: Lines,
    intersections: Res<Intersections>,
    (wireframes, parents): (Query<(), With<ShowWireframe>>, Query<&ChildOf>),
    (mut drawn, mut in_view): (ResMut<Drawn>, Local<Vec<(Entity, f32)>>),
    stopwatch: Stopwatch,
) {
    *drawn = Drawn::default();
    if !gizmos.config.enabled {
        return;
    }
    let _timing = stopwatch.start(Stage::Draw);
    let (config, index) = (gizmos.config_ext, &lines.index);
    let mut pen = Pen::new(&mut gizmos, &views, index.is_planar(), config.mark_size);

    for plane in index.planes() {
        if config.planes && plane.filter.is_on(config.layers) {
            let stroke = stroke(plane.filter, config.colors.plane, config);
            draw_plane(&mut pen, plane, config.plane_size, stroke);
        }
    }

    let wants_mesh = |mesh| {
        let mut lineage = core::iter::once(mesh).chain(parents.iter_ancestors(mesh));
        config.meshes || (!wireframes.is_empty() && lineage.any(|e| wireframes.contains(e)))
    };
    for (rank, camera) in views.0.iter().enumerate() {
        let earlier = &views.0[..rank];
        index.visit_inside(&camera.frustum.0, config.layers, wants_mesh, |filter, _, outline| {
            if pen.lines_drawn() >= config.max_lines {
                drawn.cut_short = true;
                return ControlFlow::Break(());
            }
            if !is_seen(&outline, earlier) {
                draw_outline(&mut pen, filter, &outline, config);
                if let (true, Outline::Segment(segment)) = (config.intersections, outline) {
                    in_view.push((filter.entity, mark_scale(&segment, camera)));
                }
            }
            ControlFlow::Continue(())
        });
    }
    // Marks go last, which in 2D is on top.
    let marks = |(segment, scale)| intersections.led_by(segment).map(move |found| (found, scale));
    for (found, scale) in in_view.drain(..).flat_map(marks) {
        if pen.lines_drawn() >= config.max_lines {
            drawn.cut_short = true;
            break;
        }
        if config.joints || !is_joint(found, &lines) {
            mark(&mut pen, found, scale, config.colors.intersection);
        }
    }
    drawn.lines = pen.lines_drawn();
    if drawn.cut_short {
        warn_once!(
            "Some shapes or marks in view were not drawn: they need more than the {} lines that \
             `GeometryGizmos::max_lines` allows. Raise it, zoom in or hide layers.",
            config.max_lines
        );
    }
}

fn stroke(filter: FilterData, color: Color, config: &GeometryGizmos) -> Stroke {
    match filter.is_zone() {
        true => Stroke::Dashed(config.colors.zone),
        false => Stroke::Solid(color),
    }
}

fn is_seen(outline: &Outline, views: &[CameraView]) -> bool {
    let (ends, radius) = match *outline {
        Outline::Segment(capsule) => ([capsule.start, capsule.end], capsule.radius),
        Outline::PolylinePart(ends) => (ends, 0.0),
        Outline::Triangle([a, b, _]) => ([a, b], 0.0),
    };
    views.iter().any(|camera| camera.frustum.clip(ends, radius).is_some())
}

fn draw_outline(
    pen: &mut Pen<GeometryGizmos>,
    filter: FilterData,
    outline: &Outline,
    config: &GeometryGizmos,
) {
    let stroke = stroke(filter, config.colors.shape, config);
    match *outline {
        Outline::Segment(capsule) if config.segments => {
            pen.capsule([capsule.start, capsule.end], capsule.radius, stroke);
        }
        Outline::PolylinePart(ends) if config.polylines => pen.line(ends, stroke),
        Outline::Triangle([a, b, c]) => {
            for edge in [[a, b], [b, c], [c, a]] {
                pen.line(edge, stroke);
            }
        }
        Outline::Segment(_) | Outline::PolylinePart(_) => {}
    }
}

/// Marks shrink with a segment that is small on screen, or they would hide a distant level.
fn mark_scale(segment: &WorldSegment, camera: &CameraView) -> f32 {
    let length = segment.start.distance(segment.end) + 2.0 * segment.radius;
    let pixels = length / camera.view.pixel_size(segment.start.midpoint(segment.end));
    (pixels / FULL_MARK_LENGTH).clamp(0.15, 1.0)
}

fn mark(pen: &mut Pen<GeometryGizmos>, intersection: &Intersection, scale: f32, color: Color) {
    let (mark, size) = match intersection.kind {
        IntersectionKind::Cross => (Mark::Cross, 1.4),
        IntersectionKind::Touch => (Mark::Ring, 1.0),
        IntersectionKind::Overlap => (Mark::Diamond, 1.3),
    };
    pen.mark(mark, intersection.point, size * scale, color);
    if intersection.end != intersection.point {
        pen.mark(mark, intersection.end, size * scale, color);
    }
}

/// Whether two thin walls meet end to end.
fn is_joint(intersection: &Intersection, lines: &Lines) -> bool {
    let is_end_of_wall = |side: usize| {
        let entity = intersection.entities[side];
        let is_wall = || match lines.index.segment(entity) {
            Some(segment) => segment.radius == 0.0,
            None => lines.get(entity, intersection.parts[side]).is_some(),
        };
        [0.0, 1.0].contains(&intersection.t[side]) && is_wall()
    };
    intersection.kind == IntersectionKind::Touch && is_end_of_wall(0) && is_end_of_wall(1)
}

/// In 2D the line across the view, in 3D a square grid; then the normal.
pub(crate) fn draw_plane<G: GizmoConfigGroup>(
    pen: &mut Pen<G>,
    plane: PlaneOutline,
    half_size: f32,
    stroke: Stroke,
) {
    let (Stroke::Solid(color) | Stroke::Dashed(color)) = stroke;
    if pen.planar {
        for camera in &pen.views.0 {
            let span = camera.view.span_of_line(plane.point, plane.normal);
            if let Some(ends) = camera.frustum.clip(span, 0.0) {
                pen.line(ends, stroke);
            }
        }
    } else if pen.views.seen([plane.point; 2], 1.5 * half_size).is_some() {
        let [u, v] = plane_axes(plane.normal).map(|axis| axis * half_size);
        for (along, across) in [(u, v), (v, u)] {
            for offset in [-1.0_f32, -0.5, 0.0, 0.5, 1.0] {
                let middle = plane.point + offset * across;
                let inner = Stroke::Solid(color.with_alpha(0.15));
                let stroke = if offset.abs() == 1.0 { stroke } else { inner };
                pen.line([middle - along, middle + along], stroke);
            }
        }
    }
    if let Some(tip) = normal_tip(plane, pen.views) {
        pen.arrow([plane.point, tip], color);
    }
}

/// Where the arrow of the normal ends; `None` if it starts out of view.
pub(crate) fn normal_tip(plane: PlaneOutline, views: &CameraViews) -> Option<Vec3> {
    Some(plane.point + plane.normal * NORMAL_LENGTH * views.pixel_size(plane.point)?)
}

/// Two directions in a plane, the first level, so that a ramp's square does not look twisted.
pub(crate) fn plane_axes(normal: Dir3) -> [Vec3; 2] {
    let level = Vec3::Y.cross(*normal).normalize_or(Vec3::X);
    [level, normal.cross(level)]
}

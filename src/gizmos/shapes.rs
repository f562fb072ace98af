//! Draws the shapes that are in view, and marks their intersections.

use core::ops::ControlFlow;

use bevy::prelude::*;

use super::convex::{bounding_ball, draw_convex};
use super::lines::Lines;
use super::markers::{draw_fill, draw_up, draw_up_at};
use super::pen::{Mark, Pen, Stroke};
use super::{CameraView, CameraViews, Drawn, GeometryGizmos, ShowWireframe, tiles};
use crate::index::{FilterData, GeometryIndex};
use crate::stopwatch::{Stage, Stopwatch};
use crate::view::{Outline, PlaneOutline};
use crate::{CharacterState, Intersection, IntersectionKind, Intersections};

/// The length of a plane's normal on screen, in pixels.
const NORMAL_LENGTH: f32 = 56.0;
/// How long a segment must be on screen for its marks to have their full size, in pixels.
const FULL_MARK_LENGTH: f32 = 40.0;

pub(super) fn draw(
    mut gizmos: Gizmos<GeometryGizmos>,
    views: Res<CameraViews>,
    lines: Lines,
    (intersections, characters): (Res<Intersections>, Query<&CharacterState>),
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
            if let Some(up) = one_way_up(index, plane.filter, config) {
                draw_up_at(&mut pen, plane.point, up, f32::INFINITY, stroke.color());
            }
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
                draw_outline(&mut pen, index, filter, &outline, config);
                if let Some(scale) = mark_scale(&outline, camera).filter(|_| config.intersections) {
                    in_view.push((filter.entity, scale));
                }
            }
            ControlFlow::Continue(())
        });
    }
    // After the other shapes, so that a large map cannot use up their lines.
    drawn.cut_short |= config.tile_grids && !tiles::draw(&mut pen, index, config);
    // Marks go last, which in 2D is on top.
    let marks = |(shape, scale)| intersections.led_by(shape).map(move |found| (found, scale));
    for (found, scale) in in_view.drain(..).flat_map(marks) {
        if pen.lines_drawn() >= config.max_lines {
            drawn.cut_short = true;
            break;
        }
        if config.joints || !(is_joint(found, &lines) || is_footing(found, &characters)) {
            mark(&mut pen, found, scale, config.colors.intersection);
        }
    }
    drawn.lines = pen.lines_drawn();
    if drawn.cut_short {
        warn_once!(
            "Some shapes or marks in view were not drawn: they need more than the {} lines that \
             `GeometryGizmos::max_lines` allows, or the {} cells of `max_cells`. Raise it, zoom in \
             or hide layers.",
            config.max_lines,
            config.max_cells
        );
    }
}

fn one_way_up(index: &GeometryIndex, filter: FilterData, config: &GeometryGizmos) -> Option<Vec3> {
    index.scene.one_ways.get(&filter.entity).filter(|_| config.one_ways).map(|up| up.as_vec3())
}

pub(super) fn stroke(filter: FilterData, color: Color, config: &GeometryGizmos) -> Stroke {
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
        // Only its centre, as a shape that is drawn twice is better than one that is left out.
        Outline::Convex(hull) => ([hull.posed().centre().as_vec3(); 2], 0.0),
    };
    views.iter().any(|camera| camera.frustum.clip(ends, radius).is_some())
}

fn draw_outline(
    pen: &mut Pen<GeometryGizmos>,
    index: &GeometryIndex,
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
        Outline::Convex(hull) if config.convexes => {
            draw_convex(pen, &hull.posed(), hull.radius as f32, stroke);
        }
        Outline::Segment(_) | Outline::PolylinePart(_) | Outline::Convex(_) => return,
    }
    if config.fills {
        draw_fill(pen, index, filter, outline, stroke.color().with_alpha(0.5));
    }
    if let Some(up) = one_way_up(index, filter, config) {
        draw_up(pen, outline, up, stroke.color());
    }
}

/// Marks shrink with a shape that is small on screen, or they would hide a distant level. `None`
/// for a part that leads no pair.
fn mark_scale(outline: &Outline, camera: &CameraView) -> Option<f32> {
    let (centre, length) = match outline {
        Outline::Segment(it) => {
            (it.start.midpoint(it.end), it.start.distance(it.end) + 2.0 * it.radius)
        }
        Outline::Convex(hull) => {
            let (centre, radius) = bounding_ball(&hull.posed());
            (centre, 2.0 * (radius + hull.radius as f32))
        }
        Outline::PolylinePart(_) | Outline::Triangle(_) => return None,
    };
    Some((length / camera.view.pixel_size(centre) / FULL_MARK_LENGTH).clamp(0.15, 1.0))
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

/// Whether it is between a character and its ground, its wall or its ceiling.
fn is_footing(
    &Intersection { entities: [a, b], .. }: &Intersection,
    characters: &Query<&CharacterState>,
) -> bool {
    [[a, b], [b, a]].into_iter().any(|[own, other]| {
        characters.get(own).is_ok_and(|state| {
            [state.ground, state.wall, state.ceiling]
                .iter()
                .flatten()
                .any(|hit| hit.entity == other)
        })
    })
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
    let color = stroke.color();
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

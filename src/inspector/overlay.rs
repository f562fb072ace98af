//! Draws the selection, its handles and the selected pair's calculation over the scene.

use bevy::math::{DMat3, DVec3};
use bevy::prelude::*;

use super::canvas::{Canvas, InspectorGizmos};
use super::explain::Explanations;
use super::handles::{Handle, HandleKind, Handles};
use super::history::History;
use super::pointer::PointerState;
use super::queries::Queries;
use super::selection::{InspectorSelection, SelectedCorner, SelectedGroup};
use super::tools::{Tool, tiles::Painter, transform::TransformTool, walls::Sketch};
use super::working::Subjects;
use crate::GeometryGizmos;
use crate::gizmos::convex::draw_convex;
use crate::gizmos::lines::Lines;
use crate::gizmos::pen::{Mark, Pen, Stroke};
use crate::gizmos::queries::draw_query;
use crate::gizmos::query_log::QueryLog;
use crate::gizmos::shapes::draw_plane;
use crate::index::{Geometry, Instance};
use crate::primitive::{AnyPrimitive, Posed};
use crate::space::Space;
use crate::stopwatch::{Stage, Stopwatch};

pub(super) const SELECTED: Color = Color::WHITE;
pub(super) const COMPARED: Color = Color::srgb(0.55, 1.0, 0.8);
/// The most descendants of the selection that are outlined.
const MAX_DESCENDANTS: usize = 256;
/// For what explains a miss or a refusal.
pub(super) const REASON: Color = Color::srgb(1.0, 0.45, 0.4);

/// A convex shape, or the border of a grid and its chosen cell.
fn draw_solid(
    pen: &mut Pen<InspectorGizmos>,
    instance: &Instance,
    space: Space,
    part: u32,
    stroke: Stroke,
) {
    if let Some(AnyPrimitive::Hull(hull)) = instance.convex(space).map(|it| it.part.primitive) {
        draw_convex(pen, &hull.posed(), hull.radius as f32, stroke);
    } else if let Geometry::Grid(grid, _) = &instance.geometry {
        let cell_size = space.project(grid.cell_size()).as_dvec3();
        let to_world = instance.frame.matrix.as_dmat3() * DMat3::from_diagonal(cell_size);
        let border = (DVec3::ZERO, grid.size().as_dvec3(), Stroke::Dashed(stroke.color()));
        for (low, size, stroke) in [border, (grid.cell_of(part).as_dvec3(), DVec3::ONE, stroke)] {
            let matrix = to_world * DMat3::from_diagonal(size / 2.0);
            let origin = to_world * (low + size / 2.0) + instance.frame.translation.as_dvec3();
            draw_convex(pen, &Posed { polytope: None, matrix, origin, space }, 0.0, stroke);
        }
    }
}

fn draw_shape(
    pen: &mut Pen<InspectorGizmos>,
    lines: &Lines,
    (entity, part): (Entity, u32),
    config: &GeometryGizmos,
    color: Color,
) {
    let (index, stroke) = (&lines.index, Stroke::Solid(color));
    if let Some(segment) = index.segment(entity) {
        pen.capsule([segment.start, segment.end], segment.radius, stroke);
    } else if let Some(chosen) = lines.get(entity, part) {
        let parts = (0..config.max_lines as u32).map_while(|part| lines.get(entity, part));
        parts.for_each(|ends| pen.line(ends, Stroke::Solid(color.with_alpha(0.45))));
        pen.line(chosen, stroke);
    } else if let Some(instance) = index.instance(entity) {
        draw_solid(pen, instance, index.scene.space(), part, stroke);
    }
    if let Some(plane) = index.plane(entity) {
        draw_plane(pen, plane, config.plane_size, stroke);
    }
    if let Some(position) = index.probe_position(entity) {
        pen.mark(Mark::Ring, position, 2.0, color);
    }
}

fn draw_handle(pen: &mut Pen<InspectorGizmos>, handle: Handle, is_hovered: bool, is_chosen: bool) {
    let (mark, scale) = match handle.kind {
        HandleKind::End(_) | HandleKind::Corner(_) | HandleKind::BoxCorner(_) => {
            (Mark::Square, 1.0)
        }
        HandleKind::BoxSide(_) => (Mark::Square, 0.75),
        HandleKind::Midpoint(_) => (Mark::Ring, 0.5),
        HandleKind::Body => (Mark::Diamond, 1.2),
        HandleKind::Normal | HandleKind::Radius { .. } => (Mark::Ring, 0.85),
    };
    let color = if is_chosen { COMPARED } else { SELECTED };
    pen.filled_mark(mark, handle.point, if is_hovered { 1.4 * scale } else { scale }, color);
}

/// The selected query, and the distances that the explanations name.
pub(super) fn draw_explanations(
    mut canvas: Canvas,
    (queries, log, explanations): (Res<Queries>, Res<QueryLog>, Res<Explanations>),
) {
    let (mut pen, config, index) = canvas.begin();
    if let Some(query) = queries.selected_in(&log).filter(|_| log.is_watched) {
        draw_query(&mut pen, index, query, [COMPARED, config.colors.hit]);
    }
    let shown = if log.is_watched { &explanations.query } else { &explanations.pair };
    if let Some((ends, length)) = shown.as_ref().and_then(|it| it.span.as_ref()) {
        pen.line(*ends, Stroke::Dashed(REASON));
        ends.iter().for_each(|&end| pen.filled_mark(Mark::Ring, end, 0.5, REASON));
        pen.label(ends[0].midpoint(ends[1]), length, &[*ends], REASON);
    }
}

/// What the tool in use would do, or is doing.
pub(super) fn draw_tool(
    mut canvas: Canvas,
    (tool, state, history): (Res<Tool>, Res<PointerState>, Res<History>),
    (sketch, painter, transform): (Res<Sketch>, Res<Painter>, Res<TransformTool>),
) {
    let (mut pen, _, index) = canvas.begin();
    let (stroke, space) = (Stroke::Dashed(SELECTED), index.scene.space());
    transform.draw(&mut pen, *tool);
    if let Some(pixels) = state.marquee()
        && let Some(seen) = pen.views.0.iter().find(|it| Some(it.camera) == state.camera)
    {
        let [low, high] = [pixels.min, pixels.max];
        let corners = [low, vec2(high.x, low.y), high, vec2(low.x, high.y), low];
        let corners = corners.map(|pixel| Some(seen.view.ray(pixel)?.get_point(1.0)));
        for side in corners.windows(2).filter_map(|ends| Some([ends[0]?, ends[1]?])) {
            pen.line(side, stroke);
        }
    }
    if let Some((grid, part)) =
        painter.hovered.filter(|_| *tool == Tool::Tiles && state.is_in_scene)
        && let Some(instance) = index.instance(grid)
    {
        draw_solid(&mut pen, instance, space, part, Stroke::Solid(COMPARED));
    }

    let from = sketch.last_corner(&history);
    let cursor = sketch.cursor.filter(|_| state.is_in_scene);
    let up = if index.is_planar() { Vec3::ZERO } else { Vec3::Y * sketch.height };
    match from.zip(cursor.map(|cursor| cursor.point)) {
        Some((from, to)) if *tool == Tool::Boxes => {
            let matrix = DMat3::from_diagonal((to + up - from).abs().as_dvec3() / 2.0);
            let origin = from.midpoint(to + up).as_dvec3();
            draw_convex(&mut pen, &Posed { polytope: None, matrix, origin, space }, 0.0, stroke);
        }
        Some((from, to)) => {
            let wall = [[from, to], [from, from + up], [to, to + up], [from + up, to + up]];
            let count = if index.is_planar() { 1 } else { 4 };
            wall.into_iter().take(count).for_each(|ends| pen.line(ends, stroke));
        }
        None => {}
    }
    for corner in from.into_iter().chain(sketch.start) {
        pen.filled_mark(Mark::Square, corner, 1.0, COMPARED);
    }
    if let Some(cursor) = cursor {
        pen.mark(Mark::Ring, cursor.point, 1.4, COMPARED);
        pen.label(cursor.point, cursor.name, &[], COMPARED);
    }
}

pub(super) fn draw(
    mut canvas: Canvas,
    (selection, group, corner): (Res<InspectorSelection>, Res<SelectedGroup>, Res<SelectedCorner>),
    (tool, state): (Res<Tool>, Res<PointerState>),
    (handles, children): (Handles, Query<&Children>),
    stopwatch: Stopwatch,
) {
    let Some(selected) = selection.entity else {
        return;
    };
    let _timing = stopwatch.start(Stage::Inspector);
    let (mut pen, config, _) = canvas.begin();

    let others = group.iter().filter(|&entity| entity != selected && group.contains(selected));
    let shapes = [((selected, selection.parts[0]), SELECTED)]
        .into_iter()
        .chain(selection.compared.map(|entity| ((entity, selection.parts[1]), COMPARED)))
        .chain(others.map(|entity| ((entity, 0), SELECTED)));
    // What moves with it is fainter. A group would otherwise show nothing.
    let below = children.iter_descendants(selected).take(MAX_DESCENDANTS);
    for (shape, color) in shapes.chain(below.map(|it| ((it, 0), SELECTED.with_alpha(0.5)))) {
        if pen.lines_drawn() < config.max_lines {
            draw_shape(&mut pen, &handles.lines, shape, config, color);
        }
    }
    if *tool == Tool::Select && group.iter().nth(1).is_none() {
        handles.visit(selected, |handle| {
            let is_chosen = corner.0.is_some_and(|(_, it)| handle.kind == HandleKind::Corner(it));
            // The midpoints of a hull are all of one kind.
            let is_hovered = state.hovered.is_some_and(|it| match it.kind {
                HandleKind::Midpoint(_) => it == handle,
                kind => kind == handle.kind,
            });
            if pen.lines_drawn() < config.max_lines {
                draw_handle(&mut pen, handle, is_hovered, is_chosen);
            }
        });
    }

    if let Some(snap) = state.snap {
        pen.mark(Mark::Ring, snap.point, 2.4, COMPARED);
        pen.label(snap.point, snap.name, &[], COMPARED);
    } else if let Some(subjects) = Subjects::of(&handles.lines, &selection) {
        let working = subjects.working();
        for &ends in &working.guides {
            pen.line(ends, Stroke::Dashed(SELECTED));
        }
        let avoid: Vec<_> = subjects.lines().chain(working.guides).collect();
        for (name, point) in working.points {
            pen.mark(Mark::Ring, point, 0.5, SELECTED);
            pen.label(point, name, &avoid, SELECTED);
        }
    }
}

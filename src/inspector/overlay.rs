//! Draws the selection, its handles and the selected pair's calculation over the scene.

use bevy::math::{DMat3, DVec3};
use bevy::prelude::*;

use super::handles::{HandleKind, Handles};
use super::pointer::PointerState;
use super::selection::{InspectorSelection, SelectedCorner};
use super::working::Subjects;
use crate::GeometryGizmos;
use crate::gizmos::CameraViews;
use crate::gizmos::convex::draw_convex;
use crate::gizmos::pen::{Mark, Pen, Stroke};
use crate::gizmos::shapes::draw_plane;
use crate::index::{Geometry, GeometryIndex, Instance};
use crate::primitive::{AnyPrimitive, Posed};
use crate::space::Space;
use crate::stopwatch::{Stage, Stopwatch};

const SELECTED: Color = Color::WHITE;
const COMPARED: Color = Color::srgb(0.55, 1.0, 0.8);

/// A group of its own, to be drawn in front of everything and even while shapes are not.
#[derive(Reflect, GizmoConfigGroup, Default)]
pub(super) struct InspectorGizmos;

pub(super) fn add_group(app: &mut App) {
    let store = app.world().resource::<GizmoConfigStore>();
    let config = GizmoConfig { depth_bias: -1.0, ..store.config::<GeometryGizmos>().0.clone() };
    app.insert_gizmo_config(InspectorGizmos, GizmoConfig { enabled: true, ..config });
}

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

pub(super) fn draw(
    mut gizmos: Gizmos<InspectorGizmos>,
    (store, views, index): (Res<GizmoConfigStore>, Res<CameraViews>, Res<GeometryIndex>),
    (selection, state): (Res<InspectorSelection>, Res<PointerState>),
    corner: Res<SelectedCorner>,
    handles: Handles,
    stopwatch: Stopwatch,
) {
    let Some(selected) = selection.entity else {
        return;
    };
    let _timing = stopwatch.start(Stage::Inspector);
    let (_, config) = store.config::<GeometryGizmos>();
    let mut pen = Pen::new(&mut gizmos, &views, index.is_planar(), config.mark_size);

    let pair = [(selection.entity, SELECTED), (selection.compared, COMPARED)];
    for ((entity, color), part) in pair.into_iter().zip(selection.parts) {
        let Some(entity) = entity else {
            continue;
        };
        let stroke = Stroke::Solid(color);
        if let Some(segment) = index.segment(entity) {
            pen.capsule([segment.start, segment.end], segment.radius, stroke);
        } else if let Some(ends) = handles.lines.get(entity, part) {
            pen.line(ends, stroke);
        } else if let Some(instance) = index.instance(entity) {
            draw_solid(&mut pen, instance, index.scene.space(), part, stroke);
        }
        if let Some(plane) = index.plane(entity) {
            draw_plane(&mut pen, plane, config.plane_size, stroke);
        }
        if let Some(position) = index.probe_position(entity).filter(|_| entity != selected) {
            pen.mark(Mark::Ring, position, 1.4, color);
        }
    }

    handles.visit(selected, |handle| {
        let scale = if state.hovered == Some(handle.kind) { 1.7 } else { 1.2 };
        let mark = match handle.kind {
            HandleKind::End(_) | HandleKind::Corner(_) | HandleKind::BoxCorner(_) => Mark::Square,
            HandleKind::Body => Mark::Diamond,
            HandleKind::Normal => Mark::Ring,
        };
        if pen.lines_drawn() < config.max_lines {
            pen.mark(mark, handle.point, scale, SELECTED);
        }
        let is_selected =
            corner.0.is_some_and(|(_, index)| handle.kind == HandleKind::Corner(index));
        if is_selected {
            pen.mark(Mark::Square, handle.point, 0.5 * scale, SELECTED);
        }
        if handle.kind == HandleKind::Body {
            pen.mark(Mark::Plus, handle.point, scale, SELECTED);
        }
    });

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

//! Draws probes, their feet and their projections, and the sections of a plane.

use bevy::prelude::*;

use super::lines::Lines;
use super::pen::{Mark, Pen, Stroke};
use super::shapes::plane_axes;
use super::{CameraViews, GeometryGizmos};
use crate::stopwatch::{Stage, Stopwatch};
use crate::{Feet, Foot, Layers, PlaneProjection, PlaneProjections, Probe};

pub(super) fn draw(
    mut gizmos: Gizmos<GeometryGizmos>,
    views: Res<CameraViews>,
    lines: Lines,
    probes: Query<(Entity, &Probe, &Feet, &PlaneProjections)>,
    layers: Query<&Layers>,
    stopwatch: Stopwatch,
) {
    if !gizmos.config.enabled {
        return;
    }
    let _timing = stopwatch.start(Stage::Draw);
    let config = gizmos.config_ext;
    let mut pen = Pen::new(&mut gizmos, &views, lines.index.is_planar(), config.mark_size);
    let is_shown =
        |entity| config.layers.intersects(layers.get(entity).copied().unwrap_or_default());

    for (entity, probe, feet, projections) in &probes {
        let Some(position) = lines.index.probe_position(entity).filter(|_| is_shown(entity)) else {
            continue;
        };
        let color = config.colors.probe;
        if config.probes {
            pen.mark(Mark::Ring, position, 1.0, color);
            pen.mark(Mark::Plus, position, 1.8, color);
            if probe.range.is_finite() {
                pen.circle(position, probe.range, Stroke::Dashed(color.with_alpha(0.25)));
            }
        }
        if config.feet {
            for (rank, foot) in feet.iter().enumerate().filter(|(_, f)| is_shown(f.entity)) {
                let color = if rank == 0 { color } else { color.with_alpha(0.45) };
                draw_foot(&mut pen, position, foot, &lines, color);
            }
        }
        if config.projections {
            for projection in projections.iter().filter(|p| is_shown(p.entity)) {
                draw_projection(&mut pen, position, projection, config.colors.plane);
            }
        }
    }
}

fn draw_foot(pen: &mut Pen<GeometryGizmos>, probe: Vec3, foot: &Foot, lines: &Lines, color: Color) {
    if pen.views.seen([probe, foot.point], foot.point.distance(foot.on_line)).is_none() {
        return;
    }
    pen.line([probe, foot.point], Stroke::Solid(color));
    pen.mark(Mark::Ring, foot.point, 0.4, color);
    if !(0.0..=1.0).contains(&foot.t) {
        pen.line([foot.point, foot.on_line], Stroke::Dashed(color));
        pen.line([probe, foot.on_line], Stroke::Dashed(color));
        pen.right_angle(foot.on_line, probe, foot.point, color);
    } else if let Some([start, end]) = lines.get(foot.entity, foot.part) {
        let longer_side = if foot.t > 0.5 { start } else { end };
        pen.right_angle(foot.point, probe, longer_side, color);
    }
}

fn draw_projection(
    pen: &mut Pen<GeometryGizmos>,
    probe: Vec3,
    projection: &PlaneProjection,
    color: Color,
) {
    let point = projection.point;
    if pen.views.seen([probe, point], 0.0).is_none() {
        return;
    }
    pen.line([probe, point], Stroke::Solid(color));
    pen.mark(Mark::Square, point, 0.7, color);
    if let (Ok(normal), Some(radius)) = (Dir3::new(probe - point), pen.mark_radius(point)) {
        let along = match pen.planar {
            true => normal.cross(Vec3::Z),
            false => plane_axes(normal)[0],
        };
        // The plane's square may not reach this far, so draw a base line for the right angle.
        let base = 3.0 * radius * along;
        pen.line([point - base, point + base], Stroke::Solid(color));
        pen.right_angle(point, probe, point + base, color);
    }
}

/// Draws where the plane on an entity, if it has one, cuts the shapes that are shown.
#[cfg(feature = "inspector")]
pub(crate) fn draw_sections(
    In(entity): In<Option<Entity>>,
    mut gizmos: Gizmos<GeometryGizmos>,
    views: Res<CameraViews>,
    index: Res<crate::index::GeometryIndex>,
    stopwatch: Stopwatch,
) {
    let config = gizmos.config_ext;
    let is_wanted = gizmos.config.enabled && config.sections;
    let Some(plane) = entity.and_then(|entity| index.plane(entity)).filter(|_| is_wanted) else {
        return;
    };
    let _timing = stopwatch.start(Stage::Draw);
    let mut pen = Pen::new(&mut gizmos, &views, index.is_planar(), config.mark_size);
    let (filter, color) = (config.layers.into(), config.colors.intersection);
    let search = crate::search::Search::new(&index, &filter).with_zones();
    for section in search.section(plane.point, plane.normal) {
        let room = config.max_lines.saturating_sub(pen.lines_drawn());
        section.sides().take(room).for_each(|side| pen.line(side, Stroke::Solid(color)));
        // A point has no side to draw, and in 2D a chord lies on the plane's own line.
        if !section.is_closed && room > 0 {
            let ends = [section.points[0], section.points[section.points.len() - 1]];
            let ends = ends.into_iter().take(section.points.len());
            ends.for_each(|end| pen.mark(Mark::Square, end, 0.5, color));
        }
    }
}

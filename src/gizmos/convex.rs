//! Draws convex shapes and bodies.

use bevy::math::DVec3;
use bevy::prelude::*;

use super::pen::{Pen, Stroke};
use crate::math::convex_hull::ConvexHull;
use crate::primitive::Posed;
use crate::view::visit_edges;

pub(crate) fn draw_convex<G: GizmoConfigGroup>(
    pen: &mut Pen<G>,
    posed: &Posed,
    radius: f32,
    stroke: Stroke,
) {
    if radius > 0.0 && pen.planar {
        draw_rounded_polygon(pen, posed, radius, stroke);
    } else if radius > 0.0 && posed.is_full() {
        draw_rounded_polyhedron(pen, posed, radius, stroke);
    } else {
        visit_edges(posed, |ends, _| pen.capsule(ends, radius, stroke));
    }
}

fn draw_rounded_polygon<G: GizmoConfigGroup>(
    pen: &mut Pen<G>,
    posed: &Posed,
    radius: f32,
    stroke: Stroke,
) {
    // The pose may mirror or flatten the polygon, so its corners are put in order again.
    let mut points = Vec::new();
    posed.visit_edges(|ends| points.extend(ends));
    let Some(ConvexHull::Flat(corners)) = ConvexHull::of(&points, usize::MAX) else {
        return;
    };
    let at = |index: usize| corners[index % corners.len()];
    if corners.len() < 3 {
        return pen.capsule([at(0).as_vec3(), at(1).as_vec3()], radius, stroke);
    }
    let normal = |side| (at(side + 1) - at(side)).cross(DVec3::Z).normalize_or_zero().as_vec3();
    for side in 0..corners.len() {
        let ends = [side, side + 1].map(|corner| at(corner).as_vec3());
        pen.line(ends.map(|end| end + radius * normal(side)), stroke);
        pen.arc(ends[1], radius, [normal(side), normal(side + 1)], stroke);
    }
}

/// The border of each flat face, the arcs that join them, and the core's edges more faintly.
fn draw_rounded_polyhedron<G: GizmoConfigGroup>(
    pen: &mut Pen<G>,
    posed: &Posed,
    radius: f32,
    stroke: Stroke,
) {
    visit_edges(posed, |ends, [left, right]| {
        let along = (ends[1] - ends[0]).as_dvec3();
        let normals = [(left, right), (right, left)].map(|(own, other)| {
            let normal = along.cross(own).normalize_or_zero();
            (normal * -normal.dot(other).signum()).as_vec3()
        });
        pen.line(ends, stroke.faint());
        for (normal, corner) in normals.into_iter().zip(ends) {
            pen.line(ends.map(|end| end + radius * normal), stroke);
            pen.arc(corner, radius, normals, stroke);
        }
    });
}

/// The centre and the radius of a ball that holds the core.
pub(super) fn bounding_ball(posed: &Posed) -> (Vec3, f32) {
    let ranges = DVec3::AXES.map(|axis| posed.range(axis));
    let [low, high] = [0, 1].map(|end| DVec3::from(ranges.map(|range| range[end])));
    (low.midpoint(high).as_vec3(), (low.distance(high) / 2.0) as f32)
}

//! Shows that a shape is filled, or stops things from only one side.

use bevy::prelude::*;

use super::GeometryGizmos;
use super::convex::bounding_ball;
use super::pen::{Pen, Stroke};
use crate::index::{FilterData, GeometryIndex};
use crate::view::{Outline, visit_edges};

/// The distance between hatches, in mark radii.
const HATCH_SPACING: f32 = 3.0;
/// The length of the arrow on a one-way part, in mark radii.
const ARROW_LENGTH: f32 = 3.0;

type ShapePen<'a> = Pen<'a, GeometryGizmos>;

/// Hatches the inner side of a filled outline. A filled mesh gets a spike behind each triangle.
pub(super) fn draw_fill(
    pen: &mut ShapePen,
    index: &GeometryIndex,
    filter: FilterData,
    outline: &Outline,
    color: Color,
) {
    let contains = |point| index.contains(filter.entity, point);
    match *outline {
        Outline::Convex(hull) if pen.planar && hull.posed().is_full() => {
            let centre = hull.posed().centre().as_vec3();
            visit_edges(&hull.posed(), |ends, _| {
                let across = (ends[1] - ends[0]).cross(Vec3::Z).normalize_or_zero();
                let inwards = across * across.dot(centre - ends[0]).signum();
                let surface = ends.map(|end| end - inwards * hull.radius as f32);
                hatch(pen, surface, |offset, _| offset.dot(inwards) > 0.0, color);
            });
        }
        Outline::PolylinePart(ends) if pen.planar && filter.is_filled() => {
            hatch(pen, ends, |offset, point| contains(point + offset), color);
        }
        Outline::Triangle([a, b, c]) if filter.is_filled() => {
            let (centre, normal) = ((a + b + c) / 3.0, (b - a).cross(c - a));
            let is_large = |radius: &f32| normal.length().sqrt() > 2.0 * HATCH_SPACING * radius;
            if let Some(radius) = pen.mark_radius(centre).filter(is_large) {
                let spike = 2.0 * radius * normal.normalize_or_zero();
                if let Some(tip) =
                    [centre - spike, centre + spike].into_iter().find(|&it| contains(it))
                {
                    pen.line([centre, tip], Stroke::Solid(color));
                }
            }
        }
        Outline::Convex(_)
        | Outline::PolylinePart(_)
        | Outline::Triangle(_)
        | Outline::Segment(_) => {}
    }
}

/// `is_inwards` gets a small offset across the wall, and a point on it.
fn hatch(
    pen: &mut ShapePen,
    ends: [Vec3; 2],
    is_inwards: impl Fn(Vec3, Vec3) -> bool,
    color: Color,
) {
    let Some((_, [start, end])) = pen.views.seen(ends, 0.0) else {
        return;
    };
    let Some(radius) = pen.mark_radius(start.midpoint(end)).filter(|&it| it > 0.0) else {
        return;
    };
    let count = (start.distance(end) / (HATCH_SPACING * radius) + 0.75).min(1024.0) as u32;
    if count == 0 {
        return;
    }
    let along = (end - start).normalize_or_zero() * radius;
    let mut sides = [1.0, -1.0].into_iter().map(|sign| sign * along.cross(Vec3::Z));
    let Some(across) = sides.find(|&side| is_inwards(0.1 * side, start.midpoint(end))) else {
        return;
    };
    for step in 0..count {
        let point = start.lerp(end, (step as f32 + 0.5) / count as f32);
        pen.line([point, point + across + 0.5 * along], Stroke::Solid(color));
    }
}

/// An arrow that stands on the part and points `up`. It is no longer than half the part.
pub(super) fn draw_up(pen: &mut ShapePen, outline: &Outline, up: Vec3, color: Color) {
    let (foot, longest) = match *outline {
        Outline::Segment(it) => (
            it.start.midpoint(it.end) + it.radius * up,
            it.start.distance(it.end) / 2.0 + it.radius,
        ),
        Outline::PolylinePart([a, b]) => (a.midpoint(b), a.distance(b) / 2.0),
        Outline::Triangle([a, b, c]) => ((a + b + c) / 3.0, a.distance(b) / 2.0),
        Outline::Convex(hull) => {
            let (posed, radius) = (hull.posed(), hull.radius as f32);
            let (centre, size) = bounding_ball(&posed);
            let height = posed.range(up.as_dvec3())[1] as f32 - centre.dot(up);
            (centre + (height + radius) * up, size + radius)
        }
    };
    draw_up_at(pen, foot, up, longest, color);
}

pub(super) fn draw_up_at(pen: &mut ShapePen, foot: Vec3, up: Vec3, longest: f32, color: Color) {
    if let Some(radius) = pen.mark_radius(foot).filter(|&radius| radius < 4.0 * longest) {
        pen.arrow([foot, foot + up * longest.min(ARROW_LENGTH * radius)], color);
    }
}

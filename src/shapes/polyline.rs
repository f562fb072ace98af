//! Many walls on one entity.

mod path;

pub use path::PolylineCurve;

use super::conversions;
use crate::math::{Vector, vector::Lift};
use bevy::prelude::*;
use core::f32::consts::{FRAC_PI_2, TAU};

/// Thin two-sided walls on one entity. Each is a *part*, numbered from 0 in the order given.
///
/// It is closed, and contains the points that it surrounds, if an even number of walls end at
/// every corner, however it was made. A loop inside a loop is a hole.
///
/// It is also a path to follow: see [`length`](Self::length) and [`sample`](Self::sample).
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_geometry_probe::prelude::*;
/// # let mut world = World::new();
/// world.spawn(Polyline::open([vec2(0.0, 0.0), vec2(50.0, 20.0), vec2(90.0, 0.0)]));
/// world.spawn(Polyline::from(Rectangle::new(800.0, 600.0)));
/// ```
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_geometry_probe"]
#[require(Transform)]
pub struct Polyline {
    points: Vec<Vec3>,
    linking: Linking,
    #[reflect(ignore)]
    distances: path::Distances,
}

/// How the points of a [`Polyline`] are joined into walls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_geometry_probe"]
pub enum Linking {
    /// Each to the next.
    #[default]
    Open,
    /// Each to the next, and the last to the first.
    Closed,
    /// The first to the second, the third to the fourth, and so on.
    Pairs,
}

impl Polyline {
    /// A wall from each point to the next.
    pub fn open<V: Vector>(points: impl IntoIterator<Item = V>) -> Self {
        Self::linked(points, Linking::Open)
    }

    /// A wall from each point to the next, and from the last to the first.
    pub fn closed<V: Vector>(points: impl IntoIterator<Item = V>) -> Self {
        Self::linked(points, Linking::Closed)
    }

    /// Walls that need not be joined.
    pub fn from_segments<V: Vector>(segments: impl IntoIterator<Item = [V; 2]>) -> Self {
        Self::linked(segments.into_iter().flatten(), Linking::Pairs)
    }

    fn linked<V: Vector>(points: impl IntoIterator<Item = V>, linking: Linking) -> Self {
        let points = points.into_iter().map(Lift::lift).collect();
        Self { points, linking, distances: default() }
    }

    /// The points, in local space.
    pub fn points(&self) -> &[Vec3] {
        &self.points
    }

    /// The points, to edit. Moving some refits the polyline's tree, and changing their number rebuilds it.
    pub fn points_mut(&mut self) -> &mut Vec<Vec3> {
        self.distances = default();
        &mut self.points
    }

    /// How the points are joined.
    pub fn linking(&self) -> Linking {
        self.linking
    }

    /// The ends of each wall, in local space.
    pub fn parts(&self) -> impl ExactSizeIterator<Item = [Vec3; 2]> {
        let count = match (self.linking, self.points.len()) {
            (Linking::Pairs, points) => points / 2,
            (Linking::Closed, points @ 2..) => points,
            (_, points) => points.saturating_sub(1),
        };
        (0..count).map(|part| self.part(part))
    }

    #[inline]
    pub(crate) fn part(&self, part: usize) -> [Vec3; 2] {
        let [start, end] = self.ends_of(part);
        [self.points[start], self.points[end]]
    }

    /// The indices of a wall's two points.
    #[inline]
    pub(crate) fn ends_of(&self, part: usize) -> [usize; 2] {
        let first = if self.linking == Linking::Pairs { 2 * part } else { part };
        [first, if first + 1 < self.points.len() { first + 1 } else { 0 }]
    }
}

/// The sides that a whole circle or ellipse is given.
const SIDES: usize = 64;

/// Points on a circle, anticlockwise, spread evenly to both sides of +Y as Bevy's arcs are.
fn arc_points(arc: Arc2d) -> impl Iterator<Item = Vec2> {
    let sides = ((arc.angle() / TAU * SIDES as f32).ceil() as usize).clamp(1, SIDES);
    let angle = move |i| FRAC_PI_2 - arc.half_angle + arc.angle() * i as f32 / sides as f32;
    (0..=sides).map(move |i| Vec2::from_angle(angle(i)) * arc.radius)
}

fn ellipse_points(half_size: Vec2) -> impl DoubleEndedIterator<Item = Vec2> {
    (0..SIDES).map(move |i| Vec2::from_angle(TAU * i as f32 / SIDES as f32) * half_size)
}

// Outlines run anticlockwise, so that their front is the outside. Curves get 64 sides per 360°.
conversions! { Polyline:
    rectangle: Rectangle => Self::closed(
        [vec2(-1.0, -1.0), vec2(1.0, -1.0), vec2(1.0, 1.0), vec2(-1.0, 1.0)].map(|corner| corner * rectangle.half_size)
    ),
    rhombus: Rhombus => Self::closed(
        [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y].map(|corner| corner * rhombus.half_diagonals)
    ),
    triangle: Triangle2d => Self::closed(triangle.vertices),
    polygon: RegularPolygon => Self::closed(polygon.vertices(0.0)),
    polygon: Polygon => Self::closed(polygon.vertices),
    polygon: ConvexPolygon => Self::closed(polygon.vertices().iter().copied()),
    line: Polyline2d => Self::open(line.vertices),
    line: Polyline3d => Self::open(line.vertices),
    segment: Segment2d => Self::open(segment.vertices),
    circle: Circle => Self::closed(ellipse_points(Vec2::splat(circle.radius))),
    ellipse: Ellipse => Self::closed(ellipse_points(ellipse.half_size)),
    arc: Arc2d => Self::open(arc_points(arc)),
    sector: CircularSector => Self::closed(arc_points(sector.arc).chain([Vec2::ZERO])),
    segment: CircularSegment => Self::closed(arc_points(segment.arc)),
    capsule: Capsule2d => {
        let cap = || arc_points(Arc2d::new(capsule.radius, FRAC_PI_2)).map(|point| point + Vec2::Y * capsule.half_length);
        Self::closed(cap().chain(cap().map(|point| -point)))
    },
    annulus: Annulus => {
        let outer = Self::from(annulus.outer_circle);
        let inner = Self::closed(ellipse_points(Vec2::splat(annulus.inner_circle.radius)).rev());
        Self::from_segments(outer.parts().chain(inner.parts()))
    },
}

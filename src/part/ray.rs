//! Where a ray first touches a part.
//!
//! Which side of a vertex or an edge the ray passes is decided exactly, and the same way for every
//! part that shares it. That is why nothing slips between neighbours.

use super::{Body, Form, Glance, NOISE, Part, magnitude, sweep};
use crate::{
    math::{
        closest,
        exact::{self, same_side},
    },
    tree::Space,
};
use bevy::math::DVec3;

/// A ray, or the line from one point to another.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Line {
    pub origin: DVec3,
    /// Of length 1, up to `f32` rounding.
    pub direction: DVec3,
    pub length: f64,
    /// Where it was given by its end, so that the end can be judged exactly.
    pub end: Option<DVec3>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Strike {
    pub distance: f64,
    /// It goes through the inside of the part, with none of its own ends and no edge involved.
    pub is_clean: bool,
}

impl Strike {
    #[inline]
    fn touch(distance: f64) -> Self {
        Self { distance, is_clean: false }
    }
}

impl Line {
    #[inline]
    pub fn between(origin: DVec3, end: DVec3) -> Self {
        let (direction, length) = (end - origin).normalize_and_length();
        Self { origin, direction, length, end: Some(end) }
    }

    /// The most that a ray's length can be. A hit beyond `f32`'s range is a miss.
    pub const LONGEST: f32 = 1e38;

    /// Whether it is about the longest, which stands for no limit.
    fn is_endless(&self) -> bool {
        self.length > f64::from(Self::LONGEST / 2.0)
    }

    /// The length as the caller gave it.
    pub fn reported_length(&self) -> f64 {
        if self.is_endless() { f64::INFINITY } else { self.length }
    }

    #[inline]
    pub fn at(&self, distance: f64) -> DVec3 {
        self.origin + self.direction * distance
    }

    #[inline]
    fn distance_along(&self, point: DVec3) -> f64 {
        (point - self.origin).dot(self.direction) / self.direction.length_squared()
    }

    /// A second point of the line, for the exact tests.
    fn through(self) -> DVec3 {
        const EXPONENT: u64 = 0x7ff << 52;
        self.end.filter(|&end| end != self.origin).unwrap_or_else(|| {
            // A power of two of the origin's size keeps every digit of both terms.
            let scale = f64::from_bits(magnitude(&[self.origin]).to_bits() & EXPONENT);
            self.at(if scale > 0.0 { scale } else { 1.0 })
        })
    }

    /// How far left of the line a point is, in the plane. The sign is exact.
    #[inline(always)]
    fn side(&self, point: DVec3) -> f64 {
        let offset = (point - self.origin).truncate();
        let side = self.direction.truncate().perp_dot(offset);
        if side.abs() > NOISE * offset.abs().element_sum() {
            return side;
        }
        self.exact_side(point)
    }

    #[cold]
    fn exact_side(self, point: DVec3) -> f64 {
        let through = self.through();
        exact::turn(self.origin, through, point) / self.origin.distance(through)
    }

    /// Given that the endless line passes through a surface at `distance`, whether this stretch of
    /// it does. `height` is a point's exact side of the surface, and falls along the line if `falls`.
    #[inline(always)]
    fn pierce(&self, distance: f64, falls: bool, height: impl Fn(DVec3) -> f64) -> Option<Strike> {
        let sign = core::hint::select_unpredictable(falls, 1.0, -1.0);
        let ahead = |point| sign * height(point);
        let start = ahead(self.origin);
        if start <= 0.0 {
            return (start == 0.0).then_some(Strike::touch(0.0));
        }
        let left = self.end.map_or(distance - self.length, ahead);
        (left <= 0.0)
            .then_some(Strike { distance: distance.clamp(0.0, self.length), is_clean: left < 0.0 })
    }

    /// The first of the places where the line comes nearest to a segment that is within `margin`.
    fn graze(self, segment: [DVec3; 2], margin: f64) -> Option<f64> {
        let [a, b] = segment.map(|end| self.distance_along(end));
        let crossing = closest::approach(self.origin, self.direction, segment).unwrap_or(0.0);
        let places = [0.0, a, b, crossing].map(|distance| distance.clamp(0.0, self.length));
        let is_near = |&distance: &f64| {
            let point = self.at(distance);
            point.distance_squared(closest::on_segment(segment, point)) <= margin * margin
        };
        places.into_iter().filter(is_near).reduce(f64::min)
    }
}

impl Part {
    #[inline(always)]
    pub fn strike(&self, line: &Line) -> Option<Strike> {
        match self.glance(line) {
            Glance::Misses => None,
            Glance::Crosses(crossing) => {
                Some(Strike { distance: crossing.distance, is_clean: true })
            }
            Glance::Unsure => self.strike_carefully(line),
        }
    }

    /// For what a [`glance`](Self::glance) cannot tell.
    pub fn strike_carefully(&self, line: &Line) -> Option<Strike> {
        match self.form {
            Form::Capsule(Body { axis, radius: 0.0 }) if self.space == Space::Planar => {
                self.strike_wall(line, axis)
            }
            Form::Capsule(own) => self.strike_capsule(*line, own),
            Form::Triangle(corners) => self.strike_triangle(*line, corners),
            Form::Plane { point, normal, .. } => self.strike_plane(line, point, normal),
        }
    }

    fn strike_wall(&self, line: &Line, [a, b]: [DVec3; 2]) -> Option<Strike> {
        let (side_a, side_b) = (line.side(a), line.side(b));
        let margin = self.margin;
        if (side_a > margin) & (side_b > margin) | (side_a < -margin) & (side_b < -margin) {
            return None;
        }
        let graze = || line.graze([a, b], margin).map(Strike::touch);
        if margin > 0.0 && (side_a.abs() <= margin || side_b.abs() <= margin) {
            return graze();
        }
        let ahead = |end: DVec3| (end - line.origin).truncate().dot(line.direction.truncate());
        let (to_a, to_b) = (ahead(a), ahead(b));
        if side_a == side_b {
            let is_past_end = |point: DVec3, to: f64| {
                line.end.map_or(to - line.length, |end| (point - end).dot(line.direction)) > 0.0
            };
            let is_missed = to_a.max(to_b) < 0.0 || is_past_end(a, to_a) && is_past_end(b, to_b);
            return (!is_missed).then(|| {
                Strike::touch(
                    line.distance_along(if to_a < to_b { a } else { b }).clamp(0.0, line.length),
                )
            });
        }
        let distance = (side_b * to_a - side_a * to_b)
            / ((side_b - side_a) * line.direction.truncate().length_squared());
        match line.pierce(distance, side_b > side_a, |point| exact::turn(a, b, point)) {
            None if margin > 0.0 => graze(),
            strike => strike.map(|strike| Strike {
                is_clean: strike.is_clean && side_a != 0.0 && side_b != 0.0,
                ..strike
            }),
        }
    }

    fn strike_capsule(self, line: Line, own: Body) -> Option<Strike> {
        let enter = |reach| {
            sweep::point_to_segment(line.origin, line.direction, own.axis, reach)
                .filter(|&distance| distance <= line.length)
        };
        let reach = own.radius + self.tolerance(&Body::point(line.origin));
        enter(reach)?;
        let on_surface = (own.radius > 0.0).then(|| enter(own.radius)).flatten();
        on_surface.or_else(|| line.graze(own.axis, reach)).map(Strike::touch)
    }

    fn strike_plane(&self, line: &Line, point: DVec3, normal: DVec3) -> Option<Strike> {
        let height = |at: DVec3| normal.dot(at - point);
        let is_on = |at: DVec3| height(at).abs() <= self.tolerance(&Body::point(at));
        if is_on(line.origin) {
            return Some(Strike::touch(0.0));
        }
        if self.is_endlessly_beside(line) {
            return None;
        }
        if !line.is_endless() && is_on(line.end.unwrap_or_else(|| line.at(line.length))) {
            let distance = -height(line.origin) / normal.dot(line.direction);
            return Some(Strike::touch(if distance > 0.0 {
                distance.min(line.length)
            } else {
                line.length
            }));
        }
        let rate = normal.dot(line.direction);
        if rate == 0.0 {
            return None;
        }
        line.pierce(-height(line.origin) / rate, rate < 0.0, height)
    }

    /// Whether this is a plane, and the line has no end and is parallel to it but for rounding.
    /// It would otherwise hit, absurdly far away.
    pub fn is_endlessly_beside(&self, line: &Line) -> bool {
        let Form::Plane { normal, tilt, .. } = self.form else { return false };
        line.is_endless() && normal.dot(line.direction).abs() <= tilt + NOISE
    }

    fn strike_triangle(self, line: Line, corners: [DVec3; 3]) -> Option<Strike> {
        let [a, b, c] = corners;
        let is_edge_on = closest::area_normal(corners).dot(line.direction).abs()
            <= self.margin * ((b - a).abs() + (c - a).abs()).element_sum();
        let (through, edges) = (line.through(), closest::edges(corners));
        let weights =
            DVec3::from(edges.map(|[from, to]| exact::volume(line.origin, from, to, through)));
        let (least, most) = (weights.min_element(), weights.max_element());
        let is_coplanar = weights == DVec3::ZERO;
        let is_within = !same_side(-least, most) && !is_coplanar;
        let tolerance = self.tolerance(&Body::point(line.origin));
        let is_near =
            |point: DVec3| point.distance(closest::on_triangle(corners, point)) <= tolerance;
        let graze = || {
            let on_edges = edges.into_iter().filter_map(|edge| line.graze(edge, tolerance));
            let on_face = [0.0, line.length]
                .into_iter()
                .filter(|&distance| distance.is_finite() && is_near(line.at(distance)));
            on_edges.chain(on_face).reduce(f64::min).map(Strike::touch)
        };

        let pierce = || {
            let distances = DVec3::from(corners.map(|corner| line.distance_along(corner)));
            let distance = weights.dot(distances) / weights.element_sum();
            let strike =
                line.pierce(distance, least < 0.0, |point| exact::volume(a, b, c, point))?;
            let is_inside = same_side(least, most) && (self.margin == 0.0 || graze().is_none());
            Some(Strike { is_clean: strike.is_clean && is_inside, ..strike })
        };
        let pierced = if is_within { pierce() } else { None };
        let is_sliver = closest::is_sliver(corners, closest::area_normal(corners));
        match (self.margin > 0.0 || is_coplanar || is_sliver, is_edge_on) {
            (false, _) => pierced,
            (true, false) => pierced.or_else(graze),
            // Seen edge on, where the line goes through the face is a matter of rounding.
            (true, true) => graze().or(pierced),
        }
    }
}

//! Textbook distances and ray tests, and searches on them for the rest.

use bevy::math::{DMat3, DVec3};

#[derive(Clone, Copy, Debug)]
pub enum Core {
    Segment([DVec3; 2]),
    Triangle([DVec3; 3]),
    /// A point and a unit normal.
    Plane(DVec3, DVec3),
}

#[derive(Clone, Copy, Debug)]
pub struct Solid {
    pub core: Core,
    pub radius: f64,
}

/// Where a convex function is least on `0..=end`, and its value there, by golden sections.
fn least(end: f64, f: impl Fn(f64) -> f64) -> (f64, f64) {
    const GOLDEN: f64 = 0.618_033_988_749_895;
    let (mut low, mut high) = (0.0, end);
    let (mut left, mut right) = (end * (1.0 - GOLDEN), end * GOLDEN);
    let (mut at_left, mut at_right) = (f(left), f(right));
    for _ in 0..56 {
        if at_left <= at_right {
            (high, right, at_right) = (right, left, at_left);
            left = high - (high - low) * GOLDEN;
            at_left = f(left);
        } else {
            (low, left, at_left) = (left, right, at_right);
            right = low + (high - low) * GOLDEN;
            at_right = f(right);
        }
    }
    (left, at_left)
}

fn to_segment([a, b]: [DVec3; 2], point: DVec3) -> f64 {
    let t =
        if a == b { 0.0 } else { ((point - a).dot(b - a) / a.distance_squared(b)).clamp(0.0, 1.0) };
    point.distance(a + (b - a) * t)
}

/// Solves `x * columns[0] + y * columns[1] + z * columns[2] = target`.
fn solve(columns: [DVec3; 3], target: DVec3) -> Option<DVec3> {
    let matrix = DMat3::from_cols(columns[0], columns[1], columns[2]);
    (matrix.determinant() != 0.0).then(|| matrix.inverse() * target)
}

impl Solid {
    /// From the surface; negative inside.
    pub fn to_point(self, point: DVec3) -> f64 {
        let to_core = match self.core {
            Core::Segment(ends) => to_segment(ends, point),
            Core::Plane(origin, normal) => normal.dot(point - origin).abs(),
            Core::Triangle([a, b, c]) => {
                let normal = (b - a).cross(c - a);
                let is_flat = normal.length() > 1e-9 * a.distance(b) * a.distance(c);
                match is_flat
                    .then(|| solve([b - a, c - a, normal.normalize()], point - a))
                    .flatten()
                {
                    Some(DVec3 { x, y, z }) if x >= 0.0 && y >= 0.0 && x + y <= 1.0 => z.abs(),
                    _ => to_segment([a, b], point)
                        .min(to_segment([b, c], point))
                        .min(to_segment([c, a], point)),
                }
            }
        };
        to_core - self.radius
    }

    pub fn to_body(self, [a, b]: [DVec3; 2], radius: f64) -> f64 {
        if a == b {
            self.to_point(a) - radius
        } else {
            least(1.0, |t| self.to_point(a.lerp(b, t))).1 - radius
        }
    }

    /// No more than `to_body`, and quick.
    pub fn at_least(&self, [a, b]: [DVec3; 2], radius: f64) -> f64 {
        let (low, high) = match self.core {
            Core::Segment([p, q]) => (p.min(q), p.max(q)),
            Core::Triangle([p, q, r]) => (p.min(q).min(r), p.max(q).max(r)),
            Core::Plane(..) => return f64::NEG_INFINITY,
        };
        (low - a.max(b)).max(a.min(b) - high).max_element() - radius - self.radius
    }

    /// How far a body goes before it is `gap` from this.
    pub fn sweep(&self, [a, b]: [DVec3; 2], radius: f64, motion: DVec3, gap: f64) -> Option<f64> {
        let left = |t: f64| self.to_body([a + motion * t, b + motion * t], radius) - gap;
        if left(0.0) <= 0.0 {
            return Some(0.0);
        }
        let (mut clear, (mut touching, closest)) = (0.0, least(1.0, left));
        (closest <= 0.0).then(|| {
            for _ in 0..44 {
                let middle = f64::midpoint(clear, touching);
                *(if left(middle) > 0.0 { &mut clear } else { &mut touching }) = middle;
            }
            touching * motion.length()
        })
    }

    pub fn ray(&self, origin: DVec3, direction: DVec3, is_planar: bool) -> Option<f64> {
        match self.core {
            Core::Segment([a, b]) if self.radius > 0.0 => {
                let length = origin.distance(a) + a.distance(b) + self.radius;
                self.sweep([origin; 2], 0.0, direction * length, 0.0)
            }
            Core::Segment([a, b]) => {
                let found =
                    is_planar.then(|| solve([direction, a - b, DVec3::Z], a - origin))??;
                (0.0..=1.0).contains(&found.y).then_some(found.x)
            }
            Core::Triangle([a, b, c]) => {
                let found = solve([direction, a - b, a - c], a - origin)?;
                (found.y >= 0.0 && found.z >= 0.0 && found.y + found.z <= 1.0).then_some(found.x)
            }
            Core::Plane(point, normal) => Some(normal.dot(point - origin) / normal.dot(direction)),
        }
        .filter(|distance| (0.0..f64::INFINITY).contains(distance))
    }
}

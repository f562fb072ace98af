//! The curves that bound a visible area. The eye is at the origin.

use bevy::math::DVec2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Edge {
    /// The line `w · p = 1`, given by `w`.
    Wall(DVec2),
    /// The side of a circle that faces the eye, which is outside it.
    Arc { centre: DVec2, radius: f64 },
    /// The circle of this radius around the eye.
    Horizon(f64),
}

impl Edge {
    /// Nothing is in the way: a wall that is infinitely far.
    pub const OPEN: Self = Self::Wall(DVec2::ZERO);

    /// `1 / t`, where `t * direction` is on the edge. It is above 1 for a point behind the edge.
    #[inline(always)]
    pub fn nearness(self, direction: DVec2) -> f64 {
        match self {
            Self::Wall(wall) => wall.dot(direction),
            // 1 / t = (c · d + √(r² d² − (c × d)²)) / (c² − r²)
            Self::Arc { centre, radius } => {
                let discriminant = radius * radius * direction.length_squared()
                    - centre.perp_dot(direction).powi(2);
                (centre.dot(direction) + discriminant.max(0.0).sqrt())
                    / (centre.length_squared() - radius * radius)
            }
            Self::Horizon(radius) => direction.length() / radius,
        }
    }

    /// The squared distance to the edge in a direction.
    #[inline]
    pub fn depth_squared(self, direction: DVec2) -> f64 {
        direction.length_squared() / self.nearness(direction).max(0.0).powi(2)
    }

    /// The centre and the radius, unless it is straight.
    pub fn circle(self) -> Option<(DVec2, f64)> {
        match self {
            Self::Wall(_) => None,
            Self::Arc { centre, radius } => Some((centre, radius)),
            Self::Horizon(radius) => Some((DVec2::ZERO, radius)),
        }
    }

    /// Where a curved edge's whole circle meets another edge's whole line or circle. If they miss,
    /// both points are where they come nearest, so that rounding cannot hide a tangent point.
    pub fn crossings(self, other: Self) -> Option<[DVec2; 2]> {
        // Both points are on the line `normal · (p − centre) = offset`.
        let ((centre, radius), normal, offset) = match (self, other) {
            (Self::Wall(wall), curve) | (curve, Self::Wall(wall)) => {
                let circle = curve.circle()?;
                (circle, wall, 1.0 - wall.dot(circle.0))
            }
            _ => {
                // Measured from the smaller circle, which keeps more digits.
                let (a, b) = (self.circle()?, other.circle()?);
                let (small, large) = if a.1 <= b.1 { (a, b) } else { (b, a) };
                let apart = large.0 - small.0;
                (small, 2.0 * apart, apart.length_squared() + small.1.powi(2) - large.1.powi(2))
            }
        };
        let length = Some(normal.length()).filter(|&length| length > 0.0)?;
        let (normal, offset) = (normal / length, (offset / length).clamp(-radius, radius));
        let middle = centre + normal * offset;
        let half_chord = normal.perp() * (radius * radius - offset * offset).sqrt();
        Some([middle - half_chord, middle + half_chord])
    }
}

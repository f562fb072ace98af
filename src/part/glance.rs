//! The quick answer to a ray, for the many that pass well clear of every edge and end.

use super::{Body, Form, Line, NOISE, Part};
use crate::tree::Space;
use bevy::math::{DVec3, Vec3};

pub(crate) enum Glance {
    Misses,
    Crosses(Crossing),
    /// It is within rounding or the margin of something, or the part is not a flat surface.
    Unsure,
}

/// A ray's way through the inside of a wall or a triangle.
pub(crate) struct Crossing {
    pub distance: f64,
    /// [`Part::weights`] there.
    pub weights: Vec3,
    /// Of length 1, on the side that the ray comes from.
    pub normal: DVec3,
    pub is_from_front: bool,
}

/// A ray against a flat part, by Cramer's rule. All but the normal are to be divided by `area`.
struct Solution {
    /// Towards the front if the part is not mirrored, and as large as the part.
    normal: DVec3,
    /// The part's size as the ray sees it. Negative from behind.
    area: f64,
    weights: DVec3,
    least_weight: f64,
    distance: f64,
    /// What rounding and the margin may have done to a weight, and to the distance.
    doubts: [f64; 2],
}

impl Part {
    #[inline(always)]
    pub fn glance(&self, line: &Line) -> Glance {
        match self.form {
            Form::Capsule(Body { axis, radius: 0.0 }) if self.space == Space::Planar => {
                self.judge(line, self.solve_wall(line, axis))
            }
            Form::Triangle(corners) => self.judge(line, self.solve_triangle(line, corners)),
            _ => Glance::Unsure,
        }
    }

    #[inline(always)]
    fn solve_wall(&self, line: &Line, [a, b]: [DVec3; 2]) -> Solution {
        let (ab, offset) = ((b - a).truncate(), (line.origin - a).truncate());
        let direction = line.direction.truncate();
        let area = ab.perp_dot(direction);
        let side = 1f64.copysign(area);
        let of_b = offset.perp_dot(direction) * side;
        let weights = DVec3::new(area.abs() - of_b, of_b, 0.0);
        let size = ab.abs().element_sum();
        let blur = self.margin + NOISE * (size + offset.abs().element_sum());
        Solution {
            normal: DVec3::new(ab.y, a.x - b.x, 0.0),
            area,
            weights,
            least_weight: weights.truncate().min_element(),
            distance: offset.perp_dot(ab) * side,
            doubts: [blur, blur * size],
        }
    }

    /// Möller and Trumbore's test.
    #[inline(always)]
    fn solve_triangle(&self, line: &Line, [a, b, c]: [DVec3; 3]) -> Solution {
        let (ab, ac, offset) = (b - a, c - a, line.origin - a);
        let (normal, around) = (ab.cross(ac), offset.cross(line.direction));
        let area = -normal.dot(line.direction);
        let side = 1f64.copysign(area);
        let (of_b, of_c) = (ac.dot(around) * side, -ab.dot(around) * side);
        let weights = DVec3::new(area.abs() - of_b - of_c, of_b, of_c);
        let size = (ab.abs() + ac.abs()).element_sum();
        let blur = self.margin + NOISE * (size + offset.abs().element_sum());
        Solution {
            normal,
            area,
            weights,
            least_weight: weights.min_element(),
            distance: normal.dot(offset) * side,
            doubts: [blur * size, blur * size * size],
        }
    }

    #[inline(always)]
    fn judge(&self, line: &Line, solution: Solution) -> Glance {
        let Solution { normal, area, weights, least_weight, distance, doubts } = solution;
        let ([doubt, distance_doubt], scale) = (doubts, area.abs());
        let past_end = distance - line.length * scale;
        // This also rules out slivers, which have no normal.
        let is_in_view = scale > 5.0 * doubt;
        let is_between_ends = distance > distance_doubt && past_end < -distance_doubt;
        if is_in_view && least_weight > doubt && is_between_ends {
            Glance::Crosses(Crossing {
                distance: distance / scale,
                weights: (weights * scale.recip()).as_vec3(),
                normal: normal * normal.length_recip().copysign(area),
                is_from_front: (area > 0.0) != self.mirrored,
            })
        } else if is_in_view
            && (least_weight < -doubt || distance < -distance_doubt || past_end > distance_doubt)
        {
            Glance::Misses
        } else {
            Glance::Unsure
        }
    }
}

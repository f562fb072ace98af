//! Pairs of 2D boxes, segments and points, in closed form.
//!
//! Each is a parallelogram: a centre, plus up to one of each of two vectors. Their Minkowski
//! difference is then a centre and four vectors, and has a pair of sides along each.

use super::{Core, Posed, gjk::Difference};
use bevy::math::{DVec2, DVec3};

pub(super) struct Parallelograms {
    part_centre: DVec2,
    /// From the part's centre to the body's.
    offset: DVec2,
    /// The part's two, and then the body's.
    half_sides: [DVec2; 4],
}

#[inline(always)]
fn parallelogram(core: &Core) -> Option<(DVec2, [DVec2; 2])> {
    match *core {
        Core::Segment([a, b]) => {
            Some((a.midpoint(b).truncate(), [(a - b).truncate() * 0.5, DVec2::ZERO]))
        }
        Core::Polytope(Posed { polytope: None, matrix, origin, .. }) => {
            Some((origin.truncate(), [-matrix.y_axis.truncate(), matrix.x_axis.truncate()]))
        }
        Core::Triangle(_) | Core::Polytope(_) | Core::Plane(..) => None,
    }
}

impl Parallelograms {
    #[inline(always)]
    pub fn new(body: &Core, part: &Core) -> Option<Self> {
        let ((body_centre, [c, d]), (part_centre, [a, b])) =
            (parallelogram(body)?, parallelogram(part)?);
        Some(Self { part_centre, offset: body_centre - part_centre, half_sides: [a, b, c, d] })
    }

    /// How far the difference reaches from its centre across each side, times that side's length.
    #[inline(always)]
    fn reaches(&self) -> [f64; 4] {
        let ([a, b, c, d], area) = (self.half_sides, |u: DVec2, v: DVec2| u.perp_dot(v).abs());
        let (ab, ac, ad, bc, bd, cd) =
            (area(a, b), area(a, c), area(a, d), area(b, c), area(b, d), area(c, d));
        [ab + (ac + ad), ab + (bc + bd), cd + (ac + bc), cd + (ad + bd)]
    }

    /// As [`all_gaps`](super::separating_axes::all_gaps) does.
    #[inline(always)]
    pub fn all_gaps(&self, mut test: impl FnMut(DVec3, [f64; 2], bool) -> bool) -> bool {
        for (index, reach) in self.reaches().into_iter().enumerate() {
            let axis = self.half_sides[index].perp();
            let middle = axis.dot(self.offset);
            if axis != DVec2::ZERO
                && !test(axis.extend(0.0), [middle - reach, -middle - reach], index < 2)
            {
                return false;
            }
        }
        true
    }

    /// The shortest offset from the part to the body, once the body has moved by `shift`. `None` if
    /// no side separates them.
    #[inline(always)]
    pub fn nearest(&self, shift: DVec3) -> Option<Difference> {
        let (centre, mut nearest) = (self.offset + shift.truncate(), None::<Difference>);
        for (side, reach) in self.half_sides.into_iter().zip(self.reaches()) {
            let middle = side.perp_dot(centre);
            if middle.abs() > reach {
                let normal = side.perp() * middle.signum();
                let other = self.nearest_on_side(centre, normal, middle.abs() - reach);
                if nearest
                    .is_none_or(|it| other.offset.length_squared() < it.offset.length_squared())
                {
                    nearest = Some(other);
                }
            }
        }
        nearest
    }

    /// For the side of the difference that faces the origin, and is `gap` from it along `normal`.
    #[inline(always)]
    fn nearest_on_side(&self, mut offset: DVec2, normal: DVec2, gap: f64) -> Difference {
        let mut steps = [DVec2::ZERO; 4];
        for (step, side) in steps.iter_mut().zip(self.half_sides) {
            let rise = normal.dot(side);
            *step = side * (f64::from(rise < 0.0) - f64::from(rise > 0.0));
            offset += *step;
        }
        // The vectors that are left are parallel, and together make up the side.
        let mut is_between_ends = false;
        for (step, side) in steps.iter_mut().zip(self.half_sides) {
            if *step == DVec2::ZERO && side.length_squared() > 0.0 && !is_between_ends {
                let t = -offset.dot(side) / side.length_squared();
                (*step, is_between_ends) = (side * t.clamp(-1.0, 1.0), t.abs() <= 1.0);
                offset += *step;
            }
        }
        // Rounding along the side would tilt a short offset.
        if is_between_ends {
            offset = normal * (gap / normal.length_squared());
        }
        let on_part = self.part_centre - steps[0] - steps[1];
        Difference { offset: offset.extend(0.0), on_part: on_part.extend(0.0) }
    }
}

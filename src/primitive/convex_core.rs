//! The convex cores of parts and bodies, as the tests for any two of them need them.

use super::{Posed, magnitude};
use crate::{
    math::closest::{area_normal, is_degenerate, scaled_weights},
    space::Space,
};
use bevy::math::DVec3;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Core<'a> {
    /// A point, if both ends are the same.
    Segment([DVec3; 2]),
    Triangle([DVec3; 3]),
    Polytope(Posed<'a>),
    /// A point and a unit normal.
    Plane(DVec3, DVec3),
}

impl Core<'_> {
    #[inline(always)]
    pub fn moved(self, by: DVec3) -> Self {
        match self {
            Self::Segment([a, b]) => Self::Segment([a + by, b + by]),
            Self::Triangle([a, b, c]) => Self::Triangle([a + by, b + by, c + by]),
            Self::Polytope(posed) => Self::Polytope(posed.moved(by)),
            Self::Plane(point, normal) => Self::Plane(point + by, normal),
        }
    }

    #[inline(always)]
    pub fn anchor(&self) -> DVec3 {
        match *self {
            Self::Segment([point, _]) | Self::Triangle([point, ..]) | Self::Plane(point, _) => {
                point
            }
            Self::Polytope(ref posed) => posed.centre(),
        }
    }

    #[inline(always)]
    pub fn magnitude(&self) -> f64 {
        match self {
            Self::Segment(ends) => magnitude(ends),
            Self::Triangle(corners) => magnitude(corners),
            Self::Polytope(posed) => posed.magnitude(),
            Self::Plane(point, _) => magnitude(&[*point]),
        }
    }

    /// A corner that is furthest along `direction`. A plane has none, and gives its point.
    #[inline(always)]
    pub fn support(&self, direction: DVec3) -> DVec3 {
        let further = |a: DVec3, b: DVec3| if direction.dot(b - a) > 0.0 { b } else { a };
        match *self {
            Self::Segment([a, b]) => further(a, b),
            Self::Triangle([a, b, c]) => further(further(a, b), c),
            Self::Polytope(ref posed) => posed.support(direction),
            Self::Plane(point, _) => point,
        }
    }

    /// The least and the greatest dot product of its points with `axis`.
    #[inline(always)]
    pub fn range(&self, axis: DVec3) -> [f64; 2] {
        let widened = |[low, high]: [f64; 2], point: DVec3| {
            let height = axis.dot(point);
            [if height < low { height } else { low }, if height > high { height } else { high }]
        };
        match *self {
            Self::Segment([a, b]) => widened([axis.dot(a); 2], b),
            Self::Triangle([a, b, c]) => widened(widened([axis.dot(a); 2], b), c),
            Self::Polytope(ref posed) => posed.range(axis),
            Self::Plane(..) => [f64::NEG_INFINITY, f64::INFINITY],
        }
    }

    /// Whether its faces alone bound it.
    #[inline(always)]
    pub fn is_bounded_by_faces(&self) -> bool {
        match self {
            Self::Segment(_) | Self::Triangle(_) => false,
            Self::Polytope(posed) => posed.is_full(),
            Self::Plane(..) => true,
        }
    }

    /// Whether a point is surely within `rounding` of a triangle, or of a core with an inside.
    #[inline(always)]
    pub fn holds(&self, space: Space, point: DVec3, rounding: f64) -> bool {
        let is_over_face = |corners, normal| {
            !is_degenerate(corners, normal)
                && scaled_weights(corners, normal, point).min_element() >= 0.0
        };
        let is_bounded = match *self {
            Self::Triangle(corners) => is_over_face(corners, area_normal(corners)),
            _ => self.is_bounded_by_faces(),
        };
        is_bounded
            && self.all_slabs(space, |normal, [low, high]| {
                let (height, slack) = (normal.dot(point), rounding * normal.abs().max_element());
                low - slack <= height && height <= high + slack
            })
    }

    /// Whether `test` holds for the [slab](Posed::slab) of each face.
    #[inline(always)]
    pub fn all_slabs(&self, space: Space, mut test: impl FnMut(DVec3, [f64; 2]) -> bool) -> bool {
        // One loop, so that `test` is inlined only once.
        let cofactor = match self {
            Self::Polytope(posed) => posed.cofactor(),
            _ => Default::default(),
        };
        let count = match self {
            Self::Segment(_) => usize::from(space == Space::Planar),
            Self::Triangle(_) | Self::Plane(..) => 1,
            Self::Polytope(posed) => posed.face_count(),
        };
        for face in 0..count {
            let (normal, range) = match *self {
                Self::Segment([a, b]) => self.flat_slab((b - a).cross(DVec3::Z)),
                Self::Triangle(corners) => self.flat_slab(area_normal(corners)),
                Self::Polytope(ref posed) => posed.slab(cofactor, face),
                Self::Plane(point, normal) => (normal, [normal.dot(point); 2]),
            };
            if !test(normal, range) {
                return false;
            }
        }
        true
    }

    #[inline(always)]
    fn flat_slab(&self, normal: DVec3) -> (DVec3, [f64; 2]) {
        (normal, self.range(normal))
    }

    /// Calls `visit` with the unit normal of each face, on both sides of a flat core.
    pub fn visit_normals(&self, space: Space, mut visit: impl FnMut(DVec3)) {
        self.all_slabs(space, |normal, [low, _]| {
            if normal != DVec3::ZERO {
                visit(normal / normal.length());
                if low.is_finite() {
                    visit(-normal / normal.length());
                }
            }
            true
        });
    }

    #[inline(always)]
    pub fn edge_count(&self) -> usize {
        match self {
            Self::Segment([a, b]) => usize::from(a != b),
            Self::Triangle(_) => 3,
            Self::Polytope(posed) => posed.edge_count(),
            Self::Plane(..) => 0,
        }
    }

    /// An edge's direction and, where they are known, a direction from it into each of its two faces.
    #[inline(always)]
    pub fn edge(&self, index: usize) -> (DVec3, Option<[DVec3; 2]>) {
        let direction = match self {
            Self::Segment([a, b]) => b - a,
            Self::Triangle(corners) => corners[(index + 1) % 3] - corners[index],
            Self::Polytope(posed) => {
                let [direction, left, right] = posed.edge(index);
                return (direction, posed.polytope.map(|_| [left, right]));
            }
            Self::Plane(..) => DVec3::ZERO,
        };
        (direction, None)
    }
}

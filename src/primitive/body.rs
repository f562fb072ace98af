//! The thing that a query places or moves.

use super::{Core, Posed, magnitude};
use crate::tolerance::{POSITION_ROUNDING, SKIN_PER_RADIUS};
use bevy::math::{DMat3, DVec3, Vec3A};

/// The points within `radius` of a segment, or of a hull.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WorldBody<'a> {
    /// For a hull, its centre twice.
    pub axis: [DVec3; 2],
    pub radius: f64,
    pub hull: Option<&'a BodyHull<'a>>,
    /// How much smaller a moving hull counts as, so that it fits a gap of exactly its own size.
    pub inset: f64,
}

/// The polytope of a body, relative to its centre.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BodyHull<'a> {
    pub posed: Posed<'a>,
    /// Half the size of a box that holds it.
    pub extent: DVec3,
    /// For culls, a box that holds it: from the centre to the middles of three faces.
    pub half_sides: [Vec3A; 3],
    /// The radius of a ball that it holds.
    inner_radius: f64,
}

impl<'a> BodyHull<'a> {
    #[inline(always)]
    pub fn new(posed: Posed<'a>) -> Self {
        if posed.polytope.is_some() {
            return Self::of_polytope(posed.moved(-posed.centre()));
        }
        let ((normals, determinant), sides) = (posed.cofactor(), posed.matrix);
        let longest = (0..posed.space.axes()).map(|axis| normals.col(axis).length_squared());
        let inner_radius = match determinant {
            0.0 => 0.0,
            _ => determinant.abs() / longest.fold(0.0, f64::max).sqrt(),
        };
        Self::within(posed.moved(-posed.origin), sides, inner_radius)
    }

    #[inline(never)]
    fn of_polytope(posed: Posed<'a>) -> Self {
        let half = |[low, high]: [f64; 2]| high.max(-low);
        let extent = DVec3::from(DVec3::AXES.map(|axis| half(posed.range(axis))));
        let mut inner_radius = if posed.is_full() { f64::INFINITY } else { 0.0 };
        Core::Polytope(posed).all_slabs(posed.space, |normal, [low, high]| {
            inner_radius = inner_radius.min(high.min(-low).max(0.0) / normal.length());
            true
        });
        Self::within(posed, DMat3::from_diagonal(extent), inner_radius)
    }

    #[inline(always)]
    fn within(posed: Posed<'a>, sides: DMat3, inner_radius: f64) -> Self {
        let extent = sides.x_axis.abs() + sides.y_axis.abs() + sides.z_axis.abs();
        let half_sides =
            [sides.x_axis.as_vec3a(), sides.y_axis.as_vec3a(), sides.z_axis.as_vec3a()];
        Self { posed, extent, half_sides, inner_radius }
    }
}

impl<'a> WorldBody<'a> {
    #[inline]
    pub fn capsule(axis: [DVec3; 2], radius: f64) -> Self {
        Self { axis, radius, hull: None, inset: 0.0 }
    }

    #[inline]
    pub fn point(point: DVec3) -> Self {
        Self::capsule([point; 2], 0.0)
    }

    #[inline]
    pub fn moved(self, by: DVec3) -> Self {
        Self { axis: [self.axis[0] + by, self.axis[1] + by], ..self }
    }

    #[inline]
    pub fn core(&self) -> Core<'a> {
        self.hull
            .map_or(Core::Segment(self.axis), |hull| Core::Polytope(hull.posed.moved(self.axis[0])))
    }

    #[inline]
    pub fn centre(&self) -> DVec3 {
        self.axis[0].midpoint(self.axis[1])
    }

    #[inline]
    pub fn half_axis(&self) -> DVec3 {
        (self.axis[1] - self.axis[0]) * 0.5
    }

    /// A ball or a point.
    #[inline]
    pub fn is_ball(&self) -> bool {
        self.axis[0] == self.axis[1] && self.hull.is_none()
    }

    /// Half the size of a box around its core.
    #[inline]
    pub fn extent(&self) -> DVec3 {
        self.hull.map_or(self.half_axis().abs(), |hull| hull.extent)
    }

    /// Its size along a unit `direction`.
    pub fn width(&self, direction: DVec3) -> f64 {
        let [low, high] = self.core().moved(-self.centre()).range(direction);
        high - low + 2.0 * self.radius
    }

    /// The radius of a ball that its core holds.
    #[inline]
    pub fn core_radius(&self) -> f64 {
        self.hull.map_or(0.0, |hull| hull.inner_radius)
    }

    /// The radius of a ball that it holds.
    #[inline]
    pub fn inner_radius(&self) -> f64 {
        self.radius + self.core_radius()
    }

    #[inline]
    pub fn magnitude(&self) -> f64 {
        magnitude(&self.axis)
            + self.radius
            + self.hull.map_or(0.0, |hull| hull.extent.max_element())
    }

    /// The distance that is too small to matter for this body at `position`.
    #[inline]
    pub fn rounding(&self, position: DVec3) -> f64 {
        POSITION_ROUNDING * position.length() + self.inner_radius() * SKIN_PER_RADIUS
    }
}

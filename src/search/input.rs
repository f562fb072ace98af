//! Checks a query's arguments, and converts them for the culls and the exact tests.

use super::{RayVolume, Search};
use crate::primitive::{BodyHull, Posed, Ray, WorldBody};
use crate::shapes::{Body, BodyShape};
use crate::space::Space;
use crate::tolerance::{MAX_COORDINATE, is_in_range};
use bevy::{
    math::{DMat3, DVec3},
    prelude::*,
};

/// A caller's ray. It holds whole vectors, as a load that spans two recent stores stalls the
/// processor.
#[derive(Clone, Copy)]
pub(crate) struct RayInput {
    origin: Vec3A,
    direction: Vec3A,
    pub max_distance: f32,
}

impl RayInput {
    #[inline(always)]
    pub fn new(ray: Ray3d, max_distance: f32) -> Self {
        Self { origin: ray.origin.into(), direction: Vec3A::from(*ray.direction), max_distance }
    }

    /// The ray as that space sees it, if it is valid.
    #[inline(always)]
    pub fn checked(mut self, space: Space) -> Option<Self> {
        let is_valid = self.max_distance >= 0.0 && self.direction.length_squared() < 2.0;
        self.origin = space.project_wide(self.origin);
        if space == Space::Planar && self.direction.z != 0.0 {
            self = self.flattened();
        }
        (check_range(self.origin) && is_valid).then_some(self)
    }

    #[cold]
    fn flattened(self) -> Self {
        match self.direction.with_z(0.0).as_dvec3().try_normalize() {
            Some(flat) => Self { direction: flat.as_vec3a(), ..self },
            // In 2D, a ray along z is a single point.
            None => Self { direction: Vec3A::X, max_distance: 0.0, ..self },
        }
    }

    pub fn ray_in(self, space: Space) -> Option<Ray> {
        self.checked(space).map(Ray::from)
    }

    #[inline(always)]
    pub fn volume(&self) -> RayVolume {
        RayVolume::along(self.origin, self.direction)
    }
}

impl From<RayInput> for Ray {
    #[inline(always)]
    fn from(RayInput { origin, direction, max_distance }: RayInput) -> Self {
        /// Added to the bits of an `f32` that is held in an `f64`, this gives the largest value
        /// that rounds back to it.
        const HALF_STEP: u64 = (1 << 28) - 1;
        let longest = if max_distance > Self::LONGEST { Self::LONGEST } else { max_distance.abs() };
        let length = f64::from_bits(f64::from(longest).to_bits().wrapping_add(HALF_STEP));
        Self { origin: origin.as_dvec3(), direction: direction.as_dvec3(), length, end: None }
    }
}

impl Search<'_> {
    /// A caller's point, if it is within the limits.
    #[inline(always)]
    pub fn point(self, point: Vec3) -> Option<DVec3> {
        let point = self.scene.space().project(point);
        check_range(point.into()).then(|| point.as_dvec3())
    }

    /// A caller's motion, shortened if it would cross the whole range of coordinates.
    pub fn motion(self, motion: Vec3) -> Option<DVec3> {
        let motion = self.scene.space().project(motion).as_dvec3();
        motion.is_finite().then(|| motion.clamp_length_max(4.0 * f64::from(MAX_COORDINATE)))
    }

    /// A caller's body, if it is valid.
    #[inline]
    pub fn body(self, Body { shape, rotation }: &Body) -> Option<LocalBody<'_>> {
        let space = self.scene.space();
        let (axis, radius, hull) = match shape {
            BodyShape::Segment(segment) => {
                let turned = |end| self.point(rotation.map_or(end, |it| it * space.project(end)));
                ([turned(segment.start)?, turned(segment.end)?], segment.radius, None)
            }
            BodyShape::Convex(convex) => {
                let ((polytope, scale), rotation) =
                    (convex.core(space)?, rotation.unwrap_or_default());
                let column =
                    |axis| space.project(rotation.col(axis)).as_dvec3() * f64::from(scale[axis]);
                let matrix = DMat3::from_cols(column(0), column(1), column(2));
                let posed = Posed {
                    polytope: polytope.map(|it| &**it),
                    matrix,
                    origin: DVec3::ZERO,
                    space,
                };
                (
                    [posed.centre(); 2],
                    convex.radius,
                    Some(rotation.is_finite().then(|| BodyHull::new(posed))?),
                )
            }
        };
        (0.0..=MAX_COORDINATE).contains(&radius).then_some(LocalBody {
            axis,
            radius: radius.into(),
            hull,
        })
    }
}

/// A body that is turned, but not yet placed.
pub(crate) struct LocalBody<'a> {
    axis: [DVec3; 2],
    radius: f64,
    hull: Option<BodyHull<'a>>,
}

impl LocalBody<'_> {
    #[inline]
    pub fn at(&self, position: DVec3) -> WorldBody<'_> {
        WorldBody { hull: self.hull.as_ref(), ..WorldBody::capsule(self.axis, self.radius) }
            .moved(position)
    }
}

/// Whether a point is within the limits. A finite point that is not gets a warning.
#[inline(always)]
pub(crate) fn check_range(point: Vec3A) -> bool {
    let is_in_range = is_in_range(point);
    if !is_in_range && point.is_finite() {
        warn_of_far_query();
    }
    is_in_range
}

#[cold]
fn warn_of_far_query() {
    warn_once!(
        "A query has a coordinate beyond the limit of {MAX_COORDINATE:e}, so it finds nothing. To look without limit, use a ray with an infinite max_distance."
    );
}

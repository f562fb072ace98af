//! Where a query looks, and the cull for that in the world's space or an instance's.

use super::frame::Frame;
use crate::{
    part::{Body, Line},
    tree::{Around, Beam, Bounds, CULL_SLACK, Cull, Hull, MAX_COORDINATE},
};
use bevy::math::{BVec3A, DVec3, Mat3A, Vec3A, Vec4};

pub(crate) trait Region {
    type Cull: Cull;

    fn cull(&self) -> &Self::Cull;
    fn cull_in(&self, frame: &Frame) -> Self::Cull;
}

/// Along a line, with limits measured along it.
#[derive(Clone, Copy)]
pub(crate) struct Path {
    origin: Vec3A,
    direction: Vec3A,
    half_axis: Vec3A,
    radius: f32,
    is_ray: bool,
    beam: Beam,
}

impl Path {
    #[inline(always)]
    pub fn of_ray(line: &Line, radius: f32) -> Self {
        Self::new(line.origin, line.direction, DVec3::ZERO, radius, true)
    }

    /// `clearance` is kept all round the body.
    pub fn of_body(body: &Body, direction: DVec3, clearance: f64) -> Self {
        Self::new(
            body.centre(),
            direction,
            body.half_axis(),
            (body.radius + clearance) as f32,
            false,
        )
    }

    #[inline(always)]
    fn new(origin: DVec3, direction: DVec3, half_axis: DVec3, radius: f32, is_ray: bool) -> Self {
        let [origin, direction, half_axis] =
            [origin, direction, half_axis].map(|v| v.as_vec3().to_vec3a());
        let radius = radius + (origin.abs() + half_axis.abs()).max_element() * CULL_SLACK * 0.5;
        let beam = Beam::new(origin, direction, half_axis.abs() + radius, is_ray);
        Self { origin, direction, half_axis, radius, is_ray, beam }
    }
}

impl Region for Path {
    type Cull = Beam;

    #[inline(always)]
    fn cull(&self) -> &Beam {
        &self.beam
    }

    #[inline(always)]
    fn cull_in(&self, frame: &Frame) -> Beam {
        /// A beam this wide takes in the whole of any surface.
        const EVERYTHING: Vec3A = Vec3A::splat(8.0 * MAX_COORDINATE);
        let inverse = Mat3A::from(frame.inverse);
        let origin = inverse * (self.origin - Vec3A::from(frame.translation));
        let direction = inverse * self.direction;
        let extent = inverse.abs() * (self.half_axis.abs() + (self.radius + frame.slack));
        let collapsed = frame.collapsed;
        let is_usable = (origin.abs() + extent).cmple(EVERYTHING)
            & direction.abs().cmple(EVERYTHING)
            & !BVec3A::new(collapsed.x, collapsed.y, collapsed.z);
        Beam::new(
            Vec3A::select(is_usable, origin, Vec3A::ZERO),
            Vec3A::select(is_usable, direction, Vec3A::ZERO),
            Vec3A::select(is_usable, extent, EVERYTHING),
            self.is_ray,
        )
    }
}

/// Around a body at rest, with limits measured from its surface.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    centre: Vec3A,
    half_axis: Vec3A,
    radius: f32,
    around: Around,
}

impl Place {
    #[inline]
    pub fn of(body: &Body) -> Self {
        let [centre, half_axis] = [body.centre(), body.half_axis()].map(|v| v.as_vec3().to_vec3a());
        Self::new(centre, half_axis, body.radius as f32)
    }

    #[inline]
    fn new(centre: Vec3A, half_axis: Vec3A, radius: f32) -> Self {
        let radius = radius * (1.0 + CULL_SLACK);
        let around = Around::new(centre, half_axis, Vec3A::ONE, radius);
        Self { centre, half_axis, radius, around }
    }
}

impl Region for Place {
    type Cull = Around;

    #[inline(always)]
    fn cull(&self) -> &Around {
        &self.around
    }

    /// Local axes are weighted so that no distance comes out longer than it is in the world.
    fn cull_in(&self, frame: &Frame) -> Around {
        /// Keeps an unused lane's infinity from being multiplied by zero.
        const LEAST_WEIGHT: Vec3A = Vec3A::splat(1e-29);
        let matrix = frame.matrix.as_dmat3();
        let scales = DVec3::from([matrix.x_axis, matrix.y_axis, matrix.z_axis].map(DVec3::length));
        let weight = scales.as_vec3().to_vec3a() * frame.squareness;
        let weighted = Mat3A::from_diagonal(weight.into()) * Mat3A::from(frame.inverse);
        let slack =
            frame.slack + (self.centre.abs() + self.half_axis.abs()).max_element() * CULL_SLACK;
        Around::new(
            weighted * (self.centre - Vec3A::from(frame.translation)),
            weighted * self.half_axis,
            weight.max(LEAST_WEIGHT),
            self.radius + slack,
        )
    }
}

/// Inside some half spaces. Limits mean nothing here.
pub(crate) struct Inside(Hull);

impl Inside {
    /// Each half space holds the points `p` with `h.dot(p.extend(1.0)) >= 0`.
    pub fn new(half_spaces: &[Vec4]) -> Self {
        Self(Hull(half_spaces.into()))
    }

    pub fn bounds(bounds: Bounds) -> Self {
        let faces = |(axis, unit): (usize, Vec3A)| {
            [unit.extend(-bounds.min[axis]), (-unit).extend(bounds.max[axis])]
        };
        Self(Hull(Vec3A::AXES.into_iter().enumerate().flat_map(faces).collect()))
    }
}

impl Region for Inside {
    type Cull = Hull;

    fn cull(&self) -> &Hull {
        &self.0
    }

    fn cull_in(&self, frame: &Frame) -> Hull {
        let local = |half_space: &Vec4| {
            let normal = half_space.truncate();
            let offset =
                half_space.w + normal.dot(frame.translation) + frame.slack * normal.length();
            (frame.matrix.transpose() * normal).extend(offset)
        };
        Hull(self.0.0.iter().map(local).collect())
    }
}

//! Where a query looks, and the cull for that in the world's space or an instance's.

use super::frame::Frame;
use crate::{
    part::{Body, Line},
    tree::{Around, Beam, Bounds, CULL_SLACK, Cull, Hull, MAX_COORDINATE, Point, Sweep, Unhidden},
};
use bevy::math::{BVec3A, DVec3, Mat3A, Vec3A, Vec3Swizzles, Vec4};

pub(crate) trait Region {
    type Cull: Cull;

    fn cull(&self) -> Self::Cull;
    fn cull_in(&self, frame: &Frame) -> Self::Cull;
}

/// Along a line, with limits measured along it.
#[derive(Clone, Copy)]
pub(crate) struct Path {
    origin: Vec3A,
    direction: Vec3A,
    /// Half the size of the box that moves along it.
    extent: Vec3A,
}

impl Path {
    /// `radius` is for the margins of thin things.
    #[inline(always)]
    pub fn of_ray(line: &Line, radius: f32) -> Self {
        Self::along(line.origin.as_vec3a(), line.direction.as_vec3a()).widened(Vec3A::splat(radius))
    }

    #[inline(always)]
    pub fn along(origin: Vec3A, direction: Vec3A) -> Self {
        Self { origin, direction, extent: Self::rounding(origin) }
    }

    #[inline(always)]
    fn widened(self, by: Vec3A) -> Self {
        Self { extent: self.extent + by + Self::rounding(by), ..self }
    }

    /// On every axis, the share of the slack that goes with the largest coordinate.
    #[inline(always)]
    fn rounding(v: Vec3A) -> Vec3A {
        let v = v.abs();
        v.max(v.yzx()).max(v.zxy()) * (CULL_SLACK * 0.5)
    }
}

impl Region for Path {
    type Cull = Beam;

    #[inline(always)]
    fn cull(&self) -> Beam {
        Beam::new(self.origin, self.direction, self.extent)
    }

    #[inline(always)]
    fn cull_in(&self, frame: &Frame) -> Beam {
        /// A beam this wide takes in the whole of any surface.
        const EVERYTHING: Vec3A = Vec3A::splat(8.0 * MAX_COORDINATE);
        let inverse = Mat3A::from(frame.inverse);
        let origin = inverse * (self.origin - Vec3A::from(frame.translation));
        let direction = inverse * self.direction;
        let extent = inverse.abs() * (self.extent + frame.slack);
        let collapsed = frame.collapsed;
        let is_usable = (origin.abs() + extent).cmple(EVERYTHING)
            & direction.abs().cmple(EVERYTHING)
            & !BVec3A::new(collapsed.x, collapsed.y, collapsed.z);
        Beam::new(
            Vec3A::select(is_usable, origin, Vec3A::ZERO),
            Vec3A::select(is_usable, direction, Vec3A::ZERO),
            Vec3A::select(is_usable, extent, EVERYTHING),
        )
    }
}

/// Around a body at rest, with limits measured from its surface.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    centre: Vec3A,
    half_axis: Vec3A,
    radius: f32,
}

impl Place {
    #[inline(always)]
    pub fn of(body: &Body) -> Self {
        let [centre, half_axis] = [body.centre(), body.half_axis()].map(|v| v.as_vec3().to_vec3a());
        Self { centre, half_axis, radius: body.radius as f32 * (1.0 + CULL_SLACK) }
    }
}

impl Region for Place {
    type Cull = Around;

    #[inline(always)]
    fn cull(&self) -> Around {
        Around::new(self.centre, self.half_axis, Vec3A::ONE, self.radius)
    }

    fn cull_in(&self, frame: &Frame) -> Around {
        /// Keeps an unused lane's infinity from being multiplied by zero.
        const LEAST_WEIGHT: Vec3A = Vec3A::splat(1e-29);
        let (weight, weighted) = frame.weighted_inverse();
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

/// Around a point.
#[derive(Clone, Copy)]
pub(crate) struct Spot(pub Vec3A);

impl Spot {
    #[inline(always)]
    fn place(self) -> Place {
        Place { centre: self.0, half_axis: Vec3A::ZERO, radius: 0.0 }
    }
}

impl Region for Spot {
    type Cull = Point;

    #[inline(always)]
    fn cull(&self) -> Point {
        Point { around: self.place().cull(), stretch: 1.0 }
    }

    #[inline(always)]
    fn cull_in(&self, frame: &Frame) -> Point {
        Point { around: self.place().cull_in(frame), stretch: frame.stretch() }
    }
}

/// Around a point, but for the boxes that a closure says are hidden from it.
pub(crate) struct Sight<'a> {
    pub place: Place,
    pub is_hidden: &'a dyn Fn(Bounds) -> bool,
}

impl<'a> Region for Sight<'a> {
    type Cull = Unhidden<Box<dyn Fn(Bounds) -> bool + 'a>>;

    fn cull(&self) -> Self::Cull {
        Unhidden { around: self.place.cull(), is_hidden: Box::new(self.is_hidden) }
    }

    fn cull_in(&self, frame: &Frame) -> Self::Cull {
        let (frame, is_hidden) = (*frame, self.is_hidden);
        Unhidden {
            around: self.place.cull_in(&frame),
            is_hidden: Box::new(move |local| is_hidden(frame.bounds_around(local))),
        }
    }
}

/// Where a body passes as it moves, with limits measured along the way.
pub(crate) struct Passage {
    start: Place,
    path: Path,
}

impl Passage {
    /// `clearance` is kept all round the body.
    pub fn of(body: &Body, direction: DVec3, clearance: f64) -> Self {
        let start = Place::of(&Body { radius: body.radius + clearance, ..*body });
        Self {
            start,
            path: Path::along(start.centre, direction.as_vec3a())
                .widened(start.half_axis.abs() + start.radius),
        }
    }
}

impl Region for Passage {
    type Cull = Sweep;

    #[inline(always)]
    fn cull(&self) -> Sweep {
        Sweep { beam: self.path.cull(), body: self.start.cull(), direction: self.path.direction }
    }

    fn cull_in(&self, frame: &Frame) -> Sweep {
        let direction = frame.weighted_inverse().1 * self.path.direction;
        Sweep { beam: self.path.cull_in(frame), body: self.start.cull_in(frame), direction }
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

    fn cull(&self) -> Hull {
        Hull(self.0.0.clone())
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

//! Primitives in world space, and the `f64` tests that decide every query. No ECS and no SIMD.
//!
//! Each test depends only on the part and the query, so a result cannot depend on the order in
//! which a tree offers its parts.

mod body;
mod buried_face;
mod capsule;
mod contact;
mod convex_core;
mod convex_pair;
mod gjk;
mod hull;
mod intersect;
mod parallelogram;
mod plane;
mod polytope;
mod ray;
mod ray_hull;
mod ray_segment;
mod ray_triangle;
mod separating_axes;
mod time_of_impact;
mod triangle;

pub(crate) use body::{BodyHull, WorldBody};
pub(crate) use capsule::Capsule;
pub(crate) use contact::{Contact, PointProjection};
pub(crate) use convex_core::Core;
pub(crate) use convex_pair::ConvexPair;
pub(crate) use hull::Hull;
pub use intersect::IntersectionKind;
pub(crate) use intersect::PartIntersection;
pub(crate) use plane::InfinitePlane;
pub(crate) use polytope::{MAX_CORNERS, Polytope, Posed};
pub(crate) use ray::{Crossing, FastRay, Ray, RayHit};
use time_of_impact::Cast;
pub(crate) use triangle::Triangle;

use crate::space::Space;
use crate::tolerance::{F64_ROUNDING, THIN_MARGIN};
use bevy::math::{DVec3, Vec3};

/// A convex *core*, and the points within a radius of it.
pub(crate) trait Primitive {
    fn core(&self) -> Core<'_>;
    /// The corners of a core that is a segment or a triangle. Others give none.
    fn corners(&self) -> &[DVec3];
    /// The normal of its front, of any length, if it is a surface with two sides.
    fn front(&self, space: Space) -> Option<DVec3>;
    /// The barycentric weights of the core's point that is closest to `point`.
    fn weights(&self, point: DVec3) -> DVec3;
    /// The closest points of a segment and of the core, in that order.
    fn closest_points(&self, segment: [DVec3; 2]) -> [DVec3; 2];
    /// The core's point that is closest to `point`, and its weights. `None` if there is no quick way.
    fn project_point(&self, point: DVec3) -> Option<(DVec3, Vec3)>;
    /// How far a cast goes until it is within reach of the core. Past its limit it may be `None`.
    fn time_of_impact(&self, cast: Cast) -> Option<f64>;
    /// Where a ray first touches it. `part` is the one that holds it.
    fn ray_exact(&self, part: &Part, ray: &Ray) -> Option<RayHit>;

    /// A quicker test, for the many rays that pass well clear of every edge.
    fn ray_fast(&self, _: &Part, _: &Ray) -> FastRay {
        FastRay::Unsure
    }

    fn radius(&self) -> f64 {
        0.0
    }

    /// Whether it has an inside.
    fn is_solid(&self) -> bool {
        false
    }

    /// Whether a ray or a line can hit it only by meeting it exactly.
    fn is_wire(&self, _: Space) -> bool {
        false
    }

    /// For an unbounded primitive, how far rounding may have turned it about its anchor, in radians.
    fn angular_error(&self) -> Option<f64> {
        None
    }

    /// A point of the core.
    #[inline(always)]
    fn anchor(&self) -> DVec3 {
        self.corners()[0]
    }

    /// [`front`](Self::front), of length 1.
    #[inline(always)]
    fn face_normal(&self, space: Space) -> Option<DVec3> {
        self.front(space).map(|front| front * front.length_recip())
    }

    /// The size of its coordinates, which rounding errors are proportional to.
    #[inline(always)]
    fn magnitude(&self) -> f64 {
        magnitude(self.corners()) + self.radius()
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum AnyPrimitive<'a> {
    Capsule(Capsule),
    Triangle(Triangle),
    Plane(InfinitePlane),
    Hull(Hull<'a>),
}

/// Evaluates `$body` with `$primitive` as the concrete type that a part holds.
macro_rules! with_primitive {
    ($part:expr, |$primitive:ident| $body:expr) => {
        match &$part.primitive {
            $crate::primitive::AnyPrimitive::Capsule($primitive) => $body,
            $crate::primitive::AnyPrimitive::Triangle($primitive) => $body,
            $crate::primitive::AnyPrimitive::Plane($primitive) => $body,
            $crate::primitive::AnyPrimitive::Hull($primitive) => $body,
        }
    };
}
use with_primitive;

/// One primitive of a shape: a `Segment`, a `Plane`, a `Convex`, a wall, a triangle or a tile.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Part<'a> {
    pub primitive: AnyPrimitive<'a>,
    /// How far the rounding of its pose may have moved it. Gaps this small count as closed.
    pub margin: f64,
    pub space: Space,
    /// Its pose is a reflection, so its front is the other side.
    pub mirrored: bool,
}

/// Gives [`Part`] these methods of its [`Primitive`].
macro_rules! delegate {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $output:ty;)*) => {$(
        #[inline(always)]
        pub fn $name(&self, $($argument: $type),*) -> $output {
            with_primitive!(self, |primitive| primitive.$name($($argument),*))
        }
    )*};
}

impl Part<'_> {
    delegate! {
        fn core() -> Core<'_>;
        fn corners() -> &[DVec3];
        fn anchor() -> DVec3;
        fn radius() -> f64;
        fn is_solid() -> bool;
        fn magnitude() -> f64;
        fn angular_error() -> Option<f64>;
        fn weights(point: DVec3) -> DVec3;
    }

    #[inline(always)]
    pub fn is_hull(&self) -> bool {
        matches!(self.primitive, AnyPrimitive::Hull(_))
    }

    #[inline]
    pub fn moved(mut self, by: DVec3) -> Self {
        match &mut self.primitive {
            AnyPrimitive::Capsule(capsule) => capsule.axis = capsule.axis.map(|end| end + by),
            AnyPrimitive::Triangle(Triangle(corners)) => *corners = corners.map(|it| it + by),
            AnyPrimitive::Plane(plane) => plane.point += by,
            AnyPrimitive::Hull(hull) => hull.origin += by,
        }
        self
    }

    /// Whether it has a radius, and so no sharp edge.
    #[inline(always)]
    pub fn is_rounded(&self) -> bool {
        self.radius() > 0.0
    }

    /// Whether tests against `body` need a [`pair`](Self::pair). Capsules have quicker ones.
    #[inline(always)]
    pub fn needs_pair(&self, body: &WorldBody) -> bool {
        body.hull.is_some() || self.is_hull()
    }

    #[inline(always)]
    pub fn pair<'p>(&'p self, body: &WorldBody<'p>) -> ConvexPair<'p> {
        ConvexPair::new(body.core(), self.core(), self.space)
    }

    /// The unit normal of the face that is nearest to `direction`, or of a flat part's front.
    #[inline]
    pub fn face_towards(&self, direction: DVec3) -> Option<DVec3> {
        match &self.primitive {
            AnyPrimitive::Hull(hull) => hull.face_towards(direction),
            _ => self.face_normal(),
        }
    }

    /// The mean of the core's corners. A plane gives its own point.
    pub fn middle(&self) -> DVec3 {
        match self.corners() {
            [] => self.anchor(),
            corners => corners.iter().sum::<DVec3>() / corners.len() as f64,
        }
    }

    /// The core, if that is a segment.
    #[inline(always)]
    pub fn axis(&self) -> Option<[DVec3; 2]> {
        self.corners().try_into().ok()
    }

    #[inline(always)]
    pub fn front(&self) -> Option<DVec3> {
        let front = with_primitive!(self, |primitive| primitive.front(self.space))?;
        Some(if self.mirrored { -front } else { front })
    }

    #[inline(always)]
    pub fn face_normal(&self) -> Option<DVec3> {
        let normal = with_primitive!(self, |primitive| primitive.face_normal(self.space))?;
        Some(if self.mirrored { -normal } else { normal })
    }

    /// The distance within which `body` counts as touching this part.
    #[inline(always)]
    pub fn tolerance(&self, body: &WorldBody) -> f64 {
        let turned = |error| self.margin + error * body.centre().distance(self.anchor());
        let is_thin = body.inner_radius() == 0.0
            && with_primitive!(self, |primitive| primitive.is_wire(self.space));
        let size = self.magnitude() + body.magnitude();
        self.angular_error().map_or(self.margin, turned)
            + size * if is_thin { THIN_MARGIN } else { F64_ROUNDING }
    }
}

/// The largest absolute coordinate of any of the points.
#[inline]
fn magnitude(points: &[DVec3]) -> f64 {
    points.iter().fold(DVec3::ZERO, |most, point| most.max(point.abs())).max_element()
}

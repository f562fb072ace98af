//! Rays, and what their tests against all primitives share.
//!
//! Which side of a vertex or an edge a ray passes is decided exactly, and in the same way for every
//! part that shares it. So no ray slips between neighbours.

use super::{Part, Primitive, magnitude, with_primitive};
use crate::math::{closest, predicates};
use crate::tolerance::F64_ROUNDING;
use bevy::math::{DVec3, Vec3};

/// A ray, or the line from one point to another.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ray {
    pub origin: DVec3,
    /// Of length 1, up to `f32` rounding.
    pub direction: DVec3,
    pub length: f64,
    /// The end, if it was given as a point. It can then be tested exactly.
    pub end: Option<DVec3>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct RayHit {
    pub distance: f64,
    /// The ray crosses the interior of the part, away from its edges and from the ray's own ends.
    pub is_interior: bool,
}

impl RayHit {
    #[inline]
    pub(super) fn touch(distance: f64) -> Self {
        Self { distance, is_interior: false }
    }
}

impl Ray {
    #[inline]
    pub fn between(origin: DVec3, end: DVec3) -> Self {
        let (direction, length) = (end - origin).normalize_and_length();
        Self { origin, direction, length, end: Some(end) }
    }

    /// The most that a ray's length can be. A hit beyond `f32`'s range is a miss.
    pub const LONGEST: f32 = 1e38;

    /// Whether its length stands for no limit.
    pub(super) fn is_endless(&self) -> bool {
        self.length > f64::from(Self::LONGEST / 2.0)
    }

    /// The length as the caller gave it.
    pub fn reported_length(&self) -> f64 {
        if self.is_endless() { f64::INFINITY } else { self.length }
    }

    #[inline]
    pub fn at(&self, distance: f64) -> DVec3 {
        self.origin + self.direction * distance
    }

    #[inline]
    pub(super) fn distance_along(&self, point: DVec3) -> f64 {
        (point - self.origin).dot(self.direction) / self.direction.length_squared()
    }

    /// A second point of the line, for the exact tests.
    pub(super) fn second_point(self) -> DVec3 {
        const EXPONENT: u64 = 0x7ff << 52;
        self.end.filter(|&end| end != self.origin).unwrap_or_else(|| {
            // A step of a power of two near the origin's magnitude keeps all digits of both terms.
            let scale = f64::from_bits(magnitude(&[self.origin]).to_bits() & EXPONENT);
            self.at(if scale > 0.0 { scale } else { 1.0 })
        })
    }

    /// How far left of the line a point is, in the plane. The sign is exact.
    #[inline(always)]
    pub(super) fn side(&self, point: DVec3) -> f64 {
        let offset = (point - self.origin).truncate();
        let side = self.direction.truncate().perp_dot(offset);
        if side.abs() > F64_ROUNDING * offset.abs().element_sum() {
            return side;
        }
        self.exact_side(point)
    }

    #[cold]
    fn exact_side(self, point: DVec3) -> f64 {
        let through = self.second_point();
        predicates::orient2d(self.origin, through, point) / self.origin.distance(through)
    }

    /// Given that the whole line crosses a surface at `distance`, whether the ray does. `height`
    /// has the exact sign of the side that a point is on, and decreases along the ray if `falls`.
    #[inline(always)]
    pub(super) fn clip_crossing(
        &self,
        distance: f64,
        falls: bool,
        height: impl Fn(DVec3) -> f64,
    ) -> Option<RayHit> {
        let sign = core::hint::select_unpredictable(falls, 1.0, -1.0);
        let ahead = |point| sign * height(point);
        let start = ahead(self.origin);
        if start <= 0.0 {
            return (start == 0.0).then_some(RayHit::touch(0.0));
        }
        let left = self.end.map_or(distance - self.length, ahead);
        (left <= 0.0).then_some(RayHit {
            distance: distance.clamp(0.0, self.length),
            is_interior: left < 0.0,
        })
    }

    /// The distance to the first point of the ray that is within `margin` of a segment, among those
    /// where the two come closest.
    pub(super) fn near_miss(self, segment: [DVec3; 2], margin: f64) -> Option<f64> {
        let [a, b] = segment.map(|end| self.distance_along(end));
        let crossing = closest::approach(self.origin, self.direction, segment).unwrap_or(0.0);
        let places = [0.0, a, b, crossing].map(|distance| distance.clamp(0.0, self.length));
        let is_near = |&distance: &f64| {
            let point = self.at(distance);
            point.distance_squared(closest::on_segment(segment, point)) <= margin * margin
        };
        places.into_iter().filter(is_near).reduce(f64::min)
    }
}

/// What the quick ray test finds.
pub(crate) enum FastRay {
    Misses,
    Crosses(Crossing),
    /// The ray is within rounding or the margin of an edge or an end, or there is no quick test.
    Unsure,
}

/// Where a ray passes through the interior of a wall or a triangle.
pub(crate) struct Crossing {
    pub distance: f64,
    pub weights: Vec3,
    /// Of length 1, on the side that the ray comes from.
    pub normal: DVec3,
    pub is_from_front: bool,
}

/// A ray against a flat primitive, by Cramer's rule. The weights, the distance and their errors are
/// still to be divided by the size of the determinant.
pub(super) struct Solution {
    /// Towards the front if the part is not mirrored, of any length.
    pub normal: DVec3,
    /// Negative if the ray comes from behind.
    pub determinant: f64,
    pub weights: DVec3,
    pub least_weight: f64,
    pub distance: f64,
    /// The most that rounding and the margin can have changed a weight, and the distance.
    pub errors: [f64; 2],
}

impl Solution {
    #[inline(always)]
    pub fn classify(self, ray: &Ray, mirrored: bool) -> FastRay {
        let Self { normal, determinant, weights, least_weight, distance, errors } = self;
        let ([error, distance_error], scale) = (errors, determinant.abs());
        let past_end = distance - ray.length * scale;
        // This rules out parallel rays, and degenerate triangles too.
        let is_solvable = scale > 5.0 * error;
        let is_between_ends = distance > distance_error && past_end < -distance_error;
        if is_solvable && least_weight > error && is_between_ends {
            FastRay::Crosses(Crossing {
                distance: distance / scale,
                weights: (weights * scale.recip()).as_vec3(),
                normal: normal * normal.length_recip().copysign(determinant),
                is_from_front: (determinant > 0.0) != mirrored,
            })
        } else if is_solvable
            && (least_weight < -error || distance < -distance_error || past_end > distance_error)
        {
            FastRay::Misses
        } else {
            FastRay::Unsure
        }
    }
}

impl Part<'_> {
    #[inline(always)]
    pub fn cast_ray(&self, ray: &Ray) -> Option<RayHit> {
        match self.ray_fast(ray) {
            FastRay::Misses => None,
            FastRay::Crosses(Crossing { distance, .. }) => {
                Some(RayHit { distance, is_interior: true })
            }
            FastRay::Unsure => self.ray_exact(ray),
        }
    }

    #[inline(always)]
    pub fn ray_fast(&self, ray: &Ray) -> FastRay {
        with_primitive!(self, |primitive| primitive.ray_fast(self, ray))
    }

    pub fn ray_exact(&self, ray: &Ray) -> Option<RayHit> {
        with_primitive!(self, |primitive| primitive.ray_exact(self, ray))
    }

    /// Whether both this and the ray are unbounded, and parallel but for rounding. Such a ray would
    /// otherwise hit absurdly far away.
    pub fn is_parallel_to_endless(&self, ray: &Ray) -> bool {
        let Some((error, normal)) = self.angular_error().zip(self.front()) else { return false };
        ray.is_endless() && normal.dot(ray.direction).abs() <= error + F64_ROUNDING
    }
}

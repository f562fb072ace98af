//! A ray against a convex hull.

use super::{Core, Crossing, FastRay, Hull, Part, Ray, RayHit, WorldBody};
use crate::tolerance::F64_ROUNDING;
use bevy::math::{DVec3, Vec3};

/// The stretch of a line that is behind all the faces of a hull (Cyrus and Beck, 1978).
struct Clipped {
    /// The last face that the line enters, and where.
    normal: DVec3,
    enter: f64,
    /// The stretch if each face is moved out by the tolerance.
    outer: [f64; 2],
    /// The stretch if each face but that one is moved in.
    inner: [f64; 2],
}

impl Clipped {
    /// `None` for a hull that is rounded or flat, which its faces do not bound.
    #[inline(always)]
    fn new(part: &Part, ray: &Ray, hull: &Hull) -> Option<Self> {
        let posed = hull.posed();
        if hull.radius > 0.0 || !posed.is_full() {
            return None;
        }
        let tolerance =
            part.margin + F64_ROUNDING * (posed.magnitude() + ray.origin.abs().max_element());
        let all = [f64::NEG_INFINITY, f64::INFINITY];
        let mut clipped = Self { normal: DVec3::ZERO, enter: all[0], outer: all, inner: all };
        let mut enter_error = 0.0;
        Core::Polytope(posed.moved(-ray.origin)).all_slabs(
            posed.space,
            #[inline(always)]
            |normal, [low, high]| {
                let (rate, error) =
                    (normal.dot(ray.direction), tolerance * normal.abs().element_sum());
                if rate == 0.0 {
                    let depth = high.min(-low);
                    clipped.outer[1] = if depth < -error { all[0] } else { clipped.outer[1] };
                    clipped.inner[1] = if depth <= error { all[0] } else { clipped.inner[1] };
                    return depth >= -error;
                }
                let (per_rate, [near, far]) =
                    (rate.recip(), if rate > 0.0 { [low, high] } else { [high, low] });
                let (enter, leave, error) =
                    (near * per_rate, far * per_rate, error * per_rate.abs());
                let mut earlier = enter + error;
                if enter > clipped.enter {
                    earlier = clipped.enter + core::mem::replace(&mut enter_error, error);
                    (clipped.enter, clipped.normal) = (enter, normal * -rate.signum());
                }
                clipped.outer =
                    [clipped.outer[0].max(enter - error), clipped.outer[1].min(leave + error)];
                clipped.inner =
                    [clipped.inner[0].max(earlier), clipped.inner[1].min(leave - error)];
                clipped.outer[0] <= clipped.outer[1]
            },
        );
        Some(clipped)
    }

    #[inline(always)]
    fn misses(&self, ray: &Ray) -> bool {
        self.outer[0].max(0.0) > self.outer[1].min(ray.length)
    }
}

#[inline(always)]
pub(super) fn fast(part: &Part, ray: &Ray, hull: &Hull) -> FastRay {
    match Clipped::new(part, ray, hull) {
        Some(clipped) if clipped.misses(ray) => FastRay::Misses,
        Some(Clipped { normal, enter, outer, inner })
            if outer[0] > 0.0 && inner[0] < enter && enter < inner[1].min(ray.length) =>
        {
            let normal = normal / normal.length();
            FastRay::Crosses(Crossing {
                distance: enter,
                weights: Vec3::ZERO,
                normal,
                is_from_front: true,
            })
        }
        _ => FastRay::Unsure,
    }
}

pub(super) fn exact(part: &Part, ray: &Ray, hull: &Hull) -> Option<RayHit> {
    if let Some(clipped) = Clipped::new(part, ray, hull) {
        let Clipped { enter, outer, .. } = clipped;
        let distance = if outer[0] <= 0.0 { 0.0 } else { enter.min(outer[1]).min(ray.length) };
        return (!clipped.misses(ray)).then_some(RayHit::touch(distance));
    }
    let pair = hull.against([ray.origin; 2]);
    let enter = |reach| pair.time_of_impact(ray.direction, reach, ray.length);
    let grazed = enter(hull.radius + part.tolerance(&WorldBody::point(ray.origin)))?;
    Some(RayHit::touch(if grazed == 0.0 { 0.0 } else { enter(hull.radius).unwrap_or(grazed) }))
}

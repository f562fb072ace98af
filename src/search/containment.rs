//! Whether a point is inside a shape.

use super::{Best, PointVolume, RayVolume, Search, Shape};
use crate::bvh::Proxy;
use crate::bvh::STOP;
use crate::index::{Candidate, Geometry, Instance, with_surface};
use crate::primitive::{AnyPrimitive, Capsule, Part, Ray, WorldBody};
use crate::space::Space;
use crate::tolerance::F32_EPSILON;
use bevy::math::{DVec3, Vec3A};

/// Multiples of this spread evenly over the unit cube, and are parallel to no usual edge.
const SPREAD: DVec3 = DVec3::new(0.819_172_5, 0.671_043_6, 0.549_700_5);

/// A ball this many times as large as a shape is flat across it, to about the precision of `f32`.
const FLAT_RADIUS: f64 = (1 << 20) as f64;

/// How many rays vote when each of them passes near an edge. It is odd, so there is no tie.
const MAX_RAYS: i32 = 15;

impl<'a> Search<'a> {
    /// Whether a shape has an inside, and the point is in it or on its surface.
    ///
    /// An oriented surface holds the points where its winding number is not zero, so solids may
    /// overlap. For any other, that number must be odd. A ray that touches an edge, or may pass
    /// through a seam, can count wrongly, so another is tried.
    pub fn contains(&self, shape: Shape<'_, 'a>, point: DVec3) -> bool {
        let (space, body) = (self.scene.space(), WorldBody::point(point));
        let holds = |part: &Part| part.is_solid() && part.touches(&body);
        let instance = match shape {
            Shape::Single(Candidate { part, .. }) => return holds(part),
            Shape::Instance(instance) => instance,
        };
        if matches!(instance.geometry, Geometry::Polyline(_)) && space == Space::Spatial {
            return false;
        }
        let closure = with_surface!(instance.geometry, |it| it.closure(), else {
            let holder = |candidate: &Candidate, limit| if holds(&candidate.part) { STOP } else { limit };
            return self.visit_parts_of(shape, &PointVolume(point.as_vec3a()), 0.0, holder) == STOP;
        });
        let (Some(closure), walls) = (closure, self.without_interiors()) else { return false };
        let seam = if closure.has_seams { instance.frame.slack } else { 0.0 };
        let mut votes = 0;
        for attempt in 1..=MAX_RAYS {
            let direction = ((SPREAD * f64::from(attempt)).fract() - 0.5).as_vec3();
            let direction = space.project(direction).normalize().as_dvec3();
            let ray = Ray { origin: point, direction, length: f64::INFINITY, end: None };
            let (mut is_on, mut is_sure, mut winding) = (false, true, 0);
            let path = RayVolume::of_ray(&ray, seam);
            walls.visit_parts_of(shape, &path, f32::INFINITY, |candidate, limit| {
                let cast = |margin| Part { margin, ..candidate.part }.cast_ray(&ray);
                let Some(near) = cast(candidate.part.margin + f64::from(seam)) else {
                    return limit;
                };
                is_on |= near.distance == 0.0;
                // Parts share their corners exactly in any pose, so counting needs no margin.
                if let Some(exact) = if near.is_interior { Some(near) } else { cast(0.0) } {
                    let front = candidate.part.front();
                    is_sure &= exact.is_interior && front.is_some();
                    winding += front.map_or(0, |front| front.dot(direction).signum() as i32);
                }
                is_sure &= near.is_interior || seam == 0.0;
                if is_on { STOP } else { limit }
            });
            let is_inside = if closure.is_oriented { winding != 0 } else { winding % 2 != 0 };
            if is_on || is_sure {
                return is_on || is_inside;
            }
            votes += if is_inside { 1 } else { -1 };
        }
        votes > 0
    }

    pub fn nearest_part(self, shape: Shape<'_, 'a>, point: DVec3) -> Option<Candidate<'a>> {
        let (body, mut nearest) = (WorldBody::point(point), Best::NONE);
        let volume = PointVolume(point.as_vec3a());
        self.without_interiors().visit_parts_of(
            shape,
            &volume,
            f32::INFINITY,
            |candidate, limit| {
                let distance = candidate.part.distance(&body).max(0.0);
                nearest.offer_within(candidate, distance, limit, || *candidate)
            },
        );
        nearest.item
    }

    /// The inside of a `Solid` surface as one part, if `point` is clearly in it. That part is a ball
    /// so large that it is flat, and it touches the nearest wall from inside.
    #[inline(never)]
    pub fn interior(&self, instance: &'a Instance, point: Option<Vec3A>) -> Option<Candidate<'a>> {
        let (bounds, shape) = (instance.bounds(), Shape::Instance(instance));
        let point = point.filter(|&point| bounds.overshoot(point) <= 0.0)?.as_dvec3();
        let wall = self.contains(shape, point).then(|| self.nearest_part(shape, point))??;
        let contact = wall.part.contact(&WorldBody::point(point), DVec3::ZERO);
        let radius = f64::from(bounds.size().length()) * FLAT_RADIUS;
        let ball = Capsule { axis: [contact.point + contact.normal * radius; 2], radius };
        let part = Part { primitive: AnyPrimitive::Capsule(ball), ..wall.part };
        (contact.distance > wall.part.margin + F32_EPSILON * point.length())
            .then_some(Candidate { part, ..wall })
    }
}

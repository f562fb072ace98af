//! Whether a point is inside a shape.

use super::{RayVolume, Search, Shape};
use crate::bvh::STOP;
use crate::index::{Candidate, Geometry, with_surface};
use crate::primitive::{Body, Part, Ray};
use crate::space::Space;
use bevy::math::DVec3;

/// Multiples of this spread evenly over the unit cube, and are parallel to no usual edge.
const SPREAD: DVec3 = DVec3::new(0.819_172_5, 0.671_043_6, 0.549_700_5);

/// How many rays vote when each of them passes near an edge. It is odd, so there is no tie.
const MAX_RAYS: i32 = 15;

impl Search<'_> {
    /// Whether a shape has an inside, and the point is in it or on its surface.
    ///
    /// An oriented surface holds the points where its winding number is not zero, so solids may
    /// overlap. For any other, that number must be odd. A ray that touches an edge, or may pass
    /// through a seam, can count wrongly, so another is tried.
    pub fn contains(&self, shape: Shape, point: DVec3) -> bool {
        let (space, body) = (self.scene.space(), Body::point(point));
        let instance = match shape {
            Shape::Single(Candidate { part, .. }) => {
                return part.is_solid() && part.distance(&body) <= part.tolerance(&body);
            }
            Shape::Instance(instance) => instance,
        };
        if matches!(instance.geometry, Geometry::Polyline(_)) && space == Space::Spatial {
            return false;
        }
        let Some(closure) = with_surface!(instance.geometry, |it| it.closure()) else {
            return false;
        };
        let seam = if closure.has_seams { instance.frame.slack } else { 0.0 };
        let mut votes = 0;
        for attempt in 1..=MAX_RAYS {
            let direction = ((SPREAD * f64::from(attempt)).fract() - 0.5).as_vec3();
            let direction = space.project(direction).normalize().as_dvec3();
            let ray = Ray { origin: point, direction, length: f64::INFINITY, end: None };
            let (mut is_on, mut is_sure, mut winding) = (false, true, 0);
            let path = RayVolume::of_ray(&ray, seam);
            self.visit_parts_of(shape, &path, f32::INFINITY, |candidate, limit| {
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
}

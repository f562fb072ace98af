//! Whether a point is inside a closed polyline or mesh.

use super::{Path, Shape, scene::Engine};
use crate::{
    part::{Line, Part},
    tree::STOP,
};
use bevy::math::DVec3;

/// Multiples of this spread evenly over the unit cube, and line up with nothing that people model.
const SPREAD: DVec3 = DVec3::new(0.819_172_5, 0.671_043_6, 0.549_700_5);

/// How many rays vote when each of them passes near an edge. It is odd, so there is no draw.
const MOST_RAYS: i32 = 15;

/// How the inside of a closed surface is told from its outside.
#[derive(Clone, Copy)]
pub(super) struct Interior {
    /// How wide its seams may be, in world units.
    pub seam: f32,
    /// If so, a point is inside where the winding number is not zero, so solids may overlap.
    /// Otherwise it is inside where a ray from it crosses an odd number of parts.
    pub is_oriented: bool,
}

impl Interior {
    /// A point on the surface is inside. A ray that touches an edge, or may pass through a seam,
    /// can count wrongly, so another is tried.
    pub fn contains(self, shape: Shape, engine: Engine, point: DVec3) -> bool {
        let mut votes = 0;
        for attempt in 1..=MOST_RAYS {
            let direction = ((SPREAD * f64::from(attempt)).fract() - 0.5).as_vec3();
            let direction = engine.space.keep(direction).normalize().as_dvec3();
            let line = Line { origin: point, direction, length: f64::INFINITY, end: None };
            let (mut is_on, mut is_sure, mut winding) = (false, true, 0);
            let path = Path::of_ray(&line, self.seam);
            shape.visit_parts(engine, &path, f32::INFINITY, |found, limit| {
                let strike = |margin| Part { margin, ..found.part }.strike(&line);
                let Some(near) = strike(found.part.margin + f64::from(self.seam)) else {
                    return limit;
                };
                is_on |= near.distance == 0.0;
                // Parts share their corners exactly in any pose, so counting needs no margin.
                if let Some(exact) = if near.is_clean { Some(near) } else { strike(0.0) } {
                    let front = found.part.front();
                    is_sure &= exact.is_clean && front.is_some();
                    winding += front.map_or(0, |front| front.dot(direction).signum() as i32);
                }
                is_sure &= near.is_clean || self.seam == 0.0;
                if is_on { STOP } else { limit }
            });
            let is_inside = if self.is_oriented { winding != 0 } else { winding % 2 != 0 };
            if is_on || is_sure {
                return is_on || is_inside;
            }
            votes += if is_inside { 1 } else { -1 };
        }
        votes > 0
    }
}

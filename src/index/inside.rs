//! Whether a point is inside a closed polyline or mesh.

use super::{Path, Shape, scene::Engine};
use crate::{
    part::{Line, Part},
    tree::STOP,
};
use bevy::math::DVec3;

/// Multiples of this spread evenly over the unit cube, and line up with nothing that people model.
const SPREAD: DVec3 = DVec3::new(0.819_172_5, 0.671_043_6, 0.549_700_5);

/// A ray from the inside crosses an odd number of parts. One that touches an edge, or comes within
/// `seam` of one, proves nothing, so another is tried. A point on the surface is inside.
pub(super) fn is_inside(shape: Shape, engine: Engine, point: DVec3, seam: f32) -> bool {
    let mut is_odd = false;
    for attempt in 1..=16 {
        let direction = ((SPREAD * f64::from(attempt)).fract() - 0.5).as_vec3();
        let direction = engine.space.keep(direction).normalize().as_dvec3();
        let line = Line { origin: point, direction, length: f64::INFINITY, end: None };
        let (mut is_on, mut is_clean) = (false, true);
        is_odd = false;
        shape.visit_parts(engine, &Path::of_ray(&line, seam), f32::INFINITY, |found, limit| {
            let part = Part { margin: found.part.margin + f64::from(seam), ..found.part };
            if let Some(strike) = part.strike(&line) {
                is_on |= strike.distance == 0.0;
                is_clean &= strike.is_clean;
                is_odd = !is_odd;
            }
            if is_on { STOP } else { limit }
        });
        if is_on || is_clean {
            return is_on || is_odd;
        }
    }
    is_odd
}

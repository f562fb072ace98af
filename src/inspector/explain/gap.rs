//! How near a body comes to a shape.

use bevy::math::DVec3;
use bevy::prelude::*;

use crate::primitive::{Contact, Part, WorldBody};
use crate::search::{BodyVolume, Search, Shape};

/// Each step of the search for the closest approach leaves two thirds of the path.
const STEPS: usize = 48;

#[derive(Clone, Copy)]
pub(super) struct Gap {
    /// Negative for an overlap.
    pub distance: f64,
    /// Within this distance, the two touch.
    pub tolerance: f64,
    /// On the body, and on the shape.
    pub ends: [Vec3; 2],
}

impl Gap {
    pub fn is_closed(&self) -> bool {
        self.distance <= self.tolerance
    }
}

/// The least gap between a shape's parts and a body that moves by `motion`. `None` if it has no parts.
pub(super) fn least<'a>(
    search: Search<'a>,
    shape: Shape<'_, 'a>,
    body: &WorldBody,
    motion: DVec3,
) -> Option<Gap> {
    let spine = WorldBody::capsule([body.centre(), body.centre() + motion], 0.0);
    let (reach, mut best) = (body.extent().length() + body.radius, None::<Gap>);
    let volume = BodyVolume::of(&spine);
    search.without_interiors().visit_parts_of(shape, &volume, f32::INFINITY, |candidate, limit| {
        let part = &candidate.part;
        let is_beaten = |distance| best.is_some_and(|best| distance >= best.distance);
        if is_beaten(part.distance(&spine) - reach) {
            return limit;
        }
        let nearest = match body.is_ball() {
            true => WorldBody { axis: spine.axis, ..*body },
            false => body.moved(motion * closest_approach(part, body, motion)),
        };
        let Contact { distance, point, normal } = part.contact(&nearest, DVec3::ZERO);
        if is_beaten(distance) {
            return limit;
        }
        let ends = [point + normal * distance, point].map(|end| end.as_vec3());
        best = Some(Gap { distance, tolerance: part.tolerance(&nearest), ends });
        ((distance.max(0.0) + reach) as f32).next_up()
    });
    best
}

/// The share of `motion` at which a body is nearest to a part. Their distance is convex along it.
fn closest_approach(part: &Part, body: &WorldBody, motion: DVec3) -> f64 {
    let distance = |share: f64| part.distance(&body.moved(motion * share));
    let (mut low, mut high) = (0.0, 1.0);
    for _ in (0..STEPS).take_while(|_| motion != DVec3::ZERO) {
        let third = (high - low) / 3.0;
        match distance(low + third) <= distance(high - third) {
            true => high -= third,
            false => low += third,
        }
    }
    low.midpoint(high)
}

//! A flat side of a body touches several tiles at once. The one that counts is at its middle.

use crate::character::mover::Mover;
use crate::primitive::Ray;
use crate::search::Hit;
use crate::tolerance::SAME_NORMAL_COSINE;

pub(in crate::character) fn centred(mover: &Mover, hit: Hit) -> Hit {
    mover.body().hull.and_then(|_| at_middle(mover, &hit)).unwrap_or(hit)
}

/// Another part that continues the surface of a hit, straight out from the body's centre.
fn at_middle(mover: &Mover, hit: &Hit) -> Option<Hit> {
    let (origin, normal) = (mover.body().centre(), hit.normal.as_dvec3());
    let (height, skin) = (normal.dot(origin - hit.point.as_dvec3()), 4.0 * mover.unit());
    let ray = Ray { origin, direction: -normal, length: (height + skin).max(0.0), end: None };
    let other = mover.search.first_on(&ray)?;
    let is_flush = f64::from(other.distance) >= height - skin
        && other.normal.as_dvec3().dot(normal) >= SAME_NORMAL_COSINE;
    let is_other = (other.entity, other.part) != (hit.entity, hit.part);
    (is_flush && is_other).then_some(Hit { distance: hit.distance, depth: hit.depth, ..other })
}

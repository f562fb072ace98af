//! Finds the zones that a character has passed right through in one move. No measurement of where it
//! stands would see them.

use crate::bvh::STOP;
use crate::character::mover::Mover;
use crate::index::Candidate;
use crate::search::{BodyVolume, Kinds, Search, SweepVolume};
use bevy::{ecs::entity::Entity, math::DVec3};

/// Calls `found` with each zone that the body met on its way from `start`, and is in at neither end.
/// A zone can come more than once.
pub(super) fn visit_crossed_zones(
    search: Search,
    mover: &Mover,
    start: DVec3,
    mut found: impl FnMut(Entity),
) {
    // A shorter move can only clip a corner.
    if mover.travelled() <= 2.0 * mover.body().inner_radius() {
        return;
    }
    let (search, body_at) =
        (search.with_zones(), |position| mover.body().moved(position - mover.position));
    let (ends, mut from) = ([body_at(start), mover.body()], start);
    for to in mover.corners.iter().map(|corner| corner.as_dvec3()).chain([mover.position]) {
        let (body, (direction, length)) = (body_at(from), (to - from).normalize_and_length());
        let path = SweepVolume::of(&body, direction, 0.0);
        let is_met = |Candidate { part, .. }: &Candidate| {
            part.time_of_impact(&body, direction, part.reach(&body), length).is_some()
        };
        search.visit_shapes(Kinds::All, &path, length as f32, &mut |shape, limit| {
            if shape.filter().is_zone()
                && search.visit_parts_of(shape, &path, limit, |part, limit| {
                    if is_met(part) { STOP } else { limit }
                }) == STOP
                && !ends
                    .iter()
                    .any(|body| search.overlaps_shape(shape, body, &BodyVolume::of(body)))
            {
                found(shape.entity());
            }
            limit
        });
        from = to;
    }
}

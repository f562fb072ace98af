//! Finds the zones that a character has passed right through in one move. No measurement of where it
//! stands would see them.

use super::motions::Motions;
use crate::bvh::STOP;
use crate::character::mover::Mover;
use crate::index::{Candidate, GeometryIndex};
use crate::search::{BodyVolume, Filter, Kinds, Search, SweepVolume};
use bevy::{ecs::entity::Entity, math::DVec3};

/// The way that a character took in one move.
#[derive(Clone, Copy)]
pub(super) struct Route<'m, 'a> {
    /// It has moved the character from `start`.
    pub mover: &'m Mover<'a>,
    pub start: DVec3,
    /// How far shapes had moved the character to bring it to `start`.
    pub carried: DVec3,
}

impl Route<'_, '_> {
    /// Calls `found` with each zone that the body met, and is in at neither end. A zone can come more
    /// than once.
    pub fn visit_crossed_zones(
        self,
        (index, motions): (&GeometryIndex, &Motions),
        character: Entity,
        mut found: impl FnMut(Entity),
    ) {
        let mut visit = |route: Self, is_wanted: &(dyn Fn(Entity) -> bool + Sync)| {
            // A shorter move can only clip a corner.
            let Self { mover, carried, .. } = route;
            if mover.travelled() + carried.length() > 2.0 * mover.body().inner_radius() {
                let filter = Filter::ignoring(character).matching(is_wanted);
                route.search(Search::new(index, &filter).with_zones(), &mut found);
            }
        };
        if self.carried == DVec3::ZERO {
            return visit(self, &|_| true);
        }
        // A zone that has moved may be riding along, so only the character's own motion counts for it.
        visit(self, &|zone| !motions.has_changed(zone));
        visit(Self { carried: DVec3::ZERO, ..self }, &|zone| motions.has_changed(zone));
    }

    /// The end of each straight piece, for a character that is carried while it moves and not before.
    fn corners(self) -> impl Iterator<Item = DVec3> {
        let Self { mover, start, carried } = self;
        let (mut last, mut left) = (start, mover.travelled());
        let place = move |corner: DVec3| {
            (left, last) = (left - last.distance(corner), corner);
            corner - carried * if left > 0.0 { left / mover.travelled() } else { 0.0 }
        };
        mover.corners.iter().map(|corner| corner.as_dvec3()).map(place).chain([mover.position])
    }

    fn search(self, search: Search, mut found: impl FnMut(Entity)) {
        let (mover, mut from) = (self.mover, self.start - self.carried);
        let body_at = |position| mover.body().moved(position - mover.position);
        let ends = [body_at(from), mover.body()];
        for to in self.corners() {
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
}

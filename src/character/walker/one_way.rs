//! A one-way platform has no side to step up. So a body that is losing its ground looks for one that
//! it has sunk into by less than a step.

use super::{Ground, Walker};
use crate::character::mover::Mover;
use crate::search::Hit;
use bevy::math::DVec3;

impl Walker {
    /// For a body that has just been put here, perhaps on a lift that has risen since.
    pub fn find_first_ground(&mut self, mover: &mut Mover, velocity: DVec3) {
        if self.slopes.rise(velocity) > 0.0 || !mover.search.scene.may_have_one_ways() {
            return;
        }
        let start = mover.checkpoint();
        let is_supported = self.snap(mover, 0.0).is_some();
        mover.rewind(start);
        if !is_supported {
            self.footing.ground = self.step_onto_one_way(mover, None);
        }
    }

    /// Moves a body straight up onto such a platform, but not onto the one that it `left`.
    pub(super) fn step_onto_one_way(
        &mut self,
        mover: &mut Mover,
        left: Option<Hit>,
    ) -> Option<Ground> {
        if !mover.search.scene.may_have_one_ways() {
            return None;
        }
        let (start, from, before) = (mover.checkpoint(), mover.position, self.footing);
        // A round foot sinks as it goes over an edge.
        let sunk = left.map_or(0.0, |left| {
            self.slopes.rise(left.point.as_dvec3()) - self.lowest(&mover.body())
        });
        self.ascend(mover, self.step_height + sunk.clamp(0.0, mover.body().radius));
        let height = self.slopes.rise(mover.position - from);
        let ground = self.fall(mover, height, false).filter(|Ground { hit, .. }| {
            let (moved, skin) = (mover.position - from, 2.0 * mover.unit());
            self.slopes.rise(moved) > skin
                && self.slopes.level(moved).length() <= skin
                && left.is_none_or(|left| (left.entity, left.part) != (hit.entity, hit.part))
        });
        if ground.is_none() {
            mover.rewind(start);
        }
        self.footing = before;
        ground
    }
}

//! Looks for a tread above an obstacle that is too steep to walk on.
//!
//! The body is lowered onto the obstacle at places further and further in, until it would stand.

use super::{Walker, ground::ON_TREAD};
use crate::character::{clip::clip, mover::Mover};
use crate::index::Candidate;
use crate::primitive::{Contact, WorldBody};
use crate::search::{Best, Hit, Obstacle, Rank, SweepVolume};
use crate::tolerance::UPRIGHT_SINE;
use arrayvec::ArrayVec;
use bevy::{math::DVec3, prelude::*};
use smallvec::SmallVec;

const MAX_LANDINGS: usize = 12;
/// Beside a wall, the way along it must lead in by at least this squared cosine.
const LEAST_GAIN: f64 = 0.1;
/// A flat foot needs a tread of this share of its inner radius. A round one needs about as much to
/// get over the edge.
const LEAST_TREAD: f64 = 0.25;

/// Why a character did not step onto what stopped it.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[non_exhaustive]
pub enum StepRefusal {
    /// It had no ground to step from.
    InTheAir,
    /// The obstacle is taller than the step height. If its top is near, this is its height.
    TooHigh(Option<f32>),
    /// The obstacle is steeper than `max_slope` for more than the step height.
    TooSteep,
    /// A ceiling is too low over it.
    NoHeadroom,
    /// Its top is too narrow to stand on.
    TooNarrow,
    /// It is another character.
    Character,
}

/// Where the body comes to rest when it is lowered.
struct Landing<'a> {
    /// Above where the body is now.
    height: f64,
    obstacle: Obstacle<'a>,
}

impl Walker {
    /// The ground that the body would reach by climbing an obstacle that it touches.
    pub(super) fn tread_above(
        &self,
        mover: &Mover,
        obstacle: &Obstacle,
    ) -> Result<Hit, StepRefusal> {
        if mover.is_neighbour(obstacle) {
            return Err(StepRefusal::Character);
        }
        let is_slope = self.slopes.rise(obstacle.contact.normal) > UPRIGHT_SINE;
        let too_tall = if is_slope { StepRefusal::TooSteep } else { StepRefusal::TooHigh(None) };
        if self.step_height == 0.0 || self.is_out_of_reach(mover, obstacle) {
            return Err(too_tall);
        }
        let tread = self.find_tread(mover, obstacle, too_tall)?;

        let (top, body) = (tread.point.as_dvec3(), mover.body());
        let limit = self.step_height + 2.0 * mover.unit();
        let height = self.slopes.rise(top) - self.lowest(&body);
        // On a ramp or a stair, the foot of the obstacle is above the body's lowest point.
        let is_low_above = |origin: DVec3| {
            self.ground_below(mover, origin, self.reach(&body)).is_some_and(|base| {
                let normal = base.normal.as_dvec3();
                (top - base.point.as_dvec3()).dot(normal) <= limit * self.slopes.rise(normal)
            })
        };
        let Contact { point, normal, .. } = obstacle.contact;
        if height <= limit
            || is_low_above(point + normal * (body.inner_radius() / 16.0))
            || is_low_above(point + normal * body.radius)
        {
            return Ok(tread);
        }
        Err(StepRefusal::TooHigh(Some(height as f32)))
    }

    /// How far the body must rise to go `distance` onto an obstacle with this normal and tread.
    pub(super) fn height_to_clear(
        &self,
        mover: &Mover,
        tread: &Hit,
        normal: DVec3,
        distance: f64,
    ) -> f64 {
        let (body, skin) = (mover.body(), 2.0 * mover.unit());
        let most = self.slopes.rise(tread.point.as_dvec3()) - self.lowest(&body) + skin;
        let offset = self.inwards(normal) * (distance + 2.0 * skin);
        let landing = (distance <= body.inner_radius()).then(|| self.lower(mover, offset).0);
        let needed = landing.flatten().map(|it| it.height + skin).filter(|&height| height > 0.0);
        needed.map_or(most, |needed| needed.min(most)).max(skin)
    }

    fn find_tread(
        &self,
        mover: &Mover,
        obstacle: &Obstacle,
        too_tall: StepRefusal,
    ) -> Result<Hit, StepRefusal> {
        let body = mover.body();
        let mut inwards = self.inwards(obstacle.contact.normal);
        let (mut offset, mut advance) = (DVec3::ZERO, self.advance_past(mover, obstacle));
        let mut walls = ArrayVec::<DVec3, MAX_LANDINGS>::new();
        // For a flat foot: a tread that may yet prove too narrow, and the body's height on it.
        let mut untried = None::<(Hit, f64)>;
        for _ in 0..MAX_LANDINGS {
            let way = clip(inwards, walls.iter().copied());
            let gain = way.dot(inwards);
            if gain < LEAST_GAIN {
                return Err(if untried.is_some() { StepRefusal::TooNarrow } else { too_tall });
            }
            let next = offset + way * (advance / gain);
            let (landing, overlap) = self.lower(mover, next);
            // A body at the very top of a face can rest a skin above the tread. But by going along a
            // wall, it may only have gone round the obstacle.
            let landing = landing.filter(|landing| landing.height > 0.0 || walls.is_empty());
            let tread = landing.as_ref();
            let tread = tread.and_then(|landing| self.tread_at(mover, &landing.obstacle));
            if let Some(overlap) = overlap {
                let is_head_on = self.inwards(overlap).dot(inwards).powi(2) > 1.0 - LEAST_GAIN;
                if self.slopes.is_ceiling(overlap) && (is_head_on || !self.slopes.is_steep(overlap))
                {
                    return Err(StepRefusal::NoHeadroom);
                } else if is_head_on && tread.is_some() {
                    return Err(StepRefusal::TooNarrow);
                }
                walls.push(-self.inwards(overlap));
                continue;
            }

            let height = landing.as_ref().map_or(0.0, |landing| landing.height);
            if let Some((tread, below)) = untried
                && height - below <= advance * self.slopes.steepest()
            {
                return Ok(tread);
            }
            let landing = landing.ok_or(too_tall)?;
            (offset, untried) = (next, tread.map(|tread| (tread, height)));
            match tread {
                Some(tread) if body.hull.is_none() => return Ok(tread),
                Some(_) => advance = LEAST_TREAD * body.inner_radius() + 8.0 * mover.unit(),
                None => {
                    inwards = self.inwards(landing.obstacle.contact.normal);
                    advance = self.advance_past(mover, &landing.obstacle);
                }
            }
        }
        Err(too_tall)
    }

    /// Lowers the body from its highest reach, at a level offset. Also returns the normal of what it
    /// then overlaps most: the parts that it overlaps at the start cannot hold it up.
    fn lower<'a>(&self, mover: &Mover<'a>, offset: DVec3) -> (Option<Landing<'a>>, Option<DVec3>) {
        let (search, down) = (mover.search, -self.slopes.up);
        let (beside, clearance) = (mover.body().moved(offset), mover.clearance());
        let reach = self.reach(&beside);
        let (raised, length) = (beside.moved(-down * reach), reach + 16.0 * mover.unit());
        let (mut first, mut overlapped) = (Best::NONE, SmallVec::<Candidate, 8>::new());
        let path = SweepVolume::of(&raised, down, clearance.max(0.0));
        search.visit_parts(&path, (length as f32).next_up(), |candidate, limit| {
            let part = &candidate.part;
            let travel =
                part.time_of_impact(&raised, down, part.reach_with(&raised, clearance), length);
            match travel.filter(|_| search.stops_body(candidate, &beside, None, 0.0)) {
                Some(0.0) => overlapped.push(*candidate),
                Some(travel)
                    if first.offer(Rank::of(candidate, travel), || (*candidate, travel)) =>
                {
                    return (travel as f32).next_up();
                }
                _ => {}
            }
            limit
        });

        let landing = first.item.map(|(candidate, travel)| Landing {
            height: reach - travel,
            obstacle: search.obstacle(candidate, &raised, down, travel),
        });
        let lowered = beside.moved(-down * landing.as_ref().map_or(0.0, |it| it.height));
        let mut deepest = Best::NONE;
        for candidate in &overlapped {
            let Contact { distance, normal, .. } = candidate.part.contact(&lowered, -offset);
            let depth = clearance - mover.unit() - candidate.part.separation(&lowered, distance);
            if depth > 0.0 {
                deepest.offer(Rank::of(candidate, depth.recip()), || normal);
            }
        }
        (landing, deepest.item)
    }

    /// How far in the body must go before it could stand, if it keeps to this obstacle.
    fn advance_past(&self, mover: &Mover, obstacle: &Obstacle) -> f64 {
        let (body, part) = (mover.body(), &obstacle.candidate.part);
        let normal = obstacle.contact.normal;
        let (rise, lean) = (self.slopes.rise(normal), self.slopes.level(normal).length());
        let least_lean = if lean > ON_TREAD && !part.is_rounded() { ON_TREAD } else { 0.0 };
        let lean_on_top = self.slopes.most_lean.max(least_lean);
        let round = (body.radius + part.radius()) * (lean - lean_on_top);
        // Nothing tells where a face ends, so it is climbed by a quarter of a step at a time.
        let is_straight = obstacle.is_on_face() || body.hull.is_some();
        let straight = if is_straight { 0.25 * self.reach(&body) * rise / lean } else { 0.0 };
        round.max(straight) + body.inner_radius() / 64.0 + 8.0 * mover.unit()
    }

    /// A quick test for walls and long slopes: whether the part itself goes on above the body's reach.
    fn is_out_of_reach(&self, mover: &Mover, obstacle: &Obstacle) -> bool {
        let (body, normal) = (mover.body(), obstacle.contact.normal);
        let (reach, lean) = (self.reach(&body), self.slopes.level(normal).length());
        let run = reach * self.slopes.rise(normal).max(0.0) / lean + body.inner_radius() / 64.0;
        let raised = body.moved(self.slopes.up * reach + self.inwards(normal) * run);
        !self.slopes.is_ceiling(normal) && obstacle.candidate.part.distance(&raised) < 0.0
    }

    /// How high a body is raised to look for a tread.
    fn reach(&self, body: &WorldBody) -> f64 {
        self.step_height + body.inner_radius().max(self.step_height / 16.0)
    }

    fn inwards(&self, normal: DVec3) -> DVec3 {
        -self.slopes.level(normal).normalize_or_zero()
    }

    pub(super) fn lowest(&self, body: &WorldBody) -> f64 {
        body.core().range(self.slopes.up)[0] - body.radius
    }
}

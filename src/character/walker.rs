//! Walking: a move is split into a vertical part and level strides that follow the ground.
//!
//! Whether a place is ground, and whether an obstacle can be stepped onto, depends only on where the
//! body is and never on how far it moves. So the same obstacles are crossed at any speed.

mod centring;
mod ground;
mod level;
mod one_way;
mod slopes;
mod step;

pub(super) use centring::centred;
pub(super) use ground::Ground;
pub(super) use slopes::Slopes;
pub use step::StepRefusal;

use super::Gait;
use super::mover::{Mover, Response};
use crate::search::{Hit, Obstacle, Search};
use crate::tolerance::{MAX_COORDINATE, NEGLIGIBLE_SHARE};
use bevy::math::DVec3;

/// A long move is taken in strides of about a radius, so that it follows the ground.
const MAX_STRIDES: f64 = 32.0;
/// The ground may deflect a stride to this many times its length. Past that, the body is falling.
const MAX_SLIP: f64 = 3.0;

/// What a walk has met.
#[derive(Clone, Copy, Default)]
pub(super) struct Footing {
    pub ground: Option<Ground>,
    pub wall: Option<Hit>,
    pub ceiling: Option<Hit>,
    /// What it came down on that is too steep to be ground.
    pub steep: Option<Hit>,
    pub refused_step: Option<StepRefusal>,
    /// If the last stride was deflected, the level motion that was left for each unit of its length.
    pub heading: Option<DVec3>,
}

pub(super) struct Walker {
    pub slopes: Slopes,
    step_height: f64,
    snap_distance: f64,
    pub footing: Footing,
}

impl Walker {
    /// `None` for bad input.
    pub fn new(search: Search, gait: Gait) -> Option<Self> {
        let length =
            |length: f32| (!length.is_nan()).then(|| f64::from(length.clamp(0.0, MAX_COORDINATE)));
        Some(Self {
            slopes: Slopes::new(search.motion(*gait.up)?, gait.max_slope)?,
            step_height: length(gait.step_height)?,
            snap_distance: length(gait.snap_distance)?,
            footing: Footing::default(),
        })
    }

    /// If `footing` already has a ground, the body is taken to stand on it.
    pub fn walk(&mut self, mover: &mut Mover, motion: DVec3) {
        let (rise, level) = (self.slopes.rise(motion), self.slopes.level(motion));
        // With a tilted `up`, a level motion has a small rise from rounding, and the reverse.
        let is_jump = rise > NEGLIGIBLE_SHARE * level.length();
        let is_striding = level.length() > NEGLIGIBLE_SHARE * motion.length();
        let (start, from, stood) = (mover.checkpoint(), mover.position, self.footing.ground);
        self.footing.ground = match stood {
            _ if is_jump => None,
            Some(ground) if is_striding => Some(ground),
            Some(_) => self.snap(mover, self.snap_distance),
            None => self.snap(mover, 0.0),
        };
        // A body that loses its ground slides only in the next move, so that it never ends on the
        // ground further away than it asked.
        let may_slide = stood.or(self.footing.ground).is_none();
        if stood.is_some() && self.slopes.level(mover.position - from).length() > 2.0 * mover.unit()
        {
            mover.rewind(start);
            self.footing.ground = None;
        }
        let strides = match is_striding {
            true => (level.length() / mover.body().inner_radius()).ceil().clamp(1.0, MAX_STRIDES),
            false => 1.0,
        };
        for _ in 0..strides as usize {
            if is_jump && self.footing.ceiling.is_none() {
                self.footing.ceiling = self.ascend(mover, rise / strides);
            }
            if is_striding {
                self.stride(mover, level / strides);
            }
            if !is_jump && self.footing.ground.is_none() {
                self.footing.ground = self.fall(mover, -rise / strides, may_slide);
            }
        }
        // Along a wall it may have crept into its skin. The next move might not ask to go anywhere.
        if self.footing.refused_step.is_some_and(|refusal| refusal != StepRefusal::Character) {
            mover.depenetrate(DVec3::ZERO);
        }
    }

    /// Moves a body that is carried or pushed. It climbs what it could walk over, but does not follow
    /// the ground down.
    pub fn displace(&mut self, mover: &mut Mover, motion: DVec3) {
        let (rise, level) = (self.slopes.rise(motion), self.slopes.level(motion));
        if rise > 0.0 {
            self.footing.ceiling = self.ascend(mover, rise).or(self.footing.ceiling);
        }
        if level.length() > NEGLIGIBLE_SHARE * motion.length() {
            self.go_level(mover, level, None, self.footing.ground.is_some());
        }
        if rise < 0.0 {
            self.fall(mover, -rise, true);
        }
    }

    /// A level move of about a radius or less.
    fn stride(&mut self, mover: &mut Mover, stride: DVec3) {
        let Some(ground) = self.footing.ground else {
            self.go_level(mover, stride, None, false);
            return;
        };
        let (start, from, before) = (mover.checkpoint(), mover.position, self.footing);
        let (mut shortened, mut may_climb) = (None, true);
        loop {
            let share = shortened.unwrap_or(1.0);
            let has_climbed = self.go_level(mover, stride * share, ground.slope, may_climb);
            let in_the_air = mover.checkpoint();
            // Running off the top of a ramp lifts the body, and a downward slope falls away from it.
            let climbed = self.slopes.rise(mover.position - from).max(0.0);
            let landing = self.snap(mover, climbed + self.follow_distance(stride.length()));

            let moved = self.slopes.level(mover.position - from);
            let (length, skin) = (stride.length(), 2.0 * mover.unit());
            let is_forwards = moved.dot(stride) >= -skin * length;
            if let Some(landing) =
                landing.filter(|_| is_forwards && moved.length() <= length + skin)
            {
                let rolls_off =
                    landing.is_on_edge() && self.slopes.rise(mover.position - from) < 0.0;
                let above = rolls_off.then(|| self.step_onto_one_way(mover, Some(landing.hit)));
                self.footing.ground = above.flatten().or(Some(landing));
                return;
            }
            // It may have slid along the foot of a steep slope. Only a part of that was asked for.
            let has_slipped =
                landing.is_some() && (!is_forwards || moved.length() <= MAX_SLIP * length);
            let asked = moved.dot(stride) / moved.length_squared();
            if has_slipped && asked > 0.0 && shortened.is_none() {
                shortened = Some(asked);
            } else if has_climbed {
                (shortened, may_climb) = (None, false);
            } else if has_slipped {
                return mover.rewind(start);
            } else {
                mover.rewind(in_the_air);
                self.footing.ground = self.step_onto_one_way(mover, Some(ground.hit));
                return;
            }
            mover.rewind(start);
            self.footing = before;
        }
    }

    /// How far the ground may fall away in a stride of this length.
    fn follow_distance(&self, stride: f64) -> f64 {
        match self.snap_distance {
            0.0 => 0.0,
            least => least.max(stride * self.slopes.steepest().min(2.0)),
        }
    }

    /// Goes straight up. Returns the ceiling that stopped it.
    fn ascend(&self, mover: &mut Mover, distance: f64) -> Option<Hit> {
        let (mut last, from) = (None, mover.position);
        mover.slide_until(self.slopes.up * distance, &mut |_, obstacle, _| {
            last = Some(hit_of(obstacle));
            if self.slopes.is_ceiling(obstacle.contact.normal) {
                Response::Stop
            } else {
                Response::Slide
            }
        });
        mover.record_corner();
        // Walls that close in stop it too, however upright they are.
        let is_jammed = self.slopes.rise(mover.position - from) < distance / 2.0;
        last.filter(|last| is_jammed || self.slopes.is_ceiling(last.normal.as_dvec3()))
    }
}

fn hit_of(obstacle: &Obstacle) -> Hit {
    Hit::at_contact(&obstacle.candidate, &obstacle.contact, 0.0)
}

//! The stepping logic of a walk: slopes, stairs and staying on the ground.

use super::Gait;
use super::mover::{Mover, Response};
use crate::primitive::Ray;
use crate::search::{Hit, Obstacle, Search};
use crate::tolerance::{LEAST_PROGRESS, MAX_COORDINATE, NEGLIGIBLE_SHARE, PARALLEL_ANGLE};
use bevy::{math::DVec3, prelude::*};

/// A long move is taken in strides of about a radius, so that it can take several stairs.
const MAX_STRIDES: f64 = 32.0;
/// How many times a stride may be halved when it would climb more than one stair.
const MAX_HALVINGS: u32 = 2;

pub(super) struct Walker {
    up: DVec3,
    /// The least upward component of a normal that counts as ground.
    least_rise: f64,
    step_height: f64,
    snap_distance: f64,
}

impl Walker {
    pub fn new(search: Search, gait: Gait) -> Option<Self> {
        let length =
            |length: f32| (!length.is_nan()).then(|| f64::from(length.clamp(0.0, MAX_COORDINATE)));
        // A slope exactly at the limit is walkable, however it was rounded. An upright wall never
        // is.
        let least_rise = ops::cos(gait.max_slope.clamp(0.0, core::f32::consts::FRAC_PI_2))
            - NEGLIGIBLE_SHARE as f32;
        Some(Self {
            up: search.motion(*gait.up)?.try_normalize()?,
            least_rise: (!least_rise.is_nan())
                .then(|| f64::from(least_rise).max(LEAST_PROGRESS))?,
            step_height: length(gait.step_height)?,
            snap_distance: length(gait.snap_distance)?,
        })
    }

    pub fn walk(&self, mover: &mut Mover, motion: DVec3) -> Option<Hit> {
        let rise = motion.dot(self.up);
        let level = motion - self.up * rise;
        // With a tilted `up`, a level motion has a small rise from rounding.
        let is_jump = rise > NEGLIGIBLE_SHARE * level.length();
        let mut ground = None;
        if is_jump {
            mover.slide(self.up * rise, |_, _| Response::Slide);
            mover.record_corner();
        } else {
            ground = self.snap(mover, 0.0);
        }

        if level.length_squared() > NEGLIGIBLE_SHARE.powi(2) * motion.length_squared() {
            let strides =
                (level.length() / mover.body().inner_radius()).ceil().clamp(1.0, MAX_STRIDES);
            for _ in 0..strides as usize {
                ground = self.stride(mover, level / strides, ground, MAX_HALVINGS);
            }
        }
        if ground.is_none() && !is_jump {
            ground = self.fall(mover, -rise);
        }
        ground
    }

    fn stride(
        &self,
        mover: &mut Mover,
        stride: DVec3,
        ground: Option<Hit>,
        halvings: u32,
    ) -> Option<Hit> {
        let (start, from) = (mover.checkpoint(), mover.position);
        let is_blocked = self.go_level(mover, stride);
        let ground = ground?;
        if is_blocked && self.step_height > 0.0 {
            let mut stepper = mover.clone();
            stepper.rewind(start);
            let landing = self.step(&mut stepper, stride);
            let gain = (stepper.position - mover.position).dot(stride.normalize());
            if let Some(landing) = landing.filter(|_| gain > mover.unit()) {
                if self.height_between(&ground, &landing) <= self.step_height + 2.0 * stepper.unit()
                {
                    *mover = stepper;
                    return Some(landing);
                }
                if let Some(halvings) = halvings.checked_sub(1) {
                    mover.rewind(start);
                    let halfway = self.stride(mover, stride / 2.0, Some(ground), halvings);
                    return self.stride(mover, stride / 2.0, halfway, halvings);
                }
            }
        }
        // Running off the top of a ramp lifts the body, and a downward slope falls away from it.
        let climbed = (mover.position - from).dot(self.up).max(0.0);
        let slope = (1.0 - self.least_rise * self.least_rise).sqrt() / self.least_rise;
        let follow = if self.snap_distance > 0.0 {
            self.snap_distance.max(stride.length() * slope.min(2.0))
        } else {
            0.0
        };
        self.snap(mover, climbed + follow)
    }

    /// Returns whether something too steep to walk on was in the way.
    fn go_level(&self, mover: &mut Mover, stride: DVec3) -> bool {
        let mut is_blocked = false;
        mover.slide(stride, |_, obstacle| {
            let normal = obstacle.contact.normal;
            let rise = normal.dot(self.up);
            if rise >= self.least_rise {
                return Response::Ramp(self.up);
            }
            is_blocked = true;
            if rise > PARALLEL_ANGLE {
                Response::Wall((normal - self.up * rise).normalize())
            } else {
                Response::Slide
            }
        });
        mover.record_corner();
        is_blocked
    }

    /// Goes up, along and down. Returns the ground there.
    fn step(&self, mover: &mut Mover, stride: DVec3) -> Option<Hit> {
        let from = mover.position;
        mover.slide(self.up * self.step_height, |_, _| Response::Stop);
        mover.record_corner();
        self.go_level(mover, stride);
        let raised = (mover.position - from).dot(self.up);
        self.fall(mover, raised + self.snap_distance)
    }

    /// The height of a step, less the rise that the old ground's slope explains.
    fn height_between(&self, old: &Hit, new: &Hit) -> f64 {
        let (offset, normal) = ((new.point - old.point).as_dvec3(), old.normal.as_dvec3());
        offset.dot(self.up).min(offset.dot(normal) / self.up.dot(normal))
    }

    /// Falls to the ground if it is within `distance`, and otherwise stays.
    fn snap(&self, mover: &mut Mover, distance: f64) -> Option<Hit> {
        let start = mover.checkpoint();
        // The skin is measured along the normal. Where the side of the body rests on an edge, it is
        // longer straight down.
        let skin = 64.0 * mover.unit() + (8.0 * mover.body().radius * mover.unit()).sqrt();
        let ground = self.fall(mover, distance + skin);
        if ground.is_none() {
            mover.rewind(start);
        }
        ground
    }

    /// Slides down until it reaches the ground.
    fn fall(&self, mover: &mut Mover, distance: f64) -> Option<Hit> {
        let mut ground = None;
        mover.slide(-self.up * distance, |mover, obstacle| {
            ground = self.ground_at(mover, obstacle);
            if ground.is_some() { Response::Stop } else { Response::Slide }
        });
        mover.record_corner();
        ground
    }

    /// The ground that an obstacle is, if any: a surface that is not too steep, or the edge of one.
    fn ground_at(&self, mover: &Mover, obstacle: &Obstacle) -> Option<Hit> {
        let (part, normal, body) =
            (&obstacle.candidate.part, obstacle.contact.normal, mover.body());
        let contact = Hit::at_contact(&obstacle.candidate, &obstacle.contact, 0.0);
        let rise = normal.dot(self.up);
        let is_edge = !part.is_rounded() && !obstacle.is_on_face();
        let is_low = body.radius * (1.0 - rise) <= self.step_height + 2.0 * mover.unit();
        if is_edge && rise > 0.0 && (is_low || rise >= self.least_rise) {
            // A round foot meets an edge at any angle, so use the surface just beyond the edge.
            let inset = body.radius / 64.0 + 8.0 * mover.unit();
            let beyond =
                obstacle.contact.point - (normal - self.up * rise).normalize_or_zero() * inset;
            let reach = inset / self.least_rise.max(0.125);
            let ray = Ray {
                origin: beyond + self.up * reach,
                direction: -self.up,
                length: 2.0 * reach,
                end: None,
            };
            let tread = mover.search.first_on(&ray);
            if let Some(tread) = tread.filter(|tread| {
                tread.normal.as_dvec3().dot(self.up) >= self.least_rise && tread.distance > 0.0
            }) {
                return Some(Hit { normal: tread.normal, ..contact });
            }
        }
        (rise >= self.least_rise).then_some(contact)
    }
}

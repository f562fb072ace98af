//! Falling, and what counts as ground: a gentle slope, the side of a step, or a wedge.

use super::{Walker, hit_of};
use crate::character::mover::{Constraint, Mover, Response, normals};
use crate::primitive::Ray;
use crate::search::{Hit, Obstacle};
use crate::tolerance::SAME_NORMAL_COSINE;
use bevy::{math::DVec3, prelude::*};
use core::f64::consts::FRAC_1_SQRT_2;

/// Whatever the steepest slope is, a round foot is on a tread once its edge is within 45° of
/// straight down. This is the sine and the cosine of that.
pub(super) const ON_TREAD: f64 = FRAC_1_SQRT_2;

#[derive(Clone, Copy, Debug)]
pub(in crate::character) struct Ground {
    pub hit: Hit,
    /// The contact's own normal, if that is not too steep.
    pub slope: Option<DVec3>,
}

impl Ground {
    /// Whether the body touches it at another angle than that of its surface.
    pub(super) fn is_on_edge(&self) -> bool {
        self.slope.is_none_or(|slope| slope.dot(self.hit.normal.as_dvec3()) < SAME_NORMAL_COSINE)
    }
}

impl Walker {
    /// Falls to the ground if it is within `distance`, and otherwise stays.
    pub(super) fn snap(&mut self, mover: &mut Mover, distance: f64) -> Option<Ground> {
        let start = mover.checkpoint();
        // The skin is measured along the normal. Where the side of the body rests on an edge, it is
        // longer straight down.
        let skin = 64.0 * mover.unit() + (8.0 * mover.body().radius * mover.unit()).sqrt();
        let ground = self.fall(mover, distance + skin, true);
        if ground.is_none() {
            mover.rewind(start);
        }
        ground
    }

    /// Goes down until it reaches the ground.
    pub(super) fn fall(
        &mut self,
        mover: &mut Mover,
        distance: f64,
        may_slide: bool,
    ) -> Option<Ground> {
        let (mut ground, mut steep, from) = (None, None::<Hit>, mover.position);
        mover.slide_until(-self.slopes.up * distance, &mut |mover, obstacle, touched| {
            ground = self.ground_at(mover, obstacle);
            if ground.is_some() {
                return Response::Stop;
            }
            let rise = |hit: &Hit| self.slopes.rise(hit.normal.as_dvec3());
            let least_steep = steep.filter(|old| rise(old) >= rise(&hit_of(obstacle)));
            let least_steep = steep.insert(least_steep.unwrap_or(hit_of(obstacle)));
            ground = self.wedge(*least_steep, obstacle, touched);
            if ground.is_none() && may_slide { Response::Slide } else { Response::Stop }
        });
        mover.record_corner();
        // Down any steep slope it would have gone much further. So it is jammed, as in a shaft.
        let least_drop = distance * self.slopes.most_lean.powi(2) / 4.0;
        if ground.is_none() && may_slide && self.slopes.rise(from - mover.position) < least_drop {
            ground = steep.and_then(|hit| self.held_up(hit, DVec3::ZERO));
        }
        self.footing.steep = steep.filter(|_| ground.is_none());
        ground
    }

    fn ground_at(&self, mover: &Mover, obstacle: &Obstacle) -> Option<Ground> {
        let ground = |obstacle: &Obstacle, tread: Hit| {
            let slope =
                Some(obstacle.contact.normal).filter(|&normal| self.slopes.is_ground(normal));
            Ground { hit: Hit { normal: tread.normal, ..hit_of(obstacle) }, slope }
        };
        let on_tread =
            |obstacle: &Obstacle| Some(ground(obstacle, self.tread_at(mover, obstacle)?));
        // At the foot of a steep slope the body touches the ground too, whichever it met first.
        let beside = || mover.touching(-self.slopes.up, |normal| self.slopes.is_ground(normal));
        on_tread(obstacle).or_else(|| on_tread(&beside()?)).or_else(|| {
            let holds_up = self.slopes.rise(obstacle.contact.normal) > 0.0;
            Some(ground(obstacle, holds_up.then(|| self.tread_above(mover, obstacle).ok())??))
        })
    }

    /// Steep surfaces are ground where together they stop a body from sliding down steeply.
    fn wedge(&self, hit: Hit, obstacle: &Obstacle, touched: &[Constraint]) -> Option<Ground> {
        let descent =
            self.slopes.gentle_descent(normals(touched).chain([obstacle.contact.normal]))?;
        self.held_up(hit, descent)
    }

    /// The ground of a body that can only slide down along `descent`.
    fn held_up(&self, hit: Hit, descent: DVec3) -> Option<Ground> {
        let normal = Dir3::new((self.slopes.up + descent).as_vec3()).ok()?;
        Some(Ground { hit: Hit { normal, ..hit }, slope: None })
    }

    /// The contact, if it is on a surface that is not too steep or is well over the edge of one.
    pub(super) fn tread_at(&self, mover: &Mover, obstacle: &Obstacle) -> Option<Hit> {
        let (slopes, normal) = (&self.slopes, obstacle.contact.normal);
        if slopes.rise(normal) >= slopes.least_rise.min(ON_TREAD)
            && !obstacle.candidate.part.is_rounded()
            && !obstacle.is_on_face()
        {
            // A round foot meets an edge at any angle, so use the surface just beyond the edge.
            let inset = mover.body().radius / 64.0 + 8.0 * mover.unit();
            let beyond = obstacle.contact.point - slopes.level(normal).normalize_or_zero() * inset;
            let reach = inset / slopes.least_rise.max(0.125);
            if let Some(tread) = self.ground_below(mover, beyond + slopes.up * reach, 2.0 * reach) {
                return Some(Hit { normal: tread.normal, ..hit_of(obstacle) });
            }
        }
        slopes.is_ground(normal).then(|| hit_of(obstacle))
    }

    /// What a ray that goes straight down hits, if that is not too steep.
    pub(super) fn ground_below(&self, mover: &Mover, origin: DVec3, length: f64) -> Option<Hit> {
        let hit =
            mover.search.first_on(&Ray { origin, direction: -self.slopes.up, length, end: None });
        hit.filter(|hit| self.slopes.is_ground(hit.normal.as_dvec3()) && hit.distance > 0.0)
    }
}

//! Tells ground, walls and ceilings apart by their normals.

use crate::character::clip::clip;
use crate::tolerance::{LEAST_PROGRESS, NEGLIGIBLE_SHARE, UPRIGHT_SINE};
use bevy::math::{DVec3, ops};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(in crate::character) struct Slopes {
    pub up: DVec3,
    /// The cosine and the sine of the steepest slope that is ground.
    pub least_rise: f64,
    pub most_lean: f64,
}

impl Slopes {
    pub fn new(up: DVec3, max_slope: f32) -> Option<Self> {
        // A slope exactly at the limit is walkable, however it was rounded. An upright wall never is.
        let cosine = ops::cos(max_slope.clamp(0.0, core::f32::consts::FRAC_PI_2));
        let least_rise = (f64::from(cosine) - NEGLIGIBLE_SHARE).max(LEAST_PROGRESS);
        let most_lean = (1.0 - least_rise * least_rise).sqrt();
        (!cosine.is_nan()).then_some(Self { up: up.try_normalize()?, least_rise, most_lean })
    }

    pub fn rise(&self, vector: DVec3) -> f64 {
        vector.dot(self.up)
    }

    pub fn level(&self, vector: DVec3) -> DVec3 {
        vector.reject_from_normalized(self.up)
    }

    /// The rise over the run of the steepest ground.
    pub fn steepest(&self) -> f64 {
        self.most_lean / self.least_rise
    }

    pub fn is_ground(&self, normal: DVec3) -> bool {
        self.rise(normal) >= self.least_rise
    }

    /// Too steep to walk on, or to duck under.
    pub fn is_steep(&self, normal: DVec3) -> bool {
        self.rise(normal).abs() < self.least_rise
    }

    /// Whether it stops a jump. A steep overhang is a wall as well.
    pub fn is_ceiling(&self, normal: DVec3) -> bool {
        self.rise(normal) < -UPRIGHT_SINE
    }

    /// The way that a body slides down between surfaces, if that is no steeper than ground.
    pub fn gentle_descent(&self, normals: impl Iterator<Item = DVec3> + Clone) -> Option<DVec3> {
        Some(clip(-self.up, normals)).filter(|descent| descent.length() <= self.most_lean)
    }

    /// What is left of a velocity in the air, after meeting surfaces with these normals.
    pub fn clip(&self, velocity: DVec3, normals: impl Iterator<Item = DVec3> + Clone) -> DVec3 {
        let walls = normals.clone().filter(|&normal| self.is_steep(normal));
        let level = clip(self.level(velocity), walls.map(|normal| self.level(normal).normalize()));
        let is_capped = normals.clone().any(|normal| self.is_ceiling(normal));
        level + self.up * self.rise(velocity).min(if is_capped { 0.0 } else { f64::INFINITY })
    }
}

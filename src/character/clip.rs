//! Clips a motion against contact normals.

use crate::tolerance::{NEGLIGIBLE_SHARE, PARALLEL_ANGLE};
use arrayvec::ArrayVec;
use bevy::math::DVec3;

/// The nearest vector to `desired` that has no component against any of the unit `normals`.
pub(super) fn clip(desired: DVec3, normals: impl Iterator<Item = DVec3> + Clone) -> DVec3 {
    let slack = 0.5 * PARALLEL_ANGLE;
    let goes_into = |motion: DVec3, normal: DVec3| motion.dot(normal) < -slack * motion.length();
    let mut active = ArrayVec::<DVec3, 12>::new();
    let mut motion = desired;
    loop {
        let worst = normals.clone().min_by(|a, b| motion.dot(*a).total_cmp(&motion.dot(*b)));
        let Some(normal) = worst.filter(|&normal| goes_into(motion, normal)) else {
            return motion;
        };
        // The result must lie in this surface: anywhere in it, or along its crease with an earlier
        // one.
        let creases = active.iter().filter_map(|other| normal.cross(*other).try_normalize());
        motion = core::iter::once(desired.reject_from_normalized(normal))
            .chain(creases.map(|crease| desired.project_onto_normalized(crease)))
            .filter(|&option| !active.iter().any(|&other| goes_into(option, other)))
            .max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))
            .unwrap_or_default();
        // A motion straight into a surface leaves only rounding error after clipping.
        if motion.length_squared() <= NEGLIGIBLE_SHARE.powi(2) * desired.length_squared()
            || active.try_push(normal).is_err()
        {
            return DVec3::ZERO;
        }
    }
}

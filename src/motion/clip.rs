//! The motion nearest to a wish that goes into none of some surfaces.

use crate::part::PARALLEL;
use arrayvec::ArrayVec;
use bevy::math::DVec3;

/// `wish` projected onto the cone of vectors with no part against any of the unit `normals`.
pub(super) fn clip(wish: DVec3, normals: impl Iterator<Item = DVec3> + Clone) -> DVec3 {
    let slack = 0.5 * PARALLEL;
    let goes_into = |motion: DVec3, normal: DVec3| motion.dot(normal) < -slack * motion.length();
    let mut binding = ArrayVec::<DVec3, 12>::new();
    let mut motion = wish;
    loop {
        let worst = normals.clone().min_by(|a, b| motion.dot(*a).total_cmp(&motion.dot(*b)));
        let Some(normal) = worst.filter(|&normal| goes_into(motion, normal)) else {
            return motion;
        };
        // The answer now lies on this surface: freely, or along its crease with an earlier one.
        let creases = binding.iter().filter_map(|other| normal.cross(*other).try_normalize());
        motion = core::iter::once(wish.reject_from_normalized(normal))
            .chain(creases.map(|crease| wish.project_onto_normalized(crease)))
            .filter(|&option| !binding.iter().any(|&other| goes_into(option, other)))
            .max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))
            .unwrap_or_default();
        // What is left of a wish straight into a surface is rounding, with no direction to trust.
        if motion.length_squared() <= 1e-12 * wish.length_squared()
            || binding.try_push(normal).is_err()
        {
            return DVec3::ZERO;
        }
    }
}

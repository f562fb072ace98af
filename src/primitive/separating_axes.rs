//! The axes that can separate two convex cores, and the gaps along them.

use super::Core;
use crate::{space::Space, tolerance::DEGENERATE_SINE_SQUARED};
use bevy::math::DVec3;

/// Whether `test` holds for the faces of the part, then those of the body, and then the cross
/// products of their edges. It gets an axis of any length, the gaps along it and against it times
/// that length, and whether it is a face of the part.
#[inline(always)]
pub(super) fn all_gaps(
    body: &Core,
    part: &Core,
    space: Space,
    mut test: impl FnMut(DVec3, [f64; 2], bool) -> bool,
) -> bool {
    let gaps = |body: [f64; 2], part: [f64; 2]| [body[0] - part[1], part[0] - body[1]];
    let passes_faces = part.all_slabs(
        space,
        #[inline(always)]
        |axis, range| axis == DVec3::ZERO || test(axis, gaps(body.range(axis), range), true),
    ) && body.all_slabs(
        space,
        #[inline(always)]
        |axis, range| axis == DVec3::ZERO || test(axis, gaps(range, part.range(axis)), false),
    );
    if !passes_faces {
        return false;
    }
    if space == Space::Planar || body.edge_count() == 0 {
        return true;
    }
    for index in 0..part.edge_count() {
        let (own, wings) = part.edge(index);
        for index in 0..body.edge_count() {
            let (other, other_wings) = body.edge(index);
            let axis = own.cross(other);
            // An edge can touch only if both of its faces lean the same way from the axis.
            let lean_alike = |[left, right]: [DVec3; 2]| axis.dot(left) * axis.dot(right) >= 0.0;
            let can_touch = wings.is_none_or(lean_alike)
                && other_wings.is_none_or(lean_alike)
                && axis.length_squared()
                    > DEGENERATE_SINE_SQUARED * own.length_squared() * other.length_squared();
            if can_touch && !test(axis, gaps(body.range(axis), part.range(axis)), false) {
                return false;
            }
        }
    }
    true
}

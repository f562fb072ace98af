//! The outline around the cuts through a grid's tiles: each side, less what other tiles cover.

use super::chain::{self, Chain, Side};
use bevy::math::{IVec3, UVec3};
use bevy::platform::collections::HashMap;

/// `tolerance` is how far the plane may have moved a corner.
pub(super) fn union(cuts: impl Iterator<Item = (UVec3, Chain)>, tolerance: f64) -> Vec<Chain> {
    let (loops, thin): (Vec<_>, Vec<_>) = cuts.partition(|(_, cut)| cut.is_closed);
    let by_cell: HashMap<IVec3, usize> =
        loops.iter().map(|(cell, _)| cell.as_ivec3()).zip(0..).collect();
    let steps = Vec::from_iter(
        (0..27).filter(|&i| i != 13).map(|i| IVec3::new(i % 3, i / 3 % 3, i / 9) - 1),
    );

    let (mut sides, mut near, mut covered) = (Vec::new(), Vec::new(), Vec::new());
    for (own, (cell, cut)) in loops.iter().enumerate() {
        near.clear();
        near.extend(
            steps.iter().filter_map(|step| by_cell.get(&(cell.as_ivec3() + step)).copied()),
        );
        for side @ [start, end] in cut.sides() {
            covered.clear();
            covered.extend(
                near.iter().filter_map(|&other| {
                    covered_range(side, &loops[other].1, other < own, tolerance)
                }),
            );
            covered.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]));
            let mut reached = 0.0;
            for &[from, to] in covered.iter().chain(&[[1.0; 2]]) {
                if from > reached {
                    sides.push([start.lerp(end, reached), start.lerp(end, from)]);
                }
                reached = to.max(reached);
            }
        }
    }
    // Each of two ends that belong together can be off by the tolerance.
    chain::weld_ends(sides.as_flattened_mut(), 2.0 * tolerance);
    sides.retain(|[start, end]| start != end);
    let mut chains = chain::join_ends(chain::link(&sides), 2.0 * tolerance, true);
    chains.retain(|chain| chain.points.len() > 2);
    chains.extend(chain::join_thin(thin.into_iter().map(|(_, cut)| cut), tolerance));
    chains
}

/// The range of a side, from 0 to 1, that is in a convex loop or against it. Where both have the same
/// side, only the earlier keeps it.
fn covered_range(
    side @ [start, end]: Side,
    other: &Chain,
    is_earlier: bool,
    tolerance: f64,
) -> Option<[f64; 2]> {
    let [mut from, mut to] = [0f64, 1.0];
    for [a, b] in other.sides() {
        let reach = tolerance * tolerance * a.distance_squared(b);
        let depths = side.map(|point| (b - a).perp_dot(point - a));
        match depths.map(|depth| if depth * depth <= reach { 0.0 } else { depth }) {
            [0.0, 0.0] if is_earlier || (b - a).dot(end - start) < 0.0 => {}
            [..=0.0, ..=0.0] => return None,
            [first @ ..0.0, last] => from = from.max(first / (first - last)),
            [first, last @ ..0.0] => to = to.min(first / (first - last)),
            _ => {}
        }
    }
    (from < to).then_some([from, to])
}

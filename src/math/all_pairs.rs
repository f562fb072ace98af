//! Every intersection in a set of segments.

use super::{SegmentIntersection, intersect::intersect_finite};
use crate::bvh::{
    BRUTE_FORCE_LIMIT, Bvh, LANES, SimdTarget, Simplices, brute_force_pairs, dispatch,
};
use crate::space::Space;
use crate::tolerance::MAX_COORDINATE;
use bevy::math::Vec2;

/// What [`intersect_segments`](super::intersect_segments) says of every pair that meets. Each pair
/// of indices has the lower first, and the pairs are in order. Segments that are not finite meet nothing.
///
/// ```
/// # use bevy::math::vec2;
/// # use bevy_geometry_probe::math::*;
/// let [a, b, c] = [vec2(0.0, 0.0), vec2(1.0, 0.0), vec2(0.0, 1.0)];
/// let corners = all_intersections(&[[a, b], [b, c], [c, a]]);
/// let pairs: Vec<_> = corners.iter().map(|(pair, _)| *pair).collect();
/// assert_eq!(pairs, [[0, 1], [0, 2], [1, 2]]);
/// ```
pub fn all_intersections(segments: &[[Vec2; 2]]) -> Vec<([u32; 2], SegmentIntersection)> {
    let mut found = Vec::with_capacity(segments.len() + segments.len() / 2);
    let mut decide = |candidates: Vec<[u32; 2]>| {
        for pair @ [a, b] in candidates {
            if let Some(meeting) = intersect_finite(segments[a as usize], segments[b as usize]) {
                found.push((pair, meeting));
            }
        }
    };
    if segments.len() <= BRUTE_FORCE_LIMIT {
        decide(brute_force_pairs(segments));
        return found;
    }

    let target = SimdTarget::new(Space::Planar);
    let tree = tree_of(target, segments);
    let leaves = Vec::from_iter(0..tree.leaves().len() as u32);
    let part = |(leaf, lane): (usize, usize)| tree.leaves()[leaf].parts[lane];
    let mut candidates = Vec::with_capacity(2 * segments.len());
    // Deciding in rounds bounds the memory spent on near misses.
    let (round, mut rounds) = (4 * segments.len(), 1);
    tree.pairs(
        target,
        &leaves,
        |_| [!0; LANES],
        |_| 0xff,
        |here, there| {
            let (a, b) = (part(here), part(there));
            candidates.push([a.min(b), a.max(b)]);
            if candidates.len() > round {
                decide(in_order(&candidates, segments.len()));
                candidates.clear();
                rounds += 1;
            }
            true
        },
    );
    decide(in_order(&candidates, segments.len()));
    if rounds > 1 {
        found.sort_by_key(|(pair, _)| *pair);
    }
    found
}

/// Leaves out the segments that are not finite.
fn tree_of(target: SimdTarget, segments: &[[Vec2; 2]]) -> Bvh<Simplices<2>> {
    let is_finite = |&index: &u32| segments[index as usize].iter().all(|end| end.is_finite());
    // Scaling by a power of two brings any finite input into the tree's range.
    let is_far = |end: &Vec2| (end.abs().max_element() > MAX_COORDINATE) & end.is_finite();
    let has_far = segments.as_flattened().iter().fold(false, |any, end| any | is_far(end));
    let scale = if has_far { 0.5f32.powi(90) } else { 1.0 };
    let scaled = |index: u32| {
        let [start, end] = segments[index as usize];
        [start * scale, end * scale]
    };
    dispatch!(target, |_simd| Bvh::build_hilbert(
        (0..segments.len() as u32).filter(is_finite),
        scaled
    ))
}

/// Sorts pairs of indices below `count` by counting: by the second index, then stably by the first.
fn in_order(pairs: &[[u32; 2]], count: usize) -> Vec<[u32; 2]> {
    let by = |which: usize, pairs: &[[u32; 2]]| {
        let mut starts = vec![0u32; count + 1];
        pairs.iter().for_each(|pair| starts[pair[which] as usize + 1] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut sorted = vec![[0; 2]; pairs.len()];
        for pair in pairs {
            let start = &mut starts[pair[which] as usize];
            sorted[*start as usize] = *pair;
            *start += 1;
        }
        sorted
    };
    by(0, &by(1, pairs))
}

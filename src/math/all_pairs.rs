//! Every intersection in a set of segments.

use super::{SegmentIntersection, intersect::intersect_finite};
use crate::tree::{Bounds, MAX_COORDINATE, Simplices, Space, Tree, dispatch};
use bevy::math::Vec2;
use fearless_simd::Level;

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
    let is_finite = |[a, b]: &[Vec2; 2]| a.is_finite() && b.is_finite();
    // Scaling by a power of two brings any finite input into the tree's range.
    let finite = segments.iter().filter(|segment| is_finite(segment));
    let bounds = finite.fold(Bounds::EMPTY, |all, ends| {
        all.union(Bounds::around(&ends.map(|end| end.extend(0.0))))
    });
    let scale = if bounds.magnitude() > MAX_COORDINATE { 0.5f32.powi(90) } else { 1.0 };
    let tree = Tree::<Simplices<2>>::build(Space::Planar, segments.len(), |index| {
        is_finite(&segments[index]).then(|| segments[index].map(|end| (end * scale).extend(0.0)))
    });

    let mut candidates: Vec<[u32; 2]> = Vec::with_capacity(2 * segments.len());
    let part = |(leaf, lane): (usize, usize)| tree.leaves()[leaf].parts[lane];
    let mut found = Vec::with_capacity(segments.len() + segments.len() / 2);
    let mut decide = |candidates: &mut Vec<[u32; 2]>| {
        found.extend(in_order(candidates, segments.len()).into_iter().filter_map(|pair| {
            let [a, b] = pair.map(|index| segments[index as usize]);
            Some((pair, intersect_finite(a, b)?))
        }));
        candidates.clear();
    };
    // Deciding in rounds bounds the memory spent on near misses.
    let round = 4 * segments.len();
    let mut rounds = 1;
    dispatch!(Level::new(), |simd| tree.pairs::<_, 2>(
        simd,
        0..tree.leaves().len(),
        !0,
        |_| 0xff,
        |here, there| {
            let (a, b) = (part(here), part(there));
            candidates.push([a.min(b), a.max(b)]);
            if candidates.len() > round {
                decide(&mut candidates);
                rounds += 1;
            }
            true
        }
    ));
    decide(&mut candidates);
    if rounds > 1 {
        found.sort_by_key(|(pair, _)| *pair);
    }
    found
}

/// Sorts pairs of indices below `count` by counting: by the second index, then stably by the first.
fn in_order(pairs: &[[u32; 2]], count: usize) -> Vec<[u32; 2]> {
    let by = |which: usize, pairs: &[[u32; 2]]| {
        let mut starts = vec![0u32; count + 1];
        pairs.iter().for_each(|pair| starts[pair[which] as usize + 1] += 1);
        (0..count).for_each(|index| starts[index + 1] += starts[index]);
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

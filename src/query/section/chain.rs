//! Joins the sides of a cut end to end.

use crate::math::weld::weld;
use crate::tolerance::SAME_NORMAL_COSINE;
use bevy::math::DVec2;
use core::cmp::Ordering;

/// From the first point to the second, with the shape's inside on its left.
pub(super) type Side = [DVec2; 2];

/// A run of sides, in the plane's coordinates.
pub(super) struct Chain {
    pub points: Vec<DVec2>,
    pub is_closed: bool,
}

const NONE: u32 = u32::MAX;

impl Chain {
    pub fn sides(&self) -> impl Iterator<Item = Side> {
        let next = self.points.iter().skip(1).chain(self.points.first().filter(|_| self.is_closed));
        self.points.iter().zip(next).map(|(&start, &end)| [start, end])
    }
}

/// Twice the signed area inside sides that make loops. `near` is any point near them.
pub(super) fn double_area(sides: impl Iterator<Item = Side>, near: DVec2) -> f64 {
    sides.map(|[a, b]| (a - near).perp_dot(b - near)).sum()
}

/// Whether sides that make loops surround a point, by the even-odd rule.
pub(super) fn surround(sides: impl Iterator<Item = Side>, point: DVec2) -> bool {
    let crosses = |&[a, b]: &Side| {
        (a.y > point.y) != (b.y > point.y) && ((b - a).perp_dot(point - a) > 0.0) == (b.y > a.y)
    };
    sides.filter(crosses).count() % 2 == 1
}

pub(super) fn compare(a: DVec2, b: DVec2) -> Ordering {
    a.to_array().partial_cmp(&b.to_array()).unwrap_or(Ordering::Equal)
}

/// Makes ends that are within `tolerance` of each other the same.
pub(super) fn weld_ends(ends: &mut [DVec2], tolerance: f64) {
    let welded = weld(ends.iter().map(|end| end.extend(0.0)), tolerance);
    ends.iter_mut().zip(welded).for_each(|(end, welded)| *end = welded.truncate());
}

/// Joins each side to one that starts exactly where it ends. Where several do, it takes the sharpest
/// left turn, which keeps apart two loops that touch.
pub(super) fn link(sides: &[Side]) -> Vec<Chain> {
    // A hash table of the starts. Each bucket is a list through `others`.
    let bits = (4 * sides.len().max(1)).next_power_of_two().trailing_zeros();
    let bucket = |point: DVec2| {
        // Adding zero makes -0 into 0.
        let hash = (point.x + 0.0).to_bits() ^ (point.y + 0.0).to_bits().rotate_left(29);
        ((hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - bits)) as usize
    };
    let mut table = vec![NONE; (1 << bits) + 3 * sides.len()];
    let (buckets, rest) = table.split_at_mut(1 << bits);
    let (others, rest) = rest.split_at_mut(sides.len());
    let (next, previous) = rest.split_at_mut(sides.len());
    for (index, side) in sides.iter().enumerate() {
        others[index] = core::mem::replace(&mut buckets[bucket(side[0])], index as u32);
    }
    let mut linked = 0;
    for (index, &side) in sides.iter().enumerate() {
        let (mut other, mut best) = (buckets[bucket(side[1])], NONE);
        while let Some(&after) = sides.get(other as usize) {
            if after[0] == side[1]
                && previous[other as usize] == NONE
                && sides.get(best as usize).is_none_or(|&best| turn(side, after) > turn(side, best))
            {
                best = other;
            }
            other = others[other as usize];
        }
        if best != NONE {
            (next[index], previous[best as usize], linked) = (best, index as u32, linked + 1);
        }
    }

    let (mut chains, mut left) = (Vec::new(), sides.len());
    // Open chains first, from their starts. Every side that is then left is in a loop.
    for is_closed in [false, true].into_iter().skip(usize::from(linked == sides.len())) {
        for first in 0..sides.len() {
            let is_start = if is_closed { next[first] != NONE } else { previous[first] == NONE };
            if !is_start {
                continue;
            }
            // There are often only a few chains. If there are many, they are short.
            let mut points = Vec::with_capacity(if chains.len() < 4 { left + 1 } else { 8 });
            let mut at = first;
            loop {
                points.push(sides[at][0]);
                match core::mem::replace(&mut next[at], NONE) {
                    after if after == NONE || after as usize == first => break,
                    after => at = after as usize,
                }
            }
            left -= points.len();
            points.extend((!is_closed).then_some(sides[at][1]));
            chains.push(Chain { points, is_closed });
            if left == 0 {
                return chains;
            }
        }
    }
    chains
}

/// Grows with the angle that `after` turns to the left. Turning right round is the least.
#[cold]
fn turn(side: Side, after: Side) -> f64 {
    let [from, to] = [side, after].map(|[start, end]| (end - start).normalize_or_zero());
    let (cosine, sine) = (from.dot(to), from.perp_dot(to));
    if sine > 0.0 && cosine > -SAME_NORMAL_COSINE { 1.0 - cosine } else { cosine - 1.0 }
}

/// Joins open chains whose ends are within `tolerance`, turning them round where needed. If they
/// `must_close`, each end that is left joins the nearest other.
pub(super) fn join_ends(mut chains: Vec<Chain>, tolerance: f64, must_close: bool) -> Vec<Chain> {
    let mut open = Vec::from_iter(chains.extract_if(.., |chain| !chain.is_closed));
    if open.is_empty() {
        return chains;
    }
    // Chain `i` has the ends `2 * i` and `2 * i + 1`.
    let both_ends = |it: &Chain| [it.points[0], it.points[it.points.len() - 1]];
    let mut ends = Vec::from_iter(open.iter().flat_map(both_ends));
    weld_ends(&mut ends, tolerance);
    let (mut order, mut partners) = (Vec::from_iter(0..ends.len()), vec![None; ends.len()]);
    order.sort_by(|&a, &b| compare(ends[a], ends[b]).then((a % 2).cmp(&(b % 2))));
    let mut loose = Vec::<usize>::new();
    for mut group in order.chunk_by(|&a, &b| ends[a] == ends[b]) {
        // Starts are at the front and ends at the back, so this turns as few chains as it can.
        while let [a, between @ .., b] = group {
            (partners[*a], partners[*b], group) = (Some(*b), Some(*a), between);
        }
        loose.extend(group.iter().filter(|_| must_close));
    }
    while let Some(a) = loose.pop() {
        let distance = |place: usize| ends[loose[place]].distance_squared(ends[a]).to_bits();
        let Some(nearest) = (0..loose.len()).min_by_key(|&place| distance(place)) else { break };
        let b = loose.swap_remove(nearest);
        (partners[a], partners[b]) = (Some(b), Some(a));
    }

    // Free starts go first, then free ends, and then the loops.
    let mut firsts = Vec::from_iter(0..ends.len());
    firsts.sort_by_key(|&end| (partners[end].is_some(), end % 2));
    for first in firsts {
        let (mut points, mut at) = (Vec::new(), Some(first));
        while let Some(entry) = at.filter(|&entry| !open[entry / 2].points.is_empty()) {
            let mut run = core::mem::take(&mut open[entry / 2].points);
            if entry % 2 == 1 {
                run.reverse();
            }
            at = partners[entry ^ 1];
            // The next chain starts with the same point, unless a wider gap was closed.
            if at.is_some_and(|next| ends[next] == ends[entry ^ 1]) {
                run.pop();
            }
            points.extend(run);
        }
        if !points.is_empty() {
            chains.push(Chain { points, is_closed: at.is_some() });
        }
    }
    chains
}

/// Directs loops that run either way, so that the inside by the even-odd rule is on their left.
pub(super) fn orient_loops(mut chains: Vec<Chain>) -> Vec<Chain> {
    let loops = Vec::from_iter(chains.extract_if(.., |chain| chain.is_closed));
    let bounds = Vec::from_iter(loops.iter().map(|it| {
        let widened = |[low, high]: [DVec2; 2], &point| [low.min(point), high.max(point)];
        it.points.iter().fold([DVec2::MAX, DVec2::MIN], widened)
    }));
    let has_inside_on_left = |side @ [a, b]: Side| {
        let middle = a.midpoint(b);
        let near = loops
            .iter()
            .zip(&bounds)
            .filter(|(_, [low, high])| middle.clamp(*low, *high) == middle);
        let others = near.flat_map(|(it, _)| it.sides()).filter(|&other| other != side);
        // The test looks along +x, so the side is first turned to be steep.
        let is_steep = (b - a).y.abs() >= (b - a).x.abs();
        let turned = |point: DVec2| if is_steep { point } else { point.perp() };
        surround(others.map(|other| other.map(turned)), turned(middle)) != (turned(b - a).y > 0.0)
    };
    // A loop can cross itself or another only at a corner that they share.
    let mut corners = Vec::from_iter(loops.iter().flat_map(|it| it.points.iter().copied()));
    corners.sort_unstable_by(|a, b| compare(*a, *b));
    let is_shared = |point| {
        corners.get(corners.partition_point(|&it| compare(it, point).is_lt()) + 1) == Some(&point)
    };
    let (mut sides, mut is_forwards) = (Vec::new(), true);
    for (index, side @ [a, b]) in loops.iter().flat_map(|it| it.sides().enumerate()) {
        if index == 0 || is_shared(a) {
            is_forwards = has_inside_on_left(side);
        }
        sides.push(if is_forwards { side } else { [b, a] });
    }
    chains.extend(join_ends(link(&sides), 0.0, true));
    chains
}

/// Joins the cuts through thin parts, which are lines and single points.
pub(super) fn join_thin(cuts: impl Iterator<Item = Chain>, tolerance: f64) -> Vec<Chain> {
    let mut sides = Vec::from_iter(cuts.map(|it| [it.points[0], it.points[it.points.len() - 1]]));
    weld_ends(sides.as_flattened_mut(), tolerance);
    sides.sort_unstable_by(|a, b| compare(a[0], b[0]).then(compare(a[1], b[1])));
    sides.dedup();
    let points = Vec::from_iter(sides.extract_if(.., |[start, end]| start == end));
    let mut ends = sides.as_flattened().to_vec();
    ends.sort_unstable_by(|a, b| compare(*a, *b));
    let is_alone = |[point, _]: &Side| ends.binary_search_by(|end| compare(*end, *point)).is_err();
    let mut chains = orient_loops(join_ends(link(&sides), 0.0, false));
    chains.extend(
        points
            .into_iter()
            .filter(is_alone)
            .map(|[point, _]| Chain { points: vec![point], is_closed: false }),
    );
    chains
}

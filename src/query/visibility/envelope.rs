//! The nearest edge in every direction from a point: the lower envelope, by divide and conquer.
//!
//! A direction is a *bearing* from 0 to 4: how far round the square `|x| + |y| = 1` it points.
//! Within a side of the square, the nearness of a wall is linear in the bearing.

use super::edge::Edge;
use bevy::math::DVec2;

pub(super) const FULL_TURN: f64 = 4.0;

#[inline]
pub(super) fn bearing(direction: DVec2) -> f64 {
    let height = direction.y / direction.abs().element_sum();
    if direction.x < 0.0 {
        2.0 - height
    } else if height < 0.0 {
        FULL_TURN + height
    } else {
        height
    }
}

#[inline]
pub(super) fn direction(bearing: f64) -> DVec2 {
    let x = (bearing - 2.0).abs() - 1.0;
    DVec2::new(x, (1.0 - x.abs()).copysign(2.0 - bearing))
}

/// The bearing of the corner of the square that is at or before a bearing.
#[inline]
fn corner_before(bearing: f64) -> f64 {
    f64::from(bearing as i32)
}

/// The directions anticlockwise from the first vector to the second, over at most 180°.
pub(super) type Wedge = [DVec2; 2];

/// The ranges of bearings in a wedge, up to the bearing `last`. There are at most two.
#[inline]
pub(super) fn bearings_in([from, to]: Wedge, last: f64) -> impl Iterator<Item = (f64, f64)> {
    let (from, to) = (bearing(from), bearing(to));
    let ranges =
        if from - to > 1.0 { [(from, FULL_TURN), (0.0, to)] } else { [(from, to), (0.0, 0.0)] };
    // Rounding can swap the two bearings of a wall that is almost edge-on.
    let ranges = ranges.into_iter().filter(|(from, to)| to - from < 3.0);
    ranges.map(move |(from, to)| (from, to.min(last))).filter(|(from, to)| from < to)
}

/// An edge between two bearings. It never goes round a corner of the square.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Span {
    pub start: f64,
    pub end: f64,
    pub edge: Edge,
}

impl Span {
    /// The spans that make up an edge between any two bearings.
    #[inline]
    pub fn split(edge: Edge, mut start: f64, to: f64) -> impl Iterator<Item = Self> {
        core::iter::from_fn(move || {
            let end = to.min(corner_before(start) + 1.0);
            (start < end).then(|| Self { start: core::mem::replace(&mut start, end), end, edge })
        })
    }

    /// The squared distance to its farthest point, which is at an end.
    #[inline]
    pub fn depth_squared(&self) -> f64 {
        let at = |bearing| self.edge.depth_squared(direction(bearing));
        at(self.start).max(at(self.end))
    }
}

/// Spans in order of bearing, from 0 and with no gaps.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Envelope {
    spans: Vec<Span>,
}

impl Envelope {
    /// One edge, from bearing 0 to `last`.
    pub fn of(edge: Edge, last: f64) -> Self {
        Self { spans: Span::split(edge, 0.0, last).collect() }
    }

    pub fn spans(&self) -> &[Span] {
        &self.spans
    }

    pub fn last_bearing(&self) -> f64 {
        self.spans.last().map_or(0.0, |span| span.end)
    }

    /// `None` outside the envelope's bearings. Where two spans meet, the edge of each.
    pub fn edges_at(&self, bearing: f64) -> Option<[Edge; 2]> {
        let index = self.spans.partition_point(|span| span.end < bearing);
        let span = self.spans.get(index)?;
        let next = self.spans.get(index + 1).filter(|_| span.end == bearing).unwrap_or(span);
        Some([span.edge, next.edge])
    }

    /// The nearer of this and another in each direction.
    pub fn merged(&self, other: &Self) -> Self {
        let mut spans = Vec::with_capacity(self.spans.len() + other.spans.len());
        merge(&self.spans, &other.spans, &mut spans);
        Self { spans }
    }

    /// Adds spans, which must not go past the last bearing. For n of them this takes O(n log n),
    /// and one pass over the spans so far.
    pub fn add(&mut self, mut spans: Vec<Span>) {
        // A merge sort. Each run of spans that are in order is already an envelope, with gaps.
        let mut merged = Vec::with_capacity(2 * spans.len());
        let is_in_order = |a: &Span, b: &Span| a.end <= b.start;
        while !spans.is_sorted_by(is_in_order) {
            let mut runs = spans.chunk_by(is_in_order);
            while let Some(run) = runs.next() {
                merge(run, runs.next().unwrap_or_default(), &mut merged);
            }
            core::mem::swap(&mut spans, &mut merged);
            merged.clear();
        }
        merge(&self.spans, &spans, &mut merged);
        self.spans = merged;
    }
}

/// Appends the lower envelope of two runs of spans, which may have gaps. The first wins a tie.
fn merge(mut first: &[Span], mut second: &[Span], merged: &mut Vec<Span>) {
    let mut done = 0.0;
    while let ([a, ..], [b, ..]) = (first, second) {
        let (a_start, b_start) = (a.start.max(done), b.start.max(done));
        if a_start == b_start {
            done = a.end.min(b.end);
            push_nearer(merged, [a.edge, b.edge], a_start, done);
        } else {
            let (alone, start, next) =
                if a_start < b_start { (a, a_start, b_start) } else { (b, b_start, a_start) };
            done = alone.end.min(next);
            push(merged, alone.edge, start, done);
        }
        first = &first[usize::from(a.end <= done)..];
        second = &second[usize::from(b.end <= done)..];
    }
    for span in first.iter().chain(second) {
        push(merged, span.edge, span.start.max(done), span.end);
    }
}

/// Appends whichever of two edges is nearer, in each direction between two bearings.
#[inline(always)]
fn push_nearer(spans: &mut Vec<Span>, [a, b]: [Edge; 2], start: f64, end: f64) {
    let (Edge::Wall(first), Edge::Wall(second)) = (a, b) else {
        return push_nearer_curve(spans, [a, b], start, end);
    };
    let lead = |bearing| (second - first).dot(direction(bearing));
    let nearer = |lead: f64| if lead > 0.0 { b } else { a };
    let (at_start, at_end) = (lead(start), lead(end));
    if at_start * at_end >= 0.0 {
        return push(spans, nearer(at_start + at_end), start, end);
    }
    let crossing = (start + (end - start) * at_start / (at_start - at_end)).min(end);
    push(spans, nearer(at_start), start, crossing);
    push(spans, nearer(at_end), crossing, end);
}

/// The same, where one of the edges is curved or both are.
fn push_nearer_curve(spans: &mut Vec<Span>, [a, b]: [Edge; 2], start: f64, end: f64) {
    // An edge is farthest at an end, so that tells whether it is wholly within the horizon.
    if let Edge::Horizon(radius) = b
        && (Span { start, end, edge: a }).depth_squared() < radius * radius
    {
        return push(spans, a, start, end);
    }
    let cut = |point| bearing(point).max(start).min(end);
    let [p, q] = a.crossings(b).map_or([end; 2], |[p, q]| [cut(p), cut(q)]);
    for (from, to) in [(start, p.min(q)), (p.min(q), p.max(q)), (p.max(q), end)] {
        if from < to {
            let middle = direction(from.midpoint(to));
            push(spans, if b.nearness(middle) > a.nearness(middle) { b } else { a }, from, to);
        }
    }
}

/// Appends a span, or lengthens the last one.
#[inline(always)]
fn push(spans: &mut Vec<Span>, edge: Edge, start: f64, end: f64) {
    match spans.last_mut() {
        _ if start >= end => {}
        Some(last) if last.end == start && last.edge == edge && start != corner_before(start) => {
            last.end = end
        }
        _ => spans.push(Span { start, end, edge }),
    }
}

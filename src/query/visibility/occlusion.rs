//! Whether an envelope surely hides something, in O(log n).

use super::edge::Edge;
use super::envelope::{Envelope, Span, Wedge, bearings_in, direction};
use bevy::math::DVec2;

pub(super) struct Occlusion<'a> {
    envelope: &'a Envelope,
    /// A segment tree of squared depths. The second half has one for each span, and the entry at
    /// `i` in the first half is the greater of those at `2i` and `2i + 1`.
    depths: Vec<f64>,
}

impl<'a> Occlusion<'a> {
    pub fn new(envelope: &'a Envelope) -> Self {
        let spans = envelope.spans();
        let mut depths = Vec::with_capacity(2 * spans.len());
        depths.resize(spans.len(), 0.0);
        depths.extend(spans.iter().map(Span::depth_squared));
        for i in (1..spans.len()).rev() {
            depths[i] = f64::max(depths[2 * i], depths[2 * i + 1]);
        }
        Self { envelope, depths }
    }

    /// How far the farthest visible point is. It is infinite if any direction is open.
    pub fn depth(&self) -> f64 {
        self.depths.get(1).map_or(0.0, |depth| depth.sqrt())
    }

    /// Whether a span is surely out of sight, given that none of it is nearer than `distance`.
    #[inline]
    pub fn hides(&self, span: &Span, distance: f64) -> bool {
        let range = (span.start, span.end);
        match span.edge {
            Edge::Wall(wall) => self.covers(range, distance, |near, to| near >= wall.dot(to)),
            _ => self.hides_beyond(range, distance),
        }
    }

    /// Whether a disc is surely out of sight.
    pub fn hides_disc(&self, centre: DVec2, radius: f64) -> bool {
        let distance = centre.length() - radius;
        distance > 0.0
            && bearings_in(wedge_of_disc(centre, radius), self.envelope.last_bearing())
                .all(|range| self.hides_beyond(range, distance))
    }

    #[inline]
    fn hides_beyond(&self, range: (f64, f64), distance: f64) -> bool {
        self.covers(range, distance, |near, to| (near * distance).powi(2) > to.length_squared())
    }

    /// Whether the envelope is in front of something between two bearings. Whole spans are compared
    /// with its least `distance`. The two that the range cuts are compared at their ends by
    /// `is_in_front`, which gets their nearness and the direction.
    #[inline(always)]
    fn covers(
        &self,
        (from, to): (f64, f64),
        distance: f64,
        is_in_front: impl Fn(f64, DVec2) -> bool,
    ) -> bool {
        let spans = self.envelope.spans();
        let first = spans.partition_point(|span| span.end <= from);
        is_cut_in_front(&spans[first], (from, to), &is_in_front)
            && (to <= spans[first].end || {
                let last = first + spans[first..].partition_point(|span| span.end < to);
                is_cut_in_front(&spans[last], (from, to), &is_in_front)
                    && self.deepest(first + 1, last) < distance * distance
            })
    }

    /// The greatest squared depth of the spans in `from..to`.
    fn deepest(&self, from: usize, to: usize) -> f64 {
        let count = self.envelope.spans().len();
        let (mut from, mut to, mut deepest) = (count + from, count + to, 0f64);
        while from < to {
            deepest = deepest.max(self.depths[from]).max(self.depths[to - 1]);
            (from, to) = (from.div_ceil(2), to / 2);
        }
        deepest
    }
}

/// Whether `is_in_front` holds at both ends of what is left of a span between two bearings.
#[inline(always)]
fn is_cut_in_front(
    span: &Span,
    (from, to): (f64, f64),
    is_in_front: impl Fn(f64, DVec2) -> bool,
) -> bool {
    let (from, to) = (direction(span.start.max(from)), direction(span.end.min(to)));
    is_in_front(span.edge.nearness(from), from) && is_in_front(span.edge.nearness(to), to)
}

/// Between the tangents to a disc that the eye is outside.
pub(super) fn wedge_of_disc(centre: DVec2, radius: f64) -> Wedge {
    // A tangent runs along c √(c² − r²) ± c⊥ r.
    let ahead = centre * (centre.length_squared() - radius * radius).max(0.0).sqrt();
    [ahead - centre.perp() * radius, ahead + centre.perp() * radius]
}

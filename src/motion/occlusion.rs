//! Whether an envelope hides everything beyond some distance in a wedge, in O(log n).

use super::envelope::{Envelope, Span, Wedge, bearings_in};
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

    /// Whether all that is in a wedge, and at least `distance` away, is out of sight.
    pub fn hides(&self, wedge: Wedge, distance: f64) -> bool {
        let (spans, limit) = (self.envelope.spans(), distance * distance);
        bearings_in(wedge, self.envelope.last_bearing()).all(|(from, to)| {
            let is_nearer = |index: usize| {
                let Span { start, end, edge } = spans[index];
                self.depths[spans.len() + index] < limit
                    || Span { start: start.max(from), end: end.min(to), edge }.depth_squared()
                        < limit
            };
            let first = spans.partition_point(|span| span.end <= from);
            is_nearer(first)
                && (to <= spans[first].end || {
                    let last = first + spans[first..].partition_point(|span| span.end < to);
                    is_nearer(last) && self.deepest(first + 1, last) < limit
                })
        })
    }

    /// Whether a disc is surely out of sight.
    pub fn hides_disc(&self, centre: DVec2, radius: f64) -> bool {
        let distance = centre.length() - radius;
        distance > 0.0 && self.hides(wedge_of_disc(centre, radius), distance)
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

/// Between the tangents to a disc that the eye is outside.
pub(super) fn wedge_of_disc(centre: DVec2, radius: f64) -> Wedge {
    // A tangent runs along c √(c² − r²) ± c⊥ r.
    let ahead = centre * (centre.length_squared() - radius * radius).max(0.0).sqrt();
    [ahead - centre.perp() * radius, ahead + centre.perp() * radius]
}

//! The nearest wall in every direction from a point.
//!
//! A direction is a *bearing* from 0 to 4: how far round the square `|x| + |y| = 1` it points. A
//! wall is the vector `w` for which its line is `w · p = 1`, so that `w · direction` is how near it
//! is, and zero is no wall. Within a side of the square that is linear in the bearing.

use bevy::math::DVec2;

pub(super) const FULL_TURN: f64 = 4.0;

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

pub(super) fn direction(bearing: f64) -> DVec2 {
    let x = (bearing - 2.0).abs() - 1.0;
    DVec2::new(x, (1.0 - x.abs()).copysign(2.0 - bearing))
}

/// The one or two ranges of bearings that go anticlockwise between directions up to half a turn apart.
fn bearings_between(from: DVec2, to: DVec2) -> impl Iterator<Item = (f64, f64)> {
    let (from, to) = (bearing(from), bearing(to));
    let ranges =
        if from - to > 1.0 { [(from, FULL_TURN), (0.0, to)] } else { [(from, to), (0.0, 0.0)] };
    // A wall seen all but edge on can have its bearings rounded the wrong way round.
    ranges.into_iter().filter(|(from, to)| from < to && to - from < 3.0)
}

/// From the end of the span before, or from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Span {
    pub end: f64,
    pub wall: DVec2,
}

/// Spans in order of bearing, none of which goes round a corner of the square.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Envelope {
    spans: Vec<Span>,
}

impl Envelope {
    /// No walls, from bearing 0 to `end`.
    pub fn open(end: f64) -> Self {
        let ends = (1..=end.ceil() as u8).map(|corner| f64::from(corner).min(end));
        Self { spans: ends.map(|end| Span { end, wall: DVec2::ZERO }).collect() }
    }

    /// Each span, after the bearing that it starts at.
    pub fn spans(&self) -> impl Iterator<Item = (f64, Span)> {
        self.spans
            .iter()
            .scan(0.0, |start, &span| Some((core::mem::replace(start, span.end), span)))
    }

    /// `None` outside the envelope's bearings. Where two spans meet, the wall of each.
    pub fn walls_at(&self, bearing: f64) -> Option<[DVec2; 2]> {
        let index = self.spans.partition_point(|span| span.end < bearing);
        let span = self.spans.get(index)?;
        let next = self.spans.get(index + 1).filter(|_| span.end == bearing).unwrap_or(span);
        Some([span.wall, next.wall])
    }

    /// How far the farthest visible point is, if that is less than `most`.
    pub fn depth_below(&self, most: f64) -> Option<f64> {
        let squared = |bearing: f64, wall: DVec2| {
            direction(bearing).length_squared() / wall.dot(direction(bearing)).max(0.0).powi(2)
        };
        let mut ends = self
            .spans()
            .flat_map(|(start, span)| [squared(start, span.wall), squared(span.end, span.wall)]);
        ends.try_fold(0.0, |deepest: f64, end| (end < most * most).then(|| deepest.max(end)))
            .map(f64::sqrt)
    }

    /// Adds a wall that runs anticlockwise from one direction to another, by up to half a turn.
    pub fn add(&mut self, wall: DVec2, from: DVec2, to: DVec2) {
        for (from, to) in bearings_between(from, to) {
            self.add_between(wall, from, to);
        }
    }

    /// Whether a disc is surely out of sight: a wall that touches its near side would be.
    pub fn hides(&self, centre: DVec2, radius: f64) -> bool {
        let distance = centre.length();
        if distance <= 1.01 * radius {
            return false;
        }
        let wall = centre / (distance * (distance - radius));
        let across = centre.perp() * (radius / (distance * distance - radius * radius).sqrt());
        bearings_between(centre - across, centre + across).all(|(from, to)| {
            let first = self.spans.partition_point(|span| span.end <= from);
            let mut low = from;
            self.spans[first..].iter().all(|span| {
                let (start, end) = (core::mem::replace(&mut low, span.end), span.end.min(to));
                start >= to
                    || [start, end]
                        .iter()
                        .all(|&bearing| (wall - span.wall).dot(direction(bearing)) <= 0.0)
            })
        })
    }

    fn add_between(&mut self, wall: DVec2, from: f64, to: f64) {
        let mut index = self.spans.partition_point(|span| span.end <= from);
        while let Some(&old) = self.spans.get(index) {
            let start = index.checked_sub(1).map_or(0.0, |before| self.spans[before].end);
            let (mut low, mut high) = (start.max(from), old.end.min(to));
            if low >= high {
                break;
            }
            index += 1;
            let [lead_low, lead_high] =
                [low, high].map(|bearing| (wall - old.wall).dot(direction(bearing)));
            if lead_low.max(lead_high) <= 0.0 {
                continue;
            }
            let crossing =
                (low + (high - low) * lead_low / (lead_low - lead_high)).clamp(low, high);
            if lead_low < 0.0 {
                low = crossing;
            } else if lead_high < 0.0 {
                high = crossing;
            }
            if low < high {
                index = self.overwrite(index - 1, start, Span { end: high, wall }, low);
            }
        }
    }

    /// Puts `new`, from `low`, into the span at `index`, which begins at `start`. Returns the index after.
    fn overwrite(&mut self, mut index: usize, start: f64, new: Span, low: f64) -> usize {
        let old = self.spans[index];
        if start < low {
            self.spans.insert(index, Span { end: low, ..old });
            index += 1;
        }
        let continues = index > 0 && self.spans[index - 1].wall == new.wall && low.fract() != 0.0;
        if continues {
            self.spans[index - 1].end = new.end;
        } else {
            self.spans.insert(index, new);
            index += 1;
        }
        if new.end < old.end {
            return index + 1;
        }
        self.spans.remove(index);
        index
    }
}

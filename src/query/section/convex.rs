//! The cut through one convex part.
//!
//! A core with a radius is the convex hull of the capsules around its edges. So its cut is the hull
//! of theirs, and is traced by finding its furthest point in each direction.

use super::{chain::Chain, slicer::Slicer};
use crate::primitive::{Core, Part};
use crate::tolerance::{CURVE_SAG, F64_ROUNDING};
use bevy::math::{DVec2, DVec3};
use smallvec::SmallVec;

pub(super) struct ConvexCut {
    /// What is within the radius of the plane, of each edge of the core.
    edges: SmallVec<[DVec3; 2], 8>,
    radius: f64,
    has_volume: bool,
}

impl ConvexCut {
    pub fn of(part: &Part, slicer: &Slicer) -> Self {
        let (radius, mut edges) = (part.radius(), SmallVec::new());
        let mut add = |ends: [DVec3; 2]| {
            let ends = ends.map(|end| slicer.place(end));
            let [a, b] = if radius == 0.0 { ends.map(|end| slicer.snapped(end)) } else { ends };
            if a.z.min(b.z) <= radius && a.z.max(b.z) >= -radius {
                edges.push([clipped(a, b, radius), clipped(b, a, radius)]);
            }
        };
        let mut has_volume = radius > 0.0;
        match part.core() {
            Core::Segment(ends) => add(ends),
            Core::Triangle([a, b, c]) => [[a, b], [b, c], [c, a]].into_iter().for_each(add),
            Core::Polytope(posed) => {
                has_volume |= posed.is_full();
                posed.visit_edges(add);
            }
            Core::Plane(..) => {}
        }
        Self { edges, radius, has_volume }
    }

    /// Its furthest points against a unit direction, and along it. `None` if the plane misses.
    pub fn extremes(&self, direction: DVec2) -> Option<[DVec2; 2]> {
        (!self.edges.is_empty()).then(|| [self.support(-direction), self.support(direction)])
    }

    /// A loop, or the line or point of a thin part. `None` if the plane misses, or only grazes a solid.
    pub fn outline(&self) -> Option<Chain> {
        let (wide, tall) = (self.extremes(DVec2::X)?, self.extremes(DVec2::Y)?);
        let size = DVec2::new(wide[1].x - wide[0].x, tall[1].y - tall[0].y);
        let [a, b] = if size.x >= size.y { wide } else { tall };
        let rounding = F64_ROUNDING * (a.abs().max(b.abs()).max_element() + self.radius);
        let mut points = vec![a];
        if size.max_element() > rounding {
            let sag = rounding.max(CURVE_SAG * self.radius.min(size.min_element() / 2.0));
            self.trace([a, b], sag, &mut points);
            points.push(b);
            self.trace([b, a], sag, &mut points);
        }
        let is_closed = points.len() > 2;
        (is_closed || !self.has_volume).then_some(Chain { points, is_closed })
    }

    /// Adds the outline between two of its points, going anticlockwise, to within `sag`.
    fn trace(&self, [from, to]: [DVec2; 2], sag: f64, points: &mut Vec<DVec2>) {
        let Some(outwards) = (from - to).perp().try_normalize() else { return };
        let furthest = self.support(outwards);
        if (furthest - from).dot(outwards) > sag {
            self.trace([from, furthest], sag, points);
            points.push(furthest);
            self.trace([furthest, to], sag, points);
        }
    }

    /// The furthest point along a unit direction.
    fn support(&self, direction: DVec2) -> DVec2 {
        let (radius, mut best) = (self.radius, (f64::NEG_INFINITY, DVec2::ZERO));
        for &[a, b] in &self.edges {
            // The ball at height h cuts a disc of radius √(r² − h²). Along the edge, the disc's
            // reach is concave, and greatest at h = ±r · run / √(run² + rise²).
            let (run, rise) = ((b - a).truncate().dot(direction), b.z - a.z);
            let centre = if rise == 0.0 {
                if run > 0.0 { b } else { a }
            } else {
                let height = radius * run * rise.signum() / DVec2::new(run, rise).length();
                a + (b - a) * ((height - a.z) / rise).clamp(0.0, 1.0)
            };
            let disc = ((radius - centre.z) * (radius + centre.z)).max(0.0).sqrt();
            let point = centre.truncate() + direction * disc;
            if point.dot(direction) > best.0 {
                best = (point.dot(direction), point);
            }
        }
        best.1
    }
}

/// `end`, moved towards `other` until it is within `reach` of the plane.
fn clipped(end: DVec3, other: DVec3, reach: f64) -> DVec3 {
    let height = end.z.clamp(-reach, reach);
    if height == end.z {
        return end;
    } else if height == other.z {
        return other;
    }
    // From the lower end, so that both ends of a thin edge come to the same point.
    let (low, high) = if end.z < other.z { (end, other) } else { (other, end) };
    (low + (high - low) * ((height - low.z) / (high.z - low.z))).with_z(height)
}

//! Convex sets by brute force in `f64`, sharing no code with the library.
//!
//! The signed distance between two convex sets is their largest separation along any axis. The best
//! axis is given by a pair of features, so all pairs are tried.

use bevy::math::DVec3;
use core::fmt;

/// The convex hull of some points, grown by a radius; or an infinite plane.
#[derive(Clone)]
pub struct Set {
    points: Vec<DVec3>,
    radius: f64,
    normals: Vec<DVec3>,
    edges: Vec<[usize; 2]>,
    is_plane: bool,
    is_planar: bool,
    pub low: DVec3,
    pub high: DVec3,
}

impl fmt::Debug for Set {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.is_plane {
            write!(f, "plane through {} with normal {}", self.points[0], self.normals[0])
        } else {
            write!(f, "hull of {:?} with radius {}", self.points, self.radius)
        }
    }
}

fn interval(points: &[DVec3], axis: DVec3) -> [f64; 2] {
    let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
    for point in points {
        let height = point.dot(axis);
        (low, high) = (low.min(height), high.max(height));
    }
    [low, high]
}

fn pairs(count: usize) -> impl Iterator<Item = [usize; 2]> {
    (0..count).flat_map(|j| (0..j).map(move |i| [i, j]))
}

/// Whether the points `indices` lie in one supporting plane. A wrong yes only costs time.
fn is_on_face(points: &[DVec3], indices: &[usize], normal: DVec3) -> bool {
    interval(points, normal)
        .iter()
        .any(|end| indices.iter().all(|&i| (points[i].dot(normal) - end).abs() < 1e-6))
}

impl Set {
    pub fn new(points: impl IntoIterator<Item = DVec3>, radius: f64, is_planar: bool) -> Self {
        let points = Vec::from_iter(
            points.into_iter().map(|point| if is_planar { point.with_z(0.0) } else { point }),
        );
        let mut normals: Vec<DVec3> = Vec::new();
        for [j, k] in pairs(if is_planar { 0 } else { points.len() }) {
            for i in 0..j {
                let cross = (points[j] - points[i]).cross(points[k] - points[i]);
                if let Some(normal) = cross.try_normalize()
                    && normals.iter().all(|known| known.cross(normal).length() > 1e-9)
                    && is_on_face(&points, &[i, j, k], normal)
                {
                    normals.push(normal);
                }
            }
        }
        let is_edge = |ends: &[usize; 2]| {
            let faces = normals.iter().filter(|&&normal| is_on_face(&points, ends, normal));
            faces.count() >= normals.len().min(2)
        };
        let edges = pairs(points.len()).filter(is_edge).collect();
        let low = points.iter().copied().fold(DVec3::MAX, DVec3::min) - radius;
        let high = points.iter().copied().fold(DVec3::MIN, DVec3::max) + radius;
        Self { points, radius, normals, edges, is_plane: false, is_planar, low, high }
    }

    pub fn plane(point: DVec3, normal: DVec3, is_planar: bool) -> Self {
        let (normals, low, high) = (vec![normal.normalize()], DVec3::MIN, DVec3::MAX);
        Self { normals, is_plane: true, low, high, ..Self::new([point], 0.0, is_planar) }
    }

    pub fn moved(&self, by: DVec3) -> Self {
        let points = self.points.iter().map(|&point| point + by).collect();
        Self { points, low: self.low + by, high: self.high + by, ..self.clone() }
    }

    /// All that the set covers while it moves.
    pub fn swept(&self, by: DVec3) -> Self {
        let (mut swept, count) = (self.clone(), self.points.len());
        swept.points.extend(self.points.iter().map(|&point| point + by));
        swept.edges.extend(self.edges.iter().map(|ends| ends.map(|end| end + count)));
        swept.edges.extend((0..count).map(|i| [i, i + count]));
        if !self.is_planar {
            swept.normals.extend(self.directions().map(|edge| edge.cross(by)));
        }
        Self { low: self.low.min(self.low + by), high: self.high.max(self.high + by), ..swept }
    }

    fn directions(&self) -> impl Iterator<Item = DVec3> {
        self.edges.iter().map(|&[i, j]| self.points[j] - self.points[i])
    }

    /// How far this set is ahead of `other` along a unit axis.
    pub fn ahead_of(&self, other: &Self, axis: DVec3) -> f64 {
        interval(&self.points, axis)[0]
            - interval(&other.points, axis)[1]
            - (self.radius + other.radius)
    }

    /// The largest separation from `other`, or the first that reaches `enough`.
    fn separation(&self, other: &Self, enough: f64) -> f64 {
        let mut best = f64::NEG_INFINITY;
        let mut suffices = |axis: DVec3| {
            if let Some(axis) = axis.try_normalize() {
                let [ours, theirs] = [self, other].map(|set| interval(&set.points, axis));
                let apart = (ours[0] - theirs[1]).max(theirs[0] - ours[1]);
                best = best.max(apart - self.radius - other.radius);
            }
            best >= enough
        };
        if other.is_plane {
            suffices(other.normals[0]);
            return best;
        }
        let edges = || self.directions().chain(other.directions());
        let corner_to_edge =
            |corners: &Self, set: &Self, suffices: &mut dyn FnMut(DVec3) -> bool| {
                set.edges.iter().zip(set.directions()).any(|(ends, edge)| {
                    let start = set.points[ends[0]];
                    corners
                        .points
                        .iter()
                        .any(|&point| suffices(edge.cross(point - start).cross(edge)))
                })
            };
        let is_done = if self.is_planar {
            suffices(DVec3::X)
                || suffices(DVec3::Y)
                || edges().any(|edge| suffices(edge.cross(DVec3::Z)))
        } else {
            DVec3::AXES.iter().chain(&self.normals).chain(&other.normals).any(|&n| suffices(n))
                || self.directions().any(|a| other.directions().any(|b| suffices(a.cross(b))))
                // These serve sets that lie in one line.
                || edges().any(|edge| suffices(edge.cross(DVec3::X)) || suffices(edge.cross(DVec3::Y)))
                || corner_to_edge(self, other, &mut suffices)
                || corner_to_edge(other, self, &mut suffices)
        };
        if !is_done {
            _ = self.points.iter().any(|&a| other.points.iter().any(|&b| suffices(a - b)));
        }
        best
    }

    /// The distance to `other`, or minus the least translation that parts them.
    pub fn gap(&self, other: &Self) -> f64 {
        self.separation(other, f64::INFINITY)
    }

    /// Whether the gap is at least `least`.
    pub fn clears(&self, other: &Self, least: f64) -> bool {
        self.separation(other, least) >= least
    }
}

#[test]
fn the_reference_gives_known_gaps() {
    use bevy::math::dvec3;
    let corners = || super::cells(bevy::math::UVec3::splat(2)).map(|corner| corner.as_dvec3());
    let cube = Set::new(corners(), 0.0, false);
    for (by, gap) in [
        (dvec3(3.0, 0.5, 0.5), 2.0),
        (dvec3(4.0, 5.0, 0.5), 5.0),
        (dvec3(2.0, 3.0, 3.0), 3.0),
        (dvec3(0.1, 0.75, 0.2), -0.25),
    ] {
        crate::game::assert_near(cube.moved(by).gap(&cube), gap, 1e-12);
    }
    let square = Set::new(corners(), 0.0, true);
    let passing = Set::new([dvec3(-5.0, 0.25, 0.0)], 0.5, true).swept(DVec3::X * 10.0);
    crate::game::assert_near(passing.gap(&square), -0.75, 1e-12);
}

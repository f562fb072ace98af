//! Convex hulls, decided by exact predicates, so any points will do: repeated, flat or in a line.

use super::closest::area_normal;
use super::predicates::{orient2d, orient3d};
use bevy::math::DVec3;
use bevy::platform::collections::HashMap;

pub(crate) enum ConvexHull {
    /// A point, the ends of a segment, or the corners of a polygon in order. In the plane z = 0,
    /// they run anticlockwise.
    Flat(Vec<DVec3>),
    /// Triangles of indices into the points, anticlockwise from outside.
    Solid(Vec<[u32; 3]>),
}

impl ConvexHull {
    /// `None` if there are no points, or the hull has over `max_corners`.
    pub fn of(points: &[DVec3], max_corners: usize) -> Option<Self> {
        let furthest = |distance: &dyn Fn(DVec3) -> f64| {
            let distances = points.iter().map(|&point| distance(point)).zip(0u32..);
            distances.max_by(|a, b| a.0.total_cmp(&b.0))
        };
        let at = |index: u32| points[index as usize];
        let (_, a) = furthest(&|point| point.x)?;
        let (_, b) = furthest(&|point| point.distance_squared(at(a)))?;
        let (_, c) = furthest(&|point| area_normal([at(a), at(b), point]).length_squared())?;
        let (height, d) = furthest(&|point| orient3d(at(a), at(b), at(c), point).abs())?;
        if height == 0.0 {
            let normal = area_normal([a, b, c].map(at));
            let across = match normal == DVec3::ZERO {
                true => (at(b) - at(a)).abs().min_position(),
                false => normal.abs().max_position(),
            };
            let corners = monotone_chain(points, across);
            return (corners.len() <= max_corners).then_some(Self::Flat(corners));
        }
        let is_above = orient3d(at(a), at(b), at(c), at(d)) > 0.0;
        quickhull(points, if is_above { [b, a, c, d] } else { [a, b, c, d] }, max_corners)
            .map(Self::Solid)
    }
}

/// Andrew's algorithm, on the points as seen along one coordinate axis.
fn monotone_chain(points: &[DVec3], axis: usize) -> Vec<DVec3> {
    let seen = |point: DVec3| DVec3::new(point[(axis + 1) % 3], point[(axis + 2) % 3], 0.0) + 0.0;
    let mut sorted = points.to_vec();
    sorted.sort_by(|&a, &b| seen(a).x.total_cmp(&seen(b).x).then(seen(a).y.total_cmp(&seen(b).y)));
    sorted.dedup_by_key(|point| seen(*point));
    if sorted.len() < 3 {
        return sorted;
    }
    let half = |points: &mut dyn Iterator<Item = &DVec3>| {
        let mut chain = Vec::new();
        for &point in points {
            while let [.., a, b] = chain[..]
                && orient2d(seen(a), seen(b), seen(point)) <= 0.0
            {
                chain.pop();
            }
            chain.push(point);
        }
        chain.pop();
        chain
    };
    [half(&mut sorted.iter()), half(&mut sorted.iter().rev())].concat()
}

struct Facet {
    corners: [u32; 3],
    /// The points above it that belong to no other facet.
    outside: Vec<u32>,
}

/// The directed edges of a triangle.
pub(crate) fn edges_of([a, b, c]: [u32; 3]) -> [[u32; 2]; 3] {
    [[a, b], [b, c], [c, a]]
}

/// Barber, Dobkin and Huhdanpaa, 1996. It starts from a tetrahedron with `d` below `a`, `b`, `c`.
fn quickhull(
    points: &[DVec3],
    [a, b, c, d]: [u32; 4],
    max_corners: usize,
) -> Option<Vec<[u32; 3]>> {
    let height = |corners: [u32; 3], point: u32| {
        let [a, b, c] = corners.map(|index| points[index as usize]);
        orient3d(a, b, c, points[point as usize])
    };
    let (mut facets, mut by_edge) = (Vec::<Option<Facet>>::new(), HashMap::new());
    let mut new = vec![[a, b, c], [b, a, d], [c, b, d], [a, c, d]];
    let (mut loose, mut next) = (Vec::from_iter(0..points.len() as u32), 0);
    loop {
        for corners in new.drain(..) {
            let outside = loose.extract_if(.., |&mut point| height(corners, point) > 0.0).collect();
            by_edge.extend(edges_of(corners).map(|edge| (edge, facets.len())));
            facets.push(Some(Facet { corners, outside }));
        }
        // By Euler's formula, v corners have 6 v − 12 directed edges.
        if by_edge.len() + 12 > 6 * max_corners {
            return None;
        }
        let apex = loop {
            let Some(facet) = facets.get(next) else {
                return Some(facets.into_iter().flatten().map(|facet| facet.corners).collect());
            };
            let highest = facet.as_ref().and_then(|Facet { corners, outside }| {
                outside
                    .iter()
                    .max_by(|&&a, &&b| height(*corners, a).total_cmp(&height(*corners, b)))
            });
            match highest {
                Some(&apex) => break apex,
                None => next += 1,
            }
        };

        // The facets that the apex sees are replaced by a cone from their boundary to it.
        let (mut visible, mut removed) = (vec![next], Vec::new());
        loose.clear();
        while let Some(index) = visible.pop() {
            let Some(facet) = facets[index].take() else { continue };
            for [from, to] in edges_of(facet.corners) {
                let neighbour = by_edge[&[to, from]];
                match &facets[neighbour] {
                    Some(other) if height(other.corners, apex) > 0.0 => visible.push(neighbour),
                    Some(_) => new.push([from, to, apex]),
                    None => {}
                }
            }
            removed.extend(edges_of(facet.corners));
            loose.extend(facet.outside);
        }
        removed.iter().for_each(|edge| _ = by_edge.remove(edge));
    }
}

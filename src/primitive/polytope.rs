//! Convex polygons and polyhedra: in their own space, and under an affine map.

use crate::bvh::Aabb;
use crate::math::closest::area_normal;
use crate::math::convex_hull::{ConvexHull, edges_of};
use crate::math::predicates::orient3d;
use crate::space::Space;
use crate::tolerance::DEGENERATE_SINE_SQUARED;
use bevy::math::{DMat3, DVec3, Vec3};
use bevy::platform::collections::HashMap;

/// The most corners that a hull may have.
pub(crate) const MAX_CORNERS: usize = 4096;

#[derive(Debug, Default)]
pub(crate) struct Polytope {
    corners: Vec<DVec3>,
    /// An outward normal of any length, and a corner in that face. In 2D, the faces are the sides.
    faces: Vec<(DVec3, u32)>,
    edges: Vec<Edge>,
    /// It has an area in 2D, or a volume in 3D.
    is_full: bool,
    /// The mean of the corners.
    centre: DVec3,
    bounds: [Vec3; 2],
}

#[derive(Clone, Copy, Debug)]
struct Edge {
    ends: [u32; 2],
    /// Another corner of each of its two faces. For a polygon, its own first end.
    wings: [u32; 2],
}

impl Polytope {
    /// The hull of finite points. `None` if there are none, or it has over [`MAX_CORNERS`].
    pub fn hull(points: &[Vec3], space: Space) -> Option<Self> {
        let points = Vec::from_iter(points.iter().map(|&point| space.project(point).as_dvec3()));
        let shape = match ConvexHull::of(&points, MAX_CORNERS)? {
            ConvexHull::Flat(corners) => Self::polygon(corners, space),
            ConvexHull::Solid(triangles) => Self::polyhedron(&points, triangles),
        };
        let corners = || shape.corners.iter().copied();
        let bounds = [corners().reduce(DVec3::min)?, corners().reduce(DVec3::max)?];
        let centre = corners().sum::<DVec3>() / shape.corners.len() as f64;
        Some(Self { centre, bounds: bounds.map(|corner| corner.as_vec3()), ..shape })
    }

    fn polygon(corners: Vec<DVec3>, space: Space) -> Self {
        let count = corners.len() as u32;
        let sides = 0..if count > 2 { count } else { count - 1 };
        let edges = sides.map(|from| Edge { ends: [from, (from + 1) % count], wings: [from; 2] });
        let edges = Vec::from_iter(edges);
        let at = |index: u32| corners[index as usize];
        let faces = match space {
            Space::Planar => {
                let side = |&Edge { ends: [a, b], .. }| ((at(b) - at(a)).cross(DVec3::Z), a);
                edges.iter().map(side).collect()
            }
            Space::Spatial if count > 2 => vec![(area_normal([0, 1, 2].map(at)), 0)],
            Space::Spatial => Vec::new(),
        };
        let is_full = space == Space::Planar && count > 2;
        Self { corners, faces, edges, is_full, ..Self::default() }
    }

    /// Triangles that are exactly in one plane become one face.
    fn polyhedron(points: &[DVec3], mut triangles: Vec<[u32; 3]>) -> Self {
        let mut used = triangles.as_flattened().to_vec();
        used.sort_unstable();
        used.dedup();
        for corner in triangles.as_flattened_mut() {
            *corner = used.partition_point(|index| index < corner) as u32;
        }
        let corners = Vec::from_iter(used.iter().map(|&index| points[index as usize]));
        let at = |index: u32| corners[index as usize];
        let mut by_edge = HashMap::new();
        for (index, &triangle) in triangles.iter().enumerate() {
            by_edge.extend(edges_of(triangle).map(|edge| (edge, index)));
        }
        let wing =
            |triangle: usize, [a, b]: [u32; 2]| triangles[triangle].iter().sum::<u32>() - a - b;

        let (mut faces, mut edges, mut is_done) = (vec![], vec![], vec![false; triangles.len()]);
        for first in 0..triangles.len() {
            if core::mem::replace(&mut is_done[first], true) {
                continue;
            }
            let ([a, b, c], mut waiting) = (triangles[first].map(at), vec![first]);
            faces.push((area_normal([a, b, c]), triangles[first][0]));
            while let Some(own) = waiting.pop() {
                for ends @ [from, to] in edges_of(triangles[own]) {
                    let other = by_edge[&[to, from]];
                    let wings = [wing(own, ends), wing(other, ends)];
                    if orient3d(a, b, c, at(wings[1])) != 0.0 {
                        edges.extend((from < to).then_some(Edge { ends, wings }));
                    } else if !core::mem::replace(&mut is_done[other], true) {
                        waiting.push(other);
                    }
                }
            }
        }
        Self { corners, faces, edges, is_full: true, ..Self::default() }
    }

    pub fn bounds(&self) -> Aabb {
        Aabb::around(&self.bounds)
    }

    fn corner(&self, index: u32) -> DVec3 {
        self.corners[index as usize]
    }
}

/// A polytope under an affine map. In 2D, every z in it is zero.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Posed<'a> {
    /// `None` for the box from −1 to 1.
    pub polytope: Option<&'a Polytope>,
    pub matrix: DMat3,
    pub origin: DVec3,
    pub space: Space,
}

impl Posed<'_> {
    #[inline(always)]
    pub fn moved(self, by: DVec3) -> Self {
        Self { origin: self.origin + by, ..self }
    }

    #[inline(always)]
    fn place(&self, local: DVec3) -> DVec3 {
        self.matrix * local + self.origin
    }

    /// The local vector whose dot products give those with `axis` in the world.
    #[inline(always)]
    fn pulled_back(&self, axis: DVec3) -> DVec3 {
        let DMat3 { x_axis, y_axis, z_axis } = self.matrix;
        DVec3::new(x_axis.dot(axis), y_axis.dot(axis), z_axis.dot(axis))
    }

    /// A point inside it.
    #[inline(always)]
    pub fn centre(&self) -> DVec3 {
        self.polytope.map_or(self.origin, |polytope| self.place(polytope.centre))
    }

    /// An upper bound on the size of its coordinates.
    #[inline(always)]
    pub fn magnitude(&self) -> f64 {
        let local = self.polytope.map_or(Vec3::ONE, |it| it.bounds[1].max(-it.bounds[0]));
        (self.matrix.abs() * local.as_dvec3() + self.origin.abs()).max_element()
    }

    /// A corner that is furthest along `direction`.
    #[inline(always)]
    pub fn support(&self, direction: DVec3) -> DVec3 {
        let local = self.pulled_back(direction);
        let Some(polytope) = self.polytope else { return self.place(DVec3::ONE.copysign(local)) };
        let mut best = (f64::NEG_INFINITY, DVec3::ZERO);
        for &corner in &polytope.corners {
            if local.dot(corner) > best.0 {
                best = (local.dot(corner), corner);
            }
        }
        self.place(best.1)
    }

    /// The least and the greatest dot product of its points with `axis`.
    #[inline(always)]
    pub fn range(&self, axis: DVec3) -> [f64; 2] {
        let (local, middle) = (self.pulled_back(axis), axis.dot(self.origin));
        let Some(polytope) = self.polytope else {
            let half = local.abs().element_sum();
            return [middle - half, middle + half];
        };
        let heights = polytope.corners.iter().map(|&corner| local.dot(corner) + middle);
        heights.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], height| {
            [if height < low { height } else { low }, if height > high { height } else { high }]
        })
    }

    /// The matrix that maps normals, and the determinant.
    #[inline(always)]
    pub fn cofactor(&self) -> (DMat3, f64) {
        let DMat3 { x_axis: x, y_axis: y, z_axis: z } = self.matrix;
        let z = if self.space == Space::Planar { DVec3::Z } else { z };
        let cofactor = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
        let (determinant, size) = (x.dot(cofactor.x_axis), x.length_squared() * y.length_squared());
        let is_flat =
            determinant * determinant <= DEGENERATE_SINE_SQUARED * size * z.length_squared();
        (cofactor, if is_flat { 0.0 } else { determinant })
    }

    /// Whether it has an area in 2D, or a volume in 3D. Its slabs then bound it exactly.
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.cofactor().1 != 0.0 && self.polytope.is_none_or(|polytope| polytope.is_full)
    }

    /// Whether it is only a segment or a point.
    pub fn is_wire(&self) -> bool {
        self.polytope.is_some_and(|polytope| polytope.corners.len() < 3)
    }

    /// A box has one for each pair of opposite faces.
    #[inline(always)]
    pub fn face_count(&self) -> usize {
        self.polytope.map_or(self.space.axes(), |polytope| polytope.faces.len())
    }

    /// A face's normal, of any length or even zero, and the [`range`](Self::range) along it. Where a
    /// face has no opposite, the range starts at minus infinity.
    #[inline(always)]
    pub fn slab(&self, (cofactor, determinant): (DMat3, f64), face: usize) -> (DVec3, [f64; 2]) {
        let normal = match self.polytope {
            None => cofactor.col(face),
            Some(polytope) => cofactor * polytope.faces[face].0 * 1f64.copysign(determinant),
        };
        let range = match self.polytope {
            None if determinant != 0.0 => {
                let middle = normal.dot(self.origin);
                [middle - determinant.abs(), middle + determinant.abs()]
            }
            Some(polytope) if polytope.is_full && determinant != 0.0 => {
                [f64::NEG_INFINITY, normal.dot(self.place(polytope.corner(polytope.faces[face].1)))]
            }
            _ => self.range(normal),
        };
        (normal, range)
    }

    /// How many edges [`edge`](Self::edge) has. A box has one for each direction.
    #[inline(always)]
    pub fn edge_count(&self) -> usize {
        self.polytope.map_or(3, |polytope| polytope.edges.len())
    }

    /// An edge's direction, and a direction from it into each of its two faces. Those are zero
    /// where they are not known.
    #[inline(always)]
    pub fn edge(&self, index: usize) -> [DVec3; 3] {
        let Some(polytope) = self.polytope else {
            return [self.matrix.col(index), DVec3::ZERO, DVec3::ZERO];
        };
        let Edge { ends: [from, to], wings: [left, right] } = polytope.edges[index];
        let towards = |corner| self.matrix * (polytope.corner(corner) - polytope.corner(from));
        [towards(to), towards(left), towards(right)]
    }

    /// Calls `visit` with the ends of each edge. A single point has one edge of no length.
    pub fn visit_edges(&self, mut visit: impl FnMut([DVec3; 2])) {
        if let Some(polytope) = self.polytope {
            let ends = polytope.edges.iter().map(|edge| edge.ends);
            let point = polytope.edges.is_empty().then_some([0, 0]);
            return ends
                .chain(point)
                .for_each(|ends| visit(ends.map(|end| self.place(polytope.corner(end)))));
        }
        let axes = self.space.axes();
        let corner = |bits: usize| {
            DVec3::from([1, 2, 4].map(|bit| if bits & bit == 0 { -1.0 } else { 1.0 }))
        };
        for bits in 0..1 << axes {
            for axis in (0..axes).filter(|axis| bits >> axis & 1 == 0) {
                visit([bits, bits | 1 << axis].map(|bits| self.place(corner(bits))));
            }
        }
    }
}

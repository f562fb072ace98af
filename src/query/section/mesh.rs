//! The cut through a mesh.
//!
//! Corners on the plane count as above it, which gives the loops of a cut just below the plane. The
//! faces that lie in the plane with the solid above them are then added, and shared sides cancel.

use super::chain::{self, Chain, Side, compare, double_area};
use super::slicer::Slicer;
use crate::bvh::{SimdTarget, SlabCull, dispatch};
use crate::index::{Frame, Surface};
use crate::tolerance::CULL_SLACK;
use bevy::math::{DVec2, DVec3, Vec3};

/// What the triangles give, in the direction that their own winding says.
#[derive(Default)]
struct Pieces {
    /// Across the triangles that have corners on both sides.
    crossings: Vec<Side>,
    /// The edges in the plane, of triangles below it and above it.
    below: Vec<Side>,
    above: Vec<Side>,
    /// The triangles in the plane.
    faces: Vec<[DVec2; 3]>,
}

pub(super) fn cut(
    target: SimdTarget,
    surface: &Surface<3>,
    frame: &Frame,
    slicer: &Slicer,
) -> Vec<Chain> {
    let (map, closure) = (slicer.map_from(frame), surface.closure());
    let magnitude = f64::from(surface.bvh.bounds().magnitude());
    // How far apart the two sides of a seam can be, as `Closure` judges it.
    let scale = (0..3).map(|axis| map.matrix3.col(axis).length()).fold(0.0, f64::max);
    let seam = match closure {
        Some(closure) if !closure.has_seams => 0.0,
        _ => f64::from(CULL_SLACK) * magnitude * scale,
    };
    let plane = map.matrix3.row(2).extend(map.translation.z);
    let size = plane.truncate().abs().element_sum() * magnitude + plane.w.abs();
    let reach = (slicer.tolerance + size) * f64::from(CULL_SLACK) + slicer.tolerance;

    let mut pieces = Pieces { crossings: Vec::with_capacity(256), ..Default::default() };
    let cull = SlabCull { plane: plane.as_vec4(), reach: reach as f32 };
    let place = |corner: Vec3| map.transform_point3(corner.as_dvec3());
    dispatch!(target, |simd| surface.bvh.traverse_lanes::<_, 3, _>(
        simd,
        &cull,
        u32::MAX,
        0.0,
        #[inline(always)]
        |leaf, lane, limit| {
            let [a, b, c] = leaf.corners.get(lane);
            pieces.add([place(a), place(b), place(c)], slicer);
            limit
        },
    ));
    let (sides, is_reversed) = match closure {
        Some(closure) if closure.is_oriented => pieces.of_oriented(seam),
        Some(_) => (pieces.of_unoriented(seam), false),
        None => (pieces.of_open(seam), frame.mirrored),
    };
    let mut chains = chain::join_ends(chain::link(&sides), seam, closure.is_some());
    if seam > 0.0 {
        chains.retain(|it| it.points.iter().any(|point| point.distance(it.points[0]) > seam));
    }
    if closure.is_some_and(|closure| !closure.is_oriented) {
        chains = chain::orient_loops(chains);
    } else if is_reversed {
        chains.iter_mut().for_each(|chain| chain.points.reverse());
    }
    chains
}

impl Pieces {
    #[inline(always)]
    fn add(&mut self, corners @ [a, b, c]: [DVec3; 3], slicer: &Slicer) {
        let is_clear = |corner: DVec3| corner.z.abs() > slicer.tolerance;
        if is_clear(a) & is_clear(b) & is_clear(c) {
            self.add_crossing(&corners, crossing);
        } else {
            self.add_touching(corners.map(|corner| slicer.snapped(corner)));
        }
    }

    /// The side runs from the edge that goes down to the edge that goes up.
    #[inline(always)]
    fn add_crossing(&mut self, corners: &[DVec3; 3], crossing: impl Fn(DVec3, DVec3) -> DVec2) {
        /// By the corners that are above, the first corners of those two edges.
        const EDGES: [[usize; 2]; 8] =
            [[0, 0], [0, 2], [1, 0], [1, 2], [2, 1], [0, 1], [2, 0], [0, 0]];
        const NEXT: [usize; 3] = [1, 2, 0];
        let bit = |corner: usize| usize::from(corners[corner].z >= 0.0) << corner;
        let [down, up] = EDGES[bit(0) | bit(1) | bit(2)];
        if down != up {
            let side = [
                crossing(corners[NEXT[down]], corners[down]),
                crossing(corners[up], corners[NEXT[up]]),
            ];
            if side[0] != side[1] {
                self.crossings.push(side);
            }
        }
    }

    #[cold]
    fn add_touching(&mut self, corners: [DVec3; 3]) {
        let mut off_plane = (0..3).filter(|&corner| corners[corner].z != 0.0);
        match (off_plane.next(), off_plane.next()) {
            (None, _) => self.faces.push(corners.map(DVec3::truncate)),
            (Some(off), None) => {
                let [a, b] = [1, 2].map(|step| corners[(off + step) % 3].truncate());
                if corners[off].z < 0.0 { self.below.push([b, a]) } else { self.above.push([a, b]) }
            }
            (Some(_), Some(_)) => self.add_crossing(&corners, |low, high| {
                if high.z == 0.0 { high.truncate() } else { crossing(low, high) }
            }),
        }
    }

    fn just_below(&self) -> impl Iterator<Item = Side> {
        self.crossings.iter().chain(&self.below).copied()
    }

    /// The sides of a closed mesh whose triangles agree, and whether it is inside out.
    fn of_oriented(self, seam: f64) -> (Vec<Side>, bool) {
        // The sum of the areas just below the plane and just above it has the sign of the winding.
        let near = self.just_below().next().unwrap_or_default()[0];
        let faces = self.faces.iter().map(|&face| area_of(face)).sum::<f64>();
        let is_inside_out = 2.0 * double_area(self.just_below(), near) < faces;
        let is_under_solid = |&face: &_| (area_of(face) > 0.0) == is_inside_out;
        let in_plane = self.with_faces(is_under_solid);
        let sides = self.merged(in_plane, seam, |group| {
            let net = group.iter().map(|edge| if edge.is_reversed { -1 } else { 1 }).sum::<isize>();
            (net.unsigned_abs(), net < 0)
        });
        (sides, is_inside_out)
    }

    /// The sides of a closed mesh whose triangles do not agree, in any direction.
    fn of_unoriented(self, seam: f64) -> Vec<Side> {
        let in_plane =
            self.with_faces(|&[a, b, c]| !chain::surround(self.just_below(), (a + b + c) / 3.0));
        self.merged(in_plane, seam, |group| (group.len() % 2, false))
    }

    /// An open mesh has no inside. It gives each edge in the plane once, and the outline of its faces there.
    fn of_open(self, seam: f64) -> Vec<Side> {
        let walls = self.below.iter().chain(&self.above).map(|&side| (side, false));
        let faces = self.faces.iter().flat_map(|&face @ [a, b, c]| {
            edges_of(if area_of(face) < 0.0 { [c, b, a] } else { face }).map(|side| (side, true))
        });
        let in_plane = Vec::from_iter(faces.chain(walls));
        self.merged(in_plane, seam, |group| {
            let faces = group.iter().filter(|edge| edge.is_of_face).count();
            (usize::from(faces == 0 || faces % 2 == 1), group[0].is_reversed)
        })
    }

    /// The edges in the plane of the cut just below it, and those of some faces, turned round.
    fn with_faces(&self, is_wanted: impl Fn(&[DVec2; 3]) -> bool) -> Vec<(Side, bool)> {
        let faces = self.faces.iter().filter(|face| is_wanted(face));
        let faces = faces.flat_map(|&[a, b, c]| edges_of([c, b, a])).map(|side| (side, true));
        self.below.iter().map(|&side| (side, false)).chain(faces).collect()
    }

    /// The crossings, and the edges in the plane. For all the edges between two points, `keep` says how
    /// many sides they make, and whether those are reversed.
    fn merged(
        self,
        in_plane: Vec<(Side, bool)>,
        seam: f64,
        keep: impl Fn(&[Edge]) -> (usize, bool),
    ) -> Vec<Side> {
        let mut sides = self.crossings;
        let mut ends = Vec::from_iter(in_plane.iter().flat_map(|(side, _)| *side));
        if seam > 0.0 && !ends.is_empty() {
            chain::weld_ends(&mut ends, seam);
        }
        let edges = ends.as_chunks().0.iter().zip(&in_plane).filter(|([a, b], _)| a != b);
        let mut edges = Vec::from_iter(edges.map(|(&[a, b], &(_, is_of_face))| {
            let is_reversed = compare(a, b).is_gt();
            Edge { ends: if is_reversed { [b, a] } else { [a, b] }, is_reversed, is_of_face }
        }));
        edges.sort_by(|a, b| compare(a.ends[0], b.ends[0]).then(compare(a.ends[1], b.ends[1])));
        for group in edges.chunk_by(|a, b| a.ends == b.ends) {
            let ((count, is_reversed), [a, b]) = (keep(group), group[0].ends);
            sides.extend(core::iter::repeat_n(if is_reversed { [b, a] } else { [a, b] }, count));
        }
        sides
    }
}

/// An edge in the plane, with its lesser end first.
struct Edge {
    ends: Side,
    is_reversed: bool,
    is_of_face: bool,
}

/// Both triangles of an edge get the same point, bit for bit.
#[inline(always)]
fn crossing(low: DVec3, high: DVec3) -> DVec2 {
    low.truncate() + (high.truncate() - low.truncate()) * (low.z / (low.z - high.z))
}

fn edges_of([a, b, c]: [DVec2; 3]) -> [Side; 3] {
    [[a, b], [b, c], [c, a]]
}

/// Twice its signed area.
fn area_of([a, b, c]: [DVec2; 3]) -> f64 {
    (b - a).perp_dot(c - a)
}

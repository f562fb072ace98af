//! The self-overlap query: which segments of one tree may meet each other.

use super::cull::{Faces, faces_around, load_boxes, three};
use super::leaf::SegmentLanes;
use super::simd::{Mask, load, load_bits, prefetch};
use super::{
    BodyCull, Boxes, Bvh, Child, Corners, Cull, LANES, SimdTarget, dispatch, lanes, on_layers,
    set_bits,
};
use crate::tolerance::CULL_SLACK;
use bevy::math::Vec3A;
use core::cmp::Ordering;
use fearless_simd::{f32x8, prelude::*, u32x8};

/// Up to this many box overlaps between two leaves, a finer test costs more than it saves.
const FEW_PAIRS: u32 = 2;

/// After a leaf's box has led into this many nodes, its segments are tested one by one. That costs
/// more for each node, but the box around a long diagonal is mostly empty.
const NODES_BY_BOX: u32 = 24;

/// This many leaves search for their neighbours together, which hides memory latency.
const ROUND: usize = 32;

/// A leaf's index, and a lane in it.
pub(crate) type LeafLane = (usize, usize);

impl<L: SegmentLanes> Bvh<L> {
    /// Calls `found` with each pair that may meet and has an `active` member in one of `leaves`, until
    /// it returns false. Over all leaves, each such pair comes once. `wanted` gives the layers that each
    /// lane of a leaf looks for. A pair may be left out unless each of the two wants the other.
    pub fn pairs(
        &self,
        target: SimdTarget,
        leaves: &[u32],
        wanted: impl Fn(usize) -> [u32; LANES],
        active: impl Fn(usize) -> u32,
        found: impl FnMut(LeafLane, LeafLane) -> bool,
    ) {
        if L::IS_PLANAR {
            return dispatch!(target, |simd| self
                .pairs_in::<_, 2>(simd, leaves, wanted, active, found));
        }
        dispatch!(target, |simd, D| self.pairs_in::<_, D>(simd, leaves, wanted, active, found))
    }

    #[inline(always)]
    fn pairs_in<S: Simd, const D: usize>(
        &self,
        simd: S,
        leaves: &[u32],
        wanted: impl Fn(usize) -> [u32; LANES],
        active: impl Fn(usize) -> u32,
        mut found: impl FnMut(LeafLane, LeafLane) -> bool,
    ) {
        let (mut queries, mut near) =
            (Vec::with_capacity(leaves.len().min(ROUND)), Neighbours::default());
        for round in leaves.chunks(ROUND) {
            queries.clear();
            for &leaf in round {
                let leaf = leaf as usize;
                queries.extend(self.queries(simd, leaf, wanted(leaf), active(leaf)));
            }
            // Of two active segments, the one in the earlier leaf and lane reports the pair.
            let is_wanted = |here: usize, there: usize| (there >= here) | (active(there) != 0xff);
            let leaf_pairs = self.neighbours::<S, D>(simd, &mut queries, &mut near, is_wanted);
            for (place, &[query_index, there]) in leaf_pairs.iter().enumerate() {
                if let Some(&[_, later]) = leaf_pairs.get(place + 8).filter(|_| self.is_large()) {
                    prefetch(&self.leaves[later as usize]);
                }
                let (queries, there) = (&queries[query_index as usize], there as usize);
                for bit in set_bits(self.between::<S, D>(simd, queries, there, active(there))) {
                    if !found((queries.leaf, bit / LANES), (there, bit % LANES)) {
                        return;
                    }
                }
            }
        }
    }

    /// `None` if no active lane wants anything.
    #[inline(always)]
    fn queries<S: Simd>(
        &self,
        simd: S,
        index: usize,
        wanted: [u32; LANES],
        active: u32,
    ) -> Option<QueryLeaf> {
        let leaf = &self.leaves[index];
        let searching =
            leaf.lanes_on(simd, !0) & on_layers(simd, &wanted, !0) & Mask::from_bits(simd, active);
        let any_wanted = lanes(searching.bits()).fold(0, |all, lane| all | wanted[lane]);
        if any_wanted == 0 {
            return None;
        }
        let reach = searching.select(load(simd, &leaf.reach()), f32::NEG_INFINITY);
        let faces = faces_around(simd, leaf.ends(), reach);
        let boxes = Boxes(three!(|axis| [*faces[axis][0], *faces[axis][1]]));
        let around = three!(|axis| [faces[axis][0].reduce_min(), faces[axis][1].reduce_max()]);
        Some(QueryLeaf {
            leaf: index,
            boxes,
            around,
            wanted,
            any_wanted,
            nodes_opened: 0,
            culls: Vec::new(),
        })
    }

    /// A byte for each lane of the query leaf, with a bit for each lane of leaf `there` that it may
    /// meet.
    #[inline(always)]
    fn between<S: Simd, const D: usize>(
        &self,
        simd: S,
        queries: &QueryLeaf,
        there: usize,
        active_there: u32,
    ) -> u64 {
        let (leaf, other) = (&self.leaves[queries.leaf], &self.leaves[there]);
        let other_reach = load(simd, &other.reach());
        let other_faces = faces_around(simd, other.ends(), other_reach);
        let mut pairs = 0;
        for lane in 0..LANES {
            let query =
                three!(|axis| [queries.boxes.0[axis][0][lane], queries.boxes.0[axis][1][lane]]);
            let mut near = overlapping::<S, D>(query, &other_faces);
            if L::LAYERED {
                near = near & other.lanes_on(simd, queries.wanted[lane]);
            }
            pairs |= u64::from(near.bits()) << (8 * lane);
        }
        let earlier = match there.cmp(&queries.leaf) {
            Ordering::Less => u64::MAX,
            Ordering::Equal => 0xff7f_3f1f_0f07_0301,
            Ordering::Greater => 0,
        };
        let every_byte = |bits: u32| u64::from(bits) * 0x0101_0101_0101_0101;
        pairs &=
            every_byte(other.lanes_on(simd, !0).bits()) & !(every_byte(active_there) & earlier);

        if D == 2 && pairs.count_ones() > FEW_PAIRS {
            for (lane, &reach) in leaf.reach().iter().enumerate() {
                let apart =
                    !near_line(simd, leaf.ends(), lane, other.ends(), other_reach + reach) & 0xff;
                pairs &= !(u64::from(apart) << (8 * lane));
            }
        }
        pairs
    }

    /// The wanted leaves that each query leaf touches, as pairs of the query's index and the
    /// leaf's. The order does not matter, so it goes breadth first and without branches, for all
    /// queries at once.
    #[inline(always)]
    fn neighbours<'a, S: Simd, const D: usize>(
        &self,
        simd: S,
        queries: &mut [QueryLeaf],
        near: &'a mut Neighbours,
        is_wanted: impl Fn(usize, usize) -> bool,
    ) -> &'a [[u32; 2]] {
        let Neighbours { nodes, leaves, leaf_pairs } = near;
        let (mut next, mut node_count, mut leaf_count) = (0, queries.len(), 0);
        nodes.make_room(node_count);
        for query_index in 0..node_count {
            (nodes.queries[query_index], nodes.places[query_index]) =
                (query_index as u32, Child::ROOT.0);
        }
        while next < node_count {
            let (query_index, node) =
                (nodes.queries[next], &self.nodes[nodes.places[next] as usize]);
            if let Some(&later) = nodes.places.get(next + 8).filter(|_| self.is_large()) {
                self.prefetch(Child(later));
            }
            let (query, faces) =
                (&mut queries[query_index as usize], load_boxes(simd, &node.boxes));
            let mut touching = overlapping::<S, D>(query.around, &faces);
            query.nodes_opened += 1;
            if query.nodes_opened > NODES_BY_BOX {
                let mut near = 0;
                for cull in query.culls(&self.leaves[query.leaf]) {
                    near |= cull.faces::<S, D>(simd, faces, cull.bound(0.0)).kept.bits();
                }
                touching = touching & Mask::from_bits(simd, near);
            }
            if L::LAYERED {
                touching = touching & on_layers(simd, &node.layers, query.any_wanted);
            }
            let children = load_bits(simd, &node.children);
            let is_leaf = Mask::equal(children & Child::LEAF, Child::LEAF);
            node_count += nodes.write(node_count, query_index, children, touching & !is_leaf);
            leaf_count +=
                leaves.write(leaf_count, query_index, children & !Child::LEAF, touching & is_leaf);
            next += 1;
        }
        leaf_pairs.resize(leaf_count, [0; 2]);
        let mut wanted = 0;
        for (&query_index, &leaf) in leaves.queries.iter().zip(&leaves.places).take(leaf_count) {
            leaf_pairs[wanted] = [query_index, leaf];
            wanted += usize::from(is_wanted(queries[query_index as usize].leaf, leaf as usize));
        }
        &leaf_pairs[..wanted]
    }
}

/// The active segments of one leaf. The boxes of its other lanes are empty.
struct QueryLeaf {
    leaf: usize,
    boxes: Boxes,
    /// The low and high face, on each axis, of the box around them all.
    around: [[f32; 2]; 3],
    /// The layers that each lane looks for, and those that any active lane does.
    wanted: [u32; LANES],
    any_wanted: u32,
    nodes_opened: u32,
    /// Made when first needed.
    culls: Vec<BodyCull>,
}

impl QueryLeaf {
    /// One for each active segment.
    fn culls(&mut self, leaf: &impl SegmentLanes) -> &[BodyCull] {
        if self.culls.is_empty() {
            let active = (0..LANES).filter(|&lane| !self.boxes.get(lane).is_empty());
            self.culls.extend(active.map(|lane| {
                let [start, end] = leaf.ends().get(lane).map(Vec3A::from);
                BodyCull::new(
                    start.midpoint(end),
                    (end - start) * 0.5,
                    Vec3A::ONE,
                    leaf.reach()[lane],
                )
            }));
        }
        &self.culls
    }
}

/// Scratch space.
#[derive(Default)]
struct Neighbours {
    nodes: Reached,
    leaves: Reached,
    leaf_pairs: Vec<[u32; 2]>,
}

/// Nodes or leaves, each with the index of the query leaf that has reached it.
#[derive(Default)]
struct Reached {
    queries: Vec<u32>,
    places: Vec<u32>,
}

impl Reached {
    #[inline(always)]
    fn make_room(&mut self, len: usize) {
        if self.places.len() < len {
            self.queries.resize(2 * len + 256, 0);
            self.places.resize(2 * len + 256, 0);
        }
    }

    /// Writes some lanes of `places` from index `at` on, and counts them.
    #[inline(always)]
    fn write<S: Simd>(
        &mut self,
        at: usize,
        query_index: u32,
        places: u32x8<S>,
        lanes: Mask<S>,
    ) -> usize {
        self.make_room(at + LANES);
        self.queries[at..][..LANES].fill(query_index);
        lanes.pack(places, &mut self.places[at..])
    }
}

/// The `others` that touch a box, given as its low and high face on each axis.
#[inline(always)]
pub(super) fn overlapping<S: Simd, const D: usize>(
    faces: [[f32; 2]; 3],
    others: &Faces<S>,
) -> Mask<S> {
    let [x, y, z] = three!(|axis| {
        Mask::at_most(others[axis][0], faces[axis][1])
            & Mask::at_least(others[axis][1], faces[axis][0])
    });
    if D == 2 { x & y } else { x & y & z }
}

/// The `others` that come within `reach` of the line through one lane of `ends`, in the plane. A
/// box is a poor bound for a long diagonal segment.
#[inline(always)]
fn near_line<S: Simd>(
    simd: S,
    ends: &Corners<2>,
    lane: usize,
    others: &Corners<2>,
    reach: f32x8<S>,
) -> u32 {
    let [start, end] = ends.get_in::<2>(lane);
    let along = end - start;
    let (mut sides, mut error) =
        ([reach; 2], reach * (along.x.abs() + along.y.abs()) + f32::MIN_POSITIVE);
    for (corner, side) in sides.iter_mut().enumerate() {
        let left = (load(simd, &others.0[1][corner]) - start.y) * along.x;
        let right = (load(simd, &others.0[0][corner]) - start.x) * along.y;
        *side = left - right;
        error = (left.abs() + right.abs()).mul_add(CULL_SLACK, error);
    }
    let [a, b] = sides;
    (Mask::at_most(a.min(b), error) & Mask::at_least(a.max(b), -error)).bits()
}

//! Finds the segments of one tree that may meet each other.

use super::{
    Around, Boxes, Child, Corners, Cull, LANES, SegmentLanes, Tree,
    cull::{Faces, faces_around, load_boxes, three},
    on_layers, set_bits,
    wide::{Mask, load, load_bits, prefetch},
};
use bevy::math::Vec3A;
use core::cmp::Ordering;
use fearless_simd::{f32x8, prelude::*, u32x8};

/// Up to this many pairs of boxes between two leaves, a closer look costs more than it saves.
const FEW_PAIRS: u32 = 2;

/// After a leaf's box has led into this many nodes, its segments are tested one by one. That costs
/// more for each node, but the box around a long diagonal is mostly empty.
const NODES_BY_BOX: u32 = 24;

/// So many leaves look for their neighbours together, which keeps each from waiting on memory.
const ROUND: usize = 32;

/// A leaf's index, and a lane in it.
pub(crate) type Place = (usize, usize);

impl<L: SegmentLanes> Tree<L> {
    /// Calls `found` with each pair on `layers` that may meet and has an `active` member in one of
    /// `leaves`, until it returns false. Over all leaves, each such pair comes once.
    #[inline(always)]
    pub fn pairs<S: Simd, const D: usize>(
        &self,
        simd: S,
        leaves: &[u32],
        layers: u32,
        active: impl Fn(usize) -> u32,
        mut found: impl FnMut(Place, Place) -> bool,
    ) {
        let (mut askers, mut near) =
            (Vec::with_capacity(leaves.len().min(ROUND)), Neighbours::default());
        for round in leaves.chunks(ROUND) {
            askers.clear();
            for &leaf in round {
                askers.push(self.askers(simd, leaf as usize, layers, active(leaf as usize)));
            }
            // Of two active segments, the one in the earlier place asks.
            let is_wanted = |here: usize, there: usize| (there >= here) | (active(there) != 0xff);
            let meetings = self.neighbours::<S, D>(simd, &mut askers, layers, &mut near, is_wanted);
            for (place, &[asking, there]) in meetings.iter().enumerate() {
                if let Some(&[_, later]) = meetings.get(place + 8).filter(|_| self.is_large()) {
                    prefetch(&self.leaves[later as usize]);
                }
                let (askers, there) = (&askers[asking as usize], there as usize);
                for bit in
                    set_bits(self.between::<S, D>(simd, askers, there, layers, active(there)))
                {
                    if !found((askers.leaf, bit / LANES), (there, bit % LANES)) {
                        return;
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn askers<S: Simd>(&self, simd: S, index: usize, layers: u32, active: u32) -> Askers {
        let leaf = &self.leaves[index];
        let asking = leaf.lanes_on(simd, layers) & Mask::from_bits(simd, active);
        let reach = asking.select(load(simd, &leaf.reach()), f32::NEG_INFINITY);
        let faces = faces_around(simd, leaf.ends(), reach);
        let boxes = Boxes(three(
            #[inline(always)]
            |axis| [*faces[axis][0], *faces[axis][1]],
        ));
        let around = three(
            #[inline(always)]
            |axis| [faces[axis][0].reduce_min(), faces[axis][1].reduce_max()],
        );
        Askers { leaf: index, boxes, around, nodes_opened: 0, culls: Vec::new() }
    }

    /// A byte for each asker, and in it a bit for each lane of leaf `there` that it may meet.
    #[inline(always)]
    fn between<S: Simd, const D: usize>(
        &self,
        simd: S,
        askers: &Askers,
        there: usize,
        layers: u32,
        active_there: u32,
    ) -> u64 {
        let (leaf, other) = (&self.leaves[askers.leaf], &self.leaves[there]);
        let other_reach = load(simd, &other.reach());
        let other_faces = faces_around(simd, other.ends(), other_reach);
        let mut pairs = 0;
        for lane in 0..LANES {
            let asker = three(
                #[inline(always)]
                |axis| [askers.boxes.0[axis][0][lane], askers.boxes.0[axis][1][lane]],
            );
            pairs |= u64::from(overlapping::<S, D>(asker, &other_faces).bits()) << (8 * lane);
        }
        let earlier = match there.cmp(&askers.leaf) {
            Ordering::Less => u64::MAX,
            Ordering::Equal => 0xff7f_3f1f_0f07_0301,
            Ordering::Greater => 0,
        };
        let every_byte = |bits: u32| u64::from(bits) * 0x0101_0101_0101_0101;
        pairs &=
            every_byte(other.lanes_on(simd, layers).bits()) & !(every_byte(active_there) & earlier);

        if D == 2 && pairs.count_ones() > FEW_PAIRS {
            for (lane, &reach) in leaf.reach().iter().enumerate() {
                let apart =
                    !astride(simd, leaf.ends(), lane, other.ends(), other_reach + reach) & 0xff;
                pairs &= !(u64::from(apart) << (8 * lane));
            }
        }
        pairs
    }

    /// Each wanted leaf that touches some askers, after their index. With no limit to shrink, order
    /// is no use, so this goes breadth first and without branches, for all the askers at once.
    #[inline(always)]
    fn neighbours<'a, S: Simd, const D: usize>(
        &self,
        simd: S,
        askers: &mut [Askers],
        layers: u32,
        near: &'a mut Neighbours,
        is_wanted: impl Fn(usize, usize) -> bool,
    ) -> &'a [[u32; 2]] {
        let Neighbours { nodes, leaves, meetings } = near;
        let (mut next, mut node_count, mut leaf_count) = (0, askers.len(), 0);
        nodes.make_room(node_count);
        for asking in 0..node_count {
            (nodes.askers[asking], nodes.places[asking]) = (asking as u32, Child::ROOT.0);
        }
        while next < node_count {
            let (asking, node) = (nodes.askers[next], &self.nodes[nodes.places[next] as usize]);
            if let Some(&later) = nodes.places.get(next + 8).filter(|_| self.is_large()) {
                self.prefetch(Child(later));
            }
            let (asker, faces) = (&mut askers[asking as usize], load_boxes(simd, &node.boxes));
            let mut touching = overlapping::<S, D>(asker.around, &faces);
            asker.nodes_opened += 1;
            if asker.nodes_opened > NODES_BY_BOX {
                let mut near = 0;
                for cull in asker.culls(&self.leaves[asker.leaf]) {
                    near |= cull.faces::<S, D>(simd, faces, cull.bound(0.0)).kept.bits();
                }
                touching = touching & Mask::from_bits(simd, near);
            }
            if L::LAYERED {
                touching = touching & on_layers(simd, &node.layers, layers);
            }
            let children = load_bits(simd, &node.children);
            let is_leaf = Mask::equal(children & Child::LEAF, Child::LEAF);
            node_count += nodes.write(node_count, asking, children, touching & !is_leaf);
            leaf_count +=
                leaves.write(leaf_count, asking, children & !Child::LEAF, touching & is_leaf);
            next += 1;
        }
        meetings.resize(leaf_count, [0; 2]);
        let mut wanted = 0;
        for (&asking, &leaf) in leaves.askers.iter().zip(&leaves.places).take(leaf_count) {
            meetings[wanted] = [asking, leaf];
            wanted += usize::from(is_wanted(askers[asking as usize].leaf, leaf as usize));
        }
        &meetings[..wanted]
    }
}

/// The active segments of one leaf. The boxes of its other lanes are inside out.
struct Askers {
    leaf: usize,
    boxes: Boxes,
    /// The low and high face, on each axis, of the box around them all.
    around: [[f32; 2]; 3],
    nodes_opened: u32,
    /// Made when first needed.
    culls: Vec<Around>,
}

impl Askers {
    /// One for each active segment.
    fn culls(&mut self, leaf: &impl SegmentLanes) -> &[Around] {
        if self.culls.is_empty() {
            let active = (0..LANES).filter(|&lane| !self.boxes.get(lane).is_empty());
            self.culls.extend(active.map(|lane| {
                let [start, end] = leaf.ends().get(lane).map(Vec3A::from);
                Around::new(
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
    meetings: Vec<[u32; 2]>,
}

/// Nodes or leaves, each with the index of the askers that have reached it.
#[derive(Default)]
struct Reached {
    askers: Vec<u32>,
    places: Vec<u32>,
}

impl Reached {
    #[inline(always)]
    fn make_room(&mut self, len: usize) {
        if self.places.len() < len {
            self.askers.resize(2 * len + 256, 0);
            self.places.resize(2 * len + 256, 0);
        }
    }

    /// Writes some lanes of `places` from index `at` on, and counts them.
    #[inline(always)]
    fn write<S: Simd>(
        &mut self,
        at: usize,
        asking: u32,
        places: u32x8<S>,
        lanes: Mask<S>,
    ) -> usize {
        self.make_room(at + LANES);
        self.askers[at..][..LANES].fill(asking);
        lanes.pack(places, &mut self.places[at..])
    }
}

/// The `others` that touch a box, given as its low and high face on each axis.
#[inline(always)]
pub(super) fn overlapping<S: Simd, const D: usize>(
    faces: [[f32; 2]; 3],
    others: &Faces<S>,
) -> Mask<S> {
    let [x, y, z] = three(
        #[inline(always)]
        |axis| {
            Mask::at_most(others[axis][0], faces[axis][1])
                & Mask::at_least(others[axis][1], faces[axis][0])
        },
    );
    if D == 2 { x & y } else { x & y & z }
}

/// The `others` that come within `reach` of the line through one lane of `ends`, in the plane.
/// Boxes say little about long diagonals.
#[inline(always)]
fn astride<S: Simd>(
    simd: S,
    ends: &Corners<2>,
    lane: usize,
    others: &Corners<2>,
    reach: f32x8<S>,
) -> u32 {
    let [start, end] = ends.get_in::<2>(lane);
    let along = end - start;
    let (mut sides, mut doubt) =
        ([reach; 2], reach * (along.x.abs() + along.y.abs()) + f32::MIN_POSITIVE);
    for (corner, side) in sides.iter_mut().enumerate() {
        let left = (load(simd, &others.0[1][corner]) - start.y) * along.x;
        let right = (load(simd, &others.0[0][corner]) - start.x) * along.y;
        *side = left - right;
        doubt = (left.abs() + right.abs()).mul_add(super::CULL_SLACK, doubt);
    }
    let [a, b] = sides;
    (Mask::at_most(a.min(b), doubt) & Mask::at_least(a.max(b), -doubt)).bits()
}

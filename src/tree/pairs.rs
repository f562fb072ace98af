//! Finds the segments of one tree that may meet each other.

use super::{
    Bounds, Boxes, Child, Corners, LANES, SegmentLanes, Tree,
    cull::{Faces, faces_around, load_boxes, three},
    on_layers,
    wide::{Mask, load, load_bits},
};
use core::cmp::Ordering;
use fearless_simd::{f32x8, prelude::*};

/// Up to this many pairs of boxes between two leaves, a closer look costs more than it saves.
const FEW_PAIRS: u32 = 2;

/// A leaf's index, and a lane in it.
pub(crate) type Place = (usize, usize);

impl<L: SegmentLanes> Tree<L> {
    /// Calls `found` with each pair on `layers` that may meet and has an `active` member in one of
    /// `leaves`, until it returns false. Over all leaves, each such pair comes once.
    #[inline(always)]
    pub fn pairs<S: Simd, const D: usize>(
        &self,
        simd: S,
        leaves: impl Iterator<Item = usize>,
        layers: u32,
        active: impl Fn(usize) -> u32,
        mut found: impl FnMut(Place, Place) -> bool,
    ) {
        let mut near = Neighbours::default();
        for here in leaves {
            let leaf = &self.leaves[here];
            let present = leaf.lanes_on(simd, layers);
            let asking = present & Mask::from_bits(simd, active(here));
            if asking.bits() == 0 {
                continue;
            }
            let reach = leaf.reach();
            let asking_reach =
                asking.select(load(simd, &reach), f32x8::splat(simd, f32::NEG_INFINITY));
            let faces = faces_around(simd, leaf.ends(), asking_reach);
            let askers = Boxes(three(
                #[inline(always)]
                |axis| [faces[axis][0].to_array(), faces[axis][1].to_array()],
            ));

            // Of two active segments, the one in the earlier place asks.
            let is_wanted = |there: usize| (there >= here) | (active(there) != 0xff);
            for &there in
                self.neighbours::<S, D>(simd, askers.union(), layers, &mut near, is_wanted)
            {
                let (there, other) = (there as usize, &self.leaves[there as usize]);
                let other_reach = load(simd, &other.reach());
                let other_faces = faces_around(simd, other.ends(), other_reach);
                // A byte for each asker, and in it a bit for each partner.
                let mut pairs = 0;
                for lane in 0..LANES {
                    let asker = three(
                        #[inline(always)]
                        |axis| [askers.0[axis][0][lane], askers.0[axis][1][lane]],
                    );
                    pairs |=
                        u64::from(overlapping::<S, D>(asker, &other_faces).bits()) << (8 * lane);
                }
                let earlier = match there.cmp(&here) {
                    Ordering::Less => u64::MAX,
                    Ordering::Equal => 0xff7f_3f1f_0f07_0301,
                    Ordering::Greater => 0,
                };
                let every_byte = |bits: u64| bits * 0x0101_0101_0101_0101;
                pairs &= every_byte(other.lanes_on(simd, layers).bits().into())
                    & !(every_byte(active(there).into()) & earlier);

                if D == 2 && pairs.count_ones() > FEW_PAIRS {
                    for (lane, &reach) in reach.iter().enumerate() {
                        let apart =
                            !astride(simd, leaf.ends(), lane, other.ends(), other_reach + reach)
                                & 0xff;
                        pairs &= !(u64::from(apart) << (8 * lane));
                    }
                }
                while pairs != 0 {
                    let bit = pairs.trailing_zeros() as usize;
                    pairs &= pairs - 1;
                    if !found((here, bit / LANES), (there, bit % LANES)) {
                        return;
                    }
                }
            }
        }
    }

    /// The wanted leaves that touch a box. With no limit to shrink, order is no use, so this goes
    /// breadth first and without branches.
    #[inline(always)]
    fn neighbours<'a, S: Simd, const D: usize>(
        &self,
        simd: S,
        bounds: Bounds,
        layers: u32,
        near: &'a mut Neighbours,
        is_wanted: impl Fn(usize) -> bool,
    ) -> &'a [u32] {
        let bounds = three(|axis| [bounds.min[axis], bounds.max[axis]]);
        let Neighbours { nodes, leaves } = near;
        let (mut next, mut node_count, mut leaf_count) = (0, 1, 0);
        while next < node_count {
            if nodes.len() < node_count.max(leaf_count) + LANES {
                let len = 2 * (nodes.len() + LANES);
                nodes.resize(len, Child::ROOT.0);
                leaves.resize(len, 0);
            }
            let node = &self.nodes[nodes[next] as usize];
            let mut touching = overlapping::<S, D>(bounds, &load_boxes(simd, &node.boxes));
            if L::LAYERED {
                touching = touching & on_layers(simd, &node.layers, layers);
            }
            let children = load_bits(simd, &node.children);
            let is_leaf = Mask::equal(children & Child::LEAF, Child::LEAF);
            node_count += (touching & !is_leaf).pack(children, &mut nodes[node_count..]);
            leaf_count +=
                (touching & is_leaf).pack(children & !Child::LEAF, &mut leaves[leaf_count..]);
            next += 1;
        }
        let mut wanted = 0;
        for index in 0..leaf_count {
            leaves[wanted] = leaves[index];
            wanted += usize::from(is_wanted(leaves[wanted] as usize));
        }
        &leaves[..wanted]
    }
}

/// Scratch space. The first of the nodes is always the root.
#[derive(Default)]
struct Neighbours {
    nodes: Vec<u32>,
    leaves: Vec<u32>,
}

/// The `others` that touch a box, given as its low and high face on each axis.
#[inline(always)]
fn overlapping<S: Simd, const D: usize>(faces: [[f32; 2]; 3], others: &Faces<S>) -> Mask<S> {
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

//! Finds the segments of one tree that may meet each other.

use super::{
    Around, Bounds, Corners, SegmentLanes, Tree,
    cull::{Faces, faces_around, load},
    lanes,
};
use bevy::math::Vec3A;
use fearless_simd::{f32x8, prelude::*};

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
        for here in leaves {
            let leaf = &self.leaves[here];
            let askers = active(here) & leaf.lanes_on(simd, layers);
            if askers == 0 {
                continue;
            }
            let reach = leaf.reach();
            let faces = faces_around(simd, leaf.ends(), load(simd, &reach));
            let lane_bounds = |lane: usize| {
                let side = |side: usize| {
                    Vec3A::new(faces[0][side][lane], faces[1][side][lane], faces[2][side][lane])
                };
                Bounds { min: side(0), max: side(1) }
            };
            let bounds = lanes(askers).map(lane_bounds).fold(Bounds::EMPTY, Bounds::union);
            let around = Around::new(bounds.centre(), bounds.size() * 0.5, Vec3A::ONE, 0.0);

            let end = self.walk::<S, D>(
                simd,
                &around,
                layers,
                0.0,
                #[inline(always)]
                |there, limit| {
                    // Of two active segments, the one in the earlier place asks.
                    let asked_already = if there <= here { active(there) } else { 0 };
                    if there < here && asked_already == 0xff {
                        return limit;
                    }
                    let other = &self.leaves[there];
                    let present = other.lanes_on(simd, layers);
                    let other_reach = load(simd, &other.reach());
                    let other_faces = faces_around(simd, other.ends(), other_reach);
                    for lane in lanes(askers) {
                        let earlier = if there == here { (2 << lane) - 1 } else { 0xff };
                        let mut partners = present & !(asked_already & earlier);
                        partners &= overlapping::<S, D>(&faces, lane, &other_faces);
                        if D == 2 && partners & partners.wrapping_sub(1) != 0 {
                            partners &= astride(
                                simd,
                                leaf.ends(),
                                lane,
                                other.ends(),
                                other_reach + reach[lane],
                            );
                        }
                        for other_lane in lanes(partners) {
                            if !found((here, lane), (there, other_lane)) {
                                return super::STOP;
                            }
                        }
                    }
                    limit
                },
            );
            if end < 0.0 {
                return;
            }
        }
    }
}

/// The `others` that touch the box in one lane of `faces`.
#[inline(always)]
fn overlapping<S: Simd, const D: usize>(faces: &Faces<S>, lane: usize, others: &Faces<S>) -> u32 {
    let mut touching = 0xff;
    for ([low, high], [other_low, other_high]) in faces[..D].iter().zip(others) {
        touching &=
            (other_low.simd_le(high[lane]) & other_high.simd_ge(low[lane])).to_bitmask() as u32;
    }
    touching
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
    (a.min(b).simd_le(doubt) & a.max(b).simd_ge(-doubt)).to_bitmask() as u32
}

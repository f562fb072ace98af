//! The traversal for the one nearest part.
//!
//! The point cull gives an upper bound on each distance. That narrows the search as well as an
//! exact distance, and costs less. So lanes wait on a list of candidates, and only those that can
//! still be the nearest are visited at the end.

use super::lane_order::{LaneKey, LaneOrder};
use super::leaf::LeafTest;
use super::{Bvh, Cull, LANES, PartLeaf, set_bits};
use fearless_simd::Simd;

/// Leaves on the list. Their lanes fit the bits of a `u64`.
const LISTED: usize = 8;

impl<L: PartLeaf> Bvh<L> {
    /// Like `traverse_lanes`, but only for the parts that may be the nearest. If `visit` skips some
    /// parts, `admits` must be false for those.
    #[inline(always)]
    pub fn traverse_nearest<S: Simd, const D: usize>(
        &self,
        simd: S,
        cull: &impl Cull,
        layers: u32,
        mut limit: f32,
        admits: Option<impl Fn(&L, usize) -> bool>,
        mut visit: impl FnMut(&L, usize, f32) -> f32,
    ) -> f32 {
        let Some(any_leaf) = self.leaves.first() else { return limit };
        let mut list =
            Candidates { leaves: [any_leaf; LISTED], order: [LaneOrder::none(simd); LISTED] };
        let (mut len, mut lowest, mut is_first) = (0, limit, true);
        self.traverse::<S, D>(
            simd,
            cull,
            layers,
            limit,
            #[inline(always)]
            |leaf, upper_bound| {
                let (slack, bound) = (self.slack, cull.bound(upper_bound));
                let kept = leaf.cull::<S, D>(LeafTest { simd, cull, layers, slack, bound });
                let before = lowest;
                let mut upper_bounds = LaneOrder::new(kept.upper_bounds, kept.kept);
                let mut nearest = upper_bounds.first();
                while let Some(admits) = &admits
                    && nearest.key_rounded_up() < lowest
                    && !admits(leaf, nearest.lane())
                {
                    upper_bounds = upper_bounds.without(nearest);
                    nearest = upper_bounds.first();
                }
                if nearest.key_rounded_up() < lowest {
                    lowest = nearest.key_rounded_up();
                }

                (list.leaves[len % LISTED], list.order[len % LISTED]) = (leaf, kept.order());
                len += usize::from(kept.any());
                if len == LISTED {
                    limit = list.visit(simd, cull, lowest, limit, &mut visit);
                    (len, lowest) = (0, lowest.min(limit));
                }
                // Later leaves rarely lower the bound much, so the traversal does not wait for
                // their result.
                if core::mem::take(&mut is_first) { lowest } else { before }
            },
        );
        list.visit(simd, cull, lowest, limit, &mut visit)
    }
}

struct Candidates<'a, L, S: Simd> {
    leaves: [&'a L; LISTED],
    order: [LaneOrder<S>; LISTED],
}

impl<L, S: Simd> Candidates<'_, L, S> {
    /// Visits the lanes that may be within the upper bound, and empties the list.
    #[inline(always)]
    fn visit(
        &mut self,
        simd: S,
        cull: &impl Cull,
        upper_bound: f32,
        mut limit: f32,
        visit: &mut impl FnMut(&L, usize, f32) -> f32,
    ) -> f32 {
        let mut left = 0;
        for (place, order) in self.order.iter().enumerate() {
            left |= u64::from(order.within(cull.bound(upper_bound))) << (place * LANES);
        }
        for bit in set_bits(left) {
            let (place, lane) = (bit / LANES, bit % LANES);
            if self.order[place].of_lane(lane) <= LaneKey::last_within(cull.bound(limit)) {
                limit = visit(self.leaves[place], lane, limit);
            }
        }
        self.order = [LaneOrder::none(simd); LISTED];
        limit
    }
}

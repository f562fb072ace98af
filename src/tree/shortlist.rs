//! The search for the one nearest part.
//!
//! A cull's own measurements narrow the search as well as exact ones would, and much sooner. So
//! lanes wait on a shortlist, and only those that can still win at the end are visited.

use super::{
    Cull, LANES, Leaf, Survivors, Tree, set_bits,
    turns::{Turn, Turns},
};
use fearless_simd::Simd;

/// Leaves on the list. Their lanes fit the bits of a `u64`.
const LISTED: usize = 8;

impl<L: Leaf> Tree<L> {
    /// Calls `visit` with the leaf and lane of each part that may be the nearest, and with
    /// the limit so far. It returns the new limit, as does the walk. If `visit` would pass over
    /// some parts, `counts` must be false for those.
    #[inline(always)]
    #[expect(clippy::too_many_arguments, reason = "three of them are the steps at a leaf")]
    pub fn walk_to_nearest<S: Simd, const D: usize>(
        &self,
        simd: S,
        cull: &impl Cull,
        layers: u32,
        mut limit: f32,
        cull_leaf: impl Fn(usize, f32) -> Survivors<S>,
        counts: Option<impl Fn(usize, usize) -> bool>,
        mut visit: impl FnMut(usize, usize, f32) -> f32,
    ) -> f32 {
        let mut list = Shortlist { leaves: [0; LISTED], turns: [Turns::none(simd); LISTED] };
        let (mut len, mut lowest, mut is_first) = (0, limit, true);
        self.walk::<S, D>(
            simd,
            cull,
            layers,
            limit,
            #[inline(always)]
            |leaf, ceiling| {
                let survivors = cull_leaf(leaf, cull.bound(ceiling));
                let before = lowest;
                let mut ceilings = Turns::new(survivors.ceilings, survivors.kept);
                let mut nearest = ceilings.first();
                while let Some(counts) = &counts
                    && nearest.key_rounded_up() < lowest
                    && !counts(leaf, nearest.lane())
                {
                    ceilings = ceilings.without(nearest);
                    nearest = ceilings.first();
                }
                if nearest.key_rounded_up() < lowest {
                    lowest = nearest.key_rounded_up();
                }

                (list.leaves[len % LISTED], list.turns[len % LISTED]) = (leaf, survivors.turns());
                len += usize::from(survivors.any());
                if len == LISTED {
                    limit = list.visit(simd, cull, lowest, limit, &mut visit);
                    (len, lowest) = (0, lowest.min(limit));
                }
                // Later leaves seldom gain much, so the walk goes on without waiting for them.
                if core::mem::take(&mut is_first) { lowest } else { before }
            },
        );
        list.visit(simd, cull, lowest, limit, &mut visit)
    }
}

struct Shortlist<S: Simd> {
    leaves: [usize; LISTED],
    turns: [Turns<S>; LISTED],
}

impl<S: Simd> Shortlist<S> {
    /// Visits the lanes that may be within the ceiling, and leaves the list empty.
    #[inline(always)]
    fn visit(
        &mut self,
        simd: S,
        cull: &impl Cull,
        ceiling: f32,
        mut limit: f32,
        visit: &mut impl FnMut(usize, usize, f32) -> f32,
    ) -> f32 {
        let mut left = 0;
        for (place, turns) in self.turns.iter().enumerate() {
            left |= u64::from(turns.within(cull.bound(ceiling))) << (place * LANES);
        }
        for bit in set_bits(left) {
            let (place, lane) = (bit / LANES, bit % LANES);
            if self.turns[place].of_lane(lane) <= Turn::last_within(cull.bound(limit)) {
                limit = visit(self.leaves[place], lane, limit);
            }
        }
        self.turns = [Turns::none(simd); LISTED];
        limit
    }
}

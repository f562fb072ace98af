//! The order in which to visit eight children or primitives, found without sorting or branching.

use super::simd::{Mask, load_bits};
use super::{Cull, LANES};
use fearless_simd::{f32x8, prelude::*, u32x8};

/// A distance with its lane in the last three bits. The least of eight then names the nearest lane.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) struct LaneKey(u32);

impl LaneKey {
    pub const NONE: Self = Self(u32::MAX);
    const KEY: u32 = 0x7fff_fff8;

    /// The greatest key that is within a bound.
    #[inline(always)]
    pub fn last_within(bound: f32) -> Self {
        Self(bound.to_bits() & Self::KEY | 7)
    }

    #[inline(always)]
    pub fn lane(self) -> usize {
        self.0 as usize % LANES
    }

    /// At least the distance that the key was made from. NaN if that was absent or infinite.
    #[inline(always)]
    pub fn key_rounded_up(self) -> f32 {
        f32::from_bits(self.0 | 7)
    }
}

/// Each lane's [`LaneKey`]. A lane that has none is all ones, which is beyond every bound.
#[derive(Clone, Copy)]
pub(crate) struct LaneOrder<S: Simd>(u32x8<S>);

impl<S: Simd> LaneOrder<S> {
    /// The keys must not be negative.
    #[inline(always)]
    pub(super) fn new(keys: f32x8<S>, kept: Mask<S>) -> Self {
        let lanes = load_bits(keys.simd, &[0, 1, 2, 3, 4, 5, 6, 7]);
        Self(keys.to_bits() & LaneKey::KEY | lanes | (!kept).0)
    }

    #[inline(always)]
    pub(super) fn none(simd: S) -> Self {
        Self(u32x8::splat(simd, LaneKey::NONE.0))
    }

    #[inline(always)]
    pub(super) fn from_row(simd: S, row: &[u32; LANES]) -> Self {
        Self(load_bits(simd, row))
    }

    #[inline(always)]
    pub(super) fn to_row(self) -> [u32; LANES] {
        *self.0
    }

    #[inline(always)]
    pub(super) fn first(self) -> LaneKey {
        LaneKey(self.0.reduce_min())
    }

    #[inline(always)]
    pub(super) fn without(self, key: LaneKey) -> Self {
        Self(self.0 | Mask::equal(self.0, key.0).0)
    }

    /// A bit for each lane whose key is within a bound.
    #[inline(always)]
    pub(super) fn within(self, bound: f32) -> u32 {
        Mask::equal(self.0.min(LaneKey::last_within(bound).0), self.0).bits()
    }

    #[inline(always)]
    pub(super) fn of_lane(&self, lane: usize) -> LaneKey {
        LaneKey(self.0[lane])
    }

    /// Calls `visit` with the lanes of a leaf in order, while they are within the limit that it
    /// last returned. There must be at least one.
    #[inline(always)]
    pub(super) fn visit<L>(
        mut self,
        cull: &impl Cull,
        leaf: &L,
        mut limit: f32,
        mut visit: impl FnMut(&L, usize, f32) -> f32,
    ) -> f32 {
        loop {
            let next = self.first();
            self = self.without(next);
            limit = visit(leaf, next.lane(), limit);
            if limit < 0.0 || self.within(cull.bound(limit)) == 0 {
                return limit;
            }
        }
    }
}

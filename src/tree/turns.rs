//! The order in which to take eight lanes, found without sorting or branching.

use super::{
    Cull, LANES,
    wide::{Mask, load_bits},
};
use fearless_simd::{f32x8, prelude::*, u32x8};

/// A key with its lane in the last three bits, so that the least of eight names the nearest lane.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) struct Turn(u32);

impl Turn {
    pub const NONE: Self = Self(u32::MAX);
    const KEY: u32 = 0x7fff_fff8;

    /// The last turn whose key is within a bound.
    #[inline(always)]
    pub fn last_within(bound: f32) -> Self {
        Self(bound.to_bits() & Self::KEY | 7)
    }

    #[inline(always)]
    pub fn lane(self) -> usize {
        self.0 as usize % LANES
    }

    /// No less than the key that it was made from. NaN if there was none, or it was infinite.
    #[inline(always)]
    pub fn key_rounded_up(self) -> f32 {
        f32::from_bits(self.0 | 7)
    }
}

/// Each lane's [`Turn`]. Lanes that have none are all ones, which is beyond every bound.
#[derive(Clone, Copy)]
pub(crate) struct Turns<S: Simd>(u32x8<S>);

impl<S: Simd> Turns<S> {
    /// The keys must not be negative.
    #[inline(always)]
    pub(super) fn new(keys: f32x8<S>, kept: Mask<S>) -> Self {
        let lanes = load_bits(keys.simd, &[0, 1, 2, 3, 4, 5, 6, 7]);
        Self(keys.to_bits() & Turn::KEY | lanes | (!kept).0)
    }

    #[inline(always)]
    pub(super) fn none(simd: S) -> Self {
        Self(u32x8::splat(simd, Turn::NONE.0))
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
    pub(super) fn first(self) -> Turn {
        Turn(self.0.reduce_min())
    }

    #[inline(always)]
    pub(super) fn without(self, turn: Turn) -> Self {
        Self(self.0 | Mask::equal(self.0, turn.0).0)
    }

    /// A bit for each lane whose key is within a bound.
    #[inline(always)]
    pub(super) fn within(self, bound: f32) -> u32 {
        Mask::equal(self.0.min(Turn::last_within(bound).0), self.0).bits()
    }

    #[inline(always)]
    pub(super) fn of_lane(&self, lane: usize) -> Turn {
        Turn(self.0[lane])
    }

    /// Calls `visit` with the first lane, which there must be, and then with each next one while it
    /// is within the limit that `visit` last returned.
    #[inline(always)]
    pub fn visit(
        mut self,
        cull: &impl Cull,
        mut limit: f32,
        mut visit: impl FnMut(usize, f32) -> f32,
    ) -> f32 {
        loop {
            let next = self.first();
            self = self.without(next);
            limit = visit(next.lane(), limit);
            if limit < 0.0 || self.within(cull.bound(limit)) == 0 {
                return limit;
            }
        }
    }
}

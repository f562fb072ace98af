//! Keeps the best results of a search, in an order that does not depend on the trees.

use crate::index::{Candidate, key};
use bevy::prelude::*;
use std::collections::BinaryHeap;

/// By distance, then entity index, then part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rank(u128);

impl Rank {
    /// The distance must not be negative.
    #[inline(always)]
    pub fn new(distance: f64, entity: Entity, part: u32) -> Self {
        let place = (key(entity) as u64) << 32 | u64::from(part);
        Self(u128::from(distance.abs().to_bits()) << 64 | u128::from(place))
    }

    /// By the distance as an `f32`, so that two results that look tied to the user are tied.
    #[inline(always)]
    pub fn rounded(candidate: &Candidate, distance: f64) -> Self {
        Self::of(candidate, (distance as f32).into())
    }

    #[inline(always)]
    pub fn of(candidate: &Candidate, distance: f64) -> Self {
        Self::new(distance, candidate.entity(), candidate.number)
    }

    #[inline(always)]
    pub fn distance(self) -> f32 {
        f64::from_bits((self.0 >> 64) as u64) as f32
    }
}

/// Keeps the item with the first rank.
pub(crate) struct Best<T> {
    pub rank: Rank,
    pub item: Option<T>,
}

impl<T> Best<T> {
    pub const NONE: Self = Self { rank: Rank(u128::MAX), item: None };

    /// Returns whether it is the best so far. Only then is `item` called.
    #[inline(always)]
    pub fn offer(&mut self, rank: Rank, item: impl FnOnce() -> T) -> bool {
        let is_best = rank < self.rank;
        if is_best {
            *self = Self { rank, item: Some(item()) };
        }
        is_best
    }

    /// For a visitor: offers a candidate if it is within the limit, and returns the new limit.
    #[inline(always)]
    pub fn offer_within(
        &mut self,
        candidate: &Candidate,
        distance: f64,
        limit: f32,
        item: impl FnOnce() -> T,
    ) -> f32 {
        let is_best =
            distance as f32 <= limit && self.offer(Rank::rounded(candidate, distance), item);
        if is_best { distance as f32 } else { limit }
    }
}

/// Keeps the `k` items with the first ranks.
pub(crate) struct KBest<T> {
    k: usize,
    /// Each item's rank and index, with the last rank on top.
    ranks: BinaryHeap<(Rank, usize)>,
    items: Vec<T>,
}

impl<T: Clone> KBest<T> {
    pub fn new(k: usize) -> Self {
        let capacity = k.min(32);
        Self { k, ranks: BinaryHeap::with_capacity(capacity), items: Vec::with_capacity(capacity) }
    }

    /// Returns the new limit: the distance of the last item, once there are `k`.
    #[inline]
    pub fn offer(&mut self, rank: Rank, limit: f32, item: impl FnOnce() -> T) -> f32 {
        if self.items.len() < self.k {
            self.ranks.push((rank, self.items.len()));
            self.items.push(item());
        } else if let Some(mut last) = self.ranks.peek_mut().filter(|last| rank < last.0) {
            (last.0, self.items[last.1]) = (rank, item());
        }
        let last = self.ranks.peek().filter(|_| self.items.len() == self.k);
        last.map_or(limit, |last| last.0.distance())
    }

    pub fn into_sorted(self) -> impl ExactSizeIterator<Item = T> {
        let mut ranks = self.ranks.into_vec();
        ranks.sort_unstable_by_key(|&(rank, _)| rank);
        ranks.into_iter().map(move |(_, index)| self.items[index].clone())
    }
}

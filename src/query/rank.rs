//! The order of results, which is what makes them independent of the tree.

use crate::index::key;
use bevy::prelude::*;
use core::cmp::Ordering;
use std::collections::BinaryHeap;

/// By distance, then entity index, then part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rank(u128);

impl Rank {
    pub const LAST: Self = Self(u128::MAX);

    /// The distance must not be negative.
    #[inline(always)]
    pub fn new(distance: f64, entity: Entity, part: u32) -> Self {
        let place = (key(entity) as u64) << 32 | u64::from(part);
        Self(u128::from(distance.abs().to_bits()) << 64 | u128::from(place))
    }

    /// By the distance that the user will see, so that ties are the ties that they see.
    #[inline(always)]
    pub fn rounded(distance: f64, entity: Entity, part: u32) -> Self {
        Self::new((distance as f32).into(), entity, part)
    }

    #[inline(always)]
    pub fn distance(self) -> f32 {
        f64::from_bits((self.0 >> 64) as u64) as f32
    }
}

/// The first few of whatever it is offered.
pub(crate) struct Ranked<T> {
    most: usize,
    kept: BinaryHeap<Entry<T>>,
}

struct Entry<T>(Rank, T);

impl<T> Ranked<T> {
    pub fn new(most: usize) -> Self {
        Self { most, kept: BinaryHeap::with_capacity(most.min(32)) }
    }

    /// Returns `limit`, lowered to the distance that must now be matched to get in.
    #[inline]
    pub fn offer(&mut self, rank: Rank, limit: f32, item: impl FnOnce() -> T) -> f32 {
        if self.kept.len() < self.most {
            self.kept.push(Entry(rank, item()));
        } else if let Some(mut last) = self.kept.peek_mut().filter(|last| rank < last.0) {
            *last = Entry(rank, item());
        }
        self.kept
            .peek()
            .filter(|_| self.kept.len() == self.most)
            .map_or(limit, |last| last.0.distance())
    }

    pub fn into_sorted(self) -> impl ExactSizeIterator<Item = T> {
        let mut entries = self.kept.into_vec();
        entries.sort_unstable();
        entries.into_iter().map(|entry| entry.1)
    }
}

impl<T> Ord for Entry<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.cmp(&other.0)
    }
}

impl<T> PartialOrd for Entry<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> PartialEq for Entry<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Entry<T> {}

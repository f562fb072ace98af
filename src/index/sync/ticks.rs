//! Scans columns of change ticks.

use crate::bvh::set_bits;
use bevy::ecs::{change_detection::Tick, entity_disabling::Disabled, query::ArchetypeFilter};
use bevy::prelude::*;

/// A range of change ticks, which wrap around.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct TickRange {
    first: u32,
    span: u32,
}

impl TickRange {
    pub const EVER: Self = Self { first: 0, span: u32::MAX };

    /// After `last`, up to and including `now`.
    pub fn between(last: Tick, now: Tick) -> Self {
        Self { first: last.get().wrapping_add(1), span: now.get().wrapping_sub(last.get()) }
    }

    #[inline(always)]
    pub fn contains(self, tick: Tick) -> bool {
        tick.get().wrapping_sub(self.first) <= self.span
    }

    /// A bit for each of up to 64 ticks that is new.
    #[inline(always)]
    fn among(self, ticks: &[Tick]) -> u64 {
        match self.count(ticks) {
            0 => 0,
            count if count == ticks.len() => u64::MAX >> (64 - count),
            _ => {
                ticks.iter().rev().fold(0, |bits, &tick| bits << 1 | u64::from(self.contains(tick)))
            }
        }
    }

    /// An idle sync spends its time in this loop, which has no branch.
    #[inline(always)]
    pub fn count(self, ticks: &[Tick]) -> usize {
        ticks.iter().fold(0u32, |count, &tick| count.wrapping_add(self.contains(tick).into()))
            as usize
    }

    /// Calls `changed` with each row at which one of the columns has a new tick.
    #[inline(always)]
    pub fn scan<const N: usize>(self, columns: [&[Tick]; N], mut changed: impl FnMut(usize)) {
        for start in (0..columns[0].len()).step_by(64) {
            let mut rows = 0;
            for ticks in columns {
                rows |=
                    self.among(ticks.get(start..ticks.len().min(start + 64)).unwrap_or_default());
            }
            for row in set_bits(rows) {
                changed(start + row);
            }
        }
    }

    pub fn each_changed<T: Component, F: ArchetypeFilter>(
        self,
        query: &Ticks<T, F>,
        mut changed: impl FnMut(Entity),
    ) {
        match query.contiguous_iter() {
            Ok(tables) => tables.for_each(|(entities, column, _)| {
                self.scan([column.changed_ticks_slice()], |row| changed(entities[row]))
            }),
            // Tables cannot be used whole if the game has a disabling component in sparse storage.
            Err(_) => query
                .iter()
                .filter(|(_, value, _)| self.contains(value.last_changed()))
                .for_each(|(entity, ..)| changed(entity)),
        }
    }
}

/// `Has<Disabled>` includes disabled entities, as `Allow` would, and still gives whole tables.
pub(crate) type Ticks<'w, 's, T, F = ()> =
    Query<'w, 's, (Entity, Ref<'static, T>, Has<Disabled>), F>;

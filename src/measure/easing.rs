//! Keeps poses that are eased between fixed ticks out of the measurements.
//!
//! An eased pose lags behind the tick's, so measuring both would end and restart each contact. A
//! `Transform` is *eased* if the latest tick wrote it and it has been written again since. Shapes
//! at or below it are *held*: their pairs stay as that tick left them.

use super::pair_rule::IndexedShape;
use crate::index::{GeometryIndex, KeySet, TickRange, Ticks, key};
use bevy::ecs::change_detection::Tick;
use bevy::ecs::system::{SystemChangeTick, SystemParam};
use bevy::prelude::*;

#[derive(Resource, Default)]
pub(super) struct EasingState {
    /// When the latest fixed tick began, and when it was measured.
    span: [Tick; 2],
    /// The entities whose `Transform` it wrote.
    written: KeySet,
    held: KeySet,
}

pub(super) fn note_start_of_tick(now: SystemChangeTick, mut state: ResMut<EasingState>) {
    state.span[0] = now.this_run();
}

/// Which pairs one measurement decides.
pub(super) struct Scope<'a> {
    /// The shapes whose pairs are measured again.
    pub due: KeySet,
    held: Option<&'a KeySet>,
    /// Shapes whose pairs with held ones are decided too, as the next tick may come too late.
    urgent: KeySet,
}

impl Scope<'_> {
    pub fn holds_any(&self) -> bool {
        self.held.is_some()
    }

    /// Whether a pair of living shapes is left to the next tick.
    pub fn holds(&self, pair: [Entity; 2]) -> bool {
        let has_any = |keys: &KeySet| pair.iter().any(|&entity| keys.contains(key(entity)));
        self.held.is_some_and(has_any) && !has_any(&self.urgent)
    }
}

#[derive(SystemParam)]
pub(super) struct Easing<'w, 's> {
    state: ResMut<'w, EasingState>,
    now: SystemChangeTick,
    transforms: Ticks<'w, 's, Transform>,
    time: Option<Res<'w, Time<Virtual>>>,
}

impl Easing<'_, '_> {
    /// A tick decides all that has changed, and takes back the held shapes that it has placed.
    pub fn after_tick(&mut self, index: &GeometryIndex, changed: &KeySet) -> Option<Scope<'_>> {
        let EasingState { span, written, held } = &mut *self.state;
        span[1] = self.now.this_run();
        written.clear();
        TickRange::between(span[0], span[1])
            .each_changed(&self.transforms, |entity| _ = written.insert(key(entity)));
        if held.is_empty() {
            return None;
        }
        // Any other still has its eased pose, so it waits for the frame to finish the easing.
        let placed = held.iter().filter(|&key| is_below(index, key, written));
        let due = KeySet::from_iter(changed.iter().chain(placed));
        due.iter().for_each(|key| _ = held.remove(key));
        Some(Scope { due, held: None, urgent: default() })
    }

    /// A frame decides all but the pairs of held shapes. `arrivals` are the newly tracked shapes.
    /// `None` stands for just the `changed` ones, with none held.
    pub fn after_frame(
        &mut self,
        index: &GeometryIndex,
        changed: &KeySet,
        arrivals: &[usize],
    ) -> Option<Scope<'_>> {
        let EasingState { span, written, held } = &mut *self.state;
        if held.is_empty() && (changed.is_empty() || written.is_empty()) {
            return None;
        }
        let (since_tick, mut eased) =
            (TickRange::between(span[1], self.now.this_run()), KeySet::default());
        since_tick.each_changed(&self.transforms, |entity| {
            if written.contains(key(entity)) {
                eased.insert(key(entity));
            }
        });
        if held.is_empty() && eased.is_empty() {
            return None;
        }
        // While the clock stands still, no tick will come and easing moves nothing.
        let is_paused = self.time.as_ref().is_none_or(|time| time.delta().is_zero());
        let mut urgent = KeySet::from_iter(arrivals.iter().copied());
        for key in changed.iter() {
            // A new entity can have the key of one that the tick moved.
            let shape = IndexedShape::at(index, key);
            let is_spawned = shape
                .and_then(|it| self.transforms.get(it.filter.entity).ok())
                .is_some_and(|(_, pose, _)| pose.is_added() && since_tick.contains(pose.added()));
            if is_spawned {
                written.remove(key);
                eased.remove(key);
            }
            if is_spawned || is_paused {
                urgent.insert(key);
            }
        }
        let mut due = KeySet::from_iter(urgent.iter());
        for key in core::mem::take(held).iter().chain(changed.iter()) {
            if !held.contains(key) {
                if is_below(index, key, &eased) { &mut *held } else { &mut due }.insert(key);
            }
        }
        Some(Scope { due, held: Some(&*held).filter(|held| !held.is_empty()), urgent })
    }
}

/// Whether there is a shape with this key, on one of these entities or below one.
fn is_below(index: &GeometryIndex, shape: usize, entities: &KeySet) -> bool {
    IndexedShape::at(index, shape).is_some_and(|shape| {
        index.parents.upwards(shape.filter.entity).any(|entity| entities.contains(key(entity)))
    })
}

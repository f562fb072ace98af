//! Keeps `Intersections` up to date.

use super::easing::Easing;
use super::events::{Events, OwnerContacts};
use super::intersections::Ordered;
use super::pair_rule::{IndexedShape, check_pair};
use super::pause::Pause;
use super::profiles::Profiles;
use super::riders::Riders;
use super::{GeometrySettings, Intersection, Intersections, broad_phase};
use crate::bvh::prefetch;
use crate::index::{GeometryIndex, KeySet, key};
use crate::shapes::Layers;
use bevy::{ecs::system::SystemParam, prelude::*};

#[derive(Resource, Default)]
pub(super) struct TrackingState {
    /// The settings in use, and the shapes as they see them.
    current: Option<(GeometrySettings, Profiles)>,
    pause: Option<Pause>,
    owners: OwnerContacts,
}

#[derive(SystemParam)]
pub(super) struct Tracker<'w, 's> {
    settings: Res<'w, GeometrySettings>,
    state: ResMut<'w, TrackingState>,
    intersections: ResMut<'w, Intersections>,
    easing: Easing<'w, 's>,
    riders: Riders<'w, 's>,
    commands: Commands<'w, 's>,
}

/// What has just ended. A schedule that the game chose counts as a frame.
#[derive(Clone, Copy, PartialEq)]
enum Moment {
    Tick,
    Frame,
}

impl Tracker<'_, '_> {
    /// Gives a start and an end to each tracked pair of a character and a zone that it has passed through.
    pub fn report_crossings(&mut self, index: &GeometryIndex, mut crossings: Vec<[Entity; 2]>) {
        let (settings, store) = (*self.settings, &*self.intersections);
        crossings.retain(|&pair| {
            !store.is_paused && check_pair(index, settings, pair).is_ok() && !store.has_pair(pair)
        });
        crossings.sort_unstable_by_key(|pair| pair.map(key));
        let with_owner =
            |[character, zone]: [Entity; 2]| [character, zone, index.scene.owner_of(zone)];
        self.state
            .owners
            .queue_crossings(crossings.into_iter().map(with_owner), &mut self.commands);
    }

    pub fn after_tick(&mut self, index: &GeometryIndex, changed: &KeySet) {
        self.update(index, changed, Moment::Tick);
    }

    pub fn after_frame(&mut self, index: &GeometryIndex, changed: &mut KeySet) {
        changed.add_all(&self.riders.state.postponed);
        self.update(index, changed, Moment::Frame);
        self.riders.end_frame();
    }

    fn update(&mut self, index: &GeometryIndex, changed: &KeySet, moment: Moment) {
        let (settings, TrackingState { current, pause, owners }) =
            (*self.settings, &mut *self.state);
        current.take_if(|(last, _)| *last != settings);
        let is_unchanged = current.is_some();
        if is_unchanged && settings.tracked == Layers::NONE {
            return;
        }
        let everything = || KeySet::from_iter(index.scene.keys().chain(changed.iter()));
        let mut all = (!is_unchanged).then(everything);
        let (_, profiles) =
            current.get_or_insert_with(|| (settings, Profiles::new(settings.tracked)));
        let arrivals = profiles.update(index, all.as_ref().unwrap_or(changed));
        let scope = match moment {
            Moment::Tick => self.easing.after_tick(index, changed),
            Moment::Frame => self.easing.after_frame(index, changed, &arrivals),
        };
        if let Some(pause) = pause.as_mut().filter(|_| is_unchanged) {
            pause.has_changed |= !changed.is_empty();
            if !pause.is_over((index, profiles), settings.max_intersections) {
                return;
            }
            all = Some(everything());
        }

        let store = self.intersections.bypass_change_detection();
        let scope = scope.filter(|_| all.is_none());
        let due = all.as_ref().or(scope.as_ref().map(|scope| &scope.due)).unwrap_or(changed);
        if due.is_empty() && all.is_none() {
            return;
        }
        let mut stale = Vec::new();
        let list_stale = || stale = store.involving(due);
        let mut found =
            broad_phase::find((index, profiles), settings.max_intersections, due, list_stale);
        // A search that has stopped early has found too many, whichever of them are held.
        let may_hold = all.is_none() && found.len() <= settings.max_intersections;
        if may_hold && moment == Moment::Tick {
            let mut postponed = KeySet::default();
            if let Some(rides) = self.riders.rides(&index.parents) {
                leave_unchanged((index, store), (&mut found, &mut stale), |pair| {
                    let is_new = || pair.iter().any(|&entity| arrivals.contains(&key(entity)));
                    let rider = rides.rider_in(pair).filter(|_| !is_new());
                    rider.inspect(|&rider| _ = postponed.insert(key(rider))).is_some()
                });
            }
            self.riders.state.postponed.add_all(&postponed);
        } else if let Some(scope) = scope.as_ref().filter(|it| may_hold && it.holds_any()) {
            let rides = self.riders.rides(&index.parents);
            leave_unchanged((index, store), (&mut found, &mut stale), |pair| {
                scope.holds(pair) && rides.as_ref().and_then(|it| it.rider_in(pair)).is_none()
            });
        }
        let is_crowded = store.len() - stale.len() + found.len() > settings.max_intersections;
        if is_crowded {
            if pause.is_none() {
                report_crowd(settings.max_intersections, &found[0]);
            }
            (stale, found) = (store.involving(store.keys()), Vec::new());
        }
        *pause = is_crowded.then(Pause::default);

        let Difference { events, differs, gone, new } = reconcile(store, &stale, &found);
        events.queue(owners, store, &mut self.commands);
        store.exchange(gone, &new);
        if differs | (core::mem::replace(&mut store.is_paused, is_crowded) != is_crowded) {
            self.intersections.set_changed();
        }
    }
}

/// Takes the pairs of living shapes that are held out of a measurement.
fn leave_unchanged(
    (index, store): (&GeometryIndex, &Intersections),
    (found, stale): (&mut Vec<Intersection>, &mut Vec<Ordered>),
    mut is_held: impl FnMut([Entity; 2]) -> bool,
) {
    let exists =
        |entity| IndexedShape::at(index, key(entity)).is_some_and(|it| it.filter.entity == entity);
    found.retain(|found| !is_held(found.entities));
    stale.retain(|&(_, slot)| {
        let pair = store.get(slot).entities;
        !(is_held(pair) && pair.into_iter().all(exists))
    });
}

fn report_crowd(most: usize, Intersection { entities: [a, b], point, .. }: &Intersection) {
    error!(
        "Shapes meet in over {most} places, so Intersections is paused until there are fewer. Look for many shapes \
         spawned at one point, such as {a} and {b} at {point}; or give them Meets, or raise GeometrySettings::max_intersections.",
    );
}

#[derive(Default)]
struct Difference {
    events: Events,
    differs: bool,
    /// The slots to free, and the intersections that need one.
    gone: Vec<u32>,
    new: Vec<Intersection>,
}

/// Compares the `stale` intersections, which are in order, with those `found`. Those that have only
/// moved are overwritten.
fn reconcile(
    store: &mut Intersections,
    mut stale: &[Ordered],
    found: &[Intersection],
) -> Difference {
    let mut fresh: Vec<_> = found.iter().map(Intersection::order).zip(0u32..).collect();
    fresh.sort_unstable_by_key(|&((pair, parts), _)| u128::from(pair) << 64 | u128::from(parts));
    let (mut fresh, mut difference) = (&fresh[..], Difference::default());

    while let Some(pair) =
        stale.first().into_iter().chain(fresh.first()).map(|((pair, _), _)| *pair).min()
    {
        let (was, is) = (take_pair(&mut stale, pair), take_pair(&mut fresh, pair));
        if let Some((&(_, slot), &(_, index))) = stale.get(8).zip(fresh.get(8)) {
            prefetch(store.get(slot));
            prefetch(&found[index as usize]);
        }
        let is_same_pair = difference.events.compare(
            was.first().map(|&(_, slot)| store.get(slot)),
            is.first().map(|&(_, index)| &found[index as usize]),
        );
        if is_same_pair && was.iter().map(|was| was.0).eq(is.iter().map(|is| is.0)) {
            for (&(_, slot), &(_, index)) in was.iter().zip(is) {
                difference.differs |= store.overwrite(slot, found[index as usize]);
            }
        } else {
            difference.differs = true;
            difference.gone.extend(was.iter().map(|&(_, slot)| slot));
            difference.new.extend(is.iter().map(|&(_, index)| found[index as usize]));
        }
    }
    difference
}

/// Takes the entries of one pair of entities from the front.
#[inline(always)]
fn take_pair<'a>(rest: &mut &'a [Ordered], pair: u64) -> &'a [Ordered] {
    let count = rest.iter().take_while(|((other, _), _)| *other == pair).count();
    rest.split_off(..count).unwrap_or_default()
}

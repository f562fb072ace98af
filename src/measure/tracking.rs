//! Keeps `Intersections` up to date, and announces pairs as they start and end.

use super::{GeometrySettings, Intersection, Intersections, finding, intersections::Ordered};
use crate::{
    index::{GeometryIndex, KeySet},
    shapes::Layers,
    stopwatch::{Stage, Stopwatch},
    tree::prefetch,
};
use bevy::prelude::*;

/// Two entities that did not meet now do. It is triggered at each of them, once however many parts
/// meet, when [`Intersections`] has been measured.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_geometry_probe::prelude::*;
/// # let mut world = World::new();
/// world
///     .spawn((Polyline::from(Rectangle::new(80.0, 80.0)), Zone))
///     .observe(|entry: On<IntersectionStarted>| info!("{} came in", entry.other));
/// ```
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq, Eq)]
pub struct IntersectionStarted {
    /// The entity that it is triggered at.
    pub entity: Entity,
    /// The entity that it meets.
    pub other: Entity,
}

/// Follows each [`IntersectionStarted`] exactly once: when the two part, or when either is
/// despawned, is disabled or loses its shape. A despawned entity's reaches only global observers.
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq, Eq)]
pub struct IntersectionEnded {
    /// The entity that it is triggered at.
    pub entity: Entity,
    /// The entity that it met.
    pub other: Entity,
}

/// How many of a crowd's intersections are watched, to tell when it has broken up.
const WITNESSES: usize = 64;
/// A crowd that only thins is counted again after this many frames. A count costs a long frame.
const FRAMES_BETWEEN_COUNTS: u32 = 120;

#[derive(Resource, Default)]
pub(super) struct Tracker {
    settings: Option<GeometrySettings>,
    pause: Option<Pause>,
    everything: KeySet,
    touched: KeySet,
}

struct Pause {
    witnesses: Vec<Intersection>,
    frames: u32,
    has_changed: bool,
}

impl Pause {
    fn may_be_over(&mut self, index: &GeometryIndex, tracked: Layers) -> bool {
        self.frames = self.frames.saturating_add(1);
        if !index.changed_shapes.is_empty() {
            self.has_changed = true;
            let holding = self
                .witnesses
                .iter()
                .filter(|witness| finding::still_holds(&index.scene, tracked, witness));
            if 4 * holding.count() <= 3 * self.witnesses.len() {
                return true;
            }
        }
        self.has_changed && self.frames >= FRAMES_BETWEEN_COUNTS
    }
}

pub(super) fn track(
    index: Res<GeometryIndex>,
    settings: Res<GeometrySettings>,
    mut tracker: ResMut<Tracker>,
    mut intersections: ResMut<Intersections>,
    mut commands: Commands,
    stopwatch: Stopwatch,
) {
    let _timing = stopwatch.start(Stage::Measure);
    let Tracker { settings: last_settings, pause, everything, touched } = &mut *tracker;
    let has_new_settings = last_settings.replace(*settings) != Some(*settings);
    let starts_over = has_new_settings
        || pause.as_mut().is_some_and(|pause| pause.may_be_over(&index, settings.tracked));
    if !starts_over
        && (index.changed_shapes.is_empty() || pause.is_some() || settings.tracked == Layers::NONE)
    {
        return;
    }

    let store = intersections.bypass_change_detection();
    let mut changed = &index.changed_shapes;
    if starts_over {
        index.scene.keys().chain(changed.iter()).for_each(|key| _ = everything.insert(key));
        changed = everything;
    }
    let mut stale = Vec::new();
    let mut found =
        finding::find(&index.scene, *settings, changed, || stale = store.involving(changed));
    if store.len() - stale.len() + found.len() > settings.max_intersections {
        let some = core::mem::take(&mut found);
        if pause.is_none() {
            error!(
                "Shapes meet in over {} places, so Intersections is paused until there are fewer. Look for many shapes \
                 spawned at one point, such as {} and {} at {}; or narrow GeometrySettings::tracked, or raise its max_intersections.",
                settings.max_intersections, some[0].entities[0], some[0].entities[1], some[0].point,
            );
        }
        let witnesses = some.iter().step_by(some.len().div_ceil(WITNESSES)).copied().collect();
        *pause = Some(Pause { witnesses, frames: 0, has_changed: false });
        store.iter().flat_map(Intersection::keys).for_each(|key| _ = everything.insert(key));
        stale = store.involving(everything);
    } else {
        *pause = None;
    }
    *everything = default();

    let news = reconcile(store, &stale, &found, touched);
    let was_paused = core::mem::replace(&mut store.is_paused, pause.is_some());
    if news.differs || was_paused != pause.is_some() {
        intersections.set_changed();
    }
    if !news.started.is_empty() || !news.ended.is_empty() {
        commands.queue(move |world: &mut World| {
            announce(world, &news.ended, |entity, other| IntersectionEnded { entity, other });
            announce(world, &news.started, |entity, other| IntersectionStarted { entity, other });
        });
    }
}

#[derive(Default)]
struct News {
    differs: bool,
    started: Vec<[Entity; 2]>,
    ended: Vec<[Entity; 2]>,
}

/// Replaces the `stale` intersections, which are in order, with those `found`.
fn reconcile(
    store: &mut Intersections,
    stale: &[Ordered],
    found: &[Intersection],
    touched: &mut KeySet,
) -> News {
    let mut fresh: Vec<_> = found.iter().map(Intersection::order).zip(0u32..).collect();
    fresh.sort_unstable_by_key(|&((pair, part), _)| u128::from(pair) << 32 | u128::from(part));
    let (mut stale, mut fresh) = (stale, &fresh[..]);
    let (mut news, mut gone, mut new) = (News::default(), Vec::new(), Vec::new());
    let unordered = |[a, b]: [Entity; 2]| [a.min(b), a.max(b)];

    while let Some(pair) =
        stale.first().into_iter().chain(fresh.first()).map(|((pair, _), _)| *pair).min()
    {
        let (was, is) = (take_pair(&mut stale, pair), take_pair(&mut fresh, pair));
        if let Some((&(_, slot), &(_, index))) = stale.get(8).zip(fresh.get(8)) {
            store.prefetch(slot);
            prefetch(&found[index as usize]);
        }
        // An entity's index can have passed to a new entity since the last frame.
        let before = was.first().map(|&(_, slot)| store.get(slot).entities);
        let after = is.first().map(|&(_, index)| found[index as usize].entities);
        if before.map(unordered) != after.map(unordered) {
            news.ended.extend(before);
            news.started.extend(after);
        }
        if was.len() == is.len() && was.iter().zip(is).all(|(was, is)| was.0 == is.0) {
            for (&(_, slot), &(_, index)) in was.iter().zip(is) {
                news.differs |= store.overwrite(slot, found[index as usize]);
            }
        } else {
            gone.extend(was.iter().map(|&(_, slot)| slot));
            new.extend(is.iter().map(|&(_, index)| found[index as usize]));
        }
    }
    if !gone.is_empty() || !new.is_empty() {
        news.differs = true;
        store.exchange(&gone, &new, touched);
    }
    news
}

/// Takes the entries of one pair of entities from the front.
#[inline(always)]
fn take_pair<'a>(rest: &mut &'a [Ordered], pair: u64) -> &'a [Ordered] {
    let count = rest.iter().take_while(|((other, _), _)| *other == pair).count();
    rest.split_off(..count).unwrap_or_default()
}

fn announce<E: for<'a> Event<Trigger<'a>: Default>>(
    world: &mut World,
    pairs: &[[Entity; 2]],
    event: fn(Entity, Entity) -> E,
) {
    // A level's worth of events takes a while to send, even to nobody.
    if world.event_key::<E>().is_some_and(|key| world.observers().try_get_observers(key).is_some())
    {
        for &[a, b] in pairs {
            world.trigger(event(a, b));
            world.trigger(event(b, a));
        }
    }
}

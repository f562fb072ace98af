//! The events for pairs that start and stop meeting, at both entities and at a mesh's owner.

use super::{Intersection, Intersections};
use bevy::platform::collections::{HashMap, hash_map::Entry};
use bevy::{platform::hash::FixedHasher, prelude::*};
use indexmap::IndexSet;

/// Two entities that did not meet now do. It is triggered at each of them, once however many parts
/// meet, when [`Intersections`] has been measured.
///
/// For a mesh it is also triggered at its `MeshShape` entity, once however many of its meshes meet
/// `other`. A `Character` that passes right through a zone in one move gets a start and an end at once.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_geometry_probe::prelude::*;
/// # let mut world = World::new();
/// world
///     .spawn((Polyline::from(Rectangle::new(80.0, 80.0)), Zone))
///     .observe(|entry: On<IntersectionStarted>| info!("{} came in", entry.other));
/// ```
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
pub struct IntersectionStarted {
    /// The entity that it is triggered at.
    pub entity: Entity,
    /// The entity that it meets.
    pub other: Entity,
}

/// Follows each [`IntersectionStarted`] exactly once: when the two separate, or either is despawned, is
/// disabled or loses its shape. The event for a despawned entity reaches only global observers.
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
pub struct IntersectionEnded {
    /// The entity that it is triggered at.
    pub entity: Entity,
    /// The entity that it met.
    pub other: Entity,
}

/// The entity that an event is triggered at, and the other.
type Directed = [Entity; 2];

/// The pairs that have started, or ended, in one measurement.
#[derive(Default)]
struct Transitions {
    /// Each pair in both orders.
    shapes: Vec<Directed>,
    /// Once for each mesh.
    owners: Vec<Directed>,
}

#[derive(Default)]
pub(super) struct Events {
    started: Transitions,
    ended: Transitions,
}

impl Events {
    /// Notes what has become of one pair of entity indices. Returns whether it is the same pair.
    #[inline]
    pub fn compare(&mut self, before: Option<&Intersection>, after: Option<&Intersection>) -> bool {
        // An entity's index can have passed to a new entity since the last frame.
        let unordered = |&Intersection { entities: [a, b], .. }: &_| [a.min(b), a.max(b)];
        let is_same = before.map(unordered) == after.map(unordered);
        if !is_same {
            let both_ways = |&Intersection { entities: [a, b], .. }: &_| [[a, b], [b, a]];
            self.ended.shapes.extend(before.into_iter().flat_map(both_ways));
            self.started.shapes.extend(after.into_iter().flat_map(both_ways));
        }
        let at_owner = |&Intersection { entities, owner, .. }: &_| {
            (!entities.contains(&owner)).then_some([owner, entities[0]])
        };
        let (was, is) = (before.and_then(at_owner), after.and_then(at_owner));
        if was != is {
            self.ended.owners.extend(was);
            self.started.owners.extend(is);
        }
        is_same
    }

    /// Queues the ends, and then the starts. `before` must still hold the pairs as they were.
    pub fn queue(
        self,
        owners: &mut OwnerContacts,
        before: &Intersections,
        commands: &mut Commands,
    ) {
        let [ended, started] = owners.merge(self, before);
        if !ended.is_empty() || !started.is_empty() {
            commands.queue(move |world: &mut World| {
                trigger(world, &ended, |[entity, other]| IntersectionEnded { entity, other });
                trigger(world, &started, |[entity, other]| IntersectionStarted { entity, other });
            });
        }
    }
}

/// The owners that meet a shape through the meshes below them.
#[derive(Default)]
pub(super) struct OwnerContacts(HashMap<Directed, OwnerContact>);

struct OwnerContact {
    meshes: usize,
    /// A shape on the owner's own entity meets it too.
    is_direct: bool,
}

impl OwnerContacts {
    /// Queues a start and then an end for each character, zone and owner of that zone.
    pub fn queue_crossings(
        &self,
        crossings: impl Iterator<Item = [Entity; 3]>,
        commands: &mut Commands,
    ) {
        let mut pairs = IndexSet::<Directed, FixedHasher>::default();
        for [character, zone, owner] in crossings {
            pairs.extend([[character, zone], [zone, character]]);
            pairs.extend(Some([owner, character]).filter(|pair| !self.0.contains_key(pair)));
        }
        if !pairs.is_empty() {
            let pairs = Vec::from_iter(pairs);
            commands.queue(move |world: &mut World| {
                trigger(world, &pairs, |[entity, other]| IntersectionStarted { entity, other });
                trigger(world, &pairs, |[entity, other]| IntersectionEnded { entity, other });
            });
        }
    }

    /// The ends and the starts to trigger. Starts are counted first, so that a shape that passes
    /// from one mesh to the next stays in contact with their owner.
    fn merge(&mut self, events: Events, before: &Intersections) -> [Vec<Directed>; 2] {
        let Events { mut started, mut ended } = events;
        started.owners.retain(|&pair| match self.0.entry(pair) {
            Entry::Occupied(mut contact) => {
                contact.get_mut().meshes += 1;
                false
            }
            Entry::Vacant(place) => {
                !place
                    .insert(OwnerContact { meshes: 1, is_direct: before.has_pair(pair) })
                    .is_direct
            }
        });
        if !self.0.is_empty() {
            for (pairs, is_direct) in [(&mut started.shapes, true), (&mut ended.shapes, false)] {
                pairs.retain(|pair| {
                    self.0.get_mut(pair).map(|contact| contact.is_direct = is_direct).is_none()
                });
            }
        }
        ended.owners.retain(|&pair| {
            let Entry::Occupied(mut contact) = self.0.entry(pair) else { return false };
            contact.get_mut().meshes -= 1;
            contact.get().meshes == 0 && !contact.remove().is_direct
        });
        if self.0.len() < self.0.capacity() / 8 {
            self.0.shrink_to(64);
        }
        [ended, started].map(|Transitions { mut shapes, owners }| {
            shapes.extend(owners);
            shapes
        })
    }
}

fn trigger<E: for<'a> Event<Trigger<'a>: Default>>(
    world: &mut World,
    pairs: &[Directed],
    event: fn(Directed) -> E,
) {
    // Triggering events for a whole level is slow, even if there are no observers.
    if world.event_key::<E>().is_some_and(|key| world.observers().try_get_observers(key).is_some())
    {
        pairs.iter().for_each(|&pair| world.trigger(event(pair)));
    }
}

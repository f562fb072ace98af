//! The present intersections, stored so that a change costs only the pairs that it affects.

use crate::bvh::prefetch;
use crate::index::{KeySet, key};
use crate::primitive::IntersectionKind;
use bevy::prelude::*;
use smallvec::SmallVec;

/// Where one part of a shape meets one part of another, in world space.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[non_exhaustive]
pub struct Intersection {
    /// The first is a `Segment`, or else a `Convex`, or else a `Polyline` with `Zone` or `Meets`. Of two
    /// alike, it is the one with the lower entity index.
    pub entities: [Entity; 2],
    /// If the second is a mesh, the entity with its `MeshShape`. Otherwise the second itself.
    pub owner: Entity,
    /// Which wall of a polyline, triangle of a mesh or cell of a grid; otherwise 0.
    pub parts: [u32; 2],
    /// How they meet.
    pub kind: IntersectionKind,
    /// Where they meet, or the start of the stretch that they share. With a radius, a point of both
    /// where they are deepest in each other.
    pub point: Vec3,
    /// The end of the stretch that a thin segment shares with another, a hull or a tile.
    /// Otherwise the same as `point`.
    pub end: Vec3,
    /// How far along each `point` is, from 0 to 1. It is 0 for a plane or a triangle.
    pub t: [f32; 2],
}

impl Intersection {
    /// The entity that is not this one.
    pub fn other(&self, entity: Entity) -> Entity {
        self.entities[usize::from(self.entities[0] == entity)]
    }

    /// The lower first.
    #[inline]
    fn keys(&self) -> [usize; 2] {
        let [a, b] = self.entities.map(key);
        [a.min(b), a.max(b)]
    }

    /// A sort key that groups by pair of entities, whatever their order in the pair.
    #[inline]
    pub(super) fn order(&self) -> (u64, u64) {
        let [low, high] = self.keys();
        (
            (low as u64) << 32 | high as u64,
            u64::from(self.parts[0]) << 32 | u64::from(self.parts[1]),
        )
    }
}

/// An intersection's [`order`](Intersection::order), and where it is kept.
pub(super) type Ordered = ((u64, u64), u32);

/// Every place where two tracked shapes meet, each once.
///
/// A pair is tracked if each [`Meets`](crate::Meets) the other's layers, and one of them is a `Segment`,
/// a `Convex`, or a `Polyline` with `Zone` or `Meets`.
///
/// It is measured after each fixed tick and each frame, or only
/// [in one schedule](crate::GeometryProbePlugin::in_schedule). It is marked changed only when it differs.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_geometry_probe::prelude::*;
/// # #[derive(Component)] struct Blade;
/// fn cut(blade: Single<Entity, With<Blade>>, intersections: Res<Intersections>) {
///     for cut in intersections.of(*blade) {
///         info!("{} is cut at {}", cut.other(*blade), cut.point);
///     }
/// }
/// # bevy::ecs::system::assert_is_system(cut);
/// ```
#[derive(Resource, Default, Debug)]
pub struct Intersections {
    slots: Vec<Intersection>,
    /// For each entity index, its slots, in no order.
    by_entity: Vec<SmallVec<u32, 4>>,
    /// For each slot, where it is in the lists of its lower and its higher entity index.
    positions: Vec<[u32; 2]>,
    /// The entity indices that have slots.
    keys: KeySet,
    pub(super) is_paused: bool,
}

impl Intersections {
    /// All of them, in order of the pair's lower entity index, then its higher, then the parts.
    pub fn iter(&self) -> impl Iterator<Item = &Intersection> {
        self.keys.iter().flat_map(|key| {
            let mut found: SmallVec<_, 8> =
                self.at(key).filter(|found| found.keys()[0] == key).collect();
            found.sort_unstable_by_key(|found| found.order());
            found
        })
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Those of one entity. For a `Segment` they are in order from its start to its end, and for a
    /// polyline, along each part in turn.
    pub fn of(
        &self,
        entity: Entity,
    ) -> impl DoubleEndedIterator<Item = &Intersection> + ExactSizeIterator {
        let mut found: SmallVec<_, 8> =
            self.at(key(entity)).filter(|found| found.entities.contains(&entity)).collect();
        let place = |found: &Intersection| {
            let own = usize::from(found.entities[0] != entity);
            (found.parts[own], found.t[own].to_bits(), found.order())
        };
        found.sort_unstable_by_key(|found| place(found));
        found.into_iter()
    }

    /// Whether there are more than [`max_intersections`](crate::prelude::GeometrySettings::max_intersections).
    /// All pairs have then ended and this is empty, until there are few enough to start again.
    /// Queries and probes carry on.
    pub fn is_paused(&self) -> bool {
        self.is_paused
    }

    /// Those in which `segment` is the first entity, with no sorting or allocation.
    #[cfg(feature = "gizmos")]
    pub(crate) fn led_by(&self, segment: Entity) -> impl Iterator<Item = &Intersection> {
        self.at(key(segment)).filter(move |found| found.entities[0] == segment)
    }

    fn at(&self, key: usize) -> impl Iterator<Item = &Intersection> {
        self.by_entity.get(key).into_iter().flatten().map(|&slot| self.get(slot))
    }

    #[inline]
    pub(super) fn get(&self, slot: u32) -> &Intersection {
        &self.slots[slot as usize]
    }

    pub(super) fn keys(&self) -> &KeySet {
        &self.keys
    }

    pub(super) fn has_pair(&self, [a, b]: [Entity; 2]) -> bool {
        let shorter = [key(a), key(b)]
            .into_iter()
            .min_by_key(|&key| self.by_entity.get(key).map(SmallVec::len));
        let mut candidates = shorter.into_iter().flat_map(|key| self.at(key));
        candidates.any(|found| found.entities == [a, b] || found.entities == [b, a])
    }

    /// The slots that involve a changed entity, in order.
    pub(super) fn involving(&self, changed: &KeySet) -> Vec<Ordered> {
        let mut slots = Vec::new();
        for key in changed.shared_with(&self.keys) {
            if let Some(&later) = self.by_entity.get(key + 32).and_then(|slots| slots.first()) {
                prefetch(self.get(later));
            }
            let first = slots.len();
            for &slot in self.by_entity.get(key).into_iter().flatten() {
                let found = self.get(slot);
                let [low, _] = found.keys();
                if low == key || !changed.contains(low) {
                    slots.push((found.order(), slot));
                }
            }
            slots[first..].sort_unstable();
        }
        // When most have changed, they are nearly in order already.
        slots.sort_by_key(|&(order, _)| order);
        slots
    }

    /// Overwrites an intersection with one of the same order. Returns whether they differ.
    #[inline]
    pub(super) fn overwrite(&mut self, slot: u32, found: Intersection) -> bool {
        core::mem::replace(&mut self.slots[slot as usize], found) != found
    }

    pub(super) fn exchange(&mut self, mut gone: Vec<u32>, new: &[Intersection]) {
        // Highest first, as a removal moves the last slot.
        gone.sort_unstable();
        gone.into_iter().rev().for_each(|slot| self.remove(slot as usize));
        new.iter().for_each(|&found| self.insert(found));
        if self.slots.len() < self.slots.capacity() / 4 {
            self.slots.shrink_to(2 * self.slots.len());
            self.positions.shrink_to(2 * self.slots.len());
        }
    }

    fn insert(&mut self, found: Intersection) {
        let (keys, slot) = (found.keys(), self.slots.len() as u32);
        if keys[1] >= self.by_entity.len() {
            self.by_entity.resize_with(keys[1] + 1, SmallVec::new);
        }
        self.positions.push(keys.map(|key| {
            self.keys.insert(key);
            self.by_entity[key].push(slot);
            self.by_entity[key].len() as u32 - 1
        }));
        self.slots.push(found);
    }

    fn remove(&mut self, slot: usize) {
        for (key, position) in self.slots[slot].keys().into_iter().zip(self.positions[slot]) {
            let list = &mut self.by_entity[key];
            list.swap_remove(position as usize);
            if let Some(&moved) = list.get(position as usize) {
                let side = usize::from(self.slots[moved as usize].keys()[1] == key);
                self.positions[moved as usize][side] = position;
            }
            if list.len() < list.capacity() / 4 {
                list.shrink_to_fit();
            }
            if list.is_empty() {
                self.keys.remove(key);
            }
        }
        self.slots.swap_remove(slot);
        self.positions.swap_remove(slot);
        if let Some(moved) = self.slots.get(slot) {
            for (key, position) in moved.keys().into_iter().zip(self.positions[slot]) {
                self.by_entity[key][position as usize] = slot as u32;
            }
        }
    }
}

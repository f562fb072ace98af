//! The intersections in force, kept so that a change costs only the pairs that it touches.

use crate::{
    index::{KeySet, key},
    part::IntersectionKind,
    tree::prefetch,
};
use bevy::prelude::*;
use smallvec::SmallVec;

/// Where a [`Segment`](crate::prelude::Segment) meets one part of another shape, in world space.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Intersection {
    /// The first is a `Segment`. Of two, it is the one with the lower entity index.
    pub entities: [Entity; 2],
    /// Which wall of a polyline or triangle of a mesh; otherwise 0.
    pub parts: [u32; 2],
    /// How they meet.
    pub kind: IntersectionKind,
    /// Where they meet, or the start of the stretch that they share. With a radius, a point of both
    /// where they are deepest in each other.
    pub point: Vec3,
    /// The end of the stretch that two thin shapes share. Otherwise the same as `point`.
    pub end: Vec3,
    /// How far along each `point` is, from 0 to 1. It is 0 for a plane or a triangle.
    pub t: [f32; 2],
}

impl Intersection {
    /// The entity that is not this one.
    pub fn other(&self, entity: Entity) -> Entity {
        self.entities[usize::from(self.entities[0] == entity)]
    }

    #[inline]
    pub(super) fn keys(&self) -> [usize; 2] {
        self.entities.map(key)
    }

    /// Groups by pair of entities, whichever comes first in it.
    #[inline]
    pub(super) fn order(&self) -> (u64, u32) {
        let [a, b] = self.keys();
        ((a.min(b) as u64) << 32 | a.max(b) as u64, self.parts[1])
    }
}

/// An intersection's [`order`](Intersection::order), and where it is kept.
pub(super) type Ordered = ((u64, u32), u32);

/// Every place where a [`Segment`](crate::prelude::Segment) meets another shape, each once.
///
/// It is measured in `PostStartup` and `PostUpdate`, and is marked changed only when it differs.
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
    slots: Vec<Option<Intersection>>,
    free: Vec<u32>,
    /// For each entity index, its slots, in [`Intersection::order`].
    by_entity: Vec<SmallVec<[u32; 4]>>,
    pub(super) is_paused: bool,
}

impl Intersections {
    /// All of them, in order of the pair's lower entity index, then its higher, then the part.
    pub fn iter(&self) -> impl Iterator<Item = &Intersection> {
        (0..self.by_entity.len()).flat_map(|key| {
            self.at(key).filter(move |found| found.keys().iter().all(|&other| key <= other))
        })
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.slots.len() - self.free.len()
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
        let mut found: SmallVec<[_; 8]> =
            self.at(key(entity)).filter(|found| found.entities.contains(&entity)).collect();
        let place = |found: &Intersection| {
            let own = usize::from(found.entities[0] != entity);
            (found.parts[own], found.t[own].to_bits())
        };
        found.sort_by_key(|found| place(found));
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
        self.slots[slot as usize].as_ref().expect("lists hold only slots in use")
    }

    #[inline]
    pub(super) fn prefetch(&self, slot: u32) {
        prefetch(&self.slots[slot as usize]);
    }

    /// The slots that involve a changed entity, in order.
    pub(super) fn involving(&self, changed: &KeySet) -> Vec<Ordered> {
        let mut slots = Vec::new();
        for key in changed.iter() {
            if let Some(&later) = self.by_entity.get(key + 32).and_then(|slots| slots.first()) {
                self.prefetch(later);
            }
            for &slot in self.by_entity.get(key).into_iter().flatten() {
                let found = self.get(slot);
                if found.keys().iter().all(|&other| other >= key || !changed.contains(other)) {
                    slots.push((found.order(), slot));
                }
            }
        }
        slots.sort_by_key(|&(order, _)| order);
        slots
    }

    /// Overwrites an intersection with one of the same order. Returns whether they differ.
    #[inline]
    pub(super) fn overwrite(&mut self, slot: u32, found: Intersection) -> bool {
        self.slots[slot as usize].replace(found) != Some(found)
    }

    /// `touched` is scratch space.
    pub(super) fn exchange(&mut self, gone: &[u32], new: &[Intersection], touched: &mut KeySet) {
        for &slot in gone {
            let keys = self.slots[slot as usize].take().into_iter().flat_map(|found| found.keys());
            keys.for_each(|key| _ = touched.insert(key));
        }
        for key in touched.iter() {
            self.by_entity[key].retain(|slot| self.slots[*slot as usize].is_some());
        }
        touched.clear();
        self.free.extend(gone);
        if self.is_empty() {
            // Gives back the memory of a crowd that has gone.
            (self.slots, self.free, self.by_entity) = default();
        }

        for &found in new {
            let slot = self.free.pop().unwrap_or_else(|| {
                self.slots.push(None);
                self.slots.len() as u32 - 1
            });
            self.slots[slot as usize] = Some(found);
            for key in found.keys() {
                if key >= self.by_entity.len() {
                    self.by_entity.resize_with(key + 1, SmallVec::new);
                }
                if self.by_entity[key]
                    .last()
                    .is_some_and(|&last| self.get(last).order() > found.order())
                {
                    touched.insert(key);
                }
                self.by_entity[key].push(slot);
            }
        }
        for key in touched.iter() {
            self.by_entity[key]
                .sort_by_key(|&slot| self.slots[slot as usize].as_ref().map(Intersection::order));
        }
        touched.clear();
    }
}

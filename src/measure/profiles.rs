//! The profile of every tracked shape, and from those, the layers that each needs to search.

use super::pair_rule::{IndexedShape, Profile, Role};
use crate::bvh::set_bits;
use crate::index::{GeometryIndex, KeySet, key};
use crate::shapes::Layers;
use bevy::platform::collections::{HashMap, hash_map::Entry};
use bevy::prelude::*;

pub(super) struct Profiles {
    tracked: Layers,
    by_key: Vec<Option<Profile>>,
    /// How many shapes have each profile. A game has few.
    counts: HashMap<Profile, usize>,
    /// For each role, and each layer, the layers of the shapes with that role that meet that layer.
    met_by: [[u32; 32]; 4],
}

impl Profiles {
    /// It has no shapes yet.
    pub fn new(tracked: Layers) -> Self {
        Self { tracked, by_key: Vec::new(), counts: default(), met_by: default() }
    }

    /// Returns the keys that were not tracked before, and now are.
    pub fn update(&mut self, index: &GeometryIndex, changed: &KeySet) -> Vec<usize> {
        let (mut arrivals, mut has_other_profiles) = (Vec::new(), false);
        for key in changed.iter() {
            let new =
                IndexedShape::at(index, key).and_then(|it| it.profile(index, self.tracked).ok());
            let old = self.get(key);
            if new == old {
                continue;
            }
            if key >= self.by_key.len() {
                self.by_key.resize(key + 1, None);
            }
            self.by_key[key] = new;
            if let Some(profile) = new {
                let count = self.counts.entry(profile).or_default();
                has_other_profiles |= *count == 0;
                *count += 1;
            }
            match old.map(|profile| self.counts.entry(profile)) {
                Some(Entry::Occupied(mut count)) if *count.get() > 1 => *count.get_mut() -= 1,
                Some(Entry::Occupied(count)) => has_other_profiles |= count.remove() == 1,
                Some(Entry::Vacant(_)) | None => arrivals.push(key),
            }
        }
        if has_other_profiles {
            self.met_by = default();
            for Profile { layers, meets, role } in self.counts.keys() {
                for layer in set_bits(meets.0.into()) {
                    self.met_by[*role as usize][layer] |= layers.0;
                }
            }
        }
        arrivals
    }

    #[inline]
    pub fn get(&self, key: usize) -> Option<Profile> {
        *self.by_key.get(key)?
    }

    #[inline]
    pub fn are_tracked(&self, pair: [Entity; 2]) -> bool {
        let both = self.get(key(pair[0])).zip(self.get(key(pair[1])));
        both.is_some_and(|both| Profile::check(both.into(), pair).is_ok())
    }

    /// Whether the first of two tracked shapes is also the first in their intersections.
    #[inline]
    pub fn are_in_order(&self, [a, b]: [Entity; 2]) -> bool {
        let place = |entity| (self.get(key(entity)).map(|it| it.role), key(entity));
        place(a) < place(b)
    }

    /// Layers that hold every shape with one of `roles` that this one is tracked against.
    #[inline]
    pub fn wanted(&self, key: usize, roles: &[Role]) -> Layers {
        let Some(own) = self.get(key) else { return Layers::NONE };
        let mut met_by = 0;
        for &role in roles.iter().filter(|&&role| role.min(own.role) != Role::Passive) {
            for layer in set_bits(own.layers.0.into()) {
                met_by |= self.met_by[role as usize][layer];
            }
        }
        // Each of those shapes is on a tracked layer, and on one that this shape meets.
        let meets_all_tracked = own.meets & self.tracked == self.tracked;
        Layers(met_by) & if meets_all_tracked { self.tracked } else { own.meets }
    }
}

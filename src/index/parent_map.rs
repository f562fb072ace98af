//! The hierarchy as queries see it.

use super::key;
use bevy::prelude::*;
use fixedbitset::FixedBitSet;

pub(crate) const MAX_DEPTH: usize = 1 << 16;

/// The parents of shapes, probes and their ancestors, as of the last sync.
#[derive(Default)]
pub(crate) struct ParentMap {
    parents: Vec<Option<Entity>>,
    /// Entities that a pose has been composed through. An outdated bit only costs a little time.
    ancestors: FixedBitSet,
    /// Set when a parent is found to have changed.
    pub(super) is_rearranged: bool,
}

impl ParentMap {
    /// The entity, then its ancestors.
    #[inline]
    pub fn upwards(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        core::iter::successors(Some(entity), |&entity| self.parent(entity)).take(MAX_DEPTH + 1)
    }

    /// A shape and its ancestors, as far as its owner.
    #[inline]
    pub fn up_to(&self, shape: Entity, owner: Entity) -> impl Iterator<Item = Entity> {
        self.upwards(shape).take_while(move |&entity| entity != owner).chain([owner])
    }

    pub(super) fn is_ancestor(&self, entity: Entity) -> bool {
        self.ancestors.contains(key(entity))
    }

    #[inline(always)]
    pub(super) fn parent(&self, entity: Entity) -> Option<Entity> {
        *self.parents.get(key(entity))?
    }

    pub(super) fn record(&mut self, ParentChanges { parents, ancestors }: ParentChanges) {
        for (entity, parent) in parents {
            if key(entity) >= self.parents.len() {
                self.parents.resize(key(entity) + 1, None);
            }
            self.parents[key(entity)] = parent;
            self.is_rearranged = true;
        }
        ancestors.into_iter().for_each(|entity| self.ancestors.grow_and_insert(key(entity)));
    }
}

/// What a sync has found that the [`ParentMap`] does not know yet.
#[derive(Default)]
pub(super) struct ParentChanges {
    pub parents: Vec<(Entity, Option<Entity>)>,
    pub ancestors: Vec<Entity>,
}

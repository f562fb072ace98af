//! Which shapes a query looks at.

use crate::{index::ParentMap, shapes::Layers};
use arrayvec::ArrayVec;
use bevy::{ecs::entity::EntityHashSet, prelude::*};
use core::fmt;
use std::sync::Arc;

/// Which shapes a query looks at. By default, all. A plain [`Layers`] converts into one.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_geometry_probe::prelude::*;
/// # #[derive(Component)] struct Dead;
/// # #[derive(Component)] struct Guard;
/// fn watch(guard: Single<Entity, With<Guard>>, dead: Query<(), With<Dead>>, geometry: GeometryQuery) {
///     let is_alive = |entity| !dead.contains(entity);
///     let filter = Filter::ignoring(*guard).with_layers(Layers(0b11)).matching(&is_alive);
///     let near = geometry.nearest(Vec3::ZERO, 10.0, &filter);
/// }
/// # bevy::ecs::system::assert_is_system(watch);
/// ```
#[derive(Clone)]
#[must_use]
pub struct Filter<'a> {
    pub(super) layers: Layers,
    /// `None` leaves it to each query.
    pub(super) zones: Option<bool>,
    pub(super) is_front_only: bool,
    ignored: ArrayVec<Entity, 4>,
    /// The entities that did not fit in `ignored`. Shared, as each query clones its `&Filter`.
    also_ignored: Option<Arc<EntityHashSet>>,
    predicate: Option<&'a (dyn Fn(Entity) -> bool + Sync)>,
}

impl<'a> Filter<'a> {
    /// Everything but this entity and its descendants.
    #[inline]
    pub fn ignoring(entity: Entity) -> Self {
        let mut filter = Self::default();
        filter.ignored.push(entity);
        filter
    }

    /// Leaves out these entities and their descendants too.
    #[inline]
    pub fn and_ignoring(mut self, entities: impl IntoIterator<Item = Entity>) -> Self {
        for entity in entities {
            if self.ignored.try_push(entity).is_err() {
                Arc::make_mut(self.also_ignored.get_or_insert_default()).insert(entity);
            }
        }
        self
    }

    /// Looks only at shapes on one of these layers. This is the fastest way to leave many out.
    #[inline]
    pub fn with_layers(self, layers: Layers) -> Self {
        Self { layers, ..self }
    }

    /// Looks only at entities for which `predicate` is true. It replaces any earlier predicate.
    #[inline]
    pub fn matching(self, predicate: &'a (dyn Fn(Entity) -> bool + Sync)) -> Self {
        Self { predicate: Some(predicate), ..self }
    }

    /// Lets [`Zone`](crate::prelude::Zone)s stop rays, sweeps and slides, as other shapes do.
    #[inline]
    pub fn with_zones(self) -> Self {
        Self { zones: Some(true), ..self }
    }

    /// Hides zones from the queries that otherwise see them: `overlaps`, `overlapping`, `containing`
    /// and the nearest points.
    #[inline]
    pub fn without_zones(self) -> Self {
        Self { zones: Some(false), ..self }
    }

    /// Lets rays and moving bodies pass through the [back](crate::prelude::Side::Back) of walls, planes
    /// and triangles.
    #[inline]
    pub fn front_only(self) -> Self {
        Self { is_front_only: true, ..self }
    }

    /// A copy that borrows nothing, and whether that dropped a predicate.
    pub(super) fn detached(&self) -> (Filter<'static>, bool) {
        let Self { layers, zones, is_front_only, ignored, also_ignored, predicate } = self.clone();
        let copy = Filter { layers, zones, is_front_only, ignored, also_ignored, predicate: None };
        (copy, predicate.is_some())
    }

    /// The first few are in the order in which they were given.
    pub(crate) fn ignored(&self) -> impl Iterator<Item = Entity> {
        self.ignored.iter().chain(self.also_ignored.as_deref().into_iter().flatten()).copied()
    }

    /// Tests all but the layers and the zones.
    #[inline(always)]
    pub(super) fn admits(&self, entity: Entity, parents: &ParentMap) -> bool {
        (self.ignored.is_empty() || !self.ignores(entity, parents))
            && self.predicate.is_none_or(|predicate| predicate(entity))
    }

    /// Whether it may leave out an entity that is on its layers.
    #[inline(always)]
    pub(super) fn is_selective(&self) -> bool {
        !self.ignored.is_empty() || self.predicate.is_some()
    }

    fn ignores(&self, entity: Entity, parents: &ParentMap) -> bool {
        parents.upwards(entity).any(|entity| {
            self.ignored.contains(&entity)
                || self.also_ignored.as_ref().is_some_and(|others| others.contains(&entity))
        })
    }
}

impl Default for Filter<'_> {
    #[inline]
    fn default() -> Self {
        Layers::ALL.into()
    }
}

impl From<Layers> for Filter<'_> {
    #[inline]
    fn from(layers: Layers) -> Self {
        Self {
            layers,
            zones: None,
            is_front_only: false,
            ignored: ArrayVec::new(),
            also_ignored: None,
            predicate: None,
        }
    }
}

impl<'a> From<&Filter<'a>> for Filter<'a> {
    #[inline]
    fn from(filter: &Filter<'a>) -> Self {
        filter.clone()
    }
}

impl fmt::Debug for Filter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Filter")
            .field("layers", &self.layers)
            .field("zones", &self.zones)
            .field("is_front_only", &self.is_front_only)
            .field("ignored", &self.ignored)
            .field("also_ignored", &self.also_ignored)
            .finish_non_exhaustive()
    }
}

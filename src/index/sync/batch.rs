//! Lists the entities whose shape component must be placed again, in batches for threads.

use super::{ChangeTracker, ticks::TickRange};
use crate::index::key;
use crate::shapes::{Layers, Solid, Zone};
use bevy::{ecs::change_detection::Tick, prelude::*};
use std::borrow::Cow;

const BATCH_SIZE: usize = 2048;

type ShapeData<T> = (
    Entity,
    Ref<'static, T>,
    Ref<'static, Transform>,
    Option<Ref<'static, Layers>>,
    Option<&'static ChildOf>,
    Has<Zone>,
    Has<Solid>,
);
pub(super) type ShapeQuery<'w, 's, T> = Query<'w, 's, ShapeData<T>>;

/// How a shape relates to the other shapes on its entity. Only the first of them counts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Precedence {
    Alone,
    First,
    Later,
}

/// The components of an entity that are needed to place its `T`.
pub(super) struct Inputs<'a, T> {
    pub shape: &'a T,
    /// The `T` itself has changed.
    pub is_edited: bool,
    /// Something other than the entity's own components may have changed.
    #[cfg_attr(not(feature = "mesh"), expect(dead_code, reason = "only meshes inherit"))]
    pub is_invalidated: bool,
    pub transform: &'a Transform,
    pub layers: Layers,
    pub parent: Option<Entity>,
    pub zone: bool,
    pub solid: bool,
    pub precedence: Precedence,
}

/// All that is needed to list the entities.
pub(super) struct Listing<'a, T: Component> {
    pub tracker: &'a ChangeTracker,
    pub query: ShapeQuery<'a, 'a, T>,
    pub precedence: &'a (dyn Fn(Entity) -> Precedence + Sync),
}

pub(super) struct Batch<'a, T: Component> {
    listing: &'a Listing<'a, T>,
    /// An upper bound on its entities.
    pub count: usize,
    entities: Entities<'a, T>,
}

enum Entities<'a, T> {
    Listed(Cow<'a, [Entity]>),
    /// Those with a new tick, unless they are invalidated and so already listed.
    Rows(Rows<'a, T>),
}

/// Part of a table.
struct Rows<'a, T> {
    entities: &'a [Entity],
    shapes: &'a [T],
    transforms: &'a [Transform],
    layers: Option<&'a [Layers]>,
    parents: Option<&'a [ChildOf]>,
    zone: bool,
    solid: bool,
    /// The change ticks of the shapes, the transforms and the layers.
    ticks: [&'a [Tick]; 3],
}

impl<'a, T: Component> Listing<'a, T> {
    /// The batches list each despawned entity first. Then they list, once, each living entity whose
    /// `T` may have changed, moved or been removed.
    pub fn batches(&'a self) -> Vec<Batch<'a, T>> {
        let ChangeTracker { new_ticks, invalidated, invalidated_keys, first_carried, .. } =
            self.tracker;
        // A move removes nothing, so it does not matter to a kind of shape that no entity has.
        let is_irrelevant = *first_carried < invalidated.len() && self.query.is_empty();
        let invalidated = if is_irrelevant { &invalidated[..*first_carried] } else { invalidated };
        let batch = |count, entities| Batch { listing: self, count, entities };
        let listed = |some: Cow<'a, [Entity]>| batch(some.len(), Entities::Listed(some));
        let mut batches =
            Vec::from_iter(invalidated.chunks(BATCH_SIZE).map(|some| listed(some.into())));
        let Ok(tables) = self.query.contiguous_iter() else {
            let changed = self.query.iter().filter(|(entity, shape, transform, layers, ..)| {
                let ticks = [shape.last_changed(), transform.last_changed()].into_iter();
                let mut ticks = ticks.chain(layers.as_ref().map(Ref::last_changed));
                !invalidated_keys.contains(key(*entity))
                    && ticks.any(|tick| new_ticks.contains(tick))
            });
            let changed = Vec::from_iter(changed.map(|item| item.0));
            batches.extend(changed.chunks(BATCH_SIZE).map(|some| listed(some.to_vec().into())));
            return batches;
        };
        for (entities, shapes, transforms, layers, parents, zone, solid) in tables {
            let layer_ticks = layers.as_ref().map(|layers| layers.changed_ticks_slice());
            let ticks = [
                shapes.changed_ticks_slice(),
                transforms.changed_ticks_slice(),
                layer_ticks.unwrap_or_default(),
            ];
            let (shapes, transforms, layers) = (
                shapes.into_inner(),
                transforms.into_inner(),
                layers.map(|layers| layers.into_inner()),
            );
            for start in (0..entities.len()).step_by(BATCH_SIZE) {
                let rows = start..entities.len().min(start + BATCH_SIZE);
                let ticks = ticks.map(|ticks| ticks.get(rows.clone()).unwrap_or_default());
                let count =
                    ticks.iter().map(|ticks| new_ticks.count(ticks)).sum::<usize>().min(rows.len());
                if count > 0 {
                    let rows = Rows {
                        entities: &entities[rows.clone()],
                        shapes: &shapes[rows.clone()],
                        transforms: &transforms[rows.clone()],
                        layers: layers.map(|layers| &layers[rows.clone()]),
                        parents: parents.map(|parents| &parents[rows]),
                        zone,
                        solid,
                        ticks,
                    };
                    batches.push(batch(count, Entities::Rows(rows)));
                }
            }
        }
        batches
    }
}

impl<T: Component> Batch<'_, T> {
    /// Calls `place` with each entity, and with its [`Inputs`] if it has a `T`.
    #[inline(always)]
    pub fn for_each(&self, mut place: impl FnMut(Entity, Option<Inputs<T>>)) {
        let Listing { tracker, query, precedence } = self.listing;
        let new_ticks: TickRange = tracker.new_ticks;
        match &self.entities {
            Entities::Listed(entities) => {
                for &entity in entities.iter() {
                    let item = query.get(entity).ok();
                    let source =
                        item.map(|(_, shape, transform, layers, child_of, zone, solid)| Inputs {
                            is_edited: new_ticks.contains(shape.last_changed()),
                            is_invalidated: true,
                            shape: shape.into_inner(),
                            transform: transform.into_inner(),
                            layers: layers.map_or_default(|layers| *layers),
                            parent: child_of.map(ChildOf::parent),
                            zone,
                            solid,
                            precedence: precedence(entity),
                        });
                    place(entity, source);
                }
            }
            Entities::Rows(rows) => {
                // Slices of one length need only one bounds check.
                let (entities, len) = (rows.entities, rows.entities.len());
                let (shapes, transforms, edits) =
                    (&rows.shapes[..len], &rows.transforms[..len], &rows.ticks[0][..len]);
                let precedence = precedence(entities[0]);
                new_ticks.scan(
                    rows.ticks,
                    #[inline(always)]
                    |row| {
                        if !tracker.invalidated_keys.contains(key(entities[row])) {
                            let source = Inputs {
                                shape: &shapes[row],
                                is_edited: new_ticks.contains(edits[row]),
                                is_invalidated: false,
                                transform: &transforms[row],
                                layers: rows.layers.map_or_default(|layers| layers[row]),
                                parent: rows.parents.map(|parents| parents[row].parent()),
                                zone: rows.zone,
                                solid: rows.solid,
                                precedence,
                            };
                            place(entities[row], Some(source));
                        }
                    },
                )
            }
        }
    }
}

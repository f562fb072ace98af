//! Finds the entities to look at again since the last sync.

use super::{KeySet, key, pose::Lineage};
use crate::{
    shapes::{Layers, Plane, Polyline, Probe, Segment, Zone},
    tree::set_bits,
};
use bevy::{
    ecs::{
        change_detection::Tick,
        component::ComponentId,
        entity_disabling::Disabled,
        lifecycle::{RemovedComponentEntity, RemovedComponentMessages},
        message::MessageCursor,
        query::{ArchetypeFilter, ROQueryItem},
        system::{SystemChangeTick, SystemParam},
    },
    prelude::*,
};
use std::borrow::Cow;

/// The components that decide where a shape is and what it matches.
pub(super) fn watched_components(world: &mut World) -> Vec<ComponentId> {
    vec![
        world.register_component::<Transform>(),
        world.register_component::<ChildOf>(),
        world.register_component::<Disabled>(),
        world.register_component::<Layers>(),
        world.register_component::<Zone>(),
        world.register_component::<Segment>(),
        world.register_component::<Plane>(),
        world.register_component::<Polyline>(),
        world.register_component::<Probe>(),
        #[cfg(feature = "mesh")]
        world.register_component::<crate::shapes::MeshShape>(),
        #[cfg(feature = "mesh")]
        world.register_component::<Mesh3d>(),
    ]
}

/// What has been seen so far. It is a resource because all copies of the sync system share it.
#[derive(Resource)]
pub(super) struct Watch {
    last_sync: Option<Tick>,
    removals: Vec<(ComponentId, MessageCursor<RemovedComponentEntity>)>,
    /// Entities touched by something other than an edit to their own shape, pose or layers.
    disturbed: Vec<Entity>,
    /// The living ones among them.
    disturbed_keys: KeySet,
    /// The ticks that are new to this sync.
    pub window: Window,
}

impl FromWorld for Watch {
    fn from_world(world: &mut World) -> Self {
        Self {
            last_sync: None,
            removals: watched_components(world).into_iter().map(|id| (id, default())).collect(),
            disturbed: Vec::new(),
            disturbed_keys: default(),
            window: Window::EVER,
        }
    }
}

/// A range of change ticks, which wrap around.
#[derive(Clone, Copy)]
pub(super) struct Window {
    first: u32,
    span: u32,
}

impl Window {
    const EVER: Self = Self { first: 0, span: u32::MAX };

    #[inline(always)]
    pub fn holds(self, tick: Tick) -> bool {
        tick.get().wrapping_sub(self.first) <= self.span
    }

    /// A bit for each of up to 64 ticks that is new.
    #[inline(always)]
    fn among(self, ticks: &[Tick]) -> u64 {
        match self.count(ticks) {
            0 => 0,
            count if count == ticks.len() => u64::MAX >> (64 - count),
            _ => ticks.iter().rev().fold(0, |bits, &tick| bits << 1 | u64::from(self.holds(tick))),
        }
    }

    /// An idle frame is this loop, which has no branch in it.
    #[inline(always)]
    fn count(self, ticks: &[Tick]) -> usize {
        ticks.iter().fold(0u32, |count, &tick| count.wrapping_add(self.holds(tick).into())) as usize
    }

    /// Calls `changed` with each row at which one of the columns has a new tick.
    #[inline(always)]
    fn scan<const N: usize>(self, columns: [&[Tick]; N], mut changed: impl FnMut(usize)) {
        for start in (0..columns[0].len()).step_by(64) {
            let mut rows = 0;
            for ticks in columns {
                rows |=
                    self.among(ticks.get(start..ticks.len().min(start + 64)).unwrap_or_default());
            }
            for row in set_bits(rows) {
                changed(start + row);
            }
        }
    }

    fn each_added<T: Component, F: ArchetypeFilter>(
        self,
        query: &Ticks<T, F>,
        mut added: impl FnMut(Entity),
    ) {
        self.each_changed(query, |entity| {
            if query.get(entity).is_ok_and(|(_, value, _)| self.holds(value.added())) {
                added(entity);
            }
        });
    }

    fn each_changed<T: Component, F: ArchetypeFilter>(
        self,
        query: &Ticks<T, F>,
        mut changed: impl FnMut(Entity),
    ) {
        match query.contiguous_iter() {
            Ok(tables) => tables.for_each(|(entities, column, _)| {
                self.scan([column.changed_ticks_slice()], |row| changed(entities[row]))
            }),
            // A game's own disabling component in sparse storage rules out whole tables.
            Err(_) => query
                .iter()
                .filter(|(_, value, _)| self.holds(value.last_changed()))
                .for_each(|(entity, ..)| changed(entity)),
        }
    }
}

/// Asking about `Disabled` lets disabled entities in, as `Allow` would, and still gives whole tables.
type Ticks<'w, 's, T, F = ()> = Query<'w, 's, (Entity, Ref<'static, T>, Has<Disabled>), F>;

#[cfg(feature = "mesh")]
type WithMesh = With<Mesh3d>;
#[cfg(not(feature = "mesh"))]
type WithMesh = Or<()>;

/// A component that the index places. An entity has one shape: the first of `Segment`,
/// `Polyline`, `Plane` and `Mesh3d` that it holds.
pub(super) trait Placed: Component {
    /// How many of those come before it.
    const PRECEDENCE: usize;

    #[inline(always)]
    fn is_displaced((segment, polyline, plane): (bool, bool, bool)) -> bool {
        [segment, polyline, plane][..Self::PRECEDENCE].contains(&true)
    }
}

impl Placed for Probe {
    const PRECEDENCE: usize = 0;
}

impl Placed for Segment {
    const PRECEDENCE: usize = 0;
}

impl Placed for Polyline {
    const PRECEDENCE: usize = 1;
}

impl Placed for Plane {
    const PRECEDENCE: usize = 2;
}

#[cfg(feature = "mesh")]
impl Placed for Mesh3d {
    const PRECEDENCE: usize = 3;
}

/// The changes that reach beyond the entity that they were made to.
#[derive(SystemParam)]
pub(super) struct Disturbances<'w, 's> {
    now: SystemChangeTick,
    removals: &'w RemovedComponentMessages,
    children: Query<'w, 's, Option<&'static Children>, Allow<Disabled>>,
    parents_moved: Ticks<'w, 's, Transform, With<Children>>,
    reparented: Ticks<'w, 's, ChildOf>,
    disabled: Ticks<'w, 's, Disabled>,
    zoned: Ticks<'w, 's, Zone>,
    #[cfg(feature = "mesh")]
    mesh_roots: Ticks<'w, 's, crate::shapes::MeshShape>,
    #[cfg(feature = "mesh")]
    parents_layers: Ticks<'w, 's, Layers, With<Children>>,
    /// Shapes that may have just displaced another on the same entity.
    segments_first: Ticks<'w, 's, Segment, Or<(With<Polyline>, With<Plane>, WithMesh)>>,
    polylines_first: Ticks<'w, 's, Polyline, Or<(With<Plane>, WithMesh)>>,
    planes_first: Ticks<'w, 's, Plane, WithMesh>,
}

impl Watch {
    /// Goes through all the [`shares`](Self::shares) on this thread.
    pub fn each<T: Placed>(
        &self,
        query: &Placeable<T>,
        mut refresh: impl FnMut(Entity, Option<Source<T>>),
    ) {
        self.shares(query).iter().for_each(|share| share.each(&mut refresh));
    }

    /// The keys of the living entities that more has happened to than an edit of their own.
    pub fn disturbed(&self) -> impl Iterator<Item = usize> {
        self.disturbed_keys.iter()
    }

    /// Starts a sync. Returns false if removals went by unread, and the index must start over.
    pub fn look(&mut self, world: &Disturbances, lineage: &Lineage) -> bool {
        let now = world.now.this_run();
        self.disturbed.clear();
        self.disturbed_keys.clear();

        let mut is_complete = true;
        for (id, cursor) in &mut self.removals {
            if let Some(messages) = world.removals.get(*id) {
                is_complete &= cursor.missed_messages(messages) == 0;
                self.disturbed.extend(cursor.read(messages).cloned().map(Into::<Entity>::into));
            }
        }
        self.window = match self.last_sync.replace(now).filter(|_| is_complete) {
            Some(last) => Window {
                first: last.get().wrapping_add(1),
                span: now.get().wrapping_sub(last.get()),
            },
            None => Window::EVER,
        };

        let (window, disturbed) = (self.window, &mut self.disturbed);
        window.each_changed(&world.parents_moved, |entity| {
            disturbed.extend(lineage.is_ancestor(entity).then_some(entity))
        });
        window.each_changed(&world.reparented, |entity| disturbed.push(entity));
        window.each_changed(&world.disabled, |entity| disturbed.push(entity));
        window.each_changed(&world.zoned, |entity| disturbed.push(entity));
        #[cfg(feature = "mesh")]
        {
            window.each_changed(&world.mesh_roots, |entity| disturbed.push(entity));
            window.each_changed(&world.parents_layers, |entity| {
                disturbed.extend(lineage.is_ancestor(entity).then_some(entity))
            });
        }
        window.each_added(&world.segments_first, |entity| disturbed.push(entity));
        window.each_added(&world.polylines_first, |entity| disturbed.push(entity));
        window.each_added(&world.planes_first, |entity| disturbed.push(entity));
        self.add_descendants(world);
        is_complete
    }

    /// Leaves the despawned first, as a living entity may since have taken one's key.
    fn add_descendants(&mut self, world: &Disturbances) {
        if self.disturbed.is_empty() {
            return;
        }
        let mut living: Vec<Entity> =
            self.disturbed.extract_if(.., |&mut entity| world.children.contains(entity)).collect();
        while let Some(entity) = living.pop() {
            if self.disturbed_keys.insert(key(entity)) {
                self.disturbed.push(entity);
                living.extend(world.children.get(entity).into_iter().flatten().flatten());
            }
        }
    }

    /// Between them, these give once each living entity whose `T` may have to be placed again, and
    /// before that each entity that may have lost it.
    pub fn shares<'a, T: Placed>(&'a self, query: &'a Placeable<T>) -> Vec<Share<'a, T>> {
        let (window, disturbed) = (self.window, &self.disturbed_keys);
        let share = |count, entities| Share {
            window,
            query: query.as_readonly(),
            disturbed,
            count,
            entities,
        };
        let listed = self.disturbed.chunks(SHARE);
        let mut shares =
            Vec::from_iter(listed.map(|some| share(some.len(), Entities::Listed(some.into()))));
        let Ok(tables) = query.contiguous_iter() else {
            let changed = query.iter().filter(|(entity, shape, transform, layers, ..)| {
                let ticks = [shape.last_changed(), transform.last_changed()].into_iter();
                !disturbed.contains(key(*entity))
                    && ticks
                        .chain(layers.as_ref().map(Ref::last_changed))
                        .any(|tick| window.holds(tick))
            });
            let changed = Vec::from_iter(changed.map(|item| item.0));
            shares.extend(
                changed
                    .chunks(SHARE)
                    .map(|some| share(some.len(), Entities::Listed(some.to_vec().into()))),
            );
            return shares;
        };
        for (entities, shapes, transforms, layers, parents, zone, held) in tables {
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
            for start in (0..entities.len()).step_by(SHARE) {
                let rows = start..entities.len().min(start + SHARE);
                let ticks = ticks.map(|ticks| ticks.get(rows.clone()).unwrap_or_default());
                let count =
                    ticks.iter().map(|ticks| window.count(ticks)).sum::<usize>().min(rows.len());
                if count > 0 {
                    let rows = Rows {
                        entities: &entities[rows.clone()],
                        shapes: &shapes[rows.clone()],
                        transforms: &transforms[rows.clone()],
                        layers: layers.map(|layers| &layers[rows.clone()]),
                        parents: parents.map(|parents| &parents[rows]),
                        zone,
                        held,
                        ticks,
                    };
                    shares.push(share(count, Entities::Rows(rows)));
                }
            }
        }
        shares
    }
}

/// The most entities in a [`Share`].
const SHARE: usize = 2048;

/// Some of the entities to look at again.
pub(super) struct Share<'a, T: Component> {
    window: Window,
    query: Placeable<'a, 'a, T>,
    disturbed: &'a KeySet,
    count: usize,
    entities: Entities<'a, T>,
}

enum Entities<'a, T> {
    Listed(Cow<'a, [Entity]>),
    /// Those with a new tick, unless they are disturbed and so listed already.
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
    held: (bool, bool, bool),
    /// Those of the shapes, the transforms and the layers.
    ticks: [&'a [Tick]; 3],
}

impl<T: Placed> Share<'_, T> {
    /// No fewer than it has entities.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Calls `refresh` with each entity, and what it says about its `T` if it has one.
    #[inline(always)]
    pub fn each(&self, mut refresh: impl FnMut(Entity, Option<Source<T>>)) {
        let window = self.window;
        match &self.entities {
            Entities::Listed(entities) => {
                for &entity in entities.iter() {
                    refresh(
                        entity,
                        self.query.get(entity).ok().map(|item| Source::new(item, window)),
                    );
                }
            }
            Entities::Rows(rows) => {
                // Cut to one length, they need one bounds check.
                let (entities, len) = (rows.entities, rows.entities.len());
                let (shapes, transforms, edits) =
                    (&rows.shapes[..len], &rows.transforms[..len], &rows.ticks[0][..len]);
                window.scan(
                    rows.ticks,
                    #[inline(always)]
                    |row| {
                        if !self.disturbed.contains(key(entities[row])) {
                            let source = Source {
                                shape: &shapes[row],
                                is_edited: window.holds(edits[row]),
                                is_disturbed: false,
                                transform: &transforms[row],
                                layers: rows.layers.map_or(default(), |layers| layers[row]),
                                parent: rows.parents.map(|parents| parents[row].parent()),
                                zone: rows.zone,
                                is_displaced: T::is_displaced(rows.held),
                            };
                            refresh(entities[row], Some(source));
                        }
                    },
                )
            }
        }
    }
}

type PlaceableData<T> = (
    Entity,
    Ref<'static, T>,
    Ref<'static, Transform>,
    Option<Ref<'static, Layers>>,
    Option<&'static ChildOf>,
    Has<Zone>,
    (Has<Segment>, Has<Polyline>, Has<Plane>),
);
pub(super) type Placeable<'w, 's, T> = Query<'w, 's, PlaceableData<T>>;

/// What an entity says about its `T`.
pub(super) struct Source<'a, T> {
    pub shape: &'a T,
    /// The `T` itself has changed.
    pub is_edited: bool,
    /// More may have changed than its own components.
    #[cfg_attr(
        not(feature = "mesh"),
        expect(dead_code, reason = "only meshes look to their ancestors")
    )]
    pub is_disturbed: bool,
    pub transform: &'a Transform,
    pub layers: Layers,
    pub parent: Option<Entity>,
    pub zone: bool,
    /// The entity has another shape, which comes first.
    pub is_displaced: bool,
}

impl<'a, T: Placed> Source<'a, T> {
    pub fn new(
        (_, shape, transform, layers, child_of, zone, held): ROQueryItem<'a, '_, PlaceableData<T>>,
        window: Window,
    ) -> Self {
        Self {
            is_edited: window.holds(shape.last_changed()),
            is_disturbed: true,
            shape: shape.into_inner(),
            transform: transform.into_inner(),
            layers: layers.map_or(default(), |layers| *layers),
            parent: child_of.map(ChildOf::parent),
            zone,
            is_displaced: T::is_displaced(held),
        }
    }
}

//! The one list of shape components. It drives watching, syncing, counts and reflection, and through
//! reflection, saving.

use super::ChangeTracker;
use super::batch::{Batch, Listing, Precedence, ShapeQuery};
use super::context::SyncContext;
use crate::index::{ParentMap, Scene, Unmeasured};
use crate::shapes::{Convex, OneWay, Plane, Polyline, Probe, Segment, TileGrid};
use bevy::ecs::archetype::Archetype;
use bevy::ecs::component::ComponentId;
use bevy::ecs::system::{StaticSystemParam, SystemParam, SystemParamItem};
use bevy::prelude::*;
use bevy::reflect::GetTypeRegistration;

/// A component that the index places in the world.
pub(super) trait ShapeComponent: Component + GetTypeRegistration + Sized {
    /// What else its sync reads.
    type Param: SystemParam + 'static;
    /// An entity has only one shape. False for a component that can share an entity with a shape.
    const IS_SHAPE: bool = true;

    /// Places the entities of the batches in the scene, and records those that have changed.
    fn sync(context: &mut SyncContext, work: Work<Self>, scene: &mut Scene);

    fn count(scene: &Scene) -> usize {
        scene.count_instances::<Self>()
    }

    fn plugin(app: &mut App) {
        app.register_type::<Self>();
    }

    /// This component, and then any other component or resource that its sync reads.
    fn watched(world: &mut World) -> Vec<ComponentId> {
        vec![world.register_component::<Self>()]
    }

    /// Adds the entities to place again, with their descendants, for a change to those others.
    fn invalidate(_: &mut Param<Self>, _: &mut ChangeTracker, _: &mut Scene, _: &ParentMap) {}

    /// Whether [`sync`](Self::sync) has work even if there are no batches.
    fn has_work(_: &Param<Self>) -> bool {
        false
    }
}

pub(super) type Param<'w, 's, T> = SystemParamItem<'w, 's, <T as ShapeComponent>::Param>;

pub(super) struct Work<'a, 'w, 's, T: ShapeComponent> {
    pub batches: &'a [Batch<'a, T>],
    #[cfg_attr(not(feature = "mesh"), expect(dead_code, reason = "only meshes read it"))]
    pub tracker: &'a ChangeTracker,
    #[cfg_attr(not(feature = "mesh"), expect(dead_code, reason = "only meshes have one"))]
    pub param: &'a mut Param<'w, 's, T>,
    pub changed: &'a mut Unmeasured,
}

type SyncState<'a> = (&'a mut ChangeTracker, &'a mut Scene, &'a mut Unmeasured);

macro_rules! shape_list {
    ($($(#[$condition:meta])* $plural:ident: $component:ty,)*) => {
        pub(crate) const SHAPE_KINDS: &[ShapeKind] = &[$(
            $(#[$condition])*
            ShapeKind {
                diagnostic: concat!("geometry/", stringify!($plural)),
                count: <$component>::count,
                plugin: <$component>::plugin,
                watched: <$component>::watched,
                is_shape: <$component>::IS_SHAPE,
            },
        )*];

        #[derive(SystemParam)]
        pub(super) struct AllShapes<'w, 's> {$(
            $(#[$condition])*
            $plural: ShapeParam<'w, 's, $component>,
        )*}

        impl AllShapes<'_, '_> {
            pub fn invalidate(&mut self, tracker: &mut ChangeTracker, scene: &mut Scene, parents: &ParentMap) {$(
                $(#[$condition])*
                <$component>::invalidate(&mut self.$plural.param, tracker, scene, parents);
            )*}

            pub fn sync(&mut self, context: &mut SyncContext, mut state: SyncState) {$(
                $(#[$condition])*
                self.$plural.sync(context, &mut state);
            )*}
        }
    };
}

// Of several shapes on one entity, the first in this list counts.
shape_list! {
    segments: Segment,
    polylines: Polyline,
    planes: Plane,
    convexes: Convex,
    tile_grids: TileGrid,
    #[cfg(feature = "mesh")]
    meshes: Mesh3d,
    probes: Probe,
    one_ways: OneWay,
}

/// A [`ShapeComponent`], as data.
pub(crate) struct ShapeKind {
    /// The diagnostic path of its count.
    pub diagnostic: &'static str,
    pub count: fn(&Scene) -> usize,
    pub plugin: fn(&mut App),
    pub watched: fn(&mut World) -> Vec<ComponentId>,
    pub is_shape: bool,
}

#[derive(SystemParam)]
pub(super) struct ShapeParam<'w, 's, T: ShapeComponent> {
    query: ShapeQuery<'w, 's, T>,
    archetypes: Query<'w, 's, &'static Archetype, With<T>>,
    id: bevy::ecs::component::ComponentIdFor<'s, T>,
    param: StaticSystemParam<'w, 's, <T as ShapeComponent>::Param>,
}

impl<T: ShapeComponent> ShapeParam<'_, '_, T> {
    fn sync(&mut self, context: &mut SyncContext, (tracker, scene, changed): &mut SyncState) {
        let (archetypes, own) = (&self.archetypes, self.id.get());
        let precedence = &|entity| {
            let archetype = archetypes.get(entity).ok().filter(|_| T::IS_SHAPE);
            let mut held =
                tracker.shapes.iter().filter(|&&id| archetype.is_some_and(|it| it.contains(id)));
            match (held.next(), held.next()) {
                (_, None) => Precedence::Alone,
                (first, _) if first == Some(&own) => Precedence::First,
                _ => Precedence::Later,
            }
        };
        let listing = Listing { tracker, query: self.query.as_readonly(), precedence };
        let batches = listing.batches();
        if !batches.is_empty() || T::has_work(&self.param) {
            T::sync(
                context,
                Work { batches: &batches, tracker, param: &mut *self.param, changed },
                scene,
            );
        }
        context.displaced.drain(..).for_each(|entity| _ = tracker.invalidate(entity));
    }
}

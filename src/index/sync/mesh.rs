//! Places the `Mesh3d` entities at and below each `MeshShape`. Each asset has one tree.

mod triangles;

use super::batch::Inputs;
use super::shape_list::Param;
use super::ticks::Ticks;
use super::{ChangeTracker, Fault, Scene, ShapeComponent, SyncContext, Work, key};
use crate::GeometrySystems;
use crate::bvh::Updates;
use crate::index::{FilterData, Geometry, Instance, KeySet, ParentMap, parent_map::MAX_DEPTH};
use crate::shapes::{Layers, MeshShape, Solid, Zone};
use crate::space::Space;
use bevy::asset::AssetEventSystems;
use bevy::ecs::component::ComponentId;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::message::MessageCursor;
use bevy::ecs::system::SystemParam;
use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;

#[derive(Resource, Default)]
struct MeshCache {
    /// Kept for as long as the asset is, since a mesh that has gone to the GPU cannot be read again.
    geometries: HashMap<AssetId<Mesh>, Result<Option<Geometry>, Fault>>,
    /// Assets that entities are waiting for. Only the start of a sync takes one out, and it then
    /// places all the entities that use it.
    awaited: HashSet<AssetId<Mesh>>,
    events: MessageCursor<AssetEvent<Mesh>>,
    /// The `Mesh3d` entities that have a `MeshShape`. Moving the others costs nothing.
    members: KeySet,
}

type Ancestry = (
    Option<&'static ChildOf>,
    Has<MeshShape>,
    Option<&'static Layers>,
    Has<Zone>,
    Has<Solid>,
    Has<Disabled>,
);

#[derive(SystemParam)]
pub(super) struct MeshParam<'w, 's> {
    cache: ResMut<'w, MeshCache>,
    assets: Option<Res<'w, Assets<Mesh>>>,
    events: Option<Res<'w, Messages<AssetEvent<Mesh>>>>,
    meshes: Query<'w, 's, (Entity, &'static Mesh3d)>,
    ancestry: Query<'w, 's, Ancestry, Allow<Disabled>>,
    owners: Ticks<'w, 's, MeshShape>,
    parents_layers: Ticks<'w, 's, Layers, With<Children>>,
}

impl ShapeComponent for Mesh3d {
    type Param = MeshParam<'static, 'static>;

    fn sync(context: &mut SyncContext, work: Work<Self>, scene: &mut Scene) {
        let (space, mut updates, param) = (scene.space(), Updates::default(), work.param);
        context.for_each(work.batches, |worker, entity, source| {
            let was_member = param.cache.members.remove(key(entity));
            if !was_member && source.as_ref().is_some_and(|it| !it.is_invalidated && !it.is_edited)
            {
                return;
            }
            let inherited = source.as_ref().and_then(|_| Inherited::by(entity, &param.ancestry));
            let source =
                source.zip(inherited).map(|(source, Inherited { layers, zone, solid, .. })| {
                    param.cache.members.insert(key(entity));
                    Inputs { layers, zone, solid, ..source }
                });
            let instance = worker.place(space, entity, source, |source, filter, pose| {
                if space == Space::Planar {
                    return Err(Fault::MeshInPlanarMode);
                }
                let filter = filter.with(FilterData::SOLID, source.solid);
                let both = param.geometry(source.shape.id())?.zip(inherited);
                both.map(|(geometry, it)| Instance::place(filter, it.owner, geometry, pose))
                    .transpose()
            });
            if instance.is_some() || was_member {
                updates.reserve(1).push(key(entity), instance);
            }
        });
        scene.update_instances::<Self>(updates, &mut work.changed.shapes);
    }

    fn plugin(app: &mut App) {
        app.register_type::<MeshShape>()
            .init_resource::<MeshCache>()
            .configure_sets(PostUpdate, GeometrySystems::Sync.after(AssetEventSystems));
    }

    fn watched(world: &mut World) -> Vec<ComponentId> {
        vec![
            world.register_component::<Self>(),
            world.register_component::<MeshShape>(),
            world.register_component::<Assets<Mesh>>(),
        ]
    }

    fn invalidate(param: &mut Param<Self>, tracker: &mut ChangeTracker, parents: &ParentMap) {
        let outdated = param.take_outdated(tracker);
        let ChangeTracker { new_ticks, invalidated, .. } = tracker;
        if !outdated.is_empty() {
            let users = param.meshes.iter().filter(|(_, mesh)| outdated.contains(&mesh.id()));
            invalidated.extend(users.map(|(entity, _)| entity));
        }
        new_ticks.each_changed(&param.owners, |entity| invalidated.push(entity));
        new_ticks.each_changed(&param.parents_layers, |entity| {
            invalidated.extend(parents.is_ancestor(entity).then_some(entity))
        });
    }
}

impl MeshParam<'_, '_> {
    /// `None` if the asset is empty, or has not loaded yet.
    fn geometry(&mut self, id: AssetId<Mesh>) -> Result<Option<Geometry>, Fault> {
        if let Some(geometry) = self.cache.geometries.get(&id) {
            return geometry.clone();
        }
        let Some(mesh) = self.assets.as_ref().and_then(|assets| assets.get(id)) else {
            self.cache.awaited.insert(id);
            return Ok(None);
        };
        let geometry =
            triangles::read(mesh).map(|it| it.map(|surface| Geometry::Mesh(surface.into())));
        self.cache.geometries.entry(id).or_insert(geometry).clone()
    }

    /// Returns the assets that have arrived, changed or gone, and drops their geometries.
    fn take_outdated(&mut self, tracker: &ChangeTracker) -> HashSet<AssetId<Mesh>> {
        let MeshCache { geometries, awaited, events: cursor, .. } = &mut *self.cache;
        let mut outdated = HashSet::new();
        if let Some(assets) = &self.assets
            && tracker.new_ticks.contains(assets.last_changed())
        {
            outdated.extend(awaited.extract_if(|&id| assets.contains(id)));
        }
        let Some(events) = &self.events else { return outdated };
        if cursor.missed_messages(events) > 0 {
            outdated.extend(geometries.drain().map(|(id, _)| id).chain(awaited.drain()));
        }
        for event in cursor.read(events) {
            if let AssetEvent::Modified { id }
            | AssetEvent::Removed { id }
            | AssetEvent::Unused { id } = event
                && (geometries.remove(id).is_some() | awaited.remove(id))
            {
                outdated.insert(*id);
            }
        }
        outdated
    }
}

/// What a mesh takes from the entities between it and its `MeshShape`, both included.
#[derive(Clone, Copy)]
struct Inherited {
    owner: Entity,
    /// From the nearest entity that has `Layers`.
    layers: Layers,
    zone: bool,
    solid: bool,
}

impl Inherited {
    /// `None` if there is no `MeshShape` at or above the entity, or the nearest one is disabled.
    fn by(mut entity: Entity, ancestry: &Query<Ancestry, Allow<Disabled>>) -> Option<Self> {
        let (mut layers, mut zone, mut solid) = (None, false, false);
        for _ in 0..=MAX_DEPTH {
            let (child_of, is_owner, own_layers, is_zone, is_solid, is_disabled) =
                ancestry.get(entity).ok()?;
            (layers, zone, solid) =
                (layers.or(own_layers.copied()), zone || is_zone, solid || is_solid);
            if is_owner {
                let layers = layers.unwrap_or_default();
                return (!is_disabled).then_some(Self { owner: entity, layers, zone, solid });
            }
            entity = child_of?.parent();
        }
        None
    }
}

//! Places the `Mesh3d` entities at and below each `MeshShape`.

mod cache;
mod poses;
mod rigs;
mod skeleton;

pub(crate) use cache::MeshCache;

use super::batch::{Inputs, Precedence};
use super::shape_list::Param;
use super::ticks::{TickRange, Ticks};
use super::{ChangeTracker, Fault, Scene, ShapeComponent, SyncContext, Work, key};
use crate::GeometrySystems;
use crate::bvh::Updates;
use crate::index::{FilterData, Geometry, Instance, KeySet, ParentMap, parent_map::MAX_DEPTH};
use crate::shapes::{Layers, MeshShape, Solid, Zone};
use crate::space::Space;
use bevy::asset::AssetEventSystems;
use bevy::ecs::component::ComponentId;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::SystemParam;
use bevy::mesh::morph::{MeshMorphWeights, MorphWeights};
use bevy::mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy::prelude::*;
use poses::{PoseInputs, Poses};

#[derive(Resource, Default)]
struct MeshEntities {
    /// The `Mesh3d` entities that have a `MeshShape`. Moving the others costs nothing.
    members: KeySet,
    poses: Poses,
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
    entities: ResMut<'w, MeshEntities>,
    pose_inputs: PoseInputs<'w, 's>,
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
        let MeshParam { cache, entities, pose_inputs, assets, ancestry, .. } = work.param;
        let (space, MeshEntities { members, poses }) = (scene.space(), &mut **entities);
        let (mut updates, followed) = follow_rigs(context, poses, scene, work.tracker);
        context.for_each(work.batches, |worker, entity, source| {
            // A skinned mesh goes by its rig, and not by its own ancestors.
            let is_carried =
                |it: &Inputs<Self>| !it.is_edited && it.precedence == Precedence::Alone;
            if work.tracker.carried_keys.contains(key(entity))
                && source.as_ref().is_some_and(is_carried)
                && (followed.contains(key(entity))
                    || scene.instance(key(entity)).is_some_and(|it| it.geometry.is_skinned()))
            {
                return;
            }
            let was_member = members.remove(key(entity));
            if !was_member && source.as_ref().is_some_and(|it| !it.is_invalidated && !it.is_edited)
            {
                return;
            }
            let inherited = source.as_ref().and_then(|_| Inherited::by(entity, ancestry));
            let source =
                source.zip(inherited).map(|(source, Inherited { layers, zone, solid, .. })| {
                    members.insert(key(entity));
                    Inputs { layers, zone, solid, ..source }
                });
            if source.is_none() && was_member {
                poses.forget(entity);
            }
            let instance = worker.place(space, entity, source, |source, filter, pose| {
                if space == Space::Planar {
                    return Err(Fault::MeshInPlanarMode);
                }
                let filter = filter.with(FilterData::SOLID, source.solid);
                let model = cache.model(source.shape.id(), assets.as_deref())?;
                let Some((model, it)) = model.zip(inherited) else { return Ok(None) };
                poses.place(
                    pose_inputs,
                    (filter, it.owner),
                    model,
                    pose,
                    scene.instance(key(entity)),
                )
            });
            if instance.is_some() || was_member {
                updates.reserve(1).push(key(entity), instance);
            }
        });
        cache.forget_edits();
        scene.update_instances::<Self>(updates, &mut work.changed.shapes);
    }

    fn has_work(param: &Param<Self>) -> bool {
        param.entities.poses.rigs.reposed().len() > 0
    }

    fn plugin(app: &mut App) {
        app.register_type::<MeshShape>()
            .init_resource::<MeshCache>()
            .init_resource::<MeshEntities>()
            .configure_sets(PostUpdate, GeometrySystems::Sync.after(AssetEventSystems))
            .add_systems(Last, cache::trim_spares.ambiguous_with_all());
    }

    fn watched(world: &mut World) -> Vec<ComponentId> {
        vec![
            world.register_component::<Self>(),
            world.register_component::<MeshShape>(),
            world.register_component::<Assets<Mesh>>(),
            world.register_component::<SkinnedMesh>(),
            world.register_component::<Assets<SkinnedMeshInverseBindposes>>(),
            world.register_component::<MeshMorphWeights>(),
            world.register_component::<MorphWeights>(),
        ]
    }

    fn invalidate(
        param: &mut Param<Self>,
        tracker: &mut ChangeTracker,
        scene: &mut Scene,
        parents: &ParentMap,
    ) {
        if tracker.new_ticks == TickRange::EVER {
            // The index is starting over, and may have missed some despawns.
            *param.entities = default();
        }
        let MeshEntities { members, poses } = &mut *param.entities;
        poses.update(&param.pose_inputs, members, tracker);
        // Those that have a fault may be rid of it now.
        let users = poses.rigs.reposed().flat_map(|rig| &rig.users);
        tracker.invalidated.extend(users.filter(|&&user| scene.instance(key(user)).is_none()));

        param.invalidate_outdated(tracker, scene);
        let ChangeTracker { new_ticks, invalidated, .. } = tracker;
        new_ticks.each_changed(&param.owners, |entity| invalidated.push(entity));
        new_ticks.each_changed(&param.parents_layers, |entity| {
            invalidated.extend(parents.is_ancestor(entity).then_some(entity))
        });
    }
}

impl MeshParam<'_, '_> {
    /// Invalidates the users of each asset that has arrived, gone or changed in shape.
    fn invalidate_outdated(&mut self, tracker: &mut ChangeTracker, scene: &mut Scene) {
        let (Some(assets), Some(events)) = (&self.assets, &self.events) else { return };
        let have_changed = tracker.new_ticks.contains(assets.last_changed());
        let outdated = self.cache.take_outdated(assets, have_changed, events);
        if outdated.is_empty() {
            return;
        }
        let before = tracker.invalidated.len();
        for (entity, _) in self.meshes.iter().filter(|(_, mesh)| outdated.contains(&mesh.id())) {
            tracker.invalidated.push(entity);
            if let Some(Instance { geometry: Geometry::Mesh(_), filter, .. }) =
                scene.instance(key(entity))
                && filter.entity == entity
            {
                scene.take_geometry(key(entity));
            }
        }
        if tracker.invalidated.len() == before {
            self.cache.forget_edits();
        }
    }
}

/// The new instances of the skinned meshes whose rigs have moved, and their keys. That is most of
/// an animated crowd's work, so it skips all that placing a shape looks up.
fn follow_rigs(
    context: &mut SyncContext,
    poses: &Poses,
    scene: &mut Scene,
    ChangeTracker { invalidated_keys, carried_keys, .. }: &ChangeTracker,
) -> (Updates<Instance>, KeySet) {
    let (mut updates, mut followed) = (Updates::default(), KeySet::default());
    let mut free = updates.reserve(poses.rigs.reposed().map(|rig| rig.users.len()).sum());
    for rig in poses.rigs.reposed() {
        for &user in &rig.users {
            if (carried_keys.contains(key(user)) || !invalidated_keys.contains(key(user)))
                && let Some(new) = poses::follow(rig, user, scene)
            {
                if let Err(fault) = new {
                    context.skipped.change::<Mesh3d>(user, Some(fault), context.names);
                }
                followed.insert(key(user));
                free.push(key(user), new.ok());
            }
        }
    }
    (updates, followed)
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

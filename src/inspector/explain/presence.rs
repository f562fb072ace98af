//! Finds an entity's shapes in the index, or else why it has none there.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy::world_serialization::WorldInstance;

use super::reason::{Reason, Verdict};
use crate::MeshShape;
use crate::index::{GeometryIndex, key};
use crate::inspector::hierarchy::subtree;
use crate::search::Shape;

/// Calls `visit` with the entity's own shape, if the index has it.
pub(super) fn with_shape<'a, T>(
    index: &'a GeometryIndex,
    entity: Entity,
    visit: impl FnOnce(Shape<'_, 'a>) -> T,
) -> Option<T> {
    let space = index.scene.space();
    let plane = index.scene.planes.get(&key(entity)).filter(|it| it.filter.entity == entity);
    let single = index.segment(entity).map(|it| it.candidate(space));
    let single = single.or(plane.map(|it| it.candidate(space)));
    single.as_ref().map(Shape::Single).or(index.instance(entity).map(Shape::Instance)).map(visit)
}

/// The entities in the index that stand for `entity`: itself, or the meshes of its `MeshShape`.
pub(super) fn shapes_of(world: &World, entity: Entity) -> Result<Vec<Entity>, Verdict> {
    let index = world.resource::<GeometryIndex>();
    let is_mesh = world.get::<MeshShape>(entity).is_some();
    let members = if is_mesh { subtree(world, entity) } else { vec![entity] };
    let is_own = |&member: &Entity| match index.instance(member) {
        Some(instance) => member == entity || instance.owner == entity,
        None => member == entity && with_shape(index, member, |_| ()).is_some(),
    };
    let shapes: Vec<_> = members.iter().copied().filter(is_own).collect();
    if !shapes.is_empty() {
        return Ok(shapes);
    }
    let fault = index.skipped().find(|(skipped, _)| members.contains(skipped));
    let reason = match fault {
        Some((_, fault)) => Reason::Skipped(*fault),
        None if world.get::<Disabled>(entity).is_some() => Reason::Disabled,
        None if is_mesh => {
            members.iter().find_map(|&it| awaited(world, it)).unwrap_or(Reason::NoTriangles)
        }
        None => Reason::NoShape,
    };
    Err(reason.of(entity))
}

/// Whether the entity waits for its mesh or its scene.
fn awaited(world: &World, entity: Entity) -> Option<Reason> {
    let meshes = world.get_resource::<Assets<Mesh>>();
    let mesh = world.get::<Mesh3d>(entity).map(|mesh| mesh.id());
    let mesh = mesh.filter(|&id| !meshes.is_some_and(|meshes| meshes.contains(id)));
    let instance =
        world.get::<WorldInstance>(entity).zip(world.get_resource::<WorldInstanceSpawner>());
    let is_spawned = instance.is_some_and(|(it, spawner)| spawner.instance_is_ready(**it));
    let scene = world.get::<WorldAssetRoot>(entity).map(|root| root.id().untyped());
    let scene = scene.or(world.get::<DynamicWorldRoot>(entity).map(|root| root.id().untyped()));
    let asset = mesh.map(AssetId::untyped).or(scene.filter(|_| !is_spawned))?;
    let state = world.get_resource::<AssetServer>().map(|server| server.load_state(asset));
    Some(if state.is_some_and(|it| it.is_failed()) {
        Reason::FailedToLoad
    } else {
        Reason::Loading
    })
}

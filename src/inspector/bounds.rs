//! The boxes around entities, as they were last drawn.

use bevy::prelude::*;

use super::hierarchy::subtree;
use crate::bvh::{Aabb, Proxy};
use crate::index::GeometryIndex;

/// The box around an entity's own shape. A plane or a probe counts as its point.
pub(super) fn of_shape(index: &GeometryIndex, entity: Entity) -> Option<Aabb> {
    let point = || index.plane(entity).map(|plane| plane.point).or(index.probe_position(entity));
    match index.segment(entity) {
        Some(it) => Some(Aabb::around(&[it.start, it.end]).grown(it.radius)),
        None => {
            index.instance(entity).map(Proxy::bounds).or_else(|| Some(Aabb::around(&[point()?])))
        }
    }
}

/// The box around the shapes at and below some entities. One with no shapes counts as its origin.
pub(super) fn of_subtrees(world: &World, entities: &[Entity]) -> Option<Aabb> {
    let index = world.resource::<GeometryIndex>();
    let around = |&entity: &Entity| {
        let shapes = subtree(world, entity).into_iter().filter_map(|it| of_shape(index, it));
        shapes.reduce(Aabb::union).or_else(|| {
            let origin = world.get::<GlobalTransform>(entity)?.translation();
            origin.is_finite().then(|| Aabb::around(&[origin]))
        })
    };
    entities.iter().filter_map(around).reduce(Aabb::union)
}

//! Brute force over the ECS world, in `f64`, sharing no code with the library.

pub mod checks;
#[cfg(feature = "mesh")]
pub mod drawn;
pub mod exact;
pub mod paths;
mod solid;

pub use solid::{Core, Solid};

use crate::game::Game;
use bevy::{
    math::{DAffine3, DVec3},
    prelude::*,
};
use bevy_geometry_probe::prelude::*;

/// One part of one shape.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub entity: Entity,
    pub owner: Entity,
    pub part: u32,
    pub solid: Solid,
    pub layers: Layers,
    pub meets: Option<Layers>,
    pub is_zone: bool,
    pub is_segment: bool,
    /// It is a wall of a closed outline in the plane, or a triangle.
    pub may_enclose: bool,
}

pub fn lineage(world: &World, entity: Entity) -> impl Iterator<Item = Entity> {
    core::iter::successors(Some(entity), |&entity| {
        world.get::<ChildOf>(entity).map(ChildOf::parent)
    })
}

pub fn pose(game: &Game, entity: Entity) -> DAffine3 {
    let transforms =
        lineage(game.world(), entity).filter_map(|entity| game.world().get::<Transform>(entity));
    let mut pose =
        transforms.fold(DAffine3::IDENTITY, |below, Transform { translation, rotation, scale }| {
            DAffine3::from_scale_rotation_translation(
                scale.as_dvec3(),
                rotation.as_dquat(),
                translation.as_dvec3(),
            ) * below
        });
    if game.is_planar {
        (pose.matrix3.z_axis, pose.translation.z) = (DVec3::ZERO, 0.0);
    }
    pose
}

/// Whether an outline or a mesh surrounds a point, by the angle that it subtends there. An outline
/// must wind round it an odd number of times.
pub fn encloses(pieces: &[Piece], entity: Entity, point: DVec3) -> bool {
    let angle = |piece: &Piece| match piece.solid.core {
        Core::Segment([a, b]) => (a - point).truncate().angle_to((b - point).truncate()),
        Core::Triangle(corners) => {
            let [a, b, c] = corners.map(|corner| (corner - point).normalize());
            a.dot(b.cross(c)).atan2(1.0 + a.dot(b) + b.dot(c) + c.dot(a))
        }
        Core::Plane(..) => 0.0,
    };
    let own = pieces.iter().filter(|piece| piece.entity == entity && piece.may_enclose);
    let turns = own.map(angle).sum::<f64>() / core::f64::consts::TAU;
    (turns.abs() % 2.0 - 1.0).abs() < 1e-3
}

pub fn pieces(game: &mut Game) -> Vec<Piece> {
    let entities: Vec<Entity> =
        game.world_mut().query_filtered::<Entity, With<Transform>>().iter(game.world()).collect();
    let (world, mut pieces) = (game.world(), Vec::new());
    for entity in entities {
        let pose = pose(game, entity);
        let place = |point: Vec3| pose.transform_point3(point.as_dvec3());
        let mut add = |owner: Entity, part: usize, core, radius, is_segment| {
            let depth = lineage(world, entity).position(|node| node == owner).unwrap();
            let nodes = || lineage(world, entity).take(depth + 1);
            let layers = nodes().find_map(|node| world.get(node).copied()).unwrap_or_default();
            let is_zone = nodes().any(|node| world.get::<Zone>(node).is_some());
            let is_loop =
                world.get::<Polyline>(entity).is_some_and(|it| it.linking() == Linking::Closed);
            pieces.push(Piece {
                entity,
                owner,
                may_enclose: matches!(core, Core::Triangle(_)) || is_loop && game.is_planar,
                part: part as u32,
                solid: Solid { core, radius },
                layers,
                meets: nodes().find_map(|node| world.get::<Meets>(node)).map(|meets| meets.0),
                is_zone,
                is_segment,
            });
        };
        if let Some(segment) = world.get::<Segment>(entity) {
            let scale = (0..3).map(|axis| pose.matrix3.col(axis).length()).fold(0.0, f64::max);
            add(
                entity,
                0,
                Core::Segment([place(segment.start), place(segment.end)]),
                scale * f64::from(segment.radius),
                true,
            );
        }
        if let Some(plane) = world.get::<Plane>(entity) {
            let mut matrix = pose.matrix3;
            if game.is_planar {
                matrix.z_axis = DVec3::Z;
            }
            add(
                entity,
                0,
                Core::Plane(
                    pose.translation,
                    (matrix.inverse().transpose() * plane.normal.as_dvec3()).normalize(),
                ),
                0.0,
                false,
            );
        }
        for (part, ends) in
            world.get::<Polyline>(entity).into_iter().flat_map(Polyline::parts).enumerate()
        {
            add(entity, part, Core::Segment(ends.map(place)), 0.0, false);
        }
        #[cfg(feature = "mesh")]
        if world.get::<Mesh3d>(entity).is_some()
            && let Some(owner) =
                lineage(world, entity).find(|&entity| world.get::<MeshShape>(entity).is_some())
            && world.get::<bevy::ecs::entity_disabling::Disabled>(owner).is_none()
        {
            for (part, corners) in drawn::triangles(game, entity).into_iter().enumerate() {
                add(owner, part, Core::Triangle(corners), 0.0, false);
            }
        }
    }
    pieces
}

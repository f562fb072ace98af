//! A mesh's vertices where Bevy's vertex shader puts them.

use super::pose;
use crate::game::Game;
use bevy::math::{DMat4, DVec3};
use bevy::mesh::VertexAttributeValues as Values;
use bevy::mesh::morph::{MeshMorphWeights, MorphWeights};
use bevy::mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy::prelude::*;

pub fn mesh(game: &Game, entity: Entity) -> &Mesh {
    game.world()
        .resource::<Assets<Mesh>>()
        .get(game.world().get::<Mesh3d>(entity).unwrap())
        .unwrap()
}

/// The position of each, and its normal or else zero.
pub fn vertices(game: &Game, entity: Entity) -> Vec<[DVec3; 2]> {
    let (world, mesh) = (game.world(), mesh(game, entity));
    let weights = match world.get(entity) {
        Some(MeshMorphWeights::Value { weights }) => &weights[..],
        Some(&MeshMorphWeights::Reference(source)) => {
            world.get(source).map_or(&[][..], MorphWeights::weights)
        }
        None => &[],
    };
    let joints = world.get::<SkinnedMesh>(entity).map(|skin| {
        let bindposes = world.resource::<Assets<SkinnedMeshInverseBindposes>>();
        let both = skin.joints.iter().zip(bindposes.get(&skin.inverse_bindposes).unwrap().iter());
        Vec::from_iter(both.map(|(&joint, it)| DMat4::from(pose(game, joint)) * it.as_dmat4()))
    });
    let own = DMat4::from(pose(game, entity));
    let vertex = |vertex: usize| {
        let [mut position, mut normal] = [Mesh::ATTRIBUTE_POSITION, Mesh::ATTRIBUTE_NORMAL]
            .map(|it| mesh.attribute(it).map_or([0.0; 3], |it| it.as_float3().unwrap()[vertex]))
            .map(|it| Vec3::from(it).as_dvec3());
        let targets = mesh.morph_targets().into_iter().flatten().skip(vertex);
        for (target, &weight) in targets.step_by(mesh.count_vertices()).zip(weights) {
            position += target.position.as_dvec3() * f64::from(weight);
            normal += target.normal.as_dvec3() * f64::from(weight);
        }
        let skin = [Mesh::ATTRIBUTE_JOINT_INDEX, Mesh::ATTRIBUTE_JOINT_WEIGHT];
        let matrix = match (&joints, skin.map(|it| mesh.attribute(it))) {
            (Some(joints), [Some(Values::Uint16x4(indices)), Some(Values::Float32x4(weights))]) => {
                let slots = indices[vertex].into_iter().zip(weights[vertex]);
                let used = slots.filter(|&(_, weight)| weight != 0.0);
                used.map(|(joint, weight)| joints[usize::from(joint)] * f64::from(weight)).sum()
            }
            _ => own,
        };
        let normal = bevy::math::DMat3::from_mat4(matrix).inverse().transpose() * normal;
        [(matrix * position.extend(1.0)).truncate(), normal.normalize_or_zero()]
    };
    (0..mesh.count_vertices()).map(vertex).collect()
}

/// Of a triangle list.
pub fn triangles(game: &Game, entity: Entity) -> Vec<[DVec3; 3]> {
    let vertices = vertices(game, entity);
    let indices = match mesh(game, entity).indices() {
        Some(indices) => Vec::from_iter(indices.iter()),
        None => Vec::from_iter(0..vertices.len()),
    };
    indices.as_chunks().0.iter().map(|three| three.map(|index| vertices[index][0])).collect()
}

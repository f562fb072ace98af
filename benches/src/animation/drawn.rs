//! The triangles that Bevy would draw, from `GlobalTransform`s, and brute force over them.

use bevy::math::{DMat4, DVec3};
use bevy::mesh::morph::MeshMorphWeights;
use bevy::mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy::mesh::{Indices, VertexAttributeValues as Values};
use bevy::prelude::*;

/// For each mesh below `root`, its vertices in world space and its indices.
pub fn meshes(world: &World, root: Entity) -> Vec<(Vec<DVec3>, Indices)> {
    let children = world.get::<Children>(root).into_iter().flatten();
    let mut all = Vec::from_iter(children.flat_map(|&child| meshes(world, child)));
    let mesh = world.get::<Mesh3d>(root).and_then(|it| world.resource::<Assets<Mesh>>().get(it));
    all.extend(
        mesh.map(|mesh| {
            (vertices(world, root, mesh), mesh.indices().expect("it is indexed").clone())
        }),
    );
    all
}

fn vertices(world: &World, entity: Entity, mesh: &Mesh) -> Vec<DVec3> {
    let pose = |entity| {
        world.get::<GlobalTransform>(entity).expect("it has a pose").to_matrix().as_dmat4()
    };
    let stored = mesh.attribute(Mesh::ATTRIBUTE_POSITION).and_then(Values::as_float3);
    let mut points =
        Vec::from_iter(stored.into_iter().flatten().map(|&it| Vec3::from(it).as_dvec3()));
    if let Some(&MeshMorphWeights::Reference(source)) = world.get(entity) {
        let weights = world.get::<MorphWeights>(source).expect("it has weights").weights();
        let targets = mesh.morph_targets().expect("it has targets").chunks(points.len());
        for (target, &weight) in targets.zip(weights) {
            for (point, offset) in points.iter_mut().zip(target) {
                *point += offset.position.as_dvec3() * f64::from(weight);
            }
        }
    }
    let skin =
        [Mesh::ATTRIBUTE_JOINT_INDEX, Mesh::ATTRIBUTE_JOINT_WEIGHT].map(|it| mesh.attribute(it));
    let (Some(skin), [Some(Values::Uint16x4(joints)), Some(Values::Float32x4(weights))]) =
        (world.get::<SkinnedMesh>(entity), skin)
    else {
        return points.into_iter().map(|point| pose(entity).transform_point3(point)).collect();
    };
    let bindposes = world.resource::<Assets<SkinnedMeshInverseBindposes>>();
    let bindposes = bindposes.get(&skin.inverse_bindposes).expect("they are loaded");
    let matrices = skin.joints.iter().zip(bindposes.iter());
    let matrices = Vec::from_iter(matrices.map(|(&joint, it)| pose(joint) * it.as_dmat4()));
    let skinned = |(vertex, point): (usize, DVec3)| {
        let weighted =
            |i: usize| matrices[usize::from(joints[vertex][i])] * f64::from(weights[vertex][i]);
        ((0..4).map(weighted).sum::<DMat4>() * point.extend(1.0)).truncate()
    };
    points.into_iter().enumerate().map(skinned).collect()
}

pub fn triangles(world: &World, root: Entity) -> Vec<[DVec3; 3]> {
    let corners = meshes(world, root).into_iter().flat_map(|(vertices, indices)| {
        Vec::from_iter(indices.iter().map(|index| vertices[index]))
    });
    Vec::from_iter(corners).as_chunks().0.to_vec()
}

/// The distance to the first triangle, with each grown by `margin`, which may be negative.
pub fn cast(triangles: &[[DVec3; 3]], ray: Ray3d, margin: f64) -> Option<f64> {
    let (origin, direction) = (ray.origin.as_dvec3(), ray.direction.as_dvec3());
    let distance = |corners: &[DVec3; 3]| {
        let [a, b, c] = corners.map(|corner| corner - origin);
        let normal = (b - a).cross(c - a);
        let facing = normal.dot(direction);
        // How far inside each edge the ray passes, as seen along it.
        let is_inside = |p: DVec3, q: DVec3| {
            p.cross(q).dot(direction) * facing.signum()
                >= -margin * (q - p).cross(direction).length()
        };
        let is_hit = facing != 0.0 && is_inside(a, b) && is_inside(b, c) && is_inside(c, a);
        let depths = DVec3::from([a, b, c].map(|corner| corner.dot(direction)));
        is_hit.then(|| (normal.dot(a) / facing).clamp(depths.min_element(), depths.max_element()))
    };
    triangles.iter().filter_map(distance).filter(|&it| it >= 0.0).min_by(f64::total_cmp)
}

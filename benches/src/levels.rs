//! Levels of many meshes. Embree gets the same triangles as one mesh, which is its fastest form.

use crate::{
    apps::{self, ALL, FAR, avian},
    inputs::{self, Inputs, QUERIES, Scene},
    meshes,
    table::{Goal, agree, each, race, row},
};
use bevy::{ecs::system::SystemState, prelude::*};
use bevy_geometry_probe::prelude::*;
use core::f32::consts::FRAC_PI_2;

/// Smaller scenes are single props.
const LEAST_LEVEL: usize = 10_000;

pub fn run(inputs: &Inputs) {
    let is_wanted = |scene: &&Scene<3>| scene.is_level && scene.parts.len() >= LEAST_LEVEL;
    for scene in inputs.meshes.iter().filter(is_wanted) {
        let parts = &mut scene.parts.clone();
        for count in [32, 512] {
            compare(scene, "meshes", &pieces(parts, count), Arrival::Together);
        }
        compare(scene, "meshes, unmerged", &pieces(parts, 512), Arrival::OneByOne);
        compare(scene, "materials", &by_material(parts, 32), Arrival::Together);
        compare(scene, "materials, unmerged", &by_material(parts, 32), Arrival::OneByOne);
        if scene.parts.len() < 2 * LEAST_LEVEL {
            let large = &repeated(scene, 6);
            compare(large, "meshes", &pieces(&mut large.parts.clone(), 10_000), Arrival::Together);
        }
    }
}

/// Meshes that arrive together are merged. The others are searched as those that move or are shared.
#[derive(PartialEq)]
enum Arrival {
    Together,
    OneByOne,
}

fn compare(scene: &Scene<3>, kind: &str, pieces: &[&[[Vec3; 3]]], arrival: Arrival) {
    let mut app = apps::ours::<3>(Layers::NONE);
    // As in a level editor, each piece has its origin in its middle, and most are turned.
    for (index, piece) in pieces.iter().enumerate() {
        let middle = piece.as_flattened().iter().sum::<Vec3>() / (3 * piece.len()) as f32;
        let turn = Quat::from_rotation_y(FRAC_PI_2 * (index % 4) as f32);
        let local = |corners: &[Vec3; 3]| corners.map(|it| turn.inverse() * (it - middle));
        let piece =
            Scene { name: default(), parts: piece.iter().map(local).collect(), is_level: false };
        let pose = Transform::from_translation(middle).with_rotation(turn);
        apps::add_instances(&mut app, apps::mesh_asset(&piece), &[pose]);
        if arrival == Arrival::OneByOne {
            sync_geometry(app.world_mut());
        }
    }
    let name = format!("{} in {} {kind}", scene.name, pieces.len());
    meshes::against_embree(("Level", &name), scene, &apps::geometry(&mut app));
}

/// Each mesh has small patches from all over the level.
fn by_material(parts: &mut [[Vec3; 3]], count: usize) -> Vec<&[[Vec3; 3]]> {
    let mut patches = pieces(parts, 16 * count);
    fastrand::Rng::with_seed(4).shuffle(&mut patches);
    let shuffled = patches.concat();
    parts.copy_from_slice(&shuffled);
    parts.chunks(shuffled.len().div_ceil(count)).collect()
}

/// Cuts across the longest side, again and again, into pieces with equally many triangles.
fn pieces(parts: &mut [[Vec3; 3]], count: usize) -> Vec<&[[Vec3; 3]]> {
    if count == 1 {
        return vec![parts];
    }
    let place = |corners: &[Vec3; 3]| corners.iter().sum::<Vec3>();
    let [low, high] = [Vec3::min, Vec3::max].map(|pick| parts.iter().map(place).reduce(pick));
    let axis = (high.unwrap_or_default() - low.unwrap_or_default()).max_position();
    parts.sort_by(|a, b| place(a)[axis].total_cmp(&place(b)[axis]));
    let (first, rest) = parts.split_at_mut(parts.len() * (count / 2) / count);
    [pieces(first, count / 2), pieces(rest, count - count / 2)].concat()
}

/// Copies of a scene side by side, `side` along x and as many along z.
fn repeated(scene: &Scene<3>, side: u32) -> Scene<3> {
    let (low, high) = scene.bounds();
    let copy = |index| {
        let offset = uvec3(index % side, 0, index / side).as_vec3() * (high - low);
        scene.parts.iter().map(move |corners| corners.map(|corner| corner + offset))
    };
    let name = format!("{} × {}", scene.name, side * side);
    Scene { name, parts: (0..side * side).flat_map(copy).collect(), is_level: true }
}

/// 10,000 turned copies of the smallest closed-looking mesh, a few of its sizes apart.
pub fn instances(inputs: &Inputs) {
    use avian3d::prelude::{Collider, SpatialQuery, SpatialQueryFilter};
    let Some(scene) =
        inputs.meshes.iter().filter(|scene| scene.is_level).min_by_key(|scene| scene.parts.len())
    else {
        return;
    };
    let (rng, reach) = (&mut fastrand::Rng::with_seed(3), 20.0 * scene.size());
    let pose = |_| {
        Transform::from_translation(inputs::point::<3>(rng) * reach)
            .with_rotation(Quat::from_scaled_axis(inputs::point::<3>(rng) * 3.0))
    };
    let poses: Vec<Transform> = (0..10_000).map(pose).collect();
    let rays: Vec<Ray3d> = (0..QUERIES / 2)
        .map(|_| Ray3d::new(inputs::point::<3>(rng) * reach, inputs::direction::<3>(rng)))
        .collect();

    let (mut app, mut peer, (corners, indices)) =
        (apps::instances(apps::mesh_asset(scene), &poses), avian!(avian3d), scene.indexed());
    let collider = Collider::trimesh(corners, indices);
    peer.world_mut().spawn_batch(poses.iter().map(|&pose| (collider.clone(), pose)));
    (0..3).for_each(|_| peer.update());
    let mut state = SystemState::<SpatialQuery>::new(peer.world_mut());
    let (ours, spatial, filter) = (
        apps::geometry(&mut app),
        state.get(peer.world()).expect("avian is added"),
        SpatialQueryFilter::default(),
    );
    let theirs = |ray: Ray3d| {
        spatial
            .cast_ray(ray.origin, ray.direction, f32::MAX, false, &filter)
            .map(|hit| hit.distance)
    };
    agree("instances", &rays, reach * 1e-5, 0.001, |ray| {
        [ours.cast_ray(ray, FAR, ALL).map(|hit| hit.distance), theirs(ray)]
    });
    let [time, peer] =
        race([&mut each(&rays, |ray| ours.cast_ray(ray, FAR, ALL)), &mut each(&rays, theirs)]);
    row("Ray among 10,000 instances", &scene.name, time, ("avian", peer), Goal::Faster(3.0));
}

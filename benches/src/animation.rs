//! Skinned and morphed models, played by Bevy's animation. It needs the data sets.

mod drawn;
mod model;

use crate::{
    apps::{self, ALL, FAR},
    inputs::{self, Inputs},
    table::{Goal, each, median, race, row, seconds},
};
use bevy::{
    math::DVec3,
    mesh::{PrimitiveTopology, skinning::SkinnedMeshInverseBindposes},
    platform::collections::HashMap,
    prelude::*,
};
use bevy_geometry_probe::prelude::*;
use fastrand::Rng;
pub use model::Model;
use std::path::Path;

pub const MANNEQUIN: &str = "mannequiny.glb";
const FILES: [&str; 3] = ["Fox.glb", MANNEQUIN, "MorphStressTest.gltf"];
const CROWD: usize = 200;
/// The mannequin's clip of running.
pub const RUN: usize = 5;

fn stage(folder: &Path, file: &str, has_plugin: bool) -> (App, Model) {
    let mut app = apps::with(|app| {
        app.add_plugins(AnimationPlugin).init_asset::<SkinnedMeshInverseBindposes>();
        if has_plugin {
            app.add_plugins(GeometryProbePlugin::default());
        }
    });
    let model = Model::load(&folder.join("gltf").join(file), app.world_mut());
    (app, model.unwrap_or_else(|error| panic!("{file}: {error}")))
}

pub fn play(app: &mut App, root: Entity, clip: AnimationNodeIndex, time: f32) {
    let mut player = app.world_mut().get_mut::<AnimationPlayer>(root).expect("it is a root");
    player.stop_all().play(clip).repeat().seek_to(time);
}

/// Times nothing. It checks rays against brute force, on several frames of every clip.
pub fn agreement(inputs: &Inputs) {
    const FRAMES: usize = 6;
    const RAYS: usize = 200;
    let Some(folder) = &inputs.folder else { return };
    for file in FILES {
        let ((mut app, model), rng) = (stage(folder, file, true), &mut Rng::with_seed(1));
        let pose = Transform::from_xyz(3.0, 1.0, -2.0).with_rotation(Quat::from_rotation_y(0.7));
        let root = model.spawn(app.world_mut(), pose);
        app.world_mut().entity_mut(root).insert(MeshShape);
        (0..3).for_each(|_| app.update());
        let (mut hits, mut seams, mut poses, mut last) = (0, 0, 0, Vec::new());
        for (&(clip, length), frame) in
            model.clips.iter().flat_map(|it| (0..FRAMES).map(move |i| (it, i)))
        {
            play(&mut app, root, clip, length * frame as f32 / FRAMES as f32);
            app.update();
            let triangles = drawn::triangles(app.world(), root);
            let geometry = apps::geometry(&mut app);
            hits += check_rays(&geometry, &triangles, RAYS, rng);
            seams += check_seams(&geometry, &triangles);
            poses += usize::from(triangles != last);
            last = triangles;
        }
        let frames = FRAMES * model.clips.len();
        assert!(2 * poses > frames && hits > 0 && seams > 0, "{file} was not played, or not hit");
        eprintln!(
            "{file}: {frames} frames in {poses} poses. {} rays agree, of which {hits} hit. None of {seams} leaks at a shared edge.",
            frames * RAYS
        );
    }
}

/// The centre of the triangles' box, and the length of its diagonal.
fn extent(triangles: &[[DVec3; 3]]) -> (Vec3, f32) {
    let corners = triangles.iter().flatten().map(|corner| corner.as_vec3());
    let (low, high) = corners.fold((Vec3::MAX, Vec3::MIN), |(a, b), it| (a.min(it), b.max(it)));
    (low.midpoint(high), low.distance(high))
}

/// From all round, at places near random corners.
fn rays_at(triangles: &[[DVec3; 3]], count: usize, rng: &mut Rng) -> Vec<Ray3d> {
    let (centre, size) = extent(triangles);
    let ray = |_| {
        let from = centre + inputs::point::<3>(rng).normalize() * size;
        let corner = triangles[rng.usize(..triangles.len())][0].as_vec3();
        let to = corner + inputs::point::<3>(rng) * 0.05 * size;
        Ray3d::new(from, Dir3::new(to - from).expect("they are apart"))
    };
    (0..count).map(ray).collect()
}

/// Returns how many hit.
fn check_rays(
    ours: &GeometryQuery,
    triangles: &[[DVec3; 3]],
    count: usize,
    rng: &mut Rng,
) -> usize {
    let (centre, size) = extent(triangles);
    let rounding = 2e-6 * f64::from(centre.length() + size);
    let is_hit = |&ray: &Ray3d| {
        let [early, late] = [rounding, -rounding]
            .map(|margin| drawn::cast(triangles, ray, margin).unwrap_or(f64::INFINITY));
        let found = f64::from(ours.cast_ray(ray, FAR, ALL).map_or(FAR, |hit| hit.distance));
        // A glancing ray multiplies the rounding of a depth.
        let range = early - 50.0 * rounding..=late + 50.0 * rounding;
        assert!(range.contains(&found), "{ray:?} hits at {found}, and not in {range:?}");
        found.is_finite()
    };
    rays_at(triangles, count, rng).into_iter().filter(is_hit).count()
}

/// Casts at every edge that two triangles share, from where both face the ray. Returns how many.
fn check_seams(ours: &GeometryQuery, triangles: &[[DVec3; 3]]) -> usize {
    let (size, mut normals, mut count) = (extent(triangles).1, HashMap::new(), 0);
    for &[a, b, c] in triangles {
        let normal = (b - a).cross(c - a).normalize_or_zero();
        for ends in [[a, b], [b, c], [c, a]] {
            let [start, end] = ends.map(|end| end.to_array().map(f64::to_bits));
            normals.insert([start, end], normal);
            if let Some(&other) = normals.get(&[end, start]).filter(|it| it.dot(normal) > 0.0) {
                let away = Dir3::new((normal + other).as_vec3()).expect("they face alike");
                let (middle, gap) = (ends[0].midpoint(ends[1]).as_vec3(), size / 1000.0);
                let ray = Ray3d::new(middle + away * gap, -away);
                assert!(ours.cast_ray(ray, 1.1 * gap, ALL).is_some(), "{ray:?} leaks");
                count += 1;
            }
        }
    }
    count
}

#[derive(Component)]
struct Walker;

fn walk(mut walkers: Query<&mut Transform, With<Walker>>) {
    walkers.iter_mut().for_each(|mut pose| pose.translation.z += 0.01);
}

/// Mannequins three metres apart, each at its own point in its stride.
fn crowd(folder: &Path, count: usize, has_plugin: bool) -> (App, Vec<Entity>) {
    let (mut app, model) = stage(folder, MANNEQUIN, has_plugin);
    let roots = Vec::from_iter((0..count).map(|i| {
        let pose = Transform::from_xyz(3.0 * (i % 15) as f32, 0.0, 3.0 * (i / 15) as f32);
        let root =
            model.spawn(app.world_mut(), pose.with_rotation(Quat::from_rotation_y(i as f32)));
        app.world_mut().entity_mut(root).insert(MeshShape);
        play(&mut app, root, model.clips[RUN].0, i as f32 * 0.37 % model.clips[RUN].1);
        root
    }));
    app.add_systems(Update, walk);
    (0..5).for_each(|_| app.update());
    (app, roots)
}

pub fn run(inputs: &Inputs) {
    if let Some(folder) = &inputs.folder {
        upkeep(folder);
        rays(folder);
    }
}

fn upkeep(folder: &Path) {
    let mut crowds = [true, false].map(|has_plugin| crowd(folder, CROWD, has_plugin));
    for work in ["on the spot", "and walking"] {
        // Frames take turns, so that drift falls on both alike.
        let frames = (0..300).map(|_| crowds.each_mut().map(|(app, _)| seconds(|| app.update())));
        let (added, bare) = frames.map(|[ours, bare]| (ours - bare, bare)).unzip();
        let (work, bare) = (format!("Added to a frame, animated {work}"), median(bare));
        row(&work, "200 mannequins", median(added), ("Bevy's frame", bare), Goal::Within(0.1));
        for (app, roots) in &mut crowds {
            roots.iter().for_each(|&root| _ = app.world_mut().entity_mut(root).insert(Walker));
        }
    }
}

/// An app with the meshes below `root` as they are drawn now, but rigid.
fn rigid_copy(world: &World, root: Entity) -> App {
    let mut app = apps::ours::<3>(Layers::NONE);
    let pose = *world.get::<Transform>(root).expect("it is a root");
    let to_local = pose.compute_affine().inverse();
    for (vertices, indices) in drawn::meshes(world, root) {
        let local = vertices.iter().map(|it| to_local.transform_point3(it.as_vec3()));
        let mesh = Mesh::new(PrimitiveTopology::TriangleList, default())
            .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, Vec::from_iter(local))
            .with_inserted_indices(indices);
        apps::add_instances(&mut app, mesh, &[pose]);
    }
    app
}

fn rays(folder: &Path) {
    let ((mut app, roots), rng) = (crowd(folder, CROWD, true), &mut Rng::with_seed(2));
    let (mut firsts, mut builds) = (Vec::new(), Vec::new());
    for &root in &roots[..100] {
        app.update();
        let mut rigid = rigid_copy(app.world(), root);
        builds.push(seconds(|| sync_geometry(rigid.world_mut())));
        // Down through the head, so that it reaches only this one.
        let triangles = drawn::triangles(app.world(), root);
        let corners = triangles.iter().flatten().copied();
        let top = corners.max_by(|a, b| a.y.total_cmp(&b.y)).expect("it has corners").as_vec3();
        let (ray, geometry) = (Ray3d::new(top + Vec3::Y, Dir3::NEG_Y), apps::geometry(&mut app));
        let mut hits = Vec::new();
        firsts.push(seconds(|| hits = geometry.cast_ray_all(ray, FAR, ALL)));
        assert!(!hits.is_empty());
    }
    let build = ("building its trees", median(builds));
    row("First ray of a frame", "a mannequin", median(firsts), build, Goal::Faster(10.0));

    let (mut app, roots) = crowd(folder, 1, true);
    let (posed, rigid) = (0..8)
        .map(|_| {
            (0..6).for_each(|_| app.update());
            let rays = rays_at(&drawn::triangles(app.world(), roots[0]), 10_000, rng);
            let mut rigid = rigid_copy(app.world(), roots[0]);
            let (posed, rigid) = (apps::geometry(&mut app), apps::geometry(&mut rigid));
            let [posed, rigid] = race([
                &mut each(&rays, |ray| posed.cast_ray(ray, FAR, ALL)),
                &mut each(&rays, |ray| rigid.cast_ray(ray, FAR, ALL)),
            ]);
            (posed, rigid)
        })
        .unzip();
    let rigid = ("a rigid copy of the pose", median(rigid));
    row("Later rays", "a mannequin", median(posed), rigid, Goal::Within(1.5));
}

//! Queries and systems that no peer has.

use crate::{
    apps::{self, ALL, FAR},
    inputs::{Inputs, Scene},
    table::{alone, each, seconds},
};
use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;

pub fn run(inputs: &Inputs) {
    if let Some(scene) = inputs.flat.iter().rfind(|scene| scene.is_level) {
        let mut app = apps::entities(scene);
        let (geometry, rays, name) = (apps::geometry(&mut app), scene.rays(5000), &scene.name);
        shared(scene, &geometry);
        let is_rare = |entity: Entity| entity.index_u32().is_multiple_of(100);
        alone(
            "Ray, layers that reject 99%",
            name,
            each(&rays, |ray| geometry.cast_ray(ray, FAR, Layers(2))),
        );
        alone(
            "Ray, a predicate that rejects 99%",
            name,
            each(&rays, |ray| geometry.cast_ray(ray, FAR, Filter::default().matching(&is_rare))),
        );
        let range = scene.size() / 20.0;
        let cone = |ray: Ray3d| FieldOfView::Cone {
            facing: crate::inputs::flatten(ray).direction,
            half_angle: 0.6,
        };
        alone(
            "`visible_area`, a cone",
            name,
            each(&rays[..500], |ray| geometry.visible_area(ray.origin.xy(), range, cone(ray), ALL)),
        );
        alone(
            "`visible_area`, all round, no range",
            name,
            each(&rays[..200], |ray| {
                geometry.visible_area(ray.origin.xy(), FAR, FieldOfView::Circle, ALL)
            }),
        );
        alone("Frame, 10,000 probes moving", name, probes(&mut app, scene));
    }
    if let Some(scene) = inputs.meshes.iter().rfind(|scene| scene.is_level) {
        let mut app = apps::mesh(scene);
        let geometry = apps::geometry(&mut app);
        shared(scene, &geometry);
        alone(
            "`containing`",
            &scene.name,
            each(&scene.rays(5000), |ray| geometry.containing(ray.origin, ALL)),
        );
    }
}

fn shared<const N: usize>(scene: &Scene<N>, geometry: &GeometryQuery) {
    let (rays, name, range) = (scene.rays(5000), &scene.name, scene.size() / 4.0);
    alone(
        "`line_of_sight`",
        name,
        each(&rays, |ray| geometry.line_of_sight(ray.origin, ray.get_point(range), ALL)),
    );
    alone("`cast_ray_all`", name, each(&rays, |ray| geometry.cast_ray_all(ray, FAR, ALL)));
    alone("`nearest_k`, 8", name, each(&rays, |ray| geometry.nearest_k(ray.origin, 8, FAR, ALL)));
    let bounces = |ray| geometry.ricochet(ray, FAR, ALL).take(10).count();
    let per_ray = rays.iter().map(|&ray| bounces(ray)).sum::<usize>() as f64 / rays.len() as f64;
    let mut time = each(&rays, bounces);
    alone("`ricochet`, a bounce", name, || time() / per_ray);
}

/// A contender that moves 10,000 probes and times the frame.
pub fn probes(app: &mut App, scene: &Scene<2>) -> impl FnMut() -> f64 {
    app.world_mut().spawn_batch(
        scene
            .rays(10_000)
            .into_iter()
            .map(|ray| (Probe::default(), Transform::from_translation(ray.origin))),
    );
    app.add_systems(Update, |mut probes: Query<&mut Transform, With<Probe>>| {
        probes.iter_mut().for_each(|mut pose| pose.translation.x += 0.01)
    });
    || seconds(|| app.update())
}

//! 2D rays and nearest points against parry2d, and all pairs against geo.

use crate::{
    apps::{self, ALL, FAR},
    inputs::{Inputs, QUERIES, flatten},
    table::{Goal, agree, each, race, row, seconds},
};
use bevy::prelude::*;
use bevy_geometry_probe::math;
use parry2d::query::{PointQuery, RayCast};

fn theirs(point: Vec2) -> parry2d::math::Vector {
    point.to_array().into()
}

pub fn queries(inputs: &Inputs) {
    for scene in &inputs.flat {
        let (corners, indices) = scene.indexed();
        let parry = parry2d::shape::Polyline::new(
            corners.iter().map(|corner| theirs(corner.xy())).collect(),
            Some(indices),
        );
        let (mut polyline, mut entities) = (apps::polyline(scene), apps::entities(scene));
        let (polyline, entities) = (apps::geometry(&mut polyline), apps::geometry(&mut entities));
        let (rays, tolerance) =
            (Vec::from_iter(scene.rays(QUERIES).into_iter().map(flatten)), scene.size() * 1e-5);

        let parry_ray = |ray: Ray2d| {
            parry.cast_local_ray(
                &parry2d::query::Ray::new(theirs(ray.origin), theirs(*ray.direction)),
                f32::MAX,
                false,
            )
        };
        let parry_nearest = |ray: Ray2d| parry.project_local_point(theirs(ray.origin), false).point;
        for ours in [&polyline, &entities] {
            agree("2D rays", &rays, tolerance, 0.005, |ray| {
                [ours.cast_ray(ray, FAR, ALL).map(|hit| hit.distance), parry_ray(ray)]
            });
            agree("2D nearest", &rays[..5000], tolerance, 0.0, |ray| {
                [
                    ours.nearest(ray.origin, FAR, ALL).map(|hit| hit.distance),
                    Some(parry_nearest(ray).distance(theirs(ray.origin))),
                ]
            });
        }

        let mut hits = Vec::new();
        let [on_polyline, on_entities, batch, peer] = race([
            &mut each(&rays, |ray| polyline.cast_ray(ray, FAR, ALL)),
            &mut each(&rays, |ray| entities.cast_ray(ray, FAR, ALL)),
            &mut || seconds(|| entities.cast_rays(&rays, FAR, ALL, &mut hits)) / rays.len() as f64,
            &mut each(&rays, parry_ray),
        ]);
        row("2D ray, polyline", &scene.name, on_polyline, ("parry2d", peer), Goal::Faster(4.5));
        row("2D ray, entities", &scene.name, on_entities, ("parry2d", peer), Goal::Faster(4.5));
        row("2D rays in a batch", &scene.name, batch, ("parry2d", peer), Goal::None);
        let rays = &rays[..QUERIES / 2];
        let [ours, peer] = race([
            &mut each(rays, |ray| entities.nearest(ray.origin, FAR, ALL)),
            &mut each(rays, parry_nearest),
        ]);
        row("2D nearest", &scene.name, ours, ("parry2d", peer), Goal::Faster(2.0));
    }
}

pub fn all_pairs(inputs: &Inputs) {
    for scene in &inputs.flat {
        let segments: Vec<[Vec2; 2]> =
            scene.parts.iter().map(|ends| ends.map(Vec3::truncate)).collect();
        let lines: Vec<geo::Line> = segments
            .iter()
            .map(|ends| ends.map(|end| (f64::from(end.x), f64::from(end.y))).into())
            .collect();
        let sweep = || {
            geo::algorithm::sweep::Intersections::from_iter(lines.iter())
                .map(std::hint::black_box)
                .count()
        };
        assert_eq!(math::all_intersections(&segments).len(), sweep(), "pairs in {}", scene.name);
        let repeats = vec![(); 20_000usize.div_ceil(segments.len())];
        let [ours, peer] = race([
            &mut each(&repeats, |()| math::all_intersections(&segments)),
            &mut each(&repeats, |()| sweep()),
        ]);
        row("All pairs, with build", &scene.name, ours, ("geo", peer), Goal::Faster(4.0));
    }
}

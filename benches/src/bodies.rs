//! Overlaps, sweeps, slides and instances against avian.

use crate::{
    apps::{self, ALL, FAR, avian},
    inputs::{self, Inputs, QUERIES, Scene},
    table::{Goal, agree, alone, each, race, row},
};
use bevy::{ecs::system::SystemState, prelude::*};
use bevy_geometry_probe::prelude::*;
use core::time::Duration;

/// Moves of four radii, from starts that are free, that run into a wall.
pub fn moves_into_walls<const N: usize>(
    bounds: (Vec3, Vec3),
    radius: f32,
    sweep: impl Fn(Vec3, Vec3) -> Option<f32>,
) -> Vec<(Vec3, Vec3)> {
    let moves = inputs::rays::<N>(bounds).take(4 * QUERIES).filter_map(|ray| {
        let wall = sweep(ray.origin, ray.direction * 1000.0 * radius)
            .filter(|&distance| distance > 2.0 * radius)?;
        Some((ray.get_point(wall - 2.0 * radius), ray.direction * 4.0 * radius))
    });
    moves.take(2000).collect()
}

fn moves_in_scene<const N: usize>(
    scene: &Scene<N>,
    ours: &GeometryQuery,
    body: Segment,
) -> Vec<(Vec3, Vec3)> {
    moves_into_walls::<N>(scene.bounds(), body.radius, |at, motion| {
        ours.sweep(body, at, motion, ALL).map(|hit| hit.distance)
    })
}

/// avian's 2D and 3D crates have the same names for different types.
macro_rules! compare {
    ($avian:ident, $scene:expr, $ours:expr, $peer:expr, $goal:expr, $bodies:expr, $lower:expr, $direction:ty, $upright:expr) => {{
        use $avian::prelude::*;
        (0..3).for_each(|_| $peer.update());
        let mut state = SystemState::<(SpatialQuery, MoveAndSlide)>::new($peer.world_mut());
        let (spatial, slider) = state.get($peer.world()).expect("avian is added");
        let (filter, config) = (SpatialQueryFilter::default(), MoveAndSlideConfig::default());
        for (name, body, collider) in $bodies {
            let moves: Vec<_> = moves_in_scene($scene, &$ours, body)
                .into_iter()
                .map(|(at, motion)| ($lower(at), $lower(motion)))
                .collect();
            let sweep = |(at, motion)| {
                let (direction, length) = <$direction>::new_and_length(motion).expect("it moves");
                spatial
                    .cast_shape(
                        &collider,
                        at,
                        $upright,
                        direction,
                        &ShapeCastConfig::from_max_distance(length),
                        &filter,
                    )
                    .map(|hit| hit.distance)
            };
            let slide = |(at, motion)| {
                slider
                    .move_and_slide(
                        &collider,
                        at,
                        $upright,
                        motion,
                        Duration::from_secs(1),
                        &config,
                        &filter,
                        |_| MoveAndSlideHitResponse::Accept,
                    )
                    .position
            };
            // Halfway plus a little is just inside the wall.
            let touching: Vec<_> = moves.iter().map(|&(at, motion)| at + motion * 0.55).collect();
            let overlaps = |at| spatial.shape_intersections(&collider, at, $upright, &filter);
            let tolerance = 0.05 * body.radius;
            agree("sweeps", &moves, tolerance, 0.05, |(at, motion)| {
                [$ours.sweep(body, at, motion, ALL).map(|hit| hit.distance), sweep((at, motion))]
            });
            agree("overlaps", &touching, 0.0, 0.02, |at| {
                [$ours.overlaps(body, at, ALL).len(), overlaps(at).len()]
                    .map(|count| (count > 0).then_some(0.0))
            });
            // The two turn corners differently, so most slides end near each other but not all.
            agree("slides", &moves, 0.5 * body.radius, 0.3, |(at, motion)| {
                [
                    Some(
                        $ours
                            .move_and_slide(body, at, motion, ALL)
                            .position
                            .distance(slide((at, motion))),
                    ),
                    Some(0.0),
                ]
            });

            let [ours, peer] = race([
                &mut each(&touching, |at| $ours.overlaps(body, at, ALL)),
                &mut each(&touching, overlaps),
            ]);
            row(&format!("`overlaps`, {name}"), &$scene.name, ours, ("avian", peer), Goal::None);
            let [ours, peer] = race([
                &mut each(&moves, |(at, motion)| $ours.sweep(body, at, motion, ALL)),
                &mut each(&moves, sweep),
            ]);
            row(
                &format!("`sweep`, {name}"),
                &$scene.name,
                ours,
                ("avian", peer),
                Goal::Faster($goal),
            );
            let [ours, peer] = race([
                &mut each(&moves, |(at, motion)| $ours.move_and_slide(body, at, motion, ALL)),
                &mut each(&moves, slide),
            ]);
            row(
                &format!("`move_and_slide`, {name}"),
                &$scene.name,
                ours,
                ("avian", peer),
                Goal::Faster($goal),
            );
            if body.start != body.end {
                alone(
                    &format!("`walk`, {name}"),
                    &$scene.name,
                    each(&moves, |(at, motion)| {
                        $ours.walk(body, at, motion, Gait::new(body.radius), ALL)
                    }),
                );
            }
        }
    }};
}

pub fn run(inputs: &Inputs) {
    for scene in inputs.flat.iter().filter(|scene| scene.is_level) {
        use avian2d::prelude::{Collider, RigidBody};
        let (mut app, mut peer) = (apps::entities(scene), avian!(avian2d));
        peer.world_mut().spawn_batch(scene.parts.iter().map(|[a, b]| {
            (RigidBody::Static, Collider::segment(a.xy(), b.xy()), Transform::IDENTITY)
        }));
        // A quarter of the usual wall, which in a Doom level is about its player's radius.
        let radius = scene.usual_wall() / 4.0;
        let bodies = [("circle", Segment::ball(radius), Collider::circle(radius))];
        let ours = apps::geometry(&mut app);
        compare!(avian2d, scene, ours, peer, 3.0, bodies, Vec3::truncate, Dir2, 0.0);
    }
    for scene in inputs.meshes.iter().filter(|scene| scene.is_level) {
        use avian3d::prelude::{Collider, RigidBody};
        // avian's tolerances are in metres, so each mesh is scaled to suit a body of a person's width.
        let (radius, scene) = (0.4, &scene.scaled(80.0 / scene.size()));
        let (mut app, mut peer, (corners, indices)) =
            (apps::mesh(scene), avian!(avian3d), scene.indexed());
        peer.world_mut().spawn((
            RigidBody::Static,
            Collider::trimesh(corners, indices),
            Transform::IDENTITY,
        ));

        let bodies = [
            ("ball", Segment::ball(radius), Collider::sphere(radius)),
            (
                "capsule",
                Segment::capsule(radius, 2.0 * radius),
                Collider::capsule(radius, 2.0 * radius),
            ),
        ];
        let ours = apps::geometry(&mut app);
        compare!(avian3d, scene, ours, peer, 5.0, bodies, Vec3::from, Dir3, Quat::IDENTITY);
    }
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

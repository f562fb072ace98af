//! The same answer everywhere. These tests choose the SIMD level, which the public API cannot.

#[path = "../tests/geometry/data.rs"]
#[allow(dead_code, reason = "the other test binary uses the rest")]
mod data;

use crate::index::{GeometryIndex, key};
use crate::math;
use crate::prelude::*;
use crate::primitive::{Part, Ray, WorldBody};
use bevy::ecs::system::SystemState;
use bevy::prelude::*;
use bevy::tasks::{ComputeTaskPool, TaskPoolBuilder};
use fastrand::Rng;
use fearless_simd::Level;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::OnceLock;

const ALL: Layers = Layers::ALL;
const FAR: f32 = f32::INFINITY;

/// Replaces the processor's best level, in queries and builds alike, for the rest of the process.
pub(crate) static FORCED_LEVEL: OnceLock<Level> = OnceLock::new();

/// Those that this processor has.
pub(crate) fn levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    return [best.as_avx2().map(Level::Avx2), best.as_sse2().map(Level::Sse2)]
        .into_iter()
        .flatten()
        .collect();
    #[cfg(not(target_arch = "x86_64"))]
    vec![best]
}

fn app(plugin: GeometryProbePlugin, level: Level) -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, plugin));
    app.world_mut().resource_mut::<GeometryIndex>().scene.target.level = level;
    app
}

fn geometry(app: &mut App) -> GeometryQuery<'_> {
    SystemState::<GeometryQuery>::new(app.world_mut()).get(app.world()).unwrap()
}

fn point(rng: &mut Rng, reach: f32) -> Vec3 {
    (vec3(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0) * reach
}

/// A hash of every digit of every answer about a seeded scene. With `detour`, the shapes reach
/// their places by way of others, which leaves the trees in another state. With few
/// instances, rays in a batch are cast together.
fn fingerprint(plugin: GeometryProbePlugin, has_few_instances: bool, detour: bool) -> u64 {
    let (mut app, rng) =
        (app(plugin, crate::bvh::SimdTarget::new(default()).level), &mut Rng::with_seed(1));
    #[cfg(feature = "mesh")]
    let mesh = app.world_mut().get_resource_or_init::<Assets<Mesh>>().add(Torus::new(1.0, 2.0));
    // Answers name entities, whose numbers must not depend on how many the plugin spawns.
    while app.world_mut().spawn_empty().id().index_u32() < 1000 {}
    let mut poses: Vec<(Entity, Transform)> = Vec::new();
    for i in 0..6000 {
        let mut entity = app.world_mut().spawn_empty();
        match i % 600 {
            1..5 if has_few_instances && i >= 600 => entity.insert(Segment::ball(6.0)),
            0 if i < 1000 => entity.insert(Plane::default()),
            1..4 => entity.insert(Polyline::from(Annulus::new(1.0, 3.0))),
            #[cfg(feature = "mesh")]
            4 => entity.insert((MeshShape, Mesh3d(mesh.clone()))),
            5..30 => entity.insert(Probe::default()),
            30..40 if !has_few_instances => entity.insert(Convex::cuboid(2.0, 1.0, 3.0)),
            40..45 if !has_few_instances => {
                entity.insert(Convex::hull([(); 6].map(|()| point(rng, 2.0))))
            }
            45 if !has_few_instances => {
                let mut grid = TileGrid::new(uvec3(9, 7, 2), Vec3::ONE);
                (0..126).step_by(4).for_each(|part| grid.set(grid.cell_of(part), Tile::FULL));
                entity.insert(grid)
            }
            _ => entity.insert(
                Segment::new(Vec3::ZERO, point(rng, 1.5).round())
                    .with_radius((i % 3 / 2) as f32 * 0.3),
            ),
        };
        if i % 7 == 6 {
            entity.insert(ChildOf(poses[i % 5 + 40 * (i / 100).min(1)].0));
        }
        // Whole numbers make many ties.
        let turn = Quat::from_rotation_z(rng.f32() * (i % 2) as f32);
        let scale = Vec3::splat(if i % 1000 == 999 { f32::NAN } else { 1.0 });
        poses.push((
            entity.id(),
            Transform::from_translation((point(rng, 90.0) * vec3(1.0, 1.0, 0.03)).round())
                .with_rotation(turn)
                .with_scale(scale),
        ));
    }
    for step in (0..if detour { 8 } else { 2 }).rev() {
        if step == 0 {
            for &(entity, _) in poses.iter().step_by(50) {
                app.world_mut().entity_mut(entity).remove::<Segment>();
            }
        }
        let rng = &mut Rng::with_seed(step);
        for &(entity, pose) in &poses {
            app.world_mut()
                .entity_mut(entity)
                .insert(pose.with_translation(pose.translation + point(rng, step as f32)));
        }
        app.update();
    }

    let mut hasher = DefaultHasher::new();
    let mut note = |answer: &dyn core::fmt::Debug| format!("{answer:?}").hash(&mut hasher);
    let intersections = app.world().resource::<Intersections>();
    assert!(intersections.len() > 300);
    intersections.iter().for_each(|found| note(&found));
    app.world_mut()
        .query::<(&Feet, &PlaneProjections)>()
        .iter(app.world())
        .for_each(|results| note(&results));
    let (geometry, body) = (geometry(&mut app), Segment::capsule(0.4, 1.0));
    assert_eq!(
        geometry.skipped().filter(|(_, fault)| **fault == crate::Fault::NonFinitePose).count(),
        6
    );
    assert_eq!(geometry.search::<Vec3>(&default()).can_stream(), has_few_instances);
    let ray = |_| {
        Ray3d::new(
            (point(rng, 180.0) * vec3(1.0, 1.0, 0.03)).round() / 2.0,
            Dir3::new(point(rng, 2.4).round()).unwrap_or(Dir3::X),
        )
    };
    let (rays, mut hits) = (Vec::from_iter((0..5000).map(ray)), Vec::new());
    geometry.cast_rays(&rays, FAR, ALL, &mut hits);
    note(&hits);
    for &ray in &rays[..300] {
        let (at, motion) = (ray.origin, ray.direction * 5.0);
        note(&(
            geometry.cast_ray(ray, FAR, ALL),
            geometry.cast_ray_all(ray, 30.0, ALL),
            geometry.line_of_sight(at, at + motion, ALL),
        ));
        note(&(
            geometry.nearest(at, FAR, ALL),
            geometry.nearest_k(at, 5, FAR, ALL),
            geometry.containing(at, ALL),
        ));
        note(&(
            geometry.overlaps(body, at, ALL),
            geometry.sweep(body, at, motion, ALL),
            Vec::from_iter(geometry.ricochet(ray, FAR, ALL).take(5)),
        ));
        note(&(
            geometry.move_and_slide(body, at, motion, ALL),
            geometry.walk(body, at, motion, Gait::new(0.3), ALL),
        ));
        let cuboid = Cuboid::new(1.0, 2.0, 1.0);
        note(&(
            geometry.overlaps(cuboid, at, ALL),
            geometry.sweep_all(cuboid, at, motion, ALL),
            geometry.walk(cuboid, at, motion, Gait::new(0.3), ALL),
        ));
        note(&geometry.visible_area(at.xy(), 20.0, FieldOfView::Circle, ALL).outline());
    }
    for count in [100, 2000] {
        let segments =
            Vec::from_iter((0..count).map(|_| [(); 2].map(|()| point(rng, 99.0).xy().round())));
        let short = Vec::from_iter(segments.iter().map(|&[a, b]| [a, a + (b / 9.0).round()]));
        note(&math::all_intersections(&short));
    }
    hasher.finish()
}

fn fingerprints(detour: bool) -> [[u64; 2]; 2] {
    [GeometryProbePlugin::planar(), default()]
        .map(|plugin| [false, true].map(|few| fingerprint(plugin, few, detour)))
}

/// A process has one task pool and one forced level, so this test runs itself once for each case.
#[test]
fn answers_are_the_same_at_every_simd_level_thread_count_and_history() {
    const CASE: &str = "GEOMETRY_TEST_CASE";
    // The level, the number of threads, and whether shapes take a detour.
    let cases = [(0, 1, false), (0, 2, true), (levels().len() - 1, 2, false)];
    if let Ok(case) = std::env::var(CASE) {
        let (level, threads, detour) = cases[case.parse::<usize>().unwrap()];
        FORCED_LEVEL.set(levels()[level]).unwrap();
        ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(threads).build());
        assert_eq!(crate::parallel::pool().is_some(), threads > 1);
        return println!("\nfingerprints {:?}", fingerprints(detour));
    }
    let printed = ["0", "1", "2"].map(|case| {
        let mut test = std::process::Command::new(std::env::current_exe().unwrap());
        let output = test
            .args(["thread_count_and_history", "--nocapture"])
            .env(CASE, case)
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let text = String::from_utf8(output.stdout).unwrap();
        text.lines().find(|line| line.starts_with("fingerprints")).unwrap().to_owned()
    });
    println!("{}", printed[0]);
    assert_eq!(printed[1..], [printed[0].clone(), printed[0].clone()]);
}

#[test]
#[ignore = "needs the data sets"]
fn every_level_finds_what_a_scan_finds_on_every_segment_set() {
    for (name, walls) in data::segment_sets() {
        for level in levels() {
            let (mut app, rng) =
                (app(GeometryProbePlugin::planar(), level), &mut Rng::with_seed(0));
            let entities: Vec<Entity> = walls
                .iter()
                .map(|&[a, b]| app.world_mut().spawn(Segment::new(a, b)).id())
                .collect();
            sync_geometry(app.world_mut());
            let scene = &app.world().resource::<GeometryIndex>().scene;
            let parts: Vec<(Entity, Part)> = entities
                .iter()
                .map(|&entity| {
                    (entity, scene.segments.get(key(entity)).unwrap().candidate(scene.space()).part)
                })
                .collect();
            let first = |distance: &dyn Fn(&Part) -> Option<f64>| {
                let distances = parts
                    .iter()
                    .filter_map(|(entity, part)| Some((distance(part)? as f32, *entity)));
                distances
                    .min_by_key(|(distance, entity)| (distance.abs().to_bits(), entity.index_u32()))
            };
            let geometry = geometry(&mut app);
            for _ in 0..(5_000_000 / walls.len()).min(3000) {
                // The ray starts between two corners, and aims at a third.
                let [a, b, to] = [(); 3].map(|()| walls[rng.usize(..walls.len())][0]);
                let from = a.lerp(b, rng.f32());
                let ray = Ray2d::new(from, Dir2::new(to - from).unwrap_or(Dir2::X));
                let [origin, direction] = [from, *ray.direction].map(|v| v.extend(0.0).as_dvec3());
                let exact = Ray { origin, direction, length: f64::INFINITY, end: None };
                let found = [geometry.cast_ray(ray, FAR, ALL), geometry.nearest(from, FAR, ALL)];
                let expected = [
                    first(&|part| Some(part.cast_ray(&exact)?.distance)),
                    first(&|part| {
                        Some(part.contact(&WorldBody::point(origin), default()).distance.max(0.0))
                    }),
                ];
                let [on_ray, nearest] = found.map(|hit| hit.map(|hit| (hit.distance, hit.entity)));
                let context = format!("{name} at {level:?}: {ray:?}");
                assert_eq!(nearest, expected[1], "{context}");
                assert_eq!(on_ray.map(|hit| hit.0), expected[0].map(|hit| hit.0), "{context}");
                // At a corner, a later wall wins the tie if it buries the first.
                if let Some(((distance, own), (_, first))) = on_ray.zip(expected[0])
                    && own != first
                {
                    let part = |entity| parts.iter().find(|part| part.0 == entity).unwrap().1;
                    assert_eq!(part(own).cast_ray(&exact).unwrap().distance as f32, distance);
                    assert!(
                        parts.iter().any(|it| it.1.buries(&part(first), direction)),
                        "{context}"
                    );
                }
            }
        }
    }
}

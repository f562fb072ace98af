//! The same answer everywhere. These tests choose the SIMD level, which the public API cannot.

mod culls;
#[path = "../tests/geometry/data.rs"]
#[allow(dead_code, reason = "the other test binary uses the rest")]
mod data;
mod fingerprint;

use crate::index::{GeometryIndex, key};
use crate::prelude::*;
use crate::primitive::{Part, Ray, WorldBody};
use crate::{math, prelude};
use bevy::ecs::system::SystemState;
use bevy::prelude::*;
use bevy::tasks::{ComputeTaskPool, TaskPoolBuilder};
use fastrand::Rng;
use fearless_simd::Level;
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
        return println!("\n{}", fingerprint::lines(detour).join("\n"));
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
        Vec::from_iter(
            text.lines().filter(|line| line.starts_with("fingerprint")).map(String::from),
        )
    });
    // `.ci/platforms` compares these with what other platforms print.
    println!("\n{}", printed[0].join("\n"));
    assert!(printed.iter().all(|lines| lines.len() == printed[0].len() && !lines.is_empty()));
    for other in &printed[1..] {
        printed[0].iter().zip(other).for_each(|(first, other)| assert_eq!(first, other));
    }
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

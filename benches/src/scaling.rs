//! How costs change with more shapes, a second core and a long life.

use crate::{
    apps::{self, ALL, FAR},
    frames::{self, Moving},
    inputs::{self, Inputs, QUERIES, Scene},
    solo,
    table::{Goal, each, median, race, row, seconds},
};
use bevy::{
    diagnostic::{DiagnosticsPlugin, DiagnosticsStore},
    prelude::*,
};
use bevy_geometry_probe::prelude::*;

/// Makes the program time the parallel work on so many threads, and do nothing else.
pub const THREADS_FLAG: &str = "--threads";

pub fn growth(_: &Inputs) {
    fn costs<const N: usize>(count: usize, app: fn(&Scene<N>) -> App) -> [f64; 3] {
        let scene = inputs::random::<N>("", count);
        let (rays, mut built) = (scene.rays(QUERIES), app(&scene));
        let geometry = apps::geometry(&mut built);
        race([
            &mut each(&rays, |ray| geometry.cast_ray(ray, FAR, ALL)),
            &mut each(&rays, |ray| geometry.nearest(ray.origin, FAR, ALL)),
            &mut || {
                let mut app = app(&scene);
                seconds(|| sync_geometry(app.world_mut()))
            },
        ])
    }
    let sizes = [10_000, 100_000, 1_000_000];
    for (kind, costs) in [
        ("segments", sizes.map(|count| costs(count, apps::entities))),
        ("triangles", sizes.map(|count| costs(count, apps::mesh))),
    ] {
        for (step, input) in ["random 100k", "random 1M"].into_iter().enumerate() {
            for (i, (work, goal)) in
                [("ray", 2.0), ("nearest", 2.0), ("build", 13.0)].into_iter().enumerate()
            {
                row(
                    &format!("Growth of {work}, {kind}"),
                    input,
                    costs[step + 1][i],
                    ("a tenth as many", costs[step][i]),
                    Goal::Within(goal),
                );
            }
        }
    }
}

const PARALLEL_WORK: [&str; 4] = [
    "200,000 rays in a batch",
    "10,000 probes moving",
    "Sync, all moving",
    "`Intersections`, all moving",
];

/// Prints a time for each of [`PARALLEL_WORK`].
pub fn time_parallel_work() {
    let scene = inputs::random::<2>("", 100_000);
    let (mut app, rays, mut hits) = (apps::entities(&scene), scene.rays(200_000), Vec::new());
    let geometry = apps::geometry(&mut app);
    let [batch] = race([&mut || seconds(|| geometry.cast_rays(&rays, FAR, ALL, &mut hits))]);
    let [probes] = race([&mut solo::probes(&mut app, &scene)]);

    let mut app =
        apps::with(|app| _ = app.add_plugins((DiagnosticsPlugin, GeometryProbePlugin::planar())));
    frames::populate(&mut app, &scene, frames::segment);
    app.insert_resource(Moving(1));
    (0..80).for_each(|_| app.update());
    let [sync, intersections] =
        [GeometryDiagnostics::SYNC, GeometryDiagnostics::MEASURE].map(|path| {
            let times = app.world().resource::<DiagnosticsStore>().get(&path).expect("it is kept");
            median(times.values().copied().collect()) / 1e3
        });
    println!("{batch} {probes} {sync} {intersections}");
}

/// The medians of the times that this program prints with one thread and with two. A process has one
/// task pool, so each run takes a process of its own.
pub fn on_one_and_two_threads(arguments: &[&str], rounds: usize) -> Vec<[f64; 2]> {
    let time = |threads| {
        let output = std::env::current_exe().and_then(|program| {
            std::process::Command::new(program)
                .args(arguments)
                .args([THREADS_FLAG, threads])
                .output()
        });
        let text =
            String::from_utf8(output.expect("this program starts").stdout).expect("it prints text");
        Vec::from_iter(
            text.split_whitespace().map(|time| time.parse::<f64>().expect("it prints times")),
        )
    };
    let rounds = Vec::from_iter((0..rounds).map(|_| ["1", "2"].map(time)));
    let medians =
        |i| [0, 1].map(|threads| median(rounds.iter().map(|round| round[threads][i]).collect()));
    (0..rounds[0][0].len()).map(medians).collect()
}

pub fn cores(_: &Inputs) {
    for (work, [one, two]) in PARALLEL_WORK.into_iter().zip(on_one_and_two_threads(&[], 5)) {
        row(
            &format!("{work}, two threads"),
            "random 100k",
            two,
            ("one thread", one),
            Goal::Faster(1.7),
        );
    }
}

/// 10,000 frames in which everything moves, and one shape in a thousand is replaced. Returns the
/// app, and each frame's upkeep.
fn live_long(scene: &Scene<2>) -> (App, Vec<f64>) {
    let (rng, mut app) = (&mut fastrand::Rng::with_seed(5), apps::ours::<2>(Layers::NONE));
    frames::populate(&mut app, scene, frames::segment);
    app.insert_resource(Moving(1)).update();
    let mut living: Vec<Entity> =
        app.world_mut().query_filtered::<Entity, With<Segment>>().iter(app.world()).collect();
    let reach = scene.bounds().1;
    let upkeep: Vec<f64> = (0..10_000)
        .map(|_| {
            let world = app.world_mut();
            for _ in 0..living.len() / 1000 {
                let index = rng.usize(..living.len());
                let new = world.entity_mut(living[index]).clone_and_spawn();
                world
                    .entity_mut(new)
                    .insert(Transform::from_translation(inputs::point::<2>(rng) * reach));
                world.despawn(core::mem::replace(&mut living[index], new));
            }
            world.run_schedule(Update);
            let upkeep = seconds(|| sync_geometry(world));
            world.clear_trackers();
            upkeep
        })
        .collect();
    (app, upkeep)
}

pub fn wear(_: &Inputs) {
    let scene = inputs::random::<2>("random 20k", 20_000);
    // The same life twice, as a frame that is slow only once was slowed by something else.
    let ((_, first), (mut app, second)) = (live_long(&scene), live_long(&scene));
    let upkeep = Vec::from_iter(first.into_iter().zip(second).map(|(a, b)| a.min(b)));
    let longest = upkeep.iter().copied().fold(0.0, f64::max);
    row(
        "Longest upkeep in 10,000 frames",
        &scene.name,
        longest,
        ("the median", median(upkeep)),
        Goal::Within(5.0),
    );

    let mut fresh = apps::ours::<2>(Layers::NONE);
    let shapes: Vec<(Segment, Transform)> = app
        .world_mut()
        .query::<(&Segment, &Transform)>()
        .iter(app.world())
        .map(|(a, b)| (*a, *b))
        .collect();
    fresh.world_mut().spawn_batch(shapes);
    let (worn, fresh, rays) =
        (apps::geometry(&mut app), apps::geometry(&mut fresh), scene.rays(QUERIES));
    let [worn_ray, fresh_ray, worn_nearest, fresh_nearest] = race([
        &mut each(&rays, |ray| worn.cast_ray(ray, FAR, ALL)),
        &mut each(&rays, |ray| fresh.cast_ray(ray, FAR, ALL)),
        &mut each(&rays, |ray| worn.nearest(ray.origin, FAR, ALL)),
        &mut each(&rays, |ray| fresh.nearest(ray.origin, FAR, ALL)),
    ]);
    row(
        "Ray after 10,000 frames",
        &scene.name,
        worn_ray,
        ("a fresh tree", fresh_ray),
        Goal::Within(1.3),
    );
    row(
        "Nearest after 10,000 frames",
        &scene.name,
        worn_nearest,
        ("a fresh tree", fresh_nearest),
        Goal::Within(1.3),
    );
}

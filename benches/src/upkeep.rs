//! Frames that a plain design makes slow, each at one size and ten times that, and long lives.

#[path = "../../tests/geometry/lives.rs"]
mod lives;

use crate::{
    allocator::bytes_held,
    apps::{self, ALL, FAR},
    inputs::{self, Inputs},
    table::{Goal, each, median, race, row, seconds},
};
use bevy::{ecs::world::EntityMutExcept, prelude::*};
use bevy_geometry_probe::prelude::*;
use fastrand::Rng;
use lives::{Crowd, Life};

/// Shapes with this move to and fro by this much each frame.
#[derive(Component)]
struct Shaking(f32);

fn shaking_app(tracked: Layers) -> App {
    let mut app = apps::ours::<2>(tracked);
    app.add_systems(Update, |mut shapes: Query<(&mut Transform, &mut Shaking)>| {
        for (mut pose, mut step) in &mut shapes {
            step.0 = -step.0;
            pose.translation.y += step.0;
        }
    });
    app
}

/// The mean of some frames.
fn frame(app: &mut App, frames: usize) -> f64 {
    (0..2).for_each(|_| app.update());
    median(Vec::from_iter((0..3).map(|_| seconds(|| (0..frames).for_each(|_| app.update())))))
        / frames as f64
}

/// `count` places, one to a unit square.
fn scattered(count: usize) -> impl Iterator<Item = Transform> {
    let (mut rng, reach) = (Rng::with_seed(3), (count as f32).sqrt() / 2.0);
    (0..count).map(move |_| Transform::from_translation(inputs::point::<2>(&mut rng) * reach))
}

/// Ten times the size may cost what n log n allows.
fn growth(work: &str, size: usize, time: impl Fn(usize) -> f64) {
    let allowed = 10.0 * (10.0 * size as f64).ln() / (size as f64).ln();
    let goal = Goal::Within((allowed * 10.0).floor() / 10.0);
    row(work, &(10 * size).to_string(), time(10 * size), ("a tenth as many", time(size)), goal);
}

fn beam_over_tiles(count: usize, as_outlines: bool, slope: f32) -> f64 {
    let (mut app, side) = (shaking_app(ALL), (count as f32).sqrt() as usize);
    for i in 0..side * side {
        let mut tile =
            app.world_mut().spawn(Transform::from_xyz((i % side) as f32, (i / side) as f32, 0.0));
        match as_outlines {
            true => tile.insert(Polyline::from(Rectangle::from_length(0.9))),
            false => tile.insert(Segment::ball(0.45)),
        };
    }
    let (middle, half) =
        (Vec2::splat((side / 2) as f32 + 0.1), vec2(1.0, slope) * side as f32 / 2.0);
    let beam =
        app.world_mut().spawn((Segment::new(middle - half, middle + half), Shaking(0.01))).id();
    app.update();
    assert!(app.world().resource::<Intersections>().of(beam).len() >= side / 2);
    // Without Bevy's own work for so many entities, which would hide ours.
    let moving = frame(&mut app, 10);
    app.world_mut().entity_mut(beam).insert(Layers::NONE);
    moving - frame(&mut app, 10)
}

fn still_probes(count: usize, balls: usize) -> f64 {
    let mut app = shaking_app(Layers::NONE);
    app.world_mut().spawn_batch(scattered(count).map(|pose| (Segment::ball(0.1), pose)));
    app.world_mut().spawn_batch(scattered(count).map(|pose| (Probe::default(), pose)));
    let far = |pose: Transform| pose.with_translation(pose.translation + Vec3::X * 1e3);
    app.world_mut()
        .spawn_batch(scattered(balls).map(|pose| (Segment::ball(0.1), far(pose), Shaking(0.1))));
    frame(&mut app, 3)
}

fn moving_pile(count: usize) -> f64 {
    let mut app = shaking_app(ALL);
    let ball = |pose: Transform| (Segment::ball(1e3), pose, Shaking(0.1));
    app.world_mut().spawn_batch(scattered(count).map(ball));
    let mut rng = Rng::with_seed(0);
    app.add_systems(Update, move |mut balls: Query<&mut Transform>| {
        balls
            .iter_mut()
            .for_each(|mut pose| pose.translation = inputs::point::<2>(&mut rng) * 1.5e3)
    });
    let time = frame(&mut app, 20);
    assert!(app.world().resource::<Intersections>().is_paused());
    time
}

fn list_one_pair(count: usize) -> f64 {
    let mut app = apps::ours::<2>(ALL);
    app.world_mut().spawn_batch((0..count).map(|_| Transform::IDENTITY));
    app.world_mut().spawn_batch([Segment::ball(1.0); 2]);
    app.update();
    let intersections = app.world().resource::<Intersections>();
    race([&mut each(&[(); 20], |()| assert_eq!(intersections.iter().count(), 1))])[0]
}

/// The planes surround the balls and just cut the outermost.
fn balls_in_planes(balls: usize, planes: usize) -> f64 {
    let (mut app, reach) = (shaking_app(ALL), (balls as f32).sqrt() * 0.69);
    app.world_mut()
        .spawn_batch(scattered(balls).map(|pose| (Segment::ball(0.1), pose, Shaking(0.1))));
    for i in 0..planes {
        let outwards = Rot2::turn_fraction(i as f32 / planes as f32) * Dir2::X;
        app.world_mut().spawn((
            Plane::new(outwards),
            Transform::from_translation(outwards.extend(0.0) * reach),
        ));
    }
    frame(&mut app, 5)
}

fn despawned_pile(count: usize) -> isize {
    let mut app = apps::ours::<2>(ALL);
    app.world_mut().resource_mut::<GeometrySettings>().max_intersections = usize::MAX;
    app.world_mut().spawn_batch([(Segment::ball(1.0), Transform::from_xyz(9.0, 0.0, 0.0)); 2]);
    bytes_held(|| {
        let pile = Vec::from_iter(app.world_mut().spawn_batch(vec![Segment::ball(1.0); count]));
        app.update();
        pile.into_iter().for_each(|ball| _ = app.world_mut().despawn(ball));
        app.update();
    })
}

fn ignoring(count: usize) -> f64 {
    let mut app = apps::ours::<2>(Layers::NONE);
    app.world_mut().spawn_batch(scattered(1000).map(|pose| (Segment::ball(0.2), pose)));
    let filter = Filter::default().and_ignoring(app.world_mut().spawn_batch(vec![(); count]));
    let rays =
        Vec::from_iter(scattered(1000).map(|pose| Ray2d::new(pose.translation.yx(), Dir2::X)));
    let geometry = apps::geometry(&mut app);
    race([&mut each(&rays, |ray| geometry.cast_ray(ray, FAR, &filter))])[0]
}

/// Systems that take whole entities and query no shapes.
fn whole_entity_systems(count: usize) -> f64 {
    let mut app = apps::ours::<2>(Layers::NONE);
    app.world_mut().spawn_batch(scattered(count).map(|pose| (Segment::ball(0.1), pose)));
    let system = |_: Query<EntityMutExcept<Name>>| {};
    app.add_systems(Update, (system, system, system, system).chain()).update();
    race([&mut each(&[(); 20], |()| app.world_mut().run_schedule(Update))])[0]
}

pub fn cliffs(_: &Inputs) {
    for (tiles, as_outlines) in [("outlines", true), ("balls", false)] {
        let work = format!("A diagonal beam over {tiles}");
        let [level, diagonal] =
            [0.0, 1.0].map(|slope| beam_over_tiles(100_000, as_outlines, slope));
        row(&work, "100000", diagonal, ("a level one", level), Goal::Within(3.0));
        growth(&work, 100_000, |count| beam_over_tiles(count, as_outlines, 1.0));
    }
    let (with_64, with_65) = (still_probes(10_000, 64), still_probes(10_000, 65));
    row(
        "Still probes, 65 far balls moving",
        "10000",
        with_65,
        ("64 balls", with_64),
        Goal::Within(1.3),
    );
    growth("Still probes and far balls", 10_000, |count| still_probes(count, count * 65 / 10_000));
    growth("A moving pile, paused", 5000, moving_pile);
    growth("Listing one pair among entities", 100_000, list_one_pair);
    growth("Moving balls in 100 planes", 1000, |count| balls_in_planes(count, 100));
    growth("Moving balls in a tenth as many planes", 1000, |count| {
        balls_in_planes(count, count / 10)
    });
    growth("Ray, ignoring entities", 3, ignoring);
    growth("`EntityMutExcept` systems among shapes", 100_000, whole_entity_systems);
    // Ten times the pairs.
    for count in [1400, 4430] {
        println!(
            "| Kept after a pile despawns | {count} | {} kB | | | | |",
            despawned_pile(count) / 1000
        );
    }
}

/// Plays a life, and compares the index with a fresh one at even times through it.
fn live<const N: usize>(life: Life, count: usize, frames: usize) {
    const SAMPLES: usize = 12;
    let mut app = apps::ours::<N>(Layers::NONE);
    let mut crowd = Crowd::new(life, count, N == 2, app.world_mut());
    let (mut held, mut upkeep, mut rng) = (0, 0.0, Rng::with_seed(2));
    let samples = [(); SAMPLES].map(|()| {
        let mut most = 0;
        // An odd length, so that the samples fall at all stages between two rebuilds.
        for _ in 0..frames / SAMPLES + 7 {
            crowd.step(app.world_mut());
            held += bytes_held(|| upkeep += seconds(|| sync_geometry(app.world_mut())));
            most = most.max(held);
            app.world_mut().clear_trackers();
        }
        let (mut fresh, balls) = (apps::ours::<N>(Layers::NONE), crowd.copy(app.world()));
        let rays = Vec::from_iter((0..5000).map(|_| {
            let near = balls[rng.usize(..count)].1.translation + inputs::point::<N>(&mut rng);
            Ray3d::new(near, inputs::direction::<N>(&mut rng))
        }));
        fresh.world_mut().spawn_batch(balls);
        let least = bytes_held(|| sync_geometry(fresh.world_mut()));
        let (worn, fresh) = (apps::geometry(&mut app), apps::geometry(&mut fresh));
        let times = race([
            &mut each(&rays, |ray| worn.cast_ray(ray, FAR, ALL)),
            &mut each(&rays, |ray| fresh.cast_ray(ray, FAR, ALL)),
        ]);
        (times, most, least)
    });
    let input = format!("{life:?} of {count}, {N}D, {frames} frames");
    let ratio = |[worn, fresh]: [f64; 2]| worn / fresh;
    let times = samples.map(|sample| sample.0).into_iter();
    let [worn, fresh] =
        times.max_by(|a, b| ratio(*a).total_cmp(&ratio(*b))).expect("there are samples");
    row("Ray, the worst sample", &input, worn, ("a fresh tree", fresh), Goal::Within(1.3));
    let peak =
        |samples: &[(_, isize, _)]| samples.iter().map(|sample| sample.1).max().unwrap_or(0) / 1000;
    let (early, late, fresh) = (
        peak(&samples[..SAMPLES / 2]),
        peak(&samples[SAMPLES / 2..]),
        samples[SAMPLES - 1].2 / 1000,
    );
    println!(
        "| Most memory, each half | {input} | {early} kB, {late} kB | a fresh index | {fresh} kB | {:.2} of it | |",
        early.max(late) as f64 / fresh as f64
    );
    println!("| Mean upkeep | {input} | {} | | | | |", crate::table::time(upkeep / frames as f64));
}

fn lives(scale: usize, frames: usize) {
    for (life, count) in [(Life::Pool, 1000), (Life::Runner, 10_000), (Life::Convoy, 1000)] {
        live::<2>(life, scale * count, frames);
        live::<3>(life, scale * count, frames);
    }
}

/// A minute at 60 Hz, at two sizes.
pub fn minute(_: &Inputs) {
    lives(1, 3600);
    lives(10, 3600);
}

/// An hour at 60 Hz.
pub fn hour(_: &Inputs) {
    lives(1, 216_000);
}

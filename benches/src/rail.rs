//! Probes with one foot on each shape, beside a long rail, against `nearest`.

use crate::{
    apps::{self, ALL, FAR},
    inputs::{self, Inputs},
    table::{Goal, race, row, seconds},
};
use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;
use core::hint::black_box;

const POINTS: usize = 100_000;
const PROBES: usize = 2000;

#[derive(Component, Clone)]
struct Rider;

fn rail_at(step: f32) -> Vec2 {
    vec2(step, 300.0 * (step / 200.0).sin() + 5.0 * (step / 7.0).sin())
}

/// Riders that move along the rail, up to 20 walls' lengths from it.
fn riders(bundle: impl Bundle + Clone) -> App {
    let (mut app, rng) = (apps::ours::<2>(ALL), &mut fastrand::Rng::with_seed(3));
    app.world_mut().spawn(Polyline::open((0..POINTS).map(|step| rail_at(step as f32))));
    for _ in 0..PROBES {
        let place = rail_at(rng.f32() * POINTS as f32).extend(0.0) + 20.0 * inputs::point::<2>(rng);
        app.world_mut().spawn((Rider, Transform::from_translation(place), bundle.clone()));
    }
    app.add_systems(Update, |mut riders: Query<&mut Transform, With<Rider>>| {
        riders.iter_mut().for_each(|mut pose| pose.translation.x += 0.1)
    });
    app.update();
    app
}

pub fn run(_: &Inputs) {
    let (mut probed, mut plain, mut asked) =
        (riders(Probe { per_shape: true, ..default() }), riders(()), riders(()));
    let mut probes = probed.world_mut().query::<(&Transform, &Feet)>();
    let feet = Vec::from_iter(
        probes.iter(probed.world()).map(|(pose, feet)| (pose.translation.xy(), feet[0].distance)),
    );
    let geometry = apps::geometry(&mut asked);
    let nearest = |point: Vec2| geometry.nearest(point, FAR, ALL).map(|hit| hit.distance);
    crate::table::agree("feet", &feet, 0.0, 0.0, |(point, distance)| {
        [Some(distance), nearest(point)]
    });

    // Each runs often enough to have its own data in the cache.
    let each =
        |work: &mut dyn FnMut()| seconds(|| (0..20).for_each(|_| work())) / (20 * PROBES) as f64;
    let [with_probes, without, query] = race([
        &mut || each(&mut || probed.update()),
        &mut || each(&mut || plain.update()),
        &mut || each(&mut || feet.iter().for_each(|&(point, _)| _ = black_box(nearest(point)))),
    ]);
    let work = "What a moving probe with `per_shape` adds to a frame";
    row(
        work,
        "a rail of 100,000 points",
        with_probes - without,
        ("`nearest`", query),
        Goal::Within(3.0),
    );
}

//! How the cost of `visible_area`, and of the first `containing`, grows with the scene.

use crate::{
    apps::{self, ALL, FAR},
    inputs::Inputs,
    table::{Goal, median, row, seconds},
};
use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;

/// Work is repeated until it has taken this many seconds, or has been done [`MOST_ROUNDS`] times.
const BUDGET: f64 = 1.0;
const MOST_ROUNDS: usize = 15;
/// After a size that takes this many seconds, ten times that size is not tried.
const TOO_SLOW: f64 = 0.25;

pub fn run(_: &Inputs) {
    visible_areas();
    first_containing();
}

/// The medians of the times that `work` returns.
fn medians<const N: usize>(mut work: impl FnMut() -> [f64; N]) -> [f64; N] {
    let (mut rounds, mut spent) = (Vec::new(), 0.0);
    while spent < BUDGET && rounds.len() < MOST_ROUNDS {
        spent += seconds(|| rounds.push(work()));
    }
    core::array::from_fn(|i| median(rounds.iter().map(|round| round[i]).collect()))
}

/// A row whose goal is n log n, from a tenth of `count` to `count`.
fn growth_row(work: &str, input: &str, count: usize, [small, large]: [f64; 2]) {
    let goal = 10.0 * (count as f64).ln() / (count as f64 / 10.0).ln();
    let goal = Goal::Within((goal * 10.0).round() / 10.0);
    row(work, &format!("{count} {input}"), large, ("a tenth as many", small), goal);
}

fn visible_areas() {
    // There is one shape to 100 square units, so the sparse ones are nearly all in sight.
    for (input, radius, length) in [
        ("sparse balls", 0.02, 0.0),
        ("balls", 0.5, 0.0),
        ("dense balls", 3.0, 0.0),
        ("capsules", 0.1, 1.0),
    ] {
        let time = |count: usize| {
            let (mut app, mut dice) = (apps::ours::<2>(Layers::NONE), fastrand::Rng::with_seed(0));
            let side = 10.0 * (count as f32).sqrt();
            let shapes = core::iter::repeat_with(|| {
                let start = (vec2(dice.f32(), dice.f32()) - 0.5) * side;
                let along = Vec2::from_angle(dice.f32() * core::f32::consts::TAU) * length;
                Segment::new(start, start + along).with_radius(radius)
            });
            let clear_of_eye = shapes.filter(|shape| shape.start.length() > 5.0);
            app.world_mut().spawn_batch(clear_of_eye.take(count));
            let geometry = apps::geometry(&mut app);
            let look = || geometry.visible_area(Vec2::ZERO, FAR, FieldOfView::Circle, ALL);
            assert!(!look().outline().is_empty());
            medians(|| [seconds(look)])[0]
        };
        for count in [1000, 3000, 10_000] {
            let small = time(count / 10);
            if small < TOO_SLOW {
                growth_row("`visible_area`", input, count, [small, time(count)]);
            }
        }
    }
}

/// Hills of about `count` triangles, with the origin among them.
fn terrain(count: usize) -> Mesh {
    let cuts = (count as f32 / 2.0).sqrt() as u32 - 1;
    let mut mesh = Plane3d::default().mesh().size(1000.0, 1000.0).subdivisions(cuts).build();
    let flat = mesh.attribute(Mesh::ATTRIBUTE_POSITION).and_then(|values| values.as_float3());
    let raised = flat.expect("a plane has positions").iter();
    let raised = raised.map(|&[x, _, z]| [x, 20.0 * (x / 30.0).sin() * (z / 40.0).cos(), z]);
    mesh.insert_attribute(Mesh::ATTRIBUTE_POSITION, Vec::from_iter(raised));
    mesh
}

/// Bevy's sphere, which has a seam from pole to pole.
fn seamed(count: usize) -> Mesh {
    let stacks = (count as f32 / 4.0).sqrt() as u32;
    Sphere::new(100.0).mesh().uv(2 * stacks, stacks)
}

/// The same, with the two sides of its seam and the copies of its poles made equal.
fn closed(count: usize) -> Mesh {
    let mut mesh = seamed(count);
    let loose = mesh.attribute(Mesh::ATTRIBUTE_POSITION).and_then(|values| values.as_float3());
    let joined = loose.expect("a sphere has positions").iter();
    let joined = joined.map(|corner| corner.map(|x| if x.abs() < 1e-4 { 0.0 } else { x }));
    mesh.insert_attribute(Mesh::ATTRIBUTE_POSITION, Vec::from_iter(joined));
    mesh
}

fn first_containing() {
    const COUNT: usize = 2_000_000;
    for (input, make, holders) in [
        ("triangles, open", terrain as fn(usize) -> Mesh, 0),
        ("triangles, closed", closed, 1),
        ("triangles, seamed", seamed, 1),
    ] {
        let [[_, small], [build, large]] = [COUNT / 10, COUNT].map(make).map(|mesh| {
            medians(|| {
                let mut app = apps::instances(mesh.clone(), &[Transform::IDENTITY]);
                let build = seconds(|| sync_geometry(app.world_mut()));
                let geometry = apps::geometry(&mut app);
                [build, seconds(|| assert_eq!(geometry.containing(Vec3::Y, ALL).len(), holders))]
            })
        });
        let work = "The first `containing`";
        growth_row(work, input, COUNT, [small, large]);
        row(work, &format!("{COUNT} {input}"), large, ("the build", build), Goal::Within(0.25));
    }
}

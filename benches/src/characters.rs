//! Whole frames of characters against avian's `MoveAndSlide`, a pile, and the cost of single moves.

use crate::{
    apps::{self, ALL, FAR, avian},
    inputs::{self, Inputs},
    table::{Goal, median, race, row, seconds},
};
use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;

const CHASERS: usize = 2000;
const RADIUS: f32 = 0.3;
const SPEED: f32 = 4.0;
const GRAVITY: f32 = 9.8;
const CAPSULE: Segment = Segment::capsule(RADIUS, 1.2);
/// Before they are timed, the chasers have this long to form a crowd.
const WARM_UP_FRAMES: usize = 180;

/// A point of the ground: x and y in 2D, and x and z in 3D.
fn on_ground<const N: usize>(point: Vec2, height: f32) -> Vec3 {
    if N == 2 { point.extend(0.0) } else { vec3(point.x, height, point.y) }
}

fn starts<const N: usize>() -> impl Iterator<Item = Transform> {
    let place = |i| vec2((i % 45) as f32, (i / 45) as f32) * 1.2 - 26.4;
    (0..CHASERS).map(move |i| Transform::from_translation(on_ground::<N>(place(i), 0.91)))
}

/// Posts 0.4 wide, between the starts.
fn posts<const N: usize>() -> impl Iterator<Item = Transform> {
    let place = |i| vec2((i % 8) as f32, (i / 8) as f32) * 6.0 - 21.0;
    (0..64).map(move |i| Transform::from_translation(on_ground::<N>(place(i), 1.0)))
}

/// Towards a point that goes round.
fn pursuit<const N: usize>(from: Vec3, time: &Time) -> Vec3 {
    let target = on_ground::<N>(Vec2::from_angle(0.3 * time.elapsed_secs()) * 10.0, from.y);
    (target - from).normalize_or_zero() * SPEED
}

fn chase<const N: usize>(mut chasers: Query<(&mut Character, &Transform)>, time: Res<Time>) {
    for (mut chaser, pose) in &mut chasers {
        let fall = if N == 2 { 0.0 } else { chaser.velocity.y };
        chaser.velocity = pursuit::<N>(pose.translation, &time) + Vec3::Y * fall;
    }
}

/// Circles in 2D, and walking capsules in 3D. The settings are the defaults.
fn our_chase<const N: usize>() -> App {
    let mut app = apps::ours::<N>(ALL);
    let world = app.add_systems(Update, chase::<N>).world_mut();
    world.spawn_batch(
        posts::<N>().map(|pose| (Convex::cuboid(0.4, if N == 2 { 0.4 } else { 2.0 }, 0.4), pose)),
    );
    let chaser = match N {
        2 => (Character::floating(), Segment::ball(RADIUS)),
        _ => (Character::walking(GRAVITY, 0.35), CAPSULE),
    };
    world.spawn_batch(starts::<N>().map(|pose| (chaser, pose)));
    if N == 3 {
        world.spawn((Convex::cuboid(200.0, 2.0, 200.0), Transform::from_xyz(0.0, -1.0, 0.0)));
    }
    (0..WARM_UP_FRAMES).for_each(|_| app.update());
    app
}

/// The speed of a chaser's fall.
#[derive(Component, Default)]
struct Falling(f32);

/// The same on avian, which does not look for steps or follow the ground.
macro_rules! their_chase {
    ($avian:ident, $n:literal, $body:expr, $post:expr, $floor:expr, $lower:expr, $lift:expr, $upright:expr) => {{
        use $avian::prelude::*;
        let chase = |mut chasers: Query<(Entity, &Collider, &mut Transform, &mut Falling)>,
                     slider: MoveAndSlide,
                     time: Res<Time>| {
            let config = MoveAndSlideConfig::default();
            for (entity, body, mut pose, mut falling) in &mut chasers {
                falling.0 += if $n == 2 { 0.0 } else { GRAVITY * time.delta_secs() };
                let velocity = pursuit::<$n>(pose.translation, &time) - Vec3::Y * falling.0;
                let filter = SpatialQueryFilter::from_excluded_entities([entity]);
                let (at, velocity) = ($lower(pose.translation), $lower(velocity));
                let accept = |_: MoveAndSlideHitData| MoveAndSlideHitResponse::Accept;
                let end = slider.move_and_slide(
                    body,
                    at,
                    $upright,
                    velocity,
                    time.delta(),
                    &config,
                    &filter,
                    accept,
                );
                pose.translation = $lift(end.position);
                falling.0 = if $n == 2 { 0.0 } else { (-end.projected_velocity.y).max(0.0) };
            }
        };
        let mut app = avian!($avian);
        let world = app.add_systems(FixedUpdate, chase).world_mut();
        world.spawn_batch(posts::<$n>().map(|pose| (RigidBody::Static, $post, pose)));
        world.spawn_batch($floor.map(|floor: Collider| {
            (RigidBody::Static, floor, Transform::from_xyz(0.0, -1.0, 0.0))
        }));
        world.spawn_batch(
            starts::<$n>().map(|pose| (RigidBody::Kinematic, $body, Falling::default(), pose)),
        );
        (0..WARM_UP_FRAMES).for_each(|_| app.update());
        app
    }};
}

fn frames(app: &mut App) -> impl FnMut() -> f64 {
    move || seconds(|| (0..8).for_each(|_| app.update())) / 8.0
}

/// The mean distance of the chasers from their middle. It shows that both sides have a crowd.
fn spread<T: Component>(app: &mut App) -> f32 {
    let mut query = app.world_mut().query_filtered::<&Transform, With<T>>();
    let places = Vec::from_iter(query.iter(app.world()).map(|pose| pose.translation));
    let middle = places.iter().sum::<Vec3>() / places.len() as f32;
    places.iter().map(|place| place.distance(middle)).sum::<f32>() / places.len() as f32
}

fn compare(input: &str, mut ours: App, mut peer: App) {
    let [time, theirs] = race([&mut frames(&mut ours), &mut frames(&mut peer)]);
    let spreads = [spread::<Character>(&mut ours), spread::<Falling>(&mut peer)];
    assert!((spreads[0] / spreads[1] - 1.0).abs() < 0.25, "the crowds differ: {spreads:?}");
    row("Frame of 2,000 chasing characters", input, time, ("avian", theirs), Goal::Faster(3.0));
}

/// Prints a time for 2D and one for 3D.
pub fn time_frames() {
    let [flat, spatial] =
        race([&mut frames(&mut our_chase::<2>()), &mut frames(&mut our_chase::<3>())]);
    println!("{flat} {spatial}");
}

fn pile() {
    let run = |_| {
        let mut app = apps::ours::<3>(ALL);
        app.world_mut().spawn(Plane::new(Dir3::Y));
        app.update();
        let character =
            (Character::walking(GRAVITY, 0.35), CAPSULE, Transform::from_xyz(0.0, 0.91, 0.0));
        app.world_mut().spawn_batch(vec![character; 500]);
        let times = Vec::from_iter((0..120).map(|_| seconds(|| app.update())));
        (times[..100].iter().copied().fold(0.0, f64::max), median(times[100..].to_vec()))
    };
    let (worst, settled) = (0..7).map(run).unzip();
    let settled = ("a settled frame", median(settled));
    row(
        "Worst frame of 500 characters from one point",
        "plane",
        median(worst),
        settled,
        Goal::Within(5.0),
    );
}

/// A capsule wanders and jumps. Each move is timed three times, and the least counts.
fn single_moves(scene: &inputs::Scene<3>) {
    let (mut app, mut rng, (low, high)) =
        (apps::mesh(scene), fastrand::Rng::with_seed(1), scene.bounds());
    let (geometry, mut times) = (apps::geometry(&mut app), Vec::new());
    let (mut at, mut velocity) = (Vec3::MIN, Vec3::ZERO);
    for frame in 0..200_000 {
        while at.y < low.y || frame % 500 == 0 && velocity != Vec3::ZERO {
            let above = low + (high - low) * vec3(rng.f32(), rng.f32(), rng.f32());
            let floor = geometry.cast_ray(Ray3d::new(above, Dir3::NEG_Y), FAR, ALL);
            let start =
                floor.filter(|hit| hit.side == Side::Front).map(|hit| hit.point + Vec3::Y * 1.2);
            if let Some(start) =
                start.filter(|&at| geometry.overlapping(CAPSULE, at, ALL).is_empty())
            {
                (at, velocity) = (start, Vec3::ZERO);
            }
        }
        if frame % 50 == 0 {
            velocity = on_ground::<3>(inputs::direction::<2>(&mut rng).xy() * SPEED, velocity.y);
        }
        velocity.y -= GRAVITY / 60.0;
        let walk = || geometry.walk(CAPSULE, at, velocity / 60.0, Gait::new(0.35), ALL);
        times.push((0..3).map(|_| seconds(walk)).fold(f64::MAX, f64::min));
        let walk = walk();
        let rise =
            if walk.ground.is_some() && rng.f32() < 0.005 { 5.0 } else { walk.clip(velocity).y };
        (at, velocity.y) = (walk.position, rise);
    }
    times.sort_by(f64::total_cmp);
    let (worst, usual) = (times[times.len() * 999 / 1000], times[times.len() / 2]);
    row("`walk`, 99.9th percentile", &scene.name, worst, ("its median", usual), Goal::Within(20.0));
}

pub fn run(inputs: &Inputs) {
    if inputs.wants("circles") {
        let (body, post) = (|| Collider::circle(RADIUS), || Collider::rectangle(0.4, 0.4));
        use avian2d::prelude::Collider;
        let peer = their_chase!(
            avian2d,
            2,
            body(),
            post(),
            None,
            Vec3::truncate,
            |it: Vec2| it.extend(0.0),
            0.0
        );
        compare("circles", our_chase::<2>(), peer);
    }
    if inputs.wants("capsules") {
        use avian3d::prelude::Collider;
        let (body, post) = (|| Collider::capsule(RADIUS, 1.2), || Collider::cuboid(0.4, 2.0, 0.4));
        let floor = Some(Collider::cuboid(200.0, 2.0, 200.0));
        let peer =
            their_chase!(avian3d, 3, body(), post(), floor, Vec3::from, Vec3::from, Quat::IDENTITY);
        compare("capsules", our_chase::<3>(), peer);
    }
    if inputs.wants("threads") {
        let times = crate::scaling::on_one_and_two_threads(&["--only", "characters"], 3);
        for (input, [one, two]) in ["circles", "capsules"].into_iter().zip(times) {
            row(
                "Frame of 2,000 chasing characters, two threads",
                input,
                two,
                ("one thread", one),
                Goal::Faster(1.6),
            );
        }
    }
    if inputs.wants("plane") {
        pile();
    }
    // The others are models, and too small to walk on.
    inputs
        .meshes
        .iter()
        .filter(|scene| scene.is_level && scene.size() > 50.0)
        .for_each(single_moves);
}

//! Whole frames of a game with many bullets: events against a loop of sweeps, and against avian's sensors.

use crate::{
    apps,
    inputs::{self, Inputs},
    table::{Goal, race, row, seconds},
};
use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;

const ENEMIES: Layers = Layers::layer(1);
const BULLETS: Layers = Layers::layer(2);
const HALF_ARENA: f32 = 2000.0;

/// Lengths are in pixels, and speeds are for one tick.
const ENEMY_RADIUS: f32 = 12.0;
const ENEMY_SPEED: f32 = 1.5;
const BULLET_RADIUS: f32 = 2.0;
const BULLET_SPEED: f32 = 10.0;

/// A bullet's shape covers its whole move, as a sweep does.
const TRAIL: [Vec2; 2] = [vec2(-BULLET_SPEED, 0.0), Vec2::ZERO];

#[derive(Component)]
struct Velocity(Vec3);

#[derive(Component, Clone)]
struct Bullet;

/// What the game has been told of: the contacts that have started, or the sweeps that have hit.
#[derive(Resource, Default)]
struct Hits(usize);

fn fly(mut bodies: Query<(&Velocity, &mut Transform)>) {
    for (velocity, mut pose) in &mut bodies {
        let next = pose.translation + velocity.0;
        pose.translation =
            Vec3::select(next.abs().cmpgt(Vec3::splat(HALF_ARENA)), -pose.translation, next);
    }
}

fn populate<B, E>(app: &mut App, bullet: B, enemy: E)
where
    B: Bundle + Clone,
    E: Bundle + Clone,
{
    let rng = &mut fastrand::Rng::with_seed(7);
    let mut moving = |speed: f32| {
        let (place, heading) = (inputs::point::<2>(rng) * HALF_ARENA, inputs::direction::<2>(rng));
        let turn = Quat::from_rotation_z(heading.xy().to_angle());
        (Transform::from_translation(place).with_rotation(turn), Velocity(heading * speed))
    };
    (0..5000)
        .for_each(|_| _ = app.world_mut().spawn((Bullet, bullet.clone(), moving(BULLET_SPEED))));
    (0..2000).for_each(|_| _ = app.world_mut().spawn((enemy.clone(), moving(ENEMY_SPEED))));
    app.init_resource::<Hits>().add_systems(FixedUpdate, fly);
}

fn with_events() -> App {
    let mut app = apps::ours::<2>(Layers::ALL);
    let trail = Segment::new(TRAIL[0], TRAIL[1]).with_radius(BULLET_RADIUS);
    populate(
        &mut app,
        (trail, BULLETS, Meets(ENEMIES)),
        (Segment::ball(ENEMY_RADIUS), ENEMIES, Meets(BULLETS)),
    );
    app.add_observer(|_: On<IntersectionStarted>, mut hits: ResMut<Hits>| hits.0 += 1);
    app
}

/// Bullets have no shape, and nothing is tracked.
fn with_sweeps() -> App {
    fn sweep(
        bullets: Query<(&Velocity, &Transform), With<Bullet>>,
        geometry: GeometryQuery,
        mut hits: ResMut<Hits>,
    ) {
        let is_hit = |(velocity, pose): &(&Velocity, &Transform)| {
            let (from, motion) = ((pose.translation - velocity.0).xy(), velocity.0.xy());
            geometry.sweep(Segment::ball(BULLET_RADIUS), from, motion, ENEMIES).is_some()
        };
        hits.0 = bullets.iter().filter(is_hit).count();
    }
    let mut app = apps::ours::<2>(Layers::NONE);
    populate(&mut app, (), (Segment::ball(ENEMY_RADIUS), ENEMIES));
    app.add_systems(FixedUpdate, sweep.after(fly));
    app
}

/// avian's sensors, with one substep as there is nothing to solve.
fn with_sensors() -> App {
    use avian2d::prelude::*;
    let mut app = apps::with(|app| {
        app.add_plugins(PhysicsPlugins::default().with_length_unit(ENEMY_RADIUS))
            .insert_resource(SubstepCount(1));
    });
    let trail = Collider::capsule_endpoints(BULLET_RADIUS, TRAIL[0], TRAIL[1]);
    // Colliders with no body count as static, and would not meet each other.
    let body = (RigidBody::Kinematic, SleepingDisabled);
    let bullet =
        (body, trail, Sensor, CollisionEventsEnabled, CollisionLayers::new(BULLETS.0, ENEMIES.0));
    populate(
        &mut app,
        bullet,
        (body, Collider::circle(ENEMY_RADIUS), CollisionLayers::new(ENEMIES.0, BULLETS.0)),
    );
    app.add_observer(|_: On<CollisionStart>, mut hits: ResMut<Hits>| hits.0 += 2);
    app
}

/// A contender that returns the mean of some frames.
fn frames(app: &mut App, count: u32) -> impl FnMut() -> f64 {
    (0..count).for_each(|_| app.update());
    move || seconds(|| (0..count).for_each(|_| app.update())) / f64::from(count)
}

pub fn run(_: &Inputs) {
    let [mut events, mut sweeps, mut sensors] = [with_events(), with_sweeps(), with_sensors()];
    let [ours, swept, sensed] = race([
        &mut frames(&mut events, 30),
        &mut frames(&mut sweeps, 30),
        &mut frames(&mut sensors, 30),
    ]);

    let [starts, sweep_hits, their_starts] =
        [&events, &sweeps, &sensors].map(|app| app.world().resource::<Hits>().0);
    let mut bullets = events.world_mut().query_filtered::<Entity, With<Bullet>>();
    let intersections = events.world().resource::<Intersections>();
    let touching =
        bullets.iter(events.world()).filter(|&it| intersections.of(it).len() > 0).count();
    assert!(
        touching > 100 && touching.abs_diff(sweep_hits) <= 2,
        "{touching} touch, and {sweep_hits} sweeps hit"
    );
    assert!(
        starts.abs_diff(their_starts) < starts / 20,
        "{starts} starts, and avian has {their_starts}"
    );

    let (work, input) = ("Frame with events", "5,000 bullets, 2,000 enemies");
    row(work, input, ours, ("a loop of `sweep`s", swept), Goal::Faster(1.0));
    row(work, input, ours, ("avian's sensors", sensed), Goal::Faster(3.0));

    for (name, is_convex) in [("balls", false), ("boxes", true)] {
        let [mut few, mut many] = [1000, 8000].map(|count| muzzle(count, is_convex));
        let [few, many] = race([&mut frames(&mut few, 10), &mut frames(&mut many, 10)]);
        let input = format!("8,000 {name} at one muzzle");
        row(
            "Frame with events",
            &input,
            many,
            ("8 × that with 1,000", 8.0 * few),
            Goal::Within(1.5),
        );
    }
}

/// Bullets that move as one, beside an enemy.
fn muzzle(count: usize, is_convex: bool) -> App {
    let mut app = apps::ours::<2>(Layers::ALL);
    for _ in 0..count {
        let mut bullet = app.world_mut().spawn((BULLETS, Meets(ENEMIES), Velocity(Vec3::X * 0.01)));
        match is_convex {
            true => bullet.insert(Convex::rectangle(4.0, 4.0)),
            false => bullet.insert(Segment::ball(BULLET_RADIUS)),
        };
    }
    app.world_mut().spawn((
        Segment::ball(ENEMY_RADIUS),
        ENEMIES,
        Transform::from_xyz(0.0, 20.0, 0.0),
    ));
    app.add_systems(FixedUpdate, fly);
    app
}

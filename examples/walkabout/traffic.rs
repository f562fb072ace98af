//! What moves about the yard: a lift, a turntable and some villagers.

use crate::{GRAVITY, LEVEL, PEOPLE, STEP_HEIGHT, common::palette::*, face, person};
use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;

const STROLL_SPEED: f32 = 1.6;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn).add_systems(Update, (raise_lift, spin_turntable, wander));
}

#[derive(Component)]
struct Lift;

#[derive(Component)]
struct Turntable;

#[derive(Component, Default)]
struct Villager {
    heading: Vec3,
    seconds_left: f32,
}

fn spawn(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let mut look =
        |mesh: Mesh, color| (Mesh3d(meshes.add(mesh)), MeshMaterial3d(materials.add(color)));
    // One-way, so that it does not crush those under it. At the bottom, its shape is just below the
    // paving and its picture is just above.
    let (deck, picture) = (Cuboid::new(2.4, 0.2, 2.4), Cuboid::new(2.4, 0.23, 2.4));
    let shape = (Convex::from(deck), OneWay::default(), LEVEL, Transform::from_xyz(9.55, 0.0, 6.0));
    commands.spawn((Name::new("Lift"), Lift, shape, look(picture.into(), ORANGE)));

    let (disc, bench) = (Cylinder::new(2.2, 0.25), Cuboid::new(0.4, 0.6, 1.6));
    commands.spawn((
        (Name::new("Turntable"), Turntable, Convex::from(disc), LEVEL),
        (look(disc.into(), PINK), Transform::from_xyz(-4.5, 0.125, 6.0)),
        children![(
            (Name::new("Bench"), Convex::from(bench), LEVEL),
            (look(bench.into(), WHITE), Transform::from_xyz(1.5, 0.425, 0.0)),
        )],
    ));

    // They all start at one spot, and spread out by themselves.
    for color in [SKY, WHITE, PINK, GREY, SKY, ORANGE] {
        let character =
            Character { layers: LEVEL | PEOPLE, ..Character::walking(GRAVITY, STEP_HEIGHT) };
        let (body, pose) = (person(color, &mut look), Transform::from_xyz(1.0, 0.9, 2.0));
        commands.spawn((Name::new("Villager"), Villager::default(), character, body, pose));
    }
}

fn raise_lift(mut lift: Single<&mut Transform, With<Lift>>, time: Res<Time>) {
    // It waits at the ground, and at the arcade's roof.
    lift.translation.y = (1.6 - 2.2 * (0.6 * time.elapsed_secs()).cos()).clamp(-0.105, 3.2);
}

fn spin_turntable(mut turntable: Single<&mut Transform, With<Turntable>>, time: Res<Time>) {
    turntable.rotation = Quat::from_rotation_y(0.8 * time.elapsed_secs());
}

fn wander(
    mut villagers: Query<(&mut Villager, &mut Character, &CharacterState, &mut Transform)>,
    time: Res<Time>,
) {
    for (mut villager, mut character, state, mut pose) in &mut villagers {
        villager.seconds_left -= time.delta_secs();
        if let Some(wall) = state.wall.filter(|wall| wall.normal.dot(villager.heading) < 0.0) {
            villager.heading =
                villager.heading.reflect(*wall.normal).with_y(0.0).normalize_or_zero();
        } else if villager.seconds_left < 0.0 {
            // Somewhere near the middle of the yard, so that they do not leave by the gate.
            let goal = vec3(fastrand::f32() - 0.5, 0.0, fastrand::f32() - 0.5) * 18.0;
            villager.heading = (goal - pose.translation).with_y(0.0).normalize_or_zero();
            villager.seconds_left = 2.0 + 4.0 * fastrand::f32();
        }
        character.velocity = (villager.heading * STROLL_SPEED).with_y(character.velocity.y);
        face(&mut pose, villager.heading, &time);
    }
}

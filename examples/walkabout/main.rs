//! A third-person character on a glTF level, with no physics engine and no colliders to author.

mod camera;
#[path = "../common/mod.rs"]
mod common;
mod shooting;

use bevy::{light::CascadeShadowConfigBuilder, prelude::*};
use bevy_geometry_probe::prelude::*;
use common::{Readout, palette::*};

const CONTROLS: &[(&str, &str)] =
    &[("W A S D", "walk"), ("Space", "jump"), ("Click", "shoot"), ("Right drag or Q E", "look")];

const LEVEL: Layers = Layers::layer(0);
const TARGETS: Layers = Layers::layer(1);

const BODY: Capsule3d = Capsule3d { radius: 0.35, half_length: 0.5 };
const STEP_HEIGHT: f32 = 0.35;
const SPEED: f32 = 5.5;
const JUMP_SPEED: f32 = 7.5;
const GRAVITY: f32 = 22.0;
const HAZE: Color = Color::srgb(0.62, 0.76, 0.9);

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, GeometryProbePlugin::default()))
        .add_plugins((common::plugin, common::xray::plugin, camera::plugin, shooting::plugin))
        .insert_resource(ClearColor(HAZE))
        .insert_resource(GlobalAmbientLight { color: HAZE, brightness: 1000.0, ..default() })
        .add_systems(Startup, (spawn_level, spawn_hero))
        .add_systems(Update, (walk, report).chain())
        .run();
}

#[derive(Component, Default)]
struct Hero {
    upward_speed: f32,
    ground: Option<Hit>,
}

fn spawn_level(
    mut commands: Commands,
    assets: Res<AssetServer>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    // `MeshShape` is all that the level needs to be walked on and shot at.
    let keep = assets.load(GltfAssetLabel::Scene(0).from_asset("levels/keep.glb"));
    commands.spawn((Name::new("Keep"), WorldAssetRoot(keep), MeshShape, LEVEL));
    // Endless, so that nobody falls off the world, nor through it while the level loads.
    commands.spawn((
        (Name::new("Meadow"), Plane::new(Dir3::Y), LEVEL, Transform::from_xyz(0.0, -0.1, 0.0)),
        Mesh3d(meshes.add(Plane3d::new(Vec3::Y, Vec2::splat(400.0)))),
        MeshMaterial3d(materials.add(Color::srgb(0.3, 0.45, 0.3))),
    ));
    commands.spawn((
        DirectionalLight { illuminance: 4500.0, shadow_maps_enabled: true, ..default() },
        CascadeShadowConfigBuilder { num_cascades: 1, maximum_distance: 40.0, ..default() }.build(),
        Transform::default().looking_to(vec3(0.7, -1.0, -0.45), Vec3::Y),
    ));
    commands.spawn(common::hud("Walkabout", CONTROLS));
}

fn spawn_hero(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let mut look =
        |mesh: Mesh, color| (Mesh3d(meshes.add(mesh)), MeshMaterial3d(materials.add(color)));
    let visor = look(Cuboid::new(0.5, 0.16, 0.25).into(), NIGHT);
    let pack = look(Cuboid::new(0.42, 0.5, 0.2).into(), SLATE);
    commands.spawn((
        Hero::default(),
        look(BODY.into(), VERMILION),
        Transform::from_xyz(0.0, 0.9, 9.0),
        children![
            (visor, Transform::from_xyz(0.0, 0.5, -0.24)),
            (pack, Transform::from_xyz(0.0, 0.15, 0.36)),
        ],
    ));
}

fn walk(
    hero: Single<(&mut Hero, &mut Transform)>,
    orbit: Single<&camera::Orbit>,
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
    geometry: GeometryQuery,
) {
    let (mut hero, mut pose) = hero.into_inner();
    let steering = common::steering(&keys);
    let heading = Quat::from_rotation_y(orbit.yaw) * vec3(steering.x, 0.0, -steering.y);
    if hero.ground.is_some() && keys.just_pressed(KeyCode::Space) {
        hero.upward_speed = JUMP_SPEED;
    }
    // Half of gravity goes on each side of the move, so a jump is as high at any frame rate.
    let half_gravity = GRAVITY * time.delta_secs() / 2.0;
    let velocity = heading * SPEED + Vec3::Y * (hero.upward_speed - half_gravity);

    let motion = velocity * time.delta_secs();
    let walk = geometry.walk(BODY, pose.translation, motion, Gait::new(STEP_HEIGHT), LEVEL);
    pose.translation = walk.position;
    hero.ground = walk.ground;
    hero.upward_speed = match walk.ground {
        Some(_) => 0.0,
        None => walk.clip(velocity).y.min(velocity.y) - half_gravity,
    };

    if heading != Vec3::ZERO {
        let facing = Transform::default().looking_to(heading, Vec3::Y).rotation;
        pose.rotation.smooth_nudge(&facing, 14.0, time.delta_secs());
    }
}

fn report(
    hero: Single<(&Hero, &Transform)>,
    targets: Query<&shooting::Target>,
    mut readout: Single<&mut Text, With<Readout>>,
) {
    let (hero, pose) = *hero;
    let footing = hero.ground.map_or("in the air".into(), |ground| {
        format!("slope {:.0} degrees", ground.normal.angle_between(Vec3::Y).to_degrees())
    });
    let height = pose.translation.y - BODY.half_length - BODY.radius;
    let goal = match targets.count() {
        0 => "You popped every balloon!".into(),
        left => format!("Balloons to find and pop: {left}"),
    };
    readout.0 = format!("{goal}\nHeight {height:.1} m, {footing}");
}

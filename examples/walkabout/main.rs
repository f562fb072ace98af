//! A third-person character on a glTF level, with no physics engine and no colliders to author.

mod camera;
#[path = "../common/mod.rs"]
mod common;
mod figure;
mod shooting;
mod traffic;

use bevy::{light::CascadeShadowConfigBuilder, prelude::*};
use bevy_geometry_probe::prelude::*;
use common::{Readout, palette::*};

const CONTROLS: &[(&str, &str)] =
    &[("W A S D", "walk"), ("Space", "jump"), ("Click", "shoot"), ("Right drag or Q E", "look")];

const LEVEL: Layers = Layers::layer(0);
const TARGETS: Layers = Layers::layer(1);
const PEOPLE: Layers = Layers::layer(3);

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
        .add_plugins(traffic::plugin)
        .add_plugins(figure::plugin)
        .insert_resource(ClearColor(HAZE))
        .insert_resource(GlobalAmbientLight { color: HAZE, brightness: 1000.0, ..default() })
        .add_systems(Startup, (spawn_level, spawn_hero))
        .add_systems(Update, (walk, report).chain())
        .run();
}

#[derive(Component)]
struct Hero;

fn spawn_level(
    mut commands: Commands,
    assets: Res<AssetServer>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    // `MeshShape` is all that the level needs to be walked on and shot at.
    let keep = assets.load(GltfAssetLabel::Scene(0).from_asset("levels/keep.glb"));
    commands.spawn((Name::new("Keep"), WorldAssetRoot(keep), MeshShape, LEVEL));
    // Endless, so that nobody falls off the world.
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
    let character =
        Character { layers: LEVEL | PEOPLE, ..Character::walking(GRAVITY, STEP_HEIGHT) };
    let (body, pose) = (person(VERMILION, &mut look), Transform::from_xyz(0.0, 0.9, 9.0));
    commands.spawn((Name::new("Hero"), Hero, character, body, pose));
}

/// A capsule with a visor and a pack. `look` makes a mesh visible.
fn person<B: Bundle>(color: Color, look: &mut impl FnMut(Mesh, Color) -> B) -> impl Bundle {
    let visor = look(Cuboid::new(0.5, 0.16, 0.25).into(), NIGHT);
    let pack = look(Cuboid::new(0.42, 0.5, 0.2).into(), SLATE);
    let gear = children![
        (visor, Transform::from_xyz(0.0, 0.5, -0.24)),
        (pack, Transform::from_xyz(0.0, 0.15, 0.36)),
    ];
    (Segment::from(BODY), PEOPLE, look(BODY.into(), color), gear)
}

fn walk(
    hero: Single<(&mut Character, &CharacterState, &mut Transform), With<Hero>>,
    orbit: Single<&camera::Orbit>,
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
) {
    let (mut hero, state, mut pose) = hero.into_inner();
    let steering = common::steering(&keys);
    let heading = Quat::from_rotation_y(orbit.yaw) * vec3(steering.x, 0.0, -steering.y);
    hero.velocity = (heading * SPEED).with_y(hero.velocity.y);
    if state.ground.is_some() && keys.just_pressed(KeyCode::Space) {
        hero.velocity.y = JUMP_SPEED;
    }
    face(&mut pose, heading, &time);
}

fn face(pose: &mut Transform, heading: Vec3, time: &Time) {
    if heading != Vec3::ZERO {
        let facing = Transform::default().looking_to(heading, Vec3::Y).rotation;
        pose.rotation.smooth_nudge(&facing, 14.0, time.delta_secs());
    }
}

fn report(
    hero: Single<(&CharacterState, &Transform), With<Hero>>,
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

//! A top-down heist: take the key, open the vault and carry the gem out, unseen.
//!
//! The walls are in `assets/scenes/vault.scn.ron`. Edit them in the inspector or in the file, while
//! the game runs.

#[path = "../common/mod.rs"]
mod common;
mod guards;
mod props;

use bevy::{input::common_conditions::input_just_pressed, prelude::*};
use bevy_geometry_probe::prelude::*;
use common::{Fill, Pen, Readout, palette::*};

const CONTROLS: &[(&str, &str)] = &[("W A S D", "sneak"), ("Shift", "run"), ("R", "start again")];

const WALLS: Layers = Layers::layer(0);
const THIEF: Layers = Layers::layer(1);
const TRIGGERS: Layers = Layers::layer(2);

const LEVEL: &str = "scenes/vault.scn.ron";
const ENTRANCE: Vec3 = vec3(-550.0, -240.0, 5.0);
const SIGHT: f32 = 900.0;

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, GeometryProbePlugin::planar()))
        .add_plugins((common::plugin, common::xray::plugin, guards::plugin, props::plugin))
        // Only the thief and the triggers need events.
        .insert_resource(GeometrySettings { tracked: THIEF | TRIGGERS, ..default() })
        .insert_resource(LayerNames::new([
            (WALLS, "walls"),
            (THIEF, "thief"),
            (TRIGGERS, "triggers"),
        ]))
        .init_resource::<Heist>()
        .add_systems(Startup, setup)
        .add_systems(Update, ((sneak, light_the_way).chain(), draw_walls, report))
        .add_systems(Update, restart.run_if(input_just_pressed(KeyCode::KeyR)))
        .run();
}

#[derive(Component)]
struct Thief;

#[derive(Component)]
struct Lantern;

/// The insides of the closed outlines.
#[derive(Component)]
struct Furniture;

#[derive(Resource, Default)]
struct Heist {
    stage: Stage,
    /// Seconds left.
    alarm: f32,
    /// From 0 to 1, at which the thief is caught.
    suspicion: f32,
    times_caught: u32,
}

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum Stage {
    #[default]
    FindKey,
    FindGem,
    Escape,
    Won,
}

fn setup(
    mut commands: Commands,
    assets: Res<AssetServer>,
    mut inspector: ResMut<InspectorSettings>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<ColorMaterial>>,
) {
    commands.spawn(common::camera_showing(vec2(1280.0, 720.0)));
    commands.spawn(common::hud("Stealth", CONTROLS));
    commands.spawn((Name::new("Level"), DynamicWorldRoot(assets.load(LEVEL))));
    inspector.scene_path = format!("assets/{LEVEL}").into();

    let body = Circle::new(12.0);
    commands.spawn((
        (Name::new("Thief"), Thief, Segment::from(body), THIEF),
        (Mesh2d(meshes.add(body)), MeshMaterial2d(materials.add(WHITE))),
        Transform::from_translation(ENTRANCE),
    ));
    commands.spawn((Lantern, Fill::fading(SKY.with_alpha(0.12), SIGHT)));
    commands.spawn((Furniture, Fill::new(SLATE), Transform::from_xyz(0.0, 0.0, 2.0)));

    let tile = vec2(62.0, 58.0);
    for cell in (0..200).map(|i| ivec2(i % 20, i / 20)).filter(|cell| cell.element_sum() % 2 == 0) {
        let centre = vec2(-620.0, -302.0) + (cell.as_vec2() + 0.5) * tile;
        let sprite = Sprite::from_color(SLATE.with_alpha(0.1), tile);
        commands.spawn((sprite, Transform::from_translation(centre.extend(-1.0))));
    }
}

fn sneak(
    thief: Single<(&Segment, &mut Transform), With<Thief>>,
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
    geometry: GeometryQuery,
) {
    let (&body, mut pose) = thief.into_inner();
    let is_running = keys.any_pressed([KeyCode::ShiftLeft, KeyCode::ShiftRight]);
    let speed = if is_running { 300.0 } else { 170.0 };
    let motion = common::steering(&keys).extend(0.0) * speed * time.delta_secs();
    pose.translation = geometry.move_and_slide(body, pose.translation, motion, WALLS).position;
}

fn light_the_way(
    thief: Single<&Transform, With<Thief>>,
    mut lantern: Single<&mut Fill, With<Lantern>>,
    geometry: GeometryQuery,
) {
    let seen = geometry.visible_area(thief.translation.xy(), SIGHT, FieldOfView::Circle, WALLS);
    lantern.triangles = seen.triangles().collect();
}

fn draw_walls(
    walls: Query<(&Polyline, &GlobalTransform), Without<Zone>>,
    mut furniture: Single<&mut Fill, With<Furniture>>,
    mut pen: Pen,
) {
    furniture.triangles.clear();
    for (wall, &pose) in &walls {
        for [start, end] in wall.parts().map(|ends| ends.map(|end| (pose * end).xy())) {
            pen.bold.line_2d(start, end, GREY);
            if wall.linking() == Linking::Closed {
                furniture.triangles.push([pose.translation().xy(), start, end]);
            }
        }
    }
}

fn restart(mut heist: ResMut<Heist>, mut thief: Single<&mut Transform, With<Thief>>) {
    *heist = default();
    thief.translation = ENTRANCE;
}

fn report(heist: Res<Heist>, mut readout: Single<&mut Text, With<Readout>>) {
    let goal = match heist.stage {
        Stage::FindKey => "Find the key. Keep out of the guards' sight and off the tripwires.",
        Stage::FindGem => "The vault door opens for you now. Take the gem.",
        Stage::Escape => "Get back to the exit!",
        Stage::Won => "You got away with it!",
    };
    let alarm = if heist.alarm > 0.0 { "ALARM! " } else { "" };
    readout.0 = format!("{alarm}{goal} Times caught: {}.", heist.times_caught);
}

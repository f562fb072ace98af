//! Every shape and measurement in 3D, with the inspector to edit them.
//!
//! `cargo run --example sandbox` builds the scene in code. With a path below `assets/`, as in
//! `cargo run --example sandbox -- scenes/courtyard.scn.ron`, it shows that file instead, and
//! follows edits to it.

use bevy::camera_controller::free_camera::{FreeCamera, FreeCameraPlugin, FreeCameraState};
use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;

const CONTROLS: &str = "\
Drag a shape, or click it and drag its handles
Ctrl-click a second shape to see the working    Shift-click: several
Queries tab: click the ray, and then a shape that it misses
Right mouse button: look    W A S D Q E: fly    F1: inspector";

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, FreeCameraPlugin, GeometryProbePlugin::default()))
        .insert_resource(ClearColor(Color::srgb(0.07, 0.08, 0.1)))
        .add_systems(Startup, (spawn_view, spawn_scene))
        .add_systems(Update, (sweep_beacon, hold_camera_for_shortcuts))
        .run();
}

/// Casts a ray that turns about it.
#[derive(Component)]
struct Beacon;

fn spawn_view(mut commands: Commands, mut gizmos: ResMut<GizmoConfigStore>) {
    let (_, gizmos) = gizmos.config_mut::<GeometryGizmos>();
    gizmos.plane_size = 4.0;
    gizmos.queries = true;

    commands.spawn((
        Camera3d::default(),
        Transform::from_xyz(4.0, 5.6, 10.2).looking_at(vec3(1.7, 0.7, -0.6), Vec3::Y),
        FreeCamera::default(),
    ));
    commands.spawn((
        DirectionalLight::default(),
        Transform::default().looking_to(vec3(-1.0, -3.0, -2.0), Vec3::Y),
    ));
    commands.spawn((
        Text::new(CONTROLS),
        TextFont::from_font_size(14.0),
        Node { position_type: PositionType::Absolute, left: px(12), bottom: px(12), ..default() },
    ));
}

fn spawn_scene(
    mut commands: Commands,
    assets: Res<AssetServer>,
    mut inspector: ResMut<InspectorSettings>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    commands.spawn((Beacon, Transform::from_xyz(0.0, 0.5, 0.0)));
    if let Some(file) = std::env::args().nth(1) {
        inspector.scene_path = format!("assets/{file}").into();
        commands.spawn((Name::new("Level"), DynamicWorldRoot(assets.load(file))));
        return;
    }

    commands.spawn((Name::new("Floor"), Plane::new(Dir3::Y)));
    commands.spawn((Name::new("Pole"), Segment::new(vec3(1.8, -0.8, 2.6), vec3(3.2, 3.0, 2.0))));
    commands.spawn((
        Name::new("Probe"),
        Probe { limit: 3, ..default() },
        Transform::from_xyz(1.1, 3.2, 1.5),
    ));

    // Children follow their parent, whatever its pose.
    commands.spawn((
        Name::new("Frame"),
        Transform::from_xyz(-2.6, 1.6, 0.8).with_rotation(Quat::from_rotation_y(0.5)),
        children![
            (Name::new("Rising brace"), Segment::new(vec2(-1.5, -1.0), vec2(0.6, 1.2))),
            (Name::new("Falling brace"), Segment::new(vec2(-1.5, 1.4), vec2(1.0, -0.8))),
        ],
    ));

    commands.spawn((
        Name::new("Capsule"),
        Segment::capsule(0.45, 1.1),
        Transform::from_xyz(3.5, 1.1, -2.2),
    ));
    commands.spawn((
        Name::new("Trigger"),
        Segment::ball(0.7),
        Zone,
        Transform::from_xyz(-2.0, 0.7, 3.3),
    ));
    commands.spawn((
        Name::new("Fence"),
        Polyline::open([vec2(-1.5, 0.0), vec2(-1.5, 1.0), vec2(1.5, 1.0), vec2(1.5, 0.0)]),
        Transform::from_xyz(-1.6, 0.0, -3.8),
    ));
    commands.spawn((
        Name::new("Crate"),
        MeshShape,
        Mesh3d(meshes.add(Cuboid::from_length(1.0))),
        MeshMaterial3d(materials.add(Color::srgb(0.22, 0.25, 0.3))),
        Transform::from_xyz(0.2, 0.5, 3.1).with_rotation(Quat::from_rotation_y(0.6)),
    ));
    spawn_solids(&mut commands);
}

fn spawn_solids(commands: &mut Commands) {
    commands.spawn((
        Name::new("Box"),
        Convex::cuboid(1.2, 0.8, 0.8),
        Transform::from_xyz(2.6, 0.45, 4.0).with_rotation(Quat::from_rotation_y(-0.3)),
    ));
    let corners = [vec3(-0.5, 0.0, 0.4), vec3(0.5, 0.0, 0.4), vec3(0.0, 0.0, -0.5), Vec3::Y * 0.8];
    commands.spawn((
        Name::new("Rounded hull"),
        Convex::hull(corners).with_radius(0.15),
        Transform::from_xyz(3.7, 0.2, 0.6),
    ));
    commands.spawn((
        Name::new("Platform"),
        Convex::cuboid(1.8, 0.1, 1.0),
        OneWay::default(),
        Transform::from_xyz(-1.4, 3.0, -2.4),
    ));

    let mut grid = TileGrid::new(uvec3(4, 2, 2), Vec3::splat(0.6));
    let profile = [Vec2::ZERO, Vec2::X, Vec2::ONE];
    let wedge = profile.into_iter().flat_map(|point| [point.extend(0.0), point.extend(1.0)]);
    let slope = grid.add_tile(Convex::hull(wedge));
    for z in 0..2 {
        grid.set(uvec3(0, 0, z), slope);
        (1..4).for_each(|x| grid.set(uvec3(x, 0, z), Tile::FULL));
        grid.set(uvec3(3, 1, z), Tile::FULL);
    }
    commands.spawn((Name::new("Tiles"), grid, Transform::from_xyz(0.0, 0.02, -3.4)));
}

/// An ordinary query. It shows up because `GeometryGizmos::queries` is on.
fn sweep_beacon(
    time: Res<Time>,
    beacon: Single<&Transform, With<Beacon>>,
    geometry: GeometryQuery,
) {
    let direction = Quat::from_rotation_y(0.3 * time.elapsed_secs()) * Dir3::Z;
    geometry.cast_ray(Ray3d::new(beacon.translation, direction), 4.0, Layers::ALL);
}

/// Ctrl+D and Ctrl+S are shortcuts, and should not also fly the camera.
fn hold_camera_for_shortcuts(
    keys: Res<ButtonInput<KeyCode>>,
    mut camera: Single<&mut FreeCameraState>,
) {
    camera.enabled = !keys.any_pressed([KeyCode::ControlLeft, KeyCode::ControlRight]);
}

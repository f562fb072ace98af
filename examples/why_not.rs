//! A scene full of mistakes, for the inspector to explain: a ray that misses nearly everything, a hero
//! who cannot get up a ramp, and a coin that gives no event.

use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;

const CONTROLS: &str = "\
Open Queries, click the ray, and then click any shape to see why the ray did not hit it
Click the hero to see why it is stuck    Click the coin, and Ctrl-click the hero";

const WORLD: Layers = Layers::layer(0);
const GLASS: Layers = Layers::layer(1);
const LOOT: Layers = Layers::layer(2);

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, GeometryProbePlugin::default()))
        .insert_resource(ClearColor(Color::srgb(0.07, 0.08, 0.1)))
        .insert_resource(LayerNames::new([(WORLD, "world"), (GLASS, "glass"), (LOOT, "loot")]))
        .add_systems(Startup, (spawn_view, spawn_targets, spawn_hero))
        .add_systems(Update, (shoot, look_around, run))
        .run();
}

#[derive(Component)]
struct Turret;

fn shoot(turret: Single<(Entity, &Transform), With<Turret>>, geometry: GeometryQuery) {
    let (turret, pose) = *turret;
    let ray = Ray3d::new(pose.translation, pose.right());
    geometry.cast_ray(ray, 20.0, Filter::ignoring(turret).with_layers(WORLD));
}

fn look_around(turret: Single<(Entity, &Transform), With<Turret>>, geometry: GeometryQuery) {
    let (turret, pose) = *turret;
    geometry.cast_ray(Ray3d::new(pose.translation, pose.up()), 1.2, Filter::ignoring(turret));
}

fn run(mut hero: Single<&mut Character>) {
    hero.velocity.x = 2.0;
}

fn spawn_targets(mut commands: Commands, meshes: Res<Assets<Mesh>>) {
    let at = |name, x, y| (Name::new(name), Transform::from_xyz(x, y, -2.0));
    let ball = Segment::ball(0.4);
    commands.spawn((at("Turret", -5.0, 2.4), Turret, ball));
    commands.spawn((at("Balloon", -5.0, 4.6), ball));
    commands.spawn((at("Window", -3.5, 2.4), Convex::cuboid(0.1, 1.4, 1.4), GLASS));
    commands.spawn((at("Trigger", -2.0, 2.4), Segment::ball(0.6), Zone));
    commands.spawn((at("Drone", -0.3, 3.7), Segment::capsule(0.35, 0.5)));
    commands.spawn((at("Shield", 1.4, 2.4), Convex::cuboid(0.3, 1.4, 1.4)));
    commands.spawn((at("Target", 3.2, 2.4), ball));
    commands.spawn((at("Bubble", 0.5, 2.4), Segment::ball(-0.4)));
    // A mesh that never arrives.
    commands.spawn((at("Statue", 0.5, 2.4), MeshShape, Mesh3d(meshes.reserve_handle())));
}

fn spawn_hero(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let at = |name, x, y| (Name::new(name), Transform::from_xyz(x, y, 2.0));
    commands.spawn((at("Floor", -0.6, -0.1), Convex::cuboid(7.0, 0.2, 1.6)));
    let profile = [Vec2::ZERO, vec2(0.8, 1.3), vec2(2.4, 1.3), vec2(2.4, 0.0)];
    let corners = profile.into_iter().flat_map(|point| [point.extend(-0.8), point.extend(0.8)]);
    commands.spawn((at("Ramp", 0.5, 0.0), Convex::hull(corners)));
    commands.spawn((at("Coin", -0.2, 1.1), Segment::ball(0.3), Zone, LOOT));

    let body = Capsule3d::new(0.35, 0.8);
    commands.spawn((
        (at("Hero", -2.0, 0.75), Character::walking(9.8, 0.3), Segment::from(body), Meets(WORLD)),
        (Mesh3d(meshes.add(body)), MeshMaterial3d(materials.add(Color::srgb(0.3, 0.35, 0.45)))),
    ));
}

fn spawn_view(mut commands: Commands, mut gizmos: ResMut<GizmoConfigStore>) {
    gizmos.config_mut::<GeometryGizmos>().1.queries = true;
    let camera = Transform::from_xyz(1.4, 3.6, 9.4).looking_at(vec3(1.2, 1.8, 0.0), Vec3::Y);
    commands.spawn((Camera3d::default(), camera));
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

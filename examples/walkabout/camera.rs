//! A camera on a boom that shortens rather than pass through a wall.

use crate::{HAZE, Hero, LEVEL, walk};
use bevy::{input::mouse::AccumulatedMouseMotion, prelude::*};
use bevy_geometry_probe::prelude::*;

const BOOM: f32 = 6.5;
/// Wide enough to hold the camera's near plane.
const HOUSING: Segment = Segment::ball(0.25);

pub fn plugin(app: &mut App) {
    // It follows the hero in the same frame in which the hero moves.
    let follow = follow.after(GeometrySystems::Move).before(TransformSystems::Propagate);
    app.add_systems(Startup, spawn_camera)
        .add_systems(Update, turn.before(walk))
        .add_systems(PostUpdate, follow);
}

#[derive(Component)]
pub struct Orbit {
    pub yaw: f32,
    pitch: f32,
    distance: f32,
}

fn spawn_camera(mut commands: Commands) {
    commands.spawn((
        Camera3d::default(),
        Projection::from(PerspectiveProjection { fov: 1.0, ..default() }),
        DistanceFog {
            color: HAZE,
            falloff: FogFalloff::Linear { start: 25.0, end: 140.0 },
            ..default()
        },
        Orbit { yaw: 0.0, pitch: -0.25, distance: BOOM },
    ));
}

fn turn(
    mut orbit: Single<&mut Orbit>,
    mouse: Res<AccumulatedMouseMotion>,
    buttons: Res<ButtonInput<MouseButton>>,
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
) {
    let dragged =
        if buttons.pressed(MouseButton::Right) { mouse.delta * 0.004 } else { Vec2::ZERO };
    let keyed = f32::from(keys.pressed(KeyCode::KeyQ)) - f32::from(keys.pressed(KeyCode::KeyE));
    orbit.yaw += keyed * 2.0 * time.delta_secs() - dragged.x;
    orbit.pitch = (orbit.pitch - dragged.y).clamp(-1.4, 0.9);
}

fn follow(
    camera: Single<(&mut Orbit, &mut Transform), Without<Hero>>,
    hero: Single<(&Transform, &mut Visibility), With<Hero>>,
    time: Res<Time>,
    geometry: GeometryQuery,
) {
    let ((mut orbit, mut pose), (hero, mut visibility)) = (camera.into_inner(), hero.into_inner());
    pose.rotation = Quat::from_euler(EulerRot::YXZ, orbit.yaw, orbit.pitch, 0.0);
    // Drawn by the inspector, these would fill the view.
    let geometry = geometry.untraced();
    // At the top of the head, unless a ceiling is too close.
    let pivot = geometry.move_and_slide(HOUSING, hero.translation, Vec3::Y * 0.8, LEVEL).position;
    let obstacle = geometry.sweep(HOUSING, pivot, pose.back() * BOOM, LEVEL);
    let room = obstacle.map_or(BOOM, |hit| hit.distance);

    // In at once, and out gently.
    orbit.distance.smooth_nudge(&room, 4.0, time.delta_secs());
    orbit.distance = orbit.distance.min(room);
    pose.translation = pivot + pose.back() * orbit.distance;
    visibility.set_if_neq(if orbit.distance < 0.8 {
        Visibility::Hidden
    } else {
        Visibility::Inherited
    });
}

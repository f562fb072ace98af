//! Balloons, and shots that pop them or mark the level.

use crate::common::{Cursor, Pen, palette::*};
use crate::{Hero, LEVEL, TARGETS, walk};
use bevy::{mesh::skinning::SkinnedMesh, prelude::*};
use bevy_geometry_probe::prelude::*;
use std::collections::VecDeque;

const BALLOONS: [Vec3; 8] = [
    vec3(-4.0, 2.2, 2.0),
    vec3(5.5, 2.6, 1.0),
    vec3(0.0, 4.4, -7.0),
    vec3(-8.0, 7.8, -11.5),
    vec3(4.0, 3.6, -15.2),
    vec3(14.0, 1.6, 8.0),
    vec3(12.5, 1.4, -13.0),
    vec3(-14.5, 1.2, -2.0),
];
const RANGE: f32 = 200.0;
const MOST_MARKS: usize = 64;
const FLASH_SECONDS: f32 = 0.45;

pub fn plugin(app: &mut App) {
    app.init_resource::<Shots>()
        .add_systems(Startup, spawn_balloons)
        .add_systems(Update, (bob, shoot, draw_shots).chain().after(walk));
}

#[derive(Component)]
pub struct Target;

/// A shot has hit something.
#[derive(Event)]
pub struct Landed(pub Hit);

/// The latest last.
#[derive(Resource, Default)]
struct Shots(VecDeque<Shot>);

struct Shot {
    from: Vec3,
    to: Vec3,
    /// The normal of the level, where it struck that.
    surface: Option<Dir3>,
    burst_size: f32,
    age: f32,
}

fn spawn_balloons(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let ball = Sphere::new(0.5);
    // It glows, to stand out in the shade.
    let rubber = StandardMaterial { emissive: YELLOW.to_linear() * 0.5, ..YELLOW.into() };
    let look = (Mesh3d(meshes.add(ball)), MeshMaterial3d(materials.add(rubber)));
    for place in BALLOONS {
        let shape = (Segment::from(ball), TARGETS, Transform::from_translation(place));
        commands.spawn((Name::new("Balloon"), Target, shape, look.clone()));
    }
}

fn bob(mut balloons: Query<&mut Transform, With<Target>>, time: Res<Time>) {
    for mut pose in &mut balloons {
        let lift = |seconds: f32| 0.2 * (1.5 * seconds + pose.translation.x).sin();
        let rise = lift(time.elapsed_secs()) - lift(time.elapsed_secs() - time.delta_secs());
        pose.translation.y += rise;
    }
}

fn shoot(
    mut commands: Commands,
    (cursor, buttons): (Cursor, Res<ButtonInput<MouseButton>>),
    hero: Single<&Transform, With<Hero>>,
    (targets, figures): (Query<(), With<Target>>, Query<(), With<SkinnedMesh>>),
    mut shots: ResMut<Shots>,
    geometry: GeometryQuery,
    mut pen: Pen,
) {
    // The camera picks the spot, but the shot leaves from the hero, who may have no clear line.
    let Some(sight) = cursor.ray() else { return };
    let seen = geometry.cast_ray(sight, RANGE, LEVEL | TARGETS);
    let spot = seen.map_or(sight.get_point(RANGE), |hit| hit.point);
    let muzzle = hero.translation + Vec3::Y * 0.4;
    let Ok(aim) = Dir3::new(spot - muzzle) else { return };
    let hit = geometry.cast_ray(Ray3d::new(muzzle, aim), RANGE, LEVEL | TARGETS);
    if let Some(hit) = hit {
        pen.bold.circle(lying_on(hit.point, hit.normal), 0.22, NIGHT);
        pen.bold.line(hit.point, hit.point + hit.normal * 0.4, NIGHT);
    }

    if buttons.just_pressed(MouseButton::Left) {
        if let Some(hit) = hit {
            commands.trigger(Landed(hit));
        }
        let popped = hit.filter(|hit| targets.contains(hit.entity));
        if let Some(balloon) = popped {
            commands.entity(balloon.entity).despawn();
        }
        if shots.0.len() == MOST_MARKS {
            shots.0.pop_front();
        }
        shots.0.push_back(Shot {
            from: muzzle,
            to: hit.map_or(spot, |hit| hit.point),
            surface: hit
                .filter(|hit| !figures.contains(hit.entity) && popped.is_none())
                .map(|hit| hit.normal),
            burst_size: if popped.is_some() { 1.8 } else { 0.5 },
            age: 0.0,
        });
    }
}

fn draw_shots(mut shots: ResMut<Shots>, time: Res<Time>, mut pen: Pen) {
    for shot in &mut shots.0 {
        if let Some(normal) = shot.surface {
            pen.bold.circle(lying_on(shot.to, normal), 0.05, NIGHT).resolution(8);
        }
        let progress = shot.age / FLASH_SECONDS;
        if progress < 1.0 {
            pen.bold.line(shot.from.lerp(shot.to, progress), shot.to, YELLOW);
            // The same sparks in every frame, further out each time.
            let mut random = fastrand::Rng::with_seed(0);
            for _ in 0..32 {
                let spark =
                    Vec3::from_array([(); 3].map(|()| random.f32() * 2.0 - 1.0)) * shot.burst_size;
                pen.glow(shot.to + spark * progress, shot.to + spark * progress.sqrt(), YELLOW);
            }
        }
        shot.age += time.delta_secs();
    }
}

/// Just clear of a surface, so as not to flicker against it.
fn lying_on(point: Vec3, normal: Dir3) -> Isometry3d {
    Isometry3d::new(point + normal * 0.03, Quat::from_rotation_arc(Vec3::Z, *normal))
}

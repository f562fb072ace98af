//! The load: segments and probes that drift through the level, and lamps made of rays.

use crate::common::{Cursor, Fill, palette::*};
use crate::{costs::RAYS, level::Level};
use bevy::{diagnostic::Diagnostics, platform::time::Instant, prelude::*};
use bevy_geometry_probe::prelude::*;
use std::f32::consts::TAU;

const LAMPS: usize = 8;
const LEVEL: Layers = Layers::layer(0);
const DRIFTERS: Layers = Layers::layer(1);

pub fn plugin(app: &mut App) {
    let repopulate = repopulate.run_if(resource_changed::<Load>);
    app.insert_resource(Load(16))
        .insert_resource(LayerNames::new([(LEVEL, "level"), (DRIFTERS, "drifters")]))
        .add_systems(Update, (change_load, repopulate, drift, shine).chain());
}

/// A power of two.
#[derive(Resource, Clone, Copy, PartialEq)]
pub struct Load(usize);

impl Load {
    pub fn segments(self) -> usize {
        self.0 * 32
    }

    pub fn probes(self) -> usize {
        self.0 * 8
    }

    pub fn rays(self) -> usize {
        self.0 * 64 * LAMPS
    }
}

#[derive(Component)]
struct Drift {
    velocity: Vec2,
    spin: f32,
}

/// Its light stays in world space, so it keeps its own position.
#[derive(Component)]
struct Lamp {
    position: Vec2,
    velocity: Vec2,
}

type Crowd = Or<(With<Drift>, With<Lamp>)>;

fn change_load(keys: Res<ButtonInput<KeyCode>>, mut load: ResMut<Load>) {
    if keys.any_just_pressed([KeyCode::Equal, KeyCode::NumpadAdd]) {
        load.set_if_neq(Load((load.0 * 2).min(1024)));
    }
    if keys.any_just_pressed([KeyCode::Minus, KeyCode::NumpadSubtract]) {
        load.set_if_neq(Load((load.0 / 2).max(1)));
    }
}

fn repopulate(
    mut commands: Commands,
    old: Query<Entity, Crowd>,
    load: Res<Load>,
    level: Res<Level>,
) {
    old.iter().for_each(|entity| commands.entity(entity).despawn());
    let unit = level.bounds.size().max_element() / 100.0;
    let mut random = fastrand::Rng::with_seed(2);
    let mut launch = || {
        let position = level.bounds.min + level.bounds.size() * vec2(random.f32(), random.f32());
        let velocity = Vec2::from_angle(random.f32() * TAU) * unit * (0.5 + random.f32());
        let drift = Drift { velocity, spin: random.f32() * 2.0 - 1.0 };
        (drift, Transform::from_translation(position.extend(0.0)))
    };
    for color in [ORANGE, PINK, YELLOW, WHITE].into_iter().cycle().take(LAMPS) {
        let (Drift { velocity, .. }, pose) = launch();
        let lamp = Lamp { position: pose.translation.xy(), velocity };
        commands.spawn((lamp, Fill::fading(color.with_alpha(0.6), 25.0 * unit)));
    }
    for _ in 0..load.segments() {
        commands.spawn((Segment::capsule(0.0, 1.2 * unit), DRIFTERS, launch()));
    }
    for _ in 0..load.probes() {
        commands.spawn((Probe { limit: 2, ..default() }, launch()));
    }
}

fn drift(
    mut drifters: Query<(&Drift, &mut Transform)>,
    mut lamps: Query<&mut Lamp>,
    cursor: Cursor,
    level: Res<Level>,
    time: Res<Time>,
) {
    let (bounds, seconds) = (level.bounds, time.delta_secs());
    let advance = |from: Vec2, velocity: Vec2| {
        bounds.min + (from + velocity * seconds - bounds.min).rem_euclid(bounds.size())
    };
    // Paused, nothing is written, and the table shows what an idle frame costs.
    if seconds > 0.0 {
        for (drift, mut pose) in &mut drifters {
            pose.translation = advance(pose.translation.xy(), drift.velocity).extend(0.0);
            pose.rotation =
                (pose.rotation * Quat::from_rotation_z(drift.spin * seconds)).normalize();
        }
    }
    let mut carried = cursor.position();
    for mut lamp in &mut lamps {
        lamp.position = carried.take().unwrap_or(advance(lamp.position, lamp.velocity));
    }
}

fn shine(
    mut lamps: Query<(&Lamp, &mut Fill)>,
    load: Res<Load>,
    geometry: GeometryQuery,
    mut hits: Local<Vec<Option<Hit<Vec2>>>>,
    mut diagnostics: Diagnostics,
) {
    let each = load.rays() / LAMPS;
    let directions = (0..each).map(|ray| Rot2::turn_fraction(ray as f32 / each as f32) * Dir2::X);
    let around = |(lamp, _): (&Lamp, _)| {
        let origin = lamp.position;
        directions.clone().map(move |direction| Ray2d::new(origin, direction))
    };
    let rays: Vec<Ray2d> = lamps.iter().flat_map(around).collect();

    let start = Instant::now();
    geometry.cast_rays(&rays, f32::INFINITY, LEVEL | DRIFTERS, &mut hits);
    diagnostics.add_measurement(&RAYS, || start.elapsed().as_secs_f64() * 1e3);

    let fans = rays.chunks(each).zip(hits.chunks(each));
    for ((lamp, mut light), (rays, hits)) in lamps.iter_mut().zip(fans) {
        let reach = light.reach;
        let end = |(ray, hit): (&Ray2d, &Option<Hit<Vec2>>)| {
            ray.get_point(hit.map_or(reach, |hit| hit.distance.min(reach)))
        };
        light.set_fan(lamp.position, &rays.iter().zip(hits).map(end).collect::<Vec<_>>());
    }
}

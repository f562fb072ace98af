//! Platforms and crushers. Each is only a shape whose `Transform` changes.

use crate::{common::palette::*, level::TILE, scenery};
use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;
use core::f32::consts::{FRAC_PI_2, TAU};

const PLANK: Vec2 = vec2(3.0 * TILE, 12.0);
const CRUSHER: Vec2 = vec2(3.0 * TILE, 6.0 * TILE);
const SPOKE: f32 = 3.2 * TILE;

pub fn plugin(app: &mut App) {
    app.add_systems(Update, (shuttle, turn));
}

/// Goes there and back, and waits at each end.
#[derive(Component)]
struct Shuttle {
    from: Vec2,
    way: Vec2,
    seconds: f32,
    ease: EaseFunction,
}

/// The angle at each time.
#[derive(Component)]
struct Turning(fn(f32) -> f32);

pub fn spawn(commands: &mut Commands, sign: u8, at: Vec2) {
    let shuttle = |from, way: Vec2, seconds, ease| Shuttle { from, way: way * TILE, seconds, ease };
    let low = at - Vec2::Y * (TILE / 2.0 + PLANK.y / 2.0 + 1.0);
    match sign {
        b'f' => {
            let route = shuttle(low - Vec2::X * TILE, vec2(9.0, 0.0), 9.0, EaseFunction::SineInOut);
            commands.spawn((Name::new("Ferry"), plank(PLANK, Vec2::ZERO), route));
        }
        b'L' => {
            let route = shuttle(low, vec2(0.0, 11.0), 7.0, EaseFunction::SineInOut);
            let plank = plank(PLANK.with_x(4.8 * TILE), Vec2::ZERO);
            commands.spawn((Name::new("Lift"), plank, OneWay::default(), route));
        }
        b'X' => {
            // Each is a little slower than the one before it.
            let (from, seconds) = (at + Vec2::Y * 2.5 * TILE, at.x / TILE / 20.0);
            let route = shuttle(from, vec2(0.0, -4.0), seconds, EaseFunction::CubicIn);
            let shape = Convex::rectangle(CRUSHER.x, CRUSHER.y);
            commands.spawn((Name::new("Crusher"), shape, route, scenery::crusher(CRUSHER)));
        }
        b'S' => {
            let rocking = Turning(|seconds| 0.45 * (1.1 * seconds).sin());
            commands.spawn((Name::new("Seesaw"), plank(PLANK.with_x(6.5 * TILE), at), rocking));
            commands.spawn(scenery::post(at));
        }
        _ => {
            let hub = scenery::patch(GREY, Vec2::splat(18.0), at.extend(-2.0));
            let wheel = commands.spawn((Name::new("Wheel"), hub, Turning(|it| 0.6 * it))).id();
            for quarter in 0..4 {
                let end = Vec2::from_angle(quarter as f32 * FRAC_PI_2) * SPOKE;
                let spoke = scenery::patch(GREY, end.abs() + 4.0, (end / 2.0).extend(0.0));
                // It turns back as the wheel turns on, and so stays level.
                let seat = (plank(PLANK.with_x(2.4 * TILE), end), Turning(|it| -0.6 * it));
                commands.spawn((spoke, ChildOf(wheel)));
                commands.spawn((Name::new("Seat"), seat, OneWay::default(), ChildOf(wheel)));
            }
            commands.spawn(scenery::post(at));
        }
    }
}

fn plank(size: Vec2, at: Vec2) -> impl Bundle {
    let edge = scenery::patch(WHITE, size.with_y(3.0), vec3(0.0, size.y / 2.0 - 1.5, 0.1));
    (Convex::rectangle(size.x, size.y), scenery::patch(SKY, size, at.extend(4.0)), children![edge])
}

fn shuttle(mut shuttles: Query<(&Shuttle, &mut Transform)>, time: Res<Time>) {
    for (shuttle, mut pose) in &mut shuttles {
        let there_and_back =
            1.0 - (2.0 * (time.elapsed_secs() / shuttle.seconds).fract() - 1.0).abs();
        let progress = shuttle.ease.sample_clamped(1.3 * there_and_back - 0.15);
        pose.translation = (shuttle.from + shuttle.way * progress).extend(pose.translation.z);
    }
}

fn turn(mut turning: Query<(&Turning, &mut Transform)>, time: Res<Time>) {
    for (Turning(angle), mut pose) in &mut turning {
        pose.rotation = Quat::from_rotation_z(angle(time.elapsed_secs()) % TAU);
    }
}

//! A tile platformer: ride, push, smash and jump your way to the flag.

#[path = "../common/mod.rs"]
mod common;
mod hero;
mod level;
mod machines;
mod props;
mod scenery;

use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;
use common::Readout;
use hero::Hero;

const CONTROLS: &[(&str, &str)] =
    &[("A D", "run"), ("Space", "jump"), ("S", "drop"), ("F", "smash"), ("R", "last checkpoint")];

const SOLID: Layers = Layers::layer(0);
const HERO: Layers = Layers::layer(1);
const TRIGGERS: Layers = Layers::layer(2);

const GRAVITY: f32 = 2000.0;

fn main() {
    // The camera follows the hero in the same frame in which it moves.
    let follow = follow.after(GeometrySystems::Move).before(TransformSystems::Propagate);
    App::new()
        .add_plugins((DefaultPlugins, GeometryProbePlugin::planar()))
        .add_plugins((common::plugin, common::xray::plugin))
        .add_plugins((hero::plugin, machines::plugin, props::plugin, scenery::plugin))
        // Only the hero and the triggers need events.
        .insert_resource(GeometrySettings { tracked: HERO | TRIGGERS, ..default() })
        .init_resource::<Progress>()
        .add_systems(Startup, (setup, level::spawn))
        .add_systems(Update, report)
        .add_systems(PostUpdate, follow)
        .run();
}

#[derive(Resource, Default)]
struct Progress {
    checkpoint: Vec2,
    coins: usize,
    falls: u32,
    seconds: f32,
    is_finished: bool,
}

fn setup(mut commands: Commands) {
    commands.spawn(common::camera_showing(vec2(640.0, level::SIZE.y as f32 * level::TILE)));
    commands.spawn(common::hud("Platformer", CONTROLS));
}

fn follow(
    camera: Single<(&mut Transform, &Projection), Without<Hero>>,
    hero: Single<&Transform, With<Hero>>,
    time: Res<Time>,
) {
    let (mut pose, Projection::Orthographic(view)) = camera.into_inner() else { return };
    let middle = level::SIZE.as_vec2() * level::TILE / 2.0;
    let room = (middle.x - view.area.half_size().x).max(0.0);
    pose.translation.x.smooth_nudge(&hero.translation.x, 6.0, time.delta_secs());
    pose.translation.x = pose.translation.x.clamp(middle.x - room, middle.x + room);
    pose.translation.y = middle.y;
}

fn report(
    mut progress: ResMut<Progress>,
    coins: Query<(), With<props::Coin>>,
    time: Res<Time>,
    mut readout: Single<&mut Text, With<Readout>>,
) {
    if !progress.is_finished {
        progress.seconds += time.delta_secs();
    }
    let Progress { coins: taken, falls, seconds, is_finished, .. } = *progress;
    let (all, news) = (taken + coins.count(), if is_finished { "You made it! " } else { "" });
    readout.0 = format!("{news}Coins {taken} of {all}, {seconds:.0} s, mishaps {falls}");
}

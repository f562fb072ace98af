//! Thousands of walls, moving segments, rays and probes, with what each costs on screen.
//!
//! ```sh
//! cargo run --release --example stress                     # a generated maze
//! cargo run --release --example stress -- --walls 100000   # a bigger one
//! cargo run --release --example stress -- level.txt        # one `ax ay bx by` to a line
//! ```

#[path = "../common/mod.rs"]
mod common;
mod costs;
mod crowd;
mod level;

use bevy::{
    input::mouse::{AccumulatedMouseScroll, MouseScrollUnit},
    prelude::*,
    window::PresentMode,
};
use bevy_geometry_probe::prelude::*;
use level::Level;

const CONTROLS: &[(&str, &str)] = &[
    ("Mouse", "carry a lamp"),
    ("W A S D", "pan"),
    ("Wheel", "zoom"),
    ("+ -", "double or halve the load"),
    ("Space", "pause"),
    ("G", "gizmos"),
];

fn main() -> AppExit {
    let level = match Level::from_arguments() {
        Ok(level) => level,
        Err(problem) => {
            eprintln!("error: {problem}");
            return AppExit::error();
        }
    };
    // Waiting for the display would hide what a frame costs.
    let window = Window { present_mode: PresentMode::AutoNoVsync, ..default() };
    App::new()
        .add_plugins(DefaultPlugins.set(WindowPlugin { primary_window: Some(window), ..default() }))
        .add_plugins((GeometryProbePlugin::planar(), common::plugin, crowd::plugin, costs::plugin))
        .insert_resource(InspectorSettings {
            visible: false,
            scene_path: "assets/stress.scn.ron".into(),
            ..default()
        })
        .insert_resource(level)
        .add_systems(Startup, setup)
        .add_systems(Update, (move_camera, switch))
        .run()
}

fn setup(mut commands: Commands, level: Res<Level>, mut store: ResMut<GizmoConfigStore>) {
    let walls: Vec<_> = level.walls.iter().map(|&[start, end]| Segment::new(start, end)).collect();
    commands.spawn_batch(walls);

    // The level goes to the right of the table of costs.
    let size = level.bounds.size();
    let view = vec2(1280.0, 720.0) * (size / vec2(880.0, 640.0)).max_element();
    let centre = level.bounds.center() - view * vec2(0.145, 0.025);
    commands.spawn((common::camera_showing(view), Transform::from_translation(centre.extend(0.0))));
    commands.spawn(common::hud("Stress", CONTROLS));

    let (config, gizmos) = store.config_mut::<GeometryGizmos>();
    config.line.width = 1.0;
    gizmos.mark_size = 2.5;
}

fn move_camera(
    camera: Single<(&mut Transform, &mut Projection)>,
    keys: Res<ButtonInput<KeyCode>>,
    scroll: Res<AccumulatedMouseScroll>,
    time: Res<Time<Real>>,
) {
    let (mut pose, mut projection) = camera.into_inner();
    if let Projection::Orthographic(view) = &mut *projection {
        let notches = match scroll.unit {
            MouseScrollUnit::Line => scroll.delta.y,
            MouseScrollUnit::Pixel => {
                scroll.delta.y / MouseScrollUnit::SCROLL_UNIT_CONVERSION_FACTOR
            }
        };
        view.scale = (view.scale * 0.8f32.powf(notches)).clamp(0.001, 4.0);
        pose.translation +=
            common::steering(&keys).extend(0.0) * view.area.height() * time.delta_secs();
    }
}

fn switch(
    keys: Res<ButtonInput<KeyCode>>,
    mut store: ResMut<GizmoConfigStore>,
    mut time: ResMut<Time<Virtual>>,
) {
    if keys.just_pressed(KeyCode::KeyG) {
        store.config_mut::<GeometryGizmos>().0.enabled.toggle();
    }
    if keys.just_pressed(KeyCode::Space) {
        time.toggle();
    }
}

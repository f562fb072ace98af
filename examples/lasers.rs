//! A puzzle: move the mirrors until the beam lights every crystal. The beam is one `ricochet` call.

mod common;

use bevy::{input::common_conditions::input_just_pressed, prelude::*};
use bevy_geometry_probe::prelude::*;
use common::{Cursor, Fill, Pen, Readout, palette::*};
use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};

const CONTROLS: &[(&str, &str)] = &[
    ("Drag", "a mirror or the laser"),
    ("Drag its ring", "turn it"),
    ("Space", "one beam or a rainbow"),
];

const MIRRORS: Layers = Layers::layer(0);
const WALLS: Layers = Layers::layer(1);
const CRYSTALS: Layers = Layers::layer(2);
/// For what is only there to be dragged.
const GRIPS: Layers = Layers::layer(3);

const MOST_BOUNCES: usize = 200;
const RAINBOW_BEAMS: usize = 160;

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, GeometryProbePlugin::planar()))
        .add_plugins((common::plugin, common::xray::plugin))
        .insert_resource(LayerNames::new([
            (MIRRORS, "mirrors"),
            (WALLS, "walls"),
            (CRYSTALS, "crystals"),
            (GRIPS, "grips"),
        ]))
        .add_systems(Startup, (spawn_room, spawn_mirrors))
        .add_systems(
            Update,
            (
                switch_beam.run_if(input_just_pressed(KeyCode::Space)),
                shine,
                draw_crystals,
                draw_mirrors,
            )
                .chain(),
        )
        .run();
}

#[derive(Component, Default)]
struct Laser {
    is_rainbow: bool,
}

#[derive(Component, Default, Reflect)]
#[reflect(Component)]
struct Crystal {
    is_lit: bool,
}

/// With `Reflect`, the inspector duplicates and saves it.
#[derive(Component, Reflect)]
#[reflect(Component)]
struct Mirror;

/// The ring that turns its parent.
#[derive(Component, Reflect)]
#[reflect(Component)]
struct Knob;

fn shine(
    laser: Single<(&Laser, &Transform)>,
    mirrors: Query<(), With<Mirror>>,
    mut crystals: Query<&mut Crystal>,
    mut readout: Single<&mut Text, With<Readout>>,
    geometry: GeometryQuery,
    mut pen: Pen,
) {
    let (laser, pose) = *laser;
    let (origin, aim) = (pose.translation.xy(), pose.right().xy());
    let path = |angle: f32| {
        let mut path = vec![origin];
        let ray = Ray2d::new(origin, Rot2::radians(angle) * Dir2::new(aim).unwrap_or(Dir2::X));
        for hit in geometry.ricochet(ray, f32::INFINITY, MIRRORS | WALLS).take(MOST_BOUNCES) {
            path.push(hit.point);
            if !mirrors.contains(hit.entity) {
                break;
            }
        }
        path
    };
    crystals.iter_mut().for_each(|mut crystal| crystal.is_lit = false);
    pen.dot(origin, ORANGE);
    pen.ring(origin, 17.0, WHITE);

    if laser.is_rainbow {
        for beam in 0..RAINBOW_BEAMS {
            let share = beam as f32 / RAINBOW_BEAMS as f32;
            let color = Color::hsla(280.0 * share, 1.0, 0.6, 0.12);
            pen.thin.linestrip_2d(path(0.2 * (share - 0.5)), color);
        }
        readout.0 = format!("{RAINBOW_BEAMS} beams. The crystals need the single one.");
        return;
    }

    let path = path(0.0);
    for &[from, to] in path.array_windows() {
        pen.glow(from, to, ORANGE);
        pen.ring(to, 2.0, WHITE);
        for hit in geometry.overlaps(Segment::new(from, to), Vec2::ZERO, CRYSTALS) {
            if let Ok(mut crystal) = crystals.get_mut(hit.entity) {
                crystal.is_lit = true;
            }
        }
    }
    let bounces = path.len().saturating_sub(2);
    readout.0 = match crystals.iter().filter(|crystal| !crystal.is_lit).count() {
        0 => format!("Solved, with {bounces} bounces!"),
        dark => format!("Light every crystal. Still dark: {dark}. Bounces: {bounces}."),
    };
}

fn switch_beam(mut laser: Single<&mut Laser>) {
    laser.is_rainbow.toggle();
}

fn turn_parent(
    mut drag: On<Pointer<Drag>>,
    cursor: Cursor,
    knobs: Query<(&ChildOf, &Transform), With<Knob>>,
    mut poses: Query<&mut Transform, Without<Knob>>,
) -> Result {
    drag.propagate(false);
    let (child, knob) = knobs.get(drag.entity)?;
    let mut pose = poses.get_mut(child.parent())?;
    if let Some(cursor) = cursor.position() {
        let angle = (cursor - pose.translation.xy()).to_angle() - knob.translation.xy().to_angle();
        pose.rotation = Quat::from_rotation_z(angle);
    }
    Ok(())
}

fn pose(x: f32, y: f32, angle: f32) -> Transform {
    Transform::from_xyz(x, y, 0.0).with_rotation(Quat::from_rotation_z(angle))
}

fn spawn_room(mut commands: Commands) {
    commands.spawn(common::camera_showing(vec2(1280.0, 720.0)));
    commands.spawn(common::hud("Lasers", CONTROLS));
    let room = Polyline::from(Rectangle::new(1240.0, 580.0));
    commands.spawn((Name::new("Room"), room, WALLS, pose(0.0, -12.0, 0.0)));
    // Ends the beam of a laser that has been dragged out of the room.
    commands.spawn((Name::new("Horizon"), Polyline::from(Circle::new(5000.0)), WALLS));
    for (x, y, size) in [(-190.0, -162.0, vec2(36.0, 280.0)), (250.0, 188.0, vec2(36.0, 180.0))] {
        let wall = Polyline::from(Rectangle::from_size(size));
        commands.spawn((
            Name::new("Wall"),
            wall,
            WALLS,
            Sprite::from_color(SLATE, size),
            pose(x, y, 0.0),
        ));
    }
    let crystals =
        [(-340.0, -20.0), (-130.0, 150.0), (230.0, -190.0), (430.0, 60.0), (520.0, 220.0)];
    for (number, (x, y)) in (1..).zip(crystals) {
        let shape = (Segment::ball(15.0), Zone, CRYSTALS);
        commands.spawn((
            Name::new(format!("Crystal {number}")),
            Crystal::default(),
            shape,
            Fill::new(NIGHT),
            pose(x, y, 0.0),
        ));
    }
}

fn spawn_mirrors(mut commands: Commands) {
    let laser = (Name::new("Laser"), Laser::default(), Segment::ball(18.0), GRIPS);
    make_movable(commands.spawn((laser, pose(-530.0, -190.0, 0.0))), -55.0);

    let flat = || Polyline::open([vec2(-55.0, 0.0), vec2(55.0, 0.0)]);
    let dish = Polyline::open((-72..=72).map(|y| vec2((y * y) as f32 / 180.0, y as f32)));
    let mirrors = [
        (flat(), pose(-340.0, -190.0, FRAC_PI_4)),
        (flat(), pose(-340.0, 150.0, FRAC_PI_4)),
        (flat(), pose(60.0, 150.0, 3.0 * FRAC_PI_4)),
        (flat(), pose(60.0, -190.0, -FRAC_PI_4)),
        (flat(), pose(560.0, -60.0, FRAC_PI_2)),
        (dish, pose(430.0, -190.0, 2.7)),
        (Circle::new(46.0).into(), pose(-520.0, 60.0, 0.0)),
        (RegularPolygon::new(56.0, 3).into(), pose(-80.0, -70.0, 0.3)),
    ];
    for (number, (shape, pose)) in (1..).zip(mirrors) {
        let name = Name::new(format!("Mirror {number}"));
        make_movable(commands.spawn((name, Mirror, shape, MIRRORS, pose)), 72.0);
    }
}

fn make_movable(mut shape: EntityCommands, knob_x: f32) {
    let knob = (Name::new("Knob"), Knob, common::handle(9.0), GRIPS);
    shape.insert(Pickable::default()).observe(common::drag).with_children(|shape| {
        shape.spawn((knob, Transform::from_xyz(knob_x, 0.0, 1.0))).observe(turn_parent);
    });
}

fn draw_mirrors(
    outlines: Query<(&Polyline, &Transform, Has<Mirror>)>,
    knobs: Query<(&Transform, &ChildOf), With<Knob>>,
    poses: Query<&Transform>,
    mut pen: Pen,
) {
    for (outline, &pose, is_mirror) in &outlines {
        for [start, end] in outline.parts() {
            pen.bold.line(pose * start, pose * end, if is_mirror { SKY } else { SLATE });
        }
    }
    for (knob, child) in &knobs {
        if let Ok(&pivot) = poses.get(child.parent()) {
            pen.dashed.line(pivot.translation, pivot * knob.translation, GREY.with_alpha(0.3));
            pen.ring(pivot * knob.translation, 6.0, GREY);
        }
    }
}

fn draw_crystals(
    mut crystals: Query<(&Crystal, &Transform, &mut Fill)>,
    time: Res<Time>,
    mut pen: Pen,
) {
    let corners = [vec2(13.0, 0.0), vec2(0.0, 20.0), vec2(-13.0, 0.0), vec2(0.0, -20.0)];
    for (crystal, pose, mut fill) in &mut crystals {
        let centre = pose.translation.xy();
        fill.color = if crystal.is_lit { YELLOW } else { NIGHT };
        fill.set_fan(Vec2::ZERO, &corners);
        pen.thin.lineloop_2d(corners.map(|corner| centre + corner), WHITE);
        for ray in (0..8).filter(|_| crystal.is_lit) {
            let outwards = Vec2::from_angle(ray as f32 * FRAC_PI_4 + time.elapsed_secs());
            pen.thin.line_2d(centre + outwards * 26.0, centre + outwards * 36.0, YELLOW);
        }
    }
}

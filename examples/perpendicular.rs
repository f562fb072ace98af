//! Perpendiculars in 3D: the foot on a line, vector projection and plane projection.
//! Every function used here takes `Vec2` as well.

mod common;

use bevy::{
    input::{common_conditions::*, mouse::AccumulatedMouseMotion},
    prelude::*,
};
use bevy_geometry_probe::{
    math::{self, FlatPlane},
    prelude::*,
};
use common::{Pen, Readout, palette::*};

const CONTROLS: &[(&str, &str)] =
    &[("Drag", "a ringed point"), ("Z", "next figure"), ("Right drag", "orbit")];

struct Figure {
    title: &'static str,
    points: [(&'static str, Vec3); 3],
    eye: Vec3,
    /// Draws the figure for where the points are now, and returns its working.
    explain: fn([Vec3; 3], &mut Pen) -> String,
}

const FIGURES: [Figure; 3] = [
    Figure {
        title: "The foot and the nearest point",
        points: [
            ("a", vec3(-1.5, -2.0, 0.0)),
            ("b", vec3(2.0, -1.0, 0.0)),
            ("p", vec3(3.5, 2.5, 0.0)),
        ],
        eye: vec3(0.0, 0.0, 10.0),
        explain: foot_and_nearest,
    },
    Figure {
        title: "Vector projection",
        points: [
            ("o", vec3(-1.5, -2.0, 0.0)),
            ("w", vec3(5.5, -0.5, 0.0)),
            ("v", vec3(2.0, 2.5, 0.0)),
        ],
        eye: vec3(0.0, 0.0, 10.0),
        explain: vector_projection,
    },
    Figure {
        title: "Projection onto a plane",
        points: [
            ("o", vec3(1.0, -0.8, 0.0)),
            ("n", vec3(0.8, 1.2, 0.0)),
            ("p", vec3(3.6, 2.2, 1.2)),
        ],
        eye: vec3(0.0, 4.5, 10.0),
        explain: plane_projection,
    },
];

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, GeometryProbePlugin::default()))
        .add_plugins((common::plugin, common::xray::plugin))
        .init_resource::<Shown>()
        .add_systems(Startup, (setup, arrange).chain())
        .add_systems(
            Update,
            (
                (advance, arrange).chain().run_if(input_just_pressed(KeyCode::KeyZ)),
                orbit.run_if(input_pressed(MouseButton::Right)),
                explain,
            )
                .chain(),
        )
        .run();
}

#[derive(Resource, Default)]
struct Shown(usize);

/// One of a figure's three points.
#[derive(Component)]
struct Point(usize);

fn setup(mut commands: Commands) {
    commands.spawn(Camera3d::default());
    commands.spawn(common::hud("Perpendiculars", CONTROLS));
    for index in 0..3 {
        commands.spawn((Point(index), common::handle(0.16))).observe(common::drag);
    }
}

fn advance(mut shown: ResMut<Shown>) {
    shown.0 = (shown.0 + 1) % FIGURES.len();
}

fn arrange(
    shown: Res<Shown>,
    mut points: Query<(&Point, &mut Transform), Without<Camera>>,
    mut camera: Single<&mut Transform, With<Camera>>,
) {
    let figure = &FIGURES[shown.0];
    **camera = Transform::from_translation(figure.eye).looking_at(Vec3::ZERO, Vec3::Y);
    for (point, mut pose) in &mut points {
        pose.translation = figure.points[point.0].1;
    }
}

fn orbit(mouse: Res<AccumulatedMouseMotion>, mut camera: Single<&mut Transform, With<Camera>>) {
    let turn = mouse.delta * -0.005;
    let rotation = Quat::from_rotation_y(turn.x) * Quat::from_axis_angle(*camera.right(), turn.y);
    camera.rotate_around(Vec3::ZERO, rotation.normalize());
}

fn explain(
    shown: Res<Shown>,
    points: Query<(&Point, &Transform)>,
    mut readout: Single<&mut Text, With<Readout>>,
    mut pen: Pen,
) {
    let figure = &FIGURES[shown.0];
    let mut places = [Vec3::ZERO; 3];
    for (point, pose) in &points {
        places[point.0] = pose.translation;
        pen.handle(pose.translation, WHITE);
        pen.label(pose.translation, vec2(-20.0, 26.0), figure.points[point.0].0, WHITE);
    }
    let working = (figure.explain)(places, &mut pen);
    readout.0 = format!("{}/{}  {}\n\n{working}", shown.0 + 1, FIGURES.len(), figure.title);
}

fn foot_and_nearest([a, b, p]: [Vec3; 3], pen: &mut Pen) -> String {
    let foot = math::foot_on_line([a, b], p);
    let nearest = math::nearest_on_segment([a, b], p);

    draw_endless_line(a, b, pen);
    pen.bold.line(a, b, SKY);
    pen.bold.line(p, nearest.point, ORANGE);
    pen.dot(nearest.point, ORANGE);
    pen.right_angle(foot.point, [p, if foot.t < 0.5 { b } else { a }], YELLOW);
    let conclusion = if foot == nearest {
        pen.label(foot.point, vec2(30.0, -38.0), "foot = nearest", ORANGE);
        "0 <= t <= 1: the foot is on the\nsegment, and is the nearest point."
    } else {
        pen.dashed.line(p, foot.point, YELLOW);
        pen.dot(foot.point, YELLOW);
        pen.label(foot.point, vec2(20.0, -30.0), "foot", YELLOW);
        pen.label(nearest.point, vec2(10.0, -52.0), "nearest", ORANGE);
        "The foot is off the segment, so\nthe nearest point is an end."
    };
    format!(
        "t = (ap . ab) / (ab . ab)\n  = {:.2} / {:.2}\n  = {:.3}\n\n\
         foot = a + t ab\n  = {:.2}\n  {:.2} from p\n\n\
         nearest = a + clamp(t, 0, 1) ab\n  = {:.2}\n  {:.2} from p\n\n{conclusion}",
        (p - a).dot(b - a),
        a.distance_squared(b),
        foot.t,
        foot.point,
        foot.point.distance(p),
        nearest.point,
        nearest.point.distance(p),
    )
}

fn vector_projection([o, w_tip, v_tip]: [Vec3; 3], pen: &mut Pen) -> String {
    let (v, w) = (v_tip - o, w_tip - o);
    let along = math::project(v, w);
    let across = math::project_on_plane(v, w);

    draw_endless_line(o, w_tip, pen);
    pen.arrow_to_handle(o, w_tip, SKY);
    pen.arrow_to_handle(o, v_tip, WHITE);
    pen.arrow_to_handle(o + along, v_tip, PINK);
    pen.right_angle(o + along, [v_tip, o], PINK);
    // Beside w, which would otherwise hide it.
    let shift = across.normalize_or(Vec3::Y) * -0.25;
    pen.arrow(o + shift, o + along + shift, ORANGE);
    pen.label(o + along / 2.0 + shift * 2.6, Vec2::ZERO, "along", ORANGE);
    pen.label(o + along + across / 2.0, vec2(60.0, 0.0), "across", PINK);
    format!(
        "v = {v:.2}\nw = {w:.2}\n\n\
         along = w (v . w) / (w . w)\n  = w * {:.2} / {:.2}\n  = {along:.2}\n\n\
         across = v - along\n  = {across:.2}",
        v.dot(w),
        w.length_squared(),
    )
}

fn plane_projection([o, n_tip, p]: [Vec3; 3], pen: &mut Pen) -> String {
    let n = n_tip - o;
    let plane = FlatPlane::new(o, n);
    let (projection, distance) = (plane.project_point(p), plane.signed_distance(p));

    let facing = Quat::from_rotation_arc(Vec3::Y, n.normalize_or(Vec3::Y))
        * Quat::from_rotation_arc(Vec3::Z, Vec3::Y);
    let (cells, spacing) = (uvec2(12, 10), Vec2::splat(0.55));
    pen.thin.grid(Isometry3d::new(o, facing), cells, spacing, SLATE).outer_edges();
    pen.arrow_to_handle(o, n_tip, SKY);
    pen.arrow_to_handle(o, p, WHITE);
    pen.bold.line(o, projection, ORANGE);
    pen.bold.line(p, projection, PINK);
    pen.right_angle(projection, [p, o], PINK);
    pen.dot(projection, ORANGE);
    pen.label(projection, vec2(78.0, 14.0), "projection", ORANGE);
    pen.label(p.midpoint(projection), vec2(52.0, 0.0), &format!("{distance:+.2}"), PINK);
    let side = if distance < 0.0 { "behind" } else { "in front of" };
    format!(
        "n  = {n:.2}\nop = {:.2}\n\n\
         signed distance = (op . n) / |n|\n  = {:.2} / {:.2}\n  = {distance:+.2}\n\n\
         projection = p - (op along n)\n  = {projection:.2}\n\np is {side} the plane.",
        p - o,
        (p - o).dot(n),
        n.length(),
    )
}

fn draw_endless_line(a: Vec3, b: Vec3, pen: &mut Pen) {
    let beyond = (b - a).normalize_or_zero() * 12.0;
    pen.dashed.line(a, a - beyond, SKY.with_alpha(0.3));
    pen.dashed.line(b, b + beyond, SKY.with_alpha(0.3));
}

//! Where two segments meet, and why. Drag the four points, and press Z for each step of the working.

mod common;

use bevy::{input::common_conditions::input_just_pressed, prelude::*};
use bevy_geometry_probe::{
    math::{self, Along, LineIntersection, SegmentIntersection},
    prelude::*,
};
use common::{Fill, Pen, Readout, palette::*};

const CONTROLS: &[(&str, &str)] = &[("Drag", "a, b, c or d"), ("Z", "next step"), ("R", "reset")];
const START: [Vec2; 4] =
    [vec2(288.0, 104.96), vec2(496.0, 29.44), vec2(344.0, 26.88), vec2(472.0, 108.8)];
const STEPS: [&str; 5] =
    ["The points", "Why: cd x ce = 0", "t, along ab", "u, along cd", "The dot-product test"];

fn main() {
    let pressed = input_just_pressed;
    App::new()
        .add_plugins((DefaultPlugins, GeometryProbePlugin::planar()))
        .add_plugins((common::plugin, common::xray::plugin))
        .init_resource::<Step>()
        .add_systems(Startup, setup)
        .add_systems(
            Update,
            (advance.run_if(pressed(KeyCode::KeyZ)), reset.run_if(pressed(KeyCode::KeyR)), explain)
                .chain(),
        )
        .run();
}

#[derive(Resource, Default)]
struct Step(usize);

/// a, b, c or d, by its place in [`START`].
#[derive(Component)]
struct Corner(usize);

/// The area that stands for the top of the fraction, or for the bottom.
#[derive(Component)]
struct Area(usize);

fn setup(mut commands: Commands) {
    commands
        .spawn((common::camera_showing(vec2(608.0, 342.0)), Transform::from_xyz(390.0, 62.0, 0.0)));
    commands.spawn(common::hud("Where two segments meet", CONTROLS));
    for (index, (name, point)) in ["a", "b", "c", "d"].into_iter().zip(START).enumerate() {
        let pose = Transform::from_translation(point.extend(0.0));
        commands
            .spawn((Name::new(name), Corner(index), common::handle(6.0), pose))
            .observe(common::drag);
    }
    commands.spawn((Area(0), Fill::new(PINK.with_alpha(0.2)), Transform::from_xyz(0.0, 0.0, 1.0)));
    commands.spawn((Area(1), Fill::new(GREY.with_alpha(0.06))));
}

fn advance(mut step: ResMut<Step>) {
    step.0 = (step.0 + 1) % STEPS.len();
}

fn reset(mut corners: Query<(&Corner, &mut Transform)>) {
    for (corner, mut pose) in &mut corners {
        pose.translation = START[corner.0].extend(0.0);
    }
}

/// A segment as the diagram shows it.
#[derive(Clone, Copy)]
struct Line {
    names: [&'static str; 2],
    ends: [Vec2; 2],
    /// In pixels, along the segment and to its left.
    label_offsets: [Vec2; 2],
    color: Color,
}

impl Line {
    fn vector(self) -> Vec2 {
        self.ends[1] - self.ends[0]
    }

    fn draw(self, pen: &mut Pen) {
        let ([start, end], outwards) = (self.ends, self.vector().normalize_or(Vec2::X));
        pen.dashed.line_2d(end, end + outwards * 2000.0, self.color.with_alpha(0.25));
        pen.dashed.line_2d(start, start - outwards * 2000.0, self.color.with_alpha(0.25));
        pen.arrow_to_handle(start, end, self.color);
        for index in 0..2 {
            let offset = outwards.rotate(self.label_offsets[index]);
            pen.handle(self.ends[index], self.color);
            pen.label(self.ends[index], offset, self.names[index], self.color);
        }
    }
}

fn explain(
    (step, time): (Res<Step>, Res<Time>),
    corners: Query<(&Corner, &Transform)>,
    mut areas: Query<(&Area, &mut Fill)>,
    mut readout: Single<&mut Text, With<Readout>>,
    mut pen: Pen,
) {
    let mut points = START;
    for (corner, pose) in &corners {
        points[corner.0] = pose.translation.xy();
    }
    let [a, b, c, d] = points;
    let ab = Line {
        names: ["a", "b"],
        ends: [a, b],
        label_offsets: [vec2(-16.0, -24.0), vec2(-8.0, 28.0)],
        color: SKY,
    };
    let cd = Line {
        names: ["c", "d"],
        ends: [c, d],
        label_offsets: [vec2(-20.0, -22.0), vec2(-16.0, -24.0)],
        color: ORANGE,
    };
    ab.draw(&mut pen);
    cd.draw(&mut pen);

    let meeting = math::intersect_lines(ab.ends, cd.ends);
    let mut shaded = [[Vec2::ZERO; 4]; 2];
    let working = match (step.0, meeting) {
        (0, _) => list_points(points, meeting),
        (_, None) => "ab x cd = 0, so the lines have\nno single point in common.".into(),
        (1, Some(e)) => show_equation(e.t, [ab, cd], time.elapsed_secs(), &mut shaded, &mut pen),
        (2, Some(e)) => show_ratio(("t", e.t, e.along[0]), ab, cd, &mut shaded, &mut pen),
        (3, Some(e)) => show_ratio(("u", e.u, e.along[1]), cd, ab, &mut shaded, &mut pen),
        (_, Some(e)) => {
            let on_ab = describe("t", e.along[0], "ab");
            let on_cd = show_dot_product(cd, e.point, &mut pen);
            format!("{on_cd}\n\ne must be on ab as well.\nt = {:.6}\n{on_ab}", e.t)
        }
    };
    for (area, mut fill) in &mut areas {
        fill.set_fan(shaded[area.0][0], &shaded[area.0]);
    }
    if let Some(e) = meeting {
        pen.dot(e.point, WHITE);
        pen.label(e.point, vec2(-4.0, 28.0), "e", WHITE);
    }

    let verdict = match math::intersect_segments(ab.ends, cd.ends) {
        Some(SegmentIntersection::Cross { .. }) => "cross at e",
        Some(SegmentIntersection::Touch { .. }) => "touch at an end",
        Some(SegmentIntersection::Overlap { .. }) => "overlap",
        None => "do not meet",
    };
    let heading = format!("{}/{}  {}", step.0 + 1, STEPS.len(), STEPS[step.0]);
    readout.0 = format!("{heading}\n\n{working}\n\nThe segments {verdict}.");
}

fn list_points([a, b, c, d]: [Vec2; 4], meeting: Option<LineIntersection>) -> String {
    let found = meeting.map_or(
        "The lines are parallel.".into(),
        |LineIntersection { point, t, u, .. }| {
            format!("t = {t:.6}\nu = {u:.6}\n\ne = a + t ab\n  = c + u cd\n  = {point:.3}")
        },
    );
    format!("a = {a:.2}\nb = {b:.2}\nc = {c:.2}\nd = {d:.2}\n\n{found}")
}

/// Slides a point p from a to e. The parallelogram on cd and cp goes flat as p reaches the line cd.
fn show_equation(
    t: f32,
    [ab, cd]: [Line; 2],
    seconds: f32,
    shaded: &mut [[Vec2; 4]; 2],
    pen: &mut Pen,
) -> String {
    let s = t * (0.6 - 0.7 * seconds.cos()).clamp(0.0, 1.0);
    let ([c, d], p) = (cd.ends, ab.ends[0] + s * ab.vector());
    shaded[0] = [c, d, p + cd.vector(), p];
    pen.thin.lineloop_2d(shaded[0], PINK.with_alpha(0.6));
    pen.arrow(c, p, PINK);
    pen.dot(p, PINK);
    pen.label(p, vec2(-12.0, 26.0), "p", PINK);

    let [top, slope] = [ab.ends[0] - c, ab.vector()].map(|vector| cd.vector().perp_dot(vector));
    format!(
        "Slide p = a + s ab along ab.\nThe shaded area is cd x cp.\n\n\
         s = {s:.3}\ncd x cp = {:.0}\n\n\
         e is on the line cd, so there\nthe area is zero:\n\n\
         cd x ce = 0\ncd x (ca + t ab) = 0\ncd x ca + t (cd x ab) = 0\n\n\
         t = -(cd x ca) / (cd x ab)\n  = {t:.6}",
        (top + s * slope).round() + 0.0,
    )
}

fn describe(parameter: &str, along: Along, segment: &str) -> String {
    match along {
        Along::Before => format!("{parameter} < 0: e is before {segment}."),
        Along::On => format!("0 <= {parameter} <= 1: e is on {segment}."),
        Along::Past => format!("{parameter} > 1: e is past {segment}."),
    }
}

/// How far along `own` it meets `other`. A cross product is the area of a parallelogram, and the
/// two in the fraction share a side, so their ratio is that of their lengths along `own`.
fn show_ratio(
    (name, value, along): (&str, f32, Along),
    own: Line,
    other: Line,
    shaded: &mut [[Vec2; 4]; 2],
    pen: &mut Pen,
) -> String {
    let [own_name, other_name] = [own, other].map(|line| line.names.concat());
    let (start, side) = (own.ends[0], other.vector());
    let (link, link_name) = (start - other.ends[0], [other.names[0], own.names[0]].concat());
    let (top, bottom) = (side.perp_dot(link), side.perp_dot(own.vector()));

    *shaded = [other.ends[0], own.ends[1]].map(|far| [start, start + side, far + side, far]);
    pen.thin.lineloop_2d(shaded[1], GREY.with_alpha(0.4));
    pen.thin.lineloop_2d(shaded[0], PINK.with_alpha(0.6));
    pen.arrow_to_handle(other.ends[0], start, PINK);
    let beside = link.perp().normalize_or_zero() * 26.0 * top.signum();
    pen.label(start - link / 2.0, beside, &link_name, PINK);
    let [top_name, bottom_name] =
        [&link_name, &own_name].map(|name| format!("{other_name} x {name}"));
    pen.label(start + side * 0.65 - link * 0.45, Vec2::ZERO, &top_name, WHITE);
    pen.label(start + side * 0.6 + own.vector() * 0.78, Vec2::ZERO, &bottom_name, WHITE);

    let place = describe(name, along, &own_name);
    format!(
        "{own_name} = {:.2}\n{other_name} = {side:.2}\n{link_name} = {link:.2}\n\n\
         {name} = -({top_name}) / ({bottom_name})\n  = -({top:.1}) / ({bottom:.1})\n  = {value:.6}\n\n\
         Each cross product is the area\nof a parallelogram.\n\n{place}",
        own.vector(),
    )
}

fn show_dot_product(cd: Line, e: Vec2, pen: &mut Pen) -> String {
    // Each is drawn beside the line, where neither hides the other.
    let across = cd.vector().perp().normalize_or_zero();
    for (from, name, color, gap) in
        [(cd.ends[0], "ce", PINK, -26.0), (cd.ends[1], "de", YELLOW, -34.0)]
    {
        let shift = across * gap;
        pen.arrow(from + shift, e + shift, color);
        pen.dashed.line_2d(from, from + shift, color);
        pen.dashed.line_2d(e, e + shift, color);
        pen.label(from.midpoint(e) + shift, across * -24.0, name, color);
    }
    let [ce, de] = cd.ends.map(|end| e - end);
    let conclusion = match math::is_between(cd.ends, e) {
        true => "<= 0: they point at each other,\nso e is between c and d.",
        false => "> 0: they point the same way,\nso e is not between c and d.",
    };
    format!("ce = {ce:.2}\nde = {de:.2}\n\nce . de = {:.2}\n\n{conclusion}", ce.dot(de))
}

//! Guards, whose cones of vision are both what is drawn and what catches the thief.

use crate::common::{Fill, Pen, palette::*};
use crate::{ENTRANCE, Heist, Stage, Thief, WALLS, sneak};
use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;
use std::f32::consts::TAU;

const ROUNDS: [&[Vec2]; 4] = [
    &[vec2(-400.0, 40.0), vec2(-400.0, 220.0), vec2(-560.0, 220.0), vec2(-560.0, 40.0)],
    &[vec2(-220.0, -60.0), vec2(200.0, -60.0), vec2(200.0, -240.0), vec2(-220.0, -240.0)],
    &[vec2(200.0, 60.0), vec2(-220.0, 60.0), vec2(-220.0, 225.0), vec2(200.0, 225.0)],
    &[vec2(560.0, -100.0), vec2(350.0, -100.0)],
];
const SECONDS_TO_CATCH: f32 = 0.7;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn_guards)
        .add_systems(Update, (patrol, watch, catch).chain().after(sneak));
}

#[derive(Component)]
struct Guard {
    round: &'static [Vec2],
    next: usize,
    position: Vec2,
    facing: Vec2,
    /// Where the thief is, while in sight.
    spotted: Option<Vec2>,
}

fn spawn_guards(mut commands: Commands) {
    for round in ROUNDS {
        let facing = (round[1] - round[0]).normalize();
        let guard = Guard { round, next: 1, position: round[0], facing, spotted: None };
        commands.spawn((guard, Fill::new(Color::NONE), Transform::from_xyz(0.0, 0.0, 1.0)));
    }
}

fn patrol(mut guards: Query<&mut Guard>, heist: Res<Heist>, time: Res<Time>) {
    let hurry = time.delta_secs() * if heist.alarm > 0.0 { 2.0 } else { 1.0 };
    for mut guard in &mut guards {
        let goal = guard.round[guard.next];
        let heading = guard.spotted.unwrap_or(goal) - guard.position;
        guard.facing = guard.facing.rotate_towards(heading, 2.2 * hurry);
        if guard.spotted.is_none() && guard.facing.angle_to(heading).abs() < 0.5 {
            guard.position = guard.position.move_towards(goal, 65.0 * hurry);
        }
        if guard.position == goal {
            guard.next = (guard.next + 1) % guard.round.len();
        }
    }
}

fn watch(
    mut guards: Query<(&mut Guard, &mut Fill)>,
    thief: Single<&Transform, With<Thief>>,
    heist: Res<Heist>,
    geometry: GeometryQuery,
    mut pen: Pen,
) -> Result {
    let thief = thief.translation.xy();
    let (range, half_angle) = if heist.alarm > 0.0 { (380.0, 0.75) } else { (250.0, 0.5) };
    for (mut guard, mut cone) in &mut guards {
        let field = FieldOfView::Cone { facing: Dir2::new(guard.facing)?, half_angle };
        let view = geometry.visible_area(guard.position, range, field, WALLS);
        guard.spotted = view.contains(thief).then_some(thief);

        let color = if guard.spotted.is_some() { VERMILION } else { YELLOW };
        *cone = Fill::fading(color.with_alpha(0.4), range * 1.1);
        cone.triangles.extend(view.triangles());
        pen.thin.lineloop_2d(view.outline().iter().copied(), color.with_alpha(0.15));
        let arrowhead = [vec2(13.0, 0.0), vec2(-10.0, 10.0), vec2(-5.0, 0.0), vec2(-10.0, -10.0)];
        let arrowhead = arrowhead.map(|corner| guard.position + guard.facing.rotate(corner));
        pen.bold.lineloop_2d(arrowhead, ORANGE);
        if guard.spotted.is_some() {
            pen.label(guard.position, vec2(0.0, 30.0), "!!", WHITE);
            pen.dashed.line_2d(guard.position, thief, WHITE);
        }
    }
    Ok(())
}

fn catch(
    guards: Query<&Guard>,
    mut thief: Single<&mut Transform, With<Thief>>,
    mut heist: ResMut<Heist>,
    time: Res<Time>,
    mut pen: Pen,
) {
    let is_seen = guards.iter().any(|guard| guard.spotted.is_some());
    let rate = if is_seen { SECONDS_TO_CATCH.recip() } else { -0.5 };
    heist.suspicion = (heist.suspicion + rate * time.delta_secs()).max(0.0);
    heist.alarm = (heist.alarm - time.delta_secs()).max(0.0);
    if heist.suspicion >= 1.0 {
        let stage = if heist.stage == Stage::Won { Stage::Won } else { Stage::FindKey };
        *heist = Heist { stage, times_caught: heist.times_caught + 1, ..default() };
        thief.translation = ENTRANCE;
    } else if heist.suspicion > 0.0 {
        pen.bold.arc_2d(thief.translation.xy(), heist.suspicion * TAU, 20.0, WHITE);
    }
}

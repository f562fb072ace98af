//! Zones that act when the thief enters them: tripwires, the door's mat and the three goals.

use crate::common::{Pen, palette::*};
use crate::{ENTRANCE, Heist, Stage, TRIGGERS, Thief, WALLS, sneak};
use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;

const TRIPWIRES: [[Vec2; 2]; 3] = [
    [vec2(-300.0, 100.0), vec2(-300.0, 190.0)],
    [vec2(280.0, -230.0), vec2(280.0, -140.0)],
    [vec2(450.0, -40.0), vec2(450.0, 278.0)],
];
const DOORWAY: Vec3 = vec3(280.0, 135.0, 2.0);
const DOOR_WIDTH: f32 = 90.0;

const KEY: &[[i8; 2]] = &[[-2, 0], [-6, 5], [-10, 0], [-6, -5], [-2, 0], [9, 0], [9, -5], [5, -5]];
const GEM: &[[i8; 2]] = &[[9, 2], [5, 7], [-5, 7], [-9, 2], [0, -9], [9, 2], [-9, 2]];
const EXIT: &[[i8; 2]] = &[[-10, -10], [-10, 10], [10, 10], [10, -10]];

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn_props)
        .add_systems(Update, (slide_door.before(sneak), blink_tripwires, draw_goals));
}

#[derive(Component)]
struct Tripwire {
    /// Seconds into its cycle at the start.
    phase: f32,
}

#[derive(Component, Default)]
struct Door {
    is_thief_near: bool,
}

/// Reaching it during one stage starts the next.
#[derive(Component)]
struct Goal {
    during: Stage,
    next: Stage,
    icon: &'static [[i8; 2]],
}

fn spawn_props(mut commands: Commands) {
    for (index, [start, end]) in TRIPWIRES.into_iter().enumerate() {
        let shape = (Segment::new(start, end), Zone, TRIGGERS);
        commands
            .spawn((Name::new("Tripwire"), Tripwire { phase: index as f32 }, shape))
            .observe(sound_alarm);
    }

    let doorway = Transform::from_translation(DOORWAY);
    let door = (Segment::capsule(4.0, DOOR_WIDTH), WALLS, doorway);
    let sprite = Sprite::from_color(ORANGE, vec2(10.0, DOOR_WIDTH));
    commands.spawn((Name::new("Door"), Door::default(), door, sprite));
    commands
        .spawn((Name::new("Door mat"), Segment::ball(DOOR_WIDTH), Zone, TRIGGERS, doorway))
        .observe(
            |met: On<IntersectionStarted>,
             thief: Single<Entity, With<Thief>>,
             mut door: Single<&mut Door>| {
                door.is_thief_near |= met.other == *thief;
            },
        )
        .observe(
            |left: On<IntersectionEnded>,
             thief: Single<Entity, With<Thief>>,
             mut door: Single<&mut Door>| {
                door.is_thief_near &= left.other != *thief;
            },
        );

    for (name, icon, place, during, next) in [
        ("key", KEY, vec2(555.0, -260.0), Stage::FindKey, Stage::FindGem),
        ("gem", GEM, vec2(540.0, 130.0), Stage::FindGem, Stage::Escape),
        ("exit", EXIT, ENTRANCE.xy(), Stage::Escape, Stage::Won),
    ] {
        let shape =
            (Segment::ball(20.0), Zone, TRIGGERS, Transform::from_translation(place.extend(0.0)));
        commands.spawn((Name::new(name), Goal { during, next, icon }, shape)).observe(reach_goal);
    }
}

fn sound_alarm(
    met: On<IntersectionStarted>,
    thief: Single<Entity, With<Thief>>,
    mut heist: ResMut<Heist>,
) {
    if met.other == *thief {
        heist.alarm = 6.0;
    }
}

fn reach_goal(
    met: On<IntersectionStarted>,
    thief: Single<Entity, With<Thief>>,
    goals: Query<&Goal>,
    mut heist: ResMut<Heist>,
) -> Result {
    let goal = goals.get(met.entity)?;
    if met.other == *thief && heist.stage == goal.during {
        heist.stage = goal.next;
    }
    Ok(())
}

/// Moving its `Transform` is all it takes: light, sight and movement follow in the same frame.
fn slide_door(door: Single<(&Door, &mut Transform)>, heist: Res<Heist>, time: Res<Time>) {
    let (door, mut pose) = door.into_inner();
    let is_open = door.is_thief_near && heist.stage > Stage::FindKey;
    let goal = if is_open { DOORWAY - Vec3::Y * DOOR_WIDTH } else { DOORWAY };
    pose.translation = pose.translation.move_towards(goal, 260.0 * time.delta_secs());
}

fn blink_tripwires(
    mut wires: Query<(&Tripwire, &Segment, &Transform, &mut Layers)>,
    time: Res<Time>,
    mut pen: Pen,
) {
    for (wire, segment, &pose, mut layers) in &mut wires {
        let is_live = (time.elapsed_secs() + wire.phase) % 3.2 < 2.0;
        // A shape on no layer meets nothing.
        layers.set_if_neq(if is_live { TRIGGERS } else { Layers::NONE });
        let (start, end) = (pose * segment.start, pose * segment.end);
        if is_live {
            pen.glow(start, end, VERMILION);
        } else {
            pen.dashed.line(start, end, VERMILION.with_alpha(0.2));
        }
        pen.dot(start, VERMILION);
        pen.dot(end, VERMILION);
    }
}

fn draw_goals(
    goals: Query<(&Goal, &Name, &Transform)>,
    heist: Res<Heist>,
    time: Res<Time>,
    mut pen: Pen,
) {
    for (goal, name, pose) in goals.iter().filter(|(goal, ..)| goal.during >= heist.stage) {
        let (at, is_next) = (pose.translation.xy(), goal.during == heist.stage);
        let color = if is_next { SKY } else { GREY };
        let size = if is_next { 2.0 + 0.2 * (4.0 * time.elapsed_secs()).sin() } else { 2.0 };
        pen.bold.linestrip_2d(
            goal.icon.iter().map(|&[x, y]| at + vec2(x.into(), y.into()) * size),
            color,
        );
        pen.label(at, vec2(0.0, 38.0), name, color);
    }
}

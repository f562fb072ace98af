//! Coins, lava and flags, which are zones, and the crate, which is a character.

use crate::hero::{self, Hero, Mishap};
use crate::{GRAVITY, Progress, TRIGGERS, common::palette::*, level::TILE, scenery};
use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;

const CRATE: f32 = 42.0;
const PUSH_SPEED: f32 = 130.0;

pub fn plugin(app: &mut App) {
    app.add_systems(Update, push_crates).add_observer(touch);
}

#[derive(Component)]
pub struct Coin;

#[derive(Component)]
enum Trigger {
    Coin,
    Lava,
    Checkpoint,
    Finish,
}

#[derive(Component)]
struct Crate;

pub fn spawn(commands: &mut Commands, sign: u8, at: Vec2) {
    let zone = |trigger| (trigger, Zone, TRIGGERS, Transform::from_translation(at.extend(1.0)));
    let pole = Segment::new(Vec2::ZERO, Vec2::Y * 6.0 * TILE).with_radius(4.0);
    match sign {
        b'o' => {
            _ = commands.spawn((zone(Trigger::Coin), Coin, Segment::ball(11.0), scenery::coin()))
        }
        b'~' => _ = commands.spawn((zone(Trigger::Lava), Convex::rectangle(TILE, 8.0))),
        b'K' => _ = commands.spawn((zone(Trigger::Checkpoint), pole, scenery::flag(44.0, GREY))),
        b'F' => _ = commands.spawn((zone(Trigger::Finish), pole, scenery::flag(110.0, PINK))),
        b'C' => {
            let body = (Character::walking(GRAVITY, 0.0), Convex::rectangle(CRATE, CRATE));
            let look = scenery::wooden_box(CRATE, at + Vec2::Y * (CRATE - TILE) / 2.0);
            commands.spawn((Name::new("Crate"), Crate, body, look));
        }
        b'H' => {
            commands.spawn(hero::hero(at));
            commands.insert_resource(Progress { checkpoint: at, ..default() });
        }
        _ => {}
    }
}

fn touch(
    event: On<IntersectionStarted>,
    mut commands: Commands,
    (heroes, mut progress): (Query<(), With<Hero>>, ResMut<Progress>),
    triggers: Query<(&Trigger, &Transform)>,
) {
    let Ok((trigger, pose)) = triggers.get(event.entity) else { return };
    if !heroes.contains(event.other) {
        return;
    }
    match trigger {
        Trigger::Coin => {
            progress.coins += 1;
            commands.entity(event.entity).despawn();
            scenery::burst(&mut commands, pose.translation, YELLOW);
        }
        Trigger::Lava => commands.trigger(Mishap),
        Trigger::Checkpoint => {
            progress.checkpoint = pose.translation.xy();
            commands.entity(event.entity).despawn_children().insert(scenery::flag(44.0, YELLOW));
        }
        Trigger::Finish => {
            progress.is_finished = true;
            for color in [PINK, YELLOW, SKY, WHITE] {
                scenery::burst(&mut commands, pose.translation + Vec3::Y * 90.0, color);
            }
        }
    }
}

/// Characters stop each other. To push one, give it a velocity while it is the hero's wall.
fn push_crates(
    hero: Single<&CharacterState, With<Hero>>,
    mut crates: Query<(Entity, &mut Character), With<Crate>>,
) {
    for (entity, mut character) in &mut crates {
        let push = hero.wall.filter(|wall| wall.entity == entity && hero.ground.is_some());
        character.velocity.x = push.map_or(0.0, |wall| -wall.normal.x * PUSH_SPEED);
    }
}

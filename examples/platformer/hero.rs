//! The hero's controls. `Character` does the moving, and all the feel of a jump is here.

use crate::level::Brick;
use crate::{GRAVITY, HERO, Progress, SOLID, common, common::palette::*, scenery};
use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;

const SIZE: Vec2 = vec2(22.0, 30.0);
const SPEED: f32 = 260.0;
const ACCELERATION: f32 = 2600.0;
const JUMP_SPEED: f32 = 690.0;
/// Letting go of the key cuts a jump to this speed.
const HOP_SPEED: f32 = 260.0;
/// A jump still counts this long after running off an edge, or this long before landing.
const GRACE_SECONDS: f32 = 0.1;
const JUMP_KEYS: [KeyCode; 3] = [KeyCode::Space, KeyCode::KeyW, KeyCode::ArrowUp];

pub fn plugin(app: &mut App) {
    app.add_systems(Update, (steer, smash, survive, animate).chain()).add_observer(start_again);
}

#[derive(Component)]
pub struct Hero {
    facing: f32,
    since_ground: f32,
    since_jump_key: f32,
}

/// The hero goes back to the last checkpoint.
#[derive(Event)]
pub struct Mishap;

#[derive(Component)]
struct Figure;

pub fn hero(at: Vec2) -> impl Bundle {
    let eye = |x| (scenery::patch(NIGHT, vec2(3.0, 7.0), vec3(x, 5.0, 2.0)),);
    (
        Name::new("Hero"),
        Hero { facing: 1.0, since_ground: f32::MAX, since_jump_key: f32::MAX },
        Character { layers: SOLID, ..Character::walking(GRAVITY, 8.0) },
        (Convex::rectangle(SIZE.x, SIZE.y), HERO),
        (Transform::from_translation(at.extend(10.0)), Visibility::default()),
        children![(
            Figure,
            scenery::patch(VERMILION, SIZE, Vec3::ZERO),
            children![
                scenery::patch(WHITE, vec2(16.0, 11.0), vec3(3.0, 5.0, 1.0)),
                eye(1.0),
                eye(8.0)
            ],
        )],
    )
}

fn steer(
    hero: Single<(&mut Hero, &mut Character, &CharacterState)>,
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
) {
    let (mut hero, mut character, state) = hero.into_inner();
    let (steering, seconds) = (common::steering(&keys), time.delta_secs());
    if steering.x != 0.0 {
        hero.facing = steering.x.signum();
    }
    let wanted = if steering.x == 0.0 { 0.0 } else { hero.facing * SPEED };
    let change = ACCELERATION * seconds;
    character.velocity.x += (wanted - character.velocity.x).clamp(-change, change);

    let pressed = keys.any_just_pressed(JUMP_KEYS);
    hero.since_ground = if state.ground.is_some() { 0.0 } else { hero.since_ground + seconds };
    hero.since_jump_key = if pressed { 0.0 } else { hero.since_jump_key + seconds };
    if hero.since_ground.max(hero.since_jump_key) < GRACE_SECONDS {
        character.velocity.y = JUMP_SPEED;
        (hero.since_ground, hero.since_jump_key) = (f32::MAX, f32::MAX);
    } else if !keys.any_pressed(JUMP_KEYS) {
        character.velocity.y = character.velocity.y.min(HOP_SPEED);
    }
    if keys.any_just_pressed([KeyCode::KeyS, KeyCode::ArrowDown]) {
        character.drop_through();
    }
}

/// Breaks the brick that the hero's head or fist meets.
fn smash(
    mut commands: Commands,
    hero: Single<(&Hero, &Transform, &CharacterState)>,
    tiles: Single<(Entity, &mut TileGrid)>,
    bricks: Query<(Entity, &Brick, &Transform)>,
    keys: Res<ButtonInput<KeyCode>>,
    geometry: GeometryQuery,
) {
    let ((hero, pose, state), (map, mut tiles)) = (*hero, tiles.into_inner());
    let punch =
        || geometry.sweep(Circle::new(8.0), pose.translation, Vec3::X * hero.facing * 30.0, SOLID);
    let hit = state.ceiling.or_else(|| keys.just_pressed(KeyCode::KeyF).then(punch)?);
    let cell = hit.filter(|hit| hit.entity == map).map(|hit| tiles.cell_of(hit.part).xy());
    if let Some((entity, brick, pose)) = bricks.iter().find(|(_, brick, _)| Some(brick.0) == cell) {
        tiles.set(brick.0, Tile::EMPTY);
        commands.entity(entity).despawn();
        scenery::burst(&mut commands, pose.translation, scenery::BRICK);
    }
}

fn survive(
    mut commands: Commands,
    state: Single<&CharacterState, With<Hero>>,
    keys: Res<ButtonInput<KeyCode>>,
) {
    if state.crushed_by.is_some() || keys.just_pressed(KeyCode::KeyR) {
        commands.trigger(Mishap);
    }
}

fn start_again(
    _: On<Mishap>,
    mut commands: Commands,
    hero: Single<(&mut Transform, &mut Character), With<Hero>>,
    mut progress: ResMut<Progress>,
) {
    let (mut pose, mut character) = hero.into_inner();
    if pose.translation.xy() != progress.checkpoint {
        scenery::burst(&mut commands, pose.translation, VERMILION);
        pose.translation = progress.checkpoint.extend(pose.translation.z);
        character.velocity = Vec3::ZERO;
        progress.falls += 1;
    }
}

/// Only the picture stretches. The body keeps its size.
fn animate(hero: Single<(&Hero, &Character)>, mut figure: Single<&mut Transform, With<Figure>>) {
    let (hero, character) = *hero;
    let stretch = 1.0 + 0.2 * (character.velocity.y.abs() / JUMP_SPEED).min(1.0);
    figure.scale = vec3(hero.facing / stretch, stretch, 1.0);
    figure.rotation = Quat::from_rotation_z(-0.08 * character.velocity.x / SPEED);
}

//! `Character`, and the obstacles that it shares with `walk`.

mod bots;
mod course;
mod crowd;
mod footing;
mod one_way;
mod platforms;
mod zones;

use crate::game::*;
use bevy::ecs::schedule::SingleThreadedExecutor;
use bevy::{prelude::*, time::TimeUpdateStrategy};
use bevy_geometry_probe::prelude::*;
use core::time::Duration;

const RADIUS: f32 = 0.3;
/// From the centre to the sole.
const STANDING: f32 = 0.9;
const GRAVITY: f32 = 9.8;
const STEP: f32 = 0.35;
const JUMP: f32 = 5.0;
const JUMP_HEIGHT: f32 = JUMP * JUMP / (2.0 * GRAVITY);
const CAPSULE: Segment = Segment::capsule(RADIUS, 1.2);
const BOX: Convex = Convex::cuboid(0.6, 1.8, 0.6);
const LEVEL: Layers = Layers::layer(0);
/// For characters that pass through each other.
const GHOSTS: Layers = Layers::layer(1);

/// A kind of game, and the body of its characters.
#[derive(Clone, Copy, Debug)]
struct Kind {
    is_planar: bool,
    is_box: bool,
}

fn kinds() -> impl Iterator<Item = Kind> {
    (0..4).map(|bits| Kind { is_planar: bits & 2 == 0, is_box: bits & 1 == 1 })
}

/// A game whose frames have a set length.
#[derive(Deref, DerefMut)]
struct Play {
    #[deref]
    game: Game,
    kind: Kind,
    frame: f32,
}

impl Play {
    fn new(kind: Kind, rate: f32) -> Self {
        Self::of(Game::new(kind.is_planar), kind, rate)
    }

    fn of(mut game: Game, kind: Kind, rate: f32) -> Self {
        game.world_mut().resource_mut::<GeometrySettings>().tracked = Layers::NONE;
        for (_, schedule) in game.world_mut().resource_mut::<Schedules>().iter_mut() {
            schedule.set_executor(SingleThreadedExecutor::new());
        }
        let mut play = Self { game, kind, frame: 0.0 };
        play.set_frame(1.0 / rate);
        play.update();
        play
    }

    fn set_frame(&mut self, seconds: f32) {
        self.frame = seconds;
        self.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs_f32(seconds)));
    }

    fn frames_in(&self, seconds: f32) -> usize {
        (seconds / self.frame).round() as usize
    }

    fn wait(&mut self, seconds: f32) {
        (0..self.frames_in(seconds)).for_each(|_| self.update());
    }

    fn floor(&mut self) -> Entity {
        self.spawn(Plane::new(Dir3::Y))
    }

    fn block(&mut self, size: Vec2, centre: Vec2) -> Entity {
        let pose = Transform::from_translation(centre.extend(0.0));
        self.spawn((Convex::cuboid(size.x, size.y, 8.0), pose))
    }

    fn character(&mut self, character: Character, at: Vec3) -> Entity {
        let (entity, is_box) =
            (self.spawn((character, Transform::from_translation(at))), self.kind.is_box);
        self.entity(entity).insert_if(BOX, is_box).insert_if(CAPSULE, !is_box).id()
    }

    /// A walking character whose sole is at `foot`.
    fn walker(&mut self, foot: Vec2) -> Entity {
        self.character(
            Character::walking(GRAVITY, STEP),
            vec3(foot.x, foot.y + STANDING + 1e-3, 0.0),
        )
    }

    fn ghost(&mut self, at: Vec3) -> Entity {
        let ghost =
            self.character(Character { layers: LEVEL, ..Character::walking(GRAVITY, STEP) }, at);
        self.entity(ghost).insert(GHOSTS).id()
    }

    fn at(&self, entity: Entity) -> Vec3 {
        self.world().get::<Transform>(entity).unwrap().translation
    }

    fn sole(&self, entity: Entity) -> f32 {
        self.at(entity).y - STANDING
    }

    fn state(&self, entity: Entity) -> &CharacterState {
        self.world().get(entity).unwrap()
    }

    fn ground(&self, entity: Entity) -> Option<Entity> {
        self.state(entity).ground.map(|ground| ground.entity)
    }

    fn velocity(&self, entity: Entity) -> Vec3 {
        self.world().get::<Character>(entity).unwrap().velocity
    }

    /// Sets the level part of the velocity.
    fn steer(&mut self, entity: Entity, level: Vec3) {
        let velocity = &mut self.edit::<Character>(entity).velocity;
        *velocity = level.with_y(velocity.y);
    }

    fn jump(&mut self, entity: Entity) {
        self.edit::<Character>(entity).velocity.y = JUMP;
    }

    fn run(&mut self, entity: Entity, speed: f32, seconds: f32) {
        for _ in 0..self.frames_in(seconds) {
            self.steer(entity, Vec3::X * speed);
            self.update();
        }
    }

    /// Moves a shape by one frame at a velocity, and runs the frame.
    fn drive(&mut self, shape: Entity, velocity: Vec3) {
        let shift = velocity * self.frame;
        self.edit::<Transform>(shape).translation += shift;
        self.update();
    }

    /// A line of walls. In 3D it is a strip of triangles, 40 wide.
    fn terrain(&mut self, profile: &[Vec2], origin: Vec3) {
        let pose = Transform::from_translation(origin);
        let quad = |side: &[Vec2]| {
            let [a, b] = [side[0], side[1]].map(|end| [end.extend(-20.0), end.extend(20.0)]);
            [[a[0], a[1], b[1]], [a[0], b[1], b[0]]]
        };
        let triangles = Vec::from_iter(profile.windows(2).flat_map(quad));
        match self.is_planar {
            true => _ = self.spawn((Polyline::open(profile.iter().copied()), pose)),
            #[cfg(feature = "mesh")]
            false => _ = self.spawn_mesh(mesh_of(&triangles), pose),
            #[cfg(not(feature = "mesh"))]
            false => triangles.iter().for_each(|&it| _ = self.spawn((Convex::hull(it), pose))),
        }
    }
}

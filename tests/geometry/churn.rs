//! Random lives: after any sequence of changes, every answer is that of brute force.

use crate::{events::EventLog, game::*, reference::checks};
use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use bevy_geometry_probe::prelude::*;
use std::collections::HashSet;

const REACH: f32 = 10.0;

struct Life {
    game: Game,
    dice: Dice,
    entities: Vec<Entity>,
}

impl Life {
    fn new(seed: u64, is_planar: bool) -> Self {
        let mut game = Game::new(is_planar);
        EventLog::keep(&mut game);
        Self { game, dice: Dice::new(seed), entities: Vec::new() }
    }

    fn reshape(&mut self, entity: Entity) {
        let (dice, is_planar) = (&mut self.dice, self.game.is_planar);
        self.game.entity(entity).remove::<(Segment, Plane, Polyline)>();
        #[cfg(feature = "mesh")]
        self.game.entity(entity).remove::<Mesh3d>();
        match dice.u32(0..24) {
            0 => {
                _ = self.game.entity(entity).insert(if is_planar {
                    Plane::new(dice.dir2())
                } else {
                    Plane::new(dice.dir3())
                })
            }
            1..4 => {
                _ = self.game.entity(entity).insert(Polyline::closed(
                    (0..dice.usize(0..14)).map(|_| dice.vec3(3.0)).collect::<Vec<_>>(),
                ))
            }
            4..7 => {
                _ = self.game.entity(entity).insert(Probe {
                    range: dice.pick(&[FAR, 3.0]),
                    limit: dice.usize(1..10),
                    layers: Layers(dice.u32(1..8)),
                    per_shape: dice.bool(),
                })
            }
            #[cfg(feature = "mesh")]
            7..11 if !is_planar => {
                let mesh = self.game.add_mesh(Cuboid::from_size(dice.vec3(1.0) + 2.0));
                self.game.entity(entity).insert(mesh).insert_if(MeshShape, dice.bool());
            }
            _ => {
                let start = dice.vec3(2.0);
                let end = if dice.chance(0.15) { start } else { dice.vec3(3.0) };
                self.game
                    .entity(entity)
                    .insert(Segment::new(start, end).with_radius(dice.pick(&[0.0, 0.0, 0.3, 0.8])));
            }
        }
    }

    fn change(&mut self) {
        self.entities.retain(|&entity| self.game.world().get_entity(entity).is_ok());
        let pose = self.dice.pose(REACH, self.game.is_planar);
        let Some(&entity) = self.dice.choice(&self.entities).filter(|_| self.dice.chance(0.75))
        else {
            let entity = self.game.spawn(self.dice.pick(&[pose, pose, pose, Transform::IDENTITY]));
            self.entities.push(entity);
            return self.reshape(entity);
        };
        let (dice, game) = (&mut self.dice, &mut self.game);
        match dice.u32(0..18) {
            0 | 1 => game.entity(entity).despawn(),
            2 | 3 => *game.edit::<Transform>(entity) = pose,
            4 | 5 => game.edit::<Transform>(entity).translation += dice.vec3(0.5),
            6 => self.reshape(entity),
            7 => {
                game.entity(entity)
                    .get_mut::<Segment>()
                    .into_iter()
                    .for_each(|mut segment| segment.end = dice.vec3(3.0));
                game.entity(entity)
                    .get_mut::<Polyline>()
                    .into_iter()
                    .for_each(|mut line| line.points_mut().push(dice.vec3(3.0)));
                game.entity(entity)
                    .get_mut::<Probe>()
                    .into_iter()
                    .for_each(|mut probe| probe.limit = dice.usize(1..10));
            }
            8 | 9 => {
                let parent = dice.pick(&self.entities);
                let above: Vec<Entity> = crate::reference::lineage(game.world(), parent).collect();
                if above.len() < 3 && !above.contains(&entity) {
                    game.entity(entity).insert(ChildOf(parent));
                }
            }
            10 => _ = game.entity(entity).remove::<ChildOf>(),
            11 => _ = game.entity(entity).insert(Layers(dice.u32(0..8))),
            12 => _ = game.entity(entity).remove::<(Layers, Meets, Zone, Disabled)>(),
            15 | 16 => {
                _ = game.entity(entity).insert(Meets(Layers(dice.u32(0..8) | dice.u32(0..2))))
            }
            13 => {
                _ = game
                    .entity(entity)
                    .insert_if(Disabled, dice.bool())
                    .insert_if(Zone, dice.bool())
            }
            #[cfg(feature = "mesh")]
            14 if !game.is_planar => {
                _ = game.entity(entity).remove::<MeshShape>().insert_if(MeshShape, dice.bool())
            }
            _ if dice.chance(0.1) => {
                game.world_mut().resource_mut::<GeometrySettings>().tracked =
                    dice.pick(&[ALL, ALL, Layers(1), Layers::NONE])
            }
            _ => sync_geometry(game.world_mut()),
        }
    }

    fn frame(&mut self) {
        for _ in 0..self.dice.pick(&[0, 1, 1, 3, 10, 60]) {
            self.change();
        }
        let reach = Vec3::splat(1.5 * REACH);
        checks::all_queries(&mut self.game, &mut self.dice, (-reach, reach), 1.0, 2);
        self.game.update();
        checks::measurements(&mut self.game, 3e-4);
        let mut pairs = HashSet::new();
        for &Intersection { entities: [a, b], owner, .. } in self.game.intersections().iter() {
            pairs.extend([[a, b], [b, a]].into_iter().chain((owner != a).then_some([owner, a])));
        }
        assert_eq!(EventLog::of(&self.game).open, pairs);
    }
}

fn live(is_planar: bool) {
    let mut started = 0;
    for seed in rounds(6) {
        println!("seed {seed}");
        let mut life = Life::new(seed, is_planar);
        (0..50).for_each(|_| life.frame());
        life.entities.iter().for_each(|&entity| _ = life.game.world_mut().try_despawn(entity));
        life.game.update();
        assert!(EventLog::of(&life.game).open.is_empty());
        started += EventLog::of(&life.game).starts;
    }
    assert!(started > 300, "only {started} meetings");
}

#[test]
fn planar_answers_follow_any_changes() {
    live(true);
}

#[test]
fn spatial_answers_follow_any_changes() {
    live(false);
}

#[test]
fn a_crowd_that_drifts_grows_and_shrinks_is_still_found() {
    for is_planar in [true, false] {
        let (mut game, mut dice, mut crowd) = (Game::new(is_planar), Dice::new(1), Vec::new());
        game.insert_resource(GeometrySettings { tracked: Layers::NONE, ..default() });
        for frame in 0..120 {
            for _ in 0..if frame < 70 { dice.usize(..80) } else { 0 } {
                let pose = Transform::from_translation(dice.vec3(20.0) + frame as f32 * 0.3);
                crowd.push(game.spawn((
                    Segment::new(Vec3::ZERO, dice.vec3(1.0)),
                    pose,
                    Layers(dice.u32(1..8)),
                )));
            }
            for _ in
                0..dice.usize(..if frame < 70 { 20 } else { 80 }).min(crowd.len().saturating_sub(5))
            {
                game.entity(crowd.swap_remove(dice.usize(..crowd.len()))).despawn();
            }
            for &entity in crowd.iter().step_by(dice.usize(1..5)) {
                let step = dice.pick(&[0.2, 0.2, 0.2, 8.0]);
                game.edit::<Transform>(entity).translation += dice.vec3(step) + 0.3;
            }
            checks::all_queries(
                &mut game,
                &mut dice,
                (Vec3::splat(-20.0), Vec3::splat(60.0)),
                2.0,
                1,
            );
        }
    }
}

//! Levels of many meshes, which the index merges into one tree.

use crate::{game::*, reference::checks};
use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;

const REACH: f32 = 5.0;

fn spawn_piece(game: &mut Game, dice: &mut Dice, origin: Vec3) -> Entity {
    let mesh = match dice.u8(..3) {
        0 => Cuboid::from_length(2.0).into(),
        1 => Sphere::new(1.0).mesh().ico(1).unwrap(),
        // As a level's faces of one material are.
        _ => mesh_of(&[(); 12].map(|()| [dice.vec3(REACH); 3].map(|it| it + dice.vec3(1.0)))),
    };
    let mut pose = dice.pose(REACH, false);
    pose.scale.y *= dice.pick(&[1.0, 1.0, 1.0, 0.0]);
    // Whole numbers make ties between meshes.
    let pose = dice.pick(&[pose, Transform::from_translation(pose.translation.round())]);
    game.spawn_mesh(mesh, pose.with_translation(pose.translation + origin))
}

/// One change of each kind that takes a mesh out of the merged tree, or adds to it.
fn change(game: &mut Game, dice: &mut Dice, pieces: &mut Vec<Entity>, origin: Vec3) {
    let index = dice.usize(..pieces.len());
    let piece = pieces[index];
    match dice.u8(..8) {
        0 => game.edit::<Transform>(piece).translation += dice.vec3(1.0),
        1 => {
            game.entity(piece).despawn();
            pieces[index] = spawn_piece(game, dice, origin);
        }
        2 => _ = game.entity(piece).insert(Layers::layer(1)),
        3 => _ = game.entity(piece).insert(Zone),
        4 => _ = game.entity(piece).remove::<MeshShape>().insert(Polyline::from(Circle::new(1.0))),
        5 => {
            let (mesh, shift) = (game.edit::<Mesh3d>(piece).clone(), dice.vec3(1.0));
            let mut assets = game.world_mut().resource_mut::<Assets<Mesh>>();
            assets.get_mut(&mesh).unwrap().translate_by(shift);
        }
        6 => game.edit::<Transform>(piece).set_changed(),
        _ => pieces.extend((0..dice.usize(..10)).map(|_| spawn_piece(game, dice, origin))),
    }
}

#[test]
fn a_level_agrees_with_brute_force_as_its_meshes_come_change_and_go() {
    for seed in rounds(4) {
        let (mut game, mut dice) = (Game::spatial(), Dice::new(seed));
        let mut pieces =
            Vec::from_iter((0..12).map(|_| spawn_piece(&mut game, &mut dice, Vec3::ZERO)));
        for _ in 0..12 {
            game.update();
            checks::all_queries(
                &mut game,
                &mut dice,
                (Vec3::splat(-REACH), Vec3::splat(REACH)),
                0.4,
                3,
            );
            change(&mut game, &mut dice, &mut pieces, Vec3::ZERO);
        }
    }
}

fn answers(game: &mut Game, dice: &mut Dice, pieces: &[Entity], origin: Vec3) -> Vec<String> {
    let rays = [(); 100].map(|()| Ray3d::new(origin + dice.vec3(REACH), dice.dir3()));
    let ignoring = Filter::ignoring(dice.pick(pieces));
    let filters = [ALL.into(), ignoring, Layers::layer(1).into(), Filter::default().front_only()];
    game.ask(|geometry| {
        geometry.validate().unwrap();
        let mut all = Vec::new();
        for filter in &filters {
            let mut batch = Vec::new();
            geometry.cast_rays(&rays, FAR, filter, &mut batch);
            all.push(format!("{batch:?}"));
            for &ray @ Ray3d { origin: at, direction } in &rays[..8] {
                let (motion, capsule) = (direction * 6.0, Segment::capsule(0.3, 1.0));
                let answers = (
                    geometry.cast_ray(ray, FAR, filter),
                    geometry.cast_ray_all(ray, FAR, filter),
                    geometry.line_of_sight(at, at + motion, filter),
                    geometry.nearest(at, FAR, filter),
                    geometry.overlaps(capsule, at, filter),
                    geometry.sweep(Cuboid::default(), at, motion, filter),
                    geometry.move_and_slide(capsule, at, motion, filter),
                );
                all.push(format!("{answers:?}"));
            }
        }
        all
    })
}

#[test]
fn merging_changes_no_digit() {
    for seed in rounds(6) {
        let origin = Vec3::X * [0.0, 3000.0, 1e5][seed as usize % 3];
        let [merged, apart] = [true, false].map(|is_at_once| {
            let (mut game, mut dice, mut pieces) = (Game::spatial(), Dice::new(seed), Vec::new());
            game.ask(|_| ());
            // Meshes that come one at a time are not merged.
            for _ in 0..20 {
                pieces.push(spawn_piece(&mut game, &mut dice, origin));
                if !is_at_once {
                    game.ask(|_| ());
                }
            }
            let step = |_| {
                game.update();
                let answers = answers(&mut game, &mut dice, &pieces, origin);
                change(&mut game, &mut dice, &mut pieces, origin);
                answers
            };
            Vec::from_iter((0..8).flat_map(step))
        });
        merged
            .iter()
            .zip(&apart)
            .for_each(|(merged, apart)| assert_eq!(merged, apart, "seed {seed}"));
    }
}

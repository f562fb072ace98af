//! Scenes in which the plain way to find pairs and feet is slow, against brute force.

use crate::{game::*, reference::checks};
use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;

/// Small shapes on a lattice from -20 to 20.
fn tiles(game: &mut Game, as_outlines: bool) {
    let (side, depth) = if game.is_planar { (40, 1) } else { (12, 12) };
    for i in 0..side * side * depth {
        let cell = vec3((i % side) as f32, (i / side % side) as f32, (i / side / side) as f32);
        let pose = Transform::from_translation(cell * 40.0 / side as f32 - 20.0);
        match as_outlines {
            true => game.spawn((Polyline::from(Rectangle::from_length(0.7)), pose)),
            false => game.spawn((Segment::ball(0.35), pose)),
        };
    }
}

#[test]
fn long_diagonals_meet_what_brute_force_finds() {
    for (seed, (is_planar, as_outlines)) in
        [(true, true), (true, false), (false, true), (false, false)].into_iter().enumerate()
    {
        let (mut game, mut dice) = (Game::new(is_planar), Dice::new(seed as u64));
        tiles(&mut game, as_outlines);
        let ends = [Vec3::splat(-25.0), Vec3::splat(25.0)];
        let beams = [
            game.spawn(Segment::new(ends[0], ends[1]).with_radius(if is_planar {
                0.0
            } else {
                0.8
            })),
            game.spawn(Polyline::open(ends)),
            #[cfg(feature = "mesh")]
            game.spawn_mesh(mesh_of(&[[ends[0], ends[1], Vec3::X * 3.0]]), default()),
        ];
        let mut met = 0;
        for _ in 0..3 {
            for beam in beams {
                *game.edit::<Transform>(beam) = dice.pose(3.0, is_planar);
            }
            game.update();
            #[cfg(feature = "mesh")]
            if is_planar {
                game.entity(beams[2]).remove::<MeshShape>();
            }
            checks::measurements(&mut game, 1e-3);
            met += game.intersections().len();
        }
        assert!(met > 5, "{met}");
        checks::all_queries(&mut game, &mut dice, (ends[0], ends[1]), 1.0, 1);
        checks::long_bodies(&mut game, &mut dice, 20.0, 6);
    }
}

#[test]
fn many_planes_and_still_probes_follow_moving_balls() {
    for is_planar in [true, false] {
        let (mut game, mut dice) = (Game::new(is_planar), Dice::new(0));
        let mut shapes = Vec::from_iter(
            (0..300).map(|_| game.spawn((Segment::ball(0.4), dice.pose(30.0, is_planar)))),
        );
        shapes.extend(
            (0..30).map(|_| game.spawn((Plane::new(dice.dir2()), dice.pose(60.0, is_planar)))),
        );
        for _ in 0..40 {
            game.spawn((
                Probe {
                    range: dice.pick(&[FAR, 6.0]),
                    limit: 3,
                    per_shape: dice.bool(),
                    ..default()
                },
                dice.pose(30.0, is_planar),
            ));
        }
        for moving in [0, 1, 5, 65, 65, 400, 2] {
            for _ in 0..moving {
                *game.edit::<Transform>(dice.pick(&shapes)) = dice.pose(30.0, is_planar);
            }
            game.update();
            checks::measurements(&mut game, 1e-3);
        }
        assert!(game.intersections().len() > 30);
    }
}

#[test]
fn tracking_resumes_within_120_frames_of_a_moving_pile_thinning_to_the_limit() {
    let mut game = Game::planar();
    game.insert_resource(GeometrySettings { max_intersections: 1000 * 999 / 2, ..default() });
    let pile = Vec::from_iter((0..1001).map(|_| game.spawn(Segment::ball(1.0))));
    let stays_paused = |game: &mut Game, frames| {
        (0..frames).all(|_| {
            game.edit::<Transform>(pile[0]).translation.x += 1e-3;
            game.update();
            game.intersections().is_paused()
        })
    };
    assert!(stays_paused(&mut game, 70));
    game.entity(pile[1]).despawn();
    assert!(!stays_paused(&mut game, 120));
    assert_eq!(game.intersections().len(), 1000 * 999 / 2);
}
